/* User functions that a program registers. */
#include "api/results.h"
#include "weir/function.h"

#define NUMBERS                                                                                    \
    "CREATE TABLE numbers (n BIGINT, k AS n % 2, ts AS TO_TIMESTAMP_LTZ(n, 0), "                   \
    "WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', "        \
    "'fields.n.start' = '1', 'fields.n.end' = '${LAST:-6}', 'rows-per-second' = '100000000');"
#define BATCH "SET 'execution.runtime-mode' = 'batch';"

static void add_function(Results *r, const char *name, weir_function function) {
    assert_int_equal(weir_register_function(r->session, name, &function), WEIR_OK);
}

/* Fails on all that it should never see. */
static weir_status halve(void *context, weir_row row, weir_out *out) {
    if (weir_is_null(row, 0) || weir_get_int(row, 0) % 2)
        return weir_fail(out, "cannot halve %s",
                         weir_is_null(row, 0) ? "NULL" : weir_get_string(row, 0));
    ++*(int *)context;
    weir_put_int(out, 0, weir_get_int(row, 0) / 2);
    return WEIR_OK;
}

static weir_status halve_all(void *context, weir_rows *rows, weir_out *out) {
    const int64_t *numbers = weir_rows_int64(rows, 0);
    int64_t *halves = weir_out_int64(out, 0);
    if (weir_rows_validity(rows, 0)) return weir_fail(out, "cannot halve NULL");
    for (size_t i = 0; i < weir_rows_count(rows); i++, ++*(int *)context) {
        if (numbers[i] % 2)
            return weir_fail_row(weir_rows_at(rows, i), "cannot halve %d", (int)numbers[i]);
        halves[i] = numbers[i] / 2;
    }
    return WEIR_OK;
}

static void check_rows_that_reach(Results *r, weir_function half) {
    int calls = 0;
    half.context = &calls;
    add_function(r, "Half", half);
    assert_string_equal(run_sql(r, NUMBERS "SELECT HALF(n) FROM numbers WHERE k = 0"),
                        "+I[1] +I[2] +I[3]");
    assert_string_equal(run_sql(r, "SELECT CASE WHEN k = 1 THEN 0 ELSE half(n) END FROM numbers"),
                        "+I[0] +I[1] +I[0] +I[2] +I[0] +I[3]");
    assert_string_equal(run_sql(r, "SELECT half(IF(n = 4, n, NULL)) FROM numbers WHERE n > 2"),
                        "+I[null] +I[2] +I[null] +I[null]");
    assert_int_equal(calls, 7);
    assert_string_equal(run_sql(r,
                                "SELECT n FROM (SELECT n FROM numbers JOIN (VALUES 2, 4) AS v(m) "
                                "ON n = m) WHERE half(n) = 2"),
                        "+I[4]");
    assert_mentions(run_sql(r, "SELECT SUM(half(n)) FILTER (WHERE k = 0) FROM numbers"), "+U[6]");
    calls = 0;
    assert_string_equal(run_sql(r, "SELECT half(2) FROM numbers WHERE n > 6"), "");
    assert_int_equal(calls, 0);
    assert_mentions(run_sql(r, "SELECT half(n) FROM numbers WHERE n > 1"),
                    "the function half: cannot halve 3");
    assert_int_equal(weir_last_error(r->session)->status, WEIR_ERROR_DATA);
}

static void a_row_function_sees_only_the_rows_that_count(void **state) {
    check_rows_that_reach(*state, (weir_function){"BIGINT", "BIGINT", .row = halve});
}

static void a_batch_function_sees_only_the_rows_that_count(void **state) {
    check_rows_that_reach(*state, (weir_function){"BIGINT", "BIGINT", .batch = halve_all});
}

static weir_status describe(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_out *fields = weir_put_fields(out, 0);
    weir_put_bool(fields, 0, weir_is_null(row, 0));
    weir_put_value(fields, 1, row, 0);
    return WEIR_OK;
}

static weir_status count_calls(void *context, weir_row row, weir_out *out) {
    (void)row;
    weir_put_int(out, 0, ++*(int *)context);
    return WEIR_OK;
}

static void a_function_may_take_nulls_nested_values_or_nothing(void **state) {
    Results *r = *state;
    add_function(r, "described",
                 (weir_function){"ARRAY<STRING>", "ROW<missing BOOLEAN, given ARRAY<STRING>>",
                                 .row = describe, .takes_nulls = true});
    assert_string_equal(
        run_sql(r, "SELECT described(NULL).missing, described(ARRAY['a', 'b']).given"),
        "+I[true, [a, b]]");
    add_function(
        r, "reverse",
        (weir_function){
            .returns = "INT", .row = count_calls, .context = &(int){0}, .is_volatile = true});
    assert_string_equal(rows_of(r, weir_sql_query(r->session, "SELECT reverse(), reverse()")),
                        "+I[1, 2]");
}

static weir_status count_to(void *context, weir_row row, weir_out *out) {
    (void)context;
    for (int64_t i = 1; i <= weir_get_int(row, 0); i++) {
        if (i != 4) weir_put_int(out, 0, i);
        weir_emit(out);
    }
    return WEIR_OK;
}

static void a_table_function_gives_any_number_of_rows(void **state) {
    Results *r = *state;
    add_function(r, "upto", (weir_function){"INT", .columns = "i INT NOT NULL", .row = count_to});
    run_sql(r, "CREATE VIEW v (n) AS VALUES 2, 0, CAST(NULL AS INT), 1");
    assert_string_equal(run_sql(r, "SELECT * FROM v, LATERAL TABLE(upto(n))"),
                        "+I[2, 1] +I[2, 2] +I[1, 1]");
    assert_string_equal(
        run_sql(r, "SELECT n, t.j FROM v LEFT JOIN LATERAL TABLE(upto(n)) AS t(j) ON TRUE"),
        "+I[2, 1] +I[2, 2] +I[0, null] +I[null, null] +I[1, 1]");
    assert_string_equal(run_sql(r, "SELECT i FROM TABLE(upto(2))"), "+I[1] +I[2]");
    weir_table *v = weir_table_from(r->session, "v");
    assert_string_equal(rows_of(r, weir_table_join_lateral(v, "upto(n)", WEIR_LEFT_JOIN, "i = 2")),
                        "+I[2, 2] +I[0, null] +I[null, null] +I[1, null]");
    assert_mentions(run_sql(r, "SELECT i FROM TABLE(upto(4))"), "`i` is declared NOT NULL");
    assert_mentions(run_sql(r, "SELECT upto(1)"), "belongs in FROM");
    assert_mentions(run_sql(r, "SELECT * FROM v FULL JOIN LATERAL TABLE(upto(n)) ON TRUE"),
                    "an inner or a LEFT JOIN");
}

/* A sum whose state is a list of its terms. */

static weir_status keep_term(weir_accumulator *state, int64_t term) {
    size_t count = weir_accumulator_size(state) / sizeof term;
    ((int64_t *)weir_accumulator_resize(state, (count + 1) * sizeof term))[count] = term;
    return WEIR_OK;
}

static weir_status add_term(void *context, weir_accumulator *state, weir_row row, weir_out *out) {
    if (context && weir_get_int(row, 0) == 5) return weir_fail(out, "no fives");
    return keep_term(state, weir_get_int(row, 0));
}

static weir_status drop_term(void *context, weir_accumulator *state, weir_row row, weir_out *out) {
    (void)context;
    int64_t *terms = weir_accumulator_data(state);
    size_t count = weir_accumulator_size(state) / sizeof *terms, at = 0;
    while (at < count && terms[at] != weir_get_int(row, 0)) at++;
    if (at == count) return weir_fail(out, "this term was never added");
    terms[at] = terms[count - 1];
    weir_accumulator_resize(state, (count - 1) * sizeof *terms);
    return WEIR_OK;
}

static int64_t sum_of(weir_accumulator *state) {
    int64_t sum = 0, *terms = weir_accumulator_data(state);
    for (size_t i = 0; i < weir_accumulator_size(state) / sizeof sum; i++) sum += terms[i];
    return sum;
}

static weir_status merge_terms(void *context, weir_accumulator *state, weir_accumulator *from,
                               weir_out *out) {
    (void)context, (void)out;
    return weir_accumulator_size(from) ? keep_term(state, sum_of(from)) : WEIR_OK;
}

static weir_status give_sum(void *context, weir_accumulator *state, weir_out *out) {
    (void)context;
    if (weir_accumulator_size(state)) weir_put_int(out, 0, sum_of(state));
    return WEIR_OK;
}

static const weir_function TOTAL = {
    "BIGINT", "BIGINT",
    .aggregate = {.add = add_term, .retract = drop_term, .merge = merge_terms, .result = give_sum}};

#define IN_WINDOWS(call) "SELECT ${F}(n) FROM " call " GROUP BY window_start, window_end"
#define HOPPING                                                                                    \
    IN_WINDOWS("HOP(TABLE numbers, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '4' SECOND)")
#define TUMBLING IN_WINDOWS("TUMBLE(TABLE numbers, DESCRIPTOR(ts), INTERVAL '3' SECOND)")
#define SLIDING_FRAME "SELECT ${F}(n) OVER (ORDER BY ts ROWS 2 PRECEDING) FROM numbers"
#define OF_UPDATES "SELECT ${F}(most) FROM (SELECT MAX(n) AS most FROM numbers GROUP BY k)"

static const char *const AGGREGATIONS[] = {
    "SELECT k, ${F}(n), ${F}(DISTINCT n / 2), ${F}(NULLIF(n, 3)) FILTER (WHERE n > 2) FROM numbers "
    "GROUP BY k",
    "SELECT ${F}(n) FROM numbers GROUP BY ROLLUP (k) HAVING ${F}(n) > 9 ORDER BY 1 LIMIT 3",
    OF_UPDATES,
    TUMBLING,
    HOPPING,
    IN_WINDOWS("CUMULATE(TABLE numbers, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '4' SECOND)"),
    IN_WINDOWS("SESSION(TABLE numbers, DESCRIPTOR(ts), INTERVAL '2' SECOND)"),
    "SELECT ${F}(n) OVER (PARTITION BY k ORDER BY ts) FROM numbers",
    SLIDING_FRAME,
};

static void check_against_sum(Results *r, const char *query) {
    char expected[sizeof r->lines];
    weir_define(r->session, "F", "SUM");
    snprintf(expected, sizeof expected, "%s", run_sql(r, query));
    assert_mentions(expected, "+I[");
    weir_define(r->session, "F", "total");
    assert_string_equal(run_sql(r, query), expected);
}

static void an_aggregate_agrees_with_sum(void **state) {
    Results *r = *state;
    add_function(r, "total", TOTAL);
    run_sql(r, NUMBERS);
    check_against_sum(r,
                      "SELECT * FROM numbers MATCH_RECOGNIZE (ORDER BY ts MEASURES ${F}(A.n) AS s "
                      "AFTER MATCH SKIP PAST LAST ROW PATTERN (A+ B) DEFINE A AS ${F}(A.n) < 7)");
    const char *settings[] = {"", "SET 'weir.batch-size' = '1'", BATCH};
    for (size_t mode = 0; mode < sizeof settings / sizeof *settings; mode++) {
        assert_string_equal(run_sql(r, settings[mode]), "");
        for (size_t i = 0; i < sizeof AGGREGATIONS / sizeof *AGGREGATIONS; i++)
            check_against_sum(r, AGGREGATIONS[i]);
    }
    check_against_sum(r, "SELECT ${F}(n) FROM numbers WHERE n < 0");
}

static void a_state_may_grow_to_megabytes(void **state) {
    Results *r = *state;
    add_function(r, "total", TOTAL);
    weir_define(r->session, "LAST", "400000");
    assert_string_equal(run_sql(r, NUMBERS BATCH "SELECT total(n) FROM numbers"),
                        "+I[80000200000]");
}

static void a_failing_aggregate_fails_every_kind_of_query(void **state) {
    Results *r = *state;
    weir_function picky = TOTAL;
    picky.context = r;
    add_function(r, "picky", picky);
    weir_define(r->session, "F", "picky");
    run_sql(r, NUMBERS);
    for (int batch = 0; batch <= 1; batch++, run_sql(r, BATCH))
        for (size_t i = 0; i < sizeof AGGREGATIONS / sizeof *AGGREGATIONS; i++)
            assert_mentions(run_sql(r, AGGREGATIONS[i]), "the function picky: no fives");
}

static void a_query_that_needs_retract_or_merge_is_refused_without(void **state) {
    Results *r = *state;
    add_function(
        r, "plain",
        (weir_function){"BIGINT", "BIGINT", .aggregate = {.add = add_term, .result = give_sum}});
    weir_define(r->session, "F", "plain");
    assert_string_equal(run_sql(r, NUMBERS TUMBLING), "+I[3] +I[12] +I[6]");
    assert_mentions(run_sql(r, HOPPING), "plain has no `merge`, which is needed for a HOP window");
    assert_mentions(run_sql(r, SLIDING_FRAME), "plain has no `retract`");
    assert_mentions(run_sql(r, OF_UPDATES), "the rows that GROUP BY takes back");
    assert_int_equal(weir_last_error(r->session)->status, WEIR_ERROR_SQL);
}

static weir_status resize_wrongly(void *context, weir_accumulator *state, weir_out *out) {
    (void)out;
    weir_accumulator_resize(state, *(size_t *)context);
    return WEIR_OK;
}

static void wrong_calls_fail_the_job(void **state) {
    Results *r = *state;
    size_t size = 8;
    add_function(r, "late",
                 (weir_function){"BIGINT", "INT",
                                 .aggregate = {.add = add_term, .result = resize_wrongly},
                                 .context = &size});
    assert_mentions(run_sql(r, "SELECT late(1)"), "this state is only to be read");
    size = SIZE_MAX;
    assert_mentions(run_sql(r, "SELECT late(1)"), "above the limit of 1 GB");
    add_function(r, "blind",
                 (weir_function){.returns = "BIGINT", .batch = halve_all, .context = &(int){0}});
    assert_mentions(run_sql(r, "SELECT blind()"), "there is no column 0");
    add_function(r, "many", (weir_function){"INT", "INT", .row = count_to});
    assert_mentions(run_sql(r, "SELECT many(1)"), "weir_emit");
    assert_mentions(run_sql(r, "SELECT many('1')"), "many takes (INT), not (CHAR(1))");
    assert_mentions(run_sql(r, "SELECT many()"), "many takes (INT), not ()");
    assert_mentions(run_sql(r, "SELECT many(DISTINCT 1)"), "many is not one");
    assert_mentions(run_sql(r, "SELECT manny(1)"), "did you mean many?");
    assert_mentions(run_sql(r, "SELECT * FROM TABLE(many(1))"), "not a table function");
}

static void wrong_definitions_are_mistakes(void **state) {
    Results *r = *state;
    const struct {
        const char *name;
        const weir_function *function;
        const char *mistake;
    } cases[] = {
        {NULL, &TOTAL, "the name is missing"},
        {"f", NULL, "the function is missing"},
        {"sum", &TOTAL, "sum is a built-in function"},
        {"+", &TOTAL, "+ is a built-in function"},
        {"f", &(weir_function){.returns = "INT"}, "has no .row, .batch or .aggregate"},
        {"f", &(weir_function){.row = halve}, ".returns is missing"},
        {"f", &(weir_function){"INT,", "INT", .row = halve}, "weir_register_function:1:5"},
        {"f", &(weir_function){.returns = "INT", .row = halve, .batch = halve_all}, "not both"},
        {"f", &(weir_function){.columns = "a INT, a INT", .row = halve}, "named twice"},
        {"f", &(weir_function){.returns = "INT", .aggregate.add = add_term}, ".result is missing"},
        {"Total", &TOTAL, "already exists"},
    };
    add_function(r, "total", TOTAL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(weir_register_function(r->session, cases[i].name, cases[i].function),
                         WEIR_ERROR_SQL);
        assert_mentions(first_mistake(r), cases[i].mistake);
    }
    assert_string_equal(run_sql(r, "SHOW USER FUNCTIONS"), "+I[total]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RESULTS_TEST(a_row_function_sees_only_the_rows_that_count),
        RESULTS_TEST(a_batch_function_sees_only_the_rows_that_count),
        RESULTS_TEST(a_function_may_take_nulls_nested_values_or_nothing),
        RESULTS_TEST(a_table_function_gives_any_number_of_rows),
        RESULTS_TEST(an_aggregate_agrees_with_sum),
        RESULTS_TEST(a_state_may_grow_to_megabytes),
        RESULTS_TEST(a_failing_aggregate_fails_every_kind_of_query),
        RESULTS_TEST(a_query_that_needs_retract_or_merge_is_refused_without),
        RESULTS_TEST(wrong_calls_fail_the_job),
        RESULTS_TEST(wrong_definitions_are_mistakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
