/* What the tests of streams share: a session whose printed lines are kept, and a small source. */
#pragma once

#include "weir/stream.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define SALE_COLUMNS "shop STRING, amount BIGINT, at_ms BIGINT"

enum { SHOP, AMOUNT, AT_MS };

typedef struct {
    const char *shop;
    int64_t amount, at_ms;
} Sale;

typedef struct {
    weir_session *session;
    FILE *file;
    char *printed;
    size_t size;
} TestJob;

static inline int keep_lines(void *context, bool to_stderr, weir_text lines) {
    (void)to_stderr;
    FILE *file = ((TestJob *)context)->file;
    fwrite(lines.data, 1, lines.size, file);
    return fflush(file);
}

static inline void job_open(TestJob *job) {
    job->file = open_memstream(&job->printed, &job->size);
    fflush(job->file);
    job->session = weir_open(&(weir_options){.context = job, .on_print = keep_lines});
    weir_set(job->session, "table.local-time-zone", "Asia/Kolkata");
    weir_set(job->session, "pipeline.auto-watermark-interval", "0 ms");
    weir_set(job->session, "execution.checkpointing.interval", "0 s");
}

static inline void job_close(TestJob *job) {
    weir_close(job->session);
    fclose(job->file);
    free(job->printed);
}

static inline int set_up(void **state) {
    *state = calloc(1, sizeof(TestJob));
    job_open(*state);
    return 0;
}

static inline int tear_down(void **state) {
    job_close(*state);
    free(*state);
    return 0;
}

#define JOB_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static inline weir_status put_sale(void *context, const void *item, weir_out *out) {
    (void)context;
    const Sale *sale = item;
    weir_put_string(out, SHOP, sale->shop);
    weir_put_int(out, AMOUNT, sale->amount);
    weir_put_int(out, AT_MS, sale->at_ms);
    return WEIR_OK;
}

static inline weir_stream *sales_from(TestJob *job, const Sale *sales, size_t count,
                                      weir_watermarks watermarks) {
    weir_array_source source = {SALE_COLUMNS,  sales,    count,
                                sizeof *sales, put_sale, .watermarks = watermarks};
    return weir_from_array(job->session, &source);
}

/* Runs the job, and gives what it alone has printed. */
static inline const char *job_output(TestJob *job) {
    size_t before = job->size;
    if (weir_execute(job->session) != WEIR_OK)
        fail_msg("%s", weir_last_error(job->session)->report);
    return job->printed + before;
}

static inline void assert_prints(TestJob *job, weir_stream *stream, const char *expected) {
    weir_print(stream, NULL);
    assert_string_equal(job_output(job), expected);
}

static inline void assert_job_fails(TestJob *job, const char *words) {
    assert_int_not_equal(weir_execute(job->session), WEIR_OK);
    const char *report = weir_last_error(job->session)->report;
    if (!strstr(report, words)) fail_msg("expected \"%s\" in:\n%s", words, report);
}

static inline void assert_fails(TestJob *job, weir_stream *stream, const char *words) {
    weir_print(stream, NULL);
    assert_job_fails(job, words);
}
