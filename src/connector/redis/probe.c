#include "connector/redis/probe.h"

#include "connector/redis/config.h"
#include "connector/redis/nodes.h"
#include "connector/redis/slots.h"

/* A server that wants a password says so only when it is asked something. */
static Status greet(RedisNodes *nodes, RedisNode *node, Error *err) {
    const redisReply *reply;
    TRY(redis_node_connect(nodes, node, err));
    TRY(redis_ask(&node->connection, REDIS_WORDS(STR("PING")), &nodes->scratch, &reply, err));
    return reply_is(reply, "NOPERM") ? OK : redis_check(&node->connection, reply, "PING", err);
}

static Status greet_all(RedisNodes *nodes, Error *err) {
    TRY(redis_nodes_refresh(nodes, err));
    TRY(greet(nodes, nodes->home, err));
    for (size_t slot = 0; nodes->owners && slot < REDIS_SLOTS; slot++)
        if (nodes->owners[slot]) TRY(redis_node_connect(nodes, nodes->owners[slot], err));
    return OK;
}

Status redis_probe(const void *any_config, const TableSpec *table, const ConnectorContext *context,
                   Error *err) {
    const RedisConfig *config = any_config;
    RedisNodes nodes = {
        .server = &config->server, .reporter = context->reporter, .for_writing = table->is_sink};
    Status status = greet_all(&nodes, err);
    redis_nodes_free(&nodes);
    err->span = config->server.span;
    return status;
}
