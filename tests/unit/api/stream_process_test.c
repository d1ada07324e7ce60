/* Process functions, feeds, and sessions that run at the same time. */
#include "api/stream_job.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { TOTAL, AMOUNTS, COUNTS, TIMEOUT };

enum { MOST_STATES = 1000 };

#define ALL_STATES                                                                                 \
    WEIR_STATES({"total", .kind = WEIR_VALUE}, {"amounts", .kind = WEIR_LIST},                     \
                {"counts", .kind = WEIR_MAP}, {"timeout", .kind = WEIR_VALUE})

static int64_t number_in(weir_text bytes) {
    return bytes.data ? *(const int64_t *)(const void *)bytes.data : 0;
}

/* Collects a shop's sales until it has had none for a second. An amount of 0 forgets the 1s. */
static weir_status collect(void *context, weir_key *key, weir_row row, weir_out *out) {
    (void)context, (void)out;
    int64_t amount = weir_get_int(row, AMOUNT), timeout = weir_timestamp(row) + 1000, one = 1;
    *(int64_t *)weir_value_edit(key, TOTAL, sizeof amount) += amount;
    weir_list_add(key, AMOUNTS, WEIR_BYTES(amount));
    int64_t count = number_in(weir_map_get(key, COUNTS, WEIR_BYTES(amount))) + 1;
    if (amount) weir_map_put(key, COUNTS, WEIR_BYTES(amount), WEIR_BYTES(count));
    if (!amount) weir_map_remove(key, COUNTS, WEIR_BYTES(one));
    weir_timer_cancel(key, WEIR_EVENT_TIME, number_in(weir_value_get(key, TIMEOUT)));
    weir_timer_set(key, WEIR_EVENT_TIME, timeout);
    weir_timer_set(key, WEIR_EVENT_TIME, timeout);
    weir_value_set(key, TIMEOUT, WEIR_BYTES(timeout));
    return WEIR_OK;
}

static weir_status report(void *context, weir_key *key, weir_timer timer, weir_out *out) {
    (void)context;
    const weir_entry *entries;
    int64_t by_map = 0;
    for (size_t i = weir_map_entries(key, COUNTS, &entries); i-- > 0;)
        by_map += number_in(entries[i].name) * number_in(entries[i].value);
    size_t count = weir_list_count(key, AMOUNTS);
    weir_put_format(out, 0, "%s at %d: %d in %zu, last %d, by map %d",
                    weir_get_string(weir_key_row(key), 0), (int)timer.time,
                    (int)number_in(weir_value_get(key, TOTAL)), count,
                    (int)number_in(weir_list_get(key, AMOUNTS, count - 1)), (int)by_map);
    weir_emit(out);
    for (size_t state = TOTAL; state <= TIMEOUT; state++) weir_clear(key, state);
    return WEIR_OK;
}

static weir_stream *bursts(weir_stream *sales) {
    weir_process_function function = {"s STRING", collect, report, .states = ALL_STATES};
    return weir_process(weir_key_by(sales, "shop"), &function);
}

static const weir_watermarks RISING = {WEIR_MONOTONOUS, .time = "at_ms"};

static void state_and_timers_go_by_key(void **state) {
    static const Sale sales[] = {{"a", 1, 1000}, {"b", 2, 1100}, {"a", 5, 1500}, {"a", 5, 1600},
                                 {"a", 0, 1700}, {"c", 7, 2200}, {"b", 3, 2300}, {"c", 1, 2300}};
    assert_prints(*state, bursts(sales_from(*state, sales, COUNT_OF(sales), RISING)),
                  "+I[b at 2100: 2 in 1, last 2, by map 2]\n"
                  "+I[a at 2700: 11 in 4, last 0, by map 10]\n"
                  "+I[b at 3300: 3 in 1, last 3, by map 3]\n"
                  "+I[c at 3300: 8 in 2, last 1, by map 8]\n");
}

static weir_status misuse(void *context, weir_key *key, weir_row row, weir_out *out) {
    (void)row, (void)out;
    switch (*(size_t *)context) {
    case 0: weir_clear(key, 4); break;
    case 1: weir_list_count(key, TOTAL); break;
    case 2: weir_timer_set(key, WEIR_EVENT_TIME, 1); break;
    default:
        weir_value_edit(key, TOTAL, 1);
        *(int64_t *)weir_value_edit(key, TOTAL, sizeof(int64_t)) = 1;
    }
    return WEIR_OK;
}

static void a_wrong_use_of_state_fails_the_job(void **state) {
    const char *const messages[] = {"there is no state 4", "the state `total` is a WEIR_VALUE",
                                    "the function has no .on_timer", "holds 1 bytes, not 8"};
    weir_stream *keyed = weir_key_by(sales_from(*state, &(Sale){"a", 1, 1}, 1, RISING), "shop");
    size_t i = 0;
    weir_process_function function = {.on_row = misuse, .states = ALL_STATES, .context = &i};
    for (; i < COUNT_OF(messages); i++)
        assert_fails(*state, weir_process(keyed, &function), messages[i]);
    function.states = WEIR_STATES({"n", .kind = WEIR_VALUE}, {"n", .kind = WEIR_MAP});
    assert_fails(*state, weir_process(keyed, &function), "two states are named `n`");
}

static weir_status set_huge_value(void *context, weir_key *key, weir_row row, weir_out *out) {
    (void)context, (void)row, (void)out;
    weir_value_set(key, MOST_STATES - 1, (weir_text){"", (1 << 30) + 1});
    return WEIR_OK;
}

static void states_are_limited_in_number_and_size(void **state) {
    char names[MOST_STATES + 1][16];
    weir_state states[MOST_STATES + 2] = {0};
    for (int i = 0; i <= MOST_STATES; i++) {
        snprintf(names[i], sizeof names[i], "s%d", i);
        states[i] = (weir_state){names[i], .kind = WEIR_VALUE};
    }
    weir_stream *keyed = weir_key_by(sales_from(*state, &(Sale){"a", 1, 1}, 1, RISING), "shop");
    weir_process_function function = {.on_row = set_huge_value, .states = states};
    assert_fails(*state, weir_process(keyed, &function), "at most 1000 states");
    function.states++;
    assert_fails(*state, weir_process(keyed, &function), "more than the limit of 1 GiB");
}

typedef struct {
    weir_feed *feed;
    int64_t rows;
    sem_t *before_end; /* Or NULL. */
    _Atomic int64_t sent;
    weir_status status;
} Feeder;

enum { ROWS_PER_SEND = 10 };

static void *feed_sales(void *context) {
    Feeder *feeder = context;
    weir_out *out = weir_feed_rows(feeder->feed);
    for (int64_t i = weir_feed_position(feeder->feed); i < feeder->rows && !feeder->status; i++) {
        put_sale(NULL, &(Sale){i % 2 ? "odd" : "even", 1, 1000 + i}, out);
        weir_emit(out);
        if ((i + 1) % ROWS_PER_SEND) continue;
        feeder->status = weir_feed_send(feeder->feed);
        feeder->sent = i + 1;
    }
    if (feeder->before_end) sem_wait(feeder->before_end);
    if (!feeder->status) feeder->status = weir_feed_end(feeder->feed);
    return NULL;
}

static weir_stream *fed_by(TestJob *job, Feeder *feeder) {
    weir_feed_source source = {SALE_COLUMNS, .capacity = 2, .watermarks = RISING};
    return weir_from_feed(job->session, &source, &feeder->feed);
}

static weir_status run_fed(TestJob *job, Feeder *feeder) {
    pthread_t thread;
    pthread_create(&thread, NULL, feed_sales, feeder);
    weir_status status = weir_execute(job->session);
    pthread_join(thread, NULL);
    return status;
}

static weir_status refuse_sale_35(void *context, weir_row row) {
    (void)context;
    return weir_timestamp(row) == 1035 ? weir_fail_row(row, "enough") : WEIR_OK;
}

static void a_feeder_is_held_back_and_then_released_by_a_failure(void **state) {
    TestJob *job = *state;
    Feeder feeder = {.rows = 1000000};
    weir_to_callback(fed_by(job, &feeder), &(weir_callback_sink){.row = refuse_sale_35});
    assert_int_equal(run_fed(job, &feeder), WEIR_ERROR_DATA);
    assert_non_null(strstr(weir_last_error(job->session)->message, "the feed row 35"));
    assert_int_equal(feeder.status, WEIR_ERROR_IO);
    assert_in_range(feeder.sent, 40, 70);

    Feeder unheard = {.rows = 1000000};
    weir_print(weir_key_by(fed_by(job, &unheard), "nothing"), NULL);
    assert_int_equal(run_fed(job, &unheard), WEIR_ERROR_SQL);
    assert_int_equal(unheard.status, WEIR_ERROR_IO);
}

static void a_mistake_of_the_feeder_fails_the_job(void **state) {
    Feeder feeder = {0};
    weir_stream *fed = fed_by(*state, &feeder);
    weir_put_bool(weir_feed_rows(feeder.feed), AMOUNT, true);
    assert_int_equal(weir_feed_end(feeder.feed), WEIR_ERROR_DATA);
    assert_fails(*state, fed, "the feed: weir_put_bool does not fit the column `amount`");
    assert_fails(*state, fed, "the feed cannot be read a second time");
}

static weir_status wait_a_moment(void *context, weir_key *key, weir_row row, weir_out *out) {
    (void)context, (void)row, (void)out;
    weir_timer_set(key, WEIR_PROCESSING_TIME, weir_now(key, WEIR_PROCESSING_TIME) + 20);
    return WEIR_OK;
}

static weir_status ring(void *rung, weir_key *key, weir_timer timer, weir_out *out) {
    weir_put_bool(out, 0, weir_now(key, timer.clock) >= timer.time);
    weir_emit(out);
    sem_post(rung);
    return WEIR_OK;
}

static void a_timer_of_the_clock_goes_off_while_no_row_comes(void **state) {
    TestJob *job = *state;
    sem_t rung;
    sem_init(&rung, 0, 0);
    Feeder feeder = {.rows = ROWS_PER_SEND, .before_end = &rung};
    weir_stream *first =
        weir_filter(fed_by(job, &feeder), &(weir_condition){.where = "at_ms = 1000"});
    weir_process_function function = {"due BOOLEAN", wait_a_moment, ring, .context = &rung};
    weir_print(weir_process(weir_key_by(first, ""), &function), NULL);
    assert_int_equal(run_fed(job, &feeder), WEIR_OK);
    assert_string_equal(job->printed, "+I[true]\n");
}

static void *run_whole_session(void *context) {
    TestJob *job = context;
    job_open(job);
    Feeder feeder = {.rows = 20000};
    weir_print(bursts(fed_by(job, &feeder)), "burst");
    run_fed(job, &feeder);
    weir_run(job->session,
             &(weir_script){.text = "CREATE TABLE shown (n INT) WITH ('connector' = 'print');"
                                    "INSERT INTO shown VALUES (1)"});
    return NULL;
}

static void two_sessions_run_at_once(void **state) {
    (void)state;
    TestJob jobs[2];
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++) pthread_create(&threads[i], NULL, run_whole_session, &jobs[i]);
    for (size_t i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < 2; i++) {
        assert_string_equal(
            jobs[i].printed,
            "burst> +I[even at 21998: 10000 in 10000, last 1, by map 10000]\n"
            "burst> +I[odd at 21999: 10000 in 10000, last 1, by map 10000]\n+I[1]\n");
        job_close(&jobs[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JOB_TEST(state_and_timers_go_by_key),
        JOB_TEST(a_wrong_use_of_state_fails_the_job),
        JOB_TEST(states_are_limited_in_number_and_size),
        JOB_TEST(a_feeder_is_held_back_and_then_released_by_a_failure),
        JOB_TEST(a_mistake_of_the_feeder_fails_the_job),
        JOB_TEST(a_timer_of_the_clock_goes_off_while_no_row_comes),
        cmocka_unit_test(two_sessions_run_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
