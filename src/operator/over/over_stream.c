/* over_stream.c: OVER of rows that come in order of time. Each goes straight on with its results.
 */
#include "operator/key_groups.h"
#include "operator/late.h"
#include "operator/over/frames.h"
#include "state/ranking.h"

/* Lies in a key's value, after the accumulators. */
typedef struct {
    Timer expiry; /* Of a frame that is bounded in time. */
    Ranking past; /* The arguments of the rows that the frame or a LAG still needs, by time. */
    int64_t last_time;
    uint64_t last_peers; /* The number of the last row's group of peers. */
    int64_t ranks[OVER_DENSE_RANK + 1];
} Partition;

typedef struct {
    Table partitions;
    Timers expiries;
    uint64_t peer_groups;
} OverRoot;

typedef struct {
    Operator base;
    const OverSpec *spec;
    Heap *heap;
    KeyedTable *partitions;
    StoredColumns key, arguments;
    Accumulators accumulators;
    size_t most_past; /* Rows kept per key, the current one included. */
    LateRows late;
} OverStream;

/* The work on one batch. */
typedef struct {
    const int64_t *times;
    TableEntries entries;
    const Str *encoded;
    FrameMoves moves; /* Each has a row of its own in the next two. */
    LIST(const char *) moved_rows;
    LIST(char *) moved_values;
    LIST(Ref) spent;
    Column *output;
    const char ***lagged; /* For each LAG in demand, the row that each row reads, or NULL. */
} Pass;

static Partition *partition_in(const OverStream *op, char *value) {
    return (Partition *)(value + op->accumulators.value_size);
}

static bool is_bounded_in_time(const OverSpec *spec) {
    return spec->lower.kind == EDGE_VALUE;
}

/* As in Flink, a key outlasts its frame by half. */
static int64_t expiry_of(const OverStream *op, int64_t last_time) {
    int64_t span = -op->spec->lower.offset, expiry;
    return __builtin_add_overflow(last_time, span + span / 2 + 1, &expiry) ? INT64_MAX : expiry;
}

static void move(OverStream *op, Pass *pass, Move how, char *value, const char *row) {
    Arena *scratch = &op->base.scratch;
    if (!op->accumulators.count) return;
    frame_move(scratch, &pass->moves, how, pass->moved_rows.count);
    LIST_PUSH(scratch, &pass->moved_rows, row);
    LIST_PUSH(scratch, &pass->moved_values, value);
}

static const char *past_row(const OverStream *op, const Partition *partition, size_t place) {
    return record_row(heap_read(op->heap, ranking_at(op->heap, &partition->past, place).record))
        .data;
}

static bool oldest_is_out(const OverStream *op, const Partition *partition, int64_t time) {
    if (!is_bounded_in_time(op->spec)) return partition->past.count == op->most_past;
    int64_t oldest = (int64_t)ranking_at(op->heap, &partition->past, 0).word;
    return oldest < (int128)time + op->spec->lower.offset;
}

static void remember(OverStream *op, Pass *pass, size_t row) {
    char *value = pass->entries.values[row];
    Partition *partition = partition_in(op, value);
    while (partition->past.count && oldest_is_out(op, partition, pass->times[row])) {
        if (op->spec->lower.kind != EDGE_UNBOUNDED)
            move(op, pass, MOVE_OUT, value, past_row(op, partition, 0));
        LIST_PUSH(&op->base.scratch, &pass->spent,
                  ranking_remove(op->heap, &partition->past, 0).record);
    }
    Ref record = record_new(op->heap, (RecordParts){.row = pass->encoded[row]});
    ranking_insert(op->heap, &partition->past, partition->past.count,
                   (RankItem){(uint64_t)pass->times[row], record});
}

static void note_places(const OverStream *op, Pass *pass, const Partition *partition, size_t row) {
    for (size_t i = 0, column; i < op->spec->call_count; i++) {
        const PlaceCall *call = &op->spec->calls[i];
        if (!over_call_column(op->spec, &op->base.context, i, &column)) continue;
        size_t count = partition->past.count, back = (size_t)call->amount;
        if (call->function == OVER_LAG) {
            pass->lagged[i][row] = back < count ? past_row(op, partition, count - 1 - back) : NULL;
        } else {
            COLUMN_VALUES(int64_t, &pass->output[column])[row] = partition->ranks[call->function];
        }
    }
}

static void enter(OverStream *op, Pass *pass, size_t row, OverRoot *root) {
    char *value = pass->entries.values[row];
    Partition *partition = partition_in(op, value);
    int64_t *ranks = partition->ranks;
    keyed_renew(op->partitions, value);
    if (!ranks[OVER_ROW_NUMBER]++ && is_bounded_in_time(op->spec))
        timers_set(op->heap, &root->expiries, expiry_of(op, pass->times[row]),
                   pass->entries.refs[row] + op->accumulators.value_size);
    if (partition->last_peers != root->peer_groups) {
        ranks[OVER_RANK] = ranks[OVER_ROW_NUMBER];
        ranks[OVER_DENSE_RANK]++;
    }
    partition->last_peers = root->peer_groups;
    partition->last_time = pass->times[row];
    if (op->most_past) remember(op, pass, row);
    move(op, pass, MOVE_IN, value, pass->encoded[row].data);
    note_places(op, pass, partition, row);
}

/* What a row is about to push out of its frame has long left the cache. */
static ALWAYS_INLINE void prefetch_oldest(const OverStream *op, const Pass *pass, size_t count) {
    char *const *values = pass->entries.values;
    for (size_t row = 0; row < count; row++)
        ranking_prefetch(op->heap, &partition_in(op, values[row])->past);
    for (size_t row = 0; row < count; row++) {
        const Ranking *past = &partition_in(op, values[row])->past;
        if (past->count && !past->height)
            __builtin_prefetch(heap_read(op->heap, ranking_at(op->heap, past, 0).record));
    }
}

static void walk_rows(OverStream *op, Pass *pass, const Batch *in) {
    const OverSpec *spec = op->spec;
    Arena *scratch = &op->base.scratch;
    OverRoot *root = HEAP_EDIT(OverRoot, op->heap, HEAP_ROOT);
    bool has_peers = spec->upper.kind == EDGE_PEERS && !spec->time.processing_time;
    const SortKey *ties =
        has_peers && spec->order.count
            ? sort_keys(scratch, spec->order, in->columns, selection_of_range(scratch, 0, in->rows))
            : NULL;
    for (size_t start = 0, end = 0; start < in->rows; start = end) {
        root->peer_groups++;
        do {
            enter(op, pass, end++, root);
        } while (has_peers && end < in->rows && pass->times[end] == pass->times[start] &&
                 !(ties && sort_key_compare(ties[start], ties[end].words)));
        for (size_t row = start; row < end; row++)
            move(op, pass, MOVE_READ, pass->entries.values[row], pass->encoded[row].data);
    }
}

static Column *decode_arguments(OverStream *op, const char *const *rows, size_t count) {
    Column *columns = ARENA_ARRAY(&op->base.scratch, Column, op->base.context.input->field_count);
    stored_decode(&op->base.scratch, &op->arguments, rows, count, columns);
    return columns;
}

static Column lag_column(OverStream *op, const Pass *pass, const Batch *in, size_t index) {
    const PlaceCall *call = &op->spec->calls[index];
    const char **rows = pass->lagged[index];
    uint64_t *found = bitmap_make(&op->base.scratch, in->rows, false);
    for (size_t row = 0; row < in->rows; row++) {
        bitmap_put(found, row, rows[row] != NULL);
        if (!rows[row]) rows[row] = pass->encoded[row].data;
    }
    return shifted_or_default(&op->base.scratch,
                              decode_arguments(op, rows, in->rows)[call->arguments[0]], found,
                              call->argument_count > 1 ? &in->columns[call->arguments[1]] : NULL);
}

static void start_output(OverStream *op, Pass *pass, const Batch *in) {
    Arena *scratch = &op->base.scratch;
    const Type *output = op->base.context.output;
    pass->output = ARENA_ARRAY(scratch, Column, output->field_count);
    memcpy(pass->output, in->columns, in->column_count * sizeof(Column));
    pass->lagged = ARENA_ARRAY(scratch, const char **, op->spec->call_count);
    for (size_t i = 0, column; i < op->spec->call_count; i++) {
        if (!over_call_column(op->spec, &op->base.context, i, &column)) continue;
        if (op->spec->calls[i].function == OVER_LAG) {
            pass->lagged[i] = ARENA_ARRAY(scratch, const char *, in->rows);
        } else {
            pass->output[column] = column_flat(scratch, output->fields[column].type, in->rows);
        }
    }
}

static Status send_results(OverStream *op, Pass *pass, const Batch *in, Error *err) {
    Operator *base = &op->base;
    for (size_t i = 0, column; i < op->spec->call_count; i++)
        if (over_call_column(op->spec, &base->context, i, &column) && pass->lagged[i])
            pass->output[column] = lag_column(op, pass, in, i);
    TRY(frame_results(&base->scratch, op->heap, &op->accumulators, pass->moved_values.items,
                      decode_arguments(op, pass->moved_rows.items, pass->moved_rows.count),
                      &pass->moves, pass->output, err));
    Batch out = *in;
    out.columns = pass->output;
    out.column_count = base->context.output->field_count;
    return operator_emit(base, &out, err);
}

/* The rows that come after the last of their key. */
static Selection drop_late(OverStream *op, const Pass *pass, const Batch *in) {
    uint32_t *kept = arena_alloc(&op->base.scratch, in->rows * sizeof *kept);
    size_t count = 0;
    for (size_t row = 0; row < in->rows; row++) {
        const Partition *partition = partition_in(op, pass->entries.values[row]);
        if (pass->times[row] > partition->last_time || !partition->ranks[OVER_ROW_NUMBER]) {
            kept[count++] = (uint32_t)row;
        } else {
            late_drop(&op->base, &op->late, in, row, time_behind_ms(&op->base, pass->times[row]));
        }
    }
    return (Selection){kept, count};
}

static void set_alarm(OverStream *op) {
    if (op->spec->time.processing_time)
        op->base.alarm_ms =
            timers_next_time(op->heap, &HEAP_READ(OverRoot, op->heap, HEAP_ROOT)->expiries);
}

static Status over_push(Operator *base, size_t input, const Batch *in, Error *err) {
    OverStream *op = (OverStream *)base;
    Arena *scratch = &base->scratch;
    Pass pass = {0};
    Selection all = selection_of_range(scratch, 0, in->rows);
    TRY(row_time_read(scratch, &op->spec->time, in, &pass.times, err));
    pass.entries = keyed_upsert(scratch, op->partitions,
                                stored_encode(scratch, &op->key, in->columns, all), in->rows);
    Selection timely = op->spec->time.processing_time ? all : drop_late(op, &pass, in);
    if (timely.count < in->rows) {
        Batch rest = batch_take(scratch, in, NULL, timely);
        return rest.rows ? over_push(base, input, &rest, err) : OK;
    }
    pass.encoded = stored_encode(scratch, &op->arguments, in->columns, all);
    if (op->most_past) prefetch_oldest(op, &pass, in->rows);
    start_output(op, &pass, in);
    walk_rows(op, &pass, in);
    TRY(send_results(op, &pass, in, err));
    for (size_t i = 0; i < pass.spent.count; i++) record_free(op->heap, pass.spent.items[i]);
    set_alarm(op);
    return OK;
}

static void release_partition(void *owner, char *value) {
    OverStream *op = owner;
    accumulators_clear(op->heap, &op->accumulators, value);
    ranking_free_records(op->heap, &partition_in(op, value)->past);
}

static void expire_until(OverStream *op, int64_t time) {
    Heap *heap = op->heap;
    Timers *expiries = &HEAP_EDIT(OverRoot, heap, HEAP_ROOT)->expiries;
    while (expiries->times.root && timers_next_time(heap, expiries) <= time) {
        for (Ref timer = timers_take_next(heap, expiries), next; timer; timer = next) {
            const Partition *partition = heap_read(heap, timer);
            Ref entry = timer - op->accumulators.value_size;
            int64_t expiry = expiry_of(op, partition->last_time);
            next = partition->expiry.next;
            if (expiry > time) {
                timers_set(heap, expiries, expiry, timer);
            } else {
                release_partition(op, heap_edit(heap, entry, op->partitions->type.value_size));
                keyed_remove(op->partitions, entry);
            }
        }
    }
}

static Status over_advance(Operator *base, Error *err) {
    (void)err;
    OverStream *op = (OverStream *)base;
    if (!op->spec->time.processing_time) expire_until(op, base->watermark);
    return OK;
}

static Status over_alarm(Operator *base, int64_t now_ms, Error *err) {
    (void)err;
    expire_until((OverStream *)base, now_ms);
    set_alarm((OverStream *)base);
    return OK;
}

/* A key that waits for its timer cannot go before that, and gives no row when it does. */
static void over_cut(Operator *base, const KeyCut *cut) {
    if (!is_bounded_in_time(((OverStream *)base)->spec)) cut_keyed_tables(base, cut);
}

static void over_close(Operator *base) {
    late_report_total(base);
}

static const OperatorType OVER_STREAM_TYPE = {.push = over_push,
                                              .advance = over_advance,
                                              .alarm = over_alarm,
                                              .close = over_close,
                                              .cut = over_cut};

static size_t most_past(const OverSpec *spec, const OperatorContext *context) {
    if (is_bounded_in_time(spec)) return SIZE_MAX;
    size_t most = spec->lower.kind == EDGE_ROWS ? (size_t)-spec->lower.offset + 1 : 0;
    for (size_t i = 0, column; i < spec->call_count; i++)
        if (spec->calls[i].function == OVER_LAG && over_call_column(spec, context, i, &column))
            most = MAX(most, (size_t)spec->calls[i].amount + 1);
    return most;
}

Status over_stream_open(const OverSpec *spec, const OperatorContext *context, Operator **out,
                        Error *err) {
    OverStream *op = operator_new(&OVER_STREAM_TYPE, sizeof *op, context);
    Arena *arena = &op->base.arena;
    size_t width = context->input->field_count;
    op->spec = spec;
    op->key = stored_columns(arena, context->input, spec->keys, spec->key_count);
    op->arguments = stored_columns_in_demand(arena, context->input, width,
                                             &(Demand){true, over_arguments(arena, spec, context)});
    op->accumulators =
        accumulators_make(arena, spec->aggregates, spec->aggregate_count, context->demand, width);
    op->most_past = most_past(spec, context);
    op->late = (LateRows){.time_name = spec->time.name, .cause = "its turn has passed"};
    KeyedSpec table = {
        .type = {&op->key.codec, op->accumulators.value_size + sizeof(Partition),
                 is_bounded_in_time(spec)},
        .table = HEAP_ROOT,
        .ttl_ms = is_bounded_in_time(spec) ? 0 : context->state_ttl_ms[0],
        .release = release_partition,
        .owner = op,
    };
    Buffer layout = {0};
    buffer_add_cstr(&layout, "frames of rows");
    row_codec_write_layout(&layout, &op->arguments.codec);
    buffer_add_cstr(&layout, ", by key");
    row_codec_write_layout(&layout, &op->key.codec);
    accumulators_write_layout(&layout, &op->accumulators);
    keyed_write_layout(&layout, table.ttl_ms);
    TRY(claim_with_layout(&op->base, &layout, &op->heap, err));
    op->partitions = operator_keyed_table(&op->base, op->heap, table);
    set_alarm(op);
    *out = &op->base;
    return OK;
}
