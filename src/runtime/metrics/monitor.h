/* monitor.h: watches one job from its start to its end, and posts its figures on the board.
 *
 * Only the job's thread calls. Work is per poll or per posting, never per row. A monitor outlives
 * the job's pipelines, so counts go on through restarts. Every call accepts a NULL monitor.
 */
#pragma once

#include "runtime/pipeline.h"

/* NULL for a statement that only describes. */
Monitor *monitor_open(const Job *job);
/* `err` is NULL unless the job failed. */
void monitor_close(Monitor *monitor, bool finished, const Error *err);
/* What is reported through this is in the job's metrics too. */
const Reporter *monitor_reporter(const Job *job);

/* The pipeline is open, and no row has flowed. The calls after the next two need one. */
void monitor_attach(Monitor *monitor, Pipeline *pipeline);
/* Before the pipeline closes, whether or not it was attached. */
void monitor_detach(Monitor *monitor);
void monitor_note_restart(Monitor *monitor, const Error *cause);

/* The poll's rows have been through the operators. */
void monitor_polled(Monitor *monitor, const PipelineSource *source, const Polled *polled,
                    int64_t now_ms);
/* After each turn. `flushed`: the sinks have been told to pass on all. Returns when to call again
 * at the latest, on the steady clock. */
int64_t monitor_tick(Monitor *monitor, int64_t now_ms, bool flushed);

/* No rows flow from the first step to the second, nor from the third to the last. A checkpoint that
 * has not got to the last when its pipeline closes has failed. */
typedef enum {
    CHECKPOINT_FREEZING,
    CHECKPOINT_WRITING,
    CHECKPOINT_COMMITTING,
    CHECKPOINT_DONE,
} CheckpointStep;

void monitor_checkpoint(Monitor *monitor, int64_t number, CheckpointStep step);
