/* review.h: plans a script to its end, whatever is wrong with it.
 *
 * The mistakes go to the script's remarks. One that only follows from another, such as the use of a
 * table whose definition failed, is left out.
 */
#pragma once

#include "plan/planner.h"

typedef struct {
    JobList jobs;     /* Of the statements that have no mistake. */
    TableUses uses;   /* In the order of the script; valid until the planner is used again. */
    TableUses unused; /* Likewise: what no statement uses, as a source and then as a sink. */
} Reviewed;

Reviewed planner_review(Planner *planner, const Script *script);
