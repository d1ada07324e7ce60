/* redis_offsets.h: a Kafka table's offsets, kept in Redis.
 *
 * Each topic has a hash from the partition to its next offset, and nothing else is in it, so other
 * programs can share it. While the offsets go with state, a key weir:with-state:{hash} says so.
 */
#pragma once

#include "connector/connector.h"
#include "connector/kafka/position.h"
#include "connector/redis/server.h"

typedef struct {
    const char *url; /* NULL: the table keeps no offsets in Redis. */
    const char *key_template;
    const char *group; /* Or NULL. */
    RedisServer server;
} RedisOffsetsSpec;

/* Completes a spec whose options have been parsed. */
MUST_USE Status redis_offsets_configure(Arena *arena, const Properties *options, const char *group,
                                        bool single_topic, RedisOffsetsSpec *spec, Error *err);
const char *redis_offsets_key(Arena *arena, const RedisOffsetsSpec *spec, const char *topic);

typedef struct RedisOffsets RedisOffsets;

/* Gives NULL if the spec has no URL. */
MUST_USE Status redis_offsets_open(const RedisOffsetsSpec *spec, const ConnectorContext *context,
                                   RedisOffsets **out, Error *err);
void redis_offsets_close(RedisOffsets *offsets); /* Accepts NULL. */

/* Sets `in_redis` and `in_redis_with_state`. A stored offset that is no number is an error, or if
 * `lenient` a warning and no offset. */
MUST_USE Status redis_offsets_read(RedisOffsets *offsets, PartitionList *partitions, bool lenient,
                                   Error *err);
/* Stores each `next` of a sorted list, and returns once the replicas have them. */
MUST_USE Status redis_offsets_write(RedisOffsets *offsets, const PartitionList *partitions,
                                    bool with_state, Error *err);
/* Leaves that to the sink's next atomic step, if it has one on the same server. */
void redis_offsets_write_with(RedisOffsets *offsets, const PartitionList *partitions,
                              bool with_state, Sink *sink);
