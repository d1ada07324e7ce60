/* Calls that come with nothing, at the wrong time, or from the wrong thread. */
#include "api/stream_job.h"
#include "weir/arrow.h"
#include "weir/authoring.h"
#include "weir/function.h"

static const Sale SALES[] = {{"a", 1, 1000}, {"b", 2, 2000}};

static weir_stream *sales(TestJob *job) {
    return sales_from(job, SALES, COUNT_OF(SALES), (weir_watermarks){0});
}

static weir_status run(weir_session *session, const char *sql) {
    return weir_run(session, &(weir_script){.text = sql});
}

static void assert_refuses_all(weir_session *session, const char *words) {
    weir_script script = {.text = "SELECT 1"};
    struct ArrowArrayStream result;
    const weir_status statuses[] = {
        weir_run(session, &script),
        weir_check(session, &script),
        weir_explain(session, &script),
        weir_set(session, "pipeline.name", "x"),
        weir_execute(session),
        weir_validate(session),
        weir_state_list(session, (weir_jobs){0}),
        weir_state_delete(session, &script),
        weir_offsets(session, &script, NULL),
        weir_reference(session, WEIR_REFERENCE_OPTIONS),
        weir_arrow_query(session, &script, NULL, &result),
        weir_table_execute(weir_sql_query(session, script.text)),
    };
    for (size_t i = 0; i < COUNT_OF(statuses); i++) assert_int_equal(statuses[i], WEIR_ERROR_SQL);
    assert_null(weir_plan(session));
    weir_define(session, "name", "value");
    weir_close(session);
    assert_non_null(strstr(weir_last_error(session)->report, words));
}

static void nothing_is_an_error(void **state) {
    assert_refuses_all(NULL, "the session is NULL");
    weir_stop(NULL);
    assert_int_equal(weir_rows_count(NULL) + weir_rows_column_count(NULL), 0);
    weir_session *session = weir_open(NULL);
    assert_string_equal(weir_last_error(session)->report, "");
    weir_close(session);
    session = ((TestJob *)*state)->session;
    assert_int_equal(weir_set(session, "pipeline.name", NULL), WEIR_ERROR_SQL);
    assert_int_equal(weir_review(session, &(weir_script){.text = "SELECT 1"}, NULL), WEIR_OK);
    assert_int_equal(weir_review(session, NULL, NULL), WEIR_ERROR_SQL);
    assert_int_equal(weir_run_part(session, NULL, 1), WEIR_ERROR_SQL);
    assert_int_equal(weir_infer(session, NULL, NULL, NULL), WEIR_ERROR_SQL);
    assert_int_equal(weir_check(session, NULL), WEIR_ERROR_SQL);
    assert_int_equal(run(session, NULL), WEIR_ERROR_SQL);
    assert_string_equal(weir_last_error(session)->message, "the script is missing");
}

static weir_status use_session(void *session, weir_row row, weir_out *out) {
    assert_refuses_all(session, "in a callback");
    weir_put_row(out, row);
    return WEIR_OK;
}

static void a_callback_cannot_use_its_session(void **state) {
    TestJob *job = *state;
    assert_prints(job,
                  weir_map(sales(job), &(weir_step){.row = use_session, .context = job->session}),
                  "+I[a, 1, 1000]\n+I[b, 2, 2000]\n");
    weir_register_function(
        job->session, "f",
        &(weir_function){"INT", "INT", .row = use_session, .context = job->session});
    struct ArrowArrayStream result;
    struct ArrowArray array;
    weir_arrow_query(job->session, &(weir_script){.text = "SELECT f(1)"}, NULL, &result);
    assert_int_equal(result.get_next(&result, &array), 0);
    assert_int_equal(array.length, 1);
    array.release(&array);
    result.release(&result);
}

static weir_status emit_first(void *discards, weir_row row, weir_out *out) {
    weir_put_row(out, row);
    if (weir_get_int(row, AMOUNT) == 1) weir_emit(out);
    if (discards) weir_discard(out);
    return WEIR_OK;
}

static void a_row_is_emitted_or_discarded(void **state) {
    TestJob *job = *state;
    assert_prints(job, weir_flat_map(sales(job), &(weir_step){.row = emit_first, .context = job}),
                  "+I[a, 1, 1000]\n");
    assert_fails(job, weir_flat_map(sales(job), &(weir_step){.row = emit_first}),
                 "weir_flat_map: the last row was not ended with weir_emit");
}

static weir_status put_open_item(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_put_value(weir_put_items(weir_put_fields(out, 0), 0), 0, row, AMOUNT);
    return WEIR_OK;
}

static void an_item_must_be_emitted(void **state) {
    weir_step step = {"r ROW<amounts ARRAY<BIGINT>>", .row = put_open_item};
    assert_fails(*state, weir_map(sales(*state), &step),
                 "row 0: step 2, weir_map: the last item of `amounts` was not ended");
}

static weir_status put_words(void *context, weir_rows *rows, weir_out *out) {
    (void)context, (void)rows;
    weir_out_select(out, (uint32_t[]){1, 0}, 2);
    weir_put_string(weir_out_at(out, 0), 0, "many");
    weir_put_string(weir_out_at(out, 1), 0, "7");
    return WEIR_OK;
}

static void a_mistake_in_a_batch_names_its_record(void **state) {
    assert_fails(*state, weir_flat_map(sales(*state), &(weir_step){"n INT", .batch = put_words}),
                 "the array row 1: step 2");
}

static weir_status ignore_row(void *context, weir_row row) {
    (void)context, (void)row;
    return WEIR_OK;
}

static weir_status refuse_flush(void *context, weir_out *out) {
    (void)context;
    return weir_fail(out, "the disk is full");
}

static void a_flush_fails_with_a_message(void **state) {
    weir_to_callback(sales(*state), &(weir_callback_sink){ignore_row, .flush = refuse_flush});
    assert_job_fails(*state, "weir_to_callback: the disk is full");
}

static weir_status send_number(weir_feed *feed, int64_t number) {
    weir_put_int(weir_feed_rows(feed), 0, number);
    weir_emit(weir_feed_rows(feed));
    return weir_feed_send(feed);
}

static weir_status answer_zero(void *feed, weir_row row) {
    if (weir_get_int(row, 0)) return WEIR_OK;
    for (int64_t n = 1; n <= 3; n++) send_number(feed, n);
    return weir_feed_end(feed);
}

static void a_job_may_send_to_its_own_feed(void **state) {
    TestJob *job = *state;
    weir_feed *feed;
    weir_stream *fed =
        weir_from_feed(job->session, &(weir_feed_source){"n INT", .capacity = 1}, &feed);
    send_number(feed, 0);
    weir_to_callback(fed, &(weir_callback_sink){answer_zero, .context = feed});
    assert_prints(job, fed, "+I[0]\n+I[1]\n+I[2]\n+I[3]\n");
}

static weir_feed *feed_into(weir_session *session, struct ArrowArrayStream *result) {
    weir_feed *feed;
    weir_stream *fed = weir_from_feed(session, &(weir_feed_source){.columns = "n INT"}, &feed);
    assert_int_equal(weir_table_to_arrow(weir_table_from_stream(fed, NULL), NULL, result), WEIR_OK);
    return feed;
}

static void the_feed_of_a_query_lasts_as_long_as_the_query(void **state) {
    weir_session *session = ((TestJob *)*state)->session;
    struct ArrowArrayStream result;
    weir_feed *feed = feed_into(session, &result);
    for (int64_t n = 0; n < 2; n++) {
        assert_int_equal(run(session, "SELEC"), WEIR_ERROR_SQL);
        assert_int_equal(send_number(feed, n), WEIR_OK);
        struct ArrowArray array;
        assert_int_equal(result.get_next(&result, &array), 0);
        assert_int_equal(*(const int32_t *)array.children[0]->buffers[1], n);
        array.release(&array);
    }
    result.release(&result);
    feed = feed_into(session, &result);
    result.release(&result);
    assert_int_equal(weir_feed_position(feed), -1);
}

static weir_status note_size(void *largest, weir_rows *rows, weir_out *out) {
    if (weir_rows_count(rows) > *(size_t *)largest) *(size_t *)largest = weir_rows_count(rows);
    weir_out_pass(out, 0, 0);
    return WEIR_OK;
}

static void a_setting_overrules_the_batch_size_of_a_function(void **state) {
    weir_session *session = ((TestJob *)*state)->session;
    size_t largest = 0;
    weir_register_function(
        session, "f",
        &(weir_function){"INT", "INT", .batch = note_size, .context = &largest, .batch_rows = 3});
    const char *query = "SELECT 1 + f(n) FROM (VALUES (1), (2), (3), (4), (5)) t(n)";
    assert_int_equal(run(session, query), WEIR_OK);
    assert_int_equal(largest, 3);
    weir_set(session, "weir.batch-size", "4");
    assert_int_equal(run(session, query), WEIR_OK);
    assert_int_equal(largest, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JOB_TEST(nothing_is_an_error),
        JOB_TEST(a_callback_cannot_use_its_session),
        JOB_TEST(a_row_is_emitted_or_discarded),
        JOB_TEST(a_mistake_in_a_batch_names_its_record),
        JOB_TEST(an_item_must_be_emitted),
        JOB_TEST(a_flush_fails_with_a_message),
        JOB_TEST(a_job_may_send_to_its_own_feed),
        JOB_TEST(the_feed_of_a_query_lasts_as_long_as_the_query),
        JOB_TEST(a_setting_overrules_the_batch_size_of_a_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
