#include "connector/jdbc/jdbc.h"

#include "connector/jdbc/config.h"
#include "connector/jdbc/dialect.h"
#include "connector/jdbc/probe.h"
#include "connector/jdbc/table_name.h"
#include "connector/lookup.h"

typedef struct {
    JdbcConfig config;
    const char *url, *user, *password;
    int64_t partition_count, cache_rows, cache_ttl_ms;
    bool caches_misses;
    int filter_policy;
} JdbcOptions;

static const Option jdbc_options[] = {
    {.key = "url",
     OPT_STRING(JdbcOptions, url),
     .required = true,
     .doc = "`jdbc:postgresql://host:5432/database`, `jdbc:mysql://...` or `jdbc:mariadb://...`."},
    {.key = "table-name",
     .alias = "table",
     OPT_STRING(JdbcOptions, config.table_name),
     .required = true,
     .doc = "The table or view in the database, as `name` or `schema.name`."},
    {.key = "username", OPT_STRING(JdbcOptions, user), .doc = "Overrules the URL's `user`."},
    {.key = "password", OPT_STRING(JdbcOptions, password), .doc = "Overrules the URL's."},
    {.key = "connection.max-retry-timeout",
     OPT_DURATION(JdbcOptions, config.server.connect_timeout_ms),
     OPT_RANGE(1000, INT64_MAX),
     .fallback = "60 s",
     .doc = "How long one attempt to connect waits for an answer."},
    {.key = "scan.partition.column",
     .alias = "read.partition.column",
     OPT_STRING(JdbcOptions, config.range_column),
     .doc = "A scan reads only the rows in which this number lies between the two bounds."},
    {.key = "scan.partition.lower-bound",
     .alias = "read.partition.lower-bound",
     OPT_INT(JdbcOptions, config.lower_bound),
     .doc = "The least value that is read."},
    {.key = "scan.partition.upper-bound",
     .alias = "read.partition.upper-bound",
     OPT_INT(JdbcOptions, config.upper_bound),
     .doc = "The greatest value that is read."},
    {.key = "scan.partition.num",
     .alias = "read.partition.num",
     OPT_INT(JdbcOptions, partition_count),
     OPT_RANGE(1, INT32_MAX),
     .doc = "Goes with the three above. One query reads the whole range."},
    {.key = "lookup.cache.max-rows",
     OPT_INT(JdbcOptions, cache_rows),
     .doc = "With `lookup.cache.ttl`, the older way to ask for a `PARTIAL` cache."},
    {.key = "lookup.cache.ttl",
     OPT_DURATION(JdbcOptions, cache_ttl_ms),
     .fallback = "10 s",
     .doc = "How long that cache keeps an answer."},
    {.key = "lookup.cache.caching-missing-key",
     OPT_BOOL(JdbcOptions, caches_misses),
     .fallback = "true",
     .doc = "Whether that cache keeps a miss too."},
    {.key = "lookup.max-retries",
     OPT_INT(JdbcOptions, config.lookup_retries),
     OPT_RANGE(0, INT32_MAX),
     .fallback = "3",
     .doc = "How often a lookup is repeated after a deadlock or a lost connection."},
    {.key = "sink.buffer-flush.max-rows",
     .alias = "write.flush.max-rows",
     OPT_INT(JdbcOptions, config.flush_rows),
     OPT_RANGE(0, INT32_MAX),
     .doc = "Writes once this many changes wait; 0 is no limit. Unset, it is 100, and more while "
            "the job is busy."},
    {.key = "sink.buffer-flush.interval",
     .alias = "write.flush.interval",
     OPT_DURATION(JdbcOptions, config.flush_interval_ms),
     .fallback = "1 s",
     .doc = "Writes once a change has waited this long; 0 is no limit."},
    {.key = "sink.max-retries",
     .alias = "write.max-retries",
     OPT_INT(JdbcOptions, config.sink_retries),
     OPT_RANGE(0, INT32_MAX),
     .fallback = "3",
     .doc = "How often a write is repeated after a deadlock or a lost connection."},
    {.key = "filter.handling.policy",
     OPT_CHOICE(JdbcOptions, filter_policy, "always", "never"),
     .doc = "With either, weir applies the filters itself."},
    {.key = "driver"},
    {.key = "scan.fetch-size", .alias = "read.fetch-size"},
    {.key = "scan.auto-commit"},
    {.key = "scan.parallelism"},
    {.key = "sink.parallelism"},
    {0},
};

static Status check_range(const JdbcOptions *options, const Properties *given, Error *err) {
    size_t count = 0;
    Span span = NO_SPAN;
    for (size_t i = 0; i < given->pairs.count; i++) {
        if (!strstr(given->pairs.items[i].key, ".partition.")) continue;
        span = given->pairs.items[i].key_span;
        count += given->pairs.items[i].used;
    }
    if (count && (count < 4 || !options->config.range_column))
        return error_set(err, ERR_SQL, span,
                         "'scan.partition.column', '.num', '.lower-bound' and '.upper-bound' must "
                         "be set together");
    if (options->config.lower_bound <= options->config.upper_bound) return OK;
    return error_set(err, ERR_SQL, span,
                     "'scan.partition.lower-bound' is above 'scan.partition.upper-bound'");
}

static bool can_store(const Dialect *dialect, const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return dialect->has_arrays && can_store(dialect, type->fields[0].type);
    return !type_is_nested(type) && !type_is_interval(type) && type->kind != TYPE_NULL;
}

static Status check_types(const TableSpec *table, const Dialect *dialect, Error *err) {
    for (size_t i = 0; i < table->row->field_count; i++) {
        const Field *field = &table->row->fields[i];
        if (can_store(dialect, field->type)) continue;
        error_describe(err, ERR_SQL, table->span, "%s has no type for column `%s` %s of `%s`",
                       dialect->name, field->name, type_name(field->type).text, table->name);
        error_hint(err, "declare it as STRING, which also reads and writes JSON columns");
        return ERR_SQL;
    }
    return OK;
}

static Status configure_sink(const TableSpec *table, TableFacts *out, Error *err) {
    if (table->overwrite || table->partition_keys.count)
        return error_set(err, ERR_SQL, table->span, "the jdbc connector has no %s",
                         table->overwrite ? "INSERT OVERWRITE" : "PARTITIONED BY");
    if (table->primary_key.count) {
        out->changes = FLOW_UPSERTS;
    } else {
        out->why_inserts = "it has no primary key";
        out->updates_hint = "declare PRIMARY KEY (...) NOT ENFORCED, on columns that are a unique "
                            "key in the database";
    }
    return OK;
}

static Status configure_cache(Arena *arena, const TableSpec *table, const JdbcOptions *options,
                              LookupCacheSpec *out, Error *err) {
    TRY(lookup_cache_configure(arena, table->options, out, err));
    if (!out->enabled && options->cache_rows > 0 && options->cache_ttl_ms > 0)
        *out = (LookupCacheSpec){.enabled = true,
                                 .max_rows = options->cache_rows,
                                 .expire_after_write_ms = options->cache_ttl_ms,
                                 .keeps_misses = options->caches_misses};
    return OK;
}

static Status configure(Arena *arena, const TableSpec *table, TableFacts *out, Error *err) {
    JdbcOptions *options = ARENA_NEW(arena, JdbcOptions);
    JdbcConfig *config = &options->config;
    JdbcServer *server = &config->server;
    *config = (JdbcConfig){
        .name = table->name,
        .row = table->row,
        .primary_key = table->primary_key,
        .lookup_keys = table->lookup_keys,
        .rules = table->rules,
        .span = properties_span(table->options, "table-name"),
        .server = {.span = properties_span(table->options, "url"), .job_zone = table->rules->zone},
        .diverts = properties_find(table->options, "errors.table"),
        .flush_rows = JDBC_UNSET,
    };
    TRY(options_parse(arena, jdbc_options, "", table->options, options, err));
    TRY(jdbc_url_parse(arena, options->url, server, err));
    if (options->user) server->user = options->user;
    if (options->password) server->password = options->password;
    TRY(table_name_check(config->table_name, config->span, err));
    TRY(check_range(options, table->options, err));
    TRY(check_types(table, server->dialect, err));
    TRY(configure_cache(arena, table, options, &out->cache, err));
    out->config = config;
    out->lookup_keys = table->lookup_keys;
    out->identity = arena_printf(arena, "jdbc table %s%s%s in %s", config->table_name,
                                 server->search_path ? " of " : "",
                                 server->search_path ? server->search_path : "", server->label);
    return table->is_sink ? configure_sink(table, out, err) : OK;
}

const Connector jdbc_connector = {
    .name = "jdbc",
    .doc = "Scans, looks up and writes tables of PostgreSQL, MySQL and MariaDB.",
    .options = jdbc_options,
    .configure = configure,
    .open_source = jdbc_open_scan,
    .open_sink = jdbc_open_sink,
    .open_lookup = jdbc_open_lookup,
    .probe = jdbc_probe,
    .describe_saved = jdbc_describe_scan,
};
