/* late_causes.h: notices what makes rows late other than plain disorder, where a longer delay in
 * the WATERMARK clause is the wrong fix. */
#pragma once

#include "column/batch.h"
#include "plan/plan.h"

/* Of one source. It starts zeroed but for the first two. */
typedef struct {
    const PlanNode *scan;
    const Zone *zone;
    Arena arena;
    const char *leap; /* The greatest so far, in words; or NULL. */
    int64_t leap_from, leap_to;
    const char *cause; /* Or NULL: what has just been seen to put rows behind the watermark. */
} LateCauses;

/* A batch of one split, before it is pushed. */
typedef struct {
    const Batch *batch;       /* Its last column is the time. */
    const Column *watermarks; /* Of each row. */
    int64_t before, after;    /* The split's watermark. */
    int64_t sent;             /* The source's, before the batch. */
    bool was_idle;
} SplitStep;

void late_causes_watch(LateCauses *causes, const SplitStep *step);
/* For when rows have been late. The text is valid until the next batch. */
const char *late_causes_take(LateCauses *causes);
