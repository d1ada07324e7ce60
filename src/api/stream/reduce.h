/* reduce.h: rows that a program's callback folds into one, per key or per window. */
#pragma once

#include "api/stream/caller.h"
#include "state/row_list.h"

/* Keeps rows of a stream's columns in a RowList. */
typedef struct {
    Caller *caller;
    Heap *heap;
    RowCodec codec;
    weir_reduce_callback *reduce; /* NULL keeps them all. */
    void *context;
} Fold;

/* Sets all but the heap, and describes what is stored. */
Fold fold_make(Caller *caller, weir_reduce_callback *reduce, void *context, Buffer *layout);
MUST_USE Status fold_add(const Fold *fold, Ref list, weir_row row);
MUST_USE Status fold_merge(const Fold *fold, Ref into, Ref from);
/* The list's rows, in the caller's arena for one call. */
Batch fold_rows(const Fold *fold, Ref list);
/* Gives the one row of a list that is reduced, as a call of the caller's. */
MUST_USE Status fold_emit(const Fold *fold, Ref list, int64_t time);
