/* block.h: the few operations on 64 bytes that the scanners of text are written in.
 *
 * AVX-512 has an instruction for nearly each. Elsewhere they are built from simd.h.
 */
#pragma once

#include "base/simd.h"

enum {
    BLOCK_BYTES = 64,
    BLOCK_EXTRA_TOKENS = 16 /* That add_tokens may scribble on. */
};

/* One bit per byte of a block, first byte lowest. */
typedef uint64_t Bits;

/* One byte to compare with, repeated. */
typedef struct {
    _Alignas(BLOCK_BYTES) uint8_t bytes[BLOCK_BYTES];
} Needle;

#define EVERY(byte)                                                                                \
    {                                                                                              \
        { [0 ... BLOCK_BYTES - 1] = (byte) }                                                       \
    }

/* The bits below the lowest that is set: all of them when there is none. */
static ALWAYS_INLINE Bits before_first(Bits bits) {
    return (bits - 1) & ~bits;
}

/* 64 when there is none. */
static ALWAYS_INLINE unsigned first_bit(Bits bits) {
#ifdef __BMI__
    return (unsigned)_tzcnt_u64(bits);
#else
    return bits ? (unsigned)__builtin_ctzll(bits) : BLOCK_BYTES;
#endif
}

/* Each bit becomes the parity of those up to it: set from an opening quote to before its match.
 * running_parity is faster for one mask, and this in a loop over many. */
static ALWAYS_INLINE Bits running_parity_by_shifts(Bits bits) {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ bits << 32;
}

#ifdef __AVX512VBMI2__

typedef __m512i Block;
typedef Bits Matches;

static ALWAYS_INLINE Block block_load(const void *bytes) {
    return _mm512_loadu_si512(bytes);
}

static ALWAYS_INLINE Block block_or(Block block, const Needle *needle) {
    return _mm512_or_si512(block, block_load(needle));
}

static ALWAYS_INLINE Block block_add(Block block, const Needle *needle) {
    return _mm512_add_epi8(block, block_load(needle));
}

static ALWAYS_INLINE Matches equal(Block block, const Needle *needle) {
    return _mm512_cmpeq_epi8_mask(block, block_load(needle));
}

static ALWAYS_INLINE Matches below(Block block, const Needle *needle) {
    return _mm512_cmplt_epi8_mask(block, block_load(needle));
}

static ALWAYS_INLINE Matches either(Matches a, Matches b) {
    return a | b;
}

static ALWAYS_INLINE Bits bits_of(Matches matches) {
    __asm__("" : "+r"(matches)); /* Or GCC does the arithmetic in the slower mask registers. */
    return matches;
}

static ALWAYS_INLINE Bits running_parity(Bits bits) {
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (Bits)_mm_cvtsi128_si64(product);
}

static ALWAYS_INLINE uint32_t *add_tokens(uint32_t *out, size_t offset, Bits bits) {
    const Block counting = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    uint32_t *end = out + __builtin_popcountll(bits);
    /* Not the form that zeroes the rest: on AMD it waits for the register's last value. */
    Block places = _mm512_mask_compress_epi8(counting, bits, counting);
    for (;; places = _mm512_alignr_epi32(places, places, 4)) {
        Block widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places));
        _mm512_storeu_si512(out, _mm512_add_epi32(widened, _mm512_set1_epi32((int)offset)));
        out += BLOCK_EXTRA_TOKENS;
        if (LIKELY(out >= end)) return end;
    }
}

#else

typedef struct {
    SimdBlock halves[2];
} Block;
typedef Block Matches;

static ALWAYS_INLINE Block block_load(const void *bytes) {
    return (Block){{simd_load(bytes), simd_load((const char *)bytes + SIMD_BYTES)}};
}

static ALWAYS_INLINE Block block_or(Block block, const Needle *needle) {
    for (size_t i = 0; i < 2; i++) block.halves[i] = simd_or(block.halves[i], simd_load(needle));
    return block;
}

static ALWAYS_INLINE Block block_add(Block block, const Needle *needle) {
    for (size_t i = 0; i < 2; i++)
        for (size_t k = 0; k < SIMD_LANES; k++)
            block.halves[i].lanes[k] += simd_load(needle).lanes[0];
    return block;
}

static ALWAYS_INLINE Matches equal(Block block, const Needle *needle) {
    for (size_t i = 0; i < 2; i++) block.halves[i] = simd_same(block.halves[i], simd_load(needle));
    return block;
}

/* Signed, so that the bytes of other scripts count as below all ASCII. */
static ALWAYS_INLINE Matches below(Block block, const Needle *needle) {
    typedef int8_t Signed __attribute__((vector_size(SIMD_LANE_BYTES)));
    Signed limit = (Signed)simd_load(needle).lanes[0];
    for (size_t i = 0; i < 2; i++)
        for (size_t k = 0; k < SIMD_LANES; k++)
            block.halves[i].lanes[k] = (SimdLane)((Signed)block.halves[i].lanes[k] < limit);
    return block;
}

static ALWAYS_INLINE Matches either(Matches a, Matches b) {
    for (size_t i = 0; i < 2; i++) a.halves[i] = simd_or(a.halves[i], b.halves[i]);
    return a;
}

static ALWAYS_INLINE Bits bits_of(Matches matches) {
    return simd_mask(matches.halves[0]) | (Bits)simd_mask(matches.halves[1]) << SIMD_BYTES;
}

static ALWAYS_INLINE Bits running_parity(Bits bits) {
    return running_parity_by_shifts(bits);
}

/* Appends `offset` plus the number of each set bit, and returns the end. */
static ALWAYS_INLINE uint32_t *add_tokens(uint32_t *out, size_t offset, Bits bits) {
    enum { PER_STEP = 6 }; /* Enough for most blocks, so that their count is no branch. */
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
        /* Volatile, since plain stores beat the vector that GCC would assemble from them. */
        for (size_t i = 0; i < PER_STEP; i++, bits &= bits - 1)
            *(volatile uint32_t *)out++ = (uint32_t)offset + first_bit(bits);
    } while (bits);
    return end;
}

#endif
