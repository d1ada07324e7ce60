/* The metrics of a session, as a program reads them. */
#include "weir/metrics.h"

#include <ftw.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

enum { PATIENCE_MS = 60000, STALL_MS = 500 };

typedef struct {
    weir_session *session;
    char folder[32]; /* The script's ${folder}. */
    const char *sql;
    pthread_t thread;
    weir_status status;
    int stall_rows_ms, stall_flush_ms; /* Once each, after the first rows. */
    _Atomic size_t rows;
    _Atomic int64_t processed_at_ms, flushed_at_ms; /* Of the first rows. */
} Program;

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int take_rows(void *context, weir_rows *rows) {
    Program *program = context;
    if (!program->rows) {
        usleep(1000 * program->stall_rows_ms);
        program->processed_at_ms = now_ms();
    }
    program->rows += weir_rows_count(rows);
    return 0;
}

static int flush_rows(void *context) {
    Program *program = context;
    if (!program->rows || program->flushed_at_ms) return 0;
    usleep(1000 * program->stall_flush_ms);
    program->flushed_at_ms = now_ms();
    return 0;
}

static int open_program(void **state) {
    Program *program = *state = calloc(1, sizeof *program);
    program->session = weir_open(&(weir_options){
        .context = program, .on_rows = take_rows, .on_flush = flush_rows, .embedded_kafka = true});
    snprintf(program->folder, sizeof program->folder, "/tmp/weir-metrics-XXXXXX");
    weir_define(program->session, "folder", mkdtemp(program->folder));
    return weir_set(program->session, "weir.diagnosis.patience", "200 ms");
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int close_program(void **state) {
    Program *program = *state;
    weir_close(program->session);
    int failed = nftw(program->folder, remove_one, 8, FTW_DEPTH);
    free(program);
    return failed;
}

static void put_file(const Program *program, const char *text) {
    char draft[48], path[48];
    snprintf(draft, sizeof draft, "%s/.draft", program->folder);
    snprintf(path, sizeof path, "%s/rows", program->folder);
    FILE *file = fopen(draft, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    assert_int_equal(rename(draft, path), 0);
}

static weir_status run(Program *program, const char *sql) {
    return weir_run(program->session, &(weir_script){.name = "test.sql", .text = sql});
}

static void run_well(Program *program, const char *sql) {
    if (run(program, sql) != WEIR_OK) fail_msg("%s", weir_last_error(program->session)->report);
}

static void *run_script(void *argument) {
    Program *program = argument;
    program->status = run(program, program->sql);
    return NULL;
}

static void start(Program *program, const char *sql) {
    program->sql = sql;
    assert_int_equal(pthread_create(&program->thread, NULL, run_script, program), 0);
}

static void stop(Program *program) {
    weir_stop(program->session);
    pthread_join(program->thread, NULL);
    assert_int_equal(program->status, WEIR_OK);
}

static const weir_job_metrics *last_job(const weir_metrics *metrics) {
    return &metrics->jobs[metrics->job_count - 1];
}

static weir_metrics *wait_for(Program *program, bool (*condition)(const weir_job_metrics *)) {
    for (int64_t until_ms = now_ms() + PATIENCE_MS; now_ms() < until_ms; usleep(2000)) {
        weir_metrics *metrics = weir_metrics_take(program->session);
        if (metrics->job_count && condition(last_job(metrics))) return metrics;
        weir_metrics_free(metrics);
    }
    abort();
}

static const weir_operator_metrics *find_operator(const weir_job_metrics *job, const char *title) {
    for (size_t i = 0; i < job->operator_count; i++)
        if (strcmp(job->operators[i].title, title) == 0) return &job->operators[i];
    abort();
}

static bool has_diagnosis(const weir_job_metrics *job, const char *kind) {
    for (size_t i = 0; i < job->diagnosis_count; i++)
        if (strcmp(job->diagnoses[i].kind, kind) == 0) return true;
    return false;
}

static void assert_within_a_tenth(int64_t reported, int64_t actual) {
    assert_in_range(reported, actual - actual / 10, actual + actual / 10);
}

#define TIMED "t INT, ts AS TO_TIMESTAMP_LTZ(t, 0), WATERMARK FOR ts AS ts"
#define MINUTES                                                                                    \
    "SELECT COUNT(n) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE) "                   \
    "GROUP BY window_start, window_end"
#define TOPIC                                                                                      \
    "'connector' = 'kafka', 'topic' = 't', 'properties.bootstrap.servers' = 'embedded', "          \
    "'format' = 'json', 'scan.startup.mode' = 'earliest-offset', 'sink.partitioner' = 'fixed'"

static void every_record_of_a_file_is_accounted_for(void **state) {
    Program *program = *state;
    const char *lines = "{\"t\":1,\"n\":1}\n[oops\n{\"t\":70,\"n\":\"many\"}\n"
                        "[{\"t\":2,\"n\":1},{\"t\":71,\"n\":1}]\n";
    put_file(program, lines);
    run_well(program,
             "CREATE TABLE t (n INT, " TIMED ") WITH ('connector' = 'filesystem', "
             "'path' = '${folder}', 'format' = 'json', 'json.ignore-parse-errors' = 'true');"
             "SHOW TABLES;\n" MINUTES);
    weir_metrics *metrics = weir_metrics_take(program->session);
    weir_close(program->session);
    program->session = NULL;

    assert_int_equal(metrics->job_count, 1);
    const weir_job_metrics *job = metrics->jobs;
    assert_string_equal(job->title, "test.sql:2");
    assert_string_equal(weir_phase_name(job->phase), "finished");
    assert_true(job->progress == 1);
    const weir_source_metrics *source = job->sources;
    assert_int_equal(source->records, 4);
    assert_int_equal(source->skipped, 1);
    assert_int_equal(source->rows, 4);
    assert_int_equal(source->nulled, 1);
    assert_int_equal(source->progress.done, strlen(lines));
    assert_non_null(strstr(source->splits->name, "/rows"));
    const weir_operator_metrics *window = find_operator(job, "WindowAggregate");
    assert_int_equal(window->rows_in, 4);
    assert_int_equal(window->late_rows, 1);
    assert_int_equal(window->rows_out, 2);
    assert_int_equal(job->operators[window->inputs[0]].rows_out, 4);
    assert_true(has_diagnosis(job, "late-rows") && has_diagnosis(job, "bad-records"));
    weir_metrics_free(metrics);
}

static void a_failed_job_keeps_its_error(void **state) {
    Program *program = *state;
    assert_int_equal(run(program, "SELECT 1 / (n - 1) FROM (VALUES (1)) t(n)"), WEIR_ERROR_DATA);
    weir_metrics *metrics = weir_metrics_take(program->session);
    assert_int_equal(last_job(metrics)->phase, WEIR_PHASE_FAILED);
    assert_string_equal(last_job(metrics)->error, weir_last_error(program->session)->message);
    weir_metrics_free(metrics);
}

static void only_the_last_jobs_that_ended_are_kept(void **state) {
    Program *program = *state;
    for (int i = 0; i < 300; i++) run_well(program, "SELECT 1");
    weir_metrics *metrics = weir_metrics_take(program->session);
    assert_int_equal(metrics->job_count, 256);
    assert_int_equal(metrics->jobs[0].id, 45);
    assert_int_equal(last_job(metrics)->id, 300);
    weir_metrics_free(metrics);
}

static bool has_delivered(const weir_job_metrics *job) {
    return job->delays.delivery.overall.records && job->sources->lag == 0;
}

/* The reader of the results stalls once while it takes a row, and again while it flushes. */
static void an_injected_delay_is_reported(void **state) {
    Program *program = *state;
    run_well(program, "CREATE TABLE t (ms BIGINT, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp') "
                      "WITH (" TOPIC ")");
    char insert[128];
    int64_t written_at_ms = now_ms();
    snprintf(insert, sizeof insert, "INSERT INTO t SELECT 1, TO_TIMESTAMP_LTZ(%lld, 3)",
             (long long)written_at_ms);
    run_well(program, insert);
    program->stall_rows_ms = program->stall_flush_ms = STALL_MS;
    start(program, "SELECT ms FROM t");
    weir_metrics *metrics = wait_for(program, has_delivered);
    stop(program);

    const weir_delays *delays = &last_job(metrics)->sources->splits->delays;
    assert_within_a_tenth(delays->processing.recent.p50_ms,
                          program->processed_at_ms - written_at_ms);
    assert_within_a_tenth(delays->delivery.recent.p50_ms, program->flushed_at_ms - written_at_ms);
    const weir_operator_metrics *result = find_operator(last_job(metrics), "Result");
    assert_true(result->blocked_ns / 1000000 >= 2 * STALL_MS * 9 / 10);
    assert_true(result->busy_ns < result->blocked_ns);
    weir_metrics_free(metrics);
}

/* The records are from 1,001 s to 11,000 s old, evenly. */
static void quantiles_follow_the_ages_of_the_records(void **state) {
    Program *program = *state;
    run_well(program,
             "SET 'table.dml-sync' = 'true';"
             "CREATE TABLE g (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',"
             " 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '9999');"
             "CREATE TABLE t (n INT, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp') WITH (" TOPIC
             ", 'scan.bounded.mode' = 'latest-offset');"
             "INSERT INTO t SELECT n, TO_TIMESTAMP_LTZ(UNIX_TIMESTAMP() - 11000 + n, 0) FROM g;"
             "INSERT INTO t /*+ OPTIONS('topic' = 'copy') */ SELECT * FROM t");
    weir_metrics *metrics = weir_metrics_take(program->session);
    const weir_job_metrics *job = last_job(metrics);
    assert_int_equal(job->sources->records, 10000);
    assert_int_equal(job->sources->progress.total, 10000);
    const weir_quantiles both[] = {job->delays.processing.overall, job->delays.delivery.overall};
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(both[i].records, 10000);
        assert_within_a_tenth(both[i].p50_ms, 6000000);
        assert_within_a_tenth(both[i].p99_ms, 10900000);
        assert_within_a_tenth(both[i].max_ms, 11000000);
    }
    weir_metrics_free(metrics);
}

static bool says_watermark_is_held(const weir_job_metrics *job) {
    return has_diagnosis(job, "watermark-held");
}

static bool has_closed_a_window(const weir_job_metrics *job) {
    return find_operator(job, "WindowAggregate")->rows_out > 0;
}

static void a_diagnosis_lasts_as_long_as_its_cause(void **state) {
    Program *program = *state;
    run_well(program,
             "SET 'table.dml-sync' = 'true';"
             "CREATE TABLE busy (n INT, " TIMED ") WITH (" TOPIC ");"
             "INSERT INTO busy VALUES (1, 1), (1, 70);"
             "CREATE TABLE quiet (n INT, " TIMED ") WITH ('connector' = 'filesystem', "
             "'path' = '${folder}', 'format' = 'csv', 'source.monitor-interval' = '10 ms')");
    start(program, "CREATE VIEW t AS SELECT * FROM busy /*+ OPTIONS('scan.watermark.idle-timeout' "
                   "= '50 ms') */ UNION ALL SELECT * FROM quiet;" MINUTES);
    weir_metrics *held = wait_for(program, says_watermark_is_held);
    put_file(program, "1,80\n");
    weir_metrics *freed = wait_for(program, has_closed_a_window);
    stop(program);

    assert_int_equal(last_job(held)->phase, WEIR_PHASE_RUNNING);
    assert_true(find_operator(last_job(held), "WindowAggregate")->state_entries > 0);
    assert_false(says_watermark_is_held(last_job(freed)));
    weir_metrics_free(held);
    weir_metrics_free(freed);
}

static void counts_go_on_through_restores(void **state) {
    Program *program = *state;
    weir_close(program->session);
    program->session = weir_open(NULL);
    assert_int_equal(weir_set(program->session, "execution.checkpointing.dir", program->folder),
                     WEIR_OK);
    run_well(program,
             "SET 'weir.rehearse-restore' = 'true'; SET 'weir.batch-size' = '1';"
             "CREATE TABLE g (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '40');"
             "SELECT n, COUNT(*) FROM g GROUP BY n");
    weir_metrics *metrics = weir_metrics_take(program->session);

    const weir_job_metrics *job = last_job(metrics);
    assert_int_equal(job->sources->records, 40);
    assert_int_equal(job->sources->splits->rows, 40);
    assert_int_equal(find_operator(job, "GroupAggregate")->rows_in, 40);
    assert_int_equal(job->checkpoints.completed, 40);
    assert_int_equal(job->checkpoints.history_count, 32);
    const weir_checkpoint *last = &job->checkpoints.history[31];
    assert_int_equal(last->number, 40);
    assert_true(last->state_bytes > 0 && last->written_bytes > 0);
    assert_in_range(last->pause_us, 0, last->duration_us);
    weir_metrics_free(metrics);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_program, close_program)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_record_of_a_file_is_accounted_for),
        TEST(a_failed_job_keeps_its_error),
        TEST(only_the_last_jobs_that_ended_are_kept),
        TEST(an_injected_delay_is_reported),
        TEST(quantiles_follow_the_ages_of_the_records),
        TEST(a_diagnosis_lasts_as_long_as_its_cause),
        TEST(counts_go_on_through_restores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
