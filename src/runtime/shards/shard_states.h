/* shard_states.h: the shards of one keyed operator, as a state store holds them.
 *
 * Each is a state of its own, named after the operator's: "join 1, shard 3 of 8". All have one
 * depth.
 */
#pragma once

#include "operator/key_groups.h"

enum { SHARDS_MAX_LOCAL_DEPTH = 3 }; /* One pipeline cuts its share this much further, at most. */

const char *shard_state_name(Arena *arena, const char *name, KeyShard shard);

/* The part of `shard` at a greater depth that comes `offset` after its first, or else the larger
 * shard that holds it. */
KeyShard shard_at_depth(KeyShard shard, size_t depth, size_t offset);

/* The depth at which the store holds `share`, which is the share's own if it holds none of it.
 * Drops the states of the shards that lie outside. */
size_t shard_states_find(StateStore *store, const char *name, KeyShard share);
/* Drops the state of a node that another process runs whole. */
void shard_states_drop(StateStore *store, const char *name);
