/* shards.h: a keyed operator whose keys are divided among several instances.
 *
 * It starts as one instance, which is the fastest while its state fits the processor's cache. Once
 * that has grown, and if the job has workers to spare and no result depends on the order of
 * different keys, the state is cut into shards that work side by side. Shards that a checkpoint
 * holds stay shards at any parallelism.
 */
#pragma once

#include "plan/plan.h"

/* Opens the operator of a node that has SPREAD_BY_KEY, for the keys of `share`. Stored state that
 * holds more than those is cut down to them. */
MUST_USE Status shards_open(const JobPlan *plan, const PlanNode *node, KeyShard share,
                            const OperatorContext *context, Operator **out, Error *err);

/* Works off the rows that wait for a round, as a checkpoint needs. Accepts any operator. */
MUST_USE Status shards_settle(Operator *op, Error *err);
