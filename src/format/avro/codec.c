#include "format/avro/codec.h"

#include "format/avro/wire.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

enum { STRIDE_BYTES = 64 << 10, CHECKSUM_BYTES = 4 };

/* With room for the bound that it states, a library fails only for lack of memory. */
static void require(bool succeeded) {
    if (!succeeded) memory_exhausted("compression");
}

/* What a library's stream did with the room that it was given. */
typedef struct {
    size_t unused;
    bool ended, failed;
} Progress;

static Unpacked drain(Progress (*advance)(void *stream, char *room), void *stream, size_t limit,
                      Buffer *out) {
    Progress progress = {0};
    while (!progress.ended && !progress.failed && !progress.unused && out->size <= limit) {
        progress = advance(stream, buffer_reserve(out, STRIDE_BYTES));
        out->size += STRIDE_BYTES - progress.unused;
    }
    return out->size > limit ? UNPACK_TOO_LARGE : progress.ended ? UNPACKED : UNPACK_DAMAGED;
}

static void pack_plain(Str plain, Buffer *out) {
    buffer_add(out, plain);
}

static Unpacked unpack_plain(Str packed, size_t limit, Buffer *out) {
    if (packed.size > limit) return UNPACK_TOO_LARGE;
    buffer_add(out, packed);
    return UNPACKED;
}

static void pack_deflate(Str plain, Buffer *out) {
    z_stream stream = {.next_in = (const Bytef *)plain.data, .avail_in = (uInt)plain.size};
    require(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL,
                         Z_DEFAULT_STRATEGY) == Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, plain.size);
    stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
    require(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    out->size += stream.total_out;
    deflateEnd(&stream);
}

static Progress advance_deflate(void *any, char *room) {
    z_stream *stream = any;
    stream->next_out = (Bytef *)room;
    stream->avail_out = STRIDE_BYTES;
    int result = inflate(stream, Z_NO_FLUSH);
    return (Progress){stream->avail_out, result == Z_STREAM_END, result != Z_OK};
}

static Unpacked unpack_deflate(Str packed, size_t limit, Buffer *out) {
    z_stream stream = {.next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.size};
    require(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    Unpacked result = drain(advance_deflate, &stream, limit, out);
    inflateEnd(&stream);
    return result;
}

static uint32_t checksum_of(Str plain) {
    return (uint32_t)crc32_z(0, (const Bytef *)plain.data, plain.size);
}

static void pack_snappy(Str plain, Buffer *out) {
    size_t size = snappy_max_compressed_length(plain.size);
    require(snappy_compress(plain.data, plain.size, buffer_reserve(out, size), &size) == SNAPPY_OK);
    out->size += size;
    big_endian_put(out, checksum_of(plain));
}

static Unpacked unpack_snappy(Str packed, size_t limit, Buffer *out) {
    size_t size = 0;
    if (packed.size < CHECKSUM_BYTES) return UNPACK_DAMAGED;
    packed.size -= CHECKSUM_BYTES;
    if (snappy_validate_compressed_buffer(packed.data, packed.size) != SNAPPY_OK ||
        snappy_uncompressed_length(packed.data, packed.size, &size) != SNAPPY_OK)
        return UNPACK_DAMAGED;
    if (size > limit) return UNPACK_TOO_LARGE;
    if (snappy_uncompress(packed.data, packed.size, buffer_reserve(out, size), &size) != SNAPPY_OK)
        return UNPACK_DAMAGED;
    out->size = size;
    bool matches = checksum_of(buffer_view(out)) == big_endian_read(packed.data + packed.size);
    return matches ? UNPACKED : UNPACK_DAMAGED;
}

static void pack_bzip2(Str plain, Buffer *out) {
    enum { SMALLEST_BLOCKS = 1 };
    unsigned size = (unsigned)(plain.size + plain.size / 100 + 601); /* Its manual's bound. */
    require(BZ2_bzBuffToBuffCompress(buffer_reserve(out, size), &size, (char *)plain.data,
                                     (unsigned)plain.size, SMALLEST_BLOCKS, 0, 0) == BZ_OK);
    out->size += size;
}

static Progress advance_bzip2(void *any, char *room) {
    bz_stream *stream = any;
    stream->next_out = room;
    stream->avail_out = STRIDE_BYTES;
    int result = BZ2_bzDecompress(stream);
    return (Progress){stream->avail_out, result == BZ_STREAM_END, result != BZ_OK};
}

static Unpacked unpack_bzip2(Str packed, size_t limit, Buffer *out) {
    bz_stream stream = {.next_in = (char *)packed.data, .avail_in = (unsigned)packed.size};
    require(BZ2_bzDecompressInit(&stream, 0, 0) == BZ_OK);
    Unpacked result = drain(advance_bzip2, &stream, limit, out);
    BZ2_bzDecompressEnd(&stream);
    return result;
}

static void pack_xz(Str plain, Buffer *out) {
    enum { PRESET = 1 }; /* Its dictionary of 1 MB is larger than a usual block. */
    size_t room = lzma_stream_buffer_bound(plain.size), size = 0;
    require(lzma_easy_buffer_encode(PRESET, LZMA_CHECK_CRC64, NULL, (const uint8_t *)plain.data,
                                    plain.size, (uint8_t *)buffer_reserve(out, room), &size,
                                    room) == LZMA_OK);
    out->size += size;
}

static Progress advance_xz(void *any, char *room) {
    lzma_stream *stream = any;
    stream->next_out = (uint8_t *)room;
    stream->avail_out = STRIDE_BYTES;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    return (Progress){stream->avail_out, result == LZMA_STREAM_END, result != LZMA_OK};
}

static Unpacked unpack_xz(Str packed, size_t limit, Buffer *out) {
    lzma_stream stream = {.next_in = (const uint8_t *)packed.data, .avail_in = packed.size};
    require(lzma_stream_decoder(&stream, limit, 0) == LZMA_OK);
    Unpacked result = drain(advance_xz, &stream, limit, out);
    lzma_end(&stream);
    return result;
}

static void pack_zstd(Str plain, Buffer *out) {
    size_t room = ZSTD_compressBound(plain.size);
    size_t size =
        ZSTD_compress(buffer_reserve(out, room), room, plain.data, plain.size, ZSTD_CLEVEL_DEFAULT);
    require(!ZSTD_isError(size));
    out->size += size;
}

typedef struct {
    ZSTD_DCtx *context;
    ZSTD_inBuffer in;
} ZstdStream;

static Progress advance_zstd(void *any, char *room) {
    ZstdStream *stream = any;
    ZSTD_outBuffer out = {room, STRIDE_BYTES, 0};
    size_t owed = ZSTD_decompressStream(stream->context, &out, &stream->in);
    return (Progress){STRIDE_BYTES - out.pos, !owed, ZSTD_isError(owed)};
}

static Unpacked unpack_zstd(Str packed, size_t limit, Buffer *out) {
    ZstdStream stream = {ZSTD_createDCtx(), {packed.data, packed.size, 0}};
    require(stream.context);
    Unpacked result = drain(advance_zstd, &stream, limit, out);
    ZSTD_freeDCtx(stream.context);
    return result;
}

const char *const avro_codec_names[] = {AVRO_CODEC_NAMES, NULL};

const AvroCodec avro_codecs[COUNT_OF(avro_codec_names) - 1] = {
    {pack_plain, unpack_plain}, {pack_deflate, unpack_deflate}, {pack_snappy, unpack_snappy},
    {pack_bzip2, unpack_bzip2}, {pack_xz, unpack_xz},           {pack_zstd, unpack_zstd},
};
