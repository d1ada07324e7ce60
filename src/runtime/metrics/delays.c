#include "runtime/metrics/delays.h"

#include "base/clock.h"

enum {
    MOST_SAMPLES = 256,
    /* An acknowledgement wakes nobody. To look after this part of the wait so far keeps the error
     * to that part, with few wake-ups. */
    LOOKS_PER_WAIT = 20,
};

typedef struct {
    int64_t stamp_ms;
    uint64_t records, ticket;
} Sample;

struct Delays {
    Delays *part_of;
    DelayHistory processing, delivery;
    Sample waiting[MOST_SAMPLES]; /* Oldest first. */
    size_t waiting_count;
    uint64_t grain; /* A sample of fewer records takes in the next. */
};

typedef enum { ON_WRITE, ON_FLUSH, ON_ACKNOWLEDGEMENT, ON_COMMIT } Moment;

/* A sink has delivered a ticket once so many of its rows are acknowledged. */
typedef struct {
    uint64_t ticket, rows;
} Mark;

typedef struct {
    Sink *sink;
    const Operator *op;
    Moment delivers;
    uint64_t delivered;
    Buffer marks;
} SinkProgress;

struct Deliveries {
    Arena arena;
    LIST(SinkProgress) sinks;
    LIST(Delays *) waiting;                 /* The splits that have samples waiting. */
    uint64_t issued, at_barrier, delivered; /* Tickets. */
};

Delays *delays_new(Delays *part_of) {
    Delays *delays = NEW(Delays);
    delays->part_of = part_of;
    return delays;
}

void delays_free(Delays *delays) {
    free(delays);
}

weir_delays delays_read(const Delays *delays, int64_t now_ms) {
    if (!delays) return (weir_delays){0};
    return (weir_delays){history_read(&delays->processing, now_ms),
                         history_read(&delays->delivery, now_ms)};
}

static Moment moment_of(const PipelineSink *sink) {
    const PlanTable *table = plan_node_table(sink->node);
    if (table && table->facts.exactly_once) return ON_COMMIT;
    if (sink->sink->unacknowledged) return ON_ACKNOWLEDGEMENT;
    return sink->sink->idle ? ON_FLUSH : sink->sink->commit ? ON_COMMIT : ON_WRITE;
}

Deliveries *deliveries_new(const Pipeline *pipeline) {
    Deliveries *deliveries = NEW(Deliveries);
    for (size_t i = 0; i < pipeline->sinks.count; i++) {
        const PipelineSink *sink = &pipeline->sinks.items[i];
        LIST_PUSH(&deliveries->arena, &deliveries->sinks,
                  (SinkProgress){.sink = sink->sink,
                                 .op = pipeline->operators[sink->node->index],
                                 .delivers = moment_of(sink)});
    }
    return deliveries;
}

void deliveries_free(Deliveries *deliveries) {
    if (!deliveries) return;
    for (size_t i = 0; i < deliveries->waiting.count; i++)
        deliveries->waiting.items[i]->waiting_count = 0;
    for (size_t i = 0; i < deliveries->sinks.count; i++)
        buffer_free(&deliveries->sinks.items[i].marks);
    arena_free(&deliveries->arena);
    free(deliveries);
}

/* Samples on either side of a barrier are committed far apart, so they are never merged. */
static void append(Delays *split, Sample sample, uint64_t at_barrier) {
    Sample *last = &split->waiting[MAX(split->waiting_count, 1) - 1];
    if (split->waiting_count && last->records < split->grain &&
        (last->ticket > at_barrier || sample.ticket <= at_barrier)) {
        last->records += sample.records;
        last->ticket = sample.ticket;
    } else {
        split->waiting[split->waiting_count++] = sample;
    }
}

static void coarsen(Delays *split, uint64_t at_barrier) {
    uint64_t records = 0;
    for (size_t i = 0; i < MOST_SAMPLES; i++) records += split->waiting[i].records;
    split->grain = records / (MOST_SAMPLES / 2) + 1;
    split->waiting_count = 0;
    for (size_t i = 0; i < MOST_SAMPLES; i++) append(split, split->waiting[i], at_barrier);
}

static void mark_sinks(Deliveries *deliveries) {
    for (size_t i = 0; i < deliveries->sinks.count; i++) {
        SinkProgress *sink = &deliveries->sinks.items[i];
        if (sink->delivers != ON_ACKNOWLEDGEMENT) continue;
        Mark mark = {deliveries->issued, sink->op->rows_out};
        Buffer *marks = &sink->marks;
        if (marks->size && ((Mark *)(marks->data + marks->size))[-1].rows == mark.rows)
            marks->size -= sizeof mark;
        buffer_append(marks, &mark, sizeof mark);
    }
}

/* A busy topic has many records to a millisecond, which make one sample. */
static size_t end_of_same_stamp(const Stamps *stamps, size_t first) {
    size_t end = first;
    while (end < stamps->records &&
           stamps->ms[end >> stamps->shift] == stamps->ms[first >> stamps->shift])
        end += (size_t)1 << stamps->shift;
    return MIN(end, stamps->records);
}

void deliveries_expect(Deliveries *deliveries, Delays *split, const Stamps *stamps) {
    int64_t wall_ms = clock_wall_ms(), now_ms = clock_steady_ms();
    bool was_waiting = split->waiting_count;
    deliveries->issued++;
    for (size_t first = 0, end; first < stamps->records; first = end) {
        end = end_of_same_stamp(stamps, first);
        Sample sample = {stamps->ms[first >> stamps->shift], end - first, deliveries->issued};
        if (sample.stamp_ms <= 0) continue;
        for (Delays *delays = split; delays; delays = delays->part_of)
            history_add(&delays->processing, now_ms, wall_ms - sample.stamp_ms, sample.records);
        if (split->waiting_count == MOST_SAMPLES) coarsen(split, deliveries->at_barrier);
        append(split, sample, deliveries->at_barrier);
    }
    if (!split->waiting_count) return;
    if (!was_waiting) LIST_PUSH(&deliveries->arena, &deliveries->waiting, split);
    mark_sinks(deliveries);
}

static void take_acknowledgements(SinkProgress *sink) {
    const Mark *marks = (const Mark *)sink->marks.data;
    size_t count = sink->marks.size / sizeof *marks, passed = 0;
    if (!count) return;
    uint64_t rows = sink->op->rows_out;
    rows -= MIN(rows, sink->sink->unacknowledged(sink->sink));
    while (passed < count && marks[passed].rows <= rows) sink->delivered = marks[passed++].ticket;
    if (!passed) return;
    sink->marks.size -= passed * sizeof *marks;
    memmove(sink->marks.data, marks + passed, sink->marks.size);
}

static void settle_split(Delays *split, uint64_t delivered, int64_t wall_ms, int64_t now_ms) {
    size_t passed = 0;
    for (; passed < split->waiting_count && split->waiting[passed].ticket <= delivered; passed++) {
        Sample sample = split->waiting[passed];
        for (Delays *delays = split; delays; delays = delays->part_of)
            history_add(&delays->delivery, now_ms, wall_ms - sample.stamp_ms, sample.records);
    }
    if (!passed) return;
    split->waiting_count -= passed;
    memmove(split->waiting, split->waiting + passed, split->waiting_count * sizeof(Sample));
    if (split->waiting_count < MOST_SAMPLES / 4) split->grain /= 2;
}

static void settle(Deliveries *deliveries) {
    uint64_t delivered = deliveries->issued;
    for (size_t i = 0; i < deliveries->sinks.count; i++)
        delivered = MIN(delivered, deliveries->sinks.items[i].delivered);
    if (delivered <= deliveries->delivered) return;
    deliveries->delivered = delivered;
    int64_t wall_ms = clock_wall_ms(), now_ms = clock_steady_ms();
    for (size_t i = deliveries->waiting.count; i-- > 0;) {
        Delays **split = &deliveries->waiting.items[i];
        settle_split(*split, delivered, wall_ms, now_ms);
        if (!(*split)->waiting_count)
            *split = deliveries->waiting.items[--deliveries->waiting.count];
    }
}

int64_t deliveries_check(Deliveries *deliveries, bool flushed) {
    if (!deliveries->waiting.count) return INT64_MAX;
    bool awaits_acknowledgement = false;
    for (size_t i = 0; i < deliveries->sinks.count; i++) {
        SinkProgress *sink = &deliveries->sinks.items[i];
        if (sink->delivers == ON_WRITE || (sink->delivers == ON_FLUSH && flushed))
            sink->delivered = deliveries->issued;
        take_acknowledgements(sink);
        awaits_acknowledgement |= sink->marks.size > 0;
    }
    settle(deliveries);
    if (!awaits_acknowledgement || !deliveries->waiting.count) return INT64_MAX;
    int64_t waited_ms = clock_wall_ms() - deliveries->waiting.items[0]->waiting[0].stamp_ms;
    return MAX(waited_ms / LOOKS_PER_WAIT, 1);
}

void deliveries_note_barrier(Deliveries *deliveries) {
    deliveries->at_barrier = deliveries->issued;
    deliveries_check(deliveries, true);
}

void deliveries_note_commit(Deliveries *deliveries) {
    for (size_t i = 0; i < deliveries->sinks.count; i++) {
        SinkProgress *sink = &deliveries->sinks.items[i];
        if (sink->delivers == ON_COMMIT) sink->delivered = deliveries->at_barrier;
    }
    settle(deliveries);
}
