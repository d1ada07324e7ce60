/* column.h: the values of one field for many rows.
 *
 * A Column is a small struct of pointers, copied freely; it owns nothing. What it points to lives
 * in an arena or a read buffer for as long as its batch does. Three things always hold:
 *
 * - The slot of a NULL holds garbage. A kernel that can fail or follow a pointer must skip it. The
 *   same goes for the child slots of a NULL ROW, whose validity bits mean nothing either.
 * - The bytes of a string, even an empty one, may be read up to READ_PADDING past their end. A C
 *   literal must therefore be copied into an arena before it goes into a column.
 * - A column that nobody downstream reads may be absent (see Demand), and so may a ROW's child.
 */
#pragma once

#include "column/bitmap.h"
#include "column/type.h"

/* Rows [start, start + count) of the child columns. Ranges may overlap and come in any order. */
typedef struct {
    uint32_t start, count;
} Range;

typedef struct Column Column;
struct Column {
    const Type *type; /* NULL in an absent column. */
    size_t rows;
    void *values;       /* An array, as type_storage says. */
    uint64_t *validity; /* A set bit is a value; NULL when no row is NULL. */
    Column *children;   /* One per field of a nested type. */
    size_t capacity;    /* Rows that fit, in a column that is being built. */
};

#define COLUMN_VALUES(T, column) ((T *)(column)->values)
#define FOR_EACH_VALID(i, column) FOR_EACH_BIT (i, (column)->validity, (column)->rows)

static inline bool column_is_absent(const Column *column) {
    return !column->type;
}

static inline bool column_is_valid(const Column *column, size_t row) {
    return bitmap_get(column->validity, row);
}

/* Of a FLOAT or a DOUBLE. */
static inline double column_floating_at(const Column *column, size_t row) {
    return column->type->kind == TYPE_FLOAT ? COLUMN_VALUES(float, column)[row]
                                            : COLUMN_VALUES(double, column)[row];
}

/* Where the children have the parts of a nested value. */
static inline Range column_child_rows(const Column *column, size_t row) {
    return column->type->kind == TYPE_ROW ? (Range){row, 1} : COLUMN_VALUES(Range, column)[row];
}

/* Which parts of a value are read downstream. A NULL pointer to one stands for all of it. */
typedef struct Demand Demand;
struct Demand {
    bool needed;
    const Demand *fields; /* Of a ROW, one per field; NULL when it is needed whole. */
};

static inline const Demand *demand_field(const Demand *demand, size_t field) {
    return demand && demand->fields ? &demand->fields[field] : NULL;
}

static inline bool demand_needed(const Demand *demand) {
    return !demand || demand->needed;
}

/* `rows` uninitialised values, none NULL. The children of a nested type are left absent. */
Column column_flat(Arena *arena, const Type *type, size_t rows);
/* `rows` NULLs. */
Column column_nulls(Arena *arena, const Type *type, size_t rows);

/* Building row by row. Validity starts cleared, and a ROW's children grow in step with it. */

/* An empty column with room for `capacity` rows. Parts that are not in demand are absent. */
Column column_builder(Arena *arena, const Type *type, const Demand *demand, size_t capacity);
/* Makes room for `rows` rows in all. Pointers to the values go stale. */
void column_reserve(Arena *arena, Column *column, size_t rows);
/* Sets the number of rows, in a ROW's children too. Rows that are cut off become NULL again. */
void column_resize(Arena *arena, Column *column, size_t rows);
/* Overwrites one row with a row of a column of the same type. Strings stay views; the elements of
 * a collection are appended to the children. */
void column_set_from(Arena *arena, Column *column, size_t row, const Column *from, size_t from_row);
/* Overwrites the NULL rows first, first + stride... with all the rows of another column. */
void column_scatter(Arena *arena, Column *column, size_t first, size_t stride, const Column *from);
void column_append_from(Arena *arena, Column *column, const Column *from, size_t from_row);

/* Row numbers, in any order and with repeats. */
typedef struct {
    const uint32_t *rows;
    size_t count;
} Selection;

/* The rows where a BOOLEAN column is TRUE. */
Selection selection_of_true(Arena *arena, const Column *condition);
Selection selection_of_bits(Arena *arena, const uint64_t *bitmap, size_t bits);
Selection selection_of_range(Arena *arena, size_t start, size_t count);
/* The rows at some places of a selection. */
Selection selection_within(Arena *arena, Selection rows, Selection places);
/* Gathers values of `size` bytes (1, 2, 4, 8 or 16) into a new array. */
void *selection_gather(Arena *arena, const void *values, size_t size, Selection selection);

/* The selected rows of the parts in demand. Strings and collection elements are not copied. */
Column column_take(Arena *arena, const Column *from, const Demand *demand, Selection selection);
/* One row, `count` times. */
Column column_repeat(Arena *arena, const Column *from, size_t row, size_t count);
/* The field of a ROW column as a column of its own: NULL wherever the ROW is. */
Column column_field(Arena *arena, const Column *row, size_t field);
/* Points every string at a copy in the arena, so that the column outlives its read buffer. */
void column_own_strings(Arena *arena, Column *column);

/* Orders two values of one type, NULL first, as ORDER BY does. NaN is the greatest number. */
int column_compare(const Column *a, size_t a_row, const Column *b, size_t b_row);

/* A timestamp of precision 3 or less is stored as milliseconds since 1970. A finer one is 128 bits
 * with those milliseconds in the high half and the nanoseconds of the millisecond in the low half,
 * so it compares as an integer and comes apart without a division. */
typedef struct {
    int64_t millis;
    int32_t nanos; /* 0 to 999,999 */
} Timestamp;

static inline Timestamp timestamp_at(const Column *column, size_t row) {
    if (column->type->precision <= 3) return (Timestamp){COLUMN_VALUES(int64_t, column)[row], 0};
    int128 packed = COLUMN_VALUES(int128, column)[row];
    return (Timestamp){(int64_t)(packed >> 64), (int32_t)packed};
}

static inline void timestamp_put(Column *column, size_t row, Timestamp value) {
    if (column->type->precision <= 3) {
        COLUMN_VALUES(int64_t, column)[row] = value.millis;
    } else {
        COLUMN_VALUES(int128, column)[row] = (int128)((uint128)value.millis << 64) | value.nanos;
    }
}
