/* calendar.c: date arithmetic, and dates and times written as text. */
#include "base/calendar.h"

#include <stdlib.h>

const char *const MONTH_NAMES[12] = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December",
};

const char *const WEEKDAY_NAMES[7] = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday",
};

int days_of_year(int64_t days) {
    return (int)(days - civil_to_days((CivilDate){civil_from_days(days).year, 1, 0}));
}

int64_t days_add_months(int64_t days, int32_t months) {
    CivilDate date = civil_from_days(days);
    int64_t total = (int64_t)date.year * 12 + date.month - 1 + months;
    date.year = (int32_t)floor_div(total, 12);
    date.month = (int32_t)floor_mod(total, 12) + 1;
    date.day = MIN(date.day, month_length(date.year, date.month));
    return civil_to_days(date);
}

/* A week belongs to the year of one of its days, and is numbered by that day. */
static YearWeek week_decided_by(int64_t day) {
    return (YearWeek){civil_from_days(day).year, (days_of_year(day) + 6) / 7};
}

YearWeek days_iso_week(int64_t days) {
    return week_decided_by(days - days_weekday(days) + 4); /* Thursday */
}

YearWeek days_us_week(int64_t days) {
    return week_decided_by(days - days_weekday(days) % 7 + 6); /* Saturday */
}

static inline char *marked_pair_write(char *out, char mark, uint32_t value) {
    out[0] = mark;
    out[1] = (char)('0' + value / 10);
    out[2] = (char)('0' + value % 10);
    return out + 3;
}

char *date_write(char *out, int64_t days) {
    CivilDate date = civil_from_days(days);
    if (date.year < 0 || date.year > 9999) *out++ = date.year < 0 ? '-' : '+';
    out = uint_write_padded(out, (uint64_t)abs(date.year), 4);
    return marked_pair_write(marked_pair_write(out, '-', date.month), '-', date.day);
}

static inline int fraction_digits(uint32_t millis, uint32_t nanos, int fraction) {
    if (fraction >= 0) return fraction;
    if (fraction != FRACTION_SHORTEST) return nanos % 1000 ? 9 : nanos ? 6 : millis ? 3 : 0;
    if (!nanos) return (millis % 10 != 0) + (millis % 100 != 0) + (millis != 0);
    int digits = 9;
    for (; nanos % 10 == 0; nanos /= 10) digits--;
    return digits;
}

char *time_write(char *out, int32_t millis_of_day, int32_t nanos, int fraction) {
    uint32_t seconds = (uint32_t)millis_of_day / 1000;
    uint32_t millis = (uint32_t)millis_of_day % 1000;
    /* HH0mm0ss, whose two zeros then become colons. */
    uint32_t clock = seconds / 3600 * 1000000 + seconds / 60 % 60 * 1000 + seconds % 60;
    digits_store(out, digits_spread(clock) | 0x00000a00000a0000);
    int digits = fraction_digits(millis, (uint32_t)nanos, fraction);
    if (!digits) return out + (fraction == FRACTION_JAVA && seconds % 60 == 0 ? 5 : 8);
    out[8] = '.';
    out[9] = (char)('0' + millis / 100);
    digits_write(out + 10, millis % 100 * NANOS_PER_MILLI + (uint32_t)nanos, 8);
    return out + 9 + digits;
}

char *date_write_cached(char *out, DateCache *cache, int64_t days) {
    if (UNLIKELY(days != cache->days || !cache->size)) {
        cache->days = days;
        cache->size = (size_t)(date_write(out, days) - out);
        memcpy(cache->text, out, sizeof cache->text);
    }
    memcpy(out, cache->text, sizeof cache->text);
    return out + cache->size;
}

char *timestamp_write(char *out, DateCache *cache, int64_t millis, int32_t nanos, char separator,
                      int fraction) {
    out = date_write_cached(out, cache, floor_div(millis, MILLIS_PER_DAY));
    *out = separator;
    return time_write(out + 1, (int32_t)floor_mod(millis, MILLIS_PER_DAY), nanos, fraction);
}

char *offset_write(char *out, int64_t millis) {
    uint32_t seconds = (uint32_t)(llabs(millis) / MILLIS_PER_SECOND);
    out = marked_pair_write(out, millis < 0 ? '-' : '+', seconds / 3600);
    out = marked_pair_write(out, ':', seconds / 60 % 60);
    return seconds % 60 ? marked_pair_write(out, ':', seconds % 60) : out;
}
