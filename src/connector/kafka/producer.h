/* producer.h: sends records, with back-pressure, and checks that each one arrived. */
#pragma once

#include "connector/kafka/destination.h"

/* Where a record goes. */
typedef struct {
    Destination *topic;
    int32_t partition; /* RD_KAFKA_PARTITION_UA leaves it to the topic. */
} Route;

/* A zeroed one may be closed. */
typedef struct {
    Client client; /* First: its hook finds the producer by it. */
    Arena arena;
    LIST(Destination *) topics;
    Backlogs backlogs;
    LIST(Backlog *) waiting; /* Those with records that librdkafka has not seen. */
    size_t most_bytes, most_records, largest_record_bytes;
    int64_t survey_at_ms;
    uint64_t sent; /* Records so far. */
    bool holding, hurrying;
} Producer;

MUST_USE Status producer_open(Producer *producer, const ClientConfig *config,
                              const ConnectorContext *context, const Setting *extra, Error *err);
/* Discards what has not been sent. */
void producer_close(Producer *producer);

/* Returns once the topic exists. It lives as long as the producer. */
MUST_USE Status producer_add_topic(Producer *producer, const char *name, Destination **out,
                                   Error *err);
/* For a topic of weir's own, which is known to exist. Its records are compressed, and each names
 * its partition. */
Destination *producer_add_internal_topic(Producer *producer, const char *name);
/* Copies the record. Waits while the send buffer is full. */
MUST_USE Status producer_send(Producer *producer, Route route, const Outgoing *record, Error *err);
/* Sets records on their way, and raises any failure that has come in. Call it after sending, and
 * whenever the client's events signal more. */
MUST_USE Status producer_check(Producer *producer, Error *err);
/* Returns once the brokers have acknowledged everything that was sent, or held. */
MUST_USE Status producer_flush(Producer *producer, Error *err);
bool producer_is_full(const Producer *producer);

/* From now on, records are kept back, even beyond a full buffer... */
void producer_hold(Producer *producer);
/* ...until this. */
MUST_USE Status producer_release(Producer *producer, Error *err);
