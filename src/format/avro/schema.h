/* schema.h: an Avro schema, parsed.
 *
 * A named type is one object however often it is used, so a schema may refer to itself. It never
 * changes once parsed, and lives in the arena that it was parsed into.
 */
#pragma once

#include "base/option.h"

#include <jansson.h>

/* How deep a value may be nested. */
enum { AVRO_MAX_DEPTH = 500 };

typedef enum {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_RECORD,
    AVRO_ENUM,
    AVRO_FIXED,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
} AvroKind;

/* What a logical type makes of a number or of bytes. */
typedef enum { MEANS_ITSELF, MEANS_DECIMAL, MEANS_DATE, MEANS_TIME, MEANS_TIMESTAMP } AvroMeaning;

typedef struct AvroSchema AvroSchema;

typedef struct {
    const char *name; /* NULL outside a record. */
    const AvroSchema *schema;
    const json_t *aliases, *fallback; /* Either may be NULL. */
} AvroField;

struct AvroSchema {
    AvroKind kind;
    const char *name; /* The full name of a named type, else that of the kind. */
    AvroMeaning meaning;
    const char *logical_name;
    int64_t per_milli;        /* How many units of a time or a timestamp make a millisecond. */
    int32_t precision, scale; /* Of a decimal. */
    size_t size;              /* Of a fixed. */
    bool is_empty;            /* Its values take no bytes. Any other takes at least one. */
    size_t count;
    const AvroField *fields; /* Of a record; a union's branches; the one item of a collection. */
    const Str *symbols;      /* Of an enum, fit to go in a column. */
    Str default_symbol;
};

/* Parses schemas, each of which may use the names of those before it. Set `arena` alone. */
typedef struct {
    Arena *arena;
    json_t *index_of_name;
    LIST(const AvroSchema *) named;
} AvroParser;

/* Fails with ERR_DATA and the cause alone. */
MUST_USE Status avro_schema_parse(AvroParser *parser, Str text, const AvroSchema **out, Error *err);

/* These accept NULL, and give NULL if there is none. */

/* The schema itself or the first branch of it that has this kind. */
const AvroSchema *avro_branch_of_kind(const AvroSchema *schema, AvroKind kind);
const AvroField *avro_find_field(const AvroSchema *record, const char *name);

/* The index, or -1. */
int64_t avro_find_symbol(const AvroSchema *schema, Str symbol);
int64_t avro_null_branch(const AvroSchema *schema);

/* For messages: "long", "timestamp-millis", "shop.Order". */
static inline const char *avro_type_name(const AvroSchema *schema) {
    return schema->meaning ? schema->logical_name : schema->name;
}

static inline const char *json_member_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline Str json_string_view(const json_t *string) {
    return (Str){json_string_value(string), json_string_length(string)};
}

/* Parses a document that lives as long as the arena's contents. NULL, with the cause, on failure.
 */
json_t *json_load_into(Arena *arena, Str text, json_error_t *flaw);
