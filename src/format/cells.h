/* cells.h: the text of a column's values, written for many rows at once.
 *
 * The texts are those of FieldWriter. Numbers and timestamps become groups of eight digits, vector
 * code spells all the groups, and each text is a view of its groups. No step branches on a value.
 */
#pragma once

#include "base/simd.h"
#include "format/field_text.h"

enum { CELLS_MAX_ROWS = 128 };

/* How many rows of so many columns to write at once, for their texts to stay in the cache. */
static inline size_t cells_rows_at_once(size_t columns) {
    return MIN(16 + 2048 / (columns + 1), CELLS_MAX_ROWS);
}

/* For a column that the writer can write. The text of a NULL is garbage, which may be read. */
SIMD_DECLARE(const Str *, cells_write,
             (FieldWriter * writer, const Column *column, Range rows, Arena *arena));

/* Copies text that is usually short to where SIMD_BYTES more than its size are free. */
static ALWAYS_INLINE char *cell_copy(char *out, Str text) {
    simd_store(out, simd_load(text.data));
    if (UNLIKELY(text.size > SIMD_BYTES)) memcpy(out, text.data, text.size);
    return out + text.size;
}
