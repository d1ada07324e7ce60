#include "operator/process/keys.h"

typedef struct {
    Table entries;
    Timeline moments[CLOCK_COUNT];
} Root;

/* All the timers of one time. */
typedef struct {
    TimelineNode node;
    Ref first, last;
} Moment;

/* It is in its key's timeline and in its moment's list. */
typedef struct {
    TimelineNode node;
    Ref before, after, moment, entry;
} KeyTimer;

static Root *edit_root(Keys *keys) {
    return HEAP_EDIT(Root, keys->heap, HEAP_ROOT);
}

static KeyHead *edit_head(Keys *keys, Ref entry) {
    return HEAP_EDIT(KeyHead, keys->heap, entry);
}

Status keys_claim(Keys *keys, Operator *op, IndexList columns, size_t value_size, Buffer *layout,
                  Error *err) {
    keys->key = stored_columns(&op->arena, op->context.input, columns.items, columns.count);
    keys->table = (TableType){&keys->key.codec, sizeof(KeyHead) + value_size, .removable = true};
    buffer_add(layout, STR(", with timers, by key"));
    row_codec_write_layout(layout, &keys->key.codec);
    return claim_with_layout(op, layout, &keys->heap, err);
}

const Ref *keys_visit(Keys *keys, Arena *arena, const Batch *in) {
    const Str *encoded =
        stored_encode(arena, &keys->key, in->columns, selection_of_range(arena, 0, in->rows));
    TableEntries entries = table_upsert_in(arena, keys->heap, &keys->table,
                                           &edit_root(keys)->entries, encoded, in->rows);
    for (size_t row = 0; row < in->rows; row++) ((KeyHead *)entries.values[row])->visits++;
    return entries.refs;
}

void keys_leave(Keys *keys, Ref entry) {
    if (--edit_head(keys, entry)->visits) return;
    const char *bytes = heap_read(keys->heap, entry);
    for (size_t i = 0; i < keys->table.value_size; i++)
        if (bytes[i]) return;
    table_remove(keys->heap, &keys->table, &edit_root(keys)->entries, entry);
}

const Column *keys_decode(const Keys *keys, Arena *arena, Ref entry) {
    const char *key = table_key(&keys->table, heap_read(keys->heap, entry));
    return row_decode(arena, &keys->key.codec, &key, 1);
}

static Ref find_timer(const Keys *keys, Ref entry, Clock clock, int64_t time) {
    return timeline_find(keys->heap, HEAP_READ(KeyHead, keys->heap, entry)->timers[clock], time);
}

void keys_set_timer(Keys *keys, Ref entry, Clock clock, int64_t time) {
    if (find_timer(keys, entry, clock, time)) return;
    Heap *heap = keys->heap;
    Ref at = timeline_ensure(heap, &edit_root(keys)->moments[clock], time, sizeof(Moment));
    Ref ref = timeline_add(heap, &edit_head(keys, entry)->timers[clock], time, sizeof(KeyTimer));
    Moment *moment = HEAP_EDIT(Moment, heap, at);
    KeyTimer *timer = HEAP_EDIT(KeyTimer, heap, ref);
    timer->before = moment->last;
    timer->moment = at;
    timer->entry = entry;
    *(moment->last ? &HEAP_EDIT(KeyTimer, heap, moment->last)->after : &moment->first) = ref;
    moment->last = ref;
}

static void remove_timer(Keys *keys, Clock clock, Ref ref) {
    Heap *heap = keys->heap;
    KeyTimer timer = *HEAP_READ(KeyTimer, heap, ref);
    Moment *moment = HEAP_EDIT(Moment, heap, timer.moment);
    *(timer.before ? &HEAP_EDIT(KeyTimer, heap, timer.before)->after : &moment->first) =
        timer.after;
    *(timer.after ? &HEAP_EDIT(KeyTimer, heap, timer.after)->before : &moment->last) = timer.before;
    timeline_unlink(heap, &edit_head(keys, timer.entry)->timers[clock], ref);
    heap_free(heap, ref, sizeof timer);
    if (moment->first) return;
    timeline_unlink(heap, &edit_root(keys)->moments[clock], timer.moment);
    heap_free(heap, timer.moment, sizeof *moment);
}

void keys_cancel_timer(Keys *keys, Ref entry, Clock clock, int64_t time) {
    Ref timer = find_timer(keys, entry, clock, time);
    if (timer) remove_timer(keys, clock, timer);
}

static const Moment *first_moment(const Keys *keys, Clock clock) {
    Ref first = timeline_first(keys->heap, HEAP_READ(Root, keys->heap, HEAP_ROOT)->moments[clock]);
    return first ? heap_read(keys->heap, first) : NULL;
}

int64_t keys_next_timer(const Keys *keys, Clock clock) {
    const Moment *moment = first_moment(keys, clock);
    return moment ? moment->node.time : INT64_MAX;
}

bool keys_take_timer(Keys *keys, Clock clock, int64_t until, DueTimer *out) {
    const Moment *moment = first_moment(keys, clock);
    if (!moment || moment->node.time > until) return false;
    *out = (DueTimer){HEAP_READ(KeyTimer, keys->heap, moment->first)->entry, moment->node.time};
    remove_timer(keys, clock, moment->first);
    edit_head(keys, out->entry)->visits++;
    return true;
}
