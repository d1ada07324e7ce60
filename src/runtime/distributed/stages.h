/* stages.h: where the rows of a plan must go from shard to shard.
 *
 * A shuffle comes before a node that needs equal keys to meet, or all rows, unless they already
 * do. A node that needs all rows runs in shard 0.
 */
#pragma once

#include "column/packed.h"
#include "plan/plan.h"

typedef struct {
    const PlanNode *from, *to;
    size_t input;        /* Of `to`. */
    ShardKeys keys;      /* None: all rows go to shard 0. */
    const char *name;    /* Unique in the job. */
    const char *meaning; /* Its keys and how it combines, in words that outlast edits elsewhere. */
    uint64_t id;         /* The hash of both, which labels its rows. */
    /* It has only what `to` reads. A tag is the hash of what shuffle_column_meaning gives. */
    PackedForm rows;
    PackedForm partials; /* Zeroed, unless a combiner comes before it. */
} Shuffle;

typedef struct {
    LIST(Shuffle) shuffles;
    bool *undivided; /* By node: it runs in shard 0 alone. */
} Stages;

Stages stages_plan(Arena *arena, const JobPlan *plan);

/* A column of its rows in words. As for a sum's state, a CAST to a wider integer leaves them alone.
 */
const char *shuffle_column_meaning(Arena *arena, const Shuffle *shuffle, size_t column);
