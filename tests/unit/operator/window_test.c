/* Windows by example: processing time, messages and limits. */
#include "base/clock.h"
#include "base/zone.h"
#include "operator/window/clock.h"
#include "operator/window_rig.h"

enum { HOUR_MS = 3600000 };

static Rig counting_rig(Site *site, WindowSpec window) {
    return (Rig){site, .window = window, .aggregates = true, .batch_rows = 8};
}

static void rig_free(Rig *rig) {
    rig_close(rig);
    arena_free(&rig->arena);
}

static void processing_time_fires_by_alarm_also_after_a_restart(void **state) {
    for (WindowKind kind = WINDOW_TUMBLE; kind <= WINDOW_SESSION; kind++) {
        site_start_over(*state);
        Rig rig =
            counting_rig(*state, (WindowSpec){kind, HOUR_MS, HOUR_MS, .processing_time = true});
        Error *err = &rig.site->err;
        assert_ok(rig_open(&rig), err);
        assert_int_equal(rig.op->alarm_ms, NO_ALARM);
        assert_ok(rig_push(&rig, (Event[2]){{0}}, 2), err);
        rig_restart(&rig, WATERMARK_END);
        int64_t alarm = rig.op->alarm_ms;
        assert_in_range(alarm, 1, clock_wall_ms() + HOUR_MS);
        assert_int_equal(rig.outputs.count, 0);
        assert_ok(operator_tick(rig.op, alarm, err), err);
        assert_int_equal(rig.outputs.count, 1);
        assert_int_equal(rig.op->alarm_ms, NO_ALARM);

        /* The clock now seems to have been set back, and the end of the input closes the window. */
        assert_ok(rig_push(&rig, (Event[1]){{0}}, 1), err);
        assert_ok(operator_end(rig.op, 0, err), err);
        assert_int_equal(rig.outputs.count, 2);
        assert_int_equal(rig.outputs.items[0].fields[1 + ROWS], 2);
        assert_int_equal(rig.outputs.items[1].start, rig.outputs.items[0].end);
        rig_free(&rig);
    }
}

static void alarms_follow_the_clocks_when_they_change(void **state) {
    (void)state;
    Arena arena = {0};
    WindowClock clock =
        window_clock(&(WindowSpec){.zone = zone_load(&arena, "America/Los_Angeles")});
    const int64_t back = 1730624400000, two_o_clock = back - 7 * HOUR_MS;
    int64_t now = back - HOUR_MS / 2;
    while (clock_earliest_wall(&clock, now) < two_o_clock)
        now = clock_alarm(&clock, now, two_o_clock);
    assert_int_equal(now, back + HOUR_MS);
    const int64_t forward = 1710064800000, three_o_clock = forward - 7 * HOUR_MS;
    assert_int_equal(clock_alarm(&clock, forward - 1000, three_o_clock), forward);
    arena_free(&arena);
}

static void keep_message(void *messages, ReportLevel level, const char *message) {
    assert_int_equal(level, REPORT_WARNING);
    buffer_printf(messages, "%s\n", message);
}

static void a_late_row_is_reported_with_its_place(void **state) {
    Buffer messages = {0};
    Rig rig = counting_rig(*state, (WindowSpec){WINDOW_TUMBLE, 1000, .slide_ms = 1000});
    rig.reporter = &(Reporter){.emit = keep_message, .context = &messages};
    assert_ok(rig_open(&rig), &rig.site->err);
    rig_watermark(&rig, 5500);
    assert_ok(rig_push(&rig, (Event[]){{.time = 5000}, {.time = 3250}}, 2), &rig.site->err);
    rig_free(&rig);
    assert_non_null(strstr(buffer_cstr(&messages), "events.csv line 2: dropped a late row"));
    assert_non_null(strstr(buffer_cstr(&messages), "ts is 2.250 s behind"));
    assert_non_null(strstr(buffer_cstr(&messages), "dropped 1 late row in all"));
    buffer_free(&messages);
}

static void a_time_at_the_end_of_the_range_is_an_error(void **state) {
    Rig rig = counting_rig(*state, (WindowSpec){WINDOW_SESSION, .size_ms = 1000});
    assert_ok(rig_open(&rig), &rig.site->err);
    const int64_t limit = INT64_C(1) << 60;
    assert_int_equal(rig_push(&rig, (Event[]){{.time = limit - 1}, {.time = limit}}, 2), ERR_DATA);
    assert_non_null(strstr(rig.site->err.message, "events.csv line 2: ts is millions of years"));
    rig_free(&rig);
}

static void open_windows_of_another_size_are_refused(void **state) {
    Rig rig = counting_rig(*state, (WindowSpec){WINDOW_TUMBLE, 1000, .slide_ms = 1000});
    assert_ok(rig_open(&rig), &rig.site->err);
    assert_ok(rig_push(&rig, (Event[1]){{0}}, 1), &rig.site->err);
    site_checkpoint(rig.site);
    rig_close(&rig);
    assert_ok(site_restore(rig.site), &rig.site->err);
    rig.window.size_ms = rig.window.slide_ms = 2000;
    assert_int_equal(rig_open(&rig), ERR_SQL);
    assert_non_null(strstr(rig.site->err.message, "TUMBLE of 1000 ms"));
    arena_free(&rig.arena);
}

static void absurd_windows_are_refused(void **state) {
    (void)state;
    Error err;
    assert_int_equal(window_check(&(WindowSpec){WINDOW_HOP, 24 * HOUR_MS, .slide_ms = 1000}, &err),
                     OK);
    assert_int_equal(window_check(&(WindowSpec){WINDOW_HOP, 24 * HOUR_MS, .slide_ms = 1}, &err),
                     ERR_SQL);
    assert_non_null(strstr(err.message, "86400000 windows"));
    assert_int_equal(window_check(&(WindowSpec){WINDOW_SESSION, .size_ms = INT64_MAX}, &err),
                     ERR_SQL);
    assert_int_equal(window_check(&(WindowSpec){WINDOW_TUMBLE, .size_ms = 0}, &err), ERR_SQL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SITE_TEST(processing_time_fires_by_alarm_also_after_a_restart),
        cmocka_unit_test(alarms_follow_the_clocks_when_they_change),
        SITE_TEST(a_late_row_is_reported_with_its_place),
        SITE_TEST(a_time_at_the_end_of_the_range_is_an_error),
        SITE_TEST(open_windows_of_another_size_are_refused),
        cmocka_unit_test(absurd_windows_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
