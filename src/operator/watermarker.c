#include "operator/watermarker.h"

#include "base/clock.h"
#include "expr/program.h"

/* In the root of the heap. */
typedef struct {
    bool started;
    int64_t highest; /* That any row has given. */
    int64_t due;     /* The last that was decided on. */
} Progress;

/* A partition or a file that has lately had rows. */
typedef struct {
    const char *name;
    int64_t highest;
    int64_t last_rows_ms;
} Lane;

typedef struct {
    Operator base;
    const WatermarkerSpec *spec;
    Heap *heap;
    Program *time, *watermark;
    void *generator_state;
    Arena part;
    LIST(Lane) lanes;
    int64_t first_rows_ms, last_rows_ms;
    bool silent; /* Past the idle timeout. */
} Watermarker;

static Progress *progress_of(Watermarker *op) {
    Progress *progress = HEAP_EDIT(Progress, op->heap, HEAP_ROOT);
    if (!progress->started) *progress = (Progress){true, WATERMARK_NONE, WATERMARK_NONE};
    return progress;
}

static Status send(Watermarker *op, int64_t watermark, Error *err) {
    for (size_t i = 0; i < op->base.outputs.count; i++) {
        OperatorLink next = op->base.outputs.items[i];
        TRY(operator_watermark(next.op, next.input, MIN(watermark, WATERMARK_END - 1), err));
    }
    return OK;
}

static Status set_silent(Watermarker *op, bool silent, Error *err) {
    if (op->silent == silent) return OK;
    op->silent = silent;
    for (size_t i = 0; i < op->base.outputs.count; i++) {
        OperatorLink next = op->base.outputs.items[i];
        TRY(operator_idle(next.op, next.input, silent || op->base.idle, err));
    }
    return OK;
}

static Status emit_part(Watermarker *op, const Batch *batch, size_t start, size_t end, Error *err) {
    if (end - start == batch->rows) return operator_emit(&op->base, batch, err);
    arena_reset(&op->part);
    Batch part =
        batch_take(&op->part, batch, NULL, selection_of_range(&op->part, start, end - start));
    return operator_emit(&op->base, &part, err);
}

/* A watermark that is due waits for the end of the batch, unless a row could tell. */
static Status emit_stepping(Watermarker *op, const Batch *batch, const Column *watermarks,
                            Error *err) {
    const Column *times = &batch->columns[batch->column_count - 1];
    Progress *progress = progress_of(op);
    int64_t sent = progress->due;
    size_t start = 0;
    TRY(send(op, sent, err));
    for (size_t row = 0; row < batch->rows; row++) {
        bool is_behind = op->base.lateness_grain_ms && column_is_valid(times, row) &&
                         (int128)COLUMN_VALUES(int64_t, times)[row] - 1 <= progress->due;
        if (progress->due > sent && (is_behind || op->base.needs_every_watermark)) {
            TRY(emit_part(op, batch, start, row, err));
            TRY(send(op, sent = progress->due, err));
            start = row;
        }
        if (column_is_valid(watermarks, row))
            progress->highest = MAX(progress->highest, COLUMN_VALUES(int64_t, watermarks)[row]);
        if (op->spec->step_ms < INT64_MAX &&
            (int128)progress->highest - progress->due > op->spec->step_ms)
            progress->due = progress->highest;
    }
    TRY(emit_part(op, batch, start, batch->rows, err));
    return send(op, progress->due, err);
}

static Status check_times(const WatermarkerSpec *spec, const Column *times, Error *err) {
    if (spec->passes_null_times || bitmap_all(times->validity, times->rows)) return OK;
    size_t row = 0;
    while (column_is_valid(times, row)) row++;
    error_describe(err, ERR_DATA, spec->time->span, "the event time `%s` is NULL", spec->column);
    error_hint(err, "every row needs a time: filter such rows out, or give them one with COALESCE");
    error_at_row(err, row);
    return ERR_DATA;
}

static void note_lane(Watermarker *op, const char *name, const Column *watermarks) {
    size_t at = 0;
    while (at < op->lanes.count && op->lanes.items[at].name != name) at++;
    if (at == op->lanes.count)
        LIST_PUSH(&op->base.arena, &op->lanes, (Lane){.name = name, .highest = WATERMARK_NONE});
    Lane *lane = &op->lanes.items[at];
    FOR_EACH_VALID (row, watermarks)
        lane->highest = MAX(lane->highest, COLUMN_VALUES(int64_t, watermarks)[row]);
    lane->last_rows_ms = op->last_rows_ms;
    if (!op->first_rows_ms) op->first_rows_ms = op->last_rows_ms;
}

/* How far the lanes let the watermark go. At first there may be some that have not yet shown. */
static int64_t slowest_lane(Watermarker *op, int64_t now_ms) {
    if (now_ms - op->first_rows_ms < WATERMARK_PATIENCE_MS) return WATERMARK_NONE;
    int64_t slowest = WATERMARK_END;
    for (size_t i = op->lanes.count; i-- > 0;) {
        Lane *lane = &op->lanes.items[i];
        if (now_ms - lane->last_rows_ms >= WATERMARK_PATIENCE_MS) {
            *lane = op->lanes.items[--op->lanes.count];
        } else if (op->lanes.count > 1) {
            slowest = MIN(slowest, lane->highest);
        }
    }
    return slowest;
}

static void set_timer(Watermarker *op, int64_t now_ms) {
    if (op->spec->interval_ms) op->base.alarm_ms = now_ms + op->spec->interval_ms;
}

static Status watermarker_push(Operator *base, size_t input, const Batch *in, Error *err) {
    (void)input;
    Watermarker *op = (Watermarker *)base;
    const WatermarkGenerator *generator = op->spec->generator;
    Column *columns = ARENA_ARRAY(&base->scratch, Column, in->column_count + 1), watermarks;
    for (size_t i = 0; i < in->column_count; i++) columns[i] = in->columns[i];
    Batch out = *in;
    out.columns = columns;
    out.column_count++;
    int64_t due = progress_of(op)->due;
    TRY(program_run(op->time, in, due, &base->scratch, &columns[in->column_count], err));
    TRY(check_times(op->spec, &columns[in->column_count], err));
    TRY(program_run(op->watermark, &out, due, &base->scratch, &watermarks, err));
    if (generator)
        TRY(generator->see(generator, op->generator_state, true, &base->scratch, &watermarks, err));
    op->last_rows_ms = clock_wall_ms();
    if (in->origin && op->spec->interval_ms) note_lane(op, in->origin->name, &watermarks);
    TRY(set_silent(op, false, err));
    return emit_stepping(op, &out, &watermarks, err);
}

static Status watermarker_alarm(Operator *base, int64_t now_ms, Error *err) {
    Watermarker *op = (Watermarker *)base;
    const WatermarkerSpec *spec = op->spec;
    Progress *progress = progress_of(op);
    set_timer(op, now_ms);
    if (spec->generator) {
        int64_t asked = spec->generator->ask(spec->generator, op->generator_state);
        progress->highest = MAX(progress->highest, asked);
    }
    int64_t slowest = slowest_lane(op, now_ms);
    progress->due = MAX(progress->due, MIN(progress->highest, slowest));
    TRY(send(op, progress->due, err));
    bool timed_out = spec->idle_timeout_ms && now_ms - op->last_rows_ms >= spec->idle_timeout_ms;
    return set_silent(op, timed_out, err);
}

static void watermarker_close(Operator *base) {
    arena_free(&((Watermarker *)base)->part);
}

Status watermarker_open(const WatermarkerSpec *spec, const OperatorContext *context, Operator **out,
                        Error *err) {
    static const OperatorType type = {
        .push = watermarker_push, .alarm = watermarker_alarm, .close = watermarker_close};
    Watermarker *op = operator_new(&type, sizeof *op, context);
    Arena *arena = &op->base.arena;
    op->spec = spec;
    op->base.makes_watermarks = true;
    op->time = program_compile(arena, &spec->time, 1);
    op->watermark = program_compile(arena, &spec->watermark, 1);
    if (spec->generator) op->generator_state = arena_zeroed(arena, spec->generator->state_size);
    op->last_rows_ms = clock_wall_ms();
    set_timer(op, op->last_rows_ms);
    Buffer layout = {0};
    buffer_add_cstr(&layout, "the highest and the last watermark");
    TRY(claim_with_layout(&op->base, &layout, &op->heap, err));
    *out = &op->base;
    return OK;
}
