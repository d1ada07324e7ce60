/* distributed.h: one job on many machines, with Kafka as its only means of agreement.
 *
 * A job has a fixed number of shards. Each is the whole plan on one thread, for its share of the
 * source partitions and of the keys (stages.h). Three topics and a consumer group are all that the
 * processes have in common (layout.h). The group's coordinator deals the shards.
 *
 * One transaction holds all that a shard did since its last: its output, what it sent to other
 * shards (shuffle.h), the pages of state that changed, and its record, with every position that it
 * has read up to (journal.h). Shards read only what is committed, so they need no common
 * checkpoint: each is always a function of what it has consumed, and can go back alone.
 *
 * To take a shard over, a process
 *
 * 1. asks the coordinator whether it is still the member that was dealt the shard,
 * 2. initialises the shard's transactional id, which ends the last owner's transaction one way or
 *    the other and fences that owner,
 * 3. waits until the job's record names its script (job_record.h),
 * 4. and only then reads the shard's state.
 *
 * Safety rests on 2 coming before 4: no commit can fall between the state that was read and the
 * first commit made from it. A crash, a pause or a failure at any point therefore leaves the last
 * commit, whole. A commit whose outcome is unknown is never repeated; the shard is taken over anew.
 *
 * Step 1 keeps a process that wakes from a pause from fencing the rightful owner. Should it pause
 * between 1 and 2, it still commits nothing, since a commit carries the group's generation; the
 * owner finds itself fenced, and begins again at 1. A shard that is taken away is aborted.
 */
#pragma once

#include "runtime/worker.h"

/* Gives a layout to each job that reads a table, or says why it cannot be distributed. Such a job
 * has no folder of checkpoints. Touches no data. */
MUST_USE Status distributed_settle(Arena *arena, Job *jobs, size_t count, Error *err);

/* Tells the user how a job with a layout is divided. */
void distributed_describe(const Job *job);

/* As worker_run, for the shards that this process is dealt. It ends when all shards have, wherever
 * they run. */
MUST_USE Status distributed_run(Worker *worker, Error *err);

/* Deletes the job's topics, its group and this machine's cache. Refuses a job that is running. */
MUST_USE Status distributed_delete(const Job *job, Error *err);
