/* numbers.h: what the kernels on numbers share. */
#pragma once

#include "base/decimal.h"
#include "function/function.h"

#define FOR_EACH_INTEGER(X) X(I8, int8_t) X(I16, int16_t) X(I32, int32_t) X(I64, int64_t)
#define FOR_EACH_FLOATING(X) X(F32, float) X(F64, double)

#define INTEGER_KERNELS(name)                                                                      \
    [STORAGE_I8] = name##_I8, [STORAGE_I16] = name##_I16, [STORAGE_I32] = name##_I32,              \
    [STORAGE_I64] = name##_I64
#define FLOATING_KERNELS(name) [STORAGE_F32] = name##_F32, [STORAGE_F64] = name##_F64

/* One value of an integer or DECIMAL column, for the kernels that are not worth a loop per type. */
static inline Decimal exact_at(const Column *column, size_t row) {
    switch (column->type->kind) {
    case TYPE_TINYINT: return (Decimal){COLUMN_VALUES(int8_t, column)[row], 0};
    case TYPE_SMALLINT: return (Decimal){COLUMN_VALUES(int16_t, column)[row], 0};
    case TYPE_INT: return (Decimal){COLUMN_VALUES(int32_t, column)[row], 0};
    case TYPE_BIGINT: return (Decimal){COLUMN_VALUES(int64_t, column)[row], 0};
    default: return (Decimal){COLUMN_VALUES(int128, column)[row], column->type->scale};
    }
}

/* Keeps the low bits of a value that does not fit an integer column. */
static inline void exact_put(Column *column, size_t row, int128 value) {
    switch (column->type->kind) {
    case TYPE_TINYINT: COLUMN_VALUES(int8_t, column)[row] = (int8_t)value; break;
    case TYPE_SMALLINT: COLUMN_VALUES(int16_t, column)[row] = (int16_t)value; break;
    case TYPE_INT: COLUMN_VALUES(int32_t, column)[row] = (int32_t)value; break;
    case TYPE_BIGINT: COLUMN_VALUES(int64_t, column)[row] = (int64_t)value; break;
    default: COLUMN_VALUES(int128, column)[row] = value;
    }
}

static inline bool exact_fits(const Type *type, int128 value) {
    if (type->kind == TYPE_DECIMAL) return decimal_fits(value, type->precision);
    int128 limit = (int128)1 << (storage_size(type_storage(type)) * 8 - 1);
    return value >= -limit && value < limit;
}

/* An integer type as the DECIMAL that holds it; a DECIMAL as it is. */
const Type *type_as_decimal(Arena *arena, const Type *type);

/* Settles a row whose result does not fit: an error, unless the rules ask for Flink's behaviour,
 * which keeps a wrapped integer and makes a DECIMAL NULL. `operation` is "+" or "ABS", say. */
MUST_USE Status number_overflow(const Call *call, const char *operation, Column *out, size_t row,
                                Error *err);

/* Stores an exact result, or settles its overflow. */
static inline MUST_USE Status exact_store(const Call *call, const char *operation, Column *out,
                                          size_t row, int128 value, Error *err) {
    exact_put(out, row, value);
    return LIKELY(exact_fits(out->type, value)) ? OK
                                                : number_overflow(call, operation, out, row, err);
}
