#include "runtime/sink_operator.h"

#include "base/stopwatch.h"
#include "operator/upserts.h"
#include "runtime/coordinator.h"

#include <inttypes.h>

enum { FEW_ROWS = 64, TIME_FOR_FEW_NS = 200000 };

typedef struct {
    Operator base;
    const Type *row;
    const SinkSpec *spec;
    const Pipeline *pipeline;
    const Settings *settings;
    Span span;
    Sink *sink;
    uint64_t dropped_rows, blocked_ns;
} SinkOperator;

static Status refuse_null(const SinkOperator *self, const Batch *batch, size_t index, Error *err) {
    size_t row = 0;
    while (column_is_valid(&batch->columns[index], row)) row++;
    error_describe(err, ERR_DATA, self->span, "column `%s` of `%s` is NOT NULL, but got a NULL",
                   self->row->fields[index].name, self->spec->table.name);
    error_hint(err, "give it a default with COALESCE, or leave such rows out with WHERE or SET "
                    "'table.exec.sink.not-null-enforcer' = 'DROP'");
    error_at_row(err, row);
    return ERR_DATA;
}

static Status enforce_not_null(SinkOperator *self, Batch *batch, Error *err) {
    Arena *scratch = &self->base.scratch;
    for (size_t i = 0; i < self->spec->not_null.count; i++) {
        size_t index = self->spec->not_null.items[i];
        const Column *column = &batch->columns[index];
        if (bitmap_all(column->validity, batch->rows)) continue;
        if (self->settings->not_null_enforcer == NOT_NULL_ERROR)
            return refuse_null(self, batch, index, err);
        uint32_t *kept = ARENA_ARRAY(scratch, uint32_t, batch->rows);
        size_t count = 0;
        FOR_EACH_VALID (row, column) kept[count++] = (uint32_t)row;
        self->dropped_rows += batch->rows - count;
        *batch = batch_take(scratch, batch, NULL, (Selection){kept, count});
    }
    return OK;
}

static Status check_same_lengths(const SinkOperator *self, size_t index, const Column *given,
                                 const Column *fitted, Error *err) {
    FOR_EACH_VALID (row, given) {
        Str value = COLUMN_VALUES(Str, given)[row];
        if (value.size == COLUMN_VALUES(Str, fitted)[row].size) continue;
        const Field *field = &self->row->fields[index];
        error_describe(err, ERR_DATA, self->span, "'%s' does not fit column `%s` %s of `%s`",
                       str_excerpt(value).text, field->name, type_name(field->type).text,
                       self->spec->table.name);
        error_hint(err, "SET 'table.exec.sink.type-length-enforcer' to 'TRIM_PAD' or 'IGNORE'");
        error_at_row(err, row);
        return ERR_DATA;
    }
    return OK;
}

static Status enforce_lengths(SinkOperator *self, Batch *batch, Error *err) {
    if (self->settings->length_enforcer == LENGTH_IGNORE) return OK;
    Arena *scratch = &self->base.scratch;
    Column *columns = arena_copy(scratch, batch->columns, batch->column_count * sizeof *columns);
    batch->columns = columns;
    for (size_t i = 0; i < self->spec->length_checked.count; i++) {
        size_t index = self->spec->length_checked.items[i];
        const Type *type = self->row->fields[index].type;
        Column given = columns[index];
        given.type = type_is_text(type) ? &STRING_TYPE : &BYTES_TYPE; /* Of unknown length. */
        TRY(cast_column(scratch, &given, NULL, type, CAST_EXPLICIT, &self->settings->rules,
                        &columns[index], err));
        if (self->settings->length_enforcer == LENGTH_ERROR)
            TRY(check_same_lengths(self, index, &given, &columns[index], err));
    }
    return OK;
}

/* A sink is blocked for as long as its thread does not run. To read that thread's clock costs more
 * than a few rows do, so a small batch counts as blocked only if it takes far longer than they can.
 */
static Status write_timed(SinkOperator *self, const Batch *batch, Error *err) {
    bool is_small = batch->rows < FEW_ROWS;
    uint64_t ran_ns = is_small ? 0 : clock_thread_ns();
    uint64_t began_ns = clock_steady_ns();
    Status status = self->sink->write(self->sink, batch, err);
    uint64_t took_ns = clock_steady_ns() - began_ns;
    if (took_ns > TIME_FOR_FEW_NS) {
        ran_ns = is_small ? TIME_FOR_FEW_NS : clock_thread_ns() - ran_ns;
        uint64_t blocked_ns = took_ns - MIN(took_ns, ran_ns);
        self->blocked_ns += blocked_ns;
        self->base.passed_on_ns += blocked_ns;
    }
    return status;
}

static Status write_checked(SinkOperator *self, Batch *batch, Error *err) {
    if (self->spec) {
        const PlanTable *table = &self->spec->table;
        if (table->facts.changes == FLOW_UPSERTS)
            *batch =
                batch_as_upserts(&self->base.scratch, batch, table->key.items, table->key.count);
        TRY(enforce_not_null(self, batch, err));
        TRY(enforce_lengths(self, batch, err));
    }
    self->base.rows_out += batch->rows;
    return batch->rows ? write_timed(self, batch, err) : OK;
}

static Status sink_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    SinkOperator *self = (SinkOperator *)op;
    Batch batch = *in;
    if (write_checked(self, &batch, err) != OK) return batch_locate_error(&batch, err);
    return self->sink->wants_commit ? coordinator_decide(self->pipeline->coordinator, err) : OK;
}

static void sink_measure(Operator *op, OperatorFigures *sum) {
    sum->blocked_ns += ((SinkOperator *)op)->blocked_ns;
}

Status sink_operator_flush(Operator *op, Error *err) {
    SinkOperator *self = (SinkOperator *)op;
    if (!self->sink->idle) return OK;
    uint64_t began_ns = clock_steady_ns();
    Status status = self->sink->idle(self->sink, err);
    uint64_t took_ns = clock_steady_ns() - began_ns;
    self->blocked_ns += took_ns - MIN(took_ns, TIME_FOR_FEW_NS);
    op->busy_ns += MIN(took_ns, TIME_FOR_FEW_NS);
    return status;
}

static void sink_close(Operator *op) {
    const SinkOperator *self = (SinkOperator *)op;
    if (!self->dropped_rows) return;
    report_warning(op->context.reporter,
                   "left %" PRIu64 " row%s out of `%s` for a NULL in a NOT NULL column",
                   self->dropped_rows, plural(self->dropped_rows), self->spec->table.name);
}

Operator *sink_operator_open(const PlanNode *node, const Pipeline *pipeline, Sink *sink,
                             const OperatorContext *context) {
    static const OperatorType type = {
        .push = sink_push, .close = sink_close, .measure = sink_measure};
    SinkOperator *self = operator_new(&type, sizeof *self, context);
    self->row = node->type;
    self->spec = node->kind == &PLAN_SINK ? &node->sink : NULL;
    self->pipeline = pipeline;
    self->settings = pipeline->job->plan->settings;
    self->span = node->span;
    self->sink = sink;
    return &self->base;
}
