/* store_internal.h: the inside of a StateStore. Private to src/state. */
#pragma once

#include "base/name_map.h"
#include "state/manifest.h"

typedef struct {
    StateLabel label;
    Heap heap;
    bool claimed;
} State;

struct StateStore {
    Arena arena;
    LIST(State *) states;
    NameMap places; /* In `states`. */
    /* The files of the last stored snapshot, which the pages' marks number. Owns their names. */
    StateFile files[MAX_STATE_FILES];
    size_t file_count;
    StateSnapshot *snapshot;
    uint64_t written_bytes;
    size_t limit_bytes;
    Budget *budget; /* Or NULL. */
    bool drops_misfits;
    const Reporter *reporter;
};

/* Its heap is zeroed, for the caller to fill. */
State *store_add_state(StateStore *store, StateLabel label);
State *store_state_named(const StateStore *store, const char *name); /* Or NULL. */
void store_keep_files(StateStore *store, size_t count);              /* Forgets the newer ones. */
void store_add_file(StateStore *store, StateFile file);
