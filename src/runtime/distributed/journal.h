/* journal.h: a shard's partition of the state topic.
 *
 * It holds pages of state and lines of them, each under its PageKey, and the shard's record, in as
 * many pieces as that takes, under the keys of state 0. Compaction so bounds it by the state's
 * size.
 */
#pragma once

#include "runtime/distributed/cache.h"
#include "runtime/distributed/link.h"

/* All of a shard but its pages. */
typedef struct {
    Checkpoint checkpoint; /* Its manifest is a page log's summary. */
    Str inbox;
} ShardRecord;

/* A zeroed one may be closed. */
typedef struct {
    Link *link;
    PageLog pages;
    Cache cache;
    Buffer record; /* As it was last sent. */
    bool cache_is_behind;
} Journal;

/* Gives the pipeline its state. *out, which lives in `arena`, is NULL if the shard has never
 * committed; the pipeline then has no state yet. */
MUST_USE Status journal_restore(Journal *journal, Link *link, Pipeline *pipeline, Arena *arena,
                                const ShardRecord **out, Error *err);
/* Sends what has changed, which is nothing at all if the shard has stood still, unless `anyway`. */
MUST_USE Status journal_send(Journal *journal, StateStore *state, ShardRecord record, bool anyway,
                             Error *err);
/* Right after a commit whose records lie at or after `offset`. */
MUST_USE Status journal_refresh_cache(Journal *journal, const StateStore *state, int64_t offset,
                                      Error *err);
void journal_close(Journal *journal);
