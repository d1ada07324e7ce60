/* table.c: a table as a part of a query, and what a program can ask about it. */
#include "api/table/table.h"

#include "api/session.h"
#include "plan/changelog.h"

Status table_set_scope(const Step *step, weir_table *table, Scope scope) {
    ExprList columns = {0};
    StringList names = {0};
    TRY(scope_expand_star(step->binder, &scope, &(AstExpr){.span = step->span}, &columns, &names,
                          step->err));
    table->handle.relation =
        relation_project(step->plan, scope.input, columns, names.items, step->span);
    table->scope = (Scope){.input = scope.input,
                           .ranges = scope.ranges,
                           .clause = scope.clause,
                           .shown = scope.shown,
                           .shown_columns = scope.shown_columns};
    return OK;
}

void table_set_rows(const Step *step, weir_table *table, Relation rows, const char *name) {
    table->handle.relation = rows;
    table->scope = scope_of(step->binder, rows, name, NULL);
}

Status table_set_query(const Step *step, weir_table *table, const AstQuery *query) {
    Relation rows;
    TRY(bind_query(step->binder, query, &rows, step->err));
    table_set_rows(step, table, rows, NULL);
    return OK;
}

const AstFrom *table_as_from(const Step *step, const weir_table *table) {
    AstFrom from = {.kind = FROM_BUILT, .span = step->span, .built = &table->scope};
    return arena_copy(step->arena, &from, sizeof from);
}

AstQuery *table_select_all(const Step *step, const weir_table *table) {
    AstExpr star = {.kind = AST_STAR, .span = step->span};
    AstQuery query = {.kind = QUERY_SELECT, .span = step->span};
    query.select.from = table_as_from(step, table);
    LIST_PUSH(step->arena, &query.select.items,
              (AstItem){.expr = arena_copy(step->arena, &star, sizeof star)});
    return arena_copy(step->arena, &query, sizeof query);
}

AstQuery *table_select_in_order(const Step *step, const weir_table *table) {
    AstQuery query = {.kind = QUERY_ORDER, .span = step->span};
    query.order = (AstOrder){.input = table_select_all(step, table),
                             .keys = table->order,
                             .span = table->order.count ? table->order_span : step->span,
                             .count = INT64_MAX};
    return arena_copy(step->arena, &query, sizeof query);
}

Status table_final_rows(const Step *step, const weir_table *table, Relation *out) {
    *out = table->handle.relation;
    if (table->order.count)
        TRY(bind_query(step->binder, table_select_in_order(step, table), out, step->err));
    *out = relation_with_unique_names(step->plan, *out);
    return OK;
}

static bool is_built(const weir_table *table) {
    return table && table->handle.kind == HANDLE_TABLE && table->handle.complete;
}

size_t weir_table_column_count(const weir_table *table) {
    return is_built(table) ? table->handle.relation.type->field_count : 0;
}

weir_column_info weir_table_column(const weir_table *table, size_t column) {
    static const weir_time_attribute times[] = {[TIME_NONE] = WEIR_NO_ATTRIBUTE,
                                                [TIME_EVENT] = WEIR_ROWTIME,
                                                [TIME_PROCESSING] = WEIR_PROCTIME};
    if (column >= weir_table_column_count(table)) return (weir_column_info){0};
    const Relation *rows = &table->handle.relation;
    Buffer type = {0};
    type_write(&type, rows->type->fields[column].type, true);
    weir_column_info info = {rows->type->fields[column].name,
                             arena_cstr(&table->handle.session->arena, buffer_view(&type)),
                             .time = times[rows->traits[column].time]};
    buffer_free(&type);
    return info;
}

bool weir_table_has_changes(const weir_table *table) {
    return is_built(table) &&
           !only_inserts(plan_changes(&table->handle.session->arena, table->handle.relation.node));
}
