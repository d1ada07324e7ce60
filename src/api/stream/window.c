/* window.c: plans the windows of a stream. Built-in aggregates that fire once are SQL's. */
#include "api/stream/window.h"

#include "api/stream/process.h"
#include "plan/changelog.h"
#include "plan/describe.h"
#include "plan/side_outputs.h"

#define LONGEST_LATENESS_MS (INT64_C(1) << 50)

static Status check_times(const Step *step, const weir_stream *input, const weir_windows *windows) {
    TRY(step_require_one(step, !!windows->size_ms + !!windows->gap_ms, ".size_ms and .gap_ms"));
    if (windows->gap_ms && (windows->slide_ms || windows->offset_ms))
        return STEP_FAIL(step, "sessions have no .slide_ms or .offset_ms");
    if ((unsigned)windows->clock > WEIR_PROCESSING_TIME)
        return STEP_FAIL(step, "%d is no clock", (int)windows->clock);
    if (windows->allowed_lateness_ms < 0 || windows->allowed_lateness_ms > LONGEST_LATENESS_MS)
        return STEP_FAIL(step, ".allowed_lateness_ms must be a length of time, from 0");
    if (windows->clock == WEIR_PROCESSING_TIME && (windows->allowed_lateness_ms || windows->late))
        return STEP_FAIL(step, "no row is late by processing time, so .allowed_lateness_ms and "
                               ".late do not go with it");
    if (windows->clock == WEIR_PROCESSING_TIME || input->timed) return OK;
    error_describe(step->err, ERR_SQL, step->span, "the stream's rows have no timestamps");
    error_hint(step->err, "give its source .watermarks, or set .clock to WEIR_PROCESSING_TIME");
    return ERR_SQL;
}

static Status lay_out_panes(const Step *step, const weir_stream *input, const weir_windows *windows,
                            PaneSpec *out) {
    TRY(check_times(step, input, windows));
    WindowSpec window = {
        .kind = windows->gap_ms     ? WINDOW_SESSION
                : windows->slide_ms ? WINDOW_HOP
                                    : WINDOW_TUMBLE,
        .size_ms = windows->gap_ms ? windows->gap_ms : windows->size_ms,
        .slide_ms = windows->slide_ms ? windows->slide_ms : windows->size_ms,
        .offset_ms = windows->offset_ms,
        .processing_time = windows->clock == WEIR_PROCESSING_TIME,
        .time_column = stream_width(input),
        .time_name = "the timestamp",
        .span = step->span,
    };
    *out = (PaneSpec){window, windows->allowed_lateness_ms, input->keys};
    return window_check(&window, step->err);
}

/* Aggregates on their way into a plan. Their input is the stream's columns, then what they read. */
typedef struct {
    const Step *step;
    Relation rows;
    ExprList columns;
    StringList names;
    FieldList output;
} Aggregates;

static size_t input_column(Aggregates *draft, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return expr->index;
    Arena *arena = draft->step->arena;
    LIST_PUSH(arena, &draft->columns, expr);
    LIST_PUSH(arena, &draft->names, describe_expr(arena, expr, draft->rows.type));
    return draft->columns.count - 1;
}

static Status add_aggregate(Aggregates *draft, const Scope *scope, const AstItem *item,
                            StreamWindowSpec *spec) {
    const Step *step = draft->step;
    if (find_aggregate(step->binder, item->expr) != item->expr) {
        error_describe(step->err, ERR_SQL, item->expr->span, "this is no call of an aggregate");
        error_hint(step->err, "list calls such as SUM(price) AS total; the key comes by itself, "
                              "and a later step can compute with the results");
        return ERR_SQL;
    }
    AggregationCall call = {0};
    TRY(bind_aggregate(step->binder, scope, item->expr, &call, step->err));
    size_t *arguments = ARENA_ARRAY(step->arena, size_t, call.arguments.count);
    for (size_t i = 0; i < call.arguments.count; i++)
        arguments[i] = input_column(draft, call.arguments.items[i]);
    AggregateCall made = call_on_columns(step->arena, &call, arguments,
                                         call.filter ? input_column(draft, call.filter) : 0);
    const char *name = item->alias.text ? item->alias.text
                                        : arena_printf(step->arena, "EXPR$%zu", spec->calls.count);
    LIST_PUSH(step->arena, &spec->calls, made);
    LIST_PUSH(step->arena, &draft->output, (Field){name, call.type});
    return OK;
}

static Status bind_aggregates(Aggregates *draft, const weir_stream *input, StreamWindowSpec *spec) {
    const Step *step = draft->step;
    Fragment text;
    TRY(step_parse(step, spec->windows.aggregate, ".aggregate", FRAGMENT_ITEMS, &text));
    for (size_t i = 0; i < spec->key_type->field_count; i++)
        LIST_PUSH(step->arena, &draft->output, spec->key_type->fields[i]);
    Scope rows = scope_of(step->binder, stream_visible(step, input), NULL, NULL);
    Scope scope = scope_for_clause(&rows, "an aggregate function");
    for (size_t i = 0; i < text.items.count; i++)
        TRY(add_aggregate(draft, &scope, &text.items.items[i], spec));
    for (WindowPart part = 0; part < WINDOW_PARTS; part++)
        LIST_PUSH(step->arena, &draft->output,
                  window_field(step->arena, &spec->panes.window, part));
    return OK;
}

static Status add_aggregates(const Step *step, weir_stream *stream, const weir_stream *input,
                             StreamWindowSpec *spec, PlanNode **out) {
    Relation rows = input->handle.relation;
    Aggregates draft = {.step = step,
                        .rows = rows,
                        .columns = relation_columns(step->plan, rows, step->span),
                        .names = relation_names(step->plan, rows)};
    TRY(bind_aggregates(&draft, input, spec));
    PlanNode *read =
        relation_project(step->plan, rows, draft.columns, draft.names.items, step->span).node;
    size_t width = draft.output.count - 1;
    if (spec->panes.lateness_ms) {
        spec->call.output = type_row(step->arena, draft.output.items, width);
        *out = call_node(step, &PLAN_STREAM_WINDOW, read, spec, sizeof *spec, spec->windows.name);
        stream_set_node(step, stream, *out, true);
        return OK;
    }
    const Type *type = type_row(step->arena, draft.output.items, width + 1);
    PlanNode *node = *out =
        plan_node(step->plan, &PLAN_WINDOW_AGGREGATE, type, &read, 1, step->span);
    node->given_name = step_copy(step, spec->windows.name);
    node->window_aggregate = (WindowAggregateSpec){.window = spec->panes.window,
                                                   .keys = input->keys.items,
                                                   .key_count = input->keys.count,
                                                   .calls = spec->calls.items,
                                                   .call_count = spec->calls.count};
    Relation results = relation_of(step->plan, node);
    const Expr *time = relation_column(step->plan, results, width, step->span);
    return stream_set_timed(step, stream, results, width, spec->call.timed_output ? time : NULL);
}

static Status add_callbacks(const Step *step, weir_stream *stream, const weir_stream *input,
                            StreamWindowSpec *spec, PlanNode **out) {
    TRY(call_output_type(step, input, spec->windows.columns, &spec->call.output));
    *out = call_node(step, &PLAN_STREAM_WINDOW, input->handle.relation.node, spec, sizeof *spec,
                     spec->windows.name);
    stream_set_node(step, stream, *out, spec->call.timed_output);
    return OK;
}

static Status read_late_rows(const Step *step, weir_stream *late, const weir_stream *input,
                             PlanNode *window) {
    Relation rows = relation_of(step->plan, plan_late_rows(step->plan, window));
    size_t width = stream_width(input);
    rows.type = type_row(step->arena, input->handle.relation.type->fields, width + 1);
    return stream_set_timed(step, late, rows, width,
                            relation_column(step->plan, rows, width, step->span));
}

static Status add_window(const Step *step, weir_stream *stream, const weir_stream *input,
                         const weir_windows *windows) {
    TRY(STEP_REQUIRE(step, windows, "the description of the windows"));
    TRY(step_require_one(step, !!windows->aggregate + !!windows->reduce + !!windows->process,
                         ".aggregate, .reduce and .process"));
    if (windows->columns && !windows->process)
        return STEP_FAIL(step, ".columns goes only with .process");
    TRY(step_require_key(step, input));
    TRY(require_inserts(step->plan, input->handle.relation, "a stream's window", step->span,
                        step->err));
    StreamWindowSpec spec = {.call = call_spec(step, input, NULL),
                             .windows = *windows,
                             .key_type = stream_key_type(step, input)};
    spec.call.keyed = true;
    spec.call.timed_output = windows->clock == WEIR_EVENT_TIME;
    TRY(lay_out_panes(step, input, windows, &spec.panes));
    PlanNode *node;
    TRY((windows->aggregate ? add_aggregates : add_callbacks)(step, stream, input, &spec, &node));
    return windows->late ? read_late_rows(step, *windows->late, input, node) : OK;
}

weir_stream *weir_window(weir_stream *keyed, const weir_windows *windows) {
    Step step;
    weir_stream *out = stream_step(&step, keyed, __func__);
    Step late_step = step;
    weir_stream *late = step_make(&late_step, HANDLE_STREAM, sizeof *late);
    if (windows && windows->late) *windows->late = late;
    if (step.live) step_end(&step, add_window(&step, out, keyed, windows));
    if (out && out->handle.complete) step_end(&late_step, OK);
    return out;
}
