/* settings.h: what SET and -D can set, checked and parsed. */
#pragma once

#include "base/option.h"
#include "column/value_rules.h"

typedef enum { MODE_STREAMING, MODE_BATCH, MODE_AUTOMATIC } RuntimeMode;
typedef enum { ON_OVERFLOW_ERROR, ON_OVERFLOW_WRAP } OverflowRule;
typedef enum { NOT_NULL_ERROR, NOT_NULL_DROP } NotNullEnforcer;
typedef enum { LENGTH_IGNORE, LENGTH_TRIM_PAD, LENGTH_ERROR } LengthEnforcer;
typedef enum { MATERIALIZE_AUTO, MATERIALIZE_NONE, MATERIALIZE_FORCE } UpsertMaterialize;

typedef struct {
    ValueRules rules;
    OverflowRule overflow;
    const char *zone_name; /* NULL: the host's zone. */
    RuntimeMode mode;
    NotNullEnforcer not_null_enforcer;
    LengthEnforcer length_enforcer;
    UpsertMaterialize upsert_materialize;
    int64_t state_ttl_ms; /* Zero: state never expires. */
    bool cdc_events_duplicate;
    bool mini_batch;
    int64_t mini_batch_rows, mini_batch_ms;
    bool dml_sync;
    bool dynamic_table_options;
    int64_t batch_rows;  /* Zero if unset. */
    int64_t parallelism; /* -1: as many workers as there are cores. */
    int64_t table_parallelism;
    int64_t piece_bytes, shard_bytes;
    int64_t memory_bytes; /* Zero if unset. */
    const char *spill_dir;
    int64_t watermark_interval_ms;
    int64_t idle_timeout_ms; /* Zero: never idle. */
    const char *pipeline_name;
    int64_t checkpoint_interval_ms; /* -1: not set. Zero: no checkpoints. */
    int64_t checkpoint_pause_ms;
    const char *checkpoint_dir;
    const char *savepoint_dir;
    const char *recovery_path;
    bool ignore_unclaimed_state;
    const char *restart_strategy;
    int64_t restart_attempts; /* In a row; -1 for no limit. */
    bool rehearse_restore;
    int64_t diagnosis_patience_ms;
    int64_t shard_count, commit_interval_ms, session_timeout_ms; /* Of a distributed job. */
} Settings;

extern const Option setting_options[]; /* For the reference page. */

/* Refuses a key that weir does not know or a value that it cannot honour, at its place. The planner
 * calls this after each SET, and gives every job the settings in force at its statement. */
MUST_USE Status settings_parse(Arena *arena, const Properties *properties, const Settings **out,
                               Error *err);
