/* totals.h: a job's figures, summed over its sources and operators. */
#pragma once

#include "weir/metrics.h"

typedef struct {
    uint64_t read, written;
    uint64_t skipped, tombstones, dead_letters, nulled, late;
    uint64_t state_bytes;
    int64_t lag;                    /* In Kafka offsets; WEIR_UNKNOWN if no source has any. */
    bool reads_table, writes_table; /* Not so VALUES, and the result of a SELECT. */
} Totals;

Totals totals_of(const weir_job_metrics *job);
bool job_has_ended(const weir_job_metrics *job);
