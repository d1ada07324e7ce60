/* tenure.h: one opening of a shard, from taking it over to an end, a stop or a failure. */
#pragma once

#include "runtime/coordinator.h"
#include "runtime/distributed/job_record.h"
#include "runtime/distributed/journal.h"
#include "runtime/distributed/shard.h"
#include "runtime/distributed/shuffle.h"

typedef struct {
    Sink deciding; /* As the coordinator sees it: its `commit` is that of the transaction. */
    HeldShard *shard;
    Arena arena;
    Job job;
    Link link;
    Pipeline pipeline;
    Coordinator coordinator;
    Journal journal;
    Outbox *outbox;
    Inbox *inbox;
    bool had_finished;
    bool rehearsed; /* It ended only so that the next can restore it. */

    uint64_t commits;
    uint64_t committed_records; /* How many the producer had sent at the last. */
    int64_t tidy_at_ms;         /* When the cache is next refreshed, and the shuffle trimmed. */
    int64_t trimmed_offset;
    Tally failed_trims;
} Tenure;

/* Takes the shard over. Whether or not it fails, the caller closes the tenure, which starts zeroed
 * and must not move. */
MUST_USE Status tenure_open(Tenure *tenure, HeldShard *shard, const Job *job, Error *err);
void tenure_close(Tenure *tenure);

/* Whether anything has been written that no commit covers. */
bool tenure_has_output(const Tenure *tenure);
