#include "connector/program/source.h"

#include "connector/source.h"

enum { SAVED_VERSION = 1 };

typedef struct {
    Source base;
    const ProgramRows *config;
    size_t batch_rows;
    Split split, *splits[1];
    const Batch *current; /* Or NULL. */
    size_t next_in_current;
    int64_t position;
    Arena scratch;
} ProgramSource;

static Batch next_rows(ProgramSource *source) {
    Arena *arena = &source->scratch;
    arena_reset(arena);
    const Batch *all = source->current;
    size_t count = MIN(source->batch_rows, all->rows - source->next_in_current);
    Batch rows = count == all->rows
                     ? *all
                     : batch_take(arena, all, NULL,
                                  selection_of_range(arena, source->next_in_current, count));
    int64_t *positions = arena_alloc(arena, count * sizeof *positions);
    for (size_t i = 0; i < count; i++) positions[i] = source->position++;
    source->next_in_current += count;
    rows.origin = &source->split.origin;
    rows.positions = positions;
    return rows;
}

static bool has_rows(const ProgramSource *source) {
    return source->current && source->next_in_current < source->current->rows;
}

static Status poll(Source *base, Polled *out, Error *err) {
    ProgramSource *source = (ProgramSource *)base;
    Inlet *inlet = source->config->inlet;
    if (inlet && !has_rows(source)) {
        source->next_in_current = 0;
        TRY(inlet_take(inlet, &source->current, &out->ended, err));
    }
    source->split.caught_up = !has_rows(source);
    if (has_rows(source)) out->batch = next_rows(source);
    if (!inlet) out->ended = !has_rows(source);
    source->split.finished = out->ended;
    if (out->batch.rows || out->ended) out->split = &source->split;
    return OK;
}

static void snapshot(Source *base, Buffer *out) {
    buffer_put_int(out, SAVED_VERSION);
    buffer_put_int(out, ((ProgramSource *)base)->position);
}

static void close_source(Source *base) {
    ProgramSource *source = (ProgramSource *)base;
    if (source->config->inlet) inlet_shut(source->config->inlet);
    arena_free(&source->scratch);
    free(source);
}

static Status find_position(const ProgramRows *config, Str saved, int64_t *out, Error *err) {
    Reader reader = {.rest = saved};
    int64_t version = reader_int(&reader);
    *out = reader_int(&reader);
    if (saved.size && (version != SAVED_VERSION || reader.damaged || *out < 0))
        return error_set(err, ERR_DATA, NO_SPAN,
                         "the checkpoint's position in %s is damaged, or in a newer format",
                         config->name);
    if (!config->rows || (size_t)*out <= config->rows->rows) return OK;
    error_describe(err, ERR_SQL, NO_SPAN, "the checkpoint is at row %lld of %s, which has %zu",
                   (long long)*out, config->name, config->rows->rows);
    error_hint(err, "give the same items again, or open the session with .fresh");
    return ERR_SQL;
}

static Status open_source(const void *config, const ConnectorContext *context, const Demand *demand,
                          Str saved, Source **out, Error *err) {
    (void)demand;
    const ProgramRows *rows = config;
    int64_t position;
    TRY(find_position(rows, saved, &position, err));
    if (rows->inlet && !inlet_open(rows->inlet, context->wake_fd, position)) {
        error_describe(err, ERR_IO, NO_SPAN, "%s cannot be read a second time", rows->name);
        error_hint(err, "a feed ends with the first job that runs after it is made; build the job "
                        "again, and send the rows from weir_feed_position on");
        return ERR_IO;
    }
    ProgramSource *source = NEW(ProgramSource);
    *source = (ProgramSource){
        .base = {.splits = {source->splits, 1, 1},
                 .poll = poll,
                 .snapshot = snapshot,
                 .close = close_source},
        .config = rows,
        .batch_rows = context->batch_rows,
        .split.origin = {rows->name, "row"},
        .splits = {&source->split},
        .current = rows->rows,
        .next_in_current = (size_t)position,
        .position = position,
    };
    *out = &source->base;
    return OK;
}

static Status configure(Arena *arena, const TableSpec *table, TableFacts *out, Error *err) {
    (void)arena;
    (void)err;
    const ProgramRows *rows = table->context;
    *out = (TableFacts){.config = rows,
                        .identity = rows->identity,
                        .unbounded = rows->inlet != NULL,
                        .may_end = true};
    return OK;
}

const Connector program_connector = {
    .name = "program", .configure = configure, .open_source = open_source};
