/* Which edits of a query keep the name and meaning of its state. */
#include "plan/planner.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MINUTES "TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE)"
#define BY_WINDOW " GROUP BY window_start, window_end"

static const char *state_of(Arena *arena, const char *columns, const char *query) {
    const char *sql = arena_printf(arena,
                                   "CREATE TABLE t (%s, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) "
                                   "WITH ('connector' = 'datagen'); %s",
                                   columns, query);
    Script script = {"test", sql, .size = strlen(sql)};
    JobList jobs;
    Error err;
    if (planner_plan(planner_new(arena, &(PlannerOptions){0}), &script, &jobs, &err) != OK)
        fail_msg("%s", err.message);
    const char *state = "";
    for (size_t i = 0; i < jobs.items[0]->nodes.count; i++) {
        const PlanNode *node = jobs.items[0]->nodes.items[i];
        if (node->kind == &PLAN_WINDOW_AGGREGATE)
            state = arena_printf(arena, "%s: %s", node->state_name, node->state_meaning);
    }
    return state;
}

static void state_follows_meaning(void **unused) {
    static const struct {
        const char *columns, *query;
        bool fits;
    } edits[] = {
        {"k STRING, n INT", "SELECT SUM(n) FROM " MINUTES " WHERE k <> 'x'" BY_WINDOW ", k", true},
        {"z INT, n INT, k STRING", "SELECT k, SUM(n) + 1 FROM " MINUTES BY_WINDOW ", k", true},
        {"k STRING, n INT", "SELECT SUM(CAST(n AS BIGINT)) FROM " MINUTES BY_WINDOW ", k", true},
        {"k STRING, n INT", "SELECT SUM(n) FROM t GROUP BY k, TUMBLE(ts, INTERVAL '60' SECOND)",
         true},
        {"k STRING, n INT", "SELECT SUM(n) FROM t GROUP BY k, TUMBLE(ts, INTERVAL '2' MINUTE)",
         false},
        {"k STRING, n INT", "SELECT SUM(n) FROM " MINUTES BY_WINDOW, false},
        {"k STRING, n INT", "SELECT SUM(n * 2) FROM " MINUTES BY_WINDOW ", k", false},
        {"k STRING, n DOUBLE", "SELECT SUM(n) FROM " MINUTES BY_WINDOW ", k", false},
    };
    (void)unused;
    Arena arena = {0};
    const char *before =
        state_of(&arena, "k STRING, n INT", "SELECT SUM(n) FROM " MINUTES BY_WINDOW ", k");
    assert_string_equal(
        before,
        "window aggregate into the result: TUMBLE(ts, size 1 min); keys k STRING; SUM(n INT)");
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const char *after = state_of(&arena, edits[i].columns, edits[i].query);
        if ((strcmp(before, after) == 0) != edits[i].fits)
            fail_msg("%s: %s", edits[i].query, after);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(state_follows_meaning)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
