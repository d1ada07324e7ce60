#include "plan/ranking.h"

#include "plan/changelog.h"
#include "plan/conditions.h"
#include "plan/over.h"

/* What the trends of the columns say about updates. */
static RankedInput ranked_input(const PlanBuilder *builder, Relation input, const RankSpec *rank) {
    const Changes *changes = plan_changes(builder->arena, input.node);
    if (only_inserts(changes)) return RANKS_INSERTS;
    if (!changes->trends || changes->deletes || !rank->order.count || rank->later_first)
        return RANKS_CHANGES;
    for (size_t i = 0; i < rank->key_count; i++)
        if (changes->trends[rank->keys[i]] != TREND_FIXED) return RANKS_CHANGES;
    /* A MIN falls in rank when it stops being NULL. */
    bool may_fall = false;
    for (size_t i = 0; i < rank->order.count; i++) {
        SortField field = rank->order.items[i];
        Trend trend = changes->trends[field.column];
        if (trend == TREND_FIXED) continue;
        if (trend != (field.descending ? TREND_RISING : TREND_FALLING)) return RANKS_CHANGES;
        may_fall |= !field.nulls_last && !input.type->fields[field.column].type->not_null;
    }
    return may_fall ? RANKS_UPDATES : RANKS_RISES;
}

static RankPlan rank_plan(const PlanBuilder *builder, Relation input, IndexList partition,
                          SortOrder order, const char *clause) {
    RankPlan plan = {.rank = {.keys = partition.items,
                              .key_count = partition.count,
                              .first = 1,
                              .last = INT64_MAX},
                     .clause = clause};
    /* No two rows arrive at once, so no key after processing time counts. */
    for (size_t i = order.count; i-- > 0;) {
        if (input.traits[order.items[i].column].time != TIME_PROCESSING) continue;
        plan.rank.later_first = order.items[i].descending;
        order.count = i;
    }
    plan.rank.order = order;
    plan.rank.input = ranked_input(builder, input, &plan.rank);
    plan.rank.at_end = builder->settings->mode == MODE_BATCH && plan.rank.input == RANKS_INSERTS;
    return plan;
}

static void note_growth(PlanNode *node, const RankSpec *rank) {
    if (rank->window || rank->at_end) return;
    node->outgrows_ttl =
        !rank->key_count && rank->last == INT64_MAX && rank->input == RANKS_INSERTS;
    if (rank->input == RANKS_CHANGES || rank->input == RANKS_UPDATES) {
        node->growth = "this ranking keeps every row of its input, since any may move up";
    } else if (rank->last == INT64_MAX && rank_method(rank) != RANK_FIRST_ROWS) {
        node->growth = "this ranking keeps every row";
        node->growth_fix = "bound the rank, as in WHERE row_num <= 10";
    } else if (rank->key_count) {
        node->growth = "this ranking keeps state for every partition";
        node->growth_fix = "rank within windows";
    }
}

static PlanNode *rank_node(PlanBuilder *builder, PlanNode *input, const Type *type, RankPlan plan,
                           Span span) {
    RankSpec *rank = &plan.rank;
    if (plan.by_event_time && rank->last == 1 && rank->input == RANKS_INSERTS && !rank->at_end) {
        plan.by_event_time = false;
        rank->later_first = rank->order.items[0].descending;
        /* Once the watermark has passed a row, none can come before it. */
        if (!rank->later_first && !rank->window) {
            input = plan_time_sort(builder, input,
                                   (TimeSortSpec){.time = plan.time,
                                                  .lateness = LATE_BEHIND_WATERMARK,
                                                  .keys = rank->keys,
                                                  .key_count = rank->key_count});
            rank->order = (SortOrder){0};
        }
    }
    PlanNode *node = plan_node(builder, &PLAN_RANK, type, &input, 1, span);
    node->spec = arena_copy(builder->arena, &plan, sizeof plan);
    note_growth(node, rank);
    return node;
}

/* A retraction comes at another time than its row, so that time is read after the ranking. */
static Relation with_clock_read_anew(PlanBuilder *builder, Relation rows, Span span) {
    ExprList columns = relation_columns(builder, rows, span);
    for (size_t i = 0; i < columns.count; i++) {
        Error unused;
        const Expr *now;
        if (rows.traits[i].time == TIME_PROCESSING && !rows.traits[i].window &&
            expr_call(&builder->exprs, "PROCTIME", NULL, 0, span, &now, &unused) == OK)
            columns.items[i] = now;
    }
    return relation_project(builder, rows, columns, relation_names(builder, rows).items, span);
}

static Relation relation_rank(PlanBuilder *builder, Relation input, RankPlan plan, Span span) {
    Field rank = {"ROW_NUMBER()", type_with_not_null(builder->arena, &BIGINT_TYPE, true)};
    Relation ranked = relation_widened(builder, input, &rank, 1);
    ranked.node = rank_node(builder, input.node, ranked.type, plan, span);
    return plan.rank.input == RANKS_INSERTS ? ranked : with_clock_read_anew(builder, ranked, span);
}

static void find_window(Relation input, RankSpec *rank) {
    for (size_t i = 0; i < rank->key_count; i++) {
        ColumnTraits end = input.traits[rank->keys[i]];
        for (size_t k = 0; end.window && end.part == WINDOW_END && k < rank->key_count; k++) {
            ColumnTraits start = input.traits[rank->keys[k]];
            if (start.window != end.window || start.part != WINDOW_START) continue;
            rank->window = end.window;
            rank->end_column = rank->keys[i];
            return;
        }
    }
}

Status relation_row_number(PlanBuilder *builder, Relation input, IndexList partition,
                           SortOrder order, Span span, Relation *out, Error *err) {
    RankPlan plan = rank_plan(builder, input, partition, order, "the ranking");
    if (order.count == 1 && input.traits[order.items[0].column].time == TIME_EVENT) {
        plan.by_event_time = true;
        plan.time = relation_row_time(input, order.items[0].column, span);
    }
    if (!plan.rank.at_end) find_window(input, &plan.rank);
    const WindowSpec *window = plan.rank.window;
    if (window) TRY(require_inserts(builder, input, "a window Top-N", span, err));
    *out = relation_rank(builder, input, plan, span);
    /* Rows wait for the end of their window, by when the watermark has passed them. */
    for (size_t i = 0; window && i < input.type->field_count; i++) {
        ColumnTraits *traits = (ColumnTraits *)&out->traits[i];
        if (traits->window == window) continue;
        if (traits->time == TIME_EVENT) traits_lose_time(traits, "the window Top-N", span);
        traits->window = NULL;
    }
    return OK;
}

static Status sort_stream(PlanBuilder *builder, SortOrder order, Span span, Relation *rows,
                          Error *err) {
    SortField first = order.items[0];
    if (!rows->traits[first.column].time || first.descending) {
        error_describe(err, ERR_SQL, span,
                       "a stream has no last row, so ORDER BY must start with a time attribute, "
                       "ascending, and `%s`%s is not one",
                       rows->type->fields[first.column].name, first.descending ? " DESC" : "");
        error_hint(err, "add a LIMIT, or sort an input that ends with SET "
                        "'execution.runtime-mode' = 'batch'");
        return ERR_SQL;
    }
    TRY(require_inserts(builder, *rows, "ORDER BY without LIMIT", span, err));
    *rows = relation_sort_by_time(builder, *rows, first.column, sort_order_rest(order),
                                  LATE_AT_OUTPUT, span);
    return OK;
}

static Relation keep_best_rows(PlanBuilder *builder, Relation input, IndexList partition,
                               SortOrder order, LimitSpec limit, Span span) {
    RankPlan plan = rank_plan(builder, input, partition, order, "the LIMIT");
    plan.rank.first = MIN(limit.offset, INT64_MAX - 1) + 1;
    plan.rank.last = plan.rank.first - 1 + MIN(limit.count, INT64_MAX - (plan.rank.first - 1));
    return relation_first_columns(builder, relation_rank(builder, input, plan, span),
                                  input.type->field_count, span);
}

Status relation_order(PlanBuilder *builder, Relation input, IndexList partition, SortOrder order,
                      LimitSpec limit, Span span, Relation *out, Error *err) {
    bool inserts = only_inserts(plan_changes(builder->arena, input.node));
    bool is_limited = limit.offset || limit.count != INT64_MAX;
    *out = input;
    if (!limit.count) order.count = 0;
    bool ranks = inserts && !partition.count ? order.count && limit.count != INT64_MAX : is_limited;
    if (limit.count && ranks) {
        *out = keep_best_rows(builder, input, partition, order, limit, span);
        return OK;
    }
    if (order.count && builder->settings->mode == MODE_BATCH) {
        TRY(require_inserts(builder, input, "ORDER BY without LIMIT", span, err));
        *out = relation_sort(builder, input, order, span);
    } else if (order.count) {
        TRY(sort_stream(builder, order, span, out, err));
    }
    if (is_limited) *out = relation_limit(builder, *out, limit, span);
    return OK;
}

/* Narrowing. */

typedef struct {
    size_t column; /* Of the rank. */
    int128 first, last;
    ExprList rest; /* The parts of the condition that are no such bound. */
} RankBounds;

static bool take_bound(RankBounds *bounds, const Expr *test) {
    static const char *const COMPARISONS[] = {"<", "<=", "=", ">=", ">"};
    enum { BELOW, UP_TO, EQUAL, FROM, ABOVE };
    if (test->kind != EXPR_CALL || test->arg_count != 2) return false;
    bool mirrored = test->args[0]->kind == EXPR_LITERAL;
    const Expr *rank = test->args[mirrored], *bound = test->args[!mirrored];
    if (rank->kind != EXPR_COLUMN || rank->index != bounds->column || bound->kind != EXPR_LITERAL ||
        bound->type->kind != TYPE_BIGINT || !column_is_valid(&bound->value, 0))
        return false;
    size_t kind = 0;
    while (kind <= ABOVE && strcmp(test->name, COMPARISONS[kind]) != 0) kind++;
    if (kind > ABOVE) return false;
    if (mirrored) kind = ABOVE - kind;
    int128 value = COLUMN_VALUES(int64_t, &bound->value)[0];
    if (kind <= EQUAL) bounds->last = MIN(bounds->last, value - (kind == BELOW));
    if (kind >= EQUAL) bounds->first = MAX(bounds->first, value + (kind == ABOVE));
    return true;
}

static void take_bounds(Arena *arena, RankBounds *bounds, const Expr *test) {
    if (expr_is_call(test, "AND")) {
        for (size_t i = 0; i < test->arg_count; i++) take_bounds(arena, bounds, test->args[i]);
    } else if (!take_bound(bounds, test)) {
        LIST_PUSH(arena, &bounds->rest, test);
    }
}

bool narrow_ranking(PlanBuilder *builder, PlanNode **node, const Expr **condition) {
    const PlanNode *ranking = *node;
    if (ranking->kind == &PLAN_OVER) ranking = ((const OverPlan *)ranking->spec)->as_ranking;
    if (!ranking || ranking->kind != &PLAN_RANK) return false;
    RankPlan plan = *(const RankPlan *)ranking->spec;
    RankBounds bounds = {ranking->type->field_count - 1, plan.rank.first, plan.rank.last, {0}};
    take_bounds(builder->arena, &bounds, *condition);
    const Expr *rest = bounds.rest.count ? bounds.rest.items[0] : NULL;
    Error unused;
    if (bounds.first > bounds.last) { /* No row passes. */
        bounds.first = bounds.last = plan.rank.first;
        rest = *condition;
    } else if (bounds.rest.count > 1 &&
               expr_call(&builder->exprs, "AND", bounds.rest.items, bounds.rest.count,
                         (*condition)->span, &rest, &unused) != OK) {
        return false;
    }
    if (bounds.last == INT64_MAX ||
        (bounds.first == plan.rank.first && bounds.last == plan.rank.last))
        return false;
    plan.rank.first = (int64_t)bounds.first;
    plan.rank.last = (int64_t)bounds.last;
    *node = rank_node(builder, ranking->inputs[0], ranking->type, plan, ranking->span);
    *condition = rest;
    return true;
}
