#include "format/avro/schema.h"

static const char *const KIND_NAMES[] = {
    "null",   "boolean", "int",  "long",  "float", "double", "bytes",
    "string", "record",  "enum", "fixed", "array", "map",    "union",
};

typedef struct {
    const char *name;
    AvroKind kind;
    AvroMeaning meaning;
    int64_t per_milli;
} LogicalType;

/* Debezium gives its units in "connect.name" alone. */
static const LogicalType LOGICAL_TYPES[] = {
    {"decimal", AVRO_BYTES, MEANS_DECIMAL, 0},
    {"decimal", AVRO_FIXED, MEANS_DECIMAL, 0},
    {"date", AVRO_INT, MEANS_DATE, 0},
    {"time-millis", AVRO_INT, MEANS_TIME, 1},
    {"time-micros", AVRO_LONG, MEANS_TIME, 1000},
    {"timestamp-millis", AVRO_LONG, MEANS_TIMESTAMP, 1},
    {"timestamp-micros", AVRO_LONG, MEANS_TIMESTAMP, 1000},
    {"timestamp-nanos", AVRO_LONG, MEANS_TIMESTAMP, 1000000},
    {"local-timestamp-millis", AVRO_LONG, MEANS_TIMESTAMP, 1},
    {"local-timestamp-micros", AVRO_LONG, MEANS_TIMESTAMP, 1000},
    {"local-timestamp-nanos", AVRO_LONG, MEANS_TIMESTAMP, 1000000},
    {"io.debezium.time.Date", AVRO_INT, MEANS_DATE, 0},
    {"io.debezium.time.MicroTime", AVRO_LONG, MEANS_TIME, 1000},
    {"io.debezium.time.NanoTime", AVRO_LONG, MEANS_TIME, 1000000},
    {"io.debezium.time.MicroTimestamp", AVRO_LONG, MEANS_TIMESTAMP, 1000},
    {"io.debezium.time.NanoTimestamp", AVRO_LONG, MEANS_TIMESTAMP, 1000000},
};

#define refuse(err, ...) error_set((err), ERR_DATA, NO_SPAN, __VA_ARGS__)

static void release_document(void *document) {
    json_decref(document);
}

json_t *json_load_into(Arena *arena, Str text, json_error_t *flaw) {
    json_t *document = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, flaw);
    if (document) arena_defer(arena, release_document, document);
    return document;
}

static AvroSchema *make(Arena *arena, AvroKind kind) {
    AvroSchema *schema = ARENA_NEW(arena, AvroSchema);
    *schema = (AvroSchema){kind, KIND_NAMES[kind], .per_milli = 1, .is_empty = kind == AVRO_NULL};
    return schema;
}

/* AVRO_UNION if it names no kind. */
static AvroKind kind_named(const char *name) {
    AvroKind kind = AVRO_NULL;
    while (kind < AVRO_UNION && strcmp(KIND_NAMES[kind], name) != 0) kind++;
    return strcmp(name, "error") == 0 ? AVRO_RECORD : kind;
}

static bool read_count(const json_t *object, const char *key, int32_t *out) {
    const json_t *number = json_object_get(object, key);
    json_int_t value = json_integer_value(number);
    *out = (int32_t)value;
    return json_is_integer(number) && value >= 0 && value <= INT32_MAX;
}

/* As the specification says, a logical type that is unknown or invalid is ignored. */
static void add_meaning(AvroSchema *schema, const json_t *object) {
    const char *name = json_member_text(object, "logicalType");
    if (!name) name = json_member_text(object, "connect.name");
    for (size_t i = 0; name && i < COUNT_OF(LOGICAL_TYPES); i++) {
        const LogicalType *logical = &LOGICAL_TYPES[i];
        if (logical->kind != schema->kind || strcmp(logical->name, name) != 0) continue;
        if (logical->meaning == MEANS_DECIMAL &&
            (!read_count(object, "precision", &schema->precision) ||
             (json_object_get(object, "scale") && !read_count(object, "scale", &schema->scale))))
            return;
        schema->meaning = logical->meaning;
        schema->logical_name = logical->name;
        schema->per_milli = MAX(logical->per_milli, 1);
    }
}

static const char *qualify(Arena *arena, Str space, const char *name) {
    if (strchr(name, '.') || !space.size) return name + (*name == '.');
    return arena_printf(arena, "%.*s.%s", STR_ARGS(space), name);
}

static Str namespace_of(const char *full_name) {
    const char *dot = strrchr(full_name, '.');
    return (Str){full_name, dot ? (size_t)(dot - full_name) : 0};
}

static Status define(AvroParser *parser, AvroSchema *schema, const json_t *object, Str space,
                     Error *err) {
    const char *name = json_member_text(object, "name");
    if (!name) return refuse(err, "a type of the kind \"%s\" has no \"name\"", schema->name);
    const char *own_space = json_member_text(object, "namespace");
    schema->name = qualify(parser->arena, own_space ? str_of(own_space) : space, name);
    if (json_object_get(parser->index_of_name, schema->name))
        return refuse(err, "the type \"%s\" is defined twice",
                      str_excerpt(str_of(schema->name)).text);
    json_object_set_new(parser->index_of_name, schema->name,
                        json_integer((json_int_t)parser->named.count));
    LIST_PUSH(parser->arena, &parser->named, schema);
    return OK;
}

static Status look_up(AvroParser *parser, const char *name, Str space, const AvroSchema **out,
                      Error *err) {
    const json_t *index =
        json_object_get(parser->index_of_name, qualify(parser->arena, space, name));
    if (!index) index = json_object_get(parser->index_of_name, name);
    if (!index) return refuse(err, "there is no type \"%s\"", str_excerpt(str_of(name)).text);
    *out = parser->named.items[json_integer_value(index)];
    return OK;
}

static Status parse(AvroParser *parser, const json_t *json, Str space, const AvroSchema **out,
                    Error *err);

static AvroField *add_fields(Arena *arena, AvroSchema *schema, size_t count) {
    AvroField *fields = ARENA_ARRAY(arena, AvroField, count);
    schema->fields = fields;
    schema->count = count;
    return fields;
}

static Status parse_record(AvroParser *parser, AvroSchema *record, const json_t *list, Error *err) {
    if (!json_is_array(list)) return refuse(err, "a record has no list of \"fields\"");
    AvroField *fields = add_fields(parser->arena, record, json_array_size(list));
    bool is_empty = true;
    for (size_t i = 0; i < record->count; i++) {
        const json_t *field = json_array_get(list, i);
        fields[i] =
            (AvroField){json_member_text(field, "name"), NULL, json_object_get(field, "aliases"),
                        json_object_get(field, "default")};
        if (!fields[i].name) return refuse(err, "a field has no \"name\"");
        TRY(parse(parser, json_object_get(field, "type"), namespace_of(record->name),
                  &fields[i].schema, err));
        is_empty &= fields[i].schema->is_empty;
    }
    record->is_empty = is_empty;
    return OK;
}

static Status parse_enum(Arena *arena, AvroSchema *schema, const json_t *object, Error *err) {
    const json_t *list = json_object_get(object, "symbols");
    if (!json_is_array(list)) return refuse(err, "an enum has no list of \"symbols\"");
    schema->count = json_array_size(list);
    Str *symbols = ARENA_ARRAY(arena, Str, schema->count);
    schema->symbols = symbols;
    for (size_t i = 0; i < schema->count; i++) {
        const json_t *symbol = json_array_get(list, i);
        if (!json_is_string(symbol)) return refuse(err, "an enum's symbol is not a string");
        symbols[i] = arena_str(arena, json_string_view(symbol));
    }
    const char *fallback = json_member_text(object, "default");
    if (fallback) schema->default_symbol = arena_str(arena, str_of(fallback));
    return OK;
}

static Status parse_fixed(AvroSchema *schema, const json_t *object, Error *err) {
    int32_t size = 0;
    if (!read_count(object, "size", &size)) return refuse(err, "a fixed has no valid \"size\"");
    schema->size = (size_t)size;
    schema->is_empty = !size;
    return OK;
}

static Status parse_union(AvroParser *parser, const json_t *list, Str space, const AvroSchema **out,
                          Error *err) {
    AvroSchema *schema = make(parser->arena, AVRO_UNION);
    *out = schema;
    AvroField *branches = add_fields(parser->arena, schema, json_array_size(list));
    for (size_t i = 0; i < schema->count; i++) {
        TRY(parse(parser, json_array_get(list, i), space, &branches[i].schema, err));
        if (branches[i].schema->kind == AVRO_UNION) return refuse(err, "a union holds a union");
    }
    return OK;
}

static Status parse(AvroParser *parser, const json_t *json, Str space, const AvroSchema **out,
                    Error *err) {
    if (json_is_array(json)) return parse_union(parser, json, space, out, err);
    const char *name =
        json_is_object(json) ? json_member_text(json, "type") : json_string_value(json);
    if (!name) return refuse(err, "a type is missing, or is not a name, an object or a list");
    AvroKind kind = kind_named(name);
    if (kind == AVRO_UNION || (kind >= AVRO_RECORD && !json_is_object(json)))
        return look_up(parser, name, space, out, err);
    AvroSchema *schema = make(parser->arena, kind);
    *out = schema;
    add_meaning(schema, json);
    if (kind < AVRO_RECORD) return OK;
    if (kind >= AVRO_ARRAY)
        return parse(parser, json_object_get(json, kind == AVRO_MAP ? "values" : "items"), space,
                     &add_fields(parser->arena, schema, 1)->schema, err);
    TRY(define(parser, schema, json, space, err));
    if (kind == AVRO_ENUM) return parse_enum(parser->arena, schema, json, err);
    if (kind == AVRO_FIXED) return parse_fixed(schema, json, err);
    return parse_record(parser, schema, json_object_get(json, "fields"), err);
}

Status avro_schema_parse(AvroParser *parser, Str text, const AvroSchema **out, Error *err) {
    if (!parser->index_of_name) {
        parser->index_of_name = json_object();
        arena_defer(parser->arena, release_document, parser->index_of_name);
    }
    json_error_t flaw;
    const json_t *document = json_load_into(parser->arena, text, &flaw);
    if (!document) return refuse(err, "it is not JSON: %s", str_excerpt(str_of(flaw.text)).text);
    return parse(parser, document, STR(""), out, err);
}

const AvroSchema *avro_branch_of_kind(const AvroSchema *schema, AvroKind kind) {
    if (!schema || schema->kind == kind) return schema;
    for (size_t i = 0; schema->kind == AVRO_UNION && i < schema->count; i++)
        if (schema->fields[i].schema->kind == kind) return schema->fields[i].schema;
    return NULL;
}

const AvroField *avro_find_field(const AvroSchema *record, const char *name) {
    for (size_t i = 0; record && i < record->count; i++)
        if (strcmp(record->fields[i].name, name) == 0) return &record->fields[i];
    return NULL;
}

int64_t avro_find_symbol(const AvroSchema *schema, Str symbol) {
    for (size_t i = 0; i < schema->count; i++)
        if (str_equal(schema->symbols[i], symbol)) return (int64_t)i;
    return -1;
}

int64_t avro_null_branch(const AvroSchema *schema) {
    for (size_t i = 0; schema->kind == AVRO_UNION && i < schema->count; i++)
        if (schema->fields[i].schema->kind == AVRO_NULL) return (int64_t)i;
    return -1;
}
