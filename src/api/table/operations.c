/* operations.c: the calls that make a table of one or two others. */
#include "api/table/table.h"
#include "plan/bind/joins.h"

static Status set_items(const Step *step, const char *items, AstQuery *query) {
    Fragment parsed;
    TRY(step_parse(step, items, "the list of items", FRAGMENT_ITEMS, &parsed));
    query->select.items = parsed.items;
    return OK;
}

static Status select_items(const Step *step, const weir_table *table, const char *items,
                           weir_table *out) {
    AstQuery *query = table_select_all(step, table);
    TRY(set_items(step, items, query));
    return table_set_query(step, out, query);
}

weir_table *weir_table_select(weir_table *table, const char *items) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, select_items(&step, table, items, out));
    return out;
}

static Status filter(const Step *step, const weir_table *table, const char *condition,
                     weir_table *out) {
    Fragment parsed;
    Scope scope;
    TRY(step_parse(step, condition, "the condition", FRAGMENT_EXPRESSION, &parsed));
    TRY(bind_from(step->binder, table_as_from(step, table), &scope, step->err));
    step->binder->nesting++; /* Any query in it is a subquery. */
    TRY(bind_filter(step->binder, &scope, "a filter", parsed.expr, step->err));
    return table_set_scope(step, out, scope);
}

weir_table *weir_table_filter(weir_table *table, const char *condition) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, filter(&step, table, condition, out));
    return out;
}

static Status group_by(const Step *step, const weir_table *table, const char *keys,
                       const char *items, weir_table *out) {
    AstQuery *query = table_select_all(step, table);
    Fragment parsed;
    TRY(step_parse(step, keys, "the list of keys", FRAGMENT_GROUPING, &parsed));
    query->select.group_by = parsed.exprs;
    query->select.group_span = parsed.span;
    TRY(set_items(step, items, query));
    return table_set_query(step, out, query);
}

weir_table *weir_table_group_by(weir_table *table, const char *keys, const char *items) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, group_by(&step, table, keys, items, out));
    return out;
}

static Status distinct(const Step *step, const weir_table *table, weir_table *out) {
    AstQuery *query = table_select_all(step, table);
    query->select.distinct = true;
    query->select.distinct_span = step->span;
    return table_set_query(step, out, query);
}

weir_table *weir_table_distinct(weir_table *table) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, distinct(&step, table, out));
    return out;
}

static Status union_all(const Step *step, const weir_table *first, const weir_table *second,
                        weir_table *out) {
    TRY(step_check(step, second, HANDLE_TABLE));
    Relation rows, inputs[] = {first->handle.relation, second->handle.relation};
    TRY(relation_union(step->plan, inputs, (Span[]){step->span, step->span}, COUNT_OF(inputs),
                       &rows, step->err));
    table_set_rows(step, out, rows, NULL);
    return OK;
}

weir_table *weir_table_union_all(weir_table *first, weir_table *second) {
    Step step = step_on(first, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, union_all(&step, first, second, out));
    return out;
}

static Status order_by(const Step *step, const weir_table *table, const char *keys,
                       weir_table *out) {
    Fragment parsed;
    TRY(step_parse(step, keys, "the list of keys", FRAGMENT_ORDER, &parsed));
    out->handle.relation = table->handle.relation;
    out->scope = table->scope;
    out->order = parsed.keys;
    out->order_span = parsed.span;
    /* As a subquery, it has its keys checked and sorts nothing. */
    step->binder->nesting++;
    return bind_query(step->binder, table_select_in_order(step, out), &(Relation){0}, step->err);
}

weir_table *weir_table_order_by(weir_table *table, const char *keys) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, order_by(&step, table, keys, out));
    return out;
}

static Status fetch(const Step *step, const weir_table *table, int64_t offset, int64_t count,
                    weir_table *out) {
    if (offset < 0 || count < 0) return STEP_FAIL(step, "a number of rows cannot be negative");
    AstQuery *query = table_select_in_order(step, table);
    query->order.offset = offset;
    query->order.count = count;
    return table_set_query(step, out, query);
}

weir_table *weir_table_limit(weir_table *table, int64_t count) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, fetch(&step, table, 0, count, out));
    return out;
}

weir_table *weir_table_fetch(weir_table *table, int64_t offset, int64_t count) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, fetch(&step, table, offset, count, out));
    return out;
}

static Status rename_table(const Step *step, const weir_table *table, const char *name,
                           weir_table *out) {
    TRY(STEP_REQUIRE(step, name && *name, "the name"));
    table_set_rows(step, out, table->handle.relation, step_copy(step, name));
    return OK;
}

weir_table *weir_table_as(weir_table *table, const char *name) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, rename_table(&step, table, name, out));
    return out;
}

static Status join(const Step *step, const weir_table *left, const AstFrom *right,
                   weir_join_kind kind, const char *condition, weir_table *out) {
    static const AstJoinKind kinds[] = {[WEIR_INNER_JOIN] = JOIN_INNER,
                                        [WEIR_LEFT_JOIN] = JOIN_LEFT,
                                        [WEIR_RIGHT_JOIN] = JOIN_RIGHT,
                                        [WEIR_FULL_JOIN] = JOIN_FULL};
    if ((unsigned)kind >= COUNT_OF(kinds))
        return STEP_FAIL(step, "%d is no weir_join_kind", (int)kind);
    Fragment parsed = {
        .expr = &(AstExpr){
            .kind = AST_BOOLEAN, .type = &BOOLEAN_TYPE, .span = step->span, .value = true}};
    if (condition) TRY(step_parse(step, condition, "the condition", FRAGMENT_EXPRESSION, &parsed));
    AstFrom from = {.kind = FROM_JOIN, .span = step->span};
    from.join = (AstJoin){
        .kind = kinds[kind], .left = table_as_from(step, left), .right = right, .on = parsed.expr};
    Scope scope;
    step->binder->nesting++;
    TRY(bind_from(step->binder, &from, &scope, step->err));
    return table_set_scope(step, out, scope);
}

static Status join_table(const Step *step, const weir_table *left, const weir_table *right,
                         weir_join_kind kind, const char *condition, weir_table *out) {
    TRY(step_check(step, right, HANDLE_TABLE));
    return join(step, left, table_as_from(step, right), kind, condition, out);
}

weir_table *weir_table_join(weir_table *left, weir_table *right, weir_join_kind kind,
                            const char *condition) {
    Step step = step_on(left, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, join_table(&step, left, right, kind, condition, out));
    return out;
}

static Status join_lateral(const Step *step, const weir_table *left, const char *right,
                           weir_join_kind kind, const char *condition, weir_table *out) {
    Fragment parsed;
    TRY(step_parse(step, right, "the right side", FRAGMENT_FROM_ITEM, &parsed));
    AstFrom *lateral = arena_copy(step->arena, parsed.from, sizeof *lateral);
    lateral->lateral = true;
    return join(step, left, lateral, kind, condition, out);
}

weir_table *weir_table_join_lateral(weir_table *left, const char *right, weir_join_kind kind,
                                    const char *condition) {
    Step step = step_on(left, HANDLE_TABLE, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, join_lateral(&step, left, right, kind, condition, out));
    return out;
}
