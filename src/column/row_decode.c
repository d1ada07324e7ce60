/* row_decode.c: rows to columns. */
#include "column/row_codec.h"

static uint32_t take_count(const char **at) {
    uint32_t count;
    memcpy(&count, *at, sizeof count);
    *at += sizeof count;
    return count;
}

static Str take_string(const char **at) {
    size_t size = take_count(at);
    *at += size;
    return (Str){*at - size, size};
}

/* Fills a row that the column, a builder, already counts. */
static void take_nested(Arena *arena, const char **at, Column *column, size_t row) {
    if (!*(*at)++) return;
    bitmap_set(column->validity, row);
    Storage storage = type_storage(column->type);
    Range rows = {row, 1};
    if (storage == STORAGE_STR) {
        COLUMN_VALUES(Str, column)[row] = take_string(at);
    } else if (storage == STORAGE_RANGE) {
        rows = (Range){column->children[0].rows, take_count(at)};
        COLUMN_VALUES(Range, column)[row] = rows;
        for (size_t i = 0; i < column->type->field_count; i++)
            column_resize(arena, &column->children[i], rows.start + rows.count);
    } else if (storage != STORAGE_ROW) {
        size_t size = storage_size(storage);
        memcpy((char *)column->values + row * size, *at, size);
        *at += size;
    }
    for (size_t k = 0; k < rows.count; k++)
        for (size_t i = 0; i < column->type->field_count; i++)
            take_nested(arena, at, &column->children[i], rows.start + k);
}

/* Of 64 fields from the one at `offset`, those that are NULL in some row. */
static uint64_t fields_with_nulls(size_t offset, const char *const *rows, size_t count) {
    uint64_t fields = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, rows[i] + offset, sizeof bits);
        fields |= bits;
    }
    return fields;
}

static uint64_t *take_validity(Arena *arena, size_t bit, const char *const *rows, size_t count) {
    uint64_t *validity = bitmap_make(arena, count, false);
    for (size_t i = 0; i < count; i++)
        validity[i / 64] |= (uint64_t)(~(uint8_t)rows[i][bit / 8] >> bit % 8 & 1) << i % 64;
    return validity;
}

static ALWAYS_INLINE void take_values(const Column *column, const char *const *rows, size_t offset,
                                      size_t size) {
    char *restrict values = column->values;
    for (size_t i = 0, count = column->rows; i < count; i++)
        memcpy(values + i * size, rows[i] + offset, size);
}

static void take_fixed(const Column *column, const char *const *rows, const RowField *field) {
    switch (field->size) {
    case 4: take_values(column, rows, field->offset, 4); break;
    case 8: take_values(column, rows, field->offset, 8); break;
    default: take_values(column, rows, field->offset, field->size);
    }
}

Column *row_decode(Arena *arena, const RowCodec *codec, const char *const *rows, size_t count) {
    Column *columns = ARENA_ARRAY(arena, Column, codec->field_count);
    size_t varying_left = codec->varying_count;
    const char **next = arena_alloc(arena, count * sizeof *next); /* Each row's next such field. */
    for (size_t i = 0; varying_left && i < count; i++) next[i] = rows[i] + codec->head_size;

    uint64_t with_nulls = 0;
    for (size_t k = 0; k < codec->field_count; k++) {
        if (codec->nullable && k % 64 == 0)
            with_nulls = fields_with_nulls(codec->nulls_offset + k / 8, rows, count);
        const RowField *field = &codec->fields[k];
        Column *column = &columns[k];
        varying_left -= !field->size;
        if (type_is_nested(field->type)) {
            *column = column_nulls(arena, field->type, count);
            for (size_t i = 0; i < count; i++) take_nested(arena, &next[i], column, i);
            continue;
        }
        *column = column_flat(arena, field->type, count);
        if (with_nulls >> k % 64 & 1)
            column->validity = take_validity(arena, codec->nulls_offset * 8 + k, rows, count);
        Str *texts = column->values;
        if (field->size) {
            take_fixed(column, rows, field);
        } else if (varying_left) {
            FOR_EACH_VALID (i, column) texts[i] = take_string(&next[i]);
        } else {
            FOR_EACH_VALID (i, column)
                texts[i] = (Str){next[i], rows[i] + row_content_size(codec, rows[i]) - next[i]};
        }
    }
    return columns;
}
