/* memo.h: what a kernel has compiled from texts in a column, such as patterns, kept across batches.
 *
 * A column of patterns tends to hold a few, in any order. When it holds many, the memo forgets them
 * all from time to time, so its memory is bounded.
 */
#pragma once

#include "function/function.h"

typedef struct MemoEntry MemoEntry;

/* It lies in a call's `state`. Zeroed, it is empty. */
typedef struct {
    MemoEntry *entries;
    size_t count;
    Arena arena;
} Memo;

/* Makes *out in the arena. `text` is padded, and lasts as long. */
typedef Status MemoMaker(const Call *call, Arena *arena, Str text, void **out, Error *err);

/* What `make` gave for the text, which lasts until the next search. A failure names the row. */
MUST_USE Status memo_find(Memo *memo, const Call *call, size_t row, Str text, MemoMaker *make,
                          void **out, Error *err);
