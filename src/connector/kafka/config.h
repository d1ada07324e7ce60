/* config.h: one use of a Kafka table, checked at plan time. Nothing in it changes afterwards. */
#pragma once

#include "connector/connector.h"
#include "connector/kafka/position.h"
#include "connector/kafka/properties.h"
#include "connector/kafka/redis_offsets.h"
#include "connector/kafka/topics.h"
#include "format/format.h"

/* The rows of kafka_connector.metadata. */
typedef enum {
    META_TOPIC,
    META_PARTITION,
    META_OFFSET,
    META_TIMESTAMP,
    META_TIMESTAMP_TYPE,
    META_HEADERS,
    META_HEADER_LIST,
    META_LEADER_EPOCH,
} MetadataKey;

/* The metadata of the value's format is numbered on from here. */
enum { META_OF_FORMAT = META_LEADER_EPOCH + 1 };

typedef enum { AT_LATEST, AT_GROUP, AT_TIME, AT_GIVEN, AT_EDGE, AT_REDIS } BoundaryMode;

/* Where a scan starts or stops. AT_EDGE is the earliest offset for one, and never for the other. */
typedef struct {
    BoundaryMode mode;
    int64_t time_ms;
    const char *offsets_text;
    PartitionList offsets; /* In `next`. */
} Boundary;

/* The key or the value of a record: a format over some of the batch's columns. */
typedef struct {
    FormatSpec spec; /* Its format is NULL when the table has no key. */
    IndexList columns;
} RecordPart;

typedef enum { GUARANTEE_NONE, GUARANTEE_AT_LEAST_ONCE, GUARANTEE_EXACTLY_ONCE } Guarantee;
typedef enum { PARTITIONER_DEFAULT, PARTITIONER_FIXED, PARTITIONER_ROUND_ROBIN } Partitioner;
typedef enum { INCLUDE_ALL, INCLUDE_EXCEPT_KEY } ValueFields;

typedef struct {
    const char *table;
    Span span;
    ClientConfig client;
    Topics topics;
    bool upserts; /* The connector is upsert-kafka. */

    const Type *row;
    IndexList metadata; /* A MetadataKey for each column after the physical ones. */
    RecordPart key, value;
    StringList key_fields;
    const char *key_prefix;
    ValueFields value_fields;

    Boundary start, stop;
    int64_t discovery_ms;
    RedisOffsetsSpec redis;

    Partitioner partitioner;
    Guarantee guarantee;
    const char *transaction_prefix;
    int64_t flush_keys, flush_interval_ms; /* Both zero unless records are held back. */
} KafkaConfig;

static inline bool config_is_bounded(const KafkaConfig *config) {
    return config->stop.mode != AT_EDGE;
}

static inline bool config_has_metadata(const KafkaConfig *config, MetadataKey key) {
    for (size_t i = 0; i < config->metadata.count; i++)
        if (config->metadata.items[i] == key) return true;
    return false;
}

static inline void config_report_warnings(const KafkaConfig *config, const Reporter *reporter) {
    for (size_t i = 0; i < config->client.warnings.count; i++)
        report_warning(reporter, "table %s: %s", config->table, config->client.warnings.items[i]);
}

MUST_USE Status kafka_open_source(const void *config, const ConnectorContext *context,
                                  const Demand *demand, Str saved, Source **out, Error *err);
MUST_USE Status kafka_open_sink(const void *config, const ConnectorContext *context, Sink **out,
                                Error *err);
