/* sink.c: a Redis table as a sink.
 *
 * At least once, commands go out as rows come, one round in flight while the next is written, and
 * are kept until they are confirmed. Exactly once, they wait in the checkpoint until it is
 * complete. A job's exactly-once sinks on one server and database share the first one's atomic
 * step.
 */
#include "connector/redis/sink.h"

#include "connector/redis/commit.h"
#include "connector/redis/redis.h"
#include "connector/redis/writer.h"
#include "connector/sink.h"

enum {
    SAVED_VERSION = 1,
    ROUND_BYTES = 128 << 10,
    UNCONFIRMED_BYTES = 8 << 20,
    HELD_REMOVAL_BYTES = 32 << 20,
    /* Redis serves nobody else during a step, so a checkpoint is asked for past either of these. */
    STEP_COMMANDS = 50000,
    STEP_BYTES = 8 << 20,
    /* A step outgrows those if an operator gives many rows at once. Redis takes 1 GB at most. */
    LARGEST_STEP_BYTES = 512 << 20,
    LEAST_COMMANDS_PER_MS = 20,
};

typedef struct RedisSink RedisSink;
struct RedisSink {
    Sink base;
    const RedisConfig *config;
    const ConnectorContext *context;
    RedisClient *client;
    Arena scratch;
    Removals removals;
    RedisCommands commands; /* Since the last confirmation, or the last barrier. */
    size_t sent;            /* How many of them. */

    RedisSink *leader; /* Whose step takes its commands. NULL unless exactly once. */
    size_t position;   /* Among the job's sinks. */
    int64_t database;  /* Where the next command of the step runs. */
    RedisCommands prepared;
};

static void release_removals(RedisSink *sink, RedisCommands *out) {
    removals_release(&sink->removals, sink->config->verb->remove, out);
}

static Status send_round(RedisSink *sink, Error *err) {
    size_t first = sink->sent;
    sink->sent = sink->commands.count;
    return redis_send(sink->client, &sink->commands, first, err);
}

static Status deliver(RedisSink *sink, Error *err) {
    TRY(send_round(sink, err));
    TRY(redis_receive(sink->client, err));
    if (sink->sent) TRY(redis_confirm(sink->client, &sink->commands, err));
    redis_commands_clear(&sink->commands);
    sink->sent = 0;
    return OK;
}

static Status pipe_write(Sink *base, const Batch *in, Error *err) {
    RedisSink *sink = (RedisSink *)base;
    RedisCommands *commands = &sink->commands;
    arena_reset(&sink->scratch);
    TRY(redis_write_rows(sink->config, in, &sink->scratch, &sink->removals, commands, err));
    if (sink->removals.bytes >= HELD_REMOVAL_BYTES) release_removals(sink, commands);
    if (commands->bytes.size >= UNCONFIRMED_BYTES) return deliver(sink, err);
    if (sink->sent == commands->count) return OK;
    size_t sent_bytes =
        (size_t)(redis_command_at(commands, sink->sent).data - commands->bytes.data);
    return commands->bytes.size - sent_bytes >= ROUND_BYTES ? send_round(sink, err) : OK;
}

/* No row is on its way through the job now, so no update is half done. */
static Status pipe_idle(Sink *base, Error *err) {
    RedisSink *sink = (RedisSink *)base;
    release_removals(sink, &sink->commands);
    return sink->commands.bytes.size >= UNCONFIRMED_BYTES ? deliver(sink, err)
                                                          : send_round(sink, err);
}

static Status pipe_prepare(Sink *base, const Barrier *barrier, Buffer *saved, Error *err) {
    (void)barrier;
    (void)saved;
    RedisSink *sink = (RedisSink *)base;
    release_removals(sink, &sink->commands);
    return deliver(sink, err);
}

static Status stage_write(Sink *base, const Batch *in, Error *err) {
    RedisSink *sink = (RedisSink *)base;
    RedisCommands *step = &sink->leader->commands;
    arena_reset(&sink->scratch);
    TRY(redis_write_rows(sink->config, in, &sink->scratch, &sink->removals, step, err));
    release_removals(sink, step);
    sink->leader->base.wants_barrier =
        step->count >= STEP_COMMANDS || step->bytes.size >= STEP_BYTES;
    if (step->bytes.size <= LARGEST_STEP_BYTES) return OK;
    error_describe(err, ERR_DATA, sink->config->server.span,
                   "`%s` got more than 512 MB of commands at once, too many for one atomic step",
                   sink->config->table);
    error_hint(err, "set 'sink.delivery-guarantee' = 'at-least-once', or write totals with 'set'");
    return ERR_DATA;
}

static Str writer_name(RedisSink *sink, const Barrier *barrier) {
    arena_reset(&sink->scratch);
    return str_of(arena_printf(&sink->scratch, "%s:%zu", barrier->run_id, sink->position));
}

static Status stage_prepare(Sink *base, const Barrier *barrier, Buffer *saved, Error *err) {
    (void)err;
    RedisSink *sink = (RedisSink *)base;
    RedisCommands spare = sink->prepared;
    sink->prepared = sink->commands;
    sink->commands = spare;
    redis_commands_clear(&sink->commands);
    sink->database = sink->config->server.database;
    base->wants_barrier = false;
    buffer_put_int(saved, SAVED_VERSION);
    buffer_put_str(saved, writer_name(sink, barrier));
    buffer_put_str(saved, buffer_view(&sink->prepared.bytes));
    return OK;
}

/* On a client of its own, which waits for as long as so many commands may take. */
static Status commit_patiently(const RedisSink *sink, const RedisCommit *commit, Error *err) {
    RedisServer server = sink->config->server;
    server.timeout_ms += (int64_t)commit->commands->count / LEAST_COMMANDS_PER_MS;
    RedisClient *client = NULL;
    TRY(redis_client_open(&server, sink->context, (RedisUse){true, redis_commit_script}, &client,
                          err));
    Status status = redis_commit(client, &server, commit, err);
    redis_client_close(client);
    return status;
}

static Status stage_commit(Sink *base, const Barrier *barrier, Error *err) {
    RedisSink *sink = (RedisSink *)base;
    if (!sink->prepared.count) return OK;
    RedisCommit commit = {writer_name(sink, barrier), barrier->number, &sink->prepared,
                          sink->context->accept_state_loss ? CONFLICT_APPLY : CONFLICT_REFUSE};
    if (sink->prepared.count > (size_t)2 * STEP_COMMANDS)
        return commit_patiently(sink, &commit, err);
    return redis_commit(sink->client, &sink->config->server, &commit, err);
}

/* Reads what stage_prepare wrote. The commands become `prepared`. */
static Status read_saved(RedisSink *sink, Str saved, Str *writer, Error *err) {
    Reader reader = {saved, false};
    int64_t version = reader_int(&reader);
    *writer = reader_str(&reader);
    redis_commands_clear(&sink->prepared);
    if (version == SAVED_VERSION && redis_commands_load(&sink->prepared, reader_str(&reader)) &&
        !reader.damaged)
        return OK;
    return error_set(err, ERR_DATA, NO_SPAN,
                     "the checkpoint's commands for `%s` are damaged, or in a newer format",
                     sink->config->table);
}

static Status stage_follow(Sink *base, const Barrier *savepoint, Str saved, Error *err) {
    if (!saved.size) return OK;
    RedisSink *sink = (RedisSink *)base;
    const RedisServer *server = &sink->config->server;
    Str writer;
    TRY(read_saved(sink, saved, &writer, err));
    bool passed = false;
    if (!sink->context->accept_state_loss && !sink->context->fresh)
        TRY(redis_writer_has_passed(sink->client, server, writer, savepoint->number, &passed, err));
    if (!passed) return redis_writer_follow(sink->client, writer, err);
    error_describe(err, ERR_IO, server->span,
                   "the job has gone on writing to `%s` since this savepoint, so rows would be "
                   "written twice",
                   sink->config->table);
    error_hint(err, "resume from its newest checkpoint; or put the keys back as they were at the "
                    "savepoint, and go on with --accept-state-loss");
    return ERR_IO;
}

/* Any sink does this, since the table may have stopped being exactly-once. */
static Status commit_saved(RedisSink *sink, const Barrier *from, Str saved, OnConflict on_conflict,
                           Error *err) {
    if (!saved.size) return OK;
    Str writer;
    TRY(read_saved(sink, saved, &writer, err));
    RedisCommit commit = {writer, from->number, &sink->prepared, on_conflict};
    return commit_patiently(sink, &commit, err);
}

/* Whether a later commit is an obstacle was for `follow` to say. */
static Status adopt(Sink *base, const Barrier *from, Str saved, Error *err) {
    return commit_saved((RedisSink *)base, from, saved, CONFLICT_LEAVE, err);
}

static Status start(Sink *base, const Barrier *from, Str saved, Error *err) {
    RedisSink *sink = (RedisSink *)base;
    return commit_saved(sink, from, saved,
                        sink->context->accept_state_loss ? CONFLICT_SKIP : CONFLICT_REFUSE, err);
}

static void close_sink(Sink *base) {
    RedisSink *sink = (RedisSink *)base;
    redis_client_close(sink->client);
    removals_free(&sink->removals);
    redis_commands_free(&sink->commands);
    redis_commands_free(&sink->prepared);
    arena_free(&sink->scratch);
    free(sink);
}

static RedisSink *leader_on_server(Sink *base, const RedisClient *client) {
    if (base->connector != &redis_connector) return NULL;
    RedisSink *sink = (RedisSink *)base;
    return sink->leader == sink && redis_client_shares_server(sink->client, client) ? sink : NULL;
}

static bool precedes_a_step(const RedisSink *sink) {
    for (size_t i = sink->position + 1; i < sink->context->sinks->count; i++)
        if (sink->context->sinks->items[i]->commit == stage_commit) return true;
    return false;
}

RedisCommands *redis_sink_step(Sink *sink, const RedisClient *client, int64_t database) {
    RedisSink *leader = leader_on_server(sink, client);
    if (!leader || precedes_a_step(leader)) return NULL;
    if (leader->database != database) {
        redis_begin(&leader->commands, 2);
        redis_add_word(&leader->commands, STR("SELECT"));
        redis_add_number(&leader->commands, database);
        leader->database = database;
    }
    return &leader->commands;
}

static void join_step(RedisSink *sink) {
    sink->base.write = stage_write;
    sink->base.follow = stage_follow;
    sink->position = sink->context->sinks->count;
    sink->database = sink->config->server.database;
    for (size_t i = 0; i < sink->position; i++) {
        sink->leader = leader_on_server(sink->context->sinks->items[i], sink->client);
        if (sink->leader && sink->leader->database == sink->database) return;
    }
    sink->leader = sink;
    sink->base.prepare = stage_prepare;
    sink->base.commit = stage_commit;
    sink->base.carries_positions = true;
}

static void warn_of_unused_columns(const RedisConfig *config, const Reporter *reporter) {
    if (config->columns_used == config->row->field_count) return;
    report_warning(reporter, "table %s: '%s' takes %s, so nothing from column `%s` on is written",
                   config->table, config->verb->name, config->verb->columns,
                   config->row->fields[config->columns_used].name);
}

Status redis_open_sink(const void *config, const ConnectorContext *context, Sink **out,
                       Error *err) {
    const RedisConfig *table = config;
    bool exactly_once = table->delivery == DELIVERY_EXACTLY_ONCE;
    RedisClient *client = NULL;
    TRY(redis_client_open(&table->server, context,
                          (RedisUse){true, exactly_once ? redis_commit_script : NULL}, &client,
                          err));
    warn_of_unused_columns(table, context->reporter);
    RedisSink *sink = NEW(RedisSink);
    *sink = (RedisSink){.base = {.adopt = adopt, .start = start, .close = close_sink},
                        .config = table,
                        .context = context,
                        .client = client};
    if (exactly_once) {
        join_step(sink);
    } else {
        sink->base.write = pipe_write;
        sink->base.idle = pipe_idle;
        sink->base.prepare = pipe_prepare;
    }
    *out = &sink->base;
    return OK;
}
