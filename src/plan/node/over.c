/* over.c: the functions of one OVER window. */
#include "plan/over.h"

#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/spread.h"

#include <inttypes.h>

/* Of the aggregates and then the other calls. */
static bool is_in_demand(const PlanNode *node, size_t call) {
    return demand_needed(demand_field(node->demand, node->inputs[0]->type->field_count + call));
}

static void settle_over(Settler *settler, PlanNode *node) {
    const OverPlan *plan = node->spec;
    const OverSpec *spec = &plan->over;
    const PlanNode *input = node->inputs[0];
    need_stored_columns(settler, node);
    need_inputs(settler, input, spec->keys, spec->key_count);
    need_order(settler, input, spec->order);
    need_inputs(settler, input, &spec->time.column, !plan->in_batch && !spec->time.processing_time);
    for (size_t side = 0; plan->in_batch && side < 2; side++) {
        FrameEdge edge = side ? spec->upper : spec->lower;
        if (edge.kind == EDGE_VALUE)
            need_inputs(settler, input, (size_t[]){edge.column, spec->value_column}, 2);
    }
    need_calls(settler, node, spec->aggregates, spec->aggregate_count, input->type->field_count);
    for (size_t i = 0; i < spec->call_count; i++)
        if (is_in_demand(node, spec->aggregate_count + i))
            need_inputs(settler, input, spec->calls[i].arguments, spec->calls[i].argument_count);
}

static void write_edge(Buffer *out, const PlanNode *node, FrameEdge edge, const char *unbounded) {
    if (edge.kind == EDGE_UNBOUNDED || edge.kind == EDGE_PEERS) {
        buffer_add_cstr(out, edge.kind == EDGE_PEERS ? "the peers" : unbounded);
    } else if (edge.kind == EDGE_ROWS) {
        buffer_printf(out, "row %+" PRId64, edge.offset);
    } else if (((const OverPlan *)node->spec)->in_batch) {
        write_column(out, node->inputs[0], edge.column, 0);
    } else {
        buffer_printf(out, "%" PRId64 " ms", edge.offset);
    }
}

static void write_calls(Buffer *out, const PlanNode *node, unsigned style) {
    const OverSpec *spec = &((const OverPlan *)node->spec)->over;
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        if (!is_in_demand(node, i)) continue;
        write_call(out, &spec->aggregates[i], node->inputs[0], style);
        buffer_add_cstr(out, ", ");
    }
    for (size_t i = 0; i < spec->call_count; i++) {
        const PlaceCall *call = &spec->calls[i];
        if (!is_in_demand(node, spec->aggregate_count + i)) continue;
        buffer_printf(out, "%s(", over_functions[call->function].name);
        write_columns(out, "", node->inputs[0], call->arguments, call->argument_count > 0, style);
        if (call->argument_count || call->function == OVER_NTILE)
            buffer_printf(out, "%s%" PRId64, call->argument_count ? ", " : "", call->amount);
        write_columns(out, ", ", node->inputs[0], &call->arguments[1], call->argument_count > 1,
                      style);
        buffer_add_cstr(out, "), ");
    }
}

static void write_over(Buffer *out, const PlanNode *node, unsigned style) {
    const OverPlan *plan = node->spec;
    const OverSpec *spec = &plan->over;
    const PlanNode *input = node->inputs[0];
    write_calls(out, node, style);
    buffer_add_cstr(out, "from ");
    write_edge(out, node, spec->lower, "the first row");
    buffer_add_cstr(out, " to ");
    write_edge(out, node, spec->upper, "the last row");
    write_columns(out, "; keys ", input, spec->keys, spec->key_count, style);
    if (!plan->in_batch) {
        buffer_add_cstr(out, "; by ");
        write_row_time(out, input, &spec->time);
    }
    write_order(out, plan->in_batch ? "; by " : ", ", input, spec->order, style);
    if (plan->in_batch) write_stored_columns(out, node, style);
}

static Status open_over(const PlanNode *node, const OperatorContext *context, Operator **out,
                        Error *err) {
    const OverPlan *plan = node->spec;
    return (plan->in_batch ? over_batch_open : over_stream_open)(&plan->over, context, out, err);
}

static ShardKeys over_keys(Arena *arena, const PlanNode *node, size_t input) {
    const OverPlan *plan = node->spec;
    return shard_keys_of_columns(arena, node->inputs[input], plan->over.keys,
                                 plan->in_batch ? 0 : plan->over.key_count);
}

const PlanKind PLAN_OVER = {
    .title = "Over: ",
    .state_kind = "over window",
    .settle_demand = settle_over,
    .describe = write_over,
    .open = open_over,
    .derive_changes = keep_input_keys,
    .shard_keys = over_keys,
};
