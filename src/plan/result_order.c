#include "plan/result_order.h"

#include "plan/ranking.h"

/* The column of the ranking that `column` of `node` is a copy of, or SIZE_MAX. */
static size_t ranked_column(const PlanNode *node, size_t column) {
    for (; node->kind == &PLAN_CALC; node = node->inputs[0]) {
        const Expr *value = node->calc.projections[column];
        if (!value || value->kind != EXPR_COLUMN) return SIZE_MAX;
        column = value->index;
    }
    return column;
}

SortOrder result_order(Arena *arena, const PlanNode *result) {
    SortOrder order = {0};
    const PlanNode *ranking = result->inputs[0];
    while (ranking->kind == &PLAN_CALC) ranking = ranking->inputs[0];
    if (ranking->kind != &PLAN_RANK) return order;
    const RankSpec *spec = &((const RankPlan *)ranking->spec)->rank;
    for (size_t i = 0; !spec->key_count && i < spec->order.count; i++) {
        SortField field = spec->order.items[i];
        size_t shown = 0, width = result->type->field_count;
        while (shown < width && ranked_column(result->inputs[0], shown) != field.column) shown++;
        if (shown == width) break;
        field.column = shown;
        LIST_PUSH(arena, &order, field);
    }
    return order;
}
