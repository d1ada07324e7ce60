#include "connector/kafka/client.h"

#include "base/clock.h"
#include "connector/kafka/embedded.h"

#include <stdio.h>

enum {
    DEFAULT_PATIENCE_MS = 10000,
    /* Time for half a dozen attempts at each address. */
    REFUSED_PATIENCE_MS = 2000,
    STOPPING_PATIENCE_MS = 2000,
    FIRST_ATTEMPT_MS = 500,
    UNREMARKED_WAIT_MS = 3000,
    PAUSE_MS = 25,
    FIRST_VERSION_WITH_SOUND_SCRAM = 0x020601ff,
};

static bool may_pass(rd_kafka_resp_err_t code) {
    switch (code) {
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__PURGE_INFLIGHT:
    case RD_KAFKA_RESP_ERR__PURGE_QUEUE:
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING:
    case RD_KAFKA_RESP_ERR_INVALID_TXN_STATE:
    case RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER:
    case RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT: return true;
    default: return false;
    }
}

Status client_fail(const char *task, rd_kafka_resp_err_t code, const char *detail, Error *err) {
    error_describe(err, may_pass(code) ? ERR_TRANSIENT : ERR_IO, NO_SPAN, "cannot %s: %s", task,
                   detail && *detail ? detail : rd_kafka_err2str(code));
    if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
        error_hint(err, "a record must fit both 'properties.max.request.size' and the topic's "
                        "max.message.bytes");
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID)
        error_hint(err, "other consumers have joined this group; stop them, or name another group");
    return err->status;
}

static const char *servers_of(const Client *client) {
    EmbeddedKafka *embedded = client->context->embedded_kafka;
    return embedded ? embedded_kafka_address(embedded) : client->config->servers;
}

static void fail_login(Client *client, const char *reason) {
    error_describe(&client->failure, ERR_IO, NO_SPAN, "Kafka refused the login: %s", reason);
    if (security_uses_scram(&client->config->security) &&
        rd_kafka_version() < FIRST_VERSION_WITH_SOUND_SCRAM) {
        error_hint(&client->failure,
                   "librdkafka %s cannot do SCRAM with Kafka 4, even with the right password; use "
                   "librdkafka 2.6.1 or later, or the mechanism PLAIN over TLS",
                   rd_kafka_version_str());
    } else {
        error_hint(&client->failure,
                   "check 'properties.sasl.jaas.config' and 'properties.sasl.mechanism'");
    }
}

/* A broker that goes away during a handshake also gives the codes for TLS and for logins. */
static void on_error(rd_kafka_t *handle, int code, const char *text, void *opaque) {
    Client *client = opaque;
    if (client->failure.status) return;
    char reason[sizeof client->cause];
    snprintf(reason, sizeof reason, "%s", text);
    char *internals = strstr(reason, " (after "); /* "(after 3ms in state CONNECT)" */
    if (internals) *internals = '\0';

    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        client->down = true;
    } else if (code == RD_KAFKA_RESP_ERR__FATAL) {
        char detail[512];
        rd_kafka_resp_err_t cause = rd_kafka_fatal_error(handle, detail, sizeof detail);
        client_fail("go on writing to Kafka", cause, detail, &client->failure);
    } else if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && !strstr(reason, "transport failure")) {
        fail_login(client, reason);
    } else if (strstr(reason, "certificate") && strstr(reason, "SSL")) {
        error_describe(&client->failure, ERR_IO, NO_SPAN, "TLS with Kafka failed: %s", reason);
        error_hint(&client->failure,
                   "'properties.ssl.truststore.location' must hold the broker's authority, the "
                   "broker's certificate must name its host, and a broker may want a key store");
    } else {
        memcpy(client->cause, reason, sizeof reason);
    }
}

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque) {
    (void)handle;
    Client *client = opaque;
    client->take_report(client, message);
    if (LIKELY(!message->err) || client->failure.status) return;
    client->delivery_error = message->err;
    char task[320];
    snprintf(task, sizeof task, "deliver a record to topic %s", rd_kafka_topic_name(message->rkt));
    client_fail(task, message->err, NULL, &client->failure);
    if (message->err == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT)
        error_hint(&client->failure, "'properties.delivery.timeout.ms' sets the limit%s%s",
                   *client->cause ? "; the last fault was " : "", client->cause);
}

static Status apply(rd_kafka_conf_t *conf, const char *key, const char *value, Error *err) {
    char cause[512];
    if (rd_kafka_conf_set(conf, key, value, cause, sizeof cause) == RD_KAFKA_CONF_OK) return OK;
    return error_set(err, ERR_IO, NO_SPAN, "cannot set up the Kafka client: %s", cause);
}

static Status create_handle(Client *client, rd_kafka_conf_t *conf, Role role, const Setting *extra,
                            Error *err) {
    const ClientConfig *config = client->config;
    TRY(apply(conf, "bootstrap.servers", servers_of(client), err));
    for (size_t i = 0; i < config->settings.count; i++) {
        const Setting *setting = &config->settings.items[i];
        if (setting->roles & role) TRY(apply(conf, setting->key, setting->value, err));
    }
    for (; extra->key; extra++)
        if (extra->value) TRY(apply(conf, extra->key, extra->value, err));
    TRY(security_apply(&config->security, conf, err));

    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, NULL);
    rd_kafka_conf_set_error_cb(conf, on_error);
    if (role == ROLE_PRODUCE) rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    char cause[512];
    client->handle = rd_kafka_new(role == ROLE_PRODUCE ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER,
                                  conf, cause, sizeof cause);
    if (client->handle) return OK;
    return error_set(err, ERR_IO, NO_SPAN, "cannot set up the Kafka client: %s", cause);
}

Status client_open(Client *client, const ClientConfig *config, const ConnectorContext *context,
                   Role role, const Setting *extra, Error *err) {
    *client = (Client){.config = config, .context = context};
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    Status status = create_handle(client, conf, role, extra, err);
    if (status == OK) {
        client->events = rd_kafka_queue_get_main(client->handle);
    } else {
        rd_kafka_conf_destroy(conf); /* Only a handle takes it over. */
    }
    return status;
}

void client_close(Client *client) {
    if (!client->handle) return;
    rd_kafka_queue_io_event_enable(client->events, -1, NULL, 0);
    rd_kafka_queue_destroy(client->events);
    rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    client->handle = NULL;
}

void client_wake_on(const Client *client, rd_kafka_queue_t *queue) {
    uint64_t one = 1;
    rd_kafka_queue_io_event_enable(queue, client->context->wake_fd, &one, sizeof one);
}

int client_patience_ms(const Client *client) {
    int64_t asked = client->config->patience_ms;
    return asked ? (int)MIN(asked, INT32_MAX) : DEFAULT_PATIENCE_MS;
}

static int64_t patience_now_ms(const Client *client) {
    int64_t patience = client_patience_ms(client);
    if (client->down && !client->reached && !client->config->patience_ms)
        patience = REFUSED_PATIENCE_MS;
    /* A clean stop still has work for the brokers, so it cuts short only a hopeless wait. */
    if (job_is_stopping(client->context) && (client->down || !client->reached))
        patience = MIN(patience, STOPPING_PATIENCE_MS);
    return patience;
}

static Status fail_unreachable(const Client *client, int64_t waited_ms, Error *err) {
    error_describe(err, ERR_TRANSIENT, NO_SPAN, "cannot reach Kafka at %s (tried for %.0f s): %s",
                   servers_of(client), (double)waited_ms / 1000,
                   *client->cause ? client->cause : "no broker answered");
    if (!client->reached)
        error_hint(err, "check that a broker is running there, and that "
                        "'properties.security.protocol' is that of its listener");
    return ERR_TRANSIENT;
}

static Status raise_failure(const Client *client, Error *err) {
    if (client->failure.status) *err = client->failure;
    return client->failure.status;
}

Status client_ask(Client *client, const char *task, Request request, void *argument, Error *err) {
    int64_t began_ms = clock_steady_ms();
    /* Short attempts notice errors early; longer ones let a distant broker answer. */
    for (int64_t attempt_ms = FIRST_ATTEMPT_MS;; attempt_ms = MIN(2 * attempt_ms, 4000)) {
        int64_t left_ms = began_ms + patience_now_ms(client) - clock_steady_ms();
        int timeout_ms = (int)MAX(PAUSE_MS, MIN(attempt_ms, left_ms));
        rd_kafka_resp_err_t code = request(client, argument, timeout_ms);
        rd_kafka_poll(client->handle, code ? PAUSE_MS : 0);
        TRY(raise_failure(client, err));
        if (!code) {
            client->reached = true;
            client->down = false;
            report_withdraw(client->context->reporter, DIAGNOSIS_SERVER, servers_of(client));
            return OK;
        }
        if (!may_pass(code)) return client_fail(task, code, NULL, err);
        int64_t waited_ms = clock_steady_ms() - began_ms;
        if (waited_ms < patience_now_ms(client)) {
            if (waited_ms >= UNREMARKED_WAIT_MS && client->down)
                report_diagnosis(client->context->reporter, DIAGNOSIS_SERVER, servers_of(client),
                                 "waiting for Kafka at %s, where no broker answers; check that one "
                                 "is running and can be reached",
                                 servers_of(client));
            continue;
        }
        if (client->down || !client->reached) return fail_unreachable(client, waited_ms, err);
        /* Negative codes are librdkafka's own: the request never got an answer. */
        if (code > 0 || !*client->cause) return client_fail(task, code, NULL, err);
        Status status = client_fail(task, code, client->cause, err);
        error_hint(err, "%s answered, so check the addresses in the brokers' advertised.listeners",
                   servers_of(client));
        return status;
    }
}

static rd_kafka_resp_err_t request_brokers(Client *client, void *argument, int timeout_ms) {
    (void)argument;
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t code = rd_kafka_metadata(client->handle, 0, NULL, &metadata, timeout_ms);
    if (!code) rd_kafka_metadata_destroy(metadata);
    return code;
}

Status client_reach(Client *client, Error *err) {
    return client_ask(client, "list Kafka's brokers", request_brokers, NULL, err);
}

Status client_serve(Client *client, int wait_ms, Error *err) {
    rd_kafka_poll(client->handle, wait_ms);
    TRY(raise_failure(client, err));
    return client->down ? client_reach(client, err) : OK;
}

/* librdkafka wraps the broker's code in others of its own, and only its words come through. */
bool client_was_denied(const Error *err) {
    return strcasestr(err->message, "authorization failed");
}
