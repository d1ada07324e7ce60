/* call.c: runs scalar and table functions, on the rows of a batch that count. */
#include "api/function/function.h"

void calling_begin(Calling *calling, const UserFunction *function, const ValueRules *rules,
                   const Column *arguments, size_t rows, Error *err) {
    *calling = (Calling){
        .function = (const PublicFunction *)function,
        .shape = {.row = function->arguments, .rules = rules},
        .batch = {.rows = rows,
                  .column_count = function->arguments->field_count,
                  .columns = arguments},
    };
    rows_lend(&calling->rows, &calling->shape, &calling->batch, err);
    session_begin_callback(calling->function->session);
}

Status calling_end(Calling *calling) {
    session_end_callback(calling->function->session);
    Status status = calling->rows.status;
    rows_end_result(&calling->rows);
    return status;
}

/* Gives a result for each row of the calling's batch, unless it fails. */
typedef void Runner(Calling *calling, Arena *arena, Column *out);

static bool call_row(Calling *calling, size_t row, weir_out *out) {
    const weir_function *given = &calling->function->given;
    weir_status returned = given->row(given->context, (weir_row){calling->rows.columns, row}, out);
    out_end_call(out, returned);
    if (!calling_failed(calling, returned)) return true;
    error_at_row(calling->rows.error, row);
    return false;
}

static bool call_batch(Calling *calling, weir_out *out) {
    const PublicFunction *function = calling->function;
    weir_status returned = function->given.batch(function->given.context, &calling->rows, out);
    out_leave_row(out);
    return !rows_failed(&calling->rows, returned) ||
           rows_batch_failure(&calling->rows, returned, function->title) == OK;
}

static void run_scalar(Calling *calling, Arena *arena, Column *result) {
    const weir_function *given = &calling->function->given;
    size_t count = calling->batch.rows;
    weir_out *out = out_begin(&calling->rows, arena, calling->function->output,
                              given->batch ? OUT_BATCH : OUT_ONE, count);
    if (given->batch && !call_batch(calling, out)) return;
    for (size_t row = 0; !given->batch && row < count; row++)
        if (!call_row(calling, row, out)) return;
    *result = *out_finish(out);
    calling_failed(calling, WEIR_OK);
}

static void run_table(Calling *calling, Arena *arena, Column *result) {
    const PublicFunction *function = calling->function;
    size_t count = calling->batch.rows;
    weir_out *out = out_begin(&calling->rows, arena, function->output, OUT_MANY, count);
    *result = column_flat(arena, function->base.result, count);
    Range *ranges = result->values;
    for (size_t row = 0; row < count; row++) {
        size_t start = out->count;
        if (!call_row(calling, row, out)) return;
        ranges[row] = (Range){(uint32_t)start, (uint32_t)(out->count - start)};
    }
    Column elements = {.type = function->output, .rows = out->count, .children = out_finish(out)};
    result->children = arena_copy(arena, &elements, sizeof elements);
    if (!calling_failed(calling, WEIR_OK)) return;
    Error *err = calling->rows.error;
    size_t row = 0;
    while (row + 1 < count && ranges[row + 1].start <= err->row) row++;
    error_at_row(err, row);
}

/* For each row of the batch, its place among the active ones, or any if it is not one. */
static Selection places_among(Arena *arena, Selection active, size_t rows) {
    uint32_t *places = ARENA_ARRAY(arena, uint32_t, rows);
    for (size_t i = 0; i < active.count; i++) places[active.rows[i]] = (uint32_t)i;
    return (Selection){places, rows};
}

static Status run_active_rows(const Call *call, Runner *run, Column *out, Error *err) {
    Arena *arena = call->scratch;
    Batch arguments = {.rows = call->rows, .column_count = call->arg_count, .columns = call->args};
    Selection active = {0};
    if (call->active) {
        active = selection_of_bits(arena, call->active, call->rows);
        arguments = batch_take(arena, &arguments, NULL, active);
    }
    Calling calling;
    calling_begin(&calling, call->data, call->rules, arguments.columns, arguments.rows, err);
    run(&calling, arena, out);
    Status status = calling_end(&calling);
    if (!call->active) return status;
    if (status == OK) *out = column_take(arena, out, NULL, places_among(arena, active, call->rows));
    if (status != OK && err->has_row) err->row = active.rows[MIN(err->row, active.count - 1)];
    return status;
}

Status scalar_function_kernel(const Call *call, Column *out, Error *err) {
    return run_active_rows(call, run_scalar, out, err);
}

Status table_function_kernel(const Call *call, Column *out, Error *err) {
    return run_active_rows(call, run_table, out, err);
}
