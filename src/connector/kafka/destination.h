/* destination.h: a topic that is being written, and the partition that each record goes to.
 *
 * A key is hashed as by Java's client. Records without one fill a request for one partition, and
 * then for the partition that has the least to deliver.
 */
#pragma once

#include "connector/kafka/backlog.h"
#include "connector/kafka/client.h"

typedef struct {
    rd_kafka_topic_t *handle;
    Backlogs *all;
    LIST(Backlog *) backlogs; /* By partition. */
    size_t partition_count;   /* As last heard. Zero if it was never asked. */
    bool ignores_keys;
    size_t turn;     /* The partition that was last chosen for records without a key... */
    Backlog *sticky; /* ...while it stays so. */
    size_t sticky_bytes, sticky_records;
} Destination;

/* Only once librdkafka has let go of its records. */
void destination_free(Destination *topic);
/* Asks which partitions there are. destination_choose needs that. */
MUST_USE Status destination_survey(Destination *topic, Client *client, Error *err);

Backlog *destination_partition(Destination *topic, int32_t partition);
/* For a record with that key, which takes `size` in a backlog. */
Backlog *destination_choose(Destination *topic, Str key, size_t size);
/* Records without a key go elsewhere once the request that they were joining has left. */
void destination_note_time(Destination *topic, int64_t now_ns);
