/* parse_expr.c: operators, from the loosest to the tightest, and the operands between them. */
#include "sql/grammar.h"
#include "sql/keyword.h"
#include "sql/parser.h"

AstExpr *ast_open(Parser *p, AstExprKind kind, Span start) {
    return arena_copy(p->arena, &(AstExpr){.kind = kind, .span = start, .depth = 1},
                      sizeof(AstExpr));
}

AstExpr *ast_open_call(Parser *p, const char *name, Span start) {
    AstExpr *call = ast_open(p, AST_CALL, start);
    call->name = name;
    return call;
}

void ast_add(Parser *p, AstExpr *parent, const AstExpr *arg) {
    LIST_PUSH(p->arena, &parent->args, arg);
    parent->depth = MAX(parent->depth, arg->depth + 1);
}

const AstExpr *ast_close(Parser *p, AstExpr *expr) {
    expr->span = parser_since(p, expr->span);
    if (expr->depth > SQL_MAX_DEPTH)
        parser_fail(p, parser_here(p), "this expression is more than %d operators deep",
                    SQL_MAX_DEPTH);
    if (!p->failed) remark_on_call(expr);
    return expr;
}

const AstExpr *ast_keyword(Parser *p, const char *word) {
    AstExpr *keyword = ast_open(p, AST_STRING, parser_here(p));
    keyword->text = arena_str(p->arena, str_of(word));
    return keyword;
}

/* An operator whose first operand has been read. */
static AstExpr *open_operator(Parser *p, const char *name, const AstExpr *left) {
    AstExpr *call = ast_open_call(p, name, left->span);
    ast_add(p, call, left);
    return call;
}

static const AstExpr *binary(Parser *p, const char *name, const AstExpr *left,
                             const AstExpr *right) {
    AstExpr *call = open_operator(p, name, left);
    ast_add(p, call, right);
    return ast_close(p, call);
}

static const AstExpr *negate_if(Parser *p, bool negated, const AstExpr *expr) {
    return negated ? ast_close(p, open_operator(p, "NOT", expr)) : expr;
}

static const AstExpr *prefix(Parser *p, const char *name, Span start,
                             const AstExpr *(*parse_operand)(Parser *)) {
    AstExpr *call = ast_open_call(p, name, start);
    parser_descend(p);
    ast_add(p, call, parse_operand(p));
    p->nesting--;
    return ast_close(p, call);
}

static const AstExpr *add_list(Parser *p, AstExpr *call, const char *closer) {
    do {
        ast_add(p, call, parse_expr(p));
    } while (parser_list_continues(p, closer));
    return ast_close(p, call);
}

static const AstExpr *as_subquery(Parser *p, AstExpr *call) {
    call->kind = AST_SUBQUERY;
    call->query = parse_parenthesised_query(p);
    return ast_close(p, call);
}

static const AstExpr *parse_case(Parser *p, Span start) {
    AstExpr *choice = ast_open_call(p, "CASE", start);
    if (!parser_sees(p, "WHEN")) {
        choice->kind = AST_SIMPLE_CASE;
        ast_add(p, choice, parse_expr(p));
    }
    parser_expect(p, "WHEN");
    do {
        if (choice->kind == AST_SIMPLE_CASE) {
            AstExpr *candidates = ast_open_call(p, "ROW", parser_here(p));
            do {
                ast_add(p, candidates, parse_expr(p));
            } while (parser_accept(p, ","));
            ast_add(p, choice, ast_close(p, candidates));
        } else {
            ast_add(p, choice, parse_expr(p));
        }
        parser_expect(p, "THEN");
        ast_add(p, choice, parse_expr(p));
    } while (parser_accept(p, "WHEN"));
    ast_add(p, choice, parser_accept(p, "ELSE") ? parse_expr(p) : ast_open(p, AST_NULL, start));
    parser_expect(p, "END");
    return ast_close(p, choice);
}

static const AstExpr *parse_parentheses(Parser *p, Span start) {
    if (parser_sees_query(p)) return as_subquery(p, ast_open_call(p, "SCALAR", start));
    parser_expect(p, "(");
    AstExpr *row = ast_open_call(p, "ROW", start);
    add_list(p, row, ")");
    if (row->args.count > 1) return row;
    AstExpr *inner = arena_copy(p->arena, row->args.items[0], sizeof *inner);
    inner->span = row->span;
    return parse_difference_unit(p, inner);
}

static const AstExpr *parse_name(Parser *p) {
    AstExpr *name = ast_open(p, AST_NAME, parser_here(p));
    LIST_PUSH(p->arena, &name->path, parser_name(p, "an expression"));
    while (name->kind == AST_NAME && parser_accept(p, ".")) {
        if (parser_accept(p, "*")) {
            name->kind = AST_STAR;
        } else {
            LIST_PUSH(p->arena, &name->path, parser_field_name(p));
        }
    }
    return ast_close(p, name);
}

static const AstExpr *parse_constructor(Parser *p, Span start) {
    static const char *const collections[] = {"ARRAY", "MAP", "MULTISET"};
    for (size_t i = 0; i < COUNT_OF(collections); i++) {
        if (!parser_sees(p, collections[i])) continue;
        p->at++;
        if (parser_accept(p, "[")) {
            AstExpr *call = ast_open_call(p, collections[i], start);
            return parser_accept(p, "]") ? ast_close(p, call) : add_list(p, call, "]");
        }
        if (parser_sees(p, "(") && parser_sees_query(p))
            return as_subquery(p, ast_open_call(p, collections[i], start));
        p->at--;
    }
    return NULL;
}

const AstExpr *parse_primary(Parser *p) {
    static const char *const without_parentheses[] = {
        "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP", NULL};
    const Token *token = parser_peek(p, 0);
    Span start = token->span;
    const AstExpr *expr = parse_literal(p);
    if (!expr) expr = parse_constructor(p, start);
    if (expr) return expr;
    if (parser_sees(p, "(")) return parse_parentheses(p, start);
    if (parser_accept(p, "CASE")) return parse_case(p, start);
    if (parser_accept(p, "EXISTS")) return as_subquery(p, ast_open_call(p, "EXISTS", start));
    if (parser_accept(p, "DEFAULT")) return ast_open(p, AST_DEFAULT, start);

    bool is_word = token->kind == TOKEN_WORD && !keyword_is_structural(token->key);
    if ((is_word && token_is(parser_peek(p, 1), "(")) || parser_sees_call(p)) return parse_call(p);
    int niladic = parser_choose(p, without_parentheses);
    return niladic < 0 ? parse_name(p) : ast_open_call(p, without_parentheses[niladic], start);
}

static const AstExpr *parse_postfix(Parser *p) {
    const AstExpr *expr = parse_primary(p);
    for (;;) {
        if (parser_accept(p, "[")) {
            const AstExpr *subscript = parse_expr(p);
            parser_expect(p, "]");
            expr = binary(p, "ITEM", expr, subscript);
        } else if (parser_accept(p, ".")) {
            AstExpr *field = open_operator(p, parser_field_name(p).text, expr);
            field->kind = AST_FIELD;
            expr = ast_close(p, field);
        } else {
            return expr;
        }
    }
}

static const AstExpr *parse_unary(Parser *p) {
    Span start = parser_here(p);
    if (parser_accept(p, "-"))
        return parser_peek(p, 0)->kind == TOKEN_NUMBER ? parse_number(p, start, true)
                                                       : prefix(p, "-", start, parse_unary);
    if (parser_accept(p, "+")) return prefix(p, "+", start, parse_unary);
    if (p->in_match && parser_sees(p, "RUNNING"))
        remark_unportable(start, "leave it out", "RUNNING");
    if (p->in_match && parser_accept(p, "RUNNING")) return prefix(p, "RUNNING", start, parse_unary);
    if (p->in_match && token_is(parser_peek(p, 2), "(") && parser_peek(p, 1)->kind == TOKEN_WORD &&
        parser_accept(p, "FINAL"))
        return prefix(p, "FINAL", start, parse_unary);
    return parse_postfix(p);
}

static const AstExpr *parse_left_to_right(Parser *p, const char *const *operators,
                                          const AstExpr *(*parse_operand)(Parser *)) {
    const AstExpr *expr = parse_operand(p);
    for (int op; (op = parser_choose(p, operators)) >= 0;)
        expr = binary(p, operators[op], expr, parse_operand(p));
    return expr;
}

static const AstExpr *parse_product(Parser *p) {
    return parse_left_to_right(p, PHRASES("*", "/", "%", "||"), parse_unary);
}

static const AstExpr *parse_sum(Parser *p) {
    return parse_left_to_right(p, PHRASES("+", "-"), parse_product);
}

const AstExpr *parse_arithmetic(Parser *p) {
    parser_descend(p);
    const AstExpr *expr = parse_sum(p);
    p->nesting--;
    return expr;
}

static const AstExpr *parse_between(Parser *p, const AstExpr *value) {
    AstExpr *between = open_operator(p, "BETWEEN", value);
    bool symmetric = parser_choose(p, PHRASES("SYMMETRIC", "ASYMMETRIC")) == 0;
    between->kind = symmetric ? AST_BETWEEN_SYMMETRIC : AST_BETWEEN;
    ast_add(p, between, parse_sum(p));
    parser_expect(p, "AND");
    ast_add(p, between, parse_sum(p));
    return ast_close(p, between);
}

static const AstExpr *parse_in(Parser *p, const AstExpr *value) {
    AstExpr *in = open_operator(p, "IN", value);
    if (parser_sees_query(p)) return as_subquery(p, in);
    parser_expect(p, "(");
    return add_list(p, in, ")");
}

static const AstExpr *parse_pattern_match(Parser *p, const char *name, const AstExpr *text) {
    AstExpr *match = open_operator(p, name, text);
    ast_add(p, match, parse_sum(p));
    if (parser_accept(p, "ESCAPE")) ast_add(p, match, parse_sum(p));
    return ast_close(p, match);
}

static const AstExpr *parse_membership(Parser *p) {
    static const char *const operators[] = {"BETWEEN", "IN",    "OVERLAPS",   "LIKE",
                                            "ILIKE",   "RLIKE", "SIMILAR TO", NULL};
    enum { BETWEEN, IN, OVERLAPS };
    for (const AstExpr *expr = parse_sum(p);;) {
        bool negated = parser_accept(p, "NOT");
        int op = parser_choose(p, operators);
        if (op < 0) {
            p->at -= negated;
            return expr;
        }
        expr = op == BETWEEN    ? parse_between(p, expr)
               : op == IN       ? parse_in(p, expr)
               : op == OVERLAPS ? binary(p, "OVERLAPS", expr, parse_sum(p))
                                : parse_pattern_match(p, operators[op], expr);
        expr = negate_if(p, negated, expr);
    }
}

static const AstExpr *parse_comparison(Parser *p, const char *op, const AstExpr *left) {
    int quantifier = parser_choose(p, PHRASES("ALL", "SOME", "ANY"));
    if (quantifier < 0) return binary(p, op, left, parse_membership(p));
    const char *name = arena_printf(p->arena, "%s %s", op, quantifier ? "SOME" : "ALL");
    return as_subquery(p, open_operator(p, name, left));
}

/* After IS. */
static const AstExpr *parse_test(Parser *p, const AstExpr *value) {
    static const char *const truths[] = {"NULL", "TRUE", "FALSE", NULL};
    static const char *const shapes[] = {"VALUE", "OBJECT", "ARRAY", "SCALAR", NULL};
    bool negated = parser_accept(p, "NOT");
    if (parser_accept(p, "JSON")) {
        int shape = parser_choose(p, shapes);
        const AstExpr *keyword = ast_keyword(p, shapes[MAX(shape, 0)]);
        return negate_if(p, negated, binary(p, "IS JSON", value, keyword));
    }
    int truth = parser_choose(p, truths);
    if (truth < 0 && !parser_accept(p, "UNKNOWN"))
        parser_expected(p, "NULL, TRUE, FALSE, UNKNOWN, JSON or DISTINCT FROM");
    const char *name =
        arena_printf(p->arena, "IS %s%s", negated ? "NOT " : "", truths[MAX(truth, 0)]);
    return ast_close(p, open_operator(p, name, value));
}

static const AstExpr *parse_predicate(Parser *p) {
    static const char *const comparisons[] = {
        "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM", NULL};
    for (const AstExpr *expr = parse_membership(p);;) {
        int op = parser_choose(p, comparisons);
        if (op < 0 && parser_sees(p, "!="))
            remark_unportable(parser_here(p), "write <>", "the operator !=");
        if (op >= 0 || parser_accept(p, "!=")) {
            expr = parse_comparison(p, op >= 0 ? comparisons[op] : "<>", expr);
        } else if (parser_accept(p, "IS")) {
            expr = parse_test(p, expr);
        } else {
            return expr;
        }
    }
}

static const AstExpr *parse_negation(Parser *p) {
    Span start = parser_here(p);
    return parser_accept(p, "NOT") ? prefix(p, "NOT", start, parse_negation) : parse_predicate(p);
}

static const AstExpr *parse_chain(Parser *p, const char *word,
                                  const AstExpr *(*parse_operand)(Parser *)) {
    const AstExpr *first = parse_operand(p);
    if (!parser_sees(p, word)) return first;
    AstExpr *chain = open_operator(p, word, first);
    while (parser_accept(p, word)) ast_add(p, chain, parse_operand(p));
    return ast_close(p, chain);
}

static const AstExpr *parse_conjunction(Parser *p) {
    return parse_chain(p, "AND", parse_negation);
}

const AstExpr *parse_expr(Parser *p) {
    parser_descend(p);
    const AstExpr *expr = parse_chain(p, "OR", parse_conjunction);
    p->nesting--;
    return expr;
}

AstExprList parse_expr_list(Parser *p) {
    AstExprList list = {0};
    do {
        LIST_PUSH(p->arena, &list, parse_expr(p));
    } while (parser_accept(p, ","));
    return list;
}
