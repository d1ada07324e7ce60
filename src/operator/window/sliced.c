/* sliced.c: aggregates over TUMBLE, HOP and CUMULATE, and over windows that rows already carry.
 *
 * A row updates one entry, in the table of its slice. A window is put together when it fires, by
 * merging its other slices into its first, which no later window of a HOP needs, and which is the
 * running total of a CUMULATE. Where a HOP's window has many slices, they are merged once into
 * blocks of 4, 16, 64... slides, so that a window takes a logarithmic number of merges.
 */
#include "operator/key_groups.h"
#include "operator/window/combiner.h"
#include "operator/window/firing.h"
#include "operator/window/kinds.h"
#include "state/table.h"
#include "state/timeline.h"

enum { BLOCK_FAN_OUT = 4, MOST_LEVELS = 12, MERGE_ROWS = 512, RECENT_SLICES = 32 };

typedef struct {
    TimelineNode node; /* At its start; that of an attached window is at its end. */
    Table table;
} Slice;

typedef struct {
    FiringRoot firing;
    Timeline levels[MOST_LEVELS]; /* The slices, then ever larger blocks of them. */
} SlicedRoot;

typedef struct {
    WindowOperator base;
    const WindowAggregateSpec *spec;
    TableType table;
    Slicer slicer;
    int64_t spans[MOST_LEVELS]; /* Of a block of each level. */
    size_t level_count;
} Sliced;

static Timeline level_read(const Sliced *op, size_t level) {
    return HEAP_READ(SlicedRoot, op->base.heap, HEAP_ROOT)->levels[level];
}

static Timeline *level_edit(Sliced *op, size_t level) {
    return &HEAP_EDIT(SlicedRoot, op->base.heap, HEAP_ROOT)->levels[level];
}

static Table *slice_ensure(Sliced *op, size_t level, int64_t time) {
    Heap *heap = op->base.heap;
    Ref slice = timeline_ensure(heap, level_edit(op, level), time, sizeof(Slice));
    return &HEAP_EDIT(Slice, heap, slice)->table;
}

/* Removes a slice or a block, and hands its table over. */
static Table slice_take(Sliced *op, size_t level, Ref slice) {
    Heap *heap = op->base.heap;
    Table table = HEAP_READ(Slice, heap, slice)->table;
    timeline_unlink(heap, level_edit(op, level), slice);
    heap_free(heap, slice, sizeof(Slice));
    return table;
}

static void free_table(Sliced *op, Table table) {
    Heap *heap = op->base.heap;
    LogCursor cursor = log_begin(&table.entries);
    if (op->base.accumulators.own_blocks)
        for (const char *value; (value = table_next(heap, &op->table, &cursor));)
            accumulators_clear(heap, &op->base.accumulators, value);
    table_clear(heap, &table);
}

static int64_t block_start(const Sliced *op, size_t level, int64_t time) {
    return grid_floor(time, op->base.window.offset_ms, op->spans[level]);
}

/* Adding rows. */

/* Where the rows of one slice go. */
typedef struct {
    int64_t time;
    Table *table; /* NULL if they count in no window. */
    bool is_late;
} Target;

static void forget_blocks(Sliced *op, int64_t time) {
    for (size_t level = 1; level < op->level_count; level++) {
        Ref block =
            timeline_find(op->base.heap, level_read(op, level), block_start(op, level, time));
        if (block) free_table(op, slice_take(op, level, block));
    }
}

static NOINLINE Target find_target(Sliced *op, int64_t time) {
    const WindowSpec *window = &op->base.window;
    int64_t closed_until = firing_closed_until(&op->base);
    int64_t last_end = op->spec->attached ? time : grid_last_end(window, time);
    if (!op->spec->attached && last_end <= time) return (Target){.time = time};
    if (last_end <= closed_until && !window->processing_time)
        return (Target){.time = time, .is_late = true};
    if (time < closed_until) forget_blocks(op, time);
    return (Target){.time = time, .table = slice_ensure(op, 0, time)};
}

static VECTORISED bool all_within(const int64_t *times, size_t count, int64_t from, int64_t to) {
    int64_t signs = 0;
    for (size_t i = 0; i < count; i++) signs |= (times[i] - from) | (to - 1 - times[i]);
    return signs >= 0;
}

/* The table of all the rows, if they share one, as those of a batch mostly do. Or NULL. */
static Table *find_only_table(Sliced *op, const Batch *in, RowTimes times) {
    if (times.rows.count < in->rows) return NULL;
    int64_t start = slicer_place(op->slicer, times.times[0]).start;
    if (!all_within(times.times, in->rows, start, slicer_end(op->slicer, start))) return NULL;
    return find_target(op, start).table;
}

/* Returns the rows that count, and sets the table of each. */
static Selection find_tables(Sliced *op, const Batch *in, RowTimes times, Table **restrict tables) {
    Target recent[RECENT_SLICES];
    for (size_t i = 0; i < RECENT_SLICES; i++) recent[i] = (Target){.time = INT64_MIN};
    uint32_t *restrict rows = arena_alloc(&op->base.base.scratch, times.rows.count * sizeof *rows);
    size_t count = 0;
    Slicer slicer = op->slicer;
    for (size_t i = 0; i < times.rows.count; i++) {
        uint32_t row = times.rows.rows[i];
        SlicePlace place = slicer_place(slicer, times.times[row]);
        Target *target = &recent[place.number % RECENT_SLICES];
        if (UNLIKELY(target->time != place.start)) *target = find_target(op, place.start);
        if (LIKELY(target->table)) {
            tables[count] = target->table;
            rows[count++] = row;
        } else if (target->is_late) {
            firing_drop_late(&op->base, in, row, times.times[row] - op->spec->attached);
        }
    }
    return (Selection){rows, count};
}

/* By row, for the `rows` that count. */
static char **find_values(Sliced *op, const Batch *in, RowTimes times, Selection *rows) {
    Arena *scratch = &op->base.base.scratch;
    Heap *heap = op->base.heap;
    Table *only = find_only_table(op, in, times);
    Table **tables = arena_alloc(scratch, in->rows * sizeof *tables);
    *rows = only ? times.rows : find_tables(op, in, times, tables);
    const Str *keys = firing_row_keys(&op->base, in, *rows);
    if (only) return table_upsert_in(scratch, heap, &op->table, only, keys, rows->count).values;
    char **values = table_upsert(scratch, heap, &op->table, tables, keys, rows->count).values;
    if (rows->count == in->rows) return values;
    char **by_row = arena_alloc(scratch, in->rows * sizeof *by_row);
    for (size_t i = 0; i < rows->count; i++) by_row[rows->rows[i]] = values[i];
    return by_row;
}

static Status sliced_add_rows(WindowOperator *base, const Batch *in, Error *err) {
    Sliced *op = (Sliced *)base;
    Arena *scratch = &base->base.scratch;
    RowTimes times;
    if (op->spec->attached) {
        TRY(clock_bound_times(scratch, &base->window, &in->columns[op->spec->end_column], &times,
                              err));
    } else {
        TRY(firing_row_times(base, in, &times, err));
    }
    Selection rows;
    char **values = find_values(op, in, times, &rows);
    if (in->column_count > base->base.context.input->field_count)
        return partials_merge(&base->base, base->heap, &base->accumulators, values, in, rows, err);
    accumulators_apply(scratch, base->heap, &base->accumulators, values, in, rows);
    return OK;
}

/* Putting windows together. */

static void merge_table(Sliced *op, Table *into, const Table *from) {
    Arena *scratch = &op->base.base.scratch;
    Heap *heap = op->base.heap;
    LogCursor cursor = log_begin(&from->entries);
    for (size_t left = table_count(from); left;) {
        size_t count = MIN(left, MERGE_ROWS);
        left -= count;
        const char **values = arena_alloc(scratch, count * sizeof *values);
        Str *keys = arena_alloc(scratch, count * sizeof *keys);
        for (size_t i = 0; i < count; i++) {
            values[i] = table_next(heap, &op->table, &cursor);
            keys[i] = row_at(op->table.key, table_key(&op->table, values[i]));
        }
        char **merged = table_upsert_in(scratch, heap, &op->table, into, keys, count).values;
        accumulators_merge(scratch, heap, &op->base.accumulators, merged, values, count);
        arena_reset(scratch);
    }
}

/* The first slice in [from, to), or zero. */
static Ref slice_within(const Sliced *op, int64_t from, int64_t to) {
    Ref slice = timeline_from(op->base.heap, level_read(op, 0), from);
    return slice && timeline_time(op->base.heap, slice) < to ? slice : 0;
}

/* Merges the slices in [from, to), by way of the largest blocks up to `top_level` that fit. */
static void merge_range(Sliced *op, Table *into, int64_t from, int64_t to, size_t top_level) {
    Heap *heap = op->base.heap;
    for (Ref slice; (slice = slice_within(op, from, to));) {
        int64_t time = timeline_time(heap, slice);
        size_t level = top_level;
        while (level && (block_start(op, level, time) < from ||
                         block_start(op, level, time) + op->spans[level] > to))
            level--;
        if (!level) {
            merge_table(op, into, &HEAP_READ(Slice, heap, slice)->table);
            from = time + 1;
            continue;
        }
        int64_t start = block_start(op, level, time);
        from = start + op->spans[level];
        Table *block = slice_ensure(op, level, start);
        if (!table_count(block)) merge_range(op, block, start, from, level - 1);
        merge_table(op, into, block);
    }
}

/* Moves the slices in [from, to) into a table. */
static void absorb_range(Sliced *op, Table *into, int64_t from, int64_t to) {
    for (Ref slice; (slice = slice_within(op, from, to));) {
        Table table = slice_take(op, 0, slice);
        if (table_count(into)) {
            merge_table(op, into, &table);
            free_table(op, table);
        } else {
            *into = table;
        }
    }
}

/* Firing. */

static int64_t sliced_next_end(const WindowOperator *base) {
    const Sliced *op = (const Sliced *)base;
    Ref first = timeline_first(base->heap, level_read(op, 0));
    if (!first) return INT64_MAX;
    int64_t time = timeline_time(base->heap, first);
    if (op->spec->attached) return time;
    /* A slice goes with its last window, so this window holds it. */
    return grid_next_end(&base->window, MAX(time, firing_closed_until(base)));
}

static Status add_results(Sliced *op, const Table *table, int64_t start, int64_t end, Error *err) {
    LogCursor cursor = log_begin(&table->entries);
    for (const char *value; (value = table_next(op->base.heap, &op->table, &cursor));)
        TRY(firing_add_result(&op->base, value, table_key(&op->table, value), start, end, err));
    return OK;
}

static void drop_blocks_before(Sliced *op, int64_t time) {
    Heap *heap = op->base.heap;
    for (size_t level = 1; level < op->level_count; level++)
        for (Ref block; (block = timeline_first(heap, level_read(op, level))) &&
                        timeline_time(heap, block) < time;)
            free_table(op, slice_take(op, level, block));
}

static Status sliced_fire(WindowOperator *base, int64_t end, Error *err) {
    Sliced *op = (Sliced *)base;
    const WindowSpec *window = &base->window;
    Table table = {0};
    int64_t start = op->spec->attached ? end : grid_start_of(window, end);
    if (op->spec->attached) {
        absorb_range(op, &table, end, end + 1);
    } else if (window->kind == WINDOW_CUMULATE) {
        absorb_range(op, &table, start, end);
    } else {
        int64_t next_start = start + window->slide_ms;
        drop_blocks_before(op, next_start);
        absorb_range(op, &table, start, next_start);
        merge_range(op, &table, next_start, end, op->level_count - 1);
    }
    TRY(add_results(op, &table, start, end, err));
    if (op->spec->attached || end - start == window->size_ms) {
        buffer_append(&base->spent, &table, sizeof table);
        return OK;
    }
    /* The next step of a CUMULATE will change the values that the results point to. */
    *slice_ensure(op, 0, start) = table;
    return firing_flush(base, err);
}

static void sliced_free_spent(WindowOperator *base) {
    const Table *tables = (const Table *)base->spent.data;
    for (size_t i = 0; i < base->spent.size / sizeof *tables; i++)
        free_table((Sliced *)base, tables[i]);
}

static bool release_entry(void *owner, Ref entry) {
    WindowOperator *op = owner;
    accumulators_clear(op->heap, &op->accumulators, heap_read(op->heap, entry));
    return true;
}

static void sliced_cut(WindowOperator *base, const KeyCut *cut) {
    Sliced *op = (Sliced *)base;
    Heap *heap = base->heap;
    for (size_t level = 0; level < op->level_count; level++)
        FOR_EACH_IN_TIMELINE (slice, heap, level_read(op, level))
            cut_table(cut, heap, &op->table, &HEAP_EDIT(Slice, heap, slice)->table, release_entry,
                      base);
}

static const WindowSteps SLICED_STEPS = {sliced_add_rows,          sliced_next_end,   sliced_fire,
                                         firing_aggregate_columns, sliced_free_spent, sliced_cut};

static void plan_blocks(Sliced *op) {
    const WindowSpec *window = &op->base.window;
    op->level_count = 1;
    if (window->kind != WINDOW_HOP || op->spec->attached) return;
    for (int64_t span = window->slide_ms * BLOCK_FAN_OUT; span * BLOCK_FAN_OUT <= window->size_ms;
         span *= BLOCK_FAN_OUT)
        op->spans[op->level_count++] = span;
}

Status sliced_aggregate_open(const WindowAggregateSpec *spec, const OperatorContext *context,
                             Operator **out, Error *err) {
    Sliced *op = firing_new(&SLICED_STEPS, sizeof *op, &spec->window, context);
    WindowOperator *base = &op->base;
    Arena *arena = &base->base.arena;
    op->spec = spec;
    /* Attached windows that end together may start apart, so their start joins the key. */
    size_t *keys = ARENA_ARRAY(arena, size_t, spec->key_count + 1);
    for (size_t i = 0; i < spec->key_count; i++) keys[i] = spec->keys[i];
    keys[spec->key_count] = spec->start_column;
    firing_set_key(base, keys, spec->key_count + spec->attached);
    base->key_ends_in_start = spec->attached;
    base->accumulators =
        accumulators_make(arena, spec->calls, spec->call_count, context->demand, spec->key_count);
    /* With no key and no aggregate, an entry must still take up room. */
    size_t least_size = base->key.field_count ? 0 : HEAP_ALIGNMENT;
    op->table = (TableType){&base->key, MAX(base->accumulators.value_size, least_size), false};
    /* Slices of 1 ms leave the end of an attached window as it is. */
    op->slicer =
        grid_slicer(spec->attached ? &(WindowSpec){.size_ms = 1, .slide_ms = 1} : &spec->window);
    plan_blocks(op);
    return firing_start(base, spec->attached ? "whole windows" : "slices", out, err);
}
