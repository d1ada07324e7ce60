/* join.c: JOIN, and the comma. */
#include "plan/bind/joins.h"
#include "plan/windowing.h"

static size_t width_of(const Scope *scope) {
    return scope->input.type->field_count;
}

static Status add_range(Arena *arena, Scope *scope, ScopeRange range, Span span, Error *err) {
    for (size_t i = 0; range.name && i < scope->ranges.count; i++) {
        const ScopeRange *known = &scope->ranges.items[i];
        if (!known->name || strcmp(known->name, range.name) != 0) continue;
        error_describe(err, ERR_SQL, span, "`%s` names two tables of this join", range.name);
        error_hint(err, "give one another name with AS");
        return ERR_SQL;
    }
    LIST_PUSH(arena, &scope->ranges, range);
    return OK;
}

/* The names of both sides. Its input has their columns, and no node. */
static Status scopes_side_by_side(Binder *binder, const Scope *left, const Scope *right, Span span,
                                  Scope *out, Error *err) {
    Arena *arena = binder->arena;
    *out = (Scope){.input = relations_side_by_side(&binder->plan, left->input, right->input),
                   .clause = left->clause};
    IndexList shown = {0};
    for (size_t side = 0; side < SIDES; side++) {
        const Scope *scope = side == LEFT ? left : right;
        size_t first = side == LEFT ? 0 : width_of(left);
        const Expr *const *moved = columns_moved(arena, scope->input.type, 0, first, span);
        for (size_t i = 0; i < scope->ranges.count; i++) {
            ScopeRange range = scope->ranges.items[i];
            range.first += first;
            TRY(add_range(arena, out, range, span, err));
        }
        for (size_t i = 0; i < scope_shown_row(scope)->field_count; i++)
            LIST_PUSH(arena, &shown, first + scope_shown_column(scope, i));
        for (size_t i = 0; i < scope->prepared.count; i++) {
            Prepared prepared = scope->prepared.items[i];
            prepared.expr = expr_substitute(arena, prepared.expr, moved);
            LIST_PUSH(arena, &out->prepared, prepared);
        }
    }
    scope_show(binder, out, shown);
    return OK;
}

static AstNameList common_names(Arena *arena, const Scope *left, const Scope *right, Span span) {
    AstNameList names = {0};
    const Type *row = scope_shown_row(left);
    for (size_t i = 0; i < row->field_count; i++)
        if (type_find_field(scope_shown_row(right), row->fields[i].name) >= 0)
            LIST_PUSH(arena, &names, (AstName){row->fields[i].name, span});
    return names;
}

static Status merge_column(Binder *binder, const Scope *const *sides, const Scope *both,
                           AstName name, JoinClause *clause, Error *err) {
    MergedColumn merged = {.name = name.text};
    const Expr *values[SIDES], *equal;
    for (size_t side = 0; side < SIDES; side++) {
        size_t at;
        if (find_field(scope_shown_row(sides[side]), name, "column", &at, err) != OK) {
            error_context(err, "on the %s of the join", side == LEFT ? "left" : "right");
            return ERR_SQL;
        }
        merged.columns[side] =
            scope_shown_column(sides[side], at) + (side == LEFT ? 0 : width_of(sides[LEFT]));
        values[side] = relation_column(&binder->plan, both->input, merged.columns[side], name.span);
    }
    TRY(expr_call(&binder->plan.exprs, "=", values, SIDES, name.span, &equal, err));
    LIST_PUSH(binder->arena, &clause->conditions, equal);
    LIST_PUSH(binder->arena, &clause->merged, merged);
    return OK;
}

static Status check_clause(const AstFrom *from, Error *err) {
    const AstJoin *join = &from->join;
    size_t given = (join->on != NULL) + (join->using.count > 0) + join->natural;
    if (given == (join->kind != JOIN_CROSS)) return OK;
    if (given)
        return error_set(err, ERR_SQL, from->span, "a %s JOIN takes no other condition",
                         join->kind == JOIN_CROSS ? "CROSS" : "NATURAL");
    error_describe(err, ERR_SQL, from->span, "this join needs ON or USING");
    error_hint(err, "CROSS JOIN pairs every row with every row");
    return ERR_SQL;
}

Status bind_join_clause(Binder *binder, const AstFrom *from, const Scope *left, const Scope *right,
                        Scope *both, JoinClause *out, Error *err) {
    const AstJoin *join = &from->join;
    *out = (JoinClause){0};
    TRY(scopes_side_by_side(binder, left, right, join->right->span, both, err));
    if (join->on) {
        const Expr *condition;
        TRY(bind_condition(binder, both, "ON", join->on, &condition, err));
        conditions_add(&binder->plan, &out->conditions, condition);
    }
    TRY(check_distinct_names(join->using, err));
    AstNameList names =
        join->natural ? common_names(binder->arena, left, right, from->span) : join->using;
    for (size_t i = 0; i < names.count; i++)
        TRY(merge_column(binder, (const Scope *[]){left, right}, both, names.items[i], out, err));
    return OK;
}

/* The column of whichever side has a row, in the type that both fit. */
static Status merged_value(Binder *binder, const AstFrom *from, Relation joined,
                           const MergedColumn *merged, const Expr **out, Error *err) {
    const Expr *values[SIDES];
    for (size_t side = 0; side < SIDES; side++)
        values[side] = relation_column(&binder->plan, joined, merged->columns[side], from->span);
    *out = values[from->join.kind == JOIN_RIGHT];
    if (from->join.kind != JOIN_FULL && type_equal(values[LEFT]->type, values[RIGHT]->type))
        return OK;
    return expr_call(&binder->plan.exprs, "COALESCE", values, SIDES, from->span, out, err);
}

Status finish_join(Binder *binder, const AstFrom *from, const JoinClause *clause, Relation joined,
                   Scope *both, Error *err) {
    PlanBuilder *plan = &binder->plan;
    ExprList columns = relation_columns(plan, joined, from->span);
    StringList names = relation_names(plan, joined);
    bool *hidden = ARENA_ARRAY(binder->arena, bool, columns.count);
    IndexList shown = {0};
    for (size_t i = 0; i < clause->merged.count; i++) {
        const MergedColumn *merged = &clause->merged.items[i];
        const Expr *value;
        TRY(merged_value(binder, from, joined, merged, &value, err));
        hidden[merged->columns[LEFT]] = hidden[merged->columns[RIGHT]] = true;
        LIST_PUSH(binder->arena, &shown, value->kind == EXPR_COLUMN ? value->index : columns.count);
        if (value->kind == EXPR_COLUMN) continue;
        LIST_PUSH(binder->arena, &columns, value);
        LIST_PUSH(binder->arena, &names, merged->name);
    }
    for (size_t i = 0; i < scope_shown_row(both)->field_count; i++)
        if (!hidden[scope_shown_column(both, i)])
            LIST_PUSH(binder->arena, &shown, scope_shown_column(both, i));
    both->input = relation_project(plan, joined, columns, names.items, from->span);
    scope_show(binder, both, shown);
    return relation_check_size(plan, both->input, from->span, err);
}

static Join describe_join(const AstFrom *from, const Scope *left, const Scope *right,
                          const JoinClause *clause) {
    static const struct {
        JoinType type;
        const char *clause;
    } kinds[] = {
        [JOIN_CROSS] = {INNER_JOIN, "the join"},    [JOIN_INNER] = {INNER_JOIN, "the join"},
        [JOIN_LEFT] = {LEFT_JOIN, "the LEFT JOIN"}, [JOIN_RIGHT] = {RIGHT_JOIN, "the RIGHT JOIN"},
        [JOIN_FULL] = {FULL_JOIN, "the FULL JOIN"},
    };
    return (Join){.type = kinds[from->join.kind].type,
                  .inputs = {left->input, right->input},
                  .conditions = clause->conditions,
                  .span = from->span,
                  .clause = kinds[from->join.kind].clause};
}

static Status apply_ttl_hints(Binder *binder, const Scope *left, const Scope *right, PlanNode *join,
                              Error *err) {
    for (size_t side = 0; side < SIDES; side++) {
        const Scope *scope = side == LEFT ? left : right;
        if (scope->ranges.count == 1)
            TRY(bind_state_ttl(binder, binder->hints, scope->ranges.items[0].name,
                               &join->state_ttl_ms[side], err));
    }
    return OK;
}

/* Leaves all as it was if it fails. */
static bool try_joining(Binder *binder, Scope *scope, const AstExpr *subquery, Error *scratch) {
    Binder before = *binder;
    Scope trial = *scope;
    if (join_subqueries(binder, &trial, subquery, scratch) == OK) {
        *scope = trial;
        return true;
    }
    before.plan = binder->plan;
    *binder = before;
    return false;
}

/* Each subquery of an outer join's ON is joined to the one side that it is about. Trying it on both
 * comes first, since that finds any mistake in it. */
static Status join_subqueries_to_sides(Binder *binder, const AstExpr *ast, Scope *left,
                                       Scope *right, Error *err) {
    if (ast->kind != AST_SUBQUERY) {
        for (size_t i = 0; i < ast->args.count; i++)
            TRY(join_subqueries_to_sides(binder, ast->args.items[i], left, right, err));
        return OK;
    }
    Scope both;
    TRY(scopes_side_by_side(binder, left, right, ast->span, &both, err));
    Join cross = {.inputs = {left->input, right->input}, .span = ast->span, .clause = "the join"};
    both.input = relation_join(&binder->plan, cross);
    TRY(join_subqueries(binder, &both, ast, err));
    if (try_joining(binder, right, ast, err) || try_joining(binder, left, ast, err)) return OK;
    TRY(relation_check_size(&binder->plan, both.input, ast->span, err));
    return refuse_unsupported("a subquery that reads both sides of an outer join", ast->span, err);
}

static Status refuse_outer_side(const AstFrom *from, const char *what, Error *err) {
    if (from->join.kind < JOIN_RIGHT) return OK;
    return error_set(err, ERR_SQL, from->span, "%s takes an inner or a LEFT JOIN", what);
}

/* The right side of a join, and the conditions by which its rows belong to those of the left. */
static Status bind_right(Binder *binder, const AstFrom *from, const Scope *left, Scope *out,
                         Subquery *lateral, Error *err) {
    const AstFrom *right = from->join.right;
    *lateral = (Subquery){0};
    if (!right->lateral || right->kind != FROM_QUERY) return bind_from(binder, right, out, err);
    TRY(bind_subquery(binder, left, left->input, right->query, SUBQUERY_LATERAL, lateral, err));
    if (lateral->parameters.count) TRY(refuse_outer_side(from, "a LATERAL subquery", err));
    return scope_of_subquery(binder, right, lateral->rows, lateral->width, out, err);
}

static Status bind_plain_join(Binder *binder, const AstFrom *from, Scope *left, Scope *out,
                              Error *err) {
    Scope right;
    Subquery lateral;
    TRY(bind_right(binder, from, left, &right, &lateral, err));
    const AstExpr *on = from->join.on;
    AstFrom joined = *from;
    if (on && has_subquery(on) && from->join.kind == JOIN_INNER) {
        joined.join.on = NULL;
    } else if (on) {
        TRY(join_subqueries_to_sides(binder, on, left, &right, err));
    }
    JoinClause clause;
    TRY(bind_join_clause(binder, &joined, left, &right, out, &clause, err));
    ExprList belonging = subquery_conditions(binder, &lateral, width_of(left));
    for (size_t i = 0; i < belonging.count; i++)
        LIST_PUSH(binder->arena, &clause.conditions, belonging.items[i]);
    Relation rows = relation_join(&binder->plan, describe_join(from, left, &right, &clause));
    TRY(apply_ttl_hints(binder, left, &right, rows.node, err));
    TRY(finish_join(binder, from, &clause, rows, out, err));
    return on == joined.join.on ? OK : bind_filter(binder, out, "ON", on, err);
}

static Status bind_temporal_join(Binder *binder, const AstFrom *from, const Scope *left,
                                 size_t as_of, Scope *out, Error *err) {
    AstFrom table = *from->join.right;
    TRY(relation_check_time_attribute(left->input, as_of, table.as_of->span, err));
    table.as_of = NULL;
    Scope right;
    JoinClause clause;
    Relation rows;
    TRY(bind_from(binder, &table, &right, err));
    TRY(bind_join_clause(binder, from, left, &right, out, &clause, err));
    const char *name =
        table.kind == FROM_TABLE ? table.table.items[table.table.count - 1].text : table.alias.text;
    TRY(relation_temporal_join(&binder->plan, describe_join(from, left, &right, &clause), as_of,
                               name ? name : "the subquery", &rows, err));
    TRY(apply_ttl_hints(binder, left, &right, rows.node, err));
    return finish_join(binder, from, &clause, rows, out, err);
}

static Status bind_join_as_of(Binder *binder, const AstFrom *from, const Scope *left, Scope *out,
                              Error *err) {
    const Expr *time;
    TRY(refuse_outer_side(from, "FOR SYSTEM_TIME AS OF", err));
    TRY(bind_expr(binder, left, from->join.right->as_of, &time, err));
    if (relation_traits(left->input, time).time == TIME_PROCESSING)
        return bind_lookup_join(binder, from, left, out, err);
    if (time->kind == EXPR_COLUMN)
        return bind_temporal_join(binder, from, left, time->index, out, err);
    return error_set(err, ERR_SQL, time->span,
                     "FOR SYSTEM_TIME AS OF takes a time attribute of the join's left side");
}

/* A join in parentheses that has a name is a table like any other. */
static Status apply_alias(Binder *binder, const AstFrom *from, Scope *scope, Error *err) {
    ExprList columns = {0};
    StringList names = {0};
    TRY(scope_expand_star(binder, scope, &(AstExpr){.span = from->span}, &columns, &names, err));
    Relation rows = relation_project(&binder->plan, scope->input, columns, names.items, from->span);
    TRY(bind_column_aliases(binder, from->column_aliases, &rows, err));
    *scope = scope_of(binder, rows, from->alias.text, NULL);
    return OK;
}

Status bind_join(Binder *binder, const AstFrom *from, Scope *out, Error *err) {
    const AstFrom *right = from->join.right;
    Scope left;
    TRY(check_clause(from, err));
    TRY(bind_from(binder, from->join.left, &left, err));
    if (right->kind == FROM_UNNEST && !right->as_of) {
        TRY(refuse_outer_side(from, "UNNEST", err));
        TRY(bind_unnest_join(binder, from, &left, out, err));
    } else if (is_user_table_function(binder, right) && !right->as_of) {
        TRY(refuse_outer_side(from, "a table function", err));
        TRY(bind_unnest_join(binder, from, &left, out, err));
    } else if (right->as_of) {
        TRY(bind_join_as_of(binder, from, &left, out, err));
    } else {
        TRY(bind_plain_join(binder, from, &left, out, err));
    }
    return from->alias.text ? apply_alias(binder, from, out, err) : OK;
}
