/* Packed batches: random rows of every type come back, and damaged bytes do no harm. */
#include "column/packed.h"
#include "column/random_columns.h"

enum { ROWS = 70, FIELDS = 4, ROUNDS = 300 };

typedef struct {
    PackedForm form;
    Batch batch;
    Selection rows;
    Buffer bytes;
} Sample;

static Sample pack_sample(Arena *arena, uint64_t *seed) {
    static const Origin origin = {"topic t partition 0", "offset"};
    static const uint64_t tags[FIELDS] = {7, 8, 7, 9};
    Field fields[FIELDS];
    Column *columns = ARENA_ARRAY(arena, Column, FIELDS);
    for (size_t i = 0; i < FIELDS; i++) {
        fields[i] = (Field){"f", random_type(arena, seed, 3)};
        columns[i] = random_column(arena, seed, fields[i].type, ROWS);
    }
    uint8_t *changes = arena_alloc(arena, ROWS);
    int64_t *positions = ARENA_ARRAY(arena, int64_t, ROWS);
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, ROWS);
    for (size_t row = 0; row < ROWS; row++) {
        changes[row] = (uint8_t)draw(seed, 4);
        positions[row] = draw(seed, 1000);
        rows[row] = (uint32_t)draw(seed, ROWS);
    }
    Sample sample = {
        .form = {type_row(arena, fields, FIELDS), NULL, tags},
        .batch = {ROWS, FIELDS, columns, draw(seed, 2) ? changes : NULL,
                  draw(seed, 2) ? &origin : NULL, .positions = positions},
        .rows = {rows, (size_t)draw(seed, ROWS + 1)},
    };
    batch_pack(arena, &sample.batch, &sample.form, sample.rows, &sample.bytes);
    return sample;
}

static void rows_come_back(void **state) {
    (void)state;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        Arena arena = {0};
        Sample sample = pack_sample(&arena, &(uint64_t){round});
        Batch out;
        assert_int_equal(batch_unpack(&arena, buffer_view(&sample.bytes), &sample.form, &out),
                         UNPACKED);
        assert_int_equal(out.rows, sample.rows.count);
        for (size_t row = 0; row < out.rows; row++) {
            size_t was = sample.rows.rows[row];
            assert_int_equal(batch_change(&out, row), batch_change(&sample.batch, was));
            assert_string_equal(batch_place(&out, row).text, batch_place(&sample.batch, was).text);
            for (size_t i = 0; i < FIELDS; i++)
                assert_int_equal(
                    column_compare(&out.columns[i], row, &sample.batch.columns[i], was), 0);
        }
        buffer_free(&sample.bytes);
        arena_free(&arena);
    }
}

static void a_cut_is_refused_and_a_changed_byte_leaves_readable_rows(void **state) {
    (void)state;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        Arena arena = {0};
        uint64_t seed = round;
        Sample sample = pack_sample(&arena, &seed);
        Str bytes = buffer_view(&sample.bytes);
        Batch out;
        for (size_t trial = 0; trial < 20; trial++) {
            size_t at = (size_t)draw(&seed, (int64_t)bytes.size);
            assert_int_not_equal(batch_unpack(&arena, (Str){bytes.data, at}, &sample.form, &out),
                                 UNPACKED);
            char *changed = arena_copy(&arena, bytes.data, bytes.size);
            changed[at] = (char)(1 + draw(&seed, 255));
            if (batch_unpack(&arena, (Str){changed, bytes.size}, &sample.form, &out) != UNPACKED)
                continue;
            Buffer again = {0};
            batch_pack(&arena, &out, &sample.form, selection_of_range(&arena, 0, out.rows), &again);
            assert_in_range(again.size, 1, 8 * bytes.size);
            buffer_free(&again);
        }
        buffer_free(&sample.bytes);
        arena_free(&arena);
    }
}

static void columns_are_found_by_tag_and_integers_change_width(void **state) {
    (void)state;
    Arena arena = {0};
    const Field sent[] = {{"a", &BIGINT_TYPE}, {"b", &DOUBLE_TYPE}, {"c", &SMALLINT_TYPE}};
    const Column columns[] = {
        {.type = &BIGINT_TYPE, .rows = 2, .values = (int64_t[]){-5, 6}},
        {.type = &DOUBLE_TYPE, .rows = 2, .values = (double[]){1, 2}},
        {.type = &SMALLINT_TYPE, .rows = 2, .values = (int16_t[]){-300, 200}},
    };
    PackedForm form = {type_row(&arena, sent, 3), NULL, (uint64_t[]){1, 2, 3}};
    Buffer bytes = {0};
    batch_pack(&arena, &(Batch){.rows = 2, .column_count = 3, .columns = columns}, &form,
               selection_of_range(&arena, 0, 2), &bytes);

    const Field wanted[] = {{"c", &SMALLINT_TYPE}, {"wide", &BIGINT_TYPE}, {"a", &INT_TYPE}};
    form = (PackedForm){type_row(&arena, wanted, 3), NULL, (uint64_t[]){3, 3, 1}};
    Batch out;
    assert_int_equal(batch_unpack(&arena, buffer_view(&bytes), &form, &out), UNPACKED);
    assert_memory_equal(out.columns[0].values, ((int16_t[]){-300, 200}), 2 * sizeof(int16_t));
    assert_memory_equal(out.columns[1].values, ((int64_t[]){-300, 200}), 2 * sizeof(int64_t));
    assert_memory_equal(out.columns[2].values, ((int32_t[]){-5, 6}), 2 * sizeof(int32_t));
    form.tags = (uint64_t[]){3, 3, 4};
    assert_int_equal(batch_unpack(&arena, buffer_view(&bytes), &form, &out), LACKS_COLUMN);
    buffer_free(&bytes);
    arena_free(&arena);
}

static void a_column_in_demand_may_be_absent_only_if_it_has_no_rows(void **state) {
    (void)state;
    Arena arena = {0};
    const Type *array = type_array(&arena, &INT_TYPE);
    PackedForm form = {type_row(&arena, &(Field){"a", array}, 1), NULL, (uint64_t[]){1}};
    const struct {
        Column column;
        Unpacking expected;
    } cases[] = {
        {{array, 1, &(Range){0, 0}, .children = &(Column){0}}, UNPACKED},
        {{array, 1, &(Range){0, 1}, .children = &(Column){0}}, NOT_A_BATCH},
        {{0}, NOT_A_BATCH},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer bytes = {0};
        Batch batch = {1, 1, .columns = &cases[i].column};
        batch_pack(&arena, &batch, &form, selection_of_range(&arena, 0, 1), &bytes);
        assert_int_equal(batch_unpack(&arena, buffer_view(&bytes), &form, &batch),
                         cases[i].expected);
        buffer_free(&bytes);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back),
        cmocka_unit_test(columns_are_found_by_tag_and_integers_change_width),
        cmocka_unit_test(a_cut_is_refused_and_a_changed_byte_leaves_readable_rows),
        cmocka_unit_test(a_column_in_demand_may_be_absent_only_if_it_has_no_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
