/* parameters.c: the URL parameters of the Java drivers. Each is honoured, or has no bearing on
 * results, or is left over for the caller to refuse. */
#include "base/calendar.h"
#include "base/zone.h"
#include "connector/jdbc/dialect.h"

typedef struct {
    JdbcServer server;
    int64_t connect_timeout, socket_timeout; /* In the driver's unit. */
    bool use_tls, require_tls, verify, trust;
    int tls_choice, role_choice, zero_date_choice;
    const char *tls_factory, *zone;
} Parameters;

enum { NO_CHOICE = -1 };

#define TEXT(name, field)                                                                          \
    { .key = (name), OPT_STRING(Parameters, server.field) }
#define TIMEOUT(name, field)                                                                       \
    { .key = (name), OPT_INT(Parameters, field), OPT_RANGE(0, INT32_MAX) }

static const Option shared_parameters[] = {
    TEXT("user", user),
    TEXT("password", password),
    TIMEOUT("connectTimeout", connect_timeout),
    TIMEOUT("socketTimeout", socket_timeout),
    {0},
};

/* Matches the dialect's own names in any letter case, and takes the harmless ones. */
static void tidy(Properties *given, const Option *options, const char *harmless) {
    for (size_t i = 0; i < given->pairs.count; i++) {
        Property *pair = &given->pairs.items[i];
        pair->used = words_include(harmless, str_of(pair->key));
        for (const Option *option = options; option->key; option++)
            if (str_equal_nocase(str_of(pair->key), str_of(option->key))) pair->key = option->key;
    }
}

static Status parse(Arena *arena, Properties *given, const Option *options, const char *harmless,
                    int64_t unit_ms, const JdbcServer *server, Parameters *out, Error *err) {
    *out = (Parameters){.server = *server, .tls_choice = NO_CHOICE};
    tidy(given, options, harmless);
    TRY(options_parse(arena, shared_parameters, "", given, out, err));
    TRY(options_parse(arena, options, "", given, out, err));
    if (out->connect_timeout) out->server.connect_timeout_ms = out->connect_timeout * unit_ms;
    out->server.socket_timeout_ms = out->socket_timeout * unit_ms;
    return OK;
}

static const Option postgres_parameters[] = {
    {.key = "ssl", OPT_BOOL(Parameters, use_tls)},
    {.key = "sslmode",
     OPT_CHOICE(Parameters, server.tls, "disable", "allow", "prefer", "require", "verify-ca",
                "verify-full")},
    {.key = "sslfactory", OPT_STRING(Parameters, tls_factory)},
    TEXT("sslrootcert", ca_file),
    TEXT("sslcert", certificate_file),
    TEXT("sslkey", key_file),
    TEXT("sslpassword", key_password),
    TEXT("channelBinding", channel_binding),
    TEXT("currentSchema", search_path),
    TEXT("ApplicationName", application),
    TEXT("options", startup_options),
    {.key = "targetServerType",
     OPT_CHOICE(Parameters, role_choice, "any", "primary", "master", "secondary", "slave",
                "preferSecondary", "preferSlave")},
    {0},
};

/* The last ones are MySQL's, which the PostgreSQL driver passes over too. */
static const char postgres_harmless[] =
    "stringtype reWriteBatchedInserts prepareThreshold preparedStatementCacheQueries "
    "preparedStatementCacheSizeMiB preferQueryMode defaultRowFetchSize binaryTransfer tcpKeepAlive "
    "tcpNoDelay loginTimeout loggerLevel assumeMinServerVersion autosave loadBalanceHosts "
    "hostRecheckSeconds sendBufferSize receiveBufferSize charSet characterEncoding useUnicode "
    "autoReconnect rewriteBatchedStatements serverTimezone allowMultiQueries";

Status postgres_read_parameters(Arena *arena, Properties *parameters, JdbcServer *server,
                                Error *err) {
    static const char *const roles[] = {"any",     "primary",        "primary",       "standby",
                                        "standby", "prefer-standby", "prefer-standby"};
    Property *misplaced = properties_find(parameters, "useSSL");
    if (misplaced && strcmp(misplaced->value, "false") == 0)
        properties_remove(parameters, "useSSL");
    Parameters given;
    TRY(parse(arena, parameters, postgres_parameters, postgres_harmless, MILLIS_PER_SECOND, server,
              &given, err));
    *server = given.server;
    server->host_role = roles[given.role_choice];
    const char *factory = given.tls_factory;
    bool trusts = factory && strcmp(factory, "org.postgresql.ssl.NonValidatingFactory") == 0;
    if (factory && !trusts && strcmp(factory, "org.postgresql.ssl.LibPQFactory") != 0) {
        error_describe(err, ERR_SQL, server->span,
                       "weir cannot load the Java class of 'sslfactory'");
        error_hint(err, "use sslmode=verify-full&sslrootcert=FILE");
        return ERR_SQL;
    }
    if (server->tls == TLS_UNSET)
        server->tls = !given.use_tls ? TLS_PREFERRED : trusts ? TLS_REQUIRED : TLS_VERIFY_HOST;
    return OK;
}

static const Option mysql_parameters[] = {
    {.key = "useSSL", OPT_BOOL(Parameters, use_tls)},
    {.key = "requireSSL", OPT_BOOL(Parameters, require_tls)},
    {.key = "verifyServerCertificate", OPT_BOOL(Parameters, verify)},
    {.key = "trustServerCertificate", OPT_BOOL(Parameters, trust)},
    {.key = "sslMode",
     OPT_CHOICE(Parameters, tls_choice, "DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA",
                "VERIFY_IDENTITY", "disable", "trust", "verify-full")},
    TEXT("serverSslCert", ca_file),
    TEXT("trustCertificateKeyStoreUrl", ca_file),
    TEXT("trustCertificateKeyStorePassword", ca_password),
    TEXT("clientCertificateKeyStoreUrl", key_file),
    TEXT("clientCertificateKeyStorePassword", key_password),
    TEXT("keyStore", key_file),
    TEXT("keyStorePassword", key_password),
    {.key = "connectionTimeZone", .alias = "serverTimezone", OPT_STRING(Parameters, zone)},
    {.key = "zeroDateTimeBehavior",
     OPT_CHOICE(Parameters, zero_date_choice, "EXCEPTION", "CONVERT_TO_NULL", "ROUND",
                "convertToNull")},
    {0},
};

/* weir always speaks UTF-8, reconnects, sends in bulk and streams, and never lets a server ask for
 * a file. A store's bytes tell its type. */
static const char mysql_harmless[] =
    "useUnicode characterEncoding characterSetResults autoReconnect autoReconnectForPools "
    "failOverReadOnly maxReconnects initialTimeout rewriteBatchedStatements useBulkStmts "
    "allowPublicKeyRetrieval allowMultiQueries useServerPrepStmts cachePrepStmts prepStmtCacheSize "
    "prepStmtCacheSqlLimit useCursorFetch defaultFetchSize useCompression tcpKeepAlive tcpNoDelay "
    "tinyInt1isBit transformedBitIsBoolean yearIsDateType useAffectedRows useLocalSessionState "
    "useLegacyDatetimeCode useJDBCCompliantTimezoneShift nullCatalogMeansCurrent "
    "nullDatabaseMeansCurrent useInformationSchema useOldAliasMetadataBehavior "
    "createDatabaseIfNotExist allowLoadLocalInfile allowLocalInfile allowUrlInLocalInfile "
    "autoDeserialize permitMysqlScheme cacheResultSetMetadata cacheServerConfiguration "
    "elideSetAutoCommits maintainTimeStats trustCertificateKeyStoreType "
    "clientCertificateKeyStoreType keyStoreType";

static TlsMode mysql_tls_mode(const Parameters *given, bool says_use_tls) {
    static const TlsMode modes[] = {TLS_DISABLED,    TLS_PREFERRED, TLS_REQUIRED, TLS_VERIFY_CA,
                                    TLS_VERIFY_HOST, TLS_DISABLED,  TLS_REQUIRED, TLS_VERIFY_HOST};
    if (given->tls_choice != NO_CHOICE) return modes[given->tls_choice];
    if (says_use_tls && !given->use_tls) return TLS_DISABLED;
    if (given->use_tls && given->server.mariadb_url && !given->trust) return TLS_VERIFY_HOST;
    if (given->verify) return TLS_VERIFY_CA;
    return given->use_tls || given->require_tls ? TLS_REQUIRED : TLS_PREFERRED;
}

static Status read_zone(Arena *arena, const char *given, JdbcServer *server, Error *err) {
    if (!given || words_include("LOCAL SERVER", str_of(given))) return OK;
    char *name = arena_cstr(arena, str_of(given));
    char *space = strchr(name, ' ');
    if (space) *space = '+'; /* GMT+8, which should have been GMT%2B8. */
    server->session_zone = zone_load(arena, name);
    if (server->session_zone) return OK;
    error_describe(err, ERR_SQL, server->span, "the URL names an unknown time zone, '%s'",
                   str_excerpt(str_of(name)).text);
    error_hint(err, "use a name such as UTC, Asia/Shanghai or GMT%%2B8");
    return ERR_SQL;
}

Status mysql_read_parameters(Arena *arena, Properties *parameters, JdbcServer *server, Error *err) {
    static const ZeroDates zero_dates[] = {ZERO_DATE_FAILS, ZERO_DATE_IS_NULL, ZERO_DATE_ROUNDS,
                                           ZERO_DATE_IS_NULL};
    if (server->hosts.count > 1)
        return error_set(err, ERR_SQL, server->span, "a MySQL URL may name only one host");
    Parameters given;
    TRY(parse(arena, parameters, mysql_parameters, mysql_harmless, 1, server, &given, err));
    *server = given.server;
    server->tls = mysql_tls_mode(&given, properties_find(parameters, "useSSL"));
    server->zero_dates = zero_dates[given.zero_date_choice];
    return read_zone(arena, given.zone, server, err);
}
