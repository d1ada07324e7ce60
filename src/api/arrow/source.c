#include "api/arrow/source.h"

#include "api/arrow/pump.h"
#include "connector/source.h"

#include <errno.h>
#include <inttypes.h>

enum { SAVED_VERSION = 1 };

typedef struct {
    Source base;
    const ArrowTable *table;
    const Demand *demand;
    size_t batch_rows;
    Split split, *splits[1];
    Arena arena, scratch;
    ArrowReader reader;
    Pump *pump;
    struct ArrowArray array; /* Its release is NULL before the first. */
    size_t next_in_array;
    int64_t position;
    int64_t rows_to_skip; /* That the checkpoint covers. */
} ArrowSource;

static Status open_anew(const ArrowTable *table, struct ArrowArrayStream *out, Error *err) {
    *out = (struct ArrowArrayStream){0};
    errno = table->given.open(table->given.context, out);
    if (!errno) return OK;
    out->release = NULL;
    return error_system(err, "its stream cannot be opened");
}

static Status read_schema(Arena *arena, struct ArrowArrayStream *stream, ArrowReader *out,
                          Error *err) {
    if (!stream->release || !stream->get_schema || !stream->get_next)
        return error_set(err, ERR_SQL, NO_SPAN, "the Arrow stream is released, or was never set");
    struct ArrowSchema schema = {0};
    int code = stream->get_schema(stream, &schema);
    if (code) {
        arrow_describe_failure(stream, code, err);
        return ERR_IO;
    }
    Status status = arrow_reader_make(arena, &schema, out, err);
    if (schema.release) schema.release(&schema);
    TRY(status);
    if (out->layout == LAYOUT_STRUCTS && out->child_count) return OK;
    error_describe(err, ERR_SQL, NO_SPAN, "the Arrow stream has no columns: its type is %s",
                   type_name(out->type).text);
    error_hint(err, "give a table or record batches");
    return ERR_SQL;
}

Status arrow_table_describe(Arena *arena, ArrowTable *table, Error *err) {
    struct ArrowArrayStream opened = {0};
    ArrowReader reader;
    if (table->given.open) TRY(open_anew(table, &opened, err));
    Status status = read_schema(arena, table->given.open ? &opened : &table->stream, &reader, err);
    if (opened.release) opened.release(&opened);
    TRY(status);
    table->arrow_row = table->row = reader.type;
    return OK;
}

static size_t rows_left(const ArrowSource *source) {
    return source->array.release ? (size_t)source->array.length - source->next_in_array : 0;
}

static Status next_array(ArrowSource *source, bool *ended, Error *err) {
    if (source->array.release) source->array.release(&source->array);
    TRY(pump_take(source->pump, &source->array, ended, err));
    if (*ended && source->rows_to_skip) {
        error_describe(err, ERR_SQL, NO_SPAN,
                       "it ends before row %" PRId64 ", where the checkpoint is", source->position);
        error_hint(err, "give the same rows again, or start fresh");
        return ERR_SQL;
    }
    if (!source->array.release) return OK;
    TRY(arrow_check(&source->reader, &source->array, err));
    source->next_in_array = (size_t)MIN(source->rows_to_skip, source->array.length);
    source->rows_to_skip -= (int64_t)source->next_in_array;
    return OK;
}

static Status read_columns(ArrowSource *source, size_t count, Column **out, Error *err) {
    const Type *type = source->table->row;
    Column row;
    TRY(arrow_read(&source->scratch, &source->reader, &source->array, source->next_in_array, count,
                   source->demand, &row, err));
    *out = ARENA_ARRAY(&source->scratch, Column, type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        if (!demand_needed(demand_field(source->demand, i))) continue;
        Column *column = &(*out)[i];
        *column = column_field(&source->scratch, &row, i);
        for (size_t k = 0; type->fields[i].type->not_null && column->validity && k < count; k++) {
            if (column_is_valid(column, k)) continue;
            error_describe(err, ERR_DATA, NO_SPAN, "the column `%s` is NOT NULL, but has a NULL",
                           type->fields[i].name);
            error_at_row(err, k);
            return ERR_DATA;
        }
    }
    return OK;
}

/* After a bad row, *out has those before it. */
static Status read_batch(ArrowSource *source, Batch *out, Error *err) {
    arena_reset(&source->scratch);
    size_t count = MIN(source->batch_rows, rows_left(source));
    Status status = OK;
    Column *columns = NULL;
    for (; count && read_columns(source, count, &columns, err) != OK; count = err->row)
        status = ERR_DATA;
    int64_t *positions = arena_alloc(&source->scratch, count * sizeof *positions);
    for (size_t i = 0; i < count; i++) positions[i] = source->position + (int64_t)i;
    source->position += (int64_t)count;
    source->next_in_array += count;
    *out = (Batch){.rows = count,
                   .column_count = source->reader.child_count,
                   .columns = columns,
                   .origin = &source->split.origin,
                   .positions = positions};
    if (status == OK) return OK;
    err->has_row = false;
    error_context(err, "%s", origin_place(out->origin, source->position).text);
    return status;
}

static Status poll(Source *base, Polled *out, Error *err) {
    ArrowSource *source = (ArrowSource *)base;
    if (!rows_left(source) && next_array(source, &out->ended, err) != OK) {
        error_context(err, "%s", source->table->name);
        return err->status;
    }
    source->split.finished = out->ended;
    source->split.caught_up = !source->array.release;
    if (source->array.release || out->ended) out->split = &source->split;
    return rows_left(source) ? read_batch(source, &out->batch, err) : OK;
}

static void snapshot(Source *base, Buffer *out) {
    buffer_put_int(out, SAVED_VERSION);
    buffer_put_int(out, ((ArrowSource *)base)->position);
}

static void close_source(Source *base) {
    ArrowSource *source = (ArrowSource *)base;
    if (source->array.release) source->array.release(&source->array);
    if (source->pump) pump_close(source->pump);
    arena_free(&source->arena);
    arena_free(&source->scratch);
    free(source);
}

static Status take_stream(ArrowTable *table, struct ArrowArrayStream *out, Error *err) {
    if (table->given.open) return open_anew(table, out, err);
    if (atomic_flag_test_and_set(&table->stream_is_taken)) {
        error_describe(err, ERR_IO, NO_SPAN, "its stream cannot be read a second time");
        error_hint(err,
                   "create the table again with a new stream, or from data that can be reopened");
        return ERR_IO;
    }
    *out = table->stream;
    table->stream.release = NULL;
    return OK;
}

static Status adopt_schema(ArrowSource *source, struct ArrowArrayStream *stream, Error *err) {
    const Type *planned = source->table->arrow_row;
    ArrowReader *reader = &source->reader;
    TRY(read_schema(&source->arena, stream, reader, err));
    bool is_same = type_equal(reader->type, planned);
    for (size_t i = 0; is_same && i < planned->field_count; i++) {
        is_same = strcmp(reader->type->fields[i].name, planned->fields[i].name) == 0;
        reader->children[i].type = source->table->row->fields[i].type;
    }
    if (is_same) {
        reader->type = source->table->row;
        return OK;
    }
    error_describe(err, ERR_SQL, NO_SPAN, "its columns were %s, and are now %s",
                   type_name(planned).text, type_name(reader->type).text);
    error_hint(err, "create the table again");
    return ERR_SQL;
}

static Status start(ArrowSource *source, const ConnectorContext *context, Str saved, Error *err) {
    ArrowTable *table = (ArrowTable *)source->table;
    Reader fields = {.rest = saved};
    int64_t version = reader_int(&fields);
    source->position = reader_int(&fields);
    if (saved.size && (version != SAVED_VERSION || fields.damaged || source->position < 0))
        return error_set(err, ERR_DATA, NO_SPAN,
                         "its position in the checkpoint is damaged, or in a newer format");
    source->rows_to_skip = table->given.unbounded ? 0 : source->position;
    struct ArrowArrayStream stream;
    TRY(take_stream(table, &stream, err));
    Status status = adopt_schema(source, &stream, err);
    if (status == OK) status = pump_start(&stream, context->wake_fd, &source->pump, err);
    if (stream.release) stream.release(&stream);
    return status;
}

static Status open_source(const void *config, const ConnectorContext *context, const Demand *demand,
                          Str saved, Source **out, Error *err) {
    const ArrowTable *table = config;
    ArrowSource *source = NEW(ArrowSource);
    *source = (ArrowSource){
        .base = {.splits = {source->splits, 1, 1},
                 .poll = poll,
                 .snapshot = snapshot,
                 .close = close_source},
        .table = table,
        .demand = demand,
        .batch_rows = context->batch_rows,
        .split.origin = {table->name, "row"},
        .splits = {&source->split},
    };
    Status status = start(source, context, saved, err);
    if (status == OK) {
        *out = &source->base;
    } else {
        error_context(err, "%s", table->name);
        close_source(&source->base);
    }
    return status;
}

static Status configure(Arena *arena, const TableSpec *spec, TableFacts *out, Error *err) {
    (void)arena;
    const ArrowTable *table = spec->context;
    if (!type_equal(spec->row, table->row))
        return error_set(err, ERR_SQL, spec->span, "the columns of %s cannot be altered",
                         table->name);
    *out = (TableFacts){.config = table,
                        .identity = table->name,
                        .unbounded = table->given.unbounded,
                        .may_end = true};
    return OK;
}

const Connector arrow_connector = {
    .name = "arrow", .configure = configure, .open_source = open_source};
