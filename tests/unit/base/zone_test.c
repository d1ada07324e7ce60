#include "base/zone.h"

#include "base/calendar.h"
#include "base/text_support.h"

#include <malloc.h>
#include <stdio.h>
#include <time.h>

static int64_t millis_at(const char *text) {
    TimeText time;
    assert_int_equal(timestamp_parse(str_of(text), &time), PARSE_OK);
    return time.millis;
}

static void offsets_agree_with_libc(void **state) {
    static const char *const names[] = {"Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe",
                                        "Pacific/Apia", "Asia/Shanghai"};
    Dice dice = {{1}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        setenv("TZ", names[i], 1);
        tzset();
        const Zone *zone = zone_of_host(*state);
        assert_string_equal(zone_name(zone), names[i]);
        ZoneCache cache = {0};
        /* Small steps through a year meet its changes with a warm cache. */
        for (int32_t year = 1911; year < 4000; year += year < 2040 ? 20 : 490) {
            time_t start = civil_to_days((CivilDate){year, 1, 1}) * 86400;
            for (time_t at = start; at < start + 366 * 86400; at += roll_below(&dice, 8) * 1800) {
                struct tm tm;
                localtime_r(&at, &tm);
                int64_t wall = zone_to_wall(zone, &cache, at * 1000);
                assert_int_equal(wall, (at + tm.tm_gmtoff) * 1000);
                assert_true(zone_to_instant(zone, &cache, wall) == at * 1000 ||
                            zone_to_later_instant(zone, &cache, wall) == at * 1000);
            }
        }
    }
}

static void gaps_and_overlaps_follow_java(void **state) {
    static const char *const cases[][3] = {
        {"2024-03-31 01:59:59.999", "2024-03-31 00:59:59.999", "2024-03-31 00:59:59.999"},
        {"2024-03-31 02:30", "2024-03-31 01:30", "2024-03-31 01:30"},
        {"2024-03-31 03:00", "2024-03-31 01:00", "2024-03-31 01:00"},
        {"2024-10-27 02:00", "2024-10-27 00:00", "2024-10-27 01:00"},
        {"2024-10-27 03:00", "2024-10-27 02:00", "2024-10-27 02:00"},
        {"9224-10-27 02:30", "9224-10-27 00:30", "9224-10-27 01:30"},
    };
    const Zone *zone = zone_load(*state, "Europe/Berlin");
    ZoneCache cache = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(zone_to_instant(zone, &cache, millis_at(cases[i][0])),
                         millis_at(cases[i][1]));
        assert_int_equal(zone_to_later_instant(zone, &cache, millis_at(cases[i][0])),
                         millis_at(cases[i][2]));
    }
    assert_true(zone_range_of_instant(zone, INT64_MAX).end == INT64_MAX);
    assert_true(zone_range_of_wall(zone, INT64_MIN).start == INT64_MIN);
}

static void only_java_ids_load(void **state) {
    static const struct {
        const char *name;
        int minutes;
    } fixed[] = {{"UTC", 0}, {"Z", 0}, {"GMT+05:30", 330}, {"UTC-8", -480}, {"+0100", 60}};
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        const Zone *zone = zone_load(*state, fixed[i].name);
        assert_true(zone_is_fixed(zone));
        assert_int_equal(zone_range_of_instant(zone, 0).offset,
                         fixed[i].minutes * MILLIS_PER_MINUTE);
    }
    static const char *const unknown[] = {"",
                                          "Asia",
                                          "Asia/Nowhere",
                                          "GMT+19",
                                          "localtime",
                                          "right/UTC",
                                          "/usr/share/zoneinfo/UTC",
                                          "Asia/../UTC",
                                          "Asia//Tokyo",
                                          "file:UTC"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) assert_null(zone_load(*state, unknown[i]));
}

static void unknown_names_are_not_remembered(void **state) {
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < 5000; i++) {
        char name[32];
        snprintf(name, sizeof name, "Nowhere/%d", i);
        assert_null(zone_load(*state, name));
    }
    assert_true(mallinfo2().uordblks < before + 50000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ARENA_TEST(offsets_agree_with_libc),
        ARENA_TEST(gaps_and_overlaps_follow_java),
        ARENA_TEST(only_java_ids_load),
        ARENA_TEST(unknown_names_are_not_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
