/* script.h: runs the jobs of a script, each on a thread of its own.
 *
 * As in Flink, an INSERT is left running while the next statement starts, unless table.dml-sync is
 * set. A statement waits for the earlier ones that fill, and then end, a table that it reads. When
 * one job fails, the others stop cleanly.
 */
#pragma once

#include "runtime/job.h"

/* Returns when every job has finished, stopped or failed. The error is the first one. */
MUST_USE Status script_run(Host *host, JobList plans, Error *err);
/* Refuses what this host cannot run. Touches no data. */
MUST_USE Status script_check(Host *host, JobList plans, Error *err);
