/* convert.h: values whose form differs between Avro and a column, in both directions.
 *
 * The schema and the type are ones that mapping.h pairs. A false result means that the value does
 * not fit.
 */
#pragma once

#include "column/column.h"
#include "format/avro/schema.h"

/* An int or a long. Validity is left to the caller. An integer that does not fit is stored wrapped.
 */
bool avro_number_store(const AvroSchema *schema, int64_t number, Column *column, size_t row);
bool avro_number_of(const AvroSchema *schema, const Column *column, size_t row, int64_t *out);

/* Two's complement, in at least one byte. Bytes without a scale have that of the type. */
bool avro_decimal_read(const AvroSchema *schema, Str bytes, const Type *type, int128 *out);
bool avro_decimal_put(Buffer *out, const AvroSchema *schema, const Type *type, int128 unscaled);

/* Of the entries of a map, which are keys and values, keeps the last value of each key. False if a
 * key is NULL. */
bool avro_settle_keys(Arena *arena, Column *entries, Range *range);
