/* pattern.c: compiles patterns, and writes times by them. */
#include "function/temporal/pattern.h"

#include "base/cursor.h"

static bool is_among(char letter, const char *letters) {
    return letter && strchr(letters, letter);
}

static bool is_number_field(char letter, size_t count, Dialect dialect) {
    if (is_among(letter, "MLQqec")) return count <= 2;
    return is_among(letter, dialect == DIALECT_EXACT ? "yuYdDFwWHkKhmsSnNA" : "yYdDFwWHkKhmsS#");
}

static Status refuse(Str text, const char *problem, Error *err) {
    error_describe(err, ERR_DATA, NO_SPAN, "the date pattern '%s' %s", str_excerpt(text).text,
                   problem);
    error_hint(err, "a pattern reads like 'yyyy-MM-dd HH:mm:ss.SSS'; letters that stand for "
                    "themselves go in quotes, which SQL doubles: 'yyyy-MM-dd''T''HH'");
    return ERR_DATA;
}

static void add_step(Pattern *pattern, char letter, uint8_t count) {
    pattern->steps[pattern->count++] =
        (PatternStep){letter, count, is_number_field(letter, count, pattern->dialect), 0};
    pattern->has_zone |= is_among(letter, "zZXxOV");
}

/* Takes a run of one letter. False if the dialect has no such field. */
static bool add_field(Pattern *pattern, Str *rest) {
    char letter = *rest->data;
    uint8_t count = 0;
    while (cursor_take(rest, letter)) count++;
    bool exact = pattern->dialect == DIALECT_EXACT;
    add_step(pattern, !exact && letter == 'u' ? ISO_WEEKDAY : letter, count);
    if (exact && letter == 'S') return count <= 9;
    return is_among(letter, exact ? "GyuYQqMLwWdDFEecaHkKhmsnNAVzZXxO" : "GyYMLwWdDFEuaHkKhmsSzZX");
}

static int64_t grain_of(char letter) {
    if (is_among(letter, "SnNAzZXxOV")) return 0;
    if (is_among(letter, "ms")) return letter == 's' ? MILLIS_PER_SECOND : MILLIS_PER_MINUTE;
    return is_among(letter, "aHkKh") ? MILLIS_PER_HOUR : MILLIS_PER_DAY;
}

Status pattern_compile(Str text, Dialect dialect, Pattern *out, Error *err) {
    if (text.size > PATTERN_MAX_BYTES) return refuse(text, "is longer than 255 bytes", err);
    *out = (Pattern){.dialect = dialect};
    bool quoted = false;
    for (Str rest = text; rest.size;) {
        char c = *rest.data;
        if (is_letter(c) && !quoted) {
            if (add_field(out, &rest)) continue;
            char problem[] = "has an unknown field at the letter ?";
            problem[sizeof problem - 2] = c;
            return refuse(text, problem, err);
        }
        rest = str_from(rest, 1);
        if (c == '\'' && !cursor_take(&rest, c)) {
            quoted = !quoted;
        } else {
            add_step(out, !quoted && dialect == DIALECT_EXACT && is_among(c, "[]") ? c : 0,
                     (uint8_t)c);
        }
    }
    if (quoted) return refuse(text, "has a quote that is not closed", err);
    out->grain_ms = MILLIS_PER_DAY;
    for (size_t i = 0; i < out->count; i++)
        if (out->steps[i].letter)
            out->grain_ms = MIN(out->grain_ms, grain_of(out->steps[i].letter));
    for (size_t i = out->count; i-- > 1;)
        if (out->steps[i].is_number)
            out->steps[i - 1].reserved = out->steps[i].reserved + out->steps[i].count;
    return OK;
}

typedef struct {
    ZonedTime time;
    Dialect dialect;
    int64_t days;
    CivilDate date;
    int32_t millis; /* Of the day. */
} Moment;

static int64_t number_field(const Moment *at, char letter) {
    int32_t hour = at->millis / (int32_t)MILLIS_PER_HOUR;
    switch (letter) {
    case 'y': return at->date.year > 0 ? at->date.year : 1 - at->date.year;
    case 'u': return at->date.year;
    case 'Y': return days_us_week(at->days).year;
    case 'Q':
    case 'q': return (at->date.month + 2) / 3;
    case 'M':
    case 'L': return at->date.month;
    case 'w': return days_us_week(at->days).week;
    case 'W': return (at->date.day + 12 - days_weekday(at->days) % 7) / 7;
    case 'd': return at->date.day;
    case 'D': return days_of_year(at->days);
    case 'F':
        return at->dialect == DIALECT_EXACT ? (at->date.day - 1) % 7 + 1 : (at->date.day + 6) / 7;
    case 'e':
    case 'c': return days_weekday(at->days) % 7 + 1;
    case ISO_WEEKDAY: return days_weekday(at->days);
    case 'H': return hour;
    case 'k': return hour ? hour : 24;
    case 'K': return hour % 12;
    case 'h': return (hour + 11) % 12 + 1;
    case 'm': return at->millis / MILLIS_PER_MINUTE % 60;
    case 's': return at->millis / MILLIS_PER_SECOND % 60;
    case 'S': return at->millis % 1000;
    case 'A': return at->millis;
    case 'N': return (int64_t)at->millis * NANOS_PER_MILLI + at->time.nanos;
    default: return at->millis % 1000 * NANOS_PER_MILLI + at->time.nanos;
    }
}

static char *number_write(char *out, const Moment *at, PatternStep step) {
    bool exact = at->dialect == DIALECT_EXACT;
    if (exact && step.letter == 'S')
        return uint_write_padded(
            out, (uint64_t)number_field(at, 'n') / POWERS_OF_TEN[9 - step.count], step.count);
    int64_t value = number_field(at, step.letter);
    if (step.letter == 'y' || step.letter == 'u' || step.letter == 'Y') {
        if (step.count == 2) value = floor_mod(value, 100);
        if (exact && step.count == 4 && value > 9999) *out++ = '+';
        if (value < 0) *out++ = '-';
    }
    if (step.count == 2 && value >= 0 && value < 100) {
        out[0] = (char)('0' + (uint8_t)value / 10);
        out[1] = (char)('0' + (uint8_t)value % 10);
        return out + 2;
    }
    for (; step.count > COUNT_OF(POWERS_OF_TEN); step.count--) *out++ = '0';
    return uint_write_padded(out, (uint64_t)llabs(value), step.count);
}

/* Three letters, the whole name, or in the exact dialect its initial. */
static char *name_write(char *out, const char *name, int count, Dialect dialect) {
    return mempcpy(out, name,
                   count < 4                                ? 3
                   : count == 5 && dialect == DIALECT_EXACT ? 1
                                                            : strlen(name));
}

/* By `count`: +01 or +0130, then +0100, then +01:00. */
static char *iso_offset_write(char *out, int64_t offset, int count, Dialect dialect) {
    char *end = offset_write(out, offset);
    if (count == 5) return end;
    if (count == 3) return out + 6;
    memmove(out + 3, out + 4, 2);
    bool hours_only = count == 1 && (dialect == DIALECT_LENIENT || offset % MILLIS_PER_HOUR == 0);
    return out + (hours_only ? 3 : 5);
}

static char *zone_field_write(char *out, const Moment *at, PatternStep step) {
    ZonedTime time = at->time;
    bool exact = at->dialect == DIALECT_EXACT;
    if (step.letter == 'V') return stpcpy(out, zone_name(time.zone));
    if (step.letter == 'z')
        return stpcpy(out, zone_abbreviation(time.zone, zone_shift(time.wall, -time.offset)));
    if (step.letter == 'O' || (step.letter == 'Z' && exact && step.count == 4))
        return time.offset ? offset_write(stpcpy(out, "GMT"), time.offset) : stpcpy(out, "GMT");
    if (step.letter == 'Z' && (!exact || step.count < 4))
        return iso_offset_write(out, time.offset, 2, at->dialect);
    if (step.letter != 'x' && !time.offset) return stpcpy(out, "Z");
    return iso_offset_write(out, time.offset, step.count, at->dialect);
}

static char *text_field_write(char *out, const Moment *at, PatternStep step) {
    static const char *const quarters[][2] = {
        {"Q1", "1st quarter"}, {"Q2", "2nd quarter"}, {"Q3", "3rd quarter"}, {"Q4", "4th quarter"}};
    static const char *const eras[][2] = {{"BC", "Before Christ"}, {"AD", "Anno Domini"}};
    bool full = step.count == 4 && at->dialect == DIALECT_EXACT;
    switch (step.letter) {
    case '[':
    case ']': return out;
    case 'G': return stpcpy(out, eras[at->date.year > 0][full]);
    case 'Q':
    case 'q': return stpcpy(out, quarters[(at->date.month - 1) / 3][full]);
    case 'M':
    case 'L': return name_write(out, MONTH_NAMES[at->date.month - 1], step.count, at->dialect);
    case 'E':
    case 'e':
    case 'c':
        return name_write(out, WEEKDAY_NAMES[days_weekday(at->days) - 1], step.count, at->dialect);
    case 'a': return stpcpy(out, at->millis < 12 * MILLIS_PER_HOUR ? "AM" : "PM");
    default: return zone_field_write(out, at, step);
    }
}

void pattern_write(Buffer *out, const Pattern *pattern, ZonedTime time) {
    enum { STEP_ROOM = 2 * TIME_TEXT_MAX }; /* Besides the zeros that pad a number. */
    int64_t days = floor_div(time.wall, MILLIS_PER_DAY);
    Moment at = {time, pattern->dialect, days, civil_from_days(days),
                 (int32_t)floor_mod(time.wall, MILLIS_PER_DAY)};
    char *next = buffer_reserve(out, pattern->count * STEP_ROOM + PATTERN_MAX_BYTES);
    for (size_t i = 0; i < pattern->count; i++) {
        PatternStep step = pattern->steps[i];
        if (!step.letter) {
            *next++ = (char)step.count;
        } else {
            next =
                step.is_number ? number_write(next, &at, step) : text_field_write(next, &at, step);
        }
    }
    buffer_commit(out, next);
}
