#include "jansson_peer.h"

static bool is_stricter_than_flink(const json_error_t *error) {
    enum json_error_code code = json_error_code(error);
    return code == json_error_numeric_overflow || code == json_error_invalid_utf8 ||
           code == json_error_null_byte_in_key || strstr(error->text, "control character") ||
           strstr(error->text, "unexpected newline") || strstr(error->text, "invalid Unicode");
}

static void release(void *value) {
    json_decref(value);
}

Judgement jansson_judge(Arena *arena, Str text) {
    /* Jansson takes a zero byte behind a word or a number for nothing at all. */
    if (memchr(text.data, '\0', text.size)) return (Judgement){0};
    json_error_t error;
    json_t *value = json_loadb(text.data, text.size,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &error);
    if (!value) return (Judgement){.is_malformed = !is_stricter_than_flink(&error)};
    arena_defer(arena, release, value);
    const char *rest = arena_cstr(arena, str_from(text, (size_t)error.position));
    return (Judgement){value, .has_more = rest[strspn(rest, " \t\r\n")]};
}

static bool has_type(const json_t *json, const Type *type) {
    if (!json || json_is_null(json)) return !type->not_null;
    bool fits = true;
    switch (type->kind) {
    case TYPE_BOOLEAN: return json_is_boolean(json);
    case TYPE_INT:
        return json_is_integer(json) &&
               json_integer_value(json) == (int32_t)json_integer_value(json);
    case TYPE_BIGINT: return json_is_integer(json);
    case TYPE_DOUBLE: return json_is_number(json);
    case TYPE_VARCHAR: return json_is_string(json);
    case TYPE_ARRAY:
        for (size_t i = 0; i < json_array_size(json); i++)
            fits &= has_type(json_array_get(json, i), type->fields[0].type);
        return fits && json_is_array(json);
    case TYPE_MAP:
        for (void *at = json_object_iter((json_t *)json); at;
             at = json_object_iter_next((json_t *)json, at))
            fits &= has_type(json_object_iter_value(at), type->fields[1].type);
        return fits && json_is_object(json);
    case TYPE_ROW:
        for (size_t i = 0; i < type->field_count; i++)
            fits &= has_type(json_object_get(json, type->fields[i].name), type->fields[i].type);
        return fits && json_is_object(json);
    default: return false;
    }
}

static void expect_elements(const Column *column, Range range, const json_t *json) {
    bool is_map = column->type->kind == TYPE_MAP;
    EXPECT(range.count == (is_map ? json_object_size(json) : json_array_size(json)));
    for (size_t i = 0; i < range.count; i++) {
        const json_t *element = json_array_get(json, i);
        if (is_map) {
            Str key = COLUMN_VALUES(Str, column->children)[range.start + i];
            element = json_object_getn(json, key.data, key.size);
        }
        EXPECT(element);
        expect_as_jansson(&column->children[is_map], range.start + i, element);
    }
}

void expect_as_jansson(const Column *column, size_t row, const json_t *json) {
    if (column_is_absent(column) || !has_type(json, column->type)) return;
    EXPECT(column_is_valid(column, row) == (json && !json_is_null(json)));
    if (!column_is_valid(column, row)) return;
    switch (column->type->kind) {
    case TYPE_BOOLEAN: EXPECT(COLUMN_VALUES(int8_t, column)[row] == json_is_true(json)); break;
    case TYPE_INT: EXPECT(COLUMN_VALUES(int32_t, column)[row] == json_integer_value(json)); break;
    case TYPE_BIGINT:
        EXPECT(COLUMN_VALUES(int64_t, column)[row] == json_integer_value(json));
        break;
    case TYPE_DOUBLE: EXPECT(COLUMN_VALUES(double, column)[row] == json_number_value(json)); break;
    case TYPE_VARCHAR:
        expect_same("a string", COLUMN_VALUES(Str, column)[row],
                    (Str){json_string_value(json), json_string_length(json)});
        break;
    case TYPE_ROW:
        for (size_t i = 0; i < column->type->field_count; i++)
            expect_as_jansson(&column->children[i], row,
                              json_object_get(json, column->type->fields[i].name));
        break;
    default: expect_elements(column, COLUMN_VALUES(Range, column)[row], json);
    }
}
