#include "connector/kafka/shard.h"

#include "base/hash.h"

/* A topic's partitions go round the shards, from a place that differs from topic to topic. */
bool shard_reads(const KafkaShard *shard, const Partition *partition) {
    if (!shard) return true;
    Str topic = str_of(partition->topic);
    for (size_t i = 0; i < shard->internal_topics.count; i++)
        if (str_equal(topic, str_of(shard->internal_topics.items[i]))) return false;
    return (hash_bytes(topic) % shard->count + (size_t)partition->id) % shard->count ==
           shard->index;
}

void shard_keep_own(const KafkaShard *shard, PartitionList *partitions) {
    size_t kept = 0;
    for (size_t i = 0; i < partitions->count; i++)
        if (shard_reads(shard, &partitions->items[i]))
            partitions->items[kept++] = partitions->items[i];
    partitions->count = kept;
}
