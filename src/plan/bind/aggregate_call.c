/* aggregate_call.c: the functions that need a GROUP BY. */
#include "plan/bind/binder.h"

static bool is_aggregate(const Binder *binder, const AstExpr *ast) {
    return ast->kind == AST_CALL &&
           (aggregate_exists(ast->name) || is_user_aggregate(binder, ast)) &&
           !(ast->modifiers && ast->modifiers->over);
}

static bool is_grouping(const AstExpr *ast) {
    return ast_is_call(ast, "GROUPING") || ast_is_call(ast, "GROUPING_ID");
}

static bool is_group_id(const AstExpr *ast) {
    return ast_is_call(ast, "GROUP_ID") && !ast->args.count;
}

bool is_grouping_function(const AstExpr *ast) {
    return is_grouping(ast) || is_group_id(ast) || is_window_property(ast);
}

bool is_group_function(const Binder *binder, const AstExpr *ast) {
    return is_aggregate(binder, ast) || is_grouping_function(ast);
}

const AstExpr *find_aggregate(const Binder *binder, const AstExpr *ast) {
    if (is_aggregate(binder, ast)) return ast;
    const AstExpr *found = NULL;
    for (size_t i = 0; !found && i < ast->args.count; i++)
        found = find_aggregate(binder, ast->args.items[i]);
    const AstOver *over = ast->modifiers ? ast->modifiers->over : NULL;
    for (size_t i = 0; !found && over && i < over->order.count; i++)
        found = find_aggregate(binder, over->order.items[i].expr);
    return found;
}

/* A BIGINT that depends on the row's grouping set alone. */
static Status by_grouping_set(Binder *binder, const Aggregation *aggregation, const int64_t *values,
                              Span span, const Expr **out, Error *err) {
    Arena *arena = binder->arena;
    const ExprBuilder *builder = &binder->plan.exprs;
    const Expr *set = expr_column(arena, aggregation_set_column(aggregation),
                                  type_with_not_null(arena, &INT_TYPE, true), span);
    ExprList branches = {0};
    for (size_t i = 1; i < aggregation->sets.count; i++) {
        if (values[i] == values[0]) continue;
        const Expr *test[] = {set, expr_literal(arena, &INT_TYPE, &(int32_t){(int32_t)i}, span)};
        TRY(expr_call(builder, "=", test, 2, span, out, err));
        LIST_PUSH(arena, &branches, *out);
        LIST_PUSH(arena, &branches, expr_literal(arena, &BIGINT_TYPE, &values[i], span));
    }
    *out = expr_literal(arena, &BIGINT_TYPE, &values[0], span);
    if (!branches.count) return OK;
    LIST_PUSH(arena, &branches, *out);
    return expr_call(builder, "CASE", branches.items, branches.count, span, out, err);
}

/* One bit per argument, set where the row's grouping set lacks it. */
static Status bind_grouping_bits(Binder *binder, const Grouping *grouping, const AstExpr *call,
                                 const Expr **out, Error *err) {
    const GroupingSets *sets = &grouping->aggregation.sets;
    if (!call->args.count || call->args.count > 63)
        return error_set(err, ERR_SQL, call->span, "%s takes 1 to 63 keys", call->name);
    int64_t *bits = ARENA_ARRAY(binder->arena, int64_t, sets->count);
    for (size_t i = 0; i < call->args.count; i++) {
        int key = grouping_find_key(binder, grouping, call->args.items[i], err);
        if (key < 0)
            return error_set(err, ERR_SQL, call->args.items[i]->span,
                             "an argument of %s must be a key of the GROUP BY", call->name);
        for (size_t set = 0; set < sets->count; set++)
            bits[set] = bits[set] * 2 + !index_list_has(sets->items[set], (size_t)key);
    }
    return by_grouping_set(binder, &grouping->aggregation, bits, call->span, out, err);
}

/* How many earlier grouping sets have the same keys. */
static Status bind_group_id(Binder *binder, const Aggregation *aggregation, Span span,
                            const Expr **out, Error *err) {
    const GroupingSets *sets = &aggregation->sets;
    int64_t *repeats = ARENA_ARRAY(binder->arena, int64_t, sets->count);
    for (size_t i = 0; i < sets->count; i++)
        for (size_t k = 0; k < i; k++)
            repeats[i] += index_lists_match(sets->items[i], sets->items[k]);
    return by_grouping_set(binder, aggregation, repeats, span, out, err);
}

static bool same_expr(const Expr *a, const Expr *b) {
    return a && b ? expr_equal(a, b) && !(a->traits & EXPR_VOLATILE) : a == b;
}

bool same_call(const AggregationCall *a, const AggregationCall *b) {
    if (a->arguments.count != b->arguments.count) return false;
    for (size_t i = 0; i < a->arguments.count; i++)
        if (!same_expr(a->arguments.items[i], b->arguments.items[i])) return false;
    if (!a->aggregate || !b->aggregate) return a->aggregate == b->aggregate;
    return a->aggregate->function == b->aggregate->function && a->distinct == b->distinct &&
           a->ignore_nulls == b->ignore_nulls && same_expr(a->filter, b->filter);
}

static Status bind_modifiers(Binder *binder, const Scope *rows, const AstModifiers *modifiers,
                             AggregationCall *call, Error *err) {
    if (modifiers->order.count)
        return refuse_unsupported("ORDER BY in an aggregate function", modifiers->span, err);
    call->distinct = modifiers->distinct;
    call->ignore_nulls = modifiers->ignore_nulls;
    return modifiers->filter
               ? bind_condition(binder, rows, "FILTER", modifiers->filter, &call->filter, err)
               : OK;
}

/* COUNT(*), or COUNT(1), which is the same. */
static bool counts_rows(const AstExpr *ast) {
    if (!ast_is_call(ast, "COUNT") || ast->args.count != 1) return false;
    const AstExpr *arg = ast->args.items[0];
    return (arg->kind == AST_STAR && !arg->path.count) ||
           (arg->kind == AST_NUMBER && !(ast->modifiers && ast->modifiers->distinct));
}

/* The parser puts the keyword for ON NULL first. The value goes into a JSON_ARRAY, which writes it.
 */
static Status wrap_json_value(Binder *binder, const AstExpr *ast, ExprList *arguments, Error *err) {
    if (arguments->count < 2)
        return error_set(err, ERR_SQL, ast->span, "%s needs a value", ast->name);
    const Expr **value = &arguments->items[arguments->count - 1];
    const Expr *parts[] = {arguments->items[0], *value};
    *arguments = (ExprList){arguments->items + 1, arguments->count - 1, arguments->count - 1};
    return expr_call(&binder->plan.exprs, "JSON_ARRAY", parts, 2, (*value)->span, value, err);
}

/* Arguments are computed for every row, so a user's function needs the FILTER around it. */
static Status guard_user_call(Binder *binder, const Expr *filter, const Expr **argument,
                              Error *err) {
    if (!filter || !((*argument)->traits & EXPR_CALLS_USER)) return OK;
    Span span = (*argument)->span;
    const Expr *branches[] = {filter, *argument, expr_null(binder->arena, (*argument)->type, span)};
    return expr_call(&binder->plan.exprs, "CASE", branches, COUNT_OF(branches), span, argument,
                     err);
}

Status bind_aggregate(Binder *binder, const Scope *rows, const AstExpr *ast, AggregationCall *call,
                      Error *err) {
    Arena *arena = binder->arena;
    ExprList *arguments = &call->arguments;
    if (ast->modifiers) TRY(bind_modifiers(binder, rows, ast->modifiers, call, err));
    if (!counts_rows(ast)) TRY(bind_exprs(binder, rows, ast->args, arguments, err));
    if (ast_is_call(ast, "JSON_ARRAYAGG") || ast_is_call(ast, "JSON_OBJECTAGG"))
        TRY(wrap_json_value(binder, ast, arguments, err));
    call->distinct |= ast_is_call(ast, "APPROX_COUNT_DISTINCT");
    const Type **types = ARENA_ARRAY(arena, const Type *, arguments->count);
    for (size_t i = 0; i < arguments->count; i++) {
        TRY(guard_user_call(binder, call->filter, &arguments->items[i], err));
        types[i] = arguments->items[i]->type;
    }
    const ValueRules *rules = binder->plan.exprs.rules;
    const UserFunction *user = find_user_function(binder, ast);
    TRY(user ? user_aggregate_bind(arena, rules, user, types, arguments->count, ast->span,
                                   &call->aggregate, err)
             : aggregate_bind(arena, rules, ast->name, types, arguments->count, ast->span,
                              &call->aggregate, err));
    for (size_t i = 0; i < arguments->count; i++) {
        const Expr **argument = &arguments->items[i];
        TRY(expr_cast(&binder->plan.exprs, *argument, types[i], CAST_IMPLICIT, (*argument)->span,
                      argument, err));
    }
    if (ast_is_call(ast, "PERCENTILE")) {
        const Expr *fractions = arguments->items[1];
        TRY(aggregate_set_fractions(arena, &call->aggregate,
                                    fractions->kind == EXPR_LITERAL ? &fractions->value : NULL,
                                    fractions->span, err));
    }
    call->type = call->filter ? aggregate_type_if_empty(arena, call->aggregate)
                              : aggregate_result_type(call->aggregate);
    return OK;
}

static Status add_aggregate(Binder *binder, Grouping *grouping, const AstExpr *ast,
                            const Expr **out, Error *err) {
    Aggregation *aggregation = &grouping->aggregation;
    AggregationCall call = {0};
    TRY(bind_aggregate(binder, &grouping->rows, ast, &call, err));
    if (!aggregation->keys.count && !aggregation->window)
        call.type = aggregate_type_if_empty(binder->arena, call.aggregate);
    size_t at = 0;
    while (at < aggregation->calls.count && !same_call(&aggregation->calls.items[at], &call)) at++;
    if (at == PLAN_MAX_COLUMNS)
        return error_set(err, ERR_SQL, ast->span, "a query may have at most %d aggregates",
                         PLAN_MAX_COLUMNS);
    if (at == aggregation->calls.count) LIST_PUSH(binder->arena, &aggregation->calls, call);
    *out =
        expr_column(binder->arena, aggregation_call_column(aggregation, at), call.type, ast->span);
    return OK;
}

Status bind_group_function(Binder *binder, const Scope *scope, const AstExpr *call,
                           const Expr **out, Error *err) {
    Grouping *grouping = scope->grouping;
    if (!grouping && !is_aggregate(binder, call) && strcmp(scope->clause, "SELECT") == 0)
        return error_set(err, ERR_SQL, call->span, "%s needs a GROUP BY", call->name);
    if (!grouping) {
        error_describe(err, ERR_SQL, call->span, "%s is not allowed in %s", call->name,
                       scope->clause);
        if (strcmp(scope->clause, "WHERE") == 0) error_hint(err, "HAVING filters the groups");
        return ERR_SQL;
    }
    if (is_grouping(call)) return bind_grouping_bits(binder, grouping, call, out, err);
    if (is_group_id(call))
        return bind_group_id(binder, &grouping->aggregation, call->span, out, err);
    if (is_window_property(call)) return bind_window_property(binder, grouping, call, out, err);
    return add_aggregate(binder, grouping, call, out, err);
}
