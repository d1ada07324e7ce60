/* mapping.h: which Avro types go with which SQL types. */
#pragma once

#include "column/type.h"
#include "format/avro/schema.h"

typedef struct {
    bool legacy_timestamps; /* TIMESTAMP is `timestamp-millis`, not `local-timestamp-millis`. */
    bool is_published;      /* Others will parse the schema, so its names must be Avro's. */
} AvroMapping;

/* Appends the text that Flink derives for a ROW. Fails with ERR_SQL and the cause alone. */
MUST_USE Status avro_derive_schema(const Type *row, AvroMapping mapping, Buffer *out, Error *err);

/* Whether the two stand for the same kind of value, and so convert in both directions. It looks at
 * the outermost level only, and `schema` is no union. */
bool avro_holds(const AvroSchema *schema, const Type *type);
/* Also counts the promotions of Avro's schema resolution, which go one way. */
bool avro_reads_as(const AvroSchema *schema, const Type *type);
/* Refuses, with the cause alone, a schema that a ROW's columns cannot all be read from. */
MUST_USE Status avro_check_columns(const AvroSchema *schema, const Type *row, Error *err);
