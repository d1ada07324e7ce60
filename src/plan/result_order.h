/* result_order.h: the order that a streaming ORDER BY with a LIMIT means for its result.
 *
 * Such a query sends changes, which have no order, so whoever shows its rows has to sort them.
 */
#pragma once

#include "column/sort_key.h"
#include "plan/plan.h"

/* Over the columns of a PLAN_RESULT. It ends before the first field that the result does not show,
 * and is empty for any other query. */
SortOrder result_order(Arena *arena, const PlanNode *result);
