/* coordinator.h: takes a pipeline's checkpoints, one at a time.
 *
 * The steps, and what a crash after each leaves for the next start:
 *
 * 1. Between two batches, sinks prepare, sources give their positions and state is frozen.
 * 2. Another thread makes all that durable while rows flow again. The last checkpoint still counts.
 * 3. The deciding sink commits, if there is one. Its marker now says that this checkpoint counts.
 * 4. The file is marked complete, and the other sinks commit; a restart repeats their commits.
 * 5. Sources publish their positions. Nothing depends on it.
 *
 * A job that keeps no checkpoints goes through the same steps without the file.
 */
#pragma once

#include "runtime/job_folder.h"
#include "runtime/pipeline.h"

#include <pthread.h>

typedef enum {
    BARRIER_PERIODIC,
    BARRIER_SAVEPOINT,
    BARRIER_STOP,   /* The user has stopped the job. */
    BARRIER_FINISH, /* Its input has ended. */
} BarrierReason;

typedef struct Coordinator {
    Pipeline *pipeline;
    Barrier barrier;       /* The newest. */
    const char *savepoint; /* As in Checkpoint. */
    CheckpointFile file;   /* The newest that counts, if the job keeps any. */
    int64_t due_ms;

    /* The checkpoint under way. The writer thread has these to itself until it sets `written`. */
    bool under_way;
    bool is_writing; /* Until the thread has been joined, and step 3 begins. */
    Arena arena;
    Checkpoint checkpoint;
    StateSnapshot *snapshot;
    CheckpointFile new_file;
    Error failure;
    pthread_t writer;
    _Atomic bool written;
} Coordinator;

/* Goes on from a checkpoint in the job's folder. */
void coordinator_resume(Coordinator *coordinator, Pipeline *pipeline, const Checkpoint *from,
                        CheckpointFile file);
/* Begins a run with checkpoint 0, which pins the positions that the sources have just resolved. */
MUST_USE Status coordinator_begin_run(Coordinator *coordinator, Pipeline *pipeline,
                                      const char *savepoint, Error *err);
/* Starts a checkpoint if one is due or a savepoint is wanted, and completes one that is written. */
MUST_USE Status coordinator_tick(Coordinator *coordinator, int64_t now_ms, bool look_for_requests,
                                 Error *err);
/* Takes a checkpoint that is under way through step 3. That touches no state, so an operator may be
 * in the middle of a batch. Accepts NULL. */
MUST_USE Status coordinator_decide(Coordinator *coordinator, Error *err);
/* Takes a whole checkpoint before it returns. */
MUST_USE Status coordinator_checkpoint(Coordinator *coordinator, BarrierReason reason, Error *err);
/* Abandons a checkpoint that is under way. Accepts a zeroed coordinator. */
void coordinator_close(Coordinator *coordinator);
