/* site.h: what the shards of one process share. Once it is open, only `seed_lock` changes. */
#pragma once

#include "connector/kafka/membership.h"
#include "runtime/distributed/layout.h"
#include "runtime/pipeline.h"

#include <pthread.h>

typedef struct {
    const Job *job;
    const Layout *layout;
    Arena arena;
    ConnectorContext context;
    Client cluster;      /* For the job's own thread. */
    ClientConfig client; /* The layout's, made fit for transactions and for reading them. */
    size_t piece_bytes;  /* The most that one record of an internal topic may hold. */
    Membership membership;

    /* The checkpoint of a single process, from which a new distributed job starts. */
    StartingPoint seed;
    const char *seed_id; /* Empty if this machine has none. */
    Error seed_failure;  /* It matters only if the seed is needed. */
    pthread_mutex_t
        seed_lock; /* A shard holds all the state until it is cut, so they take turns. */
} Site;

/* Whether or not these fail, the caller closes the site. */
MUST_USE Status site_connect(Site *site, const Job *job, Error *err);
/* Makes the internal topics, or checks those that exist, and looks for a seed. */
MUST_USE Status site_prepare(Site *site, Error *err);
void site_close(Site *site);
