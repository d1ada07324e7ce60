/* Streams as tables, and tables as streams. */
#include "api/results.h"
#include "weir/stream.h"

typedef struct {
    const char *id;
    int64_t second;
} Event;

/* The fourth is 3 s behind, and the last 9 s. */
static const Event EVENTS[] = {{"a", 1}, {"b", 4}, {"a", 12}, {"b", 9}, {"a", 17}, {"a", 8}};

static weir_status event_row(void *context, const void *item, weir_out *out) {
    (void)context;
    const Event *event = item;
    weir_put_string(out, 0, event->id);
    weir_put_int(out, 1, event->second * 1000);
    return WEIR_OK;
}

static weir_stream *events(Results *r, weir_watermarks watermarks) {
    return weir_from_array(r->session, &(weir_array_source){.columns = "id STRING, ts TIMESTAMP(3)",
                                                            .items = EVENTS,
                                                            .count = sizeof EVENTS / sizeof *EVENTS,
                                                            .item_size = sizeof *EVENTS,
                                                            .to_row = event_row,
                                                            .watermarks = watermarks});
}

static weir_stream *untimed(Results *r) {
    return events(r, (weir_watermarks){0});
}

static weir_stream *timed(Results *r) {
    return events(r, (weir_watermarks){.kind = WEIR_BOUNDED, .time = "ts", .delay_ms = 5000});
}

static weir_status copy_row(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_put_row(out, row);
    return WEIR_OK;
}

static weir_stream *mapped(weir_stream *stream) {
    return weir_map(stream, &(weir_step){.row = copy_row});
}

static const char *counts(Results *r, weir_table *table, const char *time) {
    table = weir_table_window(table, &(weir_table_windows){.time = time, .size_ms = 10000});
    return rows_of(r, weir_table_group_by(table, "window_start, window_end",
                                          "SECOND(window_start), COUNT(*)"));
}

static const weir_schema FIVE_SECONDS = {.watermark = {"ts", "ts - INTERVAL '5' SECOND"}};

/* The source takes the watermark over, unless a callback stands between them. */
static void a_watermark_gives_the_same_rows_wherever_it_is_made(void **state) {
    Results *r = *state;
    const char *sizes[] = {"1024", "1", "4"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        assert_int_equal(weir_set(r->session, "weir.batch-size", sizes[i]), WEIR_OK);
        weir_stream *streams[] = {untimed(r), mapped(untimed(r)), timed(r), mapped(timed(r))};
        for (size_t k = 0; k < sizeof streams / sizeof(weir_stream *); k++) {
            assert_string_equal(counts(r, weir_table_from_stream(streams[k], &FIVE_SECONDS), "ts"),
                                "+I[0, 3] +I[10, 2]");
            weir_schema at_once = {.watermark = {"ts", "ts"}};
            assert_string_equal(counts(r, weir_table_from_stream(streams[k], &at_once), "ts"),
                                "+I[0, 2] +I[10, 2]");
            weir_schema patient = {.watermark = {"ts", "ts - INTERVAL '1' MINUTE"}};
            assert_string_equal(counts(r, weir_table_from_stream(streams[k], &patient), "ts"),
                                "+I[0, 4] +I[10, 2]");
        }
    }
}

static void the_streams_own_watermark_holds_in_any_zone(void **state) {
    Results *r = *state;
    assert_int_equal(weir_set(r->session, "table.local-time-zone", "America/Lima"), WEIR_OK);
    const char *types[] = {"TIMESTAMP_LTZ(3)", "TIMESTAMP(3)"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        weir_schema schema = {.added = WEIR_COLUMNS({"at", types[i], .metadata = "rowtime"}),
                              .watermark = {"at", "SOURCE_WATERMARK()"}};
        assert_string_equal(counts(r, weir_table_from_stream(mapped(timed(r)), &schema), "at"),
                            "+I[0, 3] +I[10, 2]");
    }
}

static void a_schema_picks_and_adds_columns(void **state) {
    Results *r = *state;
    weir_schema schema = {.columns = "id STRING, loud AS UPPER(id)",
                          .added = WEIR_COLUMNS({"seen", .expression = "PROCTIME()"})};
    weir_table *table = weir_table_from_stream(timed(r), &schema);
    assert_int_equal(weir_table_column_count(table), 3);
    assert_int_equal(weir_table_column(table, 2).time, WEIR_PROCTIME);
    assert_string_equal(rows_of(r, weir_table_distinct(weir_table_select(table, "loud"))),
                        "+I[A] +I[B]");
    weir_create_temporary_view(weir_table_from_stream(timed(r), NULL), "events");
    assert_string_equal(
        run_sql(r, "SELECT * FROM events LIMIT 1; SELECT id FROM events WHERE SECOND(ts) = 9"),
        "+I[a, 1970-01-01T00:00:01] +I[b]");
}

static weir_status give_timestamp(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_put_int(out, 0, weir_timestamp(row));
    return WEIR_OK;
}

static void event_time_survives_both_ways(void **state) {
    Results *r = *state;
    weir_stream *stream = weir_table_to_stream(weir_table_from_stream(untimed(r), &FIVE_SECONDS));
    weir_table *again = weir_table_from_stream(stream, NULL);
    assert_int_equal(weir_table_column(again, 1).time, WEIR_ROWTIME);
    assert_string_equal(counts(r, again, "ts"), "+I[0, 3] +I[10, 2]");
    weir_stream *times =
        weir_map(stream, &(weir_step){.columns = "ms BIGINT", .row = give_timestamp});
    assert_string_equal(rows_of(r, weir_table_limit(weir_table_from_stream(times, NULL), 2)),
                        "+I[1000] +I[4000]");
}

static void changes_pass_through_a_changelog_stream(void **state) {
    Results *r = *state;
    weir_table *few = weir_table_limit(weir_table_from_stream(untimed(r), NULL), 3);
    weir_table *totals = weir_table_group_by(few, "id", "id, COUNT(*) AS n");
    weir_print(weir_table_to_stream(totals), NULL);
    const char *refusal = first_mistake(r);
    assert_mentions(refusal, "weir_table_to_stream: GROUP BY updates rows");
    assert_mentions(refusal, "weir_table_to_changelog");

    weir_stream *changes = mapped(weir_table_to_changelog(totals));
    weir_print(changes, NULL);
    assert_string_equal(outcome(r, weir_execute(r->session)),
                        "+I[a, 1] +I[b, 1] -U[a, 1] +U[a, 2]");
    weir_table *again = weir_table_from_stream(changes, &(weir_schema){.primary_key = "id"});
    assert_string_equal(rows_of(r, weir_table_select(again, "SUM(n)")),
                        "+I[1] -U[1] +U[2] -U[2] +U[1] -U[1] +U[3]");
}

static void a_key_makes_upserts_and_versions(void **state) {
    Results *r = *state;
    weir_schema keyed = {.watermark = {"ts", "ts - INTERVAL '1' MINUTE"}, .primary_key = "id"};
    weir_table *latest = weir_table_filter(weir_table_from_upserts(untimed(r), &keyed), "id = 'b'");
    assert_string_equal(rows_of(r, weir_table_select(latest, "SECOND(ts)")), "+I[4] -U[4] +U[9]");

    weir_table *versions = weir_table_from_stream(untimed(r), &keyed);
    weir_create_temporary_view(versions, "versions");
    weir_table *asked = weir_table_as(weir_table_filter(versions, "id = 'b'"), "b");
    weir_table *joined = weir_table_join_lateral(asked, "versions FOR SYSTEM_TIME AS OF b.ts AS v",
                                                 WEIR_INNER_JOIN, "v.id = REPLACE(b.id, 'b', 'a')");
    assert_string_equal(rows_of(r, weir_table_select(joined, "SECOND(b.ts), SECOND(v.ts)")),
                        "+I[4, 1] +I[9, 8]");
}

static void wrong_schemas_are_mistakes(void **state) {
    Results *r = *state;
    const struct {
        weir_schema schema;
        const char *mistake;
    } cases[] = {
        {{.columns = "ids STRING"}, "did you mean `id`?"},
        {{.columns = "id INT"}, "the stream's column `id` is STRING, not INT"},
        {{.columns = "id AS 1"}, "`id` is named twice"},
        {{.columns = "t TIMESTAMP(3) METADATA FROM 'offset'"}, "no metadata 'offset'"},
        {{.columns = "rowtime TIMESTAMP(3) METADATA"}, "needs a stream with timestamps"},
        {{.watermark = {"ts", "SOURCE_WATERMARK()"}}, "needs a stream with timestamps"},
        {{.watermark = {"id", "id"}}, "a watermark needs TIMESTAMP"},
        {{.watermark.column = "ts"}, ".watermark.expression is missing"},
        {{.primary_key = "key"}, "`key` does not exist"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_mentions(rows_of(r, weir_table_from_stream(untimed(r), &cases[i].schema)),
                        cases[i].mistake);
    assert_mentions(rows_of(r, weir_table_from_upserts(untimed(r), NULL)), "a primary key");
    weir_schema gaps = {.columns = "t AS NULLIF(ts, ts)", .watermark = {"t", "t"}};
    assert_mentions(counts(r, weir_table_from_stream(mapped(untimed(r)), &gaps), "t"),
                    "the event time `t` is NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RESULTS_TEST(a_watermark_gives_the_same_rows_wherever_it_is_made),
        RESULTS_TEST(the_streams_own_watermark_holds_in_any_zone),
        RESULTS_TEST(a_schema_picks_and_adds_columns),
        RESULTS_TEST(event_time_survives_both_ways),
        RESULTS_TEST(changes_pass_through_a_changelog_stream),
        RESULTS_TEST(a_key_makes_upserts_and_versions),
        RESULTS_TEST(wrong_schemas_are_mistakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
