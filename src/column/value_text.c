#include "column/value_text.h"

#include "base/decimal.h"
#include "column/java_order.h"

typedef struct {
    Buffer *out;
    const Zone *zone; /* NULL for the print connector's form. */
    ZoneCache *zone_cache;
    DateCache date;
} Printer;

static void print_value(Printer *printer, const Column *column, size_t row);

const char *change_kind_text(ChangeKind kind) {
    static const char texts[][3] = {"+I", "-U", "+U", "-D"};
    return texts[kind];
}

static uint64_t magnitude_of(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* +1-02 */
static char *sql_months_write(char *out, int32_t months) {
    *out = months < 0 ? '-' : '+';
    out = uint_write(out + 1, magnitude_of(months) / 12);
    *out = '-';
    return digits_write(out + 1, magnitude_of(months) % 12, 2);
}

/* +3 04:05:06.789 */
static char *sql_millis_write(char *out, int64_t millis) {
    *out = millis < 0 ? '-' : '+';
    out = uint_write(out + 1, magnitude_of(millis) / MILLIS_PER_DAY);
    *out = ' ';
    return time_write(out + 1, (int32_t)(magnitude_of(millis) % MILLIS_PER_DAY), 0, 3);
}

static char *unit_write(char *out, int64_t count, char unit) {
    if (!count) return out;
    out = int_write(out, count);
    *out = unit;
    return out + 1;
}

/* Java's Period, which Flink fills with months alone: P14M. */
static char *period_write(char *out, int32_t months) {
    return months ? unit_write(stpcpy(out, "P"), months, 'M') : stpcpy(out, "P0D");
}

/* Java's Duration: PT76H5M6.789S. Each part of a negative one has a sign. */
static char *duration_write(char *out, int64_t millis) {
    out = unit_write(stpcpy(out, "PT"), millis / MILLIS_PER_HOUR, 'H');
    out = unit_write(out, millis % MILLIS_PER_HOUR / MILLIS_PER_MINUTE, 'M');
    Decimal seconds = {millis % MILLIS_PER_MINUTE, 3};
    if (millis && !seconds.unscaled) return out;
    char text[DECIMAL_TEXT_MAX];
    *decimal_write_plain(text, decimal_strip_zeros(seconds)) = '\0';
    return stpcpy(stpcpy(out, text), "S");
}

static char *print_time(const Printer *printer, char *out, int32_t millis, int precision) {
    if (!printer->zone) return time_write(out, millis, 0, FRACTION_JAVA);
    char *end = time_write(out, millis, 0, precision);
    while (precision > 0 && end[-1] == '0' && end[-2] != '.') end--;
    return end;
}

static char *print_timestamp(Printer *printer, char *out, const Type *type, Timestamp value) {
    bool instant = type->kind == TYPE_TIMESTAMP_LTZ;
    if (printer->zone) {
        if (instant) value.millis = zone_to_wall(printer->zone, printer->zone_cache, value.millis);
        return timestamp_write(out, &printer->date, value.millis, value.nanos, ' ',
                               type->precision);
    }
    out = timestamp_write(out, &printer->date, value.millis, value.nanos, 'T',
                          instant ? FRACTION_GROUPS : FRACTION_JAVA);
    *out = 'Z';
    return out + instant;
}

#define VALUE(T) COLUMN_VALUES(T, column)[row]

/* A value of any type whose text has a bounded size. */
static char *print_scalar(Printer *printer, char *out, const Column *column, size_t row) {
    const Type *type = column->type;
    bool sql = printer->zone;
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return stpcpy(out, VALUE(int8_t) ? (sql ? "TRUE" : "true") : (sql ? "FALSE" : "false"));
    case TYPE_TINYINT: return int_write(out, VALUE(int8_t));
    case TYPE_SMALLINT: return int_write(out, VALUE(int16_t));
    case TYPE_INT: return int_write(out, VALUE(int32_t));
    case TYPE_BIGINT: return int_write(out, VALUE(int64_t));
    case TYPE_DECIMAL:
        return (sql ? decimal_write_plain
                    : decimal_write_java)(out, (Decimal){VALUE(int128), type->scale});
    case TYPE_FLOAT: return float_write(out, VALUE(float));
    case TYPE_DOUBLE: return double_write(out, VALUE(double));
    case TYPE_DATE: return date_write(out, VALUE(int32_t));
    case TYPE_TIME: return print_time(printer, out, VALUE(int32_t), type->precision);
    case TYPE_INTERVAL_MONTHS: return (sql ? sql_months_write : period_write)(out, VALUE(int32_t));
    case TYPE_INTERVAL_MILLIS:
        return (sql ? sql_millis_write : duration_write)(out, VALUE(int64_t));
    default: return print_timestamp(printer, out, type, timestamp_at(column, row));
    }
}

static void print_bytes(Buffer *out, Str bytes) {
    buffer_add_char(out, '[');
    for (size_t i = 0; i < bytes.size; i++) {
        if (i) buffer_add(out, STR(", "));
        buffer_commit(out, int_write(buffer_reserve(out, NUMBER_TEXT_MAX), (int8_t)bytes.data[i]));
    }
    buffer_add_char(out, ']');
}

static void print_fields(Printer *printer, const Column *fields, size_t count, size_t row) {
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_add(printer->out, STR(", "));
        print_value(printer, &fields[i], row);
    }
}

static void print_array(Printer *printer, const Column *elements, Range range) {
    buffer_add_char(printer->out, '[');
    for (size_t i = 0; i < range.count; i++) {
        if (i) buffer_add(printer->out, STR(", "));
        print_value(printer, elements, range.start + i);
    }
    buffer_add_char(printer->out, ']');
}

static void print_map(Printer *printer, const Column *keys, const Column *values, Range range) {
    uint64_t *order = !printer->zone && range.count > 1 ? NEW_ARRAY(uint64_t, range.count) : NULL;
    if (order) java_order(keys, range, order);
    buffer_add_char(printer->out, '{');
    for (size_t i = 0; i < range.count; i++) {
        size_t entry = order ? order[i] : range.start + i;
        if (i) buffer_add(printer->out, STR(", "));
        print_value(printer, keys, entry);
        buffer_add_char(printer->out, '=');
        print_value(printer, values, entry);
    }
    buffer_add_char(printer->out, '}');
    free(order);
}

static void print_value(Printer *printer, const Column *column, size_t row) {
    Buffer *out = printer->out;
    const Type *type = column->type;
    bool sql = printer->zone;
    if (!column_is_valid(column, row) || type->kind == TYPE_NULL) {
        buffer_add(out, sql ? STR("NULL") : STR("null"));
    } else if (type_is_text(type) || (sql && type_is_binary(type))) {
        buffer_add(out, VALUE(Str));
    } else if (type_is_binary(type)) {
        print_bytes(out, VALUE(Str));
    } else if (type->kind == TYPE_ROW) {
        buffer_add(out, sql ? STR("(") : STR("+I["));
        print_fields(printer, column->children, type->field_count, row);
        buffer_add_char(out, sql ? ')' : ']');
    } else if (type->kind == TYPE_ARRAY) {
        print_array(printer, &column->children[0], VALUE(Range));
    } else if (type_is_nested(type)) {
        print_map(printer, &column->children[0], &column->children[1], VALUE(Range));
    } else {
        buffer_commit(out,
                      print_scalar(printer, buffer_reserve(out, DECIMAL_TEXT_MAX), column, row));
    }
}

void value_write(Buffer *out, const Column *column, size_t row) {
    print_value(&(Printer){.out = out}, column, row);
}

void row_write(Buffer *out, const Batch *batch, size_t row) {
    buffer_append(out, change_kind_text(batch->changes ? batch->changes[row] : CHANGE_INSERT), 2);
    buffer_add_char(out, '[');
    print_fields(&(Printer){.out = out}, batch->columns, batch->column_count, row);
    buffer_add_char(out, ']');
}

void value_write_sql(Buffer *out, const Column *column, size_t row, const Zone *zone) {
    ZoneCache cache = {0};
    print_value(&(Printer){.out = out, .zone = zone, .zone_cache = &cache}, column, row);
}

void values_to_sql(Arena *arena, const Column *column, const uint64_t *rows, const Zone *zone,
                   Str *texts) {
    Buffer written = {0};
    ZoneCache cache = {0};
    Printer printer = {.out = &written, .zone = zone, .zone_cache = &cache};
    buffer_reserve(&written, column->rows * 32);
    FOR_EACH_BIT (i, rows, column->rows) {
        size_t start = written.size;
        print_value(&printer, column, i);
        texts[i].size = written.size - start;
        buffer_add_char(&written, ' '); /* Stops the scanner of a cast that reads it back. */
    }
    const char *next = arena_copy(arena, written.data, written.size);
    buffer_free(&written);
    FOR_EACH_BIT (i, rows, column->rows) {
        texts[i].data = next;
        next += texts[i].size + 1;
    }
}

bool boolean_parse(Str text, bool *out) {
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *out = i % 2;
        if (str_equal_nocase(text, str_of(words[i]))) return true;
    }
    return false;
}
