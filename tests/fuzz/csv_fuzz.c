/* CSV with its layout detection, and raw lines, from files and messages. Every form of the decoder
 * must give the same, and where the layout is stated what libcsv does. */
#include "forms.h"
#include "tables.h"

#include <csv.h>
#include <errno.h>
#include <unistr.h>

#define STATED                                                                                     \
    "csv.ignore-first-line=false\ncsv.ignore-total-row=false\ncsv.decimal-separator=.\n"           \
    "csv.field-delimiter="

static const struct {
    const char *options;
    char delimiter, quote; /* For libcsv; zero if it has no such dialect. */
} DIALECTS[] = {
    {STATED ",", ',', '"'},
    {STATED ";\ncsv.quote-character='", ';', '\''},
    {"", 0, 0},
    {"csv.null-literal=\ncsv.ignore-first-line=true\ncsv.date-order=day-first", 0, 0},
    {"csv.escape-character=\\\ncsv.allow-comments=true\ncsv.null-literal=n/a", 0, 0},
    {"csv.disable-quote-character=true\ncsv.field-delimiter=\\t\ncsv.fail-on-missing-columns=false",
     0, 0},
    {"csv.field-delimiter=，\ncsv.array-element-delimiter=||\ncsv.ignore-total-row=true", 0, 0},
    {"csv.trim-spaces=true\ncsv.ignore-trailing-unmappable=true\ncsv.empty-string-as-null=true", 0,
     0},
    {"format=raw", 0, 0},
    {"format=raw\nraw.charset=UTF-16", 0, 0},
};

enum { DETECTED = 2, FIRST_RAW = 8, IGNORES_ERRORS = 0, ONE_COLUMN_TABLE = 2 };

static const char *const ON_ERRORS[] = {"csv.ignore-parse-errors=true", "", "errors.table=e"};

/* libcsv's records, up to the first that it refuses or that weir has a rule of its own for. */
typedef struct {
    Arena *arena;
    size_t width;
    Inputs fields;
    size_t count, compared;
    bool has_stopped;
} Records;

static void on_field(void *bytes, size_t size, void *context) {
    Records *records = context;
    records->has_stopped |= u8_check(bytes, size) != NULL;
    if (!records->has_stopped)
        LIST_PUSH(records->arena, &records->fields, arena_str(records->arena, (Str){bytes, size}));
}

static void on_record(int line_end, void *context) {
    (void)line_end;
    Records *records = context;
    records->has_stopped |= records->fields.count != (records->count + 1) * records->width;
    records->count += !records->has_stopped;
}

static int is_no_space(unsigned char c) {
    (void)c;
    return false;
}

static void read_with_libcsv(Records *records, Str text, char delimiter, char quote) {
    struct csv_parser parser;
    EXPECT(csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI) == 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_quote(&parser, (unsigned char)quote);
    csv_set_space_func(&parser, is_no_space);
    if (csv_parse(&parser, text.data, text.size, on_field, on_record, records) == text.size)
        csv_fini(&parser, on_field, on_record, records);
    csv_free(&parser);
}

/* Numbers are compared with the C library's where they are written plainly. */
static void compare_field(Arena *arena, const Column *column, size_t row, Str field) {
    if (column_is_absent(column)) return;
    const char *text = arena_cstr(arena, field);
    char *end = NULL;
    bool is_plain = field.size && strspn(text, "-.0123456789") == field.size;
    errno = 0;
    if (column->type->kind == TYPE_VARCHAR) {
        EXPECT(column_is_valid(column, row));
        expect_same("a field", COLUMN_VALUES(Str, column)[row], field);
    } else if (column->type->kind == TYPE_BIGINT && is_plain) {
        int64_t value = strtoll(text, &end, 10);
        EXPECT(*end || errno ||
               (column_is_valid(column, row) && COLUMN_VALUES(int64_t, column)[row] == value));
    } else if (column->type->kind == TYPE_DOUBLE && is_plain) {
        double value = strtod(text, &end);
        EXPECT(*end || errno ||
               (column_is_valid(column, row) && COLUMN_VALUES(double, column)[row] == value));
    }
}

static void compare_rows(void *context, const Decoded *rows, int64_t first_position) {
    (void)first_position;
    Records *records = context;
    for (size_t row = 0; row < rows->rows && records->compared < records->count; row++) {
        const Str *fields = &records->fields.items[records->compared++ * records->width];
        for (size_t i = 0; i < records->width; i++)
            compare_field(records->arena, &rows->columns[i], row, fields[i]);
    }
}

/* To libcsv a byte order mark, "sep=" and the zeros of UTF-16 are data, and a blank line never is.
 */
static bool is_comparable(const FormatSpec *spec, Str text) {
    size_t top = MIN(text.size, 8);
    return spec->for_files && spec->row->field_count > 1 && top && (uint8_t)*text.data < 0xef &&
           !memchr(text.data, '=', top) && !memchr(text.data, '\0', top);
}

static void run(Arena *arena, Str input) {
    size_t dialect = take_choice(&input, COUNT_OF(DIALECTS));
    size_t on_errors = take_choice(&input, COUNT_OF(ON_ERRORS));
    size_t table = take_choice(&input, FLAT_TABLES);
    const Type *row = sample_type(dialect < FIRST_RAW ? table : ONE_COLUMN_TABLE);
    Decoding decoding = {.spec = {.row = row, .for_files = take_choice(&input, 4)}};
    decoding.demand = demand_without(arena, row, (uint8_t)take_choice(&input, 256));
    const char *options =
        arena_printf(arena, "format=csv\n%s\n%s", DIALECTS[dialect].options, ON_ERRORS[on_errors]);
    if (!configure(arena, options, &decoding.spec)) return;
    Pace pace = take_pace(&input);
    Str text = take_repeated(arena, &input);
    Records records = {arena, .width = row->field_count};
    if (DIALECTS[dialect].delimiter && on_errors == IGNORES_ERRORS &&
        is_comparable(&decoding.spec, text)) {
        read_with_libcsv(&records, text, DIALECTS[dialect].delimiter, DIALECTS[dialect].quote);
        decoding.inspect = compare_rows;
        decoding.context = &records;
    }
    decode_in_every_form(arena, &decoding, text, pace);
    EXPECT(records.compared == records.count);
}

static void add_written_seeds(Corpus *corpus, size_t table) {
    Arena *arena = corpus->arena;
    Batch batch = sample_batch(arena, table);
    for (size_t dialect = 0; dialect < FIRST_RAW; dialect++) {
        FormatSpec sink = {.row = sample_type(table), .for_files = true, .is_sink = true};
        const char *options = DIALECTS[dialect].options;
        if (strstr(options, "disable-quote")) continue; /* That cannot hold a line end. */
        EXPECT(configure(arena, arena_printf(arena, "format=csv\n%s", options), &sink));
        Str rows = encode(arena, &sink, &batch, STR(""));
        ADD_SEED(corpus, CHOICES(dialect, 0, table, 1, 0, table * 5, dialect % 4 == 0), rows, rows);
        ADD_SEED(corpus, CHOICES(dialect, 1 + table % 2, table, dialect, 2, dialect * 3, 0), rows);
    }
}

static void fill(Corpus *corpus) {
    static const char *const layouts[] = {
        "\xef\xbb\xbfSales\r\n\r\nID,Name,PRICE,paid\r\n1,a,\"1,234.5\",yes\r\nTotal,,2,\r\n",
        "sep=;\nid;name;price;paid\n1.000;a;1,5;0\n2;b;(6,75);N\n;;;\n",
        "1\ta\t1.234\ttrue\n2\tb\t#N/A\n",
        "name|id|price|paid\r1|a|2|f||\r",
        "1, a, 2.5, t\n# note\n2,\"open,3,f\n3,b\\,c,4,f\n",
    };
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        for (size_t dialect = DETECTED; dialect < COUNT_OF(DIALECTS); dialect += 1 + i % 3)
            ADD_SEED(corpus, CHOICES(dialect, i % 3, 0, 1, 0, i * 7, 0), str_of(layouts[i]));
    for (size_t table = 0; table < FLAT_TABLES; table++) add_written_seeds(corpus, table);
    add_words(corpus,
              "\"\" \",\" \"\n \r\n ,, ， || sep=, Total a,b,c\n line\n n/a 1,234 1.234 1e3 "
              "9223372036854775808 0.1234567890123456789 01/02/2024 \xef\xbb\xbf \xff\xfe");
}

const FuzzTarget fuzz_target = {run, fill, 5000};
