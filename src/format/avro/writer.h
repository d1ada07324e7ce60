/* writer.h: rows to Avro's binary encoding, in a schema whose fields are matched to them by name.
 */
#pragma once

#include "column/column.h"
#include "format/avro/schema.h"

/* How to write one type in one schema. It never changes. */
typedef struct AvroWriter AvroWriter;

/* Fails with the cause alone, if some column or field has no counterpart that fits. */
MUST_USE Status avro_plan_writer(Arena *arena, const AvroSchema *schema, const Type *row,
                                 const AvroWriter **out, Error *err);
/* Appends one row of a ROW column. A failure names that row. */
MUST_USE Status avro_write(const AvroWriter *writer, const Column *column, size_t row, Buffer *out,
                           Error *err);
