/* correlation.c: subqueries that read columns of the query around them.
 *
 * A subquery is first bound with NULLs for those columns, its parameters, only to learn which they
 * are. If it has any, it is bound again with the parameters as further columns of its rows, which
 * it groups by and gives out. Their values come from the subquery's own rows where WHERE equates
 * the two, and else from a join with all the values that the enclosing query has.
 */
#include "plan/bind/joins.h"
#include "plan/describe.h"
#include "plan/set_operation.h"

struct Correlation {
    const Scope *outer;
    Relation rows; /* Of the enclosing query. */
    Correlation *enclosing;
    ExprList parameters;
    size_t reads;
    LIST(const AstSelect *) reading_in_from;
    const AstSelect *select; /* Set for the second binding. */
    SubqueryUse use;
    Span span;
};

/* A table's name counts before a column's, and then the innermost query does. */
bool is_outer_name(const Binder *binder, const Scope *scope, AstNameList path) {
    bool (*const tests[])(const Scope *, AstNameList) = {scope_has_qualified, scope_has_column};
    for (size_t i = 0; binder->correlation && i < COUNT_OF(tests); i++) {
        if (tests[i](scope, path)) return false;
        for (const Correlation *level = binder->correlation; level; level = level->enclosing)
            if (tests[i](level->outer, path)) return true;
    }
    return false;
}

Status bind_outer_name(Binder *binder, const Scope *scope, const AstExpr *name, const Expr **out,
                       Error *err) {
    Correlation *correlation = binder->correlation;
    binder->correlation = correlation->enclosing;
    Status status = bind_expr(binder, correlation->outer, name, out, err);
    binder->correlation = correlation;
    TRY(status);
    ExprList *parameters = &correlation->parameters;
    size_t at = 0;
    while (at < parameters->count && !expr_equal(parameters->items[at], *out)) at++;
    if (!correlation->select) {
        correlation->reads++;
        bool is_new = at == parameters->count && (*out)->kind != EXPR_LITERAL;
        if (is_new) LIST_PUSH(binder->arena, parameters, *out);
        *out = expr_null(binder->arena, (*out)->type, name->span);
        return OK;
    }
    if (at == parameters->count) return OK; /* The NULL of a first binding further out. */
    if (scope->correlation != correlation) {
        error_describe(
            err, ERR_SQL, name->span,
            "a column of the enclosing query cannot be used in a subquery's joins or WITH");
        error_hint(err, "move the condition to the subquery's own WHERE");
        return ERR_SQL;
    }
    *out = relation_column(&binder->plan, scope->input, scope->first_parameter + at, name->span);
    return OK;
}

static Relation with_parameters(Binder *binder, Relation rows, const Correlation *correlation,
                                const Expr *const *values) {
    ExprList columns = relation_columns(&binder->plan, rows, correlation->span);
    StringList names = relation_names(&binder->plan, rows);
    for (size_t i = 0; i < correlation->parameters.count; i++) {
        const Expr *parameter = correlation->parameters.items[i];
        LIST_PUSH(binder->arena, &columns,
                  values ? values[i] : expr_null(binder->arena, parameter->type, parameter->span));
        LIST_PUSH(binder->arena, &names,
                  describe_expr(binder->arena, parameter, correlation->rows.type));
    }
    return relation_project(&binder->plan, rows, columns, names.items, correlation->span);
}

/* Gives the scope columns for the parameters, though no values yet. */
static void declare_parameters(Binder *binder, Scope *scope) {
    scope->correlation = binder->correlation;
    scope->first_parameter = scope->input.type->field_count;
    scope_widen(scope, with_parameters(binder, scope->input, scope->correlation, NULL));
}

/* Each different list of values that the parameters have in the enclosing query. */
static Status bind_domain(Binder *binder, const Correlation *correlation, Relation *out,
                          Error *err) {
    Relation values = relation_compute(&binder->plan, correlation->rows, correlation->parameters,
                                       correlation->span);
    Aggregation distinct = {.input = values, .span = correlation->span, .clause = "the subquery"};
    return relation_distinct(&binder->plan, distinct, out, err);
}

/* Notes a value that the condition makes a parameter equal. The condition is still tested, so an
 * integer that was widened for it may be narrowed again. */
static Status find_value(Binder *binder, const Expr *condition, size_t first, const Expr **values,
                         Error *err) {
    Equality equality;
    if (!condition_is_equality(condition, &equality)) return OK;
    bool swapped = expr_reads_from(equality.values[0], first);
    const Expr *value = equality.values[swapped], *parameter = equality.values[!swapped];
    bool widened = parameter->kind == EXPR_CAST && type_is_integer(parameter->args[0]->type) &&
                   type_is_integer(parameter->type) && parameter->cast_mode == CAST_IMPLICIT &&
                   !equality.nulls_match;
    if (widened) parameter = parameter->args[0];
    if (parameter->kind != EXPR_COLUMN || parameter->index < first || expr_reads_from(value, first))
        return OK;
    values[parameter->index - first] = value;
    return widened ? expr_cast(&binder->plan.exprs, value, parameter->type, CAST_TRY, value->span,
                               &values[parameter->index - first], err)
                   : OK;
}

/* NULL unless WHERE gives every parameter a value. */
static Status find_values(Binder *binder, const Scope *scope, const AstExpr *where,
                          const Expr *const **out, Error *err) {
    size_t count = scope->correlation->parameters.count;
    const Expr **values = ARENA_ARRAY(binder->arena, const Expr *, count);
    AstExprList terms = {0};
    if (where) split_and(binder->arena, where, &terms);
    for (size_t i = 0; i < terms.count; i++) {
        const Expr *condition;
        if (has_subquery(terms.items[i])) continue;
        TRY(bind_condition(binder, scope, "WHERE", terms.items[i], &condition, err));
        TRY(find_value(binder, condition, scope->first_parameter, values, err));
    }
    while (count && values[count - 1]) count--;
    *out = count ? NULL : values;
    return OK;
}

Status correlate_rows(Binder *binder, const AstSelect *select, Scope *scope, Error *err) {
    const Correlation *correlation = binder->correlation;
    if (!correlation || correlation->select != select || scope->correlation) return OK;
    Relation own = scope->input;
    const Expr *const *values;
    declare_parameters(binder, scope);
    TRY(find_values(binder, scope, select->where, &values, err));
    if (values) {
        scope->input = with_parameters(binder, own, correlation, values);
        return OK;
    }
    Join join = {.inputs[LEFT] = own, .span = correlation->span, .clause = "the subquery"};
    TRY(bind_domain(binder, correlation, &join.inputs[RIGHT], err));
    scope->input = relation_join(&binder->plan, join);
    return OK;
}

ExprList parameter_columns(Binder *binder, const Scope *scope) {
    ExprList columns = {0};
    for (size_t i = 0; scope->correlation && i < scope->correlation->parameters.count; i++)
        LIST_PUSH(binder->arena, &columns,
                  relation_column(&binder->plan, scope->input, scope->first_parameter + i,
                                  scope->correlation->span));
    return columns;
}

static bool counts(const char *aggregate) {
    return str_equal_nocase(str_of(aggregate), STR("COUNT")) ||
           str_equal_nocase(str_of(aggregate), STR("APPROX_COUNT_DISTINCT"));
}

/* Whether an item is plainly NULL when there are no rows to aggregate. */
static bool is_null_for_no_rows(const Binder *binder, const AstExpr *item) {
    if (find_aggregate(binder, item) == item)
        return !counts(item->name) && !is_user_aggregate(binder, item);
    bool passes_null = item->kind == AST_CAST ||
                       (item->kind == AST_CALL && !item->name[1] && strchr("+-*/", *item->name));
    for (size_t i = 0; passes_null && i < item->args.count; i++)
        if (is_null_for_no_rows(binder, item->args.items[i])) return true;
    return false;
}

Status correlate_groups(Binder *binder, const Scope *scope, Relation *groups, Error *err) {
    PlanBuilder *plan = &binder->plan;
    const Correlation *correlation = scope->correlation;
    if (!correlation) return OK;
    const Aggregation *aggregation = &scope->grouping->aggregation;
    size_t count = correlation->parameters.count;
    /* A scalar subquery without a row is NULL as it is. */
    if (aggregation->keys.count > count || aggregation->window ||
        (correlation->use == SUBQUERY_SCALAR &&
         is_null_for_no_rows(binder, correlation->select->items.items[0].expr)))
        return OK;
    Span span = correlation->span;
    Join join = {
        .type = LEFT_JOIN, .inputs[RIGHT] = *groups, .span = span, .clause = "the subquery"};
    TRY(bind_domain(binder, correlation, &join.inputs[LEFT], err));
    const Expr *const *wanted = relation_columns(plan, join.inputs[LEFT], span).items;
    const Expr *const *found = columns_moved(binder->arena, groups->type, 0, count, span);
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(binder->arena, &join.conditions, plan_same_value(plan, wanted[i], found[i]));
    Relation joined = relation_join(plan, join);
    ExprList columns = relation_columns(plan, *groups, span);
    for (size_t i = 0; i < columns.count; i++)
        columns.items[i] = relation_column(plan, joined, i < count ? i : count + i, span);
    const Expr *zero = expr_literal(binder->arena, &BIGINT_TYPE, &(int64_t){0}, span);
    for (size_t i = 0; i < aggregation->calls.count; i++) {
        const Expr **call = &columns.items[aggregation_call_column(aggregation, i)];
        if (counts(aggregate_name(aggregation->calls.items[i].aggregate)))
            *call = plan_call(plan, "COALESCE", (const Expr *[]){*call, zero}, 2);
    }
    *groups = relation_project(plan, joined, columns, relation_names(plan, *groups).items, span);
    return OK;
}

static const AstExpr *find_over(const AstExpr *ast) {
    const AstExpr *found = ast->modifiers && ast->modifiers->over ? ast : NULL;
    for (size_t i = 0; !found && i < ast->args.count; i++) found = find_over(ast->args.items[i]);
    return found;
}

/* Finds the SELECT that gives the query's rows. */
static Status find_select(const AstQuery *query, const AstSelect **out, Error *err) {
    static const char *const clauses[] = {[QUERY_VALUES] = "VALUES",
                                          [QUERY_SET_OPERATION] = "a set operator",
                                          [QUERY_WITH] = "ORDER BY or LIMIT around a WITH",
                                          [QUERY_ORDER] = "a second ORDER BY or LIMIT"};
    while (query->kind == QUERY_WITH) query = query->with.body;
    if (query->kind == QUERY_ORDER) query = query->order.input;
    *out = &query->select;
    const char *clause = query->kind == QUERY_SELECT ? NULL : clauses[query->kind];
    for (size_t i = 0; !clause && i < query->select.items.count; i++)
        if (find_over(query->select.items.items[i].expr)) clause = "OVER";
    if (!clause && query->select.qualify) clause = "QUALIFY";
    if (!clause) return OK;
    error_describe(err, ERR_SQL, query->span,
                   "a subquery with %s cannot use columns of the enclosing query", clause);
    error_hint(err, "compute its rows for all keys in a view, and join that");
    return ERR_SQL;
}

static bool reads_in_from(const Correlation *correlation) {
    for (size_t i = 0; i < correlation->reading_in_from.count; i++)
        if (correlation->reading_in_from.items[i] == correlation->select) return true;
    return false;
}

/* A FROM that is one query reads the parameters just as the subquery does, and hands them up. */
static Status bind_correlated_table(Binder *binder, const AstFrom *from, Scope *out, Error *err) {
    Correlation *correlation = binder->correlation, outer = *correlation;
    Relation rows;
    correlation->use = SUBQUERY_LATERAL;
    TRY(find_select(from->query, &correlation->select, err));
    TRY(bind_query(binder, from->query, &rows, err));
    *correlation = outer;
    size_t width = rows.type->field_count - correlation->parameters.count;
    TRY(scope_of_subquery(binder, from, rows, width, out, err));
    out->correlation = correlation;
    out->first_parameter = width;
    return OK;
}

Status correlate_from(Binder *binder, const AstSelect *select, Scope *out, Error *err) {
    Correlation *correlation = binder->correlation;
    if (select == correlation->select && select->from->kind == FROM_QUERY &&
        reads_in_from(correlation))
        return bind_correlated_table(binder, select->from, out, err);
    size_t reads = correlation->reads;
    TRY(bind_from(binder, select->from, out, err));
    if (correlation->reads > reads) LIST_PUSH(binder->arena, &correlation->reading_in_from, select);
    return OK;
}

Status scope_of_subquery(Binder *binder, const AstFrom *from, Relation rows, size_t width,
                         Scope *out, Error *err) {
    Relation own = rows;
    own.type = type_row(binder->arena, rows.type->fields, width);
    TRY(bind_column_aliases(binder, from->column_aliases, &own, err));
    *out = scope_of(binder, own, from->alias.text, NULL);
    StringList names = relation_names(&binder->plan, rows);
    for (size_t i = 0; i < width; i++) names.items[i] = own.type->fields[i].name;
    scope_widen(out, relation_rename(&binder->plan, rows, names.items));
    return OK;
}

/* Whether it only filters and projects, so that its WHERE can be the condition of a join. */
static bool is_plain(const Binder *binder, const AstSelect *select, SubqueryUse use) {
    bool plain = use <= SUBQUERY_COMPARED && select->from && !select->group_by.count &&
                 !select->having && !(select->where && has_subquery(select->where));
    for (size_t i = 0; plain && i < select->items.count; i++) {
        const AstExpr *item = select->items.items[i].expr;
        plain = !find_aggregate(binder, item) && !has_subquery(item) &&
                (use == SUBQUERY_EXISTS || item->kind != AST_STAR);
    }
    return plain;
}

/* Leaves `out` as it is if the items read a parameter. */
static Status bind_plain(Binder *binder, const AstQuery *query, SubqueryUse use, Subquery *out,
                         Error *err) {
    const AstSelect *select = &query->select;
    PlanBuilder *plan = &binder->plan;
    Scope scope;
    TRY(bind_select_from(binder, query, &scope, err));
    Relation own = scope.input;
    declare_parameters(binder, &scope);
    ExprList columns = {0};
    StringList names = {0};
    for (size_t i = 0; use != SUBQUERY_EXISTS && i < select->items.count; i++) {
        const Expr *item;
        TRY(bind_expr(binder, &scope, select->items.items[i].expr, &item, err));
        if (expr_reads_from(item, scope.first_parameter)) return OK;
        LIST_PUSH(binder->arena, &columns, item);
        LIST_PUSH(binder->arena, &names, describe_expr(binder->arena, item, own.type));
    }
    out->width = columns.count;
    for (size_t i = 0; i < own.type->field_count; i++) {
        LIST_PUSH(binder->arena, &columns, relation_column(plan, own, i, query->span));
        LIST_PUSH(binder->arena, &names, own.type->fields[i].name);
    }
    out->rows = relation_project(plan, own, columns, names.items, query->span);
    if (!select->where) return OK;
    const Expr *condition;
    TRY(bind_condition(binder, &scope, "WHERE", select->where, &condition, err));
    const Expr *const *moved =
        columns_moved(binder->arena, scope.input.type, 0, out->width, query->span);
    conditions_add(plan, &out->conditions, expr_substitute(binder->arena, condition, moved));
    return OK;
}

static Status bind_correlated(Binder *binder, const AstQuery *query, Subquery *out, Error *err) {
    Correlation *correlation = binder->correlation;
    TRY(find_select(query, &correlation->select, err));
    *out = (Subquery){.parameters = correlation->parameters};
    if (query->kind == QUERY_SELECT && is_plain(binder, &query->select, correlation->use) &&
        !reads_in_from(correlation))
        TRY(bind_plain(binder, query, correlation->use, out, err));
    if (out->rows.node) return OK;
    TRY(bind_query(binder, query, &out->rows, err));
    size_t count = out->parameters.count;
    out->width = out->rows.type->field_count - count;
    for (size_t i = 0; i < count; i++) {
        const Expr *own = relation_column(&binder->plan, out->rows, out->width + i, query->span);
        const Expr *outer = expr_column(binder->arena, out->width + count + i,
                                        out->parameters.items[i]->type, query->span);
        LIST_PUSH(binder->arena, &out->conditions, plan_same_value(&binder->plan, outer, own));
    }
    return OK;
}

Status bind_subquery(Binder *binder, const Scope *outer, Relation rows, const AstQuery *query,
                     SubqueryUse use, Subquery *out, Error *err) {
    /* Which rows are kept, and in what order, has no bearing on whether there is one. */
    while (use == SUBQUERY_EXISTS && query->kind == QUERY_ORDER && query->order.count &&
           !query->order.offset)
        query = query->order.input;
    Correlation correlation = {.outer = outer,
                               .rows = rows,
                               .enclosing = binder->correlation,
                               .use = use,
                               .span = query->span};
    binder->correlation = &correlation;
    *out = (Subquery){0};
    Status status = bind_query(binder, query, &out->rows, err);
    if (status == OK) out->width = out->rows.type->field_count;
    if (status == OK && correlation.parameters.count)
        status = bind_correlated(binder, query, out, err);
    binder->correlation = correlation.enclosing;
    return status;
}

ExprList subquery_conditions(Binder *binder, const Subquery *subquery, size_t left_width) {
    Arena *arena = binder->arena;
    ExprList columns = {0}, conditions = {0};
    if (!subquery->conditions.count) return conditions;
    const Type *row = subquery->rows.type;
    for (size_t i = 0; i < row->field_count; i++)
        LIST_PUSH(arena, &columns,
                  expr_column(arena, left_width + i, row->fields[i].type,
                              subquery->conditions.items[0]->span));
    for (size_t i = 0; i < subquery->parameters.count; i++)
        LIST_PUSH(arena, &columns, subquery->parameters.items[i]);
    for (size_t i = 0; i < subquery->conditions.count; i++)
        LIST_PUSH(arena, &conditions,
                  expr_substitute(arena, subquery->conditions.items[i], columns.items));
    return conditions;
}
