#include "base/zone.h"

#include "base/calendar.h"
#include "base/cursor.h"
#include "base/zone_rules.h"

#include <limits.h>
#include <unistd.h>

struct Zone {
    const char *name;
    bool fixed;
    int32_t offset; /* Of a fixed zone. */
    const char *abbreviation;
    ZoneRules rules; /* Of any other. */
};

enum { MAX_NAME_SIZE = 64, SECONDS_PER_DAY = 86400 };

static bool fixed_offset_parse(Str name, int32_t *offset) {
    *offset = 0;
    if (str_equal(name, STR("Z")) || str_equal(name, STR("Etc/UTC"))) return true;
    static const char *const prefixes[] = {"UTC", "GMT", "UT"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (!str_starts_with(name, str_of(prefixes[i]))) continue;
        name = str_from(name, strlen(prefixes[i]));
        return !name.size || offset_parse(name, offset);
    }
    return offset_parse(name, offset);
}

/* cctz would take a path too, so nothing that could leave the database may reach it. Its folders in
 * lower case, such as right/, hold variants that are no zones of Java's. */
static bool is_region_name(Str name) {
    if (!name.size || name.size > MAX_NAME_SIZE || *name.data < 'A' || *name.data > 'Z')
        return false;
    for (size_t i = 0; i < name.size; i++)
        if (!is_letter(name.data[i]) && !is_digit(name.data[i]) && !strchr("/_+-", name.data[i]))
            return false;
    return !memmem(name.data, name.size, "//", 2);
}

static const Zone *zone_make(Arena *arena, Zone zone, const char *name) {
    zone.name = arena_cstr(arena, str_of(name));
    return arena_copy(arena, &zone, sizeof zone);
}

const Zone *zone_load(Arena *arena, const char *name) {
    Zone zone = {.abbreviation = str_starts_with(str_of(name), STR("GMT")) ? "GMT" : "UTC"};
    zone.fixed = fixed_offset_parse(str_of(name), &zone.offset);
    if (!zone.fixed && !(is_region_name(str_of(name)) && zone_rules_load(name, &zone.rules)))
        return NULL;
    if (zone.fixed && zone.offset) {
        char text[TIME_TEXT_MAX];
        *offset_write(text, zone.offset) = '\0';
        zone.abbreviation = arena_printf(arena, "GMT%s", text);
    }
    return zone_make(arena, zone, name);
}

const Zone *zone_of_host(Arena *arena) {
    static const char system_file[] = "/etc/localtime";
    char link[PATH_MAX] = "";
    const char *name = getenv("TZ");
    if (name && *name == ':') name++;
    if (!name || strcmp(name, system_file) == 0) {
        /* A copy of a zone's file, rather than a link to it, does not tell its name. */
        Zone unnamed = {0};
        if (readlink(system_file, link, sizeof link - 1) < 0 &&
            zone_rules_load(system_file, &unnamed.rules))
            return zone_make(arena, unnamed, system_file);
        name = link;
    }
    const char *folder = strstr(name, "zoneinfo/");
    const Zone *zone = zone_load(arena, folder ? strchr(folder, '/') + 1 : name);
    return zone ? zone : zone_load(arena, "UTC");
}

const char *zone_name(const Zone *zone) {
    return zone->name;
}

bool zone_is_fixed(const Zone *zone) {
    return zone->fixed;
}

const char *zone_abbreviation(const Zone *zone, int64_t instant) {
    if (zone->fixed) return zone->abbreviation;
    return zone_rules_at(zone->rules, floor_div(instant, MILLIS_PER_SECOND)).abbreviation;
}

/* What follows counts seconds, so that it has room to spare at the ends of time. It asks only for
 * offsets, which cctz knows for every year, whereas its list of changes ends. */

typedef struct {
    int64_t at;
    int32_t before, after;
} Change;

/* No zone has changed its offset twice within the three days that are searched at most. */
static Change change_within(const Zone *zone, int64_t start, int64_t end) {
    int32_t before = zone_rules_at(zone->rules, start).offset_seconds;
    int32_t after = zone_rules_at(zone->rules, end).offset_seconds;
    while (before != after && end - start > 1) {
        int64_t middle = start + (end - start) / 2;
        if (zone_rules_at(zone->rules, middle).offset_seconds == before) {
            start = middle;
        } else {
            end = middle;
        }
    }
    return (Change){end, before, after};
}

static int64_t clamped_millis(int64_t seconds) {
    int64_t millis;
    if (!__builtin_mul_overflow(seconds, MILLIS_PER_SECOND, &millis)) return millis;
    return seconds < 0 ? INT64_MIN : INT64_MAX;
}

/* The part of [start, end) that lies in the day. */
static ZoneRange range_in_day(int64_t day, int64_t start, int64_t end, int32_t offset,
                              int32_t later_offset) {
    return (ZoneRange){clamped_millis(MAX(start, day)),
                       clamped_millis(MIN(end, day + SECONDS_PER_DAY)), offset * MILLIS_PER_SECOND,
                       later_offset * MILLIS_PER_SECOND};
}

static ZoneRange fixed_range(const Zone *zone) {
    return (ZoneRange){INT64_MIN, INT64_MAX, zone->offset, zone->offset};
}

ZoneRange zone_range_of_instant(const Zone *zone, int64_t instant) {
    if (zone->fixed) return fixed_range(zone);
    int64_t day = floor_div(instant, MILLIS_PER_DAY) * SECONDS_PER_DAY;
    Change change = change_within(zone, day, day + SECONDS_PER_DAY);
    if (floor_div(instant, MILLIS_PER_SECOND) < change.at)
        return range_in_day(day, day, change.at, change.before, change.before);
    return range_in_day(day, change.at, INT64_MAX, change.after, change.after);
}

ZoneRange zone_range_of_wall(const Zone *zone, int64_t wall) {
    if (zone->fixed) return fixed_range(zone);
    int64_t day = floor_div(wall, MILLIS_PER_DAY) * SECONDS_PER_DAY;
    int64_t seconds = floor_div(wall, MILLIS_PER_SECOND);
    Change change = change_within(zone, day - SECONDS_PER_DAY, day + 2 * SECONDS_PER_DAY);
    int64_t old_until = change.at + MAX(change.before, change.after);
    int64_t new_from = change.at + change.after;
    if (seconds < new_from) return range_in_day(day, day, new_from, change.before, change.before);
    if (seconds < old_until)
        return range_in_day(day, new_from, old_until, change.before, change.after);
    return range_in_day(day, old_until, INT64_MAX, change.after, change.after);
}
