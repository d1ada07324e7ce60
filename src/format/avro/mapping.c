#include "format/avro/mapping.h"

#include "base/cursor.h"
#include "base/json_escape.h"

typedef struct {
    AvroMapping mapping;
    Buffer *out;
    Buffer name; /* Of the record that would be defined here: the path to it. */
    Error *err;
} Deriving;

static Status derive(Deriving *work, const Type *type);

/* Java also admits letters beyond ASCII. */
static bool is_avro_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (!is_letter(*at) && *at != '_' && (uint8_t)*at < 0x80 && (at == name || !is_digit(*at)))
            return false;
    return *name;
}

static void add_quoted(Buffer *out, Str name) {
    buffer_add_char(out, '"');
    json_escape(out, name, false);
    buffer_add_char(out, '"');
}

static Status derive_field(Deriving *work, const Field *field) {
    if (work->mapping.is_published && !is_avro_name(field->name)) {
        error_describe(work->err, ERR_SQL, NO_SPAN, "Avro does not allow the name \"%s\"",
                       field->name);
        error_hint(work->err, "a name has letters, digits and '_', and starts with no digit");
        return ERR_SQL;
    }
    size_t outer = work->name.size;
    buffer_printf(&work->name, "_%s", field->name);
    buffer_add(work->out, STR("{\"name\":"));
    add_quoted(work->out, str_from(buffer_view(&work->name), outer + 1));
    buffer_add(work->out, STR(",\"type\":"));
    TRY(derive(work, field->type));
    buffer_add_cstr(work->out, field->type->not_null ? "}" : ",\"default\":null}");
    work->name.size = outer;
    return OK;
}

static Status derive_record(Deriving *work, const Type *row) {
    buffer_add(work->out, STR("{\"type\":\"record\",\"name\":"));
    add_quoted(work->out, buffer_view(&work->name));
    if (str_equal(buffer_view(&work->name), STR("record")))
        buffer_add(work->out, STR(",\"namespace\":\"org.apache.flink.avro.generated\""));
    buffer_add(work->out, STR(",\"fields\":["));
    for (size_t i = 0; i < row->field_count; i++) {
        if (i) buffer_add_char(work->out, ',');
        TRY(derive_field(work, &row->fields[i]));
    }
    buffer_add(work->out, STR("]}"));
    return OK;
}

static Status derive_collection(Deriving *work, const Type *type) {
    bool is_array = type->kind == TYPE_ARRAY;
    if (!is_array && !type_is_text(type->fields[0].type)) {
        error_describe(work->err, ERR_SQL, NO_SPAN, "Avro cannot hold %s: its keys are strings",
                       type_name(type).text);
        error_hint(work->err, "declare the keys as STRING");
        return ERR_SQL;
    }
    buffer_add_cstr(work->out,
                    is_array ? "{\"type\":\"array\",\"items\":" : "{\"type\":\"map\",\"values\":");
    TRY(derive(work, type->kind == TYPE_MULTISET ? &INT_TYPE : type->fields[!is_array].type));
    buffer_add_char(work->out, '}');
    return OK;
}

static void derive_timestamp(Deriving *work, const Type *type) {
    static const char *const units[] = {"millis", "micros", "nanos"};
    bool is_local = type->kind == TYPE_TIMESTAMP && !work->mapping.legacy_timestamps;
    buffer_printf(work->out, "{\"type\":\"long\",\"logicalType\":\"%stimestamp-%s\"}",
                  is_local ? "local-" : "", units[(type->precision > 3) + (type->precision > 6)]);
}

static Status derive_value(Deriving *work, const Type *type) {
    static const char *const texts[TYPE_ROW + 1] = {
        [TYPE_BOOLEAN] = "\"boolean\"",
        [TYPE_TINYINT] = "\"int\"",
        [TYPE_SMALLINT] = "\"int\"",
        [TYPE_INT] = "\"int\"",
        [TYPE_BIGINT] = "\"long\"",
        [TYPE_FLOAT] = "\"float\"",
        [TYPE_DOUBLE] = "\"double\"",
        [TYPE_CHAR] = "\"string\"",
        [TYPE_VARCHAR] = "\"string\"",
        [TYPE_BINARY] = "\"bytes\"",
        [TYPE_VARBINARY] = "\"bytes\"",
        [TYPE_DATE] = "{\"type\":\"int\",\"logicalType\":\"date\"}",
        [TYPE_TIME] = "{\"type\":\"int\",\"logicalType\":\"time-millis\"}",
    };
    if (type->kind == TYPE_ROW) return derive_record(work, type);
    if (type_is_nested(type)) return derive_collection(work, type);
    if (texts[type->kind]) {
        buffer_add_cstr(work->out, texts[type->kind]);
    } else if (type_is_timestamp(type)) {
        derive_timestamp(work, type);
    } else if (type->kind == TYPE_DECIMAL) {
        buffer_printf(work->out,
                      "{\"type\":\"bytes\",\"logicalType\":\"decimal\",\"precision\":%d,"
                      "\"scale\":%d}",
                      type->precision, type->scale);
    } else {
        return error_set(work->err, ERR_SQL, NO_SPAN, "Avro has no type for %s",
                         type_name(type).text);
    }
    return OK;
}

static Status derive(Deriving *work, const Type *type) {
    if (type->not_null) return derive_value(work, type);
    buffer_add(work->out, STR("[\"null\","));
    TRY(derive_value(work, type));
    buffer_add_char(work->out, ']');
    return OK;
}

Status avro_derive_schema(const Type *row, AvroMapping mapping, Buffer *out, Error *err) {
    Deriving work = {mapping, out, .err = err};
    buffer_add(&work.name, STR("record"));
    Status status = derive(&work, row);
    buffer_free(&work.name);
    return status;
}

static bool is_whole_number(const AvroSchema *schema) {
    return schema->kind == AVRO_INT || schema->kind == AVRO_LONG;
}

static bool is_binary(const AvroSchema *schema) {
    return schema->kind == AVRO_BYTES || schema->kind == AVRO_FIXED;
}

static bool may_mean(const AvroSchema *schema, AvroMeaning meaning) {
    return schema->meaning == MEANS_ITSELF || schema->meaning == meaning;
}

bool avro_holds(const AvroSchema *schema, const Type *type) {
    if (type_is_integer(type)) return is_whole_number(schema);
    if (type_is_text(type)) return schema->kind == AVRO_STRING || schema->kind == AVRO_ENUM;
    if (type_is_binary(type)) return is_binary(schema);
    if (type_is_timestamp(type))
        return schema->kind == AVRO_LONG && may_mean(schema, MEANS_TIMESTAMP);
    switch (type->kind) {
    case TYPE_BOOLEAN: return schema->kind == AVRO_BOOLEAN;
    case TYPE_FLOAT: return schema->kind == AVRO_FLOAT;
    case TYPE_DOUBLE: return schema->kind == AVRO_DOUBLE;
    case TYPE_DECIMAL: return is_binary(schema);
    case TYPE_DATE: return schema->kind == AVRO_INT && may_mean(schema, MEANS_DATE);
    case TYPE_TIME:
        return schema->meaning == MEANS_TIME || (schema->kind == AVRO_INT && !schema->meaning);
    case TYPE_ARRAY: return schema->kind == AVRO_ARRAY;
    case TYPE_MAP:
    case TYPE_MULTISET: return schema->kind == AVRO_MAP && type_is_text(type->fields[0].type);
    case TYPE_ROW: return schema->kind == AVRO_RECORD;
    default: return false;
    }
}

bool avro_reads_as(const AvroSchema *schema, const Type *type) {
    return avro_holds(schema, type) ||
           (type_is_floating(type) && (is_whole_number(schema) || schema->kind == AVRO_FLOAT)) ||
           (type_is_text(type) && schema->kind == AVRO_BYTES && !schema->meaning) ||
           (type_is_binary(type) && schema->kind == AVRO_STRING);
}

static Status check_field(const AvroSchema *schema, const Field *field, Error *err) {
    const Type *type = field->type;
    const AvroSchema *fit = avro_reads_as(schema, type) ? schema : NULL;
    for (size_t i = 0; schema->kind == AVRO_UNION && i < schema->count && !fit; i++)
        if (avro_reads_as(schema->fields[i].schema, type)) fit = schema->fields[i].schema;
    if (!fit)
        return error_set(err, ERR_SQL, NO_SPAN, "`%s` is %s, but an Avro %s there", field->name,
                         type_name(type).text, avro_type_name(schema));
    if (type->kind == TYPE_ROW) return avro_check_columns(fit, type, err);
    if (!type_is_nested(type)) return OK;
    Field item = {field->name, type->fields[type->field_count - 1].type};
    return check_field(fit->fields->schema, &item, err);
}

Status avro_check_columns(const AvroSchema *schema, const Type *row, Error *err) {
    const AvroSchema *record = avro_branch_of_kind(schema, AVRO_RECORD);
    if (!record && row->field_count == 1) return check_field(schema, row->fields, err);
    for (size_t i = 0; i < row->field_count; i++) {
        const AvroField *field = avro_find_field(record, row->fields[i].name);
        if (!field)
            return error_set(err, ERR_SQL, NO_SPAN, "it has no field for `%s`",
                             row->fields[i].name);
        TRY(check_field(field->schema, &row->fields[i], err));
    }
    return OK;
}
