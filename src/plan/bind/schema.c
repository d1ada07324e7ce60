/* schema.c: a table's columns, watermark and keys. */
#include "plan/bind/binder.h"

static Status check_keys(const AstTable *table, const Type *row, AstNameList keys, const char *what,
                         Error *err) {
    TRY(check_distinct_names(keys, err));
    for (size_t i = 0; i < keys.count; i++) {
        size_t column;
        TRY(find_field(row, keys.items[i], "column", &column, err));
        if (table->columns.items[column].kind != COLUMN_PHYSICAL)
            return error_set(err, ERR_SQL, keys.items[i].span,
                             "%s takes physical columns, and `%s` is not one", what,
                             keys.items[i].text);
    }
    return OK;
}

static Status check_metadata_keys(const AstTable *table, Error *err) {
    const AstColumn *columns = table->columns.items;
    for (size_t i = 0; i < table->columns.count; i++)
        for (size_t k = 0; columns[i].kind == COLUMN_METADATA && k < i; k++)
            if (columns[k].kind == COLUMN_METADATA &&
                strcmp(ast_metadata_key(&columns[i]), ast_metadata_key(&columns[k])) == 0) {
                error_describe(err, ERR_SQL, columns[i].name.span,
                               "`%s` already is the metadata '%s'", columns[k].name.text,
                               ast_metadata_key(&columns[k]));
                error_hint(err, "make the second a computed column");
                return ERR_SQL;
            }
    return OK;
}

ColumnTraits schema_traits(const Schema *schema, size_t column) {
    if (schema->watermark && column == schema->time_column)
        return (ColumnTraits){.time = TIME_EVENT};
    const Expr *computed = schema->computed[column];
    return (ColumnTraits){.time = computed && is_processing_time(computed) ? TIME_PROCESSING
                                                                           : TIME_NONE};
}

static bool can_be_rowtime(const Type *type) {
    return type_is_timestamp(type) && type->precision <= 3;
}

static Status refuse_rowtime(const Field *field, Span span, Error *err) {
    error_describe(
        err, ERR_SQL, span,
        "`%s` is %s, but a watermark needs TIMESTAMP or TIMESTAMP_LTZ of precision 0 to 3",
        field->name, type_name(field->type).text);
    if (type_is_timestamp(field->type)) {
        error_hint(err, "declare it as %s(3)",
                   field->type->kind == TYPE_TIMESTAMP ? "TIMESTAMP" : "TIMESTAMP_LTZ");
    } else {
        hint_at_time_column(err, field);
    }
    return ERR_SQL;
}

static Status bind_watermark(Binder *binder, const AstWatermark *ast, Schema *schema, Error *err) {
    TRY(find_field(schema->row, ast->column, "column", &schema->time_column, err));
    const Field *time = &schema->row->fields[schema->time_column];
    if (!can_be_rowtime(time->type)) return refuse_rowtime(time, ast->column.span, err);
    if (schema_traits(schema, schema->time_column).time == TIME_PROCESSING)
        return error_set(err, ERR_SQL, ast->column.span,
                         "`%s` is processing time, which needs no watermark", time->name);
    ColumnTraits *traits = ARENA_ARRAY(binder->arena, ColumnTraits, schema->row->field_count);
    Scope scope = scope_of(binder, (Relation){.type = schema->row, .traits = traits}, NULL, NULL);
    scope.clause = "a watermark";
    const Expr *expr;
    TRY(bind_expr(binder, &scope, ast->expr, &expr, err));
    if (!type_is_timestamp(expr->type)) {
        error_describe(err, ERR_SQL, ast->expr->span, "a watermark must be a timestamp, not %s",
                       type_name(expr->type).text);
        error_hint(err, "write `%s` - INTERVAL '5' SECOND", time->name);
        return ERR_SQL;
    }
    const Type *comparable =
        type_sized(binder->arena, time->type->kind, MIN(expr->type->precision, 3));
    return expr_cast(&binder->plan.exprs, expr, comparable, CAST_IMPLICIT, expr->span,
                     &schema->watermark, err);
}

static Status bind_columns(Binder *binder, const AstTable *table, Schema *out, Error *err) {
    Arena *arena = binder->arena;
    size_t count = table->columns.count;
    AstNameList names = {0};
    Field *fields = ARENA_ARRAY(arena, Field, count);
    for (size_t i = 0; i < count; i++) {
        const AstColumn *column = &table->columns.items[i];
        LIST_PUSH(arena, &names, column->name);
        fields[i] = (Field){column->name.text, column->type};
    }
    TRY(check_distinct_names(names, err));

    /* Computed columns have no type in this scope, which keeps them from using one another. */
    Relation stored = {.type = type_row(arena, fields, count),
                       .traits = ARENA_ARRAY(arena, ColumnTraits, count)};
    Scope scope = scope_of(binder, stored, NULL, NULL);
    scope.clause = "a computed column";
    const Expr **computed = ARENA_ARRAY(arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        if (fields[i].type) continue;
        TRY(bind_expr(binder, &scope, table->columns.items[i].expr, &computed[i], err));
        fields[i].type = computed[i]->type;
    }
    *out = (Schema){.row = type_row(arena, fields, count), .computed = computed};
    return OK;
}

Status bind_plain_columns(Binder *binder, const AstTable *table, Span span, const Type **out,
                          Error *err) {
    if (table->watermark || table->primary_key)
        return error_set(err, ERR_SQL, span, "expected only columns and their types here");
    for (size_t i = 0; i < table->columns.count; i++) {
        const AstColumn *column = &table->columns.items[i];
        if (column->kind != COLUMN_PHYSICAL)
            return error_set(err, ERR_SQL, column->name.span,
                             "`%s` cannot be a computed or metadata column here",
                             column->name.text);
    }
    Schema schema;
    TRY(bind_columns(binder, table, &schema, err));
    *out = schema.row;
    return OK;
}

Status bind_schema(Binder *binder, const AstTable *table, Schema *out, Error *err) {
    TRY(bind_columns(binder, table, out, err));
    TRY(check_metadata_keys(table, err));
    if (table->primary_key)
        TRY(check_keys(table, out->row, table->primary_key->columns, "a primary key", err));
    TRY(check_keys(table, out->row, table->partition_keys, "PARTITIONED BY", err));
    return table->watermark ? bind_watermark(binder, table->watermark, out, err) : OK;
}
