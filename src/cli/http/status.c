#include "status.h"

#include "figures.h"

#include <jansson.h>
#include <math.h>

/* Names and data need not be UTF-8, and may hold marks that would reorder the text around them. */
static json_t *safe_string(const char *raw) {
    Text safe = {0};
    text_add_safe(&safe, text_of(raw), SAFE_LINES);
    json_t *string = json_string(text_string(&safe));
    text_free(&safe);
    return string;
}

static void put(json_t *object, const char *key, json_t *value) {
    json_object_set_new_nocheck(object, key, checked(value));
}

static json_t *put_list(json_t *object, const char *key) {
    json_t *list = json_array();
    put(object, key, list);
    return list;
}

static json_t *add_object(json_t *list) {
    json_t *object = checked(json_object());
    json_array_append_new(list, object);
    return object;
}

static json_t *real(double value) {
    return isnan(value) ? json_null() : json_real(value);
}

static json_t *count(uint64_t value) {
    return json_integer((json_int_t)value);
}

static json_t *amount(int64_t value) {
    return value == WEIR_UNKNOWN ? json_null() : json_integer(value);
}

static json_t *watermark(int64_t value) {
    if (value == WEIR_WATERMARK_END) return json_string("end");
    return value == WEIR_WATERMARK_NONE ? json_null() : json_integer(value);
}

static json_t *flag(bool value) {
    return json_boolean(value);
}

/* The page knows a member by its name in metrics.h. */
#define COPY(object, from, member, convert) put(object, #member, convert((from)->member))

static void add_split(json_t *list, const weir_split_metrics *split) {
    json_t *out = add_object(list);
    COPY(out, split, name, safe_string);
    COPY(out, split, unit, safe_string);
    COPY(out, split, position, amount);
    COPY(out, split, lag, amount);
    COPY(out, split, rows, count);
    COPY(out, split, watermark, watermark);
    COPY(out, split, silent_ms, json_integer);
    COPY(out, split, idle, flag);
    COPY(out, split, holds_watermark, flag);
    COPY(out, split, paused, flag);
    COPY(out, split, finished, flag);
    const weir_quantiles *delay = &split->delays.processing.recent;
    put(out, "p99_ms", delay->records ? json_integer(delay->p99_ms) : json_null());
}

static void add_source(json_t *list, const weir_source_metrics *source) {
    json_t *out = add_object(list);
    COPY(out, source, table, safe_string);
    COPY(out, source, connector, safe_string);
    COPY(out, source, operator_index, count);
    COPY(out, source, records, count);
    COPY(out, source, skipped, count);
    COPY(out, source, tombstones, count);
    COPY(out, source, dead_letters, count);
    COPY(out, source, nulled, count);
    COPY(out, source, splits_left_out, count);
    json_t *splits = put_list(out, "splits");
    for (size_t i = 0; i < source->split_count; i++) add_split(splits, &source->splits[i]);
}

static void add_operator(json_t *list, Interval recent, size_t index) {
    static const char *const roles[] = {
        [WEIR_ROLE_SOURCE] = "source", [WEIR_ROLE_STEP] = "step", [WEIR_ROLE_SINK] = "sink"};
    const weir_operator_metrics *now = &recent.now->operators[index];
    const weir_operator_metrics *before = interval_operator_before(recent, index);
    json_t *out = add_object(list);
    COPY(out, now, title, safe_string);
    COPY(out, now, description, safe_string);
    COPY(out, now, table, safe_string);
    COPY(out, now, rows_in, count);
    COPY(out, now, rows_out, count);
    COPY(out, now, late_rows, count);
    COPY(out, now, watermark, watermark);
    COPY(out, now, has_state, flag);
    COPY(out, now, state_entries, count);
    COPY(out, now, state_bytes, count);
    put(out, "role", json_string(roles[now->role]));
    put(out, "in_per_s", real(interval_rate(recent, now->rows_in, before->rows_in)));
    put(out, "out_per_s", real(interval_rate(recent, now->rows_out, before->rows_out)));
    put(out, "busy", real(interval_rate(recent, now->busy_ns, before->busy_ns) / 1e9));
    put(out, "blocked", real(interval_rate(recent, now->blocked_ns, before->blocked_ns) / 1e9));
    json_t *inputs = put_list(out, "inputs");
    for (size_t i = 0; i < now->input_count; i++)
        json_array_append_new(inputs, count(now->inputs[i]));
}

static json_t *describe_checkpoints(const weir_checkpoint_metrics *checkpoints) {
    json_t *out = checked(json_object());
    COPY(out, checkpoints, enabled, flag);
    COPY(out, checkpoints, interval_ms, json_integer);
    COPY(out, checkpoints, completed, count);
    COPY(out, checkpoints, failed, count);
    json_t *history = put_list(out, "history");
    for (size_t i = 0; i < checkpoints->history_count; i++) {
        const weir_checkpoint *checkpoint = &checkpoints->history[i];
        json_t *row = add_object(history);
        COPY(row, checkpoint, number, json_integer);
        COPY(row, checkpoint, began_at_ms, json_integer);
        COPY(row, checkpoint, duration_us, json_integer);
        COPY(row, checkpoint, pause_us, json_integer);
        COPY(row, checkpoint, state_bytes, count);
        COPY(row, checkpoint, written_bytes, count);
        COPY(row, checkpoint, failed, flag);
    }
    return out;
}

static void add_diagnosis(json_t *list, const weir_diagnosis *diagnosis) {
    json_t *out = add_object(list);
    COPY(out, diagnosis, kind, safe_string);
    COPY(out, diagnosis, text, safe_string);
    COPY(out, diagnosis, since_at_ms, json_integer);
    put(out, "level", json_string(diagnosis->level == WEIR_NOTE ? "note" : "warning"));
}

static void add_point(json_t *list, const Point *point) {
    json_t *out = add_object(list);
    COPY(out, point, at_ms, json_integer);
    COPY(out, point, read_per_s, real);
    COPY(out, point, written_per_s, real);
    COPY(out, point, lag_records, real);
    COPY(out, point, lag_bytes, real);
    COPY(out, point, processing_p50_ms, real);
    COPY(out, point, processing_p99_ms, real);
    COPY(out, point, delivery_p50_ms, real);
    COPY(out, point, delivery_p99_ms, real);
    COPY(out, point, state_bytes, real);
}

static json_t *summarise_job(const weir_job_metrics *job) {
    json_t *out = checked(json_object());
    COPY(out, job, id, count);
    COPY(out, job, title, safe_string);
    COPY(out, job, diagnosis_count, count);
    put(out, "phase", json_string(weir_phase_name(job->phase)));
    put(out, "ended", flag(job_has_ended(job)));
    return out;
}

static json_t *describe_job(const History *history, const weir_job_metrics *job, int64_t after_ms) {
    json_t *out = summarise_job(job);
    COPY(out, job, error, safe_string);
    COPY(out, job, restarts, count);
    COPY(out, job, started_at_ms, json_integer);
    COPY(out, job, elapsed_ms, json_integer);
    put(out, "progress", real(job->progress < 0 ? NAN : job->progress));
    put(out, "checkpoints", describe_checkpoints(&job->checkpoints));

    json_t *operators = put_list(out, "operators"), *sources = put_list(out, "sources");
    json_t *diagnoses = put_list(out, "diagnoses"), *points = put_list(out, "points");
    Interval recent = history_recent(history, job);
    for (size_t i = 0; i < job->operator_count; i++) add_operator(operators, recent, i);
    for (size_t i = 0; i < job->source_count; i++) add_source(sources, &job->sources[i]);
    for (size_t i = 0; i < job->diagnosis_count; i++) add_diagnosis(diagnoses, &job->diagnoses[i]);
    size_t point_count = 0;
    const Point *kept = history_points(history, job, &point_count);
    for (size_t i = 0; i < point_count; i++)
        if (kept[i].at_ms > after_ms) add_point(points, &kept[i]);
    return out;
}

static const weir_job_metrics *choose_job(const weir_metrics *snapshot, uint64_t id) {
    const weir_job_metrics *chosen = NULL;
    for (size_t i = 0; i < snapshot->job_count; i++) {
        const weir_job_metrics *job = &snapshot->jobs[i];
        if (job->id == id) return job;
        if (!chosen || job_has_ended(chosen)) chosen = job;
    }
    return chosen;
}

static int add_to_text(const char *data, size_t size, void *text) {
    text_add(text, (weir_text){data, size});
    return 0;
}

void status_write(Text *out, const History *history, Viewer *viewer) {
    const weir_metrics *snapshot = history_latest(history);
    json_t *status = checked(json_object());
    put(status, "version", json_string(weir_version()));
    COPY(status, snapshot, taken_at_ms, json_integer);
    json_t *jobs = put_list(status, "jobs");
    for (size_t i = 0; i < snapshot->job_count; i++)
        json_array_append_new(jobs, summarise_job(&snapshot->jobs[i]));
    const weir_job_metrics *job = choose_job(snapshot, viewer->wanted_id);
    int64_t after_ms = job && job->id == viewer->shown_id ? viewer->shown_at_ms : 0;
    put(status, "job", job ? describe_job(history, job, after_ms) : json_null());
    viewer->shown_id = job ? job->id : 0;
    viewer->shown_at_ms = snapshot->taken_at_ms;
    json_dump_callback(status, add_to_text, out, JSON_COMPACT | JSON_REAL_PRECISION(12));
    json_decref(status);
}
