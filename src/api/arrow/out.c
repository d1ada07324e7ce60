/* out.c: an Arrow array as what a batch callback gives. */
#include "api/out.h"

#include "api/arrow/import.h"

static Status read_array(const weir_out *out, size_t first_row, const struct ArrowSchema *schema,
                         const struct ArrowArray *array, Column *column, Error *err) {
    ArrowReader reader;
    TRY(arrow_reader_make(out->arena, schema, &reader, err));
    TRY(arrow_check(&reader, array, err));
    size_t count = (size_t)array->length;
    if (first_row > out->count || count > out->count - first_row)
        return error_set(err, ERR_DATA, NO_SPAN,
                         "%zu values from row %zu do not fit among %zu rows", count, first_row,
                         out->count);
    return arrow_read(out->arena, &reader, array, 0, count, NULL, column, err);
}

/* Fields go by name if all the names are there, and otherwise by position. */
static size_t source_of_field(const Type *to, const Type *from, size_t field) {
    for (size_t i = 0; i < to->field_count; i++)
        if (to->kind != TYPE_ROW || type_find_field(from, to->fields[i].name) < 0) return field;
    return (size_t)type_find_field(from, to->fields[field].name);
}

static void put_converted(weir_out *out, size_t column, weir_row row, size_t from_column);

static void put_parts(weir_out *out, weir_row parts) {
    for (size_t i = 0; i < out->type->field_count; i++)
        put_converted(out, i, parts, source_of_field(out->type, parts.columns->type, i));
}

/* Unlike INSERT this narrows numbers: most libraries widen all that they compute. */
static void put_converted(weir_out *out, size_t column, weir_row row, size_t from_column) {
    const Type *to = out->type->fields[column].type;
    const Type *from = row.columns->type->fields[from_column].type;
    bool same_shape = type_is_nested(to) && type_storage(to) == type_storage(from) &&
                      to->field_count == from->field_count;
    if (weir_is_null(row, from_column)) {
        weir_put_null(out, column);
    } else if (type_is_integer(from) && type_is_number(to)) {
        weir_put_int(out, column, weir_get_int(row, from_column));
    } else if (type_is_floating(from) && type_is_number(to) && !type_is_integer(to)) {
        weir_put_double(out, column, weir_get_double(row, from_column));
    } else if (type_is_text(from) && type_is_text(to)) {
        weir_put_text(out, column, weir_get_text(row, from_column));
    } else if (same_shape && to->kind == TYPE_ROW) {
        put_parts(weir_put_fields(out, column), weir_get_fields(row, from_column));
    } else if (same_shape) {
        weir_out *items = weir_put_items(out, column);
        for (size_t i = 0, count = weir_get_item_count(row, from_column); i < count; i++) {
            put_parts(items, weir_get_item(row, from_column, i));
            weir_emit(items);
        }
    } else {
        weir_put_value(out, column, row, from_column);
    }
}

static void put_column(weir_out *out, size_t column, size_t first_row, Column *from) {
    Column *to = &out->columns[column];
    Storage storage = type_storage(to->type);
    if (storage < STORAGE_STR && type_equal(to->type, from->type)) {
        size_t size = storage_size(storage);
        memcpy((char *)to->values + first_row * size, from->values, from->rows * size);
        if (!from->validity && from->rows == out->count) {
            to->validity = bitmap_make(out->arena, out->capacity, true);
            return;
        }
        for (size_t i = 0; i < from->rows; i++)
            bitmap_put(to->validity, first_row + i, column_is_valid(from, i));
        return;
    }
    const Type *row = type_row(out->arena, &(Field){"array", from->type}, 1);
    Columns *lent = rows_lend_more(out->owner, out->arena, row, from);
    for (size_t i = 0; i < from->rows && out->owner->status == OK; i++)
        put_converted(weir_out_at(out, first_row + i), column, (weir_row){lent, i}, 0);
    out_leave_row(out);
    out->turned = false;
}

void weir_out_arrow(weir_out *out, size_t column, size_t first_row,
                    const struct ArrowSchema *schema, const struct ArrowArray *array) {
    if (!out_check_batch(out, __func__) || !out_column(out, column, __func__)) return;
    weir_rows *owner = out->owner;
    if (owner->status != OK) return;
    Column from;
    if (read_array(out, first_row, schema, array, &from, owner->error) == OK) {
        put_column(out, column, first_row, &from);
    } else {
        owner->status = owner->error->status = ERR_DATA;
        size_t row = owner->error->row + first_row;
        if (owner->error->has_row) owner->error->row = out->from ? out->from[row] : row;
    }
}
