/* pattern_read.c: reads times by a pattern.
 *
 * Three slips are common in patterns, and Java answers each with a wrong time: YYYY for yyyy, DD
 * for dd, and hh with no AM or PM for HH. Here each means what its writer meant.
 */
#include "function/temporal/pattern.h"

#include "base/clock.h"
#include "base/cursor.h"

enum { UNSET = -1 };

typedef struct {
    int32_t year, month, day, day_of_year, week, weekday;
    int32_t hour, half_day, minute, second;
    int64_t nanos;
    bool clock_hour; /* The hour counts to 12. */
    PatternReading reading;
} Fields;

typedef struct {
    const PatternStep *next, *end;
    bool exact;
} Steps;

static bool is_year(char letter) {
    return letter == 'y' || letter == 'u' || letter == 'Y';
}

/* The exact dialect reads 2000 to 2099; the other, from 80 years ago to 20 ahead. */
static int32_t full_year(int32_t two_digits, bool exact) {
    int32_t first = exact ? 2000 : civil_from_days(clock_wall_ms() / MILLIS_PER_DAY).year - 80;
    return first + (int32_t)floor_mod(two_digits - first, 100);
}

static bool take_field_number(Str *text, PatternStep step, bool exact, int32_t *value) {
    if (!exact) cursor_take_spaces(text);
    size_t least = exact ? step.count : 1;
    size_t most = step.count;
    /* A field of one letter is as long as its neighbours leave it. */
    if (exact ? (step.count == 1 && step.letter != 'S') || step.letter == 'D' || step.letter == 'n'
              : !step.reserved) {
        size_t available = step.reserved ? cursor_count_digits(*text) : SIZE_MAX;
        most = MAX(least, available - MIN(available, step.reserved));
    }
    size_t before = text->size;
    if (!cursor_take_number(text, least, MIN(most, 9), value)) return false;
    if (is_year(step.letter) && before - text->size == 2 &&
        (exact ? step.count == 2 : step.count <= 2))
        *value = full_year(*value, exact);
    return true;
}

static bool read_number(Fields *fields, Str *text, PatternStep step, bool exact) {
    int32_t value;
    if (!take_field_number(text, step, exact, &value)) return false;
    switch (step.letter) {
    case 'y':
    case 'u':
    case 'Y': fields->year = value; break;
    case 'M':
    case 'L': fields->month = value; break;
    case 'd': fields->day = value; break;
    case 'D': fields->day_of_year = value; break;
    case 'w': fields->week = value; break;
    case 'e':
    case 'c': fields->weekday = value - 1; break;
    case ISO_WEEKDAY: fields->weekday = value % 7; break;
    case 'H': fields->hour = value; break;
    case 'k': fields->hour = value == 24 ? 0 : value; break;
    case 'h':
    case 'K':
        fields->hour = value;
        fields->clock_hour = true;
        break;
    case 'm': fields->minute = value; break;
    case 's': fields->second = value; break;
    case 'S':
        fields->nanos = value * (int64_t)(exact ? POWERS_OF_TEN[9 - step.count] : NANOS_PER_MILLI);
        break;
    case 'A': fields->nanos = (int64_t)value * NANOS_PER_MILLI; break;
    case 'n':
    case 'N': fields->nanos = value; break;
    default: break; /* A quarter or a week of the month adds nothing to a date. */
    }
    return true;
}

static Str take_while(Str *text, bool letters, const char *others) {
    Str taken = {text->data, 0};
    for (; taken.size < text->size; taken.size++) {
        char c = text->data[taken.size];
        if (!(letters ? is_letter(c) : is_digit(c)) && !(c && strchr(others, c))) break;
    }
    *text = str_from(*text, taken.size);
    return taken;
}

/* Z, +0100, GMT-05:00, PST or Europe/Berlin, whichever letter asked for it. */
static bool read_zone(PatternReading *reading, Str *text) {
    Str name = take_while(text, true, "/_");
    bool is_utc =
        str_equal(name, STR("Z")) || str_equal(name, STR("UTC")) || str_equal(name, STR("GMT"));
    if (name.size && !is_utc) {
        reading->zone = name;
        return true;
    }
    reading->time.has_offset = true;
    Str offset = *text;
    if (!cursor_take(text, '+') && !cursor_take(text, '-')) return is_utc;
    offset.size = 1 + take_while(text, false, ":").size;
    return offset_parse(offset, &reading->time.offset_millis);
}

static bool read_word(Fields *fields, Str *text, PatternStep step) {
    switch (step.letter) {
    case 'G': return cursor_take_word(text, STR("AD"));
    case 'Q':
    case 'q': return cursor_take(text, 'Q') && cursor_take_digits(text).size == 1;
    case 'M':
    case 'L': fields->month = calendar_take_name(text, MONTH_NAMES, 12); return fields->month;
    case 'E':
    case 'e':
    case 'c': {
        int weekday = calendar_take_name(text, WEEKDAY_NAMES, 7);
        fields->weekday = weekday % 7;
        return weekday;
    }
    case 'a':
        fields->half_day = cursor_take_word(text, STR("PM"));
        return fields->half_day || cursor_take_word(text, STR("AM"));
    default: return read_zone(&fields->reading, text);
    }
}

static bool read_section(Steps *steps, Fields *fields, Str *text);

/* [A section in brackets] counts only if all of it matches. */
static void read_optional(Steps *steps, Fields *fields, Str *text) {
    Steps inner = *steps;
    Fields tried = *fields;
    Str rest = *text;
    if (read_section(&inner, &tried, &rest)) {
        *fields = tried;
        *text = rest;
    }
    for (int depth = 1; depth && steps->next < steps->end; steps->next++)
        depth += (steps->next->letter == '[') - (steps->next->letter == ']');
}

static bool read_section(Steps *steps, Fields *fields, Str *text) {
    while (steps->next < steps->end && steps->next->letter != ']') {
        PatternStep step = *steps->next++;
        if (step.letter == '[') {
            read_optional(steps, fields, text);
            continue;
        }
        bool matched = !step.letter     ? cursor_take(text, (char)step.count)
                       : step.is_number ? read_number(fields, text, step, steps->exact)
                                        : read_word(fields, text, step);
        if (!matched) return false;
    }
    return true;
}

static bool resolve_days(const Fields *fields, bool exact, int64_t *days) {
    CivilDate date = {fields->year, fields->month == UNSET ? 1 : fields->month, fields->day};
    if (fields->day == UNSET) {
        int64_t new_year = civil_to_days((CivilDate){fields->year, 1, 1});
        if (fields->day_of_year > 31 || (fields->day_of_year != UNSET && fields->month == UNSET)) {
            *days = new_year + fields->day_of_year - 1;
            return !exact || civil_from_days(*days).year == fields->year;
        }
        if (fields->week != UNSET && fields->month == UNSET) {
            *days = new_year - days_weekday(new_year) % 7 + (fields->week - INT64_C(1)) * 7 +
                    fields->weekday;
            return !exact || days_us_week(*days).year == fields->year;
        }
        date.day = fields->day_of_year == UNSET ? 1 : fields->day_of_year;
    }
    if (exact && !civil_clamp_day(&date)) return false;
    /* A month past the year's end, or a day past the month's, runs on. */
    date.year += (int32_t)floor_div(date.month - 1, 12);
    date.month = (int32_t)floor_mod(date.month - 1, 12) + 1;
    *days = civil_to_days(date);
    return true;
}

static bool resolve_seconds(const Fields *fields, bool exact, int64_t *seconds) {
    int64_t hour = fields->hour;
    if (fields->clock_hour && fields->half_day != UNSET) {
        if (exact && hour > 12) return false;
        hour = (hour == 12 ? 0 : hour) + 12 * fields->half_day;
    }
    *seconds = (hour * 60 + fields->minute) * 60 + fields->second;
    return !exact || (fields->minute < 60 && fields->second < 60 && *seconds <= 24 * 3600);
}

bool pattern_read(const Pattern *pattern, Str text, PatternReading *out) {
    enum { LATEST_YEAR = 9999999 }; /* So that milliseconds cannot overflow. */
    Fields fields = {.year = 1970,
                     .month = UNSET,
                     .day = UNSET,
                     .day_of_year = UNSET,
                     .week = UNSET,
                     .half_day = UNSET};
    bool exact = pattern->dialect == DIALECT_EXACT;
    Steps steps = {pattern->steps, pattern->steps + pattern->count, exact};
    int64_t days;
    int64_t seconds;
    if (!read_section(&steps, &fields, &text) || (exact && text.size) ||
        fields.year > LATEST_YEAR || !resolve_days(&fields, exact, &days) ||
        !resolve_seconds(&fields, exact, &seconds))
        return false;
    *out = fields.reading;
    out->time.millis =
        days * MILLIS_PER_DAY + seconds * MILLIS_PER_SECOND + fields.nanos / NANOS_PER_MILLI;
    out->time.nanos = (int32_t)(fields.nanos % NANOS_PER_MILLI);
    return true;
}
