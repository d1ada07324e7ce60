#include "plan/spread.h"

#include "function/aggregate_kernel.h"
#include "operator/aggregate/group.h"
#include "plan/changelog.h"
#include "plan/joining.h"
#include "plan/matching.h"
#include "plan/over.h"
#include "plan/row_joining.h"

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

/* An update that changed a key would have its two rows in different shards. */
static bool keys_never_change(Arena *arena, const PlanNode *node, size_t input) {
    const Changes *changes = node->inputs[input]->changes;
    ShardKeys keys = plan_shard_keys(arena, node, input);
    for (size_t k = 0; k < changes->keys.count; k++) {
        bool is_within = true;
        for (size_t i = 0; i < keys.count; i++)
            is_within &= expr_reads_only(keys.values[i], changes->keys.items[k].columns);
        if (is_within) return true;
    }
    return only_inserts(changes);
}

static bool calls_ignore_order(const AggregateCall *calls, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!aggregate_ignores_order(calls[i].aggregate)) return false;
    return true;
}

/* `is_timely`: no row that the reader gets is behind its watermark. */
static bool ignores_order(const PlanNode *reader, bool is_timely) {
    const PlanKind *kind = reader->kind;
    if (kind == &PLAN_SINK) {
        const PlanTable *table = &reader->sink.table;
        const Changes *changes = reader->inputs[0]->changes;
        if (table->facts.keeps_order) return false;
        if (!table->key.count) return true;
        /* The changes of a key that is no upsert key can come from several shards. */
        return (only_inserts(changes) ? changes_unique_on : changes_upsert_on)(changes, table->key);
    }
    if (kind == &PLAN_GROUP_AGGREGATE) {
        const GroupSpec *spec = reader->spec;
        return calls_ignore_order(spec->calls, spec->call_count);
    }
    if (kind == &PLAN_WINDOW_AGGREGATE)
        return is_timely && calls_ignore_order(reader->window_aggregate.calls,
                                               reader->window_aggregate.call_count);
    if (kind == &PLAN_JOIN) return ((const JoinPlan *)reader->spec)->method == METHOD_REGULAR;
    return kind == &PLAN_CALC || kind == &PLAN_EXPAND || kind == &PLAN_UNION ||
           kind == &PLAN_UNNEST || kind == &PLAN_LOOKUP_JOIN || kind == &PLAN_RESULT;
}

static bool readers_ignore_order(Arena *arena, const JobPlan *job, const PlanNode *node) {
    bool *is_reached = ARENA_ARRAY(arena, bool, job->nodes.count);
    is_reached[node->index] = true;
    bool is_timely = node->kind == &PLAN_WINDOW_AGGREGATE;
    for (size_t i = node->index + 1; i < job->nodes.count; i++) {
        const PlanNode *reader = job->nodes.items[i];
        for (size_t input = 0; input < reader->input_count; input++)
            is_reached[i] |= is_reached[reader->inputs[input]->index];
        if (!is_reached[i]) continue;
        is_timely &= reader->input_count == 1;
        if (!ignores_order(reader, is_timely)) return false;
    }
    return true;
}

/* A program's code is promised one thread, and a seeded RAND one sequence of calls. */
static bool counts_its_calls(const Expr *expr) {
    return expr && expr->traits & (EXPR_VOLATILE | EXPR_CALLS_USER);
}

static bool has_user_aggregate(const AggregateCall *calls, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (calls[i].aggregate->user) return true;
    return false;
}

static bool terms_count_calls(const MatchTerms *terms) {
    for (size_t i = 0; i < terms->list.count; i++) {
        const MatchTerm *term = &terms->list.items[i];
        if (term->kind == TERM_AGGREGATE && has_user_aggregate(&term->call, 1)) return true;
        for (size_t k = 0; k < term->input_count; k++)
            if (counts_its_calls(term->inputs[k])) return true;
    }
    return false;
}

static bool pattern_counts_calls(const MatchSpec *spec) {
    for (size_t i = 0; i < spec->variables.count; i++) {
        const MatchVariable *variable = &spec->variables.items[i];
        if (counts_its_calls(variable->condition) || terms_count_calls(&variable->terms))
            return true;
    }
    return terms_count_calls(&spec->results);
}

static bool node_counts_calls(const PlanNode *node) {
    const PlanKind *kind = node->kind;
    if (kind == &PLAN_GROUP_AGGREGATE) {
        const GroupSpec *spec = node->spec;
        return has_user_aggregate(spec->calls, spec->call_count);
    }
    if (kind == &PLAN_OVER) {
        const OverSpec *spec = &((const OverPlan *)node->spec)->over;
        return has_user_aggregate(spec->aggregates, spec->aggregate_count);
    }
    if (kind == &PLAN_WINDOW_AGGREGATE)
        return has_user_aggregate(node->window_aggregate.calls, node->window_aggregate.call_count);
    if (kind == &PLAN_JOIN) return counts_its_calls(((const JoinPlan *)node->spec)->run.condition);
    return kind == &PLAN_MATCH && pattern_counts_calls(node->spec);
}

bool plan_needs_one_order(const JobPlan *job, const PlanNode *node) {
    Arena arena = {0};
    bool is_free = !node_counts_calls(node) && readers_ignore_order(&arena, job, node);
    /* An aggregate's output goes by its own keys, whatever those of its input are. */
    bool aggregates = node->kind == &PLAN_GROUP_AGGREGATE || node->kind == &PLAN_WINDOW_AGGREGATE;
    for (size_t input = 0; !aggregates && input < node->input_count; input++)
        is_free &= keys_never_change(&arena, node, input);
    arena_free(&arena);
    return !is_free;
}
