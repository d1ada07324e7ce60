/* ranker.h: what the ways of ranking share. */
#pragma once

#include "operator/rank/rank.h"
#include "operator/sort/sorted_rows.h"
#include "state/ranking.h"

/* Changes that wait for their batch to fill. Their rows lie in the heap. */
typedef struct {
    const char **rows;
    bool are_records; /* The rows are still to be found in those, which is quicker done together. */
    int64_t *ranks;
    uint8_t *kinds;
    size_t count, capacity;
} RankChanges;

typedef struct {
    Operator *op;
    const RankSpec *spec;
    Heap *heap;
    StoredColumns key, stored;
    bool gives_rank;
    RankChanges changes;
    Arena output; /* For one batch of changes. */
} Ranker;

Ranker ranker_make(Operator *op, const RankSpec *spec);
void ranker_free(Ranker *ranker);
/* Says what a record holds. */
void ranker_write_layout(Buffer *out, const Ranker *ranker);
/* Claims the state, with a table by partition in its root cell. Frees the operator on failure. */
MUST_USE Status ranker_claim(Ranker *ranker, const char *form, KeyedSpec table, KeyedTable **out,
                             Error *err);
TableEntries ranker_partitions(Ranker *ranker, KeyedTable *table, const Batch *in, Selection rows);

/* Where a new row with this key goes. */
static inline RankProbe ranker_probe(const Ranker *ranker, SortKey key) {
    return (RankProbe){key.words[0], key, !ranker->spec->later_first};
}

/* Of some rows, those that may take a rank. Each array has an element for each of those. */
typedef struct {
    Selection rows;
    char **values; /* Of their partitions. Each starts with a Ranking. */
    const SortKey *keys;
    const Str *encoded;
} Contenders;

/* values[i] belongs to rows.rows[i]. A row that is out already is not even encoded. */
Contenders ranker_contenders(Ranker *ranker, const Batch *in, Selection rows, char *const *values);
/* Keeps the best rows of an input that only inserts, and sends nothing. */
void ranker_keep_best(Ranker *ranker, const Batch *in, Selection rows, char *const *values);
/* Sends the rows in range of each partition as inserts, and clears the table. */
MUST_USE Status ranker_drain(Ranker *ranker, const TableType *type, Table *table, Error *err);

void ranker_grow_changes(Ranker *ranker);

/* `place` counts from zero. The row must stay as it is until ranker_flush. */
static inline void ranker_send_row(Ranker *ranker, ChangeKind kind, const char *row, size_t place) {
    RankChanges *changes = &ranker->changes;
    if (UNLIKELY(changes->count == changes->capacity)) ranker_grow_changes(ranker);
    size_t at = changes->count++;
    changes->rows[at] = row;
    changes->ranks[at] = (int64_t)place + 1;
    changes->kinds[at] = (uint8_t)kind;
}

/* Leaves out an UPDATE_BEFORE that no reader needs. A ranker sends either rows or records. */
static inline void ranker_send(Ranker *ranker, ChangeKind kind, Ref record, size_t place) {
    if (kind == CHANGE_UPDATE_BEFORE && !ranker->op->context.gives_before) return;
    __builtin_prefetch(heap_read(ranker->heap, record));
    ranker->changes.are_records = true;
    ranker_send_row(ranker, kind, heap_read(ranker->heap, record), place);
}

MUST_USE Status ranker_flush(Ranker *ranker, Error *err);

static inline MUST_USE Status ranker_flush_if_full(Ranker *ranker, Error *err) {
    return ranker->changes.count < ranker->op->context.batch_rows ? OK : ranker_flush(ranker, err);
}

/* Sends rows of the input as they are. `kinds` may be NULL for inserts. */
MUST_USE Status ranker_pass(Ranker *ranker, const Batch *in, Selection rows, int64_t *ranks,
                            const uint8_t *kinds, Error *err);

typedef Status RankOpen(const RankSpec *spec, const OperatorContext *context, Operator **out,
                        Error *err);
RankOpen first_rows_open, best_row_open, top_rows_open, window_rank_open;
