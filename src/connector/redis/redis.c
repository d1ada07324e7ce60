#include "connector/redis/redis.h"

#include "base/calendar.h"
#include "connector/lookup.h"
#include "connector/redis/config.h"
#include "connector/redis/probe.h"
#include "connector/redis/texts.h"

/* What every step of `configure` works on. */
typedef struct {
    Arena *arena;
    const TableSpec *table;
    RedisOptions *options;
    RedisConfig *config;
    Error *err;
} Planning;

/* Refuses the table at the value of `key`, or at its WITH clause if that is not set. */
#define refuse(planning, key, ...)                                                                 \
    error_set((planning)->err, ERR_SQL, properties_span((planning)->table->options, (key)),        \
              __VA_ARGS__)

static Status find_verb(const Planning *planning) {
    Str wanted = str_trim(str_of(planning->options->command));
    for (const RedisVerb *verb = redis_verbs; verb->name; verb++) {
        planning->config->verb = verb;
        if (str_equal_nocase(str_of(verb->name), wanted)) return OK;
    }
    Status status = refuse(planning, "command", "the redis connector has no command '%s'",
                           str_excerpt(wanted).text);
    const char *names = redis_verbs->name;
    for (const RedisVerb *verb = redis_verbs + 1; verb->name; verb++)
        names = arena_printf(planning->arena, "%s, %s", names, verb->name);
    error_hint(planning->err, "the commands are %s", names);
    return status;
}

/* The host is shown in plans and messages, so it must not be a URL with a password in it. */
static Status add_single_server(const Planning *planning) {
    const RedisOptions *options = planning->options;
    const char *colon = strchr(options->host, ':');
    bool has_port = colon && !strchr(colon + 1, ':');
    if (has_port || strpbrk(options->host, "/@,")) {
        Status status = refuse(planning, "host", "'host' must be a name or an address alone");
        error_hint(planning->err, "the rest goes in 'port', 'database', 'username' and 'password'");
        return status;
    }
    LIST_PUSH(planning->arena, &planning->config->server.addresses,
              (RedisAddress){options->host, (int)options->port});
    return OK;
}

static Status configure_server(const Planning *planning) {
    static const char *const keys[] = {"host", "cluster-nodes", "sentinels.info"};
    const RedisOptions *options = planning->options;
    RedisServer *server = &planning->config->server;
    const char *const given[] = {options->host, options->cluster_nodes, options->sentinels};
    if (server->mode == REDIS_MODE_UNSET)
        server->mode = options->cluster_nodes ? REDIS_CLUSTER
                       : options->sentinels   ? REDIS_SENTINEL
                                              : REDIS_SINGLE;
    const char *key = keys[server->mode], *where = given[server->mode];
    if (!where || !*where) return refuse(planning, key, "the option '%s' is required", key);
    if (server->mode == REDIS_SENTINEL && !server->master_name)
        return refuse(planning, key, "the option 'master.name' is required with Sentinels");
    if (server->mode == REDIS_SINGLE) {
        TRY(add_single_server(planning));
    } else if (!redis_server_add_addresses(planning->arena, server, str_of(where))) {
        return refuse(planning, key, "'%s' must have the form 'host:port,host:port'", key);
    }
    int64_t retries = planning->table->is_sink ? options->sink_retries : options->lookup_retries;
    if (retries != REDIS_RETRIES_UNSET) server->retries = retries;
    server->span = properties_span(planning->table->options, key);
    return redis_server_check(server, planning->err);
}

static Status refuse_columns(const Planning *planning, const char *columns) {
    const RedisConfig *config = planning->config;
    size_t count = config->row->field_count;
    Status status = refuse(planning, "command", "`%s` has %zu column%s, but '%s' %s %s",
                           config->table, count, plural(count), config->verb->name,
                           planning->table->is_sink ? "takes" : "gives a lookup", columns);
    error_hint(planning->err, "columns go by position; with 'value.data.structure' = 'row', one "
                              "value holds them all");
    return status;
}

static Status check_types(const Planning *planning, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const Field *field = &planning->config->row->fields[i];
        if (redis_has_text(field->type)) continue;
        error_describe(planning->err, ERR_SQL, planning->table->span,
                       "Redis cannot hold column `%s` of type %s", field->name,
                       type_name(field->type).text);
        error_hint(planning->err, type_is_timestamp(field->type)
                                      ? "times are stored as milliseconds: give it precision 3"
                                      : "declare it STRING, and fill it with JSON_STRING or CAST");
        return ERR_SQL;
    }
    return OK;
}

static Status check_number(const Planning *planning, size_t column) {
    const RedisConfig *config = planning->config;
    const Field *field = &config->row->fields[column];
    const Type *type = field->type;
    bool whole = config->parts.items[column] == PART_WHOLE;
    if (type_is_text(type) ||
        (type_is_number(type) && !(whole && (type_is_floating(type) || type->scale))))
        return OK;
    Status status = refuse(
        planning, "command", "'%s' needs a %snumber in column %zu, but `%s` is %s",
        config->verb->name, whole ? "whole " : "", column + 1, field->name, type_name(type).text);
    error_hint(planning->err, "its columns are %s%s", config->verb->columns,
               type_is_number(type) ? "; 'incrbyfloat' and 'hincrbyfloat' add fractions" : "");
    return status;
}

static Status lay_out_parts(const Planning *planning) {
    RedisConfig *config = planning->config;
    const RedisVerb *verb = config->verb;
    size_t width = config->row->field_count, count = verb_part_count(verb);
    for (size_t i = 0; i < count; i++) LIST_PUSH(planning->arena, &config->parts, verb->parts[i]);
    Part last = verb->parts[count - 1];
    if (config->structure == VALUE_IS_ROW) {
        if (last != PART_VALUE && last != PART_ITEM && (last != PART_NAME || !verb->remove))
            return refuse(planning, "value.data.structure", "'%s' has no value that could be a row",
                          verb->name);
        config->columns_used = width;
        return width < count - 1 ? refuse_columns(planning, verb->columns) : OK;
    }
    while (verb->repeats && config->parts.count < width) {
        LIST_PUSH(planning->arena, &config->parts, PART_NAME);
        LIST_PUSH(planning->arena, &config->parts, PART_VALUE);
    }
    config->columns_used = config->parts.count;
    if (width < config->columns_used) return refuse_columns(planning, verb->columns);
    for (size_t i = 0; i < count; i++)
        if (verb->parts[i] == PART_SCORE || part_is_amount(verb->parts[i]))
            TRY(check_number(planning, i));
    return OK;
}

static Status configure_expiry(const Planning *planning) {
    RedisConfig *config = planning->config;
    const char *text = planning->options->expiry_time;
    if (config->verb->never_expires) config->ttl_s = 0;
    if (!text || config->ttl_s || config->verb->never_expires) return OK;
    TimeText time;
    if (time_parse(str_of(text), &time) != PARSE_OK || time.has_offset)
        return refuse(planning, "ttl.on.time",
                      "'ttl.on.time' must be a time of day such as '10:00' or '12:12:01'");
    config->expiry_time_ms = time.millis;
    config->keeps_ttl = true;
    return OK;
}

static Status configure_trim(const Planning *planning) {
    RedisConfig *config = planning->config;
    if (config->trim == TRIM_NOTHING) return OK;
    if (config->verb->parts[1] != PART_SCORE || config->structure == VALUE_IS_ROW)
        return refuse(planning, "zset.zremrangeby",
                      "'zset.zremrangeby' goes only with the command 'zadd', in columns");
    config->columns_used += 2;
    if (config->row->field_count >= config->columns_used) return OK;
    return refuse_columns(planning, "key, score, member, and the two ends of the range to remove");
}

static bool identifies_row(const RedisConfig *config, size_t column) {
    const Part *parts = config->parts.items;
    size_t count = config->parts.count;
    if (config->structure == VALUE_IS_ROW && parts[count - 1] == PART_NAME) return true;
    return column < count && (parts[column] == PART_KEY || parts[column] == PART_NAME);
}

static void state_changes(const Planning *planning, TableFacts *out) {
    RedisConfig *config = planning->config;
    const RedisVerb *verb = config->verb;
    if (verb_counts(verb)) {
        out->changes = FLOW_RETRACTIONS;
    } else if (verb->remove && !config->only_if_absent) {
        out->changes = FLOW_UPSERTS;
        for (size_t i = 0; i < config->columns_used; i++)
            if (identifies_row(config, i)) LIST_PUSH(planning->arena, &out->upsert_key, i);
    } else {
        out->keeps_order = true;
        out->why_inserts =
            arena_printf(planning->arena, "the command '%s'%s cannot take a row back", verb->name,
                         config->only_if_absent ? " with 'set.if.absent'" : "");
        out->updates_hint =
            "'set', 'hset', 'hmset', 'zadd' and 'sadd' keep the newest row per key, "
            "and 'incrby' and its kin subtract the old one";
    }
}

static Status configure_sink(const Planning *planning, TableFacts *out) {
    RedisConfig *config = planning->config;
    if (planning->table->overwrite)
        return error_set(planning->err, ERR_SQL, planning->table->span,
                         "INSERT OVERWRITE cannot write to Redis");
    if (planning->options->throttled) {
        Status status = refuse(planning, "sink.limit", "weir does not throttle a Redis sink");
        error_hint(planning->err, "remove 'sink.limit'; LIMIT in the query bounds the rows");
        return status;
    }
    TRY(lay_out_parts(planning));
    if (config->only_if_absent && config->parts.items[config->parts.count - 1] != PART_VALUE)
        return refuse(planning, "set.if.absent",
                      "'set.if.absent' goes only with the commands 'set', 'hset' and 'hmset'");
    TRY(configure_trim(planning));
    TRY(configure_expiry(planning));
    TRY(check_types(planning, config->columns_used));
    if (config->delivery == DELIVERY_UNSET && verb_counts(config->verb))
        config->delivery = DELIVERY_EXACTLY_ONCE;
    out->exactly_once = out->needs_checkpoints = config->delivery == DELIVERY_EXACTLY_ONCE;
    state_changes(planning, out);
    return OK;
}

static Status add_lookup_key(const Planning *planning, size_t column, const char *role) {
    RedisConfig *config = planning->config;
    const IndexList *offered = &planning->table->lookup_keys;
    LIST_PUSH(planning->arena, &config->lookup_keys, column);
    for (size_t i = 0; i < offered->count; i++)
        if (offered->items[i] == column) return OK;
    const char *name = config->row->fields[column].name;
    error_describe(planning->err, ERR_SQL, planning->table->span,
                   "a lookup in `%s` needs a value for `%s`, which is its Redis %s", config->table,
                   name, role);
    error_hint(planning->err, "add `%s` = ... to the ON clause", name);
    return ERR_SQL;
}

static Status lay_out_lookup(const Planning *planning) {
    RedisConfig *config = planning->config;
    const char *read = config->verb->read;
    if (!read) {
        Status status = refuse(planning, "command", "the command '%s' cannot serve a lookup",
                               config->verb->name);
        error_hint(planning->err, "'get' reads a string, 'hget' a field and 'zadd' a score");
        return status;
    }
    bool of_hash = strcmp(read, "HGET") == 0, of_score = strcmp(read, "ZSCORE") == 0;
    size_t width = config->row->field_count, key_count = 1 + (of_hash || of_score);
    if (config->structure == VALUE_IS_ROW && of_score)
        return refuse(planning, "value.data.structure", "a score cannot be a row");
    if (config->structure == VALUE_IS_ROW ? width < key_count : width != key_count + 1)
        return refuse_columns(planning, of_hash    ? "key, field, value"
                                        : of_score ? "key, score, member"
                                                   : "key, value");
    config->value_column = of_hash ? 2 : 1;
    TRY(add_lookup_key(planning, 0, "key"));
    if (of_hash) TRY(add_lookup_key(planning, 1, "field"));
    if (of_score) TRY(add_lookup_key(planning, 2, "member"));
    return check_types(planning, width);
}

static Status configure_lookup(const Planning *planning, TableFacts *out) {
    const RedisOptions *options = planning->options;
    TRY(lay_out_lookup(planning));
    out->lookup_keys = planning->config->lookup_keys;
    if (!out->cache.enabled && options->cache_rows > 0 && options->cache_ttl_s > 0)
        out->cache = (LookupCacheSpec){
            .enabled = true,
            .max_rows = options->cache_rows,
            .expire_after_write_ms = options->cache_ttl_s * MILLIS_PER_SECOND,
            .keeps_misses = options->loads_all,
        };
    return OK;
}

static Status configure(Arena *arena, const TableSpec *table, TableFacts *out, Error *err) {
    RedisOptions *options = ARENA_NEW(arena, RedisOptions);
    options->sink_retries = options->lookup_retries = REDIS_RETRIES_UNSET;
    options->config = (RedisConfig){
        .table = table->name,
        .row = table->row,
        .rules = table->rules,
        .server = {.mode = REDIS_MODE_UNSET,
                   .login.option = "password",
                   .sentinel_login.option = "sentinels.password",
                   .retries = REDIS_RETRIES_UNSET},
        .delivery = DELIVERY_UNSET,
        .expiry_time_ms = NO_EXPIRY_TIME,
        .trim = TRIM_NOTHING,
    };
    Planning planning = {arena, table, options, &options->config, err};
    TRY(options_parse(arena, redis_options, "", table->options, options, err));
    TRY(lookup_cache_configure(arena, table->options, &out->cache, err));
    TRY(find_verb(&planning));
    TRY(configure_server(&planning));
    out->config = planning.config;
    out->identity = arena_printf(arena, "redis %s at %s", planning.config->verb->write,
                                 redis_server_describe(arena, &planning.config->server));
    return table->is_sink ? configure_sink(&planning, out) : configure_lookup(&planning, out);
}

const Connector redis_connector = {
    .name = "redis",
    .doc = "Writes to Redis, and looks rows up in it.",
    .options = redis_options,
    .configure = configure,
    .open_sink = redis_open_sink,
    .open_lookup = redis_open_lookup,
    .probe = redis_probe,
    .only_in_weir = true,
};
