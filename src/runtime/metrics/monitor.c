#include "runtime/metrics/monitor.h"

#include "base/clock.h"
#include "runtime/distributed/layout.h"
#include "runtime/metrics/checkpoint_log.h"
#include "runtime/metrics/doctor.h"
#include "runtime/metrics/posting.h"

enum { POST_INTERVAL_MS = 200, LONGEST_DESCRIPTION = 500 };

struct Monitor {
    const Job *job;
    Arena arena;
    BoardEntry *entry;
    Reporter reporter;
    int64_t started_at_ms, started_steady_ms, post_at_ms;
    weir_operator_metrics *operators; /* With the counts of the pipelines that have closed. */
    SourceWatches sources;
    Delays *delays;
    CheckpointLog checkpoints;

    /* While a pipeline is attached: */
    Pipeline *pipeline;
    OperatorFigures *figures; /* By plan node. */
    Deliveries *deliveries;
    Doctor *doctor;
};

static size_t node_count(const Monitor *monitor) {
    return monitor->job->plan->nodes.count;
}

/* On one line, without the punctuation that joins it to its title in EXPLAIN. */
static const char *tidy(Arena *arena, Str text) {
    while (text.size && strchr(": ", text.data[0])) text = str_from(text, 1);
    while (text.size && strchr(": ", text.data[text.size - 1])) text.size--;
    size_t size = MIN(text.size, LONGEST_DESCRIPTION);
    while (size < text.size && (text.data[size] & 0xc0) == 0x80) size++;
    char *line = arena_printf(arena, "%.*s%s", (int)size, text.data, size < text.size ? "..." : "");
    for (char *at = line; (at = strpbrk(at, "\r\n"));) *at = ' ';
    return line;
}

static weir_operator_metrics describe_node(Arena *arena, const PlanNode *node) {
    const PlanTable *table = plan_node_table(node);
    size_t *inputs = ARENA_ARRAY(arena, size_t, node->input_count);
    for (size_t i = 0; i < node->input_count; i++) inputs[i] = node->inputs[i]->index;
    Buffer text = {0};
    if (node->kind->describe) node->kind->describe(&text, node, 0);
    bool is_sink = node->kind == &PLAN_SINK || node->kind == &PLAN_RESULT;
    weir_operator_metrics out = {
        .title = tidy(arena, str_of(node->kind->title)),
        .description = tidy(arena, buffer_view(&text)),
        .table = table ? table->name : "",
        .role = is_sink             ? WEIR_ROLE_SINK
                : node->input_count ? WEIR_ROLE_STEP
                                    : WEIR_ROLE_SOURCE,
        .inputs = inputs,
        .input_count = node->input_count,
        .watermark = WEIR_WATERMARK_NONE,
        .has_state = node->kind->state_kind,
        .is_filter = node->kind == &PLAN_CALC && node->calc.condition,
    };
    buffer_free(&text);
    return out;
}

static void add_figures(const Monitor *monitor, size_t node, weir_operator_metrics *sum) {
    const OperatorFigures *figures = &monitor->figures[node];
    sum->rows_in += figures->rows_in;
    sum->rows_out += figures->rows_out;
    sum->late_rows += figures->late_rows;
    sum->busy_ns += figures->busy_ns;
    sum->blocked_ns += figures->blocked_ns;
    sum->watermark = monitor->pipeline->operators[node]->watermark;
    sum->state_entries = figures->state_entries;
    sum->state_bytes = figures->state_bytes;
}

static const weir_operator_metrics *read_operators(const Monitor *monitor, Arena *arena) {
    weir_operator_metrics *operators =
        arena_copy(arena, monitor->operators, node_count(monitor) * sizeof *operators);
    for (size_t i = 0; i < node_count(monitor); i++) {
        weir_operator_metrics *op = &operators[i];
        op->title = arena_cstr(arena, str_of(op->title));
        op->description = arena_cstr(arena, str_of(op->description));
        op->table = arena_cstr(arena, str_of(op->table));
        op->inputs = arena_copy(arena, op->inputs, op->input_count * sizeof *op->inputs);
        if (monitor->pipeline) add_figures(monitor, i, op);
    }
    return operators;
}

/* Sources are read side by side, so the job is as far as the one that is least far. */
static double progress_of(const weir_source_metrics *sources, size_t count) {
    double least = 1;
    for (size_t i = 0; i < count; i++) {
        weir_progress progress = sources[i].progress;
        if (progress.total == WEIR_UNKNOWN) return -1;
        if (progress.total) least = MIN(least, (double)progress.done / (double)progress.total);
    }
    return least;
}

static Figures *read_job(const Monitor *monitor, int64_t now_ms) {
    Figures *figures = figures_new();
    Arena *arena = &figures->arena;
    size_t count = monitor->sources.count;
    weir_source_metrics *sources = ARENA_ARRAY(arena, weir_source_metrics, count);
    for (size_t i = 0; i < count; i++)
        sources[i] = source_watch_read(&monitor->sources.items[i], arena, now_ms);
    const Layout *layout = monitor->job->layout;
    figures->job = (weir_job_metrics){
        .title = arena_cstr(arena, str_of(monitor->job->title)),
        .started_at_ms = monitor->started_at_ms,
        .elapsed_ms = now_ms - monitor->started_steady_ms,
        .bounded = monitor->job->bounded,
        .progress = progress_of(sources, count),
        .delays = delays_read(monitor->delays, now_ms),
        .operators = read_operators(monitor, arena),
        .operator_count = node_count(monitor),
        .sources = sources,
        .source_count = count,
        .checkpoints = checkpoint_log_read(&monitor->checkpoints, monitor->job, arena),
        .statement = arena_cstr(arena, str_of(monitor->job->place)),
        .shard_of = layout ? arena_cstr(arena, str_of(layout->name)) : "",
    };
    return figures;
}

Monitor *monitor_open(const Job *job) {
    if (job->plan->is_description) return NULL;
    Monitor *monitor = NEW(Monitor);
    *monitor = (Monitor){.job = job, .reporter = job->host->reporter};
    Arena *arena = &monitor->arena;
    monitor->started_at_ms = clock_wall_ms();
    monitor->started_steady_ms = clock_steady_ms();
    monitor->delays = delays_new(NULL);
    monitor->operators = ARENA_ARRAY(arena, weir_operator_metrics, node_count(monitor));
    monitor->figures = ARENA_ARRAY(arena, OperatorFigures, node_count(monitor));
    for (size_t i = 0; i < node_count(monitor); i++) {
        const PlanNode *node = job->plan->nodes.items[i];
        monitor->operators[i] = describe_node(arena, node);
        if (!node->input_count)
            LIST_PUSH(arena, &monitor->sources, source_watch_new(node, monitor->delays));
    }
    monitor->entry = board_enter(job->host->board, read_job(monitor, monitor->started_steady_ms));
    monitor->reporter.diagnoses = board_diagnoses(monitor->entry);
    return monitor;
}

void monitor_close(Monitor *monitor, bool finished, const Error *err) {
    if (!monitor) return;
    weir_phase phase = err        ? WEIR_PHASE_FAILED
                       : finished ? WEIR_PHASE_FINISHED
                                  : WEIR_PHASE_STOPPED;
    board_set_phase(monitor->entry, phase, err ? err->message : "");
    for (size_t i = 0; i < monitor->sources.count; i++)
        source_watch_free(&monitor->sources.items[i]);
    delays_free(monitor->delays);
    arena_free(&monitor->arena);
    free(monitor);
}

const Reporter *monitor_reporter(const Job *job) {
    return job->monitor ? &job->monitor->reporter : &job->host->reporter;
}

static void measure(Monitor *monitor, int64_t now_ms) {
    for (size_t i = 0; i < node_count(monitor); i++) {
        monitor->figures[i] = (OperatorFigures){0};
        operator_measure(monitor->pipeline->operators[i], &monitor->figures[i]);
    }
    for (size_t i = 0; i < monitor->sources.count; i++)
        source_watch_follow(&monitor->sources.items[i], now_ms);
}

void monitor_attach(Monitor *monitor, Pipeline *pipeline) {
    if (!monitor) return;
    int64_t now_ms = clock_steady_ms();
    monitor->pipeline = pipeline;
    for (size_t i = 0; i < monitor->sources.count; i++)
        source_watch_attach(&monitor->sources.items[i], &pipeline->sources.items[i], now_ms);
    monitor->deliveries = deliveries_new(pipeline);
    monitor->post_at_ms = now_ms + POST_INTERVAL_MS;
    measure(monitor, now_ms);
    monitor->doctor = doctor_new(pipeline, monitor->figures, &monitor->sources);
    board_post(monitor->entry, read_job(monitor, now_ms), true);
    board_set_phase(monitor->entry, WEIR_PHASE_RUNNING, "");
}

void monitor_detach(Monitor *monitor) {
    if (!monitor) return;
    diagnoses_withdraw_all(monitor->reporter.diagnoses, DIAGNOSIS_SERVER);
    if (!monitor->pipeline) return;
    int64_t now_ms = clock_steady_ms();
    checkpoint_log_abandon(&monitor->checkpoints);
    measure(monitor, now_ms);
    doctor_close(monitor->doctor, now_ms);
    board_post(monitor->entry, read_job(monitor, now_ms), true);
    for (size_t i = 0; i < node_count(monitor); i++)
        add_figures(monitor, i, &monitor->operators[i]);
    deliveries_free(monitor->deliveries);
    for (size_t i = 0; i < monitor->sources.count; i++)
        source_watch_detach(&monitor->sources.items[i]);
    monitor->pipeline = NULL;
}

void monitor_note_restart(Monitor *monitor, const Error *cause) {
    if (monitor) board_set_phase(monitor->entry, WEIR_PHASE_RESTARTING, cause->message);
}

void monitor_polled(Monitor *monitor, const PipelineSource *source, const Polled *polled,
                    int64_t now_ms) {
    if (!monitor || !polled->split) return;
    SourceWatch *watch = &monitor->sources.items[source - monitor->pipeline->sources.items];
    source_watch_count(watch, monitor->deliveries, polled, now_ms);
}

int64_t monitor_tick(Monitor *monitor, int64_t now_ms, bool flushed) {
    if (!monitor) return INT64_MAX;
    int64_t wait_ms = deliveries_check(monitor->deliveries, flushed);
    if (now_ms >= monitor->post_at_ms) {
        now_ms = clock_steady_ms(); /* The turn may have been long. */
        monitor->post_at_ms = now_ms + POST_INTERVAL_MS;
        measure(monitor, now_ms);
        Figures *figures = read_job(monitor, now_ms);
        doctor_examine(monitor->doctor, now_ms, figures->job.progress >= 0);
        board_post(monitor->entry, figures, false);
    }
    return now_ms + MIN(wait_ms, monitor->post_at_ms - now_ms);
}

void monitor_checkpoint(Monitor *monitor, int64_t number, CheckpointStep step) {
    if (!monitor) return;
    if (step == CHECKPOINT_WRITING) deliveries_note_barrier(monitor->deliveries);
    if (step == CHECKPOINT_DONE) deliveries_note_commit(monitor->deliveries);
    if (monitor->job->folder)
        checkpoint_log_step(&monitor->checkpoints, number, step, monitor->pipeline->state);
}
