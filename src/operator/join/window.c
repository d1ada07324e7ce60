/* window.c: the window join. A slice holds the windows that end at its time. */
#include "operator/join/event_time.h"
#include "operator/join/slices.h"
#include "operator/late.h"
#include "operator/window/clock.h"

typedef struct {
    int64_t progress; /* Every window that ends at this wall time or before is closed. */
    Timeline slices[SIDES];
} WindowRoot;

typedef struct {
    Matcher matcher;
    Slices sides[SIDES];
    WindowClock clock;
    LateRows late;
} WindowJoin;

static Status window_push(Operator *op, size_t side, const Batch *in, Error *err) {
    WindowJoin *join = (WindowJoin *)op;
    Matcher *matcher = &join->matcher;
    Arrivals arrivals;
    TRY(matcher_read(matcher, side, in, &arrivals, err));
    int64_t *ends = arrival_times(matcher, side, in, &arrivals);
    int64_t closed_until = join_progress(matcher);
    uint32_t *kept = arena_alloc(&op->scratch, arrivals.count * sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < arrivals.count; i++) {
        if (UNLIKELY(ends[i] <= closed_until)) {
            late_drop(op, &join->late, in, arrivals.sources[i], closed_until - ends[i]);
        } else if (arrival_can_match(&arrivals, i)) {
            ends[count] = ends[i];
            kept[count++] = (uint32_t)i;
        } else {
            Party alone = {arrivals.rows[i].data, NULL};
            TRY(matcher_verdict(matcher, side, alone, CHANGE_INSERT, err));
        }
    }
    slices_add(&op->scratch, &join->sides[side], &arrivals, (Selection){kept, count}, ends);
    return matcher_flush(matcher, err);
}

static LogCursor first_chain(const Slices *slices, Ref slice) {
    return slice ? log_begin(&HEAP_READ(Slice, slices->form.heap, slice)->chains.entries)
                 : (LogCursor){0};
}

/* Joins the next batch of the left side's keys. */
static Status join_some_keys(WindowJoin *join, LogCursor *cursor, int64_t end, Error *err) {
    Matcher *matcher = &join->matcher;
    Arena *scratch = &matcher->base.scratch;
    const Slices *left = &join->sides[LEFT], *right = &join->sides[RIGHT];
    size_t room = matcher->base.context.batch_rows, count = 0;
    arena_reset(scratch);
    Ref *firsts = arena_alloc(scratch, room * sizeof *firsts);
    Str *keys = arena_alloc(scratch, room * sizeof *keys);
    int64_t *ends = arena_alloc(scratch, room * sizeof *ends);
    for (; count < room && log_has_record(matcher->heap, cursor); count++) {
        const char *chain = table_next(matcher->heap, &left->chains, cursor);
        firsts[count] = ((const Chain *)chain)->first;
        keys[count] = row_at(&matcher->key, table_key(&left->chains, chain));
        ends[count] = end;
    }
    const Ref *found = slices_find(scratch, right, keys, ends, count);
    for (size_t i = 0; i < count; i++) {
        Ref others = chain_first(matcher->heap, found[i]);
        FOR_EACH_IN_CHAIN(row, left->form, firsts[i]) {
            Party own = row_party(left->form, row);
            TRY(chain_offer(matcher, LEFT, own, right->form, others, CHANGE_INSERT, err));
            TRY(matcher_verdict(matcher, LEFT, own, CHANGE_INSERT, err));
        }
    }
    return OK;
}

static Status fire(WindowJoin *join, int64_t end, Error *err) {
    Matcher *matcher = &join->matcher;
    const Slices *right = &join->sides[RIGHT];
    Ref slices[SIDES];
    for (size_t side = 0; side < SIDES; side++)
        slices[side] = timeline_find(matcher->heap, slices_timeline(&join->sides[side]), end);
    LogCursor cursor = first_chain(&join->sides[LEFT], slices[LEFT]);
    while (log_has_record(matcher->heap, &cursor)) TRY(join_some_keys(join, &cursor, end, err));
    cursor = first_chain(right, right->form.counts_partners ? slices[RIGHT] : 0);
    for (const char *chain; (chain = table_next(matcher->heap, &right->chains, &cursor));)
        TRY(chain_judge(matcher, RIGHT, right->form, ((const Chain *)chain)->first, err));
    TRY(matcher_flush(matcher, err));
    for (size_t side = 0; side < SIDES; side++)
        if (slices[side]) slices_drop(&join->sides[side], slices[side]);
    return OK;
}

static int64_t next_end(const WindowJoin *join) {
    int64_t left = slices_first_time(&join->sides[LEFT]);
    int64_t right = slices_first_time(&join->sides[RIGHT]);
    return MIN(left, right);
}

static Status window_advance(Operator *op, Error *err) {
    WindowJoin *join = (WindowJoin *)op;
    if (op->watermark <= BEFORE_ALL_ROWS) return OK;
    int64_t wall = op->watermark >= AFTER_ALL_ROWS
                       ? AFTER_ALL_ROWS
                       : clock_earliest_wall(&join->clock, op->watermark + 1);
    int64_t closed_until = join_move_on(&join->matcher, wall);
    for (int64_t end; (end = next_end(join)) <= closed_until;) TRY(fire(join, end, err));
    return OK;
}

static void window_cut(Operator *op, const KeyCut *cut) {
    for (size_t side = 0; side < SIDES; side++)
        slices_cut(&((WindowJoin *)op)->sides[side], cut, NULL);
}

Status window_join_open(const JoinSpec *spec, const OperatorContext *context, Operator **out,
                        Error *err) {
    static const OperatorType type = {
        .push = window_push, .advance = window_advance, .close = matcher_close, .cut = window_cut};
    WindowJoin *join = matcher_new(&type, sizeof *join, spec, context);
    Matcher *matcher = &join->matcher;
    TRY(matcher_claim_state(matcher, "slices by window end", err));
    for (size_t side = 0; side < SIDES; side++)
        join->sides[side] =
            slices_of(matcher, side, PLAIN_HEAD,
                      HEAP_ROOT + offsetof(WindowRoot, slices) + side * sizeof(Timeline));
    join->clock = window_clock(spec->window);
    join->late = (LateRows){.time_name = "window_time", .cause = "its window has closed"};
    matcher->base.lateness_grain_ms = 1;
    *out = &matcher->base;
    return OK;
}
