#include "runtime/metrics/checkpoint_log.h"

#include "base/clock.h"
#include "base/stopwatch.h"

static void end_step(CheckpointLog *log) {
    uint64_t now_ns = clock_steady_ns();
    int64_t took_us = (int64_t)(now_ns - log->step_at_ns) / 1000;
    log->step_at_ns = now_ns;
    log->current.duration_us += took_us;
    if (log->pausing) log->current.pause_us += took_us;
}

static void record(CheckpointLog *log, bool failed) {
    weir_checkpoint_metrics *totals = &log->totals;
    log->under_way = false;
    log->current.failed = failed;
    totals->completed += !failed;
    totals->failed += failed;
    totals->duration_us += log->current.duration_us;
    totals->pause_us += log->current.pause_us;
    if (totals->history_count == CHECKPOINTS_KEPT)
        memmove(log->history, log->history + 1, --totals->history_count * sizeof *log->history);
    log->history[totals->history_count++] = log->current;
}

void checkpoint_log_step(CheckpointLog *log, int64_t number, CheckpointStep step,
                         const StateStore *state) {
    end_step(log);
    log->pausing = step != CHECKPOINT_WRITING;
    if (step == CHECKPOINT_FREEZING) {
        log->under_way = true;
        log->current = (weir_checkpoint){.number = number,
                                         .began_at_ms = clock_wall_ms(),
                                         .state_bytes = state_store_bytes(state)};
    } else if (step == CHECKPOINT_DONE) {
        log->current.written_bytes = state_store_written_bytes(state);
        record(log, false);
    }
}

void checkpoint_log_abandon(CheckpointLog *log) {
    if (!log->under_way) return;
    end_step(log);
    record(log, true);
}

weir_checkpoint_metrics checkpoint_log_read(const CheckpointLog *log, const Job *job,
                                            Arena *arena) {
    weir_checkpoint_metrics out = log->totals;
    out.enabled = job->folder;
    out.interval_ms = job->folder ? job->barrier_interval_ms : 0;
    out.history = arena_copy(arena, log->history, sizeof log->history);
    return out;
}
