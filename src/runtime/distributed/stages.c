#include "runtime/distributed/stages.h"

#include "base/hash.h"
#include "operator/window/combiner.h"
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/joining.h"
#include "plan/ranking.h"
#include "plan/sorting.h"
#include "plan/spread.h"

/* Which shards a node's output is in. A zeroed one says that any row may be anywhere. */
typedef struct {
    bool in_one;
    ShardKeys keys; /* Over that output. */
} Placement;

typedef struct {
    Arena *arena;
    Stages stages;
    Placement *placements; /* By node. */
} Cutter;

/* Whether two changes of one row may come from different shards, and so overtake each other. */
static bool is_scrambled(const PlanNode *node) {
    const Changes *changes = node->changes;
    for (size_t i = 0; !only_inserts(changes) && i < changes->keys.count; i++)
        if (changes->keys.items[i].shuffled) return true;
    return false;
}

/* A join and a ranking tell rows apart by their unique key, so they need each key's changes in
 * order. Whatever would scramble those stays in one shard. */
static bool *find_undivided(Arena *arena, const JobPlan *plan) {
    bool *undivided = ARENA_ARRAY(arena, bool, plan->nodes.count);
    bool *keeps_order = ARENA_ARRAY(arena, bool, plan->nodes.count);
    for (size_t i = plan->nodes.count; i-- > 0;) {
        const PlanNode *node = plan->nodes.items[i];
        if (!node->input_count) {
            undivided[i] = node->kind == &PLAN_VALUES;
            continue;
        }
        Spread spread = plan_spread(arena, node);
        undivided[i] = spread == SPREAD_NOT || (spread == SPREAD_BY_KEY && keeps_order[i]);
        bool needs_order = keeps_order[i] || node->kind == &PLAN_JOIN || node->kind == &PLAN_RANK;
        for (size_t k = 0; needs_order && k < node->input_count; k++)
            keeps_order[node->inputs[k]->index] |= is_scrambled(node->inputs[k]);
    }
    return undivided;
}

/* Rows that have been given a window by the clock must reach its reader before the clock closes it.
 */
static void keep_clocked_windows_whole(Arena *arena, const JobPlan *plan, bool *undivided) {
    bool *is_clocked = ARENA_ARRAY(arena, bool, plan->nodes.count);
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        bool reads_clocked = false;
        for (size_t k = 0; k < node->input_count; k++)
            reads_clocked |= is_clocked[node->inputs[k]->index];
        bool assigns = node->kind == &PLAN_WINDOW && node->window.window.processing_time;
        is_clocked[i] = assigns || (reads_clocked && !node->kind->state_kind);
        undivided[i] |= assigns || (reads_clocked && node->kind->state_kind);
    }
}

static bool keys_equal(ShardKeys a, ShardKeys b) {
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!expr_equal(a.values[i], b.values[i])) return false;
    return a.count == b.count;
}

static ShardKeys keys_after_calc(Arena *arena, const PlanNode *calc, ShardKeys keys) {
    size_t width = calc->type->field_count;
    size_t *columns = ARENA_ARRAY(arena, size_t, keys.count);
    for (size_t i = 0; i < keys.count; i++) {
        const Expr *const *projections = calc->calc.projections;
        while (columns[i] < width &&
               !(projections[columns[i]] && expr_equal(projections[columns[i]], keys.values[i])))
            columns[i]++;
        if (columns[i] == width) return (ShardKeys){0};
    }
    return shard_keys_of_columns(arena, calc, columns, keys.count);
}

static bool starts_with_first_input(const PlanNode *node) {
    if (node->kind == &PLAN_JOIN) {
        JoinType type = ((const JoinPlan *)node->spec)->run.type;
        return type != RIGHT_JOIN && type != FULL_JOIN; /* These give NULLs in place of keys. */
    }
    return node->kind == &PLAN_WINDOW || node->kind == &PLAN_TIME_SORT ||
           node->kind == &PLAN_RANK || node->kind == &PLAN_NORMALIZE;
}

/* `keys` are what its first input was dealt by. */
static ShardKeys keys_after(Arena *arena, const PlanNode *node, ShardKeys keys) {
    if (node->kind == &PLAN_CALC) return keys_after_calc(arena, node, keys);
    if (node->kind != &PLAN_GROUP_AGGREGATE && node->kind != &PLAN_WINDOW_AGGREGATE)
        return starts_with_first_input(node) ? keys : (ShardKeys){0};
    size_t *first = ARENA_ARRAY(arena, size_t, keys.count);
    for (size_t i = 0; i < keys.count; i++) first[i] = i;
    return shard_keys_of_columns(arena, node, first, keys.count);
}

static const char *keep_text(Arena *arena, Buffer *text) {
    const char *kept = arena_cstr(arena, buffer_view(text));
    buffer_free(text);
    return kept;
}

const char *shuffle_column_meaning(Arena *arena, const Shuffle *shuffle, size_t column) {
    Buffer text = {0};
    write_column(&text, shuffle->from, column, WITH_TYPE | SUMMED);
    const Demand *parts = demand_field(shuffle->rows.demand, column);
    const Type *type = shuffle->from->type->fields[column].type;
    if (parts && parts->fields) {
        buffer_add_cstr(&text, " with ");
        write_demand(&text, type, parts, type->field_count);
    }
    return keep_text(arena, &text);
}

/* The input's own demand also has what its other readers need. */
static const Demand *demand_of_reader(Arena *arena, const PlanNode *reader, const PlanNode *input) {
    Settler settler = {.arena = arena, .by_node = ARENA_ARRAY(arena, Demand, reader->index + 1)};
    for (size_t i = 0; i < reader->input_count; i++)
        need_row(&settler, demand_of(&settler, reader->inputs[i]), reader->inputs[i]->type);
    PlanNode copy = *reader; /* The hook may write to its node, and to that node's demand. */
    need_more(&settler, demand_of(&settler, reader), reader->type, reader->demand);
    if (reader->kind->settle_demand) reader->kind->settle_demand(&settler, &copy);
    return demand_of(&settler, input);
}

static void tag_columns(Arena *arena, Shuffle *shuffle) {
    size_t width = shuffle->from->type->field_count;
    uint64_t *tags = ARENA_ARRAY(arena, uint64_t, width + 1); /* Accumulators have the tag 0. */
    for (size_t i = 0; i < width; i++)
        if (demand_needed(demand_field(shuffle->rows.demand, i)))
            tags[i] = hash_bytes(str_of(shuffle_column_meaning(arena, shuffle, i)));
    shuffle->rows.tags = tags;
}

static const char *describe_keys(Arena *arena, const PlanNode *from, ShardKeys keys) {
    Buffer text = {0};
    buffer_add_cstr(&text, keys.count ? "by " : "to shard 0");
    for (size_t i = 0; i < keys.count; i++) {
        buffer_add_cstr(&text, i ? ", " : "");
        if (keys.values[i]->kind == EXPR_COLUMN) {
            write_column(&text, from, keys.values[i]->index, 0);
        } else {
            expr_write(&text, keys.values[i], from->type);
        }
    }
    return keep_text(arena, &text);
}

static void combine_if_exact(Arena *arena, Shuffle *shuffle) {
    const WindowAggregateSpec *spec = &shuffle->to->window_aggregate;
    if (shuffle->to->kind != &PLAN_WINDOW_AGGREGATE || !only_inserts(shuffle->from->changes) ||
        !combiner_suits(spec))
        return;
    const Type *row = combiner_partial_row(arena, shuffle->from->type);
    Demand *fields = ARENA_ARRAY(arena, Demand, row->field_count);
    for (size_t i = 0; i < spec->key_count; i++) fields[spec->keys[i]].needed = true;
    fields[spec->window.time_column].needed = fields[row->field_count - 1].needed = true;
    const Demand *demand = arena_copy(arena, &(Demand){true, fields}, sizeof(Demand));
    shuffle->partials = (PackedForm){row, demand, shuffle->rows.tags};
    shuffle->meaning =
        arena_printf(arena, "%s; combined as %s", shuffle->meaning, shuffle->to->state_meaning);
}

static void add_shuffle(Cutter *cutter, const PlanNode *to, size_t input, ShardKeys keys) {
    Arena *arena = cutter->arena;
    Shuffle shuffle = {.from = to->inputs[input], .to = to, .input = input, .keys = keys};
    shuffle.name =
        arena_printf(arena, "the shuffle to input %zu of the %s", input + 1, to->state_name);
    shuffle.meaning = describe_keys(arena, shuffle.from, keys);
    shuffle.rows.row = shuffle.from->type;
    shuffle.rows.demand = demand_of_reader(arena, to, shuffle.from);
    tag_columns(arena, &shuffle);
    combine_if_exact(arena, &shuffle);
    shuffle.id = hash_bytes(str_of(arena_printf(arena, "%s: %s", shuffle.name, shuffle.meaning)));
    LIST_PUSH(arena, &cutter->stages.shuffles, shuffle);
}

static Placement placement_of_input(const Cutter *cutter, const PlanNode *node, size_t input) {
    return cutter->placements[node->inputs[input]->index];
}

static Placement place_undivided(Cutter *cutter, const PlanNode *node) {
    for (size_t input = 0; input < node->input_count; input++)
        if (!placement_of_input(cutter, node, input).in_one)
            add_shuffle(cutter, node, input, (ShardKeys){0});
    return (Placement){.in_one = true};
}

static Placement place_keyed(Cutter *cutter, const PlanNode *node) {
    Arena *arena = cutter->arena;
    for (size_t input = 0; input < node->input_count; input++) {
        ShardKeys keys = plan_shard_keys(arena, node, input);
        if (!keys_equal(placement_of_input(cutter, node, input).keys, keys))
            add_shuffle(cutter, node, input, keys);
    }
    return (Placement){.keys = keys_after(arena, node, plan_shard_keys(arena, node, 0))};
}

static Placement place_stateless(const Cutter *cutter, const PlanNode *node) {
    Placement placement = {
        true, keys_after(cutter->arena, node, placement_of_input(cutter, node, 0).keys)};
    for (size_t input = 0; input < node->input_count; input++)
        placement.in_one &= placement_of_input(cutter, node, input).in_one;
    return placement;
}

Stages stages_plan(Arena *arena, const JobPlan *plan) {
    Cutter cutter = {arena,
                     {.undivided = find_undivided(arena, plan)},
                     ARENA_ARRAY(arena, Placement, plan->nodes.count)};
    keep_clocked_windows_whole(arena, plan, cutter.stages.undivided);
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        if (cutter.stages.undivided[i]) {
            cutter.placements[i] = place_undivided(&cutter, node);
        } else if (node->input_count) {
            bool keyed = plan_spread(arena, node) == SPREAD_BY_KEY;
            cutter.placements[i] =
                keyed ? place_keyed(&cutter, node) : place_stateless(&cutter, node);
        }
    }
    /* A single shard has nobody to send to. */
    if (plan->settings->shard_count == 1) cutter.stages.shuffles.count = 0;
    return cutter.stages;
}
