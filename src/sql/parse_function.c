/* parse_function.c: CREATE FUNCTION, and the refusal of models. */
#include "sql/grammar.h"

static void refuse_language(Parser *p, Span span, const char *language, bool by_default) {
    if (!parser_fail(p, span, "this is a %s function%s, and weir runs no %s", language,
                     by_default ? " (as is any without LANGUAGE)" : "",
                     strcmp(language, "Python") == 0 ? "Python interpreter" : "JVM"))
        return;
    error_hint(p->err, "write it in C against weir/function.h, and load it with CREATE FUNCTION "
                       "name AS 'symbol' LANGUAGE C USING LIBRARY 'path.so'; or register it from a "
                       "C or Python program. SHOW FUNCTIONS lists those that are built in");
}

static void parse_language(Parser *p, AstName symbol) {
    static const char *const names[] = {"Java", "Scala", "Python"};
    Span start = parser_here(p);
    if (!parser_accept(p, "LANGUAGE")) {
        refuse_language(p, symbol.span, "Java", true);
        return;
    }
    int foreign = parser_choose(p, PHRASES("JAVA", "SCALA", "PYTHON"));
    if (foreign >= 0) refuse_language(p, parser_since(p, start), names[foreign], false);
    parser_expect(p, "C");
    if (!p->failed) remark_unportable(parser_since(p, start), NULL, "a function in C");
}

void parse_create_function(Parser *p, AstStatement *statement) {
    statement->kind = STATEMENT_CREATE_FUNCTION;
    statement->conditional = parser_accept(p, "IF NOT EXISTS");
    statement->name = parser_path(p, "a function's name");
    parser_expect(p, "AS");
    statement->symbol = parser_string(p, "the function's symbol");
    parse_language(p, statement->symbol);
    if (!parser_accept(p, "USING"))
        parser_expected(p, "USING LIBRARY and the path of a shared object");
    parser_choose(p, PHRASES("LIBRARY", "FILE", "ARTIFACT", "JAR"));
    statement->library = parser_string(p, "the path of a shared object");
}

void parser_refuse_model(Parser *p, Span span, const char *what) {
    if (parser_fail(p, span, "%s is not supported: weir has no models", what))
        error_hint(p->err, "call the model from a user function, in C or Python");
}
