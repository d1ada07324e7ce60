#include "plan/infer/guess.h"

#include <ctype.h>

enum { DOUBLE_DIGITS = 15 }; /* A longer integer may not survive in one. */

Guesser guesser_make(Arena *arena, const ValueRules *rules, SpellingOptions spelling) {
    const Type *types[GUESS_COUNT] = {
        &BOOLEAN_TYPE,    &BIGINT_TYPE, type_decimal(arena, TYPE_MAX_DECIMAL_DIGITS, 0),
        &DOUBLE_TYPE,     &DATE_TYPE,   &TIME_TYPE,
        &TIMESTAMP3_TYPE,
    };
    Guesser guesser = {.arena = arena};
    for (size_t i = 0; i < GUESS_COUNT; i++) {
        guesser.readers[i] = field_reader(types[i], rules);
        field_reader_spell(&guesser.readers[i], spelling, (SpellingClues){0}, NULL);
    }
    return guesser;
}

static bool has(Str text, char c) {
    return memchr(text.data, c, text.size) != NULL;
}

/* A postcode or a telephone number would lose its first character. */
static bool is_code(Str text) {
    return text.size > 1 &&
           (text.data[0] == '+' || (text.data[0] == '0' && is_digit(text.data[1])));
}

/* The readers take what a declared type makes plain, such as "y" or "1f". A guess needs more. */
static bool looks_like(GuessKind kind, Str text) {
    bool is_whole = int_parse(text, &(int64_t){0}) != PARSE_MALFORMED;
    switch (kind) {
    case GUESS_BOOLEAN:
        return str_equal_nocase(text, STR("true")) || str_equal_nocase(text, STR("false"));
    case GUESS_BIGINT:
    case GUESS_WIDE_INTEGER: return is_whole && !is_code(text);
    case GUESS_DOUBLE:
        return is_whole ? !is_code(text) && text.size <= DOUBLE_DIGITS
                        : !isalpha((unsigned char)text.data[text.size - 1]);
    case GUESS_DATE: return !is_whole && !has(text, ':');
    case GUESS_TIME: return has(text, ':');
    default: return !is_whole;
    }
}

static void study_time(Guess *guess, Str text, const TimeText *time) {
    int32_t digits = time->nanos % 1000 ? 9 : time->nanos ? 6 : has(text, '.') ? 3 : 0;
    guess->fraction_digits = MAX(guess->fraction_digits, digits);
    guess->has_offset |= time->has_offset;
    guess->has_iso_mark |=
        text.size > strlen("2024-01-01") && text.data[strlen("2024-01-01")] == 'T';
}

void guess_see(Guesser *guesser, Guess *guess, Str text) {
    text = str_trim(text);
    if (!text.size) return;
    guess->values++;
    for (GuessKind kind = 0; kind < GUESS_COUNT; kind++) {
        if (guess->ruled_out & 1U << kind) continue;
        FieldReader *reader = &guesser->readers[kind];
        int128 slot;
        TimeText time;
        if (!looks_like(kind, text) ||
            reader->read(reader, text, guesser->arena, &slot) != FIELD_OK) {
            guess->ruled_out |= 1U << kind;
        } else if (kind == GUESS_TIME
                       ? time_parse(text, &time) == PARSE_OK
                       : kind == GUESS_TIMESTAMP &&
                             timestamp_parse_ordered(text, reader->date_order, &time) == PARSE_OK) {
            study_time(guess, text, &time);
        }
    }
}

const Type *guess_type(const Guesser *guesser, const Guess *guess) {
    GuessKind kind = (GuessKind)__builtin_ctz(~guess->ruled_out);
    if (!guess->values || kind == GUESS_COUNT) return &STRING_TYPE;
    if (kind == GUESS_TIME)
        return type_sized(guesser->arena, TYPE_TIME, MIN(guess->fraction_digits, 3));
    if (kind != GUESS_TIMESTAMP) return guesser->readers[kind].type;
    return type_sized(guesser->arena, guess->has_offset ? TYPE_TIMESTAMP_LTZ : TYPE_TIMESTAMP,
                      MAX(guess->fraction_digits, 3));
}

bool guess_is_typed(Guesser *guesser, Str text) {
    Guess guess = {0};
    guess_see(guesser, &guess, text);
    return !type_is_text(guess_type(guesser, &guess));
}
