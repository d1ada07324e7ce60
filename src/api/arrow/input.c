/* input.c: the public calls that make a table or a stream of Arrow data. */
#include "api/arrow/source.h"
#include "api/stream/stream.h"
#include "api/table/table.h"

static void release_unread(void *resource) {
    ArrowTable *table = resource;
    if (table->stream.release) table->stream.release(&table->stream);
}

static Status make_table(const Step *step, const char *name, const weir_arrow_source *source,
                         ArrowTable **out) {
    TRY(STEP_REQUIRE(step, source, "the source"));
    TRY(step_require_one(step, !!source->stream + !!source->open, ".stream and .open"));
    if (source->open && source->unbounded)
        return STEP_FAIL(step, "a live source cannot start again, so it needs .stream, not .open");
    ArrowTable *table = *out = ARENA_NEW(step->arena, ArrowTable);
    table->name = name;
    table->given = *source;
    if (source->stream) {
        table->stream = *source->stream;
        source->stream->release = NULL;
        arena_defer(step->arena, release_unread, table);
    }
    return arrow_table_describe(step->arena, table, step->err);
}

/* A call that has not come as far as to take the stream still owns it. */
static void drop_stream(const weir_arrow_source *source) {
    if (source && source->stream && source->stream->release)
        source->stream->release(source->stream);
}

static Status redeclare(const Step *step, const Type *row, const AstColumn *declared,
                        AstColumn *columns) {
    size_t at;
    TRY(find_field(row, declared->name, "column", &at, step->err));
    const Type *type = row->fields[at].type;
    if (type_is_timestamp(type) && type_is_timestamp(declared->type)) {
        type = declared->type;
    } else if (!type_equal(type, declared->type)) {
        error_describe(step->err, ERR_SQL, declared->name.span,
                       "the Arrow column `%s` is %s, not %s", declared->name.text,
                       type_name(type).text, type_name(declared->type).text);
        error_hint(step->err, "convert it in a computed column, with CAST");
        return ERR_SQL;
    }
    columns[at] = *declared;
    columns[at].type = type_with_not_null(step->arena, type, declared->type->not_null);
    return OK;
}

static Status make_entry(const Step *step, ArrowTable *table, const weir_schema *schema,
                         CatalogEntry **out) {
    AstTable *syntax = step_table_of(step, table->arrow_row);
    AstTable added = {0};
    if (schema) TRY(schema_read(step, schema, &added));
    for (size_t i = 0; i < added.columns.count; i++) {
        const AstColumn *column = &added.columns.items[i];
        if (column->kind == COLUMN_PHYSICAL) {
            TRY(redeclare(step, table->arrow_row, column, syntax->columns.items));
        } else {
            LIST_PUSH(step->arena, &syntax->columns, *column);
        }
    }
    syntax->watermark = added.watermark;
    syntax->primary_key = added.primary_key;
    TRY(step_entry(step, "arrow", syntax, out));
    (*out)->connector = &arrow_connector;
    (*out)->context = table;
    Schema bound;
    TRY(bind_schema(step->binder, syntax, &bound, step->err));
    table->row = type_row(step->arena, bound.row->fields, table->arrow_row->field_count);
    return OK;
}

static Status create_table(const Step *step, const char *name, const weir_arrow_source *source,
                           const weir_schema *schema) {
    ArrowTable *table;
    CatalogEntry *entry;
    TRY(STEP_REQUIRE(step, name, "the name"));
    TRY(make_table(step, arena_printf(step->arena, "the Arrow table %s", name), source, &table));
    TRY(make_entry(step, table, schema, &entry));
    return step_add_temporary(step, name, *entry);
}

weir_status weir_create_arrow_table(weir_session *session, const char *name,
                                    const weir_arrow_source *source, const weir_schema *schema) {
    Step step = step_in(session, __func__);
    if (step.live) step_end(&step, create_table(&step, name, source, schema));
    drop_stream(source);
    return step_status(&step);
}

static Status add_stream(const Step *step, weir_stream *stream, const weir_arrow_source *source,
                         const weir_watermarks *watermarks) {
    ArrowTable *table;
    CatalogEntry *entry;
    TRY(make_table(step, "the Arrow source", source, &table));
    TRY(make_entry(step, table, NULL, &entry));
    return stream_read(step, stream, entry, NULL, watermarks ? watermarks : &(weir_watermarks){0});
}

weir_stream *weir_from_arrow(weir_session *session, const weir_arrow_source *source,
                             const weir_watermarks *watermarks) {
    Step step;
    weir_stream *out = source_step(&step, session, __func__);
    if (step.live) step_end(&step, add_stream(&step, out, source, watermarks));
    drop_stream(source);
    return out;
}
