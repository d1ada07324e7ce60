/* numbers_pass.h: CsvKernels.read_numbers, which takes as many rows at once as a register has
 * words.
 *
 * A field's length is known before its digits are read, so nothing searches for an end, and nothing
 * branches on a sign or on the place of a point.
 */
#pragma once

#include "base/number_text.h"
#include "base/simd.h"
#include "column/column.h"

#ifdef __AVX512BW__
enum { WORDS_BYTES = 64 };
#else
enum { WORDS_BYTES = SIMD_LANE_BYTES };
#endif
enum { WORD_COUNT = WORDS_BYTES / 8, LONGEST_NUMBER = 16 };

#define VECTOR_OF(T) T __attribute__((vector_size(WORDS_BYTES)))
/* A comparison gives all ones in each word that passes. */
typedef VECTOR_OF(uint64_t) Words;
typedef VECTOR_OF(int64_t) SignedWords;
typedef VECTOR_OF(double) Doubles;

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define EXACT_LIMIT 0x1p52 /* Added to a smaller whole number, it leaves that in the low bits. */
#define EXACT_LIMIT_BITS UINT64_C(0x4330000000000000)

static ALWAYS_INLINE Words is_set(Words words) {
    return (Words)(words != 0);
}

static ALWAYS_INLINE Words choose(Words mask, Words yes, Words no) {
    return (yes & mask) | (no & ~mask);
}

/* The top bit of each byte that is no digit's value. */
static ALWAYS_INLINE Words non_digits(Words words) {
    return ((words + EACH_BYTE(0x80 - 10)) | words) & EACH_BYTE(0x80);
}

/* The number that eight digit values spell. */
static ALWAYS_INLINE Words join_digits(Words words) {
    typedef VECTOR_OF(uint16_t) Pairs;
    typedef VECTOR_OF(uint32_t) Fours;
    /* From the table, or the compiler would build each product from shifts, which is slower. */
    Pairs pairs = (Pairs)words * (uint16_t)(1 + (POWERS_OF_TEN[1] << 8)) >> 8;
    Fours fours = (Fours)pairs * (uint32_t)(1 + (POWERS_OF_TEN[2] << 16)) >> 16;
    Words halves = (Words)(fours * (Fours)((Words){0} + (10000 + (UINT64_C(1) << 32))));
    return (halves + (halves >> 32)) & UINT32_MAX;
}

/* Sixteen digit values that end where the text does, with zeros before them. */
typedef struct {
    Words head, tail;
} Digits;

static ALWAYS_INLINE Words join_both(Digits digits, bool is_long) {
    return join_digits(digits.tail) + (is_long ? join_digits(digits.head) * 100000000 : (Words){0});
}

/* digits / power, with a sign. */
typedef struct {
    Words digits, power;
    Words negative, failed; /* Masks. */
} Numbers;

/* Takes out the point, if there is one, and says what it divides by. */
static ALWAYS_INLINE void drop_point(Digits *digits, Digits point, char mark, SignedWords count,
                                     bool is_long, Numbers *out) {
    const uint64_t points = EACH_BYTE((uint8_t)mark ^ '0');
    Words both = point.head | point.tail;
    Words in_head = is_set(point.head), in_tail = is_set(point.tail);
    Digits ones = {point.head >> 7, point.tail >> 7};
    out->failed |= is_set((both & (both - 1)) | (in_head & in_tail) |
                          ((digits->head ^ points) & ((ones.head << 8) - ones.head)) |
                          ((digits->tail ^ points) & ((ones.tail << 8) - ones.tail))) |
                   (is_set(both) & (Words)(count == 1));
    out->power = join_both(ones, is_long) | (~is_set(both) & 1);
    /* The digits before the point move up a byte, over it. */
    digits->tail =
        choose((ones.tail << 8) + in_tail, digits->tail << 8 | digits->head >> 56, digits->tail);
    digits->head = choose(((ones.head << 8) + in_head) | in_tail, digits->head << 8, digits->head);
}

/* Unless `is_long`, no text has over eight bytes. */
static ALWAYS_INLINE Numbers scan_numbers(const Str *texts, char mark, bool is_long,
                                          bool has_points) {
    Words first = {0}, second = {0};
    SignedWords size = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < WORD_COUNT; i++) {
        uint64_t word;
        first[i] = *(uint64_t *)memcpy(&word, texts[i].data, sizeof word);
        second[i] = *(uint64_t *)memcpy(&word, texts[i].data + sizeof word, sizeof word);
        size[i] = (int64_t)texts[i].size;
    }
    Numbers numbers = {.negative = (Words)((first & 0xff) == '-')};
    SignedWords count = size + (SignedWords)numbers.negative;
    numbers.failed = (Words)(count < 1) | (Words)(size > LONGEST_NUMBER);
    first = (first ^ EACH_BYTE('0')) & ~(numbers.negative & 0xff);
    Words shift = (Words)-size << 3 & 63;
    Digits digits = {.tail = first << shift};
    if (is_long) {
        Words has_head = (Words)(size > 8);
        Words tail = (second ^ EACH_BYTE('0')) << shift | first >> 1 >> (shift ^ 63);
        digits = (Digits){digits.tail & has_head, choose(has_head, tail, digits.tail)};
    }
    Digits others = {non_digits(digits.head), non_digits(digits.tail)};
    if (has_points) {
        drop_point(&digits, others, mark, count, is_long, &numbers);
    } else {
        numbers.failed |= is_set(others.head | others.tail);
    }
    numbers.digits = join_both(digits, is_long);
    if (is_long && has_points) numbers.failed |= is_set(numbers.digits >> 52);
    return numbers;
}

static ALWAYS_INLINE Doubles doubles_of(Words whole) {
    return (Doubles)(whole | EXACT_LIMIT_BITS) - EXACT_LIMIT;
}

static ALWAYS_INLINE SignedWords with_signs(Words magnitudes, Words negative) {
    return (SignedWords)((magnitudes ^ negative) - negative);
}

/* Each of these stores the numbers from a row on, and returns a mask of those that it could not. */

static ALWAYS_INLINE Words store_integers(Numbers numbers, void *values, size_t row, size_t size) {
    SignedWords wide = with_signs(numbers.digits, numbers.negative);
    if (size == sizeof(int64_t)) {
        memcpy((int64_t *)values + row, &wide, sizeof wide);
        return numbers.failed;
    }
    typedef int32_t Narrow __attribute__((vector_size(WORDS_BYTES / 2)));
    Narrow narrow = __builtin_convertvector(wide, Narrow);
    if (size == sizeof(int32_t)) memcpy((int32_t *)values + row, &narrow, sizeof narrow);
    for (size_t i = 0; size < sizeof(int32_t) && i < WORD_COUNT; i++) {
        if (size == sizeof(int16_t)) ((int16_t *)values)[row + i] = (int16_t)narrow[i];
        if (size == sizeof(int8_t)) ((int8_t *)values)[row + i] = (int8_t)narrow[i];
    }
    return numbers.failed | is_set(numbers.digits >> (8 * size - 1));
}

/* A quotient of two exact numbers is rounded once, and so correctly. */
static ALWAYS_INLINE Doubles quotients_of(Numbers numbers) {
    Doubles magnitudes = doubles_of(numbers.digits) / doubles_of(numbers.power);
    return (Doubles)((Words)magnitudes | numbers.negative << 63);
}

static ALWAYS_INLINE Words store_doubles(Numbers numbers, double *values) {
    Doubles quotients = quotients_of(numbers);
    memcpy(values, &quotients, sizeof quotients);
    return numbers.failed;
}

/* Where both numbers are exact as floats, rounding their quotient twice does no harm. */
static ALWAYS_INLINE Words store_floats(Numbers numbers, float *values) {
    typedef float Floats __attribute__((vector_size(WORDS_BYTES / 2)));
    Floats quotients = __builtin_convertvector(quotients_of(numbers), Floats);
    memcpy(values, &quotients, sizeof quotients);
    return numbers.failed | is_set(numbers.digits >> 24 | numbers.power >> 34);
}

static ALWAYS_INLINE Words store_decimals(Numbers numbers, const Type *type, int128 *values) {
    Doubles factor = EXACT_POWERS_OF_TEN[type->scale] / doubles_of(numbers.power);
    Doubles unscaled = doubles_of(numbers.digits) * factor;
    Words magnitudes = (Words)(unscaled + EXACT_LIMIT) ^ EXACT_LIMIT_BITS;
    SignedWords wide = with_signs(magnitudes, numbers.negative);
    for (size_t i = 0; i < WORD_COUNT; i++) values[i] = wide[i];
    double limit = EXACT_POWERS_OF_TEN[MIN(type->precision, LONGEST_NUMBER - 1)];
    return numbers.failed | (Words)(factor < 1) | (Words)(unscaled >= limit);
}

static ALWAYS_INLINE Words read_group(const Str *texts, char mark, const Column *column, size_t row,
                                      TypeKind kind, bool is_long) {
    bool has_points = kind == TYPE_DOUBLE || kind == TYPE_FLOAT || kind == TYPE_DECIMAL;
    Numbers numbers = scan_numbers(texts + row, mark, is_long, has_points);
    switch (kind) {
    case TYPE_DOUBLE: return store_doubles(numbers, COLUMN_VALUES(double, column) + row);
    case TYPE_FLOAT: return store_floats(numbers, COLUMN_VALUES(float, column) + row);
    case TYPE_DECIMAL:
        return store_decimals(numbers, column->type, COLUMN_VALUES(int128, column) + row);
    case TYPE_BIGINT: return store_integers(numbers, column->values, row, sizeof(int64_t));
    case TYPE_INT: return store_integers(numbers, column->values, row, sizeof(int32_t));
    case TYPE_SMALLINT: return store_integers(numbers, column->values, row, sizeof(int16_t));
    default: return store_integers(numbers, column->values, row, sizeof(int8_t));
    }
}

/* Inlined with constant arguments, so that each case is a loop without branches. The last group
 * overlaps the one before it. */
static ALWAYS_INLINE void read_groups(const Str *texts, char mark, Column column, TypeKind kind,
                                      bool is_long, uint64_t *unread) {
    for (size_t base = 0; base < column.rows; base += 64) {
        const size_t end = MIN(base + 64, column.rows);
        if (end - base < WORD_COUNT) return;
        Words lane_bits, read = {0};
        for (size_t i = 0; i < WORD_COUNT; i++) lane_bits[i] = UINT64_C(1) << i;
        for (size_t next = base; next < end; next += WORD_COUNT) {
            size_t row = MIN(next, end - WORD_COUNT);
            read |= (lane_bits & ~read_group(texts, mark, &column, row, kind, is_long))
                    << (row - base);
        }
        uint64_t bits = 0;
        for (size_t i = 0; i < WORD_COUNT; i++) bits |= read[i];
        unread[base / 64] &= ~bits;
    }
}

static ALWAYS_INLINE void read_kind(const Str *texts, char mark, Column column, bool is_long,
                                    uint64_t *unread) {
    switch (column.type->kind) {
    case TYPE_TINYINT: read_groups(texts, mark, column, TYPE_TINYINT, is_long, unread); break;
    case TYPE_SMALLINT: read_groups(texts, mark, column, TYPE_SMALLINT, is_long, unread); break;
    case TYPE_INT: read_groups(texts, mark, column, TYPE_INT, is_long, unread); break;
    case TYPE_BIGINT: read_groups(texts, mark, column, TYPE_BIGINT, is_long, unread); break;
    case TYPE_FLOAT: read_groups(texts, mark, column, TYPE_FLOAT, is_long, unread); break;
    case TYPE_DOUBLE: read_groups(texts, mark, column, TYPE_DOUBLE, is_long, unread); break;
    default: read_groups(texts, mark, column, TYPE_DECIMAL, is_long, unread);
    }
}

static void read_numbers(const Str *texts, char mark, const Column *column, uint64_t *unread) {
    if (column->type->kind == TYPE_DECIMAL && column->type->scale >= LONGEST_NUMBER) return;
    size_t total = 0, spare = 0; /* The latter wraps around for a text of over eight bytes. */
    for (size_t row = 0; row < column->rows; row++) {
        total += texts[row].size;
        spare |= 8 - texts[row].size;
    }
    if (spare < 16) {
        read_kind(texts, mark, *column, false, unread);
    } else if (total <= LONGEST_NUMBER * column->rows) {
        read_kind(texts, mark, *column, true, unread);
    }
}
