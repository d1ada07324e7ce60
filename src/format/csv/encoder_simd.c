#include "format/csv/config.h"

#include "format/cells.h"

#include <unistr.h>

enum {
    LONGEST_BARE = 24, /* Flink quotes any text of more UTF-16 units. */
    MAX_DELIMITER_BYTES = 4,
};

typedef enum {
    WRITE_BARE,     /* Numbers and booleans. */
    WRITE_TEXT,     /* Strings, dates and times. Quoted where need be, as is the next. */
    WRITE_COMPOSED, /* Bytes, arrays and rows. */
} WriteKind;

typedef struct {
    WriteKind kind;
    FieldWriter *writers; /* Its own, or one per field of a nested type. */
    const Str *texts;     /* Of the rows at hand, unless it is composed. */
} ColumnWriter;

typedef struct {
    Encoder base;
    const CsvConfig *config;
    const Type *row;
    const char *prefix;
    Arena arena, scratch;
    ColumnWriter *columns;
    Str null_literal;
    char delimiter[MAX_DELIMITER_BYTES];
    ucs4_t highest_unsafe;   /* Text with a character up to this one is quoted. */
    uint8_t highest_suspect; /* Likewise for its bytes, erring on the side of caution. */
    uint8_t also_unsafe;     /* So is text with this one: the escape character, or a backslash. */
    size_t row_room;         /* Enough for any row, but for its texts that are quoted or long. */
    Buffer composed;
} CsvEncoder;

static uint32_t first_bits(size_t count) {
    return (uint32_t)((UINT64_C(1) << MIN(count, SIMD_BYTES)) - 1);
}

/* The bytes among the first SIMD_BYTES that may call for quotes. */
static ALWAYS_INLINE uint32_t suspect_bytes(const CsvEncoder *encoder, SimdBlock block,
                                            size_t size) {
    SimdBlock suspect = simd_or(simd_at_most(block, encoder->highest_suspect),
                                simd_equal(block, encoder->also_unsafe));
    return simd_mask(suspect) & first_bits(size);
}

static NOINLINE bool wide_text_needs_quotes(const CsvEncoder *encoder, Str text) {
    size_t units = 0;
    while (text.size && units <= LONGEST_BARE) {
        ucs4_t code;
        text = str_from(text, (size_t)u8_mbtouc(&code, (const uint8_t *)text.data, text.size));
        if (code <= encoder->highest_unsafe || code == encoder->also_unsafe) return true;
        units += code > 0xffff ? 2 : 1;
    }
    return units > LONGEST_BARE;
}

static ALWAYS_INLINE bool needs_quotes(const CsvEncoder *encoder, Str text) {
    enum { MAX_BYTES_PER_UNIT = 3 };
    if (text.size > LONGEST_BARE * MAX_BYTES_PER_UNIT) return true;
    SimdBlock block = simd_load(text.data);
    if (simd_mask(block) & first_bits(text.size)) return wide_text_needs_quotes(encoder, text);
    return text.size > LONGEST_BARE || suspect_bytes(encoder, block, text.size);
}

static char *write_quoted(const CsvDialect *dialect, char *out, Str text) {
    uint8_t quote = (uint8_t)dialect->quote;
    uint8_t escape = dialect->escape < 0 ? quote : (uint8_t)dialect->escape;
    *out++ = (char)quote;
    while (text.size) {
        SimdBlock block = simd_load(text.data);
        simd_store(out, block);
        uint32_t doubled = simd_mask(simd_or(simd_equal(block, quote), simd_equal(block, escape))) &
                           first_bits(text.size);
        size_t size = doubled ? (size_t)__builtin_ctz(doubled) + 1 : MIN(text.size, SIMD_BYTES);
        out += size;
        if (doubled) *out++ = text.data[size - 1];
        text = str_from(text, size);
    }
    *out++ = (char)quote;
    return out;
}

/* With quotes disabled. NULL if the text would read back as more than one field. */
static char *write_unquoted(const CsvEncoder *encoder, char *out, Str text) {
    const CsvDialect *dialect = &encoder->config->dialect;
    /* A table of one column is the usual way to write lines that are ready made. */
    if (encoder->row->field_count == 1) return mempcpy(out, text.data, text.size);
    for (; text.size; text = str_from(text, 1)) {
        char c = text.data[0];
        bool splits = c == '\n' || c == '\r' || str_starts_with(text, dialect->delimiter);
        if (splits && dialect->escape < 0) return NULL;
        if (splits || (unsigned char)c == dialect->escape) *out++ = (char)dialect->escape;
        *out++ = c;
    }
    return out;
}

static Status refuse_text(const CsvEncoder *encoder, size_t column, Str text, const char *holds,
                          Error *err) {
    return error_set(err, ERR_DATA, NO_SPAN,
                     "`%s` cannot be written so that it reads back, as it holds %s: %s",
                     encoder->row->fields[column].name, holds, str_excerpt(text).text);
}

/* Leaves room for the rest of the row. */
static NOINLINE Status write_text_slowly(const CsvEncoder *encoder, Buffer *bytes, size_t column,
                                         Str text, Error *err) {
    const CsvDialect *dialect = &encoder->config->dialect;
    char *out = buffer_reserve(bytes, 2 * text.size + encoder->row_room);
    if (dialect->quote < 0) {
        out = write_unquoted(encoder, out, text);
    } else if (needs_quotes(encoder, text)) {
        out = write_quoted(dialect, out, text);
    } else {
        out = mempcpy(out, text.data, text.size);
    }
    if (out) {
        buffer_commit(bytes, out);
        return OK;
    }
    refuse_text(encoder, column, text, "the field delimiter or a line end", err);
    error_hint(err, "remove '%sdisable-quote-character', or set '%sescape-character'",
               encoder->prefix, encoder->prefix);
    return ERR_DATA;
}

static void compose_value(CsvEncoder *encoder, FieldWriter *writer, const Column *column,
                          size_t row) {
    Buffer *out = &encoder->composed;
    if (!column_is_valid(column, row)) {
        buffer_add(out, encoder->null_literal);
    } else if (writer->write) {
        buffer_commit(out, writer->write(writer, buffer_reserve(out, FIELD_TEXT_MAX), column, row));
    } else if (type_is_binary(column->type)) {
        Str value = COLUMN_VALUES(Str, column)[row];
        buffer_commit(out, base64_write(buffer_reserve(out, base64_size(value.size)), value));
    } else {
        buffer_add(out, COLUMN_VALUES(Str, column)[row]);
    }
}

static Status compose_nested(CsvEncoder *encoder, size_t index, const Column *column, size_t row,
                             Error *err) {
    Str separator = str_of(encoder->config->element_delimiter);
    FieldWriter *writers = encoder->columns[index].writers;
    bool is_row = column->type->kind == TYPE_ROW;
    Range range =
        is_row ? (Range){0, column->type->field_count} : COLUMN_VALUES(Range, column)[row];
    for (size_t i = 0; i < range.count; i++) {
        if (i) buffer_add(&encoder->composed, separator);
        size_t start = encoder->composed.size;
        size_t child = is_row ? i : 0;
        compose_value(encoder, &writers[child], &column->children[child],
                      is_row ? row : range.start + i);
        Str element = str_from(buffer_view(&encoder->composed), start);
        if (!memmem(element.data, element.size, separator.data, separator.size)) continue;
        refuse_text(encoder, index, element, "the element delimiter inside an element", err);
        error_hint(err, "set '%sarray-element-delimiter' to text that the values never hold",
                   encoder->prefix);
        return ERR_DATA;
    }
    return OK;
}

/* The text of a value that is not a string, in `composed`. */
static Status compose(CsvEncoder *encoder, size_t index, const Column *column, size_t row,
                      Error *err) {
    encoder->composed.size = 0;
    if (type_is_nested(column->type)) return compose_nested(encoder, index, column, row, err);
    compose_value(encoder, encoder->columns[index].writers, column, row);
    return OK;
}

/* The row is the one at `place` among those at hand. Leaves room for a newline. */
static ALWAYS_INLINE Status write_row(CsvEncoder *encoder, const Column *column, size_t row,
                                      size_t place, Buffer *bytes, Error *err) {
    const size_t delimiter_size = encoder->config->dialect.delimiter.size;
    const ColumnWriter *first = encoder->columns, *end = first + encoder->row->field_count;
    char *out = buffer_reserve(bytes, encoder->row_room);
    for (const ColumnWriter *writer = first; writer < end; writer++, column++) {
        if (UNLIKELY(!column_is_valid(column, row))) {
            out = cell_copy(out, encoder->null_literal);
        } else if (writer->kind == WRITE_BARE) {
            out = cell_copy(out, writer->texts[place]);
        } else {
            if (UNLIKELY(writer->kind == WRITE_COMPOSED))
                TRY(compose(encoder, (size_t)(writer - first), column, row, err));
            Str text = LIKELY(writer->kind == WRITE_TEXT)
                           ? writer->texts[place]
                           : (Str){buffer_cstr(&encoder->composed), encoder->composed.size};
            SimdBlock block = simd_load(text.data);
            simd_store(out, block);
            if (LIKELY(text.size <= LONGEST_BARE && !suspect_bytes(encoder, block, text.size))) {
                out += text.size;
            } else {
                buffer_commit(bytes, out);
                TRY(write_text_slowly(encoder, bytes, (size_t)(writer - first), text, err));
                out = bytes->data + bytes->size;
            }
        }
        memcpy(out, encoder->delimiter, MAX_DELIMITER_BYTES);
        out += delimiter_size;
    }
    buffer_commit(bytes, out - delimiter_size);
    return OK;
}

static void find_texts(CsvEncoder *encoder, const Batch *in, Range rows) {
    arena_reset(&encoder->scratch);
    for (size_t i = 0; i < encoder->row->field_count; i++) {
        ColumnWriter *writer = &encoder->columns[i];
        const Column *column = &in->columns[i];
        if (writer->kind == WRITE_COMPOSED) continue;
        writer->texts = writer->writers->write ? SIMD_NAME(cells_write)(writer->writers, column,
                                                                        rows, &encoder->scratch)
                                               : COLUMN_VALUES(Str, column) + rows.start;
    }
}

static Status write_rows(CsvEncoder *encoder, const Batch *in, Range rows, Encoded out,
                         Error *err) {
    find_texts(encoder, in, rows);
    const Column *columns = in->columns;
    for (size_t place = 0; place < rows.count; place++) {
        size_t row = rows.start + place;
        if (UNLIKELY(write_row(encoder, columns, row, place, out.bytes, err) != OK)) {
            error_at_row(err, row);
            return ERR_DATA;
        }
        if (out.ends) {
            out.ends[row] = out.bytes->size;
        } else {
            out.bytes->data[out.bytes->size++] = '\n';
        }
    }
    return OK;
}

static Status write_batch(Encoder *base, const Batch *in, Encoded out, Error *err) {
    CsvEncoder *encoder = (CsvEncoder *)base;
    const size_t step = cells_rows_at_once(encoder->row->field_count);
    for (size_t row = 0; row < in->rows; row += step)
        TRY(write_rows(encoder, in, (Range){row, MIN(step, in->rows - row)}, out, err));
    return OK;
}

static void close_encoder(Encoder *base) {
    CsvEncoder *encoder = (CsvEncoder *)base;
    buffer_free(&encoder->composed);
    arena_free(&encoder->scratch);
    arena_free(&encoder->arena);
    free(encoder);
}

static ColumnWriter column_writer(Arena *arena, const Type *type, FieldStyle style) {
    FieldWriter *writers = ARENA_ARRAY(arena, FieldWriter, MAX(type->field_count, 1));
    if (!type_is_nested(type)) *writers = field_writer(type, style);
    for (size_t i = 0; i < type->field_count; i++)
        writers[i] = field_writer(type->fields[i].type, style);
    bool is_bare = type_is_number(type) || type_is_interval(type) || type->kind == TYPE_BOOLEAN;
    bool is_text = type_is_text(type) || (!type_is_nested(type) && writers->write);
    return (ColumnWriter){is_bare   ? WRITE_BARE
                          : is_text ? WRITE_TEXT
                                    : WRITE_COMPOSED,
                          .writers = writers};
}

Encoder *SIMD_NAME(csv_encoder_open)(const FormatSpec *spec) {
    const CsvConfig *config = spec->config;
    const CsvDialect *dialect = &config->dialect;
    CsvEncoder *encoder = NEW(CsvEncoder);
    *encoder = (CsvEncoder){
        .base = {.write = write_batch, .close = close_encoder},
        .config = config,
        .row = spec->row,
        .prefix = spec->prefix,
        .also_unsafe = dialect->escape < 0 ? '\\' : (uint8_t)dialect->escape,
    };
    encoder->null_literal =
        arena_str(&encoder->arena, str_of(config->null_literal ? config->null_literal : ""));
    memcpy(encoder->delimiter, dialect->delimiter.data, dialect->delimiter.size);
    ucs4_t delimiter;
    u8_mbtouc(&delimiter, (const uint8_t *)dialect->delimiter.data, dialect->delimiter.size);
    int special = MAX(dialect->quote, dialect->has_comments ? '#' : '\r');
    encoder->highest_unsafe = MAX(delimiter, (ucs4_t)special);
    encoder->highest_suspect = encoder->highest_unsafe < 0x80 ? encoder->highest_unsafe : UINT8_MAX;
    size_t count = spec->row->field_count;
    encoder->row_room = count * (FIELD_TEXT_MAX + encoder->null_literal.size + MAX_DELIMITER_BYTES);
    FieldStyle style = {.decimals =
                            config->scientific_decimals ? DECIMALS_STRIPPED : DECIMALS_JAVA};
    encoder->columns = ARENA_ARRAY(&encoder->arena, ColumnWriter, count);
    for (size_t i = 0; i < count; i++)
        encoder->columns[i] = column_writer(&encoder->arena, spec->row->fields[i].type, style);
    return &encoder->base;
}
