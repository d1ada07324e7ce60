/* sort.c: most arrays are short, and sorting those by comparisons is mostly wrong guesses at
 * branches. So each element gets a word that orders it roughly, and its place is counted.
 */
#include "function/collection/sort.h"

#include "function/scalar/equality.h"

#include <stdlib.h>

enum { INDEX_BITS = 5, FEW = 1 << INDEX_BITS };

static int compare_rows(const void *first, const void *second, void *context) {
    const ElementOrder *order = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    bool has_null = !column_is_valid(order->elements, a) || !column_is_valid(order->elements, b);
    int sign = column_compare(order->elements, a, order->elements, b);
    return (has_null ? order->nulls_first : order->ascending) ? sign : -sign;
}

/* Never falls as the value rises. */
static uint64_t rough_rank(const Column *elements, Storage storage, size_t row) {
    const uint64_t sign = UINT64_C(1) << 63;
    switch (storage) {
    case STORAGE_STR: return __builtin_bswap64(text_first_word(COLUMN_VALUES(Str, elements)[row]));
    case STORAGE_I32: return (uint64_t)COLUMN_VALUES(uint32_t, elements)[row] << 32 ^ sign;
    case STORAGE_I64: return COLUMN_VALUES(uint64_t, elements)[row] ^ sign;
    default: return 0;
    }
}

VECTORISED static void place_by_keys(const int64_t *keys, Range range, uint32_t *restrict rows) {
    for (size_t i = 0; i < range.count; i++) {
        size_t before = 0;
        for (size_t k = 0; k < FEW; k++) before += keys[k] < keys[i];
        rows[before] = range.start + (uint32_t)i;
    }
}

static void sort_few(const ElementOrder *order, Range range, uint32_t *rows) {
    Storage storage = type_storage(order->elements->type);
    int64_t keys[FEW]; /* The index in the lowest bits makes them distinct. */
    for (size_t i = 0; i < FEW; i++) keys[i] = INT64_MAX;
    for (size_t i = 0; i < range.count; i++) {
        bool valid = column_is_valid(order->elements, range.start + i);
        uint64_t rank = valid ? rough_rank(order->elements, storage, range.start + i) : 0;
        if (!(valid ? order->ascending : order->nulls_first)) rank = ~rank;
        keys[i] = (int64_t)(rank >> (INDEX_BITS + 1) << INDEX_BITS | i);
    }
    place_by_keys(keys, range, rows);
    /* Only those that rank alike can still be out of order. */
    for (size_t i = 1; i < range.count; i++) {
        uint32_t row = rows[i];
        size_t place = i;
        for (; place && (keys[rows[place - 1] - range.start] ^ keys[row - range.start]) < FEW &&
               compare_rows(&rows[place - 1], &row, (void *)order) > 0;
             place--)
            rows[place] = rows[place - 1];
        rows[place] = row;
    }
}

const uint32_t *elements_sort(Arena *arena, const ElementOrder *order, Range range) {
    uint32_t *rows = arena_alloc(arena, range.count * sizeof *rows);
    if (range.count <= FEW) {
        sort_few(order, range, rows);
        return rows;
    }
    for (uint32_t i = 0; i < range.count; i++) rows[i] = range.start + i;
    qsort_r(rows, range.count, sizeof *rows, compare_rows, (void *)order);
    return rows;
}
