#include "connector/kafka/probe.h"

#include "connector/kafka/admin.h"
#include "connector/kafka/cluster.h"
#include "connector/kafka/config.h"

typedef struct {
    const KafkaConfig *config;
    const TableSpec *table;
    const ConnectorContext *context;
    Arena arena;
    Client client;
    Error *err;
} Probe;

/* Puts a failure at the value of an option, unless it has a place already. */
static Status blame(const Probe *probe, const char *key, Status status) {
    if (status != OK && !probe->err->span.script)
        probe->err->span = properties_span(probe->table->options, key);
    return status;
}

static Status connect_harmlessly(Probe *probe) {
    const Setting extra[] = {{.key = "allow.auto.create.topics", .value = "false"}, {0}};
    TRY(client_open(&probe->client, &probe->config->client, probe->context, ROLE_QUERY, extra,
                    probe->err));
    return client_reach(&probe->client, probe->err);
}

/* Asking for the ends reaches each leader, at the address that it advertises. */
static Status find_source_topics(Probe *probe) {
    PartitionList partitions;
    TRY(cluster_list(&probe->client, &probe->config->topics, &probe->arena, &partitions,
                     probe->err));
    if (partitions.count) return cluster_read_ends(&probe->client, &partitions, probe->err);
    report_warning(probe->context->reporter, "table `%s`: there are no %s yet", probe->table->name,
                   topics_describe(&probe->arena, &probe->config->topics));
    return OK;
}

static Status find_sink_topics(Probe *probe) {
    const StringList *names = &probe->config->topics.names;
    for (size_t i = 0; i < names->count; i++) {
        TopicSize size;
        TRY(admin_find_topic(&probe->client, names->items[i], &size, probe->err));
        if (!size.partitions)
            report_warning(probe->context->reporter,
                           "table `%s`: topic %s does not exist; create it, unless the broker "
                           "creates topics that are written to",
                           probe->table->name, names->items[i]);
    }
    return OK;
}

static Status probe_format(Probe *probe, const FormatSpec *spec) {
    if (!spec->format || !spec->format->probe) return OK;
    return blame(probe, arena_printf(&probe->arena, "%surl", spec->prefix),
                 spec->format->probe(spec, probe->err));
}

static Status probe_redis(Probe *probe) {
    RedisOffsets *offsets = NULL;
    Status status = redis_offsets_open(&probe->config->redis, probe->context, &offsets, probe->err);
    redis_offsets_close(offsets);
    return blame(probe, "offsets.redis.url", status);
}

static Status probe_all(Probe *probe) {
    const KafkaConfig *config = probe->config;
    if (!config->client.embedded) {
        TRY(blame(probe, "properties.bootstrap.servers", connect_harmlessly(probe)));
        TRY(blame(probe, config->topics.pattern ? "topic-pattern" : "topic",
                  probe->table->is_sink ? find_sink_topics(probe) : find_source_topics(probe)));
    }
    TRY(probe_format(probe, &config->key.spec));
    TRY(probe_format(probe, &config->value.spec));
    return probe->table->is_sink ? OK : probe_redis(probe);
}

Status kafka_probe(const void *config, const TableSpec *table, const ConnectorContext *context,
                   Error *err) {
    Probe probe = {config, table, context, .err = err};
    Status status = probe_all(&probe);
    arena_free(&probe.arena);
    client_close(&probe.client);
    return status;
}
