/* history.h: the last quarter of an hour of each job, so that charts are full when a page opens. */
#pragma once

#include "weir/metrics.h"

enum { HISTORY_STEP_MS = 1000, HISTORY_POINTS = 900 };

/* A figure that is not known is NAN. */
typedef struct {
    int64_t at_ms;
    double read_per_s, written_per_s;
    double lag_records, lag_bytes;
    double processing_p50_ms, processing_p99_ms, delivery_p50_ms, delivery_p99_ms;
    double state_bytes;
} Point;

/* A job now and a little earlier. Rates are differences between the two. */
typedef struct {
    const weir_job_metrics *now, *before; /* `before` is NULL for a job that was not there yet. */
} Interval;

typedef struct History History;

History *history_new(void);
void history_free(History *history);

/* Takes the snapshot over. What the other calls gave before is no longer valid. */
void history_record(History *history, weir_metrics *snapshot);
const weir_metrics *history_latest(const History *history);

/* These take a job of the latest snapshot. The points are oldest first. */
const Point *history_points(const History *history, const weir_job_metrics *job, size_t *count);
/* The last few seconds; or all of the run, for a job that has ended. */
Interval history_recent(const History *history, const weir_job_metrics *job);

/* An operator at the start of the interval; all zero if it had not begun. */
const weir_operator_metrics *interval_operator_before(Interval interval, size_t index);
double interval_rate(Interval interval, uint64_t now, uint64_t before); /* For each second. */
