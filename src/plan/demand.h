/* demand.h: works out which columns, and which fields of them, each node has to produce. */
#pragma once

#include "plan/plan.h"

/* Sets every node's demand, drops the projections that nobody reads, and notes whether what is left
 * depends on the time zone. */
void plan_settle_demand(Arena *arena, JobPlan *job);
/* For a hook that writes into node->spec, which the node's copies in other jobs share. */
void *own_spec(Settler *settler, PlanNode *node, size_t size);

/* The rest is for PlanKind.settle_demand. Wherever `parts` is NULL, all of the value is needed. */

struct Settler {
    Arena *arena;
    Demand *by_node;
    unsigned traits; /* Of the expressions in demand. */
};

static inline Demand *demand_of(const Settler *settler, const PlanNode *node) {
    return &settler->by_node[node->index];
}

/* Asks for a ROW, though for none of its fields yet. */
void need_row(Settler *settler, Demand *row, const Type *type);
void need_more(Settler *settler, Demand *demand, const Type *type, const Demand *more);
void need_column(Settler *settler, Demand *row, const Type *type, size_t column,
                 const Demand *parts);
/* Asks `row` for what an expression over it reads. */
void need_expr(Settler *settler, Demand *row, const Type *type, const Expr *expr,
               const Demand *parts);
void need_input(Settler *settler, const PlanNode *input, size_t column, const Demand *parts);
void need_inputs(Settler *settler, const PlanNode *input, const size_t *columns, size_t count);
/* Asks the node's input for what its calls in demand read. Their results start at `first_field`. */
void need_calls(Settler *settler, const PlanNode *node, const AggregateCall *calls, size_t count,
                size_t first_field);
/* For a node whose output has its inputs' columns. */
void pass_demand_on(Settler *settler, PlanNode *node);
