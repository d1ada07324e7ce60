/* lexer.h: cuts SQL text into tokens.
 *
 * Comments are dropped, but hints are tokens. The key and value of an unquoted SET or RESET come
 * out as strings, so the parser sees one spelling.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,        /* A keyword or a bare name. */
    TOKEN_QUOTED_NAME, /* In backticks. */
    TOKEN_STRING,
    TOKEN_BINARY,
    TOKEN_NUMBER,
    TOKEN_SYMBOL,
} TokenKind;

#define HINT_OPEN "/*+"
#define HINT_CLOSE "*/"

typedef struct {
    TokenKind kind;
    Span span;
    Str text;        /* With quotes and escapes undone. */
    const char *key; /* What the grammar matches: a word in upper case, a symbol, or else "". */
    size_t closer;   /* Of a "(": the index of its ")", or zero. */
} Token;

typedef LIST(Token) TokenList;

/* The tokens of a stretch of a script; the last is TOKEN_END. */
MUST_USE Status lexer_run(Arena *arena, Span text, TokenList *out, Error *err);

/* The first statement of a text, which need be neither whole nor right. */
typedef struct {
    TokenList tokens; /* Those that are well formed, without a TOKEN_END. */
    Span span;        /* Empty, and at the text's end, if there are only blanks and comments. */
    bool is_finished; /* It ends in its semicolon; a statement set in the one after END. */
    Span unclosed;    /* The string, name or comment in which the text ends; or NO_SPAN. */
} Skimmed;

Skimmed lexer_skim(Arena *arena, Span text);

static inline bool token_is(const Token *token, const char *key) {
    return strcmp(token->key, key) == 0;
}

static inline Str span_text(Span span) {
    return (Str){span.script->text + span.start, span.end - span.start};
}

/* Both count from one; a column is a character. */
typedef struct {
    size_t line, column;
} Position;
Position span_position(Span span);
