#include "runtime/script.h"

#include "runtime/distributed/distributed.h"
#include "runtime/metrics/monitor.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

typedef struct JobThread JobThread;
struct JobThread {
    Job *job;
    Worker worker;
    pthread_t thread;
    bool joinable;
    sem_t under_way;  /* Posted once the job has started, or has failed to. */
    bool has_started; /* Which of the two. */
    _Atomic bool *any_failed;
    Error *first_error;
    _Atomic bool has_ended;
    JobThread *older; /* In the list of those that are yet to be joined. */
};

static void signal_started(void *argument) {
    JobThread *self = argument;
    self->has_started = true;
    sem_post(&self->under_way);
}

static void note_failure(JobThread *self, const Error *err) {
    const Job *job = self->worker.job;
    if (atomic_exchange(self->any_failed, true)) {
        report_warning(&job->host->reporter, "%s failed too: %s", job->title, err->message);
    } else {
        *self->first_error = *err;
    }
    host_stop(job->host);
}

static Status end_result(const JobThread *self, Error *err) {
    const Job *job = self->worker.job;
    ResultShape shape;
    if (!self->worker.started || !job_result_shape(job, &shape)) return OK;
    return job->host->show(job->host->context, RESULT_END, &shape, NULL, err);
}

static void *run_job(void *argument) {
    JobThread *self = argument;
    Error err;
    /* Each shard of a distributed job has a monitor of its own. */
    if (!self->job->layout) self->job->monitor = monitor_open(self->job);
    Status status = (self->worker.job->layout ? distributed_run : worker_run)(&self->worker, &err);
    /* A start that was waiting for a server when the user stopped it has not failed. */
    bool interrupted =
        status == ERR_TRANSIENT && !self->worker.started && self->worker.job->host->stopping;
    monitor_close(self->job->monitor, self->worker.finished,
                  status == OK || interrupted ? NULL : &err);
    self->job->monitor = NULL;
    if (status != OK && !interrupted) note_failure(self, &err);
    if (end_result(self, &err) != OK && status == OK) note_failure(self, &err);
    if (!self->worker.started) sem_post(&self->under_way);
    self->has_ended = true;
    return NULL;
}

static void join(JobThread *self) {
    if (!self->joinable) return;
    pthread_join(self->thread, NULL);
    sem_destroy(&self->under_way);
    self->joinable = false;
}

static void launch(JobThread *self) {
    sem_init(&self->under_way, 0, 0);
    errno = pthread_create(&self->thread, NULL, run_job, self);
    self->joinable = errno == 0;
    if (!self->joinable) {
        Error err;
        error_describe_errno(&err, "cannot start a thread for %s", self->worker.job->title);
        note_failure(self, &err);
        return;
    }
    while (sem_wait(&self->under_way) != 0) continue; /* A signal handler ran. */
}

static Status forget_finish(Arena *arena, const char *folder, Error *err) {
    CheckpointFiles files;
    TRY(job_folder_list(arena, folder, &files, err));
    if (!files.count || files.items[0].stage != STAGE_COMPLETE) return OK;
    Checkpoint newest;
    Status status =
        checkpoint_read(arena, job_folder_path(arena, folder, files.items[0]), &newest, err);
    if (status != OK || !newest.finished) return OK; /* Starting over needs no readable one. */
    return job_folder_advance(folder, &files.items[0], STAGE_ENDED, err);
}

/* Once one statement has started over, a restart must not skip the later ones as finished. */
static void start_rest_over(JobThread *rest, size_t count) {
    Arena arena = {0};
    Error err;
    for (size_t i = 0; i < count; i++) {
        const char *folder = rest[i].worker.job->folder;
        if (folder && forget_finish(&arena, folder, &err) != OK) note_failure(&rest[i], &err);
    }
    arena_free(&arena);
}

/* Waits for the jobs that write what `job` reads. Those that have ended leave the list too. */
static void join_feeders(JobThread **unjoined, const Job *job) {
    while (*unjoined) {
        JobThread *earlier = *unjoined;
        if (earlier->has_ended || job_feeds(earlier->worker.job, job)) join(earlier);
        if (earlier->joinable) {
            unjoined = &earlier->older;
        } else {
            *unjoined = earlier->older;
        }
    }
}

static void run_in_order(const Host *host, JobThread *threads, size_t count) {
    bool must_start_over = host->fresh;
    JobThread *unjoined = NULL;
    for (size_t i = 0; i < count; i++) {
        const Job *job = threads[i].worker.job;
        join_feeders(&unjoined, job);
        if (host->stopping) break;
        threads[i].older = unjoined;
        unjoined = &threads[i];
        launch(&threads[i]);
        if (must_start_over && job->folder && threads[i].has_started) {
            must_start_over = false;
            start_rest_over(&threads[i + 1], count - i - 1);
        }
        if (job->plan->shows_rows || job->plan->settings->dml_sync) join(&threads[i]);
    }
    for (size_t i = 0; i < count; i++) join(&threads[i]);
}

/* Once the whole script has ended, its next run is a new one. */
static Status retire_checkpoints(JobThread *threads, size_t count, Error *err) {
    for (size_t i = 0; i < count; i++)
        if (!threads[i].worker.finished) return OK;
    for (size_t i = 0; i < count; i++) {
        Worker *worker = &threads[i].worker;
        if (worker->job->folder)
            TRY(job_folder_advance(worker->job->folder, &worker->file, STAGE_ENDED, err));
    }
    for (size_t i = 0; i < count; i++) {
        const Worker *worker = &threads[i].worker;
        if (worker->job->folder) TRY(job_folder_keep_only(worker->job->folder, worker->file, err));
    }
    return OK;
}

static Status settle(Arena *arena, Host *host, JobList plans, Job **out, Error *err) {
    TRY(jobs_settle(arena, host, plans, out, err));
    if (!host->distributed) return OK;
    TRY(distributed_settle(arena, *out, plans.count, err));
    for (size_t i = 0; i < plans.count; i++)
        if ((*out)[i].layout) distributed_describe(&(*out)[i]);
    return OK;
}

Status script_check(Host *host, JobList plans, Error *err) {
    Arena arena = {0};
    Status status = host->distributed ? settle(&arena, host, plans, &(Job *){NULL}, err) : OK;
    arena_free(&arena);
    return status;
}

static Status run(Arena *arena, Host *host, JobList plans, Error *err) {
    Job *jobs = NULL;
    TRY(settle(arena, host, plans, &jobs, err));
    _Atomic bool any_failed = false;
    JobThread *threads = ARENA_ARRAY(arena, JobThread, plans.count);
    for (size_t i = 0; i < plans.count; i++) {
        if (jobs[i].folder) TRY(job_folder_lock(arena, jobs[i].folder, err));
        threads[i] = (JobThread){
            .worker = {.job = &jobs[i], .on_started = signal_started, .context = &threads[i]},
            .job = &jobs[i],
            .any_failed = &any_failed,
            .first_error = err,
        };
    }
    run_in_order(host, threads, plans.count);
    return any_failed ? err->status : retire_checkpoints(threads, plans.count, err);
}

Status script_run(Host *host, JobList plans, Error *err) {
    Arena arena = {0};
    Status status = run(&arena, host, plans, err);
    arena_free(&arena);
    return status;
}
