/* Each function here starts at or before the end of the input, and may look a few bytes further,
 * into the padding. One that returns a place past the end has failed, so a caller needs a single
 * comparison per value to stay in bounds and to notice a flaw.
 */
#include "format/avro/reader.h"

#include "base/utf8.h"
#include "format/avro/convert.h"
#include "format/avro/wire.h"

#include <inttypes.h>

#define ENDS_EARLY "end in the middle of a value"

/* What was found in the padding says nothing, and nor does what follows a first flaw. */
static COLD const char *flaw(AvroReader *reader, const char *at, const char *what) {
    if (!reader->flaw && at <= reader->end) reader->flaw = what;
    return reader->end + 1;
}

static COLD void misfit(AvroReader *reader, const AvroStep *step, const char *problem,
                        bool overflows) {
    size_t count = reader->misfits.count;
    if (count && reader->misfits.items[count - 1].step->column == step->column) return;
    LIST_PUSH(reader->arena, &reader->misfits, (Misfit){step, problem, overflows});
}

static ALWAYS_INLINE const char *read_long(AvroReader *reader, const char *at, int64_t *out) {
    const char *after = avro_long_read(at, out);
    if (LIKELY(after)) return after;
    return flaw(reader, at + AVRO_LONG_MAX_BYTES, "hold a number of more than 64 bits");
}

static ALWAYS_INLINE const char *read_sized(AvroReader *reader, const char *at, int64_t size,
                                            Str *out) {
    *out = (Str){at, (size_t)size};
    if (LIKELY(size >= 0 && size <= reader->end - at)) return at + size;
    return flaw(reader, at, size < 0 ? "hold a negative length" : ENDS_EARLY);
}

static ALWAYS_INLINE const char *read_counted(AvroReader *reader, const char *at, Str *out) {
    int64_t size;
    at = read_long(reader, at, &size);
    return read_sized(reader, at, size, out);
}

static const char *read_binary(AvroReader *reader, const AvroSchema *schema, const char *at,
                               Str *out) {
    if (schema->kind != AVRO_FIXED) return read_counted(reader, at, out);
    return read_sized(reader, at, (int64_t)schema->size, out);
}

#define NO_SUCH_BRANCH "choose a branch that their union lacks"

/* Of a union's branch, or an enum's symbol. */
static const char *read_index(AvroReader *reader, const AvroSchema *schema, const char *at,
                              int64_t *out) {
    at = read_long(reader, at, out);
    if (LIKELY((uint64_t)*out < schema->count)) return at;
    return flaw(reader, at,
                schema->kind == AVRO_UNION ? NO_SUCH_BRANCH
                                           : "choose a symbol that their enum lacks");
}

/* The head of a collection's next block. The count is one that the remaining bytes can back. */
static const char *read_count(AvroReader *reader, const AvroSchema *schema, const char *at,
                              size_t *out) {
    int64_t count, size;
    at = read_long(reader, at, &count);
    if (count < 0 && at <= reader->end) at = read_long(reader, at, &size);
    *out = count < 0 ? -(uint64_t)count : (uint64_t)count;
    if (at > reader->end) return at;
    if (schema->kind == AVRO_MAP || !schema->fields->schema->is_empty)
        return *out <= (size_t)(reader->end - at) ? at : flaw(reader, at, ENDS_EARLY);
    reader->empty_values += *out;
    if (reader->empty_values <= AVRO_MAX_EMPTY_VALUES) return at;
    return flaw(reader, at,
                arena_printf(reader->arena, "count more than %d items that take no space",
                             AVRO_MAX_EMPTY_VALUES));
}

static const char *skip(AvroReader *reader, const AvroSchema *schema, const char *at);

static const char *skip_collection(AvroReader *reader, const AvroSchema *schema, const char *at) {
    for (size_t count = 1; count && at <= reader->end;) {
        at = read_count(reader, schema, at, &count);
        for (size_t i = 0; i < count && at <= reader->end; i++) {
            if (schema->kind == AVRO_MAP) at = read_counted(reader, at, &(Str){0});
            if (at <= reader->end) at = skip(reader, schema->fields->schema, at);
        }
    }
    return at;
}

/* Only here can the input choose the depth: the steps go no deeper than the table's type. */
static const char *skip_nested(AvroReader *reader, const AvroSchema *schema, const char *at) {
    if (reader->depth == AVRO_MAX_DEPTH)
        return flaw(reader, at,
                    arena_printf(reader->arena, "are nested more than %d deep", AVRO_MAX_DEPTH));
    reader->depth++;
    if (schema->kind != AVRO_RECORD) at = skip_collection(reader, schema, at);
    for (size_t i = 0; schema->kind == AVRO_RECORD && i < schema->count && at <= reader->end; i++)
        at = skip(reader, schema->fields[i].schema, at);
    reader->depth--;
    return at;
}

static const char *skip(AvroReader *reader, const AvroSchema *schema, const char *at) {
    int64_t number;
    if (schema->is_empty) return at;
    switch (schema->kind) {
    case AVRO_BOOLEAN: return at + 1;
    case AVRO_INT:
    case AVRO_LONG: return read_long(reader, at, &number);
    case AVRO_FLOAT: return at + sizeof(float);
    case AVRO_DOUBLE: return at + sizeof(double);
    case AVRO_BYTES:
    case AVRO_STRING:
    case AVRO_FIXED: return read_binary(reader, schema, at, &(Str){0});
    case AVRO_ENUM: return read_index(reader, schema, at, &number);
    case AVRO_UNION:
        at = read_index(reader, schema, at, &number);
        return at <= reader->end ? skip(reader, schema->fields[number].schema, at) : at;
    default: return skip_nested(reader, schema, at);
    }
}

static void store_number(AvroReader *reader, const AvroStep *step, int64_t number, Column *column,
                         size_t row) {
    bool is_integer = type_is_integer(column->type);
    if (avro_number_store(step->schema, number, column, row) ||
        (is_integer && reader->wrap_overflow)) {
        bitmap_set(column->validity, row);
        return;
    }
    misfit(reader, step,
           arena_printf(reader->arena, "cannot hold %" PRId64 ", being %s", number,
                        type_name(column->type).text),
           is_integer);
}

static const char *read_decimal(AvroReader *reader, const AvroStep *step, const char *at,
                                Column *column, size_t row) {
    Str bytes;
    at = read_binary(reader, step->schema, at, &bytes);
    if (at > reader->end) return at;
    if (!bytes.size) return flaw(reader, at, "hold a decimal without digits");
    if (avro_decimal_read(step->schema, bytes, column->type, &COLUMN_VALUES(int128, column)[row])) {
        bitmap_set(column->validity, row);
    } else if (!reader->wrap_overflow) {
        misfit(reader, step,
               arena_printf(reader->arena, "overflows %s", type_name(column->type).text), true);
    }
    return at;
}

static const char *read_value(AvroReader *reader, const AvroStep *step, const char *at,
                              Column *column, size_t row);

static const char *read_collection(AvroReader *reader, const AvroStep *step, const char *at,
                                   Column *column, size_t row) {
    Column *children = column->children;
    size_t first = children->rows;
    for (size_t count = 1; count;) {
        at = read_count(reader, step->schema, at, &count);
        if (at > reader->end) return at;
        size_t start = children->rows;
        for (size_t c = 0; c < step->count; c++)
            column_resize(reader->arena, &children[c], start + count);
        for (size_t i = start; i < start + count; i++) {
            for (size_t c = 0; c < step->count; c++) {
                at = read_value(reader, &step->steps[c], at, &children[c], i);
                if (at > reader->end) return at;
            }
        }
    }
    Range *range = &COLUMN_VALUES(Range, column)[row];
    *range = (Range){(uint32_t)first, (uint32_t)(children->rows - first)};
    bool is_map = step->schema->kind == AVRO_MAP;
    if (!is_map || avro_settle_keys(reader->arena, children, range))
        bitmap_set(column->validity, row);
    return at;
}

static void read_default(AvroReader *reader, const AvroStep *step, Column *column, size_t row) {
    const char *end = reader->end;
    reader->end = step->fallback.data + step->fallback.size;
    read_value(reader, step->steps, step->fallback.data, column, row);
    reader->end = end;
}

static const char *read_record(AvroReader *reader, const AvroStep *step, const char *at,
                               Column *column, size_t row);

/* The steps that are too rare or too long to be worth inlining. */
static NOINLINE const char *read_other(AvroReader *reader, const AvroStep *step, const char *at,
                                       Column *column, size_t row) {
    int64_t number;
    if (at > reader->end) return at;
    switch (step->kind) {
    case STEP_NUMBER:
        at = read_long(reader, at, &number);
        store_number(reader, step, number, column, row);
        return at;
    case STEP_BYTES:
        at = read_binary(reader, step->schema, at, &COLUMN_VALUES(Str, column)[row]);
        break;
    case STEP_ENUM:
        at = read_index(reader, step->schema, at, &number);
        if (at <= reader->end) COLUMN_VALUES(Str, column)[row] = step->symbols[number];
        break;
    case STEP_DECIMAL: return read_decimal(reader, step, at, column, row);
    case STEP_RECORD: return read_record(reader, step, at, column, row);
    case STEP_COLLECTION: return read_collection(reader, step, at, column, row);
    case STEP_UNION:
        at = read_index(reader, step->schema, at, &number);
        return at <= reader->end ? read_value(reader, &step->steps[number], at, column, row) : at;
    case STEP_DEFAULT: read_default(reader, step, column, row); return at;
    case STEP_MISFIT: misfit(reader, step, step->problem, false); __attribute__((fallthrough));
    default: return skip(reader, step->schema, at);
    }
    if (at <= reader->end) bitmap_set(column->validity, row);
    return at;
}

static ALWAYS_INLINE const char *read_inline(AvroReader *reader, const AvroStep *step,
                                             const char *at, Column *column, size_t row) {
    if (step->is_optional) {
        uint8_t branch = (uint8_t)*at++;
        if (branch == step->null_byte) return at;
        if (UNLIKELY(branch != (step->null_byte ^ 2))) return flaw(reader, at, NO_SUCH_BRANCH);
    }
    int64_t number;
    float narrow;
    Str text;
    switch (step->kind) {
    case STEP_SKIP_NUMBER: return read_long(reader, at, &number);
    case STEP_SKIP_BYTES: return read_counted(reader, at, &text);
    case STEP_BOOLEAN:
        if (UNLIKELY((uint8_t)*at > 1)) return flaw(reader, at + 1, "hold a boolean above 1");
        COLUMN_VALUES(char, column)[row] = *at++;
        break;
    case STEP_INT32:
        at = read_long(reader, at, &number);
        COLUMN_VALUES(int32_t, column)[row] = (int32_t)number;
        if (LIKELY(number == (int32_t)number)) break;
        store_number(reader, step, number, column, row);
        return at;
    case STEP_INT64: at = read_long(reader, at, &COLUMN_VALUES(int64_t, column)[row]); break;
    case STEP_FLOAT:
        memcpy(&COLUMN_VALUES(float, column)[row], at, sizeof(float));
        at += sizeof(float);
        break;
    case STEP_DOUBLE:
        memcpy(&COLUMN_VALUES(double, column)[row], at, sizeof(double));
        at += sizeof(double);
        break;
    case STEP_FLOAT_AS_DOUBLE:
        memcpy(&narrow, at, sizeof narrow);
        COLUMN_VALUES(double, column)[row] = narrow;
        at += sizeof narrow;
        break;
    case STEP_TEXT:
        at = read_counted(reader, at, &text);
        if (UNLIKELY(at > reader->end)) return at;
        COLUMN_VALUES(Str, column)[row] = text;
        if (LIKELY(text_is_utf8(text))) break;
        misfit(reader, step, "is not valid UTF-8", false);
        return at;
    default: return read_other(reader, step, at, column, row);
    }
    bitmap_set(column->validity, row);
    return at;
}

static const char *read_value(AvroReader *reader, const AvroStep *step, const char *at,
                              Column *column, size_t row) {
    return read_inline(reader, step, at, column, row);
}

static const char *read_record(AvroReader *reader, const AvroStep *step, const char *at,
                               Column *column, size_t row) {
    const char *end = reader->end;
    Column *children = column->children;
    for (const AvroStep *own = step->steps, *last = own + step->count; own < last; own++) {
        at = read_inline(reader, own, at, &children[own->field], row);
        if (UNLIKELY(at > end)) return at;
    }
    bitmap_set(column->validity, row);
    return at;
}

const char *avro_read(AvroReader *reader, const AvroStep *step, Str bytes, Column *column,
                      size_t row) {
    reader->end = bytes.data + bytes.size;
    reader->flaw = NULL;
    reader->misfits.count = reader->empty_values = 0;
    const char *at = step->kind == STEP_RECORD && !step->is_optional
                         ? read_record(reader, step, bytes.data, column, row)
                         : read_value(reader, step, bytes.data, column, row);
    if (LIKELY(at <= reader->end)) return at;
    if (!reader->flaw) reader->flaw = ENDS_EARLY;
    return NULL;
}
