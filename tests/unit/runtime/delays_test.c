/* Quantiles of delays, and samples that wait for a commit. */
#include "runtime/metrics/delays.h"

#include "base/clock.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_near(int64_t reported, int64_t actual) {
    assert_in_range(reported, actual - actual / 25, actual + actual / 25);
}

static void a_quantile_is_near_at_every_scale(void **state) {
    (void)state;
    for (int64_t ms = 0; ms < INT64_C(1) << 39; ms += ms / 7 + 1) {
        DelayHistory history = {0};
        history_add(&history, 0, ms, 98);
        history_add(&history, 0, 2 * ms, 1);
        history_add(&history, 0, 3 * ms, 1);
        weir_quantiles all = history_read(&history, 0).overall;
        assert_near(all.p50_ms, ms);
        assert_near(all.p99_ms, 2 * ms);
        assert_int_equal(all.max_ms, 3 * ms);
    }
}

static void old_delays_leave_the_recent_figures(void **state) {
    (void)state;
    DelayHistory history = {0};
    history_add(&history, 1000, INT64_MAX, 1);
    history_add(&history, 11000, -5, 1);
    assert_int_equal(history_read(&history, 19000).recent.max_ms, INT64_MAX);
    history_add(&history, 21000, 7, 1);
    weir_delay delay = history_read(&history, 21000);
    assert_int_equal(delay.recent.records, 2);
    assert_int_equal(delay.recent.max_ms, 7);
    assert_int_equal(delay.overall.records, 3);
    assert_int_equal(history_read(&history, 40000).recent.records, 0);
}

/* Far more polls than there is room for samples, each a second younger than the one before. */
static void a_commit_delivers_what_came_before_its_barrier(void **state) {
    (void)state;
    enum { POLLS = 30000, BEFORE_BARRIER = 20000 };
    PlanNode node = {.kind = &PLAN_SINK, .sink.table.facts.exactly_once = true};
    Operator op = {0};
    Pipeline pipeline = {.operators = &(Operator *){&op},
                         .sinks = {&(PipelineSink){.node = &node, .sink = &(Sink){0}}, 1, 1}};
    Deliveries *deliveries = deliveries_new(&pipeline);
    Delays *split = delays_new(NULL);
    int64_t now_ms = clock_wall_ms();
    for (int64_t i = 0; i < POLLS; i++) {
        if (i == BEFORE_BARRIER) deliveries_note_barrier(deliveries);
        deliveries_expect(deliveries, split, &(Stamps){1, {now_ms - (POLLS - i) * 1000}, 0});
        deliveries_check(deliveries, true);
    }
    assert_int_equal(delays_read(split, 0).delivery.overall.records, 0);
    deliveries_note_commit(deliveries);
    weir_quantiles delivered = delays_read(split, 0).delivery.overall;
    assert_int_equal(delivered.records, BEFORE_BARRIER);
    assert_near(delivered.p50_ms / 1000, POLLS - BEFORE_BARRIER / 2);
    assert_near(delivered.max_ms / 1000, POLLS);
    deliveries_free(deliveries);
    delays_free(split);
}

static void samples_stand_for_each_record_once(void **state) {
    (void)state;
    Deliveries *deliveries = deliveries_new(&(Pipeline){0});
    Delays *split = delays_new(NULL);
    uint64_t records = 0;
    for (size_t count = 1; count < 3000; count += count / 3 + 1) {
        Stamps stamps = {.records = count};
        for (size_t i = 0; i < count; i++)
            if (stamps_want(&stamps, i)) stamps_add(&stamps, i, 1 + (int64_t)i / 100);
        deliveries_expect(deliveries, split, &stamps);
        records += count;
        assert_int_equal(delays_read(split, 0).processing.overall.records, records);
    }
    deliveries_free(deliveries);
    delays_free(split);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quantile_is_near_at_every_scale),
        cmocka_unit_test(old_delays_leave_the_recent_figures),
        cmocka_unit_test(a_commit_delivers_what_came_before_its_barrier),
        cmocka_unit_test(samples_stand_for_each_record_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
