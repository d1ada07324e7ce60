/* avro.h: the formats `avro`, `avro-confluent` and `debezium-avro-confluent`.
 *
 *   schema, mapping                    schemas, and how they pair with SQL types
 *   steps, reader, rows                bytes to columns
 *   writer                             columns to bytes
 *   message_*, file_*, codec           what surrounds the values
 *   registry*                          Confluent's schema registry
 *   events, json_form                  Debezium's envelope; the JSON encoding
 */
#pragma once

#include "format/format.h"

extern const Format avro_format, avro_confluent_format, debezium_avro_format;
