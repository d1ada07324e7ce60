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
