/* letter_case.h: text in upper or lower case, by the rules of Unicode. */
#pragma once

#include "function/text/text.h"

typedef enum { CASE_LOWER, CASE_UPPER } LetterCase;

/* The result is padded, or is TEXT_TOO_LONG. */
Str text_in_case(Arena *arena, Str text, LetterCase wanted);
