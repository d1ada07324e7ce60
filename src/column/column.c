#include "column/column.h"

#include <math.h>

static size_t value_size(const Type *type) {
    return storage_size(type_storage(type));
}

Column column_flat(Arena *arena, const Type *type, size_t rows) {
    return (Column){
        .type = type,
        .rows = rows,
        .values = arena_alloc(arena, rows * value_size(type)),
        .children = type_is_nested(type) ? ARENA_ARRAY(arena, Column, type->field_count) : NULL,
    };
}

Column column_nulls(Arena *arena, const Type *type, size_t rows) {
    Column column = column_builder(arena, type, NULL, rows);
    column_resize(arena, &column, rows);
    return column;
}

Column column_builder(Arena *arena, const Type *type, const Demand *demand, size_t capacity) {
    if (!demand_needed(demand)) return (Column){0};
    Column column = column_flat(arena, type, capacity);
    column.rows = 0;
    column.capacity = capacity;
    column.validity = bitmap_make(arena, capacity, false);
    bool is_row = type->kind == TYPE_ROW;
    for (size_t i = 0; column.children && i < type->field_count; i++)
        column.children[i] = column_builder(arena, type->fields[i].type,
                                            is_row ? demand_field(demand, i) : NULL, capacity);
    return column;
}

static size_t row_child_count(const Column *column) {
    return column->type->kind == TYPE_ROW ? column->type->field_count : 0;
}

void column_reserve(Arena *arena, Column *column, size_t rows) {
    if (column_is_absent(column) || rows <= column->capacity) return;
    size_t capacity = MAX(rows, column->capacity * 2);
    size_t size = value_size(column->type);
    /* The old capacity, not the row count: a decoder writes slots before it counts them. */
    column->values =
        memcpy(arena_alloc(arena, capacity * size), column->values, column->capacity * size);
    column->validity = memcpy(bitmap_make(arena, capacity, false), column->validity,
                              bitmap_words(column->capacity) * sizeof(uint64_t));
    column->capacity = capacity;
    for (size_t i = 0; i < row_child_count(column); i++)
        column_reserve(arena, &column->children[i], capacity);
}

void column_resize(Arena *arena, Column *column, size_t rows) {
    if (column_is_absent(column)) return;
    column_reserve(arena, column, rows);
    for (size_t row = rows; row < column->rows; row++) bitmap_clear(column->validity, row);
    column->rows = rows;
    for (size_t i = 0; i < row_child_count(column); i++)
        column_resize(arena, &column->children[i], rows);
}

/* With a size that the compiler knows, a copy is no call. */
static void copy_value(void *to, size_t to_row, const void *from, size_t from_row,
                       Storage storage) {
#define COPY_OF(size)                                                                              \
    memcpy((char *)to + to_row * (size), (const char *)from + from_row * (size), size)
    switch (storage) {
    case STORAGE_I8: COPY_OF(1); break;
    case STORAGE_I16: COPY_OF(2); break;
    case STORAGE_I32:
    case STORAGE_F32: COPY_OF(4); break;
    case STORAGE_I64:
    case STORAGE_F64: COPY_OF(8); break;
    default: COPY_OF(16);
    }
}

void column_set_from(Arena *arena, Column *column, size_t row, const Column *from,
                     size_t from_row) {
    if (column_is_absent(column)) return;
    bool valid = !column_is_absent(from) && column_is_valid(from, from_row);
    bitmap_put(column->validity, row, valid);
    if (!valid) return;
    Storage storage = type_storage(column->type);
    if (storage == STORAGE_ROW) {
        for (size_t i = 0; i < column->type->field_count; i++)
            column_set_from(arena, &column->children[i], row, &from->children[i], from_row);
    } else if (storage == STORAGE_RANGE) {
        Range range = COLUMN_VALUES(Range, from)[from_row];
        COLUMN_VALUES(Range, column)[row] = (Range){column->children[0].rows, range.count};
        for (size_t i = 0; i < column->type->field_count; i++)
            for (size_t k = 0; k < range.count; k++)
                column_append_from(arena, &column->children[i], &from->children[i],
                                   range.start + k);
    } else {
        copy_value(column->values, row, from->values, from_row, storage);
    }
}

static ALWAYS_INLINE void scatter(Column *column, size_t first, size_t stride, const Column *from,
                                  size_t size) {
    FOR_EACH_VALID (i, from) {
        size_t row = first + i * stride;
        memcpy(COLUMN_VALUES(char, column) + row * size, COLUMN_VALUES(char, from) + i * size,
               size);
        bitmap_set(column->validity, row);
    }
}

void column_scatter(Arena *arena, Column *column, size_t first, size_t stride, const Column *from) {
    switch (type_is_nested(column->type) ? 0 : storage_size(type_storage(column->type))) {
    case 4: scatter(column, first, stride, from, 4); break;
    case 8: scatter(column, first, stride, from, 8); break;
    case 16: scatter(column, first, stride, from, 16); break;
    default:
        for (size_t i = 0; i < from->rows; i++)
            column_set_from(arena, column, first + i * stride, from, i);
    }
}

void column_append_from(Arena *arena, Column *column, const Column *from, size_t from_row) {
    size_t row = column->rows;
    if (row < column->capacity && !type_is_nested(column->type)) {
        column->rows++;
    } else {
        column_resize(arena, column, row + 1);
    }
    column_set_from(arena, column, row, from, from_row);
}

Column column_field(Arena *arena, const Column *row, size_t field) {
    Column column = row->children[field];
    column.rows = row->rows;
    column.capacity = 0;
    if (!row->validity || column_is_absent(&column)) return column;
    uint64_t *validity = bitmap_make(arena, row->rows, false);
    for (size_t i = 0; i < bitmap_words(row->rows); i++)
        validity[i] = row->validity[i] & bitmap_word(column.validity, i, row->rows);
    column.validity = validity;
    return column;
}

static void own_strings(Arena *arena, Column *column, size_t row) {
    if (column_is_absent(column) || !column_is_valid(column, row)) return;
    Storage storage = type_storage(column->type);
    if (storage == STORAGE_STR) {
        Str *text = &COLUMN_VALUES(Str, column)[row];
        *text = arena_str(arena, *text);
    }
    Range range = storage == STORAGE_RANGE ? COLUMN_VALUES(Range, column)[row] : (Range){row, 1};
    for (size_t i = 0; i < column->type->field_count; i++)
        for (size_t k = 0; k < range.count; k++)
            own_strings(arena, &column->children[i], range.start + k);
}

void column_own_strings(Arena *arena, Column *column) {
    for (size_t row = 0; row < column->rows; row++) own_strings(arena, column, row);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define ORDER_AS(T) ORDER(COLUMN_VALUES(T, a)[a_row], COLUMN_VALUES(T, b)[b_row])

static int compare_floating(double a, double b) {
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : ORDER(a, b);
}

static int compare_children(const Column *a, Range a_rows, const Column *b, Range b_rows) {
    for (size_t k = 0; k < MIN(a_rows.count, b_rows.count); k++) {
        for (size_t i = 0; i < a->type->field_count; i++) {
            int order = column_compare(&a->children[i], a_rows.start + k, &b->children[i],
                                       b_rows.start + k);
            if (order) return order;
        }
    }
    return ORDER(a_rows.count, b_rows.count);
}

int column_compare(const Column *a, size_t a_row, const Column *b, size_t b_row) {
    bool a_valid = column_is_valid(a, a_row);
    bool b_valid = column_is_valid(b, b_row);
    if (!a_valid || !b_valid) return a_valid - b_valid;
    switch (type_storage(a->type)) {
    case STORAGE_I8: return ORDER_AS(int8_t);
    case STORAGE_I16: return ORDER_AS(int16_t);
    case STORAGE_I32: return ORDER_AS(int32_t);
    case STORAGE_I64: return ORDER_AS(int64_t);
    case STORAGE_I128: return ORDER_AS(int128);
    case STORAGE_F32:
        return compare_floating(COLUMN_VALUES(float, a)[a_row], COLUMN_VALUES(float, b)[b_row]);
    case STORAGE_F64:
        return compare_floating(COLUMN_VALUES(double, a)[a_row], COLUMN_VALUES(double, b)[b_row]);
    case STORAGE_STR:
        return str_compare(COLUMN_VALUES(Str, a)[a_row], COLUMN_VALUES(Str, b)[b_row]);
    case STORAGE_RANGE:
        return compare_children(a, COLUMN_VALUES(Range, a)[a_row], b,
                                COLUMN_VALUES(Range, b)[b_row]);
    case STORAGE_ROW: break;
    }
    return compare_children(a, (Range){a_row, 1}, b, (Range){b_row, 1});
}
