#include "connector/redis/commit.h"

#include "base/hash.h"
#include "connector/redis/slots.h"

#include <inttypes.h>
#include <openssl/sha.h>

#define MARKER_KEY "weir:commits"

/* KEYS are the marker's key, then each command's. ARGV is the header, then for each command its
 * verb, how many words follow its key, and those. It gives nothing, or {key, verb, complaint, how
 * many commands have run}, or {} on a conflict.
 *
 * Redis rolls nothing back, so a first pass looks at what each key holds. For what that cannot
 * foresee, such as an overflow, the marker counts the commands that ran, and the next try goes on
 * from there. The marker is always written, so that a WAIT after the script covers an earlier try.
 */
const char redis_commit_script[] =
    "local writer, number, digest, on_conflict, home = unpack(ARGV, 1, 5)\n"
    "local total, done, away = #KEYS - 1, 0, false\n"
    "local n, d, ran = string.match(redis.call('HGET', KEYS[1], writer) or '', '(%d+) (%x+) "
    "(%d+)')\n"
    "if n == number and d == digest then done = tonumber(ran)\n"
    "elseif n and tonumber(n) >= tonumber(number) then\n"
    "  if on_conflict == 'refuse' then return {} end\n"
    "  if on_conflict == 'leave' then return end\n"
    "  if on_conflict == 'skip' then done = total end\n"
    "end\n"
    "local function failed(reply) return type(reply) == 'table' and reply.err end\n"
    "local function mark()\n"
    "  if away then redis.call('SELECT', home) end\n"
    "  return redis.pcall('HSET', KEYS[1], writer, number .. ' ' .. digest .. ' ' .. done)\n"
    "end\n"
    "local function each(visit)\n"
    "  local at = 6\n"
    "  for i = 1, total do\n"
    "    local verb, last = ARGV[at], at + 1 + ARGV[at + 1]\n"
    "    local complaint\n"
    "    if verb == 'SELECT' then redis.call(verb, ARGV[last]); away = true\n"
    "    elseif i > done then complaint = visit(verb, KEYS[i + 1], at + 2, last, i) end\n"
    "    if complaint then return {KEYS[i + 1], verb, complaint, done} end\n"
    "    at = last + 1\n"
    "  end\n"
    "end\n"
    "local needs = {INCRBY = 'string', DECRBY = 'string', INCRBYFLOAT = 'string',\n"
    "  PFADD = 'string', HSET = 'hash', HSETNX = 'hash', HDEL = 'hash', HINCRBY = 'hash',\n"
    "  HINCRBYFLOAT = 'hash', ZADD = 'zset', ZINCRBY = 'zset', ZREM = 'zset', SADD = 'set',\n"
    "  SREM = 'set', LPUSH = 'list', RPUSH = 'list'}\n"
    "local adds = {INCRBY = 'an integer', DECRBY = 'an integer', HINCRBY = 'an integer',\n"
    "  INCRBYFLOAT = 'a number', HINCRBYFLOAT = 'a number'}\n"
    "local holds, replaced, counted = {}, {}, {}\n"
    "local function check(verb, key, first)\n"
    "  local name, kind = away and {} or key, needs[verb]\n"
    "  if verb == 'SET' or verb == 'DEL' then\n"
    "    holds[name], replaced[name] = verb == 'SET' and 'string' or 'none', true\n"
    "  end\n"
    "  if not kind then return end\n"
    "  local held = holds[name] or redis.call('TYPE', key).ok\n"
    "  if held ~= kind and held ~= 'none' then\n"
    "    return 'WRONGTYPE the key holds a ' .. held .. ', not a ' .. kind\n"
    "  end\n"
    "  holds[name] = kind\n"
    "  if not adds[verb] or replaced[name] then return end\n"
    "  local slot = kind == 'hash' and #key .. ':' .. key .. ARGV[first] or ':' .. key\n"
    "  if counted[slot] then return end\n"
    "  counted[slot] = true\n"
    "  local value\n"
    "  if kind == 'hash' then value = redis.call('HGET', key, ARGV[first])\n"
    "  else value = redis.call('GET', key) end\n"
    "  if value and not (adds[verb] == 'a number' and tonumber(value) or value:find('^-?%d+$')) "
    "then\n"
    "    return 'the value is not ' .. adds[verb]\n"
    "  end\n"
    "end\n"
    "local function apply(verb, key, first, last, i)\n"
    "  local complaint = failed(redis.pcall(verb, key, unpack(ARGV, first, last)))\n"
    "  if not complaint then done = i end\n"
    "  return complaint\n"
    "end\n"
    "local failure = each(check)\n"
    "if failure then return failure end\n"
    "local marked = mark()\n"
    "if failed(marked) then return marked end\n"
    "away = false\n"
    "failure = each(apply)\n"
    "mark()\n"
    "if failure and failure[3]:find('non local key') then\n"
    "  return {err = 'TRYAGAIN the slot is moving'}\n"
    "end\n"
    "return failure\n";

enum { HEADER_WORDS = 5 };

typedef struct {
    const RedisCommit *commit;
    Str script_digest;
    Str header[HEADER_WORDS];
    Arena arena;
    RedisCommands steps;
} Builder;

static Str digest_of_script(Arena *arena) {
    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA1((const unsigned char *)redis_commit_script, strlen(redis_commit_script), digest);
    char *hex = arena_alloc(arena, 2 * sizeof digest);
    for (size_t i = 0; i < 2 * sizeof digest; i++)
        hex[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return (Str){hex, 2 * sizeof digest};
}

/* A SELECT has no key: the marker's stands in, and the database's number goes with the words. */
static bool is_select(const RedisHead *head) {
    return str_equal(head->verb, STR("SELECT"));
}

static void add_step(Builder *builder, Str marker, const RedisHead *heads, size_t count) {
    RedisCommands *out = &builder->steps;
    size_t words = 4 + HEADER_WORDS;
    for (size_t i = 0; i < count; i++) words += 3 + heads[i].rest_count + is_select(&heads[i]);
    redis_begin(out, words);
    redis_add_word(out, STR("EVALSHA"));
    redis_add_word(out, builder->script_digest);
    redis_add_number(out, (int64_t)count + 1);
    redis_add_word(out, marker);
    for (size_t i = 0; i < count; i++)
        redis_add_word(out, is_select(&heads[i]) ? marker : heads[i].key);
    for (size_t i = 0; i < HEADER_WORDS; i++) redis_add_word(out, builder->header[i]);
    for (size_t i = 0; i < count; i++) {
        redis_add_word(out, heads[i].verb);
        redis_add_number(out, (int64_t)heads[i].rest_count + is_select(&heads[i]));
        if (is_select(&heads[i])) redis_add_word(out, heads[i].key);
        buffer_add(&out->bytes, heads[i].rest);
    }
}

static Str marker_of_slot(Arena *arena, uint32_t tag) {
    return str_of(arena_printf(arena, MARKER_KEY ":{%" PRIu32 "}", tag));
}

static void add_step_per_slot(Builder *builder, const RedisHead *heads, size_t count) {
    typedef LIST(RedisHead) HeadList;
    Arena *arena = &builder->arena;
    HeadList *by_slot = ARENA_ARRAY(arena, HeadList, REDIS_SLOTS);
    for (size_t i = 0; i < count; i++) {
        HeadList *list = &by_slot[redis_slot(heads[i].key)];
        LIST_PUSH(arena, list, heads[i]);
    }
    const uint32_t *tags = redis_slot_tags(arena);
    for (size_t slot = 0; slot < REDIS_SLOTS; slot++)
        if (by_slot[slot].count)
            add_step(builder, marker_of_slot(arena, tags[slot]), by_slot[slot].items,
                     by_slot[slot].count);
}

static void build_steps(Builder *builder, const RedisServer *server) {
    static const char *const policies[] = {"refuse", "skip", "apply", "leave"};
    Arena *arena = &builder->arena;
    const RedisCommit *commit = builder->commit;
    const RedisCommands *commands = commit->commands;
    builder->script_digest = digest_of_script(arena);
    const Str header[HEADER_WORDS] = {
        commit->writer,
        str_of(arena_printf(arena, "%" PRId64, commit->number)),
        str_of(arena_printf(arena, "%" PRIx64, hash_bytes(buffer_view(&commands->bytes)))),
        str_of(policies[commit->on_conflict]),
        str_of(arena_printf(arena, "%" PRId64, server->database)),
    };
    memcpy(builder->header, header, sizeof header);
    RedisHead *heads = ARENA_ARRAY(arena, RedisHead, commands->count);
    for (size_t i = 0; i < commands->count; i++) heads[i] = redis_command_head(commands, i);
    if (server->mode == REDIS_CLUSTER) {
        add_step_per_slot(builder, heads, commands->count);
    } else {
        add_step(builder, STR(MARKER_KEY), heads, commands->count);
    }
}

static Status check_outcome(const RedisCommit *commit, const redisReply *outcome, Error *err) {
    if (outcome->type != REDIS_REPLY_ARRAY) return OK;
    if (!outcome->elements) {
        error_describe(err, ERR_IO, NO_SPAN,
                       "Redis has taken this job's rows past checkpoint %" PRId64
                       ", so they would be written twice",
                       commit->number);
        error_hint(err, "run it with the folder that holds its newest checkpoint; or go on all the "
                        "same with --accept-state-loss, or --fresh");
        return ERR_IO;
    }
    error_describe(err, ERR_IO, NO_SPAN, "Redis refused %s on the key '%s': %s",
                   reply_text(reply_at(outcome, 1)).data,
                   str_excerpt(reply_text(reply_at(outcome, 0))).text,
                   str_excerpt(reply_text(reply_at(outcome, 2))).text);
    error_hint(err, "mend or delete the key and run the job again; with checkpoints, it goes on "
                    "where it stopped and writes nothing twice");
    return ERR_IO;
}

static Status run_steps(RedisClient *client, const Builder *builder, Error *err) {
    const redisReply *const *outcomes = NULL;
    TRY(redis_run(client, &builder->steps, &outcomes, err));
    TRY(redis_confirm(client, &builder->steps, err));
    for (size_t i = 0; i < builder->steps.count; i++)
        TRY(check_outcome(builder->commit, outcomes[i], err));
    return OK;
}

Status redis_commit(RedisClient *client, const RedisServer *server, const RedisCommit *commit,
                    Error *err) {
    Builder builder = {.commit = commit};
    build_steps(&builder, server);
    Status status = run_steps(client, &builder, err);
    err->has_row = false;
    redis_commands_free(&builder.steps);
    arena_free(&builder.arena);
    return status;
}

static Str followed_field(Arena *arena, Str writer) {
    return str_of(arena_printf(arena, "%.*s:followed", (int)writer.size, writer.data));
}

Status redis_writer_has_passed(RedisClient *client, const RedisServer *server, Str writer,
                               int64_t number, bool *out, Error *err) {
    Arena arena = {0};
    RedisCommands reads = {0};
    redis_add_command(&reads,
                      REDIS_WORDS(STR("HGET"), STR(MARKER_KEY), followed_field(&arena, writer)));
    if (server->mode == REDIS_CLUSTER) {
        const uint32_t *tags = redis_slot_tags(&arena);
        for (size_t slot = 0; slot < REDIS_SLOTS; slot++)
            redis_add_command(&reads,
                              REDIS_WORDS(STR("HGET"), marker_of_slot(&arena, tags[slot]), writer));
    } else {
        redis_add_command(&reads, REDIS_WORDS(STR("HGET"), STR(MARKER_KEY), writer));
    }
    const redisReply *const *replies = NULL;
    Status status = redis_run(client, &reads, &replies, err);
    *out = status == OK && replies[0]->type != REDIS_REPLY_NIL;
    for (size_t i = 1; status == OK && i < reads.count; i++)
        *out |= replies[i]->str && strtoll(replies[i]->str, NULL, 10) > number;
    redis_commands_free(&reads);
    arena_free(&arena);
    return status;
}

Status redis_writer_follow(RedisClient *client, Str writer, Error *err) {
    Arena arena = {0};
    RedisCommands note = {0};
    redis_add_command(
        &note, REDIS_WORDS(STR("HSET"), STR(MARKER_KEY), followed_field(&arena, writer), STR("1")));
    const redisReply *const *replies = NULL;
    Status status = redis_run(client, &note, &replies, err);
    if (status == OK) status = redis_confirm(client, &note, err);
    redis_commands_free(&note);
    arena_free(&arena);
    return status;
}
