#include "jobs.h"

#include "text.h"
#include "totals.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* A session may run an edited script under the same name, so the plans must fit too. */
static bool is_shard_of(const weir_job_metrics *job, const weir_job_metrics *whole) {
    return strcmp(whole->shard_of, job->shard_of) == 0 &&
           whole->source_count == job->source_count && whole->operator_count == job->operator_count;
}

static void add_source(weir_source_metrics *sum, const weir_source_metrics *more, bool is_live) {
    sum->records += more->records;
    sum->skipped += more->skipped;
    sum->tombstones += more->tombstones;
    sum->dead_letters += more->dead_letters;
    sum->empty += more->empty;
    sum->rows += more->rows;
    sum->nulled += more->nulled;
    sum->diverted_rows += more->diverted_rows;
    if (!is_live || more->lag == WEIR_UNKNOWN) return;
    sum->lag = MAX(sum->lag, 0) + more->lag;
    sum->progress.unit = more->progress.unit;
}

static void add_operator(weir_operator_metrics *sum, const weir_operator_metrics *more,
                         bool is_live) {
    sum->rows_in += more->rows_in;
    sum->rows_out += more->rows_out;
    sum->late_rows += more->late_rows;
    if (is_live) sum->state_bytes += more->state_bytes;
}

static weir_phase most_telling(weir_phase a, weir_phase b) {
    static const int ranks[] = {
        [WEIR_PHASE_STOPPED] = 0,    [WEIR_PHASE_FINISHED] = 1, [WEIR_PHASE_FAILED] = 2,
        [WEIR_PHASE_STARTING] = 3,   [WEIR_PHASE_RUNNING] = 4,  [WEIR_PHASE_WAITING] = 5,
        [WEIR_PHASE_RESTARTING] = 6,
    };
    return ranks[a] > ranks[b] ? a : b;
}

/* A shard that has ended may live on in another process, so only its counts still hold. */
static void add_shard(weir_job_metrics *sum, const weir_job_metrics *shard) {
    bool is_live = !job_has_ended(shard);
    for (size_t i = 0; i < sum->source_count; i++)
        add_source((weir_source_metrics *)&sum->sources[i], &shard->sources[i], is_live);
    for (size_t i = 0; i < sum->operator_count; i++)
        add_operator((weir_operator_metrics *)&sum->operators[i], &shard->operators[i], is_live);
    sum->phase = most_telling(sum->phase, shard->phase);
    sum->restarts += shard->restarts;
    sum->elapsed_ms =
        MAX(sum->elapsed_ms, shard->started_at_ms - sum->started_at_ms + shard->elapsed_ms);
    if (is_live && shard->delays.delivery.recent.p99_ms >= sum->delays.delivery.recent.p99_ms)
        sum->delays = shard->delays;
}

/* The whole that a shard is part of, before any is added. */
static weir_job_metrics new_whole(const weir_job_metrics *shard) {
    weir_source_metrics *sources = checked(calloc(shard->source_count + 1, sizeof *sources));
    for (size_t i = 0; i < shard->source_count; i++)
        sources[i] = (weir_source_metrics){.table = shard->sources[i].table,
                                           .connector = shard->sources[i].connector,
                                           .progress.unit = "",
                                           .lag = WEIR_UNKNOWN};
    weir_operator_metrics *steps = checked(calloc(shard->operator_count + 1, sizeof *steps));
    for (size_t i = 0; i < shard->operator_count; i++) {
        const weir_operator_metrics *step = &shard->operators[i];
        steps[i] = (weir_operator_metrics){.title = step->title,
                                           .description = step->description,
                                           .table = step->table,
                                           .role = step->role,
                                           .is_filter = step->is_filter};
    }
    return (weir_job_metrics){
        .id = shard->id,
        .title = shard->statement,
        .phase = shard->phase,
        .started_at_ms = shard->started_at_ms,
        .progress = -1,
        .operators = steps,
        .operator_count = shard->operator_count,
        .sources = sources,
        .source_count = shard->source_count,
        .shard_of = shard->shard_of,
    };
}

static weir_job_metrics *whole_of(Jobs *jobs, const weir_job_metrics *shard) {
    for (size_t i = 0; i < jobs->count; i++)
        if (is_shard_of(shard, &jobs->items[i])) return &jobs->items[i];
    jobs->items[jobs->count] = new_whole(shard);
    return &jobs->items[jobs->count++];
}

Jobs jobs_take(weir_session *session, uint64_t after_id) {
    weir_metrics *snapshot = weir_metrics_take(session);
    Jobs jobs = {
        .snapshot = snapshot,
        .items = checked(calloc(snapshot->job_count + 1, sizeof *jobs.items)),
        .last_id = after_id,
    };
    for (size_t i = 0; i < snapshot->job_count; i++) {
        const weir_job_metrics *job = &snapshot->jobs[i];
        if (job->id <= after_id) continue;
        jobs.last_id = job->id;
        if (*job->shard_of) {
            add_shard(whole_of(&jobs, job), job);
        } else {
            jobs.items[jobs.count++] = *job;
        }
    }
    return jobs;
}

void jobs_free(Jobs *jobs) {
    for (size_t i = 0; i < jobs->count; i++) {
        if (!*jobs->items[i].shard_of) continue;
        free((void *)jobs->items[i].sources);
        free((void *)jobs->items[i].operators);
    }
    free(jobs->items);
    weir_metrics_free(jobs->snapshot);
}

static bool reads_standard_input(const weir_source_metrics *source) {
    return source->split_count == 1 && strcmp(source->splits[0].name, "/dev/stdin") == 0;
}

bool jobs_read_keyboard(const Jobs *jobs) {
    for (const weir_job_metrics *job = jobs->items; job < jobs->items + jobs->count; job++)
        for (size_t i = 0; i < job->source_count; i++)
            if (reads_standard_input(&job->sources[i])) return isatty(STDIN_FILENO);
    return false;
}
