/* ends.c: where a query starts and ends, and the names that it goes by in the catalog. */
#include "api/session.h"
#include "api/table/table.h"
#include "plan/statement/session.h"

Status step_add_temporary(const Step *step, const char *path, CatalogEntry entry) {
    Catalog *catalog = &step->session->planner->catalog;
    Fragment parsed;
    CatalogName name;
    TRY(step_parse(step, path, "the name", FRAGMENT_PATH, &parsed));
    TRY(catalog_qualify(catalog, catalog->current, parsed.names, &name, step->err));
    TRY(catalog_check_free(name, true, step->err));
    entry.name = name.name;
    entry.database = name.database;
    entry.temporary = true;
    catalog_add(catalog, entry);
    return OK;
}

static Status create_table(const Step *step, const char *name, const weir_descriptor *descriptor) {
    CatalogEntry *entry;
    TRY(descriptor_read(step, descriptor, &entry));
    return step_add_temporary(step, name, *entry);
}

weir_status weir_create_temporary_table(weir_session *session, const char *name,
                                        const weir_descriptor *descriptor) {
    Step step = step_in(session, __func__);
    if (step.live) step_end(&step, create_table(&step, name, descriptor));
    return step_status(&step);
}

static Status create_view(const Step *step, const weir_table *table, const char *name) {
    View *view = ARENA_NEW(step->arena, View);
    view->rows = relation_with_unique_names(step->plan, table->handle.relation);
    view->settings = table->handle.settings;
    return step_add_temporary(step, name, (CatalogEntry){.view = view});
}

weir_status weir_create_temporary_view(weir_table *table, const char *name) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    if (step.live) step_end(&step, create_view(&step, table, name));
    return step_status(&step);
}

static Status from_name(const Step *step, const char *name, weir_table *out) {
    Fragment parsed;
    Scope scope;
    TRY(step_parse(step, name, "the name", FRAGMENT_PATH, &parsed));
    AstFrom from = {.kind = FROM_TABLE, .span = parsed.span, .table = parsed.names};
    TRY(bind_from(step->binder, &from, &scope, step->err));
    return table_set_scope(step, out, scope);
}

weir_table *weir_table_from(weir_session *session, const char *name) {
    Step step = step_in(session, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, from_name(&step, name, out));
    return out;
}

static Status from_descriptor(const Step *step, const weir_descriptor *descriptor,
                              weir_table *out) {
    CatalogEntry *entry;
    Relation rows;
    TRY(descriptor_read(step, descriptor, &entry));
    TRY(step_read(step, entry, &rows));
    table_set_rows(step, out, rows, NULL);
    return OK;
}

weir_table *weir_table_from_descriptor(weir_session *session, const weir_descriptor *descriptor) {
    Step step = step_in(session, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, from_descriptor(&step, descriptor, out));
    return out;
}

static Status bind_cell(const Step *step, const Scope *scope, const AstExpr *ast,
                        const Field *field, const Expr **out) {
    TRY(bind_expr(step->binder, scope, ast, out, step->err));
    if (field->type->not_null && !(*out)->type->not_null)
        return error_set(step->err, ERR_SQL, ast->span,
                         "the column `%s` is NOT NULL, and this may be NULL", field->name);
    TRY(expr_cast(&step->plan->exprs, *out, field->type, CAST_IMPLICIT, ast->span, out, step->err));
    return OK;
}

static Status from_values(const Step *step, const char *columns, const char *rows,
                          weir_table *out) {
    const Type *type;
    Fragment parsed;
    TRY(step_row_type(step, columns, "the list of columns", &type));
    TRY(step_parse(step, rows, "the list of rows", FRAGMENT_ROWS, &parsed));
    Scope scope = scope_of(step->binder, relation_unit(step->plan, step->span), NULL, NULL);
    scope.clause = "VALUES";
    ExprList cells = {0};
    for (size_t row = 0; row < parsed.exprs.count; row++) {
        const AstExpr *ast = parsed.exprs.items[row];
        if (ast->args.count != type->field_count)
            return error_set(step->err, ERR_SQL, ast->span,
                             "this row has %zu value%s, but the table has %zu column%s",
                             ast->args.count, plural(ast->args.count), type->field_count,
                             plural(type->field_count));
        for (size_t i = 0; i < type->field_count; i++) {
            const Expr *cell;
            TRY(bind_cell(step, &scope, ast->args.items[i], &type->fields[i], &cell));
            LIST_PUSH(step->arena, &cells, cell);
        }
    }
    table_set_rows(step, out,
                   relation_values(step->plan, type, cells.items, parsed.exprs.count, parsed.span),
                   NULL);
    return OK;
}

weir_table *weir_table_from_values(weir_session *session, const char *columns, const char *rows) {
    Step step = step_in(session, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, from_values(&step, columns, rows, out));
    return out;
}

static Status from_query(const Step *step, const char *query, weir_table *out) {
    Fragment parsed;
    TRY(step_parse(step, query, "the query", FRAGMENT_QUERY, &parsed));
    return table_set_query(step, out, parsed.query);
}

weir_table *weir_sql_query(weir_session *session, const char *query) {
    Step step = step_in(session, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, from_query(&step, query, out));
    return out;
}

static Status insert(const Step *step, const weir_table *table, const CatalogEntry *entry) {
    Relation rows;
    TRY(table_final_rows(step, table, &rows));
    return step_write(step, entry, rows);
}

static Status insert_by_name(const Step *step, const weir_table *table, const char *name) {
    Fragment parsed;
    CatalogEntry *entry;
    TRY(step_parse(step, name, "the name", FRAGMENT_PATH, &parsed));
    TRY(catalog_lookup(step->binder->catalog, step->binder->database, parsed.names, &entry,
                       step->err));
    TRY(catalog_check_kind(entry, false, parsed.span, step->err));
    return insert(step, table, entry);
}

weir_status weir_table_insert_into(weir_table *table, const char *name) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    if (step.live) step_end(&step, insert_by_name(&step, table, name));
    return step_status(&step);
}

static Status insert_by_descriptor(const Step *step, const weir_table *table,
                                   const weir_descriptor *descriptor) {
    CatalogEntry *entry;
    TRY(descriptor_read(step, descriptor, &entry));
    return insert(step, table, entry);
}

weir_status weir_table_insert_into_descriptor(weir_table *table,
                                              const weir_descriptor *descriptor) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    if (step.live) step_end(&step, insert_by_descriptor(&step, table, descriptor));
    return step_status(&step);
}

weir_status weir_table_execute(weir_table *table) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    Relation rows = {0};
    Status status = step.live ? table_final_rows(&step, table, &rows) : OK;
    if (status != OK) step_end(&step, status);
    return step_show(&step, rows);
}
