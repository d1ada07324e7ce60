#include "operator/operator.h"

#include "base/stopwatch.h"
#include "column/value_text.h"
#include "operator/diversion.h"
#include "state/state.h"

void *operator_new(const OperatorType *type, size_t size, const OperatorContext *context) {
    Operator *op = memory_zeroed(1, size);
    op->type = type;
    op->context = *context;
    op->watermark = WATERMARK_NONE;
    op->alarm_ms = NO_ALARM;
    op->inputs = ARENA_ARRAY(&op->arena, OperatorInput, context->input_count);
    for (size_t i = 0; i < context->input_count; i++) op->inputs[i].watermark = WATERMARK_NONE;
    return op;
}

void operator_free(Operator *op) {
    if (!op) return;
    if (op->type->close) op->type->close(op);
    arena_free(&op->scratch);
    arena_free(&op->arena);
    free(op);
}

void operator_connect(Operator *from, Operator *to, size_t input) {
    LIST_PUSH(&from->arena, &from->outputs, (OperatorLink){to, input});
}

Status claim_with_layout(Operator *op, Buffer *layout, Heap **out, Error *err) {
    StateLabel label = {op->context.state_name, op->context.state_meaning, buffer_cstr(layout)};
    Status status = state_claim(op->context.state, label, out, err);
    buffer_free(layout);
    if (status == OK) {
        op->state = *out;
    } else {
        operator_free(op);
    }
    return status;
}

void operator_measure(Operator *op, OperatorFigures *sum) {
    sum->rows_in += op->rows_in;
    sum->rows_out += op->rows_out;
    sum->late_rows += op->late_rows;
    sum->busy_ns += op->busy_ns;
    if (op->state) {
        sum->awaits_watermark |=
            op->type->advance && (op->lateness_grain_ms || op->needs_every_watermark);
        sum->state_entries += op->state->entries;
        sum->state_bytes += heap_bytes(op->state);
    }
    sum->pairing.found |= op->pairing.found;
    for (size_t i = 0; i < COUNT_OF(op->pairing.keys); i++)
        if (!sum->pairing.keys[i]) sum->pairing.keys[i] = op->pairing.keys[i];
    if (op->type->measure) op->type->measure(op, sum);
}

void operator_note_key(Operator *op, size_t input, const Column *keys, size_t count) {
    if (op->pairing.keys[input] || !count) return;
    Buffer text = {0}, value = {0};
    for (size_t i = 0; i < count; i++) {
        bool quoted = type_is_text(keys[i].type) && column_is_valid(&keys[i], 0);
        value.size = 0;
        value_write(&value, &keys[i], 0);
        buffer_printf(&text, quoted ? "%s'%s'" : "%s%s", i ? ", " : "",
                      str_excerpt(buffer_view(&value)).text);
    }
    op->pairing.keys[input] =
        arena_printf(&op->arena, count > 1 ? "(%s)" : "%s", buffer_cstr(&text));
    buffer_free(&text);
    buffer_free(&value);
}

/* One call of an operator's type, which starts with an empty scratch arena and is timed. */
typedef struct {
    uint64_t began_ns, passed_on_ns;
} Call;

static Call begin_call(Operator *op) {
    arena_reset(&op->scratch);
    return (Call){clock_steady_ns(), op->passed_on_ns};
}

/* Returns the whole time of the call. */
static uint64_t end_call(Operator *op, Call call) {
    uint64_t whole_ns = clock_steady_ns() - call.began_ns;
    op->busy_ns += whole_ns - (op->passed_on_ns - call.passed_on_ns);
    return whole_ns;
}

KeyedTable *operator_keyed_table(Operator *op, Heap *heap, KeyedSpec spec) {
    KeyedTable *keyed = ARENA_NEW(&op->arena, KeyedTable);
    *keyed = keyed_table(heap, spec);
    LIST_PUSH(&op->arena, &op->keyed_tables, keyed);
    return keyed;
}

static Status push_timed(Operator *op, size_t input, const Batch *in, uint64_t *spent_ns,
                         Error *err) {
    if (op->satisfied || !in->rows) return OK;
    if (UNLIKELY(!op->rows_in) && op->peek) op->peek(op->peek_context, in);
    op->rows_in += in->rows;
    Call call = begin_call(op);
    Status status = in->rows == op->known_rows ? operator_emit(op, op->known_result, err)
                                               : op->type->push(op, input, in, err);
    *spent_ns += end_call(op, call);
    if (UNLIKELY(op->diversions) && status == OK) status = divert_after_push(op, in, err);
    return status == OK ? OK : batch_locate_error(in, err);
}

Status operator_push(Operator *op, size_t input, const Batch *in, Error *err) {
    return push_timed(op, input, in, &(uint64_t){0}, err);
}

Status operator_emit(Operator *op, const Batch *out, Error *err) {
    if (!out->rows) return OK;
    op->rows_out += out->rows;
    for (size_t i = 0; i < op->outputs.count; i++) {
        OperatorLink next = op->outputs.items[i];
        TRY(push_timed(next.op, next.input, out, &op->passed_on_ns, err));
    }
    return OK;
}

/* For calls without a batch: a row number would be taken for one of some other batch. */
static Status without_row(Status status, Error *err) {
    if (status != OK) err->has_row = false;
    return status;
}

static Status call_if_wanted(Operator *op, Status (*step)(Operator *, Error *), Error *err) {
    if (!step || op->satisfied) return OK;
    Call call = begin_call(op);
    Status status = step(op, err);
    end_call(op, call);
    return without_row(status, err);
}

void watermark_combine(CombinedWatermark *combined, int64_t watermark, bool idle) {
    if (watermark == WATERMARK_END) return;
    if (idle) {
        combined->furthest_idle = MAX(combined->furthest_idle, watermark);
        combined->any_idle = true;
    } else {
        combined->slowest = MIN(combined->slowest, watermark);
    }
}

Status operator_send_watermark(Operator *op, int64_t watermark, Error *err) {
    for (size_t i = 0; i < op->outputs.count; i++)
        TRY(operator_watermark(op->outputs.items[i].op, op->outputs.items[i].input, watermark,
                               err));
    return OK;
}

static Status combine_inputs(Operator *op, Error *err) {
    CombinedWatermark combined = COMBINED_WATERMARK_START;
    for (size_t i = 0; i < op->context.input_count; i++)
        watermark_combine(&combined, op->inputs[i].watermark, op->inputs[i].idle);
    int64_t watermark = combined_watermark(&combined);
    if (watermark > op->watermark) {
        op->watermark = watermark;
        TRY(call_if_wanted(op, op->type->advance, err));
        /* The last one goes on with operator_end, behind the rows that `finish` emits. */
        int64_t sent =
            MAX(watermark, WATERMARK_NONE + op->watermark_delay_ms) - op->watermark_delay_ms;
        if (watermark != WATERMARK_END && !op->makes_watermarks && !op->sends_own_watermarks)
            TRY(operator_send_watermark(op, sent, err));
    }
    if (op->idle == combined_is_idle(&combined)) return OK;
    op->idle = !op->idle;
    for (size_t i = 0; i < op->outputs.count; i++)
        TRY(operator_idle(op->outputs.items[i].op, op->outputs.items[i].input, op->idle, err));
    return OK;
}

Status operator_watermark(Operator *op, size_t input, int64_t watermark, Error *err) {
    if (watermark <= op->inputs[input].watermark) return OK;
    op->inputs[input].watermark = watermark;
    /* Inputs move in turn, so the next one usually settles it without a pass over all. */
    size_t next = input + 1;
    if (next < op->context.input_count && !op->idle && !op->inputs[next].idle &&
        op->inputs[next].watermark <= op->watermark && op->watermark != WATERMARK_END)
        return OK;
    return combine_inputs(op, err);
}

Status operator_idle(Operator *op, size_t input, bool idle, Error *err) {
    if (op->inputs[input].idle == idle) return OK;
    op->inputs[input].idle = idle;
    return combine_inputs(op, err);
}

Status operator_end(Operator *op, size_t input, Error *err) {
    TRY(operator_watermark(op, input, WATERMARK_END, err));
    op->inputs[input].ended = true;
    for (size_t i = op->context.input_count; i-- > 0;) /* The last one usually ends last. */
        if (!op->inputs[i].ended) return OK;
    TRY(call_if_wanted(op, op->type->finish, err));
    op->alarm_ms = NO_ALARM;
    for (size_t i = 0; i < op->outputs.count; i++)
        TRY(operator_end(op->outputs.items[i].op, op->outputs.items[i].input, err));
    return OK;
}

int64_t operator_next_tick_ms(const Operator *op) {
    int64_t next_ms = op->alarm_ms;
    for (size_t i = 0; i < op->keyed_tables.count; i++)
        next_ms = MIN(next_ms, op->keyed_tables.items[i]->sweep_ms);
    return next_ms;
}

Status operator_tick(Operator *op, int64_t now_ms, Error *err) {
    if (now_ms >= op->alarm_ms) {
        op->alarm_ms = NO_ALARM;
        Call call = begin_call(op);
        Status status = op->type->alarm(op, now_ms, err);
        end_call(op, call);
        TRY(without_row(status, err));
    }
    for (size_t i = 0; i < op->keyed_tables.count; i++)
        keyed_sweep(&op->scratch, op->keyed_tables.items[i], now_ms);
    return OK;
}
