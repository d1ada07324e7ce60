#include "format/avro/json_form.h"

#include "base/json_escape.h"
#include "base/number_text.h"
#include "format/avro/wire.h"

#include <math.h>

/* A union's value is {"long": 1} in a message, but 1 in a default. */
typedef enum { UNIONS_TAGGED, UNIONS_BARE } UnionStyle;

/* A default may leave its own fields to their defaults, and so double at each level. */
enum { MAX_DEFAULT_VALUES = 100000 };

typedef struct {
    Buffer *out;
    const char *field; /* The innermost so far. */
    int depth;
    size_t default_values; /* In the default at hand. */
    Error *err;
} Converting;

static Status convert(Converting *work, const AvroSchema *schema, const json_t *value,
                      UnionStyle style);

static Status refuse(const Converting *work, const AvroSchema *schema) {
    return error_set(work->err, ERR_DATA, NO_SPAN, "%s is not a valid %s in Avro's JSON encoding",
                     work->field ? str_excerpt(str_of(work->field)).text : "the record",
                     schema->name);
}

static bool convert_integer(Buffer *out, const AvroSchema *schema, const json_t *value) {
    json_int_t number = json_integer_value(value);
    avro_put_long(out, number);
    return json_is_integer(value) && (schema->kind == AVRO_LONG || number == (int32_t)number);
}

static bool convert_real(Buffer *out, const AvroSchema *schema, const json_t *value) {
    double number = json_number_value(value);
    Str word = json_string_view(value);
    if (str_equal(word, STR("NaN"))) number = NAN;
    if (str_equal(word, STR("Infinity"))) number = INFINITY;
    if (str_equal(word, STR("-Infinity"))) number = -INFINITY;
    if (schema->kind == AVRO_DOUBLE) {
        buffer_append(out, &number, sizeof number);
    } else {
        buffer_append(out, &(float){(float)number}, sizeof(float));
    }
    return json_is_number(value) || !isfinite(number);
}

/* Each character stands for the byte of its number. */
static bool convert_binary(Buffer *out, const AvroSchema *schema, const json_t *value) {
    Str text = json_string_view(value);
    const uint8_t *utf8 = (const uint8_t *)text.data;
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (utf8[i] > 0xc3) return false;
        size += utf8[i] < 0xc0;
    }
    if (schema->kind == AVRO_BYTES) avro_put_long(out, (int64_t)size);
    for (size_t i = 0; i < text.size; i++) {
        if (utf8[i] >= 0xc0) continue;
        buffer_add_char(out,
                        (char)(utf8[i] < 0x80 ? utf8[i] : utf8[i - 1] << 6 | (utf8[i] & 0x3f)));
    }
    return json_is_string(value) && (schema->kind == AVRO_BYTES || size == schema->size);
}

static bool convert_scalar(Buffer *out, const AvroSchema *schema, const json_t *value) {
    switch (schema->kind) {
    case AVRO_BOOLEAN: buffer_add_char(out, json_is_true(value)); return json_is_boolean(value);
    case AVRO_INT:
    case AVRO_LONG: return convert_integer(out, schema, value);
    case AVRO_FLOAT:
    case AVRO_DOUBLE: return convert_real(out, schema, value);
    case AVRO_BYTES:
    case AVRO_FIXED: return convert_binary(out, schema, value);
    case AVRO_STRING: avro_put_bytes(out, json_string_view(value)); return json_is_string(value);
    case AVRO_ENUM: {
        int64_t index = avro_find_symbol(schema, json_string_view(value));
        avro_put_long(out, index);
        return index >= 0;
    }
    default: return json_is_null(value);
    }
}

static Status convert_record(Converting *work, const AvroSchema *schema, const json_t *object,
                             UnionStyle style) {
    if (!json_is_object(object)) return refuse(work, schema);
    for (size_t i = 0; i < schema->count; i++) {
        const AvroField *field = &schema->fields[i];
        const json_t *value = json_object_get(object, field->name);
        work->field = field->name;
        if (style == UNIONS_TAGGED) work->default_values = 0;
        if (!value && !field->fallback)
            return error_set(work->err, ERR_DATA, NO_SPAN, "the field %s is missing", field->name);
        TRY(convert(work, field->schema, value ? value : field->fallback,
                    value ? style : UNIONS_BARE));
    }
    return OK;
}

static Status convert_collection(Converting *work, const AvroSchema *schema, const json_t *value,
                                 UnionStyle style) {
    if (schema->kind == AVRO_MAP ? !json_is_object(value) : !json_is_array(value))
        return refuse(work, schema);
    size_t count = json_array_size(value) + json_object_size(value);
    if (count) avro_put_long(work->out, (int64_t)count);
    for (size_t i = 0; i < json_array_size(value); i++)
        TRY(convert(work, schema->fields->schema, json_array_get(value, i), style));
    json_t *object = (json_t *)value;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        avro_put_bytes(work->out, str_of(json_object_iter_key(at)));
        TRY(convert(work, schema->fields->schema, json_object_iter_value(at), style));
    }
    avro_put_long(work->out, 0);
    return OK;
}

static Status convert_union(Converting *work, const AvroSchema *schema, const json_t *value,
                            UnionStyle style) {
    bool is_tagged = style == UNIONS_TAGGED && !json_is_null(value);
    for (size_t i = 0; i < schema->count; i++) {
        const AvroSchema *branch = schema->fields[i].schema;
        const json_t *inner = is_tagged ? json_object_get(value, branch->name) : value;
        if (!inner || json_is_null(inner) != (branch->kind == AVRO_NULL)) continue;
        avro_put_long(work->out, (int64_t)i);
        return convert(work, branch, inner, style);
    }
    Status status = refuse(work, schema);
    if (is_tagged)
        error_hint(work->err, "a value that may be NULL names its type there, as in {\"long\": 1}; "
                              "the format for ordinary JSON is 'json'");
    return status;
}

static Status convert(Converting *work, const AvroSchema *schema, const json_t *value,
                      UnionStyle style) {
    if (style == UNIONS_BARE && ++work->default_values > MAX_DEFAULT_VALUES)
        return error_set(work->err, ERR_DATA, NO_SPAN, "a default holds more than %d values",
                         MAX_DEFAULT_VALUES);
    if (schema->kind < AVRO_ARRAY && schema->kind != AVRO_RECORD)
        return convert_scalar(work->out, schema, value) ? OK : refuse(work, schema);
    if (++work->depth > AVRO_MAX_DEPTH)
        return error_set(work->err, ERR_DATA, NO_SPAN, "a value is nested more than %d deep",
                         AVRO_MAX_DEPTH);
    TRY(schema->kind == AVRO_RECORD  ? convert_record(work, schema, value, style)
        : schema->kind == AVRO_UNION ? convert_union(work, schema, value, style)
                                     : convert_collection(work, schema, value, style));
    work->depth--;
    return OK;
}

Status avro_from_json(const AvroSchema *schema, const json_t *value, Buffer *out, Error *err) {
    return convert(&(Converting){out, .err = err}, schema, value, UNIONS_TAGGED);
}

Status avro_default_of(Arena *arena, const AvroField *field, Str *out, Error *err) {
    Buffer bytes = {0};
    Converting work = {&bytes, field->name, .err = err};
    Status status = convert(&work, field->schema, field->fallback, UNIONS_BARE);
    if (status != OK) error_context(err, "a default is wrong");
    *out = arena_str(arena, buffer_view(&bytes));
    buffer_free(&bytes);
    return status;
}

typedef struct {
    Str rest;
    Buffer *out;
    Buffer text; /* json_escape needs padding, which a name lacks. */
} Showing;

static void show(Showing *work, const AvroSchema *schema);

static int64_t next_long(Showing *work) {
    int64_t value = 0;
    avro_take_long(&work->rest, &value);
    return value;
}

static Str next_bytes(Showing *work, size_t size) {
    Str bytes = STR("");
    avro_take_fixed(&work->rest, size, &bytes);
    return bytes;
}

static void show_text(Showing *work, Str text, bool is_binary) {
    work->text.size = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        bool widens = is_binary && byte >= 0x80;
        if (widens) buffer_add_char(&work->text, (char)(0xc0 | byte >> 6));
        buffer_add_char(&work->text, (char)(widens ? byte & 0xbf : byte));
    }
    buffer_add_char(work->out, '"');
    if (text.size) json_escape(work->out, buffer_view(&work->text), true);
    buffer_add_char(work->out, '"');
}

static void show_member(Showing *work, Str name, const AvroSchema *schema) {
    show_text(work, name, false);
    buffer_add_char(work->out, ':');
    show(work, schema);
}

static void show_real(Showing *work, bool is_double) {
    enum { ROOM = 64 };
    union {
        float narrow;
        double wide;
    } number = {0};
    Str bytes = next_bytes(work, is_double ? sizeof(double) : sizeof(float));
    memcpy(&number, bytes.data, bytes.size);
    bool is_word = is_double ? !isfinite(number.wide) : !isfinite(number.narrow);
    if (is_word) buffer_add_char(work->out, '"');
    char *at = buffer_reserve(work->out, ROOM);
    buffer_commit(work->out,
                  is_double ? double_write(at, number.wide) : float_write(at, number.narrow));
    if (is_word) buffer_add_char(work->out, '"');
}

static void show_nested(Showing *work, const AvroSchema *schema) {
    bool is_record = schema->kind == AVRO_RECORD, is_array = schema->kind == AVRO_ARRAY;
    size_t count = is_record ? schema->count : (size_t)next_long(work);
    buffer_add_char(work->out, is_array ? '[' : '{');
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_add_char(work->out, ',');
        if (is_record) {
            show_member(work, str_of(schema->fields[i].name), schema->fields[i].schema);
        } else if (is_array) {
            show(work, schema->fields->schema);
        } else {
            show_member(work, next_bytes(work, (size_t)next_long(work)), schema->fields->schema);
        }
    }
    if (count && !is_record) next_long(work); /* The empty block that ends it. */
    buffer_add_char(work->out, is_array ? ']' : '}');
}

static void show_union(Showing *work, const AvroSchema *schema) {
    const AvroSchema *branch = schema->fields[next_long(work)].schema;
    if (branch->kind == AVRO_NULL) {
        show(work, branch);
        return;
    }
    buffer_add_char(work->out, '{');
    show_member(work, str_of(branch->name), branch);
    buffer_add_char(work->out, '}');
}

static void show(Showing *work, const AvroSchema *schema) {
    switch (schema->kind) {
    case AVRO_NULL: buffer_add(work->out, STR("null")); break;
    case AVRO_BOOLEAN: buffer_add_cstr(work->out, next_long(work) ? "true" : "false"); break;
    case AVRO_INT:
    case AVRO_LONG: buffer_printf(work->out, "%lld", (long long)next_long(work)); break;
    case AVRO_FLOAT:
    case AVRO_DOUBLE: show_real(work, schema->kind == AVRO_DOUBLE); break;
    case AVRO_BYTES:
    case AVRO_STRING:
        show_text(work, next_bytes(work, (size_t)next_long(work)), schema->kind == AVRO_BYTES);
        break;
    case AVRO_FIXED: show_text(work, next_bytes(work, schema->size), true); break;
    case AVRO_ENUM: show_text(work, schema->symbols[next_long(work)], false); break;
    case AVRO_UNION: show_union(work, schema); break;
    default: show_nested(work, schema);
    }
}

void avro_to_json(const AvroSchema *schema, Str binary, Buffer *out) {
    Showing work = {binary, out, {0}};
    show(&work, schema);
    buffer_free(&work.text);
}
