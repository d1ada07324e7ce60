/* plain_digits.h: the shortest digits of the floating-point numbers that need no exponent. */
#pragma once

#include "base/number_text.h"

#include <float.h>

/* Java writes magnitudes in this range without an exponent. Nearly all data lies in it. */
static inline bool is_plain(double magnitude) {
    return magnitude >= 1e-3 && magnitude < 1e7;
}

/* The shortest digits of a plain magnitude, followed by zeros. `bits` are those of its type.
 *
 * The magnitude is significand / 2^shift. Scaled by 10^places, the numbers that read back as it
 * form an interval between 1 and 10 wide, which 128 bits hold exactly. If that contains a multiple
 * of ten, the multiple is shortest; otherwise the nearest integer is. The interval's ends are never
 * integers, and a power of two, whose interval is lopsided, is here a multiple of ten itself. */
static ALWAYS_INLINE Shortest plain_digits(uint64_t bits, int fraction_bits, int bias) {
    uint64_t hidden = UINT64_C(1) << fraction_bits;
    uint64_t significand = (bits & (hidden - 1)) | hidden;
    unsigned shift = (unsigned)(bias + fraction_bits) - (unsigned)(bits >> fraction_bits);
    unsigned places = (shift * 1233 + 4095) >> 12; /* shift * log10(2), rounded up */
    uint64_t half_width = POWERS_OF_TEN[places];
    uint128 scaled = (uint128)(significand * 2) * half_width;
    unsigned point = (shift + 1) & 63;

    uint64_t tens = (uint64_t)((scaled + half_width) >> point) / 10 * 10;
    uint64_t below = (uint64_t)((scaled - half_width) >> point);
    uint64_t whole = (uint64_t)(scaled >> point);
    uint64_t rest = (uint64_t)scaled << (63 - shift);
    uint64_t nearest = whole + ((rest | (whole & 1)) > UINT64_C(1) << 63);
    /* A mask, since data seldom lets a branch be predicted here. */
    return (Shortest){nearest ^ ((nearest ^ tens) & -(uint64_t)(tens > below)), -(int)places};
}

static ALWAYS_INLINE Shortest plain_double_digits(double magnitude) {
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return plain_digits(bits, DBL_MANT_DIG - 1, DBL_MAX_EXP - 1);
}

static ALWAYS_INLINE Shortest plain_float_digits(float magnitude) {
    uint32_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return plain_digits(bits, FLT_MANT_DIG - 1, FLT_MAX_EXP - 1);
}
