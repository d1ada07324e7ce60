/* match_term.c: the names and calls by which DEFINE and MEASURES reach the rows of a match. */
#include "plan/bind/match.h"

static const char ALL_ROWS[] = "*";

Status find_pattern_variable(AstNameList variables, AstName name, size_t *out, Error *err) {
    int found = ast_find_name(&variables, name.text);
    *out = (size_t)found;
    if (found >= 0) return OK;
    error_describe(err, ERR_SQL, name.span, "the pattern has no variable `%s`", name.text);
    Nearest nearest = {.wanted = name.text};
    for (size_t i = 0; i < variables.count; i++) nearest_offer(&nearest, variables.items[i].text);
    if (nearest.best) error_hint(err, "did you mean `%s`?", nearest.best);
    return ERR_SQL;
}

static size_t variable_named(const Navigation *navigation, const char *name) {
    return name == ALL_ROWS ? MATCH_ALL_ROWS : (size_t)ast_find_name(&navigation->variables, name);
}

static bool names_table(const Scope *scope, const char *name) {
    for (size_t i = 0; i < scope->ranges.count; i++)
        if (scope->ranges.items[i].name && strcmp(scope->ranges.items[i].name, name) == 0)
            return true;
    return false;
}

/* Takes the variable off the front of a path. A column without one is of all rows. */
static Status take_variable(const Scope *scope, AstNameList *path, const char **out, Error *err) {
    const AstNameList *variables = &scope->navigation->variables;
    AstName first = path->items[0];
    *out = ALL_ROWS;
    if (path->count == 1) return OK;
    if (ast_find_name(variables, first.text) < 0 &&
        (type_find_field(scope->input.type, first.text) >= 0 || names_table(scope, first.text)))
        return OK;
    size_t variable;
    TRY(find_pattern_variable(*variables, first, &variable, err));
    *out = first.text;
    *path = (AstNameList){.items = path->items + 1, .count = path->count - 1};
    return OK;
}

static Status note_read(const Navigation *navigation, const char *variable, Span span, Error *err) {
    if (!*navigation->read) *navigation->read = variable;
    if (variable_named(navigation, *navigation->read) == variable_named(navigation, variable))
        return OK;
    error_describe(err, ERR_SQL, span, "all columns in %s must be of one pattern variable",
                   navigation->call->name);
    error_hint(err, "use a call of its own for each variable");
    return ERR_SQL;
}

Status bind_match_name(Binder *binder, const Scope *scope, const AstExpr *ast, const Expr **out,
                       Error *err) {
    const Navigation *navigation = scope->navigation;
    AstNameList path = ast->path;
    const char *name;
    TRY(take_variable(scope, &path, &name, err));
    TRY(scope_resolve(binder, scope, path, out, err));
    if (navigation->call) TRY(note_read(navigation, name, ast->span, err));
    MatchTerm term = navigation->choice;
    if (term.kind == TERM_AGGREGATE) return OK;
    term.variable = variable_named(navigation, name);
    /* The row under test is the last of all, too. */
    if (term.variable == MATCH_ALL_ROWS && term.kind == TERM_LAST && !term.offset)
        term.variable = navigation->defined;
    const Expr *row =
        match_row_term(&binder->plan, scope->input, navigation->terms, term, name, ast->span);
    const Expr *column = *out;
    size_t fields = 0;
    for (; column->kind == EXPR_FIELD; column = column->args[0]) fields++;
    *out = expr_field(binder->arena, row, column->index, ast->span);
    for (size_t i = path.count - fields; i < path.count; i++)
        TRY(bind_field(binder, *out, path.items[i], out, err));
    return OK;
}

/* The scope of the arguments of a call that chooses rows. */
static Status enter_call(Binder *binder, const Scope *scope, const AstExpr *call, MatchTerm choice,
                         Scope *out, Error *err) {
    if (scope->navigation->call)
        return error_set(err, ERR_SQL, call->span, "%s is not allowed inside %s", call->name,
                         scope->navigation->call->name);
    Navigation *inner = arena_copy(binder->arena, scope->navigation, sizeof *inner);
    inner->call = call;
    inner->choice = choice;
    inner->read = ARENA_NEW(binder->arena, const char *);
    *out = *scope;
    out->navigation = inner;
    return OK;
}

static Status bind_offset(Binder *binder, const AstExpr *ast, int64_t *out, Error *err) {
    const Expr *number = NULL;
    if (ast->kind == AST_NUMBER) TRY(bind_literal(binder, ast, &number, err));
    *out = number && number->type->kind == TYPE_INT ? *COLUMN_VALUES(int32_t, &number->value) : -1;
    if (*out >= 0) return OK;
    return error_set(err, ERR_SQL, ast->span, "the offset must be a whole number from 0 to %d",
                     INT32_MAX);
}

/* FIRST and LAST, and PREV and NEXT as far as they stay on their row. */
static Status bind_chosen_row(Binder *binder, const Scope *scope, const AstExpr *call,
                              const Expr **out, Error *err) {
    if (!call->args.count || call->args.count > 2 || call->modifiers)
        return error_set(err, ERR_SQL, call->span, "%s takes a value, and perhaps an offset",
                         call->name);
    bool physical = ast_is_call(call, "PREV") || ast_is_call(call, "NEXT");
    MatchTerm choice = {ast_is_call(call, "FIRST") ? TERM_FIRST : TERM_LAST, .offset = physical};
    if (call->args.count == 2) TRY(bind_offset(binder, call->args.items[1], &choice.offset, err));
    if (physical && choice.offset) {
        error_describe(err, ERR_SQL, call->span, "%s is not supported", call->name);
        error_hint(err, "LAST(price, 1) is the price in the row before, within the match");
        return ERR_SQL;
    }
    if (physical) return bind_expr(binder, scope, call->args.items[0], out, err);
    Scope inner;
    TRY(enter_call(binder, scope, call, choice, &inner, err));
    TRY(bind_expr(binder, &inner, call->args.items[0], out, err));
    if (*inner.navigation->read) return OK;
    return error_set(err, ERR_SQL, call->args.items[0]->span, "the value of %s must read a column",
                     call->name);
}

static Status bind_match_aggregate(Binder *binder, const Scope *scope, const AstExpr *ast,
                                   const Expr **out, Error *err) {
    Scope inner;
    TRY(enter_call(binder, scope, ast, (MatchTerm){.kind = TERM_AGGREGATE}, &inner, err));
    const Navigation *navigation = inner.navigation;
    AstExpr plain = *ast;
    if (ast_is_call(ast, "COUNT") && ast->args.count == 1 && ast->args.items[0]->kind == AST_STAR &&
        ast->args.items[0]->path.count == 1) {
        AstName name = ast->args.items[0]->path.items[0];
        size_t variable;
        TRY(find_pattern_variable(navigation->variables, name, &variable, err));
        *navigation->read = name.text;
        plain.args.count = 0;
    }
    AggregationCall call = {0};
    TRY(bind_aggregate(binder, &inner, &plain, &call, err));
    const char *name = *navigation->read ? *navigation->read : ALL_ROWS;
    *out = match_aggregate_term(&binder->plan, scope->input, navigation->terms, &call,
                                variable_named(navigation, name), name, ast->span);
    return OK;
}

static Status bind_match_rowtime(Binder *binder, const Scope *scope, const AstExpr *call,
                                 const Expr **out, Error *err) {
    const Navigation *navigation = scope->navigation;
    const RowTime *time = &navigation->spec->time;
    if (navigation->defined != MATCH_ALL_ROWS || navigation->call)
        return error_set(err, ERR_SQL, call->span, "%s is not allowed in %s", call->name,
                         navigation->call ? navigation->call->name : "DEFINE");
    if (!time->name || time->processing_time) {
        error_describe(err, ERR_SQL, call->span, "%s needs ORDER BY to start with an event time",
                       call->name);
        if (time->name) error_hint(err, "use MATCH_PROCTIME()");
        return ERR_SQL;
    }
    const AstExpr *column = call->args.count ? call->args.items[0] : NULL;
    if (column && (call->args.count > 1 || column->kind != AST_NAME ||
                   strcmp(column->path.items[column->path.count - 1].text, time->name) != 0))
        return error_set(err, ERR_SQL, call->span, "%s takes no argument, or else `%s`", call->name,
                         time->name);
    *out = match_time_term(&binder->plan, scope->input, navigation->spec, call->span);
    return OK;
}

static Status bind_match_proctime(Binder *binder, const Scope *scope, const AstExpr *call,
                                  const Expr **out, Error *err) {
    (void)scope;
    if (call->args.count)
        return error_set(err, ERR_SQL, call->span, "%s takes no argument", call->name);
    return expr_call(&binder->plan.exprs, "PROCTIME", NULL, 0, call->span, out, err);
}

/* RUNNING and FINAL, which are alike with one row per match. */
static Status bind_extent(Binder *binder, const Scope *scope, const AstExpr *call, const Expr **out,
                          Error *err) {
    if (ast_is_call(call, "FINAL") && scope->navigation->defined != MATCH_ALL_ROWS)
        return error_set(err, ERR_SQL, call->span, "FINAL is not allowed in DEFINE");
    if (call->args.count != 1)
        return error_set(err, ERR_SQL, call->span, "%s takes one value", call->name);
    return bind_expr(binder, scope, call->args.items[0], out, err);
}

static Status refuse_call(Binder *binder, const Scope *scope, const AstExpr *call, const Expr **out,
                          Error *err) {
    (void)binder, (void)scope, (void)out;
    return refuse_unsupported(call->name, call->span, err);
}

CallBinder *match_call_binder(const Binder *binder, const AstExpr *call) {
    static const struct {
        const char *name;
        CallBinder *bind;
    } calls[] = {
        {"FIRST", bind_chosen_row},
        {"LAST", bind_chosen_row},
        {"PREV", bind_chosen_row},
        {"NEXT", bind_chosen_row},
        {"RUNNING", bind_extent},
        {"FINAL", bind_extent},
        {"MATCH_ROWTIME", bind_match_rowtime},
        {"MATCH_PROCTIME", bind_match_proctime},
        {"CLASSIFIER", refuse_call},
        {"MATCH_NUMBER", refuse_call},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (ast_is_call(call, calls[i].name)) return calls[i].bind;
    return find_aggregate(binder, call) == call ? bind_match_aggregate : NULL;
}
