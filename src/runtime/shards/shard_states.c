#include "runtime/shards/shard_states.h"

#include "state/state.h"

const char *shard_state_name(Arena *arena, const char *name, KeyShard shard) {
    if (!shard.depth) return name;
    return arena_printf(arena, "%s, shard %zu of %zu", name, shard.index + 1,
                        (size_t)1 << shard.depth);
}

KeyShard shard_at_depth(KeyShard shard, size_t depth, size_t offset) {
    if (depth < shard.depth) return (KeyShard){shard.index >> (shard.depth - depth), depth};
    return (KeyShard){(shard.index << (depth - shard.depth)) + offset, depth};
}

static void drop_others(Arena *arena, StateStore *store, const char *name, KeyShard share,
                        size_t depth) {
    for (KeyShard other = {0, depth}; other.index < (size_t)1 << depth; other.index++)
        if (!shard_contains(share, other) && !shard_contains(other, share))
            state_drop(store, shard_state_name(arena, name, other));
}

size_t shard_states_find(StateStore *store, const char *name, KeyShard share) {
    Arena arena = {0};
    size_t found = share.depth;
    for (size_t depth = 0; depth <= MIN(share.depth + SHARDS_MAX_LOCAL_DEPTH, SHARD_MAX_DEPTH);
         depth++)
        if (state_exists(store, shard_state_name(&arena, name, shard_at_depth(share, depth, 0))))
            found = depth;
    drop_others(&arena, store, name, share, found);
    arena_free(&arena);
    return found;
}

void shard_states_drop(StateStore *store, const char *name) {
    Arena arena = {0};
    size_t depth = shard_states_find(store, name, (KeyShard){0});
    for (KeyShard shard = {0, depth}; shard.index < (size_t)1 << depth; shard.index++)
        state_drop(store, shard_state_name(&arena, name, shard));
    arena_free(&arena);
}
