#include "connector/kafka/quiet.h"

#include <inttypes.h>

static const char *start_in_words(const KafkaConfig *config, bool resumes) {
    if (resumes) return "where its checkpoint left off";
    switch (config->start.mode) {
    case AT_LATEST: return "as 'latest-offset' asks";
    case AT_GROUP: return "by its group's offsets, or else 'properties.auto.offset.reset'";
    case AT_REDIS: return "by the offsets in Redis, or else 'properties.auto.offset.reset'";
    default: return "as 'scan.startup.mode' asks";
    }
}

const char *start_why_quiet(Arena *arena, const KafkaConfig *config,
                            const PartitionList *partitions, bool resumes) {
    const char *topics = topics_describe(arena, &config->topics);
    int64_t passed = 0;
    for (size_t i = 0; i < partitions->count; i++) {
        const Partition *partition = &partitions->items[i];
        if (partition->next < partition->end) return NULL;
        passed += partition->end - partition->first;
    }
    if (!passed)
        return arena_printf(
            arena,
            "nothing is in the %s; check that name, and that a producer writes to these brokers",
            topics);
    return arena_printf(arena,
                        "it started at the end of the %s, %s, and waits for new ones; to read the "
                        "%" PRId64 " before that, set 'scan.startup.mode' = 'earliest-offset'%s",
                        topics, start_in_words(config, resumes), passed,
                        resumes ? " and run with --fresh"
                                : ", and run with --fresh if the job keeps checkpoints");
}
