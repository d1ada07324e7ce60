#include "connector/kafka/producer.h"

#include "base/clock.h"
#include "base/stopwatch.h"
#include "connector/kafka/cluster.h"
#include "connector/kafka/embedded.h"

#include <stdio.h>

enum {
    /* Waits are made of such steps. The delivery timeout, or a broker's absence, ends them. */
    WAIT_STEP_MS = 100,
    NUDGE_MS = 1, /* Time for a broker's thread to see that it is not to linger. */
    REQUEST_HEAD_BYTES = 512,
    RECORD_HEAD_BYTES = 36, /* librdkafka counts as much for each record. */
};

static int64_t setting(const Producer *producer, const char *key) {
    return client_config_number(producer->client.config, ROLE_PRODUCE, key);
}

static void take_report(Client *client, const rd_kafka_message_t *report) {
    backlog_settle(report);
    if (((Producer *)client)->hurrying) rd_kafka_yield(client->handle);
}

static void schedule_survey(Producer *producer) {
    producer->survey_at_ms =
        clock_steady_ms() + setting(producer, "topic.metadata.refresh.interval.ms");
}

Status producer_open(Producer *producer, const ClientConfig *config,
                     const ConnectorContext *context, const Setting *extra, Error *err) {
    Client *client = &producer->client;
    TRY(client_open(client, config, context, ROLE_PRODUCE, extra, err));
    client->take_report = take_report;
    client_wake_on(client, client->events);
    int64_t largest_bytes = setting(producer, "message.max.bytes");
    int64_t request_bytes = MIN(setting(producer, "batch.size"), largest_bytes);
    producer->backlogs = (Backlogs){
        .arena = &producer->arena,
        .requests_in_flight = (size_t)setting(producer, "max.in.flight"),
        .linger_ns = setting(producer, "linger.ms") * 1000000,
        .request_bytes = (size_t)MAX(request_bytes - REQUEST_HEAD_BYTES, request_bytes / 2),
        .request_records = (size_t)setting(producer, "batch.num.messages"),
    };
    producer->largest_record_bytes = (size_t)largest_bytes;
    producer->most_bytes = (size_t)setting(producer, "queue.buffering.max.kbytes") << 10;
    producer->most_records = (size_t)setting(producer, "queue.buffering.max.messages");
    schedule_survey(producer);
    return client_reach(client, err);
}

void producer_close(Producer *producer) {
    if (producer->client.handle) {
        rd_kafka_purge(producer->client.handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(producer->client.handle, 0);
    }
    for (size_t i = 0; i < producer->topics.count; i++)
        rd_kafka_topic_destroy(producer->topics.items[i]->handle);
    client_close(&producer->client);
    for (size_t i = 0; i < producer->topics.count; i++) destination_free(producer->topics.items[i]);
    arena_free(&producer->arena);
}

static Destination *add_destination(Producer *producer, rd_kafka_topic_t *handle) {
    const char *partitioner =
        client_config_get(producer->client.config, ROLE_PRODUCE, "partitioner");
    Destination *topic = ARENA_NEW(&producer->arena, Destination);
    *topic = (Destination){handle, &producer->backlogs,
                           .ignores_keys = strcmp(partitioner, "random") == 0,
                           /* Short jobs must not all write to the same partition. */
                           .turn = (size_t)clock_steady_ms()};
    LIST_PUSH(&producer->arena, &producer->topics, topic);
    return topic;
}

Status producer_add_topic(Producer *producer, const char *name, Destination **out, Error *err) {
    /* Sinks that share the producer share the backlogs, which keep the order of their records. */
    for (size_t i = 0; i < producer->topics.count; i++) {
        *out = producer->topics.items[i];
        if (strcmp(rd_kafka_topic_name((*out)->handle), name) == 0 && (*out)->partition_count)
            return OK;
    }
    Client *client = &producer->client;
    EmbeddedKafka *embedded = client->context->embedded_kafka;
    if (embedded) embedded_kafka_create_topic(embedded, name);
    rd_kafka_topic_t *handle = rd_kafka_topic_new(client->handle, name, NULL);
    if (!handle) return client_fail("use a topic", rd_kafka_last_error(), NULL, err);
    *out = add_destination(producer, handle);
    TRY(destination_survey(*out, client, err));
    return cluster_reach_leader(client, name, err);
}

Destination *producer_add_internal_topic(Producer *producer, const char *name) {
    rd_kafka_topic_conf_t *conf = rd_kafka_default_topic_conf_dup(producer->client.handle);
    rd_kafka_topic_conf_set(conf, "compression.codec", "lz4", NULL, 0);
    return add_destination(producer, rd_kafka_topic_new(producer->client.handle, name, conf));
}

/* Finds added partitions and returning leaders. If that fails, what is known still serves. */
static void survey_topics(Producer *producer) {
    for (size_t i = 0; i < producer->topics.count; i++) {
        Destination *topic = producer->topics.items[i];
        Error ignored;
        if (topic->partition_count && destination_survey(topic, &producer->client, &ignored) != OK)
            break;
    }
    schedule_survey(producer);
}

static COLD Status fail_passing(Producer *producer, const Backlog *backlog,
                                rd_kafka_resp_err_t code, Error *err) {
    /* The refusal may only be the effect of an earlier failure. */
    TRY(client_serve(&producer->client, 0, err));
    char task[320];
    snprintf(task, sizeof task, "send a record to topic %s", rd_kafka_topic_name(backlog->topic));
    client_fail(task, code, NULL, err);
    /* The transaction must be aborted. */
    if (code == RD_KAFKA_RESP_ERR__STATE) err->status = ERR_TRANSIENT;
    producer->client.failure = *err;
    return err->status;
}

/* *is_behind: a request is full, and much of another waits for it. */
static Status pass_records(Producer *producer, bool *is_behind, Error *err) {
    *is_behind = false;
    TRY(client_serve(&producer->client, 0, err));
    if (producer->holding) return OK;
    int64_t now_ns = (int64_t)clock_steady_ns();
    const Backlogs *all = &producer->backlogs;
    for (size_t i = producer->waiting.count; i-- > 0;) {
        Backlog *backlog = producer->waiting.items[i];
        size_t before = backlog->waiting_records;
        rd_kafka_resp_err_t code = backlog_pass(backlog, producer->client.handle, now_ns);
        /* Only records that were held back can overfill librdkafka's queue, and they can wait. */
        if (code && code != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            return fail_passing(producer, backlog, code, err);
        *is_behind |= backlog->waiting_records < before &&
                      (backlog->waiting_bytes > all->request_bytes / 2 ||
                       backlog->waiting_records > all->request_records / 2);
        if (!backlog->waiting_records)
            producer->waiting.items[i] = producer->waiting.items[--producer->waiting.count];
    }
    for (size_t i = 0; i < producer->topics.count; i++)
        destination_note_time(producer->topics.items[i], now_ns);
    return OK;
}

/* Has librdkafka send without lingering, and waits until some records are delivered. */
static Status hurry(Producer *producer, int wait_ms, bool *is_behind, Error *err) {
    producer->hurrying = true;
    rd_kafka_flush(producer->client.handle, wait_ms);
    producer->hurrying = false;
    for (size_t i = 0; i < producer->topics.count; i++) {
        const Destination *topic = producer->topics.items[i];
        for (size_t id = 0; id < topic->backlogs.count; id++)
            topic->backlogs.items[id]->leaves_at_ns = 0;
    }
    return pass_records(producer, is_behind, err);
}

Status producer_check(Producer *producer, Error *err) {
    if (clock_steady_ms() >= producer->survey_at_ms) survey_topics(producer);
    bool is_behind = false;
    TRY(pass_records(producer, &is_behind, err));
    while (is_behind) TRY(hurry(producer, NUDGE_MS, &is_behind, err));
    return OK;
}

bool producer_is_full(const Producer *producer) {
    return producer->backlogs.bytes >= producer->most_bytes ||
           producer->backlogs.records >= producer->most_records;
}

static COLD Status refuse(Route route, const Outgoing *record, rd_kafka_resp_err_t code,
                          Error *err) {
    char task[384];
    snprintf(task, sizeof task, "send a record of %zu bytes to topic %s",
             record->key.size + record->value.size, rd_kafka_topic_name(route.topic->handle));
    return client_fail(task, code, NULL, err);
}

static Status make_room(Producer *producer, Error *err) {
    TRY(producer_check(producer, err));
    while (producer_is_full(producer)) TRY(hurry(producer, WAIT_STEP_MS, &(bool){false}, err));
    return OK;
}

Status producer_send(Producer *producer, Route route, const Outgoing *record, Error *err) {
    size_t size = backlog_size_of(record);
    size_t counted_bytes = MAX(size, record->key.size + record->value.size + RECORD_HEAD_BYTES);
    if (UNLIKELY(counted_bytes > producer->largest_record_bytes))
        return refuse(route, record, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, err);
    if (UNLIKELY(record->value.size > producer->most_bytes))
        return refuse(route, record, RD_KAFKA_RESP_ERR__QUEUE_FULL, err);
    if (UNLIKELY(producer_is_full(producer)) && !producer->holding) TRY(make_room(producer, err));

    Backlog *backlog = route.partition == RD_KAFKA_PARTITION_UA
                           ? destination_choose(route.topic, record->key, size)
                           : destination_partition(route.topic, route.partition);
    if (!backlog->waiting_records) LIST_PUSH(&producer->arena, &producer->waiting, backlog);
    backlog_add(backlog, record, size);
    producer->sent++;
    return OK;
}

Status producer_flush(Producer *producer, Error *err) {
    TRY(producer_release(producer, err));
    while (producer->backlogs.records) TRY(hurry(producer, WAIT_STEP_MS, &(bool){false}, err));
    return OK;
}

void producer_hold(Producer *producer) {
    producer->holding = true;
}

Status producer_release(Producer *producer, Error *err) {
    producer->holding = false;
    return producer_check(producer, err);
}
