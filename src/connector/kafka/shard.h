/* shard.h: what one shard of a distributed job lends to its Kafka tables. */
#pragma once

#include "connector/kafka/transaction.h"

typedef struct KafkaShard {
    size_t index, count;
    StringList internal_topics; /* No pattern of a table matches these. */
    /* A sink whose client is like this one writes through `outlet`, in the shard's transaction. */
    const ClientConfig *client;
    Outlet *outlet;
} KafkaShard;

/* Drops the partitions that other shards read. Without a shard it drops none. */
void shard_keep_own(const KafkaShard *shard, PartitionList *partitions);
bool shard_reads(const KafkaShard *shard, const Partition *partition);
