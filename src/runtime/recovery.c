#include "runtime/recovery.h"

#include "runtime/savepoint.h"

#include <inttypes.h>
#include <sys/stat.h>

typedef struct {
    Arena *arena;
    const RecoveryQuestion *question;
    const Job *job;
    CheckpointFiles files;
    const Barrier *marker; /* NULL if no sink knows of a commit. */
    bool overruled;        /* The user has accepted that output may repeat. */
} Chooser;

static Status read_file(const Chooser *chooser, CheckpointFile file, Recovery *out, Error *err) {
    Checkpoint *checkpoint = ARENA_NEW(chooser->arena, Checkpoint);
    const char *folder = chooser->job->folder;
    TRY(checkpoint_read(chooser->arena, job_folder_path(chooser->arena, folder, file), checkpoint,
                        err));
    *out = (Recovery){.from = {.checkpoint = checkpoint, .folder = folder}, .file = file};
    return OK;
}

static bool marker_names(const Chooser *chooser, const Checkpoint *checkpoint) {
    return chooser->marker && barrier_equal(chooser->marker, &checkpoint->barrier);
}

static Status refuse_damage(const Chooser *chooser, Error *err) {
    if (err->status != ERR_DATA) return err->status;
    error_hint(err,
               "%sput the folder back from a backup, start from a savepoint with "
               "'execution.state-recovery.path', or start over with --fresh",
               chooser->job->exactly_once
                   ? "an earlier checkpoint would write exactly-once output twice; "
                   : "");
    return ERR_DATA;
}

/* A prepared checkpoint counts if, and only if, the deciding sink committed it. */
static Status settle_prepared(const Chooser *chooser, CheckpointFile file, Recovery *out,
                              Error *err) {
    if (!chooser->question->committed) return OK;
    if (!chooser->marker && !chooser->overruled) {
        error_describe(err, ERR_IO, chooser->job->plan->span,
                       "the job stopped in the middle of a commit, and its sink's marker is gone, "
                       "so it is unknown whether those rows were written");
        error_hint(err, "markers expire with 'offsets.retention.minutes' and go with their topic; "
                        "--accept-state-loss resumes from the checkpoint before, and may write the "
                        "rows between the two again");
        return ERR_IO;
    }
    Recovery prepared;
    Status status = read_file(chooser, file, &prepared, err);
    /* If a damaged one was committed, the marker will not match the one before, which stops us. */
    if (status != OK) return status == ERR_DATA ? OK : status;
    if (!marker_names(chooser, prepared.from.checkpoint)) return OK;
    *out = prepared;
    return job_folder_advance(chooser->job->folder, &out->file, STAGE_COMPLETE, err);
}

static Status read_spare(const Chooser *chooser, size_t damaged, Recovery *out, Error *err) {
    Error spare_error;
    if (err->status != ERR_DATA || damaged + 1 == chooser->files.count ||
        chooser->files.items[damaged + 1].stage != STAGE_COMPLETE ||
        read_file(chooser, chooser->files.items[damaged + 1], out, &spare_error) != OK)
        return refuse_damage(chooser, err);
    if ((chooser->job->exactly_once || out->from.checkpoint->exactly_once) && !chooser->overruled)
        return refuse_damage(chooser, err);
    report_warning(
        &chooser->job->host->reporter,
        "%s; going back to the one before, so the rows between the two are written again",
        err->message);
    return OK;
}

/* The newest checkpoint that counts, whether or not its script has ended. */
static Status find_newest(const Chooser *chooser, Recovery *out, Error *err) {
    for (size_t i = 0; i < chooser->files.count; i++) {
        CheckpointFile file = chooser->files.items[i];
        if (file.stage == STAGE_PREPARED) {
            TRY(settle_prepared(chooser, file, out, err));
            if (out->from.checkpoint) return OK;
        } else if (chooser->question->newest_is_damaged) {
            *err = *chooser->question->newest_is_damaged;
            return read_spare(chooser, i, out, err);
        } else {
            return read_file(chooser, file, out, err) == OK ? OK : read_spare(chooser, i, out, err);
        }
    }
    if (!chooser->files.count) return OK;
    error_describe(err, ERR_DATA, NO_SPAN, "%s has lost its last complete checkpoint",
                   chooser->job->folder);
    return refuse_damage(chooser, err);
}

/* Refuses to go on from a point that the exactly-once output has already passed. */
static Status check_marker(const Chooser *chooser, const Checkpoint *from, Error *err) {
    const Barrier *committed = chooser->marker;
    if (!committed || chooser->overruled) return OK;
    if (from) {
        bool same_run = strcmp(committed->run_id, from->barrier.run_id) == 0;
        /* A run's first checkpoint is written before its first marker. */
        bool precedes_marker = !same_run && from->barrier.number == 0;
        if (marker_names(chooser, from) || precedes_marker || !from->decided) return OK;
    }
    error_describe(err, ERR_IO, chooser->job->plan->span,
                   "the exactly-once sink has committed checkpoint %" PRId64
                   " of run %.8s, but the job would start from %s, so rows would be written twice",
                   committed->number, committed->run_id,
                   from ? arena_printf(chooser->arena, "checkpoint %" PRId64 " of run %.8s",
                                       from->barrier.number, from->barrier.run_id)
                        : "no checkpoint");
    error_hint(err, "run it with the folder that holds that checkpoint; if another job wrote it, "
                    "give each its own 'sink.transactional-id-prefix'; or go on all the same with "
                    "--accept-state-loss, or --fresh");
    return ERR_IO;
}

static Status read_savepoint(const Chooser *chooser, const char *path, Recovery *out, Error *err) {
    Checkpoint *savepoint = ARENA_NEW(chooser->arena, Checkpoint);
    *out = (Recovery){.from = {.checkpoint = savepoint, .is_savepoint = true}};
    return savepoint_read(chooser->arena, path, savepoint, &out->from.folder, err);
}

/* The setting stays in the script after it has been used, so a run that began from this savepoint
 * resumes from its own checkpoints. */
static Status choose_with_savepoint(const Chooser *chooser, const char *path, Recovery *out,
                                    Error *err) {
    Recovery own = {0};
    Error own_error;
    Status own_status = find_newest(chooser, &own, &own_error);
    const Checkpoint *newest =
        own_status == OK && own.file.stage != STAGE_ENDED ? own.from.checkpoint : NULL;
    Status status = read_savepoint(chooser, path, out, err);
    bool used = newest && *newest->savepoint &&
                (status != OK || strcmp(newest->savepoint,
                                        savepoint_id(chooser->arena, out->from.checkpoint)) == 0);
    if (used) {
        *out = own;
    } else {
        TRY(status);
        if (own_status != OK)
            report_warning(&chooser->job->host->reporter, "%s", own_error.message);
    }
    return check_marker(chooser, out->from.checkpoint, err);
}

Status recovery_choose(Arena *arena, const RecoveryQuestion *question, Recovery *out, Error *err) {
    const Job *job = question->job;
    bool fresh = job->host->fresh && !question->again;
    bool has_marker = job->folder && question->committed && question->committed->run_id[0];
    Chooser chooser = {
        .arena = arena,
        .question = question,
        .job = job,
        .marker = has_marker ? question->committed : NULL,
        .overruled = fresh || (job->host->accept_state_loss && !question->again),
    };
    *out = (Recovery){0};
    if (job->folder && !fresh) TRY(job_folder_list(arena, job->folder, &chooser.files, err));
    const char *savepoint = job->plan->settings->recovery_path;
    if (savepoint && !question->again && !job->plan->is_description)
        return choose_with_savepoint(&chooser, savepoint, out, err);
    TRY(find_newest(&chooser, out, err));
    TRY(check_marker(&chooser, out->from.checkpoint, err));
    if (out->file.stage == STAGE_ENDED) *out = (Recovery){0};
    return OK;
}

static bool is_same_folder(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A savepoint is written after its commit, and a job that still runs makes its own. */
static bool may_await_commit(const Job *job, const char *folder) {
    if (job->folder && is_same_folder(job->folder, folder)) return true;
    return job_folder_has_lock(folder) && !job_folder_is_locked(folder);
}

/* In the order of a commit, so that no position is ahead of its rows. */
static Status adopt_commits(const Pipeline *pipeline, const Barrier *from,
                            const SavedTable *const *tables, bool carrying_positions, Error *err) {
    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        Sink *sink = pipeline->sinks.items[i].sink;
        if (tables[i] && sink->adopt && sink->carries_positions == carrying_positions)
            TRY(sink->adopt(sink, from, tables[i]->saved, err));
    }
    return OK;
}

Status recovery_follow_savepoint(Pipeline *pipeline, const StartingPoint *from, Error *err) {
    const Barrier *barrier = &from->checkpoint->barrier;
    const SavedTables *saved = &from->checkpoint->sinks;
    bool *claimed = ARENA_ARRAY(&pipeline->arena, bool, saved->count);
    const SavedTable **tables =
        ARENA_ARRAY(&pipeline->arena, const SavedTable *, pipeline->sinks.count);
    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        Sink *sink = pipeline->sinks.items[i].sink;
        tables[i] = saved_table_claim(saved, claimed, pipeline->sinks.items[i].node);
        if (tables[i] && sink->follow) TRY(sink->follow(sink, barrier, tables[i]->saved, err));
    }
    if (!may_await_commit(pipeline->job, from->folder)) return OK;
    TRY(adopt_commits(pipeline, barrier, tables, false, err));
    return adopt_commits(pipeline, barrier, tables, true, err);
}
