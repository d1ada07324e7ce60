/* sort_key.c: each field is appended to every row's key as bytes, which then become words.
 *
 * A value starts with a byte that is neither of the two that stand for NULL. Descending order
 * inverts a value's bytes.
 */
#include "column/sort_key.h"

#include "base/simd.h"
#include "column/row_codec.h"

#include <endian.h>
#include <math.h>

enum {
    NULL_FIRST = 0x00,
    NULL_LAST = 0xff,
    END_OF_LIST = 0x01,
    HAS_VALUE = 0x02,
    ZERO = 0x80, /* An integer's first byte lies above or below this, by its sign and length. */
    WORD = sizeof(uint64_t),
    NUMBER_BOUND = 1 + sizeof(int128),
};

/* Writes the low `size` bytes, highest first, and scribbles on the rest of a word. */
static ALWAYS_INLINE uint8_t *put_low_bytes(uint8_t *at, uint64_t value, size_t size) {
    uint64_t bytes = htobe64(value << ((WORD - size) * 8 % 64));
    memcpy(at, &bytes, WORD);
    return at + size;
}

static ALWAYS_INLINE size_t significant_bytes(uint64_t value) {
    return value ? WORD - (size_t)__builtin_clzll(value) / 8 : 0;
}

static ALWAYS_INLINE uint8_t *put_int64(uint8_t *at, int64_t value) {
    uint64_t sign = (uint64_t)(value >> 63);
    size_t size = significant_bytes((uint64_t)value ^ sign);
    *at = (uint8_t)((ZERO + size) ^ sign);
    return put_low_bytes(at + 1, (uint64_t)value, size);
}

static uint8_t *put_int128(uint8_t *at, int128 value) {
    uint64_t sign = (uint64_t)(value >> 127), high = (uint64_t)(value >> 64);
    if (value == (int64_t)value) return put_int64(at, (int64_t)value);
    size_t high_size = significant_bytes(high ^ sign);
    *at = (uint8_t)((ZERO + WORD + high_size) ^ sign);
    return put_low_bytes(put_low_bytes(at + 1, high, high_size), (uint64_t)value, WORD);
}

/* An integer that orders as the number does. */
static ALWAYS_INLINE int64_t float_rank(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (isnan(value)) return INT64_MAX;
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static void invert(uint8_t *from, const uint8_t *end) {
    for (; from < end; from++) *from = (uint8_t) ~*from;
}

/* Returns whether a byte is zero. May write up to SIMD_BYTES too many. */
static ALWAYS_INLINE bool copy_finding_zero(uint8_t *to, Str text) {
    for (size_t done = 0;; done += SIMD_BYTES) {
        SimdBlock block = simd_load(text.data + done);
        simd_store(to + done, block);
        uint64_t zeros = simd_mask(simd_equal(block, 0));
        if (text.size - done <= SIMD_BYTES)
            return zeros & ((UINT64_C(1) << (text.size - done)) - 1);
        if (zeros) return true;
    }
}

/* Two zero bytes end a string, so one inside it is followed by a 1. */
static uint8_t *put_string(uint8_t *at, Str text) {
    *at++ = HAS_VALUE;
    if (LIKELY(!copy_finding_zero(at, text))) return mempcpy(at + text.size, "\0", 2);
    for (const char *zero; (zero = memchr(text.data, 0, text.size));) {
        at = mempcpy(at, text.data, (size_t)(zero - text.data) + 1);
        *at++ = 1;
        text = str_from(text, (size_t)(zero - text.data) + 1);
    }
    return mempcpy(mempcpy(at, text.data, text.size), "\0", 2);
}

static ALWAYS_INLINE int64_t narrow_value(const void *values, size_t row, Storage storage) {
    switch (storage) {
    case STORAGE_I8: return ((const int8_t *)values)[row];
    case STORAGE_I16: return ((const int16_t *)values)[row];
    case STORAGE_I32: return ((const int32_t *)values)[row];
    case STORAGE_F32: return float_rank(((const float *)values)[row]);
    case STORAGE_F64: return float_rank(((const double *)values)[row]);
    default: return ((const int64_t *)values)[row];
    }
}

static uint8_t *put_nested(uint8_t *at, const Column *column, size_t row);

/* Of a row that is not NULL. */
static ALWAYS_INLINE uint8_t *put_value(uint8_t *at, const Column *column, size_t row,
                                        Storage storage, bool descending) {
    uint8_t *end;
    if (storage == STORAGE_I128) {
        int128 value = COLUMN_VALUES(int128, column)[row];
        return put_int128(at, descending ? ~value : value);
    }
    if (storage == STORAGE_STR) {
        end = put_string(at, COLUMN_VALUES(Str, column)[row]);
    } else if (storage == STORAGE_RANGE || storage == STORAGE_ROW) {
        end = put_nested(at, column, row);
    } else {
        return put_int64(at, narrow_value(column->values, row, storage) ^ -(int64_t)descending);
    }
    if (descending) invert(at, end);
    return end;
}

static uint8_t *put_nested(uint8_t *at, const Column *column, size_t row) {
    Range rows = column_child_rows(column, row);
    for (size_t k = rows.start; k < (size_t)rows.start + rows.count; k++) {
        *at++ = HAS_VALUE;
        for (size_t i = 0; i < column->type->field_count; i++) {
            const Column *child = &column->children[i];
            if (column_is_valid(child, k)) {
                at = put_value(at, child, k, type_storage(child->type), false);
            } else {
                *at++ = NULL_FIRST;
            }
        }
    }
    *at = END_OF_LIST;
    return at + 1;
}

static size_t value_bound(const Column *column, size_t row, Storage storage) {
    if (storage < STORAGE_STR || !column_is_valid(column, row)) return NUMBER_BOUND;
    if (storage == STORAGE_STR) return 3 + SIMD_BYTES + 2 * COLUMN_VALUES(Str, column)[row].size;
    Range rows = column_child_rows(column, row);
    size_t size = 1 + (size_t)rows.count;
    for (size_t i = 0; i < column->type->field_count; i++) {
        const Column *child = &column->children[i];
        for (size_t k = 0; k < rows.count; k++)
            size += value_bound(child, rows.start + k, type_storage(child->type));
    }
    return size;
}

static ALWAYS_INLINE void put_values(uint8_t **restrict ends, SortField field, Column column,
                                     Selection selection, Storage storage) {
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = selection.rows[i];
        if (LIKELY(column_is_valid(&column, row))) {
            ends[i] = put_value(ends[i], &column, row, storage, field.descending);
        } else {
            *ends[i]++ = field.nulls_last ? NULL_LAST : NULL_FIRST;
        }
    }
}

static void put_field(uint8_t **ends, SortField field, Column column, Selection selection) {
    Storage storage = type_storage(column.type);
    switch (storage) {
    case STORAGE_I32: put_values(ends, field, column, selection, STORAGE_I32); break;
    case STORAGE_I64: put_values(ends, field, column, selection, STORAGE_I64); break;
    case STORAGE_F64: put_values(ends, field, column, selection, STORAGE_F64); break;
    case STORAGE_STR: put_values(ends, field, column, selection, STORAGE_STR); break;
    default: put_values(ends, field, column, selection, storage);
    }
}

/* Gives each key room for its longest form and a word more, and counts that room in words. */
static size_t measure(SortKey *keys, SortOrder order, const Column *columns, Selection selection) {
    for (size_t i = 0; i < selection.count; i++) keys[i].count = order.count * NUMBER_BOUND;
    for (size_t k = 0; k < order.count; k++) {
        const Column *column = &columns[order.items[k].column];
        Storage storage = type_storage(column->type);
        for (size_t i = 0; storage >= STORAGE_STR && i < selection.count; i++)
            keys[i].count += value_bound(column, selection.rows[i], storage);
    }
    size_t total = 0;
    for (size_t i = 0; i < selection.count; i++) total += keys[i].count = keys[i].count / WORD + 2;
    return total;
}

SortKey *sort_keys(Arena *arena, SortOrder order, const Column *columns, Selection selection) {
    SortKey *keys = arena_alloc(arena, selection.count * sizeof *keys);
    uint8_t **ends = arena_alloc(arena, selection.count * sizeof *ends);
    uint64_t *room = arena_alloc(arena, measure(keys, order, columns, selection) * WORD);
    for (size_t i = 0; i < selection.count; room += keys[i++].count) {
        keys[i].words = room;
        ends[i] = (uint8_t *)room;
    }
    for (size_t k = 0; k < order.count; k++)
        put_field(ends, order.items[k], columns[order.items[k].column], selection);
    for (size_t i = 0; i < selection.count; i++) memset(ends[i], 0, WORD);
    for (size_t i = 0; i < selection.count; i++) {
        uint64_t *words = (uint64_t *)keys[i].words;
        size_t count = MAX(((size_t)(ends[i] - (uint8_t *)words) + WORD - 1) / WORD, 1);
        for (size_t k = 0; k < count; k++) words[k] = be64toh(words[k]);
        keys[i].count = count;
    }
    return keys;
}

void sort_order_write_layout(Buffer *out, SortOrder order, const Type *row) {
    Arena arena = {0};
    for (size_t i = 0; i < order.count; i++) {
        SortField field = order.items[i];
        buffer_printf(out, "; %s, NULL %s, by", field.descending ? "down" : "up",
                      field.nulls_last ? "last" : "first");
        RowCodec codec = row_codec(&arena, &row->fields[field.column].type, 1, true);
        row_codec_write_layout(out, &codec);
    }
    arena_free(&arena);
}
