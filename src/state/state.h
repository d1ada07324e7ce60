/* state.h: how an operator comes by its state.
 *
 * An operator's state is a Heap, in which it builds tables, logs, timelines and timers, all reached
 * from the heap's root cell. Whatever is in the heap is checkpointed and restored, and nothing
 * else.
 */
#pragma once

#include "state/heap.h"
#include "state/store.h"

typedef struct {
    const char *name;    /* Unique in the store. */
    const char *meaning; /* What the state holds, in the terms of the query. */
    const char *layout;  /* All that decides how its bytes are read: the types, above all. */
} StateLabel;

/* The restored heap of that name, or else an empty one. The store owns it. Refuses restored state
 * that is not empty and has another meaning or layout. */
MUST_USE Status state_claim(StateStore *store, StateLabel label, Heap **out, Error *err);

/* For dividing state among shards. Nothing may be changed while the store is frozen. */

bool state_exists(const StateStore *store, const char *name);
const char *state_layout(const StateStore *store, const char *name); /* NULL if there is none. */
/* Adds an unclaimed copy. */
void state_copy(StateStore *store, const char *name, const char *name_of_copy);
void state_rename(StateStore *store, const char *name, const char *new_name);
void state_drop(StateStore *store, const char *name); /* It is unclaimed, or not there. */
