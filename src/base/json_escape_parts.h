/* json_escape_parts.h: what the two directions of json_escape.h share. */
#pragma once

#include "base/block.h"

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_SUPPLEMENTARY = 0x10000,
    UNIT_ESCAPE_BYTES = 6, /* \u00e9 */
    MAX_UTF8_BYTES = 4,
};

/* For 1 to BLOCK_BYTES bytes. */
static ALWAYS_INLINE Bits first_bits_of(size_t size) {
    return UINT64_MAX >> (BLOCK_BYTES - size);
}

/* Copies a run of at most BLOCK_BYTES by copying that many, and returns where it ends in `out`. */
static ALWAYS_INLINE char *copy_run(char *out, const char *start, const char *end) {
    for (size_t at = 0; at < BLOCK_BYTES; at += SIMD_BYTES)
        simd_store(out + at, simd_load(start + at));
    return out + (end - start);
}
