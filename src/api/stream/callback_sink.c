/* callback_sink.c: the end of a stream that is a program's own code. */
#include "api/stream/caller.h"
#include "connector/sink.h"

typedef struct {
    CallSpec call;
    weir_callback_sink callbacks;
    const char *identity;
} CallbackConfig;

typedef struct {
    Sink base;
    const CallbackConfig *config;
    weir_rows rows;
    bool unflushed;
} CallbackSink;

static Status write_rows(Sink *base, const Batch *in, Error *err) {
    CallbackSink *sink = (CallbackSink *)base;
    const CallSpec *call = &sink->config->call;
    const weir_callback_sink *callbacks = &sink->config->callbacks;
    weir_rows *rows = &sink->rows;
    Batch visible = *in;
    visible.column_count -= call->timed_input;
    rows_lend(rows, &call->input, &visible, err);
    if (call->timed_input) rows->columns->times = &in->columns[visible.column_count];
    sink->unflushed = true;
    if (callbacks->batch) {
        weir_status returned = callbacks->batch(callbacks->context, rows);
        return rows_failed(rows, returned) ? rows_batch_failure(rows, returned, call->who) : OK;
    }
    for (size_t row = 0; row < in->rows; row++) {
        weir_status returned = callbacks->row(callbacks->context, (weir_row){rows->columns, row});
        if (!rows_failed(rows, returned)) continue;
        Status status = rows_failure(rows, returned, call->who);
        error_at_row(err, row);
        return status;
    }
    return OK;
}

static Status flush(Sink *base, Error *err) {
    CallbackSink *sink = (CallbackSink *)base;
    const weir_callback_sink *callbacks = &sink->config->callbacks;
    if (!sink->unflushed || !callbacks->flush) return OK;
    sink->unflushed = false;
    weir_rows *rows = &sink->rows;
    rows_lend(rows, &sink->config->call.input, NULL, err);
    weir_status returned = callbacks->flush(callbacks->context, out_for_failure(rows, rows->lent));
    if (!rows_failed(rows, returned)) return OK;
    return rows_failure(rows, WEIR_ERROR_IO, sink->config->call.who);
}

static Status prepare(Sink *base, const Barrier *barrier, Buffer *saved, Error *err) {
    (void)barrier;
    (void)saved;
    return flush(base, err);
}

static void close_sink(Sink *base) {
    rows_end_result(&((CallbackSink *)base)->rows);
    free(base);
}

static Status open_sink(const void *config, const ConnectorContext *context, Sink **out,
                        Error *err) {
    (void)context;
    (void)err;
    CallbackSink *sink = NEW(CallbackSink);
    sink->base =
        (Sink){.write = write_rows, .idle = flush, .prepare = prepare, .close = close_sink};
    sink->config = config;
    *out = &sink->base;
    return OK;
}

static Status configure(Arena *arena, const TableSpec *table, TableFacts *out, Error *err) {
    (void)arena;
    (void)err;
    const CallbackConfig *config = table->context;
    *out =
        (TableFacts){.config = config, .identity = config->identity, .changes = FLOW_RETRACTIONS};
    return OK;
}

static Status add_callback(const Step *step, const weir_stream *stream,
                           const weir_callback_sink *sink) {
    static const Connector connector = {
        .name = "callback", .configure = configure, .open_sink = open_sink};
    TRY(STEP_REQUIRE(step, sink, "the sink"));
    TRY(step_require_one(step, !!sink->row + !!sink->batch, ".row and .batch"));
    CallbackConfig config = {
        .call = call_spec(step, stream, NULL),
        .callbacks = *sink,
        .identity =
            sink->name ? arena_printf(step->arena, "the callback %s", sink->name) : "a callback",
    };
    Relation rows = stream->handle.relation;
    CatalogEntry *entry;
    TRY(step_entry(step, sink->name ? sink->name : "callback", step_table_of(step, rows.type),
                   &entry));
    entry->connector = &connector;
    entry->context = arena_copy(step->arena, &config, sizeof config);
    return step_write(step, entry, rows);
}

weir_status weir_to_callback(weir_stream *stream, const weir_callback_sink *sink) {
    Step step = step_on(stream, HANDLE_STREAM, __func__);
    if (step.live) step_end(&step, add_callback(&step, stream, sink));
    return step_status(&step);
}
