/* json_form.h: values as JSON, which is Avro's other encoding and the form of its defaults.
 *
 * Both are converted to and from the binary encoding, so only that has to know about columns.
 */
#pragma once

#include "base/buffer.h"
#include "format/avro/schema.h"

/* Appends the binary encoding. Fails with ERR_DATA and the cause alone. */
MUST_USE Status avro_from_json(const AvroSchema *schema, const json_t *value, Buffer *out,
                               Error *err);
/* The binary encoding of a field's default, in the arena. */
MUST_USE Status avro_default_of(Arena *arena, const AvroField *field, Str *out, Error *err);
/* Appends the JSON encoding of padded bytes that weir itself has written. */
void avro_to_json(const AvroSchema *schema, Str binary, Buffer *out);
