#include "api/stream/feed.h"

#include "api/out.h"
#include "api/session.h"
#include "api/stream/stream.h"
#include "connector/program/source.h"

enum { USUAL_CAPACITY = 16 };

static Status read_program_rows(const Step *step, weir_stream *stream, const char *name,
                                const Type *row, ProgramRows rows,
                                const weir_watermarks *watermarks) {
    CatalogEntry *entry;
    TRY(step_entry(step, name, step_table_of(step, row), &entry));
    entry->connector = &program_connector;
    entry->context = arena_copy(step->arena, &rows, sizeof rows);
    return stream_read(step, stream, entry, NULL, watermarks);
}

static Status convert_items(const Step *step, const weir_array_source *source, weir_rows *owner,
                            Batch *out) {
    weir_out *rows = out_begin(owner, step->arena, owner->shape->row, OUT_ONE, source->count);
    weir_status returned = WEIR_OK;
    while (rows->count < source->count) {
        const char *item = (const char *)source->items + rows->count * source->item_size;
        returned = source->to_row(source->context, item, rows);
        out_check_items(rows);
        if (rows_failed(owner, returned)) break;
        out_end_row(rows);
    }
    out->columns = out_finish(rows);
    out->rows = rows->count;
    if (!rows_failed(owner, returned)) return OK;
    return rows_failure(owner, returned, arena_printf(step->arena, "item %zu", rows->count));
}

static Status add_array(const Step *step, weir_stream *stream, const weir_array_source *source) {
    const Type *row;
    TRY(STEP_REQUIRE(step, source, "the source"));
    TRY(step_row_type(step, source->columns, ".columns", &row));
    TRY(STEP_REQUIRE(step, source->to_row, ".to_row"));
    TRY(STEP_REQUIRE(step, source->items || !source->count, ".items"));
    TRY(STEP_REQUIRE(step, source->item_size || !source->count, ".item_size"));
    if (source->count > INT32_MAX)
        return STEP_FAIL(step, "an array may have at most %d items; a feed takes any number",
                         INT32_MAX);
    Batch *batch = ARENA_NEW(step->arena, Batch);
    batch->column_count = row->field_count;
    weir_rows owner = {0};
    ResultShape shape = {.row = row, .rules = step->plan->exprs.rules};
    rows_lend(&owner, &shape, NULL, step->err);
    Status status = convert_items(step, source, &owner, batch);
    rows_end_result(&owner);
    TRY(status);
    return read_program_rows(step, stream, "array", row,
                             (ProgramRows){"the array", "an array", .rows = batch},
                             &source->watermarks);
}

weir_stream *weir_from_array(weir_session *session, const weir_array_source *source) {
    Step step;
    weir_stream *out = source_step(&step, session, __func__);
    if (step.live) step_end(&step, add_array(&step, out, source));
    return out;
}

static const char *feed_name(const Step *step, const weir_feed_source *source) {
    return source->name ? arena_printf(step->arena, "the feed %s", source->name) : "the feed";
}

static Status stream_from_inlet(const Step *step, weir_stream *stream, const Type *row,
                                const weir_feed_source *source, Inlet **inlet) {
    *inlet = inlet_new(step->arena, source->capacity ? source->capacity : USUAL_CAPACITY);
    LIST_PUSH(step->arena, &step->session->chain.feeds, *inlet);
    ProgramRows rows = {feed_name(step, source), .inlet = *inlet};
    /* Only their columns tell the unnamed feeds of different programs apart. */
    rows.identity =
        source->name ? rows.name : arena_printf(step->arena, "a feed of %s", type_name(row).text);
    return read_program_rows(step, stream, source->name ? source->name : "feed", row, rows,
                             &source->watermarks);
}

struct weir_feed {
    Inlet *inlet;
    const char *name;
    ResultShape shape;
    weir_rows owner;
    Error mistake;
    Arena memory; /* Of `out`. */
    weir_out out; /* It stays in place from one send to the next. */
};

static void start_rows(weir_feed *feed) {
    feed->out = *out_begin(&feed->owner, &feed->memory, feed->shape.row, OUT_MANY, feed->out.count);
}

static void free_feed(void *resource) {
    weir_feed *feed = resource;
    arena_free(&feed->memory);
    rows_end_result(&feed->owner);
}

static Status add_feed(const Step *step, weir_stream *stream, const weir_feed_source *source,
                       weir_feed **out) {
    TRY(STEP_REQUIRE(step, source, "the source"));
    TRY(STEP_REQUIRE(step, out, "the place for the feed"));
    weir_feed *feed = ARENA_NEW(step->arena, weir_feed);
    feed->name = feed_name(step, source);
    feed->shape.rules = step->plan->exprs.rules;
    TRY(step_row_type(step, source->columns, ".columns", &feed->shape.row));
    TRY(stream_from_inlet(step, stream, feed->shape.row, source, &feed->inlet));
    rows_lend(&feed->owner, &feed->shape, NULL, &feed->mistake);
    start_rows(feed);
    arena_defer(step->arena, free_feed, feed);
    *out = feed;
    return OK;
}

weir_stream *weir_from_feed(weir_session *session, const weir_feed_source *source,
                            weir_feed **feed) {
    Step step;
    weir_stream *out = source_step(&step, session, __func__);
    if (feed) *feed = NULL;
    if (step.live) step_end(&step, add_feed(&step, out, source, feed));
    return out;
}

weir_out *weir_feed_rows(weir_feed *feed) {
    return feed ? &feed->out : NULL;
}

weir_status weir_feed_send(weir_feed *feed) {
    if (!feed) return WEIR_ERROR_SQL;
    out_end_call(&feed->out, WEIR_OK);
    Batch rows = {.column_count = feed->shape.row->field_count, .columns = out_finish(&feed->out)};
    weir_status status = WEIR_ERROR_DATA;
    if (feed->owner.status == OK) {
        rows.rows = feed->out.count;
        status = inlet_put(feed->inlet, &feed->memory, &rows) ? WEIR_OK : WEIR_ERROR_IO;
    } else {
        Error failure = feed->mistake;
        failure.has_row = false;
        error_context(&failure, "%s", feed->name);
        inlet_end(feed->inlet, &failure);
        arena_reset(&feed->memory);
    }
    start_rows(feed);
    return status;
}

weir_status weir_feed_end(weir_feed *feed) {
    weir_status status = weir_feed_send(feed);
    if (feed) inlet_end(feed->inlet, NULL);
    return status;
}

int64_t weir_feed_position(weir_feed *feed) {
    return feed ? inlet_first_row(feed->inlet) : -1;
}

static bool reads_feed(JobList jobs, const Inlet *inlet) {
    for (size_t i = 0; i < jobs.count; i++) {
        for (size_t k = 0; k < jobs.items[i]->nodes.count; k++) {
            const PlanNode *node = jobs.items[i]->nodes.items[k];
            if (node->kind == &PLAN_SCAN && node->scan.table.connector == &program_connector &&
                ((const ProgramRows *)node->scan.table.facts.config)->inlet == inlet)
                return true;
        }
    }
    return false;
}

FeedList feeds_claim(Arena *arena, FeedList *waiting, JobList jobs) {
    FeedList claimed = {0};
    for (size_t i = waiting->count; i-- > 0;) {
        if (!reads_feed(jobs, waiting->items[i])) continue;
        LIST_PUSH(arena, &claimed, waiting->items[i]);
        waiting->items[i] = waiting->items[--waiting->count];
    }
    return claimed;
}

void feeds_abandon(FeedList *feeds) {
    while (feeds->count) inlet_abandon(feeds->items[--feeds->count]);
}
