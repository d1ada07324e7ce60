/* lists.h: reading and building the values of ARRAY and MAP columns. */
#pragma once

#include "function/function.h"
#include "function/scalar/equality.h"

/* Runs the statement that follows with `k` at each child row of a Range. */
#define FOR_EACH_IN(k, range)                                                                      \
    for (size_t k = (range).start, k##_end = k + (range).count; k < k##_end; k++)

static inline const Type *element_type(const Type *array) {
    return array->fields[0].type;
}

/* Gives `out` empty children to append to. */
void lists_begin(const Call *call, Column *out);

/* Starts the list of a row. What is appended until the next start belongs to it. */
static inline void list_start(Column *out, size_t row) {
    COLUMN_VALUES(Range, out)[row] = (Range){out->children[0].rows, 0};
}

void list_add(const Call *call, Column *out, size_t row, Value element);

static inline void elements_add_text(Arena *arena, Column *elements, Str text) {
    size_t row = elements->rows;
    if (UNLIKELY(row == elements->capacity)) column_reserve(arena, elements, row + 1);
    if (text.data) bitmap_set(elements->validity, row);
    COLUMN_VALUES(Str, elements)[row] = text;
    elements->rows = row + 1;
}

/* A text whose data is NULL is a NULL element. */
static inline void list_add_text(const Call *call, Column *out, size_t row, Str text) {
    elements_add_text(call->scratch, &out->children[0], text);
    COLUMN_VALUES(Range, out)[row].count++;
}

/* Builds the maps of `out` one by one. Of two equal keys the later gives the value. */
typedef struct {
    const Call *call;
    Column *out;
    size_t row;
    ValueSet keys;
} MapBuilder;

MapBuilder map_builder(const Call *call, Column *out);
void map_start(MapBuilder *builder, size_t row, size_t most_entries);
void map_put(MapBuilder *builder, Value key,
             Value value); /* Borrows the key until the next start. */

#define PICK_NONE UINT32_MAX

/* Makes `out` the rows of `from` that choose(call, row) gives for each active row: NULL for
 * PICK_NONE. */
void pick_rows(const Call *call, const Column *from, uint32_t (*choose)(const Call *, size_t),
               Column *out);
