#include "connector/kafka/transaction.h"

#include "base/clock.h"
#include "connector/kafka/cluster.h"

#include <inttypes.h>
#include <stdio.h>

#define MARKER_START "weir:run="
#define TIMEOUT_KEY "'properties.transaction.timeout.ms'"

enum {
    TIMEOUT_MARGIN_MS = 60000,
    USUAL_TIMEOUT_CAP_MS = 900000, /* A broker's default transaction.max.timeout.ms. */
    ABORT_WAIT_MS = 2000,
};

static Status choose_timeout(const ClientConfig *client, Span span, const ConnectorContext *context,
                             int64_t *out, Error *err) {
    int64_t interval_ms = context->checkpoint_interval_ms;
    *out = client->transaction_timeout_ms;
    if (!*out)
        *out = MIN(2 * MIN(interval_ms, INT32_MAX) + TIMEOUT_MARGIN_MS, USUAL_TIMEOUT_CAP_MS);
    if (*out > interval_ms) return OK;
    error_describe(err, ERR_SQL, span,
                   "transactions expire after %" PRId64 " ms, but checkpoints commit them only "
                   "every %" PRId64 " ms",
                   *out, interval_ms);
    error_hint(err, "raise " TIMEOUT_KEY ", or lower 'execution.checkpointing.interval'");
    return ERR_SQL;
}

/* One of the producer's own timeouts, which librdkafka wants within that of the transaction. */
static const char *within_timeout(const Transactions *transactions, const ClientConfig *config,
                                  const char *key) {
    int64_t asked_ms = client_config_number(config, ROLE_PRODUCE, key);
    return arena_printf(&transactions->producer->arena, "%" PRId64,
                        MIN(asked_ms, transactions->timeout_ms));
}

/* All the topics carry it, so that the marker is found however the set of them changes. */
static Status choose_marked(Transactions *transactions, const KafkaConfig *config, Error *err) {
    Producer *producer = transactions->producer;
    const StringList *names = &config->topics.names;
    Destination *topic = NULL;
    for (size_t i = 0; i < names->count; i++)
        TRY(producer_add_topic(producer, names->items[i], &topic, err));
    PartitionList all;
    TRY(cluster_list(&producer->client, &config->topics, &producer->arena, &all, err));
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].id == 0) LIST_PUSH(&producer->arena, &transactions->marked, all.items[i]);
    if (transactions->marked.count) return OK;
    return error_set(err, ERR_IO, config->span,
                     "'exactly-once' needs one of the %s to exist before the job starts",
                     topics_describe(&producer->arena, &config->topics));
}

static Status open_producer(Transactions *transactions, const ClientConfig *client, Span span,
                            const ConnectorContext *context, Error *err) {
    Producer *producer = transactions->producer;
    TRY(choose_timeout(client, span, context, &transactions->timeout_ms, err));
    const Setting extra[] = {
        {.key = "transactional.id", .value = transactions->id},
        {.key = "transaction.timeout.ms",
         .value = arena_printf(&producer->arena, "%" PRId64, transactions->timeout_ms)},
        {.key = "message.timeout.ms",
         .value = within_timeout(transactions, client, "message.timeout.ms")},
        {.key = "socket.timeout.ms",
         .value = within_timeout(transactions, client, "socket.timeout.ms")},
        {0},
    };
    return producer_open(producer, client, context, extra, err);
}

Status transactions_open(Transactions *transactions, Producer *producer, const KafkaConfig *config,
                         const ConnectorContext *context, Error *err) {
    Arena *arena = &producer->arena;
    /* Both start with the prefix, so that access rules written for Flink's ids cover them. */
    *transactions = (Transactions){
        .producer = producer,
        .id = arena_printf(arena, "%s-weir", config->transaction_prefix),
        .marker_group = arena_printf(arena, "%s-weir-marker", config->transaction_prefix),
    };
    TRY(open_producer(transactions, &config->client, config->span, context, err));
    return choose_marked(transactions, config, err);
}

Status transactions_open_shard(Transactions *transactions, Producer *producer,
                               const ClientConfig *client, const char *id,
                               const ConnectorContext *context, Error *err) {
    *transactions = (Transactions){.producer = producer, .id = id, .of_shard = true};
    return open_producer(transactions, client, NO_SPAN, context, err);
}

void transactions_close(Transactions *transactions) {
    if (!transactions->open || transactions->producer->client.down) return;
    rd_kafka_error_destroy(
        rd_kafka_abort_transaction(transactions->producer->client.handle, ABORT_WAIT_MS));
}

static bool means_fenced(rd_kafka_resp_err_t code) {
    return code == RD_KAFKA_RESP_ERR__FENCED || code == RD_KAFKA_RESP_ERR_PRODUCER_FENCED ||
           code == RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH;
}

/* A broker answers alike to an expired transaction and to one that another process took over. */
static Status explain(const Transactions *transactions, rd_kafka_resp_err_t code, Error *err) {
    bool expired = transactions->open &&
                   clock_steady_ms() - transactions->began_ms >= transactions->timeout_ms;
    if (expired && (means_fenced(code) || code == RD_KAFKA_RESP_ERR_INVALID_TXN_STATE)) {
        error_describe(err, ERR_TRANSIENT, NO_SPAN,
                       "the Kafka transaction expired after %" PRId64 " ms",
                       transactions->timeout_ms);
        error_hint(err, "if this recurs, raise " TIMEOUT_KEY);
    } else if (means_fenced(code) && transactions->of_shard) {
        error_describe(err, ERR_TRANSIENT, NO_SPAN,
                       "another process has used the transactional id %s", transactions->id);
    } else if (means_fenced(code)) {
        error_describe(err, ERR_IO, NO_SPAN,
                       "this job was fenced: another process now writes as the transactional id %s",
                       transactions->id);
        error_hint(err,
                   "run the job once, and give each job its own 'sink.transactional-id-prefix'");
    } else if (code == RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT) {
        error_describe(err, ERR_IO, NO_SPAN, "the broker allows no transaction of %" PRId64 " ms",
                       transactions->timeout_ms);
        error_hint(err, "set " TIMEOUT_KEY " within its transaction.max.timeout.ms, which is "
                        "900000 by default");
    } else if (code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED && !transactions->of_shard) {
        error_hint(err, "'exactly-once' needs READ on the group %s and on the sink's topics",
                   transactions->marker_group);
    }
    return err->status;
}

static bool is_refusal(rd_kafka_resp_err_t code) {
    return code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
}

/* When the coordinator refuses a partition, its records are only said to be purged. The cause comes
 * with the next call about the transaction, and to begin one that is open does nothing else. */
static void find_refusal(const Transactions *transactions, Error *err) {
    rd_kafka_error_t *error = rd_kafka_begin_transaction(transactions->producer->client.handle);
    if (error && is_refusal(rd_kafka_error_code(error)))
        client_fail("write in a Kafka transaction", rd_kafka_error_code(error),
                    rd_kafka_error_string(error), err);
    rd_kafka_error_destroy(error);
}

Status transactions_explain(const Transactions *transactions, Error *err) {
    const Client *client = &transactions->producer->client;
    if (transactions->open && err->status == ERR_TRANSIENT) find_refusal(transactions, err);
    rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client->handle, NULL, 0);
    return explain(transactions, fatal ? fatal : client->delivery_error, err);
}

/* Takes the outcome of one of librdkafka's transaction calls. None is repeated after a timeout:
 * the job starts again with a new producer, and the marker tells what became of the old one's. */
static Status check(const Transactions *transactions, const char *task, rd_kafka_error_t *error,
                    Error *err) {
    if (!error) return OK;
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    client_fail(task, code, rd_kafka_error_string(error), err);
    if (!is_refusal(code) &&
        (rd_kafka_error_txn_requires_abort(error) || rd_kafka_error_is_retriable(error)))
        err->status = ERR_TRANSIENT;
    rd_kafka_error_destroy(error);
    explain(transactions, code, err);
    return transactions_explain(transactions, err);
}

static Status fence_others(Transactions *transactions, Error *err) {
    if (transactions->fenced_others) return OK;
    Client *client = &transactions->producer->client;
    /* The first transaction on a cluster waits for the broker to create its log. */
    int timeout_ms = (int)MIN(3 * (int64_t)client_patience_ms(client), INT32_MAX);
    TRY(check(transactions, "start Kafka transactions",
              rd_kafka_init_transactions(client->handle, timeout_ms), err));
    transactions->fenced_others = true;
    return OK;
}

static Barrier newest_marker(const PartitionList *marked) {
    Barrier newest = {0};
    for (size_t i = 0; i < marked->count; i++) {
        const Partition *partition = &marked->items[i];
        Str note = str_of(partition->commit_note);
        if (!str_starts_with(note, STR(MARKER_START)) || partition->committed < newest.number)
            continue;
        Str run = str_from(note, strlen(MARKER_START));
        newest = (Barrier){.number = partition->committed};
        memcpy(newest.run_id, run.data, MIN(run.size, (size_t)RUN_ID_SIZE - 1));
    }
    return newest;
}

Status transactions_recover(Transactions *transactions, Barrier *committed, Error *err) {
    TRY(fence_others(transactions, err));
    Producer *producer = transactions->producer;
    Client reader;
    Status status = cluster_connect(&reader, producer->client.config, producer->client.context,
                                    transactions->marker_group, true, err);
    if (status == OK)
        status = cluster_read_committed(&reader, &producer->arena, &transactions->marked, err);
    client_close(&reader);
    if (status != OK) {
        error_context(err, "cannot find the last commit of 'exactly-once' in the group %s",
                      transactions->marker_group);
        return status;
    }
    *committed = newest_marker(&transactions->marked);
    return OK;
}

static Status begin(Transactions *transactions, Error *err) {
    TRY(check(transactions, "begin a Kafka transaction",
              rd_kafka_begin_transaction(transactions->producer->client.handle), err));
    transactions->open = true;
    transactions->began_ms = clock_steady_ms();
    return OK;
}

Status transactions_take_over(Transactions *transactions, Error *err) {
    TRY(fence_others(transactions, err));
    return transactions->open ? OK : begin(transactions, err);
}

Status transactions_commit_offsets(Transactions *transactions, const PartitionList *partitions,
                                   const char *note,
                                   const rd_kafka_consumer_group_metadata_t *group, Error *err) {
    const Client *client = &transactions->producer->client;
    rd_kafka_topic_partition_list_t *offsets = cluster_offset_list(partitions, note);
    rd_kafka_error_t *error = rd_kafka_send_offsets_to_transaction(client->handle, offsets, group,
                                                                   client_patience_ms(client));
    rd_kafka_topic_partition_list_destroy(offsets);
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    transactions->outdated =
        code == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION || code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID;
    TRY(check(transactions, "mark the Kafka transaction", error, err));
    TRY(check(transactions, "commit the Kafka transaction",
              rd_kafka_commit_transaction(client->handle, client_patience_ms(client)), err));
    transactions->open = false;
    return begin(transactions, err);
}

Status transactions_commit(Transactions *transactions, const Barrier *barrier, Error *err) {
    TRY(transactions_take_over(transactions, err));
    char note[sizeof MARKER_START + RUN_ID_SIZE];
    snprintf(note, sizeof note, MARKER_START "%s", barrier->run_id);
    for (size_t i = 0; i < transactions->marked.count; i++)
        transactions->marked.items[i].next = barrier->number;
    rd_kafka_consumer_group_metadata_t *group =
        rd_kafka_consumer_group_metadata_new(transactions->marker_group);
    Status status =
        transactions_commit_offsets(transactions, &transactions->marked, note, group, err);
    rd_kafka_consumer_group_metadata_destroy(group);
    return status;
}
