#include "plan/spread.h"

ShardKeys shard_keys_of_columns(Arena *arena, const PlanNode *input, const size_t *columns,
                                size_t count) {
    const Expr **values = ARENA_ARRAY(arena, const Expr *, count);
    for (size_t i = 0; i < count; i++)
        values[i] = expr_column(arena, columns[i], input->type->fields[columns[i]].type, NO_SPAN);
    return (ShardKeys){values, count};
}

ShardKeys plan_shard_keys(Arena *arena, const PlanNode *node, size_t input) {
    return node->kind->shard_keys(arena, node, input);
}

/* A key is computed once to deal its row and once more by the operator, and both must agree. */
static bool is_steady(ShardKeys keys) {
    for (size_t i = 0; i < keys.count; i++)
        if (keys.values[i]->traits & ~(unsigned)EXPR_READS_ZONE) return false;
    return true;
}

Spread plan_spread(Arena *arena, const PlanNode *node) {
    bool only_assigns = node->kind == &PLAN_WINDOW && node->window.window.kind != WINDOW_SESSION;
    if (!node->kind->state_kind || only_assigns) return SPREAD_ANYHOW;
    if (!node->kind->shard_keys) return SPREAD_NOT;
    for (size_t input = 0; input < node->input_count; input++) {
        ShardKeys keys = plan_shard_keys(arena, node, input);
        if (!keys.count || !is_steady(keys)) return SPREAD_NOT;
    }
    return SPREAD_BY_KEY;
}
