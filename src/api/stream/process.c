/* process.c: process functions, in the plan and as an operator. */
#include "api/stream/process.h"

#include <stdatomic.h>

enum { MOST_STATES = 1000, TIMERS_BEFORE_DOUBT = 1000000 };

static void set_alarm(weir_key *op) {
    op->base.alarm_ms = keys_next_timer(&op->keys, CLOCK_OF_WALL);
}

static Status process_push(Operator *base, size_t input, const Batch *in, Error *err) {
    (void)input;
    weir_key *op = (weir_key *)base;
    Caller *caller = &op->caller;
    const weir_process_function *function = &op->spec->function;
    const Ref *entries = keys_visit(&op->keys, &base->scratch, in);
    caller_begin(caller, in, OUT_MANY, err);
    for (size_t i = 0; i < in->rows; i++) {
        op->entry = entries[i];
        weir_row row = caller_row(caller, i);
        weir_status returned = function->on_row(function->context, op, row, caller->out);
        TRY(caller_called(caller, returned, weir_timestamp(row)));
        keys_leave(&op->keys, op->entry);
    }
    set_alarm(op);
    return caller_end(caller);
}

static Status call_timer(weir_key *op, Clock clock, DueTimer due, Error *err) {
    Caller *caller = &op->caller;
    const weir_process_function *function = &op->spec->function;
    bool by_events = clock == CLOCK_OF_EVENTS;
    weir_timer timer = {by_events ? WEIR_EVENT_TIME : WEIR_PROCESSING_TIME, due.time};
    op->entry = due.entry;
    weir_status returned = function->on_timer(function->context, op, timer, caller->out);
    if (caller->rows.status != OK) error_context(err, "the timer at %lld", (long long)due.time);
    TRY(caller_called(caller, returned, by_events ? due.time : WEIR_NO_TIME));
    keys_leave(&op->keys, due.entry);
    return OK;
}

/* Every timer is due once the input has ended, so one that always sets another never stops. */
static Status refuse_endless_timers(const weir_key *op, Error *err) {
    error_describe(err, ERR_DATA, NO_SPAN, "%s: stopped while timers kept setting further timers",
                   op->spec->call.who);
    error_hint(err, "set none once weir_now gives INT64_MAX, which is the end of the input");
    return ERR_DATA;
}

static Status fire_until(weir_key *op, Clock clock, int64_t until, Error *err) {
    if (keys_next_timer(&op->keys, clock) > until) return OK;
    caller_begin(&op->caller, NULL, OUT_MANY, err);
    DueTimer due;
    for (uint64_t set_before = op->timers_set; keys_take_timer(&op->keys, clock, until, &due);) {
        TRY(call_timer(op, clock, due, err));
        if (until == WATERMARK_END && op->timers_set - set_before > TIMERS_BEFORE_DOUBT &&
            atomic_load(op->base.context.outside->stopping))
            return refuse_endless_timers(op, err);
    }
    set_alarm(op);
    return caller_end(&op->caller);
}

static Status process_advance(Operator *base, Error *err) {
    return fire_until((weir_key *)base, CLOCK_OF_EVENTS, base->watermark, err);
}

static Status process_alarm(Operator *base, int64_t now_ms, Error *err) {
    TRY(fire_until((weir_key *)base, CLOCK_OF_WALL, now_ms, err));
    set_alarm((weir_key *)base);
    return OK;
}

static void process_close(Operator *base) {
    caller_free(&((weir_key *)base)->caller);
}

static const OperatorType PROCESS_TYPE = {.push = process_push,
                                          .advance = process_advance,
                                          .alarm = process_alarm,
                                          .close = process_close};

static void write_states(Buffer *out, const ProcessSpec *spec) {
    static const char *const kinds[] = {"value", "list", "map"};
    for (size_t i = 0; i < spec->slots.count; i++)
        buffer_printf(out, "%s%s %s", i ? ", " : "; holds ", kinds[spec->slots.items[i].kind],
                      spec->slots.items[i].name);
}

static Status open_process(const PlanNode *node, const OperatorContext *context, Operator **out,
                           Error *err) {
    const ProcessSpec *spec = node->spec;
    weir_key *op = operator_new(&PROCESS_TYPE, sizeof *op, context);
    op->spec = spec;
    op->caller = (Caller){.op = &op->base, .spec = &spec->call};
    op->map_type = map_cell_type(&op->base.arena);
    op->base.needs_every_watermark = true;
    Buffer layout = {0};
    buffer_add(&layout, STR("cells"));
    write_states(&layout, spec);
    TRY(keys_claim(&op->keys, &op->base, spec->call.keys, spec->value_size, &layout, err));
    set_alarm(op);
    *out = &op->base;
    return OK;
}

static void write_process(Buffer *out, const PlanNode *node, unsigned style) {
    const ProcessSpec *spec = node->spec;
    call_describe(out, node, style);
    write_states(out, spec);
    if (spec->function.on_timer) buffer_add(out, STR("; timers"));
}

static const PlanKind PLAN_PROCESS = {
    .title = "Process: ",
    .state_kind = "process",
    .settle_demand = call_settle_demand,
    .describe = write_process,
    .open = open_process,
    .derive_changes = call_gives_inserts,
};

const Type *stream_key_type(const Step *step, const weir_stream *stream) {
    Field *fields = ARENA_ARRAY(step->arena, Field, stream->keys.count);
    for (size_t i = 0; i < stream->keys.count; i++)
        fields[i] = stream->handle.relation.type->fields[stream->keys.items[i]];
    return type_row(step->arena, fields, stream->keys.count);
}

static Status lay_out_states(const Step *step, const weir_state *states, ProcessSpec *spec) {
    static const CellKind kinds[] = {
        [WEIR_VALUE] = CELL_VALUE, [WEIR_LIST] = CELL_LIST, [WEIR_MAP] = CELL_MAP};
    for (; states && states->name; states++) {
        if ((unsigned)states->kind >= COUNT_OF(kinds))
            return STEP_FAIL(step, "the state `%s` is no value, list or map", states->name);
        if (spec->slots.count == MOST_STATES)
            return STEP_FAIL(step, "a function may have at most %d states", MOST_STATES);
        for (size_t i = 0; i < spec->slots.count; i++)
            if (strcmp(spec->slots.items[i].name, states->name) == 0)
                return STEP_FAIL(step, "two states are named `%s`", states->name);
        LIST_PUSH(
            step->arena, &spec->slots,
            (StateSlot){step_copy(step, states->name), kinds[states->kind], spec->value_size});
        spec->value_size += cell_size(kinds[states->kind]);
    }
    return OK;
}

static Status add_process(const Step *step, weir_stream *stream, const weir_stream *input,
                          const weir_process_function *function) {
    const Type *output;
    TRY(STEP_REQUIRE(step, function, "the function"));
    TRY(STEP_REQUIRE(step, function->on_row, ".on_row"));
    TRY(step_require_key(step, input));
    TRY(call_output_type(step, input, function->columns, &output));
    ProcessSpec spec = {.call = call_spec(step, input, output),
                        .function = *function,
                        .key_type = stream_key_type(step, input)};
    spec.call.keyed = true;
    TRY(lay_out_states(step, function->states, &spec));
    PlanNode *node = call_node(step, &PLAN_PROCESS, input->handle.relation.node, &spec, sizeof spec,
                               function->name);
    stream_set_node(step, stream, node, input->timed);
    return OK;
}

weir_stream *weir_process(weir_stream *keyed, const weir_process_function *function) {
    Step step;
    weir_stream *out = stream_step(&step, keyed, __func__);
    if (step.live) step_end(&step, add_process(&step, out, keyed, function));
    return out;
}
