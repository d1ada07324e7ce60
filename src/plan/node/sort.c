/* sort.c: ORDER BY without a LIMIT. */
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/sorting.h"
#include "plan/spread.h"

void need_stored_columns(Settler *settler, PlanNode *node) {
    const PlanNode *input = node->inputs[0];
    for (size_t i = 0; i < input->type->field_count; i++) {
        if (!demand_needed(demand_field(node->demand, i))) continue;
        need_column(settler, demand_of(settler, node), node->type, i, NULL);
        need_input(settler, input, i, NULL);
    }
}

void need_order(Settler *settler, const PlanNode *input, SortOrder order) {
    for (size_t i = 0; i < order.count; i++)
        need_input(settler, input, order.items[i].column, NULL);
}

void write_order(Buffer *out, const char *label, const PlanNode *input, SortOrder order,
                 unsigned style) {
    for (size_t i = 0; i < order.count; i++) {
        const SortField *field = &order.items[i];
        write_columns(out, i ? ", " : label, input, &field->column, 1, style);
        if (field->descending) buffer_add_cstr(out, " DESC");
        if (field->nulls_last != field->descending)
            buffer_add_cstr(out, field->nulls_last ? " NULLS LAST" : " NULLS FIRST");
    }
}

void write_row_time(Buffer *out, const PlanNode *input, const RowTime *time) {
    if (time->processing_time) {
        buffer_add_cstr(out, "processing time");
    } else {
        write_column(out, input, time->column, 0);
    }
}

void write_stored_columns(Buffer *out, const PlanNode *node, unsigned style) {
    const char *separator = "; holds ";
    for (size_t i = 0; i < node->inputs[0]->type->field_count; i++) {
        if (!demand_needed(demand_field(node->demand, i))) continue;
        write_columns(out, separator, node->inputs[0], &i, 1, style);
        separator = ", ";
    }
}

static void settle_sort(Settler *settler, PlanNode *node) {
    need_stored_columns(settler, node);
    need_order(settler, node->inputs[0], ((const SortSpec *)node->spec)->order);
}

static void write_sort(Buffer *out, const PlanNode *node, unsigned style) {
    write_order(out, "", node->inputs[0], ((const SortSpec *)node->spec)->order, style);
    write_stored_columns(out, node, style);
}

static Status open_sort(const PlanNode *node, const OperatorContext *context, Operator **out,
                        Error *err) {
    return sort_open(node->spec, context, out, err);
}

const PlanKind PLAN_SORT = {
    .title = "Sort: ",
    .state_kind = "sort",
    .settle_demand = settle_sort,
    .describe = write_sort,
    .open = open_sort,
    .derive_changes = keep_input_keys,
};

static void settle_time_sort(Settler *settler, PlanNode *node) {
    const TimeSortSpec *spec = node->spec;
    need_stored_columns(settler, node);
    need_order(settler, node->inputs[0], spec->ties);
    need_inputs(settler, node->inputs[0], &spec->time.column, !spec->time.processing_time);
}

static void write_time_sort(Buffer *out, const PlanNode *node, unsigned style) {
    const TimeSortSpec *spec = node->spec;
    write_row_time(out, node->inputs[0], &spec->time);
    write_order(out, ", ", node->inputs[0], spec->ties, style);
    write_stored_columns(out, node, style);
}

static Status open_time_sort(const PlanNode *node, const OperatorContext *context, Operator **out,
                             Error *err) {
    return time_sort_open(node->spec, context, out, err);
}

static ShardKeys time_sort_keys(Arena *arena, const PlanNode *node, size_t input) {
    const TimeSortSpec *spec = node->spec;
    /* Then one key's rows can make another's late. */
    bool is_global = spec->lateness == LATE_AT_OUTPUT;
    return shard_keys_of_columns(arena, node->inputs[input], spec->keys,
                                 is_global ? 0 : spec->key_count);
}

const PlanKind PLAN_TIME_SORT = {
    .title = "TimeSort: ",
    .state_kind = "time sort",
    .settle_demand = settle_time_sort,
    .describe = write_time_sort,
    .open = open_time_sort,
    .derive_changes = keep_input_keys,
    .shard_keys = time_sort_keys,
};
