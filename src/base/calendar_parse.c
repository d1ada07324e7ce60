/* calendar_parse.c: dates and times read from text. */
#include "base/calendar.h"
#include "base/cursor.h"
#include "base/minute_cache.h"

enum { DATE_SIZE = sizeof "2024-02-29" - 1, CLOCK_SIZE = sizeof "10:11:12" - 1 };

static NOINLINE bool cache_date(const char *at, DateCache *cache) {
    Str rest = {at, DATE_SIZE};
    CivilDate date;
    if (!cursor_take_number(&rest, 4, 4, &date.year) || !cursor_take(&rest, '-') ||
        !cursor_take_number(&rest, 2, 2, &date.month) || !cursor_take(&rest, '-') ||
        !cursor_take_number(&rest, 2, 2, &date.day) || !civil_is_valid(date))
        return false;
    *cache = (DateCache){.days = civil_to_days(date), .size = DATE_SIZE};
    memcpy(cache->text, at, DATE_SIZE);
    return true;
}

/* HH:mm:ss as seconds, or -1. */
static inline int64_t clock_scan(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word ^= 0x30303a30303a3030;
    /* Each byte plus its part of this passes 127 if it is too great: "29:59:59" is the most. */
    if (((word + 0x767a7f767a7f767d) | word) & 0x8080808080808080) return -1;
    word = word * 10 + (word >> 8);
    uint64_t hour = word & 0xff;
    return hour < 24 ? (int64_t)(hour * 3600 + (word >> 24 & 0xff) * 60 + (word >> 48 & 0xff)) : -1;
}

const char *date_scan(const char *at, DateCache *cache, int64_t *days) {
    bool same_date = cache->size == DATE_SIZE && memcmp(at, cache->text, DATE_SIZE) == 0;
    if (UNLIKELY(!same_date && !cache_date(at, cache))) return NULL;
    *days = cache->days;
    return at + DATE_SIZE;
}

const char *timestamp_scan(const char *at, DateCache *cache, int64_t *millis, int32_t *nanos) {
    int64_t days;
    if (UNLIKELY(!date_scan(at, cache, &days))) return NULL;
    int64_t seconds = clock_scan(at + DATE_SIZE + 1);
    if (UNLIKELY(seconds < 0 || (at[DATE_SIZE] != ' ' && at[DATE_SIZE] != 'T'))) return NULL;
    at += DATE_SIZE + 1 + CLOCK_SIZE;
    uint64_t fraction = 0;
    if (*at == '.') {
        unsigned count = digits_scan(at + 1, &fraction);
        if (UNLIKELY(count - 1 >= 9)) return NULL;
        fraction *= POWERS_OF_TEN[9 - count];
        at += 1 + count;
    }
    *millis = days * MILLIS_PER_DAY + seconds * 1000 + (uint32_t)fraction / NANOS_PER_MILLI;
    *nanos = (int32_t)((uint32_t)fraction % NANOS_PER_MILLI);
    return at;
}

const char *millis_scan_anew(const char *at, DateCache *date, MinuteCache *minute,
                             int64_t *millis) {
    int32_t nanos;
    const char *end = timestamp_scan(at, date, millis, &nanos);
    if (!end) return NULL;
    *minute =
        (MinuteCache){.is_set = true, .millis = *millis - floor_mod(*millis, MILLIS_PER_MINUTE)};
    memcpy(minute->text, at, sizeof minute->text);
    return end;
}

int calendar_take_name(Str *rest, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (cursor_take_word(rest, str_of(names[i])) || cursor_take_word(rest, (Str){names[i], 3}))
            return i + 1;
    return 0;
}

/* One of the three parts of a date. */
typedef struct {
    int32_t value;
    size_t digits; /* 0 for a month's name. */
} DatePart;

static bool take_date_part(Str *rest, DatePart *part) {
    *part = (DatePart){.digits = cursor_count_digits(*rest)};
    if (part->digits) return part->digits <= 4 && cursor_take_number(rest, 1, 4, &part->value);
    part->value = calendar_take_name(rest, MONTH_NAMES, 12);
    return part->value;
}

static bool take_date_separator(Str *rest) {
    bool marked = cursor_take(rest, '-') || cursor_take(rest, '/') || cursor_take(rest, '.') ||
                  cursor_take(rest, ',');
    return cursor_take_spaces(rest) || marked;
}

/* The year has four digits and comes first or last. When it is last, the other two must show which
 * is the month, unless they stand between points: nobody writes the month first that way. */
static Parsed order_date_parts(const DatePart *parts, bool dotted, DateOrder order,
                               CivilDate *date) {
    if (parts[0].digits == 4) {
        *date = (CivilDate){parts[0].value, parts[1].value, parts[2].value};
        return parts[1].digits <= 2 && parts[2].digits - 1 < 2 ? PARSE_OK : PARSE_MALFORMED;
    }
    if (parts[2].digits != 4 || parts[0].digits > 2 || parts[1].digits > 2 ||
        (!parts[0].digits && !parts[1].digits))
        return PARSE_MALFORMED;
    CivilDate day_first = {parts[2].value, parts[1].value, parts[0].value};
    CivilDate month_first = {parts[2].value, parts[0].value, parts[1].value};
    bool day_may_lead = parts[0].digits && civil_is_valid(day_first);
    bool month_may_lead = parts[1].digits && civil_is_valid(month_first);
    if (order && parts[0].digits && parts[1].digits) {
        day_may_lead &= order == DATE_DAY_FIRST;
        month_may_lead &= order == DATE_MONTH_FIRST;
    }
    *date = day_may_lead ? day_first : month_first;
    if (day_may_lead && month_may_lead && !dotted && date->day != date->month)
        return PARSE_AMBIGUOUS;
    return day_may_lead || month_may_lead ? PARSE_OK : PARSE_MALFORMED;
}

/* +10000-01-01 and -0001-01-01, as date_write gives them. */
static bool take_signed_date(Str *rest, CivilDate *date) {
    bool negative = cursor_take_sign(rest);
    if (!cursor_take_number(rest, 4, 6, &date->year)) return false;
    if (negative) date->year = -date->year;
    return cursor_take(rest, '-') && cursor_take_number(rest, 2, 2, &date->month) &&
           cursor_take(rest, '-') && cursor_take_number(rest, 2, 2, &date->day);
}

static Parsed take_date(Str *rest, DateOrder order, int64_t *days) {
    CivilDate date = {0};
    Parsed parsed = PARSE_MALFORMED;
    if (str_starts_with(*rest, STR("+")) || str_starts_with(*rest, STR("-"))) {
        if (take_signed_date(rest, &date)) parsed = PARSE_OK;
    } else {
        if (calendar_take_name(rest, WEEKDAY_NAMES, 7)) take_date_separator(rest);
        DatePart parts[3];
        if (!take_date_part(rest, &parts[0])) return PARSE_MALFORMED;
        bool dotted = str_starts_with(*rest, STR("."));
        if (take_date_separator(rest) && take_date_part(rest, &parts[1]) &&
            take_date_separator(rest) && take_date_part(rest, &parts[2]))
            parsed = order_date_parts(parts, dotted, order, &date);
    }
    if (!civil_is_valid(date)) return PARSE_MALFORMED;
    *days = civil_to_days(date);
    return parsed;
}

bool offset_parse(Str text, int32_t *millis) {
    bool negative = cursor_take(&text, '-');
    int32_t hours;
    int32_t minutes = 0;
    int32_t seconds = 0;
    if ((!negative && !cursor_take(&text, '+')) || !cursor_take_number(&text, 1, 2, &hours))
        return false;
    bool colons = cursor_take(&text, ':');
    if ((colons || text.size) && !cursor_take_number(&text, 2, 2, &minutes)) return false;
    if (text.size &&
        (colons != cursor_take(&text, ':') || !cursor_take_number(&text, 2, 2, &seconds)))
        return false;
    int32_t total = (hours * 60 + minutes) * 60 + seconds;
    *millis = (negative ? -total : total) * 1000;
    return !text.size && minutes < 60 && seconds < 60 && total <= 18 * 3600;
}

/* What may follow a time: nothing, Z, UTC, GMT+1, -05:00. */
static bool zone_suffix_parse(Str text, TimeText *out) {
    cursor_take_spaces(&text);
    out->has_offset = text.size;
    if (str_equal_nocase(text, STR("Z"))) return true;
    if (!cursor_take_word(&text, STR("UTC"))) cursor_take_word(&text, STR("GMT"));
    return !text.size || offset_parse(text, &out->offset_millis);
}

Parsed time_parse(Str text, TimeText *out) {
    *out = (TimeText){0};
    int32_t hour;
    int32_t minute;
    int32_t second = 0;
    int32_t nanos = 0;
    if (!cursor_take_number(&text, 1, 2, &hour) || !cursor_take(&text, ':') ||
        !cursor_take_number(&text, 1, 2, &minute))
        return PARSE_MALFORMED;
    if (cursor_take(&text, ':')) {
        if (!cursor_take_number(&text, 1, 2, &second)) return PARSE_MALFORMED;
        if ((cursor_take(&text, '.') || cursor_take(&text, ',')) &&
            cursor_take_fraction(&text, &nanos))
            cursor_take_digits(&text);
    }
    cursor_take_spaces(&text);
    bool afternoon = cursor_take_word(&text, STR("PM"));
    if (afternoon || cursor_take_word(&text, STR("AM"))) {
        if (hour > 12) return PARSE_MALFORMED;
        hour = hour % 12 + 12 * afternoon;
    }
    if (hour > 23 || minute > 59 || second > 59 || !zone_suffix_parse(text, out))
        return PARSE_MALFORMED;
    out->millis =
        ((hour * 60 + minute) * 60 + second) * MILLIS_PER_SECOND + nanos / NANOS_PER_MILLI;
    out->nanos = nanos % NANOS_PER_MILLI;
    return PARSE_OK;
}

Parsed timestamp_parse(Str text, TimeText *out) {
    return timestamp_parse_ordered(text, DATE_ANY_ORDER, out);
}

Parsed timestamp_parse_ordered(Str text, DateOrder order, TimeText *out) {
    *out = (TimeText){0};
    int64_t days = 0;
    Parsed parsed = take_date(&text, order, &days);
    if (parsed == PARSE_MALFORMED) return parsed;
    if (text.size) {
        /* The colon is that of web server logs: 17/May/2015:10:05:03 +0000. */
        bool marked =
            cursor_take_word(&text, STR("T")) || cursor_take(&text, ':') || cursor_take(&text, ',');
        if (!(cursor_take_spaces(&text) || marked) || time_parse(text, out) != PARSE_OK)
            return PARSE_MALFORMED;
    }
    out->millis += days * MILLIS_PER_DAY;
    return parsed;
}
