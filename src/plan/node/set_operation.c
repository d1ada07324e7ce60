/* set_operation.c: DISTINCT, INTERSECT and EXCEPT. */
#include "plan/set_operation.h"
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/joining.h"
#include "plan/spread.h"

static IndexList all_columns(Arena *arena, const Type *row) {
    IndexList all = {0};
    for (size_t i = 0; i < row->field_count; i++) LIST_PUSH(arena, &all, i);
    return all;
}

Status relation_distinct(PlanBuilder *builder, Aggregation aggregation, Relation *out, Error *err) {
    Relation input = aggregation.input;
    aggregation.keys = relation_columns(builder, input, aggregation.span);
    LIST_PUSH(builder->arena, &aggregation.sets, all_columns(builder->arena, input.type));
    Relation groups;
    TRY(relation_aggregate(builder, &aggregation, &groups, err));
    *out = relation_project(builder, groups, aggregation.keys, relation_names(builder, input).items,
                            aggregation.span);
    return OK;
}

static const char *operator_name(const SetOperationSpec *spec) {
    return spec->subtracts ? "EXCEPT" : "INTERSECT";
}

static void settle_set_operation(Settler *settler, PlanNode *node) {
    for (size_t i = 0; i < node->input_count; i++)
        need_more(settler, demand_of(settler, node->inputs[i]), node->type, NULL);
}

static void derive_set_operation(Arena *arena, const PlanNode *node, Changes *out) {
    const SetOperationSpec *spec = node->spec;
    out->deletes = !spec->only_final_rows && (spec->subtracts || !only_inserts(out));
    out->updates = false;
    if (out->deletes) changes_blame(out, operator_name(spec), node->span, NULL);
    if (!spec->all)
        changes_add_key(arena, out, (UniqueKey){.columns = all_columns(arena, node->type)});
}

static void write_set_operation(Buffer *out, const PlanNode *node, unsigned style) {
    const SetOperationSpec *spec = node->spec;
    for (size_t side = 0; side < node->input_count; side++) {
        if (side) buffer_printf(out, " %s %s", operator_name(spec), spec->all ? "ALL " : "");
        for (size_t i = 0; i < node->type->field_count; i++)
            write_columns(out, i ? ", " : "", node->inputs[side], &i, 1, style);
    }
}

static Status open_set_operation(const PlanNode *node, const OperatorContext *context,
                                 Operator **out, Error *err) {
    return set_operation_open(node->spec, context, out, err);
}

static ShardKeys set_operation_keys(Arena *arena, const PlanNode *node, size_t input) {
    IndexList all = all_columns(arena, node->type);
    return shard_keys_of_columns(arena, node->inputs[input], all.items, all.count);
}

static const PlanKind PLAN_SET_OPERATION = {
    .title = "SetOperation: ",
    .state_kind = "set operation",
    .settle_demand = settle_set_operation,
    .describe = write_set_operation,
    .open = open_set_operation,
    .derive_changes = derive_set_operation,
    .shard_keys = set_operation_keys,
};

static Relation count_rows(PlanBuilder *builder, Relation left, Relation right,
                           SetOperationSpec spec, Span span) {
    Arena *arena = builder->arena;
    size_t width = left.type->field_count;
    ColumnTraits *traits = ARENA_ARRAY(arena, ColumnTraits, width);
    for (size_t i = 0; i < width; i++) {
        traits[i] = left.traits[i];
        traits[i].window = NULL;
        traits_lose_time(&traits[i], "the set operator", span);
    }
    spec.only_final_rows = builder->settings->mode == MODE_BATCH;
    PlanNode *node = plan_node(builder, &PLAN_SET_OPERATION, left.type,
                               (PlanNode *[]){left.node, right.node}, 2, span);
    node->spec = arena_copy(arena, &spec, sizeof spec);
    node->growth = arena_printf(arena, "%s keeps every distinct row", operator_name(&spec));
    return (Relation){node, left.type, traits};
}

static Relation join_equal_rows(PlanBuilder *builder, Relation left, Relation right, bool subtracts,
                                Span span) {
    Join join = {.type = subtracts ? ANTI_JOIN : SEMI_JOIN, .inputs = {left, right}, .span = span};
    size_t width = left.type->field_count;
    const Expr *const *others = columns_moved(builder->arena, right.type, 0, width, span);
    for (size_t i = 0; i < width; i++)
        LIST_PUSH(builder->arena, &join.conditions,
                  plan_same_value(builder, relation_column(builder, left, i, span), others[i]));
    join.clause = "the set operator";
    return relation_join(builder, join);
}

Status relation_set_operation(PlanBuilder *builder, Relation left, Relation right,
                              SetOperationSpec spec, Span span, Relation *out, Error *err) {
    /* Rows that carry their window are compared when it closes, so the result only appends. */
    Relation joined = join_equal_rows(builder, left, right, spec.subtracts, span);
    if (spec.all || ((const JoinPlan *)joined.node->spec)->method != METHOD_WINDOW) {
        *out = count_rows(builder, left, right, spec, span);
        return relation_check_size(builder, *out, span, err);
    }
    Aggregation distinct = {
        .input = relation_first_columns(builder, joined, left.type->field_count, span),
        .span = span,
        .clause = operator_name(&spec)};
    return relation_distinct(builder, distinct, out, err);
}
