/* keyword.h: the words that Flink's grammar keeps for itself. Each takes a word in upper case. */
#pragma once

#include "base/compiler.h"

/* Both are NULL-terminated. The words that start a statement, and the usual ones inside it. */
extern const char *const statement_keywords[];
extern const char *const usual_keywords[];

/* Whether the word is a name only in backticks. */
bool keyword_is_reserved(const char *word);
/* Whether the word joins or starts clauses, so that finding it where a name or a value belongs more
 * likely means that something before it is missing. */
bool keyword_is_structural(const char *word);
