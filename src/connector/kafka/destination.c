#include "connector/kafka/destination.h"

#include "connector/kafka/cluster.h"

void destination_free(Destination *topic) {
    for (size_t i = 0; i < topic->backlogs.count; i++) backlog_free(topic->backlogs.items[i]);
}

Backlog *destination_partition(Destination *topic, int32_t partition) {
    while (UNLIKELY(topic->backlogs.count <= (size_t)partition)) {
        Backlog *backlog = backlog_new(topic->all, topic->handle, (int32_t)topic->backlogs.count);
        LIST_PUSH(topic->all->arena, &topic->backlogs, backlog);
    }
    return topic->backlogs.items[partition];
}

Status destination_survey(Destination *topic, Client *client, Error *err) {
    Arena scratch = {0};
    const rd_kafka_metadata_topic_t *found = NULL;
    Status status = cluster_describe_topic(client, topic->handle, &scratch, &found, err);
    if (status == OK) {
        topic->partition_count = (size_t)found->partition_cnt;
        destination_partition(topic, found->partition_cnt - 1);
        for (size_t i = 0; i < topic->partition_count; i++) {
            const rd_kafka_metadata_partition_t *partition = &found->partitions[i];
            if ((size_t)partition->id < topic->partition_count)
                backlog_set_leader(topic->backlogs.items[partition->id], partition->leader);
        }
    }
    arena_free(&scratch);
    return status;
}

/* Of equals, each has its turn. */
static size_t least_loaded(const Destination *topic) {
    size_t count = topic->partition_count, best = (topic->turn + 1) % count, least = SIZE_MAX;
    for (size_t step = 1; step <= count && least; step++) {
        size_t id = (topic->turn + step) % count;
        const Backlog *backlog = topic->backlogs.items[id];
        size_t load = backlog->waiting_records + backlog->undelivered;
        if (backlog->leader->id < 0 || load >= least) continue;
        best = id;
        least = load;
    }
    return best;
}

Backlog *destination_choose(Destination *topic, Str key, size_t size) {
    if (key.data && !topic->ignores_keys)
        return topic->backlogs.items[rd_kafka_msg_partitioner_murmur2(
            topic->handle, key.data, key.size, (int32_t)topic->partition_count, NULL, NULL)];
    topic->sticky_bytes += size;
    if (UNLIKELY(!topic->sticky || topic->sticky_bytes > topic->all->request_bytes ||
                 ++topic->sticky_records > topic->all->request_records)) {
        topic->turn = least_loaded(topic);
        topic->sticky = topic->backlogs.items[topic->turn];
        topic->sticky_bytes = size;
        topic->sticky_records = 1;
    }
    return topic->sticky;
}

void destination_note_time(Destination *topic, int64_t now_ns) {
    if (topic->sticky && now_ns >= topic->sticky->leaves_at_ns) topic->sticky = NULL;
}
