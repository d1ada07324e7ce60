/* row_join.c: UNNEST and the lookup join. */
#include "operator/join/unnest.h"
#include "operator/lookup_join.h"
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/row_joining.h"

typedef struct {
    UnnestSpec unnest;
    LookupPlan table;
    LookupJoinSpec lookup;
} RowJoinPlan;

static Relation make_node(PlanBuilder *builder, const PlanKind *kind, const RowJoin *join,
                          const Type *added, RowJoinPlan plan) {
    Arena *arena = builder->arena;
    Field *fields = arena_copy(arena, added->fields, added->field_count * sizeof *fields);
    for (size_t i = 0; join->keeps_unmatched && i < added->field_count; i++)
        fields[i].type = type_with_not_null(arena, fields[i].type, false);
    Relation joined = relation_widened(builder, join->input, fields, added->field_count);
    joined.node = plan_node(builder, kind, joined.type, &join->input.node, 1, join->span);
    joined.node->spec = arena_copy(arena, &plan, sizeof plan);
    return joined;
}

bool row_join_absorb_filter(PlanBuilder *builder, PlanNode **node, const Expr **condition) {
    const PlanNode *old = *node;
    ExprList filters = {0}, beneath = {0}, rest = {0};
    conditions_add(builder, &filters, *condition);
    for (size_t i = 0; i < filters.count; i++) {
        const Expr *filter = filters.items[i];
        bool moves = expr_can_move(filter) && !expr_calls_user(filter) &&
                     !expr_reads_from(filter, old->inputs[0]->type->field_count);
        ExprList *list = moves ? &beneath : &rest;
        LIST_PUSH(builder->arena, list, filter);
    }
    if (!beneath.count) return false;
    Relation input = relation_filter_all(builder, relation_of(builder, old->inputs[0]), beneath);
    *node = plan_node(builder, old->kind, old->type, &input.node, 1, old->span);
    (*node)->spec = arena_copy(builder->arena, old->spec, sizeof(RowJoinPlan));
    *condition = conditions_all(builder, rest);
    return true;
}

static void settle_fan_out(Settler *settler, const PlanNode *node, FanOutSpec *spec) {
    Demand *joined = ARENA_NEW(settler->arena, Demand);
    need_more(settler, joined, node->type, node->demand);
    if (spec->condition) need_expr(settler, joined, node->type, spec->condition, NULL);
    for (size_t i = 0; i < node->inputs[0]->type->field_count; i++)
        need_input(settler, node->inputs[0], i, demand_field(joined, i));
    spec->joined = joined;
}

static void write_fan_out(Buffer *out, const PlanNode *node, const FanOutSpec *spec) {
    if (spec->keeps_unmatched) buffer_add_cstr(out, "; left");
    if (!spec->condition) return;
    buffer_add_cstr(out, "; where ");
    expr_write(out, spec->condition, node->type);
}

static void need_of_input(Settler *settler, const PlanNode *node, const Expr *expr) {
    need_expr(settler, demand_of(settler, node->inputs[0]), node->inputs[0]->type, expr, NULL);
}

static void settle_unnest(Settler *settler, PlanNode *node) {
    RowJoinPlan *plan = own_spec(settler, node, sizeof *plan);
    UnnestSpec *spec = &plan->unnest;
    settle_fan_out(settler, node, &spec->fan_out);
    need_of_input(settler, node, spec->collection);
}

static void write_unnest(Buffer *out, const PlanNode *node, unsigned style) {
    (void)style;
    const UnnestSpec *spec = &((const RowJoinPlan *)node->spec)->unnest;
    expr_write(out, spec->collection, node->inputs[0]->type);
    write_fan_out(out, node, &spec->fan_out);
}

static Status open_unnest(const PlanNode *node, const OperatorContext *context, Operator **out,
                          Error *err) {
    (void)err;
    *out = unnest_open(&((const RowJoinPlan *)node->spec)->unnest, context);
    return OK;
}

const PlanKind PLAN_UNNEST = {
    .title = "Unnest: ",
    .settle_demand = settle_unnest,
    .describe = write_unnest,
    .open = open_unnest,
};

static bool has_fields_for_columns(const Type *collection) {
    return collection->kind != TYPE_MAP && collection->fields[0].type->kind == TYPE_ROW;
}

/* What the operator gives: a ROW is still one column. */
static FieldList element_fields(Arena *arena, const Type *collection, const char *name) {
    FieldList fields = {0};
    bool is_map = collection->kind == TYPE_MAP;
    LIST_PUSH(arena, &fields, (Field){is_map ? "KEY" : name, collection->fields[0].type});
    if (is_map) LIST_PUSH(arena, &fields, (Field){"VALUE", collection->fields[1].type});
    return fields;
}

static const Type *with_ordinality(Arena *arena, FieldList fields, bool numbered) {
    if (numbered)
        LIST_PUSH(arena, &fields,
                  (Field){"ORDINALITY", type_with_not_null(arena, &INT_TYPE, true)});
    return type_row(arena, fields.items, fields.count);
}

const Type *unnest_row(Arena *arena, const Type *collection, const char *name, bool numbered) {
    if (!has_fields_for_columns(collection))
        return with_ordinality(arena, element_fields(arena, collection, name), numbered);
    const Type *element = collection->fields[0].type;
    FieldList fields = {0};
    for (size_t i = 0; i < element->field_count; i++) LIST_PUSH(arena, &fields, element->fields[i]);
    return with_ordinality(arena, fields, numbered);
}

Relation relation_unnest(PlanBuilder *builder, RowJoin join, const Expr *collection,
                         bool numbered) {
    Arena *arena = builder->arena;
    const Type *added =
        with_ordinality(arena, element_fields(arena, collection->type, "element"), numbered);
    Relation elements = make_node(builder, &PLAN_UNNEST, &join, added, (RowJoinPlan){0});
    ExprList whole = relation_columns(builder, elements, join.span), columns = {0},
             conditions = {0};
    size_t first = join.input.type->field_count;
    for (size_t i = 0; i < whole.count; i++) {
        const Expr *column = whole.items[i];
        bool is_row = i == first && has_fields_for_columns(collection->type);
        if (!is_row) LIST_PUSH(arena, &columns, column);
        for (size_t k = 0; is_row && k < column->type->field_count; k++)
            LIST_PUSH(arena, &columns, expr_field(arena, column, k, join.span));
        /* As in Flink, a NULL in the place of a ROW gives no row. */
        if (is_row) LIST_PUSH(arena, &conditions, plan_call(builder, "IS NOT NULL", &column, 1));
    }
    if (join.condition)
        conditions_add(builder, &conditions, expr_substitute(arena, join.condition, columns.items));
    ((RowJoinPlan *)elements.node->spec)->unnest =
        (UnnestSpec){collection,
                     {.condition = conditions_all(builder, conditions),
                      .keeps_unmatched = join.keeps_unmatched,
                      .numbered = numbered}};
    StringList names = relation_names(builder, join.input);
    for (size_t i = 0; i < join.added->field_count; i++)
        LIST_PUSH(arena, &names, join.added->fields[i].name);
    return relation_project(builder, elements, columns, names.items, join.span);
}

static void settle_lookup(Settler *settler, PlanNode *node) {
    RowJoinPlan *plan = own_spec(settler, node, sizeof *plan);
    LookupJoinSpec *spec = &plan->lookup;
    size_t first = node->inputs[0]->type->field_count, count = node->type->field_count - first;
    settle_fan_out(settler, node, &spec->fan_out);
    for (size_t i = 0; i < plan->table.table.facts.lookup_keys.count; i++)
        need_of_input(settler, node, plan->table.keys[i]);
    Demand *stored = ARENA_NEW(settler->arena, Demand);
    need_row(settler, stored, plan->table.stored);
    const Expr **columns = ARENA_ARRAY(settler->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        const Demand *parts = demand_field(spec->fan_out.joined, first + i);
        if (!demand_needed(parts)) continue;
        columns[i] = plan->table.columns[i];
        need_expr(settler, stored, plan->table.stored, columns[i], parts);
    }
    *spec = (LookupJoinSpec){.connector = plan->table.table.connector,
                             .facts = &plan->table.table.facts,
                             .stored = plan->table.stored,
                             .stored_demand = stored,
                             .keys = plan->table.keys,
                             .columns = columns,
                             .fan_out = spec->fan_out};
}

/* A lookup by the table's primary key finds one row at most. */
static void derive_lookup(Arena *arena, const PlanNode *node, Changes *out) {
    const PlanTable *table = &((const RowJoinPlan *)node->spec)->table.table;
    Changes of_table = {0};
    if (table->primary_key.count)
        changes_add_key(arena, &of_table, (UniqueKey){.columns = table->primary_key});
    if (changes_unique_on(&of_table, table->facts.lookup_keys)) keep_input_keys(arena, node, out);
}

static bool lookup_needs_before(const PlanNode *node, size_t input) {
    (void)input;
    return node->gives_before || !((const RowJoinPlan *)node->spec)->lookup.fan_out.keeps_unmatched;
}

static void write_lookup(Buffer *out, const PlanNode *node, unsigned style) {
    (void)style;
    const RowJoinPlan *plan = node->spec;
    const IndexList *keys = &plan->table.table.facts.lookup_keys;
    write_table(out, &plan->table.table);
    write_demand(out, plan->lookup.stored, plan->lookup.stored_demand,
                 plan->lookup.stored->field_count);
    for (size_t i = 0; i < keys->count; i++) {
        buffer_printf(out, "%s%s = ", i ? ", " : "; keys ",
                      plan->lookup.stored->fields[keys->items[i]].name);
        expr_write(out, plan->lookup.keys[i], node->inputs[0]->type);
    }
    write_fan_out(out, node, &plan->lookup.fan_out);
}

static Status open_lookup(const PlanNode *node, const OperatorContext *context, Operator **out,
                          Error *err) {
    return lookup_join_open(&((const RowJoinPlan *)node->spec)->lookup, context, out, err);
}

const PlanKind PLAN_LOOKUP_JOIN = {
    .title = "LookupJoin",
    .waits_per_batch = true,
    .settle_demand = settle_lookup,
    .describe = write_lookup,
    .open = open_lookup,
    .derive_changes = derive_lookup,
    .needs_before = lookup_needs_before,
};

Relation relation_lookup_join(PlanBuilder *builder, RowJoin join, LookupPlan lookup) {
    RowJoinPlan plan = {
        .table = lookup,
        .lookup.fan_out = {.condition = join.condition, .keeps_unmatched = join.keeps_unmatched}};
    return make_node(builder, &PLAN_LOOKUP_JOIN, &join, join.added, plan);
}
