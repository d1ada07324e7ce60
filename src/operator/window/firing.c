#include "operator/window/firing.h"

#include "base/clock.h"

#include <inttypes.h>

#define BEFORE_ALL_WINDOWS (-2 * WINDOW_TIME_LIMIT)
#define AFTER_ALL_WINDOWS (2 * WINDOW_TIME_LIMIT)

Status firing_flush(WindowOperator *op, Error *err) {
    Operator *base = &op->base;
    Results *results = &op->results;
    if (results->count) {
        Batch out = {.rows = results->count, .column_count = base->context.output->field_count};
        Column *columns = ARENA_ARRAY(&base->scratch, Column, out.column_count);
        TRY(op->steps->make_columns(op, columns, err));
        clock_window_columns(base, &op->clock, results->starts, results->ends, out.rows, columns);
        out.columns = columns;
        out.changes = results->changes;
        TRY(operator_emit(base, &out, err));
    }
    op->steps->free_spent(op);
    results->count = op->spent.size = 0;
    arena_reset(&base->scratch);
    return OK;
}

Status firing_aggregate_columns(WindowOperator *op, Column *columns, Error *err) {
    Arena *scratch = &op->base.scratch;
    const Results *results = &op->results;
    const Column *keys = row_decode(scratch, &op->key, results->keys, results->count);
    memcpy(columns, keys, (op->key.field_count - op->key_ends_in_start) * sizeof *columns);
    if (op->key_ends_in_start)
        memcpy(results->starts, keys[op->key.field_count - 1].values,
               results->count * sizeof *results->starts);
    return accumulators_emit(scratch, op->heap, &op->accumulators, results->values, results->count,
                             columns, err);
}

static void set_closed_until(WindowOperator *op, int64_t wall) {
    HEAP_EDIT(FiringRoot, op->heap, HEAP_ROOT)->closed_until = wall;
}

static Status fire_until(WindowOperator *op, int64_t wall, Error *err) {
    for (int64_t end; (end = op->steps->next_end(op)) <= wall;) {
        TRY(op->steps->fire(op, end, err));
        set_closed_until(op, MAX(end, firing_closed_until(op)));
    }
    if (wall > firing_closed_until(op)) set_closed_until(op, wall);
    return firing_flush(op, err);
}

static void set_alarm(WindowOperator *op, int64_t now) {
    int64_t end = op->steps->next_end(op);
    op->base.alarm_ms = end == INT64_MAX ? NO_ALARM : clock_alarm(&op->clock, now, end);
}

static Status firing_push(Operator *base, size_t input, const Batch *in, Error *err) {
    (void)input;
    WindowOperator *op = (WindowOperator *)base;
    TRY(op->steps->add_rows(op, in, err));
    TRY(accumulators_check(&op->accumulators, err));
    if (!op->window.processing_time) return OK;
    int64_t before =
        base->alarm_ms; /* If it is due already, a flood of rows must not put it off. */
    set_alarm(op, clock_wall_ms());
    base->alarm_ms = MIN(base->alarm_ms, before);
    return OK;
}

static Status firing_finish(Operator *base, Error *err) {
    return fire_until((WindowOperator *)base, AFTER_ALL_WINDOWS, err);
}

static Status firing_advance(Operator *base, Error *err) {
    WindowOperator *op = (WindowOperator *)base;
    if (op->window.processing_time || base->watermark <= BEFORE_ALL_WINDOWS) return OK;
    if (base->watermark >= AFTER_ALL_WINDOWS) return firing_finish(base, err);
    return fire_until(op, clock_earliest_wall(&op->clock, base->watermark + 1), err);
}

static Status firing_alarm(Operator *base, int64_t now_ms, Error *err) {
    WindowOperator *op = (WindowOperator *)base;
    TRY(fire_until(op, clock_earliest_wall(&op->clock, now_ms), err));
    set_alarm(op, now_ms);
    return OK;
}

static void firing_cut(Operator *base, const KeyCut *cut) {
    WindowOperator *op = (WindowOperator *)base;
    op->steps->cut(op, cut);
}

static void firing_close(Operator *base) {
    WindowOperator *op = (WindowOperator *)base;
    late_report_total(base);
    buffer_free(&op->spent);
    buffer_free(&op->work);
}

static void firing_measure(Operator *base, OperatorFigures *sum) {
    WindowOperator *op = (WindowOperator *)base;
    const WindowSpec *window = &op->window;
    int64_t end = op->steps->next_end(op);
    if (window->processing_time || end == INT64_MAX) return;
    if (sum->has_open_window && sum->window.end <= end) return;
    sum->has_open_window = true;
    sum->window = (OpenWindow){
        .start = window->kind == WINDOW_SESSION ? end : grid_start_of(window, end),
        .end = end,
        .due = (op->clock.zone ? zone_to_instant(op->clock.zone, &op->clock.cache, end) : end) - 1,
    };
}

void firing_drop_late(WindowOperator *op, const Batch *in, size_t row, int64_t time) {
    late_drop(&op->base, &op->late, in, row, firing_closed_until(op) - 1 - time);
}

Status firing_row_times(WindowOperator *op, const Batch *in, RowTimes *out, Error *err) {
    TRY(clock_row_times(&op->base.scratch, &op->clock, &op->window, in, out, err));
    int64_t closed_until = firing_closed_until(op);
    if (op->window.processing_time && out->times[0] < closed_until) {
        /* The system's clock was set back. That makes no row late. */
        int64_t *times = arena_alloc(&op->base.scratch, in->rows * sizeof *times);
        for (size_t row = 0; row < in->rows; row++) times[row] = closed_until;
        out->times = times;
    }
    return OK;
}

const Str *firing_row_keys(WindowOperator *op, const Batch *in, Selection rows) {
    Column *columns = ARENA_ARRAY(&op->base.scratch, Column, op->key.field_count);
    for (size_t i = 0; i < op->key.field_count; i++) columns[i] = in->columns[op->key_columns[i]];
    return row_encode(&op->base.scratch, &op->key, columns, rows);
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b ? common_divisor(b, a % b) : llabs(a);
}

static int64_t lateness_grain(const WindowOperator *op) {
    enum { ZONE_GRAIN_MS = 15 * 60 * 1000 };
    const WindowSpec *window = &op->window;
    if (window->processing_time) return 0;
    if (window->kind == WINDOW_SESSION) return 1;
    int64_t grain =
        common_divisor(common_divisor(window->size_ms, window->slide_ms), window->offset_ms);
    if (!op->clock.zone) return grain;
    /* Such a zone as +05:50 is legal too. */
    int64_t offset =
        zone_is_fixed(op->clock.zone) ? zone_range_of_instant(op->clock.zone, 0).offset : 0;
    return common_divisor(common_divisor(grain, ZONE_GRAIN_MS), offset);
}

static const OperatorType FIRING_TYPE = {.push = firing_push,
                                         .advance = firing_advance,
                                         .alarm = firing_alarm,
                                         .finish = firing_finish,
                                         .cut = firing_cut,
                                         .close = firing_close,
                                         .measure = firing_measure};

void *firing_new(const WindowSteps *steps, size_t size, const WindowSpec *window,
                 const OperatorContext *context) {
    WindowOperator *op = operator_new(&FIRING_TYPE, size, context);
    Arena *arena = &op->base.arena;
    op->steps = steps;
    op->window = *window;
    op->late = (LateRows){.time_name = window->time_name, .cause = "its window has closed"};
    op->clock = window_clock(window);
    op->base.lateness_grain_ms = lateness_grain(op);
    op->results = (Results){.values = ARENA_ARRAY(arena, const char *, context->batch_rows),
                            .keys = ARENA_ARRAY(arena, const char *, context->batch_rows),
                            .starts = ARENA_ARRAY(arena, int64_t, context->batch_rows),
                            .ends = ARENA_ARRAY(arena, int64_t, context->batch_rows)};
    return op;
}

void firing_set_key(WindowOperator *op, const size_t *columns, size_t count) {
    const Type **types = ARENA_ARRAY(&op->base.arena, const Type *, count);
    for (size_t i = 0; i < count; i++) types[i] = op->base.context.input->fields[columns[i]].type;
    op->key_columns = columns;
    op->key = row_codec(&op->base.arena, types, count, true);
}

static void write_layout(Buffer *out, const WindowOperator *op, const char *form) {
    static const char *const KINDS[] = {"TUMBLE", "HOP", "CUMULATE", "SESSION"};
    const WindowSpec *window = &op->window;
    buffer_printf(out, "%s of %" PRId64 " ms", KINDS[window->kind], window->size_ms);
    if (window->kind != WINDOW_SESSION)
        buffer_printf(out, " every %" PRId64 " ms from %" PRId64 " ms", window->slide_ms,
                      window->offset_ms);
    if (op->clock.zone) buffer_printf(out, " in %s", zone_name(op->clock.zone));
    buffer_printf(out, ", as %s, by key", form);
    row_codec_write_layout(out, &op->key);
    accumulators_write_layout(out, &op->accumulators);
}

Status firing_start(WindowOperator *op, const char *form, Operator **out, Error *err) {
    const OperatorContext *context = &op->base.context;
    write_layout(&op->work, op, form);
    StateLabel label = {context->state_name, context->state_meaning, buffer_cstr(&op->work)};
    Status status = state_claim(context->state, label, &op->heap, err);
    if (status != OK) {
        err->span = op->window.span;
        operator_free(&op->base);
        return status;
    }
    op->base.state = op->heap;
    /* With no window open, nothing can fire twice, and the watermark will say what is late. */
    if (!op->heap->entries) set_closed_until(op, BEFORE_ALL_WINDOWS);
    if (op->window.processing_time) set_alarm(op, clock_wall_ms());
    *out = &op->base;
    return OK;
}
