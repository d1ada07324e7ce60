/* parse_call.c: calls, their arguments, and the clauses that follow an aggregate function. */
#include "sql/grammar.h"

static AstModifiers *modifiers(Parser *p, AstExpr *call) {
    AstModifiers *copy = ARENA_NEW(p->arena, AstModifiers);
    *copy = call->modifiers ? *call->modifiers : (AstModifiers){.span = parser_here(p)};
    call->modifiers = copy;
    return copy;
}

/* PARTITION BY and ORDER BY take parentheses here, since a comma starts the next argument. */
static const AstExpr *parse_table_argument(Parser *p, Span start, const AstQuery *query) {
    AstExpr *table = ast_open(p, AST_TABLE_ARGUMENT, start);
    table->query = query;
    if (parser_accept(p, "PARTITION BY")) {
        bool is_list = parser_accept(p, "(");
        do {
            ast_add(p, table, parse_expr(p));
        } while (is_list && parser_list_continues(p, ")"));
    }
    if (parser_accept(p, "ORDER BY (")) {
        modifiers(p, table)->order = parse_sort_keys(p);
        parser_expect(p, ")");
    } else if (parser_accept(p, "ORDER BY")) {
        AstSortList *order = &modifiers(p, table)->order;
        LIST_PUSH(p->arena, order, parse_sort_key(p));
    }
    return ast_close(p, table);
}

static const AstExpr *parse_argument_value(Parser *p) {
    Span start = parser_here(p);
    if (parser_accept(p, "TABLE")) {
        bool parenthesised = parser_accept(p, "(");
        const AstQuery *query = parser_sees_query(p) ? parse_query(p) : parse_table_as_query(p);
        if (parenthesised) parser_expect(p, ")");
        return parse_table_argument(p, start, query);
    }
    const AstExpr *value = parse_expr(p);
    if (value->kind == AST_SUBQUERY && parser_sees(p, "PARTITION BY"))
        return parse_table_argument(p, start, value->query);
    return value;
}

static const AstExpr *parse_argument(Parser *p) {
    if (!token_is(parser_peek(p, 1), "=>")) return parse_argument_value(p);
    AstExpr *named = ast_open(p, AST_NAMED_ARGUMENT, parser_here(p));
    named->name = parser_field_name(p).text;
    parser_expect(p, "=>");
    ast_add(p, named, parse_argument_value(p));
    return ast_close(p, named);
}

static void parse_null_treatment(Parser *p, AstExpr *call) {
    int treatment = parser_choose(p, PHRASES("RESPECT NULLS", "IGNORE NULLS"));
    if (treatment > 0) modifiers(p, call)->ignore_nulls = true;
}

static void parse_arguments(Parser *p, AstExpr *call) {
    if (parser_accept(p, ")")) return;
    Span start = parser_here(p);
    if (parser_accept(p, "* )")) {
        ast_add(p, call, ast_open(p, AST_STAR, start));
        return;
    }
    if (parser_sees(p, "DISTINCT")) modifiers(p, call)->distinct = true;
    parser_choose(p, PHRASES("DISTINCT", "ALL"));
    do {
        ast_add(p, call, parse_argument(p));
        parse_null_treatment(p, call);
        if (parser_accept(p, "ORDER BY")) modifiers(p, call)->order = parse_sort_keys(p);
    } while (parser_list_continues(p, ")"));
}

static AstBound parse_bound(Parser *p) {
    if (parser_accept(p, "CURRENT ROW")) return (AstBound){.kind = BOUND_CURRENT_ROW};
    const AstExpr *distance = parser_accept(p, "UNBOUNDED") ? NULL : parse_arithmetic(p);
    int side = parser_choose(p, PHRASES("PRECEDING", "FOLLOWING"));
    if (side < 0) parser_expected(p, "PRECEDING or FOLLOWING");
    if (distance) return (AstBound){side ? BOUND_FOLLOWING : BOUND_PRECEDING, distance};
    return (AstBound){.kind = side ? BOUND_UNBOUNDED_FOLLOWING : BOUND_UNBOUNDED_PRECEDING};
}

AstOver *parse_window_specification(Parser *p) {
    AstOver *over = ARENA_NEW(p->arena, AstOver);
    Span start = parser_here(p);
    parser_expect(p, "(");
    if (parser_sees_name(p)) over->base = parser_name(p, "a window's name");
    if (parser_accept(p, "PARTITION BY")) over->partition = parse_expr_list(p);
    if (parser_accept(p, "ORDER BY")) over->order = parse_sort_keys(p);
    int frame = parser_choose(p, PHRASES("ROWS", "RANGE"));
    if (frame >= 0) {
        over->frame = frame ? FRAME_RANGE : FRAME_ROWS;
        bool between = parser_accept(p, "BETWEEN");
        over->lower = parse_bound(p);
        if (between) parser_expect(p, "AND");
        over->upper = between ? parse_bound(p) : (AstBound){.kind = BOUND_CURRENT_ROW};
    }
    parser_expect(p, ")");
    over->span = parser_since(p, start);
    return over;
}

static const AstOver *parse_over(Parser *p) {
    Span start = parser_take(p)->span;
    bool is_named = !parser_sees(p, "(");
    AstOver *over = is_named ? ARENA_NEW(p->arena, AstOver) : parse_window_specification(p);
    if (is_named) over->base = parser_name(p, "a window's name or \"(\"");
    over->span = parser_since(p, start);
    return over;
}

static void parse_trailing_clauses(Parser *p, AstExpr *call) {
    /* In ARRAY_AGG(f(x) IGNORE NULLS) the words belong to the outer call. */
    const Token *after = parser_peek(p, 2);
    if (!token_is(after, ")") && !token_is(after, "ORDER")) parse_null_treatment(p, call);
    if (parser_sees(p, "WITHIN GROUP")) {
        AstModifiers *clauses = modifiers(p, call);
        parser_expect(p, "WITHIN GROUP ( ORDER BY");
        clauses->order = parse_sort_keys(p);
        parser_expect(p, ")");
    }
    if (parser_sees(p, "FILTER (")) {
        AstModifiers *clauses = modifiers(p, call);
        parser_expect(p, "FILTER ( WHERE");
        clauses->filter = parse_expr(p);
        call->depth = MAX(call->depth, clauses->filter->depth + 1);
        parser_expect(p, ")");
    }
    if (parser_sees(p, "OVER")) {
        AstModifiers *clauses = modifiers(p, call);
        clauses->over = parse_over(p);
    }
}

bool parser_sees_call(const Parser *p) {
    size_t at = 1;
    while (at < 5 && token_is(parser_peek(p, at), ".")) at += 2;
    return parser_sees_name(p) && token_is(parser_peek(p, at), "(");
}

const AstExpr *parse_call(Parser *p) {
    Span start = parser_here(p);
    AstNameList database = {0};
    for (; token_is(parser_peek(p, 1), "."); parser_take(p))
        LIST_PUSH(p->arena, &database, parser_field_name(p));
    const Token *name = parser_take(p);
    if (token_is(name, "ML_PREDICT") || token_is(name, "ML_EVALUATE"))
        parser_refuse_model(p, name->span, name->key);
    AstExpr *call = ast_open_call(p, arena_cstr(p->arena, name->text), start);
    call->by_name = true;
    call->database = database;
    parser_expect(p, "(");
    if (name->kind == TOKEN_QUOTED_NAME || !parse_special_arguments(p, call))
        parse_arguments(p, call);
    parse_trailing_clauses(p, call);
    return ast_close(p, call);
}
