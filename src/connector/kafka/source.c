/* source.c: a Kafka table as a source, with a split for each partition. It never joins a group. */
#include "base/clock.h"
#include "connector/kafka/cluster.h"
#include "connector/kafka/fetcher.h"
#include "connector/kafka/quiet.h"
#include "connector/kafka/shard.h"
#include "connector/kafka/start.h"
#include "connector/kafka/unpack_ahead.h"

typedef struct {
    Source source; /* Each of its splits is the start of a Feed. */
    const KafkaConfig *config;
    const ConnectorContext *context;
    Arena arena;
    Client cluster;
    const char *cluster_id;
    RedisOffsets *redis; /* Or NULL. */
    Fetcher *fetcher;
    Unpacker *unpacker;
    UnpackAhead *ahead;
    size_t started, finished; /* Counts of splits. They are started in order. */
    int64_t discover_at_ms;   /* Zero: never. */
    Tally failed_commits;
    Reporter counting;
} KafkaSource;

static Feed *feed_at(const KafkaSource *kafka, size_t index) {
    return (Feed *)kafka->source.splits.items[index];
}

static void add_feeds(KafkaSource *kafka, const PartitionList *partitions) {
    Arena *arena = &kafka->arena;
    for (size_t i = 0; i < partitions->count; i++) {
        const Partition *at = &partitions->items[i];
        Feed *feed = ARENA_NEW(arena, Feed);
        feed->at = partition_make(arena_cstr(arena, str_of(at->topic)), at->id);
        feed->at.next = at->next;
        feed->at.stop = at->stop;
        feed->at.end = at->end;
        feed->split = (Split){
            .origin = {arena_printf(arena, "topic %s partition %d", at->topic, at->id), "offset"},
            .index = kafka->source.splits.count,
            .caught_up = at->next >= at->end,
        };
        LIST_PUSH(arena, &kafka->source.splits, &feed->split);
    }
}

static PartitionList current_partitions(const KafkaSource *kafka, Arena *arena) {
    PartitionList list = {0};
    for (size_t i = 0; i < kafka->source.splits.count; i++)
        LIST_PUSH(arena, &list, feed_at(kafka, i)->at);
    partitions_sort(&list);
    return list;
}

static void schedule_discovery(KafkaSource *kafka) {
    int64_t interval_ms = kafka->config->discovery_ms;
    if (interval_ms && !config_is_bounded(kafka->config))
        kafka->discover_at_ms = clock_steady_ms() + MIN(interval_ms, INT64_MAX / 2);
}

static Status add_new_partitions(KafkaSource *kafka, Arena *scratch, Error *err) {
    PartitionList found, fresh = {0}, known = current_partitions(kafka, scratch);
    TRY(cluster_list(&kafka->cluster, &kafka->config->topics, scratch, &found, err));
    shard_keep_own(kafka->context->shard, &found);
    for (size_t i = 0; i < found.count; i++)
        if (!partitions_find(&known, &found.items[i])) LIST_PUSH(scratch, &fresh, found.items[i]);
    TRY(start_resolve_new(&kafka->cluster, kafka->config, &fresh, err));
    add_feeds(kafka, &fresh);
    return OK;
}

static Status discover(KafkaSource *kafka, Error *err) {
    Arena scratch = {0};
    Status status = add_new_partitions(kafka, &scratch, err);
    arena_free(&scratch);
    schedule_discovery(kafka);
    return status;
}

static void finish(KafkaSource *kafka, Feed *feed, Polled *out) {
    fetcher_stop(kafka->fetcher, feed);
    feed->split.finished = true;
    kafka->finished++;
    out->split = &feed->split;
}

/* Markers of transactions, aborted records and compaction leave gaps, so a partition may pass its
 * stop without a record at the offset before it. */
static void advance(KafkaSource *kafka, Feed *feed, int64_t next, Polled *out) {
    feed->at.next = MAX(feed->at.next, MIN(next, feed->at.stop));
    if (next >= feed->at.stop) finish(kafka, feed, out);
}

static Status take_records(KafkaSource *kafka, Feed *feed, Records records, Polled *out,
                           Error *err) {
    int64_t next = records.offsets[records.count - 1] + 1;
    while (records.count && records.offsets[records.count - 1] >= feed->at.stop) records.count--;
    feed->split.caught_up = false;
    out->stamps.records = records.count;
    out->split = &feed->split;
    Status status = unpack_ahead_take(kafka->ahead, &records, out)
                        ? OK
                        : unpacker_read(kafka->unpacker, &feed->at, &feed->split.origin, &records,
                                        &out->batch, &out->rejected, err);
    if (status == OK) {
        report_count(&kafka->counting, RECORDS_READ, records.count);
        advance(kafka, feed, next, out);
    } else if (out->batch.rows) {
        feed->at.next = out->batch.positions[out->batch.rows - 1] + 1;
    }
    return status;
}

static Status leave_gap(KafkaSource *kafka, Feed *feed, Polled *out, Error *err) {
    fetcher_stop(kafka->fetcher, feed);
    PartitionList one = {&feed->at, 1, 1};
    TRY(cluster_read_ends(&kafka->cluster, &one, err));
    TRY(start_bridge_gap(kafka->config, kafka->context->reporter, &feed->at, err));
    if (feed->at.next >= feed->at.stop) {
        finish(kafka, feed, out);
    } else {
        fetcher_start(kafka->fetcher, feed);
    }
    return OK;
}

static bool means_out_of_range(rd_kafka_resp_err_t code) {
#if RD_KAFKA_VERSION >= 0x020100ff
    if (code == RD_KAFKA_RESP_ERR__LOG_TRUNCATION) return true;
#endif
    return code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET ||
           code == RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE;
}

static Status take_event(KafkaSource *kafka, const Fetched *fetched, Polled *out, Error *err) {
    Feed *feed = fetched->feed;
    if (feed && fetched->event == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        feed->split.caught_up = true;
        advance(kafka, feed, fetched->event_offset, out);
        return OK;
    }
    if (feed && means_out_of_range(fetched->event)) return leave_gap(kafka, feed, out, err);
    Status status = client_fail("read from Kafka", fetched->event, fetched->event_text, err);
    if (feed) error_context(err, "%s", origin_place(&feed->split.origin, feed->at.next).text);
    return status;
}

static Status find_news(KafkaSource *kafka, Polled *out, Error *err) {
    while (kafka->started < kafka->source.splits.count) {
        Feed *feed = feed_at(kafka, kafka->started++);
        if (feed->at.next >= feed->at.stop) {
            finish(kafka, feed, out);
            return OK;
        }
        fetcher_start(kafka->fetcher, feed);
    }
    while (!out->split) {
        Fetched fetched;
        TRY(fetcher_next(kafka->fetcher, &fetched, err));
        if (fetched.records.count) {
            out->stamps = fetched.stamps;
            return take_records(kafka, fetched.feed, fetched.records, out, err);
        }
        if (!fetched.event) break;
        TRY(take_event(kafka, &fetched, out, err));
    }
    return OK;
}

static Status poll(Source *source, Polled *out, Error *err) {
    KafkaSource *kafka = (KafkaSource *)source;
    if (kafka->discover_at_ms && clock_steady_ms() >= kafka->discover_at_ms)
        TRY(discover(kafka, err));
    TRY(find_news(kafka, out, err));
    out->ended = config_is_bounded(kafka->config) && kafka->finished == source->splits.count;
    out->wake_at_ms = kafka->discover_at_ms;
    return OK;
}

static Extent measure(Source *source, const Split *split) {
    const Feed *feed = (const Feed *)split;
    return (Extent){feed->at.next, fetcher_end(((KafkaSource *)source)->fetcher, feed),
                    feed->at.stop == NEVER_STOP ? EXTENT_UNKNOWN : feed->at.stop};
}

static void snapshot(Source *source, Buffer *out) {
    const KafkaSource *kafka = (KafkaSource *)source;
    Arena scratch = {0};
    snapshot_write(out, &(Snapshot){kafka->cluster_id, current_partitions(kafka, &scratch)});
    arena_free(&scratch);
}

/* The checkpoint, not the group, is what a restart trusts, so this is no reason to stop. */
static void warn_of_failed_commit(KafkaSource *kafka, const Error *failure) {
    if (!tally_add(&kafka->failed_commits)) return;
    report_warning(kafka->context->reporter, "table %s, group %s: %s%s%s", kafka->config->table,
                   kafka->config->client.group, failure->message, *failure->hint ? "; " : "",
                   failure->hint);
}

static void commit(KafkaSource *kafka, const PartitionList *partitions, bool last) {
    const char *note = kafka->context->has_state ? NOTE_WITH_STATE : NULL;
    Client *cluster = &kafka->cluster;
    Error failure;
    if (last) {
        if (cluster_commit(cluster, partitions, note, &failure) != OK)
            warn_of_failed_commit(kafka, &failure);
        return;
    }
    rd_kafka_poll(cluster->handle, 0);
    if (cluster->commits_pending) return; /* The next checkpoint will make up for it. */
    if (cluster->commit_error) {
        client_fail("commit offsets to the group", cluster->commit_error, NULL, &failure);
        warn_of_failed_commit(kafka, &failure);
    }
    cluster_commit_later(cluster, partitions, note);
}

static bool commits_offsets(const ClientConfig *client) {
    return client->group && (client->auto_commit || client->commit_on_checkpoint);
}

static Status publish(Source *source, Str saved, bool last, Error *err) {
    KafkaSource *kafka = (KafkaSource *)source;
    Arena scratch = {0};
    Snapshot safe;
    Status status = snapshot_read(&scratch, saved, &safe, err);
    if (status == OK && kafka->redis)
        status =
            redis_offsets_write(kafka->redis, &safe.partitions, kafka->context->has_state, err);
    if (status == OK && commits_offsets(&kafka->config->client))
        commit(kafka, &safe.partitions, last);
    arena_free(&scratch);
    return status;
}

static void publish_with(Source *source, Sink *sink) {
    KafkaSource *kafka = (KafkaSource *)source;
    if (!kafka->redis) return;
    Arena scratch = {0};
    PartitionList partitions = current_partitions(kafka, &scratch);
    redis_offsets_write_with(kafka->redis, &partitions, kafka->context->has_state, sink);
    arena_free(&scratch);
}

static void close_source(Source *source) {
    KafkaSource *kafka = (KafkaSource *)source;
    unpack_ahead_close(kafka->ahead);
    fetcher_close(kafka->fetcher);
    unpacker_close(kafka->unpacker);
    redis_offsets_close(kafka->redis);
    client_close(&kafka->cluster);
    arena_free(&kafka->arena);
    free(kafka);
}

/* The end of a topic moves on, so a start there is stored at once. Otherwise a job that lost its
 * folder before its first checkpoint would skip what had come in since. */
static Status pin_first_start(KafkaSource *kafka, const PartitionList *partitions, Error *err) {
    if (!kafka->context->keeps_checkpoints || start_policy(&kafka->config->client) != RESET_LATEST)
        return OK;
    for (size_t i = 0; i < partitions->count; i++)
        if (partitions->items[i].in_redis != NO_OFFSET) return OK;
    return redis_offsets_write(kafka->redis, partitions, false, err);
}

static Status find_starts(KafkaSource *kafka, Str saved, Arena *scratch, Error *err) {
    const KafkaConfig *config = kafka->config;
    TRY(cluster_connect(&kafka->cluster, &config->client, kafka->context, config->client.group,
                        false, err));
    kafka->cluster_id = cluster_id(&kafka->cluster, &kafka->arena);
    Snapshot checkpoint;
    if (saved.size) {
        TRY(snapshot_read(scratch, saved, &checkpoint, err));
        TRY(start_check_cluster(config, &checkpoint, kafka->cluster_id, err));
    }
    PartitionList partitions;
    TRY(cluster_list(&kafka->cluster, &config->topics, scratch, &partitions, err));
    if (!partitions.count)
        report_warning(kafka->context->reporter, "table %s: there are no %s", config->table,
                       topics_describe(scratch, &config->topics));
    shard_keep_own(kafka->context->shard, &partitions);
    TRY(redis_offsets_open(&config->redis, kafka->context, &kafka->redis, err));
    bool from_redis = !saved.size && config->start.mode == AT_REDIS;
    if (from_redis) TRY(redis_offsets_read(kafka->redis, &partitions, false, err));
    TRY(start_resolve(&kafka->cluster, config, saved.size ? &checkpoint : NULL, scratch,
                      &partitions, err));
    if (from_redis) TRY(pin_first_start(kafka, &partitions, err));
    kafka->source.why_quiet = start_why_quiet(&kafka->arena, config, &partitions, saved.size);
    add_feeds(kafka, &partitions);
    return OK;
}

Status kafka_open_source(const void *config, const ConnectorContext *context, const Demand *demand,
                         Str saved, Source **out, Error *err) {
    KafkaSource *kafka = NEW(KafkaSource);
    kafka->config = config;
    kafka->context = context;
    const ClientConfig *client = &kafka->config->client;
    kafka->source = (Source){.unit = "offsets",
                             .measure = measure,
                             .poll = poll,
                             .snapshot = snapshot,
                             .publish = publish,
                             .publish_with = publish_with,
                             .close = close_source};
    config_report_warnings(config, context->reporter);
    kafka->counting = reporter_counting(context->reporter, &kafka->source.counts);
    kafka->unpacker = unpacker_open(config, demand, &kafka->counting);
    unpacker_heed(kafka->unpacker, context->stopping);
    Arena scratch = {0};
    Status status =
        fetcher_open(client, context, unpacker_needs(kafka->unpacker), &kafka->fetcher, err);
    if (status == OK) status = find_starts(kafka, saved, &scratch, err);
    arena_free(&scratch);
    if (status != OK) {
        close_source(&kafka->source);
        return status;
    }
    kafka->ahead = unpack_ahead_open(&kafka->source, config, demand, context, kafka->fetcher);
    schedule_discovery(kafka);
    *out = &kafka->source;
    return OK;
}
