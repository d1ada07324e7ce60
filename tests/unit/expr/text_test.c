/* The short cuts of the kernels on text must give what the long way gives. */
#include "expr/rig.h"
#include "function/text/letter_case.h"

#include <unicase.h>

enum { ROWS = 1500 }; /* More patterns than a memo holds. */

static Str printed(Rig *rig, const char *before, size_t number, const char *after) {
    return str_of(arena_printf(&rig->arena, "%s%zu%s", before, number, after));
}

static void assert_text(const Column *texts, size_t row, Str expected) {
    assert_true(column_is_valid(texts, row));
    assert_true(str_equal(COLUMN_VALUES(Str, texts)[row], expected));
}

static void every_character_changes_case_as_unicode_says(void **state) {
    Rig *rig = *state;
    enum { LAST_WITH_CASE = 0x1ffff, SURROGATES = 0xd800 };
    for (ucs4_t code = 0; code <= LAST_WITH_CASE; code++) {
        if (code >> 11 == SURROGATES >> 11) continue;
        uint8_t *bytes = arena_alloc(&rig->arena, 8);
        bytes[0] = 'a'; /* A sigma that ends a word has a form of its own. */
        Str word = {(const char *)bytes, 1 + (size_t)u8_uctomb(bytes + 1, code, 4)};
        for (LetterCase wanted = CASE_LOWER; wanted <= CASE_UPPER; wanted++) {
            uint8_t room[32];
            size_t size = sizeof room;
            const uint8_t *expected = (wanted == CASE_UPPER ? u8_toupper : u8_tolower)(
                bytes, word.size, NULL, NULL, room, &size);
            assert_true(str_equal(text_in_case(&rig->arena, word, wanted),
                                  (Str){(const char *)expected, size}));
        }
    }
}

static void lists_of_strings_hold_just_their_own(void **state) {
    Rig *rig = *state;
    enum { MOST = 200 };
    Str values[2 * MOST];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = printed(rig, &"a text that is longer than one block "[i % 38], i, "");
    Column input = column_of(rig, &STRING_TYPE, values, COUNT_OF(values)), out;
    const Expr *args[MOST] = {column(rig, 0, &STRING_TYPE)};
    for (size_t count = 1; count < MOST; count++) {
        args[count] = text(rig, values[(count - 1) * 2].data);
        assert_int_equal(run(rig, call_with(rig, "IN", args, count + 1), &input, 1, &out), OK);
        for (size_t i = 0; i < COUNT_OF(values); i++)
            assert_int_equal(COLUMN_VALUES(uint8_t, &out)[i], i % 2 == 0 && i < count * 2);
    }
}

static void each_row_gets_its_own_pattern(void **state) {
    Rig *rig = *state;
    Str subjects[ROWS], patterns[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        size_t number = i % 3 ? i : i % 12;
        subjects[i] = printed(rig, "<", number, ">");
        patterns[i] = printed(rig, i % 2 ? "<" : "[<]", number, ">");
    }
    Column inputs[] = {column_of(rig, &STRING_TYPE, subjects, ROWS),
                       column_of(rig, &STRING_TYPE, patterns, ROWS)},
           out;
    const Expr *call =
        CALL(rig, "REGEXP_SUBSTR", column(rig, 0, &STRING_TYPE), column(rig, 1, &STRING_TYPE));
    assert_int_equal(run(rig, call, inputs, 2, &out), OK);
    for (size_t i = 0; i < ROWS; i++) assert_text(&out, i, subjects[i]);
}

static void calls_share_a_document_for_one_batch_only(void **state) {
    Rig *rig = *state;
    const Expr *document = column(rig, 0, &STRING_TYPE);
    const Expr *calls[] = {CALL(rig, "JSON_VALUE", document, text(rig, "$.a")),
                           CALL(rig, "JSON_VALUE", document, text(rig, "$.b[0]"))};
    Program *program = program_compile(&rig->arena, calls, COUNT_OF(calls));
    for (size_t first = 0; first < 4; first += 2) {
        Str texts[] = {printed(rig, "{\"a\":", first, ",\"b\":[\"x\"]}"),
                       printed(rig, "{\"b\":[", first + 1, "],\"a\":\"y\"}"), STR("{\"a\":1")};
        Column input = column_of(rig, &STRING_TYPE, texts, COUNT_OF(texts)), out[2];
        Batch batch = {.rows = input.rows, .column_count = 1, .columns = &input};
        assert_int_equal(program_run(program, &batch, WATERMARK_NONE, &rig->arena, out, &rig->err),
                         OK);
        assert_text(&out[0], 0, printed(rig, "", first, ""));
        assert_text(&out[0], 1, STR("y"));
        assert_text(&out[1], 0, STR("x"));
        assert_text(&out[1], 1, printed(rig, "", first + 1, ""));
        assert_false(column_is_valid(&out[0], 2) || column_is_valid(&out[1], 2));
    }
}

static void arrays_of_any_length_are_sorted(void **state) {
    Rig *rig = *state;
    enum { LONGEST = 40, ARRAYS = 50 };
    const Expr *elements[LONGEST];
    Column inputs[LONGEST], out;
    for (size_t count = 1; count <= LONGEST; count++) {
        Str values[ARRAYS];
        for (size_t i = 0; i < ARRAYS; i++)
            values[i] =
                printed(rig, &"shared start"[draw_below(rig, 3) * 6], draw_below(rig, 30), "");
        inputs[count - 1] = column_of(rig, &STRING_TYPE, values, ARRAYS);
        elements[count - 1] = column(rig, count - 1, &STRING_TYPE);
        const Expr *call = CALL(rig, "ARRAY_SORT", call_with(rig, "ARRAY", elements, count));
        assert_int_equal(run(rig, call, inputs, count, &out), OK);
        for (size_t i = 0; i < ARRAYS; i++) {
            Range sorted = COLUMN_VALUES(Range, &out)[i];
            assert_int_equal(sorted.count, count);
            for (size_t k = sorted.start + 1; k < sorted.start + count; k++)
                assert_true(column_compare(out.children, k - 1, out.children, k) <= 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(every_character_changes_case_as_unicode_says),
        RIG_TEST(lists_of_strings_hold_just_their_own),
        RIG_TEST(each_row_gets_its_own_pattern),
        RIG_TEST(calls_share_a_document_for_one_batch_only),
        RIG_TEST(arrays_of_any_length_are_sorted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
