/* ddl.c: databases and views, and what all objects have in common. */
#include "base/remarks.h"
#include "plan/statement/session.h"

static Status drop_database(Catalog *catalog, const AstStatement *ast, const Database *database,
                            Error *err) {
    Span span = ast_names_span(&ast->name);
    if (database == catalog->current) {
        error_describe(err, ERR_SQL, span, "the database `%s` is in use", database->name);
        error_hint(err, "USE another one first");
        return ERR_SQL;
    }
    if ((database->entries.count || catalog_has_functions_in(catalog, database)) && !ast->cascade) {
        error_describe(err, ERR_SQL, span, "the database `%s` is not empty", database->name);
        error_hint(err, "add CASCADE to drop all that it holds too");
        return ERR_SQL;
    }
    catalog_remove_database(catalog, database);
    return OK;
}

/* A database's comment and options mean nothing to a catalog in memory, and are not kept. */
Status plan_database_statement(Planner *planner, const AstStatement *ast, Error *err) {
    Catalog *catalog = &planner->catalog;
    const AstName *name = &ast->name.items[ast->name.count - 1];
    if (ast->kind == STATEMENT_USE_CATALOG) return catalog_check_name(name, err);
    bool creates = ast->kind == STATEMENT_CREATE_DATABASE;
    Database *database;
    TRY(catalog_find_database(catalog, ast->name, !creates && !ast->conditional, &database, err));
    if (creates && database && !ast->conditional)
        return error_set(err, ERR_SQL, name->span, "the database `%s` already exists", name->text);
    if (creates && !database) catalog_add_database(catalog, name->text);
    if (ast->kind == STATEMENT_USE_DATABASE) catalog->current = database;
    return ast->kind == STATEMENT_DROP_DATABASE && database
               ? drop_database(catalog, ast, database, err)
               : OK;
}

Status check_creation(Planner *planner, const AstStatement *ast, CatalogName *name,
                      CatalogEntry **existing, Error *err) {
    Catalog *catalog = &planner->catalog;
    TRY(catalog_qualify(catalog, catalog->current, ast->name, name, err));
    *existing = catalog_find_exactly(*name, ast->temporary);
    if (!*existing) return ast->create ? OK : catalog_refuse_missing(catalog, *name, err);
    if (ast->replace)
        return catalog_check_kind(*existing, ast->kind == STATEMENT_CREATE_VIEW, name->span, err);
    return ast->conditional ? OK : catalog_check_free(*name, ast->temporary, err);
}

void complete_creation(Planner *planner, const AstStatement *ast, CatalogEntry *existing,
                       CatalogEntry entry) {
    if (!existing) catalog_add(&planner->catalog, entry);
    if (existing && ast->replace) *existing = entry;
}

/* `replaced` is the entry that the view will take the place of, which it therefore cannot read. */
static Status define_view(Planner *planner, const AstStatement *ast, const CatalogEntry *replaced,
                          View **out, Error *err) {
    Arena *arena = planner->arena;
    Binder binder = planner_binder(planner, &planner->scratch);
    BoundEntry under_way = {.entry = replaced};
    LIST_PUSH(binder.arena, &binder.bound, &under_way);
    binder.nesting = 1; /* A view is read as a subquery. */
    Relation rows;
    TRY(bind_query(&binder, ast->query, &rows, err));
    View *view = *out = ARENA_NEW(arena, View);
    *view = (View){.query = ast->query,
                   .database = binder.database,
                   .columns = ast->columns,
                   .comment = ast->table.comment};
    for (size_t i = 0; i < rows.type->field_count; i++) {
        const char *name = arena_cstr(arena, str_of(rows.type->fields[i].name));
        LIST_PUSH(arena, &view->query_columns, name);
        if (!ast->columns.count)
            LIST_PUSH(arena, &view->columns, (AstName){name, ast->query->span});
    }
    return bind_column_aliases(&binder, view->columns, &rows, err);
}

Status plan_create_view(Planner *planner, const AstStatement *ast, Error *err) {
    CatalogName name;
    CatalogEntry *existing;
    View *view;
    TRY(check_creation(planner, ast, &name, &existing, err));
    if (existing && ast->replace)
        remark_unportable(name.span, "use DROP VIEW, then CREATE VIEW", "replacing a view");
    TRY(define_view(planner, ast, ast->replace ? existing : NULL, &view, err));
    complete_creation(planner, ast, existing,
                      (CatalogEntry){name.name, name.database, ast->temporary, .view = view});
    return OK;
}

Status plan_rename(Planner *planner, CatalogEntry *entry, AstNameList path, Error *err) {
    CatalogName name;
    TRY(catalog_qualify(&planner->catalog, entry->database, path, &name, err));
    TRY(catalog_check_free(name, entry->temporary, err));
    CatalogEntry renamed = *entry;
    renamed.name = name.name;
    renamed.database = name.database;
    catalog_remove(&planner->catalog, entry);
    catalog_add(&planner->catalog, renamed);
    return OK;
}

Status plan_alter_view(Planner *planner, const AstStatement *ast, Error *err) {
    CatalogEntry *entry;
    TRY(catalog_lookup(&planner->catalog, planner->catalog.current, ast->name, &entry, err));
    TRY(catalog_check_kind(entry, true, ast_names_span(&ast->name), err));
    if (!ast->query) return plan_rename(planner, entry, ast->new_name, err);
    View *view;
    TRY(define_view(planner, ast, entry, &view, err));
    view->comment = entry->view->comment;
    entry->view = view;
    return OK;
}

Status plan_drop(Planner *planner, const AstStatement *ast, Error *err) {
    Catalog *catalog = &planner->catalog;
    bool is_view = ast->kind == STATEMENT_DROP_VIEW;
    CatalogName name;
    Status qualified = catalog_qualify(catalog, catalog->current, ast->name, &name, err);
    if (qualified != OK) return ast->conditional ? OK : qualified;
    CatalogEntry *entry = catalog_find(name);
    if (ast->conditional &&
        (!entry || (entry->view != NULL) != is_view || (ast->temporary && !entry->temporary)))
        return OK;
    if (!entry) return catalog_refuse_missing(catalog, name, err);
    TRY(catalog_check_kind(entry, is_view, name.span, err));
    if (entry->temporary != ast->temporary) {
        error_describe(err, ERR_SQL, name.span, "`%s` is %stemporary", name.name,
                       entry->temporary ? "" : "not ");
        error_hint(err, "write DROP %s%s", entry->temporary ? "TEMPORARY " : "",
                   is_view ? "VIEW" : "TABLE");
        return ERR_SQL;
    }
    catalog_remove(&planner->catalog, entry);
    return OK;
}
