#include "base/number_text.h"

#include "base/charconv.h"
#include "base/cursor.h"
#include "base/plain_digits.h"

#include <float.h>
#include <math.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are handled a word at a time");

#define E8 UINT64_C(100000000)
#define E16 (E8 * E8)

const uint64_t POWERS_OF_TEN[20] = {
    1,   10,       100,       1000,       10000,      100000,      1000000,      10000000,
    E8,  E8 * 10,  E8 * 100,  E8 * 1000,  E8 * 10000, E8 * 100000, E8 * 1000000, E8 * 10000000,
    E16, E16 * 10, E16 * 100, E16 * 1000,
};

const double EXACT_POWERS_OF_TEN[23] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

char *large_uint_write(char *out, uint64_t value) {
    uint64_t high = value / E8;
    out = high < E8 ? small_uint_write(out, high)
                    : digits_write(small_uint_write(out, high / E8), high % E8, 8);
    return digits_write(out, value % E8, 8);
}

char *uint_write_padded(char *out, uint64_t value, int width) {
    if (LIKELY(width >= 1 && width <= 8 && value < POWERS_OF_TEN[width]))
        return digits_write(out, (uint32_t)value, width);
    for (; width > 1 && value < POWERS_OF_TEN[width - 1]; width--) *out++ = '0';
    return uint_write(out, value);
}

/* Up to eight digits without their trailing zeros, but at least one. */
static inline char *last_digits_write(char *out, uint32_t value) {
    uint64_t digits = digits_spread(value);
    digits_store(out, digits);
    return out + 8 - __builtin_clzll(digits | 1) / 8;
}

static ALWAYS_INLINE char *plain_write(char *out, uint32_t whole, Shortest number) {
    int places = -number.exponent;
    uint64_t fraction = number.digits - whole * POWERS_OF_TEN[places];
    out = small_uint_write(out, whole);
    *out++ = '.';
    if (places > 16) {
        char *end = digits_write(out, fraction / E16, places - 16);
        fraction %= E16;
        if (!fraction) {
            while (end[-1] == '0') end--;
            return end;
        }
        out = end;
    } else {
        fraction *= POWERS_OF_TEN[16 - places];
    }
    if (fraction % E8 == 0) return last_digits_write(out, fraction / E8);
    return last_digits_write(digits_write(out, fraction / E8, 8), fraction % E8);
}

/* From "1.5e+07". */
static Shortest shortest_of_text(const char *text, const char *end) {
    NumberParts parts = {0};
    number_split((Str){text, (size_t)(end - text)}, &parts);
    Shortest number = {(uint64_t)(*text - '0'), (int)parts.exponent - (int)parts.fraction.size};
    for (size_t i = 0; i < parts.fraction.size; i++)
        number.digits = number.digits * 10 + (uint64_t)(parts.fraction.data[i] - '0');
    return number;
}

static Shortest without_zeros(Shortest number) {
    for (; number.digits % 10000 == 0; number.exponent += 4) number.digits /= 10000;
    for (; number.digits % 10 == 0; number.exponent++) number.digits /= 10;
    return number;
}

Shortest double_shortest(double value) {
    if (is_plain(fabs(value))) return without_zeros(plain_double_digits(fabs(value)));
    char text[NUMBER_TEXT_MAX];
    return shortest_of_text(text, charconv_write_double(text, sizeof text, fabs(value)));
}

/* Java 17, on which Flink runs, does not shorten a whole number that fits a long. It rounds off
 * only the digits that lie within a quarter of the last bit. */
static char *whole_write(char *out, uint64_t value, int significant_bits) {
    int spare_bits = 62 - __builtin_clzll(value) - significant_bits;
    uint64_t unit = POWERS_OF_TEN[MAX(spare_bits, 0) * 1233 >> 12];
    char *end = uint_write(out + 1, (value + unit / 2) / unit * unit);
    int64_t exponent = end - out - 2;
    out[0] = out[1];
    out[1] = '.';
    while (end > out + 3 && end[-1] == '0') end--;
    *end = 'E';
    return int_write(end + 1, exponent);
}

/* A magnitude outside the plain range. */
static NOINLINE char *unusual_write(char *out, double magnitude, bool is_float) {
    if (magnitude == 0) return mempcpy(out, "0.0", 3);
    if (isnan(magnitude)) return mempcpy(out, "NaN", 3);
    if (isinf(magnitude)) return mempcpy(out, "Infinity", 8);
    if (magnitude < 0x1p63 && magnitude == (double)(int64_t)magnitude)
        return whole_write(out, (uint64_t)magnitude, is_float ? FLT_MANT_DIG : DBL_MANT_DIG);
    char *end = is_float ? charconv_write_float(out, NUMBER_TEXT_MAX - 1, (float)magnitude)
                         : charconv_write_double(out, NUMBER_TEXT_MAX - 1, magnitude);
    /* Java shows two digits at least, and the nearest two: 4.9E-324 rather than 5.0E-324. */
    if (out[1] != '.') end = charconv_write_two_digits(out, NUMBER_TEXT_MAX - 1, magnitude);
    char *mark = end[-4] == 'e' ? end - 4 : end - 5;
    int64_t exponent = 0;
    int_parse((Str){mark + 1, (size_t)(end - mark - 1)}, &exponent);
    *mark = 'E';
    return int_write(mark + 1, exponent);
}

char *double_write(char *out, double value) {
    *out = '-';
    out += signbit(value) && !isnan(value);
    double magnitude = fabs(value);
    if (UNLIKELY(!is_plain(magnitude))) return unusual_write(out, magnitude, false);
    return plain_write(out, (uint32_t)magnitude, plain_double_digits(magnitude));
}

char *float_write(char *out, float value) {
    *out = '-';
    out += signbit(value) && !isnan(value);
    float magnitude = fabsf(value);
    if (UNLIKELY(!is_plain(magnitude))) return unusual_write(out, magnitude, true);
    return plain_write(out, (uint32_t)magnitude, plain_float_digits(magnitude));
}

Parsed int_parse(Str text, int64_t *out) {
    bool negative = cursor_take_sign(&text);
    if (!text.size) return PARSE_MALFORMED;
    uint64_t value = 0;
    bool overflow = false;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i])) return PARSE_MALFORMED;
        overflow |= value > INT64_MAX / 10;
        value = value * 10 + (uint64_t)(text.data[i] - '0');
    }
    if (overflow || value > (uint64_t)INT64_MAX + negative) return PARSE_OVERFLOW;
    *out = (int64_t)(negative ? -value : value);
    return PARSE_OK;
}

bool number_split(Str text, NumberParts *out) {
    *out = (NumberParts){.negative = cursor_take_sign(&text)};
    out->whole = cursor_take_digits(&text);
    cursor_take(&text, '.');
    out->fraction = cursor_take_digits(&text);
    if (!out->whole.size && !out->fraction.size) return false;
    if (!cursor_take(&text, 'e') && !cursor_take(&text, 'E')) return !text.size;
    bool negative = cursor_take_sign(&text);
    Str digits = cursor_take_digits(&text);
    for (size_t i = 0; i < digits.size; i++)
        out->exponent = MIN(out->exponent * 10 + (digits.data[i] - '0'), 1000000000);
    if (negative) out->exponent = -out->exponent;
    return digits.size && !text.size;
}

/* Of a number that is not zero. */
static bool is_below_one(const NumberParts *parts) {
    Str whole = parts->whole;
    Str fraction = parts->fraction;
    while (cursor_take(&whole, '0')) continue;
    while (!whole.size && cursor_take(&fraction, '0')) continue;
    int64_t leading_zeros = (int64_t)(parts->fraction.size - fraction.size);
    return (int64_t)whole.size - leading_zeros + parts->exponent <= 0;
}

static Parsed floating_parse(Str text, bool is_float, double *out) {
    Str body = text;
    double sign = cursor_take_sign(&body) ? -1 : 1;
    if (str_equal(body, STR("NaN")) || str_equal(body, STR("Infinity"))) {
        *out = *body.data == 'N' ? NAN : sign * INFINITY;
        return PARSE_OK;
    }
    int suffix = body.size ? body.data[body.size - 1] | 0x20 : 0;
    if (suffix == 'd' || suffix == 'f') text.size--;
    NumberParts parts;
    if (!number_split(text, &parts)) return PARSE_MALFORMED;
    const char *end = text.data + text.size;
    float narrow = 0;
    double wide = 0;
    bool in_range = is_float ? charconv_read_float(body.data, end, &narrow)
                             : charconv_read_double(body.data, end, &wide);
    bool overflow = !in_range && !is_below_one(&parts);
    *out = sign * (overflow ? INFINITY : is_float ? narrow : wide);
    return PARSE_OK;
}

Parsed double_parse(Str text, double *out) {
    return floating_parse(text, false, out);
}

Parsed float_parse(Str text, float *out) {
    double value = 0;
    Parsed parsed = floating_parse(text, true, &value);
    *out = (float)value;
    return parsed;
}

double double_of_long_digits(uint64_t digits, unsigned scale) {
    int digits_shift = __builtin_clzll(digits);
    int divisor_shift = __builtin_clzll(POWERS_OF_TEN[scale]);
    uint128 dividend = (uint128)(digits << digits_shift) << 62;
    uint64_t divisor = POWERS_OF_TEN[scale] << divisor_shift;
    /* The quotient has over 60 bits. With any remainder noted in the last, it rounds correctly. */
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (uint64_t)dividend != quotient * divisor;
    return ldexp((double)(int64_t)quotient, divisor_shift - digits_shift - 62);
}
