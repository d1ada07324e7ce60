/* record.h: Kafka records apart from librdkafka's objects. NULL data in a Str is Kafka's null. */
#pragma once

#include "column/original.h"

typedef struct Header Header;

/* All of a record but its value and its place. */
typedef struct {
    int64_t timestamp_ms; /* To write: NO_TIMESTAMP stands for the current time. */
    const Header *headers;
    size_t header_count;
    int timestamp_type;   /* An rd_kafka_timestamp_type_t. */
    int32_t leader_epoch; /* Negative when unknown. */
} Envelope;

#define NO_TIMESTAMP INT64_C(-1)

/* Consecutive records of one partition. READ_PADDING bytes past each string are readable. */
typedef struct {
    size_t count;
    const int64_t *offsets;
    const Str *values;
    const Str *keys;           /* NULL unless asked for. */
    const Envelope *envelopes; /* Likewise. */
} Records;

/* Which parts of a record, besides its value, are worth copying. */
typedef struct {
    bool keys, envelopes, headers;
} WantedParts;

/* A record on its way out. */
typedef struct {
    Str topic, key, value;
    Envelope envelope;
} Outgoing;

Outgoing outgoing_copy(Arena *arena, const Outgoing *record);
