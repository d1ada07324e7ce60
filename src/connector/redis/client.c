#include "connector/redis/client.h"

#include "base/clock.h"
#include "base/hash.h"
#include "connector/redis/nodes.h"
#include "connector/redis/slots.h"

#include <poll.h>

enum {
    ROUND_COMMANDS = 4096,
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 500,
    KEY_FILTER_BITS = 1 << 16
};

/* A command that has yet to succeed. */
typedef struct {
    size_t index;
    RedisNode *node; /* Where it went, or is to go. NULL leaves that to its key. */
    bool asking;     /* Its key is on its way to that node. */
} Errand;

struct RedisClient {
    RedisNodes nodes;
    const ConnectorContext *context;
    Arena arena; /* Of the replies. */
    const RedisCommands *list;
    Errand *errands; /* In the order of the list. */
    size_t errand_count, errand_capacity;
    const redisReply **replies; /* By index; NULL if nobody reads them. */
    Error fault;                /* The last thing that held an errand up. */
    Tally warnings;
};

typedef struct {
    int64_t tries, since_ms;
} Patience;

/* After a fault: pauses, and yields OK if it is worth trying again. */
static Status bear(RedisClient *client, Patience *patience, Error *err) {
    const Error *fault = &client->fault;
    const RedisServer *server = client->nodes.server;
    int64_t now_ms = clock_steady_ms();
    if (!patience->tries) patience->since_ms = now_ms;
    bool unset = server->retries == REDIS_RETRIES_UNSET;
    bool lasting = patience->tries >= MAX(server->retries, 1) &&
                   now_ms - patience->since_ms >= server->timeout_ms;
    bool waits = unset && !client->context->keeps_checkpoints && !job_is_stopping(client->context);
    if (fault->status != ERR_TRANSIENT || (lasting && !waits)) {
        *err = *fault;
        return err->status;
    }
    if (lasting && tally_add(&client->warnings))
        report_diagnosis(client->context->reporter, DIAGNOSIS_SERVER, "Redis", "%s; trying again",
                         fault->message);
    if (patience->tries)
        poll(NULL, 0, MIN(FIRST_PAUSE_MS << MIN(patience->tries - 1, 8), LONGEST_PAUSE_MS));
    patience->tries++;
    return OK;
}

static Str key_of(const RedisClient *client, const Errand *errand) {
    return redis_command_head(client->list, errand->index).key;
}

static void route(RedisClient *client, Errand *errand) {
    RedisNode **owners = client->nodes.owners;
    if (!errand->node && owners) errand->node = owners[redis_slot(key_of(client, errand))];
    if (!errand->node) errand->node = client->nodes.home;
}

/* Commands that lie side by side and go to one node are queued in one piece, since Redis has
 * nothing to do until the round is out. */
typedef struct {
    RedisNode *node;
    Str bytes;
} Piece;

static void queue_piece(const Piece *piece) {
    if (piece->node) redis_queue(&piece->node->connection, piece->bytes);
}

static void add_to_piece(Piece *piece, RedisNode *node, Str bytes) {
    if (node == piece->node && bytes.data == piece->bytes.data + piece->bytes.size) {
        piece->bytes.size += bytes.size;
        return;
    }
    queue_piece(piece);
    *piece = (Piece){node, bytes};
}

/* Errands that cannot be sent are left without a node, or with one that is not connected. */
static void dispatch(RedisClient *client, size_t first) {
    RedisNodes *nodes = &client->nodes;
    bool sending = redis_nodes_refresh(nodes, &client->fault) == OK;
    Piece piece = {0};
    for (size_t i = first; i < client->errand_count; i++) {
        Errand *errand = &client->errands[i];
        if (sending) route(client, errand);
        if (sending && UNLIKELY(!errand->node->connection.context))
            sending = redis_node_connect(nodes, errand->node, &client->fault) == OK;
        if (!sending) {
            *errand = (Errand){.index = errand->index};
            continue;
        }
        if (errand->asking) add_to_piece(&piece, errand->node, STR("*1\r\n$6\r\nASKING\r\n"));
        add_to_piece(&piece, errand->node, redis_command_at(client->list, errand->index));
    }
    queue_piece(&piece);
    for (size_t i = 0; i < nodes->all.count; i++) {
        RedisNode *node = nodes->all.items[i];
        if (node->connection.context && redis_flush(&node->connection, &client->fault) != OK)
            redis_node_drop(nodes, node);
    }
}

/* Takes in an error reply, and says where the errand goes next. */
static COLD Status redirect(RedisClient *client, Errand *errand, const redisReply *reply,
                            Error *err) {
    RedisNode *from = errand->node;
    errand->node = redis_nodes_follow(&client->nodes, from, reply);
    errand->asking = errand->node && reply_is(reply, "ASK");
    RedisHead head = redis_command_head(client->list, errand->index);
    const char *asked = arena_printf(&client->arena, "%.*s on the key '%s'", STR_ARGS(head.verb),
                                     str_excerpt(head.key).text);
    if (redis_check(&from->connection, reply, asked, &client->fault) == ERR_TRANSIENT) {
        if (reply_is(reply, "READONLY") || reply_is(reply, "NOSCRIPT"))
            redis_node_drop(&client->nodes, from);
        client->nodes.stale |= reply_is(reply, "CLUSTERDOWN");
    } else if (errand->node) {
        client->fault.status = ERR_TRANSIENT;
    } else {
        *err = client->fault;
        if (client->replies) error_at_row(err, errand->index);
        if (reply_is(reply, "WRONGTYPE"))
            error_hint(err, "the key holds another kind of value: delete it, or use other keys");
        if (reply_is(reply, "CROSSSLOT")) error_hint(err, "set 'redis-mode' = 'cluster'");
        return ERR_IO;
    }
    return OK;
}

/* NULL if the errand was not sent, or its connection has failed. */
static const redisReply *reply_to(RedisClient *client, const Errand *errand) {
    RedisNode *node = errand->node;
    const redisReply *reply = NULL;
    if (!node || !node->connection.context) return NULL;
    for (int i = 0; i <= errand->asking; i++) {
        if (redis_read(&node->connection, &client->arena, &reply, &client->fault) == OK) continue;
        redis_node_drop(&client->nodes, node);
        return NULL;
    }
    return reply;
}

/* The errands that go again, which are moved to the front of the client's. */
typedef struct {
    size_t count;
    uint64_t *key_filter;
} Repeats;

static void repeat(RedisClient *client, Repeats *repeats, Errand errand) {
    if (!repeats->count) repeats->key_filter = bitmap_make(&client->arena, KEY_FILTER_BITS, false);
    bitmap_set(repeats->key_filter, hash_bytes(key_of(client, &errand)) % KEY_FILTER_BITS);
    client->errands[repeats->count++] = errand;
}

static bool repeats_key(const RedisClient *client, const Repeats *repeats, Str key) {
    if (!bitmap_get(repeats->key_filter, hash_bytes(key) % KEY_FILTER_BITS)) return false;
    for (size_t i = repeats->count; i-- > 0;)
        if (str_equal(key_of(client, &client->errands[i]), key)) return true;
    return false;
}

/* Reads the replies to the first `count` errands, or to all once one of them has to go again. */
static Status collect(RedisClient *client, size_t count, Repeats *repeats, Error *err) {
    size_t i = 0;
    for (; i < (repeats->count ? client->errand_count : count); i++) {
        Errand errand = client->errands[i];
        const redisReply *reply = reply_to(client, &errand);
        if (UNLIKELY(!reply)) {
            repeat(client, repeats, (Errand){.index = errand.index});
        } else if (UNLIKELY(reply->type == REDIS_REPLY_ERROR)) {
            TRY(redirect(client, &errand, reply, err));
            repeat(client, repeats, errand);
        } else {
            errand.node->unconfirmed = client->nodes.for_writing;
            if (client->replies) client->replies[errand.index] = reply;
            /* It has overtaken an earlier command on its key, which must not have the last word. */
            if (UNLIKELY(repeats->count) && repeats_key(client, repeats, key_of(client, &errand)))
                repeat(client, repeats, errand);
        }
    }
    size_t unread = client->errand_count - i;
    if (unread) memmove(client->errands, client->errands + i, unread * sizeof(Errand));
    client->errand_count = repeats->count + unread;
    return OK;
}

static Status end_waiting(const RedisClient *client, const Patience *patience) {
    if (patience->tries) report_withdraw(client->context->reporter, DIAGNOSIS_SERVER, "Redis");
    return OK;
}

static Status see_through(RedisClient *client, size_t count, Error *err) {
    for (Patience patience = {0};; count = client->errand_count) {
        Repeats repeats = {0};
        TRY(collect(client, count, &repeats, err));
        if (!repeats.count) return end_waiting(client, &patience);
        TRY(bear(client, &patience, err));
        dispatch(client, 0);
    }
}

Status redis_receive(RedisClient *client, Error *err) {
    return see_through(client, client->errand_count, err);
}

/* The new round goes out before the last one's replies are read, so Redis always has work. */
static Status send_round(RedisClient *client, const RedisCommands *list, size_t first, size_t count,
                         Error *err) {
    /* A connection must not be made anew while replies from the old one are awaited. */
    if (client->nodes.stale) TRY(redis_receive(client, err));
    size_t earlier = client->errand_count;
    client->list = list;
    client->errand_count += count;
    if (client->errand_count > client->errand_capacity) {
        client->errand_capacity = 2 * client->errand_count;
        client->errands = memory_resize(client->errands, client->errand_capacity * sizeof(Errand));
    }
    for (size_t i = 0; i < count; i++) client->errands[earlier + i] = (Errand){.index = first + i};
    dispatch(client, earlier);
    return see_through(client, earlier, err);
}

Status redis_send(RedisClient *client, const RedisCommands *list, size_t first, Error *err) {
    arena_reset(&client->arena);
    client->replies = NULL;
    return send_round(client, list, first, list->count - first, err);
}

static Status run_rounds(RedisClient *client, const RedisCommands *list, Error *err) {
    for (size_t first = 0; first < list->count; first += ROUND_COMMANDS)
        TRY(send_round(client, list, first, MIN(list->count - first, ROUND_COMMANDS), err));
    return redis_receive(client, err);
}

Status redis_run(RedisClient *client, const RedisCommands *list, const redisReply *const **replies,
                 Error *err) {
    arena_reset(&client->arena);
    *replies = client->replies = ARENA_ARRAY(&client->arena, const redisReply *, list->count);
    return run_rounds(client, list, err);
}

Status redis_confirm(RedisClient *client, const RedisCommands *list, Error *err) {
    RedisNodes *nodes = &client->nodes;
    for (Patience patience = {0};;) {
        if (redis_nodes_confirm(nodes, &client->fault) != OK) {
            TRY(bear(client, &patience, err));
            continue;
        }
        if (!nodes->lost_writes) return end_waiting(client, &patience);
        nodes->lost_writes = false;
        error_describe(&client->fault, ERR_TRANSIENT, NO_SPAN,
                       "Redis went away before its writes were confirmed");
        TRY(bear(client, &patience, err));
        TRY(run_rounds(client, list, err));
    }
}

Status redis_client_open(const RedisServer *server, const ConnectorContext *context, RedisUse use,
                         RedisClient **out, Error *err) {
    RedisClient *client = NEW(RedisClient);
    client->context = context;
    client->nodes = (RedisNodes){.server = server,
                                 .reporter = context->reporter,
                                 .for_writing = use.writes,
                                 .script = use.script};
    Status status = redis_nodes_refresh(&client->nodes, err);
    if (status == OK) status = redis_node_connect(&client->nodes, client->nodes.home, err);
    if (status != OK) {
        err->span = server->span;
        redis_client_close(client);
        return status;
    }
    *out = client;
    return OK;
}

void redis_client_close(RedisClient *client) {
    if (!client) return;
    redis_nodes_free(&client->nodes);
    arena_free(&client->arena);
    free(client->errands);
    free(client);
}

static Str user_of(const RedisClient *client) {
    const char *name = client->nodes.server->login.username;
    return name ? str_of(name) : STR("default");
}

bool redis_client_shares_server(const RedisClient *a, const RedisClient *b) {
    return !a->nodes.owners && !b->nodes.owners && str_equal(user_of(a), user_of(b)) &&
           redis_same_peer(&a->nodes.home->connection, &b->nodes.home->connection);
}
