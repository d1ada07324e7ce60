#include "connector/datagen/datagen.h"

#include "base/clock.h"
#include "connector/datagen/config.h"
#include "connector/source.h"

#include <sys/random.h>

enum {
    SNAPSHOT_VERSION = 1,
    TICK_MS = 10,        /* Rows come this far ahead of time, so that they come in batches. */
    MAX_BURST_MS = 1000, /* After a longer stall, the lost time is not made up. */
};

typedef struct {
    Source base;
    const DatagenConfig *config;
    const Demand *demand;
    size_t batch_rows;
    Split split;
    Split *only_split;
    Moment moment;
    double next_row_due_ms; /* On the steady clock. */
    Arena arena;
} DatagenSource;

/* How many rows the rate allows now, up to `wanted`. */
static size_t take_allowance(DatagenSource *source, size_t wanted) {
    double now = (double)clock_steady_ms();
    double ms_per_row = 1000 / (double)source->config->rows_per_second;
    source->next_row_due_ms = MAX(source->next_row_due_ms, now - MAX_BURST_MS);
    if (source->next_row_due_ms > now) return 0;
    double allowed = 1 + (now + TICK_MS - source->next_row_due_ms) / ms_per_row;
    size_t rows = (size_t)MIN(allowed, (double)wanted);
    source->next_row_due_ms += (double)rows * ms_per_row;
    return rows;
}

static Batch make_batch(DatagenSource *source, size_t rows) {
    const DatagenConfig *config = source->config;
    arena_reset(&source->arena);
    source->moment.now_ms = clock_wall_ms();
    Column *columns = ARENA_ARRAY(&source->arena, Column, config->column_count);
    for (size_t i = 0; i < config->column_count; i++)
        if (demand_needed(demand_field(source->demand, i)))
            columns[i] = generator_make(&config->columns[i], &source->moment, rows, &source->arena);
    int64_t *positions = arena_alloc(&source->arena, rows * sizeof *positions);
    for (size_t row = 0; row < rows; row++) positions[row] = ++source->moment.first_row;
    return (Batch){.rows = rows,
                   .column_count = config->column_count,
                   .columns = columns,
                   .origin = &source->split.origin,
                   .positions = positions};
}

static Status datagen_poll(Source *base, Polled *out, Error *err) {
    (void)err;
    DatagenSource *source = (DatagenSource *)base;
    int64_t left = MAX(source->config->row_count - source->moment.first_row, 0);
    size_t wanted = source->split.paused ? 0 : MIN((size_t)left, source->batch_rows);
    size_t rows = take_allowance(source, wanted);
    if (left && !rows) {
        out->wake_at_ms = MAX((int64_t)source->next_row_due_ms, clock_steady_ms()) + 1;
        return OK;
    }
    out->split = &source->split;
    out->batch = make_batch(source, rows);
    out->ended = source->split.finished = rows == (size_t)left;
    return OK;
}

static Extent datagen_measure(Source *base, const Split *split) {
    (void)split;
    const DatagenSource *source = (DatagenSource *)base;
    int64_t count = source->config->row_count;
    return (Extent){source->moment.first_row, EXTENT_UNKNOWN,
                    count == INT64_MAX ? EXTENT_UNKNOWN : count};
}

static void datagen_snapshot(Source *base, Buffer *out) {
    buffer_put_int(out, SNAPSHOT_VERSION);
    buffer_put_int(out, ((DatagenSource *)base)->moment.first_row);
}

static void datagen_close(Source *base) {
    arena_free(&((DatagenSource *)base)->arena);
    free(base);
}

static Status datagen_open(const void *any_config, const ConnectorContext *context,
                           const Demand *demand, Str saved, Source **out, Error *err) {
    const DatagenConfig *config = any_config;
    Moment moment = {.rules = config->rules};
    if (getrandom(&moment.random, sizeof moment.random, 0) < 0)
        return error_system(err, "cannot seed the random numbers");
    Reader reader = {.rest = saved};
    int64_t version = reader_int(&reader);
    moment.first_row = reader_int(&reader);
    if (saved.size && (version != SNAPSHOT_VERSION || reader.damaged))
        return error_set(err, ERR_IO, NO_SPAN, "the saved position of datagen cannot be read");
    DatagenSource *source = NEW(DatagenSource);
    *source = (DatagenSource){
        .base = {.splits = {&source->only_split, 1, 1},
                 .unit = "rows",
                 .measure = datagen_measure,
                 .poll = datagen_poll,
                 .snapshot = datagen_snapshot,
                 .close = datagen_close},
        .config = config,
        .demand = demand,
        .batch_rows = MIN(context->batch_rows, config->batch_rows),
        .split = {.origin = {"datagen", "row"}},
        .only_split = &source->split,
        .moment = moment,
        .next_row_due_ms = (double)clock_steady_ms(),
    };
    *out = &source->base;
    return OK;
}

const Connector datagen_connector = {
    .name = "datagen",
    .doc = "Makes up rows: random values, or sequences that end the table when they run out.",
    .options = datagen_options,
    .configure = datagen_configure,
    .open_source = datagen_open,
};
