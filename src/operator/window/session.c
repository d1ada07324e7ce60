/* session.c: SESSION, with an aggregate or without.
 *
 * Each key has a timeline of open sessions that neither overlap nor touch. A session holds
 * accumulators, or else its rows. It has one timer, which is set again if it goes off too soon, so
 * a row that makes a session longer costs no work on timers.
 */
#include "operator/key_groups.h"
#include "operator/window/firing.h"
#include "operator/window/kinds.h"
#include "state/row_list.h"
#include "state/table.h"
#include "state/timers.h"

typedef struct {
    TimelineNode node; /* At its start. */
    int64_t end;
    Timer timer;
    Ref key;         /* Its entry. Zero once merged away: it then only waits for its timer. */
    uint64_t serial; /* Orders sessions that end together, whenever their timers were set. */
    char content[];
} Session;

typedef struct {
    FiringRoot firing;
    Table keys; /* Of Timelines. */
    Timers timers;
    uint64_t next_serial;
} SessionRoot;

typedef struct {
    WindowOperator base;
    TableType keys;
    size_t session_size;
    bool keeps_rows;
    RowCodec row;
    const size_t *row_columns; /* The input columns in demand. */
    bool has_changes;          /* A row ends in one more field, its kind of change. */
} Sessions;

static SessionRoot *root_edit(const Sessions *op) {
    return HEAP_EDIT(SessionRoot, op->base.heap, HEAP_ROOT);
}

static Session *session_edit(const Sessions *op, Ref session) {
    return heap_edit(op->base.heap, session, op->session_size);
}

static void set_timer(Sessions *op, Ref session, int64_t time) {
    timers_set(op->base.heap, &root_edit(op)->timers, time, session + offsetof(Session, timer));
}

/* Adding rows. */

/* Rows that have found their session, and are not in it yet. */
typedef struct {
    const Batch *in;
    char **contents;  /* By row. */
    uint8_t *changes; /* Likewise. */
    uint32_t *rows;
    size_t count;
} Placed;

static void add_placed(Sessions *op, Placed *placed) {
    Arena *scratch = &op->base.base.scratch;
    Selection rows = {placed->rows, placed->count};
    placed->count = 0;
    if (!op->keeps_rows) {
        accumulators_apply(scratch, op->base.heap, &op->base.accumulators, placed->contents,
                           placed->in, rows);
        return;
    }
    Column *columns = ARENA_ARRAY(scratch, Column, op->row.field_count);
    const Batch *in = placed->in;
    size_t width = op->row.field_count - op->has_changes;
    for (size_t i = 0; i < width; i++) columns[i] = in->columns[op->row_columns[i]];
    if (op->has_changes)
        columns[width] =
            (Column){.type = &TINYINT_TYPE, .rows = in->rows, .values = placed->changes};
    const Str *encoded = row_encode(scratch, &op->row, columns, rows);
    for (size_t i = 0; i < rows.count; i++)
        row_list_add(op->base.heap, (RowList *)placed->contents[rows.rows[i]], encoded[i]);
}

static void merge_sessions(Sessions *op, Timeline *timeline, Session *earlier, Ref later_ref) {
    Heap *heap = op->base.heap;
    Session *later = session_edit(op, later_ref);
    if (op->keeps_rows) {
        row_list_splice(heap, (RowList *)earlier->content, (RowList *)later->content);
    } else {
        accumulators_absorb(&op->base.base.scratch, heap, &op->base.accumulators, earlier->content,
                            later->content);
    }
    earlier->end = later->end;
    later->key = 0;
    timeline_unlink(heap, timeline, later_ref);
}

static Session *open_session(Sessions *op, Ref key, Timeline *timeline, int64_t start,
                             int64_t end) {
    Ref ref = timeline_add(op->base.heap, timeline, start, op->session_size);
    Session *session = session_edit(op, ref);
    session->end = end;
    session->key = key;
    session->serial = root_edit(op)->next_serial++;
    set_timer(op, ref, end);
    return session;
}

/* The session that holds a new row, or NULL if the row is late. */
static Session *place_row(Sessions *op, Placed *placed, Ref key, Timeline *timeline, int64_t time) {
    Heap *heap = op->base.heap;
    int64_t end = time + op->base.window.size_ms;
    Neighbours near = timeline_around(heap, *timeline, time);
    bool joins_later = near.after && timeline_time(heap, near.after) <= end;
    if (near.at_or_before && time <= HEAP_READ(Session, heap, near.at_or_before)->end) {
        Session *session = session_edit(op, near.at_or_before);
        session->end = MAX(session->end, end);
        if (joins_later) {
            add_placed(op, placed); /* Some may belong to the session that is about to go. */
            merge_sessions(op, timeline, session, near.after);
        }
        return session;
    }
    if (joins_later) {
        Session *session = session_edit(op, near.after);
        session->node.time = time;
        return session;
    }
    return end > firing_closed_until(&op->base) ? open_session(op, key, timeline, time, end) : NULL;
}

static void remove_key_if_unused(Sessions *op, Ref key) {
    if (!HEAP_READ(Timeline, op->base.heap, key)->root)
        table_remove(op->base.heap, &op->keys, &root_edit(op)->keys, key);
}

static Status sessions_add_rows(WindowOperator *base, const Batch *in, Error *err) {
    Sessions *op = (Sessions *)base;
    Arena *scratch = &base->base.scratch;
    RowTimes times;
    TRY(firing_row_times(base, in, &times, err));
    TableEntries keys = table_upsert_in(scratch, base->heap, &op->keys, &root_edit(op)->keys,
                                        firing_row_keys(base, in, times.rows), times.rows.count);
    Placed placed = {.in = in,
                     .changes =
                         in->changes ? (uint8_t *)in->changes : arena_zeroed(scratch, in->rows),
                     .contents = arena_alloc(scratch, in->rows * sizeof(char *)),
                     .rows = arena_alloc(scratch, in->rows * sizeof(uint32_t))};
    for (size_t i = 0; i < times.rows.count; i++) {
        uint32_t row = times.rows.rows[i];
        Session *session =
            place_row(op, &placed, keys.refs[i], (Timeline *)keys.values[i], times.times[row]);
        if (session) {
            placed.contents[row] = session->content;
            placed.rows[placed.count++] = row;
        } else {
            firing_drop_late(base, in, row, times.times[row]);
        }
    }
    add_placed(op, &placed);
    for (size_t i = 0; i < keys.added.count; i++)
        remove_key_if_unused(op, keys.refs[keys.added.rows[i]]);
    return OK;
}

/* Firing. */

static int64_t sessions_next_end(const WindowOperator *base) {
    return timers_next_time(base->heap, &HEAP_READ(SessionRoot, base->heap, HEAP_ROOT)->timers);
}

typedef struct {
    uint64_t serial;
    Ref session;
} Due;

static int compare_due(const void *a, const void *b) {
    uint64_t first = ((const Due *)a)->serial, second = ((const Due *)b)->serial;
    return (first > second) - (first < second);
}

/* Lists, in the operator's `work`, the sessions that really end now. */
static size_t collect_due(Sessions *op, int64_t end) {
    Heap *heap = op->base.heap;
    Buffer *work = &op->base.work;
    work->size = 0;
    for (Ref timer = timers_take_next(heap, &root_edit(op)->timers); timer;) {
        Ref ref = timer - offsetof(Session, timer);
        const Session *session = heap_read(heap, ref);
        timer = session->timer.next;
        if (!session->key) {
            heap_free(heap, ref, op->session_size);
        } else if (session->end > end) {
            set_timer(op, ref, session->end);
        } else {
            buffer_append(work, &(Due){session->serial, ref}, sizeof(Due));
        }
    }
    size_t count = work->size / sizeof(Due);
    if (count > 1) qsort(work->data, count, sizeof(Due), compare_due);
    return count;
}

static Status add_results(Sessions *op, const Session *session, Error *err) {
    WindowOperator *base = &op->base;
    const char *key = table_key(&op->keys, heap_read(base->heap, session->key));
    if (!op->keeps_rows)
        return firing_add_result(base, session->content, key, session->node.time, session->end,
                                 err);
    const RowList *rows = (const RowList *)session->content;
    LogCursor cursor = log_begin(&rows->log);
    for (size_t i = 0; i < rows->count; i++)
        TRY(firing_add_result(base, row_list_next(base->heap, &op->row, &cursor).data, key,
                              session->node.time, session->end, err));
    return OK;
}

static Status sessions_fire(WindowOperator *base, int64_t end, Error *err) {
    Sessions *op = (Sessions *)base;
    size_t count = collect_due(op, end);
    for (size_t i = 0; i < count; i++) {
        Ref session = ((const Due *)base->work.data)[i].session;
        TRY(add_results(op, heap_read(base->heap, session), err));
        buffer_append(&base->spent, &session, sizeof session);
    }
    return OK;
}

static Status sessions_make_columns(WindowOperator *base, Column *columns, Error *err) {
    const Sessions *op = (const Sessions *)base;
    if (!op->keeps_rows) return firing_aggregate_columns(base, columns, err);
    const Column *kept =
        row_decode(&base->base.scratch, &op->row, base->results.values, base->results.count);
    size_t width = op->row.field_count - op->has_changes;
    for (size_t i = 0; i < width; i++) columns[op->row_columns[i]] = kept[i];
    if (op->has_changes) base->results.changes = kept[width].values;
    return OK;
}

static void clear_content(Sessions *op, Session *session) {
    if (op->keeps_rows) {
        row_list_clear(op->base.heap, (RowList *)session->content);
    } else {
        accumulators_clear(op->base.heap, &op->base.accumulators, session->content);
    }
}

static void sessions_free_spent(WindowOperator *base) {
    Sessions *op = (Sessions *)base;
    const Ref *spent = (const Ref *)base->spent.data;
    for (size_t i = 0; i < base->spent.size / sizeof *spent; i++) {
        Session *session = session_edit(op, spent[i]);
        clear_content(op, session);
        timeline_unlink(base->heap, HEAP_EDIT(Timeline, base->heap, session->key), spent[i]);
        remove_key_if_unused(op, session->key);
        heap_free(base->heap, spent[i], op->session_size);
    }
}

/* The sessions are left to their timers, as if merged away. */
static bool release_key(void *owner, Ref key) {
    Sessions *op = owner;
    Heap *heap = op->base.heap;
    for (Timeline *timeline = HEAP_EDIT(Timeline, heap, key); timeline->root;) {
        Session *session = session_edit(op, timeline->root);
        clear_content(op, session);
        session->key = 0;
        timeline_unlink(heap, timeline, timeline->root);
    }
    return true;
}

static void sessions_cut(WindowOperator *base, const KeyCut *cut) {
    Sessions *op = (Sessions *)base;
    cut_table(cut, base->heap, &op->keys, &root_edit(op)->keys, release_key, op);
}

static const WindowSteps SESSION_STEPS = {sessions_add_rows,     sessions_next_end,   sessions_fire,
                                          sessions_make_columns, sessions_free_spent, sessions_cut};

static Sessions *sessions_new(const WindowSpec *window, const size_t *keys, size_t key_count,
                              const OperatorContext *context) {
    Sessions *op = firing_new(&SESSION_STEPS, sizeof *op, window, context);
    firing_set_key(&op->base, keys, key_count);
    op->keys = (TableType){&op->base.key, sizeof(Timeline), true};
    return op;
}

Status session_aggregate_open(const WindowAggregateSpec *spec, const OperatorContext *context,
                              Operator **out, Error *err) {
    Sessions *op = sessions_new(&spec->window, spec->keys, spec->key_count, context);
    op->base.accumulators = accumulators_make(&op->base.base.arena, spec->calls, spec->call_count,
                                              context->demand, spec->key_count);
    op->session_size = sizeof(Session) + op->base.accumulators.value_size;
    return firing_start(&op->base, "aggregates", out, err);
}

/* Stored rows have only the parts that were in demand: " 1 3.2". */
static void write_demand(Buffer *out, Arena *arena, const char *path, const Type *row,
                         const Demand *demand) {
    for (size_t i = 0; i < row->field_count; i++) {
        const Demand *field = demand_field(demand, i);
        if (!demand_needed(field)) continue;
        if (field && field->fields)
            write_demand(out, arena, arena_printf(arena, "%s%zu.", path, i + 1),
                         row->fields[i].type, field);
        else
            buffer_printf(out, " %s%zu", path, i + 1);
    }
}

static const char *describe_rows(Sessions *op) {
    Operator *base = &op->base.base;
    Buffer text = {0};
    buffer_add_cstr(&text, "rows with the columns");
    write_demand(&text, &base->scratch, "", base->context.input, base->context.demand);
    row_codec_write_layout(&text, &op->row);
    const char *form = arena_cstr(&base->scratch, buffer_view(&text));
    buffer_free(&text);
    return form;
}

Status session_assign_open(const WindowAssignSpec *spec, const OperatorContext *context,
                           Operator **out, Error *err) {
    Sessions *op = sessions_new(&spec->window, spec->keys, spec->key_count, context);
    Arena *arena = &op->base.base.arena;
    size_t *columns = ARENA_ARRAY(arena, size_t, context->input->field_count);
    const Type **types = ARENA_ARRAY(arena, const Type *, context->input->field_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < context->input->field_count; i++) {
        if (!demand_needed(demand_field(context->demand, i))) continue;
        columns[count] = i;
        types[count++] = context->input->fields[i].type;
    }
    if (spec->has_changes) types[count++] = &TINYINT_TYPE;
    op->has_changes = spec->has_changes;
    op->keeps_rows = true;
    op->row_columns = columns;
    op->row = row_codec(arena, types, count, true);
    op->session_size = sizeof(Session) + sizeof(RowList);
    return firing_start(&op->base, describe_rows(op), out, err);
}
