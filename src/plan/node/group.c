/* group.c: GROUP BY without a window. */
#include "operator/aggregate/group.h"
#include "function/aggregate_kernel.h"
#include "plan/aggregation.h"
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/spread.h"

static void settle_group(Settler *settler, PlanNode *node) {
    const GroupSpec *spec = node->spec;
    need_inputs(settler, node->inputs[0], spec->keys, spec->key_count);
    need_calls(settler, node, spec->calls, spec->call_count, spec->key_count);
}

static void write_group(Buffer *out, const PlanNode *node, unsigned style) {
    const GroupSpec *spec = node->spec;
    buffer_add_cstr(out, spec->sending == SEND_AT_END ? "once" : "running");
    write_aggregation(out, node, (IndexList){(size_t *)spec->keys, spec->key_count, 0}, spec->calls,
                      spec->call_count, style);
}

static Trend trend_of(const AggregateCall *call) {
    if (call->retracts) return TREND_ANY;
    if (call->aggregate->keeping == KEEP_LEAST) return TREND_FALLING;
    bool rises = call->aggregate->keeping == KEEP_GREATEST ||
                 strcmp(aggregate_name(call->aggregate), "COUNT") == 0;
    return rises ? TREND_RISING : TREND_ANY;
}

static void derive_group(Arena *arena, const PlanNode *node, Changes *out) {
    const GroupSpec *spec = node->spec;
    IndexList key = {0};
    for (size_t i = 0; i < spec->key_count; i++) LIST_PUSH(arena, &key, i);
    changes_add_key(arena, out, (UniqueKey){.columns = key});
    if (spec->sending == SEND_AT_END) return;
    out->updates = spec->call_count || node->state_ttl_ms[0];
    out->deletes = spec->retracts;
    const char *cause = !spec->call_count ? "the DISTINCT or GROUP BY"
                        : spec->key_count ? "GROUP BY"
                                          : "the aggregate";
    if (out->updates) changes_blame(out, cause, node->span, WINDOW_ADVICE);
    if (spec->retracts) return;
    Trend *trends = ARENA_ARRAY(arena, Trend, node->type->field_count);
    for (size_t i = 0; i < node->type->field_count; i++)
        trends[i] = i < spec->key_count ? TREND_FIXED : trend_of(&spec->calls[i - spec->key_count]);
    out->trends = trends;
}

static Status open_group(const PlanNode *node, const OperatorContext *context, Operator **out,
                         Error *err) {
    return group_aggregate_open(node->spec, context, out, err);
}

static ShardKeys group_keys(Arena *arena, const PlanNode *node, size_t input) {
    const GroupSpec *spec = node->spec;
    return shard_keys_of_columns(arena, node->inputs[input], spec->keys, spec->key_count);
}

const PlanKind PLAN_GROUP_AGGREGATE = {
    .title = "GroupAggregate: ",
    .state_kind = "aggregate",
    .settle_demand = settle_group,
    .describe = write_group,
    .open = open_group,
    .derive_changes = derive_group,
    .shard_keys = group_keys,
};
