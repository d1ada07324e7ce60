/* number_text.h: integers and floating-point numbers, to and from text.
 *
 * Writers return the end of what they wrote and add no zero byte. They store whole words, so `out`
 * needs room for NUMBER_TEXT_MAX bytes however short the number is.
 */
#pragma once

#include "base/str.h"

enum { NUMBER_TEXT_MAX = 48 };

typedef enum { PARSE_OK, PARSE_MALFORMED, PARSE_OVERFLOW, PARSE_AMBIGUOUS } Parsed;

extern const uint64_t POWERS_OF_TEN[20];
extern const double EXACT_POWERS_OF_TEN[23];

static inline bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

/* The eight digits of a value below 10^8, one per byte, the first in the lowest. */
static inline uint64_t digits_spread(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

/* Stores eight spread digits as text. */
static inline void digits_store(char *out, uint64_t digits) {
    digits |= 0x3030303030303030;
    memcpy(out, &digits, sizeof digits);
}

/* Exactly `width` digits, from 1 to 8, of a value that has no more. */
static inline char *digits_write(char *out, uint32_t value, int width) {
    digits_store(out, digits_spread(value) >> (8 - width) * 8);
    return out + width;
}

/* A value below 10^8. */
static inline char *small_uint_write(char *out, uint32_t value) {
    uint64_t digits = digits_spread(value);
    unsigned zero_bits = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) & 56;
    digits_store(out, digits >> zero_bits);
    return out + 8 - zero_bits / 8;
}

char *large_uint_write(char *out, uint64_t value); /* From 10^8. */

static inline char *uint_write(char *out, uint64_t value) {
    return value < 100000000 ? small_uint_write(out, (uint32_t)value)
                             : large_uint_write(out, value);
}

static inline char *int_write(char *out, int64_t value) {
    *out = '-';
    return uint_write(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* With zeros in front to make at least `width` digits, which is at most 20. */
char *uint_write_padded(char *out, uint64_t value, int width);

/* As Java's toString, with digits that read back: "1.0", "1.0E7", "NaN", "-Infinity". */
char *double_write(char *out, double value);
char *float_write(char *out, float value);

/* The shortest digits of a finite value: its magnitude reads back from digits * 10^exponent. */
typedef struct {
    uint64_t digits;
    int exponent;
} Shortest;
Shortest double_shortest(double value);

/* The whole text, untrimmed: an optional sign and digits. */
Parsed int_parse(Str text, int64_t *out);
/* The whole text, untrimmed, as Java reads it: "+1.5e3", ".5", "1.", "1.5f", "NaN", "-Infinity".
 * Too large a value is an infinity, as it is in arithmetic. */
Parsed double_parse(Str text, double *out);
Parsed float_parse(Str text, float *out);

/* The parts of "-12.5e3". An exponent past a billion is held there. */
typedef struct {
    bool negative;
    Str whole, fraction; /* Digits; at least one of the two has some. */
    int64_t exponent;
} NumberParts;
bool number_split(Str text, NumberParts *out);

/* The scanners are a decoder's first try. Each reads a plain number that starts at `at` and returns
 * where it ended, which the caller compares with the end of its field. NULL means only "not plain":
 * the parsers above have the last word. They may read READ_PADDING bytes from `at`. */

#define DIGIT_ZEROS UINT64_C(0x3030303030303030)

/* Of eight bytes that have each had '0' taken off: the top bit of each that was no digit. Those
 * after the first such are not to be trusted. */
static inline uint64_t digits_others(uint64_t word) {
    return ((word + 0x7676767676767676) | word) & 0x8080808080808080;
}

/* The opposite of digits_spread. */
static inline uint64_t digits_gather(uint64_t word) {
    word = (word * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    return word * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* How many of the eight bytes at `at` are digits before the first that is not, and their value. */
static inline unsigned digits_scan_word(const char *at, uint64_t *value) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word ^= DIGIT_ZEROS;
    uint64_t others = digits_others(word);
    unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    *value = digits_gather(word << (32 - count * 4) << (32 - count * 4));
    return count;
}

/* Reads up to 24 digits and returns their count. The value is right if there are at most 19. */
static ALWAYS_INLINE unsigned digits_scan(const char *at, uint64_t *value) {
    unsigned count = digits_scan_word(at, value);
    for (unsigned full = 8; count == full && full < 24; full += 8) {
        uint64_t more;
        unsigned added = digits_scan_word(at + full, &more);
        *value = *value * POWERS_OF_TEN[added] + more;
        count += added;
    }
    return count;
}

/* -?[0-9]{1,18} */
static ALWAYS_INLINE const char *int_scan(const char *at, int64_t *out) {
    bool negative = *at == '-';
    uint64_t value;
    unsigned count = digits_scan(at + negative, &value);
    if (UNLIKELY(count - 1 >= 18)) return NULL;
    *out = negative ? -(int64_t)value : (int64_t)value;
    return at + negative + count;
}

typedef struct {
    uint64_t digits; /* Without the point. */
    unsigned scale;  /* How many of them follow it. */
    bool negative;
} PlainNumber;

/* -?[0-9]+(\.[0-9]+)? with at most 19 digits. An exponent is left unread. */
static ALWAYS_INLINE const char *plain_number_scan(const char *at, PlainNumber *out) {
    *out = (PlainNumber){.negative = *at == '-'};
    at += out->negative;
    unsigned count = digits_scan(at, &out->digits);
    if (UNLIKELY(count - 1 >= 19)) return NULL;
    at += count;
    if (*at != '.') return at;
    uint64_t fraction;
    out->scale = digits_scan(at + 1, &fraction);
    if (UNLIKELY(!out->scale || count + out->scale > 19)) return NULL;
    out->digits = out->digits * POWERS_OF_TEN[out->scale] + fraction;
    return at + 1 + out->scale;
}

/* The double nearest to digits / 10^scale, for digits past 2^53 and a scale of at most 19. */
double double_of_long_digits(uint64_t digits, unsigned scale);

static ALWAYS_INLINE const char *double_scan(const char *at, double *out) {
    PlainNumber number;
    at = plain_number_scan(at, &number);
    if (UNLIKELY(!at)) return NULL;
    /* A quotient of two exact doubles is rounded once, and so correctly. */
    double value = LIKELY(number.digits <= UINT64_C(1) << 53)
                       ? (double)(int64_t)number.digits / EXACT_POWERS_OF_TEN[number.scale]
                       : double_of_long_digits(number.digits, number.scale);
    *out = number.negative ? -value : value;
    return at;
}

static ALWAYS_INLINE const char *float_scan(const char *at, float *out) {
    PlainNumber number;
    at = plain_number_scan(at, &number);
    if (UNLIKELY(!at || number.digits > 1 << 24 || number.scale > 10)) return NULL;
    float value = (float)(int32_t)number.digits / (float)EXACT_POWERS_OF_TEN[number.scale];
    *out = number.negative ? -value : value;
    return at;
}
