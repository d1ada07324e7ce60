/* job_record.h: which script a distributed job runs, and what it started from.
 *
 * Shard 0 writes the record in its first commit, and no other shard starts until the record names
 * its own script. So shards never run different scripts at once, and an edit that does not fit is
 * refused before any of them has written anything.
 */
#pragma once

#include "connector/kafka/admin.h"
#include "runtime/distributed/link.h"

typedef struct {
    bool is_new;         /* Shard 0 has yet to write it. */
    const char *seed_id; /* Of the checkpoint that the job started from; or empty. */
    Str parts;           /* The states and shuffles of the script before, if this one is new. */
} JobRecord;

/* Returns once the shard may start. The result lives in `arena`. */
MUST_USE Status job_record_await(Link *link, Arena *arena, JobRecord *out, Error *err);
/* Refuses an edit that lays some state out anew, which only the open operators can tell. */
MUST_USE Status job_record_send(Link *link, Arena *arena, const JobRecord *record,
                                const StateStore *store, Error *err);

/* Refuses this process if a member of the job's group runs another script. */
MUST_USE Status job_check_members(const Site *site, GroupMembers members, Error *err);
