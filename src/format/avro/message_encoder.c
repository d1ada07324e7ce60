#include "format/avro/config.h"
#include "format/avro/events.h"
#include "format/avro/json_form.h"
#include "format/avro/likeness.h"
#include "format/avro/registry.h"
#include "format/avro/wire.h"

typedef struct {
    Encoder base;
    const AvroConfig *config;
    bool has_events;
    Buffer frame; /* What each message starts with. */
    Buffer binary;
    Arena scratch;
} MessageEncoder;

static Status make_frame(MessageEncoder *encoder, Error *err) {
    const RegistryConfig *registry = &encoder->config->registry;
    RegistryHttp *http =
        registry_http_open(registry, encoder->base.reporter, encoder->base.stopping);
    uint32_t id = 0;
    Status status = registry_identify(http, registry->subject, encoder->config->schema_text,
                                      registry->registers, &id, err);
    registry_http_close(http);
    TRY(status);
    buffer_add_char(&encoder->frame, CONFLUENT_MAGIC);
    big_endian_put(&encoder->frame, id);
    return OK;
}

static Status write_row(MessageEncoder *encoder, const Column *records, size_t row, Buffer *out,
                        Error *err) {
    const AvroConfig *config = encoder->config;
    buffer_add(out, buffer_view(&encoder->frame));
    if (config->encoding == ENCODING_BINARY)
        return avro_write(config->writer, records, row, out, err);
    encoder->binary.size = 0;
    buffer_reserve(&encoder->binary, 0); /* Gives even no bytes their padding. */
    TRY(avro_write(config->writer, records, row, &encoder->binary, err));
    avro_to_json(config->schema, buffer_view(&encoder->binary), out);
    return OK;
}

static Status write_batch(Encoder *base, const Batch *in, Encoded out, Error *err) {
    MessageEncoder *encoder = (MessageEncoder *)base;
    const AvroConfig *config = encoder->config;
    if (in->rows && config->registry.url && !encoder->frame.size) TRY(make_frame(encoder, err));
    arena_reset(&encoder->scratch);
    Column records = {config->record, in->rows, .children = (Column *)in->columns};
    if (encoder->has_events) records = events_of(&encoder->scratch, config->record, in);
    /* A deleted row's value is a tombstone, and may lack columns that the schema insists on. */
    bool has_tombstones = in->changes && !encoder->has_events && !config->is_key;
    for (size_t row = 0; row < in->rows; row++) {
        out.ends[row] = ENCODED_NULL;
        if (has_tombstones && change_retracts(batch_change(in, row))) continue;
        TRY(write_row(encoder, &records, row, out.bytes, err));
        out.ends[row] = out.bytes->size;
    }
    return OK;
}

static void close_encoder(Encoder *base) {
    MessageEncoder *encoder = (MessageEncoder *)base;
    buffer_free(&encoder->frame);
    buffer_free(&encoder->binary);
    arena_free(&encoder->scratch);
    free(encoder);
}

Encoder *avro_open_message_encoder(const FormatSpec *spec) {
    MessageEncoder *encoder = NEW(MessageEncoder);
    *encoder = (MessageEncoder){
        .base = {.write = write_batch, .close = close_encoder},
        .config = spec->config,
        .has_events = spec->format->holds_changes,
    };
    return &encoder->base;
}
