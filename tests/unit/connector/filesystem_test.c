#include "connector/filesystem/filesystem.h"
#include "connector/sink.h"
#include "connector/source.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <zlib.h>

#include <cmocka.h>

typedef struct {
    Arena arena;
    char folder[256];
    ConnectorContext context;
    Error err;
} Fixture;

static const ValueRules rules = {0};
static const Field fields[] = {{"n", &BIGINT_TYPE}, {"key", &BIGINT_TYPE}};

static int set_up(void **state) {
    Fixture *fixture = *state = NEW(Fixture);
    fixture->context =
        (ConnectorContext){.batch_rows = 7, .piece_bytes = 128 << 10, .keeps_checkpoints = true};
    fixture->context.sinks = arena_zeroed(&fixture->arena, sizeof *fixture->context.sinks);
    snprintf(fixture->folder, sizeof fixture->folder, "%s/weir-test-XXXXXX", P_tmpdir);
    return mkdtemp(fixture->folder) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    int result = nftw(fixture->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&fixture->arena);
    free(fixture);
    return result;
}

static const void *configure(Fixture *fixture, bool is_sink, bool partitioned) {
    Arena *arena = &fixture->arena;
    Properties options = {0};
    properties_set(arena, &options, (Property){.key = "path", .value = fixture->folder});
    properties_set(arena, &options, (Property){.key = "format", .value = "csv"});
    properties_set(arena, &options,
                   (Property){.key = "sink.rolling-policy.file-size", .value = "100b"});
    TableSpec table = {.name = "t",
                       .is_sink = is_sink,
                       .options = &options,
                       .row = type_row(arena, fields, COUNT_OF(fields)),
                       .rules = &rules};
    if (partitioned) LIST_PUSH(arena, &table.partition_keys, 1);
    TableFacts facts = {0};
    assert_int_equal(filesystem_connector.configure(arena, &table, &facts, &fixture->err), OK);
    return facts.config;
}

static Status open_source(Fixture *fixture, const void *config, Str saved, Source **out) {
    return filesystem_connector.open_source(config, &fixture->context, NULL, saved, out,
                                            &fixture->err);
}

/* Polls until there are rows, and counts each `n` in `seen`. False at the end. */
static bool read_some(Fixture *fixture, Source *source, int *seen) {
    Polled polled;
    do {
        polled = (Polled){0};
        assert_int_equal(source->poll(source, &polled, &fixture->err), OK);
    } while (!polled.batch.rows && !polled.ended);
    for (size_t row = 0; row < polled.batch.rows; row++) {
        int64_t n = COLUMN_VALUES(int64_t, &polled.batch.columns[0])[row];
        assert_int_equal(COLUMN_VALUES(int64_t, &polled.batch.columns[1])[row], n % 3);
        seen[n]++;
    }
    return !polled.ended;
}

/* Checks that the table holds 0 to count - 1 once each, reopening its source after every batch. */
static void assert_holds(Fixture *fixture, bool partitioned, int count) {
    const void *config = configure(fixture, false, partitioned);
    int seen[1000] = {0};
    Buffer saved = {0};
    for (bool more = true; more;) {
        Source *source;
        assert_int_equal(open_source(fixture, config, buffer_view(&saved), &source), OK);
        more = read_some(fixture, source, seen);
        saved.size = 0;
        source->snapshot(source, &saved);
        source->close(source);
    }
    buffer_free(&saved);
    for (int n = 0; n < (int)COUNT_OF(seen); n++) assert_int_equal(seen[n], n < count);
}

/* `mode` is zlib's: "wT" writes a plain file, and "a" adds a gzip member. */
static void write_file(Fixture *fixture, const char *name, const char *mode, int from, int to) {
    gzFile file = gzopen(arena_printf(&fixture->arena, "%s/%s", fixture->folder, name), mode);
    if (mode[0] == 'w') gzputs(file, "N;Key\r\n");
    for (int n = from; n < to; n++) gzprintf(file, "%d;%d\r\n", n, n % 3);
    assert_int_equal(gzclose(file), Z_OK);
}

static void source_resumes_after_any_batch(void **state) {
    write_file(*state, "a.csv", "wT", 0, 30);
    write_file(*state, "b.csv", "wT", 30, 30);
    write_file(*state, "c.csv.gz", "w", 30, 60);
    write_file(*state, "c.csv.gz", "a", 60, 90);
    write_file(*state, "_hidden.csv", "wT", 0, 5);
    assert_holds(*state, false, 90);
}

static void source_resumes_only_in_the_same_file(void **state) {
    Fixture *fixture = *state;
    const void *config = configure(fixture, false, false);
    write_file(fixture, "a.csv", "wT", 10, 40);
    Source *source;
    int seen[100] = {0};
    assert_int_equal(open_source(fixture, config, (Str){0}, &source), OK);
    assert_true(read_some(fixture, source, seen));
    Buffer saved = {0};
    source->snapshot(source, &saved);
    source->close(source);

    write_file(fixture, "a.csv", "wT", 10, 39);
    assert_int_equal(open_source(fixture, config, buffer_view(&saved), &source), ERR_IO);
    assert_non_null(strstr(fixture->err.message, "a.csv line 9: the file has shrunk"));
    write_file(fixture, "a.csv", "wT", 11, 60);
    assert_int_equal(open_source(fixture, config, buffer_view(&saved), &source), ERR_IO);
    assert_non_null(strstr(fixture->err.message, "was replaced"));
    write_file(fixture, "a.csv", "wT", 10, 60);
    assert_int_equal(open_source(fixture, config, buffer_view(&saved), &source), OK);
    while (read_some(fixture, source, seen)) continue;
    for (int n = 10; n < 60; n++) assert_int_equal(seen[n], 1);
    source->close(source);
    buffer_free(&saved);
}

static Sink *start_sink(Fixture *fixture, bool partitioned, const char *run_id, Str saved) {
    Sink *sink;
    const void *config = configure(fixture, true, partitioned);
    assert_int_equal(
        filesystem_connector.open_sink(config, &fixture->context, &sink, &fixture->err), OK);
    Barrier from = {0};
    snprintf(from.run_id, sizeof from.run_id, "%s", run_id);
    assert_int_equal(sink->start(sink, &from, saved, &fixture->err), OK);
    return sink;
}

static void write_rows(Fixture *fixture, Sink *sink, int from, int to) {
    size_t rows = (size_t)(to - from);
    Column columns[] = {column_flat(&fixture->arena, &BIGINT_TYPE, rows),
                        column_flat(&fixture->arena, &BIGINT_TYPE, rows)};
    for (int n = from; n < to; n++) {
        COLUMN_VALUES(int64_t, &columns[0])[n - from] = n;
        COLUMN_VALUES(int64_t, &columns[1])[n - from] = n % 3;
    }
    assert_int_equal(sink->write(sink, &(Batch){rows, 2, .columns = columns}, &fixture->err), OK);
}

static Str prepare(Fixture *fixture, Sink *sink, bool last) {
    Buffer saved = {0};
    assert_int_equal(sink->prepare(sink, &(Barrier){.last = last}, &saved, &fixture->err), OK);
    Str copy = arena_str(&fixture->arena, buffer_view(&saved));
    buffer_free(&saved);
    return copy;
}

static void commit(Fixture *fixture, Sink *sink) {
    assert_int_equal(sink->commit(sink, &(Barrier){0}, &fixture->err), OK);
}

static void finish(Fixture *fixture, Sink *sink) {
    prepare(fixture, sink, true);
    commit(fixture, sink);
    sink->close(sink);
}

static int refuse_hidden(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind;
    return path[place->base] == '.';
}

static bool has_hidden_files(const Fixture *fixture) {
    return nftw(fixture->folder, refuse_hidden, 8, FTW_PHYS) != 0;
}

/* Each round ends as a killed process does: at another step, with rows past its checkpoint, and
 * with nothing cleaned up until the next has started. */
static void check_restarts(Fixture *fixture, bool partitioned) {
    enum { ROUNDS = 8, ROUND_ROWS = 100 };
    Str checkpoint = {0};
    Sink *dead = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        int first = round * ROUND_ROWS;
        if (round & 4) {
            Sink *brief = start_sink(fixture, partitioned, "a1", checkpoint);
            brief->close(brief);
        }
        Sink *sink = start_sink(fixture, partitioned, "a1", checkpoint);
        assert_false(has_hidden_files(fixture));
        assert_holds(fixture, partitioned, first);
        if (dead) dead->close(dead);
        write_rows(fixture, sink, first, first + ROUND_ROWS);
        checkpoint = prepare(fixture, sink, false);
        write_rows(fixture, sink, first + ROUND_ROWS, first + 2 * ROUND_ROWS);
        if (round & 1) commit(fixture, sink);
        if (round % 4 == 3) prepare(fixture, sink, false);
        dead = sink;
    }
    dead->close(dead);
    finish(fixture, start_sink(fixture, partitioned, "a1", checkpoint));
    assert_false(has_hidden_files(fixture));
    assert_holds(fixture, partitioned, ROUNDS * ROUND_ROWS);
}

static void sink_writes_each_row_once_across_restarts(void **state) {
    check_restarts(*state, false);
}

static void partitioned_sink_writes_each_row_once_across_restarts(void **state) {
    check_restarts(*state, true);
}

static void sink_leaves_the_files_of_other_jobs_alone(void **state) {
    Sink *first = start_sink(*state, false, "a1", (Str){0});
    write_rows(*state, first, 0, 100);
    Sink *second = start_sink(*state, false, "b2", (Str){0});
    write_rows(*state, second, 100, 200);
    finish(*state, first);
    finish(*state, second);
    assert_holds(*state, false, 200);
}

static void failed_sink_without_checkpoints_leaves_nothing(void **state) {
    Fixture *fixture = *state;
    fixture->context.keeps_checkpoints = false;
    Sink *sink = start_sink(fixture, false, "a1", (Str){0});
    write_rows(fixture, sink, 0, 100);
    assert_true(has_hidden_files(fixture));
    sink->close(sink);
    assert_false(has_hidden_files(fixture));
    assert_holds(fixture, false, 0);
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(source_resumes_after_any_batch),
        FOLDER_TEST(source_resumes_only_in_the_same_file),
        FOLDER_TEST(sink_writes_each_row_once_across_restarts),
        FOLDER_TEST(partitioned_sink_writes_each_row_once_across_restarts),
        FOLDER_TEST(sink_leaves_the_files_of_other_jobs_alone),
        FOLDER_TEST(failed_sink_without_checkpoints_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
