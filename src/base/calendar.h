/* calendar.h: the proleptic Gregorian calendar, and dates and times as text. It knows no zones.
 *
 * Days and milliseconds count from 1970. Where a time is finer, `nanos` are those of the
 * millisecond, from 0 to 999,999.
 */
#pragma once

#include "base/number_text.h"

#define MILLIS_PER_SECOND INT64_C(1000)
#define MILLIS_PER_MINUTE INT64_C(60000)
#define MILLIS_PER_HOUR INT64_C(3600000)
#define MILLIS_PER_DAY INT64_C(86400000)
#define NANOS_PER_MILLI 1000000

typedef struct {
    int32_t year, month, day; /* Months and days count from 1. */
} CivilDate;

static inline bool year_is_leap(int64_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int month_length(int64_t year, int month) {
    return month == 2 ? 28 + year_is_leap(year) : 30 + ((month + month / 8) & 1);
}

static inline bool civil_is_valid(CivilDate date) {
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= month_length(date.year, date.month);
}

/* As Java reads dates: a day up to 31 that its month lacks becomes the last. False if invalid. */
static inline bool civil_clamp_day(CivilDate *date) {
    if (date->day <= 31) date->day = MIN(date->day, month_length(date->year, date->month));
    return civil_is_valid(*date);
}

/* The arithmetic counts years from March, which puts the leap day last. Every five months from
 * there have 153 days, and the whole calendar repeats after 400 years. */
enum { DAYS_PER_400_YEARS = 146097, DAYS_PER_4_YEARS = 1461, DAYS_FROM_MARCH_0000 = 719468 };

/* The month must be valid; a day outside it runs on into its neighbours. */
static inline int64_t civil_to_days(CivilDate date) {
    int64_t year = (int64_t)date.year - (date.month < 3);
    int month = date.month < 3 ? date.month + 9 : date.month - 3;
    int64_t leap_days = floor_div(year, 4) - floor_div(year, 100) + floor_div(year, 400);
    return year * 365 + leap_days + (153 * month + 2) / 5 + date.day - 1 - DAYS_FROM_MARCH_0000;
}

static inline CivilDate civil_from_days(int64_t days) {
    /* In quarters of a day, centuries have one length, and so have the years within them. */
    int64_t quarters = (days + DAYS_FROM_MARCH_0000) * 4 + 3;
    int64_t century = floor_div(quarters, DAYS_PER_400_YEARS);
    uint32_t of_century = (uint32_t)(quarters - century * DAYS_PER_400_YEARS) | 3;
    uint32_t of_year = of_century % DAYS_PER_4_YEARS / 4;
    uint32_t month = (5 * of_year + 2) / 153;
    return (CivilDate){
        .year = (int32_t)(century * 100 + of_century / DAYS_PER_4_YEARS + (month >= 10)),
        .month = (int32_t)(month >= 10 ? month - 9 : month + 3),
        .day = (int32_t)(of_year - (153 * month + 2) / 5 + 1),
    };
}

/* 1 on Monday, 7 on Sunday. */
static inline int days_weekday(int64_t days) {
    return (int)floor_mod(days + 3, 7) + 1;
}

int days_of_year(int64_t days); /* From 1. */

/* A day that the new month lacks becomes its last. */
int64_t days_add_months(int64_t days, int32_t months);

typedef struct {
    int32_t year, week;
} YearWeek;
YearWeek days_iso_week(int64_t days); /* From Monday; week 1 holds January 4. */
YearWeek days_us_week(int64_t days);  /* From Sunday; week 1 holds January 1. */

extern const char *const MONTH_NAMES[12];  /* "January" */
extern const char *const WEEKDAY_NAMES[7]; /* "Monday" */

/* Writing. Each writer needs TIME_TEXT_MAX bytes and returns the end. */

enum { TIME_TEXT_MAX = 64 };

/* How the seconds are shown: with 0 to 9 digits of fraction, or one of these. */
enum {
    FRACTION_SHORTEST = -1, /* 10:11:00, 10:11:12.5 */
    FRACTION_GROUPS = -2,   /* 10:11:00, 10:11:12.500: Java's Instant */
    FRACTION_JAVA = -3,     /* 10:11, 10:11:12.500: Java's LocalTime */
};

/* The last date read or written, since neighbouring rows tend to share it. Zeroed, it is empty. */
typedef struct {
    int64_t days;
    char text[16];
    size_t size;
} DateCache;

char *date_write(char *out, int64_t days); /* 2024-02-29, +10000-01-01, -0001-01-01 */
char *date_write_cached(char *out, DateCache *cache, int64_t days);
char *time_write(char *out, int32_t millis_of_day, int32_t nanos, int fraction);
char *timestamp_write(char *out, DateCache *cache, int64_t millis, int32_t nanos, char separator,
                      int fraction);

char *offset_write(char *out, int64_t millis); /* +05:30, -04:56:02 */

/* Reading. */

typedef struct {
    int64_t millis; /* As written: the offset is not applied. */
    int32_t nanos;
    bool has_offset;
    int32_t offset_millis; /* East of UTC. */
} TimeText;

/* A decoder's first try: `yyyy-MM-dd HH:mm:ss`, with a space or a T, and up to nine digits of
 * fraction. Returns where that ended, or NULL. It may read READ_PADDING bytes from `at`. */
const char *timestamp_scan(const char *at, DateCache *cache, int64_t *millis, int32_t *nanos);
const char *date_scan(const char *at, DateCache *cache, int64_t *days); /* `yyyy-MM-dd` alone. */

/* These take the whole text, untrimmed, in any spelling that has one reading: 2024-03-01,
 * 2024/3/1, 1 Mar 2024, March 1, 2024, 31.12.2024, 12/31/2024. A time has minutes, may have
 * seconds, a fraction and AM or PM, and may end in Z, UTC or an offset. A timestamp may lack the
 * time. 01/02/2024 is PARSE_AMBIGUOUS. */
Parsed time_parse(Str text, TimeText *out);
Parsed timestamp_parse(Str text, TimeText *out);

/* Of a date that ends in its year, and has its month as a number. */
typedef enum { DATE_ANY_ORDER, DATE_DAY_FIRST, DATE_MONTH_FIRST } DateOrder;
Parsed timestamp_parse_ordered(Str text, DateOrder order, TimeText *out);

/* Takes one of `names` off the front of `rest`, in any letter case, whole or as its first three
 * letters. Returns its number from 1, or 0. */
int calendar_take_name(Str *rest, const char *const *names, int count);

/* The whole of "+08:00", "-0530", "+8", "+05:30:15", up to 18 hours. */
bool offset_parse(Str text, int32_t *millis);
