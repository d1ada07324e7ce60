/* job_folder.h: the folder in which one job keeps its checkpoints.
 *
 * Checkpoint files are numbered in the order written, across runs. Their ending tells how far each
 * got. The folder also holds the state files that they refer to, and a lock.
 */
#pragma once

#include "runtime/checkpoint.h"

typedef enum {
    STAGE_PREPARED, /* Durable, but the deciding sink may not have committed it. */
    STAGE_COMPLETE,
    STAGE_ENDED, /* The last of a script that ran to its end. Nothing resumes from it. */
} CheckpointStage;

typedef struct {
    int64_t sequence;
    CheckpointStage stage;
} CheckpointFile;

typedef LIST(CheckpointFile) CheckpointFiles;

/* `configured`, or else the default that the environment gives. */
MUST_USE Status job_folder_root(Arena *arena, const char *configured, const char **out, Error *err);

/* Makes the folder and locks it until the arena is freed. Refuses a job that is already running. */
MUST_USE Status job_folder_lock(Arena *arena, const char *folder, Error *err);
bool job_folder_is_locked(const char *folder);
/* Whether it is a job's folder, or a copy of one, rather than a savepoint. */
bool job_folder_has_lock(const char *folder);

/* Notes whether a distributed job has carried on from the folder's checkpoints. */
MUST_USE Status job_folder_set_moved(const char *folder, bool moved, Error *err);
bool job_folder_has_moved(const char *folder);

/* Newest first. */
MUST_USE Status job_folder_list(Arena *arena, const char *folder, CheckpointFiles *out, Error *err);
const char *job_folder_path(Arena *arena, const char *folder, CheckpointFile file);
/* Gives the file the next sequence number. */
MUST_USE Status job_folder_write(const char *folder, const Checkpoint *checkpoint,
                                 CheckpointStage stage, CheckpointFile *out, Error *err);
MUST_USE Status job_folder_advance(const char *folder, CheckpointFile *file, CheckpointStage stage,
                                   Error *err);
/* Deletes every other checkpoint, and the state files that this one does not need. */
MUST_USE Status job_folder_keep_only(const char *folder, CheckpointFile file, Error *err);

/* A name for a new state file. */
const char *job_folder_state_name(Arena *arena);
/* Fills a run id with random digits. */
void run_id_make(char run_id[RUN_ID_SIZE]);
