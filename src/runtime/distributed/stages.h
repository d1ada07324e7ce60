/* stages.h: where the rows of a plan must go from shard to shard.
 *
 * A shuffle comes before a node that needs equal keys to meet, or all rows, unless they already
 * do. A node that needs all rows runs in shard 0.
 */
#pragma once

#include "plan/plan.h"

typedef struct {
    const PlanNode *from, *to;
    size_t input;        /* Of `to`. */
    ShardKeys keys;      /* None: all rows go to shard 0. */
    const char *name;    /* Unique in the job. */
    const char *meaning; /* Its keys and columns, in words that outlast edits elsewhere. */
    uint64_t id;         /* The hash of both, which labels its rows. */
    /* Of the partial rows, if a combiner comes before it. Otherwise NULL. */
    const Type *partial_row;
    const Demand *partial_demand;
} Shuffle;

typedef struct {
    LIST(Shuffle) shuffles;
    bool *undivided; /* By node: it runs in shard 0 alone. */
} Stages;

Stages stages_plan(Arena *arena, const JobPlan *plan);
