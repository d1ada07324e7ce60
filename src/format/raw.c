#include "format/raw.h"

#include "format/bad_records.h"
#include "format/charset.h"
#include "format/text_input.h"

#include <strings.h>

typedef enum { BIG_ENDIAN_ORDER, LITTLE_ENDIAN_ORDER } ByteOrder;

typedef struct {
    const char *charset;
    ByteOrder byte_order;
} RawConfig;

static const Option raw_options[] = {
    {.key = "charset",
     OPT_STRING(RawConfig, charset),
     .fallback = "UTF-8",
     .doc = "The encoding of a text column, by any name that iconv knows."},
    {.key = "endianness",
     OPT_CHOICE(RawConfig, byte_order, "big-endian", "little-endian"),
     .fallback = "big-endian",
     .doc = "The byte order of a number."},
    {0},
};

/* Java reads UTF-16 and UTF-32 as big-endian unless a mark says otherwise, and iconv does not. */
typedef struct {
    const char *name, *big_name, *little_name;
    Str big_mark, little_mark;
    bool writes_mark;
} WideCharset;

static const WideCharset WIDE_CHARSETS[] = {
    {"UTF-16", "UTF-16BE", "UTF-16LE", {"\xfe\xff", 2}, {"\xff\xfe", 2}, .writes_mark = true},
    {"UTF-32",
     "UTF-32BE",
     "UTF-32LE",
     {"\0\0\xfe\xff", 4},
     {"\xff\xfe\0\0", 4},
     .writes_mark = false},
};

/* What the decoder and the encoder both know of the one column. */
typedef struct {
    FormatSpec spec;
    RawConfig config;
    const Field *field;
    size_t fixed_size; /* Of a number or a BOOLEAN; 0 for text and bytes. */
    bool converts;     /* Text in a charset other than UTF-8. */
    const WideCharset *wide;
} RawColumn;

static RawColumn raw_column(const FormatSpec *spec) {
    RawColumn raw = {
        .spec = *spec, .config = *(const RawConfig *)spec->config, .field = spec->row->fields};
    const char *charset = raw.config.charset;
    Storage storage = type_storage(raw.field->type);
    raw.fixed_size = storage == STORAGE_STR ? 0 : storage_size(storage);
    raw.converts = type_is_text(raw.field->type) && strcasecmp(charset, "UTF-8") != 0 &&
                   strcasecmp(charset, "UTF8") != 0;
    for (size_t i = 0; i < COUNT_OF(WIDE_CHARSETS); i++)
        if (raw.converts && strcasecmp(charset, WIDE_CHARSETS[i].name) == 0)
            raw.wide = &WIDE_CHARSETS[i];
    return raw;
}

static const char *unmarked_charset(const RawColumn *raw) {
    return raw->wide ? raw->wide->big_name : raw->config.charset;
}

static void copy_number(const RawColumn *raw, char *to, const char *from) {
    size_t size = raw->fixed_size;
    bool reverses = raw->config.byte_order == BIG_ENDIAN_ORDER;
    for (size_t i = 0; i < size; i++) to[i] = from[reverses ? size - 1 - i : i];
}

typedef struct RawDecoder RawDecoder;
struct RawDecoder {
    Decoder base;
    RawColumn raw;
    const Demand *demand;
    BadRecords bad;
    /* Fills a row of the column from its bytes. A failure does not yet name its place. */
    Status (*read)(RawDecoder *decoder, Str bytes, Arena *arena, Column *column, size_t row,
                   Error *err);
    iconv_t converter, little_converter;
    Buffer converted;
    bool is_at_top, is_in_long_line, met_bad_utf8, has_warned;
};

static Status read_view(RawDecoder *decoder, Str bytes, Arena *arena, Column *column, size_t row,
                        Error *err) {
    (void)decoder, (void)arena, (void)err;
    COLUMN_VALUES(Str, column)[row] = bytes;
    return OK;
}

/* Bad bytes are kept, so that a job that only copies them is exact. */
static Status read_utf8(RawDecoder *decoder, Str bytes, Arena *arena, Column *column, size_t row,
                        Error *err) {
    decoder->met_bad_utf8 = !decoder->has_warned && !text_is_utf8(bytes);
    return read_view(decoder, bytes, arena, column, row, err);
}

static Status read_converted(RawDecoder *decoder, Str bytes, Arena *arena, Column *column,
                             size_t row, Error *err) {
    const RawColumn *raw = &decoder->raw;
    bool is_little = raw->wide && str_starts_with(bytes, raw->wide->little_mark);
    if (is_little || (raw->wide && str_starts_with(bytes, raw->wide->big_mark)))
        bytes = str_from(bytes, raw->wide->big_mark.size);
    decoder->converted.size = 0;
    if (!charset_convert(is_little ? decoder->little_converter : decoder->converter, bytes,
                         &decoder->converted)) {
        error_describe(err, ERR_DATA, NO_SPAN, "the text is not valid %s: %s", raw->config.charset,
                       str_excerpt(bytes).text);
        error_hint(err, "check '%scharset', or declare the column as BYTES", raw->spec.prefix);
        return ERR_DATA;
    }
    COLUMN_VALUES(Str, column)[row] = arena_str(arena, buffer_view(&decoder->converted));
    return OK;
}

static Status read_number(RawDecoder *decoder, Str bytes, Arena *arena, Column *column, size_t row,
                          Error *err) {
    (void)arena;
    const RawColumn *raw = &decoder->raw;
    if (bytes.size != raw->fixed_size) {
        error_describe(err, ERR_DATA, NO_SPAN,
                       "a raw %s takes %zu byte%s, and this record has %zu: %s",
                       type_name(raw->field->type).text, raw->fixed_size, plural(raw->fixed_size),
                       bytes.size, str_excerpt(bytes).text);
        error_hint(err,
                   "for a value that is written as text, declare the column as STRING and CAST it");
        return ERR_DATA;
    }
    char *slot = (char *)column->values + row * raw->fixed_size;
    copy_number(raw, slot, bytes.data);
    if (raw->field->type->kind == TYPE_BOOLEAN) *slot = *slot != 0;
    return OK;
}

static Status read_record(RawDecoder *decoder, Record record, Arena *arena, Decoded *out,
                          Error *err) {
    Column *column = out->columns;
    if (!record.bytes.data || column_is_absent(column)) return OK;
    if (decoder->read(decoder, record.bytes, arena, column, out->rows, err) != OK) {
        if (decoder->raw.spec.diverts) return bad_record(&decoder->bad, record, err);
        error_context(err, "%s", origin_place(record.origin, record.position).text);
        return ERR_DATA;
    }
    bitmap_set(column->validity, out->rows);
    if (LIKELY(!decoder->met_bad_utf8)) return OK;
    decoder->has_warned = true;
    report_warning(decoder->bad.reporter,
                   "%s: the text is not valid UTF-8, and its bytes are kept as they are: %s; set "
                   "'%scharset', or declare the column as BYTES",
                   origin_place(record.origin, record.position).text,
                   str_excerpt(record.bytes).text, decoder->raw.spec.prefix);
    return OK;
}

static void begin_rows(const RawDecoder *decoder, size_t capacity, Arena *arena, Decoded *out) {
    *out = (Decoded){.columns = ARENA_NEW(arena, Column),
                     .positions = arena_alloc(arena, capacity * sizeof(int64_t))};
    *out->columns = column_builder(arena, decoder->raw.field->type, decoder->demand, capacity);
}

static Status read_lines(RawDecoder *decoder, FileInput *in, size_t max_rows, Str *records,
                         Arena *arena, Decoded *out, Error *err) {
    if (decoder->is_at_top && decoder->read == read_utf8) {
        if (!text_input_can_begin(in)) return OK;
        TRY(text_input_begin(in, err));
    }
    decoder->is_at_top = false;
    text_input_skip_long_line(in, &decoder->is_in_long_line);
    while (out->rows < max_rows) {
        Record record = {.origin = in->origin, .position = in->line};
        if (!text_input_line(in, &record.bytes))
            return text_input_reject_long_line(in, &decoder->bad, &decoder->is_in_long_line, err);
        TRY(read_record(decoder, record, arena, out, err));
        if (records) records[out->rows] = record.bytes;
        out->positions[out->rows++] = record.position;
    }
    return OK;
}

static Status read_file(Decoder *base, FileInput *in, size_t max_rows, Arena *arena, Decoded *out,
                        Error *err) {
    RawDecoder *decoder = (RawDecoder *)base;
    max_rows = MIN(max_rows, in->bytes.size);
    begin_rows(decoder, max_rows, arena, out);
    Str *records = decoder->raw.spec.diverts ? ARENA_ARRAY(arena, Str, max_rows) : NULL;
    Status status = read_lines(decoder, in, max_rows, records, arena, out, err);
    column_resize(arena, out->columns, out->rows);
    bad_records_end_file(&decoder->bad, records, arena, out);
    return status;
}

static Status read_messages(Decoder *base, const MessageInput *in, Arena *arena, Decoded *out,
                            Error *err) {
    RawDecoder *decoder = (RawDecoder *)base;
    begin_rows(decoder, in->count, arena, out);
    Status status = OK;
    for (size_t i = 0; i < in->count && status == OK; i++) {
        status = read_record(decoder, (Record){in->origin, in->positions[i], in->messages[i]},
                             arena, out, err);
        if (status == OK) out->positions[out->rows++] = (int64_t)i;
    }
    column_resize(arena, out->columns, out->rows);
    bad_records_end_messages(&decoder->bad, in, arena, out);
    return status;
}

static void begin_file(Decoder *base, Str saved) {
    Reader fields = {.rest = saved};
    ((RawDecoder *)base)->is_at_top = !reader_int(&fields);
    ((RawDecoder *)base)->is_in_long_line = reader_int(&fields);
}

static void save_file(const Decoder *base, Buffer *out) {
    buffer_put_int(out, !((const RawDecoder *)base)->is_at_top);
    buffer_put_int(out, ((const RawDecoder *)base)->is_in_long_line);
}

static void close_decoder(Decoder *base) {
    RawDecoder *decoder = (RawDecoder *)base;
    if (decoder->raw.converts) iconv_close(decoder->converter);
    if (decoder->raw.wide) iconv_close(decoder->little_converter);
    buffer_free(&decoder->converted);
    bad_records_close(&decoder->bad);
    free(decoder);
}

static Decoder *open_decoder(const FormatSpec *spec, const Demand *demand,
                             const Reporter *reporter) {
    RawDecoder *decoder = NEW(RawDecoder);
    RawColumn raw = raw_column(spec);
    *decoder = (RawDecoder){
        .base = {begin_file, save_file, read_file, read_messages, .close = close_decoder},
        .raw = raw,
        .demand = demand_field(demand, 0),
        .bad = bad_records_open(spec, reporter, false),
        .read = raw.fixed_size ? read_number : read_view,
        .is_at_top = true,
    };
    if (type_is_text(raw.field->type)) decoder->read = raw.converts ? read_converted : read_utf8;
    if (raw.converts) decoder->converter = iconv_open("UTF-8", unmarked_charset(&raw));
    if (raw.wide) decoder->little_converter = iconv_open("UTF-8", raw.wide->little_name);
    return &decoder->base;
}

typedef struct {
    Encoder base;
    RawColumn raw;
    iconv_t converter;
} RawEncoder;

static Status write_value(const RawEncoder *encoder, const Column *column, size_t row, Buffer *out,
                          Error *err) {
    const RawColumn *raw = &encoder->raw;
    if (raw->fixed_size) {
        copy_number(raw, buffer_reserve(out, raw->fixed_size),
                    (const char *)column->values + row * raw->fixed_size);
        out->size += raw->fixed_size;
        return OK;
    }
    Str text = COLUMN_VALUES(Str, column)[row];
    if (!raw->converts) {
        buffer_add(out, text);
        return OK;
    }
    if (raw->wide && raw->wide->writes_mark && text.size) buffer_add(out, raw->wide->big_mark);
    if (charset_convert(encoder->converter, text, out)) return OK;
    error_describe(err, ERR_DATA, NO_SPAN, "column \"%s\" has a character that %s lacks: %s",
                   raw->field->name, raw->config.charset, str_excerpt(text).text);
    error_hint(err, "set '%scharset' = 'UTF-8', or replace the character in the query",
               raw->spec.prefix);
    return ERR_DATA;
}

static Status write_row(const RawEncoder *encoder, const Column *column, size_t row, Encoded out,
                        Error *err) {
    if (column_is_valid(column, row)) {
        TRY(write_value(encoder, column, row, out.bytes, err));
        if (out.ends) {
            out.ends[row] = out.bytes->size;
        } else {
            buffer_add_char(out.bytes, '\n');
        }
        return OK;
    }
    if (out.ends) {
        out.ends[row] = ENCODED_NULL;
        return OK;
    }
    error_describe(err, ERR_DATA, NO_SPAN, "column \"%s\" is NULL, which a raw file cannot hold",
                   encoder->raw.field->name);
    error_hint(err, "filter such rows out with IS NOT NULL, or give them a value with COALESCE");
    return ERR_DATA;
}

static Status write_batch(Encoder *base, const Batch *in, Encoded out, Error *err) {
    for (size_t row = 0; row < in->rows; row++) {
        size_t start = out.bytes->size;
        if (write_row((RawEncoder *)base, in->columns, row, out, err) == OK) continue;
        out.bytes->size = start;
        error_at_row(err, row);
        return ERR_DATA;
    }
    return OK;
}

static void close_encoder(Encoder *base) {
    RawEncoder *encoder = (RawEncoder *)base;
    if (encoder->raw.converts) iconv_close(encoder->converter);
    free(encoder);
}

static Encoder *open_encoder(const FormatSpec *spec) {
    RawEncoder *encoder = NEW(RawEncoder);
    *encoder = (RawEncoder){.base = {.write = write_batch, .close = close_encoder},
                            .raw = raw_column(spec)};
    if (encoder->raw.converts)
        encoder->converter = iconv_open(unmarked_charset(&encoder->raw), "UTF-8");
    return &encoder->base;
}

static Status check(Arena *arena, const FormatSpec *spec, void *config, const Properties *options,
                    Error *err) {
    if (spec->row->field_count != 1) {
        error_describe(err, ERR_SQL, options->span,
                       "the raw format takes one physical column, and table %s gives it %zu",
                       spec->table, spec->row->field_count);
        error_hint(err, "derive the others as computed columns, or use a format such as 'csv'");
        return ERR_SQL;
    }
    const Field *field = spec->row->fields;
    const Type *type = field->type;
    if (!type_is_text(type) && !type_is_binary(type) && !type_is_integer(type) &&
        !type_is_floating(type) && type->kind != TYPE_BOOLEAN) {
        error_describe(err, ERR_SQL, options->span,
                       "the raw format cannot hold the %s column \"%s\"", type_name(type).text,
                       field->name);
        error_hint(err, "it takes text, bytes, BOOLEAN, integers, FLOAT and DOUBLE");
        return ERR_SQL;
    }
    const char *charset = ((const RawConfig *)config)->charset;
    if (charset_exists(charset)) return OK;
    error_describe(err, ERR_SQL,
                   properties_span(options, arena_printf(arena, "%scharset", spec->prefix)),
                   "the character set '%s' is not known", charset);
    error_hint(err, "`iconv -l` lists the names");
    return ERR_SQL;
}

const Format raw_format = {
    .name = "raw",
    .doc = "A whole line or message as the value of one column.",
    .options = raw_options,
    .config_size = sizeof(RawConfig),
    .check = check,
    .open_decoder = open_decoder,
    .open_encoder = open_encoder,
};
