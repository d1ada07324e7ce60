/* copy.h: lets the nodes that a program has built serve several jobs.
 *
 * Finishing a job changes its nodes, so each job gets copies and the originals are never finished.
 */
#pragma once

#include "plan/plan.h"

/* Replaces each sink with a copy of it and of all beneath it. What was shared stays shared.
 * Only now are a scan's readers known, so watermarks move into it here: see watermarking.h. */
void plan_copy(Arena *arena, PlanNode **sinks, size_t count);

/* Refuses nodes that were built under settings which would have given other nodes than today's. */
MUST_USE Status plan_check_reuse(const Settings *built, const Settings *now, Span span, Error *err);
