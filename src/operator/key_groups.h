/* key_groups.h: how keys are dealt to the shards of a keyed operator.
 *
 * A key's group follows from its values alone, and never changes: stored state is divided by it. A
 * shard is a range of groups. Shards are only ever cut, never merged, so a worker or a process may
 * hold several.
 */
#pragma once

#include "expr/program.h"
#include "operator/operator.h"
#include "state/time_queue.h"

/* Part `index` of 2^`depth` equal ranges of the groups. A zeroed one is all of them. */
typedef struct {
    size_t index, depth;
} KeyShard;

enum { SHARD_MAX_DEPTH = 10 };
static_assert(1 << SHARD_MAX_DEPTH == KEY_GROUPS, "the smallest shard is one group");

static inline size_t shard_of_group(size_t group, size_t depth) {
    return group >> (SHARD_MAX_DEPTH - depth);
}

static inline bool shard_contains(KeyShard outer, KeyShard inner) {
    return inner.depth >= outer.depth && inner.index >> (inner.depth - outer.depth) == outer.index;
}

/* What the rows of one input are dealt by. The expressions are over that input. */
typedef struct {
    const Expr **values;
    size_t count;
} ShardKeys;

typedef struct {
    Program *keys;
    size_t key_count;
} Dealer;

Dealer dealer_make(Arena *arena, ShardKeys keys);
/* The group of each row. A failure names its row. */
MUST_USE Status dealer_groups(const Dealer *dealer, const Batch *in, Arena *scratch,
                              const uint16_t **out, Error *err);
/* For each of the 2^`depth` shards, its rows in their order. */
MUST_USE Status dealer_deal(const Dealer *dealer, const Batch *in, size_t depth, Arena *scratch,
                            Selection **out, Error *err);

/* The rest is for an operator that gives up the keys of other shards. */

struct KeyCut {
    KeyShard shard;
    size_t key_count; /* The first fields of a stored key are what rows were dealt by. */
};

/* Makes an operator that has just opened on some state, or is between two calls, keep one shard. */
void operator_cut(Operator *op, const KeyCut *cut);

/* Whether each of `rows` keys, which are in the first of `columns`, stays. */
const bool *cut_keeps_columns(Arena *arena, const KeyCut *cut, const Column *columns, size_t rows);
/* The same, of stored keys. */
const bool *cut_keeps_keys(Arena *arena, const KeyCut *cut, const RowCodec *codec,
                           const char *const *keys, size_t count);

/* Frees what a value owns, and says whether its entry may go. One in a table that is not removable
 * must. */
typedef bool ReleaseEntry(void *owner, Ref entry);

/* Drops the entries of other shards. Those of a table that is not removable move. `release` may be
 * NULL. */
void cut_table(const KeyCut *cut, Heap *heap, const TableType *type, Table *table,
               ReleaseEntry *release, void *owner);
/* The same, in each of the operator's keyed tables. */
void cut_keyed_tables(Operator *op, const KeyCut *cut);

/* Whether each of some queued rows stays. */
typedef const bool *JudgeRows(Operator *op, const KeyCut *cut, const char **rows, size_t count);

void cut_queue(Operator *op, const KeyCut *cut, Heap *heap, TimeQueue *queue, JudgeRows *judge);
