/* fetcher.h: records as they arrive, in runs of one partition.
 *
 * All partitions share one small queue, so memory does not grow with their number. Records are
 * copied out of it, which frees librdkafka's objects while they are in cache and gives decoders
 * their padding. Runs of a paused split are held back; past a limit they are dropped, and fetched
 * again once it is wanted.
 */
#pragma once

#include "connector/kafka/client.h"
#include "connector/kafka/position.h"
#include "connector/kafka/record.h"
#include "connector/source.h"

/* A partition that is being read. Its owner keeps `at.next` up to date. */
typedef struct {
    Split split;
    Partition at;
    rd_kafka_topic_t *topic;
    bool fetching;
} Feed;

/* Records, or else an event. Valid until the next call of fetcher_next. */
typedef struct {
    Feed *feed; /* NULL when there is nothing, and for an error of no one partition. */
    Records records;
    Stamps stamps;
    rd_kafka_resp_err_t event; /* The end of the partition, or an error. */
    int64_t event_offset;
    const char *event_text;
} Fetched;

typedef struct Fetcher Fetcher;

MUST_USE Status fetcher_open(const ClientConfig *config, const ConnectorContext *context,
                             WantedParts parts, Fetcher **out, Error *err);
void fetcher_close(Fetcher *fetcher); /* Accepts NULL. */

/* Fetches from `at.next` on. The feed outlives the fetcher. */
void fetcher_start(Fetcher *fetcher, Feed *feed);
/* Drops whatever of the feed has not been handed out. */
void fetcher_stop(Fetcher *fetcher, Feed *feed);
/* The end of the partition, as of the last answer to a fetch. */
int64_t fetcher_end(const Fetcher *fetcher, const Feed *feed);
/* Waits only if every broker is gone. After nothing, the context's wake_fd signals more. */
MUST_USE Status fetcher_next(Fetcher *fetcher, Fetched *out, Error *err);

/* Shows, once each and in order, the runs of that many bytes or more that fetcher_next is to give
 * later; or NULL. Until its preview ends, such a run stays as it is, and any thread may read it. */
const Fetched *fetcher_preview(Fetcher *fetcher, size_t least_bytes);
void fetcher_end_preview(Fetcher *fetcher, const Fetched *run);
/* Whether a previewed run is still to be given, and is not held back. */
bool fetcher_will_give(const Fetched *run);
