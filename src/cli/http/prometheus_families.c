#include "prometheus_families.h"

#include "figures.h"

#include <stddef.h>

static bool checkpoints(const void *job) {
    return ((const weir_job_metrics *)job)->checkpoints.enabled;
}

static bool is_sink(const void *step) {
    return ((const weir_operator_metrics *)step)->role == WEIR_ROLE_SINK;
}

static bool has_state(const void *step) {
    return ((const weir_operator_metrics *)step)->has_state;
}

static bool source_in_bytes(const void *source) {
    return source_lags_in_bytes(source);
}

static bool source_in_records(const void *source) {
    return !source_lags_in_bytes(source);
}

static bool split_in_bytes(const void *split) {
    return unit_is_bytes(((const weir_split_metrics *)split)->unit);
}

static bool split_in_records(const void *split) {
    return !split_in_bytes(split);
}

#define MEMBER(of, type, member, as) .subject = of, .offset = offsetof(type, member), .reading = as
#define JOB(member, as) MEMBER(OF_JOB, weir_job_metrics, member, as)
#define OPERATOR(member, as) MEMBER(OF_OPERATOR, weir_operator_metrics, member, as)
#define SOURCE(member, as) MEMBER(OF_SOURCE, weir_source_metrics, member, as)
#define SPLIT(member, as) MEMBER(OF_SPLIT, weir_split_metrics, member, as)
#define LAST_CHECKPOINT(member, as) MEMBER(OF_LAST_CHECKPOINT, weir_checkpoint, member, as)
#define IN_MS .per_second = 1e3
#define IN_US .per_second = 1e6
#define IN_NS .per_second = 1e9

const Family prometheus_families[] = {
    {"weir_job_phase", "1 for the phase that the job is in, and 0 for the others.",
     JOB(phase, AS_PHASE)},
    {"weir_job_start_time_seconds", "When the job started.", JOB(started_at_ms, AS_AMOUNT), IN_MS},
    {"weir_job_elapsed_seconds", "The job's age when it last posted its figures.",
     JOB(elapsed_ms, AS_AMOUNT), IN_MS},
    {"weir_job_restarts_total", "Restarts from a checkpoint, after a fault.",
     JOB(restarts, AS_COUNT)},
    {"weir_job_progress_ratio", "The share of bounded input that has been read.",
     JOB(progress, AS_RATIO)},
    {"weir_job_diagnoses", "Diagnoses that stand, by kind.", JOB(diagnoses, AS_DIAGNOSES)},
    {"weir_job_processing_delay_seconds",
     "From a record's Kafka timestamp until it has been through the operators.",
     JOB(delays.processing, AS_DELAY)},
    {"weir_job_delivery_delay_seconds",
     "From a record's Kafka timestamp until the job's output is delivered.",
     JOB(delays.delivery, AS_DELAY)},

    {"weir_checkpoints_completed_total", "Checkpoints that counted.",
     JOB(checkpoints.completed, AS_COUNT), .applies = checkpoints},
    {"weir_checkpoints_failed_total", "Checkpoints that failed.", JOB(checkpoints.failed, AS_COUNT),
     .applies = checkpoints},
    {"weir_checkpoints_duration_seconds_total", "The time that checkpoints took.",
     JOB(checkpoints.duration_us, AS_AMOUNT), IN_US, .applies = checkpoints},
    {"weir_checkpoints_pause_seconds_total", "The part of that time in which no rows flowed.",
     JOB(checkpoints.pause_us, AS_AMOUNT), IN_US, .applies = checkpoints},
    {"weir_last_checkpoint_start_time_seconds", "When the last completed checkpoint began.",
     LAST_CHECKPOINT(began_at_ms, AS_AMOUNT), IN_MS},
    {"weir_last_checkpoint_duration_seconds", "The time that the last completed checkpoint took.",
     LAST_CHECKPOINT(duration_us, AS_AMOUNT), IN_US},
    {"weir_last_checkpoint_state_bytes", "The size of the state in the last completed checkpoint.",
     LAST_CHECKPOINT(state_bytes, AS_COUNT)},
    {"weir_last_checkpoint_written_bytes", "What the last completed checkpoint wrote.",
     LAST_CHECKPOINT(written_bytes, AS_COUNT)},

    {"weir_operator_rows_in_total", "Rows that the operator took.", OPERATOR(rows_in, AS_COUNT)},
    {"weir_operator_rows_out_total", "Rows that the operator gave, or that a sink wrote.",
     OPERATOR(rows_out, AS_COUNT)},
    {"weir_operator_late_rows_total", "Rows dropped for being behind the watermark.",
     OPERATOR(late_rows, AS_COUNT)},
    {"weir_operator_busy_seconds_total", "Time spent in the operator itself.",
     OPERATOR(busy_ns, AS_COUNT), IN_NS},
    {"weir_operator_blocked_seconds_total",
     "Time that a sink waited for what it writes to: back-pressure.",
     OPERATOR(blocked_ns, AS_COUNT), IN_NS, .applies = is_sink},
    {"weir_operator_watermark_timestamp_seconds", "The operator's watermark.",
     OPERATOR(watermark, AS_WATERMARK), IN_MS},
    {"weir_operator_state_entries", "Entries in the operator's state.",
     OPERATOR(state_entries, AS_COUNT), .applies = has_state},
    {"weir_operator_state_bytes", "The size of the operator's state.",
     OPERATOR(state_bytes, AS_COUNT), .applies = has_state},

    {"weir_source_records_total", "Records read.", SOURCE(records, AS_COUNT)},
    {"weir_source_skipped_records_total", "Unreadable records that were skipped.",
     SOURCE(skipped, AS_COUNT)},
    {"weir_source_tombstones_total", "Records without a value that were passed over.",
     SOURCE(tombstones, AS_COUNT)},
    {"weir_source_dead_letters_total", "Unreadable records that went to a dead-letter output.",
     SOURCE(dead_letters, AS_COUNT)},
    {"weir_source_empty_records_total", "Sound records that held no row.", SOURCE(empty, AS_COUNT)},
    {"weir_source_rows_total", "Rows that the records gave.", SOURCE(rows, AS_COUNT)},
    {"weir_source_nulled_values_total", "Unreadable values that became NULL.",
     SOURCE(nulled, AS_COUNT)},
    {"weir_source_diverted_rows_total", "Failed or late rows that went to a dead-letter output.",
     SOURCE(diverted_rows, AS_COUNT)},
    {"weir_source_lag_records", "Offsets or rows that wait to be read.", SOURCE(lag, AS_AMOUNT),
     .applies = source_in_records},
    {"weir_source_lag_bytes", "Bytes of files that wait to be read.", SOURCE(lag, AS_AMOUNT),
     .applies = source_in_bytes},
    {"weir_source_processing_delay_seconds", "The processing delay of the source's records.",
     SOURCE(delays.processing, AS_DELAY)},
    {"weir_source_delivery_delay_seconds", "The delivery delay of the source's records.",
     SOURCE(delays.delivery, AS_DELAY)},

    {"weir_partition_rows_total", "Rows from the partition or file.", SPLIT(rows, AS_COUNT)},
    {"weir_partition_offset", "The first offset or row that has not been read.",
     SPLIT(position, AS_AMOUNT), .applies = split_in_records},
    {"weir_partition_lag_records", "Offsets or rows of the partition that wait to be read.",
     SPLIT(lag, AS_AMOUNT), .applies = split_in_records},
    {"weir_partition_lag_bytes", "Bytes of the file that wait to be read.", SPLIT(lag, AS_AMOUNT),
     .applies = split_in_bytes},
    {"weir_partition_watermark_timestamp_seconds", "The partition's watermark.",
     SPLIT(watermark, AS_WATERMARK), IN_MS},
    {"weir_partition_holds_watermark", "1 if the source's watermark waits for this partition.",
     SPLIT(holds_watermark, AS_FLAG)},
    {"weir_partition_idle", "1 if it has been silent past the idle timeout.", SPLIT(idle, AS_FLAG)},
    {"weir_partition_paused", "1 if it is paused for watermark alignment.", SPLIT(paused, AS_FLAG)},
    {"weir_partition_silent_seconds", "The time since its last row.", SPLIT(silent_ms, AS_AMOUNT),
     IN_MS},
    {"weir_partition_processing_delay_seconds", "The processing delay of the partition's records.",
     SPLIT(delays.processing, AS_DELAY)},
    {"weir_partition_delivery_delay_seconds", "The delivery delay of the partition's records.",
     SPLIT(delays.delivery, AS_DELAY)},
    {0},
};
