/* config.h: the configuration that the three Avro formats share, and their codecs. */
#pragma once

#include "format/avro/registry_config.h"
#include "format/avro/writer.h"
#include "format/format.h"

typedef enum { ENCODING_BINARY, ENCODING_JSON } AvroEncoding;

typedef struct {
    AvroEncoding encoding;
    int codec; /* Into avro_codecs. */
    bool legacy_timestamps, ignore_parse_errors, allow_trailing_bytes;
    const char *given_schema;
    RegistryConfig registry; /* Its `url` is NULL in the `avro` format. */

    const Type *record; /* The row, or the event around it. */
    bool is_key;
    /* The given one, else the one derived from `record`. NULL in a source that needs neither. */
    const AvroSchema *schema;
    Str schema_text;
    const AvroWriter *writer; /* Of a sink. */
} AvroConfig;

Decoder *avro_open_message_decoder(const FormatSpec *spec, const Demand *demand,
                                   const Reporter *reporter);
Encoder *avro_open_message_encoder(const FormatSpec *spec);
Decoder *avro_open_file_decoder(const FormatSpec *spec, const Demand *demand,
                                const Reporter *reporter);
Encoder *avro_open_file_encoder(const FormatSpec *spec);
