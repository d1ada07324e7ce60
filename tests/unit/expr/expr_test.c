#include "expr/rig.h"

static void assert_written(const Expr *expr, const char *expected) {
    static const Field fields[] = {{"a", &INT_TYPE}, {"s", &STRING_TYPE}};
    static const Type input = {.kind = TYPE_ROW, .field_count = 2, .fields = fields};
    Buffer out = {0};
    expr_write(&out, expr, &input);
    assert_string_equal(buffer_cstr(&out), expected);
    buffer_free(&out);
}

static void assert_refused(Rig *rig, const char *name, const Expr *const *args, size_t count,
                           const char *message, const char *hint) {
    const Expr *call;
    assert_int_equal(expr_call(&rig->builder, name, args, count, NO_SPAN, &call, &rig->err),
                     ERR_SQL);
    assert_string_equal(rig->err.message, message);
    assert_non_null(strstr(rig->err.hint, hint));
}

static void constants_fold_unless_they_fail(void **state) {
    Rig *rig = *state;
    const Expr *six = CALL(rig, "*", integer(rig, 2), integer(rig, 3));
    assert_written(CALL(rig, "+", column(rig, 0, &INT_TYPE), six), "a + 6");
    assert_int_equal(CALL(rig, "/", six, integer(rig, 0))->kind, EXPR_CALL);
    assert_int_equal(CALL(rig, "RAND", six)->traits, EXPR_VOLATILE);
}

static void expressions_are_written_as_sql(void **state) {
    Rig *rig = *state;
    const Expr *a = column(rig, 0, &INT_TYPE), *s = column(rig, 1, &STRING_TYPE);
    const Expr *test = CALL(rig, "and", CALL(rig, "IS NULL", s),
                            CALL(rig, "NOT", CALL(rig, "IN", a, a, integer(rig, 1))));
    assert_written(
        CALL(rig, "CASE", test, CALL(rig, "substr", s, CALL(rig, "-", a)), text(rig, "it's")),
        "CASE WHEN (s IS NULL) AND (NOT (a IN (a, 1))) THEN SUBSTRING(s, -a) ELSE 'it''s' END");
    assert_written(CALL(rig, "ITEM", CALL(rig, "ARRAY", a), integer(rig, 1)), "ARRAY[a][1]");
}

static void equality_tells_apart_what_differs(void **state) {
    Rig *rig = *state;
    const Expr *a = column(rig, 0, &INT_TYPE);
    const Expr *zero = expr_literal(&rig->arena, &DOUBLE_TYPE, &(double){0}, NO_SPAN);
    assert_true(
        expr_equal(CALL(rig, "MOD", a, integer(rig, 2)), CALL(rig, "%", a, integer(rig, 2))));
    assert_false(
        expr_equal(CALL(rig, "%", a, integer(rig, 2)), CALL(rig, "%", a, integer(rig, 3))));
    assert_false(expr_equal(CALL(rig, "ARRAY", zero), CALL(rig, "ARRAY", CALL(rig, "-", zero))));
}

static void substitution_folds_again(void **state) {
    Rig *rig = *state;
    const Expr *sum = CALL(rig, "+", column(rig, 0, &INT_TYPE), integer(rig, 1));
    assert_written(expr_substitute(&rig->arena, sum, &sum), "(a + 1) + 1");
    assert_written(expr_substitute(&rig->arena, sum, (const Expr *[]){integer(rig, 4)}), "5");
}

static void mistakes_are_explained(void **state) {
    Rig *rig = *state;
    const Expr *a = column(rig, 0, &INT_TYPE), *s = column(rig, 1, &STRING_TYPE);
    assert_refused(rig, "=", ARGS(s, a), "cannot compare STRING with INT", "AS INT)");
    assert_refused(rig, "UPPER", ARGS(a), "cannot apply \"UPPER\" to (INT)",
                   "AS STRING); it takes (STRING)");
    assert_refused(rig, "COALESCE", ARGS(s, a), "COALESCE cannot mix STRING and INT", "AS STRING)");
    assert_refused(rig, "uper", ARGS(s), "function \"uper\" does not exist", "UPPER");
}

static void growth_is_limited(void **state) {
    Rig *rig = *state;
    const Expr *sum = column(rig, 0, &INT_TYPE);
    while (sum->size * 2 < EXPR_MAX_SIZE) sum = CALL(rig, "+", sum, sum);
    assert_refused(rig, "+", ARGS(sum, sum), "the expression has more than 1000000 terms", "");

    const Expr *term = column(rig, 0, &INT_TYPE), *chain = term;
    while (chain->depth < EXPR_MAX_DEPTH) chain = CALL(rig, "+", chain, term);
    assert_refused(rig, "+", ARGS(chain, term), "the expression is more than 2000 operations deep",
                   "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(constants_fold_unless_they_fail),
        RIG_TEST(expressions_are_written_as_sql),
        RIG_TEST(equality_tells_apart_what_differs),
        RIG_TEST(substitution_folds_again),
        RIG_TEST(mistakes_are_explained),
        RIG_TEST(growth_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
