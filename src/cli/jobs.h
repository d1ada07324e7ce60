/* jobs.h: a session's jobs as their user thinks of them: a distributed job's shards are one. */
#pragma once

#include "weir/metrics.h"

typedef struct {
    weir_metrics *snapshot;
    /* One with a `shard_of` is a sum, of only what the status line and the summary show. */
    weir_job_metrics *items;
    size_t count;
    uint64_t last_id;
} Jobs;

/* Those that started after the job with that id. */
Jobs jobs_take(weir_session *session, uint64_t after_id);
void jobs_free(Jobs *jobs);
/* Whether one of them reads what is typed. */
bool jobs_read_keyboard(const Jobs *jobs);
