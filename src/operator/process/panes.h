/* panes.h: windows that can fire more than once, or whose contents a program's code looks after.
 *
 * A pane is one key's window. It fires when time passes its end, and again for each row that it
 * gets during the allowed lateness, as in Flink's DataStream API. Rows are therefore taken one at a
 * time, and overlapping windows share no slices. What a pane holds is left to PaneSteps.
 */
#pragma once

#include "operator/late.h"
#include "operator/process/keys.h"
#include "operator/window/clock.h"

typedef struct PaneOperator PaneOperator;

typedef struct {
    Ref entry;    /* Its key's. */
    Ref contents; /* Starts zeroed. */
    int64_t start, end;
} PaneView;

typedef struct {
    /* These two enclose the others. `in` is NULL when it is time that has passed. */
    void (*begin)(PaneOperator *op, const Batch *in, Error *err);
    Status (*end)(PaneOperator *op, Error *err);
    Status (*add)(PaneOperator *op, Ref contents, const Batch *in, size_t row, Error *err);
    /* Moves the contents of a later session into those of an earlier one. */
    Status (*merge)(PaneOperator *op, Ref into, Ref from, Error *err);
    Status (*fire)(PaneOperator *op, PaneView pane, Error *err);
    void (*clear)(PaneOperator *op, Ref contents);
    void (*close)(PaneOperator *op);
} PaneSteps;

typedef struct {
    WindowSpec window; /* A TUMBLE, HOP or SESSION, without a zone. */
    int64_t lateness_ms;
    IndexList keys;
} PaneSpec;

struct PaneOperator {
    Operator base;
    const PaneSteps *steps;
    PaneSpec spec;
    Keys keys;
    size_t pane_size;
    LateRows late;
};

/* Allocates `size` zeroed bytes that start with a PaneOperator. */
void *panes_new(const PaneSteps *steps, size_t size, const PaneSpec *spec,
                const OperatorContext *context);
/* Claims the state, and frees `layout`, which describes the contents. Frees `op` on failure. */
MUST_USE Status panes_start(PaneOperator *op, size_t contents_size, Buffer *layout, Operator **out,
                            Error *err);
