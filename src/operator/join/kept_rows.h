/* kept_rows.h: the rows that a regular join keeps of one input.
 *
 * Where rows can be retracted, a second table lists the twins: the rows of one chain that have one
 * identity. A retraction thus finds its row at once, however many share its key.
 */
#pragma once

#include "operator/join/chain.h"
#include "operator/key_groups.h"

/* In the root cell. */
typedef struct {
    Table chains;
    Table twins;
    Log lasting; /* The rows themselves, if none can ever be freed. */
} KeptRoot;

typedef struct {
    RowForm form;
    const JoinSide *side;
    Ref root;
    KeyedTable *chains;
    bool frees_rows;
    StoredColumns identity;
    RowCodec twins_key;
    TableType twins;
} KeptRows;

/* `kept` must stay where it is. */
void kept_init(KeptRows *kept, Matcher *matcher, size_t side, Ref root);

/* The chain of each key, without the rows that have expired; or zero. */
const Ref *kept_find(Arena *scratch, KeptRows *kept, const Str *keys, size_t count);

/* A batch on its way in. Its entries exist from kept_begin to kept_end, though they be empty. */
typedef struct {
    Arena *scratch;
    const Arrivals *arrivals;
    TableEntries chains, twins;
    RefList taken;
} Intake;

Intake kept_begin(Arena *scratch, KeptRows *kept, const Batch *in, const Arrivals *arrivals);

static inline bool intake_chain_is_empty(const Intake *intake, size_t arrival) {
    return !((const Chain *)intake->chains.values[arrival])->first;
}

Ref kept_add(KeptRows *kept, const Intake *intake, size_t arrival);
/* Takes out the row that an arrival retracts or replaces, or returns zero if there is none. */
Ref kept_take(KeptRows *kept, Intake *intake, size_t arrival);
/* Frees the rows that were taken out, and the entries that are left empty. */
void kept_end(KeptRows *kept, const Intake *intake);

/* Drops the rows of other shards. */
void kept_cut(KeptRows *kept, const KeyCut *cut);
