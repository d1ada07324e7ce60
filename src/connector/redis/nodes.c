#include "connector/redis/nodes.h"

#include "connector/redis/sentinel.h"
#include "connector/redis/slots.h"

#include <inttypes.h>

static RedisNode *node_at(RedisNodes *nodes, RedisAddress address) {
    for (size_t i = 0; i < nodes->all.count; i++) {
        RedisNode *node = nodes->all.items[i];
        if (node->address.port == address.port && strcmp(node->address.host, address.host) == 0)
            return node;
    }
    RedisNode *node = ARENA_NEW(&nodes->arena, RedisNode);
    node->address = (RedisAddress){arena_cstr(&nodes->arena, str_of(address.host)), address.port};
    LIST_PUSH(&nodes->arena, &nodes->all, node);
    return node;
}

/* A Cluster's node leaves the host out where it is its own. */
static RedisNode *node_named_by(RedisNodes *nodes, const RedisNode *from, RedisAddress address) {
    if (!*address.host) address.host = from->address.host;
    return node_at(nodes, address);
}

void redis_node_drop(RedisNodes *nodes, RedisNode *node) {
    redis_disconnect(&node->connection);
    nodes->lost_writes |= node->unconfirmed;
    node->unconfirmed = false;
    nodes->stale = true;
}

void redis_nodes_free(RedisNodes *nodes) {
    for (size_t i = 0; i < nodes->all.count; i++)
        redis_disconnect(&nodes->all.items[i]->connection);
    arena_free(&nodes->arena);
    arena_free(&nodes->scratch);
}

/* Asks for what the node must not refuse. */
static Status demand(RedisNodes *nodes, RedisNode *node, const Str *words, size_t count,
                     const redisReply **out, Error *err) {
    TRY(redis_ask(&node->connection, words, count, &nodes->scratch, out, err));
    return redis_check(&node->connection, *out, words[0].data, err);
}

static Str number_word(RedisNodes *nodes, int64_t number) {
    return str_of(arena_printf(&nodes->scratch, "%" PRId64, number));
}

/* Fails unless the node is a master. One that will not say is taken for a master on its own. */
static Status count_replicas(RedisNodes *nodes, RedisNode *node, int64_t *out, Error *err) {
    const redisReply *role;
    TRY(redis_ask(&node->connection, REDIS_WORDS(STR("ROLE")), &nodes->scratch, &role, err));
    *out = (int64_t)reply_at(role, 2)->elements;
    if (redis_check(&node->connection, role, "ROLE", err) == ERR_TRANSIENT) return ERR_TRANSIENT;
    if (role->type == REDIS_REPLY_ERROR) {
        if (!nodes->warned_of_role)
            report_warning(nodes->reporter, "%s; so weir cannot wait for replicas, if it has any",
                           err->message);
        nodes->warned_of_role = true;
        return OK;
    }
    Str name = reply_text(reply_at(role, 0));
    if (str_equal(name, STR("master"))) return OK;
    return error_set(err, ERR_TRANSIENT, NO_SPAN, "Redis at %s:%d is a %s, and takes no writes",
                     node->address.host, node->address.port,
                     str_equal(name, STR("sentinel")) ? "Sentinel" : "replica");
}

static Status set_up(RedisNodes *nodes, RedisNode *node, Error *err) {
    const RedisServer *server = nodes->server;
    TRY(redis_connect(&node->connection, server, node->address, &server->login, err));
    const redisReply *reply;
    if (server->database)
        TRY(demand(nodes, node, REDIS_WORDS(STR("SELECT"), number_word(nodes, server->database)),
                   &reply, err));
    if (nodes->script)
        TRY(demand(nodes, node, REDIS_WORDS(STR("SCRIPT"), STR("LOAD"), str_of(nodes->script)),
                   &reply, err));
    int64_t replicas;
    bool must_be_master = nodes->for_writing && server->mode != REDIS_CLUSTER;
    return must_be_master ? count_replicas(nodes, node, &replicas, err) : OK;
}

Status redis_node_connect(RedisNodes *nodes, RedisNode *node, Error *err) {
    if (node->connection.context) return OK;
    arena_reset(&nodes->scratch);
    Status status = set_up(nodes, node, err);
    if (status != OK) redis_node_drop(nodes, node);
    return status;
}

static void set_owner(RedisNodes *nodes, int64_t first, int64_t last, RedisNode *owner) {
    if (!nodes->owners) nodes->owners = ARENA_ARRAY(&nodes->arena, RedisNode *, REDIS_SLOTS);
    for (int64_t slot = MAX(first, 0); slot <= MIN(last, REDIS_SLOTS - 1); slot++)
        nodes->owners[slot] = owner;
}

static Status load_slots(RedisNodes *nodes, RedisNode *node, Error *err) {
    TRY(redis_node_connect(nodes, node, err));
    const redisReply *ranges;
    TRY(demand(nodes, node, REDIS_WORDS(STR("CLUSTER"), STR("SLOTS")), &ranges, err));
    nodes->home = node;
    for (size_t i = 0; i < ranges->elements; i++) {
        const redisReply *range = reply_at(ranges, i), *master = reply_at(range, 2);
        RedisAddress address = {reply_text(reply_at(master, 0)).data,
                                (int)reply_at(master, 1)->integer};
        set_owner(nodes, reply_at(range, 0)->integer, reply_at(range, 1)->integer,
                  node_named_by(nodes, node, address));
    }
    return OK;
}

/* The nodes that are connected are asked first, since they are the likeliest to answer. */
static Status load_slots_from_any(RedisNodes *nodes, Error *err) {
    Status status = OK;
    for (int connected = 1; connected >= 0; connected--)
        for (size_t i = 0; i < nodes->all.count; i++) {
            RedisNode *node = nodes->all.items[i];
            if ((node->connection.context != NULL) != connected) continue;
            status = load_slots(nodes, node, err);
            if (status == OK) return OK;
            redis_node_drop(nodes, node);
        }
    return status;
}

static Status find_home(RedisNodes *nodes, Error *err) {
    const RedisServer *server = nodes->server;
    if (server->mode == REDIS_SENTINEL) {
        RedisAddress address;
        TRY(redis_find_master(server, &nodes->scratch, &address, err));
        RedisNode *master = node_at(nodes, address);
        if (nodes->home && nodes->home != master) redis_node_drop(nodes, nodes->home);
        nodes->home = master;
        return OK;
    }
    for (size_t i = 0; i < server->addresses.count; i++)
        nodes->home = node_at(nodes, server->addresses.items[i]);
    return server->mode == REDIS_CLUSTER || nodes->owners ? load_slots_from_any(nodes, err) : OK;
}

Status redis_nodes_refresh(RedisNodes *nodes, Error *err) {
    if (nodes->home && !nodes->stale) return OK;
    arena_reset(&nodes->scratch);
    TRY(find_home(nodes, err));
    nodes->stale = false;
    return OK;
}

RedisNode *redis_nodes_follow(RedisNodes *nodes, const RedisNode *from, const redisReply *reply) {
    bool moved = reply_is(reply, "MOVED");
    if (!moved && !reply_is(reply, "ASK")) return NULL;
    Str rest = reply_text(reply), code, slot_text;
    int64_t slot;
    RedisAddress address;
    arena_reset(&nodes->scratch);
    if (!str_split(&rest, ' ', &code) || !str_split(&rest, ' ', &slot_text) || !rest.size ||
        int_parse(slot_text, &slot) != PARSE_OK ||
        !redis_address_parse(&nodes->scratch, rest, 0, &address))
        return NULL;
    RedisNode *node = node_named_by(nodes, from, address);
    if (moved) set_owner(nodes, slot, slot, node);
    return node;
}

static Status await_replicas(RedisNodes *nodes, RedisNode *node, Error *err) {
    int64_t replicas = 0;
    const redisReply *reached = NULL;
    Status status = count_replicas(nodes, node, &replicas, err);
    if (status == OK && replicas)
        status = demand(nodes, node,
                        REDIS_WORDS(STR("WAIT"), number_word(nodes, replicas),
                                    number_word(nodes, nodes->server->timeout_ms / 2)),
                        &reached, err);
    if (status == ERR_TRANSIENT) {
        redis_node_drop(nodes, node);
        return OK;
    }
    if (status != OK || !reached || reached->integer >= replicas) return status;
    return error_set(err, ERR_TRANSIENT, NO_SPAN,
                     "only %lld of the %" PRId64 " replicas of Redis at %s:%d have its writes",
                     reached->integer, replicas, node->address.host, node->address.port);
}

Status redis_nodes_confirm(RedisNodes *nodes, Error *err) {
    arena_reset(&nodes->scratch);
    for (size_t i = 0; i < nodes->all.count; i++)
        if (nodes->all.items[i]->unconfirmed) TRY(await_replicas(nodes, nodes->all.items[i], err));
    /* A replica that was promoted is no longer among those waited for; only the Sentinels know. */
    if (nodes->server->mode == REDIS_SENTINEL && nodes->home->unconfirmed)
        TRY(find_home(nodes, err));
    for (size_t i = 0; i < nodes->all.count; i++) nodes->all.items[i]->unconfirmed = false;
    return OK;
}
