/* Many lines at once, by shape and by column, against the same lines one at a time. */
#include "column/value_text.h"
#include "format/json/config.h"
#include "format/json/json.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const ValueRules rules = {0};
static const Origin origin = {"a.json", "line"};

typedef struct {
    unsigned seed;
    Arena arena;
    Buffer text;
    LIST(Str) lines;
} Fixture;

static size_t below(Fixture *f, size_t bound) {
    return (size_t)rand_r(&f->seed) % bound;
}

#define PICK(f, array) ((array)[below((f), COUNT_OF(array))])

#define LONG_KEY "a_key_that_is_longer_than_one_vector_of_bytes"

/* Each of %i, %s, %t and %a stands for a value that changes from line to line. */
static const char *const SHAPES[] = {
    "{\"n\":%i,\"s\":%s,\"t\":%t}",
    "{\"t\":%t,\"s\":%s,\"n\":%i}",
    "{\"n\": %i, \"r\": {\"n\": %i, \"s\": %s}, \"a\": %a}",
    "{\"r\":{\"n\":%i},\"r\":{\"s\":%s},\"n\":%i,\"n\":%i}",
    "{\"a\":%a,\"r\":{\"a\":%a,\"r\":{},\"s\":%s},\"other\":[{\"n\":%i}],\"d\":%i}",
    "{\"r\":null,\"other\":{\"n\":%i,\"r\":{\"s\":%s}},\"b\":true}",
    "{\"" LONG_KEY "\":%i,\"" LONG_KEY "2\":%i,\"b\":false}\r",
    ("{\"" LONG_KEY LONG_KEY "\":%i,\"\\u006e\":%i}"),
    "{\"m\":{%s:%i},\"s\":{\"n\":%a}}",
    "{ }",
};

static const char *value_for(Fixture *f, char kind) {
    static const char *const integers[] = {"0",  "7",    "12345678", "123456789",
                                           "-5", "null", "1.5",      "\"12\""};
    static const char *const strings[] = {"\"\"",
                                          "\"x\"",
                                          "\"{[:,\"",
                                          "\"é\"",
                                          "\"\\\"\\\\\"",
                                          "\"thirty-two bytes, to the letter.\"",
                                          "\"past the first vector comes this: \\n\""};
    static const char *const times[] = {"\"2024-02-29 10:11:12.345\"",
                                        "\"2024-02-29 10:11:59.999\"",
                                        "\"2024-02-29 10:12:00.000\"",
                                        "\"2024-02-29 10:11:12\"",
                                        "\"1969-12-31T23:59:01.0019\"",
                                        "\"1969-12-31T23:59:02.001\"",
                                        "null"};
    static const char *const arrays[] = {"[]", "[1]", "[1, 2,3]", "null"};
    static const char *const misfits[] = {"\"oops\"",
                                          "{}",
                                          "[[]]",
                                          "99999999999999999999",
                                          "tru",
                                          "01",
                                          "\"2024-02-29 10:11:60.000\"",
                                          "\"\xff\"",
                                          "\"\\x\"",
                                          "",
                                          "[,1]",
                                          "1 2",
                                          "\"open"};
    if (!below(f, 1500)) return PICK(f, misfits);
    if (kind == 'i') return PICK(f, integers);
    if (kind == 's') return PICK(f, strings);
    return kind == 't' ? PICK(f, times) : PICK(f, arrays);
}

static void add_line(Fixture *f, const char *shape) {
    static const char marks[] = "{}[]:,\" \nx";
    size_t start = f->text.size;
    for (const char *at = shape; *at; at++) {
        if (*at == '%')
            buffer_add_cstr(&f->text, value_for(f, *++at));
        else
            buffer_add_char(&f->text, *at);
    }
    if (!below(f, 400))
        f->text.data[start + below(f, f->text.size - start)] = marks[below(f, sizeof marks - 1)];
    LIST_PUSH(&f->arena, &f->lines, ((Str){NULL, f->text.size - start}));
    buffer_add_char(&f->text, '\n');
}

static Str make_lines(Fixture *f) {
    f->text.size = 0;
    memset(&f->lines, 0, sizeof f->lines);
    size_t steadiness = 1 + below(f, 40);
    const char *shape = PICK(f, SHAPES);
    for (size_t left = 1 + below(f, 600); left; left--) {
        if (!below(f, steadiness)) shape = PICK(f, SHAPES);
        add_line(f, shape);
    }
    Str text = arena_str(&f->arena, buffer_view(&f->text));
    const char *at = text.data;
    for (size_t i = 0; i < f->lines.count; at += f->lines.items[i++].size + 1)
        f->lines.items[i].data = at;
    return text;
}

static Decoder *open_decoder(Fixture *f, bool ignore, const Reporter *reporter) {
    Arena *arena = &f->arena;
    const Type *array = type_array(arena, &INT_TYPE);
    const Field inner[] = {{"n", &BIGINT_TYPE}, {"s", &STRING_TYPE}, {"a", array}};
    const Field fields[] = {
        {"n", &INT_TYPE},
        {"s", &STRING_TYPE},
        {"r", type_row(arena, inner, COUNT_OF(inner))},
        {"t", &TIMESTAMP3_TYPE},
        {"a", array},
        {"d", &DOUBLE_TYPE},
        {"b", &BOOLEAN_TYPE},
        {"m", type_map(arena, &STRING_TYPE, &BIGINT_TYPE)},
        {LONG_KEY, &BIGINT_TYPE},
    };
    JsonConfig *config = ARENA_NEW(arena, JsonConfig);
    config->ignore_parse_errors = ignore;
    FormatSpec spec = {.format = &json_format,
                       .config = config,
                       .row = type_row(arena, fields, COUNT_OF(fields)),
                       .rules = &rules,
                       .table = "t",
                       .prefix = "json."};
    return json_format.open_decoder(&spec, NULL, reporter);
}
enum { COLUMNS = 9 };

static void add_rows(Buffer *out, const Decoded *rows, int64_t first_position) {
    for (size_t row = 0; row < rows->rows; row++) {
        for (size_t i = 0; i < COLUMNS; i++) {
            value_write(out, &rows->columns[i], row);
            buffer_add_char(out, '|');
        }
        buffer_printf(out, "@%" PRId64 "\n", first_position + rows->positions[row]);
    }
}

/* Keeps what is said of bad input. Absent keys are noticed after more lines when many are read. */
static void note_report(void *context, ReportLevel level, const char *message) {
    (void)level;
    if (strstr(message, "a.json")) buffer_printf(context, "%s\n", message);
}

/* The rows, the error and the reports of reading `step` records at a time. */
static const char *read_all(Fixture *f, Str text, bool as_messages, bool ignore, size_t step) {
    Buffer out = {0}, reports = {0};
    Reporter reporter = {.emit = note_report, .context = &reports};
    Decoder *decoder = open_decoder(f, ignore, &reporter);
    int64_t *offsets = ARENA_ARRAY(&f->arena, int64_t, f->lines.count);
    for (size_t i = 0; i < f->lines.count; i++) offsets[i] = 100 + 2 * (int64_t)i;
    FileInput file = {&origin, text, 1, true};
    Status status = OK;
    Error err;
    for (size_t at = 0; status == OK && (as_messages ? at < f->lines.count : file.bytes.size);
         at += step) {
        Decoded rows;
        if (as_messages) {
            MessageInput in = {&origin, f->lines.items + at, offsets + at,
                               MIN(step, f->lines.count - at)};
            status = decoder->read_messages(decoder, &in, &f->arena, &rows, &err);
        } else {
            status = decoder->read_file(decoder, &file, step, &f->arena, &rows, &err);
        }
        add_rows(&out, &rows, as_messages ? (int64_t)at : 0);
    }
    if (status != OK) buffer_add_cstr(&out, err.message);
    decoder->close(decoder);
    buffer_add(&out, buffer_view(&reports));
    const char *all = arena_cstr(&f->arena, buffer_view(&out));
    buffer_free(&out);
    buffer_free(&reports);
    return all;
}

static void check_rounds(bool as_messages) {
    Fixture f = {.seed = as_messages};
    for (int round = 0; round < 300; round++) {
        arena_reset(&f.arena);
        Str text = make_lines(&f);
        bool ignore = round % 3;
        const char *singly = read_all(&f, text, as_messages, ignore, 1);
        const char *together =
            read_all(&f, text, as_messages, ignore, round % 2 ? 1024 : 5 + below(&f, 100));
        assert_true(*singly);
        assert_string_equal(singly, together);
    }
    arena_free(&f.arena);
    buffer_free(&f.text);
}

static void lines_of_a_file_read_alike(void **state) {
    (void)state;
    check_rounds(false);
}

static void messages_read_alike(void **state) {
    (void)state;
    check_rounds(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_of_a_file_read_alike),
        cmocka_unit_test(messages_read_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
