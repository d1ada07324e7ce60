#include "sql/lexer.h"

#include "sql/escapes.h"

#include <ctype.h>
#include <unictype.h>
#include <unistr.h>

typedef struct {
    Arena *arena;
    const Script *script;
    uint32_t at, end;
    bool in_hint;
    Span unclosed;
    TokenList tokens;
    LIST(size_t) open_parentheses;
    Error *err;
} Lexer;

static int peek(const Lexer *lexer, uint32_t ahead) {
    return ahead < lexer->end - lexer->at ? (unsigned char)lexer->script->text[lexer->at + ahead]
                                          : 0;
}

static Str rest(const Lexer *lexer) {
    return span_text((Span){lexer->script, lexer->at, lexer->end});
}

static bool looking_at(const Lexer *lexer, const char *text) {
    return str_starts_with(rest(lexer), str_of(text));
}

static Span span_from(const Lexer *lexer, uint32_t start) {
    return (Span){lexer->script, start, lexer->at};
}

static Span span_ahead(const Lexer *lexer, uint32_t size) {
    return (Span){lexer->script, lexer->at, lexer->at + size};
}

/* The next character's size in bytes. Bad UTF-8 reads as U+FFFD. */
static uint32_t next_character(const Lexer *lexer, ucs4_t *character) {
    Str text = rest(lexer);
    return (uint32_t)u8_mbtouc(character, (const uint8_t *)text.data, text.size);
}

static void add(Lexer *lexer, TokenKind kind, uint32_t start, Str text, const char *key) {
    LIST_PUSH(lexer->arena, &lexer->tokens,
              (Token){.kind = kind, .span = span_from(lexer, start), .text = text, .key = key});
}

static bool is_blank(ucs4_t character) {
    enum { BYTE_ORDER_MARK = 0xFEFF };
    return uc_is_property_white_space(character) || character == BYTE_ORDER_MARK;
}

static void skip_until(Lexer *lexer, const char *stops) {
    while (lexer->at < lexer->end && (!peek(lexer, 0) || !strchr(stops, peek(lexer, 0))))
        lexer->at++;
}

static Status skip_blanks_and_comments(Lexer *lexer) {
    while (lexer->at < lexer->end) {
        ucs4_t character;
        uint32_t size = next_character(lexer, &character);
        if (is_blank(character)) {
            lexer->at += size;
        } else if (looking_at(lexer, "--") || looking_at(lexer, "//")) {
            skip_until(lexer, "\r\n");
        } else if (looking_at(lexer, "/*") && !looking_at(lexer, HINT_OPEN)) {
            Str body = str_from(rest(lexer), 2);
            const char *close = memmem(body.data, body.size, "*/", 2);
            if (!close) lexer->unclosed = (Span){lexer->script, lexer->at, lexer->end};
            if (!close)
                return error_set(lexer->err, ERR_SQL, span_ahead(lexer, 2),
                                 "this comment is never closed with */");
            lexer->at = (uint32_t)(close + 2 - lexer->script->text);
        } else {
            break;
        }
    }
    return OK;
}

/* A missing quote shows only at the script's last one. The first string that runs over a line's end
 * is the likelier place. */
static Status refuse_unclosed(Lexer *lexer, uint32_t start, char quote) {
    lexer->unclosed = (Span){lexer->script, start, lexer->end};
    TokenKind kind = quote == '`' ? TOKEN_QUOTED_NAME : TOKEN_STRING;
    for (size_t i = 0; i < lexer->tokens.count; i++) {
        const Token *token = &lexer->tokens.items[i];
        if (token->kind != kind || !memchr(token->text.data, '\n', token->text.size)) continue;
        start = token->span.start;
        break;
    }
    error_describe(lexer->err, ERR_SQL, (Span){lexer->script, start, start + 1},
                   "this %s is never closed", quote == '`' ? "name" : "string");
    error_hint(lexer->err, "end it with %c, and write %c%c for one inside it", quote, quote, quote);
    return ERR_SQL;
}

/* Reads from one quote to its partner. A doubled quote stands for one. */
static Status read_quoted(Lexer *lexer, bool backslash_escapes, Str *out) {
    uint32_t start = lexer->at;
    char quote = (char)peek(lexer, 0);
    LIST(char) text = {0};
    for (lexer->at++; peek(lexer, 0) != quote || peek(lexer, 1) == quote; lexer->at++) {
        bool escape = backslash_escapes && peek(lexer, 0) == '\\';
        if (escape) LIST_PUSH(lexer->arena, &text, '\\');
        if (escape || peek(lexer, 0) == quote) lexer->at++;
        if (lexer->at >= lexer->end) return refuse_unclosed(lexer, start, quote);
        LIST_PUSH(lexer->arena, &text, (char)peek(lexer, 0));
    }
    lexer->at++;
    *out = (Str){text.count ? text.items : "", text.count};
    if (!u8_check((const uint8_t *)out->data, out->size)) return OK;
    error_describe(lexer->err, ERR_SQL, span_from(lexer, start), "this text is not valid UTF-8");
    error_hint(lexer->err, "save the script as UTF-8");
    return ERR_SQL;
}

static Status read_uescape(Lexer *lexer, char *escape) {
    uint32_t string_end = lexer->at;
    TRY(skip_blanks_and_comments(lexer));
    Str word = STR("UESCAPE");
    if (!str_equal_nocase((Str){rest(lexer).data, MIN(rest(lexer).size, word.size)}, word)) {
        lexer->at = string_end;
        return OK;
    }
    uint32_t start = lexer->at;
    lexer->at += (uint32_t)word.size;
    TRY(skip_blanks_and_comments(lexer));
    if (peek(lexer, 0) != '\'' || !ispunct(peek(lexer, 1)) || peek(lexer, 2) != '\'')
        return error_set(lexer->err, ERR_SQL, span_from(lexer, start),
                         "UESCAPE takes one punctuation mark in quotes");
    *escape = (char)peek(lexer, 1);
    lexer->at += 3;
    return OK;
}

static Status refuse_escape(Lexer *lexer, uint32_t start) {
    error_describe(lexer->err, ERR_SQL, span_from(lexer, start),
                   "this string has an escape that names no character");
    error_hint(lexer->err, "write U&'\\00E9' or E'\\u00E9' for é, and \\\\ for \\");
    return ERR_SQL;
}

/* `prefix` is the upper-case letter that says how to read the string, or zero. */
static Status lex_string(Lexer *lexer, uint32_t start, char prefix) {
    Str text;
    char escape = '\\';
    TRY(read_quoted(lexer, prefix == 'E', &text));
    if (prefix == 'U') TRY(read_uescape(lexer, &escape));
    if (prefix == 'X' && !escapes_undo_hex(lexer->arena, &text))
        return error_set(lexer->err, ERR_SQL, span_from(lexer, start),
                         "a binary literal has two hexadecimal digits per byte");
    if ((prefix == 'E' && !escapes_undo_c(lexer->arena, &text)) ||
        (prefix == 'U' && !escapes_undo_unicode(lexer->arena, escape, &text)))
        return refuse_escape(lexer, start);
    add(lexer, prefix == 'X' ? TOKEN_BINARY : TOKEN_STRING, start, text, "");
    return OK;
}

static Status lex_quoted_name(Lexer *lexer) {
    uint32_t start = lexer->at;
    Str name;
    TRY(read_quoted(lexer, false, &name));
    if (!name.size || memchr(name.data, 0, name.size))
        return error_set(lexer->err, ERR_SQL, span_from(lexer, start),
                         "a name cannot be empty or hold a zero byte");
    add(lexer, TOKEN_QUOTED_NAME, start, name, "");
    return OK;
}

static void skip_digits(Lexer *lexer) {
    while (isdigit(peek(lexer, 0))) lexer->at++;
}

static void lex_number(Lexer *lexer) {
    uint32_t start = lexer->at;
    skip_digits(lexer);
    if (peek(lexer, 0) == '.') {
        lexer->at++;
        skip_digits(lexer);
    }
    uint32_t exponent = peek(lexer, 1) == '+' || peek(lexer, 1) == '-' ? 2 : 1;
    if (toupper(peek(lexer, 0)) == 'E' && isdigit(peek(lexer, exponent))) {
        lexer->at += exponent;
        skip_digits(lexer);
    }
    add(lexer, TOKEN_NUMBER, start, span_text(span_from(lexer, start)), "");
}

/* The size of the next character if a word may hold it, or zero. */
static uint32_t word_character(const Lexer *lexer) {
    if (lexer->at == lexer->end || looking_at(lexer, "${")) return 0;
    ucs4_t character;
    uint32_t size = next_character(lexer, &character);
    return character == '$' || uc_is_property_id_continue(character) ? size : 0;
}

static void skip_spaces(Lexer *lexer) {
    while (isspace(peek(lexer, 0))) lexer->at++;
}

/* One side of SET key = value, where quotes are optional. */
static Status lex_setting_part(Lexer *lexer, const char *stops) {
    skip_spaces(lexer);
    uint32_t start = lexer->at;
    if (peek(lexer, 0) == '\'') return lex_string(lexer, start, 0);
    if (peek(lexer, 0) == '"' || looking_at(lexer, "--") || looking_at(lexer, "/*")) return OK;
    skip_until(lexer, stops);
    Str text = span_text(span_from(lexer, start));
    const char *comment = memmem(text.data, text.size, " --", 3);
    if (comment) text.size = (size_t)(comment - text.data);
    while (text.size && isspace((unsigned char)text.data[text.size - 1])) text.size--;
    lexer->at = start + (uint32_t)text.size;
    if (text.size) add(lexer, TOKEN_STRING, start, text, "");
    return OK;
}

static Status lex_setting(Lexer *lexer) {
    TRY(lex_setting_part(lexer, "=; \t\r\n"));
    skip_spaces(lexer);
    if (peek(lexer, 0) != '=') return OK;
    lexer->at++;
    add(lexer, TOKEN_SYMBOL, lexer->at - 1, STR("="), "=");
    return lex_setting_part(lexer, ";\r\n");
}

static Status lex_word(Lexer *lexer) {
    uint32_t start = lexer->at;
    for (uint32_t size; (size = word_character(lexer));) lexer->at += size;
    Str text = span_text(span_from(lexer, start));
    char *key = arena_cstr(lexer->arena, text);
    for (char *c = key; *c; c++)
        if (*c >= 'a' && *c <= 'z') *c -= 'a' - 'A';

    if (strcmp(key, "U") == 0 && looking_at(lexer, "&'")) {
        lexer->at++;
        return lex_string(lexer, start, 'U');
    }
    bool names_character_set = key[0] == '_';
    if (peek(lexer, 0) == '\'' && (names_character_set || (!key[1] && strchr("ENX", key[0]))))
        return lex_string(lexer, start, key[0]);

    const TokenList *tokens = &lexer->tokens;
    bool starts_statement = !tokens->count || token_is(&tokens->items[tokens->count - 1], ";");
    add(lexer, TOKEN_WORD, start, text, key);
    bool is_setting = strcmp(key, "SET") == 0 || strcmp(key, "RESET") == 0;
    return starts_statement && is_setting ? lex_setting(lexer) : OK;
}

static Status refuse_character(Lexer *lexer) {
    ucs4_t character;
    Span span = span_ahead(lexer, next_character(lexer, &character));
    Error *err = lexer->err;
    error_describe(err, ERR_SQL, span, "unexpected character %s",
                   str_excerpt(span_text(span)).text);
    if (character == '"') {
        error_describe(err, ERR_SQL, span, "double quotes have no meaning in Flink SQL");
        error_hint(err, "write a string in 'single quotes' and a name in `backticks`");
    } else if (looking_at(lexer, "${")) {
        error_hint(err, "give the variable a value with --var NAME=value");
    } else if (character == '#') {
        error_hint(err, "a comment starts with --");
    } else if (character == '&') {
        error_hint(err, "join conditions with AND");
    } else if (character == 0 || character == 0xFFFD) {
        error_hint(err, "save the script as UTF-8");
    } else if (character > 0x7F) {
        error_hint(err, "SQL's quotes, commas and brackets are those of ASCII; other signs go "
                        "inside a string or backticks");
    }
    return ERR_SQL;
}

static void pair_parentheses(Lexer *lexer, const char *symbol) {
    if (symbol[0] == '(') LIST_PUSH(lexer->arena, &lexer->open_parentheses, lexer->tokens.count);
    if (symbol[0] != ')' || !lexer->open_parentheses.count) return;
    size_t opener = lexer->open_parentheses.items[--lexer->open_parentheses.count];
    lexer->tokens.items[opener].closer = lexer->tokens.count;
}

static Status lex_symbol(Lexer *lexer) {
    /* Longer symbols come before their starts. */
    static const char *const symbols[] = {
        ",",  "(",  ")", HINT_OPEN, HINT_CLOSE, "<>", "!=", "<=", ">=", "=>", "||",
        "{-", "-}", ".", ";",       "=",        "<",  ">",  "+",  "-",  "*",  "/",
        "%",  "[",  "]", "{",       "}",        "?",  "|",  "^",  ":",
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        const char *symbol = symbols[i];
        if (!looking_at(lexer, symbol)) continue;
        if (strcmp(symbol, HINT_CLOSE) == 0) {
            if (!lexer->in_hint) continue;
            lexer->in_hint = false;
        }
        if (strcmp(symbol, HINT_OPEN) == 0) lexer->in_hint = true;
        pair_parentheses(lexer, symbol);
        uint32_t start = lexer->at;
        lexer->at += (uint32_t)strlen(symbol);
        add(lexer, TOKEN_SYMBOL, start, str_of(symbol), symbol);
        return OK;
    }
    return refuse_character(lexer);
}

static Status lex_token(Lexer *lexer) {
    int c = peek(lexer, 0);
    if (c == '\'') return lex_string(lexer, lexer->at, 0);
    if (c == '`') return lex_quoted_name(lexer);
    if (isdigit(c) || (c == '.' && isdigit(peek(lexer, 1)))) {
        lex_number(lexer);
        return OK;
    }
    return word_character(lexer) ? lex_word(lexer) : lex_symbol(lexer);
}

Status lexer_run(Arena *arena, Span text, TokenList *out, Error *err) {
    Lexer lexer = {
        .arena = arena, .script = text.script, .at = text.start, .end = text.end, .err = err};
    TRY(skip_blanks_and_comments(&lexer));
    while (lexer.at < lexer.end) {
        TRY(lex_token(&lexer));
        TRY(skip_blanks_and_comments(&lexer));
    }
    /* What is missing at the end is missing after the last token, not after a comment. */
    if (lexer.tokens.count) lexer.at = lexer.tokens.items[lexer.tokens.count - 1].span.end;
    add(&lexer, TOKEN_END, lexer.at, STR(""), "");
    *out = lexer.tokens;
    return OK;
}

/* Moves past a character that starts no token, or past all that double quotes enclose. */
static void skip_stray(Lexer *lexer) {
    bool is_quote = peek(lexer, 0) == '"';
    uint32_t next = ++lexer->at;
    if (!is_quote) return;
    skip_until(lexer, "\"\n");
    lexer->at = peek(lexer, 0) == '"' ? lexer->at + 1 : next;
}

typedef struct {
    bool is_open;
    size_t open_cases; /* Each takes an END of its own. */
} SetState;

/* Is shown each token. The semicolons inside a statement set do not end it. */
static bool ends_statement(const TokenList *tokens, SetState *set) {
    const Token *last = &tokens->items[tokens->count - 1];
    if (tokens->count > 1 && token_is(last - 1, "STATEMENT") && token_is(last, "SET"))
        set->is_open = true;
    set->open_cases += token_is(last, "CASE");
    if (token_is(last, "END") && !set->open_cases) set->is_open = false;
    if (token_is(last, "END") && set->open_cases) set->open_cases--;
    if (token_is(last, ";")) set->open_cases = 0;
    return token_is(last, ";") && !set->is_open;
}

Skimmed lexer_skim(Arena *arena, Span text) {
    Error ignored;
    Lexer lexer = {
        .arena = arena, .script = text.script, .at = text.start, .end = text.end, .err = &ignored};
    SetState set = {0};
    Skimmed out = {0};
    bool is_closed = skip_blanks_and_comments(&lexer) == OK;
    uint32_t start = lexer.at;
    while (is_closed && lexer.at < lexer.end && !out.is_finished) {
        uint32_t before = lexer.at;
        if (lex_token(&lexer) == OK) {
            out.is_finished = ends_statement(&lexer.tokens, &set);
        } else if (lexer.at == before) {
            skip_stray(&lexer);
        }
        is_closed = out.is_finished || skip_blanks_and_comments(&lexer) == OK;
    }
    out.tokens = lexer.tokens;
    out.span = (Span){text.script, start, out.is_finished ? lexer.at : text.end};
    out.unclosed = lexer.unclosed;
    return out;
}

Position span_position(Span span) {
    Position position = {1, 1};
    for (const char *c = span.script->text; c < span.script->text + span.start; c++) {
        position.column = *c == '\n' ? 1 : position.column + ((*c & 0xC0) != 0x80);
        position.line += *c == '\n';
    }
    return position;
}
