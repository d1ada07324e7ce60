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

/* The tree lives in `arena`, and points into the script. */
MUST_USE Status sql_parse(Arena *arena, const Script *script, AstStatementList *out, Error *err);
