/* cluster.h: what a cluster knows about topics, offsets and groups. Every call has a deadline. */
#pragma once

#include "connector/kafka/client.h"
#include "connector/kafka/position.h"
#include "connector/kafka/topics.h"

/* A client for these questions, once a broker has answered. `group` may be NULL. With
 * `stable_only` it sees no offset of an unfinished transaction. Close it even on failure. */
MUST_USE Status cluster_connect(Client *client, const ClientConfig *config,
                                const ConnectorContext *context, const char *group,
                                bool stable_only, Error *err);
const char *cluster_id(Client *client, Arena *arena);

/* Every partition of the topics, sorted. A listed topic that does not exist is an error. */
MUST_USE Status cluster_list(Client *client, const Topics *topics, Arena *arena, PartitionList *out,
                             Error *err);
/* Returns once a producer's topic exists, which the broker may see to. *out lives in the arena. */
MUST_USE Status cluster_describe_topic(Client *client, rd_kafka_topic_t *topic, Arena *arena,
                                       const rd_kafka_metadata_topic_t **out, Error *err);
/* Returns once the leader of a topic's first partition answers. */
MUST_USE Status cluster_reach_leader(Client *client, const char *name, Error *err);

/* Fills in `first` and `end`. */
MUST_USE Status cluster_read_ends(Client *client, PartitionList *list, Error *err);
/* For each partition, the first offset at or after a time, or else its `end`. */
MUST_USE Status cluster_find_time(Client *client, const PartitionList *list, int64_t time_ms,
                                  int64_t *offsets, Error *err);
/* Fills in `committed` and `commit_note`. */
MUST_USE Status cluster_read_committed(Client *client, Arena *arena, PartitionList *list,
                                       Error *err);

/* Starts to commit each `next`; the outcome arrives in client->commit_error. */
void cluster_commit_later(Client *client, const PartitionList *list, const char *note);
MUST_USE Status cluster_commit(Client *client, const PartitionList *list, const char *note,
                               Error *err);
/* Each `next`, with a note that may be NULL, as librdkafka takes them. The caller destroys it. */
rd_kafka_topic_partition_list_t *cluster_offset_list(const PartitionList *list, const char *note);
