/* match.c: the operator.
 *
 * A row's fate depends on the row before it in its partition, so a batch is worked off in rounds:
 * the first row of every partition, then the second, and so on. The attempts of a round are tested
 * together. Matches are put back in the order of the rows that settled them, and rows are freed
 * only once those have been sent.
 */
#include "operator/match/match.h"

#include "operator/key_groups.h"
#include "operator/match/conditions.h"
#include "operator/sort/sorted_rows.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ROUND_PROBES = 1024 }; /* A round takes in no further partition beyond this many. */

#define END_OF_TIME (NO_DEADLINE - 1)

typedef struct {
    Table partitions;
    Timers timers;
    int64_t rows_seen;
    int64_t waiting; /* Complete attempts. */
} MatchRoot;

/* What settles a match: a row, or the deadline of an attempt that began before it. */
typedef struct {
    int64_t time;
    int64_t serial; /* Of the row, from 1. Zero for a deadline, which comes before such rows. */
} Moment;

typedef struct {
    Moment settled;
    Ref partition;
    Attempt *attempt;
} Found;

typedef struct {
    Operator base;
    const MatchSpec *spec;
    Heap *heap;
    StoredColumns key;
    TableType table;
    TermSource source;
    Conditions conditions;
    TermReader *results;
    Pattern pattern;
    Arena round;
    Buffer successors;
    /* Of the call in progress, in `scratch`. */
    RefList visited;
    LIST(Found) found;
} Matcher;

static MatchRoot *root_edit(const Matcher *op) {
    return HEAP_EDIT(MatchRoot, op->heap, HEAP_ROOT);
}

static Partition *partition_edit(const Matcher *op, Ref ref) {
    return HEAP_EDIT(Partition, op->heap, ref);
}

static Partition *visit(Matcher *op, Ref ref) {
    Partition *partition = partition_edit(op, ref);
    if (partition->visited) return partition;
    partition->visited = true;
    LIST_PUSH(&op->base.scratch, &op->visited, ref);
    partition_prefetch(&op->source.partitions, partition);
    return partition;
}

/* Takes from the front of a partition the attempts whose time is up, the matches that nothing
 * precedes any longer, and what those cause to be skipped. */
static Status settle(Matcher *op, Ref ref, Partition *partition, Moment now, Error *err) {
    const PartitionType *type = &op->source.partitions;
    void *attempts = partition_attempts(type, partition);
    int64_t resume = 0;
    size_t gone = 0;
    for (Moment cause = now; gone < partition->attempt_count; gone++) {
        const Attempt *attempt = attempt_at(type, attempts, gone);
        if (attempt->complete) root_edit(op)->waiting--;
        if (attempt->starts[0] < resume) continue;
        if (attempt->complete) {
            Attempt *copy = arena_copy(&op->base.scratch, attempt, type->attempt_size);
            LIST_PUSH(&op->base.scratch, &op->found, (Found){cause, ref, copy});
            TRY(pattern_resume(&op->pattern, attempt, &resume, err));
        } else if (attempt->deadline <= now.time) {
            cause = (Moment){.time = attempt->deadline};
        } else {
            break;
        }
    }
    if (!gone) return OK;
    partition->attempt_count -= gone;
    memmove(attempts, attempt_at(type, attempts, gone),
            partition->attempt_count * type->attempt_size);
    return OK;
}

/* Taking in rows. */

/* A batch. The arrays are by row. */
typedef struct {
    const VariableSet *gates;
    const Str *encoded;
    const int64_t *times; /* NULL if the match is not timed. */
    int64_t first_serial;
    Ref *partitions;     /* Zero for a row that can be part of no match. */
    uint32_t *following; /* The partition's `next_row` after this one. */
} Arrivals;

/* Only a row that can begin a match adds its partition to the table. */
static void find_partitions(Matcher *op, const Batch *in, Arrivals *rows) {
    Arena *scratch = &op->base.scratch;
    uint32_t *opening = arena_alloc(scratch, in->rows * sizeof *opening);
    uint32_t *other = arena_alloc(scratch, in->rows * sizeof *other);
    Selection openers = {opening, 0}, others = {other, 0};
    for (uint32_t row = 0; row < in->rows; row++) {
        bool opens = rows->gates[row] & op->pattern.openers;
        opening[openers.count] = other[others.count] = row;
        openers.count += opens;
        others.count += !opens;
    }
    Table *table = &root_edit(op)->partitions;
    const Str *keys = stored_encode(scratch, &op->key, in->columns, openers);
    const Ref *refs =
        table_upsert_in(scratch, op->heap, &op->table, table, keys, openers.count).refs;
    for (size_t i = 0; i < openers.count; i++) rows->partitions[opening[i]] = refs[i];
    keys = stored_encode(scratch, &op->key, in->columns, others);
    refs = table_find_in(scratch, op->heap, &op->table, table, keys, others.count);
    for (size_t i = 0; i < others.count; i++) rows->partitions[other[i]] = refs[i];

    for (uint32_t row = in->rows; row-- > 0;) {
        if (!rows->partitions[row]) continue;
        Partition *partition = visit(op, rows->partitions[row]);
        rows->following[row] = partition->next_row;
        partition->next_row = row + 1;
    }
}

static Moment moment_of(const Arrivals *rows, uint32_t row) {
    return (Moment){rows->times ? rows->times[row] : 0, rows->first_serial + row};
}

static Attempt *new_attempt(Matcher *op, int64_t position, Moment now) {
    Attempt *attempt = arena_zeroed(&op->round, op->source.partitions.attempt_size);
    int64_t within_ms = op->spec->within_ms;
    attempt->serial = now.serial;
    attempt->deadline =
        within_ms ? MIN(now.time, END_OF_TIME - within_ms) + within_ms : NO_DEADLINE;
    attempt->starts[0] = attempt->end = position;
    return attempt;
}

typedef LIST(Probe) ProbeList;

/* Stores the partition's next row, and lists the attempts that it is offered to. */
static Status offer_row(Matcher *op, const Arrivals *rows, Partition *partition, ProbeList *probes,
                        Error *err) {
    const PartitionType *type = &op->source.partitions;
    uint32_t row = partition->next_row - 1;
    partition->next_row = rows->following[row];
    Moment now = moment_of(rows, row);
    if (op->spec->within_ms) TRY(settle(op, rows->partitions[row], partition, now, err));
    VariableSet gates = rows->gates[row];
    bool opens = gates & op->pattern.openers;
    if (!opens && !partition->attempt_count) return OK;
    void *attempts = partition_attempts(type, partition);
    for (size_t i = 0; i < partition->attempt_count; i++)
        LIST_PUSH(&op->round, probes,
                  (Probe){partition, attempt_at(type, attempts, i), gates, row});
    if (opens)
        LIST_PUSH(&op->round, probes,
                  (Probe){partition, new_attempt(op, partition->end, now), gates, row});
    partition_add_row(type, partition, rows->encoded[row]);
    return OK;
}

static Status run_round(Matcher *op, const Arrivals *rows, ProbeList probes, Error *err) {
    const PartitionType *type = &op->source.partitions;
    TRY(conditions_test(&op->conditions, &op->pattern, &op->round, probes.items, probes.count,
                        err));
    for (size_t first = 0, end = 0; first < probes.count; first = end) {
        const Probe *probe = &probes.items[first];
        while (end < probes.count && probes.items[end].row == probe->row) end++;
        TRY(pattern_step(&op->pattern, probe, end - first, &op->successors, &root_edit(op)->waiting,
                         err));
        partition_set_attempts(type, probe->partition, op->successors.data,
                               op->successors.size / type->attempt_size);
        TRY(settle(op, rows->partitions[probe->row], probe->partition, moment_of(rows, probe->row),
                   err));
    }
    return OK;
}

static Status run_rounds(Matcher *op, const Arrivals *rows, Error *err) {
    size_t count = op->visited.count;
    Partition **busy = arena_alloc(&op->base.scratch, count * sizeof *busy);
    for (size_t i = 0; i < count; i++) busy[i] = partition_edit(op, op->visited.items[i]);
    while (count) {
        size_t still_busy = 0;
        for (size_t i = 0; i < count;) {
            arena_reset(&op->round);
            ProbeList probes = {0};
            for (; i < count && probes.count < ROUND_PROBES; i++) {
                TRY(offer_row(op, rows, busy[i], &probes, err));
                if (busy[i]->next_row) busy[still_busy++] = busy[i];
            }
            TRY(run_round(op, rows, probes, err));
        }
        count = still_busy;
    }
    return OK;
}

/* Deadlines. */

/* A timer that is set is left alone: deadlines only rise, so it goes off early and is set again. */
static void watch_deadline(Matcher *op, Ref ref) {
    Partition *partition = partition_edit(op, ref);
    if (partition->has_timer || !partition->attempt_count) return;
    partition->has_timer = true;
    timers_set(op->heap, &root_edit(op)->timers,
               HEAP_READ(Attempt, op->heap, partition->attempts)->deadline,
               ref + offsetof(Partition, timer));
}

static void set_alarm(Matcher *op) {
    if (op->spec->time.processing_time)
        op->base.alarm_ms =
            timers_next_time(op->heap, &HEAP_READ(MatchRoot, op->heap, HEAP_ROOT)->timers);
}

static Status pass_time(Matcher *op, int64_t now, Error *err) {
    Timers *timers = &root_edit(op)->timers;
    for (size_t i = 0; i < op->visited.count; i++) watch_deadline(op, op->visited.items[i]);
    /* All are listed first, so that their attempts are on the way to the cache together. */
    RefList due = {0};
    while (timers_next_time(op->heap, timers) <= now) {
        for (Ref timer = timers_take_next(op->heap, timers); timer;) {
            Ref ref = timer - offsetof(Partition, timer);
            Partition *partition = visit(op, ref);
            timer = partition->timer.next;
            partition->has_timer = false;
            LIST_PUSH(&op->base.scratch, &due, ref);
        }
    }
    for (size_t i = 0; i < due.count; i++) {
        Ref ref = due.items[i];
        TRY(settle(op, ref, partition_edit(op, ref), (Moment){.time = now}, err));
        watch_deadline(op, ref);
    }
    set_alarm(op);
    return OK;
}

/* Sending matches. */

static int compare_found(const void *left, const void *right) {
    const Found *a = left, *b = right;
    if (a->settled.time != b->settled.time) return a->settled.time < b->settled.time ? -1 : 1;
    if (a->settled.serial != b->settled.serial)
        return a->settled.serial < b->settled.serial ? -1 : 1;
    return (a->attempt->serial > b->attempt->serial) - (a->attempt->serial < b->attempt->serial);
}

static Status emit_found(Matcher *op, const Found *found, size_t count, Error *err) {
    Arena *arena = &op->round;
    const MatchSpec *spec = op->spec;
    const Type *output = op->base.context.output;
    Probe *probes = arena_alloc(arena, count * sizeof *probes);
    const char **keys = arena_alloc(arena, count * sizeof *keys);
    int64_t *times = arena_alloc(arena, count * sizeof *times);
    for (size_t i = 0; i < count; i++) {
        Partition *partition = partition_edit(op, found[i].partition);
        probes[i] = (Probe){.partition = partition, .attempt = found[i].attempt};
        keys[i] = table_key(&op->table, (const char *)partition);
        times[i] = found[i].settled.time;
    }
    Column *columns = ARENA_ARRAY(arena, Column, output->field_count);
    TRY(terms_read(op->results, arena, probes, count, columns, err));
    size_t term_count = spec->results.list.count;
    for (size_t i = 0; i < term_count; i++)
        if (spec->results.list.items[i].kind == TERM_TIME)
            columns[i] = (Column){.type = output->fields[i].type, .rows = count, .values = times};
    memcpy(columns + term_count, row_decode(arena, &op->key.codec, keys, count),
           spec->key_count * sizeof *columns);
    Batch out = {.rows = count, .column_count = output->field_count, .columns = columns};
    return operator_emit(&op->base, &out, err);
}

/* Ends a call: no row before the time `now` is still to come. */
static Status conclude(Matcher *op, int64_t now, Error *err) {
    if (op->spec->within_ms) TRY(pass_time(op, MIN(now, END_OF_TIME), err));
    size_t count = op->found.count, step = op->base.context.batch_rows;
    if (count > 1) qsort(op->found.items, count, sizeof(Found), compare_found);
    for (size_t i = 0; i < count; i += step) {
        arena_reset(&op->round);
        TRY(emit_found(op, op->found.items + i, MIN(step, count - i), err));
    }
    arena_reset(&op->round);
    for (size_t i = 0; i < op->visited.count; i++) {
        Partition *partition = partition_edit(op, op->visited.items[i]);
        partition->visited = false;
        partition_trim(&op->source.partitions, partition);
        if (!partition->attempt_count && !partition->has_timer)
            table_remove(op->heap, &op->table, &root_edit(op)->partitions, op->visited.items[i]);
    }
    op->visited = (RefList){0};
    memset(&op->found, 0, sizeof op->found);
    return OK;
}

static Status match_push(Operator *base, size_t input, const Batch *in, Error *err) {
    (void)input;
    Matcher *op = (Matcher *)base;
    Arena *scratch = &base->scratch;
    Arrivals rows = {
        .gates = conditions_open_gates(&op->conditions, base, in),
        .encoded = stored_encode(scratch, &op->source.stored, in->columns,
                                 selection_of_range(scratch, 0, in->rows)),
        .first_serial = root_edit(op)->rows_seen + 1,
        .partitions = arena_alloc(scratch, in->rows * sizeof(Ref)),
        .following = arena_alloc(scratch, in->rows * sizeof(uint32_t)),
    };
    root_edit(op)->rows_seen += (int64_t)in->rows;
    if (op->spec->timed) TRY(row_time_read(scratch, &op->spec->time, in, &rows.times, err));
    find_partitions(op, in, &rows);
    TRY(run_rounds(op, &rows, err));
    return conclude(op, moment_of(&rows, in->rows - 1).time, err);
}

static Status match_advance(Operator *base, Error *err) {
    Matcher *op = (Matcher *)base;
    if (!op->spec->within_ms || op->spec->time.processing_time) return OK;
    return conclude(op, base->watermark, err);
}

static Status match_alarm(Operator *base, int64_t now_ms, Error *err) {
    return conclude((Matcher *)base, now_ms, err);
}

static Status match_finish(Operator *base, Error *err) {
    Matcher *op = (Matcher *)base;
    TRY(conclude(op, END_OF_TIME, err));
    int64_t waiting = root_edit(op)->waiting;
    if (!waiting) return OK;
    report_warning(base->context.reporter,
                   "MATCH_RECOGNIZE held back %" PRId64 " match%s, because a partial match that "
                   "began earlier was still open when the input ended; WITHIN would end it",
                   waiting, waiting == 1 ? "" : "es");
    return OK;
}

static bool release_partition(void *owner, Ref ref) {
    Matcher *op = owner;
    const PartitionType *type = &op->source.partitions;
    Partition *partition = partition_edit(op, ref);
    const void *attempts = partition_attempts(type, partition);
    for (size_t i = 0; i < partition->attempt_count; i++)
        root_edit(op)->waiting -= attempt_at(type, attempts, i)->complete;
    partition->attempt_count = 0;
    partition_trim(type, partition);
    return !partition->has_timer;
}

static void match_cut(Operator *base, const KeyCut *cut) {
    Matcher *op = (Matcher *)base;
    cut_table(cut, op->heap, &op->table, &root_edit(op)->partitions, release_partition, op);
}

static void match_close(Operator *base) {
    Matcher *op = (Matcher *)base;
    arena_free(&op->round);
    arena_free(&op->source.chunk);
    buffer_free(&op->successors);
}

static const OperatorType MATCH_TYPE = {.push = match_push,
                                        .advance = match_advance,
                                        .alarm = match_alarm,
                                        .finish = match_finish,
                                        .close = match_close,
                                        .cut = match_cut};

static void prepare_source(Matcher *op) {
    Arena *arena = &op->base.arena;
    const Type *input = op->base.context.input;
    TermSource *source = &op->source;
    source->input_width = input->field_count;
    source->stored = stored_columns(arena, input, op->spec->stored.items, op->spec->stored.count);
    const Column *nulls = column_nulls(arena, input, 1).children;
    source->missing =
        stored_encode(arena, &source->stored, nulls, selection_of_range(arena, 0, 1))->data;
    source->partitions = (PartitionType){
        .row = &source->stored.codec,
        .attempt_size = sizeof(Attempt) + op->spec->variables.count * sizeof(int64_t)};
}

static Status claim_state(Matcher *op, Error *err) {
    Buffer layout = {0};
    buffer_printf(&layout, "attempts at %zu variables by", op->spec->variables.count);
    row_codec_write_layout(&layout, &op->key.codec);
    buffer_add_cstr(&layout, " over rows");
    row_codec_write_layout(&layout, &op->source.stored.codec);
    conditions_write_layout(&layout, &op->conditions);
    return claim_with_layout(&op->base, &layout, &op->heap, err);
}

Status match_open(const MatchSpec *spec, const OperatorContext *context, Operator **out,
                  Error *err) {
    Matcher *op = operator_new(&MATCH_TYPE, sizeof *op, context);
    Arena *arena = &op->base.arena;
    op->spec = spec;
    op->key = stored_columns(arena, context->input, spec->keys, spec->key_count);
    op->table = (TableType){&op->key.codec, sizeof(Partition), true};
    prepare_source(op);
    op->conditions = conditions_make(arena, spec, &op->source);
    op->results = term_reader(arena, &op->source, &spec->results, NOT_TESTING);
    op->pattern = pattern_make(spec, &op->source.partitions);
    TRY(claim_state(op, err));
    op->source.partitions.heap = op->heap;
    set_alarm(op);
    *out = &op->base;
    return OK;
}
