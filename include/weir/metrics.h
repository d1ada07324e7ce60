/* metrics.h: what a session's jobs are doing, and why.
 *
 * Each job publishes its figures a few times a second, and once more as it ends. A snapshot is made
 * of those publications, never of the running job, so a slow reader cannot slow it.
 *
 *     weir_metrics *metrics = weir_metrics_take(session);
 *     for (size_t i = 0; i < metrics->job_count; i++)
 *         printf("%s is %s\n", metrics->jobs[i].title, weir_phase_name(metrics->jobs[i].phase));
 *     weir_metrics_free(metrics);
 *
 * Counts only rise: they start at zero with the job, and go on through its restarts. Times that end
 * in _at_ms are milliseconds since 1970. No string is NULL and none holds a password, but names and
 * excerpts come from scripts and data, so they must be escaped for wherever they are shown.
 */
#ifndef WEIR_METRICS_H
#define WEIR_METRICS_H

#include "weir.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEIR_UNKNOWN INT64_C(-1) /* Of a position, a lag or a total. */

/* A watermark is an event time in milliseconds since 1970, or one of these. */
#define WEIR_WATERMARK_NONE INT64_MIN
#define WEIR_WATERMARK_END INT64_MAX /* No row will follow. */

/* Delays ------------------------------------------------------------------------------------- */

/* From a sample of the records, and right to about 3%. All zero if there were none. */
typedef struct {
    uint64_t records; /* That the sample stands for. */
    int64_t p50_ms, p99_ms, max_ms;
    double sum_ms;
} weir_quantiles;

typedef struct {
    weir_quantiles recent; /* The last 10 to 20 seconds. */
    weir_quantiles overall;
} weir_delay;

/* Both start at a record's Kafka timestamp. The time that a window stays open is part of neither.
 */
typedef struct {
    weir_delay processing; /* Until the record has been through the operators. */
    /* Until all that the job had written by then is acknowledged, or committed by an exactly-once
     * sink. */
    weir_delay delivery;
} weir_delays;

/* Sources ------------------------------------------------------------------------------------ */

typedef struct {
    const char *unit;    /* "bytes", "offsets" or "rows"; empty if the source has no measure. */
    int64_t done, total; /* The total is WEIR_UNKNOWN for input without an end, and for a pipe. */
} weir_progress;

/* A partition or a file. */
typedef struct {
    const char *name; /* "topic orders partition 3", "data/a.csv" */
    const char *unit; /* Of the next two: "offsets", "bytes" or "rows". */
    int64_t position; /* The first that has not been read. */
    int64_t lag;      /* How many are waiting to be read. */
    uint64_t rows;
    int64_t watermark;
    int64_t silent_ms;    /* Since its last row, or since the job started. */
    bool idle;            /* Silent past the idle timeout, so it holds no watermark back. */
    bool holds_watermark; /* It is the slowest of several, so the source's watermark is its own. */
    bool paused;          /* For watermark alignment. */
    bool finished;
    weir_delays delays;
    WEIR_ROOM_TO_GROW;
} weir_split_metrics;

typedef struct {
    const char *table;
    const char *connector;
    size_t operator_index; /* Its place in the job's operators. */
    uint64_t records;      /* Each has given rows, or is one of the next four. */
    uint64_t skipped;      /* Unreadable, under 'ignore-parse-errors'. */
    uint64_t tombstones;   /* Without a value, and passed over. */
    uint64_t dead_letters; /* Unreadable, and kept in a dead-letter output. */
    uint64_t empty;        /* Of Kafka: sound, but without a row, as [] or a change of schema is. */
    uint64_t rows;
    uint64_t nulled;        /* Values in those rows that were unreadable, and so are NULL. */
    uint64_t diverted_rows; /* That went to the dead-letter output later: failed, or late. */
    weir_progress progress;
    int64_t lag; /* The sum over its splits, in their unit. */
    weir_delays delays;
    /* At most 1024. Of a source that has more, those that have finished are left out first. */
    const weir_split_metrics *splits;
    size_t split_count, splits_left_out;
    WEIR_ROOM_TO_GROW;
} weir_source_metrics;

/* Operators ---------------------------------------------------------------------------------- */

typedef enum { WEIR_ROLE_SOURCE, WEIR_ROLE_STEP, WEIR_ROLE_SINK } weir_role;

typedef struct {
    const char *title;       /* As its line in EXPLAIN starts. */
    const char *description; /* The rest of that line. */
    const char *table;       /* Of a source or a sink; otherwise empty. */
    weir_role role;
    const size_t *inputs; /* Places in the job's operators, all before this one. */
    size_t input_count;
    uint64_t rows_in, rows_out; /* A sink's rows_out are those that it wrote. */
    uint64_t late_rows;         /* Dropped for being behind the watermark. */
    /* The time that the job's thread spent on it or waited for it, without that of the operators
     * after it. A source's also has what other threads did ahead, so it may outrun the clock. */
    uint64_t busy_ns;
    uint64_t blocked_ns; /* Of a sink: waiting for what it writes to. Not part of busy_ns. */
    int64_t watermark;
    bool has_state;
    uint64_t state_entries, state_bytes;
    bool is_filter;    /* It passes on only the rows that meet a condition. */
    void *reserved[7]; /* The rest of WEIR_ROOM_TO_GROW. */
} weir_operator_metrics;

/* Checkpoints -------------------------------------------------------------------------------- */

typedef struct {
    int64_t number;
    int64_t began_at_ms;
    int64_t duration_us; /* Until it counted, or failed. */
    int64_t pause_us;    /* The part of that in which no rows flowed. */
    uint64_t state_bytes;
    uint64_t written_bytes; /* Only state that has changed is written. */
    bool failed;
    WEIR_ROOM_TO_GROW;
} weir_checkpoint;

typedef struct {
    bool enabled;
    int64_t interval_ms;
    uint64_t completed, failed;
    int64_t duration_us, pause_us;  /* Of all together. */
    const weir_checkpoint *history; /* The last 32, oldest first. */
    size_t history_count;
} weir_checkpoint_metrics;

/* Diagnoses ---------------------------------------------------------------------------------- */

/* One that describes a condition is withdrawn when the condition ends. One that describes events,
 * such as late rows, stays. */
typedef struct {
    const char *kind; /* "watermark-held", "late-rows", ...: docs/monitoring.md lists them. */
    weir_level level;
    const char *text; /* The newest wording: what is the matter, and the fix. */
    int64_t since_at_ms, updated_at_ms;
    WEIR_ROOM_TO_GROW;
} weir_diagnosis;

/* Jobs --------------------------------------------------------------------------------------- */

typedef enum {
    WEIR_PHASE_STARTING,
    WEIR_PHASE_RUNNING,
    WEIR_PHASE_WAITING,    /* For a server that does not answer. */
    WEIR_PHASE_RESTARTING, /* From its last checkpoint, after a fault. */
    WEIR_PHASE_FINISHED,   /* It read all its input. */
    WEIR_PHASE_STOPPED,    /* Cleanly, before the end of its input. */
    WEIR_PHASE_FAILED,
} weir_phase;

typedef struct {
    uint64_t id;       /* From 1, in the order in which the session's jobs started. */
    const char *title; /* "job.sql:12", "job.sql:12 shard 3" */
    weir_phase phase;
    const char *error; /* Why it failed, or is restarting; otherwise empty. */
    uint64_t restarts;
    int64_t started_at_ms;
    /* When the figures below were read, in time since the start. Rates are differences over this.
     * It stands still while the job is stuck in a call, and after its end. */
    int64_t elapsed_ms;
    bool bounded;
    double progress; /* From 0 to 1, over all its sources; negative if unknown. */
    weir_delays delays;
    const weir_operator_metrics *operators;
    size_t operator_count;
    const weir_source_metrics *sources;
    size_t source_count;
    weir_checkpoint_metrics checkpoints;
    const weir_diagnosis *diagnoses; /* Oldest first. */
    size_t diagnosis_count;
    const char *statement; /* Where it was written: the title, without a shard's number. */
    const char *shard_of;  /* The name of the distributed job that it is a shard of, or empty. */
    void *reserved[6];     /* The rest of WEIR_ROOM_TO_GROW. */
} weir_job_metrics;

typedef struct weir_metrics {
    int64_t taken_at_ms;
    /* Every job that is under way, and the last 256 that have ended, by id. SHOW, DESCRIBE and
     * EXPLAIN are not jobs. */
    const weir_job_metrics *jobs;
    size_t job_count;
} weir_metrics;

/* Safe in any thread and in callbacks, from weir_open until weir_close. Never NULL. The snapshot
 * does not change, and may outlive the session. */
WEIR_API weir_metrics *weir_metrics_take(weir_session *session);
WEIR_API void weir_metrics_free(weir_metrics *metrics); /* Accepts NULL. */

WEIR_API const char *weir_phase_name(weir_phase phase); /* "running" */

#ifdef __cplusplus
}
#endif

#endif
