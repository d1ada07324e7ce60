/* temporal.c: the temporal join in event time.
 *
 * A left row waits until the watermark reaches its time, by when its version has come. A version
 * is kept until the watermark reaches that of the next.
 */
#include "operator/join/event_time.h"
#include "operator/key_groups.h"

typedef struct {
    int64_t progress;
    Table versions;     /* A Timeline of them for each key. */
    TimeQueue waiting;  /* Of left rows: a word for the change kind, the key, then the row. */
    TimeQueue starting; /* The key of each version, due at its time. */
} TemporalRoot;

/* The row follows, unless the key is deleted from this time on. */
typedef struct {
    TimelineNode node;
    uint32_t size;
    uint32_t deleted;
} Version;

typedef struct {
    Matcher matcher;
    KeyedTable *versions;
} TemporalJoin;

/* A left row whose time has come. */
typedef struct {
    const char *row;
    int64_t time;
    ChangeKind kind;
} Probe;

static TemporalRoot *root_of(const TemporalJoin *join) {
    return HEAP_EDIT(TemporalRoot, join->matcher.heap, HEAP_ROOT);
}

static void drop_version(Heap *heap, Timeline *versions, Ref version) {
    timeline_unlink(heap, versions, version);
    heap_free(heap, version, HEAP_READ(Version, heap, version)->size);
    heap->entries--;
}

static void release_versions(void *heap, char *value) {
    Timeline *versions = (Timeline *)value;
    while (versions->root) drop_version(heap, versions, versions->root);
}

/* Drops the versions that no row from now on can meet, and then the keys that have none. */
static void prune(TemporalJoin *join, const Str *keys, size_t count) {
    Heap *heap = join->matcher.heap;
    Arena *scratch = &join->matcher.base.scratch;
    const Ref *entries = keyed_find(scratch, join->versions, keys, count);
    RefList emptied = {0};
    for (size_t i = 0; i < count; i++) {
        if (!entries[i]) continue;
        Timeline *versions = HEAP_EDIT(Timeline, heap, entries[i]);
        Ref current = timeline_around(heap, *versions, join_progress(&join->matcher)).at_or_before;
        if (!current) continue;
        for (Ref first; (first = timeline_first(heap, *versions)) != current;)
            drop_version(heap, versions, first);
        if (HEAP_READ(Version, heap, current)->deleted) drop_version(heap, versions, current);
        if (!versions->root) LIST_PUSH(scratch, &emptied, entries[i]);
    }
    for (size_t i = 0; i < emptied.count; i++) keyed_remove(join->versions, emptied.items[i]);
}

static void put_version(Heap *heap, Timeline *versions, int64_t time, Str row, bool deleted) {
    Ref replaced = timeline_find(heap, *versions, time);
    if (replaced) drop_version(heap, versions, replaced);
    size_t size = sizeof(Version) + (deleted ? 0 : row.size);
    Version *version = heap_edit(heap, timeline_add(heap, versions, time, size), size);
    version->size = (uint32_t)size;
    version->deleted = deleted;
    if (!deleted) memcpy(version + 1, row.data, row.size);
    heap->entries++;
}

static void add_versions(TemporalJoin *join, const Batch *in, const Arrivals *arrivals,
                         const int64_t *times) {
    Matcher *matcher = &join->matcher;
    Arena *scratch = &matcher->base.scratch;
    uint32_t *kept = arena_alloc(scratch, arrivals->count * sizeof *kept);
    Selection rows = {kept, 0};
    for (size_t i = 0; i < arrivals->count; i++) {
        kept[rows.count] = (uint32_t)i;
        rows.count += arrival_can_match(arrivals, i) &&
                      batch_change(in, arrivals->sources[i]) != CHANGE_UPDATE_BEFORE;
    }
    const Str *keys = selection_gather(scratch, arrivals->keys, sizeof *keys, rows);
    times = selection_gather(scratch, times, sizeof *times, rows);
    TableEntries entries = keyed_upsert(scratch, join->versions, keys, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        bool deleted = batch_change(in, arrivals->sources[kept[i]]) == CHANGE_DELETE;
        put_version(matcher->heap, (Timeline *)entries.values[i], times[i], arrivals->rows[kept[i]],
                    deleted);
        keyed_renew(join->versions, entries.values[i]);
    }
    time_queue_add(scratch, matcher->heap, &root_of(join)->starting, times, NULL, keys, rows.count);
}

static Status join_probes(TemporalJoin *join, const Probe *probes, const Str *keys, size_t count,
                          Error *err) {
    Matcher *matcher = &join->matcher;
    const Heap *heap = matcher->heap;
    const Ref *entries = keyed_find(&matcher->base.scratch, join->versions, keys, count);
    uint64_t *partners = ARENA_ARRAY(&matcher->base.scratch, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        Timeline versions = entries[i] ? *HEAP_READ(Timeline, heap, entries[i]) : (Timeline){0};
        Ref found = timeline_around(heap, versions, probes[i].time).at_or_before;
        Party own = {probes[i].row, &partners[i]};
        if (found && !HEAP_READ(Version, heap, found)->deleted) {
            Party version = {(const char *)(HEAP_READ(Version, heap, found) + 1), NULL};
            TRY(matcher_pair(matcher, LEFT, own, version, probes[i].kind, err));
        }
        TRY(matcher_verdict(matcher, LEFT, own, probes[i].kind, err));
    }
    return matcher_flush(matcher, err);
}

static Status release_waiting(TemporalJoin *join, Error *err) {
    Matcher *matcher = &join->matcher;
    Arena *scratch = &matcher->base.scratch;
    TimeQueue *waiting = &root_of(join)->waiting;
    DueRows due = time_queue_take(scratch, matcher->heap, waiting, join_progress(matcher));
    Probe *probes = arena_alloc(scratch, due.rows.count * sizeof *probes);
    Str *keys = arena_alloc(scratch, due.rows.count * sizeof *keys);
    for (size_t i = 0; i < due.rows.count; i++) {
        const Record *record = due.rows.items[i].record;
        const char *bytes = record_row(record).data;
        keys[i] = row_at(&matcher->key, bytes + ROW_WORD);
        probes[i] = (Probe){keys[i].data + keys[i].size, queued_time(record), (uint8_t)*bytes};
    }
    TRY(join_probes(join, probes, keys, due.rows.count, err));
    time_queue_settle(matcher->heap, waiting, due);
    return OK;
}

static void start_versions(TemporalJoin *join) {
    Matcher *matcher = &join->matcher;
    Arena *scratch = &matcher->base.scratch;
    TimeQueue *starting = &root_of(join)->starting;
    DueRows due = time_queue_take(scratch, matcher->heap, starting, join_progress(matcher));
    Str *keys = arena_alloc(scratch, due.rows.count * sizeof *keys);
    for (size_t i = 0; i < due.rows.count; i++) keys[i] = record_row(due.rows.items[i].record);
    prune(join, keys, due.rows.count);
    time_queue_settle(matcher->heap, starting, due);
}

static void add_waiting(TemporalJoin *join, const Batch *in, const Arrivals *arrivals,
                        int64_t *times) {
    Matcher *matcher = &join->matcher;
    Arena *scratch = &matcher->base.scratch;
    const Column *time = &in->columns[matcher->spec->inputs[LEFT].time_column];
    Str *rows = arena_alloc(scratch, arrivals->count * sizeof *rows);
    for (size_t i = 0; i < arrivals->count; i++) {
        Str key = arrivals->keys[i], row = arrivals->rows[i];
        uint64_t kind = batch_change(in, arrivals->sources[i]);
        if (kind == CHANGE_UPDATE_BEFORE && !matcher->base.context.gives_before)
            kind = CHANGE_DELETE;
        char *bytes = arena_alloc(scratch, ROW_WORD + key.size + row.size);
        memcpy(bytes, &kind, ROW_WORD);
        memcpy(bytes + ROW_WORD, key.data, key.size);
        memcpy(bytes + ROW_WORD + key.size, row.data, row.size);
        rows[i] = (Str){bytes, ROW_WORD + key.size + row.size};
        if (!column_is_valid(time, arrivals->sources[i])) times[i] = BEFORE_ALL_ROWS;
    }
    time_queue_add(scratch, matcher->heap, &root_of(join)->waiting, times, NULL, rows,
                   arrivals->count);
}

static Status temporal_push(Operator *op, size_t side, const Batch *in, Error *err) {
    TemporalJoin *join = (TemporalJoin *)op;
    Arrivals arrivals;
    TRY(matcher_read(&join->matcher, side, in, &arrivals, err));
    int64_t *times = arrival_times(&join->matcher, side, in, &arrivals);
    if (side == LEFT) {
        add_waiting(join, in, &arrivals, times);
    } else {
        add_versions(join, in, &arrivals, times);
    }
    return OK;
}

static Status temporal_advance(Operator *op, Error *err) {
    TemporalJoin *join = (TemporalJoin *)op;
    join_move_on(&join->matcher, op->watermark);
    TRY(release_waiting(join, err));
    start_versions(join);
    return OK;
}

static const bool *judge_waiting(Operator *op, const KeyCut *cut, const char **rows, size_t count) {
    for (size_t i = 0; i < count; i++) rows[i] += ROW_WORD;
    return cut_keeps_keys(&op->scratch, cut, &((Matcher *)op)->key, rows, count);
}

static void temporal_cut(Operator *op, const KeyCut *cut) {
    TemporalJoin *join = (TemporalJoin *)op;
    cut_keyed_tables(op, cut);
    cut_queue(op, cut, join->matcher.heap, &root_of(join)->waiting, judge_waiting);
}

Status temporal_join_open(const JoinSpec *spec, const OperatorContext *context, Operator **out,
                          Error *err) {
    static const OperatorType type = {.push = temporal_push,
                                      .advance = temporal_advance,
                                      .close = matcher_close,
                                      .cut = temporal_cut};
    TemporalJoin *join = matcher_new(&type, sizeof *join, spec, context);
    Matcher *matcher = &join->matcher;
    int64_t ttl_ms = context->state_ttl_ms[RIGHT];
    TRY(matcher_claim_state(matcher, ttl_ms ? "versions with a TTL" : "versions", err));
    join->versions = operator_keyed_table(
        &matcher->base, matcher->heap,
        (KeyedSpec){
            .type = {.key = &matcher->key, .value_size = sizeof(Timeline), .removable = true},
            .table = HEAP_ROOT + offsetof(TemporalRoot, versions),
            .ttl_ms = ttl_ms,
            .release = release_versions,
            .owner = matcher->heap,
        });
    matcher->base.lateness_grain_ms = 1;
    *out = &matcher->base;
    return OK;
}
