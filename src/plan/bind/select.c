/* select.c: one SELECT, clause by clause in the order in which they apply. */
#include "plan/bind/binder.h"
#include "plan/set_operation.h"

static Status bind_star(Binder *binder, const Scope *scope, const AstExpr *star, SelectItems *items,
                        Error *err) {
    size_t first = items->exprs.count;
    TRY(scope_expand_star(binder, scope, star, &items->exprs, &items->names, err));
    for (size_t i = first; scope->grouping && i < items->exprs.count; i++)
        TRY(grouping_lift(binder, scope->grouping, items->exprs.items[i], &items->exprs.items[i],
                          err));
    return OK;
}

static const char *item_name(Arena *arena, const AstItem *item, size_t position) {
    if (item->alias.text) return item->alias.text;
    const AstNameList *path = &item->expr->path;
    return path->count ? path->items[path->count - 1].text
                       : arena_printf(arena, "EXPR$%zu", position);
}

static Status bind_items(Binder *binder, const Scope *scope, const AstItemList *asts,
                         SelectItems *items, Error *err) {
    Scope inner = scope_for_clause(scope, "SELECT");
    for (size_t i = 0; i < asts->count; i++) {
        const AstItem *item = &asts->items[i];
        if (item->expr->kind == AST_STAR) {
            TRY(bind_star(binder, &inner, item->expr, items, err));
        } else {
            const Expr *expr;
            TRY(bind_expr(binder, &inner, item->expr, &expr, err));
            LIST_PUSH(binder->arena, &items->names,
                      item_name(binder->arena, item, items->exprs.count));
            LIST_PUSH(binder->arena, &items->exprs, expr);
        }
        if (items->exprs.count > PLAN_MAX_COLUMNS)
            return error_set(err, ERR_SQL, item->expr->span, "a query may have at most %d columns",
                             PLAN_MAX_COLUMNS);
    }
    return OK;
}

static Status add_parameters(Binder *binder, const Scope *scope, SelectItems *items, Error *err) {
    ExprList columns = parameter_columns(binder, scope);
    items->parameter_count = columns.count;
    for (size_t i = 0; i < columns.count; i++) {
        const Expr *column = columns.items[i];
        LIST_PUSH(binder->arena, &items->names, scope->input.type->fields[column->index].name);
        if (scope->grouping) TRY(grouping_lift(binder, scope->grouping, column, &column, err));
        LIST_PUSH(binder->arena, &items->exprs, column);
    }
    return OK;
}

/* What a SELECT makes of its rows or groups. */
typedef struct {
    const AstSelect *select;
    AstSortList keys;
    SelectItems *items;
    Overs overs;
    const Expr *qualify;
} Outputs;

static Status bind_outputs(Binder *binder, const Scope *rows, Outputs *outputs, Error *err) {
    const AstSelect *select = outputs->select;
    Scope scope = *rows;
    scope.overs = &outputs->overs;
    TRY(bind_items(binder, &scope, &select->items, outputs->items, err));
    TRY(add_parameters(binder, &scope, outputs->items, err));
    outputs->items->visible = outputs->items->exprs.count;
    TRY(bind_sort_keys(binder, &scope, outputs->keys, outputs->items, err));
    scope.items = outputs->items;
    return select->qualify
               ? bind_condition(binder, &scope, "QUALIFY", select->qualify, &outputs->qualify, err)
               : OK;
}

/* OVER, QUALIFY and the items. */
static Status apply_outputs(Binder *binder, const Outputs *outputs, Span span, Relation *rows,
                            Error *err) {
    ExprList exprs = outputs->items->exprs;
    if (outputs->qualify) LIST_PUSH(binder->arena, &exprs, outputs->qualify);
    TRY(apply_overs(binder, &outputs->overs, rows, exprs, err));
    if (outputs->qualify) *rows = relation_filter(&binder->plan, *rows, exprs.items[--exprs.count]);
    *rows = relation_project(&binder->plan, *rows, exprs, outputs->items->names.items, span);
    return OK;
}

/* What makes the query an aggregation, if anything does. */
static Span aggregation_span(const Binder *binder, const AstSelect *select) {
    if (select->group_by.count) return select->group_span;
    for (size_t i = 0; i < select->items.count; i++) {
        const AstExpr *aggregate = find_aggregate(binder, select->items.items[i].expr);
        if (aggregate) return aggregate->span;
    }
    return select->having ? select->having->span : NO_SPAN;
}

/* Binds the items over the groups, and leaves those that pass HAVING in `groups`. */
static Status bind_groups(Binder *binder, const Scope *rows, const AstSelect *select, Span span,
                          Outputs *outputs, Relation *groups, Error *err) {
    Grouping grouping;
    TRY(bind_grouping(binder, rows, select, span, &grouping, err));
    Scope scope = *rows;
    scope.grouping = &grouping;
    TRY(prepare_groups(binder, select, outputs->keys, &scope, groups, err));
    TRY(bind_outputs(binder, &scope, outputs, err));
    const Expr *having = NULL;
    if (select->having) TRY(bind_condition(binder, &scope, "HAVING", select->having, &having, err));
    if (!groups->node) TRY(relation_aggregate(&binder->plan, &grouping.aggregation, groups, err));
    if (having) *groups = relation_filter(&binder->plan, *groups, having);
    return OK;
}

static Status check_clauses(const AstSelect *select, Error *err) {
    for (size_t i = 0; i < select->hints.count; i++) {
        const AstName *name = &select->hints.items[i].name;
        if (str_equal_nocase(str_of(name->text), STR("OPTIONS")))
            return error_set(err, ERR_SQL, name->span, "an OPTIONS hint goes after a table's name");
    }
    return check_window_clause(select, err);
}

Status bind_sorted_select(Binder *binder, const AstQuery *query, AstSortList keys,
                          SelectItems *items, Relation *out, Error *err) {
    const AstSelect *select = &query->select;
    PlanBuilder *plan = &binder->plan;
    TRY(check_clauses(select, err));
    Scope scope;
    TRY(bind_select_from(binder, query, &scope, err));
    TRY(bind_aggregation_ttl(binder, select->hints, &scope, &scope.hinted_ttl_ms, err));
    Span aggregation = aggregation_span(binder, select);
    TRY(prepare_rows(binder, select, keys, aggregation.script, &scope, err));
    Outputs outputs = {.select = select, .keys = keys, .items = items, .overs.select = select};
    *out = scope.input;
    TRY(aggregation.script ? bind_groups(binder, &scope, select, aggregation, &outputs, out, err)
                           : bind_outputs(binder, &scope, &outputs, err));
    if (select->distinct && items->exprs.count > items->visible)
        return error_set(
            err, ERR_SQL, items->exprs.items[items->visible]->span,
            "with SELECT DISTINCT, a key of ORDER BY must be one of the columns selected");
    TRY(apply_outputs(binder, &outputs, query->span, out, err));
    if (!select->distinct) return OK;
    Aggregation distinct = {.input = *out,
                            .span = select->distinct_span,
                            .clause = "SELECT DISTINCT",
                            .hinted_ttl_ms = scope.hinted_ttl_ms};
    return relation_distinct(plan, distinct, out, err);
}

Status bind_select(Binder *binder, const AstQuery *query, Relation *out, Error *err) {
    return bind_sorted_select(binder, query, (AstSortList){0}, &(SelectItems){0}, out, err);
}
