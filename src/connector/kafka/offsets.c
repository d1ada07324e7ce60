#include "connector/kafka/offsets.h"

#include "connector/kafka/cluster.h"
#include "connector/kafka/start.h"

#include <inttypes.h>

struct KafkaOffsets {
    const KafkaConfig *config;
    Arena arena;
    Client cluster;
    const char *cluster_id;
    RedisOffsets *redis; /* Or NULL. */
    PartitionList partitions;
};

static Status add_checkpointed(KafkaOffsets *offsets, Str saved, Error *err) {
    Snapshot checkpoint;
    TRY(snapshot_read(&offsets->arena, saved, &checkpoint, err));
    TRY(start_check_cluster(offsets->config, &checkpoint, offsets->cluster_id, err));
    for (size_t i = 0; i < offsets->partitions.count; i++) {
        Partition *partition = &offsets->partitions.items[i];
        const Partition *kept = partitions_find(&checkpoint.partitions, partition);
        if (!kept) continue;
        partition->next = kept->next;
        partition->stop = kept->stop;
    }
    return OK;
}

static Status read_offsets(KafkaOffsets *offsets, const ConnectorContext *context, Str saved,
                           Error *err) {
    const KafkaConfig *config = offsets->config;
    Client *cluster = &offsets->cluster;
    TRY(cluster_connect(cluster, &config->client, context, config->client.group, false, err));
    offsets->cluster_id = cluster_id(cluster, &offsets->arena);
    TRY(cluster_list(cluster, &config->topics, &offsets->arena, &offsets->partitions, err));
    if (config->client.group)
        TRY(cluster_read_committed(cluster, &offsets->arena, &offsets->partitions, err));
    TRY(redis_offsets_open(&config->redis, context, &offsets->redis, err));
    if (offsets->redis) TRY(redis_offsets_read(offsets->redis, &offsets->partitions, true, err));
    TRY(cluster_read_ends(cluster, &offsets->partitions, err));
    return saved.size ? add_checkpointed(offsets, saved, err) : OK;
}

Status kafka_offsets_open(const void *config, const ConnectorContext *context, Str saved,
                          KafkaOffsets **out, Error *err) {
    KafkaOffsets *offsets = NEW(KafkaOffsets);
    offsets->config = config;
    Status status = read_offsets(offsets, context, saved, err);
    if (status != OK) {
        kafka_offsets_close(offsets);
        return status;
    }
    *out = offsets;
    return OK;
}

void kafka_offsets_close(KafkaOffsets *offsets) {
    if (!offsets) return;
    redis_offsets_close(offsets->redis);
    client_close(&offsets->cluster);
    arena_free(&offsets->arena);
    free(offsets);
}

const PartitionList *kafka_offsets_partitions(const KafkaOffsets *offsets) {
    return &offsets->partitions;
}

const char *kafka_offsets_group(const KafkaOffsets *offsets) {
    return offsets->config->client.group;
}

bool kafka_offsets_in_redis(const KafkaOffsets *offsets) {
    return offsets->redis;
}

static Status resolve_given(KafkaOffsets *offsets, const char *text, int64_t *targets, Error *err) {
    const Topics *topics = &offsets->config->topics;
    if (!topics_is_single(topics))
        return error_set(err, ERR_SQL, NO_SPAN, "given offsets need a table with a single topic");
    PartitionList given;
    if (!partitions_parse(&offsets->arena, topics->names.items[0], str_of(text), &given))
        return error_set(err, ERR_SQL, NO_SPAN,
                         "offsets must have the form 'partition:0,offset:42;partition:1,offset:7'");
    for (size_t i = 0; i < given.count; i++) {
        const Partition *wanted = &given.items[i];
        const Partition *held = partitions_find(&offsets->partitions, wanted);
        if (!held)
            return error_set(err, ERR_IO, NO_SPAN, "topic %s has no partition %d", wanted->topic,
                             wanted->id);
        if (wanted->next < held->first || wanted->next > held->end)
            return error_set(err, ERR_IO, NO_SPAN,
                             "topic %s partition %d has no offset %" PRId64
                             "; it reaches from %" PRId64 " to %" PRId64,
                             held->topic, held->id, wanted->next, held->first, held->end);
        targets[held - offsets->partitions.items] = wanted->next;
    }
    return OK;
}

Status kafka_offsets_resolve(KafkaOffsets *offsets, OffsetTarget target, const int64_t **out,
                             Error *err) {
    const PartitionList *partitions = &offsets->partitions;
    int64_t *targets = ARENA_ARRAY(&offsets->arena, int64_t, partitions->count);
    *out = targets;
    for (size_t i = 0; i < partitions->count; i++)
        targets[i] = target.kind == TARGET_EARLIEST ? partitions->items[i].first
                     : target.kind == TARGET_LATEST ? partitions->items[i].end
                                                    : NO_OFFSET;
    if (target.kind == TARGET_GIVEN) return resolve_given(offsets, target.given, targets, err);
    if (target.kind != TARGET_TIME) return OK;
    return cluster_find_time(&offsets->cluster, partitions, MAX(target.time_ms, 0), targets, err);
}

/* The partitions that have a target, and with `or_checkpointed` those in the checkpoint too. */
static PartitionList moved(KafkaOffsets *offsets, const int64_t *targets, bool or_checkpointed) {
    PartitionList list = {0};
    for (size_t i = 0; i < offsets->partitions.count; i++) {
        Partition partition = offsets->partitions.items[i];
        if (targets[i] != NO_OFFSET || !or_checkpointed) partition.next = targets[i];
        if (partition.next != NO_OFFSET) LIST_PUSH(&offsets->arena, &list, partition);
    }
    return list;
}

/* Redis has one mark for a whole topic, which the offsets that stay may still need. */
static bool leaves_redis_offset_with_state(const KafkaOffsets *offsets, const int64_t *targets) {
    for (size_t i = 0; i < offsets->partitions.count; i++) {
        const Partition *partition = &offsets->partitions.items[i];
        if (targets[i] == NO_OFFSET && partition->in_redis != NO_OFFSET &&
            partition->in_redis_with_state)
            return true;
    }
    return false;
}

Status kafka_offsets_commit(KafkaOffsets *offsets, const int64_t *targets, Error *err) {
    PartitionList list = moved(offsets, targets, false);
    bool with_state = leaves_redis_offset_with_state(offsets, targets);
    if (offsets->redis) TRY(redis_offsets_write(offsets->redis, &list, with_state, err));
    if (!kafka_offsets_group(offsets)) return OK;
    return cluster_commit(&offsets->cluster, &list, NULL, err);
}

void kafka_offsets_rewrite(KafkaOffsets *offsets, const int64_t *targets, Buffer *out) {
    snapshot_write(out, &(Snapshot){offsets->cluster_id, moved(offsets, targets, true)});
}
