/* time_sort.c: ORDER BY of a stream. A row waits until the watermark or the clock has passed it. */
#include "operator/key_groups.h"
#include "operator/late.h"
#include "operator/sort/sorted_rows.h"

#include "base/clock.h"

typedef struct {
    TimeQueue queue;
    int64_t last_sent; /* The time of the last row sent, */
    int64_t has_sent;  /* if this is not zero. */
} TimeSortRoot;

typedef struct {
    Operator base;
    const TimeSortSpec *spec;
    StoredColumns stored;
    Heap *heap;
    Arena due; /* For one release, during which the scratch arena is reset. */
    LateRows late;
} TimeSort;

/* Rows up to this time, and at it, are late. */
static int64_t late_limit(const TimeSort *sort) {
    const TimeSortRoot *root = heap_read(sort->heap, HEAP_ROOT);
    switch (sort->spec->time.processing_time ? LATE_NEVER : sort->spec->lateness) {
    case LATE_AT_WATERMARK: return sort->base.watermark;
    case LATE_BEHIND_WATERMARK: return MAX(sort->base.watermark, WATERMARK_NONE + 1) - 1;
    case LATE_AT_OUTPUT: return root->has_sent ? root->last_sent : WATERMARK_NONE;
    default: return WATERMARK_NONE;
    }
}

static Selection drop_late(TimeSort *sort, const Batch *in, const int64_t *times) {
    Operator *op = &sort->base;
    int64_t late_until = late_limit(sort);
    uint32_t *kept = arena_alloc(&op->scratch, in->rows * sizeof *kept);
    size_t count = 0;
    for (size_t row = 0; row < in->rows; row++) {
        if (LIKELY(times[row] > late_until)) {
            kept[count++] = (uint32_t)row;
        } else {
            late_drop(op, &sort->late, in, row, time_behind_ms(op, times[row]));
        }
    }
    return (Selection){kept, count};
}

static void set_alarm(TimeSort *sort) {
    const TimeSortRoot *root = heap_read(sort->heap, HEAP_ROOT);
    if (sort->spec->time.processing_time && sort->heap->entries)
        sort->base.alarm_ms = timers_next_time(sort->heap, &root->queue.runs) + 1;
}

static Status time_sort_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    TimeSort *sort = (TimeSort *)op;
    Arena *scratch = &op->scratch;
    const int64_t *times;
    TRY(row_time_read(scratch, &sort->spec->time, in, &times, err));
    Selection rows = drop_late(sort, in, times);
    SortOrder ties = sort->spec->ties;
    time_queue_add(scratch, sort->heap, &HEAP_EDIT(TimeSortRoot, sort->heap, HEAP_ROOT)->queue,
                   selection_gather(scratch, times, sizeof *times, rows),
                   ties.count ? sort_keys(scratch, ties, in->columns, rows) : NULL,
                   stored_encode(scratch, &sort->stored, in->columns, rows), rows.count);
    set_alarm(sort);
    return OK;
}

static Status send_until(TimeSort *sort, int64_t time, Error *err) {
    TimeSortRoot *root = HEAP_EDIT(TimeSortRoot, sort->heap, HEAP_ROOT);
    arena_reset(&sort->due);
    DueRows due = time_queue_take(&sort->due, sort->heap, &root->queue, time);
    if (!due.rows.count) return OK;
    root->last_sent = queued_time(due.rows.items[due.rows.count - 1].record);
    root->has_sent = true;
    const SortItem *rows = due.rows.items;
    for (size_t start = 0, end; start < due.rows.count; start = end) {
        end = MIN(start + sort->base.context.batch_rows, due.rows.count);
        while (end < due.rows.count &&
               queued_time(rows[end].record) == queued_time(rows[end - 1].record))
            end++;
        TRY(emit_records(&sort->base, &sort->stored, rows + start, end - start, err));
    }
    time_queue_settle(sort->heap, &root->queue, due);
    return OK;
}

static Status time_sort_advance(Operator *op, Error *err) {
    TimeSort *sort = (TimeSort *)op;
    return sort->spec->time.processing_time ? OK : send_until(sort, op->watermark, err);
}

static Status time_sort_alarm(Operator *op, int64_t now_ms, Error *err) {
    TRY(send_until((TimeSort *)op, now_ms - 1, err));
    set_alarm((TimeSort *)op);
    return OK;
}

static Status time_sort_finish(Operator *op, Error *err) {
    return send_until((TimeSort *)op, WATERMARK_END, err);
}

static const bool *judge_waiting(Operator *op, const KeyCut *cut, const char **rows, size_t count) {
    const TimeSort *sort = (TimeSort *)op;
    Column *columns = ARENA_ARRAY(&op->scratch, Column, op->context.input->field_count);
    stored_decode(&op->scratch, &sort->stored, rows, count, columns);
    Column *keys = ARENA_ARRAY(&op->scratch, Column, cut->key_count);
    for (size_t i = 0; i < cut->key_count; i++) keys[i] = columns[sort->spec->keys[i]];
    return cut_keeps_columns(&op->scratch, cut, keys, count);
}

static void time_sort_cut(Operator *op, const KeyCut *cut) {
    Heap *heap = ((TimeSort *)op)->heap;
    cut_queue(op, cut, heap, &HEAP_EDIT(TimeSortRoot, heap, HEAP_ROOT)->queue, judge_waiting);
}

static void time_sort_close(Operator *op) {
    late_report_total(op);
    arena_free(&((TimeSort *)op)->due);
}

static const OperatorType TIME_SORT_TYPE = {.push = time_sort_push,
                                            .advance = time_sort_advance,
                                            .alarm = time_sort_alarm,
                                            .finish = time_sort_finish,
                                            .close = time_sort_close,
                                            .cut = time_sort_cut};

Status time_sort_open(const TimeSortSpec *spec, const OperatorContext *context, Operator **out,
                      Error *err) {
    TimeSort *sort = operator_new(&TIME_SORT_TYPE, sizeof *sort, context);
    sort->spec = spec;
    sort->stored = stored_columns_in_demand(&sort->base.arena, context->input,
                                            context->input->field_count, context->demand);
    sort->late = (LateRows){.time_name = spec->time.name, .cause = "its turn has passed"};
    sort->base.lateness_grain_ms = !spec->time.processing_time;
    Buffer layout = {0};
    buffer_add_cstr(&layout, "rows that wait for their time");
    row_codec_write_layout(&layout, &sort->stored.codec);
    sort_order_write_layout(&layout, spec->ties, context->input);
    TRY(claim_with_layout(&sort->base, &layout, &sort->heap, err));
    set_alarm(sort);
    *out = &sort->base;
    return OK;
}
