#include "format/cells.h"

#include "base/text_support.h"

#include <math.h>

/* Of any length up to `bits`, and often round. */
static int64_t random_integer(Dice *dice, int bits) {
    int64_t value = (int64_t)roll(dice) >> (63 - roll_below(dice, bits));
    int64_t unit = (int64_t)POWERS_OF_TEN[roll_below(dice, 2) * roll_below(dice, 12)];
    return value / unit * unit;
}

static double random_double(Dice *dice, int bits) {
    static const double edges[] = {
        0, -0.0, NAN, -INFINITY, 1e-3, 1e7, 0x1p23, 9999999.999999998, 1e-300};
    if (!roll_below(dice, 10)) return edges[roll_below(dice, COUNT_OF(edges))];
    return (double)random_integer(dice, bits) / EXACT_POWERS_OF_TEN[roll_below(dice, 20)];
}

static void put_random(Dice *dice, Column *column, size_t row, int bits) {
    int128 value = random_integer(dice, bits);
    size_t size = storage_size(type_storage(column->type));
    if (column->type->kind == TYPE_DOUBLE) {
        COLUMN_VALUES(double, column)[row] = random_double(dice, bits);
    } else if (column->type->kind == TYPE_FLOAT) {
        COLUMN_VALUES(float, column)[row] = (float)random_double(dice, bits);
    } else if (type_is_timestamp(column->type)) {
        int32_t nanos = roll_below(dice, 4) ? 0 : roll_below(dice, NANOS_PER_MILLI);
        timestamp_put(column, row, (Timestamp){random_integer(dice, MIN(bits, 50)), nanos});
    } else {
        if (!roll_below(dice, 20)) value *= random_integer(dice, 60);
        memcpy((char *)column->values + row * size, &value, size);
    }
}

static void check_type(Dice *dice, const Type *type, Arena *arena) {
    __typeof__(cells_write_baseline) *const copies[] = {cells_write_baseline,
                                                        SIMD_PICK(cells_write)};
    for (int round = 0; round < 600; round++) {
        arena_reset(arena);
        Range rows = {roll_below(dice, 3), 1 + roll_below(dice, round % 3 ? CELLS_MAX_ROWS : 3)};
        Column column = column_flat(arena, type, rows.start + rows.count);
        int bits = 1 + roll_below(dice, 64);
        for (size_t row = 0; row < column.rows; row++) put_random(dice, &column, row, bits);
        FieldWriter writer =
            field_writer(type, (FieldStyle){roll_below(dice, 2), roll_below(dice, 3)});
        const Str *cells = copies[round % 2](&writer, &column, rows, arena);
        for (size_t i = 0; i < rows.count; i++) {
            char text[FIELD_TEXT_MAX];
            assert_string_equal(
                arena_cstr(arena, cells[i]),
                written(text, writer.write(&writer, text, &column, rows.start + i)));
        }
    }
}

static void cells_are_the_texts_of_the_writer(void **state) {
    static const Type types[] = {
        {.kind = TYPE_TINYINT},
        {.kind = TYPE_SMALLINT},
        {.kind = TYPE_INT},
        {.kind = TYPE_BIGINT},
        {.kind = TYPE_FLOAT},
        {.kind = TYPE_DOUBLE},
        {.kind = TYPE_DATE},
        {.kind = TYPE_TIMESTAMP, .precision = 3},
        {.kind = TYPE_TIMESTAMP_LTZ, .precision = 9},
    };
    Dice dice = {{7}};
    for (size_t i = 0; i < COUNT_OF(types); i++) check_type(&dice, &types[i], *state);
    for (int scale = 0; scale <= 20; scale++)
        check_type(&dice, &(Type){.kind = TYPE_DECIMAL, .precision = 38, .scale = scale}, *state);
}

int main(void) {
    const struct CMUnitTest tests[] = {ARENA_TEST(cells_are_the_texts_of_the_writer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
