#include "format/avro/avro.h"

#include "format/avro/codec.h"
#include "format/avro/config.h"
#include "format/avro/events.h"
#include "format/avro/mapping.h"
#include "format/avro/registry.h"

#define COMMON_OPTIONS(flink_lacks_schema)                                                         \
    {.key = "schema",                                                                              \
     .alias = "schema-registry.schema",                                                            \
     .only_in_weir = (flink_lacks_schema),                                                         \
     OPT_STRING(AvroConfig, given_schema),                                                         \
     .doc = "An Avro schema to use in place of the one derived from the columns."},                \
        {.key = "timestamp_mapping.legacy",                                                        \
         OPT_BOOL(AvroConfig, legacy_timestamps),                                                  \
         .fallback = "true",                                                                       \
         .doc = "Derives `timestamp-millis` from TIMESTAMP; `false`, `local-timestamp-millis`."},  \
        {.key = "allow-trailing-bytes",                                                            \
         .only_in_weir = true,                                                                     \
         OPT_BOOL(AvroConfig, allow_trailing_bytes),                                               \
         .fallback = "false",                                                                      \
         .doc = "Reads a message that is longer than its record."},                                \
    {                                                                                              \
        .key = "ignore-parse-errors", .only_in_weir = true,                                        \
        OPT_BOOL(AvroConfig, ignore_parse_errors), .fallback = "false",                            \
        .doc = "Skips bad records, reads bad values as NULL, and counts both."                     \
    }

static const Option avro_options[] = {
    {.key = "encoding",
     OPT_CHOICE(AvroConfig, encoding, "binary", "json"),
     .fallback = "binary",
     .doc = "Of messages. Files are always binary."},
    {.key = "codec",
     OPT_CHOICE(AvroConfig, codec, AVRO_CODEC_NAMES),
     .fallback = "snappy",
     .doc = "Compresses the files that a sink writes. A source reads all of these."},
    COMMON_OPTIONS(true),
    {0},
};

static const Option confluent_options[] = {
    REGISTRY_OPTIONS(AvroConfig), COMMON_OPTIONS(false), {0}};

static Status derive_schema(Arena *arena, const FormatSpec *spec, AvroConfig *config, Error *err) {
    Buffer text = {0};
    AvroMapping mapping = {config->legacy_timestamps, .is_published = spec->is_sink};
    Status status = avro_derive_schema(config->record, mapping, &text, err);
    config->schema_text = arena_str(arena, buffer_view(&text));
    buffer_free(&text);
    return status;
}

static Status settle_schema(Arena *arena, const FormatSpec *spec, AvroConfig *config, Error *err) {
    if (config->given_schema) {
        config->schema_text = str_of(config->given_schema);
    } else {
        TRY(derive_schema(arena, spec, config, err));
        if (!spec->is_sink && (spec->for_files || config->registry.url)) return OK;
    }
    TRY(avro_schema_parse(&(AvroParser){.arena = arena}, config->schema_text, &config->schema,
                          err));
    if (spec->is_sink)
        return avro_plan_writer(arena, config->schema, config->record, &config->writer, err);
    return avro_check_columns(config->schema, config->record, err);
}

static Status check_record(Arena *arena, const FormatSpec *spec, AvroConfig *config,
                           const Properties *options, Error *err) {
    config->is_key = str_starts_with(str_of(spec->prefix), STR("key."));
    if (settle_schema(arena, spec, config, err) == OK) return OK;
    const char *key = arena_printf(arena, "%sschema", spec->prefix);
    if (config->given_schema) error_context(err, "cannot use '%s'", key);
    err->span = properties_span(options, key);
    return err->status = ERR_SQL;
}

static Status check_avro(Arena *arena, const FormatSpec *spec, void *any_config,
                         const Properties *options, Error *err) {
    AvroConfig *config = any_config;
    config->record = type_with_not_null(arena, spec->row, true);
    return check_record(arena, spec, config, options, err);
}

static Status check_registry(Arena *arena, const FormatSpec *spec, AvroConfig *config,
                             const Properties *options, Error *err) {
    if (spec->for_files) {
        error_describe(err, ERR_SQL, properties_span(options, "format"),
                       "the format '%s' is for messages, not files", spec->format->name);
        error_hint(err, "use 'avro': its files carry their own schema");
        return ERR_SQL;
    }
    RegistryConfig *registry = &config->registry;
    TRY(registry_configure(arena, spec->prefix, options, registry, err));
    TRY(check_record(arena, spec, config, options, err));
    if (!registry->subject && spec->topic)
        registry->subject =
            arena_printf(arena, "%s-%s", spec->topic, config->is_key ? "key" : "value");
    if (!spec->is_sink || (registry->subject && *registry->subject)) return OK;
    error_describe(err, ERR_SQL, options->span, "the option '%ssubject' is required", spec->prefix);
    error_hint(err, "it has a default only in a table with a single topic");
    return ERR_SQL;
}

static Status check_confluent(Arena *arena, const FormatSpec *spec, void *any_config,
                              const Properties *options, Error *err) {
    AvroConfig *config = any_config;
    config->record = type_with_not_null(arena, spec->row, true);
    return check_registry(arena, spec, config, options, err);
}

static Status check_debezium(Arena *arena, const FormatSpec *spec, void *any_config,
                             const Properties *options, Error *err) {
    AvroConfig *config = any_config;
    config->record = event_type(arena, spec->row);
    return check_registry(arena, spec, config, options, err);
}

static Decoder *open_decoder(const FormatSpec *spec, const Demand *demand,
                             const Reporter *reporter) {
    return (spec->for_files ? avro_open_file_decoder : avro_open_message_decoder)(spec, demand,
                                                                                  reporter);
}

static Encoder *open_encoder(const FormatSpec *spec) {
    return (spec->for_files ? avro_open_file_encoder : avro_open_message_encoder)(spec);
}

static Status probe(const FormatSpec *spec, Error *err) {
    const AvroConfig *config = spec->config;
    return registry_probe(&config->registry, err);
}

const Format avro_format = {
    .name = "avro",
    .doc = "Apache Avro: container files, or messages in the schema that the columns give.",
    .options = avro_options,
    .record_unit = "record",
    .config_size = sizeof(AvroConfig),
    .check = check_avro,
    .open_decoder = open_decoder,
    .open_encoder = open_encoder,
};

const Format avro_confluent_format = {
    .name = "avro-confluent",
    .doc = "Avro messages that name their schema in a Confluent schema registry.",
    .options = confluent_options,
    .waits_for_server = true,
    .config_size = sizeof(AvroConfig),
    .check = check_confluent,
    .probe = probe,
    .open_decoder = avro_open_message_decoder,
    .open_encoder = avro_open_message_encoder,
};

const Format debezium_avro_format = {
    .name = "debezium-avro-confluent",
    .doc = "Debezium's change events, as `avro-confluent` messages.",
    .options = confluent_options,
    .waits_for_server = true,
    .holds_changes = true,
    .config_size = sizeof(AvroConfig),
    .check = check_debezium,
    .probe = probe,
    .open_decoder = avro_open_message_decoder,
    .open_encoder = avro_open_message_encoder,
};
