#include "operator/window/combiner.h"

#include "operator/window/clock.h"

enum {
    MOST_ENTRIES = 32768, /* So that the table stays in cache. */
    /* A partial row is larger than a row, so it must stand for several. */
    LEAST_ROWS_PER_ENTRY = 2,
    BYPASSED_ROWS = 32 * MOST_ENTRIES,
};

typedef struct {
    Operator base;
    const WindowAggregateSpec *spec;
    WindowClock clock;
    Slicer slicer;
    Accumulators accumulators;
    RowCodec key;   /* The aggregate's keys, then the start of the slice. */
    TableType type; /* A value has the accumulators, then the time of one of its rows. */
    Heap heap;
    Table table;
    size_t held_rows;
    int64_t rows_to_bypass;
} Combiner;

bool combiner_suits(const WindowAggregateSpec *spec) {
    for (size_t i = 0; i < spec->call_count; i++) {
        const AggregateCall *call = &spec->calls[i];
        if (call->distinct || !call->aggregate->fold || !aggregate_ignores_order(call->aggregate))
            return false;
    }
    return !spec->attached && !spec->window.processing_time &&
           spec->window.kind != WINDOW_SESSION && !spec->window.skips_null_time;
}

const Type *combiner_partial_row(Arena *arena, const Type *input) {
    Field *fields = ARENA_ARRAY(arena, Field, input->field_count + 1);
    memcpy(fields, input->fields, input->field_count * sizeof *fields);
    fields[input->field_count] = (Field){"accumulators", &BYTES_TYPE};
    return type_row(arena, fields, input->field_count + 1);
}

static Status send_some(Combiner *op, LogCursor *cursor, size_t count, Error *err) {
    Arena *scratch = &op->base.scratch;
    const Type *input = op->base.context.input;
    size_t size = op->accumulators.value_size, time_column = op->spec->window.time_column;
    Column *columns = ARENA_ARRAY(scratch, Column, input->field_count + 1);
    Column times = column_flat(scratch, input->fields[time_column].type, count);
    Column bytes = column_flat(scratch, &BYTES_TYPE, count);
    const char **keys = ARENA_ARRAY(scratch, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const char *value = table_next(&op->heap, &op->type, cursor);
        COLUMN_VALUES(Str, &bytes)[i] = (Str){value, size};
        COLUMN_VALUES(int64_t, &times)[i] = *(const int64_t *)(value + size);
        keys[i] = table_key(&op->type, value);
    }
    const Column *decoded = row_decode(scratch, &op->key, keys, count);
    columns[time_column] = times;
    for (size_t i = 0; i < op->spec->key_count; i++) columns[op->spec->keys[i]] = decoded[i];
    columns[input->field_count] = bytes;
    Batch out = {.rows = count, .column_count = input->field_count + 1, .columns = columns};
    return operator_emit(&op->base, &out, err);
}

Status combiner_flush(Operator *base, Error *err) {
    Combiner *op = (Combiner *)base;
    LogCursor cursor = log_begin(&op->table.entries);
    for (size_t left = table_count(&op->table), count; left; left -= count) {
        count = MIN(left, BATCH_DEFAULT_ROWS);
        arena_reset(&base->scratch);
        TRY(send_some(op, &cursor, count, err));
    }
    table_clear(&op->heap, &op->table);
    op->held_rows = 0;
    return OK;
}

bool combiner_holds_rows(const Operator *op) {
    return ((const Combiner *)op)->held_rows;
}

static const Str *keys_of(Combiner *op, const Batch *in, const int64_t *wall_times,
                          Selection rows) {
    Arena *scratch = &op->base.scratch;
    size_t count = op->spec->key_count;
    Column *columns = ARENA_ARRAY(scratch, Column, count + 1);
    for (size_t i = 0; i < count; i++) columns[i] = in->columns[op->spec->keys[i]];
    columns[count] = column_flat(scratch, &BIGINT_TYPE, in->rows);
    int64_t *starts = columns[count].values;
    for (size_t row = 0; row < in->rows; row++)
        starts[row] = slicer_place(op->slicer, wall_times[row]).start;
    return row_encode(scratch, &op->key, columns, rows);
}

static Status combine(Combiner *op, const Batch *in, Error *err) {
    Arena *scratch = &op->base.scratch;
    RowTimes wall;
    TRY(clock_row_times(scratch, &op->clock, &op->spec->window, in, &wall, err));
    const int64_t *times = in->columns[op->spec->window.time_column].values;
    uint32_t *timely = arena_alloc(scratch, in->rows * sizeof *timely);
    uint32_t *behind = arena_alloc(scratch, in->rows * sizeof *behind);
    Selection rows = {timely, 0}, others = {behind, 0};
    for (uint32_t row = 0; row < in->rows; row++)
        *(times[row] > op->base.watermark ? &timely[rows.count++] : &behind[others.count++]) = row;

    const Str *keys = keys_of(op, in, wall.times, rows);
    char **found =
        table_upsert_in(scratch, &op->heap, &op->type, &op->table, keys, rows.count).values;
    char **values = arena_alloc(scratch, in->rows * sizeof *values);
    for (size_t i = 0; i < rows.count; i++) {
        values[timely[i]] = found[i];
        *(int64_t *)(found[i] + op->accumulators.value_size) = times[timely[i]];
    }
    accumulators_update(scratch, &op->heap, &op->accumulators, values, in->columns, rows);
    op->held_rows += rows.count;
    Batch passed = batch_take(scratch, in, NULL, others);
    return operator_emit(&op->base, &passed, err);
}

static Status combiner_push(Operator *base, size_t input, const Batch *in, Error *err) {
    (void)input;
    Combiner *op = (Combiner *)base;
    if (op->rows_to_bypass > 0) {
        op->rows_to_bypass -= (int64_t)in->rows;
        return operator_emit(base, in, err);
    }
    TRY(combine(op, in, err));
    if (table_count(&op->table) < MOST_ENTRIES) return OK;
    if (op->held_rows < (size_t)LEAST_ROWS_PER_ENTRY * MOST_ENTRIES)
        op->rows_to_bypass = BYPASSED_ROWS;
    return combiner_flush(base, err);
}

static void combiner_close(Operator *base) {
    heap_destroy(&((Combiner *)base)->heap);
}

Operator *combiner_open(const WindowAggregateSpec *spec, const OperatorContext *context) {
    static const OperatorType type = {
        .push = combiner_push, .advance = combiner_flush, .close = combiner_close};
    Combiner *op = operator_new(&type, sizeof *op, context);
    Arena *arena = &op->base.arena;
    op->spec = spec;
    op->clock = window_clock(&spec->window);
    op->slicer = grid_slicer(&spec->window);
    op->accumulators =
        accumulators_make(arena, spec->calls, spec->call_count, context->demand, spec->key_count);
    const Type **types = ARENA_ARRAY(arena, const Type *, spec->key_count + 1);
    for (size_t i = 0; i < spec->key_count; i++)
        types[i] = context->input->fields[spec->keys[i]].type;
    types[spec->key_count] = &BIGINT_TYPE;
    op->key = row_codec(arena, types, spec->key_count + 1, true);
    op->type = (TableType){&op->key, op->accumulators.value_size + sizeof(int64_t), false};
    heap_init(&op->heap);
    return &op->base;
}

Status partials_merge(Operator *op, Heap *heap, const Accumulators *accumulators,
                      char *const *values, const Batch *in, Selection rows, Error *err) {
    const Column *partials = &in->columns[in->column_count - 1];
    char **into = ARENA_ARRAY(&op->scratch, char *, rows.count);
    const char **from = ARENA_ARRAY(&op->scratch, const char *, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        Str bytes = COLUMN_VALUES(Str, partials)[row];
        if (!column_is_valid(partials, row) || bytes.size != accumulators->value_size)
            return error_set(err, ERR_DATA, NO_SPAN, "a partial aggregate does not fit the %s",
                             op->context.state_name);
        into[i] = values[row];
        from[i] = arena_str(&op->scratch, bytes).data; /* To align it. */
    }
    accumulators_merge(&op->scratch, heap, accumulators, into, from, rows.count);
    return OK;
}
