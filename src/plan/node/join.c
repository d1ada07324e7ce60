/* join.c: the joins of two streams. */
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/joining.h"

#include <inttypes.h>

/* The upsert key of an input that no update can move to another join key, or NULL. */
static const UniqueKey *find_steady_key(const PlanNode *node, size_t side) {
    const JoinSpec *run = &((const JoinPlan *)node->spec)->run;
    const Changes *changes = node->inputs[side]->changes;
    for (size_t i = 0; i < changes->keys.count; i++) {
        const UniqueKey *key = &changes->keys.items[i];
        bool steady = !key->shuffled;
        for (size_t k = 0; k < run->key_count; k++)
            steady &= expr_reads_only(run->keys[k].values[side], key->columns);
        if (steady) return key;
    }
    return NULL;
}

/* An update that cannot change which rows are partners just replaces its row. */
static bool join_needs_before(const PlanNode *node, size_t side) {
    const JoinPlan *plan = node->spec;
    if (plan->method == METHOD_TEMPORAL) return side == LEFT;
    return node->gives_before || plan->run.condition || !find_steady_key(node, side);
}

static UniqueKey key_in_output(Arena *arena, const PlanNode *node, size_t side, UniqueKey key) {
    const JoinPlan *plan = node->spec;
    key = key_after_shuffle(key, join_key_columns(arena, &plan->run, side));
    IndexList moved = {0};
    size_t first = side == LEFT ? 0 : node->inputs[LEFT]->type->field_count;
    for (size_t i = 0; i < key.columns.count; i++)
        LIST_PUSH(arena, &moved, first + key.columns.items[i]);
    return (UniqueKey){moved, key.shuffled};
}

static bool gives_each_row_once(Arena *arena, const PlanNode *node, size_t side) {
    const JoinPlan *plan = node->spec;
    if (!join_gives_pairs(plan->run.type) || plan->method == METHOD_TEMPORAL) return side == LEFT;
    return changes_unique_on(node->inputs[!side]->changes,
                             join_key_columns(arena, &plan->run, !side));
}

static bool is_never_null(const Type *row, IndexList columns) {
    for (size_t i = 0; i < columns.count; i++)
        if (row->fields[columns.items[i]].type->not_null) return true;
    return false;
}

/* A key of each side. Two rows that are padded on different sides must not be all NULL in it. */
static void add_paired_keys(Arena *arena, const PlanNode *node, Changes *out) {
    const JoinPlan *plan = node->spec;
    const Changes *lefts = node->inputs[LEFT]->changes, *rights = node->inputs[RIGHT]->changes;
    for (size_t i = 0; i < lefts->keys.count * rights->keys.count; i++) {
        UniqueKey key = key_in_output(arena, node, LEFT, lefts->keys.items[i / rights->keys.count]);
        UniqueKey right =
            key_in_output(arena, node, RIGHT, rights->keys.items[i % rights->keys.count]);
        for (size_t k = 0; k < right.columns.count; k++)
            LIST_PUSH(arena, &key.columns, right.columns.items[k]);
        key.shuffled |= right.shuffled;
        if (plan->run.type != FULL_JOIN || is_never_null(plan->joined, key.columns))
            changes_add_key(arena, out, key);
    }
}

static void derive_keys(Arena *arena, const PlanNode *node, Changes *out) {
    const JoinPlan *plan = node->spec;
    for (size_t side = 0; side < SIDES; side++) {
        if (join_pads(plan->run.type, side) || !gives_each_row_once(arena, node, side)) continue;
        const Changes *input = node->inputs[side]->changes;
        for (size_t i = 0; i < input->keys.count; i++)
            changes_add_key(arena, out, key_in_output(arena, node, side, input->keys.items[i]));
    }
    if (join_gives_pairs(plan->run.type) && plan->method != METHOD_TEMPORAL)
        add_paired_keys(arena, node, out);
}

static void derive_join(Arena *arena, const PlanNode *node, Changes *out) {
    const JoinPlan *plan = node->spec;
    JoinType type = plan->run.type;
    if (plan->method == METHOD_TEMPORAL) {
        *out = (Changes){.unbounded = out->unbounded};
        const Changes *left = node->inputs[LEFT]->changes;
        out->updates = left->updates;
        out->deletes = left->deletes;
        if (!only_inserts(left)) changes_blame(out, left->cause, left->cause_span, left->cause_fix);
    }
    out->deletes |= out->updates;
    if (plan->method == METHOD_REGULAR && !plan->run.only_final_rows && type != INNER_JOIN &&
        type != SEMI_JOIN) {
        out->deletes = true;
        changes_blame(
            out, plan->join.clause, node->span,
            join_gives_pairs(type)
                ? "bound the time between the two rows (an interval join), or join in windows"
                : "compare the rows of one window, by window_start and window_end");
    }
    derive_keys(arena, node, out);
}

static void choose_identity(const PlanNode *node, size_t side, JoinInput *input) {
    static const size_t no_columns[1];
    const Changes *changes = node->inputs[side]->changes;
    if (!changes->keys.count) return;
    const UniqueKey *steady = find_steady_key(node, side);
    IndexList columns = (steady ? steady : &changes->keys.items[0])->columns;
    input->identity = columns.count ? columns.items : no_columns;
    input->identity_count = columns.count;
    input->upserts = !join_needs_before(node, side);
}

static void settle_input(Settler *settler, PlanNode *node, size_t side) {
    JoinPlan *plan = node->spec;
    JoinInput *input = &plan->run.inputs[side];
    const PlanNode *from = node->inputs[side];
    need_more(settler, demand_of(settler, from), from->type, input->stored);
    for (size_t i = 0; i < plan->run.key_count; i++)
        need_expr(settler, demand_of(settler, from), from->type, plan->run.keys[i].values[side],
                  NULL);
    if (plan->method == METHOD_REGULAR) {
        if (input->retracts) choose_identity(node, side, input);
        need_inputs(settler, from, input->identity, input->identity_count);
        return;
    }
    input->time_name = input->row->fields[input->time_column].name;
    if (!plan->run.processing_time) need_input(settler, from, input->time_column, NULL);
}

static void settle_join(Settler *settler, PlanNode *node) {
    JoinPlan *plan = own_spec(settler, node, sizeof *plan);
    Demand joined = {0};
    need_row(settler, &joined, plan->joined);
    for (size_t i = 0; i < node->type->field_count - !join_gives_pairs(plan->run.type); i++)
        need_column(settler, &joined, plan->joined, i, demand_field(node->demand, i));
    if (plan->run.condition) need_expr(settler, &joined, plan->joined, plan->run.condition, NULL);
    const Demand *fields = joined.fields;
    for (size_t side = 0; side < SIDES; side++) {
        plan->run.inputs[side].stored =
            arena_copy(settler->arena, &(Demand){true, fields}, sizeof(Demand));
        fields += node->inputs[side]->type->field_count;
        settle_input(settler, node, side);
    }
}

static void write_value(Buffer *out, const PlanNode *input, const Expr *value, unsigned style) {
    if (value->kind == EXPR_COLUMN) {
        write_column(out, input, value->index, style);
    } else {
        expr_write(out, value, input->type);
    }
}

static void write_times(Buffer *out, const PlanNode *node) {
    const JoinPlan *plan = node->spec;
    const JoinSpec *run = &plan->run;
    if (plan->method != METHOD_INTERVAL && plan->method != METHOD_TEMPORAL) return;
    buffer_add_cstr(out, "; ");
    write_column(out, node->inputs[RIGHT], run->inputs[RIGHT].time_column, 0);
    if (plan->method == METHOD_TEMPORAL) {
        buffer_add_cstr(out, " as of ");
    } else {
        buffer_printf(out, " from %" PRId64 " to %" PRId64 " ms after ", run->least_ms,
                      run->most_ms);
    }
    write_column(out, node->inputs[LEFT], run->inputs[LEFT].time_column, 0);
}

static void write_stored(Buffer *out, const PlanNode *node, size_t side, unsigned style) {
    const JoinInput *input = &((const JoinPlan *)node->spec)->run.inputs[side];
    const char *separator = side == LEFT ? "; left holds " : "; right holds ";
    for (size_t i = 0; i < input->row->field_count; i++) {
        const Demand *parts = demand_field(input->stored, i);
        if (!demand_needed(parts)) continue;
        write_columns(out, separator, node->inputs[side], &i, 1, style);
        separator = ", ";
        if (!parts || !parts->fields) continue;
        const Type *row = input->row->fields[i].type;
        buffer_add_char(out, '(');
        write_demand(out, row, parts, row->field_count);
        buffer_add_char(out, ')');
    }
    write_columns(out, side == LEFT ? "; left rows by " : "; right rows by ", node->inputs[side],
                  input->identity, input->identity_count, style);
}

static void write_join(Buffer *out, const PlanNode *node, unsigned style) {
    static const char *const types[] = {"inner", "left", "right", "full", "semi", "anti", "mark"};
    static const char *const methods[] = {"regular", "interval", "window", "temporal"};
    const JoinPlan *plan = node->spec;
    const JoinSpec *run = &plan->run;
    buffer_printf(out, "%s, %s", methods[plan->method], types[run->type]);
    for (size_t i = 0; i < run->key_count; i++) {
        buffer_add_cstr(out, i ? ", " : "; keys ");
        write_value(out, node->inputs[LEFT], run->keys[i].values[LEFT], style);
        buffer_add_cstr(out, run->keys[i].nulls_match ? " IS NOT DISTINCT FROM " : " = ");
        write_value(out, node->inputs[RIGHT], run->keys[i].values[RIGHT], style);
    }
    write_times(out, node);
    if (run->condition) {
        buffer_add_cstr(out, "; where ");
        expr_write(out, run->condition, plan->joined);
    }
    for (size_t side = 0; side < SIDES; side++) write_stored(out, node, side, style);
}

static Status open_join(const PlanNode *node, const OperatorContext *context, Operator **out,
                        Error *err) {
    static JoinOpener *const openers[] = {
        [METHOD_REGULAR] = regular_join_open,
        [METHOD_INTERVAL] = interval_join_open,
        [METHOD_WINDOW] = window_join_open,
        [METHOD_TEMPORAL] = temporal_join_open,
    };
    const JoinPlan *plan = node->spec;
    return openers[plan->method](&plan->run, context, out, err);
}

static ShardKeys join_keys(Arena *arena, const PlanNode *node, size_t input) {
    const JoinSpec *run = &((const JoinPlan *)node->spec)->run;
    const Expr **values = ARENA_ARRAY(arena, const Expr *, run->key_count);
    for (size_t i = 0; i < run->key_count; i++) values[i] = run->keys[i].values[input];
    return (ShardKeys){values, run->key_count};
}

const PlanKind PLAN_JOIN = {
    .title = "Join: ",
    .state_kind = "join",
    .settle_demand = settle_join,
    .describe = write_join,
    .open = open_join,
    .derive_changes = derive_join,
    .needs_before = join_needs_before,
    .shard_keys = join_keys,
};
