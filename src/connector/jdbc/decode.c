#include "connector/jdbc/decode.h"

#include "base/cursor.h"
#include "format/field_text.h"

/* Like FieldReader.read, for the innermost type. The text is a copy in the arena. */
typedef FieldStatus (*CellReader)(ValueDecoder *self, Str text, Arena *arena, Column *column,
                                  size_t row);

struct ValueDecoder {
    const JdbcServer *server;
    size_t index; /* Among the declared columns. */
    CellReader read;
    FieldReader field;
    bool may_be_zero_date;
    const Zone *zone; /* See stored_column_zone. */
    ZoneCache job_cache, stored_cache;
};

static FieldStatus read_field(ValueDecoder *self, Str text, Arena *arena, Column *column,
                              size_t row) {
    return field_read(&self->field, text, arena, column, row);
}

static FieldStatus read_raw(ValueDecoder *self, Str text, Arena *arena, Column *column,
                            size_t row) {
    (void)self;
    (void)arena;
    COLUMN_VALUES(Str, column)[row] = text;
    return FIELD_OK;
}

static int hex_value(char digit) {
    return is_digit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

static FieldStatus read_hex(ValueDecoder *self, Str text, Arena *arena, Column *column,
                            size_t row) {
    if (!cursor_take_word(&text, STR("\\x"))) return FIELD_MALFORMED;
    char *bytes = arena_alloc(arena, text.size / 2);
    for (size_t i = 0; i < text.size / 2; i++)
        bytes[i] = (char)(hex_value(text.data[2 * i]) * 16 + hex_value(text.data[2 * i + 1]));
    return read_raw(self, (Str){bytes, text.size / 2}, arena, column, row);
}

static FieldStatus read_nonzero(ValueDecoder *self, Str text, Arena *arena, Column *column,
                                size_t row) {
    (void)self;
    (void)arena;
    int64_t value = 0;
    COLUMN_VALUES(int8_t, column)[row] = (int8_t)(int_parse(text, &value) != PARSE_OK || value);
    return FIELD_OK;
}

/* 12.00 is a whole number. */
static FieldStatus read_whole(ValueDecoder *self, Str text, Arena *arena, Column *column,
                              size_t row) {
    size_t size = text.size;
    while (size && text.data[size - 1] == '0') size--;
    if (size && text.data[size - 1] == '.') text.size = size - 1;
    return read_field(self, text, arena, column, row);
}

static FieldStatus read_timestamp(ValueDecoder *self, Str text, Arena *arena, Column *column,
                                  size_t row) {
    (void)arena;
    TimeText time = {0};
    if (timestamp_scan(text.data, &self->field.date, &time.millis, &time.nanos) !=
            text.data + text.size &&
        timestamp_parse(text, &time) != PARSE_OK)
        return FIELD_MALFORMED;
    const Zone *job_zone = self->server->job_zone;
    bool wants_instant = column->type->kind == TYPE_TIMESTAMP_LTZ;
    int64_t millis = time.millis - time.offset_millis;
    bool is_instant = time.has_offset || !self->zone;
    if (!is_instant && (wants_instant || self->zone != job_zone)) {
        millis = zone_to_instant(self->zone, &self->stored_cache, millis);
        is_instant = true;
    }
    if (is_instant && !wants_instant) millis = zone_to_wall(job_zone, &self->job_cache, millis);
    timestamp_put(column, row, (Timestamp){millis, time.nanos});
    return FIELD_OK;
}

/* A text with NULL data is a NULL. */
static Status read_scalar(ValueDecoder *self, const Field *field, Str text, Arena *arena,
                          Column *column, size_t row, Error *err) {
    if (UNLIKELY(self->may_be_zero_date && text.data && str_starts_with(text, STR("0000-00-00")))) {
        if (self->server->zero_dates == ZERO_DATE_FAILS) {
            error_describe(err, ERR_DATA, NO_SPAN, "column `%s` has the zero date", field->name);
            error_hint(err, "zeroDateTimeBehavior=CONVERT_TO_NULL in the URL reads it as NULL");
            return ERR_DATA;
        }
        text = self->server->zero_dates == ZERO_DATE_ROUNDS ? STR("0001-01-01") : (Str){0};
    }
    if (text.data) text = arena_str(arena, text);
    FieldStatus status = text.data ? self->read(self, text, arena, column, row) : FIELD_NULL;
    if (status == FIELD_NULL) return OK;
    if (status != FIELD_OK) return field_error(&self->field, status, field->name, text, err);
    bitmap_set(column->validity, row);
    return OK;
}

/* Takes one element of PostgreSQL's {1,NULL,"a \"b\""}, which must not be an array itself. */
static Str take_element(Arena *arena, Str *rest) {
    bool quoted = cursor_take(rest, '"');
    size_t end = 0;
    while (end < rest->size && !strchr(quoted ? "\"" : ",}", rest->data[end]))
        end += rest->data[end] == '\\' && end + 1 < rest->size ? 2 : 1;
    char *text = arena_alloc(arena, end);
    size_t size = 0;
    for (size_t i = 0; i < end; i++) {
        i += rest->data[i] == '\\' && i + 1 < end;
        text[size++] = rest->data[i];
    }
    *rest = str_from(*rest, end);
    if (quoted) cursor_take(rest, '"');
    return !quoted && str_equal((Str){text, size}, STR("NULL")) ? (Str){0} : (Str){text, size};
}

static Status take_value(ValueDecoder *self, const Field *field, Str *rest, Arena *arena,
                         Column *column, size_t row, Error *err) {
    bool is_array = column->type->kind == TYPE_ARRAY;
    if (cursor_take(rest, '{') != is_array)
        return error_set(err, ERR_DATA, NO_SPAN,
                         "column `%s` has an array with other dimensions than %s", field->name,
                         type_name(field->type).text);
    if (!is_array)
        return read_scalar(self, field, take_element(arena, rest), arena, column, row, err);
    Column *elements = &column->children[0];
    size_t first = elements->rows;
    for (bool more = !cursor_take(rest, '}'); more;) {
        column_resize(arena, elements, elements->rows + 1);
        TRY(take_value(self, field, rest, arena, elements, elements->rows - 1, err));
        more = cursor_take(rest, ',');
        if (!more) cursor_take(rest, '}');
    }
    COLUMN_VALUES(Range, column)
    [row] = (Range){(uint32_t)first, (uint32_t)(elements->rows - first)};
    bitmap_set(column->validity, row);
    return OK;
}

static Status read_cell(ValueDecoder *self, const Field *field, Str text, Arena *arena,
                        Column *column, size_t row, Error *err) {
    if (field->type->kind != TYPE_ARRAY || !text.data)
        return read_scalar(self, field, text, arena, column, row, err);
    /* An array that does not start at 1 has its bounds in front: [0:1]={7,8} */
    while (text.size && *text.data != '{') text = str_from(text, 1);
    return take_value(self, field, &text, arena, column, row, err);
}

void row_decoder_begin(RowDecoder *decoder, Arena *arena, size_t expected_rows) {
    const Type *row = decoder->table->config->row;
    decoder->arena = arena;
    decoder->rows = 0;
    decoder->columns = ARENA_ARRAY(arena, Column, row->field_count);
    for (size_t i = 0; i < decoder->values.count; i++) {
        size_t index = decoder->values.items[i].index;
        decoder->columns[index] =
            column_builder(arena, row->fields[index].type, NULL, expected_rows);
    }
}

static void cut_to_whole_rows(RowDecoder *decoder) {
    for (size_t i = 0; i < decoder->values.count; i++)
        column_resize(decoder->arena, &decoder->columns[decoder->values.items[i].index],
                      decoder->rows);
}

Status row_decoder_add(RowDecoder *decoder, const Str *cells, Error *err) {
    const Field *fields = decoder->table->config->row->fields;
    for (size_t i = 0; i < decoder->values.count; i++) {
        ValueDecoder *value = &decoder->values.items[i];
        Column *column = &decoder->columns[value->index];
        column_resize(decoder->arena, column, decoder->rows + 1);
        if (read_cell(value, &fields[value->index], cells[i], decoder->arena, column, decoder->rows,
                      err) != OK) {
            cut_to_whole_rows(decoder);
            return err->status;
        }
    }
    decoder->rows++;
    return OK;
}

Batch row_decoder_finish(const RowDecoder *decoder) {
    return (Batch){.rows = decoder->rows,
                   .column_count = decoder->table->config->row->field_count,
                   .columns = decoder->columns};
}

static CellReader cell_reader_of(const Dialect *dialect, const Type *type, Holds holds) {
    if (type_is_text(type)) return read_raw;
    if (type_is_binary(type)) return dialect->bytes_are_hex ? read_hex : read_raw;
    if (type_is_timestamp(type)) return read_timestamp;
    if (type->kind == TYPE_BOOLEAN && holds == HOLDS_INTEGER) return read_nonzero;
    return type_is_integer(type) && holds == HOLDS_DECIMAL ? read_whole : read_field;
}

static void select_column(Buffer *out, const ValueDecoder *value, const StoredColumn *column) {
    Wrapping around = {"", ""};
    if (!value->zone) around = value->server->dialect->instant_to_utc;
    /* A wider type would show the digits that only come of widening. */
    if (column->type->in_full &&
        (column->type->holds != HOLDS_FLOAT || value->field.type->kind == TYPE_FLOAT))
        around.after = column->type->in_full;
    buffer_printf(out, "%s%s%s%s", out->size ? ", " : "", around.before, column->quoted,
                  around.after);
}

RowDecoder row_decoder(Arena *arena, const StoredTable *table) {
    const JdbcConfig *config = table->config;
    RowDecoder decoder = {.table = table};
    Buffer select_list = {0};
    for (size_t i = 0; i < config->row->field_count; i++) {
        const StoredColumn *column = table->declared[i];
        if (!column) continue;
        const Type *type = innermost_type(config->row->fields[i].type);
        ValueDecoder value = {
            .server = &config->server,
            .index = i,
            .read = cell_reader_of(config->server.dialect, type, column->type->holds),
            .field = field_reader(type, config->rules),
            .may_be_zero_date = type->kind == TYPE_DATE || type_is_timestamp(type),
            .zone = stored_column_zone(&config->server, column, type),
        };
        select_column(&select_list, &value, column);
        LIST_PUSH(arena, &decoder.values, value);
    }
    decoder.select_list = arena_cstr(arena, buffer_view(&select_list));
    buffer_free(&select_list);
    return decoder;
}
