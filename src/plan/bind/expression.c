/* expression.c: scalar expressions. Syntax that is no function is spelt with those that are. */
#include "plan/bind/binder.h"

Status bind_exprs(Binder *binder, const Scope *scope, AstExprList asts, ExprList *out, Error *err) {
    *out = (ExprList){ARENA_ARRAY(binder->arena, const Expr *, asts.count), asts.count, asts.count};
    for (size_t i = 0; i < asts.count; i++)
        TRY(bind_expr(binder, scope, asts.items[i], &out->items[i], err));
    return OK;
}

static Status call2(Binder *binder, const char *name, const Expr *a, const Expr *b, Span span,
                    const Expr **out, Error *err) {
    return expr_call(&binder->plan.exprs, name, (const Expr *[]){a, b}, 2, span, out, err);
}

static Status lies_between(Binder *binder, const Expr *value, const Expr *low, const Expr *high,
                           Span span, const Expr **out, Error *err) {
    TRY(call2(binder, ">=", value, low, span, &low, err));
    TRY(call2(binder, "<=", value, high, span, &high, err));
    return call2(binder, "AND", low, high, span, out, err);
}

static Status bind_between(Binder *binder, const AstExpr *ast, const Expr *const *args,
                           const Expr **out, Error *err) {
    TRY(lies_between(binder, args[0], args[1], args[2], ast->span, out, err));
    if (ast->kind == AST_BETWEEN) return OK;
    const Expr *reversed;
    TRY(lies_between(binder, args[0], args[2], args[1], ast->span, &reversed, err));
    return call2(binder, "OR", *out, reversed, ast->span, out, err);
}

static Status bind_simple_case(Binder *binder, const Scope *scope, const AstExpr *ast,
                               const Expr **out, Error *err) {
    size_t count = ast->args.count;
    const Expr **args = ARENA_ARRAY(binder->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        const AstExpr *arg = ast->args.items[i];
        if (i % 2 == 0 || i == count - 1) {
            TRY(bind_expr(binder, scope, arg, &args[i], err));
            continue;
        }
        ExprList tests;
        TRY(bind_exprs(binder, scope, arg->args, &tests, err));
        for (size_t k = 0; k < tests.count; k++)
            TRY(call2(binder, "=", args[0], tests.items[k], tests.items[k]->span, &tests.items[k],
                      err));
        args[i] = tests.items[0];
        if (tests.count > 1)
            TRY(expr_call(&binder->plan.exprs, "OR", tests.items, tests.count, arg->span, &args[i],
                          err));
    }
    return expr_call(&binder->plan.exprs, "CASE", args + 1, count - 1, ast->span, out, err);
}

static Status refuse_unknown_function(const Binder *binder, const AstExpr *call, Error *err) {
    Span name = call->span;
    name.end = MIN(name.end, name.start + (uint32_t)strlen(call->name));
    Nearest nearest = {.wanted = call->name};
    function_offer_names(&nearest);
    aggregate_offer_names(&nearest);
    offer_user_functions(binder, &nearest);
    bool is_infix = call->args.count && call->args.items[0]->span.start == name.start;
    error_describe(err, ERR_SQL, is_infix ? call->span : name, "there is no function %s",
                   call->name);
    if (nearest.best) error_hint(err, "did you mean %s?", nearest.best);
    return ERR_SQL;
}

static Status check_scalar_call(const Binder *binder, const AstExpr *call, Error *err) {
    if (is_group_window(call)) {
        error_describe(err, ERR_SQL, call->span, "%s(...) belongs in GROUP BY or FROM", call->name);
        error_hint(err, "%s_START and %s_END give the bounds of a GROUP BY window", call->name,
                   call->name);
        return ERR_SQL;
    }
    if (!function_exists(call->name)) return refuse_unknown_function(binder, call, err);
    if (call->modifiers)
        return error_set(err, ERR_SQL, call->modifiers->span,
                         "this is for aggregate functions, and %s is not one", call->name);
    return OK;
}

static Status bind_call(Binder *binder, const Scope *scope, const AstExpr *call, const Expr **out,
                        Error *err) {
    bool is_users = find_user_function(binder, call) != NULL;
    if (call->database.count && !is_users) return refuse_qualified_call(binder, call, err);
    if ((call->modifiers && call->modifiers->over) || needs_over(call))
        return bind_over(binder, scope, call, out, err);
    CallBinder *in_match = scope->navigation ? match_call_binder(binder, call) : NULL;
    if (in_match) return in_match(binder, scope, call, out, err);
    if (is_group_function(binder, call)) return bind_group_function(binder, scope, call, out, err);
    if (is_users) return bind_user_scalar(binder, scope, call, out, err);
    if (ast_is_call(call, "CURRENT_DATABASE") && !call->args.count) {
        *out = expr_literal(binder->arena, &STRING_TYPE,
                            (Str[]){str_of(binder->catalog->current->name)}, call->span);
        return OK;
    }
    TRY(check_scalar_call(binder, call, err));
    ExprList args;
    TRY(bind_exprs(binder, scope, call->args, &args, err));
    if (ast_is_call(call, "CURRENT_WATERMARK") && args.count == 1 && !scope->grouping) {
        size_t column;
        TRY(bind_column(binder, scope, call->args.items[0], &column, err));
        TRY(relation_check_time_attribute(scope->input, column, args.items[0]->span, err));
    }
    return expr_call(&binder->plan.exprs, call->name, args.items, args.count, call->span, out, err);
}

static Status bind_name(Binder *binder, const Scope *scope, const AstExpr *ast, const Expr **out,
                        Error *err) {
    const char *first = ast->path.items[0].text;
    if (scope->items && ast->path.count == 1) {
        TRY(find_item(scope->items, ast->path.items[0], out, err));
        if (*out) return OK;
    }
    if (ast->path.count == 1 && str_equal_nocase(str_of(first), STR("PI")) &&
        type_find_field(scope->input.type, first) < 0)
        return expr_call(&binder->plan.exprs, first, NULL, 0, ast->span, out, err);
    if (scope->navigation) return bind_match_name(binder, scope, ast, out, err);
    bool is_outer = is_outer_name(binder, scope, ast->path);
    TRY(is_outer ? bind_outer_name(binder, scope, ast, out, err)
                 : scope_resolve(binder, scope, ast->path, out, err));
    if (is_outer && (*out)->kind == EXPR_LITERAL) return OK;
    return scope->grouping ? grouping_lift(binder, scope->grouping, *out, out, err) : OK;
}

/* The syntax that needs only its bound arguments. */
static Status bind_operator(Binder *binder, const Scope *scope, const AstExpr *ast,
                            const Expr **out, Error *err) {
    ExprList args;
    TRY(bind_exprs(binder, scope, ast->args, &args, err));
    if (ast->kind == AST_FIELD)
        return bind_field(binder, args.items[0], (AstName){ast->name, ast->span}, out, err);
    if (ast->kind == AST_CAST || ast->kind == AST_TRY_CAST)
        return expr_cast(&binder->plan.exprs, args.items[0], ast->type,
                         ast->kind == AST_CAST ? CAST_EXPLICIT : CAST_TRY, ast->span, out, err);
    return bind_between(binder, ast, args.items, out, err);
}

Status bind_expr(Binder *binder, const Scope *scope, const AstExpr *ast, const Expr **out,
                 Error *err) {
    for (size_t i = 0; i < scope->prepared.count; i++) {
        *out = scope->prepared.items[i].expr;
        if (scope->prepared.items[i].ast == ast) return OK;
    }
    int key = scope->grouping && ast->args.count
                  ? grouping_find_key(binder, scope->grouping, ast, err)
                  : -1;
    if (key >= 0) {
        *out = grouping_key(binder, scope->grouping, (size_t)key, ast->span);
        return OK;
    }
    switch (ast->kind) {
    case AST_NAME: return bind_name(binder, scope, ast, out, err);
    case AST_CALL: return bind_call(binder, scope, ast, out, err);
    case AST_SIMPLE_CASE: return bind_simple_case(binder, scope, ast, out, err);
    case AST_FIELD:
    case AST_CAST:
    case AST_TRY_CAST:
    case AST_BETWEEN:
    case AST_BETWEEN_SYMMETRIC: return bind_operator(binder, scope, ast, out, err);
    case AST_SUBQUERY:
        return error_set(err, ERR_SQL, ast->span, "a subquery is not supported in %s",
                         scope->clause);
    case AST_DEFAULT: return refuse_unsupported("DEFAULT as a value", ast->span, err);
    case AST_STAR:
        return error_set(err, ERR_SQL, ast->span, "* stands alone in SELECT, or in COUNT(*)");
    case AST_NAMED_ARGUMENT:
    case AST_TABLE_ARGUMENT:
        return error_set(err, ERR_SQL, ast->span, "only a window function takes such an argument");
    default: return bind_literal(binder, ast, out, err);
    }
}

Status bind_condition(Binder *binder, const Scope *scope, const char *clause, const AstExpr *ast,
                      const Expr **out, Error *err) {
    Scope inner = scope_for_clause(scope, clause);
    TRY(bind_expr(binder, &inner, ast, out, err));
    const Type *type = (*out)->type;
    if (type->kind != TYPE_BOOLEAN && type->kind != TYPE_NULL)
        return error_set(err, ERR_SQL, ast->span, "%s needs a BOOLEAN condition, but this is %s",
                         clause, type_name(type).text);
    return expr_cast(&binder->plan.exprs, *out, &BOOLEAN_TYPE, CAST_IMPLICIT, ast->span, out, err);
}

Status bind_column(Binder *binder, const Scope *scope, const AstExpr *ast, size_t *out,
                   Error *err) {
    const Expr *expr;
    TRY(bind_expr(binder, scope, ast, &expr, err));
    *out = expr->index;
    if (expr->kind == EXPR_COLUMN && expr->index < FIRST_OVER_COLUMN) return OK;
    error_describe(err, ERR_SQL, ast->span, "this must be the name of a column");
    error_hint(err, "compute the value in the table's definition, and give its name here");
    return ERR_SQL;
}
