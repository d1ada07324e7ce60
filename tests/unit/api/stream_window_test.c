/* The windows of streams, against a plain model of Flink's rules, on seeded rows out of order. */
#include "api/stream_job.h"

#include <ftw.h>

enum { ROWS = 120, MOST_PANES = 4 * ROWS, MOST_LINES = 16 * ROWS, DELAY_MS = 7 };

typedef struct {
    char text[MOST_LINES][64];
    size_t count;
} Lines;

static void add_line(Lines *lines, const char *kind, const char *shop, int64_t sum, int64_t time) {
    assert_true(lines->count < MOST_LINES);
    snprintf(lines->text[lines->count++], sizeof *lines->text, "%s %s %lld at %lld", kind, shop,
             (long long)sum, (long long)time);
}

typedef struct {
    const char *shop; /* NULL once it is gone. */
    int64_t start, end, sum;
    bool fired;
} Pane;

typedef struct {
    weir_windows windows;
    int64_t watermark;
    Pane panes[MOST_PANES];
    size_t count;
    Lines lines;
} Model;

static void model_fire(Model *model) {
    for (Pane *pane = model->panes; pane < model->panes + model->count; pane++) {
        if (!pane->shop || pane->end - 1 > model->watermark) continue;
        if (!pane->fired) add_line(&model->lines, "window", pane->shop, pane->sum, pane->end - 1);
        pane->fired = true;
        if (pane->end - 1 + model->windows.allowed_lateness_ms <= model->watermark)
            pane->shop = NULL;
    }
}

static bool model_add(Model *model, Pane made) {
    bool merges = model->windows.gap_ms;
    Pane alone = made;
    for (Pane *pane = model->panes; pane < model->panes + model->count; pane++) {
        bool meets =
            merges ? pane->start <= alone.end && alone.start <= pane->end : pane->end == alone.end;
        if (pane->shop != made.shop || !meets) continue;
        made.start = pane->start < made.start ? pane->start : made.start;
        made.end = pane->end > made.end ? pane->end : made.end;
        made.sum += pane->sum;
        pane->shop = NULL;
    }
    if (made.end - 1 + model->windows.allowed_lateness_ms <= model->watermark) return false;
    model->panes[model->count++] = made;
    return true;
}

static void model_take(Model *model, const Sale *sale) {
    const weir_windows *windows = &model->windows;
    int64_t size = windows->gap_ms ? windows->gap_ms : windows->size_ms;
    int64_t slide = windows->slide_ms ? windows->slide_ms : size;
    int64_t time = sale->at_ms, start = time - (time - windows->offset_ms) % slide;
    bool taken = false;
    if (windows->gap_ms) start = time;
    for (; start + size > time; start -= slide)
        taken |= model_add(model, (Pane){sale->shop, start, start + size, sale->amount, false});
    if (!taken) add_line(&model->lines, "late", sale->shop, sale->amount, time);
    model_fire(model);
    if (time - DELAY_MS - 1 > model->watermark) model->watermark = time - DELAY_MS - 1;
    model_fire(model);
}

static weir_status add_amounts(void *context, weir_row so_far, weir_row row, weir_out *out) {
    (void)context;
    weir_put_row(out, so_far);
    weir_put_int(out, AMOUNT, weir_get_int(so_far, AMOUNT) + weir_get_int(row, AMOUNT));
    return WEIR_OK;
}

static weir_status sum_window(void *context, weir_window_id window, weir_rows *rows,
                              weir_out *out) {
    (void)context;
    int64_t sum = 0;
    for (size_t i = 0; i < weir_rows_count(rows); i++) {
        int64_t time = weir_rows_int64(rows, AT_MS)[i];
        if (time < window.start || time >= window.end) return weir_fail(out, "a row is misplaced");
        sum += weir_get_int(weir_rows_at(rows, i), AMOUNT);
    }
    weir_put_row(out, window.key);
    weir_put_int(out, AMOUNT, sum);
    weir_emit(out);
    return WEIR_OK;
}

static weir_status note(void *lines, const char *kind, weir_row row) {
    add_line(lines, kind, weir_get_string(row, SHOP), weir_get_int(row, AMOUNT),
             weir_timestamp(row));
    return WEIR_OK;
}

static weir_status note_window(void *lines, weir_row row) {
    return note(lines, "window", row);
}

static weir_status note_late(void *lines, weir_row row) {
    return note(lines, "late", row);
}

static void note_time(void *context, void *highest, weir_row row, int64_t time) {
    (void)context, (void)row;
    if (time > *(int64_t *)highest) *(int64_t *)highest = time;
}

static int64_t stay_behind(void *context, void *highest) {
    (void)context;
    return *(int64_t *)highest - DELAY_MS - 1;
}

static int64_t time_of(void *context, weir_row row) {
    (void)context;
    return weir_get_int(row, AT_MS);
}

static int compare_lines(const void *a, const void *b) {
    return strcmp(a, b);
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

/* Each variant has its own contents, watermarks, workers and batch size. The last restores after
 * each batch.
 */
static void run_variant(const Sale *sales, weir_windows windows, unsigned variant, Lines *lines) {
    static const weir_watermarks strategies[] = {
        {WEIR_BOUNDED, "at_ms", .delay_ms = DELAY_MS},
        {WEIR_GENERATED, .assigner = time_of,
         .generator = {sizeof(int64_t), note_time, stay_behind}}};
    char folder[] = "/tmp/weir-windows-XXXXXX";
    TestJob job;
    job_open(&job);
    weir_set(job.session, "weir.batch-size", (const char *[]){"1", "7", "1024", "50"}[variant / 3]);
    weir_set(job.session, "parallelism.default", variant < 3 ? "1" : "4");
    weir_set(job.session, "weir.shard-from", "0");
    if (variant >= 9) {
        weir_set(job.session, "execution.checkpointing.dir", mkdtemp(folder));
        weir_set(job.session, "execution.checkpointing.interval", "1 h");
        assert_int_equal(weir_set(job.session, "weir.rehearse-restore", "true"), WEIR_OK);
    }
    weir_stream *late = NULL, *input = sales_from(&job, sales, ROWS, strategies[variant % 2]);
    windows.late = &late;
    windows.aggregate = variant % 3 == 0 ? "SUM(amount + 0) AS total, COUNT(DISTINCT at_ms)" : NULL;
    windows.reduce = variant % 3 == 1 ? add_amounts : NULL;
    windows.process = variant % 3 == 2 ? sum_window : NULL;
    weir_to_callback(weir_window(weir_key_by(input, "shop"), &windows),
                     &(weir_callback_sink){note_window, .context = lines});
    weir_to_callback(late, &(weir_callback_sink){note_late, .context = lines, .name = "late"});
    job_output(&job);
    job_close(&job);
    if (variant >= 9) nftw(folder, remove_file, 8, FTW_DEPTH | FTW_PHYS);
    qsort(lines->text, lines->count, sizeof *lines->text, compare_lines);
}

static void check(weir_windows windows, unsigned seed) {
    static const char *const shops[] = {"a", "b", "c"};
    Sale sales[ROWS];
    Model *model = calloc(1, sizeof *model);
    Lines *lines = malloc(sizeof *lines);
    model->windows = windows;
    for (int64_t i = 0; i < ROWS; i++) {
        sales[i].shop = shops[rand_r(&seed) % 3];
        sales[i].amount = rand_r(&seed) % 1000;
        sales[i].at_ms = 1000 + 4 * i - rand_r(&seed) % (i % 3 ? 10 : 70);
        model_take(model, &sales[i]);
    }
    model->watermark = INT64_MAX;
    model_fire(model);
    qsort(model->lines.text, model->lines.count, sizeof *model->lines.text, compare_lines);
    assert_memory_equal(model->lines.text[0], "late", 4);
    for (unsigned variant = 0; variant < 12; variant++) {
        lines->count = 0;
        run_variant(sales, windows, variant, lines);
        for (size_t i = 0; i < lines->count; i++)
            if (strcmp(lines->text[i], model->lines.text[i]) != 0)
                fail_msg("variant %u gives %s, not %s", variant, lines->text[i],
                         model->lines.text[i]);
        assert_int_equal(lines->count, model->lines.count);
    }
    free(lines);
    free(model);
}

static void tumbling_windows(void **state) {
    (void)state;
    check((weir_windows){.size_ms = 20}, 1);
    check((weir_windows){.size_ms = 20, .offset_ms = 5, .allowed_lateness_ms = 20}, 2);
}

static void sliding_windows(void **state) {
    (void)state;
    check((weir_windows){.size_ms = 30, .slide_ms = 10}, 3);
    check((weir_windows){.size_ms = 25, .slide_ms = 10, .allowed_lateness_ms = 13}, 4);
}

static void sessions(void **state) {
    (void)state;
    check((weir_windows){.gap_ms = 11}, 5);
    check((weir_windows){.gap_ms = 11, .allowed_lateness_ms = 25}, 6);
}

static const Sale SALES[] = {{"a", 1, 1000}, {"b", 2, 1500}, {"a", 4, 2500}, {"a", 8, 1200}};

static weir_stream *sales_by(TestJob *job, const char *key) {
    return weir_key_by(sales_from(job, SALES, COUNT_OF(SALES),
                                  (weir_watermarks){WEIR_MONOTONOUS, .time = "at_ms"}),
                       key);
}

static void a_late_row_fires_its_window_again(void **state) {
    weir_windows windows = {
        .size_ms = 1000, .aggregate = "SUM(amount)", .allowed_lateness_ms = 900};
    assert_prints(*state, weir_window(sales_by(*state, ""), &windows),
                  "+I[3, 1970-01-01T00:00:01, 1970-01-01T00:00:02]\n"
                  "+I[11, 1970-01-01T00:00:01, 1970-01-01T00:00:02]\n"
                  "+I[4, 1970-01-01T00:00:02, 1970-01-01T00:00:03]\n");
}

static void later_watermarks_replace_those_of_the_source(void **state) {
    const weir_watermarks patient[] = {{.kind = WEIR_NO_WATERMARKS},
                                       {WEIR_BOUNDED, .delay_ms = 2000}};
    weir_windows windows = {.size_ms = 1000, .reduce = add_amounts};
    weir_stream *sums =
        weir_reduce(sales_by(*state, "at_ms"), &(weir_reducer){.reduce = add_amounts});
    for (size_t i = 0; i < COUNT_OF(patient); i++)
        assert_prints(
            *state,
            weir_window(weir_key_by(weir_assign_watermarks(sums, &patient[i]), ""), &windows),
            "+I[a, 11, 1000]\n+I[a, 4, 2500]\n");
}

static void windows_of_the_clock_fire_at_the_end(void **state) {
    weir_windows windows = {
        .gap_ms = 3600000, .clock = WEIR_PROCESSING_TIME, .reduce = add_amounts};
    assert_prints(*state, weir_window(sales_by(*state, "shop"), &windows),
                  "+I[a, 13, 1000]\n+I[b, 2, 1500]\n");
}

static void a_reduction_answers_each_row(void **state) {
    assert_prints(*state,
                  weir_reduce(sales_by(*state, "shop"), &(weir_reducer){.reduce = add_amounts}),
                  "+I[a, 1, 1000]\n+I[b, 2, 1500]\n+I[a, 5, 1000]\n+I[a, 13, 1000]\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tumbling_windows),
        cmocka_unit_test(sliding_windows),
        cmocka_unit_test(sessions),
        JOB_TEST(a_late_row_fires_its_window_again),
        JOB_TEST(later_watermarks_replace_those_of_the_source),
        JOB_TEST(windows_of_the_clock_fire_at_the_end),
        JOB_TEST(a_reduction_answers_each_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
