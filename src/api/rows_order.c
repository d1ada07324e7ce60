#include "api/rows.h"

#include <endian.h>

weir_text weir_rows_sort_key(weir_rows *rows, size_t row) {
    if (row >= weir_rows_count(rows) || !rows->shape->order.count) return (weir_text){"", 0};
    arena_reset(&rows->scratch);
    const SortKey *key = sort_keys(&rows->scratch, rows->shape->order, rows->batch->columns,
                                   selection_of_range(&rows->scratch, row, 1));
    uint64_t *words = ARENA_ARRAY(&rows->scratch, uint64_t, key->count);
    for (size_t i = 0; i < key->count; i++) words[i] = htobe64(key->words[i]);
    return (weir_text){(const char *)words, key->count * sizeof *words};
}
