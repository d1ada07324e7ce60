/* stateless.c: the nodes that look at one batch at a time. */
#include "plan/changelog.h"
#include "plan/conditions.h"
#include "plan/demand.h"
#include "plan/describe.h"

static void settle_calc(Settler *settler, PlanNode *node) {
    const PlanNode *input = node->inputs[0];
    Demand *of_input = demand_of(settler, input);
    Demand *projected = ARENA_NEW(settler->arena, Demand);
    need_row(settler, projected, input->type);
    const Expr **kept = ARENA_ARRAY(settler->arena, const Expr *, node->type->field_count);
    for (size_t i = 0; i < node->type->field_count; i++) {
        const Demand *parts = demand_field(node->demand, i);
        if (!demand_needed(parts)) continue;
        kept[i] = node->calc.projections[i];
        need_expr(settler, projected, input->type, kept[i], parts);
    }
    node->calc.projections = kept;
    node->calc.projected = projected;
    need_more(settler, of_input, input->type, projected);
    if (node->calc.condition) need_expr(settler, of_input, input->type, node->calc.condition, NULL);
}

static void settle_expand(Settler *settler, PlanNode *node) {
    size_t width = node->type->field_count;
    const PlanNode *input = node->inputs[0];
    size_t count = width * node->expand.copies;
    const Expr **kept = ARENA_ARRAY(settler->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        if (!demand_needed(demand_field(node->demand, i % width))) continue;
        kept[i] = node->expand.projections[i];
        need_expr(settler, demand_of(settler, input), input->type, kept[i], NULL);
    }
    node->expand.projections = kept;
}

static void write_calc(Buffer *out, const PlanNode *node, unsigned style) {
    (void)style;
    const Type *input = node->inputs[0]->type;
    const char *separator = "";
    for (size_t i = 0; i < node->type->field_count; i++) {
        if (!node->calc.projections[i]) continue;
        buffer_add_cstr(out, separator);
        expr_write(out, node->calc.projections[i], input);
        separator = ", ";
    }
    if (*separator != ',') buffer_add(out, STR("no columns"));
    if (!node->calc.condition) return;
    buffer_add(out, STR("; where "));
    expr_write(out, node->calc.condition, input);
}

/* The output column that tells the values of an input column apart, or the number of columns. */
static size_t find_carrier(const PlanNode *node, size_t column) {
    for (size_t i = 0; i < node->type->field_count; i++) {
        const Expr *expr = node->calc.projections[i];
        while (expr->kind == EXPR_CAST && cast_keeps_apart(expr->args[0]->type, expr->type))
            expr = expr->args[0];
        if (expr->kind == EXPR_COLUMN && expr->index == column) return i;
    }
    return node->type->field_count;
}

static void carry_key(Arena *arena, const PlanNode *node, UniqueKey key, Changes *out) {
    IndexList carriers = {0};
    for (size_t i = 0; i < key.columns.count; i++) {
        size_t carrier = find_carrier(node, key.columns.items[i]);
        if (carrier == node->type->field_count) return;
        LIST_PUSH(arena, &carriers, carrier);
    }
    changes_add_key(arena, out, (UniqueKey){carriers, key.shuffled});
}

static bool is_fixed(const Expr *expr, const Trend *trends) {
    for (size_t i = 0; i < expr->arg_count; i++)
        if (!is_fixed(expr->args[i], trends)) return false;
    return !(expr->traits & ~(unsigned)EXPR_READS_ZONE) &&
           (expr->kind != EXPR_COLUMN || trends[expr->index] == TREND_FIXED);
}

static Trend trend_of(const Expr *expr, const Trend *trends) {
    if (expr->kind == EXPR_COLUMN) return trends[expr->index];
    if (is_fixed(expr, trends)) return TREND_FIXED;
    /* A cast that gives NULL, or wraps, keeps no order. */
    bool keeps_order = expr->kind == EXPR_CAST && type_is_number(expr->type) &&
                       type_is_number(expr->args[0]->type) && expr->cast_mode != CAST_TRY &&
                       !expr->rules->wrap_overflow;
    return keeps_order ? trend_of(expr->args[0], trends) : TREND_ANY;
}

/* Whether a row that has met the condition goes on meeting it. */
static bool stays_true(const Expr *condition, const Trend *trends) {
    if (is_fixed(condition, trends)) return true;
    bool above = expr_is_call(condition, ">") || expr_is_call(condition, ">=");
    bool below = expr_is_call(condition, "<") || expr_is_call(condition, "<=");
    return (above || below) && is_fixed(condition->args[1], trends) &&
           trend_of(condition->args[0], trends) == (above ? TREND_RISING : TREND_FALLING);
}

static void derive_calc(Arena *arena, const PlanNode *node, Changes *out) {
    const Changes *input = node->inputs[0]->changes;
    for (size_t i = 0; i < input->keys.count; i++)
        carry_key(arena, node, input->keys.items[i], out);
    const Expr *condition = node->calc.condition;
    if (!input->trends || (condition && !stays_true(condition, input->trends))) return;
    Trend *trends = ARENA_ARRAY(arena, Trend, node->type->field_count);
    for (size_t i = 0; i < node->type->field_count; i++)
        trends[i] = trend_of(node->calc.projections[i], input->trends);
    out->trends = trends;
}

/* An update can take a row out of a filter, unless that reads only what identifies the row. */
static bool calc_needs_before(const PlanNode *node, size_t input) {
    if (node->gives_before || !node->calc.condition) return node->gives_before;
    const Changes *changes = node->inputs[input]->changes;
    for (size_t i = 0; i < changes->keys.count; i++)
        if (!changes->keys.items[i].shuffled &&
            expr_reads_only(node->calc.condition, changes->keys.items[i].columns))
            return false;
    return true;
}

static Status open_calc(const PlanNode *node, const OperatorContext *context, Operator **out,
                        Error *err) {
    (void)err;
    *out = calc_open(&node->calc, context);
    return OK;
}

const PlanKind PLAN_CALC = {
    .title = "Calc: ",
    .settle_demand = settle_calc,
    .describe = write_calc,
    .open = open_calc,
    .derive_changes = derive_calc,
    .needs_before = calc_needs_before,
};

static void write_expand(Buffer *out, const PlanNode *node, unsigned style) {
    (void)style;
    buffer_printf(out, "%zu grouping sets", node->expand.copies);
}

static Status open_expand(const PlanNode *node, const OperatorContext *context, Operator **out,
                          Error *err) {
    (void)err;
    *out = expand_open(&node->expand, context);
    return OK;
}

const PlanKind PLAN_EXPAND = {
    .title = "Expand: ",
    .settle_demand = settle_expand,
    .describe = write_expand,
    .open = open_expand,
};

static void derive_union(Arena *arena, const PlanNode *node, Changes *out) {
    size_t width = node->type->field_count;
    Trend *trends = ARENA_ARRAY(arena, Trend, width);
    for (size_t i = 0; i < width; i++) trends[i] = TREND_FIXED;
    for (size_t k = 0; k < node->input_count; k++) {
        const Changes *input = node->inputs[k]->changes;
        if (only_inserts(input)) continue;
        if (!input->trends) return;
        for (size_t i = 0; i < width; i++)
            if (input->trends[i] != TREND_FIXED && input->trends[i] != trends[i])
                trends[i] = trends[i] == TREND_FIXED ? input->trends[i] : TREND_ANY;
    }
    if (!only_inserts(out)) out->trends = trends;
}

static Status open_union(const PlanNode *node, const OperatorContext *context, Operator **out,
                         Error *err) {
    (void)node;
    (void)err;
    *out = union_open(context);
    return OK;
}

const PlanKind PLAN_UNION = {
    .title = "Union",
    .settle_demand = pass_demand_on,
    .open = open_union,
    .derive_changes = derive_union,
    .needs_before = pass_before_on,
};
