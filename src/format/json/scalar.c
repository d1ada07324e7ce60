/* The readers of scalars. Each tries the usual spelling of its type, from plain.h, and leaves most
 * of the rest to read_any, which gives the text to field_text.h. */
#include "base/json_escape.h"
#include "format/json/compact.h"
#include "format/json/plain.h"
#include "format/text_input.h"

#include <math.h>

Status json_reject(JsonReader *reader, const JsonNode *node) {
    if (!reader->record) return ERR_DATA;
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
    return json_unescape_copy(reader->arena, text);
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

/* For a fraction whose strings have a decimal comma. Bare numbers have a point all the same. */
static Status read_with_commas(JsonReader *reader, JsonNode *node, JsonValue value, Column *column,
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
    if (!text_is_utf8(text)) return reject_encoding(reader, node, text);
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
        if (!reader->record) return ERR_DATA;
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

#define PLAIN_READER(name, T)                                                                      \
    static Status read_##name(JsonReader *reader, JsonNode *node, JsonValue value, Column *column, \
                              size_t row) {                                                        \
        return LIKELY(plain_##name(reader->walk.index.text, node, value,                           \
                                   &COLUMN_VALUES(T, column)[row]))                                \
                   ? json_accept(column, row)                                                      \
                   : node->read_other(reader, node, value, column, row);                           \
    }
JSON_PLAIN_KINDS(PLAIN_READER)

static void set_readers(JsonNode *node, JsonPlain plain, JsonRead *read, JsonRead *read_other) {
    node->plain = plain;
    node->read = read;
    node->read_other = read_other;
}

void json_pick_scalar_reader(JsonNode *node) {
#define PLAIN(name, other) set_readers(node, JSON_PLAIN_##name, read_##name, other)
#define ONLY(read) set_readers(node, JSON_NOT_PLAIN, read, read)
    const Type *type = node->type;
    if (field_doubts_points(&node->text))
        ONLY(read_with_commas);
    else if (type_is_text(type))
        PLAIN(string, read_other_string);
    else if (type_is_binary(type))
        ONLY(read_bytes);
    else if (type->kind == TYPE_NULL)
        ONLY(read_null);
    else if (type->kind == TYPE_BOOLEAN)
        PLAIN(boolean, read_other_boolean);
    else if (type->kind == TYPE_TINYINT)
        PLAIN(tinyint, read_other_integer);
    else if (type->kind == TYPE_SMALLINT)
        PLAIN(smallint, read_other_integer);
    else if (type->kind == TYPE_INT)
        PLAIN(int, read_other_integer);
    else if (type->kind == TYPE_BIGINT)
        PLAIN(bigint, read_other_integer);
    else if (type->kind == TYPE_DOUBLE)
        PLAIN(double, read_any);
    else if (type->kind == TYPE_TIMESTAMP && type->precision == 3)
        PLAIN(timestamp3, read_any);
    else
        ONLY(read_any);
}
