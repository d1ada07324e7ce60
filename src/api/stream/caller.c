#include "api/stream/caller.h"

#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"

CallSpec call_spec(const Step *step, const weir_stream *input, const Type *output) {
    return (CallSpec){
        .who = step->span.script->name,
        .input = {.row = stream_row_type(step, input),
                  .rules = step->plan->exprs.rules,
                  .updates = !only_inserts(plan_changes(step->arena, input->handle.relation.node))},
        .output = output,
        .timed_input = input->timed,
        .timed_output = input->timed,
        .keys = input->keys,
    };
}

Status call_output_type(const Step *step, const weir_stream *input, const char *columns,
                        const Type **out) {
    *out = stream_row_type(step, input);
    return columns ? step_row_type(step, columns, ".columns", out) : OK;
}

PlanNode *call_node(const Step *step, const PlanKind *kind, PlanNode *input, const void *spec,
                    size_t size, const char *name) {
    const CallSpec *call = spec;
    FieldList fields = {0};
    for (size_t i = 0; i < call->output->field_count; i++)
        LIST_PUSH(step->arena, &fields, call->output->fields[i]);
    if (call->timed_output)
        LIST_PUSH(step->arena, &fields, (Field){STREAM_TIME_NAME, &TIMESTAMP_LTZ3_TYPE});
    const Type *type = type_row(step->arena, fields.items, fields.count);
    PlanNode *node = plan_node(step->plan, kind, type, &input, 1, step->span);
    node->spec = arena_copy(step->arena, spec, size);
    node->given_name = step_copy(step, name);
    return node;
}

void call_settle_demand(Settler *settler, PlanNode *node) {
    const PlanNode *input = node->inputs[0];
    for (size_t i = 0; i < input->type->field_count; i++) need_input(settler, input, i, NULL);
}

void call_describe(Buffer *out, const PlanNode *node, unsigned style) {
    const CallSpec *spec = node->spec;
    buffer_add(out, STR("a callback"));
    for (size_t i = 0; spec->keyed && i < spec->keys.count; i++) {
        const Field *key = &spec->input.row->fields[spec->keys.items[i]];
        buffer_printf(out, "%s%s", i ? ", " : "; keys ", key->name);
        if (style & WITH_TYPE) buffer_printf(out, " %s", type_name(key->type).text);
    }
    if (style & WITH_TYPE) return;
    buffer_add(out, STR("; gives "));
    write_demand(out, spec->output, NULL, spec->output->field_count);
}

void call_gives_inserts(Arena *arena, const PlanNode *node, Changes *out) {
    (void)arena;
    (void)node;
    *out = (Changes){.unbounded = out->unbounded};
}

void caller_begin(Caller *caller, const Batch *in, OutKind kind, Error *err) {
    const CallSpec *spec = caller->spec;
    if (in) caller->input = *in;
    caller->input.column_count = spec->input.row->field_count;
    rows_lend(&caller->rows, &spec->input, in ? &caller->input : NULL, err);
    if (in && spec->timed_input)
        caller->rows.columns->times = &in->columns[spec->input.row->field_count];
    arena_reset(&caller->arena);
    memset(&caller->from, 0, sizeof caller->from);
    memset(&caller->times, 0, sizeof caller->times);
    caller->out = out_begin(&caller->rows, &caller->arena, spec->output, kind, in ? in->rows : 0);
}

void caller_free(Caller *caller) {
    rows_end_result(&caller->rows);
    arena_free(&caller->arena);
    arena_free(&caller->call_arena);
}

/* The input's row for each of the output. NULL if they run alongside. */
static const uint32_t *sources_of(const Caller *caller) {
    return caller->out->kind == OUT_MANY ? caller->from.items : caller->out->from;
}

/* What the output's rows inherit. Its only column, if it has one, is their timestamps. */
static Batch inheritance(Caller *caller) {
    size_t count = caller->out->count;
    const Batch *in = caller->rows.batch;
    if (!in) return (Batch){.rows = count};
    Batch kept = *in;
    kept.columns = caller->rows.columns->times;
    kept.column_count = kept.columns && !caller->spec->keyed;
    if (caller->spec->keyed) kept.changes = NULL;
    const uint32_t *from = sources_of(caller);
    if (!from && count == in->rows) return kept;
    return batch_take(&caller->arena, &kept, NULL,
                      from ? (Selection){from, count}
                           : selection_of_range(&caller->arena, 0, count));
}

static Column own_times(Caller *caller) {
    size_t count = caller->out->count;
    Column times = {.type = &TIMESTAMP_LTZ3_TYPE, .rows = count, .values = caller->times.items};
    for (size_t i = 0; i < count; i++) {
        if (caller->times.items[i] != WEIR_NO_TIME) continue;
        if (!times.validity) times.validity = bitmap_make(&caller->arena, count, true);
        bitmap_clear(times.validity, i);
    }
    return times;
}

static Status emit(Caller *caller, const Column *given, Error *err) {
    const CallSpec *spec = caller->spec;
    if (!caller->out->count) return OK;
    size_t width = spec->output->field_count;
    Batch out = inheritance(caller);
    Column *columns = ARENA_ARRAY(&caller->arena, Column, width + 1);
    memcpy(columns, given, width * sizeof *columns);
    if (out.columns && out.column_count) columns[width] = out.columns[0];
    if (spec->keyed && spec->timed_output) columns[width] = own_times(caller);
    out.columns = columns;
    out.column_count = width + spec->timed_output;
    return operator_emit(caller->op, &out, err);
}

/* A failure further on concerns an earlier row, and so comes first. */
static Status emit_and_fail(Caller *caller, const Column *given) {
    Error earlier;
    if (emit(caller, given, &earlier) != OK) *caller->rows.error = earlier;
    return caller->rows.error->status;
}

Status caller_fail(Caller *caller, weir_status returned) {
    weir_out *out = caller->out;
    Error *err = caller->rows.error;
    if (out->kind == OUT_BATCH || out->kind == OUT_FLAT_BATCH)
        return rows_batch_failure(&caller->rows, returned, caller->spec->who);
    err->status = rows_failure(&caller->rows, returned, caller->spec->who);
    if (caller->rows.batch) error_at_row(err, caller->row);
    out->count = out->kind == OUT_ONE ? caller->row : caller->from.count;
    return emit_and_fail(caller, out_finish(out));
}

Status caller_end(Caller *caller) {
    Error *err = caller->rows.error;
    const Column *given = out_finish(caller->out);
    if (caller->rows.status == OK) return emit(caller, given, err);
    if (sources_of(caller)) err->row = sources_of(caller)[err->row];
    error_context(err, "%s", caller->spec->who);
    return emit_and_fail(caller, given);
}

Status caller_called(Caller *caller, weir_status returned, int64_t time) {
    weir_out *out = caller->out;
    out_end_call(out, returned);
    if (rows_failed(&caller->rows, returned)) return caller_fail(caller, returned);
    if (caller->spec->keyed) arena_reset(&caller->call_arena);
    while (caller->from.count < out->count) {
        LIST_PUSH(&caller->arena, &caller->from, (uint32_t)caller->row);
        if (caller->spec->keyed) LIST_PUSH(&caller->arena, &caller->times, time);
    }
    if (out->count < caller->op->context.batch_rows) return OK;
    TRY(caller_end(caller));
    caller_begin(caller, caller->rows.batch, OUT_MANY, caller->rows.error);
    return OK;
}
