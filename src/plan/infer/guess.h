/* guess.h: the type of a column of text, as the first whose reader takes every value. */
#pragma once

#include "format/field_text.h"

/* The earlier is preferred. */
typedef enum {
    GUESS_BOOLEAN,
    GUESS_BIGINT,
    GUESS_WIDE_INTEGER,
    GUESS_DOUBLE,
    GUESS_DATE,
    GUESS_TIME,
    GUESS_TIMESTAMP,
    GUESS_COUNT,
} GuessKind;

typedef struct {
    Arena *arena;
    FieldReader readers[GUESS_COUNT];
} Guesser;

/* A zeroed one has seen no value. */
typedef struct {
    unsigned ruled_out; /* A bit per GuessKind. */
    size_t values;
    int32_t fraction_digits;
    bool has_offset, has_iso_mark;
} Guess;

/* In JSON, what is in quotes is no number. */
#define GUESS_IN_QUOTES ((Guess){.ruled_out = (1U << GUESS_DATE) - 1})

Guesser guesser_make(Arena *arena, const ValueRules *rules, SpellingOptions spelling);
/* The text has READ_PADDING readable bytes after it. A blank one tells nothing. */
void guess_see(Guesser *guesser, Guess *guess, Str text);
const Type *guess_type(const Guesser *guesser, const Guess *guess); /* STRING if no other fits. */
/* Whether any type but STRING could hold this one value. */
bool guess_is_typed(Guesser *guesser, Str text);
