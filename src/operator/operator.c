#include "operator/operator.h"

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
    if (status != OK) operator_free(op);
    return status;
}

KeyedTable *operator_keyed_table(Operator *op, Heap *heap, KeyedSpec spec) {
    KeyedTable *keyed = ARENA_NEW(&op->arena, KeyedTable);
    *keyed = keyed_table(heap, spec);
    LIST_PUSH(&op->arena, &op->keyed_tables, keyed);
    return keyed;
}

Status operator_emit(Operator *op, const Batch *out, Error *err) {
    if (!out->rows) return OK;
    op->rows_out += out->rows;
    for (size_t i = 0; i < op->outputs.count; i++)
        TRY(operator_push(op->outputs.items[i].op, op->outputs.items[i].input, out, err));
    return OK;
}

Status operator_push(Operator *op, size_t input, const Batch *in, Error *err) {
    if (op->satisfied || !in->rows) return OK;
    op->rows_in += in->rows;
    arena_reset(&op->scratch);
    Status status = in->rows == op->known_rows ? operator_emit(op, op->known_result, err)
                                               : op->type->push(op, input, in, err);
    return status == OK ? OK : batch_locate_error(in, err);
}

/* For calls without a batch: a row number would be taken for one of some other batch. */
static Status without_row(Status status, Error *err) {
    if (status != OK) err->has_row = false;
    return status;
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

static Status combine_inputs(Operator *op, Error *err) {
    CombinedWatermark combined = COMBINED_WATERMARK_START;
    for (size_t i = 0; i < op->context.input_count; i++)
        watermark_combine(&combined, op->inputs[i].watermark, op->inputs[i].idle);
    int64_t watermark = combined_watermark(&combined);
    if (watermark > op->watermark) {
        op->watermark = watermark;
        arena_reset(&op->scratch);
        if (op->type->advance && !op->satisfied) TRY(without_row(op->type->advance(op, err), err));
        /* The last one goes on with operator_end, behind the rows that `finish` emits. */
        int64_t sent =
            MAX(watermark, WATERMARK_NONE + op->watermark_delay_ms) - op->watermark_delay_ms;
        for (size_t i = 0; watermark != WATERMARK_END && i < op->outputs.count; i++)
            TRY(operator_watermark(op->outputs.items[i].op, op->outputs.items[i].input, sent, err));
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
    for (size_t i = 0; i < op->context.input_count; i++)
        if (!op->inputs[i].ended) return OK;
    arena_reset(&op->scratch);
    if (op->type->finish && !op->satisfied) TRY(without_row(op->type->finish(op, err), err));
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
        arena_reset(&op->scratch);
        TRY(without_row(op->type->alarm(op, now_ms, err), err));
    }
    for (size_t i = 0; i < op->keyed_tables.count; i++)
        keyed_sweep(&op->scratch, op->keyed_tables.items[i], now_ms);
    return OK;
}
