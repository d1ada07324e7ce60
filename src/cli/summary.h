/* summary.h: what became of every record that an ended job read. */
#pragma once

#include "log.h"
#include "weir/metrics.h"

/* Adds nothing for a job whose rows say it all. `was_watched`: it ran with a status line. */
void summary_write(Log log, const weir_job_metrics *job, bool was_watched, Text *out);
