#include "history.h"

#include "cli/text.h"
#include "figures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Rates span three steps. Over one, the bursts of a window would make them jump. */
enum { KEPT_SNAPSHOTS = 4 };

typedef struct {
    Point *points;
    size_t count;
} Track;

struct History {
    weir_metrics *snapshots[KEPT_SNAPSHOTS]; /* Newest first. */
    Track *tracks;                           /* One for each job of the newest, in its order. */
};

History *history_new(void) {
    return checked(calloc(1, sizeof(History)));
}

static size_t track_count(const History *history) {
    return history->snapshots[0] ? history->snapshots[0]->job_count : 0;
}

static void free_tracks(History *history) {
    for (size_t i = 0; i < track_count(history); i++) free(history->tracks[i].points);
    free(history->tracks);
}

void history_free(History *history) {
    free_tracks(history);
    for (size_t i = 0; i < KEPT_SNAPSHOTS; i++) weir_metrics_free(history->snapshots[i]);
    free(history);
}

static const weir_job_metrics *find_job(const weir_metrics *snapshot, uint64_t id) {
    for (size_t i = 0; snapshot && i < snapshot->job_count; i++)
        if (snapshot->jobs[i].id == id) return &snapshot->jobs[i];
    return NULL;
}

const weir_operator_metrics *interval_operator_before(Interval interval, size_t index) {
    static const weir_operator_metrics unstarted;
    bool known = interval.before && index < interval.before->operator_count;
    return known ? &interval.before->operators[index] : &unstarted;
}

double interval_rate(Interval interval, uint64_t now, uint64_t before) {
    int64_t ms = interval.now->elapsed_ms - (interval.before ? interval.before->elapsed_ms : 0);
    return ms > 0 && now > before ? (double)(now - before) * 1000 / (double)ms : 0;
}

static void add_operators(Point *point, Interval interval) {
    for (size_t i = 0; i < interval.now->operator_count; i++) {
        const weir_operator_metrics *now = &interval.now->operators[i];
        double rate =
            interval_rate(interval, now->rows_out, interval_operator_before(interval, i)->rows_out);
        if (now->role == WEIR_ROLE_SOURCE) point->read_per_s += rate;
        if (now->role == WEIR_ROLE_SINK) point->written_per_s += rate;
        point->state_bytes += (double)now->state_bytes;
    }
}

static void add_lags(Point *point, const weir_job_metrics *job) {
    for (size_t i = 0; i < job->source_count; i++) {
        const weir_source_metrics *source = &job->sources[i];
        if (source->lag == WEIR_UNKNOWN) continue;
        double *lag = source_lags_in_bytes(source) ? &point->lag_bytes : &point->lag_records;
        *lag = (isnan(*lag) ? 0 : *lag) + (double)source->lag;
    }
}

static Point make_point(int64_t at_ms, Interval interval) {
    const weir_quantiles *processing = &interval.now->delays.processing.recent;
    const weir_quantiles *delivery = &interval.now->delays.delivery.recent;
    Point point = {
        .at_ms = at_ms,
        .lag_records = NAN,
        .lag_bytes = NAN,
        .processing_p50_ms = processing->records ? (double)processing->p50_ms : NAN,
        .processing_p99_ms = processing->records ? (double)processing->p99_ms : NAN,
        .delivery_p50_ms = delivery->records ? (double)delivery->p50_ms : NAN,
        .delivery_p99_ms = delivery->records ? (double)delivery->p99_ms : NAN,
    };
    add_operators(&point, interval);
    add_lags(&point, interval.now);
    return point;
}

static void extend(Track *track, Point point) {
    if (track->count == HISTORY_POINTS)
        memmove(track->points, track->points + 1, --track->count * sizeof(Point));
    else
        track->points = checked(realloc(track->points, (track->count + 1) * sizeof(Point)));
    track->points[track->count++] = point;
}

void history_record(History *history, weir_metrics *snapshot) {
    const weir_metrics *previous = history->snapshots[0];
    const weir_metrics *earlier = history->snapshots[KEPT_SNAPSHOTS - 2];
    Track *tracks = checked(calloc(snapshot->job_count + 1, sizeof *tracks));
    for (size_t i = 0; i < snapshot->job_count; i++) {
        const weir_job_metrics *job = &snapshot->jobs[i], *before = find_job(previous, job->id);
        if (before) {
            tracks[i] = history->tracks[before - previous->jobs];
            history->tracks[before - previous->jobs] = (Track){0};
        }
        if (before && job_has_ended(before)) continue;
        Interval recent = {job, find_job(earlier, job->id)};
        extend(&tracks[i], make_point(snapshot->taken_at_ms, recent));
    }
    free_tracks(history);
    history->tracks = tracks;
    weir_metrics_free(history->snapshots[KEPT_SNAPSHOTS - 1]);
    for (size_t i = KEPT_SNAPSHOTS - 1; i; i--) history->snapshots[i] = history->snapshots[i - 1];
    history->snapshots[0] = snapshot;
}

const weir_metrics *history_latest(const History *history) {
    return history->snapshots[0];
}

const Point *history_points(const History *history, const weir_job_metrics *job, size_t *count) {
    const Track *track = &history->tracks[job - history->snapshots[0]->jobs];
    *count = track->count;
    return track->points;
}

Interval history_recent(const History *history, const weir_job_metrics *job) {
    const weir_metrics *oldest = history->snapshots[KEPT_SNAPSHOTS - 1];
    return (Interval){job, job_has_ended(job) ? NULL : find_job(oldest, job->id)};
}
