#include "base/number_text.h"

#include "base/charconv.h"
#include "base/text_support.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { ROUNDS = 100000 };

static void integers_agree_with_libc(void **state) {
    (void)state;
    Dice dice = {{1}};
    char text[READ_PADDING] = "", expected[32];
    for (int i = 0; i < ROUNDS; i++) {
        int64_t value =
            i < 38 ? (int64_t)POWERS_OF_TEN[i / 2] - i % 2 : (int64_t)roll(&dice) >> i % 64;
        if (i == 38) value = INT64_MIN;
        size_t size = (size_t)sprintf(expected, "%" PRId64, value);
        assert_string_equal(written(text, int_write(text, value)), expected);
        int64_t read = 0;
        assert_int_equal(int_parse(str_of(text), &read), PARSE_OK);
        assert_int_equal(read, value);
        const char *end = int_scan(text, &read);
        assert_ptr_equal(end, size - (value < 0) <= 18 ? text + size : NULL);
        assert_int_equal(read, value);
    }
    assert_string_equal(written(text, uint_write(text, UINT64_MAX)), "18446744073709551615");
    assert_string_equal(written(text, uint_write_padded(text, 0, 3)), "000");
}

static void bad_integers_are_told_from_large_ones(void **state) {
    (void)state;
    int64_t value;
    static const char *const bad[] = {"", "-", "+-1", "1 ", "1.0", "99999999999999999999x"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(int_parse(str_of(bad[i]), &value), PARSE_MALFORMED);
    static const char *const large[] = {"9223372036854775808", "-9223372036854775809",
                                        "18446744073709551617"};
    for (size_t i = 0; i < COUNT_OF(large); i++)
        assert_int_equal(int_parse(str_of(large[i]), &value), PARSE_OVERFLOW);
}

static void doubles_are_spelt_as_in_java(void **state) {
    (void)state;
    static const char *const texts[] = {
        "0.0",         "-0.0",      "1.0",       "35.8",     "0.001",
        "0.002",       "9.9E-4",    "9999999.0", "1.0E7",    "0.30000000000000004",
        "0.001953125", "-1.5E-10",  "2.0E23",    "4.9E-324", "1.7976931348623157E308",
        "NaN",         "-Infinity",
    };
    char text[NUMBER_TEXT_MAX];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        double value;
        assert_int_equal(double_parse(str_of(texts[i]), &value), PARSE_OK);
        assert_string_equal(written(text, double_write(text, value)), texts[i]);
    }
    assert_string_equal(written(text, float_write(text, FLT_TRUE_MIN)), "1.4E-45");
    assert_string_equal(written(text, float_write(text, 50331648.0F)), "5.0331648E7");
    assert_string_equal(written(text, float_write(text, 871053120.0F)), "8.7105312E8");
}

/* Arbitrary bits, short decimals, and binary fractions, which is where ties and edges lie. */
static double any_double(Dice *dice, int round) {
    uint64_t bits = roll(dice);
    if (round < 60) return ldexp(1, round - 20);
    switch (round % 4) {
    case 0:
        return (double)(bits >> roll_below(dice, 64)) / EXACT_POWERS_OF_TEN[roll_below(dice, 20)];
    case 1: return ldexp((double)(bits >> 11), -roll_below(dice, 70));
    case 2: return ldexp((double)(bits >> (20 + roll_below(dice, 40))), -roll_below(dice, 40));
    default: return ldexp((double)(bits >> 11), roll_below(dice, 1900) - 1000);
    }
}

static void assert_same_digits(Shortest found, const char *scientific) {
    uint64_t digits = 0;
    for (const char *at = scientific; *at != 'e'; at++)
        if (is_digit(*at)) digits = digits * 10 + (uint64_t)(*at - '0');
    assert_int_equal(found.digits, digits);
}

static void text_reads_back_and_digits_are_shortest(void **state) {
    (void)state;
    Dice dice = {{2}};
    char text[NUMBER_TEXT_MAX];
    for (int i = 0; i < ROUNDS; i++) {
        double value = any_double(&dice, i);
        assert_true(strtod(written(text, double_write(text, value)), NULL) == value);
        assert_same_digits(double_shortest(value),
                           written(text, charconv_write_double(text, sizeof text, value)));
        float narrow = (float)fmin(value, FLT_MAX);
        assert_true(strtof(written(text, float_write(text, narrow)), NULL) == narrow);
    }
}

static void scanners_round_as_libc_does(void **state) {
    (void)state;
    Dice dice = {{3}};
    char text[2 * READ_PADDING] = "";
    for (int i = 0; i < ROUNDS; i++) {
        int whole = 1 + roll_below(&dice, 12), size = whole + 2 + roll_below(&dice, 12);
        for (int k = 0; k < size; k++)
            text[k] = k == whole ? '.' : (char)('0' + roll_below(&dice, 10));
        text[size] = '\0';
        double value = 0;
        float narrow = 0;
        assert_ptr_equal(double_scan(text, &value), size <= 20 ? text + size : NULL);
        if (size > 20) assert_int_equal(double_parse(str_of(text), &value), PARSE_OK);
        assert_true(value == strtod(text, NULL));
        if (!float_scan(text, &narrow))
            assert_int_equal(float_parse(str_of(text), &narrow), PARSE_OK);
        assert_true(narrow == strtof(text, NULL));
    }
}

static void doubles_read_as_in_java(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double value;
    } good[] = {{"+.5", 0.5},
                {"1.", 1},
                {"1.5f", 1.5},
                {"-2E+2d", -200},
                {"1e999", INFINITY},
                {"0.001e-999", 0},
                {"1e-99999999999999999999", 0}};
    double value;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_int_equal(double_parse(str_of(good[i].text), &value), PARSE_OK);
        assert_true(value == good[i].value);
    }
    static const char *const bad[] = {"", ".", "f", "1e", "e5", "--1", "nan", "inf", "1,5", "1 "};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(double_parse(str_of(bad[i]), &value), PARSE_MALFORMED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_agree_with_libc),
        cmocka_unit_test(bad_integers_are_told_from_large_ones),
        cmocka_unit_test(doubles_are_spelt_as_in_java),
        cmocka_unit_test(text_reads_back_and_digits_are_shortest),
        cmocka_unit_test(scanners_round_as_libc_does),
        cmocka_unit_test(doubles_read_as_in_java),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
