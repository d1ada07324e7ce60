/* subquery.c: subqueries in expressions.
 *
 * Each becomes a join that adds a column to the rows, before the expression around it is bound. One
 * that is a whole term of WHERE becomes a join that filters them.
 */
#include "plan/bind/joins.h"
#include "plan/changelog.h"

/* The query that a subquery stands in. */
typedef struct {
    Binder *binder;
    Scope *scope;
    Relation *rows; /* What the scope's expressions are over: its input, or the groups of that. */
} Host;

/* `values` `comparison` SOME (subquery), or EXISTS if there are no values. */
typedef struct {
    Subquery subquery;
    ExprList values;
    const char *comparison;
    bool negated;
    Span span;
} Test;

static const AstExpr *over_part(const AstOver *over, size_t index) {
    if (index < over->partition.count) return over->partition.items[index];
    index -= over->partition.count;
    return index < over->order.count ? over->order.items[index].expr : NULL;
}

/* The arguments, then what FILTER and OVER hold, then NULL. */
static const AstExpr *part_of(const AstExpr *ast, size_t index) {
    if (index < ast->args.count) return ast->args.items[index];
    const AstModifiers *modifiers = ast->modifiers;
    index -= ast->args.count;
    if (modifiers && modifiers->filter && index-- == 0) return modifiers->filter;
    return modifiers && modifiers->over ? over_part(modifiers->over, index) : NULL;
}

bool has_subquery(const AstExpr *ast) {
    for (size_t i = 0; part_of(ast, i); i++)
        if (has_subquery(part_of(ast, i))) return true;
    return ast->kind == AST_SUBQUERY;
}

void split_and(Arena *arena, const AstExpr *ast, AstExprList *out) {
    if (!ast_is_call(ast, "AND")) LIST_PUSH(arena, out, ast);
    for (size_t i = 0; ast_is_call(ast, "AND") && i < ast->args.count; i++)
        split_and(arena, ast->args.items[i], out);
}

static size_t host_width(const Host *host) {
    return host->rows->type->field_count;
}

/* Gives the first of the columns that the join adds. */
static Status join_to_host(const Host *host, Join join, const Expr **added, Error *err) {
    PlanBuilder *plan = &host->binder->plan;
    size_t first = host_width(host);
    join.inputs[LEFT] = *host->rows;
    Relation joined = relation_join(plan, join);
    if (host->rows == &host->scope->input) scope_widen(host->scope, joined);
    *host->rows = joined;
    *added = relation_column(plan, joined, first, join.span);
    return relation_check_size(plan, joined, join.span, err);
}

static Status check_width(const Subquery *subquery, size_t wanted, Span span, Error *err) {
    if (subquery->width == wanted) return OK;
    return error_set(err, ERR_SQL, span, "this subquery gives %zu column%s, but must give %zu",
                     subquery->width, plural(subquery->width), wanted);
}

/* Makes it an error for the subquery to give a row of the enclosing query two values. */
static Status insist_on_one_row(Binder *binder, Subquery *subquery, Span span, Error *err) {
    PlanBuilder *plan = &binder->plan;
    ExprList columns = relation_columns(plan, subquery->rows, span);
    IndexList parameters = {0}, all = {0};
    Aggregation aggregation = {.input = subquery->rows, .span = span, .clause = "the subquery"};
    for (size_t i = 1; i < columns.count; i++) {
        LIST_PUSH(binder->arena, &parameters, i);
        LIST_PUSH(binder->arena, &all, i - 1);
        LIST_PUSH(binder->arena, &aggregation.keys, columns.items[i]);
    }
    const Changes *changes = plan_changes(binder->arena, subquery->rows.node);
    if (changes_unique_on(changes, parameters)) return OK;
    LIST_PUSH(binder->arena, &aggregation.sets, all);
    AggregationCall call = {.arguments = {columns.items, 1, 1}};
    const Type *type = columns.items[0]->type;
    TRY(aggregate_bind(binder->arena, plan->exprs.rules, "SINGLE_VALUE", &type, 1, span,
                       &call.aggregate, err));
    call.type = aggregate_result_type(call.aggregate);
    LIST_PUSH(binder->arena, &aggregation.calls, call);
    Relation groups;
    TRY(relation_aggregate(plan, &aggregation, &groups, err));
    ExprList results = {0};
    for (size_t i = 0; i < columns.count; i++)
        LIST_PUSH(binder->arena, &results,
                  relation_column(plan, groups,
                                  i ? i - 1 : aggregation_call_column(&aggregation, 0), span));
    subquery->rows =
        relation_project(plan, groups, results, relation_names(plan, subquery->rows).items, span);
    return OK;
}

static Status join_scalar(const Host *host, const AstExpr *ast, const Expr **out, Error *err) {
    Binder *binder = host->binder;
    Subquery subquery;
    TRY(bind_subquery(binder, host->scope, *host->rows, ast->query, SUBQUERY_SCALAR, &subquery,
                      err));
    TRY(check_width(&subquery, 1, ast->span, err));
    TRY(insist_on_one_row(binder, &subquery, ast->span, err));
    Join join = {.type = LEFT_JOIN,
                 .inputs[RIGHT] = subquery.rows,
                 .conditions = subquery_conditions(binder, &subquery, host_width(host)),
                 .span = ast->span,
                 .clause = "the subquery"};
    return join_to_host(host, join, out, err);
}

/* ALL holds unless the opposite does for SOME. */
static void choose_comparison(const char *name, Test *test) {
    static const char *const opposites[][2] = {{"=", "<>"}, {"<", ">="}, {">", "<="}};
    size_t size = strcspn(name, " ");
    test->negated = strcmp(name + size, " ALL") == 0;
    test->comparison = "=";
    for (size_t i = 0; i < 2 * COUNT_OF(opposites); i++)
        if (str_equal((Str){name, size}, str_of(opposites[i / 2][i % 2])))
            test->comparison = opposites[i / 2][i % 2 != test->negated];
}

static Status join_subqueries_in(const Host *host, const AstExpr *ast, Error *err);

static Status bind_test(const Host *host, const AstExpr *ast, Test *out, Error *err) {
    Binder *binder = host->binder;
    *out = (Test){.span = ast->span};
    AstExprList values = ast->args;
    if (values.count) TRY(join_subqueries_in(host, values.items[0], err));
    TRY(bind_subquery(binder, host->scope, *host->rows, ast->query,
                      values.count ? SUBQUERY_COMPARED : SUBQUERY_EXISTS, &out->subquery, err));
    if (!values.count) return OK;
    choose_comparison(ast->name, out);
    if (ast_is_call(values.items[0], "ROW") && out->subquery.width > 1 &&
        strcmp(out->comparison, "=") == 0)
        values = values.items[0]->args;
    TRY(check_width(&out->subquery, values.count, ast->query->span, err));
    return bind_exprs(binder, host->scope, values, &out->values, err);
}

/* A comparison for each value, over the host's rows and then the subquery's. */
static Status compare_values(const Host *host, const Test *test, ExprList *out, Error *err) {
    Binder *binder = host->binder;
    const Expr *const *columns =
        columns_moved(binder->arena, test->subquery.rows.type, 0, host_width(host), test->span);
    for (size_t i = 0; i < test->values.count; i++) {
        const Expr *comparison, *pair[] = {test->values.items[i], columns[i]};
        TRY(expr_call(&binder->plan.exprs, test->comparison, pair, 2, test->span, &comparison,
                      err));
        LIST_PUSH(binder->arena, out, comparison);
    }
    return OK;
}

static Join test_join(const Host *host, const Test *test, JoinType type) {
    return (Join){.type = type,
                  .inputs[RIGHT] = test->subquery.rows,
                  .conditions =
                      subquery_conditions(host->binder, &test->subquery, host_width(host)),
                  .span = test->span,
                  .clause = "the subquery"};
}

/* Looks for a row of the subquery for which the comparison is TRUE. */
static Status join_true(const Host *host, const Test *test, JoinType type, const Expr **found,
                        Error *err) {
    Join join = test_join(host, test, type);
    TRY(compare_values(host, test, &join.conditions, err));
    return join_to_host(host, join, found, err);
}

/* Whether any of the first `count` is NULL. NULL if none can be. */
static const Expr *any_null(PlanBuilder *builder, const Expr *const *values, size_t count) {
    ExprList tests = {0};
    for (size_t i = 0; i < count; i++)
        if (!values[i]->type->not_null)
            LIST_PUSH(builder->arena, &tests, plan_call(builder, "IS NULL", &values[i], 1));
    return conditions_any(builder, tests);
}

static Relation with_flag(PlanBuilder *builder, Relation rows, bool flag, Span span) {
    ExprList columns = relation_columns(builder, rows, span);
    StringList names = relation_names(builder, rows);
    LIST_PUSH(builder->arena, &columns, plan_boolean(builder, flag, span));
    LIST_PUSH(builder->arena, &names, "for NULL");
    return relation_project(builder, rows, columns, names.items, span);
}

/* Looks for a row for which the comparison is NULL; *found stays NULL if there can be none. A value
 * that is NULL has to meet all rows, and another only those with a NULL. Each of the two sets gets
 * a flag, so that this is a join on a key. */
static Status join_unknown(const Host *host, const Test *test, JoinType type, const Expr **found,
                           Error *err) {
    PlanBuilder *plan = &host->binder->plan;
    Relation rows = test->subquery.rows, sets[2];
    Span span = test->span;
    size_t count = test->values.count, set_count = 0;
    const Expr *value_is_null = any_null(plan, test->values.items, count);
    const Expr *row_is_null = any_null(plan, relation_columns(plan, rows, span).items, count);
    *found = NULL;
    if (value_is_null) sets[set_count++] = with_flag(plan, rows, true, span);
    if (row_is_null)
        sets[set_count++] = with_flag(plan, relation_filter(plan, rows, row_is_null), false, span);
    if (!set_count) return OK;
    Join join = test_join(host, test, type);
    TRY(relation_union(plan, sets, (Span[]){span, span}, set_count, &join.inputs[RIGHT], err));
    const Expr *flag =
        expr_column(plan->arena, host_width(host) + rows.type->field_count, &BOOLEAN_TYPE, span);
    if (value_is_null)
        LIST_PUSH(plan->arena, &join.conditions,
                  plan_call(plan, "=", (const Expr *[]){value_is_null, flag}, 2));
    if (count > 1) {
        ExprList comparisons = {0};
        TRY(compare_values(host, test, &comparisons, err));
        const Expr *all = conditions_all(plan, comparisons);
        LIST_PUSH(plan->arena, &join.conditions, plan_call(plan, "IS NULL", &all, 1));
    }
    return join_to_host(host, join, found, err);
}

static Status join_test(const Host *host, const AstExpr *ast, const Expr **out, Error *err) {
    PlanBuilder *plan = &host->binder->plan;
    Test test;
    const Expr *unknown;
    TRY(bind_test(host, ast, &test, err));
    TRY(join_true(host, &test, MARK_JOIN, out, err));
    TRY(join_unknown(host, &test, MARK_JOIN, &unknown, err));
    if (unknown) {
        const Expr *null = expr_null(plan->arena, &BOOLEAN_TYPE, ast->span);
        unknown = plan_call(plan, "AND", (const Expr *[]){unknown, null}, 2);
        *out = plan_call(plan, "OR", (const Expr *[]){*out, unknown}, 2);
    }
    if (test.negated) *out = plan_call(plan, "NOT", out, 1);
    return OK;
}

static bool is_test(const AstExpr *ast) {
    return ast->kind == AST_SUBQUERY && (ast->args.count || strcmp(ast->name, "EXISTS") == 0);
}

static Status join_subquery(const Host *host, const AstExpr *ast, Error *err) {
    Prepared prepared = {.ast = ast};
    if (is_test(ast)) {
        TRY(join_test(host, ast, &prepared.expr, err));
    } else if (strcmp(ast->name, "SCALAR") == 0) {
        TRY(join_scalar(host, ast, &prepared.expr, err));
    } else {
        error_describe(err, ERR_SQL, ast->span, "%s(SELECT ...) is not supported", ast->name);
        error_hint(err, "use ARRAY_AGG or COLLECT in the subquery");
        return ERR_SQL;
    }
    LIST_PUSH(host->binder->arena, &host->scope->prepared, prepared);
    return OK;
}

/* Over groups, the arguments of aggregates are passed over: they are over the rows. */
static Status join_subqueries_in(const Host *host, const AstExpr *ast, Error *err) {
    if (host->scope->grouping && is_group_function(host->binder, ast)) return OK;
    if (ast->kind == AST_SUBQUERY) return join_subquery(host, ast, err);
    for (size_t i = 0; part_of(ast, i); i++) TRY(join_subqueries_in(host, part_of(ast, i), err));
    return OK;
}

Status join_subqueries(Binder *binder, Scope *scope, const AstExpr *ast, Error *err) {
    return join_subqueries_in(&(Host){binder, scope, &scope->input}, ast, err);
}

static Status filter_by_term(Binder *binder, Scope *scope, const char *clause, const AstExpr *term,
                             Error *err) {
    const AstExpr *inner = term;
    bool negated = false;
    for (; ast_is_call(inner, "NOT"); inner = inner->args.items[0]) negated = !negated;
    const Expr *condition;
    if (!is_test(inner)) {
        TRY(join_subqueries(binder, scope, term, err));
        TRY(bind_condition(binder, scope, clause, term, &condition, err));
        scope->input = relation_filter(&binder->plan, scope->input, condition);
        return OK;
    }
    Host host = {binder, scope, &scope->input};
    Test test;
    TRY(bind_test(&host, inner, &test, err));
    if (negated == test.negated) return join_true(&host, &test, SEMI_JOIN, &condition, err);
    TRY(join_true(&host, &test, ANTI_JOIN, &condition, err));
    return join_unknown(&host, &test, ANTI_JOIN, &condition, err);
}

Status bind_filter(Binder *binder, Scope *scope, const char *clause, const AstExpr *ast,
                   Error *err) {
    if (!has_subquery(ast)) return filter_by_term(binder, scope, clause, ast, err);
    AstExprList terms = {0};
    ExprList plain = {0};
    split_and(binder->arena, ast, &terms);
    for (size_t i = 0; i < terms.count; i++) {
        const Expr *condition;
        if (has_subquery(terms.items[i])) continue;
        TRY(bind_condition(binder, scope, clause, terms.items[i], &condition, err));
        LIST_PUSH(binder->arena, &plain, condition);
    }
    scope->input = relation_filter_all(&binder->plan, scope->input, plain);
    for (size_t i = 0; i < terms.count; i++)
        if (has_subquery(terms.items[i]))
            TRY(filter_by_term(binder, scope, clause, terms.items[i], err));
    return OK;
}

static Status join_subqueries_of_aggregates(Binder *binder, Scope *rows, const AstExpr *ast,
                                            Error *err) {
    if (is_group_function(binder, ast)) return join_subqueries(binder, rows, ast, err);
    for (size_t i = 0; part_of(ast, i); i++)
        TRY(join_subqueries_of_aggregates(binder, rows, part_of(ast, i), err));
    return OK;
}

/* The expressions that come after GROUP BY. */
static AstExprList late_exprs(Arena *arena, const AstSelect *select, AstSortList keys) {
    AstExprList asts = {0};
    for (size_t i = 0; i < select->items.count; i++)
        LIST_PUSH(arena, &asts, select->items.items[i].expr);
    if (select->having) LIST_PUSH(arena, &asts, select->having);
    if (select->qualify) LIST_PUSH(arena, &asts, select->qualify);
    for (size_t i = 0; i < select->windows.count; i++)
        for (size_t k = 0; over_part(select->windows.items[i], k); k++)
            LIST_PUSH(arena, &asts, over_part(select->windows.items[i], k));
    for (size_t i = 0; i < keys.count; i++) LIST_PUSH(arena, &asts, keys.items[i].expr);
    return asts;
}

Status prepare_rows(Binder *binder, const AstSelect *select, AstSortList keys, bool grouped,
                    Scope *rows, Error *err) {
    TRY(correlate_rows(binder, select, rows, err));
    if (select->where) TRY(bind_filter(binder, rows, "WHERE", select->where, err));
    for (size_t i = 0; i < select->group_by.count; i++)
        TRY(join_subqueries(binder, rows, select->group_by.items[i], err));
    AstExprList asts = late_exprs(binder->arena, select, keys);
    for (size_t i = 0; i < asts.count; i++)
        TRY(grouped ? join_subqueries_of_aggregates(binder, rows, asts.items[i], err)
                    : join_subqueries(binder, rows, asts.items[i], err));
    return OK;
}

static Status prepare_aggregates(Binder *binder, Scope *scope, const AstExpr *ast, Error *err) {
    if (is_group_function(binder, ast)) {
        Prepared prepared = {.ast = ast};
        TRY(bind_group_function(binder, scope, ast, &prepared.expr, err));
        LIST_PUSH(binder->arena, &scope->prepared, prepared);
        return OK;
    }
    for (size_t i = 0; part_of(ast, i); i++)
        TRY(prepare_aggregates(binder, scope, part_of(ast, i), err));
    return OK;
}

Status prepare_groups(Binder *binder, const AstSelect *select, AstSortList keys, Scope *scope,
                      Relation *groups, Error *err) {
    AstExprList asts = late_exprs(binder->arena, select, keys);
    bool needed = scope->correlation;
    for (size_t i = 0; i < asts.count; i++) needed |= has_subquery(asts.items[i]);
    *groups = (Relation){0};
    if (!needed) return OK;
    memset(&scope->prepared, 0, sizeof scope->prepared);
    for (size_t i = 0; i < asts.count; i++)
        TRY(prepare_aggregates(binder, scope, asts.items[i], err));
    TRY(relation_aggregate(&binder->plan, &scope->grouping->aggregation, groups, err));
    TRY(correlate_groups(binder, scope, groups, err));
    for (size_t i = 0; i < asts.count; i++)
        TRY(join_subqueries_in(&(Host){binder, scope, groups}, asts.items[i], err));
    return OK;
}
