/* limit.c: LIMIT without an order. */
#include "plan/demand.h"

#include <inttypes.h>

static void write_limit(Buffer *out, const PlanNode *node, unsigned style) {
    (void)style;
    const LimitSpec *limit = &node->limit;
    if (limit->count == INT64_MAX) {
        buffer_add(out, STR("all rows"));
    } else {
        buffer_printf(out, "%" PRId64 " row%s", limit->count, plural((uint64_t)limit->count));
    }
    if (limit->offset) buffer_printf(out, " after the first %" PRId64, limit->offset);
}

static Status open_limit(const PlanNode *node, const OperatorContext *context, Operator **out,
                         Error *err) {
    return limit_open(&node->limit, context, out, err);
}

const PlanKind PLAN_LIMIT = {
    .title = "Limit: ",
    .state_kind = "limit",
    .settle_demand = pass_demand_on,
    .describe = write_limit,
    .open = open_limit,
};
