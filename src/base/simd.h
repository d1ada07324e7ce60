/* simd.h: byte scanning, 32 at a time, from one source for every processor.
 *
 * On x86-64 the build compiles each file named *_simd.c twice: for the baseline, and for AVX2 with
 * SIMD_AVX2_BUILD defined. Such a file names what it exports with SIMD_NAME; its header declares
 * both copies with SIMD_DECLARE, and callers choose one with SIMD_PICK when they open.
 */
#pragma once

#include "base/compiler.h"

#include <string.h>

enum { SIMD_BYTES = 32 };

#ifdef SIMD_AVX2_BUILD
#define SIMD_NAME(name) name##_avx2
#else
#define SIMD_NAME(name) name##_baseline
#endif

/* SIMD_DECLARE(size_t, count_lines, (Str text)); */
#define SIMD_DECLARE(result, name, parameters)                                                     \
    result name##_baseline parameters;                                                             \
    result name##_avx2 parameters

#ifdef __x86_64__
#include <immintrin.h>
#include <sys/platform/x86.h>

/* GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 turns this off, which is how tests reach the baseline. */
static inline bool simd_has_avx2(void) {
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(LZCNT) &&
           CPU_FEATURE_ACTIVE(MOVBE);
}
static inline bool simd_has_avx512(void) {
    return simd_has_avx2() && CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512_VBMI) &&
           CPU_FEATURE_ACTIVE(AVX512_VBMI2);
}
#define SIMD_PICK(name) (simd_has_avx2() ? name##_avx2 : name##_baseline)
#else
#define SIMD_PICK(name) name##_baseline
#endif

/* A block is one register with AVX2, and two elsewhere. */
#ifdef __AVX2__
enum { SIMD_LANES = 1 };
#else
enum { SIMD_LANES = 2 };
#endif
enum { SIMD_LANE_BYTES = SIMD_BYTES / SIMD_LANES };
typedef uint8_t SimdLane __attribute__((vector_size(SIMD_LANE_BYTES)));
typedef struct {
    SimdLane lanes[SIMD_LANES];
} SimdBlock;

static ALWAYS_INLINE SimdBlock simd_load(const void *bytes) {
    SimdBlock block;
    for (size_t i = 0; i < SIMD_LANES; i++)
        memcpy(&block.lanes[i], (const char *)bytes + i * SIMD_LANE_BYTES, SIMD_LANE_BYTES);
    return block;
}

static ALWAYS_INLINE void simd_store(void *bytes, SimdBlock block) {
    for (size_t i = 0; i < SIMD_LANES; i++)
        memcpy((char *)bytes + i * SIMD_LANE_BYTES, &block.lanes[i], SIMD_LANE_BYTES);
}

/* Comparisons give 0xff in each byte that passes. */
static ALWAYS_INLINE SimdBlock simd_equal(SimdBlock block, uint8_t byte) {
    for (size_t i = 0; i < SIMD_LANES; i++) block.lanes[i] = (SimdLane)(block.lanes[i] == byte);
    return block;
}

static ALWAYS_INLINE SimdBlock simd_at_most(SimdBlock block, uint8_t byte) {
    for (size_t i = 0; i < SIMD_LANES; i++) block.lanes[i] = (SimdLane)(block.lanes[i] <= byte);
    return block;
}

static ALWAYS_INLINE SimdBlock simd_same(SimdBlock a, SimdBlock b) {
    for (size_t i = 0; i < SIMD_LANES; i++) a.lanes[i] = (SimdLane)(a.lanes[i] == b.lanes[i]);
    return a;
}

static ALWAYS_INLINE SimdBlock simd_or(SimdBlock a, SimdBlock b) {
    for (size_t i = 0; i < SIMD_LANES; i++) a.lanes[i] |= b.lanes[i];
    return a;
}

/* The top bit of each byte, first byte lowest. Of a loaded block: the bytes that are not ASCII. */
static ALWAYS_INLINE uint32_t simd_mask(SimdBlock block) {
#if defined(__AVX2__)
    return (uint32_t)_mm256_movemask_epi8((__m256i)block.lanes[0]);
#elif defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)block.lanes[0]) |
           (uint32_t)_mm_movemask_epi8((__m128i)block.lanes[1]) << 16;
#else
    uint64_t words[4];
    memcpy(words, &block, sizeof words);
    uint32_t mask = 0;
    for (size_t i = 0; i < 4; i++)
        mask |= (uint32_t)((words[i] & 0x8080808080808080U) * 0x0002040810204081U >> 56) << 8 * i;
    return mask;
#endif
}
