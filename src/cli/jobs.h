/* jobs.h: a session's jobs as their user thinks of them: a distributed job's shards are one. */
#pragma once

#include "weir/metrics.h"

typedef struct {
    weir_metrics *snapshot;
    weir_job_metrics *items;
    bool *is_sum; /* For each. A sum has only the figures that the status line and summary show. */
    size_t count;
    uint64_t last_id;
} Jobs;

/* Those that started after the job with that id. */
Jobs jobs_take(weir_session *session, uint64_t after_id);
void jobs_free(Jobs *jobs);
/* Whether one of them reads what is typed. */
bool jobs_read_keyboard(const Jobs *jobs);
