#include "connector/kafka/unpack_ahead.h"

#include "connector/lane.h"

enum { MOST_DOUBLINGS = 10 };

typedef struct {
    Task task;
    Lane lane;
    const UnpackAhead *ahead;
    Unpacker *unpacker;
    const Fetched *run; /* NULL while the lane is free. */
    bool is_sound;
    Polled result;
} RunLane;

struct UnpackAhead {
    const Source *source;
    const KafkaConfig *config;
    const Demand *demand;
    const ConnectorContext *context;
    Fetcher *fetcher;
    size_t lane_count;
    RunLane *lanes[MOST_LANES];
    unsigned failures_in_a_row;
    size_t runs_alone; /* So many are left to the source, after work that was of no use. */
};

static bool waits_for_server(const RecordPart *part) {
    return part->spec.format && part->spec.format->waits_for_server;
}

UnpackAhead *unpack_ahead_open(const Source *source, const KafkaConfig *config,
                               const Demand *demand, const ConnectorContext *context,
                               Fetcher *fetcher) {
    UnpackAhead *ahead = NEW(UnpackAhead);
    *ahead = (UnpackAhead){source, config, demand, context, .fetcher = fetcher};
    if (!waits_for_server(&config->key) && !waits_for_server(&config->value))
        ahead->lane_count = lanes_wanted(context);
    return ahead;
}

/* Only the first mishap of a kind is sure to be reported, so an unpacker that met one is replaced.
 */
static void unpack(Task *task) {
    RunLane *self = (RunLane *)task;
    Lane *lane = &self->lane;
    if (!self->unpacker)
        self->unpacker = unpacker_open(self->ahead->config, self->ahead->demand, &lane->reporter);
    const Feed *feed = self->run->feed;
    Polled *result = &self->result;
    Error ignored;
    *result = (Polled){0};
    lane->has_reported = false;
    self->is_sound =
        unpacker_read(self->unpacker, &feed->at, &feed->split.origin, &self->run->records,
                      &result->batch, &result->rejected, &ignored) == OK &&
        !lane->has_reported;
    if (self->is_sound) {
        result->prepared = lane_prepare(lane, &result->batch);
    } else {
        unpacker_close(self->unpacker);
        self->unpacker = NULL;
    }
}

static void free_lane(UnpackAhead *ahead, RunLane *self) {
    if (!self->run) return;
    crew_cancel(ahead->context->crew, &self->task);
    arena_reset(&self->lane.arena);
    fetcher_end_preview(ahead->fetcher, self->run);
    self->run = NULL;
}

void unpack_ahead_close(UnpackAhead *ahead) {
    if (!ahead) return;
    for (size_t i = 0; i < ahead->lane_count && ahead->lanes[i]; i++) {
        RunLane *self = ahead->lanes[i];
        free_lane(ahead, self);
        lane_close(&self->lane);
        unpacker_close(self->unpacker);
        free(self);
    }
    free(ahead);
}

static void submit(UnpackAhead *ahead) {
    size_t least_bytes = ahead->context->piece_bytes / 4;
    Task *tasks[MOST_LANES];
    size_t count = 0;
    for (size_t i = 0; i < ahead->lane_count; i++) {
        RunLane **self = &ahead->lanes[i];
        if (*self && (*self)->run) continue;
        const Fetched *run = fetcher_preview(ahead->fetcher, least_bytes);
        if (!run) break;
        if (!*self) {
            *self = NEW(RunLane);
            **self = (RunLane){.task = {.run = unpack}, .ahead = ahead};
            lane_open(&(*self)->lane, ahead->source);
        }
        (*self)->run = run;
        tasks[count++] = &(*self)->task;
    }
    if (count) crew_submit(ahead->context->crew, tasks, count);
}

/* Frees the lanes whose runs are gone or held back, and gives the one that has these records. */
static RunLane *sort_lanes(UnpackAhead *ahead, const Records *records, size_t *busy) {
    RunLane *found = NULL;
    for (size_t i = 0; i < ahead->lane_count && ahead->lanes[i]; i++) {
        RunLane *self = ahead->lanes[i];
        if (!self->run) continue;
        const Records *own = &self->run->records;
        if (own->offsets == records->offsets && own->count == records->count) {
            found = self;
        } else if (!fetcher_will_give(self->run)) {
            free_lane(ahead, self);
        }
        *busy += self->run != NULL;
    }
    return found;
}

bool unpack_ahead_take(UnpackAhead *ahead, const Records *records, Polled *out) {
    size_t busy = 0;
    RunLane *found = sort_lanes(ahead, records, &busy);
    if (ahead->runs_alone) {
        ahead->runs_alone--;
    } else if (busy <= ahead->lane_count / 2) {
        submit(ahead);
    }
    if (!found) return false;
    crew_await(ahead->context->crew, &found->task);
    out->helped_ns = found->task.helped_ns;
    if (!found->is_sound) {
        ahead->runs_alone = (size_t)1 << ahead->failures_in_a_row;
        ahead->failures_in_a_row = MIN(ahead->failures_in_a_row + 1, MOST_DOUBLINGS);
        return false;
    }
    ahead->failures_in_a_row = 0;
    out->batch = found->result.batch;
    out->rejected = found->result.rejected;
    out->prepared = found->result.prepared;
    return true;
}
