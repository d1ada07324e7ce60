#include "function/collection/lists.h"

void lists_begin(const Call *call, Column *out) {
    for (size_t i = 0; i < out->type->field_count; i++)
        out->children[i] =
            column_builder(call->scratch, out->type->fields[i].type, NULL, call->rows);
}

static inline void elements_add(Arena *arena, Column *elements, Value value) {
    if (type_is_text(elements->type) && column_is_valid(value.column, value.row)) {
        elements_add_text(arena, elements, COLUMN_VALUES(Str, value.column)[value.row]);
    } else {
        column_append_from(arena, elements, value.column, value.row);
    }
}

void list_add(const Call *call, Column *out, size_t row, Value element) {
    elements_add(call->scratch, &out->children[0], element);
    COLUMN_VALUES(Range, out)[row].count++;
}

MapBuilder map_builder(const Call *call, Column *out) {
    lists_begin(call, out);
    return (MapBuilder){.call = call, .out = out};
}

void map_start(MapBuilder *builder, size_t row, size_t most_entries) {
    builder->row = row;
    list_start(builder->out, row);
    value_set_reset(&builder->keys, builder->call->scratch, most_entries);
}

void map_put(MapBuilder *builder, Value key, Value value) {
    Arena *arena = builder->call->scratch;
    Column *values = &builder->out->children[1];
    size_t number;
    if (value_set_add(&builder->keys, key, &number)) {
        list_add(builder->call, builder->out, builder->row, key);
        elements_add(arena, values, value);
    } else {
        size_t start = COLUMN_VALUES(Range, builder->out)[builder->row].start;
        column_set_from(arena, values, start + number, value.column, value.row);
    }
}

void pick_rows(const Call *call, const Column *from, uint32_t (*choose)(const Call *, size_t),
               Column *out) {
    uint32_t *picks = ARENA_ARRAY(call->scratch, uint32_t, call->rows);
    uint64_t *found = bitmap_make(call->scratch, call->rows, false);
    FOR_EACH_ACTIVE (i, call) {
        uint32_t pick = choose(call, i);
        if (pick == PICK_NONE || !column_is_valid(from, pick)) continue;
        picks[i] = pick;
        bitmap_set(found, i);
    }
    /* The other rows take row 0, which exists if any does. */
    *out = bitmap_any(found, call->rows)
               ? column_take(call->scratch, from, NULL, (Selection){picks, call->rows})
               : column_nulls(call->scratch, out->type, call->rows);
    out->validity = found;
}
