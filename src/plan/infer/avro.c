/* avro.c: columns from the schema that a file carries, or that a registry has for a message. */
#include "plan/infer/inference.h"

#include "base/name_map.h"
#include "format/avro/config.h"
#include "format/avro/likeness.h"
#include "format/avro/registry.h"
#include "format/avro/wire.h"

#include <endian.h>

typedef struct {
    Inference *inference;
    const AvroSchema *records[INFER_MAX_DEPTH]; /* Those around the place at hand. */
    size_t depth;
    size_t types; /* So far. Named types that use each other twice would give very many. */
} Walk;

enum { MAX_TYPES = 10 * INFER_MAX_COLUMNS };

/* The one branch of a union that is not null, or NULL if there are several. */
static const AvroSchema *without_null(const AvroSchema *schema) {
    if (schema->kind != AVRO_UNION) return schema;
    int64_t null = avro_null_branch(schema);
    return schema->count == (null < 0 ? 1U : 2U) ? schema->fields[null == 0].schema : NULL;
}

static const Type *logical_type(Arena *arena, const AvroSchema *schema) {
    if (schema->meaning == MEANS_DATE) return &DATE_TYPE;
    if (schema->meaning == MEANS_TIME) return type_sized(arena, TYPE_TIME, 3);
    if (schema->meaning == MEANS_DECIMAL)
        return schema->precision >= MAX(schema->scale, 1) &&
                       schema->precision <= TYPE_MAX_DECIMAL_DIGITS
                   ? type_decimal(arena, schema->precision, schema->scale)
                   : &BYTES_TYPE;
    /* Flink writes a TIMESTAMP as any of them, and reads them all as one. */
    return type_sized(arena, TYPE_TIMESTAMP,
                      schema->per_milli == 1      ? 3
                      : schema->per_milli == 1000 ? 6
                                                  : 9);
}

static const Type *type_of(Walk *walk, const AvroSchema *schema);

static const Type *row_of(Walk *walk, const AvroSchema *record) {
    Arena *arena = walk->inference->arena;
    LIST(Field) fields = {0};
    NameMap names = {0};
    for (size_t i = 0; i < record->count; i++) {
        const AvroField *field = &record->fields[i];
        if (name_map_put(arena, &names, field->name, 0) >= 0) continue; /* The first is read. */
        const Type *type = type_of(walk, field->schema);
        if (type && is_usable_name(str_of(field->name))) {
            LIST_PUSH(arena, &fields, (Field){field->name, type});
        } else if (walk->types <= MAX_TYPES) {
            report_warning(walk->inference->request->reporter,
                           "the field '%s' has no column: no SQL type holds it",
                           str_excerpt(str_of(field->name)).text);
        }
    }
    return fields.count ? type_row(arena, fields.items, fields.count) : NULL;
}

static const Type *nested_type(Walk *walk, const AvroSchema *schema) {
    for (size_t i = 0; i < walk->depth; i++)
        if (walk->records[i] == schema) return NULL;
    if (walk->depth == INFER_MAX_DEPTH) return NULL;
    walk->records[walk->depth++] = schema;
    const Type *inner =
        schema->kind == AVRO_RECORD ? row_of(walk, schema) : type_of(walk, schema->fields->schema);
    walk->depth--;
    if (!inner || schema->kind == AVRO_RECORD) return inner;
    Arena *arena = walk->inference->arena;
    return schema->kind == AVRO_ARRAY ? type_array(arena, inner)
                                      : type_map(arena, &STRING_TYPE, inner);
}

/* NULL if SQL has none for it. */
static const Type *type_of(Walk *walk, const AvroSchema *schema) {
    static const Type *const plain[AVRO_UNION + 1] = {
        [AVRO_BOOLEAN] = &BOOLEAN_TYPE, [AVRO_INT] = &INT_TYPE,       [AVRO_LONG] = &BIGINT_TYPE,
        [AVRO_FLOAT] = &FLOAT_TYPE,     [AVRO_DOUBLE] = &DOUBLE_TYPE, [AVRO_BYTES] = &BYTES_TYPE,
        [AVRO_STRING] = &STRING_TYPE,   [AVRO_ENUM] = &STRING_TYPE,   [AVRO_FIXED] = &BYTES_TYPE,
    };
    schema = without_null(schema);
    if (!schema || schema->kind == AVRO_NULL || ++walk->types > MAX_TYPES) return NULL;
    if (schema->meaning) return logical_type(walk->inference->arena, schema);
    return plain[schema->kind] ? plain[schema->kind] : nested_type(walk, schema);
}

static void add_columns(Inference *inference, const AvroSchema *schema) {
    const Type *type = type_of(&(Walk){.inference = inference}, schema);
    if (type && type->kind != TYPE_ROW) type = type_row(inference->arena, &(Field){"f0", type}, 1);
    for (size_t i = 0; type && i < type->field_count; i++)
        LIST_PUSH(inference->arena, &inference->columns, type->fields[i]);
}

Status infer_avro_file(Inference *inference) {
    /* Later files may have further fields. */
    const SamplePart *part = &inference->parts.items[inference->parts.count - 1];
    Str bytes = part->pieces.items[0], key = STR("avro.schema"), text;
    const char *found = memmem(bytes.data, bytes.size, key.data, key.size);
    if (found) bytes = str_from(bytes, (size_t)(found - bytes.data) + key.size);
    if (inference->is_topic || !found || !avro_take_bytes(&bytes, &text))
        return error_set(inference->err, ERR_DATA, NO_SPAN, "%s carries no Avro schema",
                         part->origin.name);
    const AvroSchema *schema;
    TRY(avro_schema_parse(&(AvroParser){.arena = inference->arena}, text, &schema, inference->err));
    add_columns(inference, schema);
    return OK;
}

/* The highest is likely the newest. */
static uint32_t highest_schema_id(const Inference *inference) {
    uint32_t highest = 0;
    for (size_t p = 0; p < inference->parts.count; p++) {
        const SamplePart *part = &inference->parts.items[p];
        for (size_t i = 0; i < part->pieces.count; i++) {
            Str message = part->pieces.items[i];
            uint32_t id;
            if (message.size < CONFLUENT_HEADER_BYTES || message.data[0] != CONFLUENT_MAGIC)
                continue;
            memcpy(&id, message.data + 1, sizeof id);
            highest = MAX(highest, be32toh(id));
        }
    }
    return highest;
}

static Status fetch_schema(Inference *inference, const AvroSchema **out) {
    Arena *arena = inference->arena;
    Error *err = inference->err;
    if (!format_option(inference, "url")) {
        error_describe(err, ERR_SQL, NO_SPAN,
                       "the messages name their schema in a schema registry");
        error_hint(err, "add %s.url=http://HOST:8081", inference->format);
        return ERR_SQL;
    }
    Properties options = properties_copy(arena, &inference->options);
    const FormatSpec *spec;
    TRY(configure_format(inference, type_row(arena, &(Field){"f0", &STRING_TYPE}, 1), &options,
                         &spec));
    TRY(spec->format->probe(spec, err));
    const AvroConfig *config = spec->config;
    RegistryHttp *http = registry_http_open(&config->registry, inference->request->reporter,
                                            inference->request->stopping);
    uint32_t id = highest_schema_id(inference);
    Status status = registry_fetch(http, arena, id, out, &(bool){false}, err);
    registry_http_close(http);
    if (status == ERR_DATA) error_context(err, "cannot use the schema %u", id);
    return status;
}

/* The options move with it. */
static void become_debezium(Inference *inference) {
    inference->format = "debezium-avro-confluent";
    for (size_t i = 0; i < inference->options.pairs.count; i++) {
        Property *option = &inference->options.pairs.items[i];
        if (str_starts_with(str_of(option->key), STR("avro-confluent.")))
            option->key = arena_printf(inference->arena, "debezium-%s", option->key);
    }
}

Status infer_avro_messages(Inference *inference) {
    const AvroSchema *schema;
    TRY(fetch_schema(inference, &schema));
    const AvroSchema *record = avro_branch_of_kind(schema, AVRO_RECORD);
    const AvroField *after = avro_find_field(record, "after");
    const Property *asked = properties_find(&inference->request->options, "format");
    bool is_event = after && avro_find_field(record, "before") && avro_find_field(record, "op") &&
                    (!asked || strcmp(asked->value, "avro-confluent") != 0);
    if (is_event) become_debezium(inference);
    add_columns(inference, is_event ? after->schema : schema);
    return OK;
}
