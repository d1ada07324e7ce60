/* parse_special.c: functions whose arguments have a syntax of their own. Each becomes a plain call
 * in the form that expr/expr.h lists. A rule reads up to the closing parenthesis. */
#include "sql/grammar.h"
#include "sql/parser.h"

static void add_expr(Parser *p, AstExpr *call) {
    ast_add(p, call, parse_expr(p));
}

static void add_keyword(Parser *p, AstExpr *call, const char *word) {
    ast_add(p, call, ast_keyword(p, word));
}

/* An argument after `word`, or after a comma. */
static bool add_after(Parser *p, AstExpr *call, const char *word) {
    if (parser_choose(p, PHRASES(word, ",")) < 0) return false;
    add_expr(p, call);
    return true;
}

static void add_unit(Parser *p, AstExpr *call) {
    const Token *unit = parser_peek(p, 0);
    if (unit->kind != TOKEN_WORD) parser_expected(p, "a unit such as SECOND, HOUR or DAY");
    Str name = str_of(unit->key), odbc = STR("SQL_TSI_");
    if (str_starts_with(name, odbc)) name = str_from(name, odbc.size);
    if (name.size && name.data[name.size - 1] == 'S') name.size--;
    add_keyword(p, call, arena_cstr(p->arena, name));
    parser_take(p);
}

static void parse_cast(Parser *p, AstExpr *call) {
    call->kind = ast_is_call(call, "CAST") ? AST_CAST : AST_TRY_CAST;
    add_expr(p, call);
    parser_expect(p, "AS");
    call->type = parse_type(p);
}

static void parse_extract(Parser *p, AstExpr *call) {
    add_unit(p, call);
    parser_expect(p, "FROM");
    add_expr(p, call);
}

static void parse_rounding(Parser *p, AstExpr *call) {
    add_expr(p, call);
    if (parser_accept(p, "TO")) add_unit(p, call);
}

static void parse_unit_first(Parser *p, AstExpr *call) {
    add_unit(p, call);
    while (parser_accept(p, ",")) add_expr(p, call);
}

static void parse_substring(Parser *p, AstExpr *call) {
    add_expr(p, call);
    if (add_after(p, call, "FROM")) add_after(p, call, "FOR");
}

static void parse_position(Parser *p, AstExpr *call) {
    ast_add(p, call, parse_arithmetic(p));
    parser_expect(p, "IN");
    add_expr(p, call);
    add_after(p, call, "FROM");
}

static void parse_overlay(Parser *p, AstExpr *call) {
    add_expr(p, call);
    if (add_after(p, call, "PLACING") && add_after(p, call, "FROM")) add_after(p, call, "FOR");
}

static void parse_trim(Parser *p, AstExpr *call) {
    static const char *const sides[] = {"BOTH", "LEADING", "TRAILING", NULL};
    int side = parser_choose(p, sides);
    add_keyword(p, call, sides[MAX(side, 0)]);
    const AstExpr *space = ast_keyword(p, " ");
    const AstExpr *first = parser_sees(p, "FROM") ? space : parse_expr(p);
    bool has_characters = parser_accept(p, "FROM");
    ast_add(p, call, has_characters ? first : space);
    ast_add(p, call, has_characters ? parse_expr(p) : first);
}

static void add_text_and_path(Parser *p, AstExpr *call) {
    add_expr(p, call);
    parser_expect(p, ",");
    add_expr(p, call);
}

static const AstExpr *parse_returning(Parser *p) {
    AstExpr *null = ast_open(p, AST_NULL, parser_here(p));
    null->type = parser_accept(p, "RETURNING") ? parse_type(p) : &STRING_TYPE;
    return null;
}

typedef struct {
    const char *keyword;
    const AstExpr *fallback; /* After DEFAULT. */
} JsonBehaviour;

enum { ON_EMPTY, ON_ERROR, JSON_EVENTS };

/* `behaviour ON EMPTY` and `behaviour ON ERROR`, in either order. */
static void parse_behaviours(Parser *p, const char *const *phrases, const char *const *keywords,
                             JsonBehaviour out[JSON_EVENTS]) {
    const AstExpr *null = ast_open(p, AST_NULL, parser_here(p));
    out[ON_EMPTY] = out[ON_ERROR] = (JsonBehaviour){"NULL", null};
    for (int choice; (choice = parser_choose(p, phrases)) >= 0;) {
        bool has_value = strcmp(phrases[choice], "DEFAULT") == 0;
        JsonBehaviour behaviour = {keywords[choice], has_value ? parse_expr(p) : null};
        int event = parser_choose(p, PHRASES("ON EMPTY", "ON ERROR"));
        if (event < 0) parser_expected(p, "ON EMPTY or ON ERROR");
        out[MAX(event, 0)] = behaviour;
    }
}

static void parse_json_value(Parser *p, AstExpr *call) {
    static const char *const words[] = {"NULL", "ERROR", "DEFAULT", NULL};
    add_text_and_path(p, call);
    if (parser_sees(p, ")")) return;
    ast_add(p, call, parse_returning(p));
    JsonBehaviour behaviours[JSON_EVENTS];
    parse_behaviours(p, words, words, behaviours);
    for (int event = 0; event < JSON_EVENTS; event++) {
        add_keyword(p, call, behaviours[event].keyword);
        ast_add(p, call, behaviours[event].fallback);
    }
}

static const char *parse_wrapper(Parser *p) {
    int word =
        parser_choose(p, PHRASES("WITHOUT", "WITH CONDITIONAL", "WITH UNCONDITIONAL", "WITH"));
    if (word < 0) return "WITHOUT";
    parser_accept(p, "ARRAY");
    parser_expect(p, "WRAPPER");
    return word == 0 ? "WITHOUT" : word == 1 ? "CONDITIONAL" : "UNCONDITIONAL";
}

static void parse_json_query(Parser *p, AstExpr *call) {
    add_text_and_path(p, call);
    if (parser_sees(p, ")")) return;
    ast_add(p, call, parse_returning(p));
    add_keyword(p, call, parse_wrapper(p));
    JsonBehaviour behaviours[JSON_EVENTS];
    parse_behaviours(p, PHRASES("NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"),
                     PHRASES("NULL", "ERROR", "ARRAY", "OBJECT"), behaviours);
    for (int event = 0; event < JSON_EVENTS; event++)
        add_keyword(p, call, behaviours[event].keyword);
}

static void parse_json_exists(Parser *p, AstExpr *call) {
    static const char *const words[] = {"TRUE", "FALSE", "UNKNOWN", "ERROR", NULL};
    add_text_and_path(p, call);
    int word = parser_choose(p, words);
    if (word < 0) return;
    add_keyword(p, call, words[word]);
    parser_expect(p, "ON ERROR");
}

static void add_json_member(Parser *p, AstExpr *call) {
    const Token *next = parser_peek(p, 1);
    bool key_is_a_name = token_is(next, "VALUE") || token_is(next, ":") || token_is(next, ".");
    if (!key_is_a_name) parser_accept(p, "KEY");
    add_expr(p, call);
    if (!parser_accept(p, ":")) parser_expect(p, "VALUE");
    add_expr(p, call);
}

static void parse_json_container(Parser *p, AstExpr *call, const char *on_null,
                                 void (*add_entry)(Parser *, AstExpr *)) {
    add_keyword(p, call, on_null);
    if (!parser_sees(p, ")") && !parser_sees(p, "NULL ON") && !parser_sees(p, "ABSENT ON")) do {
            add_entry(p, call);
        } while (parser_accept(p, ","));
    int word = parser_choose(p, PHRASES("NULL ON NULL", "ABSENT ON NULL"));
    if (word >= 0) call->args.items[0] = ast_keyword(p, word ? "ABSENT" : "NULL");
}

static void parse_json_object(Parser *p, AstExpr *call) {
    parse_json_container(p, call, "NULL", add_json_member);
}

static void parse_json_array(Parser *p, AstExpr *call) {
    parse_json_container(p, call, "ABSENT", add_expr);
}

static const struct {
    const char *name;
    void (*parse)(Parser *p, AstExpr *call);
} forms[] = {
    {"CAST", parse_cast},
    {"TRY_CAST", parse_cast},
    {"EXTRACT", parse_extract},
    {"FLOOR", parse_rounding},
    {"CEIL", parse_rounding},
    {"CEILING", parse_rounding},
    {"TIMESTAMPADD", parse_unit_first},
    {"TIMESTAMPDIFF", parse_unit_first},
    {"SUBSTRING", parse_substring},
    {"POSITION", parse_position},
    {"OVERLAY", parse_overlay},
    {"TRIM", parse_trim},
    {"JSON_VALUE", parse_json_value},
    {"JSON_QUERY", parse_json_query},
    {"JSON_EXISTS", parse_json_exists},
    {"JSON_OBJECT", parse_json_object},
    {"JSON_OBJECTAGG", parse_json_object},
    {"JSON_ARRAY", parse_json_array},
    {"JSON_ARRAYAGG", parse_json_array},
};

bool sql_has_special_arguments(const char *function) {
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (str_equal_nocase(str_of(function), str_of(forms[i].name))) return true;
    return false;
}

bool parse_special_arguments(Parser *p, AstExpr *call) {
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!ast_is_call(call, forms[i].name)) continue;
        forms[i].parse(p, call);
        parser_expect(p, ")");
        return true;
    }
    return false;
}
