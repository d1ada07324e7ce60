/* over.c: calls with an OVER clause, and the WINDOW clause. */
#include "plan/bind/binder.h"

enum { MAX_OVER_CALLS = 1000 };

/* Windows. */

static const AstOver *find_window(const AstSelect *select, const char *name, size_t among_first) {
    for (size_t i = 0; i < among_first; i++)
        if (str_equal_nocase(str_of(select->windows.items[i]->name.text), str_of(name)))
            return select->windows.items[i];
    return NULL;
}

static Status refuse_unknown_window(const AstSelect *select, AstName name, Error *err) {
    Nearest nearest = {.wanted = name.text};
    for (size_t i = 0; i < select->windows.count; i++)
        nearest_offer(&nearest, select->windows.items[i]->name.text);
    error_describe(err, ERR_SQL, name.span, "the window `%s` is not defined", name.text);
    if (nearest.best) {
        error_hint(err, "did you mean `%s`?", nearest.best);
    } else {
        error_hint(err, "end the SELECT with WINDOW `%s` AS (PARTITION BY ... ORDER BY ...)",
                   name.text);
    }
    return ERR_SQL;
}

/* Adds to a window the clauses of those that it extends. */
static Status inherit(const AstSelect *select, AstOver *over, Error *err) {
    for (size_t steps = 0; over->base.text; steps++) {
        const AstOver *base = find_window(select, over->base.text, select->windows.count);
        if (!base) return refuse_unknown_window(select, over->base, err);
        if (steps == select->windows.count)
            return error_set(err, ERR_SQL, over->base.span, "the window `%s` extends itself",
                             over->base.text);
        const char *repeated = over->partition.count                    ? "PARTITION BY"
                               : over->order.count && base->order.count ? "ORDER BY"
                               : over->frame && base->frame             ? "the frame"
                                                                        : NULL;
        if (repeated)
            return error_set(err, ERR_SQL, over->span,
                             "%s comes from the window `%s`, and cannot be given again", repeated,
                             over->base.text);
        AstOver merged = *base;
        merged.span = over->span;
        if (over->order.count) merged.order = over->order;
        if (over->frame) {
            merged.frame = over->frame;
            merged.lower = over->lower;
            merged.upper = over->upper;
        }
        *over = merged;
    }
    return OK;
}

Status check_window_clause(const AstSelect *select, Error *err) {
    if (select->windows.count > MAX_OVER_CALLS)
        return error_set(err, ERR_SQL, select->windows.items[MAX_OVER_CALLS]->span,
                         "a SELECT may define at most %d windows", MAX_OVER_CALLS);
    for (size_t i = 0; i < select->windows.count; i++) {
        AstName name = select->windows.items[i]->name;
        if (find_window(select, name.text, i))
            return error_set(err, ERR_SQL, name.span, "the window `%s` is defined twice",
                             name.text);
    }
    return OK;
}

static bool is_constant(const Expr *expr) {
    return expr->kind == EXPR_LITERAL && column_is_valid(&expr->value, 0);
}

/* `what` is the subject of "... must be a whole number". */
static Status bind_whole_number(Binder *binder, const Scope *scope, const AstExpr *ast,
                                const char *what, const Expr **out, Error *err) {
    TRY(bind_expr(binder, scope, ast, out, err));
    if (!is_constant(*out) || !type_is_integer((*out)->type))
        return error_set(err, ERR_SQL, ast->span, "%s must be a constant whole number", what);
    return expr_cast(&binder->plan.exprs, *out, &BIGINT_TYPE, CAST_IMPLICIT, ast->span, out, err);
}

static Status bind_range_distance(Binder *binder, const Scope *scope, const OverWindow *window,
                                  const AstExpr *ast, const Expr **out, Error *err) {
    if (window->order_keys.count != 1)
        return error_set(err, ERR_SQL, ast->span,
                         "a RANGE with a distance needs exactly one ORDER BY key");
    const Type *key = window->order_keys.items[0]->type;
    bool is_time = type_is_timestamp(key) || key->kind == TYPE_DATE;
    if (!is_time && !type_is_number(key))
        return error_set(err, ERR_SQL, ast->span,
                         "a RANGE with a distance must be ordered by a number, a date or a "
                         "timestamp, not by %s",
                         type_name(key).text);
    TRY(bind_expr(binder, scope, ast, out, err));
    const Type *type = (*out)->type;
    if (is_constant(*out) && (is_time ? type->kind == TYPE_INTERVAL_MILLIS : type_is_number(type)))
        return OK;
    error_describe(err, ERR_SQL, ast->span, "the distance of a RANGE over %s must be a constant %s",
                   type_name(key).text, is_time ? "interval of days or less" : "number");
    if (type_is_integer(type)) error_hint(err, "ROWS counts rows; INTERVAL '10' MINUTE is a time");
    return ERR_SQL;
}

/* Of two constants. */
static bool is_less(Binder *binder, const Expr *a, const Expr *b) {
    const Expr *less;
    Error unused;
    return expr_call(&binder->plan.exprs, "<", (const Expr *[]){a, b}, 2, a->span, &less,
                     &unused) == OK &&
           is_constant(less) && COLUMN_VALUES(int8_t, &less->value)[0];
}

static Status bind_bound(Binder *binder, const Scope *scope, const OverWindow *window, AstBound ast,
                         FrameBound *out, Error *err) {
    *out = (FrameBound){.unbounded = ast.kind == BOUND_UNBOUNDED_PRECEDING ||
                                     ast.kind == BOUND_UNBOUNDED_FOLLOWING,
                        .following = ast.kind > BOUND_CURRENT_ROW};
    if (!ast.distance) return OK;
    const Expr *distance;
    TRY(window->counts_rows
            ? bind_whole_number(binder, scope, ast.distance, "a number of ROWS", &distance, err)
            : bind_range_distance(binder, scope, window, ast.distance, &distance, err));
    out->distance = distance;
    const Expr *zero = expr_literal(binder->arena, distance->type, &(int128){0}, NO_SPAN);
    if (!is_less(binder, distance, zero)) return OK;
    return error_set(err, ERR_SQL, ast.distance->span, "a frame's distance cannot be negative");
}

static Status bind_frame(Binder *binder, const Scope *scope, const AstOver *ast, OverWindow *window,
                         Error *err) {
    window->counts_rows = ast->frame == FRAME_ROWS;
    TRY(bind_bound(binder, scope, window, ast->lower, &window->lower, err));
    TRY(bind_bound(binder, scope, window, ast->upper, &window->upper, err));
    const Expr *distances[] = {window->lower.distance, window->upper.distance};
    bool following = window->lower.following;
    bool is_reversed = ast->lower.kind == ast->upper.kind
                           ? window->lower.unbounded ||
                                 (distances[0] && distances[1] &&
                                  is_less(binder, distances[following], distances[!following]))
                           : ast->lower.kind > ast->upper.kind;
    if (is_reversed) return error_set(err, ERR_SQL, ast->span, "this frame ends before it starts");
    return OK;
}

static Status bind_window(Binder *binder, const Scope *scope, const AstSelect *select, AstOver ast,
                          bool reads_frame, OverWindow *out, Error *err) {
    TRY(inherit(select, &ast, err));
    *out = (OverWindow){.lower.unbounded = true, .span = ast.span};
    TRY(bind_exprs(binder, scope, ast.partition, &out->partition, err));
    for (size_t i = 0; i < ast.order.count; i++) {
        const Expr *key;
        TRY(bind_expr(binder, scope, ast.order.items[i].expr, &key, err));
        TRY(check_sortable(key, err));
        LIST_PUSH(binder->arena, &out->order_keys, key);
        LIST_PUSH(binder->arena, &out->order, bind_sort_field(ast.order.items[i], i));
    }
    return ast.frame && reads_frame ? bind_frame(binder, scope, &ast, out, err) : OK;
}

/* Calls. */

static OverFunction find_function(const AstExpr *ast) {
    OverFunction function = 0;
    while (function < OVER_AGGREGATE && !ast_is_call(ast, over_functions[function].name))
        function++;
    return function;
}

bool needs_over(const AstExpr *ast) {
    return find_function(ast) != OVER_AGGREGATE;
}

static Status bind_amount(Binder *binder, const Scope *scope, const AstExpr *ast, const char *what,
                          int64_t *out, Error *err) {
    const Expr *amount;
    TRY(bind_whole_number(binder, scope, ast, what, &amount, err));
    *out = COLUMN_VALUES(int64_t, &amount->value)[0];
    return OK;
}

/* LAG and LEAD. Each is the other with a negative offset. */
static Status bind_shift(Binder *binder, const Scope *scope, const AstExpr *ast, OverCall *out,
                         Error *err) {
    const Expr *value;
    TRY(bind_expr(binder, scope, ast->args.items[0], &value, err));
    LIST_PUSH(binder->arena, &out->call.arguments, value);
    out->call.type = type_with_not_null(binder->arena, value->type, false);
    out->amount = 1;
    if (ast->args.count > 1)
        TRY(bind_amount(binder, scope, ast->args.items[1], "the offset", &out->amount, err));
    if (out->amount < 0) {
        out->function = out->function == OVER_LAG ? OVER_LEAD : OVER_LAG;
        out->amount = -MAX(out->amount, -INT64_MAX);
    }
    if (ast->args.count < 3) return OK;
    const Expr *fallback;
    TRY(bind_expr(binder, scope, ast->args.items[2], &fallback, err));
    TRY(expr_cast(&binder->plan.exprs, fallback, out->call.type, CAST_EXPLICIT, fallback->span,
                  &fallback, err));
    LIST_PUSH(binder->arena, &out->call.arguments, fallback);
    return OK;
}

static Status bind_place_call(Binder *binder, const Scope *scope, const AstExpr *ast, OverCall *out,
                              Error *err) {
    const AstModifiers *modifiers = ast->modifiers;
    const char *name = over_functions[out->function].name;
    bool shifts = out->function == OVER_LAG || out->function == OVER_LEAD;
    size_t fewest = shifts || out->function == OVER_NTILE, most = shifts ? 3 : fewest;
    if (modifiers->distinct || modifiers->filter || modifiers->order.count ||
        modifiers->ignore_nulls)
        return error_set(err, ERR_SQL, modifiers->span,
                         "%s takes no DISTINCT, FILTER, ORDER BY or IGNORE NULLS", name);
    if (ast->args.count < fewest || ast->args.count > most)
        return error_set(err, ERR_SQL, ast->span, "%s takes %s", name,
                         shifts   ? "(value[, offset[, default]])"
                         : fewest ? "the number of buckets"
                                  : "no arguments");
    if (shifts) return bind_shift(binder, scope, ast, out, err);
    bool is_share = out->function == OVER_PERCENT_RANK || out->function == OVER_CUME_DIST;
    out->call.type =
        type_with_not_null(binder->arena, is_share ? &DOUBLE_TYPE : &BIGINT_TYPE, true);
    if (!fewest) return OK;
    TRY(bind_amount(binder, scope, ast->args.items[0], "the number of buckets", &out->amount, err));
    if (out->amount > 0) return OK;
    return error_set(err, ERR_SQL, ast->args.items[0]->span, "NTILE needs one bucket at least");
}

static bool holds_current_row(const OverWindow *window) {
    return !window->lower.following && (window->upper.following || !window->upper.distance);
}

static bool reads_over(ExprList exprs) {
    for (size_t i = 0; i < exprs.count; i++)
        if (expr_reads_from(exprs.items[i], FIRST_OVER_COLUMN)) return true;
    return false;
}

static Status bind_over_call(Binder *binder, const Scope *outer, const AstExpr *ast, OverCall *out,
                             Error *err) {
    Scope scope = scope_for_clause(outer, "OVER");
    scope.overs = NULL;
    *out = (OverCall){.function = find_function(ast), .span = ast->span};
    bool aggregates = out->function == OVER_AGGREGATE;
    if (aggregates && !aggregate_exists(ast->name) && !is_user_aggregate(binder, ast))
        return error_set(err, ERR_SQL, ast->span,
                         "OVER is for aggregate and ranking functions, and %s is neither",
                         ast->name);
    TRY(bind_window(binder, &scope, outer->overs->select, *ast->modifiers->over, aggregates,
                    &out->window, err));
    TRY(aggregates ? bind_aggregate(binder, &scope, ast, &out->call, err)
                   : bind_place_call(binder, &scope, ast, out, err));
    if (aggregates && !out->window.lower.unbounded)
        TRY(user_aggregate_require(out->call.aggregate, "a frame that rows leave", NULL, err));
    if (aggregates && !holds_current_row(&out->window))
        out->call.type = aggregate_type_if_empty(binder->arena, out->call.aggregate);
    if (reads_over(out->call.arguments) || reads_over(out->window.partition) ||
        reads_over(out->window.order_keys) ||
        reads_over((ExprList){&out->call.filter, out->call.filter != NULL, 1}))
        return error_set(err, ERR_SQL, ast->span, "OVER cannot read the result of another OVER");
    return OK;
}

static bool same_over(const OverCall *a, const OverCall *b) {
    return a->function == b->function && a->amount == b->amount && same_call(&a->call, &b->call) &&
           over_windows_equal(&a->window, &b->window);
}

Status bind_over(Binder *binder, const Scope *scope, const AstExpr *ast, const Expr **out,
                 Error *err) {
    if (!ast->modifiers || !ast->modifiers->over) {
        error_describe(err, ERR_SQL, ast->span, "%s needs an OVER clause", ast->name);
        error_hint(err, "add OVER (PARTITION BY ... ORDER BY ...)");
        return ERR_SQL;
    }
    if (!scope->overs) {
        error_describe(err, ERR_SQL, ast->span, "OVER is not allowed in %s", scope->clause);
        error_hint(err, "compute it in a subquery, or filter on it with QUALIFY");
        return ERR_SQL;
    }
    OverCalls *calls = &scope->overs->calls;
    OverCall call;
    TRY(bind_over_call(binder, scope, ast, &call, err));
    size_t at = 0;
    while (at < calls->count && !same_over(&calls->items[at], &call)) at++;
    if (at == MAX_OVER_CALLS)
        return error_set(err, ERR_SQL, ast->span, "a SELECT may have at most %d calls with OVER",
                         MAX_OVER_CALLS);
    if (at == calls->count) LIST_PUSH(binder->arena, calls, call);
    *out = expr_column(binder->arena, FIRST_OVER_COLUMN + at, call.call.type, ast->span);
    return OK;
}

Status apply_overs(Binder *binder, const Overs *overs, Relation *rows, ExprList readers,
                   Error *err) {
    if (!overs->calls.count) return OK;
    for (size_t i = 0; i < readers.count; i++)
        readers.items[i] = expr_renumber(binder->arena, readers.items[i], FIRST_OVER_COLUMN,
                                         rows->type->field_count);
    return relation_over(&binder->plan, *rows, overs->calls, rows, err);
}
