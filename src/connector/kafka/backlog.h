/* backlog.h: the records for one partition, from when they are sent until they are delivered.
 *
 * An idempotent librdkafka producer has one request in flight for each partition, and its broker
 * thread spins for as long as records that have lingered enough wait behind that request. So they
 * wait here instead, and librdkafka gets one request's worth at a time. It borrows their bytes.
 *
 * Only librdkafka can end a long linger as soon as a request is full, so then nothing waits here.
 */
#pragma once

#include "connector/kafka/record.h"

#include <librdkafka/rdkafka.h>

/* A broker, as the leader of partitions. Those whose leader is unknown share a negative id. */
typedef struct {
    int32_t id;
    size_t busy_partitions; /* Those of which librdkafka has records. */
} Leader;

/* What the backlogs of one producer share. */
typedef struct {
    Arena *arena;
    LIST(Leader *) leaders;
    int64_t linger_ns;
    size_t requests_in_flight;             /* The most, to one broker. */
    size_t request_bytes, request_records; /* The most that a request carries. */
    size_t bytes, records;                 /* What they hold now. */
} Backlogs;

typedef struct Parcel Parcel;

typedef struct {
    Backlogs *all;
    rd_kafka_topic_t *topic;
    int32_t partition;
    Leader *leader;

    Parcel *oldest, *newest;
    Parcel *passing;                       /* That of the first record that waits, or NULL. */
    size_t waiting_bytes, waiting_records; /* librdkafka has not seen these. */
    size_t passed_bytes, passed_records;   /* Of the latest request. */
    size_t undelivered;                    /* Records that librdkafka has. */
    int64_t leaves_at_ns;                  /* Until then, the latest request takes more records. */
} Backlog;

Backlog *backlog_new(Backlogs *all, rd_kafka_topic_t *topic, int32_t partition);
/* Only once librdkafka has let go of its records. */
void backlog_free(Backlog *backlog);
/* This bears on speed alone. */
void backlog_set_leader(Backlog *backlog, int32_t broker);

/* What a record takes in a backlog, which is about what it takes in a request. */
size_t backlog_size_of(const Outgoing *record);
/* Copies a record of that size. */
void backlog_add(Backlog *backlog, const Outgoing *record, size_t size);
/* Passes to librdkafka what it can send without waiting for an answer. */
MUST_USE rd_kafka_resp_err_t backlog_pass(Backlog *backlog, rd_kafka_t *handle, int64_t now_ns);
/* Takes the report on a record, good or bad. */
void backlog_settle(const rd_kafka_message_t *report);
