/* Messages that each hold one record: bare, behind a schema's id, or as JSON. */
#include "format/avro/catalog.h"
#include "format/avro/config.h"
#include "format/avro/events.h"
#include "format/avro/json_form.h"
#include "format/avro/likeness.h"
#include "format/avro/rows.h"
#include "format/avro/wire.h"

typedef struct {
    Decoder base;
    const AvroConfig *config;
    Arena arena;
    AvroRows rows;
    SchemaCatalog catalog;
    const AvroStep *steps; /* Of the last message. */
    uint32_t id;           /* Likewise. */
    Buffer binary;
} MessageDecoder;

/* Up to `decode`, ERR_DATA comes with the cause alone. */

static COLD Status refuse_frame(Str message, Error *err) {
    if (!message.size) return error_set(err, ERR_DATA, NO_SPAN, "the record is empty");
    if (*message.data == CONFLUENT_MAGIC)
        return error_set(err, ERR_DATA, NO_SPAN, "the record ends before its schema's id does");
    return error_set(err, ERR_DATA, NO_SPAN,
                     "the record starts with 0x%02x, not with Confluent's magic byte 0; it looks "
                     "like %s",
                     (uint8_t)*message.data, likeness_text(likeness_of(message)));
}

static NOINLINE Status change_schema(MessageDecoder *decoder, Str message, Error *err) {
    if (!decoder->catalog.http)
        decoder->catalog.http = registry_http_open(
            &decoder->config->registry, decoder->rows.bad.reporter, decoder->base.stopping);
    uint32_t id = big_endian_read(message.data + 1);
    Status status = schema_catalog_find(&decoder->catalog, id, &decoder->steps, err);
    if (status == OK) decoder->id = id;
    if (status == ERR_DATA && (!id || likeness_of(message) != LIKE_CONFLUENT))
        error_describe(err, ERR_DATA, NO_SPAN, "%s; it looks like %s", err->message,
                       likeness_text(LIKE_NOTHING));
    return status;
}

static Status unframe(MessageDecoder *decoder, Str message, Str *value, Error *err) {
    if (UNLIKELY(message.size < CONFLUENT_HEADER_BYTES || *message.data != CONFLUENT_MAGIC))
        return refuse_frame(message, err);
    *value = str_from(message, CONFLUENT_HEADER_BYTES);
    if (LIKELY(decoder->steps && big_endian_read(message.data + 1) == decoder->id)) return OK;
    return change_schema(decoder, message, err);
}

static Status from_json(MessageDecoder *decoder, Str message, Str *value, Error *err) {
    json_error_t flaw;
    json_t *document =
        json_loadb(message.data, message.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &flaw);
    if (!document)
        return error_set(err, ERR_DATA, NO_SPAN, "the record is not JSON: %s",
                         str_excerpt(str_of(flaw.text)).text);
    decoder->binary.size = 0;
    Status status = avro_from_json(decoder->config->schema, document, &decoder->binary, err);
    json_decref(document);
    *value = arena_str(decoder->rows.reader.arena, buffer_view(&decoder->binary));
    return status;
}

static COLD Status refuse_value(const MessageDecoder *decoder, Str message, size_t left_over,
                                Error *err) {
    Arena *arena = decoder->rows.reader.arena;
    const char *prefix = decoder->rows.bad.spec.prefix, *flaw = decoder->rows.reader.flaw;
    if (!flaw) flaw = arena_printf(arena, "go on for %zu more after its end", left_over);
    if (decoder->config->registry.url)
        return error_set(err, ERR_DATA, NO_SPAN,
                         "the record does not fit its schema, %u: the bytes %s", decoder->id, flaw);
    Likeness likeness = likeness_of(message);
    error_describe(err, ERR_DATA, NO_SPAN,
                   "the record is not Avro in the table's schema: the bytes %s%s%s", flaw,
                   likeness ? "; it looks like " : "", likeness ? likeness_text(likeness) : "");
    if (likeness) return ERR_DATA;
    const char *trailing =
        arena_printf(arena, "; '%sallow-trailing-bytes' = 'true' ignores later fields", prefix);
    error_hint(err,
               "the columns must have the writer's order, types and NOT NULL, unless '%sschema' "
               "gives its schema%s",
               prefix, left_over ? trailing : "");
    return ERR_DATA;
}

static Status read_message(MessageDecoder *decoder, Str message, Error *err) {
    const AvroConfig *config = decoder->config;
    Str value = message;
    if (config->registry.url) TRY(unframe(decoder, message, &value, err));
    if (config->encoding == ENCODING_JSON) TRY(from_json(decoder, message, &value, err));
    const char *after = avro_rows_read(&decoder->rows, decoder->steps, value);
    const char *end = value.data + value.size;
    if (LIKELY(after == end) || (after && config->allow_trailing_bytes)) return OK;
    return refuse_value(decoder, message, after ? (size_t)(end - after) : 0, err);
}

static Status decode(MessageDecoder *decoder, Record record, bool *has_row, Error *err) {
    AvroRows *rows = &decoder->rows;
    Status status = read_message(decoder, record.bytes, err);
    if (LIKELY(status == OK)) {
        TRY(avro_rows_accept(rows, record, has_row, err));
        if (*has_row && rows->bad.spec.format->holds_changes)
            status = event_check(&rows->records, rows->count, err);
    }
    if (LIKELY(status != ERR_DATA)) return status;
    *has_row = false;
    avro_rows_drop(rows);
    return bad_record(&rows->bad, record, err);
}

/* Between Debezium's events, an empty message is a tombstone too. */
static bool is_tombstone(const MessageDecoder *decoder, Str message) {
    return !message.data || (!message.size && decoder->rows.bad.spec.format->holds_changes);
}

static Status read_messages(Decoder *base, const MessageInput *in, Arena *arena, Decoded *out,
                            Error *err) {
    MessageDecoder *decoder = (MessageDecoder *)base;
    AvroRows *rows = &decoder->rows;
    Status status = OK;
    if (!decoder->steps && !decoder->config->registry.url)
        TRY(avro_plan_steps(&decoder->arena, decoder->config->schema, &rows->target,
                            &decoder->steps, err));
    schema_catalog_forget_unknown(&decoder->catalog);
    avro_rows_begin(rows, arena, in->count);
    int64_t *positions = arena_alloc(arena, in->count * sizeof *positions);
    for (size_t i = 0; i < in->count && status == OK; i++) {
        if (is_tombstone(decoder, in->messages[i])) continue;
        bool has_row = false;
        Record record = {in->origin, in->positions[i], in->messages[i]};
        status = decode(decoder, record, &has_row, err);
        if (has_row && status == OK) positions[rows->count++] = (int64_t)i;
    }
    *out = avro_rows_end(rows, positions);
    if (rows->bad.spec.format->holds_changes)
        events_unfold(arena, &rows->records, &rows->demand, out);
    bad_records_end_messages(&rows->bad, in, arena, out);
    return status;
}

static void close_decoder(Decoder *base) {
    MessageDecoder *decoder = (MessageDecoder *)base;
    bad_records_close(&decoder->rows.bad);
    schema_catalog_free(&decoder->catalog);
    buffer_free(&decoder->binary);
    arena_free(&decoder->arena);
    free(decoder);
}

Decoder *avro_open_message_decoder(const FormatSpec *spec, const Demand *demand,
                                   const Reporter *reporter) {
    MessageDecoder *decoder = NEW(MessageDecoder);
    *decoder = (MessageDecoder){
        .base = {.read_messages = read_messages, .close = close_decoder},
        .config = spec->config,
        .catalog = {.target = &decoder->rows.target},
    };
    avro_rows_open(&decoder->rows, &decoder->arena, spec, demand, reporter);
    return &decoder->base;
}
