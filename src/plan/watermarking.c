#include "plan/watermarking.h"

#include "operator/watermarker.h"
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"

typedef struct {
    WatermarkSpec declared;
    WatermarkerSpec run;
} WatermarkPlan;

static void settle_watermark(Settler *settler, PlanNode *node) {
    const WatermarkerSpec *spec = &((const WatermarkPlan *)node->spec)->run;
    const PlanNode *input = node->inputs[0];
    Demand read = {0};
    need_more(settler, &read, node->type, node->demand);
    need_expr(settler, &read, node->type, spec->watermark, NULL);
    for (size_t i = 0; i < input->type->field_count; i++)
        need_input(settler, input, i, demand_field(&read, i));
    need_expr(settler, demand_of(settler, input), input->type, spec->time, NULL);
}

/* A new delay leaves the state fit, as it does that of a source. */
static void write_watermark(Buffer *out, const PlanNode *node, unsigned style) {
    const WatermarkerSpec *spec = &((const WatermarkPlan *)node->spec)->run;
    buffer_add_cstr(out, "time ");
    expr_write(out, spec->time, node->type);
    if (style & WITH_TYPE) return;
    buffer_add_cstr(out, "; watermark ");
    expr_write(out, spec->watermark, node->type);
}

static Status open_watermark(const PlanNode *node, const OperatorContext *context, Operator **out,
                             Error *err) {
    return watermarker_open(&((const WatermarkPlan *)node->spec)->run, context, out, err);
}

const PlanKind PLAN_WATERMARK = {
    .title = "Watermark: ",
    .state_kind = "watermark",
    .settle_demand = settle_watermark,
    .describe = write_watermark,
    .open = open_watermark,
    .derive_changes = keep_input_keys,
    .needs_before = pass_before_on,
};

static bool goes_by_timer(Arena *arena, PlanNode *node) {
    if (plan_changes(arena, node)->unbounded) return true;
    while (node->input_count) node = node->inputs[0];
    return node->kind == &PLAN_SCAN && node->scan.table.facts.periodic_watermarks;
}

/* The rules are those of the source that the rows come from: see runtime/event_time.h. */
static WatermarkerSpec choose_pace(PlanBuilder *builder, PlanNode *input, WatermarkSpec spec) {
    enum { TIMER_WITHOUT_INTERVAL_MS = 200 };
    int64_t interval_ms = builder->settings->watermark_interval_ms;
    bool timed = goes_by_timer(builder->arena, input);
    bool periodic = spec.strategy == WATERMARK_ON_PERIODIC && interval_ms;
    return (WatermarkerSpec){
        .column = spec.column,
        .time = spec.time,
        .watermark = spec.watermark,
        .generator = spec.generator,
        .step_ms = !periodic ? 0
                   : timed   ? INT64_MAX
                             : interval_ms,
        .interval_ms = !timed        ? 0
                       : interval_ms ? interval_ms
                                     : TIMER_WITHOUT_INTERVAL_MS,
        .idle_timeout_ms = spec.idle_timeout_ms,
        .passes_null_times = timed,
    };
}

Relation relation_watermark(PlanBuilder *builder, Relation input, WatermarkSpec spec, Span span) {
    size_t width = input.type->field_count;
    Relation out = relation_widened(builder, input, &(Field){spec.column, spec.time->type}, 1);
    ColumnTraits *traits = (ColumnTraits *)out.traits;
    for (size_t i = 0; i < width; i++)
        if (traits[i].time == TIME_EVENT) traits_lose_time(&traits[i], "the new watermark", span);
    traits[width].time = TIME_EVENT;
    if (builder->settings->mode == MODE_BATCH) {
        ExprList columns = relation_columns(builder, input, span);
        LIST_PUSH(builder->arena, &columns, spec.time);
        out.node =
            relation_project(builder, input, columns, relation_names(builder, out).items, span)
                .node;
        return out;
    }
    WatermarkPlan plan = {spec, choose_pace(builder, input.node, spec)};
    out.node = plan_node(builder, &PLAN_WATERMARK, out.type, &input.node, 1, span);
    out.node->spec = arena_copy(builder->arena, &plan, sizeof plan);
    return out;
}

/* Whether the scan could compute the time without changing what the calc does. */
static bool only_projects(const PlanNode *node) {
    if (node->kind != &PLAN_CALC || node->calc.condition) return false;
    for (size_t i = 0; i < node->type->field_count; i++)
        if (node->calc.projections[i]->traits &
            (EXPR_VOLATILE | EXPR_READS_WATERMARK | EXPR_CALLS_USER))
            return false;
    return true;
}

void watermark_move_into_scan(Arena *arena, PlanNode *node, const size_t *readers) {
    PlanNode *input = node->inputs[0];
    PlanNode *scan = only_projects(input) ? input->inputs[0] : input;
    if (scan->kind != &PLAN_SCAN || readers[scan->index] > 1 || readers[input->index] > 1) return;
    const WatermarkSpec *old = scan->scan.watermark;
    if (old && old->time->traits & (EXPR_VOLATILE | EXPR_CALLS_USER)) return;
    size_t stored = scan->type->field_count - (old != NULL), width = input->type->field_count;
    const Expr **scanned = ARENA_ARRAY(arena, const Expr *, stored + 1);
    Field *fields = ARENA_ARRAY(arena, Field, stored + 1);
    for (size_t i = 0; i < stored; i++) {
        fields[i] = scan->type->fields[i];
        scanned[i] = expr_column(arena, i, fields[i].type, node->span);
    }
    fields[stored] = node->type->fields[width];
    scanned[stored] = old ? old->time : NULL;

    const Expr **columns = ARENA_ARRAY(arena, const Expr *, width + 1);
    for (size_t i = 0; i < width; i++)
        columns[i] = input == scan ? scanned[i]
                                   : expr_substitute(arena, input->calc.projections[i], scanned);
    columns[width] = expr_column(arena, stored, fields[stored].type, node->span);
    WatermarkSpec spec = ((const WatermarkPlan *)node->spec)->declared;
    spec.time = expr_substitute(arena, spec.time, columns);
    spec.watermark = expr_substitute(arena, spec.watermark, columns);
    scan->type = type_row(arena, fields, stored + 1);
    scan->scan.watermark = arena_copy(arena, &spec, sizeof spec);
    node->kind = &PLAN_CALC;
    node->inputs[0] = scan;
    node->calc = (CalcSpec){.projections = columns};
}
