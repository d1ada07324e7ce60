/* streams.c: a stream as a table, and a table as a stream. */
#include "api/stream/stream.h"
#include "api/table/table.h"
#include "base/zone.h"
#include "plan/changelog.h"
#include "plan/upserts.h"
#include "plan/watermarking.h"

typedef struct {
    const Step *step;
    const weir_stream *stream;
    AstTable table;
    bool takes_watermark; /* SOURCE_WATERMARK() */
    Schema schema;
} Conversion;

static void put_stream_columns_first(Conversion *c) {
    for (size_t i = 0; i < c->table.columns.count; i++)
        if (c->table.columns.items[i].kind == COLUMN_PHYSICAL) return;
    Type visible = *c->stream->handle.relation.type;
    visible.field_count = stream_width(c->stream);
    AstTable *all = step_table_of(c->step, &visible);
    for (size_t i = 0; i < c->table.columns.count; i++)
        LIST_PUSH(c->step->arena, &all->columns, c->table.columns.items[i]);
    c->table.columns = all->columns;
}

static Status require_timestamps(const Conversion *c, const char *what, Span span) {
    if (c->stream->timed) return OK;
    error_describe(c->step->err, ERR_SQL, span, "%s needs a stream with timestamps", what);
    error_hint(c->step->err, "give its source .watermarks, or call weir_assign_watermarks");
    return ERR_SQL;
}

/* The column then stands in for the expression, so that it is checked as any time attribute is. */
static Status note_source_watermark(Conversion *c) {
    const AstWatermark *given = c->table.watermark;
    c->takes_watermark =
        given && ast_is_call(given->expr, "SOURCE_WATERMARK") && !given->expr->args.count;
    if (!c->takes_watermark) return OK;
    Arena *arena = c->step->arena;
    AstExpr name = {.kind = AST_NAME, .span = given->expr->span};
    LIST_PUSH(arena, &name.path, given->column);
    AstWatermark plain = {given->column, arena_copy(arena, &name, sizeof name)};
    c->table.watermark = arena_copy(arena, &plain, sizeof plain);
    return require_timestamps(c, "SOURCE_WATERMARK()", name.span);
}

static Status read_rowtime(const Conversion *c, size_t index, const Expr **out) {
    const Step *step = c->step;
    const AstColumn *column = &c->table.columns.items[index];
    Span span = column->name.span;
    if (strcmp(ast_metadata_key(column), "rowtime") != 0) {
        error_describe(step->err, ERR_SQL, span, "a stream has no metadata '%s'",
                       ast_metadata_key(column));
        error_hint(step->err, "its only metadata is 'rowtime'");
        return ERR_SQL;
    }
    TRY(require_timestamps(c, "the metadata 'rowtime'", span));
    ExprBuilder exprs = step->plan->exprs;
    /* The stream's watermarks hold for the column only if no time zone moves its values. */
    if (c->takes_watermark && index == c->schema.time_column) {
        ValueRules in_utc = *exprs.rules;
        in_utc.zone = zone_load(step->arena, "UTC");
        exprs.rules = arena_copy(step->arena, &in_utc, sizeof in_utc);
    }
    const Expr *time =
        relation_column(step->plan, c->stream->handle.relation, stream_width(c->stream), span);
    return expr_cast(&exprs, time, column->type, CAST_IMPLICIT, span, out, step->err);
}

static Status read_physical(const Conversion *c, const AstColumn *column, const Expr **out) {
    const Step *step = c->step;
    Relation rows = c->stream->handle.relation;
    Type visible = {.fields = rows.type->fields, .field_count = stream_width(c->stream)};
    Span span = column->name.span;
    size_t at;
    TRY(find_field(&visible, column->name, "column", &at, step->err));
    const Expr *value = relation_column(step->plan, rows, at, span);
    if (type_equal(value->type, column->type) || cast_is_assignable(value->type, column->type))
        return expr_cast(&step->plan->exprs, value, column->type, CAST_IMPLICIT, span, out,
                         step->err);
    error_describe(step->err, ERR_SQL, span, "the stream's column `%s` is %s, not %s",
                   column->name.text, type_name(value->type).text, type_name(column->type).text);
    error_hint(step->err, "convert it in a column by expression, with CAST");
    return ERR_SQL;
}

/* Whether the stream's timestamps are plainly the values of a column of the table. */
static bool is_stream_time(const Step *step, const weir_stream *stream, const Expr *column) {
    const PlanNode *node = stream->handle.relation.node;
    if (!stream->timed || node->kind != &PLAN_CALC || column->kind != EXPR_COLUMN ||
        column->index == stream_width(stream) || !type_is_timestamp(column->type) ||
        column->type->precision > 3)
        return false;
    const Expr *time;
    return stream_time_of(step, node->calc.projections[column->index], &time) == OK &&
           expr_equal(time, node->calc.projections[stream_width(stream)]);
}

static ColumnTraits traits_of(const Conversion *c, size_t index, const Expr *value) {
    ColumnTraits traits = schema_traits(&c->schema, index);
    if (!c->table.watermark && is_stream_time(c->step, c->stream, value)) traits.time = TIME_EVENT;
    return traits;
}

static Status project(const Conversion *c, Relation *out) {
    const Step *step = c->step;
    size_t count = c->table.columns.count;
    ExprList values = {ARENA_ARRAY(step->arena, const Expr *, count), count, count};
    for (size_t i = 0; i < count; i++) {
        const AstColumn *column = &c->table.columns.items[i];
        if (column->kind == COLUMN_PHYSICAL) TRY(read_physical(c, column, &values.items[i]));
        if (column->kind == COLUMN_METADATA) TRY(read_rowtime(c, i, &values.items[i]));
    }
    ColumnTraits *traits = ARENA_ARRAY(step->arena, ColumnTraits, count);
    for (size_t i = 0; i < count; i++) {
        if (c->schema.computed[i])
            values.items[i] = expr_substitute(step->arena, c->schema.computed[i], values.items);
        traits[i] = traits_of(c, i, values.items[i]);
    }
    StringList names = relation_names(step->plan, (Relation){.type = c->schema.row});
    *out =
        relation_project(step->plan, c->stream->handle.relation, values, names.items, step->span);
    out->traits = traits;
    return OK;
}

static Relation with_watermark(const Conversion *c, Relation rows) {
    const Step *step = c->step;
    size_t time = c->schema.time_column;
    StringList names = relation_names(step->plan, rows);
    ExprList columns = relation_columns(step->plan, rows, step->span);
    WatermarkSpec spec = {.column = names.items[time],
                          .time = columns.items[time],
                          .idle_timeout_ms = step->plan->settings->idle_timeout_ms,
                          .passes_silent_splits = true};
    columns.items[time] = expr_column(step->arena, columns.count, spec.time->type, step->span);
    spec.watermark = expr_substitute(step->arena, c->schema.watermark, columns.items);
    rows = relation_watermark(step->plan, rows, spec, step->span);
    return relation_project(step->plan, rows, columns, names.items, step->span);
}

static Status with_key(const Conversion *c, bool upserts, Relation *rows) {
    const Step *step = c->step;
    const AstPrimaryKey *declared = c->table.primary_key;
    if (!declared)
        return upserts ? STEP_FAIL(step, "upserts need a schema with a primary key") : OK;
    if (upserts && step->plan->settings->mode == MODE_BATCH)
        return STEP_FAIL(step, "batch mode cannot read upserts");
    IndexList key = {0};
    for (size_t i = 0; i < declared->columns.count; i++)
        LIST_PUSH(step->arena, &key,
                  (size_t)type_find_field(rows->type, declared->columns.items[i].text));
    *rows = upserts ? relation_of_upserts(step->plan, *rows, key, step->span)
                    : relation_keyed(step->plan, *rows, key, step->span);
    return OK;
}

static Status from_stream(const Step *step, const weir_stream *stream, const weir_schema *schema,
                          bool upserts, weir_table *out) {
    Conversion c = {.step = step, .stream = stream};
    Relation rows;
    if (schema) TRY(schema_read(step, schema, &c.table));
    put_stream_columns_first(&c);
    TRY(note_source_watermark(&c));
    Schema bound;
    TRY(bind_schema(step->binder, &c.table, &bound, step->err));
    c.schema = bound;
    TRY(project(&c, &rows));
    if (c.table.watermark && !c.takes_watermark) rows = with_watermark(&c, rows);
    TRY(with_key(&c, upserts, &rows));
    table_set_rows(step, out, rows, NULL);
    return OK;
}

weir_table *weir_table_from_stream(weir_stream *stream, const weir_schema *schema) {
    Step step = step_on(stream, HANDLE_STREAM, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, from_stream(&step, stream, schema, false, out));
    return out;
}

weir_table *weir_table_from_upserts(weir_stream *stream, const weir_schema *schema) {
    Step step = step_on(stream, HANDLE_STREAM, __func__);
    weir_table *out = table_make(&step);
    if (step.live) step_end(&step, from_stream(&step, stream, schema, true, out));
    return out;
}

static Status refuse_changes(const Step *step, const Changes *changes) {
    error_describe(step->err, ERR_SQL, changes->cause_span,
                   "%s %s rows, but an append stream takes only inserts", changes->cause,
                   changes->updates ? "updates" : "deletes");
    error_hint(step->err, "call weir_table_to_changelog%s%s", changes->cause_fix ? "; or " : "",
               changes->cause_fix ? changes->cause_fix : "");
    return ERR_SQL;
}

static Status to_stream(const Step *step, const weir_table *table, bool takes_changes,
                        weir_stream *out) {
    Relation rows;
    TRY(table_final_rows(step, table, &rows));
    const Changes *changes = plan_changes(step->arena, rows.node);
    if (!takes_changes && !only_inserts(changes)) return refuse_changes(step, changes);
    return stream_set_relation(step, out, rows);
}

weir_stream *weir_table_to_stream(weir_table *table) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_stream *out = step_make(&step, HANDLE_STREAM, sizeof *out);
    if (step.live) step_end(&step, to_stream(&step, table, false, out));
    return out;
}

weir_stream *weir_table_to_changelog(weir_table *table) {
    Step step = step_on(table, HANDLE_TABLE, __func__);
    weir_stream *out = step_make(&step, HANDLE_STREAM, sizeof *out);
    if (step.live) step_end(&step, to_stream(&step, table, true, out));
    return out;
}
