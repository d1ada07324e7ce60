/* transaction.h: exactly-once output, by one Kafka transaction per checkpoint.
 *
 * librdkafka cannot finish a transaction that an earlier process began, so the commit itself
 * decides whether a prepared checkpoint happened. Each one carries a marker that names its barrier:
 * an offset of the sink's topics, in a group that serves nothing else. After a crash the marker
 * tells which checkpoint matches the output.
 */
#pragma once

#include "connector/kafka/config.h"
#include "connector/kafka/producer.h"
#include "connector/sink.h"

/* A zeroed one may be closed. */
typedef struct {
    Producer *producer;
    const char *id, *marker_group;
    PartitionList marked; /* The partitions that carry the marker. */
    int64_t timeout_ms, began_ms;
    bool fenced_others, open;
    bool of_shard; /* The id passes from process to process, so being fenced is no mistake. */
    bool outdated; /* A commit failed only because its group had moved on. */
} Transactions;

/* A producer, and the sinks that use it. Those that share one share its transaction. */
typedef struct {
    Producer producer;
    Transactions transactions;
    size_t users;
} Outlet;

/* Opens `producer` for transactions, and makes sure that the table's topics exist. */
MUST_USE Status transactions_open(Transactions *transactions, Producer *producer,
                                  const KafkaConfig *config, const ConnectorContext *context,
                                  Error *err);
/* Opens `producer` for the transactions of a shard, which carry no marker. */
MUST_USE Status transactions_open_shard(Transactions *transactions, Producer *producer,
                                        const ClientConfig *client, const char *id,
                                        const ConnectorContext *context, Error *err);
/* Aborts the open transaction, so that readers need not wait for it to expire. */
void transactions_close(Transactions *transactions);

/* Fences earlier writers, then reads the marker. */
MUST_USE Status transactions_recover(Transactions *transactions, Barrier *committed, Error *err);
/* Commits what was sent together with the marker, and begins the next transaction. */
MUST_USE Status transactions_commit(Transactions *transactions, const Barrier *barrier, Error *err);
/* Fences earlier writers of the id, which settles their last transaction, and begins one. */
MUST_USE Status transactions_take_over(Transactions *transactions, Error *err);
/* Commits what was sent together with a group's offsets, and begins the next transaction. */
MUST_USE Status transactions_commit_offsets(Transactions *transactions,
                                            const PartitionList *partitions, const char *note,
                                            const rd_kafka_consumer_group_metadata_t *group,
                                            Error *err);
/* If the producer failed because its transaction was taken from it, says why that happened. */
Status transactions_explain(const Transactions *transactions, Error *err);
