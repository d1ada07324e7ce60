/* link.h: one shard's connection to the job's internal topics. */
#pragma once

#include "connector/kafka/fetcher.h"
#include "connector/kafka/shard.h"
#include "runtime/distributed/site.h"

typedef struct {
    const Site *site;
    KafkaShard shard;
    ConnectorContext context; /* Its `stopping` is set once the shard is stopped or taken away. */
    Outlet outlet;
    Destination *topics[INTERNAL_TOPICS];
    Fetcher *fetcher;
    Feed feeds[INTERNAL_TOPICS]; /* The shard's partition of each. */
} Link;

/* Whether or not it fails, the caller closes the link, which must not move. */
MUST_USE Status link_open(Link *link, const Site *site, size_t index, const _Atomic bool *halted,
                          Error *err);
/* `context` is the pipeline's. */
MUST_USE Status link_open_reader(Link *link, const ConnectorContext *context, Error *err);
void link_close_reader(Link *link);
/* Aborts the open transaction. */
void link_close(Link *link);

/* Sends a record in the open transaction. NULL data in `value` deletes the key. */
MUST_USE Status link_send(Link *link, InternalTopic topic, size_t partition, Str key, Str value,
                          Error *err);

/* Fills in `first` and `end` of the topic's feed. */
MUST_USE Status link_read_ends(Link *link, InternalTopic topic, Error *err);

typedef Status TakeRecord(void *context, int64_t offset, Str key, Str value, Error *err);
/* Hands over the committed records from an offset up to the partition's present end. */
MUST_USE Status link_replay(Link *link, InternalTopic topic, int64_t from, TakeRecord *take,
                            void *context, Error *err);
/* Explains an event of the fetcher's, unless it is only the end of a partition. */
MUST_USE Status link_check_event(const Fetched *fetched, Error *err);

/* Takes the version that a record of the topic starts with, and refuses any but this weir's. */
MUST_USE Status link_read_version(const Link *link, InternalTopic topic, Reader *reader,
                                  Error *err);

/* Waits a moment. Like link_replay, it gives ERR_TRANSIENT once the shard is halted. */
MUST_USE Status link_pause(const Link *link, Error *err);
