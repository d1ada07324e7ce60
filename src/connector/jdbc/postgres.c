/* postgres.c: PostgreSQL, through libpq's calls that do not block. */
#include "base/calendar.h"
#include "base/clock.h"
#include "base/zone.h"
#include "connector/jdbc/dialect.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <poll.h>

enum { SQLSTATE_SIZE = 5, COPY_CHUNK_BYTES = 64 << 10, MAX_COLUMNS = 1664 };

typedef struct {
    Link base;
    PGconn *connection;
    PGresult *result; /* What `cells` points into. */
    Str cells[MAX_COLUMNS];
} Postgres;

static Status status_of(const char *sqlstate) {
    Str code = {sqlstate, SQLSTATE_SIZE}, class = {sqlstate, 2};
    if (words_include("08P01", code)) return ERR_IO;
    if (words_include("08 40 53", class) || words_include("55P03 57P01 57P02 57P03 57P05", code))
        return ERR_TRANSIENT;
    return words_include("21 22 23 27 44 54 P0", class) ? ERR_DATA : ERR_IO;
}

static Status lost(const Postgres *self, Error *err) {
    const char *message = PQerrorMessage(self->connection);
    return error_set(err, ERR_TRANSIENT, NO_SPAN, "%.*s", (int)strcspn(message, "\n"), message);
}

static Status refused(const Postgres *self, Error *err) {
    const char *sqlstate = PQresultErrorField(self->result, PG_DIAG_SQLSTATE);
    if (!sqlstate) return lost(self, err);
    const char *detail = PQresultErrorField(self->result, PG_DIAG_MESSAGE_DETAIL);
    const char *hint = PQresultErrorField(self->result, PG_DIAG_MESSAGE_HINT);
    const char *message = PQresultErrorField(self->result, PG_DIAG_MESSAGE_PRIMARY);
    error_describe(err, status_of(sqlstate), NO_SPAN, "%s%s%s", str_excerpt(str_of(message)).text,
                   detail ? ": " : "", str_excerpt(str_of(detail ? detail : "")).text);
    if (hint) error_hint(err, "%s", hint);
    return err->status;
}

static Status exchange(Postgres *self, short events, Error *err) {
    TRY(link_wait(&self->base, PQsocket(self->connection), events, err));
    return PQconsumeInput(self->connection) ? OK : lost(self, err);
}

static Status flush(Postgres *self, Error *err) {
    for (int left; (left = PQflush(self->connection));) {
        if (left < 0) return lost(self, err);
        TRY(exchange(self, POLLIN | POLLOUT, err));
    }
    return OK;
}

static Status next_result(Postgres *self, Error *err) {
    while (PQisBusy(self->connection)) TRY(exchange(self, POLLIN, err));
    PQclear(self->result);
    self->result = PQgetResult(self->connection);
    bool failed = self->result && PQresultStatus(self->result) == PGRES_FATAL_ERROR;
    return failed ? refused(self, err) : OK;
}

static Status postgres_send(Link *link, Str sql, Error *err) {
    Postgres *self = (Postgres *)link;
    if (!PQsendQuery(self->connection, sql.data)) return lost(self, err);
    PQsetSingleRowMode(self->connection);
    return flush(self, err);
}

static Status postgres_next_row(Link *link, const Str **cells, Error *err) {
    Postgres *self = (Postgres *)link;
    *cells = NULL;
    do {
        TRY(next_result(self, err));
        if (!self->result) return OK;
    } while (PQresultStatus(self->result) != PGRES_SINGLE_TUPLE);
    const PGresult *row = self->result;
    for (int i = 0, count = MIN(PQnfields(row), MAX_COLUMNS); i < count; i++)
        self->cells[i] = PQgetisnull(row, 0, i)
                             ? (Str){0}
                             : (Str){PQgetvalue(row, 0, i), (size_t)PQgetlength(row, 0, i)};
    *cells = self->cells;
    return OK;
}

static Status postgres_copy(Link *link, Str sql, Str lines, Error *err) {
    Postgres *self = (Postgres *)link;
    TRY(postgres_send(link, sql, err));
    TRY(next_result(self, err));
    while (lines.size) {
        size_t size = MIN(lines.size, COPY_CHUNK_BYTES);
        if (PQputCopyData(self->connection, lines.data, (int)size) != 1) return lost(self, err);
        TRY(flush(self, err));
        lines = str_from(lines, size);
    }
    return PQputCopyEnd(self->connection, NULL) == 1 ? flush(self, err) : lost(self, err);
}

/* libpq gives a failure to connect only as text. When verbose, it has the server's SQLSTATE. */
static Status explain_failure(const Postgres *self, Error *err) {
    static const char *const lasting[] = {"certificate", "support SSL", "password",
                                          "invalid ",    "key file",    "channel binding",
                                          "alert",       "authentic"};
    const char *message = PQerrorMessage(self->connection), *fatal = strstr(message, ":  ");
    if (fatal && strlen(fatal) > strlen(":  00000: ") && fatal[strlen(":  00000")] == ':') {
        const char *sqlstate = fatal + strlen(":  "), *text = fatal + strlen(":  00000: ");
        return error_set(err, status_of(sqlstate), NO_SPAN, "%.*s", (int)strcspn(text, "\n"), text);
    }
    Status status = ERR_TRANSIENT;
    const char *cause = strstr(message, "failed: ");
    cause = cause ? cause + strlen("failed: ") : message;
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        if (strstr(cause, lasting[i])) status = ERR_IO;
    return error_set(err, status, NO_SPAN, "%.*s", (int)strcspn(cause, "\n"), cause);
}

static PGconn *start_connecting(const JdbcServer *server) {
    static const char *const modes[] = {"disable", "allow",     "prefer",
                                        "require", "verify-ca", "verify-full"};
    Buffer hosts = {0}, ports = {0};
    for (size_t i = 0; i < server->hosts.count; i++) {
        buffer_printf(&hosts, "%s%s", i ? "," : "", server->hosts.items[i].name);
        buffer_printf(&ports, "%s%" PRId64, i ? "," : "", server->hosts.items[i].port);
    }
    const char *settings[][2] = {
        {"host", buffer_cstr(&hosts)},
        {"port", buffer_cstr(&ports)},
        {"dbname", server->database},
        {"user", server->user},
        {"password", server->password},
        {"sslmode", modes[server->tls]},
        {"sslrootcert", server->ca_file},
        {"sslcert", server->certificate_file},
        {"sslkey", server->key_file},
        /* With none, OpenSSL would ask at the terminal. */
        {"sslpassword", server->key_password ? server->key_password : " "},
        {"channel_binding", server->channel_binding},
        {"gssencmode", "disable"},
        {"target_session_attrs", server->host_role},
        {"options", server->startup_options},
        {"application_name", server->application ? server->application : "weir"},
        {"client_encoding", "UTF8"},
    };
    const char *keys[COUNT_OF(settings) + 1] = {0}, *values[COUNT_OF(settings) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        keys[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    PGconn *connection = PQconnectStartParams(keys, values, false);
    if (!connection) memory_exhausted("a connection to PostgreSQL");
    buffer_free(&hosts);
    buffer_free(&ports);
    return connection;
}

/* Values carry their offsets. The zone is for the database's own defaults, views and triggers. */
static void write_settings(Buffer *sql, const JdbcServer *server) {
    buffer_add_cstr(sql, "SET DateStyle = ISO; SET extra_float_digits = 3; SET bytea_output = hex; "
                         "SET TIME ZONE ");
    const char *zone = zone_name(server->job_zone);
    if (zone_is_fixed(server->job_zone) || *zone == '/') { /* The host's may be just a file. */
        int64_t offset_ms = zone_range_of_instant(server->job_zone, clock_wall_ms()).offset;
        buffer_printf(sql, "INTERVAL '%" PRId64 " s'", offset_ms / MILLIS_PER_SECOND);
    } else {
        dialect_quote_text(sql, server->dialect, str_of(zone));
    }
    if (!server->search_path) return;
    buffer_add_cstr(sql, "; SELECT set_config('search_path', ");
    dialect_quote_text(sql, server->dialect, str_of(server->search_path));
    buffer_add_cstr(sql, ", false)");
}

static Status set_up_session(Postgres *self, Error *err) {
    Buffer sql = {0};
    write_settings(&sql, self->base.server);
    Status status = postgres_send(&self->base, str_of(buffer_cstr(&sql)), err);
    buffer_free(&sql);
    TRY(status);
    do {
        TRY(next_result(self, err));
    } while (self->result);
    return OK;
}

static void ignore_notice(void *context, const char *message) {
    (void)context;
    (void)message;
}

static Status postgres_connect(Link base, Link **out, Error *err) {
    Postgres *self = NEW(Postgres);
    self->base = base;
    *out = &self->base;
    PGconn *connection = self->connection = start_connecting(base.server);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
    for (PostgresPollingStatusType step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;
         step = PQconnectPoll(connection)) {
        if (PQstatus(connection) == CONNECTION_BAD) return explain_failure(self, err);
        TRY(link_wait(&self->base, PQsocket(connection),
                      step == PGRES_POLLING_READING ? POLLIN : POLLOUT, err));
    }
    PQsetErrorVerbosity(connection, PQERRORS_TERSE);
    PQsetnonblocking(connection, true);
    link_established(&self->base, PQsocket(connection));
    return set_up_session(self, err);
}

static void postgres_close(Link *link) {
    Postgres *self = (Postgres *)link;
    PQclear(self->result);
    PQfinish(self->connection);
    free(self);
}

static const StoredType types[] = {
    {.names = "bool", .holds = HOLDS_BOOLEAN},
    {.names = "int2 int4 int8", .holds = HOLDS_INTEGER, .plain_equality = true},
    {.names = "numeric", .holds = HOLDS_DECIMAL},
    {.names = "float4 float8", .holds = HOLDS_FLOAT},
    {.names = "text varchar", .holds = HOLDS_TEXT, .plain_equality = true},
    {.names = "bpchar citext name uuid collated", .holds = HOLDS_TEXT},
    {.names = "bytea", .holds = HOLDS_BYTES},
    {.names = "date", .holds = HOLDS_DATE},
    {.names = "time", .holds = HOLDS_TIME},
    {.names = "timestamp", .holds = HOLDS_WALL_TIME},
    {.names = "timestamptz", .holds = HOLDS_INSTANT},
    {0},
};

const Dialect postgres_dialect = {
    .name = "PostgreSQL",
    .default_port = 5432,
    .read_parameters = postgres_read_parameters,
    .name_quote = '"',
    .folds_names = true,
    .text_opening = "E'",
    .has_booleans = true,
    .has_arrays = true,
    .bytes_are_hex = true,
    .types = types,
    /* A domain counts as its base type. Text under a collation of its own may ignore case. */
    .columns_query =
        "SELECT attname, CASE WHEN attcollation = t.typcollation THEN coalesce(e.typname, "
        "t.typname) ELSE 'collated' END, format_type(atttypid, atttypmod), "
        "(e.oid IS NOT NULL)::int, "
        "(relkind IN ('r', 'p') AND NOT relrowsecurity AND NOT relhasrules)::int "
        "FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type d ON d.oid = atttypid "
        "JOIN pg_type t ON t.oid = CASE d.typtype WHEN 'd' THEN d.typbasetype ELSE d.oid END "
        "LEFT JOIN pg_type e ON e.oid = t.typelem AND t.typcategory = 'A' "
        "WHERE attrelid = to_regclass($N) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
    /* The primary key of a table does not hold across those that inherit from it. */
    .keys_query =
        "SELECT indexrelid, attname, (indisprimary AND (relkind = 'p' OR NOT relhassubclass))::int "
        "FROM pg_index JOIN pg_class c ON c.oid = indrelid "
        "CROSS JOIN generate_series(0, indnkeyatts - 1) AS place "
        "JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place] "
        "WHERE indrelid = to_regclass($N) AND indisunique AND indisvalid AND indpred IS NULL "
        "AND indexprs IS NULL ORDER BY indexrelid, place",
    .steady_order = "SET synchronize_seqscans = off; SET max_parallel_workers_per_gather = 0",
    .on_conflict = " ON CONFLICT ($K) DO UPDATE SET ",
    .new_value = {"EXCLUDED.", ""},
    .names_conflict_key = true,
    .connect = postgres_connect,
    .close = postgres_close,
    .send = postgres_send,
    .next_row = postgres_next_row,
    .copy = postgres_copy,
};
