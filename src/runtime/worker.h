/* worker.h: runs one job to its end, on the calling thread, through passing faults. */
#pragma once

#include "runtime/job.h"
#include "runtime/job_folder.h"

typedef struct {
    const Job *job;
    /* Called once the job's sources and sinks are open, if it gets that far. */
    void (*on_started)(void *context);
    void *context;

    bool started;
    bool finished;       /* It read all its input, now or in an earlier run. */
    CheckpointFile file; /* Its last checkpoint, if it keeps any. */
    int64_t failures_in_a_row;
} Worker;

/* Also returns OK when the host has stopped it. */
MUST_USE Status worker_run(Worker *worker, Error *err);
/* Of each state that nothing bounds. */
void worker_warn_of_growth(const Job *job);
