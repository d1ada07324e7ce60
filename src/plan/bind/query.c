/* query.c: VALUES, set operators and WITH. */
#include "plan/bind/binder.h"
#include "plan/set_operation.h"

enum { MAX_COMMON_TABLES = 10000 }; /* Each name in a FROM is compared with them all. */

Status bind_column_aliases(Binder *binder, AstNameList names, Relation *relation, Error *err) {
    if (!names.count) return OK;
    size_t width = relation->type->field_count;
    if (names.count != width)
        return error_set(err, ERR_SQL, ast_names_span(&names), "%zu name%s given for %zu column%s",
                         names.count, names.count == 1 ? " is" : "s are", width, plural(width));
    TRY(check_distinct_names(names, err));
    const char **texts = ARENA_ARRAY(binder->arena, const char *, width);
    for (size_t i = 0; i < width; i++) texts[i] = names.items[i].text;
    *relation = relation_rename(&binder->plan, *relation, texts);
    return OK;
}

static Status bind_values(Binder *binder, const AstQuery *query, Relation *out, Error *err) {
    Arena *arena = binder->arena;
    Scope scope = scope_of(binder, relation_unit(&binder->plan, query->span), NULL, NULL);
    scope.clause = "VALUES";
    size_t width = query->rows.items[0]->args.count;
    Field *fields = ARENA_ARRAY(arena, Field, width);
    ExprList cells = {0};
    for (size_t row = 0; row < query->rows.count; row++) {
        const AstExpr *ast = query->rows.items[row];
        if (ast->args.count != width)
            return error_set(err, ERR_SQL, ast->span,
                             "this row has %zu value%s, but the first has %zu", ast->args.count,
                             plural(ast->args.count), width);
        for (size_t i = 0; i < width; i++) {
            const Expr *cell;
            TRY(bind_expr(binder, &scope, ast->args.items[i], &cell, err));
            if (!row) fields[i] = (Field){arena_printf(arena, "EXPR$%zu", i), cell->type};
            if (row) TRY(widen_column_type(arena, &fields[i].type, cell->type, i, cell->span, err));
            LIST_PUSH(arena, &cells, cell);
        }
    }
    for (size_t i = 0; i < cells.count; i++)
        TRY(expr_cast(&binder->plan.exprs, cells.items[i], fields[i % width].type, CAST_IMPLICIT,
                      cells.items[i]->span, &cells.items[i], err));
    const Type *type = type_row(arena, fields, width);
    *out = relation_values(&binder->plan, type, cells.items, query->rows.count, query->span);
    return OK;
}

static Status bind_set_operation(Binder *binder, const AstSetOperation *set, Relation *out,
                                 Error *err) {
    PlanBuilder *plan = &binder->plan;
    Relation *inputs = ARENA_ARRAY(binder->arena, Relation, set->inputs.count);
    Span *spans = ARENA_ARRAY(binder->arena, Span, set->inputs.count);
    for (size_t i = 0; i < set->inputs.count; i++) {
        TRY(bind_query(binder, set->inputs.items[i], &inputs[i], err));
        spans[i] = set->inputs.items[i]->span;
    }
    if (set->op == SET_UNION) {
        TRY(relation_union(plan, inputs, spans, set->inputs.count, out, err));
        Aggregation distinct = {.input = *out, .span = set->op_span, .clause = "UNION"};
        return set->all ? OK : relation_distinct(plan, distinct, out, err);
    }
    bool subtracts = set->op == SET_EXCEPT;
    TRY(relations_align(plan, inputs, spans, set->inputs.count, subtracts ? "EXCEPT" : "INTERSECT",
                        err));
    *out = inputs[0];
    SetOperationSpec spec = {.subtracts = subtracts, .all = set->all};
    for (size_t i = 1; i < set->inputs.count; i++)
        TRY(relation_set_operation(plan, *out, inputs[i], spec, set->op_span, out, err));
    return OK;
}

static Status bind_with(Binder *binder, const AstQuery *query, Relation *out, Error *err) {
    const AstWith *with = &query->with;
    if (with->recursive)
        return refuse_unsupported("WITH RECURSIVE", with->tables.items[0].name.span, err);
    if (with->tables.count > MAX_COMMON_TABLES)
        return error_set(err, ERR_SQL, with->tables.items[MAX_COMMON_TABLES].name.span,
                         "a WITH may name at most %d queries", MAX_COMMON_TABLES);
    const CommonTable *outer = binder->common_tables;
    for (size_t i = 0; i < with->tables.count; i++) {
        const AstCommonTable *ast = &with->tables.items[i];
        CommonTable *table = ARENA_NEW(binder->arena, CommonTable);
        *table = (CommonTable){.name = ast->name.text, .outer = binder->common_tables};
        TRY(bind_query(binder, ast->query, &table->relation, err));
        TRY(bind_column_aliases(binder, ast->columns, &table->relation, err));
        binder->common_tables = table;
    }
    if (query == binder->outermost) binder->outermost = with->body;
    TRY(bind_query(binder, with->body, out, err));
    binder->common_tables = outer;
    return OK;
}

Status bind_query(Binder *binder, const AstQuery *query, Relation *out, Error *err) {
    if (!binder->nesting) binder->outermost = query;
    if (++binder->nesting > BINDER_MAX_NESTING)
        return error_set(err, ERR_SQL, query->span,
                         "views and subqueries are nested more than %d levels deep",
                         BINDER_MAX_NESTING);
    switch (query->kind) {
    case QUERY_SELECT: TRY(bind_select(binder, query, out, err)); break;
    case QUERY_VALUES: TRY(bind_values(binder, query, out, err)); break;
    case QUERY_SET_OPERATION: TRY(bind_set_operation(binder, &query->set, out, err)); break;
    case QUERY_WITH: TRY(bind_with(binder, query, out, err)); break;
    case QUERY_ORDER: TRY(bind_sorted_query(binder, query, out, err)); break;
    }
    binder->nesting--;
    return relation_check_size(&binder->plan, *out, query->span, err);
}
