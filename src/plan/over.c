/* over.c: the calls of each window become one node, over a calc that computes what they read. */
#include "plan/over.h"

#include "plan/changelog.h"
#include "plan/describe.h"
#include "plan/ranking.h"

/* One window's node, on its way. */
typedef struct {
    PlanBuilder *builder;
    const OverWindow *window;
    Relation input;
    ExprList columns; /* The input's, and then those that are computed for the node. */
    OverPlan plan;
    IndexList keys;
    LIST(AggregateCall) aggregates;
    LIST(PlaceCall) calls;
} Draft;

static bool lists_equal(ExprList a, ExprList b) {
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!expr_equal(a.items[i], b.items[i])) return false;
    return a.count == b.count;
}

static bool bounds_equal(FrameBound a, FrameBound b) {
    return a.unbounded == b.unbounded && a.following == b.following &&
           (a.distance && b.distance ? expr_equal(a.distance, b.distance)
                                     : a.distance == b.distance);
}

bool over_windows_equal(const OverWindow *a, const OverWindow *b) {
    if (!lists_equal(a->partition, b->partition) || !lists_equal(a->order_keys, b->order_keys))
        return false;
    for (size_t i = 0; i < a->order.count; i++)
        if (a->order.items[i].descending != b->order.items[i].descending ||
            a->order.items[i].nulls_last != b->order.items[i].nulls_last)
            return false;
    return a->counts_rows == b->counts_rows && bounds_equal(a->lower, b->lower) &&
           bounds_equal(a->upper, b->upper);
}

static size_t column_for(Draft *draft, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return expr->index;
    LIST_PUSH(draft->builder->arena, &draft->columns, expr);
    return draft->columns.count - 1;
}

/* Frames. */

/* The ORDER BY key moved by a bound's distance, which no integer key overflows. */
static Status shifted_key(const Draft *draft, FrameBound bound, const Expr **out, Error *err) {
    const ExprBuilder *exprs = &draft->builder->exprs;
    const Expr *args[] = {draft->window->order_keys.items[0], bound.distance};
    Span span = bound.distance->span;
    if (type_is_integer(args[0]->type))
        TRY(expr_cast(exprs, args[0], type_decimal(exprs->arena, 19, 0), CAST_IMPLICIT, span,
                      &args[0], err));
    bool adds = bound.following != draft->window->order.items[0].descending;
    return expr_call(exprs, adds ? "+" : "-", args, 2, span, out, err);
}

static Status add_value_edges(Draft *draft, Error *err) {
    const ExprBuilder *exprs = &draft->builder->exprs;
    const OverWindow *window = draft->window;
    OverSpec *spec = &draft->plan.over;
    const FrameBound bounds[] = {window->lower, window->upper};
    const Expr *values[] = {NULL, NULL, window->order_keys.items[0]};
    size_t *columns[] = {&spec->lower.column, &spec->upper.column, &spec->value_column};
    const Type *type = values[2]->type;
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        if (!bounds[i].distance) continue;
        TRY(shifted_key(draft, bounds[i], &values[i], err));
        type = cast_common_type(exprs->arena, type, values[i]->type);
    }
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (!values[i]) continue;
        TRY(expr_cast(exprs, values[i], type, CAST_IMPLICIT, window->span, &values[i], err));
        *columns[i] = column_for(draft, values[i]);
    }
    return OK;
}

static FrameEdge frame_edge(const OverWindow *window, FrameBound bound) {
    if (bound.unbounded) return (FrameEdge){.kind = EDGE_UNBOUNDED};
    if (!bound.distance) return (FrameEdge){.kind = window->counts_rows ? EDGE_ROWS : EDGE_PEERS};
    int64_t distance = type_storage(bound.distance->type) == STORAGE_I64
                           ? COLUMN_VALUES(int64_t, &bound.distance->value)[0]
                           : 0;
    return (FrameEdge){.kind = window->counts_rows ? EDGE_ROWS : EDGE_VALUE,
                       .offset = bound.following ? distance : -distance};
}

static Status add_window(Draft *draft, Error *err) {
    Arena *arena = draft->builder->arena;
    const OverWindow *window = draft->window;
    OverSpec *spec = &draft->plan.over;
    for (size_t i = 0; i < window->partition.count; i++)
        LIST_PUSH(arena, &draft->keys, column_for(draft, window->partition.items[i]));
    for (size_t i = 0; i < window->order.count; i++) {
        SortField field = window->order.items[i];
        field.column = column_for(draft, window->order_keys.items[i]);
        LIST_PUSH(arena, &spec->order, field);
    }
    spec->keys = draft->keys.items;
    spec->key_count = draft->keys.count;
    spec->lower = frame_edge(window, window->lower);
    spec->upper = frame_edge(window, window->upper);
    bool by_value = spec->lower.kind == EDGE_VALUE || spec->upper.kind == EDGE_VALUE;
    return by_value && draft->plan.in_batch ? add_value_edges(draft, err) : OK;
}

/* Calls. */

static void add_call(Draft *draft, const OverCall *over) {
    Arena *arena = draft->builder->arena;
    const AggregationCall *call = &over->call;
    size_t *arguments = ARENA_ARRAY(arena, size_t, MAX(call->arguments.count, 2));
    for (size_t i = 0; i < call->arguments.count; i++)
        arguments[i] = column_for(draft, call->arguments.items[i]);
    if (over->function != OVER_AGGREGATE) {
        LIST_PUSH(
            arena, &draft->calls,
            (PlaceCall){
                over->function, over->amount, {arguments[0], arguments[1]}, call->arguments.count});
        return;
    }
    AggregateCall made =
        call_on_columns(arena, call, arguments, call->filter ? column_for(draft, call->filter) : 0);
    /* In a batch, each partition empties the set of DISTINCT. */
    made.retracts = !draft->window->lower.unbounded || (call->distinct && draft->plan.in_batch);
    LIST_PUSH(arena, &draft->aggregates, made);
}

/* Streams. */

static Status refuse_in_stream(Span span, const char *what, Error *err) {
    error_describe(err, ERR_SQL, span, "%s is not supported on a stream", what);
    error_hint(err, "for an input that ends, SET 'execution.runtime-mode' = 'batch'");
    return ERR_SQL;
}

static bool is_in_time_order(const Draft *draft) {
    SortOrder order = draft->plan.over.order;
    return order.count && draft->input.traits[order.items[0].column].time &&
           !order.items[0].descending;
}

static Status check_stream_order(const Draft *draft, const OverCall *call, Error *err) {
    SortOrder order = draft->plan.over.order;
    if (is_in_time_order(draft)) return OK;
    if (call->function == OVER_RANK || call->function == OVER_DENSE_RANK) {
        error_describe(err, ERR_SQL, call->span,
                       "on a stream, %s must be ordered by a time attribute, ascending",
                       over_functions[call->function].name);
        error_hint(err, "a Top-N takes ROW_NUMBER; for an input that ends, SET "
                        "'execution.runtime-mode' = 'batch'");
        return ERR_SQL;
    }
    if (order.count && type_is_timestamp(draft->window->order_keys.items[0]->type))
        TRY(relation_check_time_attribute(draft->input, order.items[0].column,
                                          draft->window->order_keys.items[0]->span, err));
    return refuse_in_stream(draft->window->span,
                            "OVER without ORDER BY a time attribute, ascending,", err);
}

static Status check_stream_call(const Draft *draft, const OverCall *call, Error *err) {
    const OverSpec *spec = &draft->plan.over;
    if (call->function > OVER_LAG && call->function != OVER_AGGREGATE)
        return refuse_in_stream(call->span, over_functions[call->function].name, err);
    if (spec->upper.kind == EDGE_UNBOUNDED || spec->upper.offset)
        return refuse_in_stream(draft->window->span, "a frame that does not end at the current row",
                                err);
    if (spec->lower.kind == EDGE_PEERS && spec->order.count > 1)
        return refuse_in_stream(draft->window->span, "RANGE CURRENT ROW by several keys", err);
    return check_stream_order(draft, call, err);
}

static void order_stream(Draft *draft) {
    OverSpec *spec = &draft->plan.over;
    Span span = draft->window->span;
    assert(is_in_time_order(draft));
    size_t time = spec->order.items[0].column;
    spec->time = relation_row_time(draft->input, time, span);
    spec->order = spec->time.processing_time ? (SortOrder){0} : sort_order_rest(spec->order);
    if (spec->lower.kind == EDGE_PEERS) spec->lower.kind = EDGE_VALUE;
    if (spec->upper.kind == EDGE_VALUE) spec->upper.kind = EDGE_PEERS;
    /* A bounded frame takes a row as long as its own key has none that is later. */
    Lateness lateness = spec->lower.kind == EDGE_UNBOUNDED ? LATE_AT_WATERMARK : LATE_NEVER;
    TimeSortSpec sort = {spec->time, spec->order, lateness, spec->keys, spec->key_count};
    draft->input = relation_sort_keys_by_time(draft->builder, draft->input, sort);
}

/* Nodes. */

static Relation make_node(Draft *draft, const OverCall *const *calls, size_t count) {
    PlanBuilder *builder = draft->builder;
    OverSpec *spec = &draft->plan.over;
    spec->aggregates = draft->aggregates.items;
    spec->aggregate_count = draft->aggregates.count;
    spec->calls = draft->calls.items;
    spec->call_count = draft->calls.count;
    Field *fields = ARENA_ARRAY(builder->arena, Field, count);
    for (size_t i = 0; i < count; i++) {
        const char *name =
            i < spec->aggregate_count
                ? describe_call(builder->arena, &spec->aggregates[i], draft->input.node)
                : arena_printf(builder->arena, "%s()", over_functions[calls[i]->function].name);
        fields[i] = (Field){name, calls[i]->call.type};
    }
    Relation out = relation_widened(builder, draft->input, fields, count);
    out.node = plan_node(builder, &PLAN_OVER, out.type, &draft->input.node, 1, draft->window->span);
    out.node->spec = arena_copy(builder->arena, &draft->plan, sizeof draft->plan);
    if (!draft->plan.in_batch && spec->key_count && spec->lower.kind != EDGE_VALUE) {
        out.node->growth = "this OVER window keeps state for every partition";
        out.node->growth_fix = "bound the frame in time, with RANGE";
    }
    return out;
}

/* Whether a ROW_NUMBER without a bound is better counted off in order than kept up to date. */
static bool numbers_in_order(const Draft *draft, const PlanNode *ranking) {
    if (!only_inserts(plan_changes(draft->builder->arena, draft->input.node))) return false;
    const RankSpec *rank = &((const RankPlan *)ranking->spec)->rank;
    if (rank->window || !rank->order.count) return false;
    return rank->at_end || is_in_time_order(draft);
}

/* Appends the results of calls that share their window. The aggregates come first. */
static Status add_results(PlanBuilder *builder, const OverCall *const *calls, size_t count,
                          Relation *rows, Error *err) {
    const OverWindow *window = &calls[0]->window;
    Draft draft = {.builder = builder,
                   .window = window,
                   .input = *rows,
                   .columns = relation_columns(builder, *rows, window->span),
                   .plan.in_batch = builder->settings->mode == MODE_BATCH};
    TRY(add_window(&draft, err));
    for (size_t i = 0; i < count; i++) add_call(&draft, calls[i]);
    draft.input = relation_compute(builder, draft.input, draft.columns, window->span);
    if (count == 1 && calls[0]->function == OVER_ROW_NUMBER) {
        TRY(relation_row_number(builder, draft.input, draft.keys, draft.plan.over.order,
                                calls[0]->span, rows, err));
        if (!numbers_in_order(&draft, rows->node)) return OK;
        draft.plan.as_ranking = rows->node;
    }
    for (size_t i = 0; !draft.plan.in_batch && i < count; i++)
        TRY(check_stream_call(&draft, calls[i], err));
    TRY(require_inserts(builder, draft.input, "an OVER window", window->span, err));
    if (!draft.plan.in_batch) order_stream(&draft);
    *rows = make_node(&draft, calls, count);
    return OK;
}

typedef LIST(const OverCall *) CallGroup;

static CallGroup calls_of_window(Arena *arena, OverCalls calls, const OverWindow *window) {
    CallGroup group = {0};
    for (int aggregates = 1; aggregates >= 0; aggregates--)
        for (size_t i = 0; i < calls.count; i++)
            if ((calls.items[i].function == OVER_AGGREGATE) == aggregates &&
                over_windows_equal(&calls.items[i].window, window))
                LIST_PUSH(arena, &group, &calls.items[i]);
    return group;
}

Status relation_over(PlanBuilder *builder, Relation input, OverCalls calls, Relation *out,
                     Error *err) {
    Arena *arena = builder->arena;
    Span span = calls.items[0].span;
    size_t width = input.type->field_count;
    ExprList columns = relation_columns(builder, input, span);
    for (size_t i = 0; i < calls.count; i++) LIST_PUSH(arena, &columns, NULL);
    /* A ROW_NUMBER comes last, where a filter on it can reach it. */
    for (int numbers = 0; numbers <= 1; numbers++) {
        for (size_t i = 0; i < calls.count; i++) {
            const OverCall *call = &calls.items[i];
            if (columns.items[width + i] || (call->function == OVER_ROW_NUMBER) != numbers)
                continue;
            CallGroup group = calls_of_window(arena, calls, &call->window);
            TRY(add_results(builder, group.items, group.count, &input, err));
            TRY(relation_check_size(builder, input, call->span, err));
            for (size_t k = 0; k < group.count; k++)
                columns.items[width + (size_t)(group.items[k] - calls.items)] = relation_column(
                    builder, input, input.type->field_count - group.count + k, span);
        }
    }
    *out = relation_compute(builder, input, columns, span);
    return OK;
}
