/* firing.h: what the window operators with state share.
 *
 * This module follows the watermark or the clock, drops late rows, and gathers the output of
 * windows that fire, however small, into full batches. A kind of window supplies the rest.
 */
#pragma once

#include "column/row_codec.h"
#include "operator/late.h"
#include "operator/window/clock.h"
#include "state/state.h"

typedef struct WindowOperator WindowOperator;

typedef struct {
    Status (*add_rows)(WindowOperator *op, const Batch *in, Error *err);
    /* No window ends before this. INT64_MAX if none is open. */
    int64_t (*next_end)(const WindowOperator *op);
    /* Fires what ends at `end`, which is what next_end gave. */
    Status (*fire)(WindowOperator *op, int64_t end, Error *err);
    /* Makes the output's columns, but for the window's own, from the results. */
    Status (*make_columns)(WindowOperator *op, Column *columns, Error *err);
    /* Frees what `spent` lists. */
    void (*free_spent)(WindowOperator *op);
    void (*cut)(WindowOperator *op, const KeyCut *cut); /* As in OperatorType. */
} WindowSteps;

/* Rows of output that wait for their batch to fill. They point into the heap. */
typedef struct {
    const char **values, **keys;
    int64_t *starts, *ends;
    const uint8_t *changes; /* make_columns may set them. */
    size_t count;
} Results;

/* At the start of the root cell. */
typedef struct {
    int64_t closed_until; /* Every window that ends at this wall time or before has fired. */
} FiringRoot;

struct WindowOperator {
    Operator base;
    const WindowSteps *steps;
    WindowSpec window;
    WindowClock clock;
    Heap *heap;

    const size_t *key_columns;
    RowCodec key;
    bool key_ends_in_start; /* Its last field is the start of the window, and no key of the output.
                             */
    Accumulators accumulators;

    Results results;
    Buffer spent; /* State that has fired, and that `results` may still point into. */
    Buffer work;  /* For `fire`, during which the scratch arena is reset. */
    LateRows late;
};

/* Allocates `size` zeroed bytes that start with a WindowOperator. */
void *firing_new(const WindowSteps *steps, size_t size, const WindowSpec *window,
                 const OperatorContext *context);
void firing_set_key(WindowOperator *op, const size_t *columns, size_t count);
/* Claims the state, whose layout is `form`, the key and the accumulators. Frees `op` on failure. */
MUST_USE Status firing_start(WindowOperator *op, const char *form, Operator **out, Error *err);

static inline int64_t firing_closed_until(const WindowOperator *op) {
    return HEAP_READ(FiringRoot, op->heap, HEAP_ROOT)->closed_until;
}

MUST_USE Status firing_row_times(WindowOperator *op, const Batch *in, RowTimes *out, Error *err);
const Str *firing_row_keys(WindowOperator *op, const Batch *in, Selection rows);
/* Counts and reports a row whose windows have all fired. */
COLD void firing_drop_late(WindowOperator *op, const Batch *in, size_t row, int64_t time);

/* Emits the results, frees what is spent, and resets the scratch arena. */
MUST_USE Status firing_flush(WindowOperator *op, Error *err);

static inline MUST_USE Status firing_add_result(WindowOperator *op, const char *value,
                                                const char *key, int64_t start, int64_t end,
                                                Error *err) {
    Results *results = &op->results;
    results->values[results->count] = value;
    results->keys[results->count] = key;
    results->starts[results->count] = start;
    results->ends[results->count] = end;
    return ++results->count < op->base.context.batch_rows ? OK : firing_flush(op, err);
}

/* A make_columns for aggregates: the fields of the key, then the accumulators' results. */
MUST_USE Status firing_aggregate_columns(WindowOperator *op, Column *columns, Error *err);
