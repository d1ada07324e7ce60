#include "runtime/prepare.h"

#include "connector/lane.h"
#include "format/format.h"

enum { MOST_ENCODED_BYTES = 4 << 20 };

#define FROM_SOURCE SIZE_MAX

/* Follows a copy of an operator, and keeps what that emits. */
typedef struct {
    Operator base;
    Batch caught;
} Catcher;

/* A calc or a sink of the pipeline, with what a worker uses in its place. */
typedef struct {
    const PlanNode *node;
    size_t input; /* An earlier stage, or FROM_SOURCE. */
    Operator *op, *copy;
    Catcher *catcher;
    Sink *sink;
    Encoder *encoder;
} Stage;

typedef struct {
    Preparer base;
    Arena arena;
    EventTime *event_time; /* Or NULL. Only the job's thread may look into it. */
    Program *time, *watermark;
    LIST(Stage) stages;
    Buffer encoded; /* For all the batches of a piece. */
} Stages;

typedef struct {
    const Batch *in; /* NULL if the result is not known. */
    Batch out;
    size_t encoded_start, encoded_end;
} StageResult;

struct PreparedBatch {
    const Stages *stages;
    int64_t first_position; /* As it was then. */
    Batch stamped;
    Column watermarks;
    StageResult *results;
};

static bool depends_on_row_alone(const Expr *expr) {
    return !expr || !(expr->traits & ~(unsigned)EXPR_READS_ZONE);
}

static bool is_pure_calc(const PlanNode *node) {
    if (node->kind != &PLAN_CALC) return false;
    for (size_t i = 0; i < node->type->field_count; i++)
        if (!depends_on_row_alone(node->calc.projections[i])) return false;
    return depends_on_row_alone(node->calc.condition);
}

/* The node's sink, if it writes as lines the very values that reach the node. */
static Sink *line_sink(const Pipeline *pipeline, const PlanNode *node) {
    bool fits_lengths = pipeline->job->plan->settings->length_enforcer != LENGTH_IGNORE;
    if (node->kind != &PLAN_SINK || (fits_lengths && node->sink.length_checked.count)) return NULL;
    const PipelineSink *sink = pipeline->sinks.items;
    while (sink->node != node) sink++;
    return sink->sink->line_format ? sink->sink : NULL;
}

static Status catch_batch(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    (void)err;
    ((Catcher *)op)->caught = *in;
    return OK;
}

static Stage open_calc_stage(const PlanNode *node, Operator *op) {
    static const OperatorType type = {.push = catch_batch};
    Stage stage = {.op = op, .copy = calc_open(&node->calc, &op->context)};
    stage.catcher = operator_new(&type, sizeof(Catcher), &op->context);
    operator_connect(stage.copy, &stage.catcher->base, 0);
    return stage;
}

static void add_readers(Stages *self, const Pipeline *pipeline, const PlanNode *of, size_t input) {
    const JobPlan *plan = pipeline->job->plan;
    for (size_t i = of->index + 1; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        if (node->input_count != 1 || node->inputs[0] != of) continue;
        Stage stage = {.sink = line_sink(pipeline, node)};
        if (stage.sink) {
            stage.encoder = stage.sink->line_format->format->open_encoder(stage.sink->line_format);
        } else if (is_pure_calc(node)) {
            stage = open_calc_stage(node, pipeline->operators[i]);
        } else {
            continue;
        }
        stage.node = node;
        stage.input = input;
        LIST_PUSH(&self->arena, &self->stages, stage);
    }
}

/* Gives the batch its time attribute, as event_time_push will. */
static Status stamp(Stages *self, PreparedBatch *prepared, Arena *arena, Error *err) {
    Batch in = prepared->stamped;
    Column *columns = ARENA_ARRAY(arena, Column, in.column_count + 1);
    for (size_t i = 0; i < in.column_count; i++) columns[i] = in.columns[i];
    prepared->stamped.columns = columns;
    prepared->stamped.column_count++;
    TRY(program_run(self->time, &in, WATERMARK_NONE, arena, &columns[in.column_count], err));
    return program_run(self->watermark, &prepared->stamped, WATERMARK_NONE, arena,
                       &prepared->watermarks, err);
}

/* The copy borrows the arena for its scratch, so that its result outlives its next call. */
static Status calculate(const Stage *stage, const Batch *in, Arena *arena, Batch *out, Error *err) {
    stage->catcher->caught = (Batch){0};
    stage->copy->scratch = *arena;
    Status status = stage->copy->type->push(stage->copy, 0, in, err);
    *arena = stage->copy->scratch;
    stage->copy->scratch = (Arena){0};
    *out = stage->catcher->caught;
    return status;
}

static void empty_buffer(void *buffer) {
    ((Buffer *)buffer)->size = 0;
}

static bool run_stage(Stages *self, const Stage *stage, const Batch *in, Arena *arena,
                      StageResult *result) {
    Error ignored;
    if (stage->copy) return calculate(stage, in, arena, &result->out, &ignored) == OK;
    if (self->encoded.size > MOST_ENCODED_BYTES) return false;
    arena_defer(arena, empty_buffer, &self->encoded);
    result->encoded_start = self->encoded.size;
    Status status =
        stage->encoder->write(stage->encoder, in, (Encoded){.bytes = &self->encoded}, &ignored);
    result->encoded_end = self->encoded.size;
    return status == OK;
}

static PreparedBatch *run(Preparer *preparer, const Batch *batch, Arena *arena) {
    Stages *self = (Stages *)preparer;
    PreparedBatch *prepared = ARENA_NEW(arena, PreparedBatch);
    *prepared = (PreparedBatch){self, batch->positions[0], .stamped = *batch,
                                .results = ARENA_ARRAY(arena, StageResult, self->stages.count)};
    Error ignored;
    if (self->event_time && stamp(self, prepared, arena, &ignored) != OK) return NULL;
    for (size_t i = 0; i < self->stages.count; i++) {
        const Stage *stage = &self->stages.items[i];
        const Batch *in = &prepared->stamped;
        if (stage->input != FROM_SOURCE) {
            const StageResult *before = &prepared->results[stage->input];
            in = before->in ? &before->out : NULL;
        }
        StageResult *result = &prepared->results[i];
        if (in && in->rows && run_stage(self, stage, in, arena, result)) result->in = in;
    }
    return prepared;
}

static void close_stages(Preparer *preparer) {
    Stages *self = (Stages *)preparer;
    for (size_t i = 0; i < self->stages.count; i++) {
        const Stage *stage = &self->stages.items[i];
        operator_free(stage->copy);
        operator_free((Operator *)stage->catcher);
        if (stage->encoder) stage->encoder->close(stage->encoder);
    }
    buffer_free(&self->encoded);
    arena_free(&self->arena);
    free(self);
}

static Preparer *open_stages(const Source *source) {
    const Pipeline *pipeline = source->consumer;
    const PipelineSource *scan = pipeline->sources.items;
    while (scan->source != source) scan++;
    const WatermarkSpec *spec = scan->event_time ? scan->node->scan.watermark : NULL;
    if (spec && !(depends_on_row_alone(spec->time) && depends_on_row_alone(spec->watermark)))
        return NULL;
    Stages *self = NEW(Stages);
    *self = (Stages){.base = {run, close_stages}, .event_time = scan->event_time};
    if (spec) {
        self->time = program_compile(&self->arena, &spec->time, 1);
        self->watermark = program_compile(&self->arena, &spec->watermark, 1);
    }
    add_readers(self, pipeline, scan->node, FROM_SOURCE);
    for (size_t i = 0; i < self->stages.count; i++)
        add_readers(self, pipeline, self->stages.items[i].node, i);
    return &self->base;
}

void prepare_enable(Pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        Source *source = pipeline->sources.items[i].source;
        source->consumer = pipeline;
        source->open_preparer = open_stages;
    }
}

static void supply_stage(const Stages *self, const Stage *stage, const StageResult *result,
                         int64_t shift) {
    if (stage->sink) {
        stage->sink->encoded_rows = result->in->rows;
        stage->sink->encoded = (Str){self->encoded.data + result->encoded_start,
                                     result->encoded_end - result->encoded_start};
        return;
    }
    /* A filter has gathered its positions into the lane's arena before they were final. */
    if (result->out.positions != result->in->positions)
        positions_shift((int64_t *)result->out.positions, result->out.rows, shift);
    stage->op->known_rows = result->in->rows;
    stage->op->known_result = &result->out;
}

void prepared_supply(PreparedBatch *prepared, const Batch *batch) {
    if (!prepared) return;
    const Stages *self = prepared->stages;
    if (self->event_time) {
        const Column *times = &prepared->stamped.columns[batch->column_count];
        program_supply(self->event_time->time, times, batch->rows);
        program_supply(self->event_time->watermark, &prepared->watermarks, batch->rows);
    }
    int64_t shift = batch->positions[0] - prepared->first_position;
    for (size_t i = 0; i < self->stages.count; i++)
        if (prepared->results[i].in)
            supply_stage(self, &self->stages.items[i], &prepared->results[i], shift);
}

void prepared_withdraw(const PreparedBatch *prepared) {
    if (!prepared) return;
    const Stages *self = prepared->stages;
    if (self->event_time) {
        program_supply(self->event_time->time, NULL, 0);
        program_supply(self->event_time->watermark, NULL, 0);
    }
    for (size_t i = 0; i < self->stages.count; i++) {
        const Stage *stage = &self->stages.items[i];
        *(stage->sink ? &stage->sink->encoded_rows : &stage->op->known_rows) = 0;
    }
}
