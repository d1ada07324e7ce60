/* mini_batch.c: a GROUP BY that sends one change per group and mini-batch.
 *
 * Rows reach the accumulators at once. The first time that a mini-batch touches a group, it notes
 * the results that the readers know, and at its end it sends the difference.
 */
#include "base/clock.h"
#include "operator/aggregate/groups.h"
#include "operator/key_groups.h"

typedef struct {
    Ref row; /* The results as last sent, unless there are none in demand. */
    int64_t was_sent;
} Pending;

static TableType pending_type(const Groups *op) {
    return (TableType){&op->key.codec, sizeof(Pending), false};
}

static Status encode_results(Groups *op, const char *const *values, size_t count, const Str **out,
                             Error *err) {
    Arena *scratch = &op->base.scratch;
    Column *columns = groups_columns(op);
    TRY(accumulators_emit(scratch, op->heap, &op->accumulators, values, count, columns, err));
    *out = stored_encode(scratch, &op->results, columns, selection_of_range(scratch, 0, count));
    return OK;
}

static Status note_touched(Groups *op, const Arrivals *arrivals, Error *err) {
    Arena *scratch = &op->base.scratch;
    TableType type = pending_type(op);
    TableEntries pending = table_upsert_in(scratch, op->heap, &type, &groups_root(op)->pending,
                                           arrivals->keys, arrivals->steps.rows.count);
    LIST(uint32_t) known = {0};
    for (size_t i = 0; i < pending.added.count; i++) {
        uint8_t effect = arrivals->effects[pending.added.rows[i]];
        if (effect != CHANGE_INSERT && effect != CHANGE_NONE)
            LIST_PUSH(scratch, &known, pending.added.rows[i]);
    }
    Selection rows = {known.items, known.count};
    const Str *sent;
    TRY(encode_results(op,
                       selection_gather(scratch, arrivals->entries.values, sizeof(char *), rows),
                       rows.count, &sent, err));
    for (size_t i = 0; i < rows.count; i++) {
        Pending *entry = (Pending *)pending.values[rows.rows[i]];
        entry->was_sent = true;
        if (sent[i].size)
            memcpy(heap_new(op->heap, sent[i].size, &entry->row), sent[i].data, sent[i].size);
    }
    return OK;
}

typedef struct {
    ChangeList results;
    LIST(const char *) keys;
} Changed;

static void add_change(Groups *op, Changed *changed, ChangeKind kind, Str key, Str results) {
    change_list_add_copy(&op->base, &changed->results, kind, results);
    if (changed->keys.count < changed->results.rows.count)
        LIST_PUSH(&op->base.scratch, &changed->keys, key.data);
}

/* `now` is NULL if the group has ended. */
static void settle(Groups *op, const Pending *pending, Str key, const Str *now, Changed *changed) {
    Str sent =
        pending->row ? row_at(&op->results.codec, heap_read(op->heap, pending->row)) : STR("");
    if (!pending->was_sent) {
        if (now) add_change(op, changed, CHANGE_INSERT, key, *now);
    } else if (!now) {
        add_change(op, changed, CHANGE_DELETE, key, sent);
    } else if (op->table->spec.ttl_ms || !str_equal(sent, *now)) {
        add_change(op, changed, CHANGE_UPDATE_BEFORE, key, sent);
        add_change(op, changed, CHANGE_UPDATE_AFTER, key, *now);
    }
    if (pending->row) heap_free(op->heap, pending->row, sent.size);
}

static Status send_some(Groups *op, LogCursor *cursor, size_t count, Error *err) {
    Arena *scratch = &op->base.scratch;
    arena_reset(scratch);
    TableType type = pending_type(op);
    const char **pending = arena_alloc(scratch, count * sizeof *pending);
    Str *keys = arena_alloc(scratch, count * sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        pending[i] = table_next(op->heap, &type, cursor);
        keys[i] = row_at(type.key, table_key(&type, pending[i]));
    }
    /* Not keyed_find: a change that waited past the TTL is still due. */
    const Ref *groups =
        table_find_in(scratch, op->heap, &op->table->type, &groups_root(op)->groups, keys, count);
    LIST(const char *) values = {0};
    for (size_t i = 0; i < count; i++)
        if (groups[i]) LIST_PUSH(scratch, &values, heap_read(op->heap, groups[i]));
    const Str *now;
    TRY(encode_results(op, values.items, values.count, &now, err));
    Changed changed = {0};
    for (size_t i = 0; i < count; i++)
        settle(op, (const Pending *)pending[i], keys[i], groups[i] ? now++ : NULL, &changed);

    Column *columns = groups_columns(op);
    groups_decode_keys(op, changed.keys.items, changed.keys.count, columns);
    stored_decode(scratch, &op->results, changed.results.rows.items, changed.keys.count, columns);
    return groups_emit(op, columns, changed.results.kinds.items, changed.keys.count, err);
}

static Status end_mini_batch(Operator *base, Error *err) {
    Groups *op = (Groups *)base;
    GroupsRoot *root = groups_root(op);
    LogCursor cursor = log_begin(&root->pending.entries);
    for (size_t left = table_count(&root->pending), count; left; left -= count) {
        count = MIN(left, groups_stride(op));
        TRY(send_some(op, &cursor, count, err));
    }
    table_clear(op->heap, &root->pending);
    root->pending_rows = 0;
    base->alarm_ms = NO_ALARM;
    return OK;
}

static Status push_part(Groups *op, const Batch *in, Error *err) {
    Arrivals arrivals = groups_admit(op, in);
    TRY(note_touched(op, &arrivals, err));
    accumulators_step(&op->base.scratch, op->heap, &op->accumulators, arrivals.entries.values,
                      in->columns, arrivals.steps);
    TRY(accumulators_check(&op->accumulators, err));
    groups_drop_empty(op, &arrivals);
    GroupsRoot *root = groups_root(op);
    if (!root->pending_rows) op->base.alarm_ms = clock_wall_ms() + op->spec->mini_batch_ms;
    root->pending_rows += (int64_t)in->rows;
    return root->pending_rows < op->spec->mini_batch_rows ? OK : end_mini_batch(&op->base, err);
}

/* A restored mini-batch may be longer than the setting now allows. */
static size_t room_left(const Groups *op) {
    int64_t held = HEAP_READ(GroupsRoot, op->heap, HEAP_ROOT)->pending_rows;
    return (size_t)MAX(op->spec->mini_batch_rows - held, 1);
}

static Status mini_batch_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    return groups_push_in_parts((Groups *)op, in, room_left, push_part, err);
}

static Status mini_batch_alarm(Operator *op, int64_t now_ms, Error *err) {
    (void)now_ms;
    return end_mini_batch(op, err);
}

static bool release_pending(void *owner, Ref entry) {
    Groups *op = owner;
    Ref row = HEAP_READ(Pending, op->heap, entry)->row;
    if (row) heap_free(op->heap, row, row_at(&op->results.codec, heap_read(op->heap, row)).size);
    return true;
}

static void mini_batch_cut(Operator *base, const KeyCut *cut) {
    Groups *op = (Groups *)base;
    TableType type = pending_type(op);
    cut_keyed_tables(base, cut);
    cut_table(cut, op->heap, &type, &groups_root(op)->pending, release_pending, op);
}

const OperatorType MINI_BATCH_TYPE = {.push = mini_batch_push,
                                      .alarm = mini_batch_alarm,
                                      .finish = end_mini_batch,
                                      .cut = mini_batch_cut};
