/* chain_table.c: connector tables that a program describes, reads and writes. */
#include "api/chain.h"
#include "api/session.h"
#include "plan/statement/session.h"

Status step_table(const Step *step, const char *schema, const char *what, AstTable **out) {
    Fragment fragment;
    TRY(step_parse(step, schema, what, FRAGMENT_SCHEMA, &fragment));
    fragment.table.options.span = step->span;
    *out = arena_copy(step->arena, &fragment.table, sizeof **out);
    return OK;
}

AstTable *step_table_of(const Step *step, const Type *row) {
    AstTable *table = ARENA_NEW(step->arena, AstTable);
    table->options.span = step->span;
    for (size_t i = 0; i < row->field_count; i++) {
        AstColumn column = {.name = {row->fields[i].name, step->span}, .type = row->fields[i].type};
        LIST_PUSH(step->arena, &table->columns, column);
    }
    return table;
}

void step_option(const Step *step, AstTable *table, const char *key, const char *value) {
    if (!value) return;
    Property option = {step_copy(step, key), step_copy(step, value), step->span, step->span, false};
    properties_set(step->arena, &table->options, option);
}

Status step_entry(const Step *step, const char *name, AstTable *table, CatalogEntry **out) {
    Planner *planner = step->session->planner;
    arena_reset(&planner->scratch);
    TRY(table_complete(planner, table, step->span, step->err));
    *out = ARENA_NEW(step->arena, CatalogEntry);
    **out = (CatalogEntry){
        .name = step_copy(step, name), .database = planner->catalog.current, .table = table};
    return OK;
}

Status step_read(const Step *step, const CatalogEntry *entry, Relation *out) {
    return bind_entry(step->binder, entry, (Properties){0}, step->span, out, step->err);
}

Status step_write(const Step *step, const CatalogEntry *entry, Relation rows) {
    AstQuery query = {.kind = QUERY_SELECT, .span = step->span};
    AstInsert insert = {.span = step->span, .query = &query};
    LIST_PUSH(step->arena, &insert.table, (AstName){entry->name, step->span});
    PlanNode *sink;
    TRY(bind_sink(step->binder, entry, &insert, rows, &sink, step->err));
    step_add_sink(step, sink);
    return OK;
}
