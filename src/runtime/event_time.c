#include "runtime/event_time.h"

#include "base/clock.h"
#include "base/stopwatch.h"
#include "operator/diversion.h"
#include "operator/watermark_generator.h"
#include "operator/watermarker.h"
#include "runtime/epoch_unit.h"
#include "runtime/row_words.h"

enum { TIMER_WITHOUT_INTERVAL_MS = 200 };

static bool is_periodic(const EventTime *event_time) {
    return event_time->scan->scan.table.facts.periodic_watermarks;
}

static int64_t add_saturating(int64_t a, int64_t b) {
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

EventTime *event_time_new(const PlanNode *scan, const Settings *settings, const Source *source,
                          Operator *head, const Reporter *reporter, Str saved) {
    const WatermarkSpec *spec = scan->scan.watermark;
    int64_t interval_ms = settings->watermark_interval_ms;
    int64_t now_ms = clock_steady_ms();
    EventTime *event_time = NEW(EventTime);
    *event_time = (EventTime){
        .scan = scan,
        .reporter = reporter,
        .head = head,
        .zone = settings->rules.zone,
        .splits = {.source = source, .idle_timeout_ms = spec->idle_timeout_ms},
        .interval_ms = interval_ms ? interval_ms : TIMER_WITHOUT_INTERVAL_MS,
        .causes = {.scan = scan, .zone = settings->rules.zone},
    };
    event_time->time = program_compile(&event_time->splits.arena, &spec->time, 1);
    event_time->watermark = program_compile(&event_time->splits.arena, &spec->watermark, 1);
    event_time->timer_at_ms = now_ms + event_time->interval_ms;
    if (spec->strategy == WATERMARK_ON_PERIODIC && interval_ms)
        event_time->step_ms = is_periodic(event_time) ? INT64_MAX : interval_ms;
    /* Flink's generator for files counts from 1970, and so sends nothing for earlier times. */
    event_time->due = event_time->floor = is_periodic(event_time) ? WATERMARK_NONE : 0;
    if (spec->passes_silent_splits && !spec->idle_timeout_ms)
        event_time->splits.idle_timeout_ms = WATERMARK_PATIENCE_MS;
    watermarks_follow_splits(&event_time->splits, now_ms);
    if (saved.size) {
        Reader reader = {.rest = saved};
        int64_t due = reader_int(&reader);
        event_time->due = MAX(event_time->due, due);
        watermarks_restore(&event_time->splits, &reader);
    }
    return event_time;
}

void event_time_free(EventTime *event_time) {
    if (!event_time) return;
    arena_free(&event_time->scratch);
    arena_free(&event_time->part);
    arena_free(&event_time->causes.arena);
    arena_free(&event_time->splits.arena);
    free(event_time);
}

void event_time_save(const EventTime *event_time, Buffer *out) {
    buffer_put_int(out, event_time->due);
    watermarks_save(&event_time->splits, out);
}

static bool is_pending(const EventTime *event_time) {
    return event_time->due > MAX(event_time->floor, event_time->head->watermark);
}

static Status send_due(EventTime *event_time, Error *err) {
    return is_pending(event_time) ? operator_watermark(event_time->head, 0, event_time->due, err)
                                  : OK;
}

Status event_time_start(EventTime *event_time, Error *err) {
    return send_due(event_time, err);
}

/* Nothing for a time that is a plain column. */
static void write_why_null(Buffer *out, const EventTime *event_time, const Batch *batch,
                           size_t row) {
    const Expr *time = event_time->scan->scan.watermark->time;
    if (time->kind == EXPR_COLUMN) return;
    Buffer inputs = {0};
    write_read_columns(&inputs, time, event_time->scan->type, batch, row);
    buffer_add(out, STR(": "));
    expr_write(out, time, event_time->scan->type);
    buffer_printf(out, " gives NULL%s%s", inputs.size ? " where " : "", buffer_cstr(&inputs));
    buffer_free(&inputs);
}

static const char NULL_TIME_FIX[] =
    "give TO_TIMESTAMP the pattern that the text has, which is 'yyyy-MM-dd HH:mm:ss' unless you "
    "give one; or declare the time as a computed column with a default from COALESCE";

static Status refuse_null_time(const EventTime *event_time, const Batch *batch, size_t row,
                               Error *err) {
    const WatermarkSpec *spec = event_time->scan->scan.watermark;
    Buffer cause = {0};
    write_why_null(&cause, event_time, batch, row);
    error_describe(err, ERR_DATA, spec->time->span, "%s: the event time `%s` is NULL%s",
                   batch_place(batch, row).text, spec->column, buffer_cstr(&cause));
    error_hint(err, "every row needs a time: %s", NULL_TIME_FIX);
    buffer_free(&cause);
    return ERR_DATA;
}

/* From Kafka a row passes without a time. If a step that needs one then fails on that record, only
 * the source can say why it has none. */
static COLD Status explain_null_time(const EventTime *event_time, const Batch *batch, Error *err) {
    const WatermarkSpec *spec = event_time->scan->scan.watermark;
    if (err->status != ERR_DATA || !is_periodic(event_time) || spec->time->kind == EXPR_COLUMN ||
        !event_time->head->lateness_grain_ms)
        return err->status;
    for (size_t row = 0; row < batch->rows; row++) {
        if (column_is_valid(&batch->columns[batch->column_count - 1], row)) continue;
        Place place = batch_place(batch, row);
        size_t size = strlen(place.text);
        if (strncmp(err->message, place.text, size) != 0 || err->message[size] != ':') continue;
        Error failure = *err;
        Buffer cause = {0};
        write_why_null(&cause, event_time, batch, row);
        error_describe(err, ERR_DATA, failure.span, "%s%s", failure.message, buffer_cstr(&cause));
        error_hint(err, "leave such rows out with WHERE `%s` IS NOT NULL; or %s", spec->column,
                   NULL_TIME_FIX);
        buffer_free(&cause);
        break;
    }
    return ERR_DATA;
}

static Status push_rows(EventTime *event_time, const Batch *batch, size_t start, size_t end,
                        Error *err) {
    if (end - start == batch->rows) return operator_push(event_time->head, 0, batch, err);
    Arena *arena = &event_time->part;
    arena_reset(arena);
    Batch part = batch_take(arena, batch, NULL, selection_of_range(arena, start, end - start));
    return operator_push(event_time->head, 0, &part, err);
}

/* No row after this time is affected by the due watermark. */
static int64_t affected_until(const EventTime *event_time) {
    if (event_time->head->needs_every_watermark) return INT64_MAX;
    int64_t grain = event_time->head->lateness_grain_ms;
    if (!grain) return INT64_MIN;
    int64_t next = add_saturating(event_time->due, 1);
    return grain == 1 ? next : next - floor_mod(next, grain) - 1;
}

/* Walks the rows in order, as Flink's generator does, and pushes them in as few parts as it can. */
static Status push_stepping(EventTime *event_time, SplitClock *clock, int64_t others,
                            const Batch *batch, size_t rows, const Column *watermarks, Error *err) {
    const Column *time_column = &batch->columns[batch->column_count - 1];
    const int64_t *times = time_column->values;
    const int64_t *values = watermarks->values;
    const uint64_t *validity = watermarks->validity;
    int64_t highest = clock->watermark;
    int64_t trigger = add_saturating(event_time->due, event_time->step_ms);
    int64_t affected = INT64_MIN;
    size_t start = 0;
    for (size_t row = 0; row < rows; row++) {
        if (UNLIKELY(times[row] <= affected) && column_is_valid(time_column, row)) {
            TRY(push_rows(event_time, batch, start, row, err));
            TRY(send_due(event_time, err));
            affected = INT64_MIN;
            start = row;
        }
        if (bitmap_get(validity, row)) highest = MAX(highest, values[row]);
        if (UNLIKELY(highest > trigger) && others > trigger) {
            event_time->due = MIN(highest, others);
            trigger = add_saturating(event_time->due, event_time->step_ms);
            affected = affected_until(event_time);
        }
    }
    clock->watermark = highest;
    TRY(push_rows(event_time, batch, start, rows, err));
    return send_due(event_time, err);
}

VECTORISED static int64_t highest_of(const int64_t *values, size_t count, int64_t highest) {
    for (size_t i = 0; i < count; i++) highest = MAX(highest, values[i]);
    return highest;
}

static size_t first_null(const Column *column) {
    if (bitmap_all(column->validity, column->rows)) return column->rows;
    size_t row = 0;
    while (column_is_valid(column, row)) row++;
    return row;
}

/* Adds the time attribute as a last column, and computes each row's watermark. */
static Status stamp(EventTime *event_time, const Batch *in, Batch *out, Column *watermarks,
                    Error *err) {
    Arena *scratch = &event_time->scratch;
    arena_reset(scratch);
    Column *columns = ARENA_ARRAY(scratch, Column, in->column_count + 1);
    Operator *head = event_time->head;
    *out = *in;
    TRY(evaluate_or_drop(head, event_time->time, out, scratch, &columns[in->column_count], err));
    if (in->column_count) memcpy(columns, out->columns, in->column_count * sizeof *columns);
    out->columns = columns;
    out->column_count++;
    Letterbox *box = letterbox_of(head, out);
    if (box && (!is_periodic(event_time) || head->lateness_grain_ms))
        TRY(divert_nulls(box, out, in->column_count, "the event time is NULL", scratch, err));
    TRY(evaluate_or_drop(head, event_time->watermark, out, scratch, watermarks, err));
    if (bitmap_all(watermarks->validity, out->rows)) watermarks->validity = NULL;
    return OK;
}

static void *generator_state(EventTime *event_time, size_t split) {
    SplitClock *clock = &event_time->splits.clocks.items[split];
    size_t size = event_time->scan->scan.watermark->generator->state_size;
    if (!clock->generator_state)
        clock->generator_state = arena_zeroed(&event_time->splits.arena, size);
    return clock->generator_state;
}

/* Where a program makes the watermarks, what `stamp` gave is only what its generator is shown. */
static Status show_generator(EventTime *event_time, const Split *split, const Batch *batch,
                             Column *watermarks, Error *err) {
    const WatermarkGenerator *generator = event_time->scan->scan.watermark->generator;
    if (!generator) return OK;
    Status status =
        generator->see(generator, generator_state(event_time, split->index),
                       event_time->step_ms != INT64_MAX, &event_time->scratch, watermarks, err);
    return status == OK ? OK : batch_locate_error(batch, err);
}

static void ask_generator(EventTime *event_time) {
    const WatermarkGenerator *generator = event_time->scan->scan.watermark->generator;
    Watermarks *splits = &event_time->splits;
    for (size_t i = splits->first_open; generator && i < splits->clocks.count; i++) {
        if (splits->source->splits.items[i]->finished) continue;
        int64_t watermark = generator->ask(generator, generator_state(event_time, i));
        splits->clocks.items[i].watermark = MAX(splits->clocks.items[i].watermark, watermark);
    }
}

static void note_delay(EventTime *event_time, const Column *times, const Column *watermarks) {
    if (column_is_valid(times, 0) && column_is_valid(watermarks, 0))
        event_time->delay_ms = *COLUMN_VALUES(int64_t, times) - *COLUMN_VALUES(int64_t, watermarks);
}

static Status push_stamped(EventTime *event_time, const Split *split, const Batch *batch,
                           const Column *watermarks, Error *err) {
    SplitClock *clock = &event_time->splits.clocks.items[split->index];
    if (event_time->step_ms == INT64_MAX && !watermarks->validity) {
        clock->watermark = highest_of(watermarks->values, batch->rows, clock->watermark);
        return operator_push(event_time->head, 0, batch, err);
    }
    size_t rows = is_periodic(event_time) ? batch->rows
                                          : first_null(&batch->columns[batch->column_count - 1]);
    int64_t others = event_time->step_ms == INT64_MAX
                         ? WATERMARK_NONE
                         : watermarks_combine(&event_time->splits, split).slowest;
    TRY(push_stepping(event_time, clock, others, batch, rows, watermarks, err));
    return rows == batch->rows ? OK : refuse_null_time(event_time, batch, rows, err);
}

static Status stamp_and_push(EventTime *event_time, const Split *split, const Batch *in,
                             bool was_idle, Error *err) {
    Batch batch;
    Column watermarks;
    uint64_t began_ns = clock_steady_ns();
    TRY(stamp(event_time, in, &batch, &watermarks, err));
    event_time->head->busy_ns += clock_steady_ns() - began_ns;
    if (!batch.rows) return OK;
    TRY(show_generator(event_time, split, &batch, &watermarks, err));
    note_delay(event_time, &batch.columns[in->column_count], &watermarks);
    const SplitClock *clock = &event_time->splits.clocks.items[split->index];
    SplitStep step = {&batch, &watermarks, clock->watermark, .sent = event_time->head->watermark,
                      .was_idle = was_idle};
    if (push_stamped(event_time, split, &batch, &watermarks, err) != OK)
        return explain_null_time(event_time, &batch, err);
    step.after = clock->watermark;
    late_causes_watch(&event_time->causes, &step);
    return OK;
}

Status event_time_push(EventTime *event_time, const Split *split, const Batch *in, int64_t now_ms,
                       Error *err) {
    watermarks_follow_splits(&event_time->splits, now_ms);
    if (!in->rows) return OK;
    SplitClock *clock = &event_time->splits.clocks.items[split->index];
    clock->active_at_ms = now_ms;
    bool was_idle = clock->idle;
    clock->idle = false;
    if (UNLIKELY(!event_time->checked_unit))
        event_time->checked_unit =
            epoch_unit_check(event_time->scan->scan.watermark->time, event_time->scan->type, in,
                             event_time->reporter);
    TRY(operator_idle(event_time->head, 0, false, err));
    return stamp_and_push(event_time, split, in, was_idle, err);
}

Status event_time_tick(EventTime *event_time, int64_t now_ms, bool quiet, Error *err) {
    /* A file that is being read goes by its rows alone, so that its results are repeatable. */
    if (now_ms < event_time->timer_at_ms || !(quiet || is_periodic(event_time))) return OK;
    event_time->timer_at_ms = now_ms + event_time->interval_ms;
    watermarks_follow_splits(&event_time->splits, now_ms);
    watermarks_mark_idle_splits(&event_time->splits, now_ms);
    ask_generator(event_time);
    CombinedWatermark combined = watermarks_combine(&event_time->splits, NULL);
    int64_t watermark = combined_watermark(&combined);
    /* With no split open there is none to go by; only the source can say that it has ended. */
    if (watermark != WATERMARK_END) event_time->due = MAX(event_time->due, watermark);
    TRY(send_due(event_time, err));
    bool may_idle = event_time->scan->scan.watermark->idle_timeout_ms != 0;
    return operator_idle(event_time->head, 0, may_idle && combined_is_idle(&combined), err);
}
