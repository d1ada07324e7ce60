/* cursor.h: the parser's place among the tokens, and its errors.
 *
 * The first failure is kept and moves the cursor to the end, where nothing matches. Every rule thus
 * runs to completion and returns a well-formed node, and only sql_parse checks for failure.
 *
 * A `phrase` is token keys separated by spaces: "IF NOT EXISTS", "(", "PRIMARY KEY (".
 */
#pragma once

#include "base/remarks.h"
#include "sql/ast.h"
#include "sql/lexer.h"

typedef struct {
    Arena *arena;
    TokenList tokens;
    size_t at;
    size_t nesting;
    bool in_match;   /* Where RUNNING and FINAL are operators. */
    bool in_options; /* Any token may be part of a secret, so messages quote none. */
    /* Reserved words that were let pass as column names, to report them all at once. */
    LIST(const Token *) misused;
    bool has_guessed; /* One of those may have been no name, so a later failure means little. */
    bool failed;
    Error *err;
} Parser;

/* Cuts the text into tokens, which are needed only while it is parsed. */
MUST_USE Status parser_start(Parser *p, Arena *tokens, Span text);

const Token *parser_peek(const Parser *p, size_t ahead);
const Token *parser_take(Parser *p);
Span parser_here(const Parser *p);
Span parser_since(const Parser *p, Span first); /* Up to the last token taken. */

bool parser_sees(const Parser *p, const char *phrase);
bool parser_accept(Parser *p, const char *phrase);
void parser_expect(Parser *p, const char *phrase);
/* The index of the first phrase of a NULL-terminated list that it can accept, or -1. */
int parser_choose(Parser *p, const char *const *phrases);
#define PHRASES(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Accepts a comma, or else expects the bracket that closes the list. */
bool parser_list_continues(Parser *p, const char *closer);

bool parser_sees_statement(const Parser *p);
bool parser_sees_name(const Parser *p);
/* `what` completes "expected ...". */
AstName parser_name(Parser *p, const char *what);
AstName parser_column_name(Parser *p); /* Where a column or a field is defined. */
AstName parser_field_name(Parser *p);  /* After a dot, where no word is reserved. */
AstNameList parser_path(Parser *p, const char *what);
AstNameList parser_name_list(Parser *p); /* In parentheses. */
AstName parser_string(Parser *p, const char *what);
int64_t parser_integer(Parser *p, const char *what, int64_t least, int64_t most);
/* The pairs 'key' = 'value', up to and including the closing parenthesis. */
Properties parser_options(Parser *p);

/* Counts a level of nesting. The rule that called it restores `nesting` when it returns. */
void parser_descend(Parser *p);

/* Both say whether this is the first failure, and so whether a hint may follow. */
PRINTF_LIKE(3) bool parser_fail(Parser *p, Span span, const char *format, ...);
bool parser_expected(Parser *p, const char *what);
void parser_refuse_reserved(Parser *p);
/* The outcome of the whole parse. */
MUST_USE Status parser_status(Parser *p);
