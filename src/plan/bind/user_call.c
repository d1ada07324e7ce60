/* user_call.c: calls of the functions that users supply. */
#include "plan/bind/binder.h"
#include "sql/parser.h"

static const UserFunction *find_in(const Binder *binder, Database *database, const char *name,
                                   bool in_from) {
    for (int temporary = 1; temporary >= 0; temporary--) {
        const CatalogFunction *found = catalog_find_function(
            binder->catalog, (CatalogName){.database = database, .name = name}, temporary);
        if (!found) continue;
        /* A table function leaves the scalar one of its name in reach. */
        bool yields = !in_from && found->function->kind == USER_TABLE && function_exists(name);
        return yields ? NULL : found->function;
    }
    return NULL;
}

static const UserFunction *find(const Binder *binder, const AstExpr *call, bool in_from) {
    if (call->kind != AST_CALL || !call->by_name) return NULL;
    Database *database = binder->database;
    if (call->database.count) {
        Error ignored;
        if (catalog_find_database(binder->catalog, call->database, true, &database, &ignored) != OK)
            return NULL;
        return find_in(binder, database, call->name, in_from);
    }
    const UserFunction *system = find_in(binder, NULL, call->name, in_from);
    return system ? system : find_in(binder, database, call->name, in_from);
}

const UserFunction *find_user_function(const Binder *binder, const AstExpr *call) {
    return find(binder, call, false);
}

bool is_user_table_function(const Binder *binder, const AstFrom *from) {
    return from->kind == FROM_FUNCTION && find(binder, from->function, true);
}

bool is_user_aggregate(const Binder *binder, const AstExpr *call) {
    const UserFunction *function = find_user_function(binder, call);
    return function && function->kind == USER_AGGREGATE;
}

bool is_special_function(const AstExpr *call) {
    return aggregate_exists(call->name) || needs_over(call) || is_group_window(call) ||
           is_grouping_function(call) || sql_has_special_arguments(call->name);
}

void offer_user_functions(const Binder *binder, Nearest *nearest) {
    for (size_t i = 0; i < binder->catalog->functions.count; i++) {
        const CatalogFunction *entry = &binder->catalog->functions.items[i];
        if (!entry->database || entry->database == binder->database)
            nearest_offer(nearest, entry->function->name);
    }
}

Status refuse_qualified_call(const Binder *binder, const AstExpr *call, Error *err) {
    Database *database;
    TRY(catalog_find_database(binder->catalog, call->database, true, &database, err));
    return error_set(err, ERR_SQL, call->span, "the database `%s` has no function %s",
                     database->name, call->name);
}

static Status apply(Binder *binder, const Scope *scope, const UserFunction *function,
                    const AstExpr *call, const Expr **out, Error *err) {
    if (call->modifiers)
        return error_set(err, ERR_SQL, call->modifiers->span,
                         "this is for aggregate functions, and %s is not one", call->name);
    ExprList args;
    TRY(bind_exprs(binder, scope, call->args, &args, err));
    return expr_apply(&binder->plan.exprs, &function->scalar, args.items, args.count, call->span,
                      out, err);
}

Status bind_user_scalar(Binder *binder, const Scope *scope, const AstExpr *call, const Expr **out,
                        Error *err) {
    const UserFunction *function = find_user_function(binder, call);
    if (function->kind == USER_SCALAR) return apply(binder, scope, function, call, out, err);
    error_describe(err, ERR_SQL, call->span, "%s is a table function, which belongs in FROM",
                   call->name);
    error_hint(err, "write FROM t, LATERAL TABLE(%s(...))", call->name);
    return ERR_SQL;
}

Status bind_user_rows(Binder *binder, const Scope *left, const AstExpr *call, const Expr **out,
                      Error *err) {
    const UserFunction *function = find(binder, call, true);
    if (function->kind != USER_TABLE)
        return error_set(err, ERR_SQL, call->span, "%s is %s function, not a table function",
                         call->name, function->kind == USER_SCALAR ? "a scalar" : "an aggregate");
    Scope scope = scope_for_clause(left, "the arguments of a table function");
    return apply(binder, &scope, function, call, out, err);
}
