#include "connector/kafka/redis_offsets.h"

#include "connector/redis/sink.h"

struct RedisOffsets {
    const RedisOffsetsSpec *spec;
    const Reporter *reporter;
    RedisClient *client;
    Arena scratch;
    RedisCommands commands;
};

static bool mentions(const char *text, const char *in_angles, const char *in_braces) {
    return strstr(text, in_angles) || strstr(text, in_braces);
}

Status redis_offsets_configure(Arena *arena, const Properties *options, const char *group,
                               bool single_topic, RedisOffsetsSpec *spec, Error *err) {
    spec->group = group;
    spec->server.retries = REDIS_RETRIES_UNSET;
    spec->server.login.option = "offsets.redis.password";
    spec->server.sentinel_login.option = "offsets.redis.sentinels.password";
    TRY(redis_server_parse_url(arena, properties_find(options, "offsets.redis.url"), &spec->server,
                               err));
    Span span = properties_span(options, "offsets.redis.key");
    if (!group && mentions(spec->key_template, "<group>", "{group}")) {
        error_describe(err, ERR_SQL, spec->server.span,
                       "the Redis key '%s' needs 'properties.group.id'", spec->key_template);
        error_hint(err, "name a group, or set an 'offsets.redis.key' without one");
        return ERR_SQL;
    }
    if (!single_topic && !mentions(spec->key_template, "<topic>", "{topic}"))
        return error_set(err, ERR_SQL, span,
                         "with several topics, 'offsets.redis.key' must have <topic> in it");
    return redis_server_check(&spec->server, err);
}

const char *redis_offsets_key(Arena *arena, const RedisOffsetsSpec *spec, const char *topic) {
    Buffer key = {0};
    for (Str rest = str_of(spec->key_template); rest.size;) {
        if (str_starts_with(rest, STR("<topic>")) || str_starts_with(rest, STR("{topic}"))) {
            buffer_add_cstr(&key, topic);
            rest = str_from(rest, strlen("<topic>"));
        } else if (str_starts_with(rest, STR("<group>")) || str_starts_with(rest, STR("{group}"))) {
            buffer_add_cstr(&key, spec->group);
            rest = str_from(rest, strlen("<group>"));
        } else {
            buffer_add_char(&key, *rest.data);
            rest = str_from(rest, 1);
        }
    }
    const char *text = arena_cstr(arena, buffer_view(&key));
    buffer_free(&key);
    return text;
}

/* The braces keep it in the hash's slot of a Cluster, and so in order with it. */
static Str state_note_key(Arena *arena, const char *key) {
    return str_of(strchr(key, '{') ? arena_printf(arena, "weir:with-state:%s", key)
                                   : arena_printf(arena, "weir:with-state:{%s}", key));
}

Status redis_offsets_open(const RedisOffsetsSpec *spec, const ConnectorContext *context,
                          RedisOffsets **out, Error *err) {
    *out = NULL;
    if (!spec->url) return OK;
    RedisClient *client = NULL;
    TRY(redis_client_open(&spec->server, context, (RedisUse){.writes = true}, &client, err));
    *out = NEW(RedisOffsets);
    **out = (RedisOffsets){spec, context->reporter, .client = client};
    return OK;
}

void redis_offsets_close(RedisOffsets *offsets) {
    if (!offsets) return;
    redis_client_close(offsets->client);
    redis_commands_free(&offsets->commands);
    arena_free(&offsets->scratch);
    free(offsets);
}

static Status parse_offset(const redisReply *reply, Str key, Partition *partition, Error *err) {
    partition->in_redis = NO_OFFSET;
    if (reply->type == REDIS_REPLY_NIL) return OK;
    int64_t offset;
    Parsed parsed = int_parse(reply_text(reply), &offset);
    if (parsed == PARSE_OK && offset >= 0) {
        partition->in_redis = offset;
        return OK;
    }
    error_describe(err, ERR_IO, NO_SPAN,
                   "the Redis key '%s' has '%s' as the offset of partition %d, which is %s",
                   str_excerpt(key).text, str_excerpt(reply_text(reply)).text, partition->id,
                   parsed == PARSE_MALFORMED ? "not a number" : "out of range");
    error_hint(err, "mend it, or move the offsets with `weir offsets --reset`");
    return ERR_IO;
}

Status redis_offsets_read(RedisOffsets *offsets, PartitionList *partitions, bool lenient,
                          Error *err) {
    Arena *scratch = &offsets->scratch;
    RedisCommands *reads = &offsets->commands;
    arena_reset(scratch);
    redis_commands_clear(reads);
    for (size_t i = 0; i < partitions->count; i++) {
        const char *key = redis_offsets_key(scratch, offsets->spec, partitions->items[i].topic);
        Str field = str_of(arena_printf(scratch, "%d", partitions->items[i].id));
        redis_add_command(reads, REDIS_WORDS(STR("HGET"), str_of(key), field));
        redis_add_command(reads, REDIS_WORDS(STR("EXISTS"), state_note_key(scratch, key)));
    }
    const redisReply *const *replies = NULL;
    TRY(redis_run(offsets->client, reads, &replies, err));
    for (size_t i = 0; i < partitions->count; i++) {
        Partition *partition = &partitions->items[i];
        partition->in_redis_with_state = replies[2 * i + 1]->integer > 0;
        if (parse_offset(replies[2 * i], redis_command_head(reads, 2 * i).key, partition, err) ==
            OK)
            continue;
        if (!lenient) return err->status;
        report_warning(offsets->reporter, "%s", err->message);
    }
    return OK;
}

/* The note is there for as long as offsets that need it are. */
static void add_topic(RedisOffsets *offsets, const Partition *partitions, size_t count,
                      bool with_state, RedisCommands *out) {
    const char *key = redis_offsets_key(&offsets->scratch, offsets->spec, partitions->topic);
    Str note = state_note_key(&offsets->scratch, key);
    if (with_state) redis_add_command(out, REDIS_WORDS(STR("SET"), note, STR("1")));
    redis_begin(out, 2 + 2 * count);
    redis_add_word(out, STR("HSET"));
    redis_add_word(out, str_of(key));
    for (size_t i = 0; i < count; i++) {
        redis_add_number(out, partitions[i].id);
        redis_add_number(out, partitions[i].next);
    }
    if (!with_state) redis_add_command(out, REDIS_WORDS(STR("DEL"), note));
}

static void add_offsets(RedisOffsets *offsets, const PartitionList *partitions, bool with_state,
                        RedisCommands *out) {
    enum { MOST_PARTITIONS = 2000 }; /* A script can give a command only 8000 words. */
    arena_reset(&offsets->scratch);
    const Partition *items = partitions->items;
    for (size_t first = 0, end = 0; first < partitions->count; first = end) {
        while (end < MIN(partitions->count, first + MOST_PARTITIONS) &&
               strcmp(items[end].topic, items[first].topic) == 0)
            end++;
        add_topic(offsets, items + first, end - first, with_state, out);
    }
}

Status redis_offsets_write(RedisOffsets *offsets, const PartitionList *partitions, bool with_state,
                           Error *err) {
    redis_commands_clear(&offsets->commands);
    add_offsets(offsets, partitions, with_state, &offsets->commands);
    const redisReply *const *replies = NULL;
    TRY(redis_run(offsets->client, &offsets->commands, &replies, err));
    return redis_confirm(offsets->client, &offsets->commands, err);
}

void redis_offsets_write_with(RedisOffsets *offsets, const PartitionList *partitions,
                              bool with_state, Sink *sink) {
    RedisCommands *step = redis_sink_step(sink, offsets->client, offsets->spec->server.database);
    if (step) add_offsets(offsets, partitions, with_state, step);
}
