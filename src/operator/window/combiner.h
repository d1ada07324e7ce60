/* combiner.h: aggregates rows on their way to a window aggregate in another process.
 *
 * It gives one partial row per key and slice: the input's keys and time, and then one more column
 * with the accumulators as bytes, which the aggregate merges. It sends what it holds before each
 * watermark. Rows that may be late, and rows whose keys hardly repeat, pass through as they are.
 */
#pragma once

#include "operator/window/window.h"

/* Whether an aggregate of rows that only come has the same results with a combiner before it. */
bool combiner_suits(const WindowAggregateSpec *spec);
/* The ROW of partial rows. */
const Type *combiner_partial_row(Arena *arena, const Type *input);

/* `context` is as the aggregate's. */
Operator *combiner_open(const WindowAggregateSpec *spec, const OperatorContext *context);
bool combiner_holds_rows(const Operator *op);
/* What it holds is in no checkpoint, so this comes before each. */
MUST_USE Status combiner_flush(Operator *op, Error *err);

/* For the aggregate: merges the selected partial rows into values[row]. */
MUST_USE Status partials_merge(Operator *op, Heap *heap, const Accumulators *accumulators,
                               char *const *values, const Batch *in, Selection rows, Error *err);
