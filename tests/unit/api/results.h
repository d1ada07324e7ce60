/* results.h: a session that gathers what its queries give and print, as lines of a changelog. */
#pragma once

#include "weir/table.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    weir_session *session;
    char lines[8192];
} Results;

static inline int gather_lines(void *context, bool to_stderr, weir_text lines) {
    (void)to_stderr;
    Results *results = context;
    size_t used = strlen(results->lines);
    snprintf(results->lines + used, sizeof results->lines - used, "%.*s", (int)lines.size,
             lines.data);
    return 0;
}

static inline int gather_rows(void *context, weir_rows *rows) {
    weir_text lines;
    weir_rows_format(rows, WEIR_FORM_CHANGELOG, &lines);
    return gather_lines(context, false, lines);
}

static inline int open_results(void **state) {
    Results *results = *state = calloc(1, sizeof *results);
    results->session = weir_open(
        &(weir_options){.context = results, .on_rows = gather_rows, .on_print = gather_lines});
    return weir_set(results->session, "table.local-time-zone", "UTC");
}

static inline int close_results(void **state) {
    weir_close(((Results *)*state)->session);
    free(*state);
    return 0;
}

#define RESULTS_TEST(name) cmocka_unit_test_setup_teardown(name, open_results, close_results)

/* What the call gave, with spaces between the lines, or else the report of its failure. */
static inline const char *outcome(Results *results, weir_status status) {
    static char text[sizeof results->lines];
    memcpy(text, results->lines, sizeof text);
    results->lines[0] = '\0';
    for (char *end; (end = strchr(text, '\n'));) *end = end[1] ? ' ' : '\0';
    return status == WEIR_OK ? text : weir_last_error(results->session)->report;
}

static inline const char *rows_of(Results *results, weir_table *table) {
    return outcome(results, weir_table_execute(table));
}

static inline const char *run_sql(Results *results, const char *sql) {
    return outcome(results, weir_run(results->session, &(weir_script){.text = sql}));
}

static inline const char *first_mistake(Results *results) {
    return outcome(results, weir_validate(results->session));
}

#define assert_mentions(text, part)                                                                \
    do {                                                                                           \
        const char *whole = (text);                                                                \
        if (!strstr(whole, (part))) fail_msg("\"%s\" is not in: %s", (part), whole);               \
    } while (0)
