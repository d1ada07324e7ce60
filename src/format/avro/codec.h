/* codec.h: the compression of a container file's blocks. */
#pragma once

#include "base/buffer.h"

#define AVRO_CODEC_NAMES "null", "deflate", "snappy", "bzip2", "xz", "zstandard"

typedef enum { UNPACKED, UNPACK_DAMAGED, UNPACK_TOO_LARGE } Unpacked;

/* Both append to `out`, which `unpack` needs empty. */
typedef struct {
    void (*pack)(Str plain, Buffer *out);
    /* Memory grows with what the bytes really give, and not far past `limit`. */
    Unpacked (*unpack)(Str packed, size_t limit, Buffer *out);
} AvroCodec;

extern const char *const avro_codec_names[]; /* NULL-terminated. */
extern const AvroCodec avro_codecs[];        /* Parallel to those. */
