/* window.c: window functions, alone and under an aggregate. */
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/sorting.h"
#include "plan/spread.h"
#include "plan/windowing.h"

static void need_time(Settler *settler, const PlanNode *node, const WindowSpec *window) {
    if (window->zone) settler->traits |= EXPR_READS_ZONE;
    if (!window->processing_time) need_input(settler, node->inputs[0], window->time_column, NULL);
}

static void settle_window(Settler *settler, PlanNode *node) {
    Demand *demand = demand_of(settler, node);
    const WindowAssignSpec *spec = &node->window;
    for (size_t i = 0; i < node->inputs[0]->type->field_count; i++) {
        /* A session stores its rows, and a stored column is a whole one. */
        if (spec->window.kind == WINDOW_SESSION && demand_needed(demand_field(demand, i)))
            need_column(settler, demand, node->type, i, NULL);
        need_input(settler, node->inputs[0], i, demand_field(demand, i));
    }
    need_inputs(settler, node->inputs[0], spec->keys, spec->key_count);
    need_time(settler, node, &spec->window);
}

static void settle_window_aggregate(Settler *settler, PlanNode *node) {
    const WindowAggregateSpec *spec = &node->window_aggregate;
    need_inputs(settler, node->inputs[0], spec->keys, spec->key_count);
    need_calls(settler, node, spec->calls, spec->call_count, spec->key_count);
    if (spec->attached) {
        need_inputs(settler, node->inputs[0], (size_t[]){spec->start_column, spec->end_column}, 2);
    } else {
        need_time(settler, node, &spec->window);
    }
}

static void write_window(Buffer *out, const WindowSpec *window, const PlanNode *input,
                         bool attached) {
    Buffer time = {0};
    if (attached || window->processing_time) {
        buffer_add_cstr(&time, window->time_name);
    } else {
        write_column(&time, input, window->time_column, 0);
    }
    buffer_add_cstr(out, attached ? "attached " : "");
    window_write(out, window, buffer_cstr(&time));
    buffer_free(&time);
}

static void write_aggregate(Buffer *out, const PlanNode *node, unsigned style) {
    const WindowAggregateSpec *spec = &node->window_aggregate;
    write_window(out, &spec->window, node->inputs[0], spec->attached);
    write_aggregation(out, node, (IndexList){(size_t *)spec->keys, spec->key_count, 0}, spec->calls,
                      spec->call_count, style);
}

static void write_window_function(Buffer *out, const PlanNode *node, unsigned style) {
    const PlanNode *input = node->inputs[0];
    write_window(out, &node->window.window, input, false);
    write_columns(out, "; keys ", input, node->window.keys, node->window.key_count, style);
    if (node->window.window.kind == WINDOW_SESSION) write_stored_columns(out, node, style);
}

static void derive_window(Arena *arena, const PlanNode *node, Changes *out) {
    if (node->window.window.kind == WINDOW_TUMBLE && !node->window.window.processing_time)
        keep_input_keys(arena, node, out);
}

static void derive_window_aggregate(Arena *arena, const PlanNode *node, Changes *out) {
    *out = (Changes){.unbounded = out->unbounded};
    size_t start = node->type->field_count - WINDOW_PARTS;
    IndexList key = {0};
    for (size_t i = 0; i < node->window_aggregate.key_count; i++) LIST_PUSH(arena, &key, i);
    LIST_PUSH(arena, &key, start + WINDOW_START);
    LIST_PUSH(arena, &key, start + WINDOW_END);
    changes_add_key(arena, out, (UniqueKey){.columns = key});
}

static Status open_window(const PlanNode *node, const OperatorContext *context, Operator **out,
                          Error *err) {
    WindowAssignSpec spec = node->window;
    spec.has_changes = !only_inserts(node->changes);
    return window_assign_open(&spec, context, out, err);
}

static Status open_window_aggregate(const PlanNode *node, const OperatorContext *context,
                                    Operator **out, Error *err) {
    return window_aggregate_open(&node->window_aggregate, context, out, err);
}

static ShardKeys window_keys(Arena *arena, const PlanNode *node, size_t input) {
    return shard_keys_of_columns(arena, node->inputs[input], node->window.keys,
                                 node->window.key_count);
}

const PlanKind PLAN_WINDOW = {
    .title = "Window: ",
    .state_kind = "window",
    .settle_demand = settle_window,
    .describe = write_window_function,
    .open = open_window,
    .derive_changes = derive_window,
    .shard_keys = window_keys,
};

static ShardKeys window_aggregate_keys(Arena *arena, const PlanNode *node, size_t input) {
    const WindowAggregateSpec *spec = &node->window_aggregate;
    return shard_keys_of_columns(arena, node->inputs[input], spec->keys, spec->key_count);
}

const PlanKind PLAN_WINDOW_AGGREGATE = {
    .title = "WindowAggregate: ",
    .state_kind = "window aggregate",
    .settle_demand = settle_window_aggregate,
    .describe = write_aggregate,
    .open = open_window_aggregate,
    .derive_changes = derive_window_aggregate,
    .shard_keys = window_aggregate_keys,
};
