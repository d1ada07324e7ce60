/* shard.h: one shard of a distributed job, on a thread of its own, through passing faults. */
#pragma once

#include "runtime/distributed/site.h"

/* The note on the group's offset of a shard whose input has ended. */
#define NOTE_FINISHED "weir:finished"

typedef struct {
    Site *site;
    size_t index;
    char member_id[256]; /* Of this process, when the group dealt it the shard. */
    pthread_t thread;

    /* With `halted` alone the shard stops on a last commit. `revoked` is set first, and forbids it.
     */
    _Atomic bool halted, revoked;
    _Atomic bool done; /* Its thread is ending, with this outcome: */
    Error outcome;
} HeldShard;

/* The body of the thread, for a HeldShard. */
void *shard_run(void *argument);
