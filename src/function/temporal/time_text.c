/* time_text.c: times from and to text, by patterns. */
#include "function/cast_kernel.h"
#include "function/temporal/named_zone.h"
#include "function/temporal/pattern.h"
#include "function/temporal/temporal.h"
#include "function/text/text.h"

#define USUAL_PATTERN "yyyy-MM-dd HH:mm:ss"

enum { PATTERN_ARG = 1 };

/* Where the name of a zone stands. */
enum { ZONE_FROM, ZONE_TO, ZONE_IN_TEXT, ZONE_PLACES };

typedef struct {
    Dialect dialect;
    const Pattern *constant; /* NULL if it comes from a column. */
    Pattern usual;
    bool is_usual; /* The pattern is that one, whether or not it was written. */
    const Zone *utc;
} TextPlan;

/* What a constant pattern gave for the wall times [from, until). */
typedef struct {
    int64_t from, until;
    size_t size;
    char text[32];
} LastText;

typedef struct {
    Memo patterns;
    Memo zones[ZONE_PLACES];
    ZoneCache local;
    DateCache read_date, written_date;
    LastText last;
} TextState;

/* What the rows of one batch share. */
typedef struct {
    const Call *call;
    const TextPlan *plan;
    TextState *state;
    const Pattern *pattern; /* The row's. */
    ZoneFinder zones[ZONE_PLACES];
    Buffer *text; /* A result that is text goes here. */
} Rows;

/* Computes one row's result, into `out` or rows->text. False if it is NULL. */
typedef bool RowFunction(Rows *rows, size_t row, Column *out);

static Status plan_text(Binding *binding, Dialect dialect, bool has_pattern, Error *err) {
    TextPlan *plan = ARENA_NEW(binding->arena, TextPlan);
    plan->dialect = dialect;
    plan->utc = zone_load(binding->arena, "UTC");
    binding->data = plan;
    binding->state_size = sizeof(TextState);
    TRY(pattern_compile(STR(USUAL_PATTERN), DIALECT_LENIENT, &plan->usual, err));
    if (!has_pattern || binding->arg_count <= PATTERN_ARG) {
        plan->constant = &plan->usual;
        plan->is_usual = true;
        return OK;
    }
    const Column *text = binding_constant(binding, PATTERN_ARG);
    if (!text) return OK;
    Pattern *pattern = ARENA_NEW(binding->arena, Pattern);
    plan->constant = pattern;
    plan->is_usual = str_equal(*COLUMN_VALUES(Str, text), STR(USUAL_PATTERN));
    if (pattern_compile(*COLUMN_VALUES(Str, text), dialect, pattern, err) == OK) return OK;
    err->span = binding->args[PATTERN_ARG].span;
    return err->status = ERR_SQL;
}

static Status bind_exact(Binding *binding, Error *err) {
    return plan_text(binding, DIALECT_EXACT, true, err);
}

static Status bind_lenient(Binding *binding, Error *err) {
    return plan_text(binding, DIALECT_LENIENT, true, err);
}

static Status make_pattern(const Call *call, Arena *arena, Str text, void **out, Error *err) {
    *out = ARENA_NEW(arena, Pattern);
    return pattern_compile(text, ((const TextPlan *)call->data)->dialect, *out, err);
}

static Status find_row_pattern(Rows *rows, size_t row, Error *err) {
    void *pattern;
    TRY(memo_find(&rows->state->patterns, rows->call, row, text_arg(rows->call, PATTERN_ARG, row),
                  make_pattern, &pattern, err));
    rows->pattern = pattern;
    return OK;
}

static ALWAYS_INLINE Status map_rows(const Call *call, Column *out, RowFunction *compute,
                                     Error *err) {
    const TextPlan *plan = call->data;
    Rows rows = {.call = call, .plan = plan, .state = call->state, .pattern = plan->constant};
    for (size_t i = 0; i < ZONE_PLACES; i++) rows.zones[i].memo = &rows.state->zones[i];
    if (type_is_text(out->type)) rows.text = text_buffer(call);
    FOR_EACH_ACTIVE (i, call) {
        if (!plan->constant) TRY(find_row_pattern(&rows, i, err));
        if (!compute(&rows, i, out)) {
            call_set_null(call, out, i);
        } else if (rows.text) {
            TRY(text_commit(call, rows.text, out, i, err));
        }
    }
    return OK;
}

/* Opens the definition of a RowFunction, and makes the kernel `name` of it. */
#define ROW_KERNEL(name)                                                                           \
    static RowFunction name##_row;                                                                 \
    KERNEL(name) {                                                                                 \
        return map_rows(call, out, name##_row, err);                                               \
    }                                                                                              \
    static bool name##_row(Rows *rows, size_t row, __attribute__((unused)) Column *out)

static Str row_text(const Rows *rows, size_t row) {
    return text_arg(rows->call, 0, row);
}

static ZonedTime zoned(const Zone *zone, ZoneCache *cache, Timestamp instant) {
    int64_t wall = zone_to_wall(zone, cache, instant.millis);
    return (ZonedTime){wall, instant.nanos, zone, cache->instants.offset};
}

/* The instant that a text means, in `zone` unless it has an offset or a zone of its own. Of two
 * instants with one wall time, the lenient dialect takes the second. */
static bool instant_of(Rows *rows, PatternReading reading, const Zone *zone, ZoneCache *cache,
                       int64_t *instant) {
    int64_t wall = reading.time.millis;
    *instant = wall - reading.time.offset_millis;
    if (reading.time.has_offset) return true;
    /* A name such as CST has several meanings, of which the local one comes first. */
    if (reading.zone.size && !str_equal(reading.zone, str_of(zone_abbreviation(zone, wall)))) {
        NamedZone *named = named_zone_find(&rows->zones[ZONE_IN_TEXT], rows->call, reading.zone);
        if (!named) return false;
        zone = named->zone;
        cache = &named->cache;
    }
    *instant = rows->plan->dialect == DIALECT_LENIENT ? zone_to_later_instant(zone, cache, wall)
                                                      : zone_to_instant(zone, cache, wall);
    return true;
}

/* A first try, for text that fits the usual pattern digit for digit. */
static bool scan_usual(Rows *rows, Str text, PatternReading *out) {
    enum { DATE_SIZE = sizeof "yyyy-MM-dd" - 1 };
    *out = (PatternReading){0};
    return text.size == sizeof USUAL_PATTERN - 1 && text.data[DATE_SIZE] == ' ' &&
           timestamp_scan(text.data, &rows->state->read_date, &out->time.millis,
                          &out->time.nanos) == text.data + text.size;
}

/* By the lenient dialect. */
static bool read_leniently(Rows *rows, const Pattern *pattern, size_t row, PatternReading *out) {
    Str text = row_text(rows, row);
    bool is_usual = pattern == &rows->plan->usual || rows->plan->is_usual;
    return (is_usual && scan_usual(rows, text, out)) || pattern_read(pattern, text, out);
}

/* By the exact dialect. As in Flink, text that fails the pattern may still be in the usual form. */
static bool read_exactly(Rows *rows, size_t row, PatternReading *out) {
    Str text = row_text(rows, row);
    if (rows->plan->is_usual && scan_usual(rows, text, out)) return true;
    bool has_pattern = rows->pattern != &rows->plan->usual;
    if (has_pattern && pattern_read(rows->pattern, text, out)) return true;
    out->zone = STR("");
    return sql_timestamp_parse(has_pattern ? str_trim(text) : text, &rows->state->read_date,
                               &out->time);
}

ROW_KERNEL(to_timestamp) {
    PatternReading reading;
    if (!read_exactly(rows, row, &reading)) return false;
    COLUMN_VALUES(int64_t, out)[row] = reading.time.millis;
    return true;
}

ROW_KERNEL(to_instant) {
    const Call *call = rows->call;
    NamedZone utc = {.zone = rows->plan->utc};
    NamedZone *named = call->arg_count < 3
                           ? &utc
                           : named_zone_find(&rows->zones[ZONE_FROM], call, text_arg(call, 2, row));
    PatternReading reading;
    return named && read_exactly(rows, row, &reading) &&
           instant_of(rows, reading, named->zone, &named->cache, &COLUMN_VALUES(int64_t, out)[row]);
}

/* With no pattern, unreadable text is an error, which makes this a cast in UTC. */
KERNEL(to_instant_or_fail) {
    const TextPlan *plan = call->data;
    ValueRules rules = {.zone = plan->utc};
    return cast_column(call->scratch, &call->args[0], call->active, out->type, CAST_EXPLICIT,
                       &rules, out, err);
}

ROW_KERNEL(to_date) {
    int64_t days = 0;
    bool read;
    if (rows->call->arg_count == 1) {
        read = sql_date_parse(row_text(rows, row), &days);
    } else {
        PatternReading reading;
        int64_t instant = 0;
        read = read_leniently(rows, rows->pattern, row, &reading) &&
               instant_of(rows, reading, rows->plan->utc, &rows->state->local, &instant);
        days = floor_div(instant, MILLIS_PER_DAY);
    }
    COLUMN_VALUES(int32_t, out)[row] = (int32_t)days;
    return read && days == (int32_t)days;
}

ROW_KERNEL(unix_timestamp) {
    PatternReading reading;
    int64_t instant;
    if (!read_leniently(rows, rows->pattern, row, &reading) ||
        !instant_of(rows, reading, rows->call->rules->zone, &rows->state->local, &instant))
        return false;
    COLUMN_VALUES(int64_t, out)[row] = instant / MILLIS_PER_SECOND;
    return true;
}

static void write_and_remember(Rows *rows, const Pattern *pattern, ZonedTime time) {
    LastText *last = &rows->state->last;
    Buffer *out = rows->text;
    if (time.wall >= last->from && time.wall < last->until) {
        memcpy(buffer_reserve(out, sizeof last->text), last->text, sizeof last->text);
        out->size += last->size;
        return;
    }
    size_t start = out->size;
    pattern_write(out, pattern, time);
    if (out->size == start || out->size - start > sizeof last->text) return;
    last->from = time.wall - floor_mod(time.wall, pattern->grain_ms);
    last->until = last->from + pattern->grain_ms;
    last->size = out->size - start;
    memcpy(last->text, out->data + start, last->size);
}

static void write_time(Rows *rows, const Pattern *pattern, ZonedTime time) {
    enum { FIRST_YEAR_DAY = -719162, LAST_YEAR_DAY = 2932896 }; /* The years 1 to 9999. */
    assert(rows->text); /* Only functions that give text come here. */
    bool is_ordinary =
        time.wall >= FIRST_YEAR_DAY * MILLIS_PER_DAY && time.wall <= LAST_YEAR_DAY * MILLIS_PER_DAY;
    if (is_ordinary && rows->plan->is_usual) {
        char *at = buffer_reserve(rows->text, TIME_TEXT_MAX);
        buffer_commit(rows->text,
                      timestamp_write(at, &rows->state->written_date, time.wall, 0, ' ', 0));
    } else if (is_ordinary && pattern == rows->plan->constant && pattern->grain_ms) {
        write_and_remember(rows, pattern, time);
    } else {
        pattern_write(rows->text, pattern, time);
    }
}

ROW_KERNEL(from_unixtime) {
    Timestamp instant = {0};
    if (__builtin_mul_overflow(CALL_ARG(int64_t, rows->call, 0)[row], MILLIS_PER_SECOND,
                               &instant.millis))
        return false;
    write_time(rows, rows->pattern, zoned(rows->call->rules->zone, &rows->state->local, instant));
    return true;
}

ROW_KERNEL(format_timestamp) {
    const Column *times = &rows->call->args[0];
    const Zone *zone =
        times->type->kind == TYPE_TIMESTAMP_LTZ ? rows->call->rules->zone : rows->plan->utc;
    write_time(rows, rows->pattern, zoned(zone, &rows->state->local, timestamp_at(times, row)));
    return true;
}

static Status bind_format_timestamp(Binding *binding, Error *err) {
    TRY(bind_exact(binding, err));
    if (binding->types[0]->kind == TYPE_DATE) binding->types[0] = &TIMESTAMP3_TYPE;
    const TextPlan *plan = binding->data;
    if (binding->types[0]->kind == TYPE_TIMESTAMP_LTZ) {
        binding->flags |= FN_READS_ZONE;
    } else if (plan->constant && plan->constant->has_zone) {
        error_describe(err, ERR_SQL, binding->args[PATTERN_ARG].span,
                       "the pattern shows a time zone, and %s has none",
                       type_name(binding->args[0].type).text);
        error_hint(err, "cast the value to TIMESTAMP_LTZ, or quote the letter, as in ''Z''");
        return ERR_SQL;
    }
    return OK;
}

ROW_KERNEL(format_text) {
    PatternReading reading;
    if (!read_leniently(rows, &rows->plan->usual, row, &reading)) return false;
    write_time(rows, rows->pattern,
               (ZonedTime){.wall = reading.time.millis, .zone = rows->plan->utc});
    return true;
}

ROW_KERNEL(convert_zone) {
    const Call *call = rows->call;
    NamedZone *from = named_zone_find(&rows->zones[ZONE_FROM], call, text_arg(call, 1, row));
    NamedZone *to = named_zone_find(&rows->zones[ZONE_TO], call, text_arg(call, 2, row));
    PatternReading reading;
    Timestamp instant = {0};
    if (!from || !to || !read_leniently(rows, rows->pattern, row, &reading) ||
        !instant_of(rows, reading, from->zone, &from->cache, &instant.millis))
        return false;
    write_time(rows, rows->pattern, zoned(to->zone, &to->cache, instant));
    return true;
}

static Status bind_convert_zone(Binding *binding, Error *err) {
    for (size_t i = 1; i < binding->arg_count; i++) {
        const Column *constant = binding_constant(binding, i);
        if (!constant) continue;
        Str name = *COLUMN_VALUES(Str, constant);
        if (named_zone_load(binding->arena, name)) continue;
        error_describe(err, ERR_SQL, binding->args[i].span, "there is no time zone '%s'",
                       str_excerpt(name).text);
        error_hint(err, "zones are written like 'UTC', 'Asia/Shanghai' or 'GMT-08:00'");
        return ERR_SQL;
    }
    return plan_text(binding, DIALECT_LENIENT, false, err);
}

const Function time_text_functions[] = {
    {.name = "TO_TIMESTAMP",
     .signature = "(text: STRING, [pattern: STRING]) -> TIMESTAMP",
     .kernel = to_timestamp,
     .bind = bind_exact,
     .flags = FN_NULLABLE,
     .doc = "Reads a date and time by a pattern of Java's DateTimeFormatter, or as " USUAL_PATTERN
            " with any fraction. NULL if it cannot.",
     .example = {"TO_TIMESTAMP('29/02/2024 10:11', 'dd/MM/yyyy HH:mm')",
                 "2024-02-29 10:11:00.000"}},
    {.name = "TO_TIMESTAMP_LTZ",
     .signature = "(text: STRING) -> TIMESTAMP_LTZ",
     .kernel = to_instant_or_fail,
     .bind = bind_exact,
     .flags = FN_NULLABLE,
     .doc = "Reads an instant, in UTC unless the text has an offset. Unreadable text is an error.",
     .example = {"TO_TIMESTAMP_LTZ('2024-07-01T12:00:00+02:00')", "2024-07-01 10:00:00.000"}},
    {.name = "TO_TIMESTAMP_LTZ",
     .signature = "(text: STRING, pattern: STRING, [zone: STRING]) -> TIMESTAMP_LTZ",
     .kernel = to_instant,
     .bind = bind_exact,
     .flags = FN_NULLABLE,
     .doc = "Reads an instant as TO_TIMESTAMP would, in the text's own zone, else in the one "
            "given, else in UTC. NULL if it cannot.",
     .example = {"TO_TIMESTAMP_LTZ('2024-07-01 12', 'yyyy-MM-dd HH', 'Asia/Shanghai')",
                 "2024-07-01 04:00:00.000"}},
    {.name = "TO_DATE",
     .signature = "(text: STRING, [pattern: STRING]) -> DATE",
     .kernel = to_date,
     .bind = bind_lenient,
     .flags = FN_NULLABLE,
     .doc = "Reads a date by a pattern of Java's SimpleDateFormat, or as yyyy-MM-dd. NULL if it "
            "cannot.",
     .example = {"TO_DATE('20240229', 'yyyyMMdd')", "2024-02-29"}},
    {.name = "UNIX_TIMESTAMP",
     .signature = "(text: STRING, [pattern: STRING]) -> BIGINT",
     .kernel = unix_timestamp,
     .bind = bind_lenient,
     .flags = FN_NULLABLE | FN_READS_ZONE,
     .doc = "The seconds from 1970 to a local time, read by a pattern of Java's SimpleDateFormat "
            "or as " USUAL_PATTERN ". NULL if it cannot be read.",
     .example = {"UNIX_TIMESTAMP('2024-02-29 00:00:00')", "1709164800"}},
    {.name = "FROM_UNIXTIME",
     .signature = "(seconds: BIGINT, [pattern: STRING]) -> STRING",
     .kernel = from_unixtime,
     .bind = bind_lenient,
     .flags = FN_NULLABLE | FN_READS_ZONE,
     .doc = "The local time so many seconds after 1970 began, written by a pattern of Java's "
            "SimpleDateFormat or as " USUAL_PATTERN ".",
     .example = {"FROM_UNIXTIME(1547718199)", "2019-01-17 09:43:19"}},
    {.name = "DATE_FORMAT",
     .signature = "(timestamp|DATE, pattern: STRING) -> STRING",
     .kernel = format_timestamp,
     .bind = bind_format_timestamp,
     .flags = FN_NULLABLE,
     .doc = "Writes a time by a pattern of Java's DateTimeFormatter; an instant in the local time "
            "zone.",
     .example = {"DATE_FORMAT(TIMESTAMP '2024-09-30 12:00:00', 'EEE d MMM, h a')",
                 "Mon 30 Sep, 12 PM"}},
    {.name = "DATE_FORMAT",
     .signature = "(text: STRING, pattern: STRING) -> STRING",
     .kernel = format_text,
     .bind = bind_lenient,
     .flags = FN_NULLABLE,
     .doc = "Rewrites " USUAL_PATTERN
            " by a pattern of Java's SimpleDateFormat. NULL if the text cannot be read.",
     .example = {"DATE_FORMAT('2024-09-30 12:00:00', 'yyyyMMdd')", "20240930"}},
    {.name = "CONVERT_TZ",
     .signature = "(text: STRING, from: STRING, to: STRING) -> STRING",
     .kernel = convert_zone,
     .bind = bind_convert_zone,
     .flags = FN_NULLABLE,
     .doc = "Moves " USUAL_PATTERN " from one time zone to another. NULL if the text cannot be "
            "read, or a column names an unknown zone.",
     .example = {"CONVERT_TZ('2024-01-01 00:00:00', 'UTC', 'Asia/Shanghai')",
                 "2024-01-01 08:00:00"}},
    {0},
};
