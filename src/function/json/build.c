/* build.c: making JSON text from SQL values, and from other JSON text. */
#include "base/base64.h"
#include "base/calendar.h"
#include "base/decimal.h"
#include "column/value_text.h"
#include "function/collection/lists.h"
#include "function/families.h"
#include "function/json/document.h"
#include "function/text/text.h"

#include <math.h>

static void write_sql_value(JsonWriter *writer, const Type *type, Value value);

static void write_double(Buffer *out, double number) {
    char text[NUMBER_TEXT_MAX];
    Str digits = {text, (size_t)(double_write(text, number) - text)};
    if (isfinite(number)) {
        json_write_number(out, digits);
    } else {
        buffer_printf(out, "\"%.*s\"", STR_ARGS(digits));
    }
}

/* The values that are strings in JSON but not in SQL. None needs an escape. */
static void write_quoted(Buffer *out, const Column *column, size_t row) {
    buffer_add_char(out, '"');
    if (type_is_binary(column->type)) {
        Str bytes = COLUMN_VALUES(Str, column)[row];
        buffer_commit(out, base64_write(buffer_reserve(out, base64_size(bytes.size)), bytes));
    } else if (type_is_timestamp(column->type)) {
        Timestamp time = timestamp_at(column, row);
        buffer_commit(out, timestamp_write(buffer_reserve(out, TIME_TEXT_MAX), &(DateCache){0},
                                           time.millis, time.nanos, 'T', FRACTION_SHORTEST));
        if (column->type->kind == TYPE_TIMESTAMP_LTZ) buffer_add_char(out, 'Z');
    } else {
        value_write_sql(out, column, row, NULL);
    }
    buffer_add_char(out, '"');
}

static void write_sql_array(JsonWriter *writer, const Type *type, Value array) {
    Range range = COLUMN_VALUES(Range, array.column)[array.row];
    buffer_add_char(writer->out, '[');
    FOR_EACH_IN (k, range) {
        if (k > range.start) buffer_add_char(writer->out, ',');
        write_sql_value(writer, element_type(type), (Value){array.column->children, k});
    }
    buffer_add_char(writer->out, ']');
}

/* A ROW by its field names, or a map by its keys. A NULL key reads "null". */
static void write_sql_object(JsonWriter *writer, const Type *type, Value value) {
    const Column *children = value.column->children;
    bool is_row = type->kind == TYPE_ROW;
    Range range =
        is_row ? (Range){0, type->field_count} : COLUMN_VALUES(Range, value.column)[value.row];
    JsonMember *members = arena_alloc(writer->arena, range.count * sizeof *members);
    FOR_EACH_IN (k, range) {
        Str key = !is_row && column_is_valid(children, k)
                      ? COLUMN_VALUES(Str, children)[k]
                      : arena_str(writer->arena, str_of(is_row ? type->fields[k].name : "null"));
        members[k - range.start] = (JsonMember){key, k};
    }
    buffer_add_char(writer->out, '{');
    for (size_t i = 0, count = json_sort_members(members, range.count); i < count; i++) {
        size_t k = members[i].index, field = is_row ? k : 1;
        json_write_key(writer->out, members, i);
        write_sql_value(writer, type->fields[field].type,
                        (Value){&children[field], is_row ? value.row : k});
    }
    buffer_add_char(writer->out, '}');
}

static void write_sql_value(JsonWriter *writer, const Type *type, Value value) {
    const Column *column = value.column;
    if (!column_is_valid(column, value.row) || type->kind <= TYPE_DECIMAL) {
        value_write(writer->out, column, value.row);
    } else if (type_is_floating(type)) {
        write_double(writer->out, type->kind == TYPE_FLOAT
                                      ? COLUMN_VALUES(float, column)[value.row]
                                      : COLUMN_VALUES(double, column)[value.row]);
    } else if (type_is_text(type)) {
        json_write_string(writer->out, COLUMN_VALUES(Str, column)[value.row]);
    } else if (type->kind == TYPE_ARRAY) {
        write_sql_array(writer, type, value);
    } else if (type_is_nested(type)) {
        write_sql_object(writer, type, value);
    } else {
        write_quoted(writer->out, column, value.row);
    }
}

static bool has_json_form(const Type *type) {
    bool is_map = type->kind == TYPE_MAP || type->kind == TYPE_MULTISET;
    if (is_map && !type_is_text(type->fields[0].type)) return false;
    for (size_t i = 0; i < type->field_count; i++)
        if (!has_json_form(type->fields[i].type)) return false;
    return true;
}

typedef struct {
    const Argument *args;
    bool keeps_nulls;
    /* Of a JSON_OBJECT whose keys are distinct constants: in order, and each as it is written. */
    const JsonMember *labels;
} Builder;

static Status bind_values(Binding *binding, Error *err) {
    for (size_t i = 0; i < binding->arg_count; i++)
        if (!has_json_form(binding->types[i]))
            return error_set(err, ERR_SQL, binding->args[i].span,
                             "%s has no form in JSON, whose keys are strings",
                             type_name(binding->types[i]).text);
    binding->data =
        arena_copy(binding->arena, &(Builder){binding->args, true, NULL}, sizeof(Builder));
    return OK;
}

/* The first argument says what to do ON NULL. */
static Status bind_container(Binding *binding, Error *err) {
    static const char *const choices[] = {"ABSENT", "NULL", NULL};
    int keeps_nulls;
    TRY(bind_values(binding, err));
    TRY(binding_keyword(binding, 0, choices, &keeps_nulls, err));
    ((Builder *)binding->data)->keeps_nulls = keeps_nulls;
    return OK;
}

static const JsonMember *constant_labels(const Binding *binding) {
    size_t count = binding->arg_count / 2;
    JsonMember *members = ARENA_ARRAY(binding->arena, JsonMember, count);
    for (size_t i = 0; i < count; i++) {
        const Column *key = binding_constant(binding, 2 * i + 1);
        if (!key) return NULL;
        members[i] = (JsonMember){*COLUMN_VALUES(Str, key), 2 * i + 2};
    }
    if (json_sort_members(members, count) < count) return NULL;
    Buffer label = {0};
    for (size_t i = 0; i < count; i++) {
        label.size = 0;
        json_write_key(&label, &members[i], 0);
        members[i].key = arena_str(binding->arena, buffer_view(&label));
    }
    buffer_free(&label);
    return members;
}

static Status bind_object(Binding *binding, Error *err) {
    for (size_t i = 1; i < binding->arg_count; i += 2)
        if (!type_is_text(binding->types[i]) || i + 1 == binding->arg_count)
            return error_set(err, ERR_SQL, binding->args[i].span,
                             "a key of JSON_OBJECT must be a string, and have a VALUE");
    TRY(bind_container(binding, err));
    ((Builder *)binding->data)->labels = constant_labels(binding);
    return OK;
}

static bool is_written(const Call *call, size_t index, size_t row) {
    return ((const Builder *)call->data)->keeps_nulls || column_is_valid(&call->args[index], row);
}

static void write_argument(const Call *call, size_t index, size_t row, Buffer *out) {
    const Argument *arg = &((const Builder *)call->data)->args[index];
    if (arg->is_json && column_is_valid(&call->args[index], row)) {
        text_add(out, text_arg(call, index, row));
    } else {
        write_sql_value(&(JsonWriter){.out = out, .arena = call->scratch}, arg->type,
                        (Value){&call->args[index], row});
    }
}

WRITING_KERNEL(json_string) {
    write_argument(call, 0, row, out);
    return true;
}

WRITING_KERNEL(json_array) {
    buffer_add_char(out, '[');
    for (size_t k = 1; k < call->arg_count; k++) {
        if (!is_written(call, k, row)) continue;
        if (out->size > 1) buffer_add_char(out, ',');
        write_argument(call, k, row, out);
    }
    buffer_add_char(out, ']');
    return true;
}

WRITING_KERNEL(labelled_object) {
    const JsonMember *labels = ((const Builder *)call->data)->labels;
    buffer_add_char(out, '{');
    for (size_t k = 0; k < call->arg_count / 2; k++) {
        if (!is_written(call, labels[k].index, row)) continue;
        if (out->size > 1) buffer_add_char(out, ',');
        text_add(out, labels[k].key);
        write_argument(call, labels[k].index, row, out);
    }
    buffer_add_char(out, '}');
    return true;
}

KERNEL(json_object) {
    if (((const Builder *)call->data)->labels) return labelled_object(call, out, err);
    Buffer *text = text_buffer(call);
    JsonMember *members = arena_alloc(call->scratch, call->arg_count / 2 * sizeof *members);
    FOR_EACH_ACTIVE (i, call) {
        size_t count = 0;
        for (size_t k = 1; k < call->arg_count; k += 2) {
            if (!column_is_valid(&call->args[k], i))
                return call_fail(err, i, "a key of JSON_OBJECT is NULL");
            if (is_written(call, k + 1, i))
                members[count++] = (JsonMember){text_arg(call, k, i), k + 1};
        }
        count = json_sort_members(members, count);
        buffer_add_char(text, '{');
        for (size_t k = 0; k < count; k++) {
            json_write_key(text, members, k);
            write_argument(call, members[k].index, i, text);
        }
        buffer_add_char(text, '}');
        TRY(text_commit(call, text, out, i, err));
    }
    return OK;
}

/* A VARIANT holds a number with an exponent as a DOUBLE, and any other without trailing zeros. */
static void write_variant_number(Buffer *out, Str text) {
    double number;
    if ((memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size)) &&
        double_parse(text, &number) == PARSE_OK) {
        buffer_commit(out, double_write(buffer_reserve(out, NUMBER_TEXT_MAX), number));
        return;
    }
    if (memchr(text.data, '.', text.size)) {
        while (text.data[text.size - 1] == '0') text.size--;
        text.size -= text.data[text.size - 1] == '.';
    }
    buffer_add(out, text);
}

typedef struct {
    bool is_variant; /* Refuses a repeated key, unless the second argument allows it. */
    bool forgives;   /* Gives NULL where it would fail. */
} Rewriting;

KERNEL(rewrite) {
    const Rewriting *how = call->data;
    JsonParser parser = {.arena = call->scratch};
    JsonWriter writer = {text_buffer(call), call->scratch,
                         how->is_variant ? write_variant_number : json_write_number, false};
    FOR_EACH_ACTIVE (i, call) {
        Str text = text_arg(call, 0, i);
        const JsonNode *root = json_parse_whole(&parser, text);
        writer.out->size = 0;
        writer.met_duplicate = false;
        if (root) json_write(&writer, root);
        bool allows_duplicates =
            !how->is_variant || (call->arg_count > 1 && CALL_ARG(uint8_t, call, 1)[i]);
        if (root && (allows_duplicates || !writer.met_duplicate)) {
            TRY(text_commit(call, writer.out, out, i, err));
        } else if (how->forgives || (!how->is_variant && !str_trim(text).size)) {
            call_set_null(call, out, i);
        } else {
            return call_fail(err, i, "\"%s\" %s", str_excerpt(text).text,
                             root ? "has a key twice" : "is not JSON");
        }
    }
    return OK;
}

static void write_unit_escape(Buffer *out, uint16_t unit) {
    char escape[] = {'\\',
                     'u',
                     HEX_LOWER[unit >> 12],
                     HEX_LOWER[unit >> 8 & 15],
                     HEX_LOWER[unit >> 4 & 15],
                     HEX_LOWER[unit & 15]};
    buffer_append(out, escape, sizeof escape);
}

WRITING_KERNEL(quote) {
    static const char special[] = "\"\\/\b\f\n\r\t", letters[] = "\"\\/bfnrt";
    buffer_add_char(out, '"');
    for (Str rest = text_arg(call, 0, row); rest.size;) {
        uint32_t code = text_take_code_point(&rest);
        const char *found =
            code && (code <= '/' || code == '\\') ? strchr(special, (int)code) : NULL;
        if (found) {
            buffer_append(out, (char[]){'\\', letters[found - special]}, 2);
        } else if (code >= ' ' && code < 0x80) {
            buffer_add_char(out, (char)code);
        } else {
            uint16_t units[2];
            for (size_t i = 0, count = utf16_units(code, units); i < count; i++)
                write_unit_escape(out, units[i]);
        }
    }
    buffer_add_char(out, '"');
    return true;
}

KERNEL(unquote) {
    JsonParser parser = {.arena = call->scratch};
    FOR_EACH_ACTIVE (i, call) {
        Str text = text_arg(call, 0, i);
        bool quoted = text.size > 1 && text.data[0] == '"' && text.data[text.size - 1] == '"';
        const JsonNode *string = quoted ? json_parse_whole(&parser, text) : NULL;
        COLUMN_VALUES(Str, out)[i] = string ? string->text : text;
    }
    return OK;
}

#define REWRITING(...)                                                                             \
    .kernel = rewrite, .data = &(const Rewriting) {                                                \
        __VA_ARGS__                                                                                \
    }

const Function json_build_functions[] = {
    {.name = "JSON_STRING",
     .signature = "(any) -> STRING",
     .bind = bind_values,
     .kernel = json_string,
     .doc = "A value as JSON, with keys in order.",
     .example = {"JSON_STRING(MAP['b', 1, 'a', 2])", "{\"a\":2,\"b\":1}"}},
    {.name = "JSON_OBJECT",
     .signature = "(on_null: keyword, [key: any, value: any, ...]) -> STRING",
     .bind = bind_object,
     .kernel = json_object,
     .flags = FN_SEES_NULLS | FN_NOT_NULL | FN_GIVES_JSON,
     .doc = "An object, with keys in order. It keeps NULL values unless told ABSENT ON NULL.",
     .example = {"JSON_OBJECT('n' VALUE 1, 'a' VALUE JSON_ARRAY())", "{\"a\":[],\"n\":1}"}},
    {.name = "JSON_ARRAY",
     .signature = "(on_null: keyword, [any, ...]) -> STRING",
     .bind = bind_container,
     .kernel = json_array,
     .flags = FN_SEES_NULLS | FN_NOT_NULL | FN_GIVES_JSON,
     .doc = "An array. It drops NULL values unless told NULL ON NULL.",
     .example = {"JSON_ARRAY(1, 'a', CAST(NULL AS INT))", "[1,\"a\"]"}},
    {.name = "JSON",
     .signature = "(STRING) -> STRING",
     REWRITING(.is_variant = false),
     .flags = FN_NULLABLE | FN_GIVES_JSON,
     .doc = "Marks text as JSON, so that JSON_OBJECT and JSON_ARRAY do not quote it.",
     .example = {"JSON_ARRAY(JSON('{\"a\": 1}'))", "[{\"a\":1}]"}},
    {.name = "PARSE_JSON",
     .signature = "(STRING, [allow_duplicate_keys: BOOLEAN]) -> STRING",
     REWRITING(.is_variant = true),
     .flags = FN_GIVES_JSON,
     .doc = "Compact JSON with keys in order, as Flink prints a VARIANT. Bad text stops the job.",
     .example = {"PARSE_JSON('{\"b\": 1.50, \"a\": 1}')", "{\"a\":1,\"b\":1.5}"}},
    {.name = "TRY_PARSE_JSON",
     .signature = "(STRING, [allow_duplicate_keys: BOOLEAN]) -> STRING",
     REWRITING(.is_variant = true, .forgives = true),
     .flags = FN_NULLABLE | FN_GIVES_JSON,
     .doc = "As PARSE_JSON, but NULL for bad text.",
     .example = {"TRY_PARSE_JSON('{')", "NULL"}},
    {.name = "JSON_QUOTE",
     .signature = "(STRING) -> STRING",
     .kernel = quote,
     .doc = "The text as a JSON string, in ASCII.",
     .example = {"JSON_QUOTE('né')", "\"n\\u00e9\""}},
    {.name = "JSON_UNQUOTE",
     .signature = "(STRING) -> STRING",
     .kernel = unquote,
     .doc = "The text that a JSON string spells. Anything else stays as it is.",
     .example = {"JSON_UNQUOTE('\"n\\u00e9\"')", "né"}},
    {0},
};
