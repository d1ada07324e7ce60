#include "column/value_text.h"
#include "format/csv/kernels.h"
#include "format/csv/record.h"
#include "format/field_text.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MAX_COLUMNS = 4 };

static const ValueRules rules = {0};
static const Origin origin = {"a.csv", "line"};

static size_t below(unsigned *seed, size_t bound) {
    return (size_t)rand_r(seed) % bound;
}

#define PICK(seed, array) ((array)[below((seed), COUNT_OF(array))])

/* Mostly well-formed records, with a stray piece of syntax about once in `rarity` fields. */
static Str random_text(unsigned *seed, size_t columns, size_t rarity, Arena *arena) {
    static const char *const fields[] = {
        "",
        "7",
        "-12",
        "c0",
        "水",
        " x ",
        "\"\"",
        "\"a,b\"",
        "\"a\"\"b\"",
        "\"\"\"\"",
        "1,5",
        "a field that is long enough to reach from one block of the scan into the next"};
    static const char *const strays[] = {"\"", "\r", "\n", ",", "\\", "#", " ", ";", "\"a\nb\""};
    Buffer text = {0};
    const char *line_end = below(seed, 3) ? "\n" : "\r\n";
    for (size_t left = below(seed, 60) * columns; left > 0; left--) {
        const char *field = PICK(seed, fields);
        if (!below(seed, rarity)) buffer_add_cstr(&text, PICK(seed, strays));
        buffer_add_cstr(&text, strcmp(field, "1,5") == 0 && rarity > 20 ? "1.5" : field);
        if (!below(seed, rarity)) buffer_add_cstr(&text, PICK(seed, strays));
        buffer_add_cstr(&text, (left - 1) % columns ? "," : line_end);
    }
    Str copy = arena_str(arena, buffer_view(&text));
    buffer_free(&text);
    return copy;
}

static CsvRows make_rows(size_t columns, size_t capacity, Arena *arena) {
    CsvRows rows = {.capacity = capacity,
                    .column_count = columns,
                    .fields = ARENA_ARRAY(arena, Str *, columns),
                    .records = ARENA_ARRAY(arena, Str, capacity),
                    .positions = ARENA_ARRAY(arena, int64_t, capacity)};
    for (size_t i = 0; i < columns; i++) rows.fields[i] = ARENA_ARRAY(arena, Str, capacity);
    return rows;
}

static void check_scan_against_records(const CsvKernels *kernels) {
    unsigned seed = 1;
    size_t scanned = 0;
    Arena arena = {0};
    CsvIndex *index = NEW(CsvIndex);
    for (int round = 0; round < 4000; round++) {
        arena_reset(&arena);
        size_t columns = 1 + below(&seed, MAX_COLUMNS);
        CsvDialect dialect = {STR(","), below(&seed, 8) ? '"' : CSV_NO_CHARACTER,
                              below(&seed, 4) ? CSV_NO_CHARACTER : '\\', !below(&seed, 4),
                              !below(&seed, 4)};
        Str rest = random_text(&seed, columns, round % 2 ? 8 : 200, &arena);
        rest.size -= below(&seed, MIN(rest.size, 3) + 1);
        while (rest.size) {
            FileInput in = {.bytes = rest, .line = 1};
            CsvRows rows = make_rows(columns, 1 + below(&seed, 40), &arena);
            int64_t line = in.line;
            scanned += kernels->scan(&dialect, index, &in, &rows, &arena);
            for (size_t row = 0; row < MAX(rows.count, 1); row++) {
                Str fields[MAX_COLUMNS];
                CsvRecord record = csv_record_read(&dialect, rest, true, fields, columns, &arena);
                rest = str_from(rest, record.size);
                if (!rows.count) break;
                assert_int_equal(record.kind, RECORD_FIELDS);
                assert_int_equal(record.field_count, columns);
                assert_int_equal(rows.positions[row], line);
                line += record.lines;
                assert_true(columns == 1 || !csv_record_is_empty(&dialect, &record));
                assert_true(str_equal(record.text, rows.records[row]));
                for (size_t i = 0; i < columns; i++)
                    assert_true(str_equal(fields[i], rows.fields[i][row]));
            }
            assert_true(!rows.count || in.bytes.data == rest.data);
            assert_int_equal(in.line, line);
        }
    }
    assert_true(scanned > 50000);
    free(index);
    arena_free(&arena);
}

static void check_each_kernel(void (*check)(const CsvKernels *kernels)) {
    check(&csv_kernels_baseline);
#ifdef __x86_64__
    if (simd_has_avx2()) check(&csv_kernels_avx2);
#endif
    check(csv_pick_kernels());
}

static void scan_agrees_with_the_record_reader(void **state) {
    (void)state;
    check_each_kernel(check_scan_against_records);
}

static Str random_number(unsigned *seed, size_t longest, Arena *arena) {
    static const char others[] = "....,,,,-+e /:\xb0\xff";
    char *bytes = arena_alloc(arena, 24);
    for (size_t i = 0; i < 24; i++)
        bytes[i] = below(seed, 12) ? '0' + (int)below(seed, 10) : PICK(seed, others);
    if (!below(seed, 4)) bytes[0] = '-';
    return (Str){bytes, below(seed, longest + 1)};
}

static void check_numbers_against_readers(const CsvKernels *kernels) {
    static const Type types[] = {
        {.kind = TYPE_TINYINT},
        {.kind = TYPE_SMALLINT},
        {.kind = TYPE_INT},
        {.kind = TYPE_BIGINT},
        {.kind = TYPE_FLOAT},
        {.kind = TYPE_DOUBLE},
        {.kind = TYPE_DECIMAL, .precision = 6, .scale = 2},
        {.kind = TYPE_DECIMAL, .precision = 18, .scale = 0},
        {.kind = TYPE_DECIMAL, .precision = 38, .scale = 10},
    };
    unsigned seed = 4;
    Arena arena = {0};
    for (const Type *type = types; type < types + COUNT_OF(types); type++) {
        size_t read = 0;
        for (int round = 0; round < 200; round++) {
            arena_reset(&arena);
            Column column = column_flat(&arena, type, below(&seed, 200));
            FieldReader reader = field_reader(type, &rules);
            DecimalMark mark = round % 3 ? DECIMAL_POINT : DECIMAL_COMMA;
            field_reader_spell(&reader, (SpellingOptions){0}, (SpellingClues){mark, ';'}, "csv.");
            Str *texts = ARENA_ARRAY(&arena, Str, column.rows);
            for (size_t row = 0; row < column.rows; row++)
                texts[row] = random_number(&seed, round % 2 ? 8 : 20, &arena);
            uint64_t *unread = bitmap_make(&arena, column.rows, true);
            kernels->read_numbers(texts, mark == DECIMAL_POINT ? '.' : ',', &column, unread);
            for (size_t row = 0; row < column.rows; row++) {
                if (bitmap_get(unread, row)) continue;
                int128 expected;
                assert_int_equal(reader.read(&reader, texts[row], &arena, &expected), FIELD_OK);
                assert_memory_equal((char *)column.values + row * reader.slot_size, &expected,
                                    reader.slot_size);
                read++;
            }
        }
        assert_true(read > 2000);
    }
    arena_free(&arena);
}

static void plain_numbers_agree_with_the_parsers(void **state) {
    (void)state;
    check_each_kernel(check_numbers_against_readers);
}

/* `options` are keys and values in turn, then NULL. The columns are c0, c1 and so on. */
static FormatSpec configure(Arena *arena, const Type *const *types, size_t count,
                            const char *const *options) {
    Field fields[MAX_COLUMNS];
    for (size_t i = 0; i < count; i++)
        fields[i] = (Field){arena_printf(arena, "c%zu", i), types[i]};
    Properties properties = {0};
    properties_set(arena, &properties, (Property){.key = "format", .value = "csv"});
    for (; *options; options += 2)
        properties_set(arena, &properties, (Property){.key = options[0], .value = options[1]});
    FormatSpec spec = {.row = type_row(arena, fields, count), .rules = &rules, .table = "t"};
    Error err;
    assert_int_equal(format_configure(arena, &properties, "format", &spec, &err), OK);
    return spec;
}

static void write_rows(Buffer *out, const FormatSpec *spec, const Decoded *decoded) {
    Batch batch = {decoded->rows, spec->row->field_count, .columns = decoded->columns};
    for (size_t row = 0; row < batch.rows; row++) {
        buffer_printf(out, "%" PRId64, decoded->positions[row]);
        row_write(out, &batch, row);
    }
}

/* The rows with their lines, and any error. Bytes arrive `step` at a time, and after each batch a
 * new decoder takes over from what the last one saved. */
static Str read_file(const FormatSpec *spec, Str text, size_t step, size_t max_rows, Arena *arena) {
    Buffer result = {0};
    Buffer saved = {0};
    FileInput in = {.origin = &origin, .bytes = {text.data, 0}, .line = 1};
    Status status = OK;
    while (status == OK && (in.bytes.size || !in.at_end)) {
        Decoder *decoder = spec->format->open_decoder(spec, NULL, NULL);
        decoder->begin_file(decoder, buffer_view(&saved));
        const char *before = in.bytes.data;
        Arena batch = {0};
        Decoded decoded = {0};
        Error err;
        if (in.bytes.size)
            status = decoder->read_file(decoder, &in, max_rows, &batch, &decoded, &err);
        write_rows(&result, spec, &decoded);
        if (status != OK) buffer_add_cstr(&result, err.message);
        saved.size = 0;
        decoder->save_file(decoder, &saved);
        decoder->close(decoder);
        arena_free(&batch);
        if (status != OK || in.bytes.data != before) continue;
        assert_false(in.at_end);
        size_t left = (size_t)(text.data + text.size - in.bytes.data);
        in.at_end = in.bytes.size == left;
        in.bytes.size = MIN(in.bytes.size + step, left);
    }
    Str copy = arena_str(arena, buffer_view(&result));
    buffer_free(&result);
    buffer_free(&saved);
    return copy;
}

static void assert_same_text(Str a, Str b) {
    if (!str_equal(a, b)) fail_msg("%.*s\ndiffers from\n%.*s", STR_ARGS(a), STR_ARGS(b));
}

static void rows_do_not_depend_on_how_bytes_arrive(void **state) {
    (void)state;
    static const char *const tops[] = {"", "", "\xef\xbb\xbf", "sep=,\r\n",
                                       "Title\r\n\r\nC0,C1\r\n"};
    const Type *const choices[] = {&STRING_TYPE, &STRING_TYPE, &STRING_TYPE, &DOUBLE_TYPE};
    unsigned seed = 2;
    Arena arena = {0};
    for (int round = 0; round < 150; round++) {
        arena_reset(&arena);
        size_t count = 1 + below(&seed, 3);
        const Type *types[] = {PICK(&seed, choices), PICK(&seed, choices), PICK(&seed, choices)};
        const char *options[] = {"csv.ignore-parse-errors", round % 3 ? "true" : "false", NULL};
        FormatSpec spec = configure(&arena, types, count, options);
        Str body = random_text(&seed, count, 12, &arena);
        Str text = str_of(arena_printf(&arena, "%s%.*s", PICK(&seed, tops), STR_ARGS(body)));
        Str whole = read_file(&spec, text, text.size, 1024, &arena);
        assert_same_text(read_file(&spec, text, text.size, 1, &arena), whole);
        assert_same_text(read_file(&spec, text, 1 + below(&seed, 40), 7, &arena), whole);
    }
    arena_free(&arena);
}

static Column random_strings(unsigned *seed, size_t rows, Arena *arena) {
    static const char *const pieces[] = {"a",
                                         "\"",
                                         ",",
                                         "\n",
                                         "\r",
                                         "\\",
                                         "#",
                                         " ",
                                         "水",
                                         "，",
                                         "\t",
                                         "|",
                                         "0123456789012345678901"};
    Column column = column_flat(arena, &STRING_TYPE, rows);
    for (size_t row = 0; row < rows; row++) {
        const char *text = arena_cstr(arena, STR(""));
        for (size_t left = below(seed, 6); left > 0; left--)
            text = arena_printf(arena, "%s%s", text, PICK(seed, pieces));
        COLUMN_VALUES(Str, &column)[row] = str_of(text);
    }
    return column;
}

static void messages_read_back_as_they_were_written(void **state) {
    (void)state;
    enum { ROWS = 500 };
    static const char *const dialects[][5] = {
        {NULL},
        {"csv.field-delimiter", "\\t", "csv.allow-comments", "true", NULL},
        {"csv.field-delimiter", "，", NULL},
        {"csv.field-delimiter", "\\u007c", "csv.escape-character", "\\", NULL},
        {"csv.disable-quote-character", "true", "csv.escape-character", "\\", NULL},
    };
    const Type *const types[] = {&STRING_TYPE, &STRING_TYPE};
    unsigned seed = 3;
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        FormatSpec spec = configure(&arena, types, 2, dialects[i]);
        Column columns[] = {random_strings(&seed, ROWS, &arena),
                            random_strings(&seed, ROWS, &arena)};
        Buffer bytes = {0};
        size_t ends[ROWS];
        Error err;
        Encoder *encoder = spec.format->open_encoder(&spec);
        Batch batch = {ROWS, 2, .columns = columns};
        assert_int_equal(encoder->write(encoder, &batch, (Encoded){&bytes, ends}, &err), OK);
        encoder->close(encoder);

        Str messages[ROWS];
        int64_t offsets[ROWS] = {0};
        for (size_t row = 0, start = 0; row < ROWS; start = ends[row++])
            messages[row] = (Str){bytes.data + start, ends[row] - start};
        Decoder *decoder = spec.format->open_decoder(&spec, NULL, NULL);
        MessageInput in = {&origin, messages, offsets, ROWS};
        Decoded out;
        assert_int_equal(decoder->read_messages(decoder, &in, &arena, &out, &err), OK);
        assert_int_equal(out.rows, ROWS);
        for (size_t row = 0; row < ROWS; row++)
            for (size_t k = 0; k < 2; k++)
                assert_int_equal(column_compare(&out.columns[k], row, &columns[k], row), 0);
        decoder->close(decoder);
        buffer_free(&bytes);
    }
    arena_free(&arena);
}

static void messages_have_no_header_and_may_hold_several_lines(void **state) {
    (void)state;
    Arena arena = {0};
    const Type *const types[] = {&STRING_TYPE, &STRING_TYPE};
    FormatSpec spec = configure(&arena, types, 2, (const char *[]){NULL});
    const char *texts[] = {"c0,c1\n", NULL, "", "a,1\r\nb,2\nc,3\nd,4\ne,5", "x;y"};
    Str messages[COUNT_OF(texts)] = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i]) messages[i] = str_of(arena_cstr(&arena, str_of(texts[i])));
    MessageInput in = {&(Origin){"topic t", "offset"}, messages, (int64_t[]){10, 11, 12, 13, 14},
                       COUNT_OF(texts)};
    Decoder *decoder = spec.format->open_decoder(&spec, NULL, NULL);
    Decoded out;
    Error err;
    assert_int_equal(decoder->read_messages(decoder, &in, &arena, &out, &err), ERR_DATA);
    assert_non_null(strstr(err.message, "topic t offset 14: found 1 field"));
    Buffer rows = {0};
    write_rows(&rows, &spec, &out);
    assert_string_equal(buffer_cstr(&rows),
                        "0+I[c0, c1]3+I[a, 1]3+I[b, 2]3+I[c, 3]3+I[d, 4]3+I[e, 5]");
    buffer_free(&rows);
    decoder->close(decoder);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scan_agrees_with_the_record_reader),
        cmocka_unit_test(plain_numbers_agree_with_the_parsers),
        cmocka_unit_test(rows_do_not_depend_on_how_bytes_arrive),
        cmocka_unit_test(messages_read_back_as_they_were_written),
        cmocka_unit_test(messages_have_no_header_and_may_hold_several_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
