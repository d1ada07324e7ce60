/* times.c: the timestamps of a stream's rows, and its watermarks. */
#include "api/out.h"
#include "api/stream/stream.h"
#include "operator/watermark_generator.h"
#include "plan/watermarking.h"

#define LONGEST_DELAY_MS (INT64_C(1) << 50)

int64_t weir_timestamp(weir_row row) {
    const Column *times = row.columns ? row.columns->times : NULL;
    if (!times || !column_is_valid(times, row.index)) return WEIR_NO_TIME;
    return COLUMN_VALUES(int64_t, times)[row.index];
}

KERNEL(keep_millis) {
    if (type_storage(call->args->type) == STORAGE_I64) {
        out->values = call->args->values;
    } else {
        FOR_EACH_ACTIVE (i, call)
            COLUMN_VALUES(int64_t, out)[i] = timestamp_at(call->args, i).millis;
    }
    return OK;
}

static Status bind_millis(Binding *binding, Error *err) {
    const Type *type = binding->types[0];
    binding->result = &TIMESTAMP_LTZ3_TYPE;
    if (type_is_integer(type)) binding->types[0] = &BIGINT_TYPE;
    if (type_is_integer(type) || type_is_timestamp(type)) return OK;
    error_describe(err, ERR_SQL, binding->args[0].span,
                   "a row's time must be a timestamp or a whole number of milliseconds, not %s",
                   type_name(type).text);
    error_hint(err, "TO_TIMESTAMP reads text, and CAST(x AS BIGINT) a number");
    return ERR_SQL;
}

Status stream_time_of(const Step *step, const Expr *value, const Expr **out) {
    static const Function millis = {
        .name = "EVENT_TIME", .kernel = keep_millis, .bind = bind_millis};
    *out = value;
    if (type_equal(value->type, &TIMESTAMP_LTZ3_TYPE)) return OK;
    return expr_apply(&step->plan->exprs, &millis, &value, 1, step->span, out, step->err);
}

/* A program's callbacks. Both kinds are shown the stream's columns, then its time if it has one. */
typedef struct {
    WatermarkGenerator base;
    weir_watermarks how;
    ResultShape shape;
    const char *who;
} TimeCallbacks;

static void lend(weir_rows *rows, const TimeCallbacks *callbacks, const Batch *batch, Error *err) {
    rows_lend(rows, &callbacks->shape, batch, err);
    size_t width = callbacks->shape.row->field_count;
    if (batch->column_count > width) rows->columns->times = &batch->columns[width];
}

static Status take_back(weir_rows *rows, const TimeCallbacks *callbacks, size_t last_row) {
    Status status = rows->status == OK ? OK : rows_failure(rows, WEIR_OK, callbacks->who);
    if (status != OK) error_at_row(rows->error, last_row);
    rows_end_result(rows);
    return status;
}

KERNEL(assign_times) {
    const TimeCallbacks *callbacks = call->data;
    Batch batch = {.rows = call->rows, .column_count = call->arg_count, .columns = call->args};
    weir_rows rows = {0};
    lend(&rows, callbacks, &batch, err);
    size_t row = 0;
    for (; row < call->rows; row++) {
        if (!bitmap_get(call->active, row)) continue;
        int64_t time =
            callbacks->how.assigner(callbacks->how.context, (weir_row){rows.columns, row});
        if (rows.status != OK) break;
        COLUMN_VALUES(int64_t, out)[row] = time;
        if (time == WEIR_NO_TIME) call_set_null(call, out, row);
    }
    return take_back(&rows, callbacks, row);
}

static Status bind_assigner(Binding *binding, Error *err) {
    (void)err;
    binding->result = &TIMESTAMP_LTZ3_TYPE;
    return OK;
}

/* Only the end of the input may close all time. */
static int64_t ask(const WatermarkGenerator *generator, void *state) {
    const weir_watermarks *how = &((const TimeCallbacks *)generator)->how;
    int64_t watermark = how->generator.on_periodic(how->context, state);
    return MIN(watermark, WATERMARK_END - 1);
}

static Status see(const WatermarkGenerator *generator, void *state, bool each_row, Arena *arena,
                  Column *column, Error *err) {
    const TimeCallbacks *callbacks = (const TimeCallbacks *)generator;
    const weir_watermarks *how = &callbacks->how;
    Batch batch = {.rows = column->rows,
                   .column_count = column->type->field_count,
                   .columns = column->children};
    *column = column_nulls(arena, &TIMESTAMP_LTZ3_TYPE, batch.rows);
    weir_rows rows = {0};
    lend(&rows, callbacks, &batch, err);
    size_t index = 0;
    for (; index < batch.rows; index++) {
        weir_row row = {rows.columns, index};
        if (how->generator.on_event)
            how->generator.on_event(how->context, state, row, weir_timestamp(row));
        if (rows.status != OK) break;
        int64_t watermark = each_row ? ask(generator, state) : WATERMARK_NONE;
        COLUMN_VALUES(int64_t, column)[index] = watermark;
        bitmap_put(column->validity, index, watermark != WATERMARK_NONE);
    }
    return take_back(&rows, callbacks, index);
}

static Status check_strategy(const Step *step, const weir_watermarks *how) {
    const weir_generator *generator = &how->generator;
    if ((unsigned)how->kind > WEIR_GENERATED)
        return STEP_FAIL(step, "%d is no kind of watermarks", (int)how->kind);
    if (how->time && how->assigner) return step_require_one(step, 2, ".time and .assigner");
    if (how->delay_ms < 0 || how->delay_ms > LONGEST_DELAY_MS || how->idle_ms < 0)
        return STEP_FAIL(step, ".delay_ms and .idle_ms must be lengths of time, from 0");
    if (how->delay_ms && how->kind != WEIR_BOUNDED)
        return STEP_FAIL(step, ".delay_ms goes only with watermarks of the kind WEIR_BOUNDED");
    if (how->kind != WEIR_GENERATED && (generator->on_event || generator->on_periodic))
        return STEP_FAIL(step, ".generator goes only with watermarks of the kind WEIR_GENERATED");
    if (generator->state_size > INT32_MAX) return STEP_FAIL(step, ".state_size is above 2 GiB");
    if (how->kind != WEIR_GENERATED) return OK;
    return STEP_REQUIRE(step, generator->on_periodic, ".generator.on_periodic");
}

/* NULL if the rows have no time. */
static Status find_time(const Step *step, const weir_stream *input, const TimeCallbacks *callbacks,
                        const Expr **out) {
    Relation rows = input->handle.relation;
    ExprList columns = relation_columns(step->plan, rows, step->span);
    *out = input->timed ? columns.items[stream_width(input)] : NULL;
    if (callbacks->how.time) {
        TRY(step_expr(step, stream_visible(step, input), callbacks->how.time, ".time", out));
        return stream_time_of(step, *out, out);
    }
    if (!callbacks->how.assigner) return OK;
    Function *assigner = ARENA_NEW(step->arena, Function);
    *assigner = (Function){.name = "ASSIGN_TIME",
                           .kernel = assign_times,
                           .data = callbacks,
                           .bind = bind_assigner,
                           .flags = FN_CALLS_USER | FN_SEES_NULLS | FN_NULLABLE};
    return expr_apply(&step->plan->exprs, assigner, columns.items, columns.count, step->span, out,
                      step->err);
}

/* The time follows the input's columns. */
static Status find_watermark(const Step *step, const weir_stream *input,
                             const TimeCallbacks *callbacks, WatermarkSpec *spec) {
    Relation rows = input->handle.relation;
    const Expr *time =
        expr_column(step->arena, rows.type->field_count, spec->time->type, step->span);
    if (callbacks->how.kind == WEIR_NO_WATERMARKS) {
        spec->watermark = expr_null(step->arena, time->type, step->span);
        return OK;
    }
    if (callbacks->how.kind == WEIR_GENERATED) {
        ExprList shown = relation_columns(step->plan, rows, step->span);
        shown.count = stream_width(input);
        LIST_PUSH(step->arena, &shown, time);
        spec->generator = &callbacks->base;
        return expr_call(&step->plan->exprs, "ROW", shown.items, shown.count, step->span,
                         &spec->watermark, step->err);
    }
    /* Another row of the highest time so far is not late. */
    int64_t behind_ms = callbacks->how.delay_ms + 1;
    const Expr *sides[] = {
        time, expr_literal(step->arena, &INTERVAL_MILLIS_TYPE, &behind_ms, step->span)};
    return expr_call(&step->plan->exprs, "-", sides, 2, step->span, &spec->watermark, step->err);
}

Status stream_set_watermarks(const Step *step, weir_stream *stream, const weir_stream *input,
                             const weir_watermarks *how, bool replaces) {
    TRY(STEP_REQUIRE(step, how, "the strategy"));
    TRY(check_strategy(step, how));
    TimeCallbacks *callbacks = ARENA_NEW(step->arena, TimeCallbacks);
    *callbacks = (TimeCallbacks){
        .base = {how->generator.state_size, see, ask},
        .how = *how,
        .shape = {.row = stream_row_type(step, input), .rules = step->plan->exprs.rules},
        .who = step->span.script->name,
    };
    WatermarkSpec spec = {
        .column = STREAM_TIME_NAME,
        .passes_silent_splits = replaces,
        .idle_timeout_ms = how->idle_ms ? how->idle_ms : step->plan->settings->idle_timeout_ms,
    };
    TRY(find_time(step, input, callbacks, &spec.time));
    Relation rows = input->handle.relation;
    size_t width = stream_width(input);
    if (how->kind == WEIR_NO_WATERMARKS && !(replaces && spec.time))
        return stream_set_timed(step, stream, rows, width, spec.time);
    if (!spec.time) {
        error_describe(step->err, ERR_SQL, step->span, "the rows have no timestamps to go by");
        error_hint(step->err, "set .time or .assigner among the watermarks");
        return ERR_SQL;
    }
    TRY(find_watermark(step, input, callbacks, &spec));
    size_t time_column = rows.type->field_count;
    rows = relation_watermark(step->plan, rows, spec, step->span);
    return stream_set_timed(step, stream, rows, width,
                            relation_column(step->plan, rows, time_column, step->span));
}

weir_stream *weir_assign_watermarks(weir_stream *stream, const weir_watermarks *how) {
    Step step;
    weir_stream *out = stream_step(&step, stream, __func__);
    if (step.live) step_end(&step, stream_set_watermarks(&step, out, stream, how, true));
    return out;
}
