/* outlet.h: takes a shard's output to the job's own thread, through a queue of bounded size. */
#pragma once

#include "operator/operator.h"

#include <pthread.h>

typedef struct {
    Operator base;
    Operator *owner; /* Emits the rows. */
    bool queues;     /* The shard is running on another thread. */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_full, is_done; /* While either is set, the queue is the job's thread's. */
    bool is_abandoned;
    Arena arena;
    LIST(Batch) batches;
} Outlet;

Outlet *outlet_open(Operator *owner);

/* On the shard's thread, around its work. Outside them, rows go straight on. */
void outlet_begin(Outlet *outlet);
void outlet_end(Outlet *outlet);

/* On the job's thread: emits what is queued until outlet_end has come. If `status` is a failure, or
 * one follows, the shard is made to give up instead. Returns the first failure. */
MUST_USE Status outlet_drain(Outlet *outlet, Status status, Error *err);
