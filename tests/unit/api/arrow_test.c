/* Arrow through the C calls. tests/process/test_arrow.py checks the types against pyarrow. */
#include "api/results.h"
#include "weir/arrow.h"
#include "weir/function.h"

#define NUMBERS                                                                                    \
    "CREATE TABLE IF NOT EXISTS numbers (n BIGINT) WITH ('connector' = 'datagen', "                \
    "'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '${LAST:-3}', "        \
    "'rows-per-second' = '100000000');"

static struct ArrowArrayStream query(weir_session *session, const char *sql) {
    struct ArrowArrayStream stream;
    assert_int_equal(weir_arrow_query(session, &(weir_script){.text = sql}, NULL, &stream),
                     WEIR_OK);
    return stream;
}

/* Of the first column, a BIGINT. Releases the stream. */
static int64_t sum_of(struct ArrowArrayStream *stream) {
    int64_t sum = 0;
    for (struct ArrowArray array;; array.release(&array)) {
        assert_int_equal(stream->get_next(stream, &array), 0);
        if (!array.release) break;
        const int64_t *values = array.children[0]->buffers[1];
        for (int64_t i = 0; i < array.length; i++) sum += values[i];
    }
    stream->release(stream);
    return sum;
}

static void a_result_feeds_a_table(void **state) {
    (void)state;
    weir_session *session = weir_open(NULL);
    weir_define(session, "LAST", "100000");
    struct ArrowArrayStream in =
        query(session, NUMBERS "SELECT ROW(n, ARRAY[CAST(n AS STRING)]) AS r FROM numbers");
    weir_create_arrow_table(session, "t", &(weir_arrow_source){.stream = &in}, NULL);
    assert_null(in.release);
    struct ArrowArrayStream out = query(session, "SELECT CAST(r.`EXPR$1`[1] AS BIGINT) FROM t");
    assert_int_equal(sum_of(&out), INT64_C(5000050000));
    weir_close(session);
}

static int open_numbers(void *session, struct ArrowArrayStream *out) {
    *out = query(session, NUMBERS "SELECT n FROM numbers");
    return 0;
}

static void a_stream_is_opened_for_each_job(void **state) {
    (void)state;
    weir_session *producer = weir_open(NULL), *session = weir_open(NULL);
    weir_stream *rows =
        weir_from_arrow(session, &(weir_arrow_source){.open = open_numbers, .context = producer},
                        &(weir_watermarks){WEIR_MONOTONOUS, .time = "n"});
    weir_table *table = weir_table_filter(weir_table_from_stream(rows, NULL), "n > 1");
    for (int i = 0; i < 2; i++) {
        struct ArrowArrayStream out;
        assert_int_equal(weir_table_to_arrow(table, NULL, &out), WEIR_OK);
        assert_int_equal(sum_of(&out), 5);
    }
    weir_close(session);
    weir_close(producer);
}

static void a_job_ends_with_its_stream_or_its_session(void **state) {
    (void)state;
    weir_session *session = weir_open(NULL);
    weir_define(session, "LAST", "1000000000000");
    struct ArrowArrayStream streams[2];
    struct ArrowArray arrays[2];
    for (size_t i = 0; i < 2; i++) {
        streams[i] = query(session, NUMBERS "SELECT n FROM numbers");
        assert_int_equal(streams[i].get_next(&streams[i], &arrays[i]), 0);
    }
    streams[0].release(&streams[0]);
    weir_close(session);
    assert_int_not_equal(streams[1].get_next(&streams[1], &(struct ArrowArray){0}), 0);
    assert_string_equal(streams[1].get_last_error(&streams[1]), "the result's session is closed");
    streams[1].release(&streams[1]);
    for (size_t i = 0; i < 2; i++) {
        struct ArrowArray moved = *arrays[i].children[0];
        arrays[i].children[0]->release = NULL;
        arrays[i].release(&arrays[i]);
        assert_int_equal(((const int64_t *)moved.buffers[1])[0], 1);
        moved.release(&moved);
    }
}

static weir_status echo(void *context, weir_rows *rows, weir_out *out) {
    struct ArrowSchema schema;
    struct ArrowArray array;
    weir_status status = weir_rows_to_arrow(rows, &schema, &array);
    if (status != WEIR_OK) return status;
    weir_out_arrow(out, 0, *(size_t *)context, schema.children[0], array.children[0]);
    array.release(&array);
    schema.release(&schema);
    return WEIR_OK;
}

static void a_function_takes_and_gives_arrays(void **state) {
    (void)state;
    weir_session *session = weir_open(NULL);
    size_t first_row = 0;
    weir_register_function(
        session, "echo",
        &(weir_function){"ARRAY<BIGINT>", "ARRAY<TINYINT>", .batch = echo, .context = &first_row});
    const char *sql = NUMBERS "SELECT n * echo(ARRAY[n])[1] FROM numbers";
    struct ArrowArrayStream out = query(session, sql);
    assert_int_equal(sum_of(&out), 14);
    first_row = 1;
    out = query(session, sql);
    assert_int_not_equal(out.get_next(&out, &(struct ArrowArray){0}), 0);
    assert_non_null(strstr(weir_arrow_finish(&out)->message, "from row 1 do not fit"));
    out.release(&out);
    weir_close(session);
}

static void expect_refusal(weir_session *session, const char *name, weir_arrow_source source,
                           const char *why) {
    weir_create_arrow_table(session, name, &source, NULL);
    assert_int_equal(weir_validate(session), WEIR_ERROR_SQL);
    assert_non_null(strstr(weir_last_error(session)->message, why));
    assert_false(source.stream && source.stream->release);
}

static void mistakes_are_errors(void **state) {
    (void)state;
    weir_session *session = weir_open(NULL);
    struct ArrowArrayStream stream = query(session, "SELECT 1");
    expect_refusal(session, NULL, (weir_arrow_source){.stream = &stream}, "the name is missing");
    expect_refusal(session, "t", (weir_arrow_source){.stream = &stream}, "is released");
    expect_refusal(session, "t", (weir_arrow_source){0}, ".stream and .open");
    expect_refusal(session, "t", (weir_arrow_source){.open = open_numbers, .unbounded = true},
                   "a live source");
    assert_int_equal(weir_arrow_share(&stream, &stream), WEIR_ERROR_SQL);
    assert_int_equal(weir_arrow_query(session, NULL, NULL, &stream), WEIR_ERROR_SQL);
    assert_int_equal(weir_table_to_arrow(weir_table_from(session, "none"), NULL, &stream),
                     WEIR_ERROR_SQL);
    assert_null(stream.release);
    weir_close(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_feeds_a_table),
        cmocka_unit_test(a_stream_is_opened_for_each_job),
        cmocka_unit_test(a_job_ends_with_its_stream_or_its_session),
        cmocka_unit_test(a_function_takes_and_gives_arrays),
        cmocka_unit_test(mistakes_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
