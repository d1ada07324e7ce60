/* out.c: the rows of a weir_out, the columns inside them, and the batch form. */
#include "api/out.h"

static void make_columns(weir_out *out, size_t rows) {
    out->capacity = rows + 1;
    out->columns = column_builder(out->arena, out->type, NULL, out->capacity).children;
}

static bool is_batch(const weir_out *out) {
    return out->kind == OUT_BATCH || out->kind == OUT_FLAT_BATCH;
}

weir_out *out_begin(weir_rows *owner, Arena *arena, const Type *row, OutKind kind, size_t rows) {
    weir_out *out = arena_alloc(arena, sizeof *out);
    *out = (weir_out){.owner = owner, .arena = arena, .kind = kind, .type = row};
    make_columns(out, rows);
    if (is_batch(out)) out->count = rows;
    return out;
}

void out_grow(weir_out *out) {
    out->capacity = 2 * out->row + 1;
    for (size_t i = 0; i < out->type->field_count; i++)
        column_reserve(out->arena, &out->columns[i], out->capacity);
}

weir_out *out_for_failure(weir_rows *owner, Arena *arena) {
    static const Type no_columns = {.kind = TYPE_ROW};
    return out_begin(owner, arena, &no_columns, OUT_ONE, 0);
}

void out_refuse_open_row(weir_out *out) {
    if (rows_mistake(out->owner, "the last row was not ended with weir_emit"))
        error_hint(out->owner->error, "weir_discard takes back a row that is not wanted");
}

void out_check_items(weir_out *out) {
    for (size_t i = 0; out->nested && i < out->type->field_count; i++) {
        weir_out *inner = out->nested[i];
        if (!inner) continue;
        if (inner->kind == OUT_ITEMS && inner->touched)
            rows_mistake(out->owner, "the last item of `%s` was not ended with weir_emit",
                         out->type->fields[i].name);
        out_check_items(inner);
    }
}

static void forget_touches(weir_out *out) {
    out->touched = false;
    for (size_t i = 0; out->nested && i < out->type->field_count; i++)
        if (out->nested[i]) forget_touches(out->nested[i]);
}

void weir_discard(weir_out *out) {
    if (!out) return;
    for (size_t i = 0; i < out->type->field_count; i++)
        bitmap_clear(out->columns[i].validity, out->row);
    forget_touches(out);
}

static void end_item(weir_out *items) {
    Range *range = &COLUMN_VALUES(Range, items->collection)[items->collection_row];
    if (!column_is_valid(items->collection, items->collection_row) ||
        range->start + range->count != items->row || items->columns->rows != items->row) {
        rows_mistake(items->owner, "weir_emit: the collection of this item has been replaced");
        return;
    }
    range->count++;
    out_end_row(items);
    for (size_t i = 0; i < items->type->field_count; i++)
        column_resize(items->arena, &items->columns[i], items->count);
}

void weir_emit(weir_out *out) {
    if (!out) return;
    if (LIKELY(out->kind == OUT_MANY)) {
        out_end_row(out);
    } else if (out->kind == OUT_ITEMS) {
        end_item(out);
    } else if (rows_mistake(out->owner, "weir_emit: the number of rows is fixed here")) {
        error_hint(out->owner->error, "leave the call out: the row ends when the callback returns");
    }
}

static weir_out *nested_in(weir_out *out, size_t column, OutKind kind, const char *call) {
    Column *outer = out_column(out, column, call);
    if (!outer) return NULL;
    if (type_storage(outer->type) != (kind == OUT_FIELDS ? STORAGE_ROW : STORAGE_RANGE)) {
        rows_refuse_type(out->owner, call, &out->type->fields[column]);
        return NULL;
    }
    if (!out->nested) out->nested = ARENA_ARRAY(out->arena, weir_out *, out->type->field_count);
    if (!out->nested[column]) out->nested[column] = ARENA_NEW(out->arena, weir_out);
    weir_out *inner = out->nested[column];
    *inner = (weir_out){.owner = out->owner,
                        .arena = out->arena,
                        .kind = kind,
                        .type = outer->type,
                        .columns = outer->children,
                        .row = out->row,
                        .nested = inner->nested};
    bitmap_set(outer->validity, out->row);
    if (kind == OUT_ITEMS) {
        inner->collection = outer;
        inner->collection_row = out->row;
        inner->row = inner->count = outer->children->rows;
        COLUMN_VALUES(Range, outer)[out->row] = (Range){(uint32_t)inner->row, 0};
        inner->capacity = inner->row + 1;
        for (size_t i = 0; i < inner->type->field_count; i++)
            column_reserve(out->arena, &inner->columns[i], inner->capacity);
    }
    weir_discard(inner);
    return inner;
}

weir_out *weir_put_fields(weir_out *out, size_t column) {
    return nested_in(out, column, OUT_FIELDS, __func__);
}

weir_out *weir_put_items(weir_out *out, size_t column) {
    return nested_in(out, column, OUT_ITEMS, __func__);
}

bool out_check_batch(weir_out *out, const char *call) {
    if (out && !is_batch(out))
        rows_mistake(out->owner, "%s is for a callback in the batch form", call);
    return out && is_batch(out);
}

static void *array_of(weir_out *out, size_t column, Storage storage, const char *call) {
    if (!out) return NULL;
    Column *values = out_check_batch(out, call) ? out_column(out, column, call) : NULL;
    size_t size = out->capacity * storage_size(storage);
    if (values && type_is_lent_as(values->type, storage)) {
        values->validity = bitmap_make(out->arena, out->capacity, true);
        return memset(values->values, 0, size);
    }
    if (values) rows_refuse_type(out->owner, call, &out->type->fields[column]);
    return arena_zeroed(out->arena, size);
}

bool *weir_out_bool(weir_out *out, size_t column) {
    return array_of(out, column, STORAGE_I8, __func__);
}

int32_t *weir_out_int32(weir_out *out, size_t column) {
    return array_of(out, column, STORAGE_I32, __func__);
}

int64_t *weir_out_int64(weir_out *out, size_t column) {
    return array_of(out, column, STORAGE_I64, __func__);
}

double *weir_out_double(weir_out *out, size_t column) {
    return array_of(out, column, STORAGE_F64, __func__);
}

void weir_out_pass(weir_out *out, size_t column, size_t from_column) {
    const Column *to = out_check_batch(out, __func__) ? out_column(out, column, __func__) : NULL;
    if (!to) return;
    const Column *from = row_column((weir_row){out->owner->columns, 0}, from_column, __func__);
    if (!from) return;
    if (!type_equal(from->type, to->type)) {
        rows_mistake(out->owner, "weir_out_pass: the column `%s` is %s, but the input's is %s",
                     out->type->fields[column].name, type_name(to->type).text,
                     type_name(from->type).text);
        return;
    }
    if (!out->passed) out->passed = ARENA_ARRAY(out->arena, const Column *, out->type->field_count);
    out->passed[column] = from;
}

void out_leave_row(weir_out *out) {
    weir_rows *owner = out->owner;
    out_check_items(out);
    if (!out->turned || owner->status == OK || owner->error->has_row) return;
    error_at_row(owner->error, out->from ? out->from[out->row] : out->row);
}

weir_out *weir_out_at(weir_out *out, size_t row) {
    if (!out_check_batch(out, __func__)) return out;
    out_leave_row(out);
    if (row >= out->count)
        rows_mistake(out->owner, "weir_out_at: there is no row %zu among %zu", row, out->count);
    out->row = MIN(row, out->count);
    out->turned = out->owner->status == OK;
    return out;
}

void weir_out_select(weir_out *out, const uint32_t *rows, size_t count) {
    if (!out_check_batch(out, __func__)) return;
    out->turned = false;
    size_t input_count = weir_rows_count(out->owner);
    const char *fault = out->kind != OUT_FLAT_BATCH ? "only a flat map changes the number of rows"
                        : out->touched              ? "it must come before any column is filled"
                        : count && !rows            ? "the list of rows is NULL"
                        : count > INT32_MAX         ? "the list of rows is too long"
                                                    : NULL;
    for (size_t i = 0; !fault && i < count; i++)
        if (rows[i] >= input_count) fault = "it lists a row that the input does not have";
    /* The callback goes on to fill as many values as it has listed. */
    if (count <= INT32_MAX) make_columns(out, MAX(count, input_count));
    if (fault) {
        rows_mistake(out->owner, "weir_out_select: %s", fault);
        return;
    }
    out->from = count ? arena_copy(out->arena, rows, count * sizeof *rows)
                      : ARENA_NEW(out->arena, uint32_t);
    out->count = count;
    out->row = 0;
}

static bool may_forbid_null(const Type *type) {
    for (size_t i = 0; i < type->field_count; i++)
        if (may_forbid_null(type->fields[i].type)) return true;
    return type->not_null;
}

static bool has_forbidden_null(const Type *type, const Column *column, size_t row) {
    if (!column_is_valid(column, row)) return type->not_null;
    if (!type_is_nested(type)) return false;
    Range rows =
        type->kind == TYPE_ROW ? (Range){(uint32_t)row, 1} : COLUMN_VALUES(Range, column)[row];
    for (size_t i = 0; i < type->field_count; i++)
        for (size_t k = 0; k < rows.count; k++)
            if (has_forbidden_null(type->fields[i].type, &column->children[i], rows.start + k))
                return true;
    return false;
}

static void check_not_null(weir_out *out, const Field *field, const Column *column) {
    if (!may_forbid_null(field->type) || (!column->validity && !type_is_nested(field->type)))
        return;
    for (size_t row = 0; row < out->count; row++) {
        if (!has_forbidden_null(field->type, column, row)) continue;
        if (rows_mistake(out->owner, "the column `%s` is declared NOT NULL, and was given a NULL",
                         field->name))
            error_at_row(out->owner->error, row);
        out->count = row;
    }
}

static Column finish_column(weir_out *out, size_t index) {
    Column column = out->columns[index];
    const Column *passed = out->passed ? out->passed[index] : NULL;
    if (passed && out->from) {
        column = column_take(out->arena, passed, NULL, (Selection){out->from, out->count});
    } else if (passed) {
        column = *passed;
    } else {
        column_resize(out->arena, &column, out->count);
    }
    if (bitmap_all(column.validity, out->count)) column.validity = NULL;
    return column;
}

Column *out_finish(weir_out *out) {
    size_t width = out->type->field_count, count = out->count;
    Column *columns = ARENA_ARRAY(out->arena, Column, width);
    for (size_t i = 0; i < width; i++) columns[i] = finish_column(out, i);
    for (size_t i = 0; i < width; i++) check_not_null(out, &out->type->fields[i], &columns[i]);
    for (size_t i = 0; out->count < count && i < width; i++)
        columns[i] = column_take(out->arena, &columns[i], NULL,
                                 selection_of_range(out->arena, 0, out->count));
    return columns;
}
