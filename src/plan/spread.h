/* spread.h: how the rows that a node reads may be divided among its shards. */
#pragma once

#include "plan/plan.h"

typedef enum {
    SPREAD_ANYHOW, /* It keeps no state, so any shard may take any row. */
    SPREAD_BY_KEY, /* Rows with equal keys, of all its inputs, must meet. */
    SPREAD_NOT,    /* One shard takes all. */
} Spread;

/* Of a node that has inputs, in a finished plan. */
Spread plan_spread(Arena *arena, const PlanNode *node);
/* Of a node with SPREAD_BY_KEY. Each input has as many keys, stored alike. */
ShardKeys plan_shard_keys(Arena *arena, const PlanNode *node, size_t input);

/* Whether a final result could change if the node took and gave the rows of different keys in
 * another order, worked on several threads, or sent its watermarks later. */
bool plan_needs_one_order(const JobPlan *job, const PlanNode *node);

/* For PlanKind.shard_keys. */
ShardKeys shard_keys_of_columns(Arena *arena, const PlanNode *input, const size_t *columns,
                                size_t count);
