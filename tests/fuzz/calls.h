/* calls.h: gives texts to SQL's functions, which parse them. */
#pragma once

#include "fuzz.h"

enum { CALL_TEXTS = 3 };

/* A function's name and its arguments, separated by commas. An argument is $1, $2 or $3 for one of
 * the texts; # for an integer, or @ for a timestamp, that is made from the last text's bytes; NULL,
 * or NULL INT; or else text that stands for itself. */
typedef const char *CallForm;

/* Splits the input into its texts at newlines. Then expects the same result whether they are
 * constants, which are parsed when the call is bound, or come in columns. */
void check_call(Arena *arena, CallForm form, Str input);
