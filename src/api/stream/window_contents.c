/* window_contents.c: what a stream's panes hold: aggregates, a reduced row, or all their rows. */
#include "api/stream/reduce.h"
#include "api/stream/window.h"
#include "plan/describe.h"

typedef struct {
    PaneOperator base;
    const StreamWindowSpec *spec;
    Caller caller;
    Accumulators accumulators;
    char **values; /* By row of the input, as accumulators take them. */
    Fold fold;
    weir_rows contents; /* Of the window that a callback is processing. */
} StreamWindow;

static void begin(PaneOperator *base, const Batch *in, Error *err) {
    StreamWindow *op = (StreamWindow *)base;
    caller_begin(&op->caller, in, OUT_MANY, err);
    if (in) op->values = ARENA_ARRAY(&base->base.scratch, char *, in->rows);
}

static Status end(PaneOperator *base, Error *err) {
    (void)err;
    return caller_end(&((StreamWindow *)base)->caller);
}

static void close_window(PaneOperator *base) {
    StreamWindow *op = (StreamWindow *)base;
    rows_end_result(&op->contents);
    caller_free(&op->caller);
}

static weir_row key_of(StreamWindow *op, PaneView pane) {
    return caller_lend(&op->caller, op->spec->key_type,
                       keys_decode(&op->base.keys, &op->caller.call_arena, pane.entry));
}

static char *edit_value(StreamWindow *op, Ref contents) {
    return heap_edit(op->base.keys.heap, contents, op->accumulators.value_size);
}

static Status accumulate(PaneOperator *base, Ref contents, const Batch *in, size_t row,
                         Error *err) {
    (void)err;
    StreamWindow *op = (StreamWindow *)base;
    op->caller.row = row;
    op->values[row] = edit_value(op, contents);
    accumulators_update(&op->caller.call_arena, base->keys.heap, &op->accumulators, op->values,
                        in->columns, (Selection){&(uint32_t){(uint32_t)row}, 1});
    arena_reset(&op->caller.call_arena);
    return OK;
}

static Status absorb(PaneOperator *base, Ref into, Ref from, Error *err) {
    (void)err;
    StreamWindow *op = (StreamWindow *)base;
    accumulators_absorb(&op->caller.call_arena, base->keys.heap, &op->accumulators,
                        edit_value(op, into), edit_value(op, from));
    return OK;
}

static Status give_results(PaneOperator *base, PaneView pane, Error *err) {
    StreamWindow *op = (StreamWindow *)base;
    Caller *caller = &op->caller;
    const Type *output = op->spec->call.output;
    Column *columns = ARENA_ARRAY(&caller->call_arena, Column, output->field_count);
    const char *value = heap_read(base->keys.heap, pane.contents);
    if (accumulators_emit(&caller->call_arena, base->keys.heap, &op->accumulators, &value, 1,
                          columns, err) != OK) {
        err->row = caller->row;
        return err->status;
    }
    weir_row results = caller_lend(caller, output, columns);
    size_t bounds = output->field_count - 2;
    weir_put_row(caller->out, key_of(op, pane));
    for (size_t i = base->spec.keys.count; i < bounds; i++)
        weir_put_value(caller->out, i, results, i);
    weir_put_int(caller->out, bounds, pane.start);
    weir_put_int(caller->out, bounds + 1, pane.end);
    weir_emit(caller->out);
    return caller_called(caller, WEIR_OK, pane.end - 1);
}

static void clear_value(PaneOperator *base, Ref contents) {
    StreamWindow *op = (StreamWindow *)base;
    accumulators_clear(base->keys.heap, &op->accumulators, heap_read(base->keys.heap, contents));
}

static Status keep_row(PaneOperator *base, Ref contents, const Batch *in, size_t row, Error *err) {
    (void)in;
    (void)err;
    StreamWindow *op = (StreamWindow *)base;
    return fold_add(&op->fold, contents, caller_row(&op->caller, row));
}

static Status merge_rows(PaneOperator *base, Ref into, Ref from, Error *err) {
    (void)err;
    return fold_merge(&((StreamWindow *)base)->fold, into, from);
}

static Status give_rows(PaneOperator *base, PaneView pane, Error *err) {
    StreamWindow *op = (StreamWindow *)base;
    const weir_windows *windows = &op->spec->windows;
    if (windows->reduce) return fold_emit(&op->fold, pane.contents, pane.end - 1);
    Caller *caller = &op->caller;
    Batch rows = fold_rows(&op->fold, pane.contents);
    rows_lend(&op->contents, &op->spec->call.input, &rows, err);
    op->contents.columns = caller_lend(caller, op->spec->call.input.row, rows.columns).columns;
    weir_window_id id = {key_of(op, pane), pane.start, pane.end};
    weir_status returned = windows->process(windows->context, id, &op->contents, caller->out);
    if (op->contents.status != OK) caller->rows.status = op->contents.status;
    if (caller->rows.status != OK)
        error_context(err, "the window from %lld to %lld", (long long)id.start, (long long)id.end);
    return caller_called(caller, returned, pane.end - 1);
}

static void clear_rows(PaneOperator *base, Ref contents) {
    row_list_clear(base->keys.heap, HEAP_EDIT(RowList, base->keys.heap, contents));
}

static const PaneSteps AGGREGATES = {begin,        end,         accumulate,  absorb,
                                     give_results, clear_value, close_window};
static const PaneSteps ROWS = {begin,     end,        keep_row,    merge_rows,
                               give_rows, clear_rows, close_window};

static Status open_window(const PlanNode *node, const OperatorContext *context, Operator **out,
                          Error *err) {
    const StreamWindowSpec *spec = node->spec;
    StreamWindow *op =
        panes_new(spec->calls.count ? &AGGREGATES : &ROWS, sizeof *op, &spec->panes, context);
    op->spec = spec;
    op->caller = (Caller){.op = &op->base.base, .spec = &spec->call};
    Buffer layout = {0};
    if (spec->calls.count) {
        op->accumulators = accumulators_make(&op->base.base.arena, spec->calls.items,
                                             spec->calls.count, NULL, spec->panes.keys.count);
        accumulators_write_layout(&layout, &op->accumulators);
        return panes_start(&op->base, op->accumulators.value_size, &layout, out, err);
    }
    op->fold = fold_make(&op->caller, spec->windows.reduce, spec->windows.context, &layout);
    TRY(panes_start(&op->base, sizeof(RowList), &layout, out, err));
    op->fold.heap = op->base.keys.heap;
    return OK;
}

static void write_window(Buffer *out, const PlanNode *node, unsigned style) {
    const StreamWindowSpec *spec = node->spec;
    window_write(out, &spec->panes.window, STREAM_TIME_NAME);
    if (spec->panes.lateness_ms)
        buffer_printf(out, " kept for %lld ms", (long long)spec->panes.lateness_ms);
    if (!spec->calls.count) {
        buffer_add(out, STR("; "));
        call_describe(out, node, style);
        return;
    }
    write_columns(out, "; keys ", node->inputs[0], spec->panes.keys.items, spec->panes.keys.count,
                  style);
    for (size_t i = 0; i < spec->calls.count; i++) {
        buffer_add_cstr(out, i ? ", " : "; ");
        write_call(out, &spec->calls.items[i], node->inputs[0], style);
    }
}

const PlanKind PLAN_STREAM_WINDOW = {
    .title = "StreamWindow: ",
    .state_kind = "stream window",
    .settle_demand = call_settle_demand,
    .describe = write_window,
    .open = open_window,
};
