#include "connector/kafka/producer.h"

#include "connector/kafka/cluster.h"
#include "connector/kafka/embedded.h"

#include <stdio.h>

/* Waits are made of such steps. The delivery timeout, or a broker's absence, ends them. */
enum { WAIT_STEP_MS = 100 };

Status producer_open(Producer *producer, const ClientConfig *config,
                     const ConnectorContext *context, const Setting *extra, Error *err) {
    TRY(client_open(&producer->client, config, context, ROLE_PRODUCE, extra, err));
    return client_reach(&producer->client, err);
}

void producer_close(Producer *producer) {
    if (producer->client.handle) {
        rd_kafka_purge(producer->client.handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(producer->client.handle, 0);
    }
    for (size_t i = 0; i < producer->topics.count; i++)
        rd_kafka_topic_destroy(producer->topics.items[i]);
    client_close(&producer->client);
    arena_free(&producer->held_arena);
    arena_free(&producer->arena);
}

Status producer_add_topic(Producer *producer, const char *name, rd_kafka_topic_t **out,
                          Error *err) {
    EmbeddedKafka *embedded = producer->client.context->embedded_kafka;
    if (embedded) embedded_kafka_create_topic(embedded, name);
    *out = rd_kafka_topic_new(producer->client.handle, name, NULL);
    if (!*out) return client_fail("use a topic", rd_kafka_last_error(), NULL, err);
    LIST_PUSH(&producer->arena, &producer->topics, *out);
    return cluster_ensure_topic(&producer->client, *out, err);
}

rd_kafka_topic_t *producer_add_internal_topic(Producer *producer, const char *name) {
    rd_kafka_topic_conf_t *conf = rd_kafka_default_topic_conf_dup(producer->client.handle);
    rd_kafka_topic_conf_set(conf, "compression.codec", "lz4", NULL, 0);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer->client.handle, name, conf);
    LIST_PUSH(&producer->arena, &producer->topics, topic);
    return topic;
}

static rd_kafka_headers_t *make_headers(const Envelope *envelope) {
    if (!envelope->header_count) return NULL;
    rd_kafka_headers_t *headers = rd_kafka_headers_new(envelope->header_count);
    for (size_t i = 0; i < envelope->header_count; i++) {
        const Header *header = &envelope->headers[i];
        rd_kafka_header_add(headers, header->name.data, (ssize_t)header->name.size,
                            header->value.data, (ssize_t)header->value.size);
    }
    return headers;
}

static rd_kafka_resp_err_t enqueue(const Producer *producer, Route route, const Outgoing *record) {
    rd_kafka_headers_t *headers = make_headers(&record->envelope);
    int64_t timestamp_ms = MAX(record->envelope.timestamp_ms, 0); /* Zero is the current time. */
    rd_kafka_resp_err_t code = rd_kafka_producev(
        producer->client.handle, RD_KAFKA_V_RKT(route.topic), RD_KAFKA_V_PARTITION(route.partition),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_KEY(record->key.data, record->key.size),
        RD_KAFKA_V_VALUE((void *)record->value.data, record->value.size),
        RD_KAFKA_V_TIMESTAMP(timestamp_ms), RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
    if (code && headers) rd_kafka_headers_destroy(headers);
    return code;
}

static COLD Status fail_send(Producer *producer, Route route, const Outgoing *record,
                             rd_kafka_resp_err_t code, Error *err) {
    /* The refusal may only be the effect of an earlier failure. */
    TRY(client_serve(&producer->client, 0, err));
    char task[384];
    snprintf(task, sizeof task, "send a record of %zu bytes to topic %s",
             record->key.size + record->value.size, rd_kafka_topic_name(route.topic));
    client_fail(task, code, NULL, err);
    /* The transaction must be aborted. */
    if (code == RD_KAFKA_RESP_ERR__STATE) err->status = ERR_TRANSIENT;
    return err->status;
}

Status producer_send(Producer *producer, Route route, const Outgoing *record, Error *err) {
    producer->sent++;
    if (UNLIKELY(producer->holding)) {
        Arena *arena = &producer->held_arena;
        LIST_PUSH(arena, &producer->held, {route, outgoing_copy(arena, record)});
        return OK;
    }
    for (;;) {
        rd_kafka_resp_err_t code = enqueue(producer, route, record);
        if (LIKELY(!code)) return OK;
        /* A record larger than the whole buffer would wait for ever. */
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || !rd_kafka_outq_len(producer->client.handle))
            return fail_send(producer, route, record, code, err);
        TRY(client_serve(&producer->client, WAIT_STEP_MS, err));
    }
}

Status producer_check(Producer *producer, Error *err) {
    return client_serve(&producer->client, 0, err);
}

Status producer_flush(Producer *producer, Error *err) {
    for (bool done = false; !done;) {
        done = rd_kafka_flush(producer->client.handle, WAIT_STEP_MS) == RD_KAFKA_RESP_ERR_NO_ERROR;
        TRY(producer_check(producer, err));
    }
    return OK;
}

void producer_hold(Producer *producer) {
    producer->holding = true;
}

Status producer_release(Producer *producer, Error *err) {
    producer->holding = false;
    for (size_t i = 0; i < producer->held.count; i++) {
        const HeldRecord *held = &producer->held.items[i];
        TRY(producer_send(producer, held->route, &held->record, err));
    }
    producer->held = (__typeof__(producer->held)){0};
    arena_reset(&producer->held_arena);
    return OK;
}
