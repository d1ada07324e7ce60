/* words.h: lists of words with a space between them, such as "csv json". */
#pragma once

#include "text.h"

/* Moves *words past its first word, and gives that. It is empty at the end. */
weir_text words_next(const char **words);
/* The word's place, from 1; or 0. */
int words_find(const char *words, weir_text word);
/* "a, b or c". `format` has one %.*s, for a word. */
void words_list(Text *out, const char *words, const char *format, const char *conjunction);
