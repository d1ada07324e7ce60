/* producer.h: sends records, with back-pressure, and checks that each one arrived. */
#pragma once

#include "connector/kafka/client.h"
#include "connector/kafka/record.h"

/* Where a record goes. */
typedef struct {
    rd_kafka_topic_t *topic;
    int32_t partition; /* RD_KAFKA_PARTITION_UA leaves it to the partitioner. */
} Route;

typedef struct {
    Route route;
    Outgoing record;
} HeldRecord;

/* A zeroed one may be closed. */
typedef struct {
    Client client;
    Arena arena;
    LIST(rd_kafka_topic_t *) topics;
    uint64_t sent; /* Records so far. */
    bool holding;
    Arena held_arena;
    LIST(HeldRecord) held;
} Producer;

MUST_USE Status producer_open(Producer *producer, const ClientConfig *config,
                              const ConnectorContext *context, const Setting *extra, Error *err);
/* Discards what has not been sent. */
void producer_close(Producer *producer);

/* Returns once the topic exists. The handle lives as long as the producer. */
MUST_USE Status producer_add_topic(Producer *producer, const char *name, rd_kafka_topic_t **out,
                                   Error *err);
/* For a topic of weir's own, which is known to exist. Its records are compressed. */
rd_kafka_topic_t *producer_add_internal_topic(Producer *producer, const char *name);
/* Copies the record. Waits while the send buffer is full. */
MUST_USE Status producer_send(Producer *producer, Route route, const Outgoing *record, Error *err);
/* Raises any failure that has come in. */
MUST_USE Status producer_check(Producer *producer, Error *err);
/* Returns once the brokers have acknowledged everything that was sent. */
MUST_USE Status producer_flush(Producer *producer, Error *err);

/* From now on, records are kept back in memory... */
void producer_hold(Producer *producer);
/* ...until this sends them. */
MUST_USE Status producer_release(Producer *producer, Error *err);
