#include "runtime/worker.h"

#include "base/clock.h"
#include "base/zone.h"
#include "plan/changelog.h"
#include "runtime/coordinator.h"
#include "runtime/flow.h"
#include "runtime/metrics/monitor.h"
#include "runtime/recovery.h"
#include "runtime/savepoint.h"

#include <inttypes.h>
#include <poll.h>

enum { CHORES_INTERVAL_MS = 200, FIRST_BACKOFF_MS = 500, LONGEST_BACKOFF_MS = 30000 };

/* One opening of the job, from a starting point to an end, a stop or a failure. */
typedef struct {
    Worker *worker;
    Arena arena;
    Pipeline pipeline;
    Coordinator coordinator;
    Recovery recovery;
    const Error *newest_is_damaged;
    bool state_is_damaged;
    bool rehearsed; /* It ended only so that the next can restore it. */
} Attempt;

static void sleep_until(const Host *host, int wake_fd, int64_t until_ms) {
    struct pollfd events[] = {{host->stop_fd, POLLIN, 0}, {wake_fd, POLLIN, 0}};
    int64_t left_ms = until_ms - clock_steady_ms();
    if (poll(events, COUNT_OF(events), (int)MAX(left_ms, 0)) > 0 && events[1].revents)
        eventfd_read(wake_fd, &(eventfd_t){0});
}

static void say_start(const Attempt *attempt) {
    const Job *job = attempt->worker->job;
    const Settings *settings = job->plan->settings;
    const Reporter *reporter = &job->host->reporter;
    const StartingPoint *from = &attempt->recovery.from;
    if (attempt->worker->started && settings->rehearse_restore) return;
    if (from->is_savepoint) {
        report_note(reporter, "%s: starting from the savepoint %s", job->title, from->folder);
    } else if (from->checkpoint && from->checkpoint->finished) {
        report_note(reporter,
                    "%s: finished in an earlier run, so not run again; --fresh repeats it",
                    job->title);
    } else if (from->checkpoint) {
        report_note(reporter,
                    "%s: resuming from checkpoint %" PRId64 " in %s, taken %" PRId64
                    " s ago; --fresh starts over",
                    job->title, from->checkpoint->barrier.number, job->folder,
                    (clock_wall_ms() - from->checkpoint->time_ms) / 1000);
    } else if (job->folder) {
        report_note(reporter, "%s: starting %s; checkpoints go to %s every %g s", job->title,
                    job->host->fresh ? "over" : "with no earlier checkpoint", job->folder,
                    (double)job->barrier_interval_ms / 1000);
    }
    if (job->plan->reads_zone && !settings->zone_name && !attempt->worker->started)
        report_note(
            reporter,
            "%s: using this machine's time zone, %s; SET 'table.local-time-zone' chooses one",
            job->title, zone_name(settings->rules.zone));
}

/* To resume would write again all that the distributed job has written. */
static Status check_not_moved(const Job *job, const StartingPoint *from, Error *err) {
    if (!job->folder || !job_folder_has_moved(job->folder)) return OK;
    if (!from->checkpoint || from->is_savepoint)
        return job_folder_set_moved(job->folder, false, err);
    error_describe(err, ERR_IO, job->plan->span,
                   "this job has gone on with --distributed since its checkpoint in %s",
                   job->folder);
    error_hint(err, "run it with --distributed; or go back to that checkpoint after `weir state "
                    "delete`; or start over with --fresh");
    return ERR_IO;
}

static Status choose_start(Attempt *attempt, Error *err) {
    const Job *job = attempt->worker->job;
    Sink *deciding = attempt->pipeline.deciding_sink;
    Barrier committed = {0};
    if (deciding) TRY(deciding->recover(deciding, &committed, err));
    RecoveryQuestion question = {
        .job = job,
        .committed = deciding ? &committed : NULL,
        .again = attempt->worker->started,
        .newest_is_damaged = attempt->newest_is_damaged,
    };
    TRY(recovery_choose(&attempt->arena, &question, &attempt->recovery, err));
    const Checkpoint *from = attempt->recovery.from.checkpoint;
    /* Another statement in the place of one that finished has yet to run. */
    if (from && from->finished && from->statement_hash != job->statement_hash)
        attempt->recovery = (Recovery){0};
    return check_not_moved(job, &attempt->recovery.from, err);
}

static Status start(Attempt *attempt, Error *err) {
    Pipeline *pipeline = &attempt->pipeline;
    const StartingPoint *from = &attempt->recovery.from;
    TRY(pipeline_open_sinks(pipeline, attempt->worker->job, err));
    TRY(choose_start(attempt, err));
    Status status = pipeline_restore_state(pipeline, from, err);
    attempt->state_is_damaged = status == ERR_DATA && !from->is_savepoint;
    TRY(status);
    say_start(attempt);
    TRY(pipeline_open_rest(pipeline, from, err));
    if (from->is_savepoint) {
        TRY(recovery_follow_savepoint(pipeline, from, err));
        TRY(coordinator_begin_run(&attempt->coordinator, pipeline,
                                  savepoint_id(&attempt->arena, from->checkpoint), err));
    } else if (from->checkpoint) {
        coordinator_resume(&attempt->coordinator, pipeline, from->checkpoint,
                           attempt->recovery.file);
    } else {
        TRY(coordinator_begin_run(&attempt->coordinator, pipeline, "", err));
    }
    return pipeline_start(pipeline, &attempt->coordinator.barrier, err);
}

static Status stop(Attempt *attempt, Error *err) {
    const Job *job = attempt->worker->job;
    TRY(coordinator_checkpoint(&attempt->coordinator, BARRIER_STOP, err));
    if (job->folder) {
        report_note(&job->host->reporter, "%s: stopped on checkpoint %" PRId64, job->title,
                    attempt->coordinator.barrier.number);
    } else if (job->bounded || attempt->pipeline.context.has_state) {
        report_warning(&job->host->reporter, "%s: stopped %s, and keeps no checkpoint", job->title,
                       job->bounded ? "before the end of its input"
                                    : "with rows still in its state");
    }
    return OK;
}

static Status finish(Attempt *attempt, Error *err) {
    TRY(coordinator_checkpoint(&attempt->coordinator, BARRIER_FINISH, err));
    attempt->worker->finished = true;
    return OK;
}

static bool has_finished_before(const Attempt *attempt) {
    for (size_t i = 0; i < attempt->pipeline.sources.count; i++)
        if (!attempt->pipeline.sources.items[i].ended_before) return false;
    return true;
}

static Status work(Attempt *attempt, Error *err) {
    /* Operators that saw the end once must not see it again: some answer it with rows. */
    if (has_finished_before(attempt)) return finish(attempt, err);
    const Job *job = attempt->worker->job;
    Coordinator *coordinator = &attempt->coordinator;
    int64_t chores_at_ms = 0;
    while (!atomic_load_explicit(&job->host->stopping, memory_order_relaxed)) {
        int64_t now_ms = clock_steady_ms();
        Turn turn;
        TRY(flow_turn(&attempt->pipeline, now_ms, &turn, err));
        if (turn.ended) return finish(attempt, err);
        attempt->rehearsed =
            turn.moved_rows && job->folder && job->plan->settings->rehearse_restore;
        if (attempt->rehearsed) return coordinator_checkpoint(coordinator, BARRIER_PERIODIC, err);
        bool chores = now_ms >= chores_at_ms;
        if (chores) chores_at_ms = now_ms + CHORES_INTERVAL_MS;
        if (chores || !turn.busy) TRY(flow_flush(&attempt->pipeline, err));
        TRY(coordinator_tick(coordinator, now_ms, chores, err));
        int64_t watch_at_ms = monitor_tick(job->monitor, now_ms, chores || !turn.busy);
        if (turn.busy) continue;
        int64_t wake_at_ms = MIN(MIN(turn.wake_at_ms, chores_at_ms), watch_at_ms);
        if (!coordinator->under_way) wake_at_ms = MIN(wake_at_ms, coordinator->due_ms);
        sleep_until(job->host, attempt->pipeline.context.wake_fd, wake_at_ms);
    }
    return stop(attempt, err);
}

static Status run_attempt(Attempt *attempt, Error *err) {
    Worker *worker = attempt->worker;
    Status status = start(attempt, err);
    if (status == OK) {
        monitor_attach(worker->job->monitor, &attempt->pipeline);
        if (!worker->started) worker->on_started(worker->context);
        worker->started = true;
        int64_t first_sequence = attempt->coordinator.file.sequence;
        status = work(attempt, err);
        worker->file = attempt->coordinator.file;
        if (worker->file.sequence != first_sequence) worker->failures_in_a_row = 0;
    }
    monitor_detach(worker->job->monitor);
    coordinator_close(&attempt->coordinator);
    pipeline_close(&attempt->pipeline);
    arena_free(&attempt->arena);
    return status;
}

/* Waits out a passing fault. A job that never started, or has nothing to go back to, fails. */
static Status back_off(Worker *worker, Error *err) {
    const Job *job = worker->job;
    int64_t limit = job->plan->settings->restart_attempts;
    if (!worker->started || !job->folder || (limit >= 0 && worker->failures_in_a_row >= limit))
        return err->status;
    int64_t delay_ms = (int64_t)FIRST_BACKOFF_MS << MIN(worker->failures_in_a_row, 16);
    delay_ms = MIN(delay_ms, LONGEST_BACKOFF_MS);
    worker->failures_in_a_row++;
    monitor_note_restart(job->monitor, err);
    if (!job->host->stopping)
        report_warning(&job->host->reporter,
                       "%s: %s; trying again from the last checkpoint in %g s", job->title,
                       err->message, (double)delay_ms / 1000);
    for (int64_t until_ms = clock_steady_ms() + delay_ms;
         !job->host->stopping && clock_steady_ms() < until_ms;)
        sleep_until(job->host, -1, until_ms);
    return OK;
}

void worker_warn_of_growth(const Job *job) {
    for (size_t i = 0; i < job->plan->nodes.count; i++) {
        const PlanNode *node = job->plan->nodes.items[i];
        if (!plan_state_only_grows(node)) continue;
        const Script *script = node->span.script;
        const char *outlook = node->outgrows_ttl
                                  ? "can grow without limit, even with 'table.exec.state.ttl'"
                                  : "can only grow; SET 'table.exec.state.ttl' = '1 d' frees what "
                                    "has not changed for that long";
        const char *before_fix = node->outgrows_ttl ? "; " : ", or ";
        report_warning(monitor_reporter(job), "%s:%zu: %s for ever, so its state %s%s%s",
                       script ? script->name : job->title,
                       script ? script_line_of(script, node->span.start) : 0, node->growth, outlook,
                       node->growth_fix ? before_fix : "",
                       node->growth_fix ? node->growth_fix : "");
    }
}

Status worker_run(Worker *worker, Error *err) {
    const Job *job = worker->job;
    worker_warn_of_growth(job);
    Error damage = {0};
    for (;;) {
        Attempt attempt = {.worker = worker, .newest_is_damaged = damage.status ? &damage : NULL};
        Status status = run_attempt(&attempt, err);
        bool try_spare = attempt.state_is_damaged && !damage.status;
        damage = try_spare ? *err : (Error){0};
        if (try_spare || (status == OK && attempt.rehearsed)) continue;
        if (status != ERR_TRANSIENT) return status;
        TRY(back_off(worker, err));
        if (!job->host->stopping) continue;
        report_warning(&job->host->reporter,
                       "%s: %s; stopped without a new checkpoint, so the next start resumes from "
                       "the last one",
                       job->title, err->message);
        return OK;
    }
}
