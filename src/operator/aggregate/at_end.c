/* at_end.c: a GROUP BY in batch mode, which sends each group once, in the order they began. */
#include "operator/aggregate/groups.h"

static Status at_end_push(Operator *base, size_t input, const Batch *in, Error *err) {
    (void)input;
    Groups *op = (Groups *)base;
    Arrivals arrivals = groups_admit(op, in);
    accumulators_update(&base->scratch, op->heap, &op->accumulators, arrivals.entries.values,
                        in->columns, arrivals.steps.rows);
    return accumulators_check(&op->accumulators, err);
}

static Status send_some(Groups *op, LogCursor *cursor, size_t count, Error *err) {
    Arena *scratch = &op->base.scratch;
    arena_reset(scratch);
    const char **values = arena_alloc(scratch, count * sizeof *values);
    const char **keys = arena_alloc(scratch, count * sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        values[i] = table_next(op->heap, &op->table->type, cursor);
        keys[i] = keyed_key(op->table, values[i]);
    }
    Column *columns = groups_columns(op);
    groups_decode_keys(op, keys, count, columns);
    TRY(accumulators_emit(scratch, op->heap, &op->accumulators, values, count, columns, err));
    TRY(groups_emit(op, columns, NULL, count, err));
    for (size_t i = 0; op->accumulators.own_blocks && i < count; i++)
        accumulators_clear(op->heap, &op->accumulators, values[i]);
    return OK;
}

static Status at_end_finish(Operator *base, Error *err) {
    Groups *op = (Groups *)base;
    GroupsRoot *root = groups_root(op);
    if (root->finished) return OK;
    root->finished = true;
    if (!op->spec->key_count) table_ensure(op->heap, &op->table->type, &root->groups, STR(""));
    LogCursor cursor = log_begin(&root->groups.entries);
    for (size_t left = table_count(&root->groups), count; left; left -= count) {
        count = MIN(left, base->context.batch_rows);
        TRY(send_some(op, &cursor, count, err));
    }
    table_clear(op->heap, &root->groups);
    return OK;
}

const OperatorType AT_END_TYPE = {.push = at_end_push, .finish = at_end_finish};
