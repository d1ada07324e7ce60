/* aggregation.h: GROUP BY, as a front end describes it and as the plan runs it. */
#pragma once

#include "plan/windowing.h"

typedef struct {
    const Aggregate *aggregate;
    ExprList arguments;
    const Expr *filter; /* Or NULL. */
    bool distinct, ignore_nulls;
    const Type *type;
} AggregationCall;

/* The call as an operator runs it, given the columns of its arguments and of any filter. */
AggregateCall call_on_columns(Arena *arena, const AggregationCall *call, const size_t *arguments,
                              size_t filter);

#define WINDOW_ADVICE                                                                              \
    "aggregate in windows: FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY "    \
    "window_start, window_end, ..."

typedef LIST(IndexList) GroupingSets; /* Of indices into the keys. */

/* All its expressions are over the input.
 *
 * The result has the keys, the number of the row's grouping set, the three columns of the window
 * and then the calls. The calls come last so that a front end can refer to any column while it is
 * still finding more of them. */
typedef struct {
    Relation input;
    Span span;
    const char *clause; /* For messages: "GROUP BY", "SELECT DISTINCT". */
    ExprList keys;
    GroupingSets sets; /* One at least. */
    /* Of GROUP BY TUMBLE(...) and its kind. A window function shows in the traits of the keys. */
    const WindowSpec *window;
    LIST(AggregationCall) calls;
    const int64_t *hinted_ttl_ms; /* Or NULL. */
} Aggregation;

static inline size_t aggregation_set_column(const Aggregation *aggregation) {
    return aggregation->keys.count;
}

static inline size_t aggregation_window_column(const Aggregation *aggregation, WindowPart part) {
    return aggregation->keys.count + 1 + part;
}

static inline size_t aggregation_call_column(const Aggregation *aggregation, size_t call) {
    return aggregation_window_column(aggregation, WINDOW_PARTS) + call;
}

/* A key is NULL in the rows of the sets that lack it. */
const Type *aggregation_key_type(Arena *arena, const Aggregation *aggregation, size_t key);
bool aggregation_always_groups_by(const Aggregation *aggregation, size_t key);

MUST_USE Status relation_aggregate(PlanBuilder *builder, const Aggregation *aggregation,
                                   Relation *out, Error *err);
/* For relation_aggregate, once it has found the window or that there is none. */
Relation relation_aggregate_in(PlanBuilder *builder, const Aggregation *aggregation,
                               const WindowSpec *window);
