/* interval.c: the interval join.
 *
 * A slice is as wide as the interval, so a row's partners lie in two. A stored row is met until the
 * watermark passes the last time that a partner can have, whenever its slice happens to be freed.
 */
#include "base/clock.h"
#include "operator/join/event_time.h"
#include "operator/join/slices.h"
#include "state/time_queue.h"

#include <inttypes.h>

typedef struct {
    int64_t progress;
    Timeline slices[SIDES];
    TimeQueue verdicts[SIDES]; /* Refs of rows, each due when no partner can come any more. */
} IntervalRoot;

typedef struct {
    Slices slices;
    int64_t least_ms, most_ms; /* Of a partner's time less that of this side's row. */
} IntervalSide;

typedef struct {
    Matcher matcher;
    IntervalSide sides[SIDES];
    Slicer slicer;
    Tally late;
} IntervalJoin;

enum { SLICES_PER_INTERVAL = 2 };

static TimeQueue *verdicts_of(const IntervalJoin *join, size_t side) {
    return &HEAP_EDIT(IntervalRoot, join->matcher.heap, HEAP_ROOT)->verdicts[side];
}

/* When the last row that the side's first slice can hold expires. */
static int64_t first_slice_expiry(const IntervalJoin *join, size_t side) {
    int64_t start = slices_first_time(&join->sides[side].slices);
    return start == INT64_MAX ? start : start + join->slicer.slide + join->sides[side].most_ms;
}

static Status expire_side(IntervalJoin *join, size_t side, int64_t now, Error *err) {
    Matcher *matcher = &join->matcher;
    const Slices *slices = &join->sides[side].slices;
    TimeQueue *verdicts = verdicts_of(join, side);
    DueRows due = time_queue_take(&matcher->base.scratch, matcher->heap, verdicts, now);
    for (size_t i = 0; i < due.rows.count; i++) {
        Ref row;
        memcpy(&row, record_row(due.rows.items[i].record).data, sizeof row);
        TRY(matcher_verdict(matcher, side, row_party(slices->form, row), CHANGE_INSERT, err));
    }
    TRY(matcher_flush(matcher, err));
    time_queue_settle(matcher->heap, verdicts, due);
    while (first_slice_expiry(join, side) <= now)
        slices_drop(slices, timeline_first(matcher->heap, slices_timeline(slices)));
    return OK;
}

static void set_alarm(IntervalJoin *join) {
    Operator *op = &join->matcher.base;
    if (!join->matcher.spec->processing_time) return;
    op->alarm_ms = NO_ALARM;
    for (size_t side = 0; side < SIDES; side++) {
        int64_t verdict_ms = timers_next_time(join->matcher.heap, &verdicts_of(join, side)->runs);
        int64_t slice_ms = first_slice_expiry(join, side);
        op->alarm_ms = MIN(op->alarm_ms, MIN(verdict_ms, slice_ms));
    }
}

static Status expire(Operator *op, int64_t time, Error *err) {
    IntervalJoin *join = (IntervalJoin *)op;
    int64_t now = join_move_on(&join->matcher, time);
    for (size_t side = 0; side < SIDES; side++) TRY(expire_side(join, side, now, err));
    set_alarm(join);
    return OK;
}

static COLD void report_late(IntervalJoin *join, size_t side, const Batch *in, size_t row,
                             int64_t behind_ms) {
    if (!tally_add(&join->late)) return;
    report_warning(join->matcher.base.context.reporter,
                   "%s%sa late row (%" PRIu64 " so far) may have missed partners in the interval "
                   "join: %s is %" PRId64 ".%03d s behind the watermark; a longer delay in the "
                   "WATERMARK clause would keep them",
                   batch_place(in, row).text, in->origin ? ": " : "", join->late.count,
                   join->matcher.sides[side].input->time_name, behind_ms / 1000,
                   (int)(behind_ms % 1000));
}

static const int64_t *times_of(IntervalJoin *join, size_t side, const Batch *in,
                               Arrivals *arrivals) {
    Matcher *matcher = &join->matcher;
    int64_t now = join_progress(matcher);
    if (matcher->spec->processing_time) {
        int64_t *times = arena_alloc(&matcher->base.scratch, arrivals->count * sizeof *times);
        for (size_t i = 0; i < arrivals->count; i++) times[i] = now;
        return times;
    }
    const int64_t *times = arrival_times(matcher, side, in, arrivals);
    for (size_t i = 0; i < arrivals->count; i++)
        if (UNLIKELY(times[i] < now))
            report_late(join, side, in, arrivals->sources[i], now - times[i]);
    return times;
}

static void await_verdicts(IntervalJoin *join, size_t side, const Ref *rows, size_t count) {
    Arena *scratch = &join->matcher.base.scratch;
    const IntervalSide *own = &join->sides[side];
    int64_t *due = arena_alloc(scratch, count * sizeof *due);
    Str *refs = arena_alloc(scratch, count * sizeof *refs);
    for (size_t i = 0; i < count; i++) {
        due[i] = row_head(own->slices.form, rows[i])->time + own->most_ms + 1;
        refs[i] = (Str){(const char *)&rows[i], sizeof(Ref)};
    }
    time_queue_add(scratch, join->matcher.heap, verdicts_of(join, side), due, NULL, refs, count);
}

/* Stores the arrivals for which a partner can still come. The row of each, or zero. */
static const Ref *store(IntervalJoin *join, size_t side, const Arrivals *arrivals,
                        const int64_t *times) {
    Arena *scratch = &join->matcher.base.scratch;
    const IntervalSide *own = &join->sides[side];
    int64_t earliest = join_progress(&join->matcher) - own->most_ms;
    uint32_t *kept = arena_alloc(scratch, arrivals->count * sizeof *kept);
    int64_t *starts = arena_alloc(scratch, arrivals->count * sizeof *starts);
    size_t count = 0;
    for (size_t i = 0; i < arrivals->count; i++) {
        kept[count] = (uint32_t)i;
        starts[count] = slicer_place(join->slicer, times[i]).start;
        count += times[i] >= earliest && arrival_can_match(arrivals, i);
    }
    const Ref *added =
        slices_add(scratch, &own->slices, arrivals, (Selection){kept, count}, starts);
    Ref *rows = ARENA_ARRAY(scratch, Ref, arrivals->count);
    for (size_t i = 0; i < count; i++) {
        rows[kept[i]] = added[i];
        row_edit(own->slices.form, added[i])->time = times[kept[i]];
    }
    if (own->slices.form.counts_partners) await_verdicts(join, side, added, count);
    return rows;
}

/* For each arrival, the other side's chains that can hold its partners. */
static void find_chains(IntervalJoin *join, size_t side, const Arrivals *arrivals,
                        const int64_t *times, const Ref **chains) {
    Arena *scratch = &join->matcher.base.scratch;
    Slicer slicer = join->slicer;
    size_t count = arrivals->count;
    int64_t *restrict starts = arena_alloc(scratch, count * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[i] = slicer_place(slicer, times[i] + join->sides[side].least_ms).start;
    for (size_t k = 0; k < SLICES_PER_INTERVAL; k++) {
        chains[k] = slices_find(scratch, &join->sides[!side].slices, arrivals->keys, starts, count);
        for (size_t i = 0; i < count; i++) starts[i] += slicer.slide;
    }
}

static Status offer(IntervalJoin *join, size_t side, Party own, int64_t time, Ref chain,
                    Error *err) {
    Matcher *matcher = &join->matcher;
    RowForm others = join->sides[!side].slices.form;
    int64_t unexpired = join_progress(matcher) - join->sides[!side].most_ms;
    int64_t least = MAX(time + join->sides[side].least_ms, unexpired);
    int64_t most = time + join->sides[side].most_ms;
    FOR_EACH_IN_CHAIN(row, others, chain_first(matcher->heap, chain)) {
        int64_t other_time = row_head(others, row)->time;
        if (other_time >= least && other_time <= most)
            TRY(matcher_pair(matcher, side, own, row_party(others, row), CHANGE_INSERT, err));
    }
    return OK;
}

static Status interval_push(Operator *op, size_t side, const Batch *in, Error *err) {
    IntervalJoin *join = (IntervalJoin *)op;
    Matcher *matcher = &join->matcher;
    if (matcher->spec->processing_time) TRY(expire(op, clock_wall_ms(), err));
    Arrivals arrivals;
    TRY(matcher_read(matcher, side, in, &arrivals, err));
    const int64_t *times = times_of(join, side, in, &arrivals);
    const Ref *rows = store(join, side, &arrivals, times);
    set_alarm(join);
    if (!slices_timeline(&join->sides[!side].slices).root && !matcher->sides[side].counts_partners)
        return OK;
    const Ref *chains[SLICES_PER_INTERVAL];
    find_chains(join, side, &arrivals, times, chains);
    uint64_t *partners = ARENA_ARRAY(&op->scratch, uint64_t, arrivals.count);
    for (size_t i = 0; i < arrivals.count; i++) {
        Party own = rows[i] ? row_party(join->sides[side].slices.form, rows[i])
                            : (Party){arrivals.rows[i].data, &partners[i]};
        for (size_t k = 0; k < SLICES_PER_INTERVAL; k++)
            if (chains[k][i] && arrival_can_match(&arrivals, i))
                TRY(offer(join, side, own, times[i], chains[k][i], err));
        if (!rows[i]) TRY(matcher_verdict(matcher, side, own, CHANGE_INSERT, err));
    }
    return matcher_flush(matcher, err);
}

static Status interval_advance(Operator *op, Error *err) {
    return ((Matcher *)op)->spec->processing_time ? OK : expire(op, op->watermark, err);
}

static Status interval_finish(Operator *op, Error *err) {
    return expire(op, AFTER_ALL_ROWS, err);
}

static void interval_close(Operator *op) {
    uint64_t late = ((IntervalJoin *)op)->late.count;
    if (late)
        report_warning(op->context.reporter, "%s had %" PRIu64 " late row%s in all",
                       op->context.state_name, late, plural(late));
    matcher_close(op);
}

#define DISOWNED INT64_MIN /* The time of a row of another shard. */

static bool disown_chain(void *owner, Ref chain) {
    RowForm form = *(RowForm *)owner;
    FOR_EACH_IN_CHAIN(row, form, chain_first(form.heap, chain))
    row_edit(form, row)->time = DISOWNED;
    return true;
}

static const bool *judge_verdicts(Operator *op, const KeyCut *cut, const char **rows,
                                  size_t count) {
    (void)cut;
    bool *keeps = arena_alloc(&op->scratch, count);
    for (size_t i = 0; i < count; i++) {
        Ref row;
        memcpy(&row, rows[i], sizeof row);
        keeps[i] = HEAP_READ(JoinRow, ((Matcher *)op)->heap, row)->time != DISOWNED;
    }
    return keeps;
}

static void interval_cut(Operator *op, const KeyCut *cut) {
    IntervalJoin *join = (IntervalJoin *)op;
    for (size_t side = 0; side < SIDES; side++) {
        slices_cut(&join->sides[side].slices, cut, disown_chain);
        cut_queue(op, cut, join->matcher.heap, verdicts_of(join, side), judge_verdicts);
    }
}

Status interval_join_open(const JoinSpec *spec, const OperatorContext *context, Operator **out,
                          Error *err) {
    static const OperatorType type = {.push = interval_push,
                                      .advance = interval_advance,
                                      .alarm = expire,
                                      .finish = interval_finish,
                                      .close = interval_close,
                                      .cut = interval_cut};
    IntervalJoin *join = matcher_new(&type, sizeof *join, spec, context);
    Matcher *matcher = &join->matcher;
    TRY(matcher_claim_state(matcher, "slices of an interval", err));
    int64_t width_ms = MAX(spec->most_ms - spec->least_ms, 0) + 1;
    join->slicer = grid_slicer(&(WindowSpec){.size_ms = width_ms, .slide_ms = width_ms});
    for (size_t side = 0; side < SIDES; side++)
        join->sides[side] = (IntervalSide){
            slices_of(matcher, side, TIMED_HEAD,
                      HEAP_ROOT + offsetof(IntervalRoot, slices) + side * sizeof(Timeline)),
            side == LEFT ? spec->least_ms : -spec->most_ms,
            side == LEFT ? spec->most_ms : -spec->least_ms,
        };
    if (!spec->processing_time) {
        matcher->base.lateness_grain_ms = 1;
        /* A row may be given for as long as it is kept, and must then still be ahead. */
        matcher->base.watermark_delay_ms = MAX(MAX(spec->most_ms, -spec->least_ms), 0) + 1;
    }
    set_alarm(join);
    *out = &matcher->base;
    return OK;
}
