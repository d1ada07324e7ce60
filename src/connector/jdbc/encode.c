#include "connector/jdbc/encode.h"

#include "base/utf8.h"
#include "format/field_text.h"

#include <math.h>

/* Writes a value that needs no escapes into FIELD_TEXT_MAX bytes, and returns its end. */
typedef char *(*PlainWriter)(ValueEncoder *self, char *out, const Column *column, size_t row);

struct ValueEncoder {
    const JdbcServer *server;
    const char *name;
    PlainWriter write_plain; /* Of the innermost type; NULL for text and bytes. */
    bool is_plain;           /* And it is no array. */
    Wrapping literal;        /* Around a plain value. */
    FieldWriter field;
    const Zone *zone; /* See stored_column_zone. */
    bool writes_offset;
    ZoneCache job_cache, stored_cache;
    Buffer text; /* Of bytes or an array, before it is quoted. */
};

static char *write_field(ValueEncoder *self, char *out, const Column *column, size_t row) {
    return self->field.write(&self->field, out, column, row);
}

static char *write_bit(ValueEncoder *self, char *out, const Column *column, size_t row) {
    (void)self;
    *out = COLUMN_VALUES(int8_t, column)[row] ? '1' : '0';
    return out + 1;
}

/* As a database rounds a number that is assigned to an integer column, which text is not. */
static char *write_rounded(ValueEncoder *self, char *out, const Column *column, size_t row) {
    const Type *type = column->type;
    if (type->kind == TYPE_DECIMAL) {
        int128 value = COLUMN_VALUES(int128, column)[row];
        return decimal_write_plain(
            out, (Decimal){decimal_drop_digits(value, type->scale, ROUND_HALF_UP), 0});
    }
    double value = rint(column_floating_at(column, row));
    return fabs(value) < 0x1p63 ? int_write(out, (int64_t)value)
                                : write_field(self, out, column, row);
}

/* No integer equals a fraction, and none equals NULL. */
static char *write_if_whole(ValueEncoder *self, char *out, const Column *column, size_t row) {
    const Type *type = column->type;
    bool whole = false;
    if (type->kind == TYPE_DECIMAL) {
        whole = COLUMN_VALUES(int128, column)[row] % DECIMAL_POWERS[type->scale] == 0;
    } else {
        double value = column_floating_at(column, row);
        whole = isfinite(value) && value == rint(value);
    }
    return whole ? write_rounded(self, out, column, row) : stpcpy(out, "NULL");
}

static char *write_time(ValueEncoder *self, char *out, const Column *column, size_t row) {
    (void)self;
    return time_write(out, COLUMN_VALUES(int32_t, column)[row], 0, FRACTION_SHORTEST);
}

static char *write_timestamp(ValueEncoder *self, char *out, const Column *column, size_t row) {
    Timestamp value = timestamp_at(column, row);
    const Zone *job_zone = self->server->job_zone;
    bool is_instant = column->type->kind == TYPE_TIMESTAMP_LTZ;
    int64_t instant = value.millis, wall = value.millis;
    if (self->zone && (is_instant || self->writes_offset || self->zone != job_zone)) {
        if (!is_instant) instant = zone_to_instant(job_zone, &self->job_cache, value.millis);
        wall = zone_to_wall(self->zone, &self->stored_cache, instant);
    }
    out = timestamp_write(out, &self->field.date, wall, value.nanos, ' ', FRACTION_SHORTEST);
    return self->writes_offset ? offset_write(out, wall - instant) : out;
}

static void add_plain(ValueEncoder *self, Buffer *out, const Column *column, size_t row) {
    buffer_commit(out, self->write_plain(self, buffer_reserve(out, FIELD_TEXT_MAX), column, row));
}

static void add_hex(Buffer *out, Str bytes) {
    char *at = buffer_reserve(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        *at++ = "0123456789abcdef"[(unsigned char)bytes.data[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.data[i] & 15];
    }
    buffer_commit(out, at);
}

/* Puts a backslash and its entry in `escapes` in the place of each byte that has one. */
static void add_escaped(Buffer *out, Str text, const char escapes[static 256]) {
    char *at = buffer_reserve(out, 2 * text.size);
    for (size_t i = 0; i < text.size; i++) {
        char escape = escapes[(unsigned char)text.data[i]];
        if (UNLIKELY(escape)) *at++ = '\\';
        *at++ = (char)(escape ? escape : text.data[i]);
    }
    buffer_commit(out, at);
}

/* PostgreSQL's form: {"a",NULL}, {{"1"},{"2"}} */
static void add_element(ValueEncoder *self, const Column *column, size_t row) {
    static const char escapes[256] = {['"'] = '"', ['\\'] = '\\'};
    Buffer *out = &self->text;
    if (!column_is_valid(column, row)) {
        buffer_add(out, STR("NULL"));
    } else if (column->type->kind == TYPE_ARRAY) {
        Range range = COLUMN_VALUES(Range, column)[row];
        buffer_add_char(out, '{');
        for (size_t i = 0; i < range.count; i++) {
            if (i) buffer_add_char(out, ',');
            add_element(self, &column->children[0], range.start + i);
        }
        buffer_add_char(out, '}');
    } else {
        buffer_add_char(out, '"');
        if (self->write_plain) {
            add_plain(self, out, column, row);
        } else if (type_is_text(column->type)) {
            add_escaped(out, COLUMN_VALUES(Str, column)[row], escapes);
        } else {
            buffer_add(out, STR("\\\\x"));
            add_hex(out, COLUMN_VALUES(Str, column)[row]);
        }
        buffer_add_char(out, '"');
    }
}

static Str text_of(ValueEncoder *self, const Column *column, size_t row) {
    if (type_is_text(column->type)) return COLUMN_VALUES(Str, column)[row];
    self->text.size = 0;
    if (column->type->kind == TYPE_ARRAY) {
        add_element(self, column, row);
    } else {
        buffer_add(&self->text, STR("\\x"));
        add_hex(&self->text, COLUMN_VALUES(Str, column)[row]);
    }
    return buffer_view(&self->text);
}

static COLD Status refuse_text(const ValueEncoder *self, Str text, Error *err) {
    bool is_utf8 = text_is_utf8(text);
    error_describe(err, ERR_DATA, NO_SPAN, "column `%s`: '%s' %s, which %s cannot hold as text",
                   self->name, str_excerpt(text).text, is_utf8 ? "has a zero byte" : "is not UTF-8",
                   self->server->dialect->name);
    error_hint(err, "%sstore it as BYTES",
               is_utf8 ? "remove it with REPLACE(x, CHR(0), ''), or " : "");
    return ERR_DATA;
}

static Status add_literal(ValueEncoder *self, Buffer *out, const Column *column, size_t row,
                          Error *err) {
    const Dialect *dialect = self->server->dialect;
    if (!column_is_valid(column, row)) {
        buffer_add(out, STR("NULL"));
    } else if (self->is_plain) {
        buffer_add_cstr(out, self->literal.before);
        add_plain(self, out, column, row);
        buffer_add_cstr(out, self->literal.after);
    } else if (type_is_binary(column->type) && !dialect->bytes_are_hex) {
        buffer_add(out, STR("X'"));
        add_hex(out, COLUMN_VALUES(Str, column)[row]);
        buffer_add_char(out, '\'');
    } else {
        Str text = text_of(self, column, row);
        if (!text_is_utf8(text) ||
            (!dialect->text_holds_zero_bytes && memchr(text.data, 0, text.size)))
            return refuse_text(self, text, err);
        dialect_quote_text(out, dialect, text);
    }
    return OK;
}

static const char copy_escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};

void cells_write(Buffer *out, const Str *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_add_char(out, '\t');
        if (cells[i].data) {
            add_escaped(out, cells[i], copy_escapes);
        } else {
            buffer_add(out, STR("\\N"));
        }
    }
}

/* The server checks the text of a COPY, and none of it is ever read as SQL. */
static void add_copy_field(ValueEncoder *self, Buffer *out, const Column *column, size_t row) {
    if (!column_is_valid(column, row)) {
        buffer_add(out, STR("\\N"));
    } else if (self->is_plain) {
        add_plain(self, out, column, row);
    } else {
        add_escaped(out, text_of(self, column, row), copy_escapes);
    }
}

Status row_encoder_write(const RowEncoder *encoder, Buffer *out, const Column *columns, size_t row,
                         Error *err) {
    if (encoder->form == AS_COPY_LINE) {
        for (size_t i = 0; i < encoder->count; i++) {
            add_copy_field(&encoder->values[i], out, &columns[i], row);
            buffer_add_char(out, i + 1 < encoder->count ? '\t' : '\n');
        }
        return OK;
    }
    for (size_t i = 0; i < encoder->count; i++) {
        buffer_add_char(out, i ? ',' : '(');
        TRY(add_literal(&encoder->values[i], out, &columns[i], row, err));
    }
    buffer_add_char(out, ')');
    return OK;
}

static PlainWriter plain_writer_of(const Dialect *dialect, const Type *type, Holds holds) {
    if (type_is_text(type) || type_is_binary(type)) return NULL;
    if (type_is_timestamp(type)) return write_timestamp;
    if (type->kind == TYPE_TIME) return write_time;
    if (type->kind == TYPE_BOOLEAN)
        return dialect->has_booleans && holds == HOLDS_TEXT ? write_field : write_bit;
    bool rounds = holds == HOLDS_INTEGER && !type_is_integer(type);
    return rounds ? write_rounded : write_field;
}

/* A number stands bare, so that it is compared exactly, however large. In quotes, a value is read
 * as whatever its column holds. */
static bool stands_bare(const Dialect *dialect, const Type *type, Holds holds) {
    if (type->kind == TYPE_BOOLEAN) return !dialect->has_booleans;
    return type_is_number(type) && !type_is_floating(type) && holds != HOLDS_TEXT &&
           holds != HOLDS_OTHER;
}

static void free_text(void *encoder) {
    buffer_free(&((ValueEncoder *)encoder)->text);
}

static ValueEncoder value_encoder(Arena *arena, const JdbcServer *server, const Field *field,
                                  const StoredColumn *column, RowForm form) {
    const Dialect *dialect = server->dialect;
    const Type *type = innermost_type(field->type);
    Holds holds = column->type->holds;
    ValueEncoder self = {
        .server = server,
        .name = field->name,
        .write_plain = plain_writer_of(dialect, type, holds),
        .literal = stands_bare(dialect, type, holds) ? (Wrapping){"", ""} : (Wrapping){"'", "'"},
        .field = field_writer(type, (FieldStyle){.decimals = DECIMALS_PLAIN}),
        .zone = stored_column_zone(server, column, type),
        .writes_offset = holds == HOLDS_INSTANT && !dialect->instant_from_utc.before,
    };
    self.is_plain = self.write_plain && type == field->type;
    if (form == AS_SOUGHT_KEY && self.write_plain == write_rounded) {
        self.write_plain = write_if_whole;
        self.literal = (Wrapping){"", ""};
    }
    if (!self.zone)
        self.literal = (Wrapping){arena_printf(arena, "%s'", dialect->instant_from_utc.before),
                                  arena_printf(arena, "'%s", dialect->instant_from_utc.after)};
    return self;
}

RowEncoder row_encoder(Arena *arena, const StoredTable *table, IndexList declared, RowForm form) {
    const JdbcConfig *config = table->config;
    ValueEncoder *values = ARENA_ARRAY(arena, ValueEncoder, declared.count);
    for (size_t i = 0; i < declared.count; i++) {
        size_t index = declared.items[i];
        values[i] = value_encoder(arena, &config->server, &config->row->fields[index],
                                  table->declared[index], form);
        arena_defer(arena, free_text, &values[i]);
    }
    return (RowEncoder){form, declared.count, values};
}

const Column *columns_at(Arena *arena, const Column *columns, IndexList indices) {
    Column *picked = ARENA_ARRAY(arena, Column, indices.count);
    for (size_t i = 0; i < indices.count; i++) picked[i] = columns[indices.items[i]];
    return picked;
}
