/* selection.c: choosing rows, and gathering them into new columns. */
#include "column/column.h"

Selection selection_of_true(Arena *arena, const Column *condition) {
    const uint8_t *values = condition->values;
    uint32_t *rows = arena_alloc(arena, (condition->rows + 1) * sizeof *rows);
    size_t count = 0;
    /* Stores every row and advances past the true ones: no branch to mispredict. */
    if (bitmap_all(condition->validity, condition->rows)) {
        for (size_t row = 0, end = condition->rows; row < end; row++) {
            rows[count] = (uint32_t)row;
            count += values[row];
        }
    } else {
        FOR_EACH_VALID (row, condition) {
            rows[count] = (uint32_t)row;
            count += values[row];
        }
    }
    return (Selection){rows, count};
}

Selection selection_of_bits(Arena *arena, const uint64_t *bitmap, size_t bits) {
    uint32_t *rows = arena_alloc(arena, bits * sizeof *rows);
    size_t count = 0;
    FOR_EACH_BIT (row, bitmap, bits) rows[count++] = (uint32_t)row;
    return (Selection){rows, count};
}

Selection selection_of_range(Arena *arena, size_t start, size_t count) {
    uint32_t *rows = arena_alloc(arena, count * sizeof *rows);
    for (size_t i = 0; i < count; i++) rows[i] = (uint32_t)(start + i);
    return (Selection){rows, count};
}

static ALWAYS_INLINE void gather(char *restrict to, const char *restrict from, size_t size,
                                 Selection selection) {
    for (size_t i = 0; i < selection.count; i++)
        memcpy(to + i * size, from + selection.rows[i] * size, size);
}

void *selection_gather(Arena *arena, const void *values, size_t size, Selection selection) {
    char *gathered = arena_alloc(arena, selection.count * size);
    switch (size) {
    case 1: gather(gathered, values, 1, selection); break;
    case 2: gather(gathered, values, 2, selection); break;
    case 4: gather(gathered, values, 4, selection); break;
    case 8: gather(gathered, values, 8, selection); break;
    case 16: gather(gathered, values, 16, selection); break;
    default: assert(size == 0);
    }
    return gathered;
}

Selection selection_within(Arena *arena, Selection rows, Selection places) {
    return (Selection){selection_gather(arena, rows.rows, sizeof *rows.rows, places), places.count};
}

static bool has_all_of(const Column *column, const uint64_t *rows) {
    for (size_t i = 0; column->validity && i < bitmap_words(column->rows); i++)
        if (bitmap_word(rows, i, column->rows) & ~column->validity[i]) return false;
    return true;
}

static uint64_t *gather_validity(Arena *arena, const Column *from, Selection selection,
                                 const uint64_t *superset) {
    if (has_all_of(from, superset)) return NULL;
    const uint64_t *source = from->validity;
    uint64_t *validity = bitmap_make(arena, selection.count, false);
    for (size_t base = 0; base < selection.count; base += 64) {
        uint64_t word = 0;
        for (size_t i = MIN(base + 64, selection.count); i-- > base;)
            word = word << 1 | (source[selection.rows[i] / 64] >> (selection.rows[i] % 64) & 1);
        validity[base / 64] = word;
    }
    return bitmap_all(validity, selection.count) ? NULL : validity;
}

/* `superset` has a bit for each selected row at least. The fields of a ROW are mostly NULL just
 * where the ROW is, so once that has no NULL left, a look at whole words settles theirs. */
static Column take(Arena *arena, const Column *from, const Demand *demand, Selection selection,
                   const uint64_t *superset) {
    if (column_is_absent(from) || !demand_needed(demand)) return (Column){0};
    Storage storage = type_storage(from->type);
    Column column = {
        .type = from->type,
        .rows = selection.count,
        .values = selection_gather(arena, from->values, storage_size(storage), selection),
        .validity = gather_validity(arena, from, selection, superset),
        .children = from->children,
    };
    if (storage != STORAGE_ROW) return column;
    if (from->validity && !column.validity) superset = from->validity;
    column.children = arena_alloc(arena, from->type->field_count * sizeof(Column));
    for (size_t i = 0; i < from->type->field_count; i++)
        column.children[i] =
            take(arena, &from->children[i], demand_field(demand, i), selection, superset);
    return column;
}

Column column_take(Arena *arena, const Column *from, const Demand *demand, Selection selection) {
    return take(arena, from, demand, selection, NULL);
}

Column column_repeat(Arena *arena, const Column *from, size_t row, size_t count) {
    uint32_t *rows = arena_alloc(arena, count * sizeof *rows);
    for (size_t i = 0; i < count; i++) rows[i] = (uint32_t)row;
    return column_take(arena, from, NULL, (Selection){rows, count});
}
