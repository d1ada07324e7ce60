/* layout.h: all that follows from a distributed job's script, and so is the same in each process.
 */
#pragma once

#include "connector/kafka/properties.h"
#include "runtime/distributed/stages.h"
#include "runtime/job.h"

/* Of all that is in the internal topics: see docs/state-format.md. */
enum { TOPIC_FORMAT_VERSION = 1 };

typedef enum {
    TOPIC_STATE,   /* Compacted, a partition per shard. The group deals out its partitions. */
    TOPIC_SHUFFLE, /* A partition per shard that receives. Only a job with shuffles has it. */
    TOPIC_JOB,     /* Compacted, with one record. It is made last, so it vouches for the first. */
    INTERNAL_TOPICS,
} InternalTopic;

typedef struct Layout {
    const char *name; /* Of the group. The topics and transactional ids start with it. */
    const char *topics[INTERNAL_TOPICS];
    const ClientConfig *client; /* Of the cluster that holds them, as one of the tables has it. */
    size_t shard_count, shard_depth;
    Stages stages;
    const char *fingerprint; /* Differs for a script that differs. */
    int64_t commit_interval_ms;

    /* These two are this machine's. */
    const char *cache_folder;
    const char *own_folder; /* Where the job keeps checkpoints when it runs alone; or NULL. */
} Layout;

static inline bool layout_has_topic(const Layout *layout, InternalTopic topic) {
    return topic != TOPIC_SHUFFLE || layout->stages.shuffles.count;
}

/* Whether a sink that keeps its rows is outside the shards' transactions. */
bool layout_may_write_twice(const Layout *layout, const PlanNode *sink);

MUST_USE Status layout_make(Arena *arena, const Job *job, const char *name, Layout *out,
                            Error *err);
