/* cast_text.c: casts to and from text and bytes. */
#include "function/cast_kernel.h"

#include "base/cursor.h"
#include "column/value_text.h"
#include "function/scalar/numbers.h"
#include "function/text/text.h"

static Status fit_length(const Cast *cast, Str *value, size_t row) {
    const Type *type = cast->out->type;
    bool is_text = type_is_text(type);
    size_t length = (size_t)type->precision;
    if (value->size > length) value->size = is_text ? text_offset(*value, length) : length;
    if (type->kind != TYPE_CHAR && type->kind != TYPE_BINARY) return OK;
    size_t missing = length - (is_text ? text_length(*value) : value->size);
    if (!missing) return OK;
    if (missing > TEXT_MAX_BYTES) return text_fail_too_long(row, cast->err);
    char *padded = arena_alloc(cast->arena, value->size + missing);
    memset(mempcpy(padded, value->data, value->size), is_text ? ' ' : 0, missing);
    *value = (Str){padded, value->size + missing};
    return OK;
}

Status cast_to_string(const Cast *cast) {
    const Str *values = cast->from->values;
    Str *results = cast->out->values;
    if (type_storage(cast->from->type) != STORAGE_STR) {
        values_to_sql(cast->arena, cast->from, cast->active, cast->rules->zone, results);
        values = results;
    }
    if (cast->mode == CAST_IMPLICIT || cast->out->type->precision == TYPE_MAX_LENGTH) {
        cast->out->values = (Str *)values;
        return OK;
    }
    FOR_EACH_CAST_ROW (i, cast) {
        results[i] = values[i];
        TRY(fit_length(cast, &results[i], i));
    }
    return OK;
}

bool sql_date_parse(Str text, int64_t *days) {
    text = str_trim(text);
    CivilDate date = {.month = 1, .day = 1};
    /* Flink takes any number of digits for the year, and so "1 Mar 2024" for the year 1. */
    if (!cursor_take_number(&text, 4, 4, &date.year) ||
        (cursor_take(&text, '-') && !cursor_take_number(&text, 1, 2, &date.month)) ||
        (cursor_take(&text, '-') && !cursor_take_number(&text, 1, 2, &date.day)) ||
        (text.size && *text.data != ' ') || !civil_is_valid(date))
        return false;
    *days = civil_to_days(date);
    return true;
}

/* H[:m[:s[.fraction]]] as nanoseconds. Returns how many of the three it took, or 0 if one is bad.
 */
static int take_clock(Str *rest, int64_t *nanos) {
    int32_t parts[3] = {0};
    int count = 0;
    do {
        if (!cursor_take_number(rest, 1, 2, &parts[count]) || parts[count] > 59) return 0;
    } while (++count < 3 && cursor_take(rest, ':'));
    int32_t fraction = 0;
    if (count == 3 && cursor_take(rest, '.')) cursor_take_fraction(rest, &fraction);
    *nanos = ((parts[0] * 60 + parts[1]) * 60 + parts[2]) * INT64_C(1000000000) + fraction;
    return count;
}

bool sql_timestamp_parse(Str text, DateCache *cache, TimeText *out) {
    *out = (TimeText){0};
    if (timestamp_scan(text.data, cache, &out->millis, &out->nanos) == text.data + text.size)
        return text.data[sizeof "2024-02-29" - 1] == ' ';
    CivilDate date;
    int64_t nanos = 0;
    if (!cursor_take_number(&text, 4, 4, &date.year) || !cursor_take(&text, '-') ||
        !cursor_take_number(&text, 1, 2, &date.month) || !cursor_take(&text, '-') ||
        !cursor_take_number(&text, 1, 2, &date.day) ||
        (cursor_take(&text, ' ') && take_clock(&text, &nanos) != 3) || text.size ||
        nanos > MILLIS_PER_DAY * NANOS_PER_MILLI || !civil_clamp_day(&date))
        return false;
    out->millis = civil_to_days(date) * MILLIS_PER_DAY + nanos / NANOS_PER_MILLI;
    out->nanos = (int32_t)(nanos % NANOS_PER_MILLI);
    return true;
}

typedef struct {
    const Cast *cast;
    /* Where Flink's CAST would fail the job, the text is read in any spelling that is unambiguous.
     * TRY_CAST keeps to Flink's NULL, on which a query may rely. */
    bool any_spelling;
    DateCache date;
    ZoneCache zone;
} TextReader;

#define RESULT(T) COLUMN_VALUES(T, reader->cast->out)[row]

static Parsed read_boolean(TextReader *reader, Str text, size_t row) {
    bool value;
    bool known = boolean_parse(reader->any_spelling ? str_trim(text) : text, &value);
    RESULT(int8_t) = value;
    return known ? PARSE_OK : PARSE_MALFORMED;
}

/* Spaces are trimmed and a fraction is dropped. */
static Parsed whole_part_parse(Str text, int64_t *value) {
    text = str_trim(text);
    NumberParts parts;
    if (!number_split(text, &parts) ||
        parts.fraction.data + parts.fraction.size != text.data + text.size)
        return PARSE_MALFORMED;
    *value = 0;
    text.size = (size_t)(parts.whole.data + parts.whole.size - text.data);
    return parts.whole.size ? int_parse(text, value) : PARSE_OK;
}

#define READ_INTEGER(TAG, T)                                                                       \
    static Parsed read_##TAG(TextReader *reader, Str text, size_t row) {                           \
        int64_t value = 0;                                                                         \
        bool plain = int_scan(text.data, &value) == text.data + text.size;                         \
        Parsed parsed = LIKELY(plain) ? PARSE_OK : whole_part_parse(text, &value);                 \
        RESULT(T) = (T)value;                                                                      \
        return parsed == PARSE_OK && (T)value != value ? PARSE_OVERFLOW : parsed;                  \
    }
FOR_EACH_INTEGER(READ_INTEGER)

static Parsed read_decimal(TextReader *reader, Str text, size_t row) {
    const Type *to = reader->cast->out->type;
    if (decimal_scan(text.data, to->precision, to->scale, &RESULT(int128)) == text.data + text.size)
        return PARSE_OK;
    return decimal_parse(str_trim(text), to->precision, to->scale, &RESULT(int128));
}

static Parsed read_float(TextReader *reader, Str text, size_t row) {
    if (float_scan(text.data, &RESULT(float)) == text.data + text.size) return PARSE_OK;
    return float_parse(str_trim(text), &RESULT(float));
}

static Parsed read_double(TextReader *reader, Str text, size_t row) {
    if (double_scan(text.data, &RESULT(double)) == text.data + text.size) return PARSE_OK;
    return double_parse(str_trim(text), &RESULT(double));
}

static Parsed read_date(TextReader *reader, Str text, size_t row) {
    int64_t days = 0;
    Parsed parsed = sql_date_parse(text, &days) ? PARSE_OK : PARSE_MALFORMED;
    if (parsed != PARSE_OK && reader->any_spelling) {
        TimeText time;
        parsed = timestamp_parse(str_trim(text), &time);
        days = floor_div(time.millis, MILLIS_PER_DAY);
    }
    RESULT(int32_t) = (int32_t)days;
    return parsed;
}

static Parsed read_time(TextReader *reader, Str text, size_t row) {
    Str rest = text = str_trim(text);
    int64_t nanos = 0;
    bool read = take_clock(&rest, &nanos) && !rest.size;
    TimeText time = {.millis = nanos / NANOS_PER_MILLI};
    if (!read && reader->any_spelling)
        read = time_parse(text, &time) == PARSE_OK && !time.has_offset;
    int precision = reader->cast->out->type->precision;
    RESULT(int32_t) = (int32_t)timestamp_cut((Timestamp){time.millis, 0}, precision).millis;
    return read && time.millis < MILLIS_PER_DAY ? PARSE_OK : PARSE_MALFORMED;
}

static Parsed read_timestamp(TextReader *reader, Str text, size_t row) {
    TimeText time;
    if (UNLIKELY(!sql_timestamp_parse(text, &reader->date, &time))) {
        Parsed parsed =
            reader->any_spelling ? timestamp_parse(str_trim(text), &time) : PARSE_MALFORMED;
        if (parsed != PARSE_OK) return parsed;
    }
    Column *out = reader->cast->out;
    Timestamp value = timestamp_of_text(time, out->type, reader->cast->rules->zone, &reader->zone);
    timestamp_put(out, row, timestamp_cut(value, out->type->precision));
    return PARSE_OK;
}

Status cast_from_text(const Cast *cast) {
    static __typeof__(read_boolean) *const by_kind[] = {
        [TYPE_BOOLEAN] = read_boolean,     [TYPE_TINYINT] = read_I8,
        [TYPE_SMALLINT] = read_I16,        [TYPE_INT] = read_I32,
        [TYPE_BIGINT] = read_I64,          [TYPE_DECIMAL] = read_decimal,
        [TYPE_FLOAT] = read_float,         [TYPE_DOUBLE] = read_double,
        [TYPE_DATE] = read_date,           [TYPE_TIME] = read_time,
        [TYPE_TIMESTAMP] = read_timestamp, [TYPE_TIMESTAMP_LTZ] = read_timestamp,
    };
    __typeof__(read_boolean) *read = by_kind[cast->out->type->kind];
    TextReader reader = {.cast = cast, .any_spelling = cast->mode != CAST_TRY};
    const Str *texts = cast->from->values;
    FOR_EACH_CAST_ROW (i, cast) {
        Parsed parsed = read(&reader, texts[i], i);
        if (UNLIKELY(parsed != PARSE_OK)) TRY(cast_reject(cast, i, parsed));
    }
    return OK;
}
