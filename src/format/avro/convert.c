#include "format/avro/convert.h"

#include "base/decimal.h"
#include "base/hash.h"
#include "format/avro/wire.h"

enum { NANOS_PER_MILLI = 1000000, MILLIS_IN_A_DAY = 86400000 };

bool avro_number_store(const AvroSchema *schema, int64_t number, Column *column, size_t row) {
    int64_t per_milli = schema->per_milli;
    switch (column->type->kind) {
    case TYPE_TINYINT: return (COLUMN_VALUES(int8_t, column)[row] = (int8_t)number) == number;
    case TYPE_SMALLINT: return (COLUMN_VALUES(int16_t, column)[row] = (int16_t)number) == number;
    case TYPE_INT:
    case TYPE_DATE: return (COLUMN_VALUES(int32_t, column)[row] = (int32_t)number) == number;
    case TYPE_FLOAT: COLUMN_VALUES(float, column)[row] = (float)number; return true;
    case TYPE_DOUBLE: COLUMN_VALUES(double, column)[row] = (double)number; return true;
    case TYPE_TIME:
        COLUMN_VALUES(int32_t, column)[row] = (int32_t)(number / per_milli);
        return number >= 0 && number / per_milli < MILLIS_IN_A_DAY;
    default: {
        int64_t nanos = floor_mod(number, per_milli) * (NANOS_PER_MILLI / per_milli);
        timestamp_put(column, row, (Timestamp){floor_div(number, per_milli), (int32_t)nanos});
        return true;
    }
    }
}

static int128 units_of(const AvroSchema *schema, const Column *column, size_t row) {
    if (type_is_timestamp(column->type)) {
        Timestamp time = timestamp_at(column, row);
        return (int128)time.millis * schema->per_milli +
               time.nanos / (NANOS_PER_MILLI / schema->per_milli);
    }
    switch (column->type->kind) {
    case TYPE_TINYINT: return COLUMN_VALUES(int8_t, column)[row];
    case TYPE_SMALLINT: return COLUMN_VALUES(int16_t, column)[row];
    case TYPE_BIGINT: return COLUMN_VALUES(int64_t, column)[row];
    case TYPE_TIME: return (int128)COLUMN_VALUES(int32_t, column)[row] * schema->per_milli;
    default: return COLUMN_VALUES(int32_t, column)[row];
    }
}

bool avro_number_of(const AvroSchema *schema, const Column *column, size_t row, int64_t *out) {
    int128 units = units_of(schema, column, row);
    *out = (int64_t)units;
    return units == (schema->kind == AVRO_INT ? (int32_t)units : *out);
}

bool avro_decimal_read(const AvroSchema *schema, Str bytes, const Type *type, int128 *out) {
    int128 unscaled = (bytes.data[0] & 0x80) ? -1 : 0;
    for (size_t i = 0; i < bytes.size; i++) {
        int128 shifted = (int128)((uint128)unscaled << 8);
        if (shifted >> 8 != unscaled) return false;
        unscaled = shifted | (uint8_t)bytes.data[i];
    }
    *out = unscaled;
    if (!schema->meaning || schema->scale == type->scale)
        return decimal_fits(unscaled, type->precision);
    return decimal_fits(unscaled, DECIMAL_MAX_DIGITS) &&
           decimal_rescale((Decimal){unscaled, schema->scale}, type->precision, type->scale, out);
}

bool avro_decimal_put(Buffer *out, const AvroSchema *schema, const Type *type, int128 unscaled) {
    if (schema->meaning &&
        (schema->scale > DECIMAL_MAX_DIGITS ||
         !decimal_rescale((Decimal){unscaled, type->scale},
                          MIN(schema->precision, DECIMAL_MAX_DIGITS), schema->scale, &unscaled)))
        return false;
    size_t size = 1;
    for (int128 rest = unscaled >> 7; rest != 0 && rest != -1; rest >>= 8) size++;
    if (schema->kind == AVRO_BYTES) {
        avro_put_long(out, (int64_t)size);
    } else {
        if (size > schema->size) return false;
        size = schema->size;
    }
    while (size--) buffer_add_char(out, (char)(unscaled >> MIN(8 * size, 127)));
    return true;
}

bool avro_settle_keys(Arena *arena, Column *entries, Range *range) {
    Str *keys = COLUMN_VALUES(Str, &entries[0]) + range->start;
    size_t mask = SIZE_MAX >> __builtin_clzll(2 * (size_t)range->count + 1);
    uint32_t *table = ARENA_ARRAY(arena, uint32_t, mask + 1); /* An entry's number plus one. */
    uint32_t kept = 0;
    for (uint32_t i = 0; i < range->count; i++) {
        if (!column_is_valid(&entries[0], range->start + i)) return false;
        size_t slot = hash_bytes(keys[i]) & mask;
        while (table[slot] && !str_equal(keys[table[slot] - 1], keys[i])) slot = (slot + 1) & mask;
        if (!table[slot]) table[slot] = ++kept;
        uint32_t place = table[slot] - 1;
        if (place == i) continue;
        keys[place] = keys[i];
        column_set_from(arena, &entries[1], range->start + place, &entries[1], range->start + i);
    }
    range->count = kept;
    return true;
}
