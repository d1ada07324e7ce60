#include "api/stream/reduce.h"

#include "operator/process/keys.h"
#include "plan/changelog.h"

Fold fold_make(Caller *caller, weir_reduce_callback *reduce, void *context, Buffer *layout) {
    const Type *row = caller->spec->input.row;
    Arena *arena = &caller->op->arena;
    RowCodec codec = stored_columns_in_demand(arena, row, row->field_count, NULL).codec;
    buffer_add_cstr(layout, reduce ? "a reduced row" : "rows");
    row_codec_write_layout(layout, &codec);
    return (Fold){.caller = caller, .codec = codec, .reduce = reduce, .context = context};
}

static RowList *edit_list(const Fold *fold, Ref list) {
    return HEAP_EDIT(RowList, fold->heap, list);
}

Batch fold_rows(const Fold *fold, Ref list) {
    Arena *arena = &fold->caller->call_arena;
    const RowList *kept = heap_read(fold->heap, list);
    const char **rows = ARENA_ARRAY(arena, const char *, kept->count);
    LogCursor cursor = log_begin(&kept->log);
    for (size_t i = 0; i < kept->count; i++)
        rows[i] = row_list_next(fold->heap, &fold->codec, &cursor).data;
    return (Batch){.rows = kept->count,
                   .column_count = fold->codec.field_count,
                   .columns = row_decode(arena, &fold->codec, rows, kept->count)};
}

static weir_row only_row(const Fold *fold, Ref list) {
    Caller *caller = fold->caller;
    return caller_lend(caller, caller->spec->input.row, fold_rows(fold, list).columns);
}

static Str encode(const Fold *fold, const Column *columns, size_t row) {
    Selection one = {&(uint32_t){(uint32_t)row}, 1};
    return *row_encode(&fold->caller->call_arena, &fold->codec, columns, one);
}

static Status reduce_into(const Fold *fold, Ref list, weir_row row) {
    Caller *caller = fold->caller;
    weir_out *out =
        out_begin(&caller->rows, &caller->call_arena, caller->spec->input.row, OUT_ONE, 1);
    weir_status returned = fold->reduce(fold->context, only_row(fold, list), row, out);
    out_end_row(out);
    const Column *reduced = out_finish(out);
    if (rows_failed(&caller->rows, returned)) return caller_fail(caller, returned);
    Str encoded = encode(fold, reduced, 0);
    row_list_clear(fold->heap, edit_list(fold, list));
    row_list_add(fold->heap, edit_list(fold, list), encoded);
    return OK;
}

Status fold_add(const Fold *fold, Ref list, weir_row row) {
    if (fold->reduce && edit_list(fold, list)->count) {
        TRY(reduce_into(fold, list, row));
    } else {
        row_list_add(fold->heap, edit_list(fold, list),
                     encode(fold, row.columns->columns, row.index));
    }
    arena_reset(&fold->caller->call_arena);
    return OK;
}

Status fold_merge(const Fold *fold, Ref into, Ref from) {
    if (!fold->reduce) {
        row_list_splice(fold->heap, edit_list(fold, into), edit_list(fold, from));
        return OK;
    }
    TRY(reduce_into(fold, into, only_row(fold, from)));
    row_list_clear(fold->heap, edit_list(fold, from));
    return OK;
}

Status fold_emit(const Fold *fold, Ref list, int64_t time) {
    Caller *caller = fold->caller;
    weir_put_row(caller->out, only_row(fold, list));
    weir_emit(caller->out);
    return caller_called(caller, WEIR_OK, time);
}

typedef struct {
    CallSpec call;
    weir_reducer reducer;
} ReduceSpec;

typedef struct {
    Operator base;
    Caller caller;
    Keys keys;
    Fold fold;
} Reduction;

static Status reduce_push(Operator *base, size_t input, const Batch *in, Error *err) {
    (void)input;
    Reduction *op = (Reduction *)base;
    const Ref *entries = keys_visit(&op->keys, &base->scratch, in);
    caller_begin(&op->caller, in, OUT_MANY, err);
    for (size_t i = 0; i < in->rows; i++) {
        weir_row row = caller_row(&op->caller, i);
        TRY(fold_add(&op->fold, keys_value(entries[i]), row));
        TRY(fold_emit(&op->fold, keys_value(entries[i]), weir_timestamp(row)));
        keys_leave(&op->keys, entries[i]);
    }
    return caller_end(&op->caller);
}

static void reduce_close(Operator *base) {
    caller_free(&((Reduction *)base)->caller);
}

static Status open_reduce(const PlanNode *node, const OperatorContext *context, Operator **out,
                          Error *err) {
    static const OperatorType type = {.push = reduce_push, .close = reduce_close};
    const ReduceSpec *spec = node->spec;
    Reduction *op = operator_new(&type, sizeof *op, context);
    op->caller = (Caller){.op = &op->base, .spec = &spec->call};
    Buffer layout = {0};
    op->fold = fold_make(&op->caller, spec->reducer.reduce, spec->reducer.context, &layout);
    TRY(keys_claim(&op->keys, &op->base, spec->call.keys, sizeof(RowList), &layout, err));
    op->fold.heap = op->keys.heap;
    *out = &op->base;
    return OK;
}

static const PlanKind PLAN_REDUCE = {
    .title = "Reduce: ",
    .state_kind = "reduce",
    .settle_demand = call_settle_demand,
    .describe = call_describe,
    .open = open_reduce,
};

static Status add_reduce(const Step *step, weir_stream *stream, const weir_stream *input,
                         const weir_reducer *reducer) {
    TRY(STEP_REQUIRE(step, reducer && reducer->reduce, ".reduce"));
    TRY(step_require_key(step, input));
    Relation rows = input->handle.relation;
    TRY(require_inserts(step->plan, rows, "a reduction", step->span, step->err));
    ReduceSpec spec = {call_spec(step, input, stream_row_type(step, input)), *reducer};
    spec.call.keyed = true;
    PlanNode *node = call_node(step, &PLAN_REDUCE, rows.node, &spec, sizeof spec, reducer->name);
    stream_set_node(step, stream, node, input->timed);
    return OK;
}

weir_stream *weir_reduce(weir_stream *keyed, const weir_reducer *reducer) {
    Step step;
    weir_stream *out = stream_step(&step, keyed, __func__);
    if (step.live) step_end(&step, add_reduce(&step, out, keyed, reducer));
    return out;
}
