#include "format/field_text.h"

#include "base/text_support.h"
#include "column/value_text.h"

/* The value as it prints, or the error and its hint. */
static const char *outcome(Arena *arena, FieldReader reader, const char *field) {
    Column column = column_flat(arena, reader.type, 1);
    Str text = padded(arena, field);
    FieldStatus status = field_read(&reader, text, arena, &column, 0);
    if (status == FIELD_NULL) return "null";
    Error err;
    if (status != FIELD_OK) {
        field_error(&reader, status, "c", text, &err);
        return arena_printf(arena, "%s; %s", err.message, err.hint);
    }
    Buffer shown = {0};
    value_write(&shown, &column, 0);
    const char *copy = arena_cstr(arena, buffer_view(&shown));
    buffer_free(&shown);
    return copy;
}

static const Type MONEY_TYPE = {.kind = TYPE_DECIMAL, .precision = 5, .scale = 2};
static const Type NANOS_TYPE = {.kind = TYPE_TIMESTAMP, .precision = 9};

typedef struct {
    const Type *type;
    const char *field, *expected;
} Case;

static void fields_become_values(void **state) {
    static const Case cases[] = {
        {&INT_TYPE, " +7 ", "7"},
        {&INT_TYPE, " ", "null"},
        {&STRING_TYPE, " ", " "},
        {&BIGINT_TYPE, "-9223372036854775808", "-9223372036854775808"},
        {&DOUBLE_TYPE, "2.25e3", "2250.0"},
        {&FLOAT_TYPE, "35.8", "35.8"},
        {&DOUBLE_TYPE, "35,8", "35.8"},
        {&DOUBLE_TYPE, "0,125", "0.125"},
        {&DOUBLE_TYPE, "1234,567", "1234.567"},
        {&DOUBLE_TYPE, "1,234E+03", "1234.0"},
        {&DOUBLE_TYPE, "1,234.5", "1234.5"},
        {&DOUBLE_TYPE, "1.234,567", "1234.567"},
        {&DOUBLE_TYPE, "1\u00a0234,5", "1234.5"},
        {&DOUBLE_TYPE, "(6.75)", "-6.75"},
        {&DOUBLE_TYPE, "6.75-", "-6.75"},
        {&DOUBLE_TYPE, "\u22126.75", "-6.75"},
        {&INT_TYPE, "1.547.718", "1547718"},
        {&INT_TYPE, "12,34,567", "1234567"},
        {&INT_TYPE, "1'200", "1200"},
        {&INT_TYPE, "120.00", "120"},
        {&MONEY_TYPE, "-12.345", "-12.35"},
        {&BOOLEAN_TYPE, "No", "false"},
        {&BYTES_TYPE, "/0E=", "[-1, 65]"},
        {&DATE_TYPE, "2024-03-01T00:00:00", "2024-03-01"},
        {&TIME_TYPE, "10:11:12.9", "10:11:12"},
        {&NANOS_TYPE, "1969-12-31 23:59:59.123456789", "1969-12-31T23:59:59.123456789"},
        {&TIMESTAMP3_TYPE, "2024-03-01T10:00:00.25Z", "2024-03-01T18:00:00.250"},
        {&TIMESTAMP_LTZ3_TYPE, "2024-03-01 10:00:00", "2024-03-01T02:00:00Z"},
        {&TIMESTAMP_LTZ3_TYPE, "2024-03-01 10:00:00-01:00", "2024-03-01T11:00:00Z"},
    };
    ValueRules rules = {.zone = zone_load(*state, "Asia/Shanghai")};
    for (const Case *at = cases; at < cases + COUNT_OF(cases); at++)
        assert_string_equal(outcome(*state, field_reader(at->type, &rules), at->field),
                            at->expected);
}

static void failures_say_what_to_declare(void **state) {
    static const Case cases[] = {
        {&INT_TYPE, "3000000000", "'3000000000' overflows INT; declare `c` as BIGINT"},
        {&INT_TYPE, "1.9", "as DOUBLE or DECIMAL"},
        {&MONEY_TYPE, "1000", OVERFLOW_HINT},
        {&DOUBLE_TYPE, "1,234", "is ambiguous as DOUBLE"},
        {&INT_TYPE, "1.000", "is ambiguous as INT"},
        {&INT_TYPE, "1,5", "as DOUBLE or DECIMAL"},
        {&DOUBLE_TYPE, "1,23,4", "cannot be read as DOUBLE"},
        {&DOUBLE_TYPE, "1.2.3", "cannot be read as DOUBLE"},
        {&DOUBLE_TYPE, "1,234,56", "cannot be read as DOUBLE"},
        {&DOUBLE_TYPE, "1,234 567", "cannot be read as DOUBLE"},
        {&DOUBLE_TYPE, "12 34", "cannot be read as DOUBLE"},
        {&DOUBLE_TYPE, "-5-", "cannot be read as DOUBLE"},
        {&DOUBLE_TYPE, ",", "cannot be read as DOUBLE"},
        {&DOUBLE_TYPE, "$5", "currency sign"},
        {&DOUBLE_TYPE, "N/A", "missing value"},
        {&DATE_TYPE, "45366", "serial number"},
        {&BOOLEAN_TYPE, "maybe", "true or false"},
        {&BYTES_TYPE, "Q", "Base64"},
        {&DATE_TYPE, "01/02/2024", "TO_DATE(`c`, 'dd/MM/yyyy')"},
        {&DATE_TYPE, "2024-03-01 10:00:00", "as TIMESTAMP(3)"},
        {&TIMESTAMP3_TYPE, "1709201472", "TO_TIMESTAMP_LTZ(`c`, 0)"},
        {&TIMESTAMP3_TYPE, "1709201472000000", "TO_TIMESTAMP_LTZ(`c` / 1000, 3)"},
    };
    ValueRules rules = {.zone = zone_load(*state, "UTC")};
    for (const Case *at = cases; at < cases + COUNT_OF(cases); at++) {
        const char *found = outcome(*state, field_reader(at->type, &rules), at->field);
        if (!strstr(found, at->expected)) fail_msg("%s", found);
    }
}

static void commas_and_wrapping_are_asked_for(void **state) {
    FieldReader reader = field_reader(&MONEY_TYPE, &(ValueRules){.wrap_overflow = true});
    field_reader_spell(&reader, (SpellingOptions){.decimal_mark = DECIMAL_COMMA},
                       (SpellingClues){0}, "");
    assert_string_equal(outcome(*state, reader, "-6,75"), "-6.75");
    assert_string_equal(outcome(*state, reader, "1000"), "null");
    assert_string_equal(outcome(*state, reader, "1,234"), "1.23");
    assert_string_equal(outcome(*state, reader, "1.234"), "null");
}

static void values_are_written_as_flink_writes_them(void **state) {
    static const Case cases[] = {
        {&BOOLEAN_TYPE, "1", "true"},
        {&MONEY_TYPE, "100", "1E+2"},
        {&DATE_TYPE, "1 Mar 2024", "2024-03-01"},
        {&TIME_TYPE, "7:08", "07:08:00"},
        {&NANOS_TYPE, "2024-03-01T07:08:00.000120", "2024-03-01 07:08:00.00012"},
        {&TIMESTAMP_LTZ3_TYPE, "2024-03-01T07:08:00.500Z", "2024-03-01 07:08:00.5Z"},
    };
    ValueRules rules = {.zone = zone_load(*state, "UTC")};
    for (const Case *at = cases; at < cases + COUNT_OF(cases); at++) {
        Column column = column_flat(*state, at->type, 1);
        FieldReader reader = field_reader(at->type, &rules);
        assert_int_equal(field_read(&reader, padded(*state, at->field), *state, &column, 0),
                         FIELD_OK);
        FieldWriter writer = field_writer(at->type, (FieldStyle){0});
        char text[FIELD_TEXT_MAX];
        assert_string_equal(written(text, writer.write(&writer, text, &column, 0)), at->expected);
    }
}

static void base64_reads_back(void **state) {
    Dice dice = {{1}};
    char bytes[40], text[64];
    for (size_t size = 0; size < sizeof bytes; bytes[size++] = (char)roll(&dice)) {
        Str read;
        assert_ptr_equal(base64_write(text, (Str){bytes, size}), text + base64_size(size));
        assert_true(base64_parse(*state, (Str){text, base64_size(size)}, &read));
        assert_true(str_equal(read, (Str){bytes, size}));
    }
    assert_string_equal(written(text, base64_write(text, STR("AB"))), "QUI=");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(fields_become_values),
        ARENA_TEST(failures_say_what_to_declare),
        ARENA_TEST(commas_and_wrapping_are_asked_for),
        ARENA_TEST(values_are_written_as_flink_writes_them),
        ARENA_TEST(base64_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
