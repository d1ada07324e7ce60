#include "operator/lookup_join.h"

#include "operator/diversion.h"

typedef struct {
    Operator base;
    const LookupJoinSpec *spec;
    Lookup *lookup;
    Program *keys, *columns;
    size_t table_width;
    FanOut fan_out;
} LookupJoin;

static Selection rows_without_nulls(Arena *arena, const Batch *keys) {
    uint64_t *whole = bitmap_make(arena, keys->rows, true);
    for (size_t k = 0; k < keys->column_count; k++)
        for (size_t word = 0; word < bitmap_words(keys->rows); word++)
            whole[word] &= bitmap_word(keys->columns[k].validity, word, keys->rows);
    return selection_of_bits(arena, whole, keys->rows);
}

/* Gives the found rows in the table's declared columns, and those of each input row. Rows whose key
 * fails are taken out of `in`. */
static Status look_up(LookupJoin *join, Batch *in, Column *table, Range *matches, Error *err) {
    Operator *op = &join->base;
    Batch keys = {.column_count = join->spec->facts->lookup_keys.count};
    Column *key_columns = ARENA_ARRAY(&op->scratch, Column, keys.column_count);
    keys.columns = key_columns;
    TRY(evaluate_or_drop(op, join->keys, in, &op->scratch, key_columns, err));
    keys.rows = in->rows;
    if (!keys.rows) return OK;
    operator_note_key(op, 0, key_columns, keys.column_count);
    Selection asked = rows_without_nulls(&op->scratch, &keys);
    if (!asked.count) return OK;
    if (asked.count < in->rows) keys = batch_take(&op->scratch, &keys, NULL, asked);

    Found found;
    if (join->lookup->find(join->lookup, &keys, &op->scratch, &found, err) != OK) {
        if (err->has_row) err->row = asked.rows[err->row];
        return err->status;
    }
    if (!found.rows.rows) return OK;
    op->pairing.found = true;
    if (program_run(join->columns, &found.rows, op->watermark, &op->scratch, table, err) != OK)
        return batch_locate_error(&found.rows, err);
    for (size_t key = 0; key < asked.count; key++) matches[asked.rows[key]] = found.matches[key];
    return OK;
}

static Status lookup_join_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    LookupJoin *join = (LookupJoin *)op;
    Column *table = ARENA_ARRAY(&op->scratch, Column, join->table_width);
    Range *matches = ARENA_ARRAY(&op->scratch, Range, in->rows);
    Batch rows = *in;
    if (look_up(join, &rows, table, matches, err) != OK) return batch_locate_error(&rows, err);
    return fan_out_emit(&join->fan_out, &rows, table, matches, err);
}

static void lookup_join_close(Operator *op) {
    LookupJoin *join = (LookupJoin *)op;
    join->lookup->close(join->lookup);
    fan_out_free(&join->fan_out);
}

Status lookup_join_open(const LookupJoinSpec *spec, const OperatorContext *context, Operator **out,
                        Error *err) {
    static const OperatorType type = {.push = lookup_join_push, .close = lookup_join_close};
    Lookup *lookup = NULL;
    TRY(lookup_open(spec->connector, spec->facts, spec->stored, spec->stored_demand,
                    context->outside, &lookup, err));
    LookupJoin *join = operator_new(&type, sizeof *join, context);
    Arena *arena = &join->base.arena;
    join->spec = spec;
    join->lookup = lookup;
    join->table_width = context->output->field_count - context->input->field_count;
    join->keys = program_compile(arena, spec->keys, spec->facts->lookup_keys.count);
    join->columns = program_compile(arena, spec->columns, join->table_width);
    join->fan_out = fan_out_new(&join->base, &spec->fan_out);
    *out = &join->base;
    return OK;
}
