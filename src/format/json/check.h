/* check.h: what can be checked of a block of JSON without knowing the nesting. */
#pragma once

#include "base/json_escape.h"
#include "format/json/classes.h"
#include "format/json/index.h"

static ALWAYS_INLINE bool are_four_hex_digits(const char *at) {
    static const uint8_t IS_HEX[256] = {['0' ... '9'] = 1, ['a' ... 'f'] = 1, ['A' ... 'F'] = 1};
    const uint8_t *bytes = (const uint8_t *)at;
    return IS_HEX[bytes[0]] & IS_HEX[bytes[1]] & IS_HEX[bytes[2]] & IS_HEX[bytes[3]];
}

/* An escape or a word that the end of the text cuts short is not yet wrong. */
static ALWAYS_INLINE bool escape_is_valid(const char *at, const char *end) {
    if (UNLIKELY(end - at < 2)) return true;
    if (at[1] != 'u') return json_escaped_byte(at[1]) != 0;
    if (LIKELY(end - at >= 6)) return are_four_hex_digits(at + 2);
    char digits[] = "0000";
    memcpy(digits, at + 2, (size_t)(end - at) - 2);
    return are_four_hex_digits(digits);
}

/* Returns the backslashes that start an escape, and adds those of unknown ones to *bad. */
static NOINLINE Bits find_escapes(const char *block, const char *end, Bits backslashes, Bits *bad) {
    Bits escaping = 0;
    while (backslashes) {
        Bits backslash = backslashes & -backslashes;
        if (!escape_is_valid(block + first_bit(backslash), end)) *bad |= backslash;
        escaping |= backslash;
        backslashes &= ~(backslash | backslash << 1);
    }
    return escaping;
}

static ALWAYS_INLINE const char *digits_end(const char *at, const char *end) {
    const char *start = at;
    uint64_t unused;
    unsigned count;
    do {
        count = digits_scan_word(at, &unused);
        at += count;
    } while (UNLIKELY(count == sizeof unused) && at < end);
    at = MIN(at, end);
    return at > start || at == end ? at : NULL;
}

static ALWAYS_INLINE const char *number_end(const char *at, const char *end) {
    at += *at == '-';
    at = at < end && *at == '0' ? at + 1 : digits_end(at, end);
    if (at && at < end && *at == '.') at = digits_end(at + 1, end);
    if (!at || at == end || (*at | 0x20) != 'e') return at;
    at++;
    return digits_end(at + (at < end && (*at == '+' || *at == '-')), end);
}

/* No branch asks which of the three it is, since true and false come in any order. */
static ALWAYS_INLINE const char *literal_end(const char *at, const char *end) {
    static const struct {
        char text[sizeof(uint64_t)];
        size_t size;
    } LITERALS[4] = {
        ['f' / 8 % 4] = {"false", 5}, ['n' / 8 % 4] = {"null", 4}, ['t' / 8 % 4] = {"true", 4}};
    size_t which = (uint8_t)*at / 8 % 4;
    uint64_t found, wanted;
    memcpy(&found, at, sizeof found);
    memcpy(&wanted, LITERALS[which].text, sizeof wanted);
    size_t size = MIN(LITERALS[which].size, (size_t)(end - at));
    return size && !((found ^ wanted) << (64 - 8 * size)) ? at + size : NULL;
}

/* The end of the number, true, false or null at `at`, or NULL if the word is something else. */
static ALWAYS_INLINE const char *word_end(const char *at, const char *end) {
    static const bool MAY_FOLLOW[256] = {[','] = true,  ['}'] = true,  [']'] = true, [' '] = true,
                                         ['\n'] = true, ['\r'] = true, ['\t'] = true};
    at = *at > '9' ? literal_end(at, end) : number_end(at, end);
    return at && (at == end || MAY_FOLLOW[(uint8_t)*at]) ? at : NULL;
}

/* Checks each word that has a `suspect` byte, and returns the first such byte of a bad one. */
static NOINLINE Bits find_bad_word(const char *block, const char *end, Bits suspects, Bits words,
                                   const char **checked) {
    const char *done = *checked;
    while (suspects) {
        Bits suspect = suspects & -suspects;
        if (block + first_bit(suspect) >= done) {
            Bits others_before = ~words & (suspect - 1);
            const char *start = block;
            if (LIKELY(others_before))
                start += BLOCK_BYTES - __builtin_clzll(others_before);
            else
                while (is_digit(start[-1])) start--;
            done = word_end(start, end);
            if (UNLIKELY(!done)) return suspect;
        }
        suspects &= words + suspect; /* The carry clears the rest of this word. */
    }
    *checked = done;
    return 0;
}

/* A block's bytes by the part that they play. Those in strings play none. */
typedef struct {
    Bits tokens, words, separators, spaces;
    Bits openings;          /* Of strings, objects and arrays. */
    Bits value_ends;        /* Every byte of a word counts as one. */
    Bits not_digits, zeros; /* In words. */
} Roles;

/* A string takes in its opening quote, and not its closing one. `newlines` are those that are to be
 * tokens; others are white space. */
static ALWAYS_INLINE Roles roles_of(Classes classes, Bits in_string, Bits newlines) {
    Bits quotes = of_class(classes, CLASS_QUOTE);
    Bits openers = of_class(classes, CLASS_OPENER) & ~in_string;
    Bits closers = of_class(classes, CLASS_CLOSER) & ~in_string;
    Bits separators = of_class(classes, CLASS_SEPARATOR) & ~in_string;
    Bits spaces =
        (of_class(classes, CLASS_SPACE) | (of_class(classes, CLASS_NEWLINE) & ~newlines)) &
        ~in_string;
    Bits tokens = openers | closers | separators | newlines;
    Bits words = ~(in_string | quotes | tokens | spaces);
    Bits zeros = of_class(classes, CLASS_ZERO);
    return (Roles){
        .tokens = tokens,
        .words = words,
        .separators = separators,
        .spaces = spaces,
        .openings = (quotes & in_string) | openers,
        .value_ends = words | (quotes & ~in_string) | closers,
        .not_digits = words & ~(of_class(classes, CLASS_DIGIT) | zeros),
        .zeros = zeros,
    };
}

/* What one block hands to the next, each as a lowest bit. */
typedef struct {
    Bits in_word, after_value, after_separator;
} Carries;

/* Unless the block is all spaces, its last byte that is not one decides. Of two masks with no bit
 * in common, the greater has that byte. */
static ALWAYS_INLINE Carries carries_of(Roles roles) {
    return (Carries){roles.words >> 63, roles.value_ends > ~(roles.spaces | roles.value_ends),
                     roles.separators > ~(roles.spaces | roles.separators)};
}

/* The first byte after each mark that is not a space: a carry runs through the spaces. */
static ALWAYS_INLINE Bits next_after(Bits marks, Bits spaces, Bits carry) {
    return ((marks << 1 | carry) + spaces) & ~spaces;
}

typedef struct {
    Bits words;
    Bits suspects; /* In words that need a closer look. */
    Bits bad;
} Checked;

static ALWAYS_INLINE Checked check_block(Roles roles, Carries carries) {
    Bits word_starts = roles.words & ~(roles.words << 1 | carries.in_word);
    Bits value_starts = word_starts | roles.openings;
    Bits bad =
        (next_after(roles.value_ends, roles.spaces, carries.after_value) & value_starts) |
        (next_after(roles.separators, roles.spaces, carries.after_separator) & ~value_starts);
    /* A word of digits alone needs no closer look, unless a zero leads it. */
    Bits led_by_zero = word_starts & roles.zeros & (roles.words >> 1 | (Bits)1 << 63);
    return (Checked){roles.words, roles.not_digits | led_by_zero, bad};
}

/* Takes the class from each quote that is escaped: those in *escaped, which is then
 * set for the next block, and those after a backslash of this one. Returns the unknown escapes. */
static ALWAYS_INLINE Bits apply_escapes(Classes *classes, const char *at, const char *end,
                                        Bits live, Bits *escaped) {
    Bits backslashes = of_class(*classes, CLASS_BACKSLASH);
    Bits bad = 0;
    Bits escapes = find_escapes(at, end, backslashes & live & ~*escaped, &bad);
    classes->bits[0] &= ~((escapes << 1 | *escaped) & of_class(*classes, CLASS_QUOTE));
    *escaped = escapes >> 63;
    return bad;
}

/* The first byte that is wrong among those that are live, or none. */
static ALWAYS_INLINE Bits first_fault(JsonIndex *index, const char *at, const char *end,
                                      Checked block, Bits live, bool *is_in_word) {
    Bits bad_word = find_bad_word(at, end, block.suspects & live, block.words, &index->checked);
    Bits bad = (block.bad | bad_word) & live;
    *is_in_word = bad & -bad & bad_word;
    return bad & -bad;
}
