/* status.h: the status lines, one for each job that is under way. */
#pragma once

#include "look.h"
#include "terminal.h"
#include "weir/metrics.h"

/* A job that is over sooner has no status line. */
enum { STATUS_DELAY_MS = 400 };

/* How fast a job has lately gone. */
typedef struct {
    uint64_t job_id;
    int64_t elapsed_ms; /* When it had come as far as the next two say. */
    uint64_t records;
    double progress;
    double records_per_ms, progress_per_ms;
} Pace;

enum { MOST_STATUS_LINES = 8 };

/* Zeroed but for the look, it is ready. */
typedef struct {
    Look look;
    Pace paces[MOST_STATUS_LINES];
} Status;

/* Takes at most a third of the room's rows, and returns how many. */
size_t status_draw(Status *status, const weir_metrics *metrics, bool stopping, TerminalSize room,
                   Text *out);
