/* parse_from.c: tables, table functions and joins. */
#include "sql/grammar.h"

static AstFrom *open_from(Parser *p, AstFromKind kind, Span start) {
    AstFrom *from = ARENA_NEW(p->arena, AstFrom);
    from->kind = kind;
    from->span = start;
    return from;
}

static AstFrom *parse_unnest(Parser *p, Span start) {
    AstFrom *from = open_from(p, FROM_UNNEST, start);
    from->unnest.collections = parse_expr_list(p);
    parser_expect(p, ")");
    from->unnest.with_ordinality = parser_accept(p, "WITH ORDINALITY");
    return from;
}

static AstFrom *parse_function(Parser *p, Span start) {
    AstFrom *from = open_from(p, FROM_FUNCTION, start);
    bool wrapped = parser_accept(p, "TABLE (");
    if (!token_is(parser_peek(p, 1), "(") && !parser_sees_call(p))
        parser_expected(p, "a table function such as TUMBLE(...)");
    parser_descend(p);
    from->function = parse_call(p);
    p->nesting--;
    if (wrapped) parser_expect(p, ")");
    return from;
}

static AstFrom *parse_table(Parser *p, Span start) {
    AstFrom *from = open_from(p, FROM_TABLE, start);
    from->table = parser_path(p, "a table's name");
    Span name = ast_names_span(&from->table);
    if (parser_sees(p, "-") && parser_here(p).start == name.end &&
        parser_fail(p, parser_here(p), "a bare name cannot hold a hyphen"))
        error_hint(p->err, "put the name in `backticks`");
    from->hints = parse_hints(p);
    return from;
}

static AstFrom *parse_source(Parser *p) {
    Span start = parser_here(p);
    if (parser_accept(p, "UNNEST (")) return parse_unnest(p, start);
    if (parser_sees(p, "TABLE (") || parser_sees_call(p)) return parse_function(p, start);
    if (!parser_sees(p, "(")) return parse_table(p, start);
    if (parser_sees_query(p)) {
        AstFrom *from = open_from(p, FROM_QUERY, start);
        from->query = parse_parenthesised_query(p);
        return from;
    }
    parser_take(p);
    parser_descend(p);
    AstFrom *from = arena_copy(p->arena, parse_from(p), sizeof *from);
    p->nesting--;
    parser_expect(p, ")");
    return from;
}

static void parse_correlation(Parser *p, AstFrom *from) {
    AstName alias = parse_alias(p);
    if (!alias.text) return;
    from->alias = alias;
    if (parser_sees(p, "(")) from->column_aliases = parser_name_list(p);
    if (from->kind != FROM_TABLE || from->hints.count) return;
    if (parser_sees(p, HINT_OPEN))
        remark_unportable(parser_here(p), "put it right after the table's name",
                          "a hint after an alias");
    from->hints = parse_hints(p);
}

const AstFrom *parse_table_reference(Parser *p) {
    bool lateral = parser_accept(p, "LATERAL");
    AstFrom *from = parse_source(p);
    from->lateral |= lateral;
    if (from->kind != FROM_JOIN) from->span = parser_since(p, from->span);
    if (parser_accept(p, "FOR")) {
        parser_expect(p, "SYSTEM_TIME AS OF");
        from->as_of = parse_arithmetic(p);
    }
    parse_correlation(p, from);
    const Token *next = parser_peek(p, 0);
    if (parser_accept(p, "MATCH_RECOGNIZE")) {
        AstFrom *match = open_from(p, FROM_MATCH, next->span);
        match->match.input = from;
        match->match.clause = parse_match(p);
        parse_correlation(p, match);
        return match;
    }
    if (parser_choose(p, PHRASES("TABLESAMPLE", "PIVOT", "UNPIVOT")) >= 0)
        parser_fail(p, next->span, "%s is not supported", next->key);
    return from;
}

static bool parse_join_keywords(Parser *p, AstJoin *join) {
    static const AstJoinKind kinds[] = {JOIN_CROSS, JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL};
    if (parser_accept(p, ",")) {
        join->kind = JOIN_CROSS;
        return true;
    }
    join->natural = parser_accept(p, "NATURAL");
    int word = parser_choose(p, PHRASES("CROSS", "INNER", "LEFT", "RIGHT", "FULL"));
    if (word < 0 && !join->natural && !parser_sees(p, "JOIN")) return false;
    join->kind = word < 0 ? JOIN_INNER : kinds[word];
    if (join->kind >= JOIN_LEFT) parser_accept(p, "OUTER");
    parser_expect(p, "JOIN");
    return true;
}

const AstFrom *parse_from(Parser *p) {
    size_t nesting = p->nesting;
    const AstFrom *left = parse_table_reference(p);
    for (;;) {
        Span start = parser_here(p);
        AstJoin join = {.left = left};
        if (!parse_join_keywords(p, &join)) break;
        AstFrom *joined = open_from(p, FROM_JOIN, parser_since(p, start));
        parser_descend(p);
        join.right = parse_table_reference(p);
        if (parser_accept(p, "ON")) {
            join.on = parse_expr(p);
        } else if (parser_accept(p, "USING")) {
            join.using = parser_name_list(p);
        }
        joined->join = join;
        left = joined;
    }
    p->nesting = nesting;
    return left;
}
