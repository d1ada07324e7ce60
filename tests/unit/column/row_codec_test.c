/* Row encoding: random rows of every type come back, and equal rows are equal bytes. */
#include "column/random_columns.h"
#include "column/row_codec.h"

#include <math.h>

static void rows_come_back_and_are_equal_when_their_values_are(void **state) {
    (void)state;
    enum { ROWS = 40, MOST_FIELDS = 11 };
    for (uint64_t round = 0; round < 400; round++) {
        Arena arena = {0};
        uint64_t seed = round;
        size_t count = draw(&seed, round % 2 ? 4 : MOST_FIELDS + 1);
        const Type *types[MOST_FIELDS];
        Column columns[MOST_FIELDS];
        for (size_t k = 0; k < count; k++) {
            types[k] = random_type(&arena, &seed, 3);
            columns[k] = random_column(&arena, &seed, types[k], ROWS);
        }
        RowCodec codec = row_codec(&arena, types, count, true);
        const Str *encoded =
            row_encode(&arena, &codec, columns, selection_of_range(&arena, 0, ROWS));
        const char *rows[ROWS];
        for (size_t i = 0; i < ROWS; i++) rows[i] = encoded[i].data;
        const Column *decoded = row_decode(&arena, &codec, rows, ROWS);
        for (size_t i = 0; i < ROWS; i++) {
            assert_int_equal(row_at(&codec, rows[i]).size, encoded[i].size);
            for (size_t j = 0; j < ROWS; j++) {
                bool equal = true;
                for (size_t k = 0; k < count; k++)
                    equal &= column_compare(&columns[k], i, &decoded[k], j) == 0;
                assert_int_equal(equal, str_equal(encoded[i], encoded[j]));
            }
        }
        arena_free(&arena);
    }
}

static void all_nans_are_one_key_and_the_zeros_are_two(void **state) {
    (void)state;
    Arena arena = {0};
    Column column = {.type = &DOUBLE_TYPE, .rows = 4, .values = (double[]){NAN, -NAN, 0.0, -0.0}};
    RowCodec codec = row_codec(&arena, &column.type, 1, true);
    const Str *keys = row_encode(&arena, &codec, &column, selection_of_range(&arena, 0, 4));
    assert_true(str_equal(keys[0], keys[1]));
    assert_false(str_equal(keys[2], keys[3]));
    arena_free(&arena);
}

static void the_bytes_are_those_that_checkpoints_hold(void **state) {
    (void)state;
    Arena arena = {0};
    Column columns[] = {
        {.type = &STRING_TYPE, .rows = 1, .values = (Str[]){arena_str(&arena, STR("ab"))}},
        column_nulls(&arena, &SMALLINT_TYPE, 1),
        {.type = &INT_TYPE, .rows = 1, .values = (int32_t[]){0x0107}},
        {.type = &STRING_TYPE, .rows = 1, .values = (Str[]){arena_str(&arena, STR("xyz"))}},
    };
    const Type *types[] = {&STRING_TYPE, &SMALLINT_TYPE, &INT_TYPE, &STRING_TYPE};
    RowCodec codec = row_codec(&arena, types, COUNT_OF(types), true);
    Str row = row_encode(&arena, &codec, columns, selection_of_range(&arena, 0, 1))[0];
    assert_true(str_equal(row, STR("\24\0\0\0\2\0\0\7\1\0\0\2\0\0\0abxyz\0\0\0\0")));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back_and_are_equal_when_their_values_are),
        cmocka_unit_test(all_nans_are_one_key_and_the_zeros_are_two),
        cmocka_unit_test(the_bytes_are_those_that_checkpoints_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
