/* parse_query.c: SELECT, VALUES, WITH, set operators and ORDER BY. */
#include "sql/grammar.h"

static bool is_any(const Token *token, const char *const *keys) {
    while (*keys && !token_is(token, *keys)) keys++;
    return *keys != NULL;
}

/* A parenthesis may open a query, or a join or an expression whose first part is one. What follows
 * that part tells them apart. */
bool parser_sees_query(const Parser *p) {
    const Token *token = parser_peek(p, 0);
    for (; token_is(token, "("); token++) {
        size_t inner_end = token[1].closer;
        if (inner_end &&
            !is_any(&p->tokens.items[inner_end + 1], PHRASES(")", "UNION", "INTERSECT", "EXCEPT",
                                                             "ORDER", "LIMIT", "OFFSET", "FETCH")))
            return false;
    }
    return is_any(token, PHRASES("SELECT", "VALUES", "WITH")) ||
           (token_is(token, "TABLE") && !token_is(token + 1, "("));
}

static AstQuery *open_query(Parser *p, AstQueryKind kind, Span start) {
    AstQuery *query = ARENA_NEW(p->arena, AstQuery);
    query->kind = kind;
    query->span = start;
    return query;
}

static const AstQuery *close_query(Parser *p, AstQuery *query) {
    query->span = parser_since(p, query->span);
    return query;
}

static AstName parse_hint_argument(Parser *p) {
    const Token *token = parser_peek(p, 0);
    if (token->kind == TOKEN_SYMBOL || token->kind == TOKEN_END)
        parser_expected(p, "an argument of the hint");
    return (AstName){arena_cstr(p->arena, parser_take(p)->text), token->span};
}

AstHintList parse_hints(Parser *p) {
    AstHintList hints = {0};
    while (parser_accept(p, HINT_OPEN)) {
        do {
            AstHint hint = {.name = parser_field_name(p)};
            if (parser_accept(p, "(") && !parser_accept(p, ")")) {
                if (token_is(parser_peek(p, 1), "=")) {
                    hint.options = parser_options(p);
                } else {
                    do {
                        LIST_PUSH(p->arena, &hint.arguments, parse_hint_argument(p));
                    } while (parser_list_continues(p, ")"));
                }
            }
            LIST_PUSH(p->arena, &hints, hint);
        } while (parser_list_continues(p, HINT_CLOSE));
    }
    return hints;
}

AstName parse_alias(Parser *p) {
    if (parser_accept(p, "AS") || parser_sees_name(p)) return parser_name(p, "a name");
    return (AstName){0};
}

AstSortKey parse_sort_key(Parser *p) {
    AstSortKey key = {.expr = parse_expr(p)};
    key.descending = parser_choose(p, PHRASES("ASC", "DESC")) == 1;
    int nulls = parser_choose(p, PHRASES("NULLS FIRST", "NULLS LAST"));
    key.nulls = nulls < 0 ? NULLS_DEFAULT : nulls ? NULLS_LAST : NULLS_FIRST;
    return key;
}

AstSortList parse_sort_keys(Parser *p) {
    AstSortList keys = {0};
    do {
        LIST_PUSH(p->arena, &keys, parse_sort_key(p));
    } while (parser_accept(p, ","));
    return keys;
}

AstItem parse_select_item(Parser *p) {
    Span start = parser_here(p);
    if (parser_accept(p, "*")) return (AstItem){.expr = ast_open(p, AST_STAR, start)};
    AstItem item = {.expr = parse_expr(p)};
    remark_if_bare_null(item.expr);
    if (item.expr->kind != AST_STAR) item.alias = parse_alias(p);
    return item;
}

const AstExpr *parse_grouping_element(Parser *p) {
    Span start = parser_here(p);
    if (parser_accept(p, "( )")) return ast_close(p, ast_open_call(p, "ROW", start));
    if (!parser_accept(p, "GROUPING SETS")) return parse_expr(p);
    AstExpr *sets = ast_open_call(p, "GROUPING SETS", start);
    parser_descend(p);
    parser_expect(p, "(");
    do {
        ast_add(p, sets, parse_grouping_element(p));
    } while (parser_list_continues(p, ")"));
    p->nesting--;
    return ast_close(p, sets);
}

static void parse_group_by(Parser *p, AstSelect *select) {
    Span start = parser_here(p);
    parser_expect(p, "GROUP BY");
    select->group_span = parser_since(p, start);
    select->distinct_sets = parser_choose(p, PHRASES("DISTINCT", "ALL")) == 0;
    do {
        LIST_PUSH(p->arena, &select->group_by, parse_grouping_element(p));
    } while (parser_accept(p, ","));
}

static void parse_window_clause(Parser *p, AstSelect *select) {
    do {
        AstName name = parser_name(p, "a window's name");
        parser_expect(p, "AS");
        AstOver *window = parse_window_specification(p);
        window->name = name;
        LIST_PUSH(p->arena, &select->windows, window);
    } while (parser_accept(p, ","));
}

static const AstQuery *parse_select(Parser *p, Span start) {
    AstQuery *query = open_query(p, QUERY_SELECT, start);
    AstSelect *select = &query->select;
    select->hints = parse_hints(p);
    select->distinct_span = parser_here(p);
    select->distinct = parser_choose(p, PHRASES("DISTINCT", "ALL")) == 0;
    do {
        LIST_PUSH(p->arena, &select->items, parse_select_item(p));
    } while (parser_accept(p, ","));
    if (parser_accept(p, "FROM")) select->from = parse_from(p);
    if (parser_accept(p, "WHERE")) select->where = parse_expr(p);
    if (parser_sees(p, "GROUP")) parse_group_by(p, select);
    if (parser_accept(p, "HAVING")) select->having = parse_expr(p);
    if (parser_accept(p, "WINDOW")) parse_window_clause(p, select);
    if (parser_accept(p, "QUALIFY")) select->qualify = parse_expr(p);
    return close_query(p, query);
}

const AstExpr *parse_values_row(Parser *p) {
    AstExpr *row = ast_open_call(p, "ROW", parser_here(p));
    if (parser_choose(p, PHRASES("(", "ROW (")) < 0) {
        ast_add(p, row, parse_expr(p));
        return ast_close(p, row);
    }
    do {
        ast_add(p, row, parse_expr(p));
    } while (parser_list_continues(p, ")"));
    return ast_close(p, row);
}

static const AstQuery *parse_values(Parser *p, Span start) {
    AstQuery *query = open_query(p, QUERY_VALUES, start);
    do {
        const AstExpr *row = parse_values_row(p);
        for (size_t i = 0; i < row->args.count; i++) remark_if_bare_null(row->args.items[i]);
        LIST_PUSH(p->arena, &query->rows, row);
    } while (parser_accept(p, ","));
    return close_query(p, query);
}

const AstQuery *parse_table_as_query(Parser *p) {
    AstFrom *from = ARENA_NEW(p->arena, AstFrom);
    from->kind = FROM_TABLE;
    from->table = parser_path(p, "a table's name");
    from->span = ast_names_span(&from->table);
    from->hints = parse_hints(p);
    AstQuery *query = open_query(p, QUERY_SELECT, from->span);
    query->select.from = from;
    LIST_PUSH(p->arena, &query->select.items, (AstItem){.expr = ast_open(p, AST_STAR, from->span)});
    return query;
}

const AstQuery *parse_parenthesised_query(Parser *p) {
    parser_expect(p, "(");
    const AstQuery *query = parse_query(p);
    parser_expect(p, ")");
    return query;
}

static const AstQuery *parse_query_primary(Parser *p) {
    Span start = parser_here(p);
    if (parser_sees(p, "(")) return parse_parenthesised_query(p);
    if (parser_accept(p, "VALUES")) return parse_values(p, start);
    if (parser_accept(p, "TABLE")) return parse_table_as_query(p);
    if (!parser_accept(p, "SELECT")) parser_expected(p, "a query");
    return parse_select(p, start);
}

/* INTERSECT binds tighter than UNION and EXCEPT. A run of one operator becomes one node. */
static const AstQuery *parse_set_operation(Parser *p, bool intersections) {
    size_t nesting = p->nesting;
    const AstQuery *query = intersections ? parse_query_primary(p) : parse_set_operation(p, true);
    for (AstQuery *run = NULL;;) {
        Span start = parser_here(p);
        int word =
            parser_choose(p, intersections ? PHRASES("INTERSECT") : PHRASES("UNION", "EXCEPT"));
        if (word < 0) break;
        AstSetOperator op = intersections ? SET_INTERSECT : word ? SET_EXCEPT : SET_UNION;
        bool all = parser_choose(p, PHRASES("ALL", "DISTINCT")) == 0;
        if (!run || run->set.op != op || run->set.all != all) {
            parser_descend(p);
            run = open_query(p, QUERY_SET_OPERATION, query->span);
            run->set = (AstSetOperation){.op = op, .all = all, .op_span = parser_since(p, start)};
            LIST_PUSH(p->arena, &run->set.inputs, query);
        }
        LIST_PUSH(p->arena, &run->set.inputs,
                  intersections ? parse_query_primary(p) : parse_set_operation(p, true));
        query = close_query(p, run);
    }
    p->nesting = nesting;
    return query;
}

static int64_t parse_row_count(Parser *p) {
    return parser_integer(p, "the number of rows", 0, INT64_MAX);
}

static bool parse_limit(Parser *p, AstOrder *order) {
    if (parser_accept(p, "LIMIT")) {
        if (!parser_accept(p, "ALL")) order->count = parse_row_count(p);
        return true;
    }
    if (!parser_accept(p, "FETCH")) return false;
    if (parser_choose(p, PHRASES("FIRST", "NEXT")) < 0) parser_expected(p, "FIRST or NEXT");
    order->count = parser_peek(p, 0)->kind == TOKEN_NUMBER ? parse_row_count(p) : 1;
    if (!parser_accept(p, "ROW")) parser_expect(p, "ROWS");
    parser_expect(p, "ONLY");
    return true;
}

static const AstQuery *parse_order(Parser *p, const AstQuery *input) {
    const Token *first = parser_peek(p, 0);
    if (!is_any(first, PHRASES("ORDER", "LIMIT", "OFFSET", "FETCH"))) return input;
    AstQuery *query = open_query(p, QUERY_ORDER, input->span);
    AstOrder *order = &query->order;
    *order = (AstOrder){.input = input, .count = INT64_MAX};
    if (parser_accept(p, "ORDER")) {
        parser_expect(p, "BY");
        order->keys = parse_sort_keys(p);
    }
    bool limited = parse_limit(p, order);
    if (parser_accept(p, "OFFSET")) {
        order->offset = parse_row_count(p);
        parser_choose(p, PHRASES("ROW", "ROWS"));
    }
    if (!limited) parse_limit(p, order);
    order->span = parser_since(p, first->span);
    return close_query(p, query);
}

static const AstQuery *parse_with(Parser *p, Span start) {
    AstQuery *query = open_query(p, QUERY_WITH, start);
    query->with.recursive = parser_accept(p, "RECURSIVE");
    do {
        AstCommonTable table = {.name = parser_name(p, "a name for the query")};
        if (parser_sees(p, "(")) table.columns = parser_name_list(p);
        parser_expect(p, "AS");
        table.query = parse_parenthesised_query(p);
        LIST_PUSH(p->arena, &query->with.tables, table);
    } while (parser_accept(p, ","));
    query->with.body = parse_query(p);
    return close_query(p, query);
}

const AstQuery *parse_query(Parser *p) {
    Span start = parser_here(p);
    parser_descend(p);
    const AstQuery *query = parser_accept(p, "WITH")
                                ? parse_with(p, start)
                                : parse_order(p, parse_set_operation(p, false));
    p->nesting--;
    return query;
}
