/* The readers of scalars. Each tries the usual spelling of its type, and leaves the rest to
 * read_any, which gives the text to field_text.h. */
#include "base/json_escape.h"
#include "format/json/compact.h"
#include "format/json/node.h"
#include "format/text_input.h"

#include <math.h>

Status json_reject(JsonReader *reader, const JsonNode *node) {
    return bad_value(reader->bad, *reader->record, node->column, reader->err);
}

static ALWAYS_INLINE Str scalar_text(const JsonReader *reader, JsonValue value) {
    return json_scalar(reader->walk.index.text, value.token);
}

static Str value_text(const JsonReader *reader, JsonValue value) {
    if (!json_is_opener(*value.start)) return scalar_text(reader, value);
    const char *text = reader->walk.index.text;
    const char *closer = text + json_skip(text, value.token)[-1];
    return (Str){value.start, (size_t)(closer + 1 - value.start)};
}

Status json_reject_kind(JsonReader *reader, const JsonNode *node, JsonValue value,
                        const char *wanted) {
    error_describe(reader->err, ERR_DATA, NO_SPAN, "column \"%s\" is %s and needs %s, not %s",
                   node->path, type_name(node->type).text, wanted,
                   str_excerpt(value_text(reader, value)).text);
    error_hint(reader->err, "a STRING column takes any JSON value");
    return json_reject(reader, node);
}

static COLD Status reject_encoding(JsonReader *reader, const JsonNode *node, Str text) {
    text_not_utf8(text, reader->err);
    error_context(reader->err, "column \"%s\"", node->path);
    return json_reject(reader, node);
}

static ALWAYS_INLINE Str string_content(JsonReader *reader, Str quoted) {
    Str text = json_unquote(quoted);
    if (LIKELY(!reader->walk.index.has_escapes) || !json_has_escapes(text)) return text;
    char *copy = arena_alloc(reader->arena, text.size);
    return (Str){copy, (size_t)(json_unescape(copy, text) - copy)};
}

static Str unquoted_text(JsonReader *reader, JsonValue value) {
    Str text = scalar_text(reader, value);
    return *value.start == '"' ? string_content(reader, text) : text;
}

static Status read_text(JsonReader *reader, JsonNode *node, Str text, Column *column, size_t row) {
    FieldStatus status = field_read(&node->text, text, reader->arena, column, row);
    if (LIKELY(status == FIELD_OK)) return json_accept(column, row);
    if (status == FIELD_NULL) return OK;
    field_error(&node->text, status, node->path, text, reader->err);
    return json_reject(reader, node);
}

static NOINLINE Status read_any(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                                size_t row) {
    if (json_is_opener(*value.start))
        return json_reject_kind(reader, node, value, "a single value");
    return read_text(reader, node, unquoted_text(reader, value), column, row);
}

Status json_read_with_commas(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                             size_t row) {
    node->text.marks.point = *value.start == '"' ? MARK_ENDS_THOUSANDS : MARK_STARTS_FRACTION;
    return read_any(reader, node, value, column, row);
}

static Status read_null(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                        size_t row) {
    (void)reader, (void)node, (void)value, (void)column, (void)row;
    return OK;
}

static NOINLINE Status read_other_string(JsonReader *reader, JsonNode *node, JsonValue value,
                                         Column *column, size_t row) {
    Str text = value_text(reader, value);
    if (reader->walk.index.has_non_ascii && !text_is_utf8(text))
        return reject_encoding(reader, node, text);
    if (*value.start == '"') {
        text = string_content(reader, text);
    } else if (json_is_opener(*value.start)) {
        reader->compacted.size = 0;
        json_compact(&reader->compacted, &reader->scratch, reader->walk.index.text, value.token);
        text = arena_str(reader->arena, buffer_view(&reader->compacted));
    }
    COLUMN_VALUES(Str, column)[row] = text;
    return json_accept(column, row);
}

static Status read_string(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                          size_t row) {
    const JsonIndex *index = &reader->walk.index;
    if (UNLIKELY(*value.start != '"' || index->has_escapes || index->has_non_ascii))
        return read_other_string(reader, node, value, column, row);
    COLUMN_VALUES(Str, column)[row] = json_unquote(scalar_text(reader, value));
    return json_accept(column, row);
}

static Status read_bytes(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                         size_t row) {
    if (*value.start != '"') return json_reject_kind(reader, node, value, "a Base64 string");
    return read_any(reader, node, value, column, row);
}

/* Flink reads every other scalar as FALSE, even 1 and "yes". That is kept, but not in silence. */
static NOINLINE Status read_other_boolean(JsonReader *reader, JsonNode *node, JsonValue value,
                                          Column *column, size_t row) {
    if (json_is_opener(*value.start)) return json_reject_kind(reader, node, value, "true or false");
    Str text = str_trim(unquoted_text(reader, value));
    bool is_true = str_equal_nocase(text, STR("true"));
    bool is_false = str_equal_nocase(text, STR("false")) || str_equal(text, STR("0"));
    if (!is_true && !is_false && !node->has_warned) {
        node->has_warned = true;
        report_warning(
            reader->bad->reporter,
            "%s: '%s' in the BOOLEAN column \"%s\" is read as FALSE, as is all but true; "
            "to read it otherwise, declare the column as STRING and CAST it",
            origin_place(reader->record->origin, reader->record->position).text,
            str_excerpt(text).text, node->path);
    }
    COLUMN_VALUES(int8_t, column)[row] = is_true;
    return json_accept(column, row);
}

static Status read_boolean(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                           size_t row) {
    bool is_true = *value.start == 't';
    if (UNLIKELY(!is_true & (*value.start != 'f')))
        return read_other_boolean(reader, node, value, column, row);
    COLUMN_VALUES(int8_t, column)[row] = is_true;
    return json_accept(column, row);
}

/* The whole part of a number such as 1.9 or 1e3. A number too large is left for field_read. */
static Str whole_part(JsonReader *reader, Str number) {
    if (!memchr(number.data, 'e', number.size) && !memchr(number.data, 'E', number.size))
        return (Str){number.data,
                     (size_t)((char *)memchr(number.data, '.', number.size) - number.data)};
    double value;
    if (double_parse(number, &value) != PARSE_OK || isinf(value)) return number;
    return str_of(arena_printf(reader->arena, "%.0f", trunc(value)));
}

static NOINLINE Status read_other_integer(JsonReader *reader, JsonNode *node, JsonValue value,
                                          Column *column, size_t row) {
    bool drops_fraction = node->text.slot_size >= sizeof(int32_t);
    Str text = value_text(reader, value);
    if (!drops_fraction || !json_is_fractional(text))
        return read_any(reader, node, value, column, row);
    return read_text(reader, node, whole_part(reader, text), column, row);
}

/* Whether a scanner stopped at the end of the value, and not at a point or an exponent. */
static ALWAYS_INLINE bool ends_value(const char *end) {
    return end && *end != '.' && (*end | 0x20) != 'e';
}

static ALWAYS_INLINE bool ends_member(char c) {
    static const bool ENDS[256] = {[','] = true, ['}'] = true, [']'] = true};
    return ENDS[(uint8_t)c];
}

/* Up to eight digits without a sign take so few registers that they get a function to themselves.
 */
#define INTEGER_READER(name, T)                                                                    \
    static NOINLINE Status name##_long(JsonReader *reader, JsonNode *node, JsonValue value,        \
                                       Column *column, size_t row) {                               \
        int64_t number;                                                                            \
        if (UNLIKELY(!ends_value(int_scan(value.start, &number)) || number != (T)number))          \
            return read_other_integer(reader, node, value, column, row);                           \
        COLUMN_VALUES(T, column)[row] = (T)number;                                                 \
        return json_accept(column, row);                                                           \
    }                                                                                              \
    static Status name(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,        \
                       size_t row) {                                                               \
        uint64_t number;                                                                           \
        char next = value.start[digits_scan_word(value.start, &number)];                           \
        if (!ends_member(next) || (int64_t)number != (T)number)                                    \
            return name##_long(reader, node, value, column, row);                                  \
        COLUMN_VALUES(T, column)[row] = (T)number;                                                 \
        return json_accept(column, row);                                                           \
    }
INTEGER_READER(read_tinyint, int8_t)
INTEGER_READER(read_smallint, int16_t)
INTEGER_READER(read_int, int32_t)
INTEGER_READER(read_bigint, int64_t)

static Status read_double(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                          size_t row) {
    if (UNLIKELY(!ends_value(double_scan(value.start, &COLUMN_VALUES(double, column)[row]))))
        return read_any(reader, node, value, column, row);
    return json_accept(column, row);
}

static Status read_timestamp3(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
                              size_t row) {
    int64_t *millis = &COLUMN_VALUES(int64_t, column)[row];
    int32_t nanos;
    const char *end = *value.start == '"'
                          ? timestamp_scan(value.start + 1, &node->text.date, millis, &nanos)
                          : NULL;
    if (UNLIKELY(!end || *end != '"')) return read_any(reader, node, value, column, row);
    return json_accept(column, row);
}

JsonRead *json_scalar_reader(const Type *type) {
    if (type_is_text(type)) return read_string;
    if (type_is_binary(type)) return read_bytes;
    switch (type->kind) {
    case TYPE_NULL: return read_null;
    case TYPE_BOOLEAN: return read_boolean;
    case TYPE_TINYINT: return read_tinyint;
    case TYPE_SMALLINT: return read_smallint;
    case TYPE_INT: return read_int;
    case TYPE_BIGINT: return read_bigint;
    case TYPE_DOUBLE: return read_double;
    case TYPE_TIMESTAMP: return type->precision == 3 ? read_timestamp3 : read_any;
    default: return read_any;
    }
}
