/* checkpoint_log.h: how long a job's checkpoints took, and how large they were. */
#pragma once

#include "runtime/metrics/monitor.h"
#include "weir/metrics.h"

enum { CHECKPOINTS_KEPT = 32 };

/* A zeroed one is empty. */
typedef struct {
    weir_checkpoint_metrics totals;
    weir_checkpoint history[CHECKPOINTS_KEPT];
    bool under_way, pausing;
    weir_checkpoint current;
    uint64_t step_at_ns;
} CheckpointLog;

void checkpoint_log_step(CheckpointLog *log, int64_t number, CheckpointStep step,
                         const StateStore *state);
/* Counts the checkpoint that is under way, if any, as failed. */
void checkpoint_log_abandon(CheckpointLog *log);
weir_checkpoint_metrics checkpoint_log_read(const CheckpointLog *log, const Job *job, Arena *arena);
