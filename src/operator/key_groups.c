#include "operator/key_groups.h"

enum { CUT_ROWS = 1024 };

/* Keys are encoded afresh, since two inputs, or two operators, may store equal keys differently. */
static const uint16_t *groups_of(Arena *arena, const Column *columns, size_t count, size_t rows) {
    const Type **types = ARENA_ARRAY(arena, const Type *, count);
    for (size_t i = 0; i < count; i++) types[i] = columns[i].type;
    RowCodec codec = row_codec(arena, types, count, true);
    const Str *keys = row_encode(arena, &codec, columns, selection_of_range(arena, 0, rows));
    uint16_t *groups = arena_alloc(arena, rows * sizeof *groups);
    for (size_t row = 0; row < rows; row++) groups[row] = (uint16_t)key_group(keys[row]);
    return groups;
}

Dealer dealer_make(Arena *arena, ShardKeys keys) {
    return (Dealer){program_compile(arena, keys.values, keys.count), keys.count};
}

Status dealer_groups(const Dealer *dealer, const Batch *in, Arena *scratch, const uint16_t **out,
                     Error *err) {
    Column *keys = ARENA_ARRAY(scratch, Column, dealer->key_count);
    TRY(program_run(dealer->keys, in, WATERMARK_NONE, scratch, keys, err));
    *out = groups_of(scratch, keys, dealer->key_count, in->rows);
    return OK;
}

Status dealer_deal(const Dealer *dealer, const Batch *in, size_t depth, Arena *scratch,
                   Selection **out, Error *err) {
    const uint16_t *groups;
    TRY(dealer_groups(dealer, in, scratch, &groups, err));
    size_t count = (size_t)1 << depth;
    Selection *shards = *out = ARENA_ARRAY(scratch, Selection, count);
    for (size_t row = 0; row < in->rows; row++) shards[shard_of_group(groups[row], depth)].count++;
    uint32_t **next = ARENA_ARRAY(scratch, uint32_t *, count);
    uint32_t *rows = arena_alloc(scratch, in->rows * sizeof *rows);
    for (size_t i = 0; i < count; rows += shards[i++].count) shards[i].rows = next[i] = rows;
    for (size_t row = 0; row < in->rows; row++)
        *next[shard_of_group(groups[row], depth)]++ = (uint32_t)row;
    return OK;
}

const bool *cut_keeps_columns(Arena *arena, const KeyCut *cut, const Column *columns, size_t rows) {
    const uint16_t *groups = groups_of(arena, columns, cut->key_count, rows);
    bool *keeps = arena_alloc(arena, rows);
    for (size_t row = 0; row < rows; row++)
        keeps[row] = shard_of_group(groups[row], cut->shard.depth) == cut->shard.index;
    return keeps;
}

const bool *cut_keeps_keys(Arena *arena, const KeyCut *cut, const RowCodec *codec,
                           const char *const *keys, size_t count) {
    return cut_keeps_columns(arena, cut, row_decode(arena, codec, keys, count), count);
}

void cut_table(const KeyCut *cut, Heap *heap, const TableType *type, Table *table,
               ReleaseEntry *release, void *owner) {
    Arena arena = {0}, scratch = {0};
    RefList entries = table_list(&arena, heap, type, table);
    Table kept = {0};
    for (size_t first = 0; first < entries.count; first += CUT_ROWS) {
        arena_reset(&scratch);
        const Ref *refs = entries.items + first;
        size_t count = MIN(entries.count - first, CUT_ROWS);
        const char **keys = ARENA_ARRAY(&scratch, const char *, count);
        for (size_t i = 0; i < count; i++) keys[i] = table_key(type, heap_read(heap, refs[i]));
        const bool *keeps = cut_keeps_keys(&scratch, cut, type->key, keys, count);
        for (size_t i = 0; i < count; i++) {
            if (!keeps[i]) {
                bool may_go = !release || release(owner, refs[i]);
                if (may_go && type->removable) table_remove(heap, type, table, refs[i]);
            } else if (!type->removable) {
                Ref copy = table_ensure(heap, type, &kept, row_at(type->key, keys[i]));
                if (type->value_size)
                    memcpy(heap_edit(heap, copy, type->value_size), heap_read(heap, refs[i]),
                           type->value_size);
            }
        }
    }
    if (!type->removable) {
        table_clear(heap, table);
        *table = kept;
    }
    arena_free(&scratch);
    arena_free(&arena);
}

static bool release_keyed(void *owner, Ref entry) {
    const KeyedTable *keyed = owner;
    keyed->spec.release(keyed->spec.owner, heap_edit(keyed->heap, entry, keyed->type.value_size));
    return true;
}

void cut_keyed_tables(Operator *op, const KeyCut *cut) {
    for (size_t i = 0; i < op->keyed_tables.count; i++) {
        KeyedTable *keyed = op->keyed_tables.items[i];
        bool owns_blocks = keyed->spec.release && keyed->type.value_size;
        cut_table(cut, keyed->heap, &keyed->type, HEAP_EDIT(Table, keyed->heap, keyed->spec.table),
                  owns_blocks ? release_keyed : NULL, keyed);
    }
}

static void requeue(Arena *scratch, Heap *heap, TimeQueue *queue, const SortItem *items,
                    const bool *keeps, size_t count) {
    int64_t *times = ARENA_ARRAY(scratch, int64_t, count);
    SortKey *ties = ARENA_ARRAY(scratch, SortKey, count);
    Str *rows = ARENA_ARRAY(scratch, Str, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const Record *record = items[i].record;
        times[kept] = queued_time(record);
        ties[kept] = (SortKey){record->words + 1, record->key_words - 1};
        rows[kept] = record_row(record);
        kept += keeps[i];
    }
    time_queue_add(scratch, heap, queue, times, ties, rows, kept);
}

void cut_queue(Operator *op, const KeyCut *cut, Heap *heap, TimeQueue *queue, JudgeRows *judge) {
    Arena arena = {0};
    TimeQueue old = *queue;
    *queue = (TimeQueue){0};
    DueRows all = time_queue_take(&arena, heap, &old, INT64_MAX);
    for (size_t first = 0; first < all.rows.count; first += CUT_ROWS) {
        arena_reset(&op->scratch);
        const SortItem *items = all.rows.items + first;
        size_t count = MIN(all.rows.count - first, CUT_ROWS);
        const bool *keeps = judge(op, cut, sort_item_rows(&op->scratch, items, count), count);
        requeue(&op->scratch, heap, queue, items, keeps, count);
    }
    time_queue_settle(heap, &old, all);
    arena_free(&arena);
}

void operator_cut(Operator *op, const KeyCut *cut) {
    (op->type->cut ? op->type->cut : cut_keyed_tables)(op, cut);
}
