#include "connector/kafka/membership.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_HEARTBEAT_MS = 500,
    LEAVE_WAIT_MS = 2000,
    LEAVE_STEP_MS = 20,
    FIRST_VERSION_WITH_SOUND_CLOSE = 0x020400ff,
};

typedef struct {
    char text[24];
} Digits;

static Digits digits_of(int64_t number) {
    Digits digits;
    snprintf(digits.text, sizeof digits.text, "%" PRId64, number);
    return digits;
}

Status membership_join(Membership *membership, MembershipSpec spec, const ClientConfig *config,
                       const ConnectorContext *context, Error *err) {
    membership->spec = spec;
    Digits session = digits_of(spec.session_timeout_ms);
    /* A heartbeat is also how a member learns of a rebalance. */
    Digits heartbeat = digits_of(MIN(spec.session_timeout_ms / 8, LONGEST_HEARTBEAT_MS));
    Digits events = digits_of(RD_KAFKA_EVENT_REBALANCE);
    const Setting extra[] = {
        {.key = "group.id", .value = spec.group},
        {.key = "client.id", .value = spec.client_id},
        {.key = "partition.assignment.strategy", .value = "cooperative-sticky"},
        {.key = "session.timeout.ms", .value = session.text},
        {.key = "heartbeat.interval.ms", .value = heartbeat.text},
        {.key = "enabled_events", .value = events.text},
        {0},
    };
    TRY(client_open(&membership->client, config, context, ROLE_QUERY, extra, err));
    rd_kafka_t *handle = membership->client.handle;
    membership->queue = rd_kafka_queue_get_consumer(handle);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, spec.topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    return code ? client_fail("join the job's group", code, NULL, err) : OK;
}

/* librdkafka keeps the group's assignment apart from what is fetched, which here stays empty. */
static void rebalance(Membership *membership, rd_kafka_event_t *event) {
    membership->was_dealt = true;
    const MembershipSpec *spec = &membership->spec;
    rd_kafka_t *handle = membership->client.handle;
    const rd_kafka_topic_partition_list_t *moved = rd_kafka_event_topic_partition_list(event);
    Arena arena = {0};
    IndexList partitions = {0};
    for (int i = 0; i < moved->cnt; i++)
        LIST_PUSH(&arena, &partitions, (size_t)moved->elems[i].partition);
    rd_kafka_topic_partition_list_t *none = rd_kafka_topic_partition_list_new(0);
    if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        char *member_id = rd_kafka_memberid(handle);
        spec->on_gain(spec->context, partitions, member_id ? member_id : "");
        rd_kafka_mem_free(handle, member_id);
        rd_kafka_error_destroy(rd_kafka_incremental_assign(handle, none));
    } else {
        spec->on_loss(spec->context, partitions);
        rd_kafka_error_destroy(rd_kafka_incremental_unassign(handle, none));
    }
    rd_kafka_topic_partition_list_destroy(none);
    arena_free(&arena);
}

/* librdkafka joins again by itself after anything else. */
static Status check_refusal(const Membership *membership, rd_kafka_event_t *event, Error *err) {
    rd_kafka_resp_err_t code = rd_kafka_event_error(event);
    char task[320];
    snprintf(task, sizeof task, "join the group %s", membership->spec.group);
    switch (code) {
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
        client_fail(task, code, NULL, err);
        error_hint(err, "set 'weir.distributed.session-timeout' within the broker's "
                        "group.min.session.timeout.ms and group.max.session.timeout.ms");
        return ERR_IO;
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED:
    case RD_KAFKA_RESP_ERR__FATAL:
        return client_fail(task, code, rd_kafka_event_error_string(event), err);
    default: return OK;
    }
}

Status membership_serve(Membership *membership, int wait_ms, Error *err) {
    rd_kafka_event_t *event = rd_kafka_queue_poll(membership->queue, wait_ms);
    Status status = OK;
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_REBALANCE) rebalance(membership, event);
    if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_ERROR)
        status = check_refusal(membership, event, err);
    rd_kafka_event_destroy(event);
    TRY(status);
    rd_kafka_poll(membership->client.handle, 0);
    if (membership->client.failure.status) *err = membership->client.failure;
    return membership->client.failure.status;
}

static bool is_half_joined(const Membership *membership) {
    return !membership->was_dealt &&
           strcmp(rd_kafka_rebalance_protocol(membership->client.handle), "NONE") != 0;
}

static bool is_leaving(const Membership *membership) {
    return !rd_kafka_consumer_closed(membership->client.handle);
}

/* False if the condition outlasts the wait. */
static bool serve_while(Membership *membership, bool (*holds)(const Membership *)) {
    int64_t until_ms = clock_steady_ms() + LEAVE_WAIT_MS;
    for (Error ignored; holds(membership);)
        if (clock_steady_ms() >= until_ms ||
            membership_serve(membership, LEAVE_STEP_MS, &ignored) != OK)
            return false;
    return true;
}

/* Asked to free a handle, an older librdkafka aborts the process if its first rebalance is half
 * done, and may hang if its close is. Such a handle is left behind, out of the group. */
void membership_leave(Membership *membership) {
    rd_kafka_t *handle = membership->client.handle;
    if (!handle) return;
    bool is_sound = rd_kafka_version() >= FIRST_VERSION_WITH_SOUND_CLOSE;
    bool settled = is_sound || serve_while(membership, is_half_joined);
    rd_kafka_error_destroy(rd_kafka_consumer_close_queue(handle, membership->queue));
    settled &= serve_while(membership, is_leaving);
    rd_kafka_queue_destroy(membership->queue);
    if (is_sound || settled) client_close(&membership->client);
}

rd_kafka_consumer_group_metadata_t *membership_credentials(const Membership *membership) {
    return rd_kafka_consumer_group_metadata(membership->client.handle);
}
