/* steps.c: rows that come and go in turn, and the results on the way.
 *
 * Each call makes one pass over all the steps and leaves a trail of its states. The results are
 * then made from the trail, a column at a time.
 */
#include "operator/aggregate/user.h"
#include "operator/stored_rows.h"

/* Later steps may change or free the rows, so the trail gets copies. */
static void note_kept(const Keep *keep, const char *value, KeptRows *trail) {
    size_t first = trail->rows.count;
    accumulator_list(keep, value, trail);
    for (size_t i = first; i < trail->rows.count; i++) {
        Str row = row_at(&keep->item->codec, trail->rows.items[i]);
        trail->rows.items[i] = arena_str(keep->scratch, row).data;
    }
}

static Selection rows_that_move(Arena *arena, Steps steps) {
    uint32_t *rows = arena_alloc(arena, steps.rows.count * sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < steps.rows.count; i++) {
        rows[count] = steps.rows.rows[i];
        count += steps.signs[i] != 0;
    }
    return (Selection){rows, count};
}

static bool is_traced(Steps steps, size_t step) {
    return !steps.traced || steps.traced[step];
}

static void run_keeper(const Keep *keep, char *const *values, const Column *arguments, Steps steps,
                       Trace trace, KeptRows *trail) {
    enum { WEIGHT = 2 };
    const Accumulator *item = keep->item;
    const Str *rows =
        row_encode(keep->scratch, &item->codec, arguments, rows_that_move(keep->scratch, steps));
    bool weighed =
        item->call.aggregate->keeping == KEEP_RANKS && item->call.argument_count > WEIGHT;
    for (size_t i = 0; i < steps.rows.count; i++) {
        size_t row = steps.rows.rows[i];
        char *kept = values[row] + item->offset;
        if (trace == TRACE_BEFORE_AND_AFTER) note_kept(keep, values[row], trail);
        if (steps.signs[i]) {
            int64_t weight = weighed ? COLUMN_VALUES(int64_t, &arguments[WEIGHT])[row] : 1;
            if (weight > 0) item->keeper->change(keep, kept, *rows, steps.signs[i] * weight);
            rows++;
        }
        if (trace && is_traced(steps, i)) note_kept(keep, values[row], trail);
        if (!steps.ends || !steps.ends[i]) continue;
        item->keeper->free(keep, kept);
        memset(kept, 0, item->keeper->size);
    }
}

void accumulator_run(const Keep *keep, char *const *values, const Column *arguments, Steps steps,
                     Trace trace, void *trail) {
    const Accumulator *item = keep->item;
    if (item->fold) {
        item->fold->update->run(values, item->offset, arguments, steps, trace, trail);
    } else if (item->keeper == &USER_KEEPER) {
        user_accumulator_run(keep, values, arguments, steps, trace, trail);
    } else {
        run_keeper(keep, values, arguments, steps, trace, trail);
    }
}

static Steps steps_that_count(const Keep *keep, const Column *columns, Steps steps) {
    const uint64_t *counted = accumulator_counted_rows(keep, columns);
    if (!counted && !keep->item->call.ignores_retractions) return steps;
    int8_t *signs = arena_alloc(keep->scratch, steps.rows.count);
    int least = keep->item->call.ignores_retractions ? 0 : -1;
    for (size_t i = 0; i < steps.rows.count; i++)
        signs[i] = (int8_t)(MAX(steps.signs[i], least) * bitmap_get(counted, steps.rows.rows[i]));
    steps.signs = signs;
    return steps;
}

static Status step(const Keep *keep, char *const *values, const Column *columns, Steps steps,
                   Trace trace, Column *output, Error *err) {
    const Accumulator *item = keep->item;
    const Column *arguments = accumulator_arguments(keep, columns);
    steps = steps_that_count(keep, columns, steps);
    if (item->call.distinct) steps = distinct_steps(keep, values, arguments, steps);
    if (item->keeper == &USER_KEEPER) {
        accumulator_run(keep, values, arguments, steps, trace, trace ? &output[item->field] : NULL);
        return OK;
    }
    if (!item->fold) {
        KeptRows trail = {0};
        accumulator_run(keep, values, arguments, steps, trace, &trail);
        return trace ? accumulator_emit_kept(keep, &trail, &output[item->field], err) : OK;
    }
    size_t count = steps.rows.count * trace, size = item->fold->size;
    char *trail = arena_alloc(keep->scratch, count * size);
    accumulator_run(keep, values, arguments, steps, trace, trail);
    if (!trace) return OK;
    const char **states = arena_alloc(keep->scratch, count * sizeof *states);
    size_t wanted = 0;
    for (size_t i = 0; i < count; i++) {
        states[wanted] = trail + i * size;
        wanted += is_traced(steps, i);
    }
    return accumulator_emit_folds(keep, states, 0, wanted, &output[item->field], err);
}

Status accumulators_trace(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                          char *const *values, const Column *columns, Steps steps, Trace trace,
                          Column *output, Error *err) {
    for (size_t i = 0; i < accumulators->count; i++)
        TRY(step(&(Keep){scratch, heap, &accumulators->items[i]}, values, columns, steps, trace,
                 output, err));
    return trace ? accumulators_check(accumulators, err) : OK;
}

void accumulators_step(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                       char *const *values, const Column *columns, Steps steps) {
    Status status = accumulators_trace(scratch, heap, accumulators, values, columns, steps,
                                       TRACE_NONE, NULL, NULL);
    assert(status == OK); /* Only results can be at fault. */
    (void)status;
}

static Steps steps_of_sign(Arena *arena, Selection rows, int sign) {
    return (Steps){.rows = rows, .signs = memset(arena_alloc(arena, rows.count), sign, rows.count)};
}

Steps steps_of_changes(Arena *arena, const Batch *in, Selection rows) {
    Steps steps = steps_of_sign(arena, rows, 1);
    for (size_t i = 0; in->changes && i < rows.count; i++)
        ((int8_t *)steps.signs)[i] = change_retracts(in->changes[rows.rows[i]]) ? -1 : 1;
    return steps;
}

static Selection rows_that_count(const Keep *keep, const Column *columns, Selection rows) {
    const uint64_t *counted = accumulator_counted_rows(keep, columns);
    if (!counted) return rows;
    uint32_t *kept = arena_alloc(keep->scratch, rows.count * sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++)
        count += bitmap_get(counted, kept[count] = rows.rows[i]);
    return (Selection){kept, count};
}

/* With no trail to leave, the rows that do not count need not be visited. */
static void add_rows(const Keep *keep, char *const *values, const Column *columns, Selection rows) {
    const Accumulator *item = keep->item;
    const Column *arguments = accumulator_arguments(keep, columns);
    rows = rows_that_count(keep, columns, rows);
    if (item->call.distinct && !item->call.retracts) {
        const Str *keys = row_encode(keep->scratch, &item->seen_codec, arguments, rows);
        rows = selection_within(keep->scratch, rows, distinct_add(keep, values, keys, rows));
    }
    if (item->fold && !(item->call.distinct && item->call.retracts)) {
        item->fold->update->add(values, item->offset, arguments, rows);
        return;
    }
    Steps steps = steps_of_sign(keep->scratch, rows, 1);
    if (item->call.distinct && item->call.retracts)
        steps = distinct_steps(keep, values, arguments, steps);
    accumulator_run(keep, values, arguments, steps, TRACE_NONE, NULL);
}

void accumulators_update(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                         char *const *values, const Column *columns, Selection rows) {
    for (size_t i = 0; i < accumulators->count; i++)
        add_rows(&(Keep){scratch, heap, &accumulators->items[i]}, values, columns, rows);
}

void accumulators_apply(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                        char *const *values, const Batch *in, Selection rows) {
    if (in->changes) {
        accumulators_step(scratch, heap, accumulators, values, in->columns,
                          steps_of_changes(scratch, in, rows));
    } else {
        accumulators_update(scratch, heap, accumulators, values, in->columns, rows);
    }
}
