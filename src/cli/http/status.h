/* status.h: the JSON document from which the page is drawn. */
#pragma once

#include "cli/text.h"
#include "history.h"

/* Lists the jobs of the latest snapshot, and describes one in full, with its points that are later
 * than `after_ms`. If no job has the id, that is the first that is under way, or else the last. */
void status_write(Text *out, const History *history, uint64_t job_id, int64_t after_ms);
