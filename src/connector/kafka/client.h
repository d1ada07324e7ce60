/* client.h: a librdkafka handle that fails in time, and says why.
 *
 * Left alone, librdkafka retries for ever and tells only its log. Here its error events are kept,
 * every wait has a deadline, and each error is classed as one that may pass or one that will not.
 */
#pragma once

#include "connector/connector.h"
#include "connector/kafka/properties.h"

typedef struct Client Client;
struct Client {
    rd_kafka_t *handle;
    rd_kafka_queue_t *events;
    const ClientConfig *config;
    const ConnectorContext *context;
    bool reached;                       /* A broker has answered. */
    bool down;                          /* Every connection has been lost since the last answer. */
    char cause[512];                    /* What librdkafka last said about a connection. */
    Error failure;                      /* The first one that a callback heard of. */
    rd_kafka_resp_err_t delivery_error; /* Its code, if that was a failed delivery. */
    size_t commits_pending;
    rd_kafka_resp_err_t commit_error; /* Of the latest commit that ended. */
    /* Of a producer: hears of each record, delivered or not. */
    void (*take_report)(Client *client, const rd_kafka_message_t *report);
};

/* `extra` ends in {0}, and overrules the configuration. The client must not move afterwards. */
MUST_USE Status client_open(Client *client, const ClientConfig *config,
                            const ConnectorContext *context, Role role, const Setting *extra,
                            Error *err);
void client_close(Client *client); /* Accepts a zeroed one. */
/* Makes the job poll again whenever `queue` stops being empty. */
void client_wake_on(const Client *client, rd_kafka_queue_t *queue);

/* One attempt at something that may be repeated. */
typedef rd_kafka_resp_err_t (*Request)(Client *client, void *argument, int timeout_ms);
/* Repeats a request until it succeeds, fails for good or runs out of time. `task` completes
 * "cannot ...". */
MUST_USE Status client_ask(Client *client, const char *task, Request request, void *argument,
                           Error *err);
/* Returns once a broker answers. */
MUST_USE Status client_reach(Client *client, Error *err);
/* Serves events for up to `wait_ms`, and raises a failure that has come in. If every connection was
 * lost, waits until a broker answers again. */
MUST_USE Status client_serve(Client *client, int wait_ms, Error *err);

int client_patience_ms(const Client *client);
/* Describes librdkafka's error as "cannot <task>: <detail>". `detail` may be NULL. */
Status client_fail(const char *task, rd_kafka_resp_err_t code, const char *detail, Error *err);
/* Whether a failure was an access rule's doing. */
bool client_was_denied(const Error *err);
