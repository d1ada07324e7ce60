#include "plan/infer/event_time.h"

#include "sql/sql_text.h"

#include <ctype.h>
#include <math.h>

typedef struct {
    double least, most;
    double newest;   /* In the part at hand. */
    double disorder; /* The furthest that a value has lain behind that. */
} Times;

#define NO_TIMES ((Times){INFINITY, -INFINITY, -INFINITY, 0})

struct TimeCandidate {
    Field field;
    const char *sql;
    IndexList path;
    Times times; /* As they are stored: in milliseconds, or in an unknown unit. */
    bool has_nulls;
};

static void times_see(Times *times, double value) {
    times->least = fmin(times->least, value);
    times->most = fmax(times->most, value);
    times->newest = fmax(times->newest, value);
    times->disorder = fmax(times->disorder, times->newest - value);
}

/* By its last word, as in created_at, eventTime and ts_ms. */
static bool is_named_as_time(const char *name) {
    static const char *const words[] = {"ts",     "at",   "t",       "ms",
                                        "millis", "date", "created", "updated"};
    if (strcasestr(name, "time") || strcasestr(name, "epoch") || strncasecmp(name, "ts_", 3) == 0)
        return true;
    const char *last = name;
    for (const char *c = name + 1; *c; c++)
        if (!isalnum((unsigned char)c[-1]) ||
            (islower((unsigned char)c[-1]) && isupper((unsigned char)*c)))
            last = c;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(last, words[i]) == 0) return true;
    return false;
}

static void add_candidates(Arena *arena, TimeCandidates *out, const Type *row,
                           const TimeCandidate *parent) {
    for (size_t i = 0; i < row->field_count; i++) {
        Field field = row->fields[i];
        bool is_count = field.type->kind == TYPE_BIGINT || field.type->kind == TYPE_DOUBLE;
        if (field.type->kind != TYPE_ROW && !type_is_timestamp(field.type) &&
            !(is_count && is_named_as_time(field.name)))
            continue;
        TimeCandidate *candidate = ARENA_NEW(arena, TimeCandidate);
        *candidate = (TimeCandidate){field, .times = NO_TIMES};
        Buffer sql = {0};
        if (parent) buffer_printf(&sql, "%s.", parent->sql);
        sql_write_plain_name(&sql, field.name);
        candidate->sql = arena_cstr(arena, buffer_view(&sql));
        buffer_free(&sql);
        for (size_t k = 0; parent && k < parent->path.count; k++)
            LIST_PUSH(arena, &candidate->path, parent->path.items[k]);
        LIST_PUSH(arena, &candidate->path, i);
        if (field.type->kind == TYPE_ROW) {
            add_candidates(arena, out, field.type, candidate);
        } else {
            LIST_PUSH(arena, out, candidate);
        }
    }
}

TimeCandidates time_candidates(const Inference *inference, const Type *row) {
    TimeCandidates candidates = {0};
    add_candidates(inference->arena, &candidates, row, NULL);
    return candidates;
}

void time_candidates_start_part(TimeCandidates candidates) {
    for (size_t i = 0; i < candidates.count; i++) candidates.items[i]->times.newest = -INFINITY;
}

static void see_row(TimeCandidate *candidate, const Column *columns, size_t row) {
    const Column *column = columns;
    for (size_t i = 0; i < candidate->path.count; i++) {
        column = &(i ? column->children : columns)[candidate->path.items[i]];
        candidate->has_nulls |= !column_is_valid(column, row);
        if (candidate->has_nulls) return;
    }
    TypeKind kind = column->type->kind;
    times_see(&candidate->times, kind == TYPE_DOUBLE   ? COLUMN_VALUES(double, column)[row]
                                 : kind == TYPE_BIGINT ? (double)COLUMN_VALUES(int64_t, column)[row]
                                                       : (double)timestamp_at(column, row).millis);
}

void time_candidates_see(TimeCandidates candidates, const Decoded *rows) {
    for (size_t i = 0; i < candidates.count; i++)
        for (size_t row = 0; row < rows->rows; row++)
            see_row(candidates.items[i], rows->columns, row);
}

/* Zero unless one unit puts every value between 1990 and 2100. */
static double units_per_second(const TimeCandidate *candidate) {
    static const double units[] = {1, 1e3, 1e6, 1e9};
    const Times *times = &candidate->times;
    if (candidate->has_nulls || times->least > times->most) return 0;
    if (type_is_timestamp(candidate->field.type)) return 1e3;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (times->least >= 631152000 * units[i] && times->most < 4102444800 * units[i])
            return units[i];
    return 0;
}

/* NULL if the field can carry the watermark itself. */
static const char *conversion(Arena *arena, const TimeCandidate *candidate) {
    const Type *type = candidate->field.type;
    const char *sql = candidate->sql;
    double unit = units_per_second(candidate);
    if (type_is_timestamp(type) && type->precision > 3)
        return arena_printf(arena, "AS CAST(%s AS TIMESTAMP%s(3))", sql,
                            type->kind == TYPE_TIMESTAMP_LTZ ? "_LTZ" : "");
    if (type_is_timestamp(type))
        return candidate->path.count > 1 ? arena_printf(arena, "AS %s", sql) : NULL;
    if (type->kind == TYPE_BIGINT && unit == 1)
        return arena_printf(arena, "AS TO_TIMESTAMP_LTZ(%s, 0)", sql);
    if (unit != 1e3)
        sql = unit == 1 ? arena_printf(arena, "%s * 1000", sql)
                        : arena_printf(arena, "%s / %.0f", sql, unit / 1e3);
    if (type->kind == TYPE_DOUBLE) sql = arena_printf(arena, "CAST(%s AS BIGINT)", sql);
    return arena_printf(arena, "AS TO_TIMESTAMP_LTZ(%s, 3)", sql);
}

/* Lower is better: values that move on in order, unlike a date of birth or a
 * constant. */
static double flaw_of(const TimeCandidate *candidate) {
    const double negligible = 0.05;
    double range = candidate->times.most - candidate->times.least;
    double flaw = range > 0 ? fmax(candidate->times.disorder / range, negligible) : 0.5;
    return is_named_as_time(candidate->field.name) ? flaw : flaw + negligible;
}

static EventTime record_timestamps(const Inference *inference) {
    Times times = NO_TIMES;
    for (size_t p = 0; p < inference->parts.count; p++) {
        const SamplePart *part = &inference->parts.items[p];
        times.newest = -INFINITY;
        for (size_t i = 0; i < part->timestamps.count; i++)
            times_see(&times, (double)part->timestamps.items[i]);
    }
    if (!inference->is_topic || times.least < 0) return (EventTime){0};
    return (EventTime){unused_name(inference, "event_time"),
                       "TIMESTAMP_LTZ(3) METADATA FROM 'timestamp' VIRTUAL",
                       (int64_t)times.disorder};
}

EventTime time_candidates_choose(const Inference *inference, TimeCandidates candidates) {
    const TimeCandidate *best = NULL;
    for (size_t i = 0; i < candidates.count; i++)
        if (units_per_second(candidates.items[i]) > 0 &&
            (!best || flaw_of(candidates.items[i]) < flaw_of(best)))
            best = candidates.items[i];
    if (!best) return record_timestamps(inference);
    const char *definition = conversion(inference->arena, best);
    return (EventTime){definition ? unused_name(inference, "event_time") : best->field.name,
                       definition,
                       (int64_t)ceil(best->times.disorder * 1e3 / units_per_second(best))};
}
