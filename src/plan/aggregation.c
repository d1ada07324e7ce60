#include "plan/aggregation.h"

#include "function/user.h"
#include "plan/changelog.h"

AggregateCall call_on_columns(Arena *arena, const AggregationCall *call, const size_t *arguments,
                              size_t filter) {
    return (AggregateCall){
        .aggregate =
            call->ignore_nulls ? aggregate_ignoring_nulls(arena, call->aggregate) : call->aggregate,
        .arguments = arguments,
        .argument_count = call->arguments.count,
        .distinct = call->distinct,
        .filtered = call->filter != NULL,
        .filter = filter,
    };
}

bool aggregation_always_groups_by(const Aggregation *aggregation, size_t key) {
    if (aggregation->sets.count == 1) return true;
    for (size_t i = 0; i < aggregation->sets.count; i++)
        if (!index_list_has(aggregation->sets.items[i], key)) return false;
    return true;
}

const Type *aggregation_key_type(Arena *arena, const Aggregation *aggregation, size_t key) {
    const Type *type = aggregation->keys.items[key]->type;
    return type_with_not_null(arena, type,
                              type->not_null && aggregation_always_groups_by(aggregation, key));
}

/* The window of which that part is always a key. If `wanted` is set, only that window counts. */
static const WindowSpec *find_bound(const Aggregation *aggregation, WindowPart part,
                                    const WindowSpec *wanted) {
    for (size_t i = 0; i < aggregation->keys.count; i++) {
        ColumnTraits traits = relation_traits(aggregation->input, aggregation->keys.items[i]);
        if (traits.window && traits.part == part && (!wanted || traits.window == wanted) &&
            aggregation_always_groups_by(aggregation, i))
            return traits.window;
    }
    return NULL;
}

static bool gives_its_only_value(const AggregationCall *call) {
    const char *name = aggregate_name(call->aggregate);
    return !call->filter &&
           (strcmp(name, "SUM") == 0 || strcmp(name, "MIN") == 0 || strcmp(name, "MAX") == 0);
}

/* Whether each row of an updating input is a group, whose results are plain to see. The key of a
 * table that only inserts is not relied on, since nothing enforces it. */
static bool groups_single_rows(Arena *arena, const Aggregation *aggregation) {
    const Changes *changes = plan_changes(arena, aggregation->input.node);
    IndexList columns = {0};
    for (size_t i = 0; i < aggregation->keys.count; i++)
        if (aggregation->keys.items[i]->kind == EXPR_COLUMN)
            LIST_PUSH(arena, &columns, aggregation->keys.items[i]->index);
    for (size_t i = 0; i < aggregation->calls.count; i++)
        if (!gives_its_only_value(&aggregation->calls.items[i])) return false;
    return columns.count && aggregation->sets.count == 1 && !only_inserts(changes) &&
           changes_unique_on(changes, columns);
}

static Status project_single_rows(PlanBuilder *builder, const Aggregation *aggregation,
                                  Relation *out, Error *err) {
    Arena *arena = builder->arena;
    Span span = aggregation->span;
    ExprList columns = {0};
    for (size_t i = 0; i < aggregation->keys.count; i++)
        LIST_PUSH(arena, &columns, aggregation->keys.items[i]);
    LIST_PUSH(arena, &columns, expr_literal(arena, &INT_TYPE, &(int32_t){0}, span));
    for (WindowPart part = 0; part < WINDOW_PARTS; part++)
        LIST_PUSH(arena, &columns, expr_null(arena, &TIMESTAMP3_TYPE, span));
    for (size_t i = 0; i < aggregation->calls.count; i++) {
        const AggregationCall *call = &aggregation->calls.items[i];
        const Expr *value;
        TRY(expr_cast(&builder->exprs, call->arguments.items[0], call->type, CAST_IMPLICIT, span,
                      &value, err));
        LIST_PUSH(arena, &columns, value);
    }
    *out = relation_of(builder, relation_compute(builder, aggregation->input, columns, span).node);
    return OK;
}

static Status check_user_calls(Arena *arena, const Aggregation *aggregation,
                               const WindowSpec *window, Error *err) {
    const Changes *changes = plan_changes(arena, aggregation->input.node);
    const char *retracts_for =
        only_inserts(changes) ? NULL
                              : arena_printf(arena, "the rows that %s takes back", changes->cause);
    const char *merges_for =
        window && window->kind != WINDOW_TUMBLE
            ? arena_printf(arena, "a %s window", window_kind_names[window->kind])
            : NULL;
    for (size_t i = 0; i < aggregation->calls.count; i++)
        TRY(user_aggregate_require(aggregation->calls.items[i].aggregate, retracts_for, merges_for,
                                   err));
    return OK;
}

Status relation_aggregate(PlanBuilder *builder, const Aggregation *aggregation, Relation *out,
                          Error *err) {
    const WindowSpec *window = aggregation->window;
    const WindowSpec *started = find_bound(aggregation, WINDOW_START, NULL);
    if (!window && started) window = find_bound(aggregation, WINDOW_END, started);
    if (!window && groups_single_rows(builder->arena, aggregation))
        return project_single_rows(builder, aggregation, out, err);
    /* The clock would put a row's retraction in another window than the row. */
    if (window && window->processing_time)
        TRY(require_inserts(builder, aggregation->input, "a window by processing time",
                            window->span, err));
    TRY(check_user_calls(builder->arena, aggregation, window, err));
    *out = relation_aggregate_in(builder, aggregation, window);
    return OK;
}
