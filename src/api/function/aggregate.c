/* aggregate.c: runs the callbacks of an aggregate function, and lends them its state. */
#include "api/function/function.h"

struct weir_accumulator {
    UserState *state;
    weir_out *out;
};

struct UserCalls {
    Calling calling;
    const weir_aggregate *callbacks;
    void *context;
    weir_out *results;
    weir_out *no_columns; /* For the callbacks that can only fail. */
    Span span;
    Error error;
};

void *weir_accumulator_data(weir_accumulator *accumulator) {
    return accumulator ? accumulator->state->data : NULL;
}

size_t weir_accumulator_size(const weir_accumulator *accumulator) {
    return accumulator ? accumulator->state->size : 0;
}

void *weir_accumulator_resize(weir_accumulator *accumulator, size_t size) {
    if (!accumulator) return NULL;
    UserState *state = accumulator->state;
    weir_out *out = accumulator->out;
    if (size > USER_MAX_STATE_BYTES) {
        rows_mistake(out->owner, "weir_accumulator_resize: %zu bytes is above the limit of %d GB",
                     size, USER_MAX_STATE_BYTES >> 30);
        return NULL;
    }
    if (!state->resize) {
        rows_mistake(out->owner, "weir_accumulator_resize: this state is only to be read");
        return arena_zeroed(out->arena, size);
    }
    state->resize(state, size);
    return state->data;
}

static UserCalls *begin(const Aggregate *aggregate, Arena *scratch, const Column *arguments,
                        size_t rows) {
    const PublicFunction *function = (const PublicFunction *)aggregate->user;
    UserCalls *calls = arena_alloc(scratch, sizeof *calls);
    calling_begin(&calls->calling, aggregate->user, aggregate->rules, arguments, rows,
                  &calls->error);
    calls->callbacks = &function->given.aggregate;
    calls->context = function->given.context;
    calls->results = out_begin(&calls->calling.rows, scratch, function->output, OUT_ONE, 0);
    calls->no_columns = out_for_failure(&calls->calling.rows, scratch);
    calls->span = aggregate->span;
    return calls;
}

static bool goes_on(const UserCalls *calls) {
    return calls->calling.rows.status == OK;
}

static void change(UserCalls *calls, UserState *state, size_t row, bool retracts) {
    if (!goes_on(calls)) return;
    weir_out *out = calls->no_columns;
    weir_status returned = (retracts ? calls->callbacks->retract : calls->callbacks->add)(
        calls->context, &(weir_accumulator){state, out},
        (weir_row){calls->calling.rows.columns, row}, out);
    if (calling_failed(&calls->calling, returned)) error_at_row(&calls->error, row);
}

static void merge(UserCalls *calls, UserState *into, UserState *from) {
    if (!goes_on(calls)) return;
    weir_out *out = calls->no_columns;
    calling_failed(&calls->calling,
                   calls->callbacks->merge(calls->context, &(weir_accumulator){into, out},
                                           &(weir_accumulator){from, out}, out));
}

static void add_result(UserCalls *calls, UserState *state) {
    if (!goes_on(calls)) return;
    weir_out *out = calls->results;
    weir_status returned =
        calls->callbacks->result(calls->context, &(weir_accumulator){state, out}, out);
    out_end_call(out, returned);
    calling_failed(&calls->calling, returned);
}

static Status end(UserCalls *calls, Column *results, Error *err) {
    if (results && goes_on(calls)) {
        *results = *out_finish(calls->results);
        if (calling_failed(&calls->calling, WEIR_OK)) calls->error.has_row = false;
    }
    Status status = calling_end(&calls->calling);
    if (status == OK) return OK;
    *err = calls->error;
    err->span = calls->span;
    return status;
}

const UserAggregateKernels AGGREGATE_FUNCTION_KERNELS = {begin, change, merge, add_result, end};
