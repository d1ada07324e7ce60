/* Streams without state: the values that callbacks read and give, and how they fail. */
#include "api/stream_job.h"
#include "weir/table.h"

static const Sale SALES[] = {{"a", 1, 1000}, {"b", 2, 2000}, {NULL, 3, 3000}, {"a", 0, 4000}};

static weir_stream *sales(TestJob *job) {
    return sales_from(job, SALES, COUNT_OF(SALES),
                      (weir_watermarks){WEIR_MONOTONOUS, .time = "at_ms"});
}

static weir_stream *one_sale(TestJob *job) {
    return sales_from(job, SALES, 1, (weir_watermarks){0});
}

static weir_status halve(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_put_value(out, 0, row, weir_column(row, "shop"));
    weir_put_double(out, 1, weir_get_double(row, AMOUNT) / 2);
    return WEIR_OK;
}

static weir_status halve_all(void *context, weir_rows *rows, weir_out *out) {
    (void)context;
    const int64_t *amounts = weir_rows_int64(rows, AMOUNT);
    double *halves = weir_out_double(out, 1);
    weir_out_pass(out, 0, SHOP);
    for (size_t i = 0; i < weir_rows_count(rows); i++) halves[i] = (double)amounts[i] / 2;
    return WEIR_OK;
}

static weir_status show_time(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_put_value(out, 0, row, 0);
    weir_put_int(out, 1, weir_timestamp(row));
    return WEIR_OK;
}

static weir_stream *with_times(weir_stream *stream) {
    return weir_map(stream, &(weir_step){"shop STRING, t BIGINT", .row = show_time});
}

static void both_forms_of_map_agree(void **state) {
    const char *halves = "+I[a, 0.5]\n+I[b, 1.0]\n+I[null, 1.5]\n+I[a, 0.0]\n";
    const char *columns = "shop STRING, half DOUBLE";
    assert_prints(*state, weir_map(sales(*state), &(weir_step){columns, .row = halve}), halves);
    weir_stream *batched = weir_map(sales(*state), &(weir_step){columns, .batch = halve_all});
    assert_prints(*state, batched, halves);
    assert_prints(*state, with_times(batched),
                  "+I[a, 1000]\n+I[b, 2000]\n+I[null, 3000]\n+I[a, 4000]\n");
}

static weir_status repeat(void *context, weir_row row, weir_out *out) {
    (void)context;
    for (int64_t i = 0; i < weir_get_int(row, AMOUNT); i++) {
        if (!weir_is_null(row, SHOP)) weir_put_text(out, 0, weir_get_text(row, SHOP));
        weir_emit(out);
    }
    weir_put_string(out, 0, "never emitted");
    weir_discard(out);
    return WEIR_OK;
}

static weir_status repeat_all(void *context, weir_rows *rows, weir_out *out) {
    (void)context;
    uint32_t chosen[8];
    size_t count = 0;
    for (uint32_t row = 0; row < weir_rows_count(rows); row++)
        for (int64_t i = 0; i < weir_rows_int64(rows, AMOUNT)[row]; i++) chosen[count++] = row;
    weir_out_select(out, chosen, count);
    const weir_text *shops = weir_rows_text(rows, SHOP);
    for (size_t i = 0; i < count; i++) weir_put_text(weir_out_at(out, i), 0, shops[chosen[i]]);
    return WEIR_OK;
}

static void rows_of_a_flat_map_inherit_their_time(void **state) {
    TestJob *job = *state;
    const weir_step forms[] = {{"shop STRING", .row = repeat},
                               {"shop STRING", .batch = repeat_all}};
    const char *const batch_rows[] = {"1", "2", "1000"};
    for (size_t i = 0; i < COUNT_OF(forms) * COUNT_OF(batch_rows); i++) {
        assert_int_equal(weir_set(job->session, "weir.batch-size", batch_rows[i / 2]), WEIR_OK);
        assert_prints(job, with_times(weir_flat_map(sales(job), &forms[i % 2])),
                      "+I[a, 1000]\n+I[b, 2000]\n+I[b, 2000]\n"
                      "+I[null, 3000]\n+I[null, 3000]\n+I[null, 3000]\n");
    }
}

static bool is_odd(void *context, weir_row row) {
    (void)context;
    return weir_get_int(row, AMOUNT) % 2;
}

static weir_status are_odd(void *context, weir_rows *rows, bool *keep) {
    for (size_t i = 0; i < weir_rows_count(rows); i++)
        keep[i] = is_odd(context, weir_rows_at(rows, i));
    return WEIR_OK;
}

static void the_three_filters_agree_and_unite(void **state) {
    const weir_condition forms[] = {
        {.where = "amount % 2 = 1"}, {.row = is_odd}, {.batch = are_odd}};
    weir_stream *all = sales(*state);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_prints(*state, with_times(weir_filter(all, &forms[i])),
                      "+I[a, 1000]\n+I[null, 3000]\n");
    weir_stream *even = weir_filter(all, &(weir_condition){.where = "amount = 2"});
    assert_prints(*state, with_times(weir_union(weir_filter(all, forms), even)),
                  "+I[a, 1000]\n+I[null, 3000]\n+I[b, 2000]\n");
}

static weir_status write_json(void *job, weir_rows *rows, weir_out *out) {
    weir_text lines;
    if (weir_rows_format(rows, WEIR_FORM_JSON, &lines)) keep_lines(job, false, lines);
    if (weir_rows_format(rows, WEIR_FORM_CHANGELOG, &lines)) keep_lines(job, false, lines);
    weir_out_select(out, NULL, 0);
    return WEIR_OK;
}

static void a_batch_is_formatted_without_its_timestamps(void **state) {
    weir_stream *last = weir_filter(sales(*state), &(weir_condition){.where = "amount = 0"});
    assert_prints(*state, weir_flat_map(last, &(weir_step){.batch = write_json, .context = *state}),
                  "{\"shop\":\"a\",\"amount\":0,\"at_ms\":4000}\n+I[a, 0, 4000]\n");
}

static weir_status name_change(void *context, weir_key *key, weir_row row, weir_out *out) {
    (void)context, (void)key;
    weir_put_string(out, 0, weir_get_change(row));
    weir_emit(out);
    return WEIR_OK;
}

static void changes_pass_through_maps_and_end_at_a_process_function(void **state) {
    weir_stream *of_a = weir_filter(sales(*state), &(weir_condition){.where = "shop = 'a'"});
    weir_stream *counts = weir_table_to_changelog(
        weir_table_group_by(weir_table_from_stream(of_a, NULL), "shop", "shop, COUNT(*) AS n"));
    assert_prints(*state, weir_flat_map(counts, &(weir_step){"shop STRING", .row = repeat}),
                  "+I[a]\n-U[a]\n+U[a]\n+U[a]\n");
    weir_stream *keyed = weir_key_by(counts, "shop");
    assert_prints(*state,
                  weir_process(keyed, &(weir_process_function){"s STRING", .on_row = name_change}),
                  "+I[+I]\n+I[-U]\n+I[+U]\n");
    weir_windows windows = {.size_ms = 10, .clock = WEIR_PROCESSING_TIME, .aggregate = "COUNT(*)"};
    assert_fails(*state, weir_window(keyed, &windows), "takes only inserts");
}

#define EVERY_TYPE                                                                                 \
    "b BOOLEAN, t TINYINT, d DECIMAL(5, 2), f FLOAT, `day` DATE, ts TIMESTAMP(6), s STRING, "      \
    "m MAP<STRING, ARRAY<INT>>, r ROW<x INT, y STRING>"

static weir_status put_every_type(void *context, weir_row row, weir_out *out) {
    (void)context, (void)row;
    weir_put_bool(out, 0, true);
    weir_put_int(out, 1, -7);
    weir_put_string(out, 2, "12.345");
    weir_put_double(out, 3, 0.25);
    weir_put_int(out, 4, 1);
    weir_put_int(out, 5, 1500);
    weir_put_format(out, 6, "%s-%d", "x", 3);
    weir_out *entry = weir_put_items(out, 7);
    for (int64_t size = 0; size < 3; size++) {
        weir_put_int(entry, 0, size);
        weir_out *item = weir_put_items(entry, 1);
        for (int64_t i = 0; i < size; i++) {
            if (i) weir_put_int(item, 0, i);
            weir_emit(item);
        }
        weir_emit(entry);
    }
    weir_put_string(weir_put_fields(out, 8), 1, "why");
    return WEIR_OK;
}

static weir_status copy(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_put_row(out, row);
    return WEIR_OK;
}

static weir_status read_every_type(void *context, weir_row row, weir_out *out) {
    (void)context;
    weir_row last = weir_get_item(row, 7, weir_get_item_count(row, 7) - 1);
    weir_put_format(out, 0, "%d %d %g %s %s %d %s %d %s", weir_get_bool(row, 0),
                    (int)weir_get_int(row, 1), weir_get_double(row, 2), weir_get_string(row, 2),
                    weir_get_string(row, 4), (int)weir_get_int(row, 5), weir_get_string(last, 0),
                    (int)weir_get_int(weir_get_item(last, 1, 1), 0),
                    weir_get_string(weir_get_fields(row, 8), 1));
    return WEIR_OK;
}

static void every_type_goes_out_and_in(void **state) {
    weir_stream *made = weir_map(one_sale(*state), &(weir_step){EVERY_TYPE, .row = put_every_type});
    weir_stream *copied = weir_map(made, &(weir_step){.row = copy});
    assert_prints(*state, copied,
                  "+I[true, -7, 12.35, 0.25, 1970-01-02, 1970-01-01T00:00:01.500, x-3, "
                  "{0=[], 1=[null], 2=[null, 1]}, +I[null, why]]\n");
    assert_prints(*state, weir_map(copied, &(weir_step){"s STRING", .row = read_every_type}),
                  "+I[1 -7 12.35 12.35 1970-01-02 1500 2 1 why]\n");
}

static weir_status refuse_three(void *context, weir_row row, weir_out *out) {
    if (weir_get_int(row, AMOUNT) == 3) return weir_fail(out, "%d is too much", 3);
    return copy(context, row, out);
}

static weir_status refuse_third(void *context, weir_rows *rows, weir_out *out) {
    (void)context, (void)out;
    return weir_fail_row(weir_rows_at(rows, 2), "not this one");
}

static bool refuse_nameless(void *context, weir_row row) {
    (void)context;
    return !weir_is_null(row, SHOP) || weir_fail_row(row, "no shop");
}

static weir_status sink_until_three(void *context, weir_row row) {
    (void)context;
    return weir_get_int(row, AMOUNT) == 3 ? WEIR_ERROR_IO : WEIR_OK;
}

static void a_failure_names_its_record_and_lets_earlier_ones_through(void **state) {
    TestJob *job = *state;
    assert_fails(job, weir_map(sales(job), &(weir_step){.row = refuse_three}),
                 "the array row 2: step 2, weir_map: 3 is too much");
    assert_fails(job, weir_filter(sales(job), &(weir_condition){.row = refuse_nameless}),
                 "the array row 2: step 5, weir_filter: no shop");
    assert_fails(
        job, weir_map(sales(job), &(weir_step){"s STRING NOT NULL, t BIGINT", .row = show_time}),
        "the array row 2: step 8, weir_map: the column `s` is declared NOT NULL");
    assert_string_equal(job->printed, "+I[a, 1, 1000]\n+I[b, 2, 2000]\n+I[a, 1, 1000]\n"
                                      "+I[b, 2, 2000]\n+I[a, 1000]\n+I[b, 2000]\n");
    assert_fails(job, weir_map(sales(job), &(weir_step){.batch = refuse_third}), "the array row 2");
    weir_to_callback(sales(job), &(weir_callback_sink){.row = sink_until_three});
    assert_job_fails(job, "row 2: step 14, weir_to_callback: the callback returned the status 3");
    assert_int_equal(weir_last_error(job->session)->status, WEIR_ERROR_IO);
}

static weir_status misuse_row(void *context, weir_row row, weir_out *out) {
    switch (*(size_t *)context) {
    case 0: weir_get_int(row, 3); break;
    case 1: weir_get_int(row, SHOP); break;
    case 2: weir_get_text(row, weir_column(row, "shops")); break;
    case 3: weir_get_int(weir_get_item(row, AMOUNT, 0), 0); break;
    case 4: weir_put_int(out, 9, 1); break;
    case 5: weir_put_int(out, 0, 300); break;
    case 6: weir_put_string(out, 0, "many"); break;
    case 7: weir_put_value(out, 0, row, SHOP); break;
    case 8: weir_put_int(weir_put_fields(out, 0), 0, 1); break;
    case 9: weir_emit(out); break;
    case 10: weir_out_int64(out, 0)[0] = 1; break;
    default: weir_end_stream(out);
    }
    return WEIR_OK;
}

static weir_status misuse_batch(void *context, weir_rows *rows, weir_out *out) {
    switch (*(size_t *)context) {
    case 0: weir_put_int(out, 0, (int64_t)weir_rows_double(rows, AMOUNT)[3]); break;
    case 1: weir_out_int64(out, 0)[3] = 1; break;
    case 2: weir_out_pass(out, 0, SHOP); break;
    case 3: weir_put_int(weir_out_at(out, 4), 0, 1); break;
    default: weir_out_select(out, (uint32_t[]){4}, 1);
    }
    return WEIR_OK;
}

static void a_wrong_call_fails_the_job(void **state) {
    const char *const of_rows[] = {
        "weir_get_int: there is no column 3",
        "weir_get_int does not fit the column `shop`, which is STRING",
        "there is no column `shops`",
        "weir_get_item does not fit the column `amount`",
        "weir_put_int: there is no column 9",
        "300 does not fit the column `n`, which is TINYINT",
        "'many'",
        "STRING does not convert to the column `n`",
        "weir_put_fields does not fit",
        "the number of rows is fixed here",
        "weir_out_int64 is for a callback in the batch form",
        "weir_end_stream is for .on_record",
    };
    const char *const of_batches[] = {
        "weir_rows_double does not fit the column `amount`",
        "weir_out_int64 does not fit the column `n`",
        "is TINYINT, but the input's is STRING",
        "there is no row 4 among 4",
        "lists a row that the input does not have",
    };
    weir_stream *input = sales(*state);
    for (size_t i = 0; i < COUNT_OF(of_rows); i++)
        assert_fails(*state, weir_map(input, &(weir_step){"n TINYINT", misuse_row, .context = &i}),
                     of_rows[i]);
    for (size_t i = 0; i < COUNT_OF(of_batches); i++)
        assert_fails(
            *state,
            weir_flat_map(input, &(weir_step){"n TINYINT", .batch = misuse_batch, .context = &i}),
            of_batches[i]);
}

static void a_mistake_in_building_is_reported_once(void **state) {
    TestJob *job = *state;
    weir_stream *timed = sales(job), *untimed = one_sale(job), *keyed = weir_key_by(timed, "shop");
    assert_fails(job, weir_map(weir_key_by(timed, "shp"), NULL), "did you mean `shop`?");
    assert_fails(job, weir_map(timed, NULL), "the map is missing");
    assert_fails(job, weir_map(timed, &(weir_step){0}), "set one of .row and .batch");
    assert_fails(job, weir_map(timed, &(weir_step){"id BIGNUM", .row = copy}), "BIGNUM");
    assert_fails(job, weir_filter(timed, &(weir_condition){.where = "amount"}), "must be BOOLEAN");
    assert_fails(job, weir_union(timed, NULL), "expected a stream, found NULL");
    assert_fails(job, weir_union(timed, with_times(timed)), "as many columns");
    assert_fails(job, weir_assign_watermarks(untimed, &(weir_watermarks){.kind = WEIR_BOUNDED}),
                 "the rows have no timestamps");
    assert_fails(job, weir_assign_watermarks(timed, &(weir_watermarks){.time = "shop"}),
                 "not STRING");
    assert_fails(job, weir_assign_watermarks(timed, &(weir_watermarks){.kind = WEIR_GENERATED}),
                 ".generator.on_periodic is missing");

    weir_windows windows = {.size_ms = 10, .aggregate = "COUNT(*)"};
    assert_fails(job, weir_window(timed, &windows), "the stream has no key");
    assert_fails(job, weir_window(weir_key_by(untimed, ""), &windows), "have no timestamps");
    assert_fails(job, weir_window(keyed, &(weir_windows){-1, .aggregate = "COUNT(*)"}),
                 "above zero");
    const char *const no_calls[] = {"amount", "SUM(amount) + 1", "*"};
    for (size_t i = 0; i < COUNT_OF(no_calls); i++) {
        windows.aggregate = no_calls[i];
        assert_fails(job, weir_window(keyed, &windows), "no call of an aggregate");
    }

    weir_kafka_source kafka = {"localhost:1", WEIR_NAMES("a;b"), .columns = "n INT",
                               .format = "csv"};
    assert_fails(job, weir_from_kafka(job->session, &kafka), "'a;b' is no name of a topic");
    kafka.topics = WEIR_NAMES("a");
    kafka.start.at = WEIR_AT_OFFSETS;
    assert_fails(job, weir_from_kafka(job->session, &kafka), ".offset_count go together");
    weir_to_redis(timed, &(weir_redis_sink){"localhost", .command = "STE", .mapper = copy});
    assert_job_fails(job, "no command 'STE'");
    assert_prints(job, untimed, "+I[a, 1, 1000]\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JOB_TEST(both_forms_of_map_agree),
        JOB_TEST(rows_of_a_flat_map_inherit_their_time),
        JOB_TEST(the_three_filters_agree_and_unite),
        JOB_TEST(a_batch_is_formatted_without_its_timestamps),
        JOB_TEST(changes_pass_through_maps_and_end_at_a_process_function),
        JOB_TEST(every_type_goes_out_and_in),
        JOB_TEST(a_failure_names_its_record_and_lets_earlier_ones_through),
        JOB_TEST(a_wrong_call_fails_the_job),
        JOB_TEST(a_mistake_in_building_is_reported_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
