#include "connector/kafka/kafka.h"

#include "base/remarks.h"
#include "connector/kafka/options.h"
#include "connector/kafka/planning.h"
#include "connector/kafka/probe.h"

/* `scope` is "scan.startup" or "scan.bounded". */
static Status check_boundary(const Planning *planning, Boundary *boundary, const char *scope) {
    Arena *arena = planning->arena;
    const KafkaConfig *config = planning->config;
    const char *mode = arena_printf(arena, "%s.mode", scope);
    if (boundary->mode == AT_GROUP && !config->client.group) {
        Status status =
            refuse(planning, mode, "'%s' = 'group-offsets'%s needs 'properties.group.id'", mode,
                   is_set(planning, mode) ? "" : ", the default,");
        error_hint(planning->err, "name a group, or set '%s' = '%s'", mode,
                   boundary == &config->start ? "earliest-offset" : "latest-offset");
        return status;
    }
    if (boundary->mode != AT_TIME && boundary->mode != AT_GIVEN) return OK;

    bool by_time = boundary->mode == AT_TIME;
    const char *companion =
        arena_printf(arena, "%s.%s", scope, by_time ? "timestamp-millis" : "specific-offsets");
    if (!is_set(planning, companion))
        return refuse(planning, mode, "this '%s' needs the option '%s'", mode, companion);
    if (by_time && config->client.embedded)
        return refuse(planning, mode, "the embedded broker cannot look up offsets by time");
    if (by_time) return OK;
    if (!topics_is_single(&config->topics))
        return refuse(planning, mode, "specific offsets need a table with a single topic");
    if (partitions_parse(arena, config->topics.names.items[0], str_of(boundary->offsets_text),
                         &boundary->offsets))
        return OK;
    return refuse(planning, companion,
                  "'%s' must have the form 'partition:0,offset:42;partition:1,offset:300', with "
                  "each partition once",
                  companion);
}

static Status configure_redis(const Planning *planning, TableFacts *out) {
    KafkaConfig *config = planning->config;
    if (!config->redis.url && config->start.mode == AT_REDIS)
        return refuse(planning, "scan.startup.mode", "'redis-offsets' needs 'offsets.redis.url'");
    if (!config->redis.url && is_set(planning, "offsets.redis.key"))
        return refuse(planning, "offsets.redis.key",
                      "'offsets.redis.key' needs 'offsets.redis.url'");
    if (!config->redis.url) return OK;
    if (config->client.embedded)
        return error_set(planning->err, ERR_SQL, planning->table->span,
                         "offsets of the embedded broker mean nothing in a later run, so "
                         "'offsets.redis.url' needs a real one");
    out->mirrors_positions = true;
    return redis_offsets_configure(planning->arena, planning->table->options, config->client.group,
                                   topics_is_single(&config->topics), &config->redis,
                                   planning->err);
}

static Status configure_source(const Planning *planning, TableFacts *out) {
    KafkaConfig *config = planning->config;
    const ClientConfig *client = &config->client;
    TRY(check_boundary(planning, &config->start, "scan.startup"));
    TRY(check_boundary(planning, &config->stop, "scan.bounded"));
    TRY(configure_redis(planning, out));
    const char *commit_key = client->auto_commit ? "properties.enable.auto.commit"
                                                 : "properties.commit.offsets.on.checkpoint";
    if (!client->group && is_set(planning, commit_key) &&
        (client->auto_commit || client->commit_on_checkpoint))
        return refuse(planning, commit_key, "'%s' needs 'properties.group.id'", commit_key);

    out->unbounded = !config_is_bounded(config);
    out->periodic_watermarks = true;
    if (client->auto_commit) out->publish_interval_ms = MAX(client->auto_commit_ms, 10);
    if (client->group)
        out->identity = arena_printf(planning->arena, "%s, group %s", out->identity, client->group);
    return OK;
}

static Status check_exactly_once(const Planning *planning) {
    enum { LONGEST_PREFIX = 32000 }; /* A string in Kafka's protocol ends at 32,767 bytes. */
    const KafkaConfig *config = planning->config;
    const char *key =
        is_set(planning, "sink.semantic") ? "sink.semantic" : "sink.delivery-guarantee";
    if (config->client.embedded) {
        Status status = refuse(planning, key, "the embedded broker has no transactions");
        error_hint(planning->err, "use 'at-least-once' here, or a real broker");
        return status;
    }
    const char *prefix = config->transaction_prefix;
    if (!prefix || !*prefix)
        return refuse(planning, key, "'exactly-once' needs 'sink.transactional-id-prefix'");
    if (strlen(prefix) > LONGEST_PREFIX)
        return refuse(planning, "sink.transactional-id-prefix",
                      "'sink.transactional-id-prefix' is longer than %d bytes", LONGEST_PREFIX);
    if (!config->client.idempotent)
        return refuse(planning, key,
                      "'exactly-once' needs idempotence, 'properties.acks' = 'all' and retries");
    return OK;
}

static Status configure_sink(const Planning *planning, TableFacts *out) {
    const KafkaConfig *config = planning->config;
    Span span = planning->table->span;
    Error *err = planning->err;
    bool writes_topic = config_has_metadata(config, META_TOPIC);
    if (writes_topic && topics_is_single(&config->topics)) {
        error_describe(err, ERR_SQL, span,
                       "a table with one topic cannot write the metadata 'topic'");
        error_hint(err, "declare that column METADATA VIRTUAL");
        return ERR_SQL;
    }
    if (!writes_topic && !topics_is_single(&config->topics)) {
        error_describe(err, ERR_SQL, span, "a table with several topics needs each row's topic");
        error_hint(err, "add the column `topic` STRING METADATA");
        return ERR_SQL;
    }
    if (config_has_metadata(config, META_HEADERS) && config_has_metadata(config, META_HEADER_LIST))
        return error_set(err, ERR_SQL, span, "'headers' and 'header-list' cannot both be written");
    if (planning->table->overwrite)
        return error_set(err, ERR_SQL, span, "INSERT OVERWRITE cannot write to a Kafka topic");
    if (config->partitioner == PARTITIONER_ROUND_ROBIN && config->key_fields.count)
        return refuse(planning, "sink.partitioner",
                      "the partitioner 'round-robin' cannot be used with 'key.fields'");
    out->keeps_order = config->key_fields.count && !config->upserts;
    out->exactly_once = out->needs_checkpoints = config->guarantee == GUARANTEE_EXACTLY_ONCE;
    if (!out->exactly_once) return OK;
    TRY(check_exactly_once(planning));
    out->writer_name = arena_printf(planning->arena, "'sink.transactional-id-prefix' = '%s' on %s",
                                    config->transaction_prefix, config->client.servers);
    return OK;
}

static Status configure_client(const Planning *planning) {
    ClientConfig *client = &planning->config->client;
    if (!str_trim(str_of(client->servers)).size)
        return refuse(planning, "properties.bootstrap.servers",
                      "'properties.bootstrap.servers' names no broker");
    if (strchr(client->servers, '@'))
        return refuse(
            planning, "properties.bootstrap.servers",
            "a broker's address takes no login; that goes in 'properties.sasl.jaas.config'");
    if (client->group && !*client->group) client->group = NULL;
    if (client->embedded && client->security.protocol != PROTOCOL_PLAINTEXT)
        return refuse(planning, "properties.security.protocol",
                      "the embedded broker has neither TLS nor SASL");
    return client_config_translate(planning->arena, planning->table->options, client,
                                   planning->err);
}

/* The options of `kafka` that upsert-kafka settles by itself. */
static Status check_settled_options(const Planning *planning) {
    static const char *const settled[][2] = {
        {"key.fields", "its key is the PRIMARY KEY"},
        {"sink.partitioner", "the key decides the partition"},
        {"scan.startup.specific-offsets", "it reads from the earliest offset"},
        {"scan.startup.timestamp-millis", "it reads from the earliest offset"},
    };
    for (size_t i = 0; i < COUNT_OF(settled); i++)
        if (is_set(planning, settled[i][0]))
            return refuse(planning, settled[i][0], "'upsert-kafka' does not take '%s': %s",
                          settled[i][0], settled[i][1]);
    if (!is_set(planning, "scan.startup.mode") || planning->config->start.mode == AT_EDGE)
        return OK;
    Status status = refuse(planning, "scan.startup.mode",
                           "'upsert-kafka' reads from the earliest offset, or it would miss rows");
    error_hint(planning->err, "remove 'scan.startup.mode'; a restart resumes from its checkpoint");
    return status;
}

static void remark_on_lenient_options(const Properties *options) {
    static const char *const keys[] = {"format", "sink.semantic", "scan.startup.mode"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const Property *set = properties_find(options, keys[i]);
        if (set) remark_unportable(set->key_span, NULL, "'upsert-kafka' with '%s'", set->key);
    }
}

static Status configure_upserts(const Planning *planning) {
    const TableSpec *table = planning->table;
    KafkaConfig *config = planning->config;
    if (!table->primary_key.count) {
        error_describe(planning->err, ERR_SQL, table->span,
                       "`%s` needs a PRIMARY KEY, as every 'upsert-kafka' table does", table->name);
        error_hint(planning->err, "add PRIMARY KEY (...) NOT ENFORCED, with the columns of the "
                                  "records' key");
        return ERR_SQL;
    }
    TRY(check_settled_options(planning));
    remark_on_lenient_options(table->options);
    config->start.mode = AT_EDGE;
    for (size_t i = 0; i < table->primary_key.count; i++)
        LIST_PUSH(planning->arena, &config->key_fields,
                  table->row->fields[table->primary_key.items[i]].name);
    TRY(options_parse(planning->arena, upsert_options, "", table->options, config, planning->err));
    if (!config->flush_keys == !config->flush_interval_ms) return OK;
    return refuse(planning,
                  config->flush_keys ? "sink.buffer-flush.max-rows" : "sink.buffer-flush.interval",
                  "'sink.buffer-flush.max-rows' and 'sink.buffer-flush.interval' must both be "
                  "above zero, or both be zero");
}

static ChangeFlow flow_of(const KafkaConfig *config) {
    if (config->upserts) return FLOW_UPSERTS;
    return config->value.spec.format->holds_changes ? FLOW_RETRACTIONS : FLOW_INSERTS;
}

static Status configure(const Connector *connector, Arena *arena, const TableSpec *table,
                        TableFacts *out, Error *err) {
    KafkaConfig *config = ARENA_NEW(arena, KafkaConfig);
    *config = (KafkaConfig){
        .table = table->name,
        .span = table->span,
        .upserts = connector == &upsert_kafka_connector,
        .row = table->row,
        .metadata = table->metadata,
        .client = {.embedded = table->embedded_kafka,
                   .reset = RESET_UNSET,
                   .reset_strategy = RESET_UNSET},
    };
    Planning planning = {arena, table, config, err};
    /* In Flink the older name wins when both are set. */
    if (is_set(&planning, "sink.semantic"))
        properties_remove(table->options, "sink.delivery-guarantee");
    TRY(options_parse(arena, kafka_options, "", table->options, config, err));
    TRY(topics_check(arena, &config->topics, table->options, err));
    TRY(configure_client(&planning));
    if (config->upserts) TRY(configure_upserts(&planning));
    TRY(kafka_configure_parts(&planning));
    out->config = config;
    out->changes = flow_of(config);
    /* Without the brokers: editing their list must not lose the checkpoint, whose cluster id tells
     * one cluster from another. */
    out->identity =
        arena_printf(arena, "%s %s", connector->name, topics_describe(arena, &config->topics));
    return table->is_sink ? configure_sink(&planning, out) : configure_source(&planning, out);
}

static Status configure_kafka(Arena *arena, const TableSpec *table, TableFacts *out, Error *err) {
    return configure(&kafka_connector, arena, table, out, err);
}

static Status configure_upsert_kafka(Arena *arena, const TableSpec *table, TableFacts *out,
                                     Error *err) {
    return configure(&upsert_kafka_connector, arena, table, out, err);
}

const Connector kafka_connector = {
    .name = "kafka",
    .doc = "Reads and writes Apache Kafka topics.",
    .options = kafka_options,
    .metadata = kafka_metadata,
    .list_metadata = kafka_list_metadata,
    .configure = configure_kafka,
    .probe = kafka_probe,
    .open_source = kafka_open_source,
    .open_sink = kafka_open_sink,
    .describe_saved = snapshot_describe,
};

const Connector upsert_kafka_connector = {
    .name = "upsert-kafka",
    .doc = "A topic as a table: the latest record for each primary key is its row, and a tombstone "
           "deletes it. It also takes the options of `kafka`, except `key.fields`, "
           "`scan.startup.*` and `sink.partitioner`.",
    .options = upsert_options,
    .metadata = kafka_metadata,
    .configure = configure_upsert_kafka,
    .probe = kafka_probe,
    .open_source = kafka_open_source,
    .open_sink = kafka_open_sink,
    .describe_saved = snapshot_describe,
};
