/* minute_cache.h: timestamps read in a few steps when they fall in the minute of the one before,
 * as those of a stream nearly always do. */
#pragma once

#include "base/calendar.h"
#include "base/number_text.h"

typedef struct {
    bool is_set;
    char text[sizeof "2024-02-29 10:11" - 1];
    int64_t millis;
} MinuteCache;

const char *millis_scan_anew(const char *at, DateCache *date, MinuteCache *minute, int64_t *millis);

/* timestamp_scan, for a caller that wants no nanoseconds. */
static ALWAYS_INLINE const char *millis_scan(const char *at, DateCache *date, MinuteCache *minute,
                                             int64_t *millis) {
    uint64_t rest; /* ":12.345" and the byte after it. */
    memcpy(&rest, at + sizeof minute->text, sizeof rest);
    rest ^= 0x303030302e30303a;
    uint64_t too_great = ((rest + 0x767676767f767a7f) | rest) & 0x8080808080808080;
    if (UNLIKELY(too_great != UINT64_C(1) << 63 || !minute->is_set ||
                 memcmp(at, minute->text, sizeof minute->text) != 0))
        return millis_scan_anew(at, date, minute, millis);
    /* The seconds close up on the fraction, and all five digits move to the end. */
    *millis = minute->millis + (int64_t)digits_gather((rest & 0xffff00) << 16 | (rest >> 32) << 40);
    return at + sizeof minute->text + sizeof rest - 1;
}
