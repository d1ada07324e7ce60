/* parser.h: the text of a script to its syntax tree, by Flink's grammar. */
#pragma once

#include "sql/statement.h"

enum {
    SQL_MAX_SCRIPT_BYTES = 4 << 20,
    SQL_MAX_NESTING = 200, /* Of brackets, calls, subqueries, joins and types. */
    SQL_MAX_DEPTH = 1000,  /* Of an expression, where each operator of a + b + c is a level. */
};

/* Whether a function has a syntax of its own, as CAST and TRIM do. */
bool sql_has_special_arguments(const char *function);

MUST_USE Status sql_check_size(const Script *script, Error *err);

/* The tree lives in `arena`, and points into the script. */
MUST_USE Status sql_parse(Arena *arena, const Script *script, AstStatementList *out, Error *err);

typedef struct {
    AstStatementList statements;
    bool quits;    /* QUIT or EXIT has ended the script. */
    Span unparsed; /* After a failure: what follows the statements. */
} ParsedPart;

/* The same for a part of a script. Under review it goes on after a missing semicolon. */
MUST_USE Status sql_parse_part(Arena *arena, Span text, ParsedPart *out, Error *err);
