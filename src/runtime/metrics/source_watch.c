#include "runtime/metrics/source_watch.h"

#include "operator/dead_letters.h"

enum { MOST_LISTED_SPLITS = 1024 };

/* NOLINTBEGIN(misc-redundant-expression): that each pair is the same is the point. */
static_assert(EXTENT_UNKNOWN == WEIR_UNKNOWN && WATERMARK_NONE == WEIR_WATERMARK_NONE &&
                  WATERMARK_END == WEIR_WATERMARK_END,
              "these are published as they are");
/* NOLINTEND(misc-redundant-expression) */

SourceWatch source_watch_new(const PlanNode *node, Delays *of_job) {
    return (SourceWatch){.node = node, .delays = delays_new(of_job)};
}

static void free_splits(SplitWatch *splits, size_t count) {
    for (size_t i = 0; i < count; i++) delays_free(splits[i].delays);
}

void source_watch_free(SourceWatch *watch) {
    free_splits(watch->splits.items, watch->splits.count);
    delays_free(watch->delays);
    arena_free(&watch->arena);
}

static Extent extent_of(const SourceWatch *watch, const Split *split) {
    Source *source = watch->open->source;
    return source->measure ? source->measure(source, split)
                           : (Extent){EXTENT_UNKNOWN, EXTENT_UNKNOWN, EXTENT_UNKNOWN};
}

void source_watch_follow(SourceWatch *watch, int64_t now_ms) {
    const Source *source = watch->open->source;
    while (watch->splits.count < source->splits.count) {
        const Split *split = source->splits.items[watch->splits.count];
        LIST_PUSH(&watch->arena, &watch->splits,
                  (SplitWatch){.name = arena_cstr(&watch->arena, str_of(split->origin.name)),
                               .rows_at_ms = now_ms,
                               .first = extent_of(watch, split).next,
                               .last_position = INT64_MIN});
    }
}

/* Splits mostly keep their order, so the search goes on from the last match. */
static void carry_over(SourceWatch *watch, SplitWatch *before, size_t before_count) {
    size_t count = watch->splits.count, at = 0;
    for (SplitWatch *old = before; old < before + before_count; old++) {
        for (size_t tried = 0; old->rows && tried < count; tried++, at = (at + 1) % count) {
            SplitWatch *split = &watch->splits.items[at];
            if (strcmp(split->name, old->name) != 0) continue;
            split->rows = old->rows;
            split->first = MIN(split->first, old->first);
            split->delays = old->delays;
            old->delays = NULL;
            break;
        }
    }
}

void source_watch_attach(SourceWatch *watch, const PipelineSource *source, int64_t now_ms) {
    SourceWatch before = *watch;
    watch->open = source;
    watch->rows_at_ms = now_ms;
    watch->arena = (Arena){0};
    memset(&watch->splits, 0, sizeof watch->splits);
    source_watch_follow(watch, now_ms);
    carry_over(watch, before.splits.items, before.splits.count);
    free_splits(before.splits.items, before.splits.count);
    arena_free(&before.arena);
}

static SourceCounts counts_of(const SourceWatch *watch) {
    SourceCounts counts = watch->earlier;
    if (!watch->open) return counts;
    for (size_t i = 0; i < RECORD_COUNT_KINDS; i++)
        counts.of[i] += watch->open->source->counts.of[i];
    const uint64_t *letters = dead_letter_counts(watch->open->head);
    if (letters) counts.diverted_rows += letters[LETTER_EXPRESSION] + letters[LETTER_LATE];
    return counts;
}

void source_watch_detach(SourceWatch *watch) {
    watch->earlier = counts_of(watch);
    /* A finished file is not met again, so it is not worth a search after a restart. */
    for (size_t i = 0; i < watch->splits.count; i++)
        if (watch->open->source->splits.items[i]->finished) watch->splits.items[i].rows = 0;
    watch->open = NULL;
}

VECTORISED static size_t count_changes(const int64_t *values, size_t count) {
    size_t changes = 0;
    for (size_t i = 1; i < count; i++) changes += values[i] != values[i - 1];
    return changes;
}

/* The rows of one record, such as the two of an update, have one position. */
static size_t count_records(SplitWatch *split, const Batch *batch) {
    if (!batch->positions) return batch->rows;
    size_t records = (batch->positions[0] != split->last_position) +
                     count_changes(batch->positions, batch->rows);
    split->last_position = batch->positions[batch->rows - 1];
    return records;
}

void source_watch_count(SourceWatch *watch, Deliveries *deliveries, const Polled *polled,
                        int64_t now_ms) {
    source_watch_follow(watch, now_ms);
    SplitWatch unlisted = {0}; /* That of VALUES. */
    SplitWatch *split =
        watch->splits.count ? &watch->splits.items[polled->split->index] : &unlisted;
    watch->dead_letters += polled->rejected.count;
    if (polled->stamps.records && split != &unlisted) {
        if (!split->delays) split->delays = delays_new(watch->delays);
        deliveries_expect(deliveries, split->delays, &polled->stamps);
    }
    if (!polled->batch.rows) return;
    watch->rows += polled->batch.rows;
    split->rows += polled->batch.rows;
    watch->rows_at_ms = split->rows_at_ms = now_ms;
    watch->records_with_rows += count_records(split, &polled->batch);
}

static int64_t lag_of(Extent extent) {
    if (extent.next == EXTENT_UNKNOWN || extent.end == EXTENT_UNKNOWN) return WEIR_UNKNOWN;
    int64_t end = extent.stop == EXTENT_UNKNOWN ? extent.end : MIN(extent.end, extent.stop);
    return MAX(end - extent.next, 0);
}

static void add_extent(weir_source_metrics *sum, const SplitWatch *split, Extent extent) {
    weir_progress *progress = &sum->progress;
    int64_t lag = lag_of(extent);
    sum->lag = lag == WEIR_UNKNOWN || sum->lag == WEIR_UNKNOWN ? WEIR_UNKNOWN : sum->lag + lag;
    int64_t done = MAX(extent.next - split->first, 0);
    progress->done += done;
    if (extent.stop == EXTENT_UNKNOWN) progress->total = WEIR_UNKNOWN;
    if (progress->total != WEIR_UNKNOWN) progress->total += MAX(extent.stop - split->first, done);
}

static weir_split_metrics read_split(const SourceWatch *watch, const Split *split, Extent extent,
                                     Arena *arena, int64_t now_ms) {
    const SplitWatch *own = &watch->splits.items[split->index];
    const EventTime *event_time = watch->open->event_time;
    SplitClock clock = {.watermark = WATERMARK_NONE};
    if (event_time && split->index < event_time->splits.clocks.count)
        clock = event_time->splits.clocks.items[split->index];
    return (weir_split_metrics){
        .name = arena_cstr(arena, str_of(own->name)),
        .unit = watch->open->source->unit ? watch->open->source->unit : "",
        .position = extent.next,
        .lag = lag_of(extent),
        .rows = own->rows,
        .watermark = clock.watermark,
        .silent_ms = now_ms - own->rows_at_ms,
        .idle = clock.idle,
        .paused = split->paused,
        .finished = split->finished,
        .delays = delays_read(own->delays, now_ms),
    };
}

static void read_splits(const SourceWatch *watch, Arena *arena, int64_t now_ms,
                        weir_source_metrics *out) {
    const Source *source = watch->open->source;
    size_t count = watch->splits.count, room = MIN(count, MOST_LISTED_SPLITS), open = 0;
    for (size_t i = 0; i < count; i++) open += !source->splits.items[i]->finished;
    const EventTime *event_time = watch->open->event_time;
    const Split *slowest =
        event_time && open > 1 ? watermarks_slowest_split(&event_time->splits) : NULL;
    weir_split_metrics *listed = ARENA_ARRAY(arena, weir_split_metrics, room);
    out->splits = listed;
    out->lag = 0;
    out->progress = (weir_progress){source->unit ? source->unit : "", 0, 0};
    for (size_t i = 0; i < count; i++) {
        const Split *split = source->splits.items[i];
        Extent extent = extent_of(watch, split);
        add_extent(out, &watch->splits.items[i], extent);
        if (out->split_count == room || (split->finished && out->splits_left_out < count - room)) {
            out->splits_left_out++;
            continue;
        }
        listed[out->split_count] = read_split(watch, split, extent, arena, now_ms);
        listed[out->split_count++].holds_watermark = split == slowest;
    }
}

weir_source_metrics source_watch_read(const SourceWatch *watch, Arena *arena, int64_t now_ms) {
    const PlanTable *table = plan_node_table(watch->node);
    SourceCounts counts = counts_of(watch);
    weir_source_metrics out = {
        .table = table ? arena_cstr(arena, str_of(table->name)) : "VALUES",
        .connector = table ? arena_cstr(arena, str_of(table->connector->name)) : "",
        .operator_index = watch->node->index,
        .skipped = counts.of[RECORDS_SKIPPED],
        .tombstones = counts.of[RECORDS_TOMBSTONES],
        .dead_letters = watch->dead_letters,
        .rows = watch->rows,
        .nulled = counts.of[VALUES_NULLED],
        .diverted_rows = counts.diverted_rows,
        .progress = {"", 0, WEIR_UNKNOWN},
        .lag = WEIR_UNKNOWN,
        .delays = delays_read(watch->delays, now_ms),
    };
    uint64_t known = watch->records_with_rows + out.skipped + out.tombstones + out.dead_letters;
    out.records = MAX(counts.of[RECORDS_READ], known);
    out.empty = out.records - known;
    if (watch->open) read_splits(watch, arena, now_ms, &out);
    if (!table)
        out.progress =
            (weir_progress){"rows", (int64_t)watch->rows, (int64_t)watch->node->values.rows};
    if (table && table->facts.unbounded) out.progress.total = WEIR_UNKNOWN;
    return out;
}
