#include "runtime/coordinator.h"

#include "base/clock.h"
#include "runtime/metrics/monitor.h"
#include "runtime/savepoint.h"

#include <errno.h>

static const Job *job_of(const Coordinator *coordinator) {
    return coordinator->pipeline->job;
}

static void note_step(const Coordinator *coordinator, CheckpointStep step) {
    monitor_checkpoint(job_of(coordinator)->monitor, coordinator->barrier.number, step);
}

static void schedule(Coordinator *coordinator, int64_t now_ms) {
    int64_t interval_ms = job_of(coordinator)->barrier_interval_ms;
    if (!interval_ms || __builtin_add_overflow(now_ms, interval_ms, &coordinator->due_ms))
        coordinator->due_ms = INT64_MAX;
}

/* Moves a buffer's bytes into the checkpoint under way, and empties it. */
static Str keep(Coordinator *coordinator, Buffer *bytes) {
    Str kept = arena_str(&coordinator->arena, buffer_view(bytes));
    buffer_free(bytes);
    return kept;
}

static void offer_commit(const Pipeline *pipeline, Sink *sink) {
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        Source *source = pipeline->sources.items[i].source;
        if (source->publish_with) source->publish_with(source, sink);
    }
}

static Status prepare_sinks(Coordinator *coordinator, Error *err) {
    const Pipeline *pipeline = coordinator->pipeline;
    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        Sink *sink = pipeline->sinks.items[i].sink;
        if (pipeline->job->publishes) offer_commit(pipeline, sink);
        SavedTable table = saved_table_of(pipeline->sinks.items[i].node);
        Buffer bytes = {0};
        Status status =
            sink->prepare ? sink->prepare(sink, &coordinator->barrier, &bytes, err) : OK;
        table.saved = keep(coordinator, &bytes);
        TRY(status);
        LIST_PUSH(&coordinator->arena, &coordinator->checkpoint.sinks, table);
    }
    return OK;
}

static void snapshot_sources(Coordinator *coordinator) {
    const Pipeline *pipeline = coordinator->pipeline;
    for (size_t i = 0; i < pipeline->sources.count; i++) {
        const PipelineSource *source = &pipeline->sources.items[i];
        SavedTable table = saved_table_of(source->node);
        Buffer bytes = {0};
        source->source->snapshot(source->source, &bytes);
        table.saved = keep(coordinator, &bytes);
        if (source->event_time) event_time_save(source->event_time, &bytes);
        table.watermarks = keep(coordinator, &bytes);
        table.ended = source->ended || source->ended_before;
        LIST_PUSH(&coordinator->arena, &coordinator->checkpoint.sources, table);
    }
}

/* Whether the sources' positions, without this checkpoint, would lose rows. */
static bool has_state(const Coordinator *coordinator) {
    const Pipeline *pipeline = coordinator->pipeline;
    for (size_t i = 0; !coordinator->barrier.last && i < pipeline->sinks.count; i++)
        if (pipeline->sinks.items[i].sink->holds_rows) return true;
    return state_store_has_state(pipeline->state);
}

/* Step 1. At the start of a run the sinks have nothing to prepare. */
static Status freeze(Coordinator *coordinator, bool finished, Error *err) {
    Pipeline *pipeline = coordinator->pipeline;
    const Job *job = pipeline->job;
    TRY(pipeline_settle(pipeline, err));
    arena_reset(&coordinator->arena);
    coordinator->checkpoint = (Checkpoint){
        .barrier = coordinator->barrier,
        .time_ms = clock_wall_ms(),
        .statement = job->title,
        .statement_hash = job->statement_hash,
        .savepoint = coordinator->savepoint,
        .finished = finished,
        .exactly_once = job->exactly_once,
        .decided = pipeline->deciding_sink,
    };
    pipeline->context.has_state = !finished && has_state(coordinator);
    if (coordinator->barrier.number) TRY(prepare_sinks(coordinator, err));
    if (job->publishes) snapshot_sources(coordinator);
    if (job->folder)
        coordinator->snapshot = state_snapshot_take(pipeline->state, SNAPSHOT_INCREMENTAL);
    return OK;
}

/* Step 2. Deleting comes first: it is slow too, and the checkpoint before stays as a spare. */
static Status store(Coordinator *coordinator, Error *err) {
    const char *folder = job_of(coordinator)->folder;
    bool begins_run = coordinator->barrier.number == 0;
    if (!begins_run) TRY(job_folder_keep_only(folder, coordinator->file, err));
    Buffer manifest = {0};
    Status status = state_snapshot_write(
        coordinator->snapshot, folder, job_folder_state_name(&coordinator->arena), &manifest, err);
    coordinator->checkpoint.manifest = keep(coordinator, &manifest);
    TRY(status);
    bool awaits_decision = coordinator->checkpoint.decided && !begins_run;
    return job_folder_write(folder, &coordinator->checkpoint,
                            awaits_decision ? STAGE_PREPARED : STAGE_COMPLETE,
                            &coordinator->new_file, err);
}

static void *store_in_background(void *argument) {
    Coordinator *coordinator = argument;
    Error *failure = &coordinator->failure;
    failure->status = store(coordinator, failure);
    atomic_store(&coordinator->written, true);
    eventfd_write(coordinator->pipeline->context.wake_fd, 1);
    return NULL;
}

static void release_snapshot(Coordinator *coordinator, bool stored) {
    if (coordinator->snapshot) state_snapshot_release(coordinator->snapshot, stored);
    coordinator->snapshot = NULL;
}

static Status explain_store_failure(const Coordinator *coordinator, Error *err) {
    error_context(err, "checkpoint %lld failed", (long long)coordinator->barrier.number);
    error_hint(err, "nothing is lost: once %s can be written, run the job again",
               job_of(coordinator)->folder);
    return err->status;
}

static Status commit_others(const Coordinator *coordinator, bool carrying_positions, Error *err) {
    const Pipeline *pipeline = coordinator->pipeline;
    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        Sink *sink = pipeline->sinks.items[i].sink;
        if (sink->commit && sink != pipeline->deciding_sink &&
            sink->carries_positions == carrying_positions)
            TRY(sink->commit(sink, &coordinator->barrier, err));
    }
    return OK;
}

/* Step 3. */
static Status decide(Coordinator *coordinator, Error *err) {
    Sink *deciding = coordinator->pipeline->deciding_sink;
    note_step(coordinator, CHECKPOINT_COMMITTING);
    return deciding ? deciding->commit(deciding, &coordinator->barrier, err) : OK;
}

/* Steps 4 and 5. */
static Status conclude(Coordinator *coordinator, Error *err) {
    const Pipeline *pipeline = coordinator->pipeline;
    const Job *job = pipeline->job;
    const Barrier *barrier = &coordinator->barrier;
    coordinator->file = coordinator->new_file;
    if (job->folder && pipeline->deciding_sink)
        TRY(job_folder_advance(job->folder, &coordinator->file, STAGE_COMPLETE, err));
    TRY(commit_others(coordinator, false, err));
    TRY(commit_others(coordinator, true, err));
    note_step(coordinator, CHECKPOINT_DONE);
    for (size_t i = 0; i < coordinator->checkpoint.sources.count; i++) {
        Source *source = pipeline->sources.items[i].source;
        Str position = coordinator->checkpoint.sources.items[i].saved;
        if (source->publish) TRY(source->publish(source, position, barrier->last, err));
    }
    if (barrier->savepoint)
        savepoint_serve(job->folder, &coordinator->checkpoint, job->plan->settings->savepoint_dir);
    return OK;
}

Status coordinator_decide(Coordinator *coordinator, Error *err) {
    if (!coordinator || !coordinator->is_writing) return OK;
    pthread_join(coordinator->writer, NULL);
    coordinator->is_writing = false;
    if (coordinator->failure.status != OK) *err = coordinator->failure;
    Status status = coordinator->failure.status == OK ? decide(coordinator, err)
                                                      : explain_store_failure(coordinator, err);
    coordinator->under_way = status == OK; /* What has failed must never be concluded. */
    return status;
}

static Status complete(Coordinator *coordinator, Error *err) {
    if (!coordinator->under_way) return OK;
    Status status = coordinator_decide(coordinator, err);
    coordinator->under_way = false;
    release_snapshot(coordinator, coordinator->failure.status == OK);
    TRY(status);
    TRY(conclude(coordinator, err));
    int64_t rested_ms =
        clock_steady_ms() + job_of(coordinator)->plan->settings->checkpoint_pause_ms;
    coordinator->due_ms = MAX(coordinator->due_ms, rested_ms);
    return OK;
}

static Status begin(Coordinator *coordinator, BarrierReason reason, Error *err) {
    coordinator->barrier.number++;
    coordinator->barrier.last = reason == BARRIER_STOP || reason == BARRIER_FINISH;
    coordinator->barrier.savepoint = reason == BARRIER_SAVEPOINT;
    schedule(coordinator, clock_steady_ms());
    note_step(coordinator, CHECKPOINT_FREEZING);
    TRY(freeze(coordinator, reason == BARRIER_FINISH, err));
    note_step(coordinator, CHECKPOINT_WRITING);
    if (!job_of(coordinator)->folder) {
        TRY(decide(coordinator, err));
        return conclude(coordinator, err);
    }
    atomic_store(&coordinator->written, false);
    errno = pthread_create(&coordinator->writer, NULL, store_in_background, coordinator);
    if (errno) return error_system(err, "cannot start a thread for the checkpoint");
    coordinator->under_way = coordinator->is_writing = true;
    coordinator->pipeline->coordinator = coordinator;
    return OK;
}

void coordinator_resume(Coordinator *coordinator, Pipeline *pipeline, const Checkpoint *from,
                        CheckpointFile file) {
    *coordinator = (Coordinator){
        .pipeline = pipeline,
        .barrier = from->barrier,
        .savepoint = from->savepoint,
        .file = file,
    };
    schedule(coordinator, clock_steady_ms());
}

Status coordinator_begin_run(Coordinator *coordinator, Pipeline *pipeline, const char *savepoint,
                             Error *err) {
    *coordinator = (Coordinator){.pipeline = pipeline, .savepoint = savepoint};
    run_id_make(coordinator->barrier.run_id);
    schedule(coordinator, clock_steady_ms());
    const char *folder = pipeline->job->folder;
    if (!folder) return OK;
    TRY(freeze(coordinator, false, err));
    Status status = store(coordinator, err);
    release_snapshot(coordinator, status == OK);
    if (status != OK) return explain_store_failure(coordinator, err);
    coordinator->file = coordinator->new_file;
    /* A checkpoint of an earlier run must never serve as this one's spare. */
    return job_folder_keep_only(folder, coordinator->file, err);
}

static Status relieve_sinks(Coordinator *coordinator, int64_t now_ms, Error *err) {
    const Pipeline *pipeline = coordinator->pipeline;
    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        const Sink *sink = pipeline->sinks.items[i].sink;
        if (!sink->wants_barrier) continue;
        TRY(complete(coordinator, err));
        coordinator->due_ms = now_ms;
    }
    return OK;
}

Status coordinator_tick(Coordinator *coordinator, int64_t now_ms, bool look_for_requests,
                        Error *err) {
    TRY(relieve_sinks(coordinator, now_ms, err));
    if (coordinator->under_way)
        return atomic_load(&coordinator->written) ? complete(coordinator, err) : OK;
    const char *folder = job_of(coordinator)->folder;
    if (look_for_requests && folder && savepoint_is_requested(folder))
        return begin(coordinator, BARRIER_SAVEPOINT, err);
    return now_ms >= coordinator->due_ms ? begin(coordinator, BARRIER_PERIODIC, err) : OK;
}

Status coordinator_checkpoint(Coordinator *coordinator, BarrierReason reason, Error *err) {
    TRY(complete(coordinator, err));
    TRY(begin(coordinator, reason, err));
    return complete(coordinator, err);
}

void coordinator_close(Coordinator *coordinator) {
    if (coordinator->is_writing) pthread_join(coordinator->writer, NULL);
    release_snapshot(coordinator, false);
    arena_free(&coordinator->arena);
}
