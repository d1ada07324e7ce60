#include "base/utf8_long.h"

enum { LOOK_BACK = 3, RUN_BYTES = 512 };

static ALWAYS_INLINE SimdLane lane_at(const uint8_t *at) {
    SimdLane lane;
    memcpy(&lane, at, sizeof lane);
    return lane;
}

static ALWAYS_INLINE bool has_top_bit(SimdLane lane) {
    return simd_mask((SimdBlock){{lane}});
}

/* The bytes that may not follow the three before them. */
static ALWAYS_INLINE SimdLane misfits(const uint8_t *at) {
    SimdLane bytes = lane_at(at), last = lane_at(at - 1);
    SimdLane owed =
        (SimdLane)((last >= 0xc0) | (lane_at(at - 2) >= 0xe0) | (lane_at(at - 3) >= 0xf0));
    /* Four lead bytes each rule out the low or the high continuations. */
    SimdLane unfit_of_three = 0xe0 | ((SimdLane)(bytes >= 0xa0) & 0x0d);
    SimdLane unfit_of_four = 0xf0 | ((SimdLane)(bytes >= 0x90) & 0x04);
    return (owed ^ (SimdLane)((bytes & 0xc0) == 0x80)) |
           (SimdLane)(((bytes & 0xfe) == 0xc0) | (bytes >= 0xf5) | (last == unfit_of_three) |
                      (last == unfit_of_four));
}

/* Checks from `at` to `end`, and if need be some bytes before. */
static ALWAYS_INLINE bool run_is_valid(const uint8_t *at, const uint8_t *end) {
    const uint8_t *last = end - SIMD_LANE_BYTES;
    SimdLane any = lane_at(at - LOOK_BACK) | lane_at(last);
    for (const uint8_t *next = at; next < last; next += SIMD_LANE_BYTES) any |= lane_at(next);
    if (!has_top_bit(any)) return true;
    SimdLane wrong = misfits(last);
    for (; at < last; at += SIMD_LANE_BYTES) wrong |= misfits(at);
    return !has_top_bit(wrong);
}

bool SIMD_NAME(long_text_is_utf8)(Str text) {
    const uint8_t *at = (const uint8_t *)text.data, *end = at + text.size;
    /* The first bytes follow nothing, and nothing follows the last. */
    uint8_t head[LOOK_BACK + SIMD_LANE_BYTES] = {0}, tail[LOOK_BACK + SIMD_LANE_BYTES] = {0};
    memcpy(head + LOOK_BACK, at, SIMD_LANE_BYTES);
    memcpy(tail, end - LOOK_BACK, LOOK_BACK);
    if (has_top_bit(misfits(head + LOOK_BACK) | misfits(tail + LOOK_BACK))) return false;
    for (at += SIMD_LANE_BYTES; end - at > RUN_BYTES; at += RUN_BYTES)
        if (!run_is_valid(at, at + RUN_BYTES)) return false;
    return run_is_valid(at, end);
}
