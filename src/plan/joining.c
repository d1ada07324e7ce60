#include "plan/joining.h"

#include "plan/changelog.h"

static size_t width_of(const Join *join, size_t side) {
    return join->inputs[side].type->field_count;
}

Relation relations_side_by_side(PlanBuilder *builder, Relation left, Relation right) {
    size_t count = right.type->field_count;
    Relation both = relation_widened(builder, left, right.type->fields, count);
    memcpy((ColumnTraits *)both.traits + left.type->field_count, right.traits,
           count * sizeof *right.traits);
    return both;
}

/* The one side that an expression reads, or SIDES. A constant counts as left. */
static size_t side_read(const Join *join, const Expr *expr) {
    if (!expr_can_move(expr)) return SIDES;
    if (!expr_reads_from(expr, width_of(join, LEFT))) return LEFT;
    return expr_reads_before(expr, width_of(join, LEFT)) ? SIDES : RIGHT;
}

static const Expr *const *right_columns(PlanBuilder *builder, const Join *join) {
    return columns_moved(builder->arena, join->inputs[RIGHT].type, width_of(join, LEFT), 0,
                         join->span);
}

/* Filters each input that `allowed` names by the conditions that read only it. Returns the rest. */
static ExprList filter_inputs(PlanBuilder *builder, Join *join, ExprList conditions,
                              const bool *allowed) {
    const Expr *const *right = right_columns(builder, join);
    ExprList groups[SIDES + 1] = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        const Expr *condition = conditions.items[i];
        size_t side = side_read(join, condition);
        if (side < SIDES && (!allowed[side] || expr_calls_user(condition))) side = SIDES;
        LIST_PUSH(builder->arena, &groups[side],
                  side == RIGHT ? expr_substitute(builder->arena, condition, right) : condition);
    }
    for (size_t side = 0; side < SIDES; side++)
        join->inputs[side] = relation_filter_all(builder, join->inputs[side], groups[side]);
    return groups[SIDES];
}

static bool find_key(const Join *join, const Expr *condition, JoinKey *out) {
    Equality equality;
    if (!condition_is_equality(condition, &equality)) return false;
    bool swapped = side_read(join, equality.values[0]) == RIGHT;
    *out = (JoinKey){{equality.values[swapped], equality.values[!swapped]}, equality.nulls_match};
    return side_read(join, out->values[LEFT]) == LEFT &&
           side_read(join, out->values[RIGHT]) == RIGHT;
}

/* The column whose values a key tells apart, or SIZE_MAX. */
static size_t key_column(const Expr *value) {
    while (value->kind == EXPR_CAST && cast_keeps_apart(value->args[0]->type, value->type))
        value = value->args[0];
    return value->kind == EXPR_COLUMN ? value->index : SIZE_MAX;
}

IndexList join_key_columns(Arena *arena, const JoinSpec *spec, size_t side) {
    IndexList columns = {0};
    for (size_t i = 0; i < spec->key_count; i++)
        LIST_PUSH(arena, &columns, key_column(spec->keys[i].values[side]));
    return columns;
}

/* Makes keys of the equalities, or only of those on the columns `of_right`. Returns the rest. */
static ExprList take_keys(PlanBuilder *builder, JoinPlan *plan, ExprList conditions,
                          const IndexList *of_right) {
    const Expr *const *right = right_columns(builder, &plan->join);
    LIST(JoinKey) keys = {0};
    ExprList rest = {0};
    for (size_t i = 0; i < conditions.count; i++) {
        JoinKey key;
        bool is_key = find_key(&plan->join, conditions.items[i], &key);
        if (is_key) key.values[RIGHT] = expr_substitute(builder->arena, key.values[RIGHT], right);
        if (is_key && (!of_right || index_list_has(*of_right, key_column(key.values[RIGHT])))) {
            LIST_PUSH(builder->arena, &keys, key);
        } else {
            LIST_PUSH(builder->arena, &rest, conditions.items[i]);
        }
    }
    plan->run.keys = keys.items;
    plan->run.key_count = keys.count;
    return rest;
}

/* A key of the versioned table for which the conditions give every column, or NULL. */
static const IndexList *find_version_key(PlanBuilder *builder, const Join *join) {
    JoinPlan trial = {.join = *join};
    take_keys(builder, &trial, join->conditions, NULL);
    IndexList equated = join_key_columns(builder->arena, &trial.run, RIGHT);
    const Changes *changes = plan_changes(builder->arena, join->inputs[RIGHT].node);
    for (size_t i = 0; i < changes->keys.count; i++) {
        Changes one = {.keys = {&changes->keys.items[i], 1, 1}};
        if (changes_unique_on(&one, equated)) return &changes->keys.items[i].columns;
    }
    return NULL;
}

static ColumnTraits key_traits(const JoinPlan *plan, size_t key, size_t side) {
    return relation_traits(plan->join.inputs[side], plan->run.keys[key].values[side]);
}

/* The key that equates that part of two windows, or key_count. If `like` is a key, then they are
 * its windows. */
static size_t find_window_key(const JoinPlan *plan, WindowPart part, size_t like) {
    size_t count = plan->run.key_count;
    for (size_t key = 0; key < count; key++) {
        bool fits = true;
        for (size_t side = 0; side < SIDES; side++) {
            ColumnTraits traits = key_traits(plan, key, side);
            fits &= traits.window && traits.part == part && !traits.window->processing_time &&
                    (like == count || traits.window == key_traits(plan, like, side).window);
        }
        if (fits) return key;
    }
    return count;
}

static bool find_windows(JoinPlan *plan) {
    JoinSpec *run = &plan->run;
    size_t end = find_window_key(plan, WINDOW_END, run->key_count);
    if (end == run->key_count || find_window_key(plan, WINDOW_START, end) == run->key_count)
        return false;
    run->window = key_traits(plan, end, LEFT).window;
    for (size_t side = 0; side < SIDES; side++)
        run->inputs[side].time_column = run->keys[end].values[side]->index;
    return run->window->zone == key_traits(plan, end, RIGHT).window->zone;
}

/* Chooses the method, and returns the conditions that neither it nor the keys take care of. */
static ExprList choose_method(PlanBuilder *builder, JoinPlan *plan, Relation joined) {
    const Join *join = &plan->join;
    JoinSpec *run = &plan->run;
    ExprList conditions = {0};
    for (size_t i = 0; i < join->conditions.count; i++)
        LIST_PUSH(builder->arena, &conditions, join->conditions.items[i]);
    conditions_add_implied(builder, &conditions);
    if (join->temporal) {
        plan->method = METHOD_TEMPORAL;
        for (size_t side = 0; side < SIDES; side++)
            run->inputs[side].time_column = join->time_columns[side];
        return take_keys(builder, plan, conditions, find_version_key(builder, join));
    }
    bool appends = !run->inputs[LEFT].retracts && !run->inputs[RIGHT].retracts;
    bool batch = builder->settings->mode == MODE_BATCH;
    run->only_final_rows = appends && batch;
    ExprList rest = take_keys(builder, plan, conditions, NULL);
    if (!appends || batch) return rest;
    if (find_windows(plan)) {
        plan->method = METHOD_WINDOW;
    } else if (join_gives_pairs(join->type) &&
               join_find_interval(builder, joined, width_of(join, LEFT), &conditions, run)) {
        plan->method = METHOD_INTERVAL;
        rest = take_keys(builder, plan, conditions, NULL);
    }
    return rest;
}

static const Type *output_type(PlanBuilder *builder, const JoinPlan *plan) {
    Arena *arena = builder->arena;
    const Join *join = &plan->join;
    bool pairs = join_gives_pairs(join->type);
    size_t first = width_of(join, LEFT);
    FieldList fields = {0};
    for (size_t i = 0; i < (pairs ? plan->joined->field_count : first); i++) {
        Field field = plan->joined->fields[i];
        if (join_pads(join->type, i >= first))
            field.type = type_with_not_null(arena, field.type, false);
        LIST_PUSH(arena, &fields, field);
    }
    if (!pairs)
        LIST_PUSH(arena, &fields,
                  (Field){"matched", type_with_not_null(arena, &BOOLEAN_TYPE, true)});
    return type_row(arena, fields.items, fields.count);
}

/* A column stays event time, or part of a window, if its rows stay ahead of the watermark. */
static ColumnTraits output_traits(const JoinPlan *plan, size_t side, ColumnTraits traits) {
    bool keeps_all =
        (plan->method == METHOD_TEMPORAL && side == LEFT) ||
        (plan->method == METHOD_WINDOW && traits.window && !join_pads(plan->join.type, side));
    if (keeps_all) return traits;
    traits.window = NULL;
    if (traits.time == TIME_EVENT &&
        (plan->method != METHOD_INTERVAL || plan->run.processing_time)) {
        traits_lose_time(&traits, "the join", plan->join.span);
        traits.lost_fix =
            "an interval join by event time keeps it, as in a.ts BETWEEN b.ts AND b.ts + INTERVAL "
            "'1' HOUR; so does the left side of FOR SYSTEM_TIME AS OF";
    }
    return traits;
}

static void warn_of_growth(PlanBuilder *builder, const JoinPlan *plan, PlanNode *node) {
    bool grows = false;
    for (size_t side = 0; side < SIDES; side++)
        grows |= plan_changes(builder->arena, node->inputs[side])->unbounded &&
                 (plan->run.inputs[side].retracts ||
                  plan_changes(builder->arena, node->inputs[!side])->unbounded);
    if (!grows || plan->method != METHOD_REGULAR) return;
    node->growth =
        arena_printf(builder->arena, "%s keeps the rows of both sides", plan->join.clause);
    node->growth_fix = "bound the time between the two rows (an interval join), or join in windows";
}

Relation relation_join(PlanBuilder *builder, Join join) {
    Arena *arena = builder->arena;
    /* A filter beneath a versioned table would let an older version show through. */
    bool can_filter[SIDES] = {!join_gives_alone(join.type, LEFT, false),
                              !join_gives_alone(join.type, RIGHT, false) && !join.temporal};
    join.conditions = filter_inputs(builder, &join, join.conditions, can_filter);
    Relation joined = relations_side_by_side(builder, join.inputs[LEFT], join.inputs[RIGHT]);
    JoinPlan *plan = ARENA_NEW(arena, JoinPlan);
    *plan = (JoinPlan){.join = join, .joined = joined.type, .run.type = join.type};
    PlanNode *inputs[SIDES] = {join.inputs[LEFT].node, join.inputs[RIGHT].node};
    for (size_t side = 0; side < SIDES; side++)
        plan->run.inputs[side] =
            (JoinInput){.row = join.inputs[side].type,
                        .retracts = !only_inserts(plan_changes(arena, inputs[side]))};
    plan->run.condition = conditions_all(builder, choose_method(builder, plan, joined));

    const Type *type = output_type(builder, plan);
    PlanNode *node = plan_node(builder, &PLAN_JOIN, type, inputs, SIDES, join.span);
    node->spec = plan;
    warn_of_growth(builder, plan, node);
    ColumnTraits *traits = ARENA_ARRAY(arena, ColumnTraits, type->field_count);
    for (size_t i = 0; i < type->field_count - !join_gives_pairs(join.type); i++)
        traits[i] = output_traits(plan, i >= width_of(&join, LEFT), joined.traits[i]);
    return (Relation){node, type, traits};
}

static Status find_version_time(Join *join, const char *table, Error *err) {
    Relation versions = join->inputs[RIGHT];
    size_t column = 0;
    while (column < width_of(join, RIGHT) && versions.traits[column].time != TIME_EVENT) column++;
    if (column == width_of(join, RIGHT)) {
        error_describe(err, ERR_SQL, join->span, "`%s` has no event time, so it has no versions",
                       table);
        error_hint(err, "give the table a WATERMARK, and keep that column in any view of it");
        return ERR_SQL;
    }
    join->time_columns[RIGHT] = column;
    const Field *own = &versions.type->fields[column];
    const Field *as_of = &join->inputs[LEFT].type->fields[join->time_columns[LEFT]];
    if (own->type->kind == as_of->type->kind) return OK;
    return error_set(err, ERR_SQL, join->span, "`%s` is %s, but the time of `%s` is %s",
                     as_of->name, type_name(as_of->type).text, table, type_name(own->type).text);
}

static Status check_versions(PlanBuilder *builder, const Join *join, const char *table,
                             Error *err) {
    PlanNode *versions = join->inputs[RIGHT].node;
    const Changes *changes = plan_changes(builder->arena, versions);
    if (!changes->keys.count) {
        error_describe(err, ERR_SQL, join->span, "`%s` has no primary key, so it has no versions",
                       table);
        error_hint(err, "declare a PRIMARY KEY, or join a view that keeps the latest row of each "
                        "key with ROW_NUMBER()");
        return ERR_SQL;
    }
    if (!find_version_key(builder, join)) {
        const IndexList *key = &changes->keys.items[0].columns;
        Buffer names = {0};
        for (size_t i = 0; i < key->count; i++)
            buffer_printf(&names, "%s`%s`", i ? ", " : "",
                          join->inputs[RIGHT].type->fields[key->items[i]].name);
        error_describe(err, ERR_SQL, join->span, "ON must equate the whole primary key of `%s`: %s",
                       table, buffer_cstr(&names));
        buffer_free(&names);
        return ERR_SQL;
    }
    if (versions->kind != &PLAN_CALC || !versions->calc.condition) return OK;
    error_describe(err, ERR_SQL, versions->calc.condition->span,
                   "a filter on the versioned table `%s` would hide that a version has ended",
                   table);
    error_hint(err, "move the condition to the ON of the temporal join");
    return ERR_SQL;
}

Status relation_temporal_join(PlanBuilder *builder, Join join, size_t as_of, const char *table,
                              Relation *out, Error *err) {
    if (builder->settings->mode == MODE_BATCH)
        return error_set(err, ERR_SQL, join.span,
                         "a temporal join in event time is not supported in batch mode");
    join.temporal = true;
    join.time_columns[LEFT] = as_of;
    TRY(check_versions(builder, &join, table, err));
    TRY(find_version_time(&join, table, err));
    *out = relation_join(builder, join);
    return OK;
}

/* An outer join whose padded rows are all filtered out has no need to make them. */
static JoinType without_useless_padding(const Join *join, const Expr *filter) {
    if (!join_gives_pairs(join->type)) return join->type;
    size_t first = width_of(join, LEFT);
    bool pads_left = join_pads(join->type, LEFT) && !condition_rejects_nulls(filter, 0, first);
    bool pads_right =
        join_pads(join->type, RIGHT) && !condition_rejects_nulls(filter, first, SIZE_MAX);
    if (pads_left) return pads_right ? FULL_JOIN : RIGHT_JOIN;
    return pads_right ? LEFT_JOIN : INNER_JOIN;
}

/* Returns the filters that must stay above the join. */
static ExprList take_filters(PlanBuilder *builder, Join *join, ExprList filters) {
    if (join->type != INNER_JOIN) {
        bool can_filter[SIDES] = {!join_pads(join->type, LEFT), join->type == RIGHT_JOIN};
        return filter_inputs(builder, join, filters, can_filter);
    }
    ExprList conditions = {0}, rest = {0};
    for (size_t i = 0; i < join->conditions.count; i++)
        LIST_PUSH(builder->arena, &conditions, join->conditions.items[i]);
    for (size_t i = 0; i < filters.count; i++) {
        ExprList *list = expr_can_move(filters.items[i]) ? &conditions : &rest;
        LIST_PUSH(builder->arena, list, filters.items[i]);
    }
    join->conditions = conditions;
    return rest;
}

bool join_absorb_filter(PlanBuilder *builder, Relation *joined, const Expr **condition) {
    const PlanNode *old = joined->node;
    const JoinPlan *plan = old->spec;
    Join join = plan->join;
    ExprList filters = {0};
    conditions_add(builder, &filters, *condition);
    join.type = without_useless_padding(&join, *condition);
    ExprList rest = take_filters(builder, &join, filters);
    if (rest.count == filters.count && join.type == plan->join.type) return false;
    Relation anew = relation_join(builder, join);
    memcpy(anew.node->state_ttl_ms, old->state_ttl_ms, sizeof old->state_ttl_ms);
    joined->node = anew.node;
    if (((const JoinPlan *)anew.node->spec)->method != plan->method) joined->traits = anew.traits;
    *condition = conditions_all(builder, rest);
    return true;
}
