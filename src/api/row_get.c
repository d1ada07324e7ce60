/* row_get.c: what a callback reads: single values, and whole columns. */
#include "api/out.h"
#include "base/decimal.h"
#include "column/value_text.h"

static_assert(sizeof(weir_text) == sizeof(Str) && offsetof(weir_text, size) == offsetof(Str, size),
              "a column of strings is lent as it is");

weir_row weir_rows_at(const weir_rows *rows, size_t row) {
    if (!rows) return (weir_row){0};
    if (row < weir_rows_count(rows)) return (weir_row){rows->columns, row};
    rows_mistake(rows->columns->owner, "weir_rows_at: there is no row %zu among %zu", row,
                 weir_rows_count(rows));
    return (weir_row){0};
}

const char *weir_rows_column_type(const weir_rows *rows, size_t column) {
    if (!rows || column >= weir_rows_column_count(rows)) return NULL;
    Buffer text = {0};
    type_write(&text, rows->shape->row->fields[column].type, false);
    const char *name = arena_cstr(rows->lent, buffer_view(&text));
    buffer_free(&text);
    return name;
}

size_t weir_column(weir_row row, const char *name) {
    if (!row.columns) return SIZE_MAX;
    int found = name ? type_find_field(row.columns->type, name) : -1;
    if (found >= 0) return (size_t)found;
    rows_mistake(row.columns->owner, "weir_column: there is no column `%s` in %s", name ? name : "",
                 type_name(row.columns->type).text);
    return SIZE_MAX;
}

const char *weir_get_change(weir_row row) {
    bool of_batch = row.columns && row.columns == row.columns->owner->columns;
    return change_kind_text(of_batch ? batch_change(row.columns->owner->batch, row.index)
                                     : CHANGE_INSERT);
}

static const Column *refuse_type(weir_row row, size_t column, const char *call) {
    rows_refuse_type(row.columns->owner, call, &row.columns->type->fields[column]);
    return NULL;
}

static bool counts_whole_units(const Type *type) {
    return type_is_integer(type) || (type->kind >= TYPE_DATE && !type_is_nested(type));
}

static bool is_boolean(const Type *type) {
    return type->kind == TYPE_BOOLEAN;
}

static bool is_any(const Type *type) {
    (void)type;
    return true;
}

static bool is_row(const Type *type) {
    return type->kind == TYPE_ROW;
}

static bool is_collection(const Type *type) {
    return type_is_nested(type) && !is_row(type);
}

/* NULL for a NULL, and after a mistake. */
static ALWAYS_INLINE const Column *value_of(weir_row row, size_t column, bool (*fits)(const Type *),
                                            const char *call) {
    const Column *values = row_column(row, column, call);
    if (!values) return NULL;
    if (UNLIKELY(!fits(values->type)) && values->type->kind != TYPE_NULL)
        return refuse_type(row, column, call);
    return column_is_valid(values, row.index) ? values : NULL;
}

bool weir_is_null(weir_row row, size_t column) {
    return !value_of(row, column, is_any, __func__);
}

bool weir_get_bool(weir_row row, size_t column) {
    const Column *values = value_of(row, column, is_boolean, __func__);
    return values && COLUMN_VALUES(int8_t, values)[row.index];
}

static int64_t whole_at(const Column *values, size_t row) {
    if (values->type->kind == TYPE_BIGINT) return COLUMN_VALUES(int64_t, values)[row];
    switch (type_storage(values->type)) {
    case STORAGE_I8: return COLUMN_VALUES(int8_t, values)[row];
    case STORAGE_I16: return COLUMN_VALUES(int16_t, values)[row];
    case STORAGE_I32: return COLUMN_VALUES(int32_t, values)[row];
    case STORAGE_I64: return COLUMN_VALUES(int64_t, values)[row];
    default: return timestamp_at(values, row).millis;
    }
}

int64_t weir_get_int(weir_row row, size_t column) {
    const Column *values = value_of(row, column, counts_whole_units, __func__);
    return values ? whole_at(values, row.index) : 0;
}

double weir_get_double(weir_row row, size_t column) {
    const Column *values = value_of(row, column, type_is_number, __func__);
    if (!values) return 0;
    switch (values->type->kind) {
    case TYPE_DOUBLE: return COLUMN_VALUES(double, values)[row.index];
    case TYPE_FLOAT: return COLUMN_VALUES(float, values)[row.index];
    case TYPE_DECIMAL:
        return decimal_to_double(
            (Decimal){COLUMN_VALUES(int128, values)[row.index], values->type->scale});
    default: return (double)whole_at(values, row.index);
    }
}

static weir_text text_of(weir_row row, size_t column, const char *call) {
    const Column *values = value_of(row, column, is_any, call);
    if (!values) return (weir_text){0};
    if (type_is_text(values->type) || type_is_binary(values->type))
        return text_of_str(COLUMN_VALUES(Str, values)[row.index]);
    weir_rows *rows = row.columns->owner;
    Buffer text = {0};
    value_write_sql(&text, values, row.index, rows->shape->rules->zone);
    Str kept = arena_str(rows->lent, buffer_view(&text));
    buffer_free(&text);
    return text_of_str(kept);
}

weir_text weir_get_text(weir_row row, size_t column) {
    return text_of(row, column, __func__);
}

const char *weir_get_string(weir_row row, size_t column) {
    weir_text text = text_of(row, column, __func__);
    return text.data ? arena_cstr(row.columns->owner->lent, str_of_text(text)) : NULL;
}

static Columns *nested_in(Columns *outer, size_t column) {
    Arena *arena = outer->owner->lent;
    if (!outer->nested) outer->nested = ARENA_ARRAY(arena, Columns *, outer->type->field_count);
    if (!outer->nested[column]) {
        outer->nested[column] = rows_lend_more(
            outer->owner, arena, outer->type->fields[column].type, outer->columns[column].children);
        outer->nested[column]->passing = outer->passing;
    }
    return outer->nested[column];
}

weir_row weir_get_fields(weir_row row, size_t column) {
    if (!value_of(row, column, is_row, __func__)) return (weir_row){0};
    return (weir_row){nested_in(row.columns, column), row.index};
}

static Range items_of(weir_row row, size_t column, const char *call) {
    const Column *values = value_of(row, column, is_collection, call);
    return values ? COLUMN_VALUES(Range, values)[row.index] : (Range){0};
}

size_t weir_get_item_count(weir_row row, size_t column) {
    return items_of(row, column, __func__).count;
}

weir_row weir_get_item(weir_row row, size_t column, size_t item) {
    Range items = items_of(row, column, __func__);
    if (item < items.count) return (weir_row){nested_in(row.columns, column), items.start + item};
    if (row.columns)
        rows_mistake(row.columns->owner, "weir_get_item: there is no item %zu among %u", item,
                     items.count);
    return (weir_row){0};
}

/* NULL if there are no rows, and after a mistake. */
static const Column *whole_column(const weir_rows *rows, size_t column, const char *call) {
    return rows && weir_rows_count(rows) ? row_column((weir_row){rows->columns, 0}, column, call)
                                         : NULL;
}

static const void *array_of(const weir_rows *rows, size_t column, Storage storage,
                            const char *call) {
    if (!rows) return NULL;
    size_t count = weir_rows_count(rows), size = storage_size(storage);
    const Column *values = whole_column(rows, column, call);
    if (values && !type_is_lent_as(values->type, storage))
        values = refuse_type((weir_row){rows->columns, 0}, column, call);
    if (values && bitmap_all(values->validity, count)) return values->values;
    char *copy = arena_zeroed(rows->lent, count * size);
    if (values)
        FOR_EACH_BIT (i, values->validity, count)
            memcpy(copy + i * size, COLUMN_VALUES(char, values) + i * size, size);
    return copy;
}

const bool *weir_rows_bool(const weir_rows *rows, size_t column) {
    return array_of(rows, column, STORAGE_I8, __func__);
}

const int32_t *weir_rows_int32(const weir_rows *rows, size_t column) {
    return array_of(rows, column, STORAGE_I32, __func__);
}

const int64_t *weir_rows_int64(const weir_rows *rows, size_t column) {
    return array_of(rows, column, STORAGE_I64, __func__);
}

const double *weir_rows_double(const weir_rows *rows, size_t column) {
    return array_of(rows, column, STORAGE_F64, __func__);
}

const weir_text *weir_rows_text(const weir_rows *rows, size_t column) {
    return array_of(rows, column, STORAGE_STR, __func__);
}

const uint64_t *weir_rows_validity(const weir_rows *rows, size_t column) {
    const Column *values = whole_column(rows, column, __func__);
    return values && !bitmap_all(values->validity, weir_rows_count(rows)) ? values->validity : NULL;
}
