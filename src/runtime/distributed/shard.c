#include "runtime/distributed/shard.h"

#include "base/clock.h"
#include "runtime/distributed/tenure.h"
#include "runtime/flow.h"
#include "runtime/metrics/monitor.h"

#include <poll.h>

enum {
    CHORES_INTERVAL_MS = 100,
    /* For changes that nobody waits for, such as expired state. Without any, nothing is sent. */
    QUIET_INTERVAL_MS = 10000,
    FIRST_BACKOFF_MS = 250,
    LONGEST_BACKOFF_MS = 8000,
};

/* When a shard commits, on the steady clock. */
typedef struct {
    int64_t earliest_ms, latest_ms;
    bool has_news;
} Pace;

/* A source of which the shard has no partition holds no watermark back. Nothing can be waiting
 * there, so unlike any other idle input it calls for no vouching. */
static Status follow_idleness(Tenure *tenure, Error *err) {
    bool has_idle_input = inbox_has_idle_input(tenure->inbox);
    for (size_t i = 0; i < tenure->pipeline.sources.count; i++) {
        const PipelineSource *source = &tenure->pipeline.sources.items[i];
        if (source->ended || source->node->kind != &PLAN_SCAN) continue;
        bool vacant = !source->source->splits.count;
        if (vacant || !source->event_time) TRY(operator_idle(source->head, 0, vacant, err));
        has_idle_input |= !vacant && source->head->idle;
    }
    for (size_t i = 0; i < tenure->link.site->layout->stages.shuffles.count; i++)
        outbox_vouch(tenure->outbox, i,
                     has_idle_input ? inbox_heard(tenure->inbox, i) : WATERMARK_END);
    return OK;
}

/* Rows wait while a shard commits, so it never spends more than half its time on that. */
static Status commit_if_due(Tenure *tenure, Pace *pace, Error *err) {
    int64_t began_ms = clock_steady_ms();
    if (began_ms < pace->earliest_ms) return OK;
    pace->has_news = pace->has_news || tenure_has_output(tenure) || outbox_has_news(tenure->outbox);
    if (!pace->has_news && began_ms < pace->latest_ms) return OK;
    TRY(coordinator_checkpoint(&tenure->coordinator, BARRIER_PERIODIC, err));
    int64_t interval_ms = tenure->job.barrier_interval_ms;
    int64_t spent_ms = clock_steady_ms() - began_ms;
    int64_t earliest_ms = began_ms + MAX(interval_ms, 2 * spent_ms);
    /* One more round follows the last news, for offsets that the sources have yet to publish. */
    *pace = (Pace){earliest_ms, earliest_ms + (pace->has_news ? interval_ms : QUIET_INTERVAL_MS),
                   false};
    return OK;
}

static void sleep_until(int wake_fd, int64_t until_ms) {
    int64_t left_ms = until_ms - clock_steady_ms();
    if (poll(&(struct pollfd){wake_fd, POLLIN, 0}, 1, (int)MAX(left_ms, 0)) > 0)
        eventfd_read(wake_fd, &(eventfd_t){0});
}

/* In any shard but the first they get no rows, so they must hold no watermark back either. */
static Status end_undivided(Tenure *tenure, Error *err) {
    const bool *undivided = tenure->link.site->layout->stages.undivided;
    for (size_t i = 0; tenure->shard->index && i < tenure->job.plan->nodes.count; i++)
        for (size_t k = 0; undivided[i] && k < tenure->job.plan->nodes.items[i]->input_count; k++)
            TRY(operator_end(tenure->pipeline.operators[i], k, err));
    return OK;
}

static Status work(Tenure *tenure, Error *err) {
    Pipeline *pipeline = &tenure->pipeline;
    Coordinator *coordinator = &tenure->coordinator;
    /* Operators that saw the end once must not see it again: some answer it with rows. */
    if (tenure->had_finished) return coordinator_checkpoint(coordinator, BARRIER_FINISH, err);
    TRY(end_undivided(tenure, err));
    TRY(inbox_start(tenure->inbox, err));
    /* The first commit pins the positions that the sources have just resolved. */
    TRY(coordinator_checkpoint(coordinator, BARRIER_PERIODIC, err));
    report_note(&tenure->job.host->reporter, "%s is running", tenure->job.title);
    Pace pace = {0};
    for (int64_t chores_at_ms = 0; !tenure->shard->halted;) {
        int64_t now_ms = clock_steady_ms();
        Turn turn;
        bool received;
        TRY(flow_turn(pipeline, now_ms, &turn, err));
        TRY(follow_idleness(tenure, err));
        TRY(inbox_turn(tenure->inbox, now_ms + tenure->job.barrier_interval_ms, &received, err));
        TRY(follow_idleness(tenure, err));
        if (turn.ended && inbox_has_ended(tenure->inbox))
            return coordinator_checkpoint(coordinator, BARRIER_FINISH, err);
        tenure->rehearsed = tenure->job.plan->settings->rehearse_restore &&
                            (turn.moved_rows || inbox_has_taken_rows(tenure->inbox));
        if (tenure->rehearsed) return coordinator_checkpoint(coordinator, BARRIER_PERIODIC, err);
        bool busy = turn.busy || received;
        pace.has_news |= busy;
        bool flushes = !busy || now_ms >= chores_at_ms;
        if (flushes) {
            chores_at_ms = now_ms + CHORES_INTERVAL_MS;
            TRY(flow_flush(pipeline, err));
            TRY(producer_check(&tenure->link.outlet.producer, err));
        }
        TRY(commit_if_due(tenure, &pace, err));
        int64_t watch_at_ms = monitor_tick(tenure->job.monitor, now_ms, flushes);
        int64_t wake_at_ms = MIN(MIN(turn.wake_at_ms, chores_at_ms), watch_at_ms);
        if (pace.earliest_ms > now_ms) wake_at_ms = MIN(wake_at_ms, pace.earliest_ms);
        if (!busy) sleep_until(pipeline->context.wake_fd, wake_at_ms);
    }
    return tenure->shard->revoked ? OK : coordinator_checkpoint(coordinator, BARRIER_STOP, err);
}

/* A producer that has been fenced fails in many ways, and a new one mends them all. */
static Status explain(const Tenure *tenure, Error *err) {
    if (!tenure->link.outlet.producer.client.handle ||
        (err->status != ERR_IO && err->status != ERR_TRANSIENT))
        return err->status;
    Status status = transactions_explain(&tenure->link.outlet.transactions, err);
    return client_was_denied(err) ? ERR_IO : status;
}

/* *again: it is to be taken over anew, although nothing is at fault. */
static Status hold_shard(HeldShard *shard, const Job *job, int64_t *failures_in_a_row, bool *again,
                         Error *err) {
    Tenure *tenure = NEW(Tenure);
    Status status = tenure_open(tenure, shard, job, err);
    if (status == OK) {
        monitor_attach(job->monitor, &tenure->pipeline);
        status = work(tenure, err);
    }
    monitor_detach(job->monitor);
    if (status != OK) status = explain(tenure, err);
    if (tenure->commits > 1) *failures_in_a_row = 0;
    bool outdated = tenure->link.outlet.transactions.outdated;
    if (outdated && !shard->halted)
        report_note(&job->host->reporter,
                    "%s goes back to its last commit, as the group has changed", job->title);
    *again = outdated || (status == OK && tenure->rehearsed);
    tenure_close(tenure);
    free(tenure);
    return status;
}

static Status run(HeldShard *shard, const Job *job, Error *err) {
    int64_t limit = job->plan->settings->restart_attempts;
    for (int64_t failures = 0; !shard->halted;) {
        bool again;
        Status status = hold_shard(shard, job, &failures, &again, err);
        if (shard->revoked || (status == ERR_TRANSIENT && shard->halted)) break;
        if (again) continue;
        if (status != ERR_TRANSIENT || (limit >= 0 && failures >= limit)) return status;
        monitor_note_restart(job->monitor, err);
        int64_t delay_ms = MIN((int64_t)FIRST_BACKOFF_MS << MIN(failures, 16), LONGEST_BACKOFF_MS);
        failures++;
        report_warning(&job->host->reporter, "%s: %s; trying again from its last commit in %g s",
                       job->title, err->message, (double)delay_ms / 1000);
        for (int64_t until_ms = clock_steady_ms() + delay_ms;
             !shard->halted && clock_steady_ms() < until_ms;)
            sleep_until(-1, MIN(until_ms, clock_steady_ms() + CHORES_INTERVAL_MS));
    }
    return OK;
}

void *shard_run(void *argument) {
    HeldShard *shard = argument;
    Arena arena = {0};
    Job job = *shard->site->job;
    job.title = arena_printf(&arena, "%s shard %zu", job.title, shard->index);
    job.monitor = monitor_open(&job);
    Error *outcome = &shard->outcome;
    outcome->status = run(shard, &job, outcome);
    monitor_close(job.monitor, !shard->halted, outcome->status ? outcome : NULL);
    arena_free(&arena);
    shard->done = true;
    return NULL;
}
