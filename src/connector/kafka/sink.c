/* sink.c: a Kafka table as a sink. */
#include "base/clock.h"
#include "connector/kafka/kafka.h"
#include "connector/kafka/latest.h"
#include "connector/kafka/pack.h"
#include "connector/kafka/shard.h"

/* Records that are held back go out early once they take this much. */
enum { MOST_HELD_BYTES = 16 << 20 };

typedef struct {
    Str name;
    Destination *destination;
} KnownTopic;

typedef struct {
    Sink sink;
    const KafkaConfig *config;
    Outlet *outlet;
    Packer *packer;
    LIST(KnownTopic) topics;
    KnownTopic topic; /* The last one that was used. */
    LatestRecords latest;
    int64_t flush_at_ms; /* On the steady clock, while `latest` holds any. */
} KafkaSink;

static bool is_transactional(const KafkaSink *kafka) {
    return kafka->config->guarantee == GUARANTEE_EXACTLY_ONCE;
}

static Status explained(const KafkaSink *kafka, Status status, Error *err) {
    if (status == OK || !is_transactional(kafka)) return status;
    return transactions_explain(&kafka->outlet->transactions, err);
}

static Status find_topic(KafkaSink *kafka, Str name, KnownTopic *out, Error *err) {
    for (size_t i = 0; i < kafka->topics.count; i++) {
        *out = kafka->topics.items[i];
        if (str_equal(out->name, name)) return OK;
    }
    const KafkaConfig *config = kafka->config;
    Producer *producer = &kafka->outlet->producer;
    if (!topics_include(&config->topics, name))
        return error_set(err, ERR_DATA, NO_SPAN, "a row is for topic '%s', but table %s has the %s",
                         str_excerpt(name).text, config->table,
                         topics_describe(&producer->arena, &config->topics));
    out->name = str_of(arena_cstr(&producer->arena, name));
    TRY(producer_add_topic(producer, out->name.data, &out->destination, err));
    LIST_PUSH(&producer->arena, &kafka->topics, *out);
    return OK;
}

static Status use_topic(KafkaSink *kafka, Str name, Error *err) {
    if (LIKELY(kafka->topic.destination && str_equal(name, kafka->topic.name))) return OK;
    KnownTopic found = {0};
    TRY(find_topic(kafka, name, &found, err));
    kafka->topic = found;
    return OK;
}

static Status send_record(KafkaSink *kafka, const Outgoing *record, Error *err) {
    int32_t partition = kafka->config->partitioner == PARTITIONER_FIXED ? 0 : RD_KAFKA_PARTITION_UA;
    TRY(use_topic(kafka, record->topic, err));
    return producer_send(&kafka->outlet->producer, (Route){kafka->topic.destination, partition},
                         record, err);
}

static Status send_rows(KafkaSink *kafka, const Outgoing *records, size_t count, Error *err) {
    for (size_t row = 0; row < count; row++) {
        Status status = send_record(kafka, &records[row], err);
        if (LIKELY(status == OK)) continue;
        /* A failure that the client holds is that of some earlier row. */
        if (status != ERR_TRANSIENT && !kafka->outlet->producer.client.failure.status)
            error_at_row(err, row);
        return status;
    }
    return OK;
}

static Status send_latest(KafkaSink *kafka, Error *err) {
    for (size_t i = 0; i < kafka->latest.records.count; i++)
        TRY(send_record(kafka, &kafka->latest.records.items[i], err));
    latest_clear(&kafka->latest);
    return OK;
}

static Status hold_rows(KafkaSink *kafka, const Outgoing *records, size_t count, Error *err) {
    const KafkaConfig *config = kafka->config;
    LatestRecords *latest = &kafka->latest;
    int64_t flush_at_ms = clock_steady_ms() + MIN(config->flush_interval_ms, INT64_MAX / 2);
    for (size_t row = 0; row < count; row++) {
        if (!latest->records.count) kafka->flush_at_ms = flush_at_ms;
        latest_put(latest, &records[row]);
        if (latest->records.count >= (size_t)config->flush_keys || latest->bytes >= MOST_HELD_BYTES)
            TRY(send_latest(kafka, err));
    }
    return OK;
}

static Status idle(Sink *sink, Error *err) {
    KafkaSink *kafka = (KafkaSink *)sink;
    if (kafka->latest.records.count && clock_steady_ms() >= kafka->flush_at_ms)
        TRY(explained(kafka, send_latest(kafka, err), err));
    Producer *producer = &kafka->outlet->producer;
    sink->wants_commit = producer->holding && producer_is_full(producer);
    return explained(kafka, producer_check(producer, err), err);
}

static Status write_rows(Sink *sink, const Batch *in, Error *err) {
    KafkaSink *kafka = (KafkaSink *)sink;
    const Outgoing *records = NULL;
    TRY(packer_write(kafka->packer, in, &records, err));
    Status status = kafka->config->flush_keys ? hold_rows(kafka, records, in->rows, err)
                                              : send_rows(kafka, records, in->rows, err);
    return status == OK ? idle(sink, err) : explained(kafka, status, err);
}

static Status prepare(Sink *sink, const Barrier *barrier, Buffer *saved, Error *err) {
    (void)saved;
    KafkaSink *kafka = (KafkaSink *)sink;
    Producer *producer = &kafka->outlet->producer;
    TRY(explained(kafka, send_latest(kafka, err), err));
    if (kafka->outlet->transactions.of_shard) return OK; /* The shard commits before it reads on. */
    if (kafka->config->guarantee == GUARANTEE_NONE && !barrier->last) return idle(sink, err);
    TRY(explained(kafka, producer_flush(producer, err), err));
    /* What comes before the commit belongs to the next transaction. */
    if (is_transactional(kafka)) producer_hold(producer);
    return OK;
}

static Status commit(Sink *sink, const Barrier *barrier, Error *err) {
    KafkaSink *kafka = (KafkaSink *)sink;
    TRY(transactions_commit(&kafka->outlet->transactions, barrier, err));
    return explained(kafka, producer_release(&kafka->outlet->producer, err), err);
}

static size_t unacknowledged(Sink *sink) {
    const KafkaSink *kafka = (KafkaSink *)sink;
    return kafka->outlet->producer.backlogs.records + kafka->latest.records.count;
}

static Status recover(Sink *sink, Barrier *committed, Error *err) {
    return transactions_recover(&((KafkaSink *)sink)->outlet->transactions, committed, err);
}

/* Marking the barrier that the job starts from also keeps an old marker from expiring. */
static Status start(Sink *sink, const Barrier *from, Str saved, Error *err) {
    (void)saved;
    return commit(sink, from, err);
}

static void close_sink(Sink *sink) {
    KafkaSink *kafka = (KafkaSink *)sink;
    Outlet *outlet = kafka->outlet;
    if (--outlet->users == 0) {
        transactions_close(&outlet->transactions);
        producer_close(&outlet->producer);
        free(outlet);
    }
    packer_close(kafka->packer);
    latest_free(&kafka->latest);
    free(kafka);
}

static Outlet *find_shared_outlet(const KafkaSink *kafka, const ConnectorContext *context) {
    const KafkaShard *shard = context->shard;
    if (shard && client_config_same_producer(&kafka->config->client, shard->client))
        return shard->outlet;
    for (size_t i = 0; is_transactional(kafka) && context->sinks && i < context->sinks->count;
         i++) {
        const Sink *sink = context->sinks->items[i];
        if (sink->write != write_rows || !sink->decides) continue;
        const KafkaSink *other = (const KafkaSink *)sink;
        if (client_config_same_producer(&kafka->config->client, &other->config->client))
            return other->outlet;
    }
    return NULL;
}

static Status open_outlet(KafkaSink *kafka, const ConnectorContext *context, Error *err) {
    Outlet *outlet = kafka->outlet;
    if (!is_transactional(kafka))
        return producer_open(&outlet->producer, &kafka->config->client, context, &(Setting){0},
                             err);
    kafka->sink.decides = true;
    kafka->sink.recover = recover;
    kafka->sink.start = start;
    kafka->sink.commit = commit;
    return transactions_open(&outlet->transactions, &outlet->producer, kafka->config, context, err);
}

Status kafka_open_sink(const void *config, const ConnectorContext *context, Sink **out,
                       Error *err) {
    KafkaSink *kafka = NEW(KafkaSink);
    kafka->sink = (Sink){.connector = &kafka_connector,
                         .write = write_rows,
                         .idle = idle,
                         .prepare = prepare,
                         .unacknowledged = unacknowledged,
                         .close = close_sink};
    kafka->config = config;
    kafka->packer = packer_open(config, context);
    config_report_warnings(config, context->reporter);

    Outlet *shared = find_shared_outlet(kafka, context);
    kafka->outlet = shared ? shared : NEW(Outlet);
    kafka->outlet->users++;
    Status status = shared ? OK : open_outlet(kafka, context, err);
    const StringList *names = &kafka->config->topics.names;
    for (size_t i = 0; status == OK && i < names->count; i++)
        status = find_topic(kafka, str_of(names->items[i]), &(KnownTopic){0}, err);
    if (status != OK) {
        close_sink(&kafka->sink);
        return status;
    }
    *out = &kafka->sink;
    return OK;
}
