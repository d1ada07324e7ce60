/* rank.c: Top-N and deduplication. */
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/ranking.h"
#include "plan/spread.h"
#include "plan/windowing.h"

#include <inttypes.h>

static const RankSpec *rank_of(const PlanNode *node) {
    return &((const RankPlan *)node->spec)->rank;
}

static void settle_rank(Settler *settler, PlanNode *node) {
    const RankSpec *rank = rank_of(node);
    need_stored_columns(settler, node);
    need_inputs(settler, node->inputs[0], rank->keys, rank->key_count);
    need_order(settler, node->inputs[0], rank->order);
}

static void write_rank(Buffer *out, const PlanNode *node, unsigned style) {
    const RankSpec *rank = rank_of(node);
    const PlanNode *input = node->inputs[0];
    buffer_printf(out, "rank %" PRId64, rank->first);
    if (rank->last == INT64_MAX) {
        buffer_add_cstr(out, " and on");
    } else if (rank->last > rank->first) {
        buffer_printf(out, " to %" PRId64, rank->last);
    }
    write_order(out, " by ", input, rank->order, style);
    if (rank->later_first || !rank->order.count)
        buffer_printf(out, "%s arrival%s", rank->order.count ? "," : " by",
                      rank->later_first ? " DESC" : "");
    write_columns(out, "; keys ", input, rank->keys, rank->key_count, style);
    if (rank->window) {
        buffer_add_cstr(out, "; attached ");
        window_write(out, rank->window, rank->window->time_name);
    }
    if (rank_method(rank) != RANK_FIRST_ROWS) write_stored_columns(out, node, style);
}

static Status open_rank(const PlanNode *node, const OperatorContext *context, Operator **out,
                        Error *err) {
    return rank_open(rank_of(node), context, out, err);
}

static void derive_rank(Arena *arena, const PlanNode *node, Changes *out) {
    const RankPlan *plan = node->spec;
    const RankSpec *rank = &plan->rank;
    UniqueKey key = {0};
    for (size_t i = 0; i < rank->key_count; i++)
        if (!index_list_has(key.columns, rank->keys[i]))
            LIST_PUSH(arena, &key.columns, rank->keys[i]);
    if (rank->first != rank->last) LIST_PUSH(arena, &key.columns, node->type->field_count - 1);
    changes_add_key(arena, out, key);
    RankMethod method = rank_method(rank);
    if (rank->at_end || method == RANK_WINDOWS || method == RANK_FIRST_ROWS) {
        keep_input_keys(arena, node, out);
        return;
    }
    out->updates = true;
    out->deletes = method == RANK_TOP_ROWS;
    changes_blame(out, plan->clause, node->span,
                  "rank within windows, with PARTITION BY window_start, window_end");
}

static ShardKeys rank_keys(Arena *arena, const PlanNode *node, size_t input) {
    const RankSpec *rank = rank_of(node);
    return shard_keys_of_columns(arena, node->inputs[input], rank->keys, rank->key_count);
}

const PlanKind PLAN_RANK = {
    .title = "Rank: ",
    .state_kind = "ranking",
    .settle_demand = settle_rank,
    .describe = write_rank,
    .open = open_rank,
    .derive_changes = derive_rank,
    .shard_keys = rank_keys,
};
