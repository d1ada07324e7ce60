#include "runtime/distributed/link.h"

#include "connector/kafka/cluster.h"

#include <poll.h>

enum { PAUSE_MS = 100 };

Status link_open(Link *link, const Site *site, size_t index, const _Atomic bool *halted,
                 Error *err) {
    const Layout *layout = site->layout;
    *link = (Link){
        .site = site,
        .shard = {.index = index,
                  .count = layout->shard_count,
                  .internal_topics = {(const char **)layout->topics, INTERNAL_TOPICS, 0},
                  .client = layout->client,
                  .outlet = &link->outlet},
        .context = site->context,
        .outlet = {.users = 1},
    };
    link->context.stopping = halted;
    link->context.wake_fd = -1;
    for (size_t i = 0; i < INTERNAL_TOPICS; i++)
        link->feeds[i].at = partition_make(layout->topics[i], i == TOPIC_JOB ? 0 : (int32_t)index);
    Producer *producer = &link->outlet.producer;
    const char *id = arena_printf(&producer->arena, "%s-%zu", layout->name, index);
    TRY(transactions_open_shard(&link->outlet.transactions, producer, &site->client, id,
                                &link->context, err));
    for (InternalTopic i = 0; i < INTERNAL_TOPICS; i++)
        if (layout_has_topic(layout, i))
            link->topics[i] = producer_add_internal_topic(producer, layout->topics[i]);
    return OK;
}

static void wake_through(Link *link, int wake_fd) {
    const Client *client = &link->outlet.producer.client;
    link->context.wake_fd = wake_fd;
    if (client->handle) client_wake_on(client, client->events);
}

Status link_open_reader(Link *link, const ConnectorContext *context, Error *err) {
    wake_through(link, context->wake_fd);
    return fetcher_open(&link->site->client, context, (WantedParts){.keys = true}, &link->fetcher,
                        err);
}

void link_close_reader(Link *link) {
    wake_through(link, -1);
    fetcher_close(link->fetcher);
    link->fetcher = NULL;
}

void link_close(Link *link) {
    transactions_close(&link->outlet.transactions);
    producer_close(&link->outlet.producer);
}

Status link_send(Link *link, InternalTopic topic, size_t partition, Str key, Str value,
                 Error *err) {
    Producer *producer = &link->outlet.producer;

    Outgoing record = {.key = key, .value = value, .envelope = {.timestamp_ms = NO_TIMESTAMP}};
    return producer_send(producer, (Route){link->topics[topic], (int32_t)partition}, &record, err);
}

Status link_read_ends(Link *link, InternalTopic topic, Error *err) {
    PartitionList one = {&link->feeds[topic].at, 1, 1};
    Status status = cluster_read_ends(&link->outlet.producer.client, &one, err);
    if (status != OK) error_context(err, "topic %s", one.items->topic);
    return status;
}

Status link_check_event(const Fetched *fetched, Error *err) {
    if (!fetched->event || fetched->event == RD_KAFKA_RESP_ERR__PARTITION_EOF) return OK;
    Status status = client_fail("read from Kafka", fetched->event, fetched->event_text, err);
    if (fetched->feed)
        error_context(err, "topic %s partition %d", fetched->feed->at.topic, fetched->feed->at.id);
    return status;
}

Status link_read_version(const Link *link, InternalTopic topic, Reader *reader, Error *err) {
    enum { GREATEST_LIKELY_VERSION = 1000 };
    int64_t version = reader_int(reader);
    reader->damaged |= version < 1 || version > GREATEST_LIKELY_VERSION;
    if (reader->damaged || version == TOPIC_FORMAT_VERSION) return OK;
    error_describe(err, ERR_IO, NO_SPAN,
                   "topic %s has format version %lld, and this weir reads up to version %d",
                   link->site->layout->topics[topic], (long long)version, TOPIC_FORMAT_VERSION);
    error_hint(err, "use the newer weir that wrote it, or start over after `weir state delete`");
    return ERR_IO;
}

static Status check_not_halted(const Link *link, Error *err) {
    return *link->context.stopping ? error_set(err, ERR_TRANSIENT, NO_SPAN, "the shard was halted")
                                   : OK;
}

Status link_pause(const Link *link, Error *err) {
    int wake_fd = link->context.wake_fd;
    if (poll(&(struct pollfd){wake_fd, POLLIN, 0}, 1, PAUSE_MS) > 0)
        eventfd_read(wake_fd, &(eventfd_t){0});
    return check_not_halted(link, err);
}

static Status replay(Link *link, Partition *at, TakeRecord *take, void *context, Error *err) {
    while (at->next < at->end) {
        TRY(check_not_halted(link, err));
        Fetched fetched;
        TRY(fetcher_next(link->fetcher, &fetched, err));
        TRY(link_check_event(&fetched, err));
        const Records *records = &fetched.records;
        for (size_t i = 0; i < records->count; i++) {
            TRY(take(context, records->offsets[i], records->keys[i], records->values[i], err));
            at->next = records->offsets[i] + 1;
        }
        if (fetched.event) at->next = fetched.event_offset;
        if (!fetched.feed) TRY(link_pause(link, err));
    }
    return OK;
}

Status link_replay(Link *link, InternalTopic topic, int64_t from, TakeRecord *take, void *context,
                   Error *err) {
    Feed *feed = &link->feeds[topic];
    TRY(link_read_ends(link, topic, err));
    feed->at.next = MAX(from, feed->at.first);
    if (feed->at.next >= feed->at.end) return OK;
    fetcher_start(link->fetcher, feed);
    Status status = replay(link, &feed->at, take, context, err);
    fetcher_stop(link->fetcher, feed);
    return status;
}
