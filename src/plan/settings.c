#include "plan/settings.h"

#include "base/zone.h"
#include "plan/inert_settings.h"

const Option setting_options[] = {
    {.key = "table.local-time-zone",
     OPT_STRING(Settings, zone_name),
     .doc = "The zone in which instants become wall time. Unset, it is the host's."},
    {.key = "weir.on-overflow",
     OPT_CHOICE(Settings, overflow, "error", "wrap"),
     .fallback = "error",
     .doc = "Whether a number that does not fit its type stops the job, or wraps as in Flink."},
    {.key = "execution.runtime-mode",
     .alias = "execution.type",
     OPT_CHOICE(Settings, mode, "streaming", "batch", "automatic"),
     .fallback = "streaming",
     .doc = "In batch mode any timestamp can be windowed, and no row is late."},
    {.key = "table.dml-sync",
     OPT_BOOL(Settings, dml_sync),
     .fallback = "false",
     .doc = "Whether each INSERT ends before the next statement starts."},
    {.key = "table.dynamic-table-options.enabled",
     OPT_BOOL(Settings, dynamic_table_options),
     .fallback = "true",
     .doc = "Whether OPTIONS hints are allowed."},
    {.key = "table.exec.mini-batch.enabled",
     OPT_BOOL(Settings, mini_batch),
     .fallback = "false",
     .doc = "Whether a GROUP BY without a window sends one change per group and mini-batch."},
    {.key = "table.exec.mini-batch.allow-latency",
     OPT_DURATION(Settings, mini_batch_ms),
     .fallback = "0 ms",
     .doc = "The longest that a mini-batch lasts. With 0, every change is sent at once."},
    {.key = "table.exec.mini-batch.size",
     OPT_INT(Settings, mini_batch_rows),
     .fallback = "-1",
     .doc = "The most rows in a mini-batch; -1 is no limit."},
    {.key = "table.exec.sink.not-null-enforcer",
     OPT_CHOICE(Settings, not_null_enforcer, "error", "drop"),
     .fallback = "error",
     .doc = "What becomes of a row with a NULL in a sink's NOT NULL column."},
    {.key = "table.exec.sink.type-length-enforcer",
     OPT_CHOICE(Settings, length_enforcer, "ignore", "trim_pad", "error"),
     .fallback = "ignore",
     .doc = "What becomes of text or bytes that do not fit the length of a sink's column."},
    {.key = "table.exec.sink.upsert-materialize",
     OPT_CHOICE(Settings, upsert_materialize, "auto", "none", "force"),
     .fallback = "auto",
     .doc = "Whether the live rows of each primary key of a sink are kept, so that it gets the "
            "newest. With 'auto', they are when the query updates by another key."},
    {.key = "table.exec.source.cdc-events-duplicate",
     OPT_BOOL(Settings, cdc_events_duplicate),
     .fallback = "false",
     .doc = "Whether a CDC table may repeat events, which are then removed by its primary key."},
    {.key = "table.exec.state.ttl",
     OPT_DURATION(Settings, state_ttl_ms),
     .fallback = "0 ms",
     .doc = "How long the state of a key outlives its last write; 0 is for ever."},
    {.key = "table.exec.source.idle-timeout",
     OPT_DURATION(Settings, idle_timeout_ms),
     .fallback = "0 ms",
     .doc = "A partition that is silent this long stops holding the watermark back; 0 is never."},
    {.key = "pipeline.auto-watermark-interval",
     .alias = "execution.periodic-watermarks-interval",
     OPT_DURATION(Settings, watermark_interval_ms),
     .fallback = "200 ms",
     .doc = "How often watermarks are sent."},
    {.key = "weir.distributed.shards",
     OPT_INT(Settings, shard_count),
     OPT_RANGE(1, 1024),
     .fallback = "8",
     .doc = "The number of shards of a distributed job: a power of two, fixed at its first start."},
    {.key = "weir.distributed.commit-interval",
     OPT_DURATION(Settings, commit_interval_ms),
     OPT_RANGE(1, 300000),
     .fallback = "250 ms",
     .doc = "How often a busy shard commits. Each shuffle adds this much delay."},
    {.key = "weir.distributed.session-timeout",
     OPT_DURATION(Settings, session_timeout_ms),
     OPT_RANGE(100, 300000),
     .fallback = "10 s",
     .doc = "How long a process may be silent before its shards go to the others."},
    {.key = "pipeline.name",
     OPT_STRING(Settings, pipeline_name),
     .doc = "Identifies the job's checkpoints. Unset, its sources and sinks do."},
    {.key = "execution.checkpointing.interval",
     OPT_DURATION(Settings, checkpoint_interval_ms),
     .doc = "Time between checkpoints; 0 keeps none. Unset, it is 10 s for a job that reads "
            "without end and writes to an outside system."},
    {.key = "execution.checkpointing.min-pause",
     OPT_DURATION(Settings, checkpoint_pause_ms),
     .fallback = "0 ms",
     .doc = "The least time from the end of one checkpoint to the next."},
    {.key = "execution.checkpointing.dir",
     .alias = "state.checkpoints.dir",
     OPT_STRING(Settings, checkpoint_dir),
     .doc = "The folder for checkpoints. Unset, it is $WEIR_STATE_DIR or $XDG_STATE_HOME/weir."},
    {.key = "execution.checkpointing.savepoint-dir",
     .alias = "state.savepoints.dir",
     OPT_STRING(Settings, savepoint_dir),
     .doc = "Where `weir state save` puts a savepoint when it is given no folder."},
    {.key = "execution.state-recovery.path",
     .alias = "execution.savepoint.path",
     OPT_STRING(Settings, recovery_path),
     .doc = "A savepoint to start from."},
    {.key = "execution.state-recovery.ignore-unclaimed-state",
     .alias = "execution.savepoint.ignore-unclaimed-state",
     OPT_BOOL(Settings, ignore_unclaimed_state),
     .fallback = "false",
     .doc = "Whether stored state for which the job has no use is dropped."},
    {.key = "restart-strategy.fixed-delay.attempts",
     .alias = "restart-strategy.exponential-delay.attempts-before-reset-backoff",
     OPT_INT(Settings, restart_attempts),
     OPT_RANGE(0, INT64_MAX),
     .doc = "How often in a row a passing fault is retried. Unset, there is no limit."},
    {.key = "restart-strategy.type",
     .alias = "restart-strategy",
     OPT_STRING(Settings, restart_strategy),
     .doc = "With 'none', 'off' or 'disable', a passing fault is not retried."},
    {.key = "parallelism.default",
     .alias = "execution.parallelism",
     OPT_INT(Settings, parallelism),
     OPT_RANGE(-1, 32768),
     .fallback = "-1",
     .doc = "The most threads that work on a job; -1 is one for each core that the process may "
            "use. Results do not depend on it."},
    {.key = "table.exec.resource.default-parallelism",
     OPT_INT(Settings, table_parallelism),
     OPT_RANGE(-1, 32768),
     .fallback = "-1",
     .doc = "Overrules 'parallelism.default', unless it is -1."},
    {.key = "weir.memory",
     OPT_BYTES(Settings, memory_bytes),
     OPT_RANGE(64 << 20, INT64_MAX),
     .doc = "The memory budget of the process, as `--memory` sets it; state beyond it moves to "
            "disk. Unset: 90% of what the machine has and the cgroup allows."},
    {.key = "weir.spill-dir",
     OPT_STRING(Settings, spill_dir),
     .doc = "The folder, on a local disk, for state beyond the memory budget. Unset: the job's "
            "checkpoint folder or distributed cache, else `$TMPDIR`, else `/var/tmp`."},
    {.key = "weir.shard-from",
     OPT_BYTES(Settings, shard_bytes),
     .fallback = "8 mb",
     .doc = "With three workers or more, a keyed operator is divided among them once its state has "
            "this size."},
    {.key = "weir.piece-size",
     OPT_BYTES(Settings, piece_bytes),
     OPT_RANGE(1, 16 << 20),
     .fallback = "128 kb",
     .doc = "How much of a file a worker reads at a time. Tests make it tiny, so that small files "
            "are shared out too."},
    {.key = "weir.batch-size",
     OPT_INT(Settings, batch_rows),
     OPT_RANGE(1, 1 << 20),
     .doc = "Rows per batch. Unset: 1024, 8192 with a lookup join, or what a user's function asks "
            "for. Results do not depend on it."},
    {.key = "weir.diagnosis.patience",
     OPT_DURATION(Settings, diagnosis_patience_ms),
     .fallback = "10 s",
     .doc = "How long a silence or a stall lasts before its cause is reported."},
    {.key = "weir.rehearse-restore",
     OPT_BOOL(Settings, rehearse_restore),
     .fallback = "false",
     .doc = "Checkpoints and restores the job after every batch, to show that it survives that."},
    {0},
};

static Status load_zone(Arena *arena, const Properties *properties, Settings *settings,
                        Error *err) {
    if (settings->zone_name && strcmp(settings->zone_name, "default") == 0)
        settings->zone_name = NULL;
    const char *name = settings->zone_name;
    settings->rules.zone = name ? zone_load(arena, name) : zone_of_host(arena);
    if (settings->rules.zone) return OK;
    error_describe(err, ERR_SQL, properties_span(properties, "table.local-time-zone"),
                   "'%s' is not a time zone that this machine knows", name);
    error_hint(err, "use a name such as 'UTC' or 'Asia/Shanghai', or an "
                    "offset such as 'GMT+08:00'");
    return ERR_SQL;
}

/* Turns a file: URI into its path, and refuses other schemes. */
static Status make_local(const Properties *properties, const char **path, Error *err) {
    if (!*path) return OK;
    const char *rest = strstr(*path, "://");
    if (str_starts_with(str_of(*path), STR("file:"))) {
        *path = rest ? rest + strlen("://") : *path + strlen("file:");
    } else if (rest) {
        const Property *property = properties->pairs.items;
        while (property->value != *path) property++;
        error_describe(err, ERR_SQL, property->value_span,
                       "'%s' must be a local folder: weir cannot use %.*s://", property->key,
                       (int)(rest - *path), *path);
        error_hint(err,
                   "give a path or a file:// URI on a disk or mounted volume that outlives the "
                   "process, or remove the setting to use the default folder");
        return ERR_SQL;
    }
    if (!**path) *path = NULL;
    return OK;
}

static bool forbids_restarts(const char *strategy) {
    static const char *const names[] = {"none", "off", "disable"};
    for (size_t i = 0; strategy && i < COUNT_OF(names); i++)
        if (str_equal_nocase(str_of(strategy), str_of(names[i]))) return true;
    return false;
}

Status settings_parse(Arena *arena, const Properties *properties, const Settings **out,
                      Error *err) {
    Settings *settings = ARENA_NEW(arena, Settings);
    *settings = (Settings){
        .checkpoint_interval_ms = -1,
        .restart_attempts = -1,
    };
    Properties pairs = properties_copy(arena, properties);
    TRY(options_parse(arena, setting_options, "", &pairs, settings, err));
    TRY(inert_settings_accept(arena, &pairs, err));
    TRY(properties_check_used(&pairs, "weir's SET", err));
    TRY(load_zone(arena, &pairs, settings, err));
    TRY(make_local(&pairs, &settings->checkpoint_dir, err));
    TRY(make_local(&pairs, &settings->savepoint_dir, err));
    TRY(make_local(&pairs, &settings->recovery_path, err));
    if (settings->table_parallelism > 0) settings->parallelism = settings->table_parallelism;
    settings->rules.wrap_overflow = settings->overflow == ON_OVERFLOW_WRAP;
    if (forbids_restarts(settings->restart_strategy)) settings->restart_attempts = 0;
    *out = settings;
    return OK;
}
