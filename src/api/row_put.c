/* row_put.c: single values into a weir_out. */
#include "api/out.h"
#include "base/calendar.h"
#include "base/decimal.h"
#include "function/cast.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define PUT(T, column, row, value)                                                                 \
    (COLUMN_VALUES(T, column)[row] = (T)(value), bitmap_set((column)->validity, (row)))

void weir_put_null(weir_out *out, size_t column) {
    Column *to = out_column(out, column, __func__);
    if (to) bitmap_clear(to->validity, out->row);
}

void weir_put_bool(weir_out *out, size_t column, bool value) {
    Column *to = out_column(out, column, __func__);
    if (!to) return;
    if (to->type->kind == TYPE_BOOLEAN) {
        PUT(int8_t, to, out->row, value);
    } else {
        rows_refuse_type(out->owner, __func__, &out->type->fields[column]);
    }
}

static bool put_decimal(Column *to, size_t row, int64_t value) {
    int128 unscaled = 0;
    bool fits =
        decimal_rescale((Decimal){value, 0}, to->type->precision, to->type->scale, &unscaled);
    PUT(int128, to, row, unscaled);
    return fits;
}

static void put_timestamp(Column *to, size_t row, int64_t millis) {
    static const int64_t unit_ms[] = {1000, 100, 10};
    if (to->type->precision < 3) millis -= floor_mod(millis, unit_ms[to->type->precision]);
    timestamp_put(to, row, (Timestamp){millis, 0});
    bitmap_set(to->validity, row);
}

/* Whether the value fits. */
static bool put_whole(Column *to, size_t row, int64_t value) {
    switch (to->type->kind) {
    case TYPE_TINYINT: PUT(int8_t, to, row, value); return value == (int8_t)value;
    case TYPE_SMALLINT: PUT(int16_t, to, row, value); return value == (int16_t)value;
    case TYPE_INT:
    case TYPE_DATE:
    case TYPE_INTERVAL_MONTHS: PUT(int32_t, to, row, value); return value == (int32_t)value;
    case TYPE_TIME: PUT(int32_t, to, row, value); return value >= 0 && value < MILLIS_PER_DAY;
    case TYPE_DECIMAL: return put_decimal(to, row, value);
    case TYPE_FLOAT: PUT(float, to, row, value); return true;
    case TYPE_DOUBLE: PUT(double, to, row, value); return true;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_LTZ:
        if (value <= INT64_MIN / 2 || value >= INT64_MAX / 2) return false;
        put_timestamp(to, row, value);
        return true;
    default: PUT(int64_t, to, row, value); return true;
    }
}

/* `from` has one row, which lasts as long as the output. */
static void put_cast(weir_out *out, size_t column, const Column *from) {
    Column *to = &out->columns[column];
    Column cast;
    Error why;
    if (cast_column(out->arena, from, from->validity, to->type, CAST_IMPLICIT,
                    out->owner->shape->rules, &cast, &why) == OK) {
        column_set_from(out->arena, to, out->row, &cast, 0);
    } else {
        rows_mistake(out->owner, "the column `%s`: %s", out->type->fields[column].name,
                     why.message);
    }
}

void weir_put_int(weir_out *out, size_t column, int64_t value) {
    Column *to = out_column(out, column, __func__);
    if (!to) return;
    const Type *type = to->type;
    if (UNLIKELY(type_is_text(type))) {
        put_cast(out, column, &(Column){.type = &BIGINT_TYPE, .rows = 1, .values = &value});
    } else if (UNLIKELY(!type_is_number(type) &&
                        (type->kind < TYPE_DATE || type_is_nested(type)))) {
        rows_refuse_type(out->owner, __func__, &out->type->fields[column]);
    } else if (UNLIKELY(!put_whole(to, out->row, value))) {
        rows_mistake(out->owner, "%" PRId64 " does not fit the column `%s`, which is %s", value,
                     out->type->fields[column].name, type_name(type).text);
    }
}

void weir_put_double(weir_out *out, size_t column, double value) {
    Column *to = out_column(out, column, __func__);
    if (!to) return;
    int128 unscaled = 0;
    if (to->type->kind == TYPE_DOUBLE) {
        PUT(double, to, out->row, value);
    } else if (to->type->kind == TYPE_FLOAT) {
        PUT(float, to, out->row, value);
    } else if (type_is_text(to->type)) {
        put_cast(out, column, &(Column){.type = &DOUBLE_TYPE, .rows = 1, .values = &value});
    } else if (to->type->kind != TYPE_DECIMAL) {
        rows_refuse_type(out->owner, __func__, &out->type->fields[column]);
    } else if (decimal_from_double(value, to->type->precision, to->type->scale, &unscaled)) {
        PUT(int128, to, out->row, unscaled);
    } else {
        rows_mistake(out->owner, "%g does not fit the column `%s`, which is %s", value,
                     out->type->fields[column].name, type_name(to->type).text);
    }
}

/* `text` is in the output's arena. */
static void put_kept_text(weir_out *out, size_t column, Str text, const char *call) {
    Column *to = &out->columns[column];
    if (type_is_text(to->type) || type_is_binary(to->type)) {
        COLUMN_VALUES(Str, to)[out->row] = text;
        bitmap_set(to->validity, out->row);
    } else if (cast_is_possible(&STRING_TYPE, to->type)) {
        put_cast(out, column, &(Column){.type = &STRING_TYPE, .rows = 1, .values = &text});
    } else {
        rows_mistake(out->owner, "%s: text does not convert to the column `%s`, which is %s", call,
                     out->type->fields[column].name, type_name(to->type).text);
    }
}

static void put_text(weir_out *out, size_t column, weir_text value, const char *call) {
    Column *to = out_column(out, column, call);
    if (!to) return;
    if (!value.data) {
        bitmap_clear(to->validity, out->row);
    } else if (value.size > TYPE_MAX_LENGTH) {
        rows_mistake(out->owner, "%s: %zu bytes are more than a value can have", call, value.size);
    } else {
        put_kept_text(out, column, arena_str(out->arena, str_of_text(value)), call);
    }
}

void weir_put_text(weir_out *out, size_t column, weir_text value) {
    put_text(out, column, value, __func__);
}

void weir_put_string(weir_out *out, size_t column, const char *value) {
    put_text(out, column, (weir_text){value, value ? strlen(value) : 0}, __func__);
}

void weir_put_format(weir_out *out, size_t column, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = format ? vasprintf(&text, format, arguments) : -1;
    va_end(arguments);
    if (size >= 0) {
        put_text(out, column, (weir_text){text, (size_t)size}, __func__);
        free(text);
    } else if (out) {
        rows_mistake(out->owner, "weir_put_format: the text cannot be made");
    }
}

static void put_value(weir_out *out, size_t column, weir_row row, size_t from_column,
                      const char *call) {
    Column *to = out_column(out, column, call);
    if (!to) return;
    const Column *from = row_column(row, from_column, call);
    if (!from || !column_is_valid(from, row.index)) {
        bitmap_clear(to->validity, out->row);
        return;
    }
    bool same = from->type == to->type || type_equal(from->type, to->type);
    bool lasts = !row.columns->passing && row.columns->owner == out->owner;
    if (same && (lasts || type_storage(to->type) < STORAGE_STR)) {
        column_set_from(out->arena, to, out->row, from, row.index);
        return;
    }
    if (!same && !cast_is_assignable(from->type, to->type)) {
        rows_mistake(out->owner, "%s: %s does not convert to the column `%s`, which is %s", call,
                     type_name(from->type).text, out->type->fields[column].name,
                     type_name(to->type).text);
        return;
    }
    Column copy = column_builder(out->arena, from->type, NULL, 1);
    column_append_from(out->arena, &copy, from, row.index);
    column_own_strings(out->arena, &copy);
    if (same) {
        column_set_from(out->arena, to, out->row, &copy, 0);
    } else {
        put_cast(out, column, &copy);
    }
}

void weir_put_value(weir_out *out, size_t column, weir_row from, size_t from_column) {
    put_value(out, column, from, from_column, __func__);
}

void weir_put_row(weir_out *out, weir_row from) {
    for (size_t i = 0; from.columns && i < from.columns->type->field_count; i++)
        put_value(out, i, from, i, __func__);
}
