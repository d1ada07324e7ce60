/* status.h: the status lines, one for each job that is under way. */
#pragma once

#include "jobs.h"
#include "look.h"
#include "terminal.h"

/* A job that is over sooner has no status line. */
enum { STATUS_DELAY_MS = 400 };

typedef struct {
    int64_t elapsed_ms;
    uint64_t records;
} Milestone;

/* A job's rate is taken since the older one. */
typedef struct {
    uint64_t job_id;
    Milestone older, newer;
} Pace;

enum { MOST_STATUS_LINES = 8 };

/* Zeroed but for the look, it is ready. */
typedef struct {
    Look look;
    Pace paces[MOST_STATUS_LINES];
} Status;

/* Takes at most a third of the room's rows, and returns how many. */
size_t status_draw(Status *status, const Jobs *jobs, TerminalSize room, Text *out);
/* The one line that stands for them all after Ctrl-C or SIGTERM. */
size_t status_draw_stopping(const Status *status, bool can_be_hurried, TerminalSize room,
                            Text *out);
