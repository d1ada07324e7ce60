/* round.h: has the shards of an operator work through what has arrived, side by side.
 *
 * Their output is emitted on the job's thread, one shard's after another's. Between rounds no other
 * thread touches a shard, so checkpoints and metrics need not know of them.
 */
#pragma once

#include "base/crew.h"
#include "runtime/shards/outlet.h"

typedef enum { EVENT_ROWS, EVENT_WATERMARK, EVENT_END } EventKind;

/* Something that has arrived for all the shards. */
typedef struct {
    EventKind kind;
    size_t input;
    Batch batch;
    const Selection *dealt; /* The rows of each shard; NULL if there is only one. */
    int64_t watermark;
} Event;

typedef LIST(Event) Events;

/* One shard: an operator like any other, with the keys of that shard. */
typedef struct {
    Task task;
    size_t place; /* In Event.dealt. */
    Operator *op;
    Outlet *outlet;
    Arena scratch;

    /* Of the round under way. */
    const Events *events;
    pthread_t job_thread;
    _Atomic bool is_claimed;
    Error failure;
} Instance;

/* Without a crew, the shards take turns on this thread. */
MUST_USE Status round_run(Crew *crew, Instance *const *instances, size_t count,
                          const Events *events, Error *err);
