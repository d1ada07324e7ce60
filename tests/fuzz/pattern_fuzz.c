/* Date patterns; the text of dates, numbers and intervals; and the patterns of LIKE, SIMILAR TO,
 * PRINTF and Java's regular expressions. */
#include "calls.h"
#include "column/value_text.h"
#include "format/field_text.h"
#include "function/cast.h"
#include "tables.h"

#define TIME_TEXT "2024-03-31 02:30:00.123"

static const struct {
    CallForm form;
    const char *seed;
} CALLS[] = {
    {"TO_TIMESTAMP,$1,$2", TIME_TEXT "\nyyyy-MM-dd HH:mm:ss[.SSS]"},
    {"TO_TIMESTAMP,$1,$2", "Sunday 31 March 24 2 o'clock PM\nEEEE d MMMM uu h 'o''clock' a"},
    {"TO_TIMESTAMP_LTZ,$1,$2,$3", "20240331T0230+02:00\nyyyyMMdd'T'HHmmXXX\nAmerica/New_York"},
    {"TO_DATE,$1,$2", "2024-091\nyyyy-DDD"},
    {"UNIX_TIMESTAMP,$1,$2", "Sun, 31 Feb 2024 25:30 PST\nEEE, dd MMM yyyy HH:mm z"},
    {"DATE_FORMAT,@,$2", "\nG YYYY-ww-e QQQ LLL W F k K n N A VV zzzz O xxx Z\n\1\2\3\4\5\1"},
    {"DATE_FORMAT,$1,$2", TIME_TEXT "\nyy/M/d u S"},
    {"FROM_UNIXTIME,#,$2", "\nyyyy-MM-dd'T'HH:mm:ssXX\n\1\2\3\4"},
    {"CONVERT_TZ,$1,$2,$3", "2024-03-31 02:30:00\nGMT+05:30\nEurope/London"},
    {"TO_TIMESTAMP,$1", TIME_TEXT},
    {"TO_DATE,$1", "2024-3-1"},
    {"LIKE,$1,$2", "a水c%d\n%a_c\\%%"},
    {"LIKE,$1,$2,$3", "a_c\n%!_c\n!"},
    {"SIMILAR TO,$1,$2,$3", "ab1_\n(a|b)+[[:DIGIT:]x-z^y]{1,2}!_%\n!"},
    {"REGEXP_REPLACE,$1,$2,$3", "aé 12\n(?iU)(?<n>\\p{IsLatin}+)\\h[\\d&&[^2]]\n$1${n}\\$"},
    {"REGEXP_EXTRACT_ALL,$1,$2,#", "a.b\n(\\Q.\\E|\\u0061|\\0142)(?x: #)"},
    {"STR_TO_MAP,$1,$2,$3", "a=1,b\n,\n="},
    {"PRINTF,$2,$1,#,@", "text\n%-5.2s %2$,08d %<x %% %n %1$S\n\1\2"},
    {"FROM_BASE64,$1", "YWI="},
    {"ENCODE,$1,$2", "é水\nUTF-16"},
};

static const char *const VALUE_SEEDS[] = {"-1.5e3",
                                          "(1,234.50)",
                                          "12 345,6",
                                          "0x1p3f",
                                          "yes",
                                          "2024-03-31T02:30:00.123+05:30",
                                          "March 1, 2024 3:04 PM",
                                          "31.12.2024",
                                          "12/31/24",
                                          "23:59:60.5Z",
                                          "-3 04:05:06.7",
                                          "+1-11"};

/* What a type is written as reads back as the same value. */
static void check_field(Arena *arena, const Type *type, Str text, SpellingOptions spelling) {
    FieldReader reader = field_reader(type, sample_rules());
    field_reader_spell(&reader, spelling, (SpellingClues){0}, "csv.");
    Column values = column_flat(arena, type, 2);
    FieldStatus status = field_read(&reader, text, arena, &values, 0);
    if (status == FIELD_NULL) return;
    if (status != FIELD_OK) {
        Error err = {0};
        expect_described(field_error(&reader, status, "c", text, &err), &err);
        return;
    }
    FieldWriter writer = field_writer(type, (FieldStyle){0});
    if (!writer.write) return;
    char *written = arena_alloc(arena, FIELD_TEXT_MAX);
    Str again = {written, (size_t)(writer.write(&writer, written, &values, 0) - written)};
    reader = field_reader(type, sample_rules());
    if (field_read(&reader, again, arena, &values, 1) != FIELD_OK ||
        column_compare(&values, 0, &values, 1))
        fuzz_fail("the %s %.*s does not read back", type_name(type).text, STR_ARGS(again));
}

static void check_cast(Arena *arena, const Type *type, Str text) {
    if (!cast_is_possible(&STRING_TYPE, type)) return;
    Column from = {&STRING_TYPE, 1, .values = &text}, value;
    Error err = {0};
    Status status =
        cast_column(arena, &from, NULL, type, CAST_EXPLICIT, sample_rules(), &value, &err);
    expect_described(status, &err);
    Buffer written = {0};
    if (status == OK) value_write_sql(&written, &value, 0, sample_rules()->zone);
    buffer_free(&written);
}

static void check_values(Arena *arena, Str input) {
    size_t choice = take_choice(&input, 9);
    SpellingOptions spelling = {(DecimalMark)(choice % 3), (DateOrder)(choice / 3)};
    const Type *const types[] = {&BOOLEAN_TYPE,
                                 &TINYINT_TYPE,
                                 &BIGINT_TYPE,
                                 &FLOAT_TYPE,
                                 &DOUBLE_TYPE,
                                 type_decimal(arena, 5, 2),
                                 type_decimal(arena, 38, 19),
                                 &BYTES_TYPE,
                                 &DATE_TYPE,
                                 type_sized(arena, TYPE_TIME, 3),
                                 type_sized(arena, TYPE_TIMESTAMP, 9),
                                 &TIMESTAMP_LTZ3_TYPE,
                                 &INTERVAL_MONTHS_TYPE,
                                 &INTERVAL_MILLIS_TYPE};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        check_field(arena, types[i], input, spelling);
        check_cast(arena, types[i], input);
    }
}

/* PRINTF pads to as much as 64 MB, which is right and takes a second. */
static bool asks_for_great_width(CallForm form, Str input) {
    size_t digits = 0;
    for (size_t i = 0; i < input.size && digits < 6; i++)
        digits = is_digit(input.data[i]) ? digits + 1 : 0;
    return digits == 6 && str_starts_with(str_of(form), STR("PRINTF"));
}

/* As in Flink, a constant pattern with no _ takes backslashes literally, and one in a column not.
 */
static bool differs_when_constant(CallForm form, Str input) {
    take_until(&input, STR("\n"));
    Str pattern = take_until(&input, STR("\n"));
    return strcmp(form, "LIKE,$1,$2") == 0 && memchr(pattern.data, '\\', pattern.size) &&
           !memchr(pattern.data, '_', pattern.size);
}

static void run(Arena *arena, Str input) {
    size_t call = take_choice(&input, COUNT_OF(CALLS) + 1);
    if (call == COUNT_OF(CALLS)) {
        check_values(arena, input);
    } else if (!asks_for_great_width(CALLS[call].form, input) &&
               !differs_when_constant(CALLS[call].form, input)) {
        check_call(arena, CALLS[call].form, input);
    }
}

static void fill(Corpus *corpus) {
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        ADD_SEED(corpus, CHOICES(i), str_of(CALLS[i].seed));
    for (size_t i = 0; i < COUNT_OF(VALUE_SEEDS); i++)
        ADD_SEED(corpus, CHOICES(COUNT_OF(CALLS), i), str_of(VALUE_SEEDS[i]));
    add_words(corpus,
              "yyyy yyyyyyyyyy MMMMM SSSSSSSSS XXXXX [] '' 999999999 2147483648 +18:00 UTC "
              "9223372036854775807 e-999999999 NaN Infinity December AM BC \\p{javaLowerCase} "
              "\\P{InGreek} \\x{10ffff} \\k<n> \\R (?<= (?- && [^ {2,} [:ALPHA:] %e %.9f %3$tY 水");
}

const FuzzTarget fuzz_target = {run, fill, 30000};
