#include "plan/infer/inference.h"

#include "connector/filesystem/config.h"
#include "connector/kafka/config.h"
#include "format/avro/likeness.h"
#include "format/text_input.h"

#include <unictype.h>
#include <unistr.h>

#define TOPIC_SCHEME STR("kafka://")

static const char *format_key(const Inference *inference, const char *key) {
    return arena_printf(inference->arena, "%s.%s", inference->format, key);
}

const char *format_option(const Inference *inference, const char *key) {
    const Property *set = properties_find(&inference->options, format_key(inference, key));
    return set ? set->value : NULL;
}

static void set_option(Inference *inference, const char *key, const char *value) {
    properties_set(inference->arena, &inference->options, (Property){key, .value = value});
}

void suggest_option(Inference *inference, const char *key, const char *value) {
    if (!format_option(inference, key)) set_option(inference, format_key(inference, key), value);
}

bool is_usable_name(Str name) {
    for (size_t at = 0; at < name.size;) {
        ucs4_t character;
        int size = u8_mbtoucr(&character, (const uint8_t *)name.data + at, name.size - at);
        if (size < 0 || uc_is_cntrl(character) || uc_is_property_bidi_control(character))
            return false;
        at += (size_t)size;
    }
    return name.size > 0;
}

static bool has_column(const Inference *inference, const char *name) {
    for (size_t i = 0; i < inference->columns.count; i++)
        if (strcmp(inference->columns.items[i].name, name) == 0) return true;
    for (size_t i = 0; i < inference->partition_keys.count; i++)
        if (strcmp(inference->partition_keys.items[i], name) == 0) return true;
    return false;
}

const char *unused_name(const Inference *inference, const char *name) {
    if (!has_column(inference, name)) return name;
    for (size_t number = inference->columns.count + 1;; number++) {
        const char *numbered = arena_printf(inference->arena, "%s_%zu", name, number);
        if (!has_column(inference, numbered)) return numbered;
    }
}

Status configure_as_source(const Inference *inference, TableSpec *spec, const Connector **connector,
                           const void **config) {
    TableFacts facts = {0};
    spec->name = inference->request->name ? inference->request->name : "sample";
    spec->rules = inference->request->rules;
    TRY(connector_find(inference->arena, spec->options, connector, inference->err));
    TRY((*connector)->configure(inference->arena, spec, &facts, inference->err));
    *config = facts.config;
    return OK;
}

Status configure_format(const Inference *inference, const Type *row, Properties *options,
                        const FormatSpec **out) {
    const Connector *connector;
    const void *config;
    properties_set(inference->arena, options, (Property){"format", .value = inference->format});
    TRY(configure_as_source(inference, &(TableSpec){.row = row, .options = options}, &connector,
                            &config));
    *out = inference->is_topic ? &((const KafkaConfig *)config)->value.spec
                               : &((const FileConfig *)config)->format;
    return OK;
}

static Status name_topic(Inference *inference, Str address) {
    const char *slash = memchr(address.data, '/', address.size);
    if (!slash || slash == address.data || memchr(address.data, '@', address.size)) {
        error_describe(inference->err, ERR_SQL, NO_SPAN,
                       "a topic is named as kafka://HOST:PORT/TOPIC");
        error_hint(inference->err,
                   "a login goes in options, such as properties.sasl.jaas.config=...");
        return ERR_SQL;
    }
    set_option(inference, "connector", "kafka");
    set_option(inference, "topic", slash + 1);
    set_option(inference, "properties.bootstrap.servers",
               arena_cstr(inference->arena, (Str){address.data, (size_t)(slash - address.data)}));
    set_option(inference, "scan.startup.mode", "earliest-offset");
    return OK;
}

static Status take_request(Inference *inference) {
    const InferRequest *request = inference->request;
    Str source = str_of(request->source);
    inference->is_topic = str_starts_with(source, TOPIC_SCHEME);
    if (inference->is_topic) {
        TRY(name_topic(inference, str_from(source, TOPIC_SCHEME.size)));
    } else {
        set_option(inference, "connector", "filesystem");
        set_option(inference, "path", request->source);
    }
    set_option(inference, "format", "raw"); /* Keeps its place among the options. */
    for (size_t i = 0; i < request->options.pairs.count; i++) {
        const Property *given = &request->options.pairs.items[i];
        if (strcmp(given->key, "connector") == 0)
            return error_set(inference->err, ERR_SQL, NO_SPAN,
                             "the source decides the 'connector'");
        if (strcmp(given->key, "format") == 0) inference->format = given->value;
        set_option(inference, given->key, given->value);
    }
    return OK;
}

static bool starts_like_json(Str text) {
    if (str_starts_with(text, UTF8_BYTE_ORDER_MARK))
        text = str_from(text, UTF8_BYTE_ORDER_MARK.size);
    text = str_trim(text);
    if (str_starts_with(text, STR("["))) text = str_trim(str_from(text, 1));
    if (!str_starts_with(text, STR("{"))) return false;
    text = str_trim(str_from(text, 1));
    return str_starts_with(text, STR("\"")) || str_starts_with(text, STR("}"));
}

/* By most of the pieces, since the first may be a bad record. */
static const char *guess_format(const Inference *inference) {
    size_t pieces = 0, json = 0, framed = 0, binary = 0;
    for (size_t p = 0; p < inference->parts.count; p++) {
        const SamplePart *part = &inference->parts.items[p];
        for (size_t i = 0; i < part->pieces.count; i++, pieces++) {
            Str piece = part->pieces.items[i];
            if (!inference->is_topic && str_starts_with(piece, AVRO_FILE_MAGIC)) return "avro";
            json += starts_like_json(piece);
            framed += piece.size >= CONFLUENT_HEADER_BYTES && piece.data[0] == CONFLUENT_MAGIC;
            binary += !text_is_utf8(piece) || memchr(piece.data, 0, piece.size);
        }
    }
    if (2 * json >= pieces) return "json";
    if (!inference->is_topic) return "csv";
    return 2 * framed > pieces ? "avro-confluent" : 2 * binary > pieces ? "raw" : "csv";
}

static Status infer_raw(Inference *inference) {
    LIST_PUSH(inference->arena, &inference->columns, (Field){"payload", &BYTES_TYPE});
    return OK;
}

static Status infer_columns(Inference *inference) {
    static const struct {
        const char *format;
        Status (*infer)(Inference *inference);
    } ways[] = {
        {"json", infer_json},
        {"debezium-json", infer_json},
        {"csv", infer_csv},
        {"avro", infer_avro_file},
        {"avro-confluent", infer_avro_messages},
        {"debezium-avro-confluent", infer_avro_messages},
        {"raw", infer_raw},
    };
    if (!inference->format) inference->format = guess_format(inference);
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (strcmp(ways[i].format, inference->format) == 0) return ways[i].infer(inference);
    error_describe(inference->err, ERR_SQL, NO_SPAN,
                   "weir cannot infer the columns of the format '%s'",
                   str_excerpt(str_of(inference->format)).text);
    error_hint(inference->err, "it can for JSON, CSV and Avro, and for Debezium's events");
    return ERR_SQL;
}

/* A folder named day=7 adds a column, unless the files have one of that name. */
static void settle_partition_keys(Inference *inference) {
    StringList found = inference->partition_keys;
    inference->partition_keys = (StringList){0};
    for (size_t i = 0; i < found.count; i++)
        if (!has_column(inference, found.items[i]))
            LIST_PUSH(inference->arena, &inference->partition_keys, found.items[i]);
}

Status infer_table(Arena *arena, const InferRequest *request, Buffer *out, Error *err) {
    Inference inference = {arena, request, .err = err};
    TRY(take_request(&inference));
    TRY(inference.is_topic ? sample_topic(&inference) : sample_files(&inference));
    if (!inference.parts.count)
        return error_set(err, ERR_DATA, NO_SPAN, "%s has no records to infer columns from",
                         request->source);
    TRY(infer_columns(&inference));
    if (!inference.columns.count)
        return error_set(err, ERR_DATA, NO_SPAN, "the start of %s has no %s record with a field",
                         request->source, inference.format);
    set_option(&inference, "format", inference.format);
    settle_partition_keys(&inference);
    TRY(try_sample(&inference));
    write_definition(&inference, out);
    return OK;
}
