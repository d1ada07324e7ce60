/* function.c: CREATE FUNCTION and DROP FUNCTION. */
#include "plan/statement/session.h"

#include <ctype.h>

static Status qualify(Planner *planner, const AstStatement *ast, CatalogName *out, Error *err) {
    if (ast->system && ast->name.count > 1)
        return error_set(err, ERR_SQL, ast_names_span(&ast->name),
                         "a system function belongs to no database");
    TRY(catalog_qualify(&planner->catalog, planner->catalog.current, ast->name, out, err));
    if (ast->system) out->database = NULL;
    return OK;
}

/* A system function may hide a scalar one. The others have a syntax and a plan of their own. */
static Status check_name(CatalogName name, UserKind kind, Error *err) {
    AstExpr call = {.kind = AST_CALL, .name = name.name};
    bool hides_scalar = kind != USER_TABLE && function_exists(name.name);
    bool is_operator = function_exists(name.name) && !isalpha((unsigned char)name.name[0]);
    bool is_special = is_operator || is_special_function(&call);
    if (!is_special && !(hides_scalar && name.database)) return OK;
    error_describe(err, ERR_SQL, name.span, "%s is a built-in function", name.name);
    error_hint(err, "choose another name%s",
               is_special ? "" : ", or hide it with CREATE TEMPORARY SYSTEM FUNCTION");
    return ERR_SQL;
}

Status planner_add_function(Planner *planner, CatalogName name, bool temporary,
                            const UserFunction *function, Error *err) {
    TRY(check_name(name, function->kind, err));
    if (catalog_find_function(&planner->catalog, name, temporary)) {
        error_describe(err, ERR_SQL, name.span, "the function `%s` already exists", name.name);
        error_hint(err, "drop it first, or choose another name");
        return ERR_SQL;
    }
    LIST_PUSH(planner->arena, &planner->catalog.functions,
              (CatalogFunction){name.database, temporary, function});
    return OK;
}

Status plan_create_function(Planner *planner, const AstStatement *ast, Error *err) {
    const PlannerOptions *options = &planner->options;
    CatalogName name;
    TRY(qualify(planner, ast, &name, err));
    CatalogFunction *existing = catalog_find_function(&planner->catalog, name, ast->temporary);
    if (existing && ast->conditional) return OK;
    if (!options->load_function) return refuse_unsupported("CREATE FUNCTION", ast->span, err);
    const UserFunction *function;
    TRY(options->load_function(options->context, name.name, ast->symbol, ast->library, &function,
                               err));
    if (!existing || !ast->replace)
        return planner_add_function(planner, name, ast->temporary, function, err);
    TRY(check_name(name, function->kind, err));
    existing->function = function;
    return OK;
}

static Status refuse_drop(const Catalog *catalog, CatalogName name, Error *err) {
    error_describe(err, ERR_SQL, name.span, "there is no such function `%s`", name.name);
    error_hint(err, "SHOW USER FUNCTIONS lists those that can be dropped");
    CatalogName system = {.name = name.name};
    if (catalog_find_function(catalog, system, true)) {
        error_hint(err, "write DROP TEMPORARY SYSTEM FUNCTION");
        return ERR_SQL;
    }
    if (!name.database) name.database = catalog->current;
    if (catalog_find_function(catalog, name, false)) error_hint(err, "write DROP FUNCTION");
    if (catalog_find_function(catalog, name, true))
        error_hint(err, "write DROP TEMPORARY FUNCTION");
    return ERR_SQL;
}

Status plan_drop_function(Planner *planner, const AstStatement *ast, Error *err) {
    Catalog *catalog = &planner->catalog;
    CatalogName name;
    Status qualified = qualify(planner, ast, &name, err);
    if (qualified != OK) return ast->conditional ? OK : qualified;
    CatalogFunction *found = catalog_find_function(catalog, name, ast->temporary);
    if (!found) return ast->conditional ? OK : refuse_drop(catalog, name, err);
    *found = catalog->functions.items[--catalog->functions.count];
    return OK;
}
