#include "connector/kafka/properties.h"

#include <inttypes.h>
#include <librdkafka/rdkafka.h>
#include <strings.h>

#define PREFIX "properties."

/* Java's defaults where librdkafka's differ, limits that keep a job's memory small, and values that
 * weir itself goes by. */
static const Setting defaults[] = {
    {"client.id", "weir", ROLE_ANY},
    {"socket.nagle.disable", "true", ROLE_ANY},
    {"socket.keepalive.enable", "true", ROLE_ANY},
    {"socket.timeout.ms", "30000", ROLE_ANY},
    {"reconnect.backoff.ms", "50", ROLE_ANY},
    {"reconnect.backoff.max.ms", "1000", ROLE_ANY},
    {"topic.metadata.propagation.max.ms", "5000", ROLE_ANY},
    {"enable.auto.commit", "false", ROLE_QUERY | ROLE_FETCH},
    {"enable.auto.offset.store", "false", ROLE_QUERY | ROLE_FETCH},
    {"isolation.level", "read_uncommitted", ROLE_QUERY | ROLE_FETCH},
    /* No group is joined. This only bounds how long a commit waits for the coordinator. */
    {"session.timeout.ms", "3000", ROLE_QUERY},
    {"auto.offset.reset", "error", ROLE_FETCH},
    {"enable.partition.eof", "true", ROLE_FETCH},
    {"check.crcs", "true", ROLE_FETCH},
    {"fetch.wait.max.ms", "100", ROLE_FETCH},
    {"fetch.error.backoff.ms", "100", ROLE_FETCH},
    {"fetch.max.bytes", "1048576", ROLE_FETCH},
    {"message.max.bytes", "1000", ROLE_FETCH}, /* Only a floor for fetch.max.bytes. */
    {"partitioner", "murmur2_random", ROLE_PRODUCE},
    {"message.max.bytes", "1048576", ROLE_PRODUCE},
    {"max.in.flight", "5", ROLE_PRODUCE},
    {"linger.ms", "2", ROLE_PRODUCE},
    {"batch.size", "1000000", ROLE_PRODUCE},
    {"batch.num.messages", "10000", ROLE_PRODUCE},
    {"topic.metadata.refresh.interval.ms", "300000", ROLE_PRODUCE},
    {"message.timeout.ms", "30000", ROLE_PRODUCE},
    {"queue.buffering.max.kbytes", "16384", ROLE_PRODUCE},
    {"queue.buffering.max.messages", "50000", ROLE_PRODUCE},
};

typedef struct {
    const char *java;
    const char *native; /* NULL: the same name. */
    Role roles;
    int64_t min, max; /* Of a number, which is moved into librdkafka's narrower range. */
    int64_t divisor;
} Translation;

#define RANGE(low, high) .min = (low), .max = (high)

static const Translation translations[] = {
    {"client.id", .roles = ROLE_ANY},
    {"client.id.prefix", "client.id", .roles = ROLE_ANY},
    {"client.rack", .roles = ROLE_FETCH},
    {"connections.max.idle.ms", .roles = ROLE_ANY, RANGE(0, INT32_MAX)},
    {"metadata.max.age.ms", "topic.metadata.refresh.interval.ms", ROLE_ANY, RANGE(100, 3600000)},
    {"receive.buffer.bytes", "socket.receive.buffer.bytes", ROLE_ANY, RANGE(0, 100000000)},
    {"send.buffer.bytes", "socket.send.buffer.bytes", ROLE_ANY, RANGE(0, 100000000)},
    {"reconnect.backoff.ms", .roles = ROLE_ANY, RANGE(0, 3600000)},
    {"reconnect.backoff.max.ms", .roles = ROLE_ANY, RANGE(0, 3600000)},
    {"request.timeout.ms", "socket.timeout.ms", ROLE_ANY, RANGE(1000, 300000)},
    {"socket.connection.setup.timeout.ms", .roles = ROLE_ANY, RANGE(1000, INT32_MAX)},
    {"check.crcs", .roles = ROLE_FETCH},
    {"fetch.max.bytes", .roles = ROLE_FETCH, RANGE(1000, 1000000000)},
    {"fetch.max.wait.ms", "fetch.wait.max.ms", ROLE_FETCH, RANGE(0, 300000)},
    {"fetch.min.bytes", .roles = ROLE_FETCH, RANGE(1, 100000000)},
    {"isolation.level", .roles = ROLE_FETCH},
    {"max.partition.fetch.bytes", .roles = ROLE_FETCH, RANGE(1, 1000000000)},
    {"acks", .roles = ROLE_PRODUCE},
    {"batch.size", .roles = ROLE_PRODUCE, RANGE(1, INT32_MAX)},
    {"buffer.memory", "queue.buffering.max.kbytes", ROLE_PRODUCE, RANGE(1, INT32_MAX), 1024},
    {"compression.type", .roles = ROLE_PRODUCE},
    {"delivery.timeout.ms", "message.timeout.ms", ROLE_PRODUCE, RANGE(1, INT32_MAX)},
    {"enable.idempotence", .roles = ROLE_PRODUCE},
    {"linger.ms", .roles = ROLE_PRODUCE, RANGE(0, 900000)},
    /* Idempotence allows no more than five. */
    {"max.in.flight.requests.per.connection", "max.in.flight", ROLE_PRODUCE, RANGE(1, 5)},
    {"max.request.size", "message.max.bytes", ROLE_PRODUCE, RANGE(1000, 1000000000)},
    {"retries", .roles = ROLE_PRODUCE, RANGE(0, INT32_MAX)},
    {"retry.backoff.ms", .roles = ROLE_PRODUCE, RANGE(1, 300000)},
};

/* Polling, group membership, tuning and JVM metrics. A final '*' stands for any ending. */
static const char *const without_bearing[] = {
    "allow.auto.create.topics",
    "auto.include.jmx.reporter",
    "client.dns.lookup",
    "compression.gzip.level",
    "compression.lz4.level",
    "compression.zstd.level",
    "enable.metrics.push",
    "exclude.internal.topics",
    "flink.*",
    "group.instance.id",
    "group.protocol",
    "group.remote.assignor",
    "heartbeat.interval.ms",
    "max.poll.interval.ms",
    "max.poll.records",
    "metadata.max.idle.ms",
    "metadata.recovery.*",
    "metric.reporters",
    "metrics.*",
    "partition.assignment.strategy",
    "partition.discovery.interval.ms",
    "partitioner.adaptive.partitioning.enable",
    "partitioner.availability.timeout.ms",
    "register.consumer.metrics",
    "register.producer.metrics",
    "retry.backoff.max.ms",
    "sasl.kerberos.*",
    "sasl.login.connect.timeout.ms",
    "sasl.login.read.timeout.ms",
    "sasl.login.refresh.*",
    "sasl.login.retry.*",
    "session.timeout.ms",
    "socket.connection.setup.timeout.max.ms",
    "ssl.keymanager.algorithm",
    "ssl.protocol",
    "ssl.secure.random.implementation",
    "ssl.trustmanager.algorithm",
    "zookeeper.*",
    NULL,
};

static const char *const plain_serializers[] = {"ByteArraySerializer", "StringSerializer", NULL};
static const char *const plain_deserializers[] = {"ByteArrayDeserializer", "StringDeserializer",
                                                  NULL};

/* Properties that name Java code, with the classes of Kafka's own that change nothing. */
static const struct {
    const char *java;
    const char *const *harmless;
} java_classes[] = {
    {"key.serializer", plain_serializers},
    {"value.serializer", plain_serializers},
    {"key.deserializer", plain_deserializers},
    {"value.deserializer", plain_deserializers},
    {"partitioner.class", (const char *const[]){"DefaultPartitioner", NULL}},
    {"config.providers", NULL},
    {"interceptor.classes", NULL},
    {"sasl.client.callback.handler.class", NULL},
    {"sasl.login.callback.handler.class", NULL},
    {"sasl.login.class", NULL},
    {"security.providers", NULL},
    {"ssl.engine.factory.class", NULL},
};

static bool is_listed(const char *const *list, const char *name) {
    for (; list && *list; list++) {
        size_t fixed = strcspn(*list, "*");
        if (strncmp(*list, name, fixed) == 0 && ((*list)[fixed] || !name[fixed])) return true;
    }
    return false;
}

const char *client_config_get(const ClientConfig *config, Role role, const char *key) {
    for (size_t i = config->settings.count; i-- > 0;) {
        const Setting *setting = &config->settings.items[i];
        if (setting->roles & role && strcmp(setting->key, key) == 0) return setting->value;
    }
    return NULL;
}

int64_t client_config_number(const ClientConfig *config, Role role, const char *key) {
    const char *value = client_config_get(config, role, key);
    return value ? strtoll(value, NULL, 10) : 0;
}

static bool producer_settings_within(const ClientConfig *a, const ClientConfig *b) {
    for (size_t i = 0; i < a->settings.count; i++) {
        const char *key = a->settings.items[i].key;
        const char *ours = client_config_get(a, ROLE_PRODUCE, key);
        const char *theirs = client_config_get(b, ROLE_PRODUCE, key);
        if (ours && (!theirs || strcmp(ours, theirs) != 0)) return false;
    }
    return true;
}

bool client_config_same_producer(const ClientConfig *a, const ClientConfig *b) {
    return strcmp(a->servers, b->servers) == 0 && security_equal(&a->security, &b->security) &&
           a->transaction_timeout_ms == b->transaction_timeout_ms &&
           producer_settings_within(a, b) && producer_settings_within(b, a);
}

static Status translate(Arena *arena, const Translation *rule, const Property *property,
                        ClientConfig *config, Error *err) {
    Setting setting = {rule->native ? rule->native : rule->java,
                       arena_cstr(arena, str_trim(str_of(property->value))), rule->roles};
    if (rule->max) {
        char *end = NULL;
        int64_t number = strtoll(setting.value, &end, 10) / MAX(rule->divisor, 1);
        if (*end || end == setting.value)
            return error_set(err, ERR_SQL, property->value_span,
                             "'%s' must be a whole number, not '%s'", property->key, setting.value);
        setting.value = arena_printf(arena, "%" PRId64, MAX(rule->min, MIN(number, rule->max)));
    }
    rd_kafka_conf_t *trial = rd_kafka_conf_new();
    bool valid = rd_kafka_conf_set(trial, setting.key, setting.value, NULL, 0) == RD_KAFKA_CONF_OK;
    rd_kafka_conf_destroy(trial);
    if (!valid)
        return error_set(err, ERR_SQL, property->value_span, "'%s' cannot be '%s'", property->key,
                         str_excerpt(str_of(property->value)).text);
    LIST_PUSH(arena, &config->settings, setting);
    return OK;
}

static Status check_class(const Property *property, const char *const *harmless, Error *err) {
    const char *dot = strrchr(property->value, '.');
    if (!*property->value ||
        (dot && strstr(property->value, "org.apache.kafka.") && is_listed(harmless, dot + 1)))
        return OK;
    error_describe(err, ERR_SQL, property->key_span, "'%s' names Java code, which weir cannot run",
                   property->key);
    error_hint(err, "remove it if the job gives the same results without it");
    return ERR_SQL;
}

static bool concerns_security(const char *key) {
    static const char *const families[] = {PREFIX "ssl.*", PREFIX "sasl.*", PREFIX "security.*",
                                           NULL};
    return key && is_listed(families, key);
}

/* Java ignores an unknown property. So does weir, with a warning, unless it may weaken security. */
static Status note_unknown(Arena *arena, const Properties *options, const Property *property,
                           ClientConfig *config, Error *err) {
    Nearest nearest = {.wanted = property->key + strlen(PREFIX)};
    for (size_t i = 0; i < options->known.count; i++)
        if (str_starts_with(str_of(options->known.items[i]), STR(PREFIX)))
            nearest_offer(&nearest, options->known.items[i] + strlen(PREFIX));
    for (size_t i = 0; i < COUNT_OF(translations); i++)
        nearest_offer(&nearest, translations[i].java);
    const char *meant = nearest.best ? arena_printf(arena, PREFIX "%s", nearest.best) : NULL;
    const char *advice = meant ? arena_printf(arena, "; did you mean '%s'?", meant) : "";

    if (concerns_security(property->key) || concerns_security(meant)) {
        error_describe(err, ERR_SQL, property->key_span, "weir cannot honour '%s'", property->key);
        error_hint(err, "ignoring it could make the connection less secure than you ask%s", advice);
        return ERR_SQL;
    }
    LIST_PUSH(arena, &config->warnings,
              arena_printf(arena, "'%s' is not a Kafka client property and is ignored%s",
                           property->key, advice));
    return OK;
}

static Status take_property(Arena *arena, const Properties *options, const Property *property,
                            ClientConfig *config, Error *err) {
    const char *name = property->key + strlen(PREFIX);
    for (size_t i = 0; i < COUNT_OF(translations); i++)
        if (strcmp(name, translations[i].java) == 0)
            return translate(arena, &translations[i], property, config, err);
    for (size_t i = 0; i < COUNT_OF(java_classes); i++)
        if (strcmp(name, java_classes[i].java) == 0)
            return check_class(property, java_classes[i].harmless, err);
    if (is_listed(without_bearing, name)) return OK;
    if (strcmp(name, "partitioner.ignore.keys") == 0) {
        if (strcasecmp(property->value, "true") == 0)
            LIST_PUSH(arena, &config->settings, {"partitioner", "random", ROLE_PRODUCE});
        return OK;
    }
    if (strcmp(name, "transactional.id") == 0) {
        error_describe(err, ERR_SQL, property->key_span, "the sink chooses its transactional id");
        error_hint(err, "set 'sink.delivery-guarantee' = 'exactly-once' and "
                        "'sink.transactional-id-prefix' instead");
        return ERR_SQL;
    }
    return note_unknown(arena, options, property, config, err);
}

/* As in Java, it is on unless another setting rules it out. Without it, only a single request in
 * flight keeps retries from reordering records. */
static Status settle_idempotence(Arena *arena, const Properties *options, ClientConfig *config,
                                 Error *err) {
    const char *acks = client_config_get(config, ROLE_PRODUCE, "acks");
    const char *retries = client_config_get(config, ROLE_PRODUCE, "retries");
    const char *asked = client_config_get(config, ROLE_PRODUCE, "enable.idempotence");
    bool possible = (!acks || strcasecmp(acks, "all") == 0 || strcmp(acks, "-1") == 0) &&
                    (!retries || strcmp(retries, "0") != 0);
    config->idempotent = asked ? strcasecmp(asked, "true") == 0 : possible;
    if (config->idempotent && !possible)
        return error_set(err, ERR_SQL, properties_span(options, PREFIX "enable.idempotence"),
                         "idempotence needs 'properties.acks' = 'all' and at least one retry");
    LIST_PUSH(arena, &config->settings,
              {"enable.idempotence", config->idempotent ? "true" : "false", ROLE_PRODUCE});
    if (!config->idempotent)
        LIST_PUSH(arena, &config->settings, {"max.in.flight", "1", ROLE_PRODUCE});
    return OK;
}

/* Raises one setting to another plus `margin`, where librdkafka insists on that order. */
static void keep_above(Arena *arena, ClientConfig *config, Role roles, const char *key,
                       const char *floor_key, int64_t margin) {
    int64_t floor = client_config_number(config, roles, floor_key) + margin;
    if (client_config_number(config, roles, key) < floor)
        LIST_PUSH(arena, &config->settings, {key, arena_printf(arena, "%" PRId64, floor), roles});
}

Status client_config_translate(Arena *arena, Properties *options, ClientConfig *config,
                               Error *err) {
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        LIST_PUSH(arena, &config->settings, defaults[i]);
    /* The embedded broker sleeps out this wait even when a record arrives meanwhile. */
    if (config->embedded)
        LIST_PUSH(arena, &config->settings, {"fetch.wait.max.ms", "10", ROLE_FETCH});

    for (size_t i = 0; i < options->pairs.count; i++) {
        Property *property = &options->pairs.items[i];
        if (property->used || !str_starts_with(str_of(property->key), STR(PREFIX))) continue;
        property->used = true;
        TRY(take_property(arena, options, property, config, err));
    }
    keep_above(arena, config, ROLE_ANY, "reconnect.backoff.max.ms", "reconnect.backoff.ms", 0);
    keep_above(arena, config, ROLE_FETCH, "fetch.max.bytes", "max.partition.fetch.bytes", 0);
    keep_above(arena, config, ROLE_PRODUCE, "message.timeout.ms", "linger.ms", 1000);
    TRY(settle_idempotence(arena, options, config, err));
    return security_check(arena, &config->security, options, &config->warnings, err);
}
