#include "column/batch.h"

#include <inttypes.h>
#include <stdio.h>

static const void *gather_optional(Arena *arena, const void *values, size_t size, Selection rows) {
    return values ? selection_gather(arena, values, size, rows) : NULL;
}

Batch batch_take(Arena *arena, const Batch *from, const Demand *demand, Selection selection) {
    Column *columns = arena_alloc(arena, from->column_count * sizeof *columns);
    for (size_t i = 0; i < from->column_count; i++)
        columns[i] = column_take(arena, &from->columns[i], demand_field(demand, i), selection);
    return (Batch){
        .rows = selection.count,
        .column_count = from->column_count,
        .columns = columns,
        .changes = gather_optional(arena, from->changes, sizeof(uint8_t), selection),
        .origin = from->origin,
        .positions = gather_optional(arena, from->positions, sizeof(int64_t), selection),
        .originals = gather_optional(arena, from->originals, sizeof(void *), selection),
    };
}

static void detach(Arena *arena, Column *column);

static void detach_elements(Arena *arena, Column *column) {
    Range *ranges = column->values;
    LIST(uint32_t) elements = {0};
    FOR_EACH_VALID (row, column) {
        Range range = ranges[row];
        ranges[row].start = (uint32_t)elements.count;
        for (uint32_t k = 0; k < range.count; k++) LIST_PUSH(arena, &elements, range.start + k);
    }
    const Column *shared = column->children;
    column->children = ARENA_ARRAY(arena, Column, column->type->field_count);
    for (size_t i = 0; i < column->type->field_count; i++) {
        column->children[i] =
            column_take(arena, &shared[i], NULL, (Selection){elements.items, elements.count});
        detach(arena, &column->children[i]);
    }
}

/* Copies what a column from column_take still shares. */
static void detach(Arena *arena, Column *column) {
    if (column_is_absent(column)) return;
    Storage storage = type_storage(column->type);
    if (storage == STORAGE_RANGE) detach_elements(arena, column);
    for (size_t i = 0; storage == STORAGE_ROW && i < column->type->field_count; i++) {
        column->children[i] = column_field(arena, column, i);
        detach(arena, &column->children[i]);
    }
    if (storage != STORAGE_STR) return;
    Str *texts = column->values;
    FOR_EACH_VALID (row, column) texts[row] = arena_str(arena, texts[row]);
}

Batch batch_copy(Arena *arena, const Batch *from) {
    Batch copy = batch_take(arena, from, NULL, selection_of_range(arena, 0, from->rows));
    for (size_t i = 0; i < copy.column_count; i++) detach(arena, (Column *)&copy.columns[i]);
    copy.originals = NULL;
    return copy;
}

Place origin_place(const Origin *origin, int64_t position) {
    Place place = {{0}};
    if (origin)
        snprintf(place.text, sizeof place.text, "%s %s %" PRId64, origin->name, origin->unit,
                 position);
    return place;
}

Place batch_place(const Batch *batch, size_t row) {
    return origin_place(batch->origin, batch->origin ? batch->positions[row] : 0);
}

Status batch_locate_error(const Batch *batch, Error *err) {
    if (err->has_row && batch->origin && err->row < batch->rows)
        error_context(err, "%s", batch_place(batch, err->row).text);
    err->has_row = false;
    return err->status;
}
