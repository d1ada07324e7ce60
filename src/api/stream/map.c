/* map.c: map, flat map and filter, which keep no state. */
#include "api/stream/caller.h"
#include "plan/changelog.h"

typedef struct {
    CallSpec call;
    weir_step map;
    weir_condition condition;
    const OperatorType *type;
    bool flat;
} MapSpec;

typedef struct {
    Operator base;
    const MapSpec *spec;
    Caller caller;
} Mapper;

static Status map_rows(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    Caller *caller = &((Mapper *)op)->caller;
    weir_step map = ((Mapper *)op)->spec->map;
    caller_begin(caller, in, OUT_ONE, err);
    for (size_t row = 0; row < in->rows; row++) {
        weir_status returned = map.row(map.context, caller_row(caller, row), caller->out);
        out_end_call(caller->out, returned);
        if (rows_failed(&caller->rows, returned)) return caller_fail(caller, returned);
    }
    return caller_end(caller);
}

static Status flat_map_rows(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    Caller *caller = &((Mapper *)op)->caller;
    weir_step map = ((Mapper *)op)->spec->map;
    caller_begin(caller, in, OUT_MANY, err);
    for (size_t row = 0; row < in->rows; row++)
        TRY(caller_called(caller, map.row(map.context, caller_row(caller, row), caller->out), 0));
    return caller_end(caller);
}

static Status map_batch(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    Caller *caller = &((Mapper *)op)->caller;
    const MapSpec *spec = ((Mapper *)op)->spec;
    caller_begin(caller, in, spec->flat ? OUT_FLAT_BATCH : OUT_BATCH, err);
    weir_status returned = spec->map.batch(spec->map.context, &caller->rows, caller->out);
    out_leave_row(caller->out);
    return rows_failed(&caller->rows, returned) ? caller_fail(caller, returned)
                                                : caller_end(caller);
}

static weir_status decide(const weir_condition *condition, Caller *caller, bool *keep) {
    if (condition->batch) return condition->batch(condition->context, &caller->rows, keep);
    for (size_t row = 0; row < caller->rows.batch->rows; row++) {
        bool kept = condition->row(condition->context, caller_row(caller, row));
        if (UNLIKELY(caller->rows.status != OK)) {
            error_at_row(caller->rows.error, row);
            break;
        }
        keep[row] = kept;
    }
    return WEIR_OK;
}

static Status filter(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    Caller *caller = &((Mapper *)op)->caller;
    const weir_condition *condition = &((Mapper *)op)->spec->condition;
    caller_begin(caller, in, OUT_BATCH, err);
    bool *keep = ARENA_ARRAY(&op->scratch, bool, in->rows);
    weir_status returned = decide(condition, caller, keep);
    bool failed = rows_failed(&caller->rows, returned);
    if (failed && condition->batch) return caller_fail(caller, returned);
    Column kept = {.type = &BOOLEAN_TYPE, .rows = in->rows, .values = keep};
    Selection rows = selection_of_true(&op->scratch, &kept);
    Batch out =
        rows.count == in->rows ? *in : batch_take(&op->scratch, in, op->context.demand, rows);
    /* `err` is replaced only by the failure of an earlier row. */
    Error earlier;
    if (operator_emit(op, &out, &earlier) == OK) return failed ? caller_fail(caller, returned) : OK;
    *err = earlier;
    return err->status;
}

static void close_mapper(Operator *op) {
    caller_free(&((Mapper *)op)->caller);
}

static const OperatorType MAP_ROWS = {.push = map_rows, .close = close_mapper},
                          FLAT_MAP_ROWS = {.push = flat_map_rows, .close = close_mapper},
                          MAP_BATCH = {.push = map_batch, .close = close_mapper},
                          FILTER = {.push = filter, .close = close_mapper};

static Status open_mapper(const PlanNode *node, const OperatorContext *context, Operator **out,
                          Error *err) {
    (void)err;
    const MapSpec *spec = node->spec;
    Mapper *mapper = operator_new(spec->type, sizeof *mapper, context);
    mapper->spec = spec;
    mapper->caller = (Caller){.op = &mapper->base, .spec = &spec->call};
    *out = &mapper->base;
    return OK;
}

#define MAPPER_HOOKS                                                                               \
    .settle_demand = call_settle_demand, .describe = call_describe, .open = open_mapper

static const PlanKind PLAN_MAP = {.title = "Map: ", MAPPER_HOOKS},
                      PLAN_FLAT_MAP = {.title = "FlatMap: ", MAPPER_HOOKS},
                      PLAN_FILTER = {
                          .title = "Filter: ", MAPPER_HOOKS, .derive_changes = keep_input_keys};

Status stream_map(const Step *step, weir_stream *stream, const weir_stream *input,
                  const Type *output, const weir_step *map, bool flat) {
    TRY(step_require_one(step, !!map->row + !!map->batch, ".row and .batch"));
    MapSpec spec = {.call = call_spec(step, input, output), .map = *map, .flat = flat};
    spec.type = map->batch ? &MAP_BATCH : flat ? &FLAT_MAP_ROWS : &MAP_ROWS;
    PlanNode *node = call_node(step, flat ? &PLAN_FLAT_MAP : &PLAN_MAP, input->handle.relation.node,
                               &spec, sizeof spec, NULL);
    stream_set_node(step, stream, node, input->timed);
    return OK;
}

static Status add_map(const Step *step, weir_stream *stream, const weir_stream *input,
                      const weir_step *map, bool flat) {
    const Type *output;
    TRY(STEP_REQUIRE(step, map, "the map"));
    TRY(call_output_type(step, input, map->columns, &output));
    return stream_map(step, stream, input, output, map, flat);
}

weir_stream *weir_map(weir_stream *stream, const weir_step *map) {
    Step step;
    weir_stream *out = stream_step(&step, stream, __func__);
    if (step.live) step_end(&step, add_map(&step, out, stream, map, false));
    return out;
}

weir_stream *weir_flat_map(weir_stream *stream, const weir_step *map) {
    Step step;
    weir_stream *out = stream_step(&step, stream, __func__);
    if (step.live) step_end(&step, add_map(&step, out, stream, map, true));
    return out;
}

static Status add_where(const Step *step, weir_stream *stream, const weir_stream *input,
                        const char *where) {
    const Expr *condition;
    TRY(step_expr(step, stream_visible(step, input), where, ".where", &condition));
    if (condition->type->kind != TYPE_BOOLEAN)
        return error_set(step->err, ERR_SQL, condition->span, ".where must be BOOLEAN, not %s",
                         type_name(condition->type).text);
    stream->handle.relation = relation_filter(step->plan, input->handle.relation, condition);
    stream->timed = input->timed;
    return OK;
}

static Status add_filter(const Step *step, weir_stream *stream, const weir_stream *input,
                         const weir_condition *condition) {
    TRY(STEP_REQUIRE(step, condition, "the condition"));
    TRY(step_require_one(step, !!condition->where + !!condition->row + !!condition->batch,
                         ".where, .row and .batch"));
    if (condition->where) return add_where(step, stream, input, condition->where);
    MapSpec spec = {.call = call_spec(step, input, stream_row_type(step, input)),
                    .condition = *condition,
                    .type = &FILTER};
    PlanNode *node =
        call_node(step, &PLAN_FILTER, input->handle.relation.node, &spec, sizeof spec, NULL);
    stream_set_node(step, stream, node, input->timed);
    return OK;
}

weir_stream *weir_filter(weir_stream *stream, const weir_condition *condition) {
    Step step;
    weir_stream *out = stream_step(&step, stream, __func__);
    if (step.live) step_end(&step, add_filter(&step, out, stream, condition));
    return out;
}
