#include "api/rows.h"

#include "column/value_text.h"

void rows_lend(weir_rows *rows, const ResultShape *shape, const Batch *batch, Error *err) {
    rows->shape = shape;
    rows->batch = batch;
    rows->status = OK;
    rows->error = err;
    if (!rows->lent) rows->lent = ARENA_NEW(&rows->arena, Arena);
    arena_reset(rows->lent);
    rows->columns =
        rows_lend_more(rows, rows->lent, shape ? shape->row : NULL, batch ? batch->columns : NULL);
    rows->columns->passing = false;
}

Columns *rows_lend_more(weir_rows *rows, Arena *arena, const Type *row, const Column *columns) {
    Columns *lent = arena_alloc(arena, sizeof *lent);
    *lent = (Columns){.owner = rows, .type = row, .columns = columns, .passing = true};
    return lent;
}

void rows_end_result(weir_rows *rows) {
    for (size_t i = 0; i < COUNT_OF(rows->encoders); i++)
        if (rows->encoders[i]) rows->encoders[i]->close(rows->encoders[i]);
    if (rows->lent) arena_free(rows->lent);
    arena_free(&rows->arena);
    arena_free(&rows->scratch);
    buffer_free(&rows->text);
    *rows = (weir_rows){0};
}

size_t weir_rows_count(const weir_rows *rows) {
    return rows && rows->batch ? rows->batch->rows : 0;
}

size_t weir_rows_column_count(const weir_rows *rows) {
    return rows ? rows->shape->row->field_count : 0;
}

const char *weir_rows_column_name(const weir_rows *rows, size_t column) {
    return column < weir_rows_column_count(rows) ? rows->shape->row->fields[column].name : NULL;
}

bool weir_rows_column_is_number(const weir_rows *rows, size_t column) {
    return column < weir_rows_column_count(rows) &&
           type_is_number(rows->shape->row->fields[column].type);
}

bool weir_rows_is_text(const weir_rows *rows) {
    return rows && rows->shape->is_text;
}

bool weir_rows_has_changes(const weir_rows *rows) {
    return rows && rows->shape->updates;
}

const char *weir_rows_change(const weir_rows *rows, size_t row) {
    return row < weir_rows_count(rows) ? change_kind_text(batch_change(rows->batch, row)) : NULL;
}

static weir_text written_text(const weir_rows *rows) {
    Str text = buffer_view(&rows->text);
    return (weir_text){text.data, text.size};
}

weir_text weir_rows_value(weir_rows *rows, size_t row, size_t column) {
    if (row >= weir_rows_count(rows) || column >= weir_rows_column_count(rows) ||
        !column_is_valid(&rows->batch->columns[column], row))
        return (weir_text){0};
    rows->text.size = 0;
    value_write_sql(&rows->text, &rows->batch->columns[column], row, rows->shape->rules->zone);
    return written_text(rows);
}

const Type *with_change_field(Arena *arena, const Type *row) {
    Field *fields = ARENA_ARRAY(arena, Field, row->field_count + 1);
    fields[0] = (Field){"op", &STRING_TYPE};
    while (type_find_field(row, fields[0].name) >= 0)
        fields[0].name = arena_printf(arena, "_%s", fields[0].name);
    for (size_t i = 0; i < row->field_count; i++) fields[i + 1] = row->fields[i];
    return type_row(arena, fields, row->field_count + 1);
}

Batch with_change_column(Arena *arena, const Batch *batch) {
    Str kinds[CHANGE_DELETE + 1];
    for (ChangeKind kind = 0; kind <= CHANGE_DELETE; kind++)
        kinds[kind] = arena_str(arena, str_of(change_kind_text(kind)));
    Column *columns = ARENA_ARRAY(arena, Column, batch->column_count + 1);
    columns[0] = column_flat(arena, &STRING_TYPE, batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        COLUMN_VALUES(Str, columns)[row] = kinds[batch_change(batch, row)];
    for (size_t i = 0; i < batch->column_count; i++) columns[i + 1] = batch->columns[i];
    return (Batch){
        .rows = batch->rows, .column_count = batch->column_count + 1, .columns = columns};
}

static Status open_encoder(weir_rows *rows, weir_form form, Error *err) {
    Properties options = {0};
    Property name = {.key = "format", .value = form == WEIR_FORM_CSV ? "csv" : "json"};
    properties_set(&rows->arena, &options, name);
    FormatSpec *spec = ARENA_NEW(&rows->arena, FormatSpec);
    *spec =
        (FormatSpec){.row = rows->shape->row, .rules = rows->shape->rules, .table = "the result"};
    if (rows->shape->updates) spec->row = with_change_field(&rows->arena, spec->row);
    TRY(format_configure(&rows->arena, &options, name.key, spec, err));
    rows->encoders[form] = spec->format->open_encoder(spec);
    return OK;
}

static Status write_rows(weir_rows *rows, weir_form form, Error *err) {
    if (!rows->batch) return OK;
    if (form != WEIR_FORM_CSV && form != WEIR_FORM_JSON) {
        for (size_t row = 0; row < rows->batch->rows; row++) {
            row_write(&rows->text, rows->batch, row);
            buffer_add_char(&rows->text, '\n');
        }
        return OK;
    }
    if (!rows->encoders[form]) TRY(open_encoder(rows, form, err));
    Encoder *encoder = rows->encoders[form];
    arena_reset(&rows->scratch);
    Batch batch =
        rows->shape->updates ? with_change_column(&rows->scratch, rows->batch) : *rows->batch;
    return encoder->write(encoder, &batch, (Encoded){.bytes = &rows->text}, err);
}

bool weir_rows_format(weir_rows *rows, weir_form form, weir_text *out) {
    if (!rows || !out) return false;
    rows->text.size = 0;
    if (rows->status == OK) rows->status = write_rows(rows, form, rows->error);
    *out = written_text(rows);
    return rows->status == OK;
}
