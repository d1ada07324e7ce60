/* recovery.h: chooses what a job starts from: a checkpoint, a savepoint, or nothing.
 *
 * It never starts empty in silence, and never goes back to where exactly-once output would repeat.
 */
#pragma once

#include "runtime/job_folder.h"
#include "runtime/pipeline.h"

typedef struct {
    const Job *job;
    const Barrier *committed; /* What the deciding sink knows; NULL if the job has none. */
    /* This process has run the job before, so --fresh and the savepoint have had their effect. */
    bool again;
    const Error *newest_is_damaged; /* Why its state files did not load, or NULL. */
} RecoveryQuestion;

typedef struct {
    StartingPoint from;
    CheckpointFile file; /* Where it resumes a checkpoint of the job's own. */
} Recovery;

/* The answer lives in `arena`. */
MUST_USE Status recovery_choose(Arena *arena, const RecoveryQuestion *question, Recovery *out,
                                Error *err);

/* Before a run begins from a savepoint: refuses one that a sink's exactly-once output has passed.
 * If it is a checkpoint that its own job has left, publishes the rows that the sinks had staged. */
MUST_USE Status recovery_follow_savepoint(Pipeline *pipeline, const StartingPoint *from,
                                          Error *err);
