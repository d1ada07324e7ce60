/* backlog.h: the records for one partition, from when they are sent until they are delivered.
 *
 * An idempotent librdkafka producer has one request in flight for each partition, and its broker
 * thread spins for as long as records that have lingered enough wait behind that request. So they
 * wait here instead, and librdkafka gets one request's worth at a time. It borrows their bytes.
 */
#pragma once

#include "connector/kafka/record.h"

#include <librdkafka/rdkafka.h>

/* What the backlogs of one producer share. */
typedef struct {
    int64_t linger_ns;
    size_t request_bytes, request_records; /* The most that a request carries. */
    size_t bytes, records;                 /* What they hold now. */
} Backlogs;

typedef struct Parcel Parcel;

/* Zeroed but for the first three fields, it is empty. It must not move while it is not. */
typedef struct {
    Backlogs *all;
    rd_kafka_topic_t *topic;
    int32_t partition;

    Parcel *oldest, *newest;
    Parcel *passing;                       /* That of the first record that waits, or NULL. */
    size_t waiting_bytes, waiting_records; /* librdkafka has not seen these. */
    size_t passed_bytes, passed_records;   /* Of the latest request. */
    size_t undelivered;                    /* Records that librdkafka has. */
    int64_t leaves_at_ns;                  /* Until then, the latest request takes more records. */
} Backlog;

/* Only once librdkafka has let go of its records. */
void backlog_free(Backlog *backlog);

/* What a record takes in a backlog, which is about what it takes in a request. */
size_t backlog_size_of(const Outgoing *record);
/* Copies a record of that size. */
void backlog_add(Backlog *backlog, const Outgoing *record, size_t size);
/* Passes to librdkafka what it can send without waiting for an answer. */
MUST_USE rd_kafka_resp_err_t backlog_pass(Backlog *backlog, rd_kafka_t *handle, int64_t now_ns);
/* Takes the report on a record, good or bad, and gives the backlog that it was in. */
Backlog *backlog_settle(const rd_kafka_message_t *report);
