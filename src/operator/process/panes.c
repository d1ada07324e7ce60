#include "operator/process/panes.h"

/* In its key's timeline, at its end. The contents follow it. */
typedef struct {
    TimelineNode node;
    int64_t start;
    uint64_t fired;
} Pane;

static Clock clock_of(const PaneOperator *op) {
    return op->spec.window.processing_time ? CLOCK_OF_WALL : CLOCK_OF_EVENTS;
}

/* Whether the watermark has reached a time. The wall clock makes no row late. */
static bool has_passed(const PaneOperator *op, int64_t time) {
    return !op->spec.window.processing_time && time <= op->base.watermark;
}

static bool has_expired(const PaneOperator *op, int64_t end) {
    return has_passed(op, end - 1 + op->spec.lateness_ms);
}

static Timeline *panes_of(PaneOperator *op, Ref entry) {
    return HEAP_EDIT(Timeline, op->keys.heap, keys_value(entry));
}

static Pane *edit_pane(PaneOperator *op, Ref pane) {
    return HEAP_EDIT(Pane, op->keys.heap, pane);
}

static Ref contents_of(Ref pane) {
    return pane + sizeof(Pane);
}

static void free_pane(PaneOperator *op, Ref entry, Ref pane) {
    timeline_unlink(op->keys.heap, panes_of(op, entry), pane);
    heap_free(op->keys.heap, pane, op->pane_size);
}

static Status fire(PaneOperator *op, Ref entry, Ref ref, Error *err) {
    Pane *pane = edit_pane(op, ref);
    int64_t end = pane->node.time;
    pane->fired = true;
    if (op->spec.lateness_ms)
        keys_set_timer(&op->keys, entry, clock_of(op), end - 1 + op->spec.lateness_ms);
    return op->steps->fire(op, (PaneView){entry, contents_of(ref), pane->start, end}, err);
}

/* A row on its way into windows. */
typedef struct {
    const Batch *in;
    size_t row;
    Ref entry;
    int64_t time;
} Arrival;

static Status add_to_pane(PaneOperator *op, const Arrival *arrival, Ref ref, Error *err) {
    TRY(op->steps->add(op, contents_of(ref), arrival->in, arrival->row, err));
    Pane *pane = edit_pane(op, ref);
    if (has_passed(op, pane->node.time - 1)) return fire(op, arrival->entry, ref, err);
    pane->fired = false;
    keys_set_timer(&op->keys, arrival->entry, clock_of(op), pane->node.time - 1);
    return OK;
}

static void drop_late(PaneOperator *op, const Arrival *arrival) {
    late_drop(&op->base, &op->late, arrival->in, arrival->row, op->base.watermark - arrival->time);
}

static Status add_to_grid(PaneOperator *op, const Arrival *arrival, Error *err) {
    const WindowSpec *window = &op->spec.window;
    int64_t first_end = grid_next_end(window, arrival->time);
    int64_t last_end = grid_last_end(window, arrival->time);
    if (first_end <= last_end && has_expired(op, last_end)) drop_late(op, arrival);
    /* Flink goes from the latest window to the earliest. */
    for (int64_t end = last_end; end >= first_end && !has_expired(op, end);
         end -= window->slide_ms) {
        Ref pane = timeline_ensure(op->keys.heap, panes_of(op, arrival->entry), end, op->pane_size);
        edit_pane(op, pane)->start = grid_start_of(window, end);
        TRY(add_to_pane(op, arrival, pane, err));
    }
    return OK;
}

/* The first session that ends at `from` or later and starts at `until` or earlier, or zero. */
static Ref session_within(PaneOperator *op, Ref entry, int64_t from, int64_t until) {
    Ref pane = timeline_from(op->keys.heap, *panes_of(op, entry), from);
    return pane && HEAP_READ(Pane, op->keys.heap, pane)->start <= until ? pane : 0;
}

/* With lateness, another pane may be waiting for the same time; a needless timer does no harm. */
static void forget_timer(PaneOperator *op, Ref entry, int64_t end) {
    if (!op->spec.lateness_ms) keys_cancel_timer(&op->keys, entry, clock_of(op), end - 1);
}

static Status add_to_session(PaneOperator *op, const Arrival *arrival, Error *err) {
    Heap *heap = op->keys.heap;
    Ref entry = arrival->entry;
    int64_t end = arrival->time + op->spec.window.size_ms;
    Ref ref = session_within(op, entry, arrival->time, end);
    if (!ref && has_expired(op, end)) {
        drop_late(op, arrival);
        return OK;
    }
    if (!ref) {
        ref = timeline_add(heap, panes_of(op, entry), end, op->pane_size);
        edit_pane(op, ref)->start = arrival->time;
    }
    Pane *pane = edit_pane(op, ref);
    for (Ref later; (later = session_within(op, entry, pane->node.time + 1, end));) {
        end = MAX(end, timeline_time(heap, later));
        forget_timer(op, entry, timeline_time(heap, later));
        TRY(op->steps->merge(op, contents_of(ref), contents_of(later), err));
        free_pane(op, entry, later);
    }
    if (end > pane->node.time) forget_timer(op, entry, pane->node.time);
    pane->start = MIN(pane->start, arrival->time);
    pane->node.time = MAX(pane->node.time, end);
    return add_to_pane(op, arrival, ref, err);
}

/* A window of the wall clock is over once its last millisecond is. */
static void set_alarm(PaneOperator *op) {
    int64_t next = keys_next_timer(&op->keys, CLOCK_OF_WALL);
    op->base.alarm_ms = next == INT64_MAX ? NO_ALARM : next + 1;
}

static Status panes_push(Operator *base, size_t input, const Batch *in, Error *err) {
    (void)input;
    PaneOperator *op = (PaneOperator *)base;
    const WindowSpec *window = &op->spec.window;
    RowTimes times;
    TRY(clock_row_times(&base->scratch, &(WindowClock){0}, window, in, &times, err));
    const Ref *entries = keys_visit(&op->keys, &base->scratch, in);
    op->steps->begin(op, in, err);
    for (size_t row = 0; row < in->rows; row++) {
        Arrival arrival = {in, row, entries[row], times.times[row]};
        TRY(window->kind == WINDOW_SESSION ? add_to_session(op, &arrival, err)
                                           : add_to_grid(op, &arrival, err));
        keys_leave(&op->keys, entries[row]);
    }
    set_alarm(op);
    return op->steps->end(op, err);
}

static Status go_off(PaneOperator *op, DueTimer timer, Error *err) {
    Heap *heap = op->keys.heap;
    Ref ended = timeline_find(heap, *panes_of(op, timer.entry), timer.time + 1);
    if (ended && !HEAP_READ(Pane, heap, ended)->fired) TRY(fire(op, timer.entry, ended, err));
    Ref expired =
        timeline_find(heap, *panes_of(op, timer.entry), timer.time + 1 - op->spec.lateness_ms);
    if (expired) {
        op->steps->clear(op, contents_of(expired));
        free_pane(op, timer.entry, expired);
    }
    keys_leave(&op->keys, timer.entry);
    return OK;
}

static Status fire_until(PaneOperator *op, Clock clock, int64_t until, Error *err) {
    DueTimer timer;
    if (keys_next_timer(&op->keys, clock) > until) return OK;
    op->steps->begin(op, NULL, err);
    while (keys_take_timer(&op->keys, clock, until, &timer)) TRY(go_off(op, timer, err));
    return op->steps->end(op, err);
}

static Status panes_advance(Operator *base, Error *err) {
    return fire_until((PaneOperator *)base, CLOCK_OF_EVENTS, base->watermark, err);
}

static Status panes_alarm(Operator *base, int64_t now_ms, Error *err) {
    PaneOperator *op = (PaneOperator *)base;
    TRY(fire_until(op, CLOCK_OF_WALL, now_ms - 1, err));
    set_alarm(op);
    return OK;
}

static Status panes_finish(Operator *base, Error *err) {
    return fire_until((PaneOperator *)base, CLOCK_OF_WALL, INT64_MAX, err);
}

static void panes_close(Operator *base) {
    PaneOperator *op = (PaneOperator *)base;
    late_report_total(base);
    op->steps->close(op);
}

static const OperatorType PANES_TYPE = {.push = panes_push,
                                        .advance = panes_advance,
                                        .alarm = panes_alarm,
                                        .finish = panes_finish,
                                        .close = panes_close};

static int64_t lateness_grain(const PaneSpec *spec) {
    const WindowSpec *window = &spec->window;
    if (window->processing_time) return 0;
    if (window->kind == WINDOW_SESSION) return 1;
    return greatest_divisor(greatest_divisor(window->size_ms, window->slide_ms),
                            greatest_divisor(llabs(window->offset_ms), spec->lateness_ms));
}

void *panes_new(const PaneSteps *steps, size_t size, const PaneSpec *spec,
                const OperatorContext *context) {
    PaneOperator *op = operator_new(&PANES_TYPE, size, context);
    op->steps = steps;
    op->spec = *spec;
    op->late = (LateRows){.time_name = spec->window.time_name, .cause = "its window has closed"};
    op->base.lateness_grain_ms = lateness_grain(spec);
    return op;
}

Status panes_start(PaneOperator *op, size_t contents_size, Buffer *layout, Operator **out,
                   Error *err) {
    op->pane_size = sizeof(Pane) + contents_size;
    buffer_add(layout, STR(" in panes"));
    TRY(keys_claim(&op->keys, &op->base, op->spec.keys, sizeof(Timeline), layout, err));
    set_alarm(op);
    *out = &op->base;
    return OK;
}
