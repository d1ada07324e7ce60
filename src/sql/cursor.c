#include "sql/cursor.h"

#include "sql/keyword.h"
#include "sql/parser.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

Status sql_check_size(const Script *script, Error *err) {
    if (script->size <= SQL_MAX_SCRIPT_BYTES) return OK;
    return error_set(err, ERR_SQL, (Span){.script = script}, "a script may be at most %d MB long",
                     SQL_MAX_SCRIPT_BYTES >> 20);
}

Status parser_start(Parser *p, Arena *tokens, Span text) {
    TRY(sql_check_size(text.script, p->err));
    return lexer_run(tokens, text, &p->tokens, p->err);
}

const Token *parser_peek(const Parser *p, size_t ahead) {
    return &p->tokens.items[MIN(p->at + ahead, p->tokens.count - 1)];
}

const Token *parser_take(Parser *p) {
    const Token *token = parser_peek(p, 0);
    if (token->kind != TOKEN_END) p->at++;
    return token;
}

Span parser_here(const Parser *p) {
    return parser_peek(p, 0)->span;
}

static const Token *previous(const Parser *p) {
    return &p->tokens.items[p->at ? p->at - 1 : 0];
}

Span parser_since(const Parser *p, Span first) {
    return span_join(first, previous(p)->span);
}

/* Counts the leading words of the phrase that come next. `*missing` is the rest of the phrase. */
static size_t match(const Parser *p, const char *phrase, const char **missing) {
    size_t count = 0;
    for (; *phrase; count++) {
        const char *key = parser_peek(p, count)->key;
        if (key[0] != phrase[0]) break;
        size_t size = strcspn(phrase, " ");
        if (!str_equal(str_of(key), (Str){phrase, size})) break;
        phrase += size + (phrase[size] == ' ');
    }
    *missing = phrase;
    return count;
}

bool parser_sees(const Parser *p, const char *phrase) {
    match(p, phrase, &phrase);
    return !*phrase;
}

bool parser_accept(Parser *p, const char *phrase) {
    size_t count = match(p, phrase, &phrase);
    if (!*phrase) p->at += count;
    return !*phrase;
}

void parser_expect(Parser *p, const char *phrase) {
    p->at += match(p, phrase, &phrase);
    if (!*phrase) return;
    bool is_word = phrase[0] >= 'A' && phrase[0] <= 'Z';
    int size = (int)strcspn(phrase, is_word ? "(" : " ");
    if (phrase[size - 1] == ' ') size--;
    parser_expected(p, arena_printf(p->arena, is_word ? "%.*s" : "\"%.*s\"", size, phrase));
}

int parser_choose(Parser *p, const char *const *phrases) {
    for (int i = 0; phrases[i]; i++)
        if (parser_accept(p, phrases[i])) return i;
    return -1;
}

bool parser_list_continues(Parser *p, const char *closer) {
    if (parser_accept(p, ",")) return true;
    if (!parser_accept(p, closer))
        parser_expected(p, arena_printf(p->arena, "\",\" or \"%s\"", closer));
    return false;
}

static bool is_reserved(const Token *token) {
    return token->kind == TOKEN_WORD && keyword_is_reserved(token->key);
}

bool parser_sees_name(const Parser *p) {
    const Token *token = parser_peek(p, 0);
    return token->kind == TOKEN_QUOTED_NAME || (token->kind == TOKEN_WORD && !is_reserved(token));
}

static AstName take_name(Parser *p) {
    const Token *token = parser_take(p);
    return (AstName){arena_cstr(p->arena, token->text), token->span};
}

AstName parser_name(Parser *p, const char *what) {
    if (is_reserved(parser_peek(p, 0)) && !keyword_is_structural(parser_peek(p, 0)->key)) {
        parser_refuse_reserved(p);
    } else if (!parser_sees_name(p)) {
        parser_expected(p, what);
    }
    return take_name(p);
}

AstName parser_column_name(Parser *p) {
    if (!is_reserved(parser_peek(p, 0)) || parser_peek(p, 1)->kind != TOKEN_WORD)
        return parser_name(p, "a column name");
    LIST_PUSH(p->arena, &p->misused, parser_peek(p, 0));
    return take_name(p);
}

AstName parser_field_name(Parser *p) {
    const Token *token = parser_peek(p, 0);
    bool plain_word = token->kind == TOKEN_WORD && !keyword_is_structural(token->key);
    if (plain_word && is_reserved(token))
        remark_unportable(token->span, "put it in backticks", "the reserved word %s after a dot",
                          token->key);
    return plain_word ? take_name(p) : parser_name(p, "a name");
}

AstNameList parser_path(Parser *p, const char *what) {
    AstNameList path = {0};
    LIST_PUSH(p->arena, &path, parser_name(p, what));
    while (parser_accept(p, ".")) LIST_PUSH(p->arena, &path, parser_field_name(p));
    return path;
}

AstNameList parser_name_list(Parser *p) {
    AstNameList names = {0};
    parser_expect(p, "(");
    do {
        LIST_PUSH(p->arena, &names, parser_name(p, "a column name"));
    } while (parser_list_continues(p, ")"));
    return names;
}

AstName parser_string(Parser *p, const char *what) {
    const Token *token = parser_peek(p, 0);
    if (token->kind != TOKEN_STRING) {
        parser_expected(p, arena_printf(p->arena, "%s in single quotes", what));
    } else if (memchr(token->text.data, 0, token->text.size)) {
        parser_fail(p, token->span, "%s cannot hold a zero byte", what);
    }
    return take_name(p);
}

int64_t parser_integer(Parser *p, const char *what, int64_t least, int64_t most) {
    if (parser_peek(p, 0)->kind != TOKEN_NUMBER) {
        parser_expected(p, what);
        return least;
    }
    AstName digits = take_name(p);
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(digits.text, &end, 10);
    if (!errno && !*end && value >= least && value <= most) return value;
    parser_fail(p, digits.span, "%s must be a whole number from %" PRId64 " to %" PRId64, what,
                least, most);
    return least;
}

Properties parser_options(Parser *p) {
    enum { MAX_OPTIONS = 10000 };
    Properties options = {.span = previous(p)->span};
    if (parser_accept(p, ")")) return options;
    p->in_options = true;
    do {
        AstName key = parser_string(p, "an option's key");
        parser_expect(p, "=");
        AstName value = parser_string(p, "the option's value");
        properties_set(p->arena, &options,
                       (Property){key.text, value.text, key.span, value.span, false});
        if (options.pairs.count > MAX_OPTIONS)
            parser_fail(p, key.span, "a table may have at most %d options", MAX_OPTIONS);
    } while (parser_list_continues(p, ")"));
    p->in_options = false;
    options.span = parser_since(p, options.span);
    return options;
}

void parser_descend(Parser *p) {
    if (++p->nesting > SQL_MAX_NESTING)
        parser_fail(p, parser_here(p), "this statement is nested more than %d levels deep",
                    SQL_MAX_NESTING);
}

bool parser_fail(Parser *p, Span span, const char *format, ...) {
    if (p->failed) return false;
    char message[sizeof p->err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    error_describe(p->err, ERR_SQL, span, "%s", message);
    p->failed = true;
    p->at = p->tokens.count - 1;
    return true;
}

static const char *describe(const Parser *p, const Token *token) {
    if (token->kind == TOKEN_END) return "the end of the script";
    if (token->kind == TOKEN_STRING || token->kind == TOKEN_BINARY) return "a string";
    if (p->in_options && token->kind != TOKEN_SYMBOL) return "text without quotes";
    return arena_printf(p->arena, "\"%s\"", str_excerpt(token->text).text);
}

static bool starts_statement(const Token *token) {
    static const char *const words[] = {"ALTER",  "BEGIN",   "CREATE",  "DESCRIBE",
                                        "DROP",   "EXECUTE", "EXPLAIN", "INSERT",
                                        "SELECT", "SET",     "SHOW",    "USE"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (token_is(token, words[i])) return true;
    return false;
}

bool parser_sees_statement(const Parser *p) {
    return starts_statement(parser_peek(p, 0));
}

static void hint_at_mistake(Error *err, const char *what, const Token *before, const Token *found) {
    bool ends_list = token_is(found, ")") || keyword_is_structural(found->key);
    if (token_is(before, ",") && ends_list) {
        error_hint(err, "remove the comma before it");
    } else if (strstr(what, "\";\"") && starts_statement(found)) {
        error_hint(err, "end the statement before it with a semicolon");
    } else if (token_is(before, "=") && token_is(found, "=")) {
        error_hint(err, "equality is written with one =");
    } else if (token_is(found, ":") && token_is(found + 1, ":")) {
        error_hint(err, "write CAST(value AS type)");
    } else if (token_is(found, HINT_OPEN)) {
        error_hint(err, "a hint goes right after SELECT or a table's name");
    } else if (strstr(what, "\",\"") && found->kind != TOKEN_SYMBOL && found->kind != TOKEN_END &&
               !ends_list) {
        error_hint(err, "is a comma missing before it?");
    } else if (is_reserved(found) && (!ends_list || strstr(what, "name"))) {
        error_hint(err, "%s is a reserved word; as a name it is written `%.*s`", found->key,
                   STR_ARGS(found->text));
    }
}

bool parser_expected(Parser *p, const char *what) {
    const Token *before = previous(p), *found = parser_peek(p, 0);
    if (!parser_fail(p, found->span, "expected %s, found %s", what, describe(p, found)))
        return false;
    if (!p->in_options || found->kind != TOKEN_WORD) hint_at_mistake(p->err, what, before, found);
    return true;
}

static void describe_reserved(Error *err, const Token *token) {
    error_describe(err, ERR_SQL, token->span, "%.*s is a reserved word", STR_ARGS(token->text));
    error_hint(err, "to use it as a name, put it in backticks: `%.*s`", STR_ARGS(token->text));
}

void parser_refuse_reserved(Parser *p) {
    const Token *token = parser_peek(p, 0);
    if (remarks_of(token->span)) {
        LIST_PUSH(p->arena, &p->misused, token);
        p->has_guessed = true;
    } else if (parser_fail(p, token->span, "reserved word")) {
        describe_reserved(p->err, token);
    }
}

/* Under review each is a mistake of its own, and the statement is planned as it was meant. */
static Status remark_on_reserved(Parser *p, Remarks *remarks) {
    Error err;
    for (size_t i = 0; i < p->misused.count; i++) {
        describe_reserved(&err, p->misused.items[i]);
        remarks_add_mistake(remarks, &err);
    }
    if (p->failed && p->has_guessed) *p->err = err;
    return p->failed ? ERR_SQL : OK;
}

Status parser_status(Parser *p) {
    enum { MAX_LISTED = 12 };
    if (!p->misused.count) return p->failed ? ERR_SQL : OK;
    Remarks *remarks = remarks_of(p->misused.items[0]->span);
    if (remarks) return remark_on_reserved(p, remarks);
    describe_reserved(p->err, p->misused.items[0]);
    Buffer hint = {0};
    buffer_add_cstr(&hint, p->err->hint);
    for (size_t i = 1; i < MIN(p->misused.count, MAX_LISTED); i++) {
        const Token *token = p->misused.items[i];
        Position at = span_position(token->span);
        buffer_printf(&hint, "%s `%.*s` (line %zu, column %zu)", i == 1 ? "; likewise" : ",",
                      STR_ARGS(token->text), at.line, at.column);
    }
    error_hint(p->err, "%s", buffer_cstr(&hint));
    buffer_free(&hint);
    return ERR_SQL;
}
