/* regex.h: Java's regular expressions, run by PCRE2.
 *
 * A constant pattern is compiled when the call is bound. A search that backtracks past a limit
 * fails rather than holds up the job.
 */
#pragma once

#include "function/text/memo.h"
#include "function/text/text.h"

typedef struct Regex Regex;
typedef struct Matcher Matcher;

/* Sets *out to NULL if the pattern is malformed. Fails if it is one that PCRE2 cannot run. */
MUST_USE Status regex_compile(Arena *arena, Str pattern, const Regex **out, Error *err);
/* Compiles argument `index` if it is a constant; otherwise *out is NULL. */
MUST_USE Status regex_bind(const Binding *binding, size_t index, const Regex **out, Error *err);

/* Searches for one batch. `constant` is what regex_bind gave; without one, patterns go in `memo`.
 */
Matcher *matcher_open(const Call *call, const Regex *constant, Memo *memo);
/* Sets the subject of the searches that follow. *valid is false if the pattern is malformed. */
MUST_USE Status matcher_start(Matcher *matcher, size_t row, Str pattern, Str subject, bool *valid,
                              Error *err);
void matcher_start_with(Matcher *matcher, size_t row, const Regex *regex, Str subject);
/* Finds the next match, as Java's Matcher.find. */
MUST_USE Status matcher_find(Matcher *matcher, bool *found, Error *err);
/* What groups are views of: the subject, or a copy with U+FFFD for what is not UTF-8. */
Str matcher_subject(const Matcher *matcher);
bool matcher_has_group(const Matcher *matcher, int64_t group);
Str matcher_group(const Matcher *matcher, size_t group); /* TEXT_NULL if it took no part. */
