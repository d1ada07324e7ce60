#include "plan/relation.h"

#include "plan/conditions.h"
#include "plan/describe.h"
#include "plan/joining.h"
#include "plan/rewrite.h"

PlanBuilder plan_builder(Arena *arena, const Settings *settings) {
    return (PlanBuilder){.arena = arena, .settings = settings, .exprs = {arena, &settings->rules}};
}

PlanNode *plan_node(PlanBuilder *builder, const PlanKind *kind, const Type *type,
                    PlanNode *const *inputs, size_t input_count, Span span) {
    PlanNode *node = ARENA_NEW(builder->arena, PlanNode);
    *node = (PlanNode){.kind = kind, .span = span, .type = type, .input_count = input_count};
    node->state_ttl_ms[0] = node->state_ttl_ms[1] = builder->settings->state_ttl_ms;
    node->inputs = ARENA_ARRAY(builder->arena, PlanNode *, input_count);
    for (size_t i = 0; i < input_count; i++) {
        node->inputs[i] = inputs[i];
        node->depth = MAX(node->depth, inputs[i]->depth + 1);
    }
    builder->weight += 1 + type->field_count;
    return node;
}

Relation relation_of(PlanBuilder *builder, PlanNode *node) {
    return (Relation){node, node->type,
                      ARENA_ARRAY(builder->arena, ColumnTraits, node->type->field_count)};
}

Status relation_check_size(const PlanBuilder *builder, Relation relation, Span span, Error *err) {
    if (relation.type->field_count > PLAN_MAX_COLUMNS)
        return error_set(err, ERR_SQL, span, "a query may have at most %d columns",
                         PLAN_MAX_COLUMNS);
    if (relation.node->depth > PLAN_MAX_DEPTH)
        return error_set(err, ERR_SQL, span, "this query is more than %d steps deep",
                         PLAN_MAX_DEPTH);
    if (builder->weight > PLAN_MAX_WEIGHT)
        return error_set(err, ERR_SQL, span,
                         "this query is too large: its steps have more than %d columns in all",
                         PLAN_MAX_WEIGHT);
    return OK;
}

const Expr *relation_column(PlanBuilder *builder, Relation relation, size_t index, Span span) {
    return expr_column(builder->arena, index, relation.type->fields[index].type, span);
}

ExprList relation_columns(PlanBuilder *builder, Relation relation, Span span) {
    ExprList columns = {0};
    for (size_t i = 0; i < relation.type->field_count; i++)
        LIST_PUSH(builder->arena, &columns, relation_column(builder, relation, i, span));
    return columns;
}

StringList relation_names(PlanBuilder *builder, Relation relation) {
    size_t count = relation.type->field_count;
    StringList names = {ARENA_ARRAY(builder->arena, const char *, count), count, count};
    for (size_t i = 0; i < count; i++) names.items[i] = relation.type->fields[i].name;
    return names;
}

bool expr_reads_from(const Expr *expr, size_t first) {
    for (size_t i = 0; i < expr->arg_count; i++)
        if (expr_reads_from(expr->args[i], first)) return true;
    return expr->kind == EXPR_COLUMN && expr->index >= first;
}

bool expr_reads_only(const Expr *expr, IndexList columns) {
    for (size_t i = 0; i < expr->arg_count; i++)
        if (!expr_reads_only(expr->args[i], columns)) return false;
    return expr->kind != EXPR_COLUMN || index_list_has(columns, expr->index);
}

static bool reads_time_attribute(Relation relation, const Expr *expr) {
    for (size_t i = 0; i < expr->arg_count; i++)
        if (reads_time_attribute(relation, expr->args[i])) return true;
    return expr->kind == EXPR_COLUMN && relation.traits[expr->index].time;
}

bool is_processing_time(const Expr *expr) {
    return expr_is_call(expr, "PROCTIME");
}

ColumnTraits relation_traits(Relation relation, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return relation.traits[expr->index];
    if (is_processing_time(expr)) return (ColumnTraits){.time = TIME_PROCESSING};
    if (type_is_timestamp(expr->type) && reads_time_attribute(relation, expr))
        return (ColumnTraits){.lost_by = "the expression", .lost_at = expr->span};
    return (ColumnTraits){0};
}

void traits_lose_time(ColumnTraits *traits, const char *by, Span span) {
    if (traits->time) *traits = (ColumnTraits){.lost_by = by, .lost_at = span};
}

Relation relation_rename(PlanBuilder *builder, Relation relation, const char *const *names) {
    size_t count = relation.type->field_count;
    Field *fields = ARENA_ARRAY(builder->arena, Field, count);
    for (size_t i = 0; i < count; i++) fields[i] = (Field){names[i], relation.type->fields[i].type};
    relation.type = type_row(builder->arena, fields, count);
    return relation;
}

Relation relation_with_unique_names(PlanBuilder *builder, Relation relation) {
    const Type *row = relation.type;
    const char **names = ARENA_ARRAY(builder->arena, const char *, row->field_count);
    size_t *repeats = ARENA_ARRAY(builder->arena, size_t, row->field_count);
    for (size_t i = 0; i < row->field_count; i++) {
        names[i] = row->fields[i].name;
        size_t first = (size_t)type_find_field(row, names[i]);
        while (first < i && type_find_field(row, names[i]) >= 0)
            names[i] = arena_printf(builder->arena, "%s%zu", names[first], repeats[first]++);
    }
    return relation_rename(builder, relation, names);
}

static PlanNode *constant_rows(PlanBuilder *builder, const Type *type, const Expr *const *cells,
                               size_t rows, Span span) {
    size_t width = type->field_count;
    Column *columns = ARENA_ARRAY(builder->arena, Column, width);
    for (size_t i = 0; i < width; i++) {
        columns[i] = column_builder(builder->arena, type->fields[i].type, NULL, rows);
        for (size_t row = 0; row < rows; row++)
            column_append_from(builder->arena, &columns[i], &cells[row * width + i]->value, 0);
    }
    PlanNode *node = plan_node(builder, &PLAN_VALUES, type, NULL, 0, span);
    node->values = (Batch){.rows = rows, .column_count = width, .columns = columns};
    return node;
}

Relation relation_unit(PlanBuilder *builder, Span span) {
    const Type *no_columns = type_make(builder->arena, (Type){.kind = TYPE_ROW});
    PlanNode *node = plan_node(builder, &PLAN_VALUES, no_columns, NULL, 0, span);
    node->values.rows = 1;
    return relation_of(builder, node);
}

static bool all_literals(const Expr *const *exprs, size_t count) {
    while (count && exprs[count - 1]->kind == EXPR_LITERAL) count--;
    return !count;
}

Relation relation_values(PlanBuilder *builder, const Type *type, const Expr *const *cells,
                         size_t rows, Span span) {
    size_t width = type->field_count;
    LIST(PlanNode *) parts = {0};
    for (size_t row = 0; row < rows || !parts.count;) {
        size_t end = row;
        while (end < rows && all_literals(cells + end * width, width)) end++;
        const Expr *const *first = cells + row * width;
        bool computed = end == row && rows;
        LIST_PUSH(builder->arena, &parts,
                  computed ? plan_calc(builder, relation_unit(builder, span).node, NULL, first,
                                       type, span)
                           : constant_rows(builder, type, first, end - row, span));
        row = end + computed;
    }
    PlanNode *node = parts.count == 1
                         ? parts.items[0]
                         : plan_node(builder, &PLAN_UNION, type, parts.items, parts.count, span);
    return relation_of(builder, node);
}

Relation relation_widened(PlanBuilder *builder, Relation input, const Field *more, size_t count) {
    size_t width = input.type->field_count;
    Field *fields = ARENA_ARRAY(builder->arena, Field, width + count);
    ColumnTraits *traits = ARENA_ARRAY(builder->arena, ColumnTraits, width + count);
    for (size_t i = 0; i < width; i++) {
        fields[i] = input.type->fields[i];
        traits[i] = input.traits[i];
    }
    for (size_t i = 0; i < count; i++) fields[width + i] = more[i];
    return (Relation){NULL, type_row(builder->arena, fields, width + count), traits};
}

Relation relation_first_columns(PlanBuilder *builder, Relation input, size_t count, Span span) {
    ExprList columns = relation_columns(builder, input, span);
    columns.count = count;
    return relation_project(builder, input, columns, relation_names(builder, input).items, span);
}

Relation relation_filter(PlanBuilder *builder, Relation input, const Expr *condition) {
    Span span = condition->span;
    /* Here, and not only in plan_calc, since it can keep time attributes that the join had lost. */
    if (input.node->kind == &PLAN_JOIN) join_absorb_filter(builder, &input, &condition);
    ExprList columns = relation_columns(builder, input, span);
    input.node = plan_calc(builder, input.node, condition, columns.items, input.type, span);
    return input;
}

Relation relation_project(PlanBuilder *builder, Relation input, ExprList exprs,
                          const char *const *names, Span span) {
    Field *fields = ARENA_ARRAY(builder->arena, Field, exprs.count);
    ColumnTraits *traits = ARENA_ARRAY(builder->arena, ColumnTraits, exprs.count);
    for (size_t i = 0; i < exprs.count; i++) {
        fields[i] = (Field){names[i], exprs.items[i]->type};
        traits[i] = relation_traits(input, exprs.items[i]);
    }
    const Type *type = type_row(builder->arena, fields, exprs.count);
    return (Relation){plan_calc(builder, input.node, NULL, exprs.items, type, span), type, traits};
}

Relation relation_compute(PlanBuilder *builder, Relation input, ExprList exprs, Span span) {
    const char **names = ARENA_ARRAY(builder->arena, const char *, exprs.count);
    for (size_t i = 0; i < exprs.count; i++)
        names[i] = describe_expr(builder->arena, exprs.items[i], input.type);
    return relation_project(builder, input, exprs, names, span);
}

Status widen_column_type(Arena *arena, const Type **type, const Type *other, size_t column,
                         Span span, Error *err) {
    const Type *common = cast_common_type(arena, *type, other);
    if (!common) {
        error_describe(err, ERR_SQL, span, "column %zu is %s here, but %s before", column + 1,
                       type_name(other).text, type_name(*type).text);
        error_hint(err, "CAST one to the type of the other");
        return ERR_SQL;
    }
    *type = type_with_not_null(arena, common, (*type)->not_null && other->not_null);
    return OK;
}

static bool same_windows(const WindowSpec *a, const WindowSpec *b) {
    return a && b && a->kind == b->kind && a->size_ms == b->size_ms && a->slide_ms == b->slide_ms &&
           a->offset_ms == b->offset_ms && a->processing_time == b->processing_time &&
           a->zone == b->zone;
}

/* A column of a union keeps what it is in every input. */
static void meet_traits(ColumnTraits *traits, const ColumnTraits *other, Span span) {
    if (!same_windows(traits->window, other->window) || traits->part != other->part)
        traits->window = NULL;
    if (traits->time == other->time) return;
    if (!other->time && (other->table || other->lost_by)) {
        *traits = *other;
    } else {
        traits_lose_time(traits, "the UNION ALL with the query", span);
    }
}

static Status cast_columns(PlanBuilder *builder, Relation *relation, const Field *fields, Span span,
                           Error *err) {
    ExprList columns = relation_columns(builder, *relation, span);
    const char **names = ARENA_ARRAY(builder->arena, const char *, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        names[i] = fields[i].name;
        TRY(expr_cast(&builder->exprs, columns.items[i], fields[i].type, CAST_IMPLICIT, span,
                      &columns.items[i], err));
    }
    *relation = relation_project(builder, *relation, columns, names, span);
    return relation_check_size(builder, *relation, span, err);
}

Status relations_align(PlanBuilder *builder, Relation *inputs, const Span *spans, size_t count,
                       const char *op, Error *err) {
    Arena *arena = builder->arena;
    size_t width = inputs[0].type->field_count;
    Field *fields = arena_copy(arena, inputs[0].type->fields, width * sizeof *fields);
    for (size_t k = 1; k < count; k++) {
        const Type *row = inputs[k].type;
        if (row->field_count != width)
            return error_set(err, ERR_SQL, spans[k],
                             "this query has %zu column%s, but the first of the %s has %zu",
                             row->field_count, plural(row->field_count), op, width);
        for (size_t i = 0; i < width; i++)
            TRY(widen_column_type(arena, &fields[i].type, row->fields[i].type, i, spans[k], err));
    }
    const Type *type = type_row(arena, fields, width);
    for (size_t k = 0; k < count; k++) {
        TRY(cast_columns(builder, &inputs[k], fields, spans[k], err));
        inputs[k].type = type;
    }
    return OK;
}

Status relation_union(PlanBuilder *builder, const Relation *inputs, const Span *spans, size_t count,
                      Relation *out, Error *err) {
    Arena *arena = builder->arena;
    Relation *aligned = arena_copy(arena, inputs, count * sizeof *inputs);
    TRY(relations_align(builder, aligned, spans, count, "UNION", err));
    const Type *type = aligned[0].type;
    PlanNode **nodes = ARENA_ARRAY(arena, PlanNode *, count);
    ColumnTraits *traits = arena_copy(arena, aligned[0].traits, type->field_count * sizeof *traits);
    for (size_t k = 0; k < count; k++) {
        nodes[k] = aligned[k].node;
        for (size_t i = 0; i < type->field_count; i++)
            meet_traits(&traits[i], &aligned[k].traits[i], spans[k]);
    }
    Span span = span_join(spans[0], spans[count - 1]);
    *out = (Relation){plan_node(builder, &PLAN_UNION, type, nodes, count, span), type, traits};
    return OK;
}

Relation relation_limit(PlanBuilder *builder, Relation input, LimitSpec limit, Span span) {
    input.node = plan_node(builder, &PLAN_LIMIT, input.type, &input.node, 1, span);
    input.node->limit = limit;
    return input;
}

bool index_list_has(IndexList list, size_t index) {
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] == index) return true;
    return false;
}

bool index_lists_match(IndexList a, IndexList b) {
    if (a.count != b.count) return false;
    for (size_t i = 0; i < a.count; i++)
        if (!index_list_has(b, a.items[i])) return false;
    return true;
}
