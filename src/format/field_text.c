#include "format/field_text.h"

#include "column/value_text.h"

#define READER(name)                                                                               \
    static FieldStatus name(__attribute__((unused)) FieldReader *reader, Str text,                 \
                            __attribute__((unused)) Arena *arena, void *slot)

static inline const char *end_of(Str text) {
    return text.data + text.size;
}

/* False if nothing is left. */
static bool trim(Str *text) {
    *text = str_trim(*text);
    return text->size;
}

READER(read_text) {
    *(Str *)slot = text;
    return FIELD_OK;
}

READER(read_bytes) {
    return base64_parse(arena, text, slot) ? FIELD_OK : FIELD_MALFORMED;
}

READER(read_nothing) {
    *(int8_t *)slot = 0;
    return trim(&text) ? FIELD_MALFORMED : FIELD_NULL;
}

READER(read_boolean) {
    bool value = str_equal(text, STR("true"));
    if (!value && !str_equal(text, STR("false"))) {
        if (!trim(&text)) return FIELD_NULL;
        if (!boolean_parse(text, &value)) return FIELD_MALFORMED;
    }
    *(int8_t *)slot = value;
    return FIELD_OK;
}

static NOINLINE FieldStatus parse_integer(const FieldReader *reader, Str text, Arena *arena,
                                          int64_t *value) {
    if (!trim(&text)) return FIELD_NULL;
    if (!number_respell(&text, reader->marks, arena)) return FIELD_AMBIGUOUS;
    /* A column with gaps comes out of many tools as 12.0. */
    size_t end = text.size;
    while (end && text.data[end - 1] == '0') end--;
    if (end && end < text.size && text.data[end - 1] == '.') text.size = end - 1;
    return (FieldStatus)int_parse(text, value);
}

#define INTEGER_READER(name, T)                                                                    \
    READER(name) {                                                                                 \
        int64_t value = 0;                                                                         \
        FieldStatus status = FIELD_OK;                                                             \
        if (UNLIKELY(int_scan(text.data, &value) != end_of(text)))                                 \
            status = parse_integer(reader, text, arena, &value);                                   \
        *(T *)slot = (T)value;                                                                     \
        return status == FIELD_OK && (T)value != value ? FIELD_OVERFLOW : status;                  \
    }
INTEGER_READER(read_int8, int8_t)
INTEGER_READER(read_int16, int16_t)
INTEGER_READER(read_int32, int32_t)
INTEGER_READER(read_int64, int64_t)

/* A DOUBLE, FLOAT or DECIMAL that the scanners have turned down. */
static NOINLINE FieldStatus parse_fractional(FieldReader *reader, Str text, Arena *arena,
                                             void *slot) {
    if (!trim(&text)) return FIELD_NULL;
    if (!number_respell(&text, reader->marks, arena)) return FIELD_AMBIGUOUS;
    const Type *type = reader->type;
    Parsed parsed = type->kind == TYPE_DOUBLE ? double_parse(text, slot)
                    : type->kind == TYPE_FLOAT
                        ? float_parse(text, slot)
                        : decimal_parse(text, type->precision, type->scale, slot);
    return parsed == PARSE_OVERFLOW && reader->rules->wrap_overflow ? FIELD_NULL
                                                                    : (FieldStatus)parsed;
}

READER(read_double) {
    if (LIKELY(double_scan(text.data, slot) == end_of(text))) return FIELD_OK;
    return parse_fractional(reader, text, arena, slot);
}

READER(read_float) {
    if (LIKELY(float_scan(text.data, slot) == end_of(text))) return FIELD_OK;
    return parse_fractional(reader, text, arena, slot);
}

READER(read_decimal) {
    const Type *type = reader->type;
    if (LIKELY(decimal_scan(text.data, type->precision, type->scale, slot) == end_of(text)))
        return FIELD_OK;
    return parse_fractional(reader, text, arena, slot);
}

READER(read_date) {
    if (!trim(&text)) return FIELD_NULL;
    int64_t days = 0;
    Parsed parsed = PARSE_OK;
    if (UNLIKELY(date_scan(text.data, &reader->date, &days) != end_of(text))) {
        TimeText time;
        parsed = timestamp_parse_ordered(text, reader->date_order, &time);
        /* Some writers give every date a time of midnight, which adds nothing to it. */
        if (time.nanos || time.millis % MILLIS_PER_DAY) return FIELD_MALFORMED;
        days = time.millis / MILLIS_PER_DAY;
    }
    *(int32_t *)slot = (int32_t)days;
    return (FieldStatus)parsed;
}

READER(read_time) {
    if (!trim(&text)) return FIELD_NULL;
    TimeText time;
    if (time_parse(text, &time) != PARSE_OK || time.has_offset) return FIELD_MALFORMED;
    /* Flink's TIME has whole seconds, and drops a fraction. */
    if (!reader->type->precision) time.millis -= time.millis % MILLIS_PER_SECOND;
    *(int32_t *)slot = (int32_t)time.millis;
    return FIELD_OK;
}

READER(read_timestamp) {
    TimeText time = {0};
    const char *end = timestamp_scan(text.data, &reader->date, &time.millis, &time.nanos);
    time.has_offset = end == end_of(text) - 1 && *end == 'Z';
    if (UNLIKELY(end != end_of(text) && !time.has_offset)) {
        if (!trim(&text)) return FIELD_NULL;
        Parsed parsed = timestamp_parse_ordered(text, reader->date_order, &time);
        if (parsed != PARSE_OK) return (FieldStatus)parsed;
    }
    Column target = {.type = reader->type, .values = slot};
    timestamp_put(&target, 0,
                  timestamp_of_text(time, reader->type, reader->rules->zone, &reader->zone));
    return FIELD_OK;
}

FieldReader field_reader(const Type *type, const ValueRules *rules) {
    static __typeof__(read_text) *const by_kind[] = {
        [TYPE_NULL] = read_nothing,
        [TYPE_BOOLEAN] = read_boolean,
        [TYPE_TINYINT] = read_int8,
        [TYPE_SMALLINT] = read_int16,
        [TYPE_INT] = read_int32,
        [TYPE_BIGINT] = read_int64,
        [TYPE_DECIMAL] = read_decimal,
        [TYPE_FLOAT] = read_float,
        [TYPE_DOUBLE] = read_double,
        [TYPE_CHAR] = read_text,
        [TYPE_VARCHAR] = read_text,
        [TYPE_BINARY] = read_bytes,
        [TYPE_VARBINARY] = read_bytes,
        [TYPE_DATE] = read_date,
        [TYPE_TIME] = read_time,
        [TYPE_TIMESTAMP] = read_timestamp,
        [TYPE_TIMESTAMP_LTZ] = read_timestamp,
        [TYPE_INTERVAL_MONTHS] = read_int32,
        [TYPE_INTERVAL_MILLIS] = read_int64,
    };
    assert(!type_is_nested(type));
    return (FieldReader){
        .read = by_kind[type->kind],
        .type = type,
        .rules = rules,
        .slot_size = storage_size(type_storage(type)),
        .marks = lone_marks(DECIMAL_UNKNOWN, (SpellingClues){0}, type_is_integer(type))};
}

void field_reader_spell(FieldReader *reader, SpellingOptions options, SpellingClues clues,
                        const char *prefix) {
    const Type *type = reader->type;
    *reader = field_reader(type, reader->rules);
    reader->prefix = prefix;
    reader->date_order = options.date_order;
    if (!type_is_number(type)) return;
    reader->marks = lone_marks(options.decimal_mark, clues, type_is_integer(type));
    if (field_doubts_points(reader)) reader->read = parse_fractional;
}

#define WRITER(name)                                                                               \
    static char *name(__attribute__((unused)) FieldWriter *writer, char *out,                      \
                      const Column *column, size_t row)
#define PLAIN_WRITER(name, T, write)                                                               \
    WRITER(name) {                                                                                 \
        return write(out, COLUMN_VALUES(T, column)[row]);                                          \
    }

static inline char *boolean_write(char *out, int8_t value) {
    memcpy(out, value ? "true\0" : "false", sizeof "false");
    return out + 5 - value;
}

PLAIN_WRITER(write_boolean, int8_t, boolean_write)
PLAIN_WRITER(write_int8, int8_t, int_write)
PLAIN_WRITER(write_int16, int16_t, int_write)
PLAIN_WRITER(write_int32, int32_t, int_write)
PLAIN_WRITER(write_int64, int64_t, int_write)
PLAIN_WRITER(write_float, float, float_write)
PLAIN_WRITER(write_double, double, double_write)

WRITER(write_decimal) {
    Decimal value = {COLUMN_VALUES(int128, column)[row], column->type->scale};
    DecimalStyle style = writer->style.decimals;
    if (style == DECIMALS_PLAIN) return decimal_write_plain(out, value);
    return decimal_write_java(out, style == DECIMALS_STRIPPED ? decimal_strip_zeros(value) : value);
}

WRITER(write_date) {
    return date_write_cached(out, &writer->date, COLUMN_VALUES(int32_t, column)[row]);
}

WRITER(write_time) {
    return time_write(out, COLUMN_VALUES(int32_t, column)[row], 0, FRACTION_SHORTEST);
}

WRITER(write_timestamp) {
    Timestamp value = timestamp_at(column, row);
    out = timestamp_write(out, &writer->date, value.millis, value.nanos,
                          writer->style.iso_timestamps ? 'T' : ' ', FRACTION_SHORTEST);
    *out = 'Z';
    return out + (column->type->kind == TYPE_TIMESTAMP_LTZ);
}

FieldWriter field_writer(const Type *type, FieldStyle style) {
    static __typeof__(write_date) *const by_kind[TYPE_ROW + 1] = {
        [TYPE_BOOLEAN] = write_boolean,
        [TYPE_TINYINT] = write_int8,
        [TYPE_SMALLINT] = write_int16,
        [TYPE_INT] = write_int32,
        [TYPE_BIGINT] = write_int64,
        [TYPE_DECIMAL] = write_decimal,
        [TYPE_FLOAT] = write_float,
        [TYPE_DOUBLE] = write_double,
        [TYPE_DATE] = write_date,
        [TYPE_TIME] = write_time,
        [TYPE_TIMESTAMP] = write_timestamp,
        [TYPE_TIMESTAMP_LTZ] = write_timestamp,
        [TYPE_INTERVAL_MONTHS] = write_int32,
        [TYPE_INTERVAL_MILLIS] = write_int64,
    };
    return (FieldWriter){.write = by_kind[type->kind], .style = style};
}
