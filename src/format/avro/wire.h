/* wire.h: the numbers and byte strings of Avro's binary encoding. */
#pragma once

#include "base/buffer.h"

enum { AVRO_LONG_MAX_BYTES = 10 };

/* Looks at up to AVRO_LONG_MAX_BYTES, which padding must cover: the caller checks the result
 * against the end of its input afterwards. NULL if the number has more than 64 bits. */
static ALWAYS_INLINE const char *avro_long_read(const char *at, int64_t *out) {
    uint64_t byte = (uint8_t)*at++, bits = byte & 0x7f;
#pragma GCC unroll 9
    for (int shift = 7; shift < 64; shift += 7) {
        if (byte < 0x80) break;
        byte = (uint8_t)*at++;
        bits |= (byte & 0x7f) << shift;
        if (shift == 63 && byte > 1) at = NULL;
    }
    *out = (int64_t)(bits >> 1 ^ -(bits & 1));
    return at;
}

/* These take from the front of padded bytes. False if it is not all there, or is no such thing. */

static inline bool avro_take_long(Str *rest, int64_t *out) {
    const char *after = avro_long_read(rest->data, out);
    if (!after || (size_t)(after - rest->data) > rest->size) return false;
    *rest = str_from(*rest, (size_t)(after - rest->data));
    return true;
}

static inline bool avro_take_fixed(Str *rest, size_t size, Str *out) {
    if (size > rest->size) return false;
    *out = (Str){rest->data, size};
    *rest = str_from(*rest, size);
    return true;
}

static inline bool avro_take_bytes(Str *rest, Str *out) {
    int64_t size = 0;
    return avro_take_long(rest, &size) && avro_take_fixed(rest, (size_t)size, out);
}

static inline void avro_put_long(Buffer *out, int64_t value) {
    char *at = buffer_reserve(out, AVRO_LONG_MAX_BYTES);
    uint64_t bits = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
    for (; bits >= 0x80; bits >>= 7) *at++ = (char)(bits | 0x80);
    *at++ = (char)bits;
    buffer_commit(out, at);
}

static inline void avro_put_bytes(Buffer *out, Str bytes) {
    avro_put_long(out, (int64_t)bytes.size);
    buffer_add(out, bytes);
}

/* Schema ids and checksums are four bytes, the most significant first. */
static inline uint32_t big_endian_read(const char *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return __builtin_bswap32(value);
}

static inline void big_endian_put(Buffer *out, uint32_t value) {
    value = __builtin_bswap32(value);
    buffer_append(out, &value, sizeof value);
}
