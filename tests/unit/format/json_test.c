/* The decoder against Jansson, on generated and mutated documents, in every build of its scanners.
 */
#include "column/value_text.h"
#include "format/json/config.h"
#include "format/json/json.h"
#include "format/json/node.h"
#include "format/text_input.h"

#include <inttypes.h>
#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistr.h>

#include <cmocka.h>

static const ValueRules rules = {0};
static const Origin origin = {"a.json", "line"};

typedef struct {
    unsigned seed;
    Arena arena;
    Buffer text, got, expected;
} Fixture;

static int set_up(void **state) {
    *state = NEW(Fixture);
    return 0;
}

static int tear_down(void **state) {
    Fixture *f = *state;
    arena_free(&f->arena);
    buffer_free(&f->text);
    buffer_free(&f->got);
    buffer_free(&f->expected);
    free(f);
    return 0;
}

static size_t below(Fixture *f, size_t bound) {
    return (size_t)rand_r(&f->seed) % bound;
}

#define PICK(f, array) ((array)[below((f), COUNT_OF(array))])

static const char *const NAMES[] = {
    "a",
    "ab",
    "id",
    "seven77",
    "eight888",
    "fifteen_letters",
    "sixteen__letters",
    "名",
    "q\"",
    "the_same_start_1_and_the_same_end",
    "the_same_start_2_and_the_same_end",
};

static const Type *random_type(Fixture *f, size_t depth);

static const Type *random_row(Fixture *f, size_t depth) {
    Field fields[COUNT_OF(NAMES)];
    size_t count = 0;
    size_t rarity = 1 + below(f, 4);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (!i || !below(f, rarity)) fields[count++] = (Field){NAMES[i], random_type(f, depth + 1)};
    return type_row(&f->arena, fields, count);
}

static const Type *random_type(Fixture *f, size_t depth) {
    switch (below(f, depth < 3 ? 9 : 6)) {
    case 0: return &BOOLEAN_TYPE;
    case 1: return &DOUBLE_TYPE;
    case 2:
    case 3: return &BIGINT_TYPE;
    case 6: return type_array(&f->arena, random_type(f, depth + 1));
    case 7: return type_map(&f->arena, &STRING_TYPE, random_type(f, depth + 1));
    case 8: return random_row(f, depth);
    default: return &STRING_TYPE;
    }
}

static void add_punctuation(Fixture *f, char mark) {
    static const char *const gaps[] = {
        " ", "  ", "\t", "\r",
        "                                                                      "};
    if (!below(f, 8)) buffer_add_cstr(&f->text, PICK(f, gaps));
    buffer_add_char(&f->text, mark);
    if (!below(f, 8)) buffer_add_cstr(&f->text, PICK(f, gaps));
}

static void add_string(Fixture *f) {
    static const char *const rare[] = {"\\\"",    "\\\\",           "\\\\\\\"", "\\/", "\\n",
                                       "\\u00e9", "\\uD83D\\ude00", "é",        "水",  "😀"};
    static const char *const common[] = {"x", " ", "0", "{", "]", ":", ",", "plain text"};
    buffer_add_char(&f->text, '"');
    bool is_plain = below(f, 4);
    for (size_t left = below(f, below(f, 4) ? 4 : 60); left > 0; left--)
        buffer_add_cstr(&f->text, is_plain || below(f, 2) ? PICK(f, common) : PICK(f, rare));
    buffer_add_char(&f->text, '"');
}

static void add_key(Fixture *f, const char *name) {
    buffer_add_char(&f->text, '"');
    bool escapes_one = !below(f, 30);
    for (; *name; name++) {
        bool is_escaped = *name == '"' || (escapes_one && !name[1] && (uint8_t)*name < 0x80);
        buffer_printf(&f->text, is_escaped ? "\\u%04x" : "%c", *name);
    }
    buffer_add_char(&f->text, '"');
    add_punctuation(f, ':');
}

static void add_value(Fixture *f, const Type *type);

static void add_member(Fixture *f, const Type *type) {
    static const char *const unknown[] = {
        "", "A", "abc", "seven777", "fifteen_letter", "the_same_start_3_and_the_same_end"};
    if (type->kind == TYPE_ARRAY) {
        add_value(f, type->fields[0].type);
    } else if (type->kind == TYPE_MAP) {
        add_key(f, PICK(f, NAMES));
        add_value(f, type->fields[1].type);
    } else if (below(f, 5)) {
        const Field *field = &type->fields[below(f, type->field_count)];
        add_key(f, field->name);
        add_value(f, field->type);
    } else {
        add_key(f, PICK(f, unknown));
        add_value(f, random_type(f, 2));
    }
}

static void add_container(Fixture *f, const Type *type) {
    bool is_array = type->kind == TYPE_ARRAY;
    buffer_add_char(&f->text, is_array ? '[' : '{');
    for (size_t left = below(f, 7); left > 0; left--) {
        add_member(f, type);
        if (left > 1) add_punctuation(f, ',');
    }
    add_punctuation(f, is_array ? ']' : '}');
}

static void add_value(Fixture *f, const Type *type) {
    static const char *const integers[] = {
        "0", "-0", "7", "10", "-12345678", "123456789012", "-9223372036854775808"};
    static const char *const doubles[] = {"0.0",
                                          "-0.5",
                                          "10.01",
                                          "0.123456",
                                          "123456.7",
                                          "1234567.8",
                                          "12",
                                          "1e3",
                                          "2.5E-7",
                                          "0e+1",
                                          "0.1234567890123456789012"};
    if (!below(f, 10)) {
        buffer_add_cstr(&f->text, "null");
    } else if (type_is_nested(type)) {
        add_container(f, type);
    } else if (type_is_text(type)) {
        add_string(f);
    } else if (type->kind == TYPE_BOOLEAN) {
        buffer_add_cstr(&f->text, below(f, 2) ? "true" : "false");
    } else {
        buffer_add_cstr(&f->text, type->kind == TYPE_DOUBLE ? PICK(f, doubles) : PICK(f, integers));
    }
}

static Str random_document(Fixture *f, const Type *row) {
    f->text.size = 0;
    add_container(f, row);
    return arena_str(&f->arena, str_trim(buffer_view(&f->text)));
}

static void assert_same(const Column *column, size_t row, json_t *json) {
    assert_int_equal(column_is_valid(column, row), json && !json_is_null(json));
    if (!column_is_valid(column, row)) return;
    const Type *type = column->type;
    if (type->kind == TYPE_ROW) {
        for (size_t i = 0; i < type->field_count; i++)
            assert_same(&column->children[i], row, json_object_get(json, type->fields[i].name));
    } else if (type->kind == TYPE_ARRAY) {
        Range range = COLUMN_VALUES(Range, column)[row];
        assert_int_equal(range.count, json_array_size(json));
        for (size_t i = 0; i < range.count; i++)
            assert_same(column->children, range.start + i, json_array_get(json, i));
    } else if (type->kind == TYPE_MAP) {
        Range range = COLUMN_VALUES(Range, column)[row];
        assert_int_equal(range.count, json_object_size(json));
        for (size_t i = range.start; i < range.start + range.count; i++) {
            Str key = COLUMN_VALUES(Str, column->children)[i];
            assert_same(&column->children[1], i, json_object_getn(json, key.data, key.size));
        }
    } else if (type_is_text(type)) {
        Str expected = {json_string_value(json), json_string_length(json)};
        assert_true(str_equal(COLUMN_VALUES(Str, column)[row], expected));
    } else if (type->kind == TYPE_BOOLEAN) {
        assert_int_equal(COLUMN_VALUES(int8_t, column)[row], json_is_true(json));
    } else if (type->kind == TYPE_DOUBLE) {
        assert_true(COLUMN_VALUES(double, column)[row] == json_number_value(json));
    } else {
        assert_int_equal(COLUMN_VALUES(int64_t, column)[row], json_integer_value(json));
    }
}

static FormatSpec spec_of(const Type *row, const JsonConfig *config) {
    return (FormatSpec){&json_format,    config,       row,
                        .rules = &rules, .table = "t", .prefix = "json."};
}

static void check_round_trip(Fixture *f, const Column *column) {
    static const JsonConfig config = {.null_key_literal = "null"};
    FormatSpec spec = spec_of(column->type, &config);
    Encoder *encoder =
        (below(f, 2) ? json_format.open_encoder : json_build_encoder_baseline)(&spec);
    Batch batch = {
        .rows = 1, .column_count = column->type->field_count, .columns = column->children};
    Buffer out = {0};
    Error err;
    assert_int_equal(encoder->write(encoder, &batch, (Encoded){.bytes = &out}, &err), OK);
    json_t *json = json_loadb(out.data, out.size, 0, NULL);
    assert_non_null(json);
    assert_same(column, 0, json);
    json_decref(json);
    buffer_free(&out);
    encoder->close(encoder);
}

/* Jansson refuses a few things that are well formed, or that Flink lets pass. */
static bool is_jansson_stricter(const json_error_t *error) {
    return json_error_code(error) == json_error_numeric_overflow ||
           json_error_code(error) == json_error_invalid_utf8 ||
           json_error_code(error) == json_error_null_byte_in_key ||
           strstr(error->text, "control character") || strstr(error->text, "invalid Unicode");
}

/* Changes or removes one byte, but not the first. */
static Str mutate(Fixture *f, Str original, bool with_newlines) {
    static const char bytes[] = "{}[]:,\"\\ 0019-+.eEutnx\n\n\n";
    char *text = arena_copy(&f->arena, original.data, original.size);
    size_t size = original.size;
    size_t at = 1 + below(f, size - 1);
    if (below(f, 3)) {
        text[at] = bytes[below(f, with_newlines ? strlen(bytes) : strcspn(bytes, "\n"))];
    } else {
        memmove(text + at, text + at + 1, --size - at);
    }
    return (Str){text, size};
}

static void check_mutation(Fixture *f, JsonReader *reader, Str original) {
    Str mutated = mutate(f, original, false);
    const char *text = mutated.data;
    size_t size = mutated.size;
    json_error_t error;
    json_t *json = json_loadb(text, size, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &error);
    JsonScan scan = json_reader_scan(reader, (Str){text, size}, false);
    if ((json || !is_jansson_stricter(&error)) && !json != (scan.problem != NULL))
        fail_msg("%.*s: %s", (int)size, text, json ? scan.problem : error.text);
    if (json) assert_int_equal(scan.end, error.position);
    json_decref(json);
}

static void check_document(Fixture *f, JsonReader *reader, const Type *row, bool cuts) {
    Record record = {&origin, 1, random_document(f, row)};
    for (size_t size = 1; cuts && size < record.bytes.size; size++) {
        JsonScan scan = json_reader_scan(reader, (Str){record.bytes.data, size}, true);
        assert_true(scan.is_cut_short && scan.end == size);
    }
    for (int i = 0; i < 20; i++) check_mutation(f, reader, record.bytes);
    JsonScan scan = json_reader_scan(reader, record.bytes, true);
    assert_null(scan.problem);
    assert_int_equal(scan.end, record.bytes.size);
    Column column = column_builder(&f->arena, row, NULL, 1);
    Error err;
    assert_int_equal(json_reader_store(reader, &record, &f->arena, &column, 0, &err), OK);
    json_t *json = json_loadb(record.bytes.data, record.bytes.size, 0, NULL);
    assert_same(&column, 0, json);
    json_decref(json);
    check_round_trip(f, &column);
}

/* Returns how many lines the fast way gave. Each must be right, and none may be broken. */
static size_t check_lines(Fixture *f, JsonReader *reader, const Type *row) {
    Buffer lines = {0};
    for (size_t least = below(f, 9000); lines.size <= least;) {
        buffer_add(&lines, random_document(f, row));
        buffer_add(&lines, below(f, 4) ? STR("\n") : STR("\r\n"));
    }
    bool is_intact = below(f, 4) == 0;
    Str rest = is_intact ? buffer_view(&lines) : mutate(f, buffer_view(&lines), true);
    json_reader_begin_lines(reader, rest);
    size_t count = 0;
    for (JsonLine line; (line = json_reader_scan_line(reader)).line_size; count++) {
        assert_ptr_equal(memchr(rest.data, '\n', rest.size), rest.data + line.line_size - 1);
        json_error_t error;
        json_t *json = json_loadb(rest.data, line.line_size, JSON_ALLOW_NUL, &error);
        assert_true(json || is_jansson_stricter(&error));
        if (is_intact) {
            Record record = {&origin, 1, {rest.data, line.object_size}};
            Column column = column_builder(&f->arena, row, NULL, 1);
            Error err;
            assert_int_equal(json_reader_store(reader, &record, &f->arena, &column, 0, &err), OK);
            assert_same(&column, 0, json);
        }
        json_decref(json);
        rest = str_from(rest, line.line_size);
    }
    buffer_free(&lines);
    return count;
}

static void check_against_jansson(Fixture *f, JsonIndexer *indexer,
                                  __typeof__(json_walk_baseline) *walk) {
    size_t fast_lines = 0;
    for (int round = 0; round < 200; round++) {
        arena_reset(&f->arena);
        FormatSpec spec = spec_of(random_row(f, 0), &(JsonConfig){0});
        BadRecords bad = bad_records_open(&spec, NULL, false);
        JsonReader *reader = json_reader_open(&bad, NULL, false);
        reader->index_text = indexer;
        reader->walk_object = walk;
        for (int i = 0; i < 8; i++) check_document(f, reader, spec.row, i == 0);
        for (int i = 0; i < 8; i++) fast_lines += check_lines(f, reader, spec.row);
        json_reader_close(reader);
        bad_records_close(&bad);
    }
    assert_true(fast_lines > 1000);
}

static void baseline_agrees_with_jansson(void **state) {
    check_against_jansson(*state, json_index_baseline, json_walk_baseline);
}

static void avx2_agrees_with_jansson(void **state) {
    ((Fixture *)*state)->seed = 1;
    check_against_jansson(*state, SIMD_PICK(json_index), SIMD_PICK(json_walk));
}

static void widest_agrees_with_jansson(void **state) {
    ((Fixture *)*state)->seed = 2;
    check_against_jansson(*state, json_pick_indexer(), SIMD_PICK(json_walk));
}

static void note_report(void *context, ReportLevel level, const char *message) {
    (void)level;
    if (strstr(message, "so far")) buffer_add_cstr(context, "! ");
}

static Decoder *open_ids(Fixture *f, bool ignore, const Reporter *reporter) {
    JsonConfig config = {.ignore_parse_errors = ignore};
    FormatSpec spec = spec_of(type_row(&f->arena, &(Field){"id", &INT_TYPE}, 1), &config);
    return json_format.open_decoder(&spec, NULL, reporter);
}

static void add_rows(Fixture *f, const Decoded *rows) {
    for (size_t row = 0; row < rows->rows; row++) {
        value_write(&f->got, rows->columns, row);
        buffer_printf(&f->got, "@%" PRId64 " ", rows->positions[row]);
    }
}

/* Reads a row at a time, each with a new decoder that resumes from the last, while only `cut` bytes
 * have arrived, and then the rest. Gives "id@line" for a row, and "!" for a skipped record. */
static const char *read_cut_file(Fixture *f, const char *text, size_t cut, bool ignore) {
    f->got.size = f->text.size = 0;
    Reporter reporter = {.emit = note_report, .context = &f->got};
    Str whole = arena_str(&f->arena, str_of(text));
    FileInput in = {&origin, {whole.data, cut}, 1, false};
    for (Status status = OK; status == OK && (in.bytes.size || !in.at_end);) {
        Decoder *decoder = open_ids(f, ignore, &reporter);
        decoder->begin_file(decoder, buffer_view(&f->text));
        size_t size = in.bytes.size;
        Decoded rows = {0};
        Error err;
        if (size) status = decoder->read_file(decoder, &in, 1, &f->arena, &rows, &err);
        add_rows(f, &rows);
        if (status != OK) buffer_add_cstr(&f->got, err.message);
        f->text.size = 0;
        decoder->save_file(decoder, &f->text);
        decoder->close(decoder);
        if (in.bytes.size < size || status != OK) continue;
        assert_false(in.at_end);
        in.bytes.size = (size_t)(whole.data + whole.size - in.bytes.data);
        in.at_end = true;
    }
    return buffer_cstr(&f->got);
}

static void files_read_alike_wherever_they_are_cut(void **state) {
    static const struct {
        const char *text;
        bool ignore;
        const char *expected; /* The start of it, if there is an error. */
    } cases[] = {
        {"\xef\xbb\xbf{\"id\":1}\r\n\r\n  \n {\"id\":2}", false, "1@1 2@4 "},
        {"{\"id\":1}{\"id\":2}, {\"id\":3} text\n{\"id\":4}\n", false, "1@1 2@1 3@1 4@2 "},
        {"[{\"id\":1},{}]\n[]\n[{\"id\":2}]", false, "1@1 null@1 2@3 "},
        {"[\n  {\n    \"id\": 1\n  },\n  {\n    \"id\": 2\n  }\n]\n", false, "1@2 2@5 "},
        {"[\n  {\n    \"id\": 1\n  },\n  {\n    \"id\": 2\n  }\n]\n", true, "1@2 2@5 "},
        {"{\"a\":1,\n \"id\":1}\n{\"id\":2}\n", false, "1@1 2@3 "},
        {"{\"id\":\n{\"id\":2}\n}\n{\n{\"id\":3}\n", true, "! 2@2 ! ! 3@5 "},
        {"[{\"id\":1},\n{\"id\":2}\n{\"id\":3}\n[oops\n{\"id\":4", true, "1@1 2@2 ! 3@3 ! ! "},
        {"{\"id\":\"x\n{\"id\":2}\n", true, "! 2@2 "},
        {"{\"id\":1}\n{\n  \"a\": [\n    {\"id\":2},\n    {\n", true, "1@1 ! "},
        {"{\"id\":1}\n{\"id\":2\n{\"id\":3}\n", false,
         "1@1 a.json line 2: invalid JSON: the object is not closed"},
        {"{\n \"id\": 1\n \"b\": 2\n}\n", false,
         "a.json line 3: invalid JSON: a comma is missing, at '\"b\": 2'"},
        {"{\"z\":[tru],\"id\":1}\n", false, "a.json line 1: invalid JSON: text that is not"},
        {"\n[{\"id\":1}", false, "1@2 a.json line 2: invalid JSON: the array is not closed"},
        {"[", false, "a.json line 1: invalid JSON: the array is not closed"},
        {"\xff\xfe{", false, "a.json is encoded in UTF-16"},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t cut = 0; cut <= strlen(cases[i].text); cut++) {
            const char *got = read_cut_file(f, cases[i].text, cut, cases[i].ignore);
            Str expected = str_of(cases[i].expected);
            bool fails = strstr(cases[i].expected, "a.json");
            if (!(fails ? str_starts_with : str_equal)(str_of(got), expected))
                fail_msg("case %zu cut at %zu: %s", i, cut, got);
        }
    }
}

static void messages_give_any_number_of_rows(void **state) {
    Fixture *f = *state;
    const char *texts[] = {"{\n\"id\":\n1}\n", NULL, "", " ", "[{\"id\":2},{\"id\":3},{},{},{},{}]",
                           "[{\"id\":4},oops]"};
    Str messages[COUNT_OF(texts)] = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i]) messages[i] = arena_str(&f->arena, str_of(texts[i]));
    MessageInput in = {&(Origin){"topic t", "offset"}, messages,
                       (int64_t[]){10, 11, 12, 13, 14, 15}, COUNT_OF(texts)};
    Decoder *decoder = open_ids(f, false, NULL);
    Decoded rows;
    Error err;
    assert_int_equal(decoder->read_messages(decoder, &in, &f->arena, &rows, &err), ERR_DATA);
    assert_non_null(strstr(err.message, "topic t offset 15: invalid JSON"));
    add_rows(f, &rows);
    assert_string_equal(buffer_cstr(&f->got), "1@0 2@4 3@4 null@4 null@4 null@4 null@4 ");
    decoder->close(decoder);
}

static const char *read_nested(Fixture *f, size_t depth) {
    f->expected.size = 0;
    buffer_add_cstr(&f->expected, "{\"id\":1,\"z\":");
    for (size_t i = 0; i < 2 * (depth - 1); i++)
        buffer_add_char(&f->expected, i < depth - 1 ? '[' : ']');
    buffer_add_char(&f->expected, '}');
    return read_cut_file(f, buffer_cstr(&f->expected), 0, false);
}

static void nesting_has_a_limit(void **state) {
    assert_string_equal(read_nested(*state, JSON_MAX_DEPTH), "1@1 ");
    assert_non_null(strstr(read_nested(*state, JSON_MAX_DEPTH + 1), "deeper than 1000"));
}

static void utf8_check_agrees_with_libunistring(void **state) {
    static const char *const good[] = {"a",  "0123456789", "é", "水",
                                       "한", "ก",          "😀", "\xf4\x8f\xbf\xbf"};
    static const char *const bad[] = {"\x80",
                                      "\xc0\x80",
                                      "\xc3",
                                      "\xe6\xb0",
                                      "\xed\xa0\x80",
                                      "\xe0\x80\x80",
                                      "\xff",
                                      "\xf0\x8f\x80\x80",
                                      "\xf4\x90\x80\x80",
                                      "\xf5\x80\x80\x80",
                                      "\xf0\x9f\x98",
                                      "\xc1\xbf"};
    Fixture *f = *state;
    for (int round = 0; round < 20000; round++) {
        f->text.size = 0;
        size_t kinds = 1 + below(f, COUNT_OF(good));
        size_t most = round % 4 ? 30 : 400;
        for (size_t left = below(f, most); left > 0; left--)
            buffer_add_cstr(&f->text, below(f, most) ? good[below(f, kinds)] : PICK(f, bad));
        Str text = {buffer_cstr(&f->text), f->text.size - below(f, MIN(f->text.size, 2) + 1)};
        assert_int_equal(text_is_utf8(text), !u8_check((const uint8_t *)text.data, text.size));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(baseline_agrees_with_jansson),        TEST(avx2_agrees_with_jansson),
        TEST(widest_agrees_with_jansson),          TEST(files_read_alike_wherever_they_are_cut),
        TEST(messages_give_any_number_of_rows),    TEST(nesting_has_a_limit),
        TEST(utf8_check_agrees_with_libunistring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
