/* The Table API, as a program uses it. */
#include "api/results.h"

static weir_table *orders(Results *r) {
    return weir_table_from_values(r->session, "id INT, shop STRING, price INT",
                                  "(1, 'a', 10), (2, 'b', 30), (3, 'a', 20), (4, NULL, 5)");
}

static weir_table *shops(Results *r) {
    return weir_table_from_values(r->session, "shop STRING, city STRING",
                                  "('a', 'Oslo'), ('c', 'Rome')");
}

static void use_batch_mode(Results *r) {
    assert_int_equal(weir_set(r->session, "execution.runtime-mode", "batch"), WEIR_OK);
}

static const char *sorted(Results *r, weir_table *table) {
    return rows_of(r, weir_table_order_by(table, "1, 2"));
}

static void selects_filters_and_groups(void **state) {
    Results *r = *state;
    weir_table *dear = weir_table_filter(orders(r), "price >= 10");
    assert_string_equal(rows_of(r, weir_table_select(dear, "id, price * 2 AS twice")),
                        "+I[1, 20] +I[2, 60] +I[3, 40]");
    weir_table *totals = weir_table_group_by(dear, "shop", "shop, SUM(price) AS total");
    assert_true(weir_table_has_changes(totals));
    assert_false(weir_table_has_changes(dear));
    assert_string_equal(rows_of(r, totals), "+I[a, 10] +I[b, 30] -U[a, 10] +U[a, 30]");
    assert_string_equal(rows_of(r, weir_table_distinct(weir_table_select(dear, "shop"))),
                        "+I[a] +I[b]");
}

static void orders_limits_and_unites(void **state) {
    Results *r = *state;
    use_batch_mode(r);
    weir_table *ids = weir_table_order_by(weir_table_select(orders(r), "id"), "id DESC");
    assert_string_equal(rows_of(r, ids), "+I[4] +I[3] +I[2] +I[1]");
    assert_string_equal(rows_of(r, weir_table_limit(ids, 1)), "+I[4]");
    assert_string_equal(rows_of(r, weir_table_fetch(ids, 1, 2)), "+I[3] +I[2]");
    assert_string_equal(rows_of(r, weir_table_select(weir_table_union_all(ids, ids), "SUM(id)")),
                        "+I[20]");
}

static void an_order_and_a_limit_are_a_top_n_on_a_stream(void **state) {
    Results *r = *state;
    weir_table *prices = weir_table_order_by(weir_table_select(orders(r), "price"), "price DESC");
    assert_mentions(rows_of(r, weir_table_limit(prices, 1)), "[30]");
    assert_mentions(rows_of(r, prices), "weir_table_order_by");
}

static void names_of_tables_last_through_joins_and_filters(void **state) {
    Results *r = *state;
    use_batch_mode(r);
    weir_table *o = weir_table_as(orders(r), "o"), *s = weir_table_as(shops(r), "s");
    const char *expected[] = {
        [WEIR_INNER_JOIN] = "+I[3, Oslo]",
        [WEIR_LEFT_JOIN] = "+I[2, null] +I[3, Oslo] +I[4, null]",
        [WEIR_RIGHT_JOIN] = "+I[null, Rome] +I[3, Oslo]",
        [WEIR_FULL_JOIN] = "+I[null, Rome] +I[2, null] +I[3, Oslo] +I[4, null]",
    };
    for (weir_join_kind kind = WEIR_INNER_JOIN; kind <= WEIR_FULL_JOIN; kind++) {
        weir_table *joined = weir_table_join(o, s, kind, "o.shop = s.shop");
        joined = weir_table_filter(joined, "o.id IS DISTINCT FROM 1");
        assert_string_equal(sorted(r, weir_table_select(joined, "o.id, s.city")), expected[kind]);
    }
    weir_table *pairs = weir_table_join(o, s, WEIR_INNER_JOIN, NULL);
    assert_string_equal(rows_of(r, weir_table_select(pairs, "COUNT(*)")), "+I[8]");
    weir_table *parts = weir_table_join_lateral(s, "UNNEST(SPLIT(city, 'o')) AS p(part)",
                                                WEIR_INNER_JOIN, "part <> ''");
    assert_string_equal(sorted(r, weir_table_select(parts, "shop, part")),
                        "+I[a, Osl] +I[c, R] +I[c, me]");
}

static const char *counts_in(Results *r, weir_table_windows windows) {
    windows.time = "ts";
    weir_table *rows = weir_table_window(weir_table_from(r->session, "ticks"), &windows);
    return rows_of(r, weir_table_group_by(rows, "window_start, window_end",
                                          "SECOND(window_start), SECOND(window_end), COUNT(*)"));
}

static void the_lengths_choose_the_kind_of_window(void **state) {
    Results *r = *state;
    weir_descriptor ticks = {
        .connector = "datagen",
        .schema = {.columns = "n BIGINT",
                   .added = WEIR_COLUMNS({"ts", .expression = "TO_TIMESTAMP_LTZ(n * n, 0)"}),
                   .watermark = {"ts", "ts"}},
        .options = WEIR_OPTIONS({"fields.n.kind", "sequence"}, {"fields.n.start", "2"},
                                {"fields.n.end", "4"})};
    weir_create_temporary_table(r->session, "ticks", &ticks);
    assert_string_equal(counts_in(r, (weir_table_windows){.size_ms = 10000}),
                        "+I[0, 10, 2] +I[10, 20, 1]");
    assert_string_equal(counts_in(r, (weir_table_windows){.size_ms = 10000, .offset_ms = -2000}),
                        "+I[58, 8, 1] +I[8, 18, 2]");
    assert_string_equal(counts_in(r, (weir_table_windows){.size_ms = 20000, .slide_ms = 10000}),
                        "+I[50, 10, 2] +I[0, 20, 3] +I[10, 30, 1]");
    assert_string_equal(counts_in(r, (weir_table_windows){.size_ms = 20000, .step_ms = 10000}),
                        "+I[0, 10, 2] +I[0, 20, 3]");
    assert_string_equal(counts_in(r, (weir_table_windows){.gap_ms = 6000}),
                        "+I[4, 15, 2] +I[16, 22, 1]");
    assert_mentions(counts_in(r, (weir_table_windows){0}), "needs .size_ms or .gap_ms");
    const int64_t longest_ms = INT64_C(1000) * 366 * 24 * 60 * 60 * 1000;
    assert_string_equal(counts_in(r, (weir_table_windows){.size_ms = longest_ms}), "+I[0, 0, 3]");
    assert_mentions(counts_in(r, (weir_table_windows){.size_ms = longest_ms + 1}), "1000 years");
    assert_mentions(counts_in(r, (weir_table_windows){.size_ms = INT64_MAX}), "1000 years");
    assert_mentions(counts_in(r, (weir_table_windows){.size_ms = 1, .gap_ms = 1}), "no other");

    weir_table *table = weir_table_from(r->session, "ticks");
    assert_int_equal(weir_table_column_count(table), 2);
    assert_string_equal(weir_table_column(table, 1).name, "ts");
    assert_string_equal(weir_table_column(table, 1).type, "TIMESTAMP_LTZ(3)");
    assert_int_equal(weir_table_column(table, 1).time, WEIR_ROWTIME);
    assert_null(weir_table_column(table, 2).name);

    weir_table_insert_into_descriptor(
        weir_table_union_all(weir_table_select(table, "n"),
                             weir_sql_query(r->session, "SELECT -n FROM ticks")),
        &(weir_descriptor){"blackhole", .schema = {.columns = "n BIGINT"}});
    const char *scan = strstr(weir_plan(r->session), "Scan");
    assert_non_null(scan);
    assert_null(strstr(scan + 1, "Scan ticks (datagen"));
}

/* The script is planned whole, and its jobs want different columns of the same join. */
static void a_view_serves_many_jobs(void **state) {
    Results *r = *state;
    weir_table *joined =
        weir_table_join(weir_table_as(orders(r), "o"), weir_table_as(shops(r), "s"),
                        WEIR_INNER_JOIN, "o.shop = s.shop AND id = 3");
    assert_int_equal(weir_create_temporary_view(joined, "`the sales`"), WEIR_OK);
    assert_string_equal(run_sql(r, "SELECT city FROM `the sales`; SELECT price FROM `the sales`;"
                                   "SELECT shop0 FROM `the sales`"),
                        "+I[Oslo] +I[20] +I[a]");
    assert_mentions(run_sql(r, "DESCRIBE `the sales`"), "+I[city, STRING");
    assert_mentions(run_sql(r, "SHOW CREATE VIEW `the sales`"), "built by a program");
    assert_mentions(run_sql(r, "SET 'execution.runtime-mode' = 'batch'; TABLE `the sales`"),
                    "'execution.runtime-mode' has changed");
    assert_string_equal(run_sql(r, "DROP TEMPORARY VIEW `the sales`; SHOW VIEWS"), "");
}

static void execute_runs_the_sinks_since_the_last_call(void **state) {
    Results *r = *state;
    run_sql(r, "CREATE TABLE shown (id BIGINT) WITH ('connector' = 'print')");
    weir_table *ids = weir_table_select(orders(r), "id");
    weir_table_insert_into(weir_table_filter(ids, "id = 1"), "shown");
    weir_table_insert_into(weir_table_filter(ids, "id IN (SELECT 2)"), "shown");
    assert_string_equal(first_mistake(r), "");
    const char *lines = outcome(r, weir_execute(r->session));
    assert_mentions(lines, "+I[1]");
    assert_mentions(lines, "+I[2]");
    assert_mentions(outcome(r, weir_execute(r->session)), "the job has no sink");
}

static void the_first_mistake_is_reported_once(void **state) {
    Results *r = *state;
    weir_table *good = orders(r), *bad = weir_table_select(good, "id, prise");
    assert_int_equal(weir_table_insert_into(weir_table_filter(bad, "("), "absent"), WEIR_ERROR_SQL);
    assert_int_equal(weir_table_column_count(bad), 0);
    assert_string_equal(run_sql(r, "SELECT 1"),
                        "step 2, weir_table_select:1:5: the column `prise` does not exist\n"
                        "    1 | id, prise\n"
                        "      |     ^^^^^\n"
                        "hint: did you mean `price`?\n");
    assert_string_equal(rows_of(r, weir_table_limit(good, 1)), "+I[1, a, 10]");
    assert_mentions(rows_of(r, bad), "because of an earlier mistake");
}

static void a_text_cannot_reach_beyond_its_clause(void **state) {
    Results *r = *state;
    assert_mentions(rows_of(r, weir_table_filter(orders(r), "TRUE UNION ALL SELECT 1")),
                    "expected the end of the text");
    assert_mentions(rows_of(r, weir_table_select(orders(r), "id FROM other")), "expected \",\"");
    assert_mentions(rows_of(r, weir_sql_query(r->session, "SELECT 1; DROP TABLE t")), "expected");
    weir_descriptor odd = {"print", .schema = {.added = WEIR_COLUMNS({"a`, b", .type = "INT"})},
                           .options = WEIR_OPTIONS({"print-identifier", "', 'x' = '"})};
    weir_table_insert_into_descriptor(weir_sql_query(r->session, "SELECT 7;"), &odd);
    assert_string_equal(outcome(r, weir_execute(r->session)), "', 'x' = '> +I[7]");
}

static void wrong_handles_are_mistakes(void **state) {
    Results *r = *state;
    assert_null(weir_table_select(NULL, "id"));
    assert_null(weir_table_from(NULL, "t"));
    assert_int_equal(weir_table_execute(NULL), WEIR_ERROR_SQL);
    assert_int_equal(weir_execute(NULL), WEIR_ERROR_SQL);
    assert_mentions(rows_of(r, weir_table_union_all(orders(r), NULL)), "found NULL");
    weir_session *other = weir_open(NULL);
    weir_table *foreign = weir_sql_query(other, "SELECT 1");
    assert_mentions(rows_of(r, weir_table_union_all(orders(r), foreign)), "another session");
    weir_close(other);
    assert_mentions(rows_of(r, weir_table_from_stream((weir_stream *)orders(r), NULL)),
                    "expected a stream, found a table");
}

static void wrong_arguments_are_mistakes(void **state) {
    Results *r = *state;
    weir_session *s = r->session;
    weir_table *t = orders(r);
    assert_mentions(rows_of(r, weir_table_select(t, NULL)), "the list of items is missing");
    assert_mentions(rows_of(r, weir_table_filter(t, " ")), "the condition is empty");
    assert_mentions(rows_of(r, weir_table_filter(t, "price")), "needs a BOOLEAN");
    assert_mentions(rows_of(r, weir_table_group_by(t, "shop", "price")), "`price`");
    assert_mentions(rows_of(r, weir_table_limit(t, -1)), "cannot be negative");
    assert_mentions(rows_of(r, weir_table_join(t, t, (weir_join_kind)9, NULL)), "no weir_join");
    assert_mentions(rows_of(r, weir_table_union_all(t, shops(r))), "has 2 columns");
    assert_mentions(rows_of(r, weir_table_window(t, &(weir_table_windows){"id", .size_ms = 1})),
                    "`id`");
    assert_mentions(rows_of(r, weir_table_from(s, "absent")), "no table or view `absent`");
    assert_mentions(rows_of(r, weir_table_from_values(s, "a INT", "(1, 2)")), "has 2 values");
    assert_mentions(rows_of(r, weir_table_from_values(s, "a INT NOT NULL", "NULL")), "NOT NULL");
    assert_mentions(rows_of(r, weir_table_from_descriptor(s, NULL)), "descriptor is missing");
    assert_mentions(
        rows_of(r, weir_table_from_descriptor(s, &(weir_descriptor){.connector = "datagen"})),
        "at least one column");
    weir_descriptor misspelt = {"datagen", .schema = {.columns = "a INT"},
                                .options = WEIR_OPTIONS({"number-of-row", "1"})};
    assert_mentions(rows_of(r, weir_table_from_descriptor(s, &misspelt)), "'number-of-rows'");
    misspelt.schema.added = WEIR_COLUMNS({.name = "b"});
    assert_mentions(rows_of(r, weir_table_from_descriptor(s, &misspelt)), "either a .type");
    weir_create_temporary_view(t, "v");
    weir_create_temporary_view(t, "v");
    assert_mentions(first_mistake(r), "the view `v` already exists");
    weir_table_insert_into(t, "v");
    assert_mentions(first_mistake(r), "is a view, not a table");
}

static void a_chain_past_the_limit_of_depth_is_refused(void **state) {
    Results *r = *state;
    weir_table *table = orders(r);
    for (int i = 0; i < 5000; i++) table = weir_table_limit(table, 10);
    assert_mentions(rows_of(r, table), "more than 1000 steps deep");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RESULTS_TEST(selects_filters_and_groups),
        RESULTS_TEST(orders_limits_and_unites),
        RESULTS_TEST(an_order_and_a_limit_are_a_top_n_on_a_stream),
        RESULTS_TEST(names_of_tables_last_through_joins_and_filters),
        RESULTS_TEST(the_lengths_choose_the_kind_of_window),
        RESULTS_TEST(a_view_serves_many_jobs),
        RESULTS_TEST(execute_runs_the_sinks_since_the_last_call),
        RESULTS_TEST(the_first_mistake_is_reported_once),
        RESULTS_TEST(a_text_cannot_reach_beyond_its_clause),
        RESULTS_TEST(wrong_handles_are_mistakes),
        RESULTS_TEST(wrong_arguments_are_mistakes),
        RESULTS_TEST(a_chain_past_the_limit_of_depth_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
