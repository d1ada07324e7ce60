#include "operator/rank/ranker.h"

Ranker ranker_make(Operator *op, const RankSpec *spec) {
    const Type *input = op->context.input;
    const Demand *demand = op->context.demand;
    return (Ranker){
        .op = op,
        .spec = spec,
        .key = stored_columns(&op->arena, input, spec->keys, spec->key_count),
        .stored = stored_columns_in_demand(&op->arena, input, input->field_count, demand),
        .gives_rank = demand_needed(demand_field(demand, input->field_count)),
    };
}

void ranker_free(Ranker *ranker) {
    free((void *)ranker->changes.rows);
    free(ranker->changes.ranks);
    free(ranker->changes.kinds);
    arena_free(&ranker->output);
}

void ranker_write_layout(Buffer *out, const Ranker *ranker) {
    row_codec_write_layout(out, &ranker->stored.codec);
    sort_order_write_layout(out, ranker->spec->order, ranker->op->context.input);
}

Status ranker_claim(Ranker *ranker, const char *form, KeyedSpec table, KeyedTable **out,
                    Error *err) {
    table.type.key = &ranker->key.codec;
    table.table = HEAP_ROOT;
    table.ttl_ms = ranker->spec->at_end ? 0 : ranker->op->context.state_ttl_ms[0];
    Buffer layout = {0};
    buffer_add_cstr(&layout, form);
    ranker_write_layout(&layout, ranker);
    buffer_add_cstr(&layout, "; by key");
    row_codec_write_layout(&layout, &ranker->key.codec);
    keyed_write_layout(&layout, table.ttl_ms);
    TRY(claim_with_layout(ranker->op, &layout, &ranker->heap, err));
    *out = operator_keyed_table(ranker->op, ranker->heap, table);
    return OK;
}

TableEntries ranker_partitions(Ranker *ranker, KeyedTable *table, const Batch *in, Selection rows) {
    Arena *scratch = &ranker->op->scratch;
    return keyed_upsert(scratch, table, stored_encode(scratch, &ranker->key, in->columns, rows),
                        rows.count);
}

/* Unless rows can fall, the last one in range only gets better during the batch. */
static Selection places_in_reach(const Ranker *ranker, char *const *values, const SortKey *keys,
                                 size_t count) {
    const RankSpec *spec = ranker->spec;
    Arena *scratch = &ranker->op->scratch;
    if (spec->input == RANKS_CHANGES || spec->input == RANKS_UPDATES)
        return selection_of_range(scratch, 0, count);
    /* A retraction may be of that very row. */
    bool ties_lose = spec->input == RANKS_INSERTS && !spec->later_first;
    size_t last = (size_t)spec->last, found = 0;
    uint32_t *places = arena_alloc(scratch, count * sizeof *places);
    for (size_t i = 0; i < count; i++) {
        const Ranking *ranking = (const Ranking *)values[i];
        RankProbe probe = {keys[i].words[0], keys[i], ties_lose};
        places[found] = (uint32_t)i;
        found += ranking->count < last ||
                 !ranks_before(ranker->heap, ranking_at(ranker->heap, ranking, last - 1), &probe);
    }
    return (Selection){places, found};
}

Contenders ranker_contenders(Ranker *ranker, const Batch *in, Selection rows, char *const *values) {
    Arena *scratch = &ranker->op->scratch;
    for (size_t i = 0; i < rows.count; i++)
        ranking_prefetch(ranker->heap, (const Ranking *)values[i]);
    const SortKey *keys = sort_keys(scratch, ranker->spec->order, in->columns, rows);
    Selection places = places_in_reach(ranker, values, keys, rows.count);
    rows =
        (Selection){selection_gather(scratch, rows.rows, sizeof *rows.rows, places), places.count};
    return (Contenders){
        .rows = rows,
        .values = (char **)selection_gather(scratch, (const void *)values, sizeof *values, places),
        .keys = selection_gather(scratch, keys, sizeof *keys, places),
        .encoded = stored_encode(scratch, &ranker->stored, in->columns, rows),
    };
}

void ranker_keep_best(Ranker *ranker, const Batch *in, Selection rows, char *const *values) {
    Heap *heap = ranker->heap;
    size_t last = (size_t)ranker->spec->last;
    Contenders contenders = ranker_contenders(ranker, in, rows, values);
    for (size_t i = 0; i < contenders.rows.count; i++) {
        Ranking *ranking = (Ranking *)contenders.values[i];
        RankProbe probe = ranker_probe(ranker, contenders.keys[i]);
        size_t place = ranking_search(heap, ranking, &probe);
        if (place >= last) continue;
        Ref record =
            record_new(heap, (RecordParts){.key = probe.key, .row = contenders.encoded[i]});
        ranking_insert(heap, ranking, place, (RankItem){probe.word, record});
        if (ranking->count > last) record_free(heap, ranking_remove(heap, ranking, last).record);
    }
}

Status ranker_drain(Ranker *ranker, const TableType *type, Table *table, Error *err) {
    Heap *heap = ranker->heap;
    LogCursor cursor = log_begin(&table->entries);
    for (const char *value; (value = table_next(heap, type, &cursor));) {
        const Ranking *ranking = (const Ranking *)value;
        for (size_t place = (size_t)ranker->spec->first - 1; place < ranking->count; place++) {
            ranker_send(ranker, CHANGE_INSERT, ranking_at(heap, ranking, place).record, place);
            TRY(ranker_flush_if_full(ranker, err));
        }
    }
    TRY(ranker_flush(ranker, err));
    cursor = log_begin(&table->entries);
    for (const char *value; (value = table_next(heap, type, &cursor));) {
        Ranking ranking = *(const Ranking *)value;
        ranking_free_records(heap, &ranking);
    }
    table_clear(heap, table);
    return OK;
}

void ranker_grow_changes(Ranker *ranker) {
    RankChanges *changes = &ranker->changes;
    size_t room = changes->capacity = MAX(changes->capacity, ranker->op->context.batch_rows) * 2;
    changes->rows = (const char **)memory_resize((void *)changes->rows, room * sizeof(char *));
    changes->ranks = memory_resize(changes->ranks, room * sizeof *changes->ranks + READ_PADDING);
    changes->kinds = memory_resize(changes->kinds, room + READ_PADDING);
}

/* `columns` has room for the rank. */
static Status emit_ranked(Ranker *ranker, Batch out, Column *columns, int64_t *ranks,
                          const uint8_t *kinds, Error *err) {
    const Type *output = ranker->op->context.output;
    size_t last = output->field_count - 1;
    if (ranker->gives_rank)
        columns[last] =
            (Column){.type = output->fields[last].type, .rows = out.rows, .values = ranks};
    out.columns = columns;
    out.column_count = output->field_count;
    out.changes = kinds ? batch_changes_of(kinds, out.rows) : NULL;
    return operator_emit(ranker->op, &out, err);
}

Status ranker_flush(Ranker *ranker, Error *err) {
    RankChanges *changes = &ranker->changes;
    Batch out = {.rows = changes->count};
    if (!out.rows) return OK;
    changes->count = 0;
    for (size_t i = 0; changes->are_records && i < out.rows; i++)
        changes->rows[i] = record_row((const Record *)changes->rows[i]).data;
    arena_reset(&ranker->output);
    Column *columns = ARENA_ARRAY(&ranker->output, Column, ranker->op->context.output->field_count);
    stored_decode(&ranker->output, &ranker->stored, changes->rows, out.rows, columns);
    return emit_ranked(ranker, out, columns, changes->ranks, changes->kinds, err);
}

Status ranker_pass(Ranker *ranker, const Batch *in, Selection rows, int64_t *ranks,
                   const uint8_t *kinds, Error *err) {
    Arena *scratch = &ranker->op->scratch;
    Batch out = batch_take(scratch, in, ranker->op->context.demand, rows);
    Column *columns = ARENA_ARRAY(scratch, Column, in->column_count + 1);
    memcpy(columns, out.columns, in->column_count * sizeof *columns);
    return emit_ranked(ranker, out, columns, ranks, kinds, err);
}
