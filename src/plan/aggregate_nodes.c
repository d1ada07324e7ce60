/* aggregate_nodes.c: the nodes that carry out an aggregation.
 *
 * A calc computes the operator's input: the keys, the arguments and filters of the calls, and last
 * a window's time. Over a window function that calc moves beneath the function, which then drops
 * out, so that each row is aggregated once and not once per window. Where that cannot be done, the
 * last columns are the bounds that the function attached.
 */
#include "operator/aggregate/group.h"
#include "plan/aggregation.h"
#include "plan/changelog.h"
#include "plan/conditions.h"
#include "plan/describe.h"
#include "plan/rewrite.h"

typedef struct {
    PlanBuilder *builder;
    const Aggregation *aggregation;
    const WindowSpec *window; /* Or NULL. */
    ExprList columns;
    FieldList fields;
    size_t *key_columns; /* For each key that is not a part of the window. */
    const Expr *bounds[WINDOW_PARTS];
    IndexList keys;
    LIST(AggregateCall) calls;
    bool retracts;
    WindowAggregateSpec spec;
} Draft;

static size_t add_column(Draft *draft, const Expr *expr) {
    Arena *arena = draft->builder->arena;
    const char *name = describe_expr(arena, expr, draft->aggregation->input.type);
    LIST_PUSH(arena, &draft->columns, expr);
    LIST_PUSH(arena, &draft->fields, (Field){name, expr->type});
    return draft->columns.count - 1;
}

/* Grouping sets blank a key's column, so an argument then needs one of its own. */
static size_t argument_column(Draft *draft, const Expr *expr) {
    size_t first = draft->aggregation->sets.count > 1 ? draft->keys.count : 0;
    for (size_t i = first; i < draft->columns.count; i++)
        if (!(expr->traits & EXPR_VOLATILE) && expr_equal(draft->columns.items[i], expr)) return i;
    return add_column(draft, expr);
}

/* The part of the window that a key is, or WINDOW_PARTS. */
static WindowPart key_part(const Draft *draft, size_t key) {
    const Aggregation *aggregation = draft->aggregation;
    ColumnTraits traits = relation_traits(aggregation->input, aggregation->keys.items[key]);
    return draft->window && traits.window == draft->window &&
                   aggregation_always_groups_by(aggregation, key)
               ? traits.part
               : WINDOW_PARTS;
}

static void add_keys(Draft *draft) {
    Arena *arena = draft->builder->arena;
    const ExprList *keys = &draft->aggregation->keys;
    draft->key_columns = ARENA_ARRAY(arena, size_t, keys->count);
    for (size_t i = 0; i < keys->count; i++) {
        WindowPart part = key_part(draft, i);
        if (part < WINDOW_PARTS) {
            draft->bounds[part] = keys->items[i];
        } else {
            draft->key_columns[i] = add_column(draft, keys->items[i]);
            LIST_PUSH(arena, &draft->keys, draft->key_columns[i]);
        }
    }
}

static void add_calls(Draft *draft) {
    Arena *arena = draft->builder->arena;
    for (size_t i = 0; i < draft->aggregation->calls.count; i++) {
        const AggregationCall *call = &draft->aggregation->calls.items[i];
        size_t *arguments = ARENA_ARRAY(arena, size_t, call->arguments.count);
        for (size_t k = 0; k < call->arguments.count; k++)
            arguments[k] = argument_column(draft, call->arguments.items[k]);
        AggregateCall made = call_on_columns(
            arena, call, arguments, call->filter ? argument_column(draft, call->filter) : 0);
        made.retracts = draft->retracts;
        LIST_PUSH(arena, &draft->calls, made);
    }
}

/* A MAX of values that only rise need not take the old ones back, nor a MIN of those that fall. */
static void spare_retractions(Draft *draft, const Trend *trends) {
    for (size_t i = 0; i < draft->keys.count; i++)
        if (trends[draft->keys.items[i]] != TREND_FIXED) return;
    for (size_t i = 0; i < draft->calls.count; i++) {
        AggregateCall *call = &draft->calls.items[i];
        Keeping keeping = call->aggregate->keeping;
        if ((keeping != KEEP_LEAST && keeping != KEEP_GREATEST) || call->distinct || call->filtered)
            continue;
        Trend harmless = keeping == KEEP_LEAST ? TREND_FALLING : TREND_RISING;
        call->ignores_retractions = trends[call->arguments[0]] == harmless;
        call->retracts = !call->ignores_retractions;
    }
}

static PlanNode *make_calc(Draft *draft, PlanNode *input) {
    const Type *type = type_make(draft->builder->arena, (Type){.kind = TYPE_ROW,
                                                               .fields = draft->fields.items,
                                                               .field_count = draft->fields.count});
    return plan_calc(draft->builder, input, NULL, draft->columns.items, type,
                     draft->aggregation->span);
}

static PlanNode *read_time(Draft *draft, PlanNode *input) {
    Arena *arena = draft->builder->arena;
    WindowSpec *window = &draft->spec.window;
    if (!window->processing_time) {
        const Field *time = &input->type->fields[window->time_column];
        LIST_PUSH(arena, &draft->columns,
                  expr_column(arena, window->time_column, time->type, window->span));
        LIST_PUSH(arena, &draft->fields, *time);
        window->time_column = draft->columns.count - 1;
    }
    return make_calc(draft, input);
}

/* Whether the keys are just the columns by which the sessions are partitioned. */
static bool keyed_by_partition(const Draft *draft, const Expr *const *projections,
                               const WindowAssignSpec *sessions) {
    IndexList partition = session_keys(sessions), keys = {0};
    for (size_t i = 0; i < draft->keys.count; i++) {
        const Expr *key = projections[i];
        if (key->kind != EXPR_COLUMN || !index_list_has(partition, key->index)) return false;
        LIST_PUSH(draft->builder->arena, &keys, key->index);
    }
    for (size_t i = 0; i < partition.count; i++)
        if (!index_list_has(keys, partition.items[i])) return false;
    return draft->aggregation->sets.count == 1;
}

/* Whether `calc` is over a window function, and reads its columns only to end with the bounds. A
 * condition that could go beneath the function is there already. */
static bool can_fuse(const Draft *draft, const PlanNode *calc) {
    if (calc->kind != &PLAN_CALC || calc->calc.condition || calc->inputs[0]->kind != &PLAN_WINDOW)
        return false;
    const PlanNode *function = calc->inputs[0];
    const Expr *const *projections = calc->calc.projections;
    size_t first_bound = function->inputs[0]->type->field_count;
    for (size_t i = 0; i < draft->spec.start_column; i++)
        if (expr_reads_from(projections[i], first_bound)) return false;
    return expr_reads_from(projections[draft->spec.start_column], first_bound) &&
           (draft->window->kind != WINDOW_SESSION ||
            keyed_by_partition(draft, projections, &function->window));
}

static PlanNode *read_window_function(Draft *draft) {
    WindowAggregateSpec *spec = &draft->spec;
    spec->start_column = add_column(draft, draft->bounds[WINDOW_START]);
    spec->end_column = add_column(draft, draft->bounds[WINDOW_END]);
    PlanNode *calc = make_calc(draft, draft->aggregation->input.node);
    spec->attached = !can_fuse(draft, calc);
    if (spec->attached) return calc;

    const PlanNode *function = calc->inputs[0];
    draft->columns.count = draft->fields.count = spec->start_column;
    for (size_t i = 0; i < draft->columns.count; i++)
        draft->columns.items[i] = calc->calc.projections[i];
    spec->window = function->window.window;
    return read_time(draft, function->inputs[0]);
}

/* Gives each row once per grouping set, with the set's number as one more key. */
static PlanNode *expand(Draft *draft, PlanNode *input) {
    Arena *arena = draft->builder->arena;
    const Aggregation *aggregation = draft->aggregation;
    Span span = aggregation->span;
    ExprList columns = relation_columns(draft->builder, relation_of(draft->builder, input), span);
    size_t width = columns.count + 1;
    const Expr **projections = ARENA_ARRAY(arena, const Expr *, width * aggregation->sets.count);
    for (size_t set = 0; set < aggregation->sets.count; set++) {
        const Expr **copy = projections + set * width;
        for (size_t i = 0; i < columns.count; i++) copy[i] = columns.items[i];
        for (size_t key = 0; key < aggregation->keys.count; key++)
            if (!index_list_has(aggregation->sets.items[set], key))
                copy[draft->key_columns[key]] =
                    expr_null(arena, aggregation->keys.items[key]->type, span);
        copy[columns.count] = expr_literal(arena, &INT_TYPE, &(int32_t){(int32_t)set}, span);
    }
    FieldList fields = {0};
    for (size_t i = 0; i < columns.count; i++) {
        const Field *field = &draft->fields.items[i];
        bool not_null = field->type->not_null && i >= draft->keys.count;
        LIST_PUSH(arena, &fields,
                  (Field){field->name, type_with_not_null(arena, field->type, not_null)});
    }
    LIST_PUSH(arena, &fields, (Field){"grouping set", projections[columns.count]->type});
    LIST_PUSH(arena, &draft->keys, columns.count);
    PlanNode *node = plan_node(draft->builder, &PLAN_EXPAND, type_row(arena, fields.items, width),
                               &input, 1, span);
    node->expand = (ExpandSpec){projections, aggregation->sets.count};
    return node;
}

static PlanNode *make_node(Draft *draft, const PlanKind *kind, PlanNode *input) {
    Arena *arena = draft->builder->arena;
    const Aggregation *aggregation = draft->aggregation;
    FieldList fields = {0};
    for (size_t i = 0; i < draft->keys.count; i++)
        LIST_PUSH(arena, &fields, input->type->fields[draft->keys.items[i]]);
    for (size_t i = 0; i < draft->calls.count; i++)
        LIST_PUSH(arena, &fields,
                  (Field){describe_call(arena, &draft->calls.items[i], input),
                          i < aggregation->calls.count ? aggregation->calls.items[i].type
                                                       : &BIGINT_TYPE});
    for (WindowPart part = 0; draft->window && part < WINDOW_PARTS; part++)
        LIST_PUSH(arena, &fields, window_field(arena, draft->window, part));
    const Type *type = type_make(
        arena, (Type){.kind = TYPE_ROW, .fields = fields.items, .field_count = fields.count});
    return plan_node(draft->builder, kind, type, &input, 1, aggregation->span);
}

/* Where rows are taken back, one more call counts them, and a window without any is left out. */
static PlanNode *aggregate_windows(Draft *draft, PlanNode *input) {
    PlanBuilder *builder = draft->builder;
    Span span = draft->aggregation->span;
    if (draft->retracts)
        LIST_PUSH(
            builder->arena, &draft->calls,
            (AggregateCall){.aggregate = aggregate_count_rows(builder->arena), .retracts = true});
    PlanNode *node = make_node(draft, &PLAN_WINDOW_AGGREGATE, input);
    draft->spec.keys = draft->keys.items;
    draft->spec.key_count = draft->keys.count;
    draft->spec.calls = draft->calls.items;
    draft->spec.call_count = draft->calls.count;
    node->window_aggregate = draft->spec;
    if (!draft->retracts) return node;

    Relation windows = relation_of(builder, node);
    const Expr *sides[] = {
        relation_column(builder, windows, draft->keys.count + draft->calls.count - 1, span),
        expr_literal(builder->arena, &BIGINT_TYPE, &(int64_t){0}, span)};
    return relation_filter(builder, windows, plan_call(builder, ">", sides, 2)).node;
}

static void note_growth(const Draft *draft, PlanNode *node) {
    bool keeps_rows = false;
    for (size_t i = 0; i < draft->calls.count; i++)
        keeps_rows |=
            draft->calls.items[i].distinct || draft->calls.items[i].aggregate->keeping >= KEEP_ALL;
    if (draft->retracts || (!draft->keys.count && !keeps_rows)) return;
    node->growth =
        arena_printf(draft->builder->arena, "this %s keeps every %s", draft->aggregation->clause,
                     keeps_rows ? "group and its values" : "group");
    node->growth_fix = "aggregate in windows";
    node->outgrows_ttl = !draft->keys.count;
}

static PlanNode *aggregate_groups(Draft *draft, PlanNode *input) {
    Arena *arena = draft->builder->arena;
    const Settings *settings = draft->builder->settings;
    const Trend *trends = plan_changes(arena, input)->trends;
    if (draft->retracts && trends) spare_retractions(draft, trends);
    GroupSpec spec = {.keys = draft->keys.items,
                      .key_count = draft->keys.count,
                      .calls = draft->calls.items,
                      .call_count = draft->calls.count,
                      .retracts = draft->retracts};
    if (settings->mode == MODE_BATCH) {
        spec.sending = SEND_AT_END;
    } else if (settings->mini_batch && settings->mini_batch_ms) {
        spec.sending = SEND_MINI_BATCHES;
        spec.mini_batch_rows =
            settings->mini_batch_rows > 0 ? settings->mini_batch_rows : INT64_MAX;
        spec.mini_batch_ms = settings->mini_batch_ms;
    }
    PlanNode *node = make_node(draft, &PLAN_GROUP_AGGREGATE, input);
    node->spec = arena_copy(arena, &spec, sizeof spec);
    if (draft->aggregation->hinted_ttl_ms)
        node->state_ttl_ms[0] = *draft->aggregation->hinted_ttl_ms;
    note_growth(draft, node);
    return node;
}

/* Of the operator's output. A time attribute that is grouped or aggregated is one no more. */
static const ColumnTraits *output_traits(const Draft *draft, size_t width) {
    const Aggregation *aggregation = draft->aggregation;
    ColumnTraits *traits = ARENA_ARRAY(draft->builder->arena, ColumnTraits, width);
    for (size_t i = 0; i < aggregation->keys.count; i++)
        if (key_part(draft, i) == WINDOW_PARTS &&
            relation_traits(aggregation->input, aggregation->keys.items[i]).time)
            traits[draft->key_columns[i]] =
                (ColumnTraits){.lost_by = "the grouping", .lost_at = aggregation->span};
    for (size_t i = 0; i < aggregation->calls.count; i++) {
        const ExprList *arguments = &aggregation->calls.items[i].arguments;
        if (arguments->count && relation_traits(aggregation->input, arguments->items[0]).time)
            traits[draft->keys.count + i] =
                (ColumnTraits){.lost_by = "the aggregate", .lost_at = arguments->items[0]->span};
    }
    for (WindowPart part = 0; draft->window && part < WINDOW_PARTS; part++)
        traits[width - WINDOW_PARTS + part] = window_traits(draft->window, part);
    return traits;
}

/* Puts the operator's columns in the order that aggregation.h promises. */
static Relation arrange(const Draft *draft, PlanNode *node) {
    Arena *arena = draft->builder->arena;
    const Aggregation *aggregation = draft->aggregation;
    Span span = aggregation->span;
    Relation output = {node, node->type, output_traits(draft, node->type->field_count)};
    const Expr *const *keys = relation_columns(draft->builder, output, span).items;
    const Expr *const *calls = keys + draft->keys.count;
    const Expr *const *bounds = calls + draft->calls.count;
    ExprList columns = {0};
    for (size_t i = 0; i < aggregation->keys.count; i++) {
        WindowPart part = key_part(draft, i);
        LIST_PUSH(arena, &columns,
                  part < WINDOW_PARTS ? bounds[part] : keys[draft->key_columns[i]]);
    }
    LIST_PUSH(arena, &columns,
              aggregation->sets.count > 1 ? keys[draft->keys.count - 1]
                                          : expr_literal(arena, &INT_TYPE, &(int32_t){0}, span));
    for (WindowPart part = 0; part < WINDOW_PARTS; part++)
        LIST_PUSH(arena, &columns,
                  draft->window ? bounds[part] : expr_null(arena, &TIMESTAMP3_TYPE, span));
    for (size_t i = 0; i < aggregation->calls.count; i++) LIST_PUSH(arena, &columns, calls[i]);
    return relation_compute(draft->builder, output, columns, span);
}

Relation relation_aggregate_in(PlanBuilder *builder, const Aggregation *aggregation,
                               const WindowSpec *window) {
    PlanNode *input = aggregation->input.node;
    Draft draft = {.builder = builder,
                   .aggregation = aggregation,
                   .window = window,
                   .retracts = !only_inserts(plan_changes(builder->arena, input))};
    if (window) draft.spec.window = *window;
    add_keys(&draft);
    add_calls(&draft);
    input = !window               ? make_calc(&draft, input)
            : aggregation->window ? read_time(&draft, input)
                                  : read_window_function(&draft);
    if (aggregation->sets.count > 1) input = expand(&draft, input);
    return arrange(&draft,
                   window ? aggregate_windows(&draft, input) : aggregate_groups(&draft, input));
}
