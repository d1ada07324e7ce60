#include "format/csv/csv.h"

#include "format/csv/config.h"

#include <unistr.h>

static const Option csv_options[] = {
    {.key = "field-delimiter",
     OPT_STRING(CsvConfig, delimiter_option),
     .doc =
         "The character between fields; `\\t` is a tab. Unset, it is a comma, unless only `;`, a "
         "tab or `|` gives a file the table's columns."},
    {.key = "quote-character",
     OPT_STRING(CsvConfig, quote_option),
     .doc = "The character around a field that holds delimiters or line ends. Unset, it is `\"`."},
    {.key = "disable-quote-character",
     OPT_BOOL(CsvConfig, disables_quotes),
     .fallback = "false",
     .doc = "Fields are never quoted."},
    {.key = "escape-character",
     OPT_STRING(CsvConfig, escape_option),
     .doc = "A character that takes the special meaning from the next."},
    {.key = "array-element-delimiter",
     OPT_STRING(CsvConfig, element_delimiter),
     .fallback = ";",
     .doc = "The text between the elements of an ARRAY or the fields of a ROW."},
    {.key = "null-literal",
     OPT_STRING(CsvConfig, null_literal),
     .doc = "The text that stands for NULL."},
    SPELLING_OPTIONS(CsvConfig),
    {.key = "empty-string-as-null",
     .only_in_weir = true,
     OPT_BOOL(CsvConfig, empty_is_null),
     .fallback = "false",
     .doc = "Reads an empty field as NULL in text columns too."},
    {.key = "allow-comments",
     OPT_BOOL(CsvConfig, dialect.has_comments),
     .fallback = "false",
     .doc = "Skips lines that start with `#`, and the spaces that start a line."},
    {.key = "trim-spaces",
     .only_in_weir = true,
     OPT_BOOL(CsvConfig, dialect.trims),
     .fallback = "false",
     .doc = "Drops the spaces around fields, outside quotes."},
    {.key = "ignore-first-line",
     .only_in_weir = true,
     OPT_BOOL(CsvConfig, skips_first_line),
     .doc = "Whether each file starts with a header. Unset, a line that spells the column names "
            "is one."},
    {.key = "ignore-total-row",
     OPT_BOOL(CsvConfig, skips_totals),
     .doc = "Whether a file's last row is skipped if it is labelled `Total`. Unset, it is if it "
            "has only numbers, and is not shaped like the first."},
    {.key = "ignore-parse-errors",
     OPT_BOOL(CsvConfig, ignores_errors),
     .fallback = "false",
     .doc = "Reads a bad or missing field as NULL, skips a broken record, and counts both."},
    {.key = "allow-trailing-comma",
     .only_in_weir = true,
     OPT_BOOL(CsvConfig, allows_trailing_delimiter),
     .fallback = "true",
     .doc = "Accepts empty fields after the last column."},
    {.key = "ignore-trailing-unmappable",
     .only_in_weir = true,
     OPT_BOOL(CsvConfig, ignores_extra_fields),
     .fallback = "false",
     .doc = "Accepts any fields after the last column."},
    {.key = "fail-on-missing-columns",
     .only_in_weir = true,
     OPT_BOOL(CsvConfig, fails_on_missing_fields),
     .doc = "`true` makes any short line a broken record, and `false` fills it with NULL. Unset, "
            "it is an error if the query reads a missing column."},
    {.key = "write-bigdecimal-in-scientific-notation",
     OPT_BOOL(CsvConfig, scientific_decimals),
     .fallback = "true",
     .doc = "Writes the DECIMAL 100.00 as `1E+2`."},
    {0},
};

/* The options of one table, for naming them in errors. */
typedef struct {
    Arena *arena;
    const char *prefix;
    const Properties *options;
} Spelling;

static const char *full_key(Spelling spelling, const char *key) {
    return arena_printf(spelling.arena, "%s%s", spelling.prefix, key);
}

static Status refuse(Spelling spelling, const char *key, const char *problem, Error *err) {
    key = full_key(spelling, key);
    return error_set(err, ERR_SQL, properties_span(spelling.options, key), "'%s' %s", key, problem);
}

/* Java's escapes: \t, \\, \u0001 and the octal \001. */
static Str unescape_delimiter(Arena *arena, const char *text) {
    if (text[0] != '\\' || !text[1]) return str_of(text);
    static const char names[] = "tbfrn\\'\"", meanings[] = "\t\b\f\r\n\\'\"";
    const char *name = strchr(names, text[1]);
    if (name && !text[2]) return (Str){&meanings[name - names], 1};
    const char *digits = text + 1 + (text[1] == 'u');
    char *end;
    unsigned long code = strtoul(digits, &end, text[1] == 'u' ? 16 : 8);
    uint8_t *bytes = arena_alloc(arena, 4);
    int size = *end || end == digits || code > 0xffff ? -1 : u8_uctomb(bytes, (ucs4_t)code, 4);
    return size < 0 ? str_of(text) : (Str){(char *)bytes, (size_t)size};
}

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static Status parse_character(Spelling spelling, const char *key, const char *text, Str delimiter,
                              int *out, Error *err) {
    if (!text) return OK;
    *out = (unsigned char)text[0];
    if (strlen(text) != 1 || is_line_end(text[0]))
        return refuse(spelling, key, "must be one ASCII character", err);
    if (text[0] == delimiter.data[0])
        return refuse(spelling, key, "must differ from the field delimiter", err);
    return OK;
}

static Status check_dialect(Spelling spelling, CsvConfig *config, Error *err) {
    CsvDialect *dialect = &config->dialect;
    Str delimiter = config->delimiter_option
                        ? unescape_delimiter(spelling.arena, config->delimiter_option)
                        : STR(",");
    dialect->delimiter = delimiter;
    dialect->quote = config->disables_quotes ? CSV_NO_CHARACTER : '"';
    dialect->escape = CSV_NO_CHARACTER;
    if (!delimiter.size || u8_mbsnlen((const uint8_t *)delimiter.data, delimiter.size) != 1 ||
        is_line_end(delimiter.data[0]))
        return refuse(spelling, "field-delimiter", "must be one character, such as ';' or '\\t'",
                      err);
    if (config->disables_quotes && config->quote_option)
        return refuse(spelling, "quote-character", "cannot be set while quotes are disabled", err);
    TRY(parse_character(spelling, "quote-character", config->quote_option, delimiter,
                        &dialect->quote, err));
    if (dialect->quote == delimiter.data[0])
        return refuse(spelling, "field-delimiter", "must differ from the quote character", err);
    TRY(parse_character(spelling, "escape-character", config->escape_option, delimiter,
                        &dialect->escape, err));
    /* A quote that escapes itself is what quoting means already. */
    if (dialect->escape == dialect->quote) dialect->escape = CSV_NO_CHARACTER;
    if (config->element_delimiter[0]) return OK;
    return refuse(spelling, "array-element-delimiter", "must not be empty", err);
}

static bool fits_in_a_field(const Type *type) {
    if (type->kind == TYPE_MAP || type->kind == TYPE_MULTISET) return false;
    for (size_t i = 0; i < type->field_count; i++)
        if (type_is_nested(type->fields[i].type)) return false;
    return true;
}

static Status csv_check(Arena *arena, const FormatSpec *spec, void *any_config,
                        const Properties *options, Error *err) {
    CsvConfig *config = any_config;
    Spelling spelling = {arena, spec->prefix, options};
    TRY(check_dialect(spelling, config, err));
    if (spec->is_sink && config->spelling.decimal_mark == DECIMAL_COMMA)
        return refuse(spelling, "decimal-separator", "is for reading: weir writes a point", err);
    config->detects_header = !properties_find(options, full_key(spelling, "ignore-first-line"));
    config->detects_totals = !properties_find(options, full_key(spelling, "ignore-total-row"));
    config->fills_missing_fields =
        properties_find(options, full_key(spelling, "fail-on-missing-columns")) &&
        !config->fails_on_missing_fields;
    if (!spec->row->field_count)
        return error_set(err, ERR_SQL, options->span, "CSV needs at least one physical column");
    for (size_t i = 0; i < spec->row->field_count; i++) {
        const Field *field = &spec->row->fields[i];
        if (fits_in_a_field(field->type)) continue;
        error_describe(err, ERR_SQL, options->span, "CSV cannot hold the column `%s` of type %s",
                       field->name, type_name(field->type).text);
        error_hint(err,
                   "it holds simple values, and ARRAYs and ROWs of those; JSON holds the rest");
        return ERR_SQL;
    }
    return OK;
}

static Encoder *open_encoder(const FormatSpec *spec) {
    return SIMD_PICK(csv_encoder_open)(spec);
}

const Format csv_format = {
    .name = "csv",
    .doc = "Separated values, one row to a line or message.",
    .options = csv_options,
    .config_size = sizeof(CsvConfig),
    .check = csv_check,
    .open_decoder = csv_decoder_open,
    .open_encoder = open_encoder,
};
