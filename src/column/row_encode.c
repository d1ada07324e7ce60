/* row_encode.c: columns to rows. */
#include "column/row_codec.h"

#include <math.h>

enum { COPY_BYTES = 16, LONG_COPY_BYTES = READ_PADDING };

static size_t fixed_size(const Type *type) {
    Storage storage = type_storage(type);
    return storage < STORAGE_STR ? storage_size(storage) : 0;
}

RowCodec row_codec(Arena *arena, const Type *const *types, size_t count, bool nullable) {
    RowField *fields = ARENA_ARRAY(arena, RowField, count);
    RowCodec codec = {.fields = fields, .field_count = count, .nullable = nullable};
    for (size_t i = 0; i < count; i++) codec.varying_count += !fixed_size(types[i]);
    codec.nulls_offset = codec.varying_count ? sizeof(uint32_t) : 0;
    codec.head_size = codec.nulls_offset + (nullable ? (count + 7) / 8 : 0);
    for (size_t i = 0; i < count; i++) {
        fields[i] = (RowField){types[i], fixed_size(types[i]), codec.head_size};
        codec.head_size += fields[i].size;
    }
    return codec;
}

/* Checkpoints hold these words, so they do not follow the way that messages spell types. */
static void write_type_layout(Buffer *out, const Type *type) {
    static const char *const NAMES[] = {
        [STORAGE_I8] = "int8",    [STORAGE_I16] = "int16",   [STORAGE_I32] = "int32",
        [STORAGE_I64] = "int64",  [STORAGE_I128] = "int128", [STORAGE_F32] = "float",
        [STORAGE_F64] = "double", [STORAGE_STR] = "string",  [STORAGE_RANGE] = "list",
        [STORAGE_ROW] = "row",
    };
    buffer_add_cstr(out, NAMES[type_storage(type)]);
    if (type->kind == TYPE_DECIMAL) buffer_printf(out, " of scale %d", type->scale);
    for (size_t i = 0; i < type->field_count; i++) {
        buffer_add_cstr(out, i ? ", " : "<");
        write_type_layout(out, type->fields[i].type);
    }
    if (type->field_count) buffer_add_char(out, '>');
}

void row_codec_write_layout(Buffer *out, const RowCodec *codec) {
    buffer_add_cstr(out, " (");
    for (size_t i = 0; i < codec->field_count; i++) {
        if (i) buffer_add_cstr(out, ", ");
        write_type_layout(out, codec->fields[i].type);
    }
    buffer_add_char(out, ')');
}

static ALWAYS_INLINE void put_fixed(char *at, const void *values, size_t row, Storage storage,
                                    size_t size) {
    if (storage == STORAGE_F32 && isnan(((const float *)values)[row])) {
        memcpy(at, &(float){NAN}, sizeof(float));
    } else if (storage == STORAGE_F64 && isnan(((const double *)values)[row])) {
        memcpy(at, &(double){NAN}, sizeof(double));
    } else {
        memcpy(at, (const char *)values + row * size, size);
    }
}

static char *put_count(char *at, size_t count) {
    memcpy(at, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
    return at + sizeof(uint32_t);
}

/* May write up to LONG_COPY_BYTES too many. */
static ALWAYS_INLINE char *put_bytes(char *at, Str text) {
    if (LIKELY(text.size <= COPY_BYTES)) {
        memcpy(at, text.data, COPY_BYTES);
    } else if (text.size <= LONG_COPY_BYTES) {
        memcpy(at, text.data, LONG_COPY_BYTES);
    } else {
        memcpy(at, text.data, text.size);
    }
    return at + text.size;
}

static bool has_value(const Column *column, size_t row) {
    return !column_is_absent(column) && column_is_valid(column, row);
}

/* At least what put_nested writes. */
static size_t nested_bound(const Column *column, size_t row) {
    size_t size = 1 + sizeof(uint32_t);
    if (!has_value(column, row)) return size;
    if (type_storage(column->type) == STORAGE_STR)
        return size + COLUMN_VALUES(Str, column)[row].size;
    if (!type_is_nested(column->type)) return size + fixed_size(column->type);
    Range rows = column_child_rows(column, row);
    for (size_t k = 0; k < rows.count; k++)
        for (size_t i = 0; i < column->type->field_count; i++)
            size += nested_bound(&column->children[i], rows.start + k);
    return size;
}

static char *put_nested(char *at, const Column *column, size_t row) {
    bool valid = has_value(column, row);
    *at++ = (char)valid;
    if (!valid) return at;
    Storage storage = type_storage(column->type);
    if (storage == STORAGE_STR) {
        Str text = COLUMN_VALUES(Str, column)[row];
        return put_bytes(put_count(at, text.size), text);
    }
    if (!type_is_nested(column->type)) {
        put_fixed(at, column->values, row, storage, storage_size(storage));
        return at + storage_size(storage);
    }
    Range rows = column_child_rows(column, row);
    if (storage == STORAGE_RANGE) at = put_count(at, rows.count);
    for (size_t k = 0; k < rows.count; k++)
        for (size_t i = 0; i < column->type->field_count; i++)
            at = put_nested(at, &column->children[i], rows.start + k);
    return at;
}

static size_t varying_bound(const Column *column, Selection selection) {
    size_t size = selection.count * sizeof(uint32_t);
    if (type_is_nested(column->type)) {
        for (size_t i = 0; i < selection.count; i++)
            size += nested_bound(column, selection.rows[i]);
        return size;
    }
    const Str *texts = column->values;
    for (size_t i = 0; i < selection.count; i++)
        if (column_is_valid(column, selection.rows[i])) size += texts[selection.rows[i]].size;
    return size;
}

/* Lays the rows out, with the fields that vary in place and zeros for all else. */
static ALWAYS_INLINE void put_varying(char *at, size_t head_size, const Column *columns,
                                      size_t column_count, bool only_strings, Selection selection,
                                      Str *restrict rows) {
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = selection.rows[i];
        char *start = at;
        memset(at, 0, COPY_BYTES);
        if (UNLIKELY(head_size > COPY_BYTES)) memset(at, 0, head_size);
        at += head_size;
        for (size_t k = 0; k < column_count; k++) {
            const Column *column = &columns[k];
            if (!only_strings && type_is_nested(column->type)) {
                at = put_nested(at, column, row);
            } else if (column_is_valid(column, row)) {
                Str text = COLUMN_VALUES(Str, column)[row];
                at = put_bytes(k + 1 < column_count ? put_count(at, text.size) : at, text);
            }
        }
        memset(at, 0, ROW_WORD);
        put_count(start, (size_t)(at - start));
        rows[i] = (Str){start, row_padded((size_t)(at - start))};
        at = start + rows[i].size;
    }
}

static void lay_out_varying(Arena *arena, const RowCodec *codec, const Column *columns,
                            Selection selection, Str *rows) {
    Column *varying = ARENA_ARRAY(arena, Column, codec->varying_count);
    size_t bound = selection.count * (codec->head_size + ROW_WORD) + LONG_COPY_BYTES;
    for (size_t i = 0, count = 0; i < codec->field_count; i++) {
        if (codec->fields[i].size) continue;
        varying[count++] = columns[i];
        bound += varying_bound(&columns[i], selection);
    }
    char *bytes = arena_alloc(arena, bound);
    /* One string is by far the most common key, and gets a loop of its own. */
    Column only = varying[0];
    if (codec->varying_count == 1 && !type_is_nested(only.type)) {
        put_varying(bytes, codec->head_size, &only, 1, true, selection, rows);
    } else {
        put_varying(bytes, codec->head_size, varying, codec->varying_count, false, selection, rows);
    }
}

static void lay_out_fixed(Arena *arena, size_t size, size_t count, Str *rows) {
    char *bytes = arena_zeroed(arena, count * size);
    for (size_t i = 0; i < count; i++) rows[i] = (Str){bytes + i * size, size};
}

static ALWAYS_INLINE void put_column(const Str *restrict rows, size_t offset, Column column,
                                     Selection selection, Storage storage, size_t size) {
    for (size_t i = 0; i < selection.count; i++)
        if (column_is_valid(&column, selection.rows[i]))
            put_fixed((char *)rows[i].data + offset, column.values, selection.rows[i], storage,
                      size);
}

static void put_fixed_field(const Str *rows, size_t offset, Column column, Selection selection) {
    switch (type_storage(column.type)) {
    case STORAGE_I8: put_column(rows, offset, column, selection, STORAGE_I8, 1); break;
    case STORAGE_I16: put_column(rows, offset, column, selection, STORAGE_I16, 2); break;
    case STORAGE_I32: put_column(rows, offset, column, selection, STORAGE_I32, 4); break;
    case STORAGE_I64: put_column(rows, offset, column, selection, STORAGE_I64, 8); break;
    case STORAGE_I128: put_column(rows, offset, column, selection, STORAGE_I128, 16); break;
    case STORAGE_F32: put_column(rows, offset, column, selection, STORAGE_F32, 4); break;
    case STORAGE_F64: put_column(rows, offset, column, selection, STORAGE_F64, 8); break;
    default: break;
    }
}

static void put_nulls(const Str *rows, size_t bit, const Column *column, Selection selection) {
    if (bitmap_all(column->validity, column->rows)) return;
    for (size_t i = 0; i < selection.count; i++)
        ((uint8_t *)rows[i].data)[bit / 8] |= !column_is_valid(column, selection.rows[i])
                                              << bit % 8;
}

const Str *row_encode(Arena *arena, const RowCodec *codec, const Column *columns,
                      Selection selection) {
    Str *rows = arena_alloc(arena, selection.count * sizeof *rows);
    if (codec->varying_count) {
        lay_out_varying(arena, codec, columns, selection, rows);
    } else {
        lay_out_fixed(arena, row_padded(codec->head_size), selection.count, rows);
    }
    for (size_t i = 0; i < codec->field_count; i++) {
        put_fixed_field(rows, codec->fields[i].offset, columns[i], selection);
        if (codec->nullable) put_nulls(rows, codec->nulls_offset * 8 + i, &columns[i], selection);
    }
    return rows;
}
