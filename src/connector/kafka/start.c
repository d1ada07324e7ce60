#include "connector/kafka/start.h"

#include "connector/kafka/cluster.h"
#include "connector/kafka/shard.h"

#include <inttypes.h>

/* Reports name this many partitions per topic and reason, and this many such groups. */
enum { PARTITIONS_SHOWN = 32, LINES_SHOWN = 20 };

typedef struct {
    Client *client;
    const KafkaConfig *config;
    Arena *arena;
    PartitionList *partitions;
    const char **reasons; /* One per partition; equal reasons are one pointer. */
    const char *from_group;
} Resolution;

static void describe_starts(Buffer *line, const PartitionList *partitions, const char **reasons,
                            size_t from) {
    const Partition *head = &partitions->items[from];
    const char *reason = reasons[from];
    size_t count = 0;
    buffer_printf(line, "topic %s starts from %s:", head->topic, reason);
    for (size_t i = from; i < partitions->count && partitions->items[i].topic == head->topic; i++) {
        const Partition *partition = &partitions->items[i];
        if (reasons[i] != reason) continue;
        reasons[i] = NULL;
        if (++count > PARTITIONS_SHOWN) continue;
        buffer_printf(line, "%s partition %d at offset %" PRId64, count > 1 ? "," : "",
                      partition->id, partition->next);
        if (partition->stop != NEVER_STOP) buffer_printf(line, " until %" PRId64, partition->stop);
    }
    if (count > PARTITIONS_SHOWN) buffer_printf(line, " and %zu more", count - PARTITIONS_SHOWN);
}

/* A line for each topic and reason. Uses `reasons` up. */
static void report_starts(const Reporter *reporter, const KafkaConfig *config,
                          const PartitionList *partitions, const char **reasons) {
    Buffer line = {0};
    size_t lines = 0, left_out = 0;
    for (size_t i = 0; i < partitions->count; i++) {
        if (!reasons[i]) continue;
        if (lines++ >= LINES_SHOWN) {
            left_out++;
            continue;
        }
        line.size = 0;
        describe_starts(&line, partitions, reasons, i);
        report_note(reporter, "table %s: %s", config->table, buffer_cstr(&line));
    }
    if (left_out)
        report_note(reporter, "table %s: `weir offsets` shows its other %zu partition%s",
                    config->table, left_out, plural(left_out));
    buffer_free(&line);
}

Status start_check_cluster(const KafkaConfig *config, const Snapshot *checkpoint,
                           const char *cluster_id, Error *err) {
    if (strcmp(checkpoint->cluster_id, cluster_id) == 0) return OK;
    error_describe(err, ERR_IO, config->span,
                   "the checkpoint holds offsets of the Kafka cluster %s, but %s is the cluster %s",
                   checkpoint->cluster_id, config->client.servers, cluster_id);
    error_hint(err, "offsets mean nothing on another cluster; connect to the first one, give this "
                    "job a 'pipeline.name' of its own, or start over with --fresh");
    return ERR_IO;
}

Status start_bridge_gap(const KafkaConfig *config, const Reporter *reporter, Partition *partition,
                        Error *err) {
    if (partition->next < partition->first) {
        int64_t lost = partition->first - partition->next;
        error_describe(err, ERR_IO, NO_SPAN,
                       "offsets %" PRId64 " to %" PRId64 " (%" PRId64
                       " record%s) were removed before they were read",
                       partition->next, partition->first - 1, lost, plural((uint64_t)lost));
    } else {
        error_describe(err, ERR_IO, NO_SPAN,
                       "offset %" PRId64 " is not in the log, which ends at %" PRId64
                       "; the topic may have been truncated or made anew",
                       partition->next, partition->end);
    }
    error_context(err, "topic %s partition %d", partition->topic, partition->id);
    ResetPolicy policy = config->client.reset;
    if (config->client.embedded) {
        error_hint(err, "the embedded broker keeps only 5 MiB of a partition; use a real broker");
        return ERR_IO;
    }
    if (policy != RESET_EARLIEST && policy != RESET_LATEST) {
        error_hint(err, "to go on without them, move the offsets with `weir offsets`, or set "
                        "'properties.auto.offset.reset' = 'earliest'");
        return ERR_IO;
    }
    /* Under these startup modes Flink never skips to the end. */
    bool to_end =
        policy == RESET_LATEST && config->start.mode != AT_EDGE && config->start.mode != AT_GIVEN;
    partition->next = to_end ? partition->end : partition->first;
    report_warning(reporter,
                   "%s; going on at offset %" PRId64 ", as 'properties.auto.offset.reset' allows",
                   err->message, partition->next);
    return OK;
}

static Status refuse_without_offsets(const Resolution *resolution, Error *err) {
    const KafkaConfig *config = resolution->config;
    Buffer names = {0};
    const char *topic = NULL;
    for (size_t i = 0; i < resolution->partitions->count && names.size < 600; i++) {
        const Partition *partition = &resolution->partitions->items[i];
        if (partition->committed != NO_OFFSET) continue;
        if (partition->topic == topic) {
            buffer_printf(&names, ", %d", partition->id);
        } else {
            buffer_printf(&names, "%stopic %s partition %d", topic ? "; " : "", partition->topic,
                          partition->id);
        }
        topic = partition->topic;
    }
    error_describe(err, ERR_IO, config->span, "the group %s has no committed offset for %s",
                   config->client.group, buffer_cstr(&names));
    buffer_free(&names);
    return ERR_IO;
}

/* For offsets that say they go with state. `whose` completes "the offsets ". */
static Status check_state_loss(const Resolution *resolution, const char *whose, Error *err) {
    if (resolution->client->context->accept_state_loss) return OK;
    error_describe(err, ERR_IO, resolution->config->span,
                   "the offsets %s go with state (such as open windows) that is in no checkpoint "
                   "here, so resuming from them would lose rows",
                   whose);
    error_hint(err, "put the checkpoint folder back; or replay from a time, with "
                    "'scan.startup.mode' = 'timestamp' or `weir offsets`; or go on without "
                    "that state, with --accept-state-loss");
    return ERR_IO;
}

static Status start_from_group(const Resolution *resolution, size_t index, Error *err) {
    Partition *partition = &resolution->partitions->items[index];
    const char *group = resolution->config->client.group;
    if (strcmp(partition->commit_note, NOTE_WITH_STATE) == 0)
        TRY(check_state_loss(resolution, arena_printf(resolution->arena, "of the group %s", group),
                             err));
    partition->next = partition->committed;
    resolution->reasons[index] = resolution->from_group;
    return OK;
}

ResetPolicy start_policy(const ClientConfig *client) {
    return client->reset != RESET_UNSET ? client->reset : client->reset_strategy;
}

static Status start_by_reset_policy(const Resolution *resolution, size_t index, Error *err) {
    const ClientConfig *client = &resolution->config->client;
    Partition *partition = &resolution->partitions->items[index];
    ResetPolicy policy = start_policy(client);
    if (policy == RESET_EARLIEST) {
        partition->next = partition->first;
        resolution->reasons[index] = "the earliest offset, since the group has committed none";
    } else if (policy == RESET_LATEST) {
        partition->next = partition->end;
        resolution->reasons[index] = "the latest offset, since the group has committed none";
    } else {
        Status status = refuse_without_offsets(resolution, err);
        error_hint(err, "say where a new group starts, with 'properties.auto.offset.reset' = "
                        "'earliest' or 'latest', or choose a 'scan.startup.mode'");
        return status;
    }
    return OK;
}

static const char *redis_key(const Resolution *resolution, const Partition *partition) {
    return redis_offsets_key(resolution->arena, &resolution->config->redis, partition->topic);
}

static Status start_from_redis(const Resolution *resolution, size_t index, Error *err) {
    Partition *partition = &resolution->partitions->items[index];
    const char *whose =
        arena_printf(resolution->arena, "in the Redis key '%s'", redis_key(resolution, partition));
    if (partition->in_redis_with_state) TRY(check_state_loss(resolution, whose, err));
    partition->next = partition->in_redis;
    resolution->reasons[index] = "the offsets in Redis";
    if (partition->next >= partition->first && partition->next <= partition->end) return OK;
    error_describe(err, ERR_IO, resolution->config->span,
                   "offset %" PRId64 " %s is out of range: topic %s partition %d reaches from "
                   "%" PRId64 " to %" PRId64,
                   partition->next, whose, partition->topic, partition->id, partition->first,
                   partition->end);
    error_hint(err, "move the offsets with `weir offsets --reset`");
    return ERR_IO;
}

/* Where others have an offset in Redis, a partition without one is new, and is read whole. */
static Status resolve_redis_starts(const Resolution *resolution, Error *err) {
    const PartitionList *partitions = resolution->partitions;
    ResetPolicy policy = start_policy(&resolution->config->client);
    for (size_t i = 0; i < partitions->count; i++)
        if (partitions->items[i].in_redis != NO_OFFSET) policy = RESET_EARLIEST;
    for (size_t i = 0; i < partitions->count; i++) {
        Partition *partition = &partitions->items[i];
        if (partition->in_redis != NO_OFFSET) {
            TRY(start_from_redis(resolution, i, err));
        } else if (policy == RESET_EARLIEST || policy == RESET_LATEST) {
            partition->next = policy == RESET_EARLIEST ? partition->first : partition->end;
            resolution->reasons[i] = policy == RESET_EARLIEST
                                         ? "the earliest offset, since Redis has none"
                                         : "the latest offset, since Redis has none";
        } else {
            error_describe(err, ERR_IO, resolution->config->span,
                           "the Redis key '%s' has no offsets", redis_key(resolution, partition));
            error_hint(err, "say where a first run starts, with 'properties.auto.offset.reset' = "
                            "'earliest' or 'latest'");
            return ERR_IO;
        }
    }
    return OK;
}

static Status start_by_mode(const Resolution *resolution, size_t index, const int64_t *at_time,
                            Error *err) {
    const Boundary *start = &resolution->config->start;
    Partition *partition = &resolution->partitions->items[index];
    const char **reason = &resolution->reasons[index];
    const Partition *given = partitions_find(&start->offsets, partition);
    if (given) {
        partition->next = given->next;
        *reason = "'scan.startup.specific-offsets'";
    } else if (start->mode == AT_TIME) {
        partition->next = at_time[index];
        *reason = "'scan.startup.timestamp-millis'";
    } else if (start->mode == AT_LATEST) {
        partition->next = partition->end;
        *reason = "the latest offset, by 'scan.startup.mode'";
    } else if (start->mode != AT_EDGE && partition->committed != NO_OFFSET) {
        return start_from_group(resolution, index, err);
    } else if (start->mode == AT_GROUP) {
        return start_by_reset_policy(resolution, index, err);
    } else {
        partition->next = partition->first;
        *reason = resolution->config->upserts ? "the earliest offset, as 'upsert-kafka' always does"
                                              : "the earliest offset, by 'scan.startup.mode'";
    }
    return OK;
}

static Status stop_by_mode(const Resolution *resolution, size_t index, const int64_t *at_time,
                           Error *err) {
    const Boundary *stop = &resolution->config->stop;
    Partition *partition = &resolution->partitions->items[index];
    const Partition *given = partitions_find(&stop->offsets, partition);
    switch (stop->mode) {
    case AT_EDGE:
    case AT_REDIS: break;
    case AT_LATEST: partition->stop = partition->end; break;
    case AT_TIME: partition->stop = at_time[index]; break;
    case AT_GIVEN:
        partition->stop = given ? given->next : MAX(partition->committed, partition->first);
        break;
    case AT_GROUP:
        partition->stop = partition->committed;
        if (partition->stop != NO_OFFSET) break;
        refuse_without_offsets(resolution, err);
        error_hint(err, "'scan.bounded.mode' = 'group-offsets' needs one for every partition");
        return ERR_IO;
    }
    return OK;
}

static bool is_missing(const Resolution *resolution, const Partition *partition) {
    return shard_reads(resolution->client->context->shard, partition) &&
           !partitions_find(resolution->partitions, partition);
}

/* Reads what a boundary's mode depends on. */
static Status prepare_boundary(const Resolution *resolution, const Boundary *boundary,
                               int64_t **at_time, Error *err) {
    const PartitionList *given = &boundary->offsets;
    for (size_t i = 0; i < given->count; i++)
        if (is_missing(resolution, &given->items[i]))
            return error_set(err, ERR_IO, resolution->config->span,
                             "the specific offsets name partition %d, which topic %s does not have",
                             given->items[i].id, given->items[i].topic);
    *at_time = ARENA_ARRAY(resolution->arena, int64_t, resolution->partitions->count);
    if (boundary->mode == AT_TIME)
        return cluster_find_time(resolution->client, resolution->partitions, boundary->time_ms,
                                 *at_time, err);
    if ((boundary->mode == AT_GROUP || boundary->mode == AT_GIVEN) &&
        resolution->config->client.group)
        return cluster_read_committed(resolution->client, resolution->arena, resolution->partitions,
                                      err);
    return OK;
}

static Status resolve_starts(const Resolution *resolution, Error *err) {
    if (resolution->config->start.mode == AT_REDIS) return resolve_redis_starts(resolution, err);
    int64_t *at_time = NULL;
    TRY(prepare_boundary(resolution, &resolution->config->start, &at_time, err));
    for (size_t i = 0; i < resolution->partitions->count; i++)
        TRY(start_by_mode(resolution, i, at_time, err));
    return OK;
}

static void restore_starts(const Resolution *resolution, const Snapshot *checkpoint) {
    for (size_t i = 0; i < resolution->partitions->count; i++) {
        Partition *partition = &resolution->partitions->items[i];
        const Partition *saved = partitions_find(&checkpoint->partitions, partition);
        partition->next = saved ? saved->next : partition->first;
        resolution->reasons[i] =
            saved ? "the checkpoint" : "the earliest offset, where the checkpoint has none";
    }
    for (size_t i = 0; i < checkpoint->partitions.count; i++) {
        const Partition *saved = &checkpoint->partitions.items[i];
        if (is_missing(resolution, saved))
            report_warning(resolution->client->context->reporter,
                           "table %s: topic %s partition %d is in the checkpoint, at offset "
                           "%" PRId64 ", but is no longer there to read",
                           resolution->config->table, saved->topic, saved->id, saved->next);
    }
}

static Status resolve_stops(const Resolution *resolution, const Snapshot *checkpoint, Error *err) {
    const Boundary *stop = &resolution->config->stop;
    int64_t *at_time = NULL;
    TRY(prepare_boundary(resolution, stop, &at_time, err));
    /* These bounds move, and a restart must keep those of the first start. */
    bool keep = checkpoint && (stop->mode == AT_LATEST || stop->mode == AT_GROUP);
    for (size_t i = 0; i < resolution->partitions->count; i++) {
        Partition *partition = &resolution->partitions->items[i];
        const Partition *saved = keep ? partitions_find(&checkpoint->partitions, partition) : NULL;
        if (saved && saved->stop != NEVER_STOP) {
            partition->stop = saved->stop;
        } else {
            TRY(stop_by_mode(resolution, i, at_time, err));
        }
    }
    return OK;
}

static Status check_range(const KafkaConfig *config, const Reporter *reporter, Partition *partition,
                          const char **reason, Error *err) {
    /* The embedded broker began at offset 0 in this run, so whatever it has dropped is a loss. */
    if (config->client.embedded && partition->next == partition->first &&
        config->start.mode != AT_GIVEN)
        partition->next = 0;
    if (partition->next >= partition->stop ||
        (partition->next >= partition->first && partition->next <= partition->end))
        return OK;
    *reason = "the reset policy";
    return start_bridge_gap(config, reporter, partition, err);
}

Status start_resolve(Client *client, const KafkaConfig *config, const Snapshot *checkpoint,
                     Arena *arena, PartitionList *partitions, Error *err) {
    const char *group = config->client.group;
    Resolution resolution = {
        client,
        config,
        arena,
        partitions,
        .reasons = ARENA_ARRAY(arena, const char *, partitions->count),
        .from_group = group ? arena_printf(arena, "the committed offsets of group %s", group) : "",
    };
    TRY(cluster_read_ends(client, partitions, err));
    if (checkpoint) {
        restore_starts(&resolution, checkpoint);
    } else {
        TRY(resolve_starts(&resolution, err));
    }
    TRY(resolve_stops(&resolution, checkpoint, err));

    /* An offset found after the ends were read may lie past them, and yet be in the log. */
    bool past_end = false;
    for (size_t i = 0; i < partitions->count; i++)
        past_end |= partitions->items[i].next > partitions->items[i].end;
    if (past_end) TRY(cluster_read_ends(client, partitions, err));
    const Reporter *reporter = client->context->reporter;
    for (size_t i = 0; i < partitions->count; i++)
        TRY(check_range(config, reporter, &partitions->items[i], &resolution.reasons[i], err));
    report_starts(reporter, config, partitions, resolution.reasons);
    return OK;
}

Status start_resolve_new(Client *client, const KafkaConfig *config, PartitionList *partitions,
                         Error *err) {
    TRY(cluster_read_ends(client, partitions, err));
    const Reporter *reporter = client->context->reporter;
    const char **reasons = NEW_ARRAY(const char *, partitions->count + 1);
    Status status = OK;
    for (size_t i = 0; status == OK && i < partitions->count; i++) {
        partitions->items[i].next = partitions->items[i].first;
        reasons[i] = "the earliest offset, being newly found";
        status = check_range(config, reporter, &partitions->items[i], &reasons[i], err);
    }
    if (status == OK) report_starts(reporter, config, partitions, reasons);
    free(reasons);
    return status;
}
