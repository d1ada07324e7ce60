/* Writes container files. Each batch ends a block, so a file may be cut after any batch. */
#include "base/clock.h"
#include "base/hash.h"
#include "format/avro/codec.h"
#include "format/avro/config.h"
#include "format/avro/likeness.h"
#include "format/avro/wire.h"

enum { BLOCK_BYTES = 1 << 20 };

typedef struct {
    Encoder base;
    const AvroConfig *config;
    XXH128_hash_t sync; /* Need only be unlikely to occur in the rows. */
    Buffer plain, packed;
} FileEncoder;

static void begin_file(Encoder *base, Buffer *out) {
    const FileEncoder *encoder = (FileEncoder *)base;
    buffer_add(out, AVRO_FILE_MAGIC);
    avro_put_long(out, 2);
    avro_put_bytes(out, STR("avro.schema"));
    avro_put_bytes(out, encoder->config->schema_text);
    avro_put_bytes(out, STR("avro.codec"));
    avro_put_bytes(out, str_of(avro_codec_names[encoder->config->codec]));
    avro_put_long(out, 0);
    buffer_append(out, &encoder->sync, AVRO_SYNC_BYTES);
}

static void put_block(FileEncoder *encoder, size_t count, Buffer *out) {
    encoder->packed.size = 0;
    avro_codecs[encoder->config->codec].pack(buffer_view(&encoder->plain), &encoder->packed);
    avro_put_long(out, (int64_t)count);
    avro_put_bytes(out, buffer_view(&encoder->packed));
    buffer_append(out, &encoder->sync, AVRO_SYNC_BYTES);
}

static Status write_batch(Encoder *base, const Batch *in, Encoded out, Error *err) {
    FileEncoder *encoder = (FileEncoder *)base;
    Column records = {encoder->config->record, in->rows, .children = (Column *)in->columns};
    for (size_t row = 0; row < in->rows;) {
        size_t first = row;
        for (encoder->plain.size = 0; row < in->rows && encoder->plain.size < BLOCK_BYTES; row++)
            TRY(avro_write(encoder->config->writer, &records, row, &encoder->plain, err));
        put_block(encoder, row - first, out.bytes);
    }
    return OK;
}

static void close_encoder(Encoder *base) {
    FileEncoder *encoder = (FileEncoder *)base;
    buffer_free(&encoder->plain);
    buffer_free(&encoder->packed);
    free(encoder);
}

Encoder *avro_open_file_encoder(const FormatSpec *spec) {
    FileEncoder *encoder = NEW(FileEncoder);
    int64_t seed[] = {clock_wall_ms(), clock_steady_ms()};
    *encoder = (FileEncoder){
        .base = {.begin_file = begin_file, .write = write_batch, .close = close_encoder},
        .config = spec->config,
        .sync = XXH3_128bits(seed, sizeof seed),
    };
    return &encoder->base;
}
