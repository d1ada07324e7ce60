/* status.h: the JSON document from which the page is drawn. */
#pragma once

#include "cli/text.h"
#include "history.h"

/* What one page wants, and what it has had. */
typedef struct {
    uint64_t wanted_id; /* If no job has it: the first that is under way, or else the last. */
    uint64_t shown_id;
    int64_t shown_at_ms;
} Viewer;

/* One line. It lists the jobs of the latest snapshot, and describes one in full, with the points
 * that the viewer lacks. */
void status_write(Text *out, const History *history, Viewer *viewer);
