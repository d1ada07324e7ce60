/* accumulator.h: one aggregate call, as the files behind accumulators.h see it. */
#pragma once

#include "column/row_order.h"
#include "operator/accumulators.h"
#include "state/table.h"

/* An accumulator at work. */
typedef struct {
    Arena *scratch;
    Heap *heap;
    const Accumulator *item;
} Keep;

/* Rows for a FinishKernel. */
typedef struct {
    LIST(const char *) rows;
    LIST(int64_t) weights;
    LIST(Range) groups;
} KeptRows;

/* A way to keep the rows of a group, for a function that does not fold them. */
typedef struct {
    const char *layout;
    size_t size;
    /* Adds copies of a row, or with a negative count takes them back. */
    void (*change)(const Keep *keep, void *kept, Str row, int64_t count);
    void (*merge)(const Keep *keep, void *into, const void *from);
    /* Appends the rows that the result is made of. They point into the heap. */
    void (*list)(const Keep *keep, const void *kept, KeptRows *out);
    void (*free)(const Keep *keep, const void *kept);
} Keeper;

const Keeper *keeper_for(Keeping keeping, bool retracts);

struct Accumulator {
    AggregateCall call;
    size_t field; /* Of the output. */
    size_t offset;
    const FoldKernels *fold; /* It has either this or a keeper. */
    const Keeper *keeper;
    Error *failure; /* Of a user's function, and otherwise NULL. See user.h. */
    RowCodec codec; /* Of what the keeper keeps. */
    RowOrder order; /* Of those rows, if the keeper compares them. */
    /* Under DISTINCT, a Table of the arguments seen, which counts them if rows can be taken back.
     * Only a row that enters or leaves it reaches the function. */
    size_t seen_offset;
    RowCodec seen_codec;
    TableType seen;
    bool
        seen_as_words; /* It is a WordSet instead: the arguments fit one, and order is no matter. */
};

Column *accumulator_arguments(const Keep *keep, const Column *columns);
/* The rows that pass the FILTER and have no NULL that the function skips. */
const uint64_t *accumulator_counted_rows(const Keep *keep, const Column *columns);
/* Of the steps, which are all the function's own. The trail is that of a fold or of a keeper. */
void accumulator_run(const Keep *keep, char *const *values, const Column *arguments, Steps steps,
                     Trace trace, void *trail);
/* Appends one group. */
void accumulator_list(const Keep *keep, const char *value, KeptRows *out);
MUST_USE Status accumulator_emit_folds(const Keep *keep, const char *const *values, size_t offset,
                                       size_t count, Column *out, Error *err);
MUST_USE Status accumulator_emit_kept(const Keep *keep, const KeptRows *kept, Column *out,
                                      Error *err);

/* DISTINCT. */

size_t distinct_size(const Accumulator *item); /* Of the set; zero for a call without one. */
size_t distinct_count(const Accumulator *item, const char *value);
/* Adds keys[i] to the set of values[rows.rows[i]], and returns the places `i` where it was new. */
Selection distinct_add(const Keep *keep, char *const *values, const Str *keys, Selection rows);
/* The same steps, passing over those that leave their group's set as it was. */
Steps distinct_steps(const Keep *keep, char *const *values, const Column *arguments, Steps steps);
void distinct_merge(const Keep *keep, char *const *into, const char *const *from, size_t count);
void distinct_free(const Keep *keep, const char *value);
