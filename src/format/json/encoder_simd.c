/* The encoder: a tree of writers, picked once, with the text of each key ready to copy. The numbers
 * and times of the outermost row are written ahead, by column. */
#include "base/json_escape.h"
#include "format/cells.h"
#include "format/json/config.h"

#include <math.h>

typedef struct JsonEncoder JsonEncoder;
typedef struct Writer Writer;

/* Writes a value that is not NULL at `at`, where VALUE_ROOM bytes are free, and returns its end. */
typedef char *Write(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                    size_t row);

/* Any value of bounded size, with its quotes and the punctuation that may follow. */
enum { VALUE_ROOM = FIELD_TEXT_MAX + 8 };

struct Writer {
    Write *write;
    const Str *cells; /* Of a column of the batch, from the encoder's first_row; or NULL. */
    Str key;          /* Of a ROW's field: ,"name": */
    Writer *children;
    size_t child_count;
    FieldWriter text;
};

struct JsonEncoder {
    Encoder base;
    FormatSpec spec;
    JsonConfig config;
    Str null_key;
    Writer root;
    Buffer *out; /* Its size lags behind the writers' cursor. */
    const char *limit;
    size_t first_row;
    bool met_null_key;
    Arena arena, scratch;
};

/* Takes the cursor up again after the buffer was used directly. */
static char *resume(JsonEncoder *encoder, size_t room) {
    char *at = buffer_reserve(encoder->out, room);
    encoder->limit = encoder->out->data + encoder->out->capacity;
    return at;
}

static ALWAYS_INLINE char *make_room(JsonEncoder *encoder, char *at, size_t room) {
    if (LIKELY((size_t)(encoder->limit - at) >= room)) return at;
    buffer_commit(encoder->out, at);
    return resume(encoder, room);
}

static ALWAYS_INLINE char *write_value(JsonEncoder *encoder, Writer *writer, char *at,
                                       const Column *column, size_t row) {
    if (LIKELY(column_is_valid(column, row)))
        return writer->write(encoder, writer, at, column, row);
    return mempcpy(at, "null", 4);
}

static NOINLINE char *write_escaped(JsonEncoder *encoder, char *at, Str text) {
    buffer_commit(encoder->out, at);
    SIMD_NAME(json_escape)(encoder->out, text, true);
    return resume(encoder, VALUE_ROOM);
}

/* Copies first and asks afterwards, 64 bytes at a time: most strings need nothing more. */
static ALWAYS_INLINE char *write_quoted(JsonEncoder *encoder, char *at, Str text) {
    at = make_room(encoder, at, text.size + VALUE_ROOM);
    *at++ = '"';
    for (size_t done = 0;; done += 2 * SIMD_BYTES) {
        uint64_t unusual = 0;
        for (size_t half = 0; half < 2 * SIMD_BYTES; half += SIMD_BYTES) {
            SimdBlock block = simd_load(text.data + done + half);
            simd_store(at + done + half, block);
            unusual |= (uint64_t)(json_ascii_to_escape(block) | simd_mask(block)) << half;
        }
        size_t left = text.size - done;
        size_t plain = unusual ? (size_t)__builtin_ctzll(unusual) : 2 * SIMD_BYTES;
        if (plain >= left) {
            at += text.size;
            break;
        }
        if (UNLIKELY(unusual)) {
            at = write_escaped(encoder, at + done + plain, str_from(text, done + plain));
            break;
        }
    }
    *at = '"';
    return at + 1;
}

static char *write_string(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                          size_t row) {
    (void)writer;
    return write_quoted(encoder, at, COLUMN_VALUES(Str, column)[row]);
}

static char *write_bytes(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                         size_t row) {
    (void)writer;
    Str bytes = COLUMN_VALUES(Str, column)[row];
    at = make_room(encoder, at, base64_size(bytes.size) + VALUE_ROOM);
    *at = '"';
    at = base64_write(at + 1, bytes);
    *at = '"';
    return at + 1;
}

static char *write_bigint(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                          size_t row) {
    (void)encoder, (void)writer;
    return int_write(at, COLUMN_VALUES(int64_t, column)[row]);
}

static char *write_bare(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                        size_t row) {
    (void)encoder;
    return writer->text.write(&writer->text, at, column, row);
}

static char *write_in_quotes(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                             size_t row) {
    *at = '"';
    at = write_bare(encoder, writer, at + 1, column, row);
    *at = '"';
    return at + 1;
}

/* JSON has no number for NaN or an infinity. */
static char *write_floating(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                            size_t row) {
    double value = column->type->kind == TYPE_FLOAT ? COLUMN_VALUES(float, column)[row]
                                                    : COLUMN_VALUES(double, column)[row];
    return (isfinite(value) ? write_bare : write_in_quotes)(encoder, writer, at, column, row);
}

/* Each member is written with a comma in front, and the first comma then becomes the opener. The
 * buffer may have moved since `start`, which is therefore an offset. */
static ALWAYS_INLINE char *close_container(JsonEncoder *encoder, size_t start, char *at,
                                           const char brackets[2]) {
    at = make_room(encoder, at, VALUE_ROOM);
    char *opener = encoder->out->data + start;
    at += at == opener;
    *opener = brackets[0];
    *at = brackets[1];
    return at + 1;
}

static size_t offset_of(const JsonEncoder *encoder, const char *at) {
    return (size_t)(at - encoder->out->data);
}

/* As write_value, with the usual cases inline. */
static ALWAYS_INLINE char *write_field(JsonEncoder *encoder, Writer *field, char *at,
                                       const Column *column, size_t row) {
    Write *write = field->write;
    if (UNLIKELY(!column_is_valid(column, row))) return mempcpy(at, "null", 4);
    if (write == write_string) return write_quoted(encoder, at, COLUMN_VALUES(Str, column)[row]);
    if (!field->cells) return write(encoder, field, at, column, row);
    Str cell = field->cells[row - encoder->first_row];
    if (write != write_in_quotes && (write != write_floating || is_digit(cell.data[cell.size - 1])))
        return cell_copy(at, cell);
    *at = '"';
    at = cell_copy(at + 1, cell);
    *at = '"';
    return at + 1;
}

static ALWAYS_INLINE char *write_fields(JsonEncoder *encoder, Writer *writer, char *at,
                                        const Column *column, size_t row) {
    size_t start = offset_of(encoder, at);
    bool ignores_nulls = encoder->config.ignore_null_fields;
    for (Writer *field = writer->children, *end = field + writer->child_count; field < end;
         field++, column++) {
        if (UNLIKELY(ignores_nulls) && !column_is_valid(column, row)) continue;
        Str key = field->key;
        at = make_room(encoder, at, key.size + VALUE_ROOM);
        at = write_field(encoder, field, cell_copy(at, key), column, row);
    }
    return close_container(encoder, start, at, "{}");
}

static char *write_row(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                       size_t row) {
    return write_fields(encoder, writer, at, column->children, row);
}

static ALWAYS_INLINE char *write_separator(JsonEncoder *encoder, char *at, char separator) {
    at = make_room(encoder, at, 1 + VALUE_ROOM);
    *at = separator;
    return at + 1;
}

static char *write_array(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                         size_t row) {
    size_t start = offset_of(encoder, at);
    Range range = COLUMN_VALUES(Range, column)[row];
    for (size_t i = range.start; i < range.start + range.count; i++)
        at = write_value(encoder, writer->children, write_separator(encoder, at, ','),
                         column->children, i);
    return close_container(encoder, start, at, "[]");
}

static char *write_map(JsonEncoder *encoder, Writer *writer, char *at, const Column *column,
                       size_t row) {
    size_t start = offset_of(encoder, at);
    Range range = COLUMN_VALUES(Range, column)[row];
    const Column *keys = &column->children[0];
    for (size_t i = range.start; i < range.start + range.count; i++) {
        bool has_key = column_is_valid(keys, i);
        if (!has_key && encoder->config.null_key_mode != NULL_KEY_LITERAL) {
            encoder->met_null_key |= encoder->config.null_key_mode == NULL_KEY_FAIL;
            continue;
        }
        Str key = has_key ? COLUMN_VALUES(Str, keys)[i] : encoder->null_key;
        at = write_quoted(encoder, write_separator(encoder, at, ','), key);
        at = write_value(encoder, &writer->children[1], write_separator(encoder, at, ':'),
                         &column->children[1], i);
    }
    return close_container(encoder, start, at, "{}");
}

static COLD Status refuse_null_key(JsonEncoder *encoder, size_t row, Error *err) {
    encoder->met_null_key = false;
    error_describe(err, ERR_DATA, NO_SPAN,
                   "a map for table %s has a NULL key, which JSON cannot hold",
                   encoder->spec.table);
    error_hint(err, "set '%smap-null-key.mode' to 'DROP' or 'LITERAL'", encoder->spec.prefix);
    error_at_row(err, row);
    return ERR_DATA;
}

static char *write_text(JsonEncoder *encoder, char *at, Str text) {
    return mempcpy(make_room(encoder, at, text.size + VALUE_ROOM), text.data, text.size);
}

static NOINLINE char *write_wrapped(JsonEncoder *encoder, char *at, const Batch *in, size_t row) {
    JsonWrapper wrapper = encoder->config.wrappers[change_retracts(batch_change(in, row))];
    at = write_text(encoder, at, wrapper.opening);
    at = write_fields(encoder, &encoder->root, at, in->columns, row);
    return write_text(encoder, at, wrapper.closing);
}

static void write_cells(JsonEncoder *encoder, const Batch *in, Range rows) {
    arena_reset(&encoder->scratch);
    encoder->first_row = rows.start;
    for (size_t i = 0; i < encoder->root.child_count; i++) {
        Writer *field = &encoder->root.children[i];
        if (!field->text.write) continue;
        field->cells =
            SIMD_NAME(cells_write)(&field->text, &in->columns[i], rows, &encoder->scratch);
    }
}

static Status write_rows(JsonEncoder *encoder, const Batch *in, Range rows, Encoded out,
                         Error *err) {
    write_cells(encoder, in, rows);
    char *at = resume(encoder, VALUE_ROOM);
    for (size_t row = rows.start; row < rows.start + rows.count; row++) {
        size_t start = offset_of(encoder, at);
        at = encoder->config.wrappers ? write_wrapped(encoder, at, in, row)
                                      : write_fields(encoder, &encoder->root, at, in->columns, row);
        if (UNLIKELY(encoder->met_null_key)) {
            out.bytes->size = start;
            return refuse_null_key(encoder, row, err);
        }
        if (out.ends) {
            out.ends[row] = offset_of(encoder, at);
        } else {
            *at++ = '\n';
        }
    }
    buffer_commit(out.bytes, at);
    return OK;
}

static Status write_batch(Encoder *base, const Batch *in, Encoded out, Error *err) {
    JsonEncoder *encoder = (JsonEncoder *)base;
    encoder->out = out.bytes;
    const size_t step = cells_rows_at_once(encoder->root.child_count);
    for (size_t row = 0; row < in->rows; row += step)
        TRY(write_rows(encoder, in, (Range){row, MIN(step, in->rows - row)}, out, err));
    return OK;
}

static Write *pick_write(const Type *type) {
    if (type_is_text(type)) return write_string;
    if (type_is_binary(type)) return write_bytes;
    if (type_is_floating(type)) return write_floating;
    if (type_is_timestamp(type)) return write_in_quotes;
    switch (type->kind) {
    case TYPE_BIGINT: return write_bigint;
    case TYPE_DATE:
    case TYPE_TIME: return write_in_quotes;
    case TYPE_ARRAY: return write_array;
    case TYPE_MAP:
    case TYPE_MULTISET: return write_map;
    case TYPE_ROW: return write_row;
    default: return write_bare;
    }
}

static Str key_text(Arena *arena, const char *name) {
    Buffer text = {0};
    buffer_add(&text, STR(",\""));
    json_escape(&text, arena_str(arena, str_of(name)), true);
    buffer_add(&text, STR("\":"));
    Str key = arena_str(arena, buffer_view(&text));
    buffer_free(&text);
    return key;
}

static Writer build_writer(Arena *arena, const Type *type, FieldStyle style) {
    Writer writer = {
        .write = pick_write(type),
        .children = ARENA_ARRAY(arena, Writer, type->field_count),
        .child_count = type->field_count,
        .text = field_writer(type, style),
    };
    for (size_t i = 0; i < type->field_count; i++) {
        writer.children[i] = build_writer(arena, type->fields[i].type, style);
        if (type->kind == TYPE_ROW) writer.children[i].key = key_text(arena, type->fields[i].name);
    }
    return writer;
}

static void close_encoder(Encoder *base) {
    JsonEncoder *encoder = (JsonEncoder *)base;
    arena_free(&encoder->scratch);
    arena_free(&encoder->arena);
    free(encoder);
}

Encoder *SIMD_NAME(json_build_encoder)(const FormatSpec *spec) {
    const JsonConfig *config = spec->config;
    JsonEncoder *encoder = NEW(JsonEncoder);
    *encoder = (JsonEncoder){
        .base = {.write = write_batch, .close = close_encoder}, .spec = *spec, .config = *config};
    FieldStyle style = {
        .iso_timestamps = config->timestamp_standard == TIMESTAMPS_ISO_8601,
        .decimals = config->plain_decimals ? DECIMALS_PLAIN : DECIMALS_STRIPPED,
    };
    encoder->null_key = arena_str(&encoder->arena, str_of(config->null_key_literal));
    encoder->root = build_writer(&encoder->arena, spec->row, style);
    return &encoder->base;
}
