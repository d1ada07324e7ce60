/* mysql.c: MySQL and MariaDB, through libmariadb's calls that do not block. */
#include "base/cursor.h"
#include "base/tls_store.h"
#include "connector/jdbc/dialect.h"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CALL_STACK_BYTES = 512 << 10, PACKET_HEAD_BYTES = 16 };

typedef struct {
    Link base;
    Arena arena;
    MYSQL *connection;
    MYSQL_RES *result; /* While rows remain. */
    Str *cells;
    size_t statement_limit; /* The server hangs up on a longer one. Zero until it is known. */
    Error silence;          /* Why weir hung up, if it did. */
} Mysql;

static Status status_of(MYSQL *connection) {
    switch (mysql_errno(connection)) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_SERVER_SHUTDOWN:
    case ER_CONNECTION_KILLED:
    case ER_QUERY_INTERRUPTED:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK: return ERR_TRANSIENT;
    case CR_SSL_CONNECTION_ERROR: /* Also what a lost connection is called under TLS. */
        return strcasestr(mysql_error(connection), "certificate") ||
                       strstr(mysql_error(connection), "alert") ||
                       strstr(mysql_error(connection), "required") ||
                       strstr(mysql_error(connection), "verif")
                   ? ERR_IO
                   : ERR_TRANSIENT;
    case WARN_DATA_TRUNCATED:
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_CANT_AGGREGATE_2COLLATIONS:
    case ER_INVALID_CHARACTER_STRING: return ERR_DATA;
    default: break;
    }
    Str class = {mysql_sqlstate(connection), 2};
    if (words_include("08 40", class)) return ERR_TRANSIENT;
    return words_include("22 23 44 45", class) ? ERR_DATA : ERR_IO;
}

static Status failure(const Mysql *self, Error *err) {
    if (self->silence.status) {
        *err = self->silence;
        return ERR_TRANSIENT;
    }
    error_describe(err, status_of(self->connection), NO_SPAN, "%s",
                   str_excerpt(str_of(mysql_error(self->connection))).text);
    return err->status;
}

static void hang_up(const Mysql *self) {
    shutdown(mysql_get_socket(self->connection), SHUT_RDWR);
}

/* Waits for what a call is waiting for. A call cannot be left halfway, so giving up makes it fail.
 */
static int await(Mysql *self, int wanted) {
    short events = (short)((wanted & MYSQL_WAIT_READ ? POLLIN : 0) |
                           (wanted & MYSQL_WAIT_WRITE ? POLLOUT : 0));
    if (link_wait(&self->base, mysql_get_socket(self->connection), events, &self->silence) != OK)
        hang_up(self);
    return wanted & ~MYSQL_WAIT_TIMEOUT;
}

static Status mysql_send(Link *link, Str sql, Error *err) {
    Mysql *self = (Mysql *)link;
    if (self->statement_limit && sql.size + PACKET_HEAD_BYTES > self->statement_limit) {
        error_describe(err, ERR_DATA, NO_SPAN, "a statement of %zu bytes is past the limit of %zu",
                       sql.size, self->statement_limit);
        error_hint(err, "raise the server's max_allowed_packet");
        return ERR_DATA;
    }
    int failed = 0;
    int wanted = mysql_real_query_start(&failed, self->connection, sql.data, sql.size);
    while (wanted) wanted = mysql_real_query_cont(&failed, self->connection, await(self, wanted));
    if (failed) return failure(self, err);
    size_t width = mysql_field_count(self->connection);
    if (!width) return OK;
    self->cells = memory_resize(self->cells, width * sizeof *self->cells);
    self->result = mysql_use_result(self->connection);
    return self->result ? OK : failure(self, err);
}

static Status mysql_next_row(Link *link, const Str **cells, Error *err) {
    Mysql *self = (Mysql *)link;
    *cells = NULL;
    if (!self->result) return OK;
    MYSQL_ROW row = NULL;
    int wanted = mysql_fetch_row_start(&row, self->result);
    while (wanted) wanted = mysql_fetch_row_cont(&row, self->result, await(self, wanted));
    if (!row) {
        Status status = mysql_errno(self->connection) ? failure(self, err) : OK;
        mysql_free_result(self->result);
        self->result = NULL;
        return status;
    }
    const unsigned long *sizes = mysql_fetch_lengths(self->result);
    for (size_t i = 0, width = mysql_num_fields(self->result); i < width; i++)
        self->cells[i] = (Str){row[i], sizes[i]};
    *cells = self->cells;
    return OK;
}

static void close_file(void *file) {
    fclose(file);
}

/* libmariadb reads only PEM files, so a store becomes one that lives in memory. */
static Status pem_file_of(Arena *arena, const char *url, const char *password, const char **path,
                          Error *err) {
    Str name = str_of(url);
    if (cursor_take_word(&name, STR("file:"))) cursor_take_word(&name, STR("//"));
    Store store;
    TRY(store_read(arena, name.data, password, &store, err));
    FILE *file = fdopen(memfd_create("pem", MFD_CLOEXEC), "w");
    if (!file) return error_system(err, "cannot hold the certificates of %s", name.data);
    arena_defer(arena, close_file, file);
    fprintf(file, "%s%s", store.certificates, store.key ? store.key : "");
    fflush(file);
    *path = arena_printf(arena, "/proc/self/fd/%d", fileno(file));
    return OK;
}

static Status set_up_tls(Mysql *self, Error *err) {
    const JdbcServer *server = self->base.server;
    /* Anyone can get a certificate from the system's authorities, so there the name counts too. */
    my_bool verifies_host = (my_bool)(server->tls == TLS_VERIFY_HOST ||
                                      (server->tls == TLS_VERIFY_CA && !server->ca_file));
    mysql_options(self->connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies_host);
    if (server->tls == TLS_DISABLED) return OK;
    mysql_options(self->connection, MYSQL_OPT_SSL_ENFORCE, &(my_bool){true});
    const char *path = NULL;
    if (server->ca_file && server->tls >= TLS_VERIFY_CA) {
        TRY(pem_file_of(&self->arena, server->ca_file, server->ca_password, &path, err));
        mysql_options(self->connection, MYSQL_OPT_SSL_CA, path);
    }
    if (server->key_file) {
        TRY(pem_file_of(&self->arena, server->key_file, server->key_password, &path, err));
        mysql_options(self->connection, MYSQL_OPT_SSL_CERT, path);
        mysql_options(self->connection, MYSQL_OPT_SSL_KEY, path);
    }
    return OK;
}

/* Strict, so that a value is refused rather than cut. A scan may pause for as long as its job does.
 */
static Status set_up_session(Mysql *self, Error *err) {
    TRY(mysql_send(&self->base,
                   STR("SET NAMES utf8mb4, autocommit = 1, net_write_timeout = 86400, sql_mode = "
                       "CONCAT(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', 'STRICT_ALL_TABLES'), "
                       "IF(@@sql_mode = '', '', ','), 'STRICT_ALL_TABLES')"),
                   err));
    TRY(mysql_send(&self->base, STR("SELECT @@max_allowed_packet"), err));
    for (const Str *cells = NULL;;) {
        TRY(mysql_next_row(&self->base, &cells, err));
        if (!cells) return OK;
        int64_t limit = 0;
        if (int_parse(cells[0], &limit) == PARSE_OK) self->statement_limit = (size_t)limit;
    }
}

static bool is_connected(const Mysql *self) {
    struct sockaddr peer;
    return !getpeername(mysql_get_socket(self->connection), &peer, &(socklen_t){sizeof peer});
}

/* Once connected, libmariadb would answer the login's challenge in the clear, even where TLS is
 * required. So weir first looks at the greeting, and leaves it for the library to read. */
static bool greeting_lacks_tls(Mysql *self) {
    enum { HEAD_BYTES = 4, PROTOCOL = 10, FLAGS_AFTER_VERSION = 14, GREETING_BYTES = 256 };
    await(self, MYSQL_WAIT_READ);
    uint8_t bytes[GREETING_BYTES];
    ssize_t size =
        recv(mysql_get_socket(self->connection), bytes, sizeof bytes, MSG_PEEK | MSG_DONTWAIT);
    /* The library reports a hang-up, or an error in the greeting's place. */
    if (size <= 0 || (size > HEAD_BYTES && bytes[HEAD_BYTES] != PROTOCOL)) return false;
    size_t at = HEAD_BYTES;
    while (at < (size_t)size && bytes[at]) at++;
    at += FLAGS_AFTER_VERSION;
    return at + 1 >= (size_t)size || !(bytes[at + 1] << 8 & CLIENT_SSL);
}

static Status log_in(Mysql *self, Error *err) {
    const JdbcServer *server = self->base.server;
    const JdbcHost *host = server->hosts.items;
    MYSQL *connected = NULL;
    bool needs_tls = server->tls >= TLS_REQUIRED, is_greeted = false, lacks_tls = false;
    int wanted = mysql_real_connect_start(&connected, self->connection, host->name, server->user,
                                          server->password ? server->password : "",
                                          server->database, (unsigned)host->port, NULL, 0);
    while (wanted) {
        int ready = await(self, wanted);
        if (needs_tls && !is_greeted && is_connected(self)) {
            is_greeted = true;
            lacks_tls = greeting_lacks_tls(self);
            if (lacks_tls) hang_up(self);
        }
        wanted = mysql_real_connect_cont(&connected, self->connection, ready);
    }
    if (!connected && !lacks_tls) return failure(self, err);
    if (!needs_tls || mysql_get_ssl_cipher(self->connection)) return OK;
    error_describe(err, ERR_IO, NO_SPAN, "the URL asks for TLS, which the server does not offer");
    error_hint(err, "give the server a certificate, or write sslMode=PREFERRED");
    return ERR_IO;
}

static Status mysql_link_connect(Link base, Link **out, Error *err) {
    Mysql *self = NEW(Mysql);
    self->base = base;
    *out = &self->base;
    MYSQL *connection = self->connection = mysql_init(NULL);
    if (!connection || mysql_options(connection, MYSQL_OPT_NONBLOCK, &(size_t){CALL_STACK_BYTES}))
        memory_exhausted("a connection to MySQL");
    mysql_options(connection, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    /* A server gets neither a file of this machine nor the password in the clear. */
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){false});
    mysql_options(connection, MARIADB_OPT_RESTRICTED_AUTH,
                  "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519");
    TRY(set_up_tls(self, err));
    TRY(log_in(self, err));
    link_established(&self->base, mysql_get_socket(connection));
    return set_up_session(self, err);
}

static void mysql_link_close(Link *link) {
    Mysql *self = (Mysql *)link;
    if (self->result) {
        hang_up(self); /* Or freeing the result would read all the rest of it. */
        mysql_free_result(self->result);
    }
    mysql_close(self->connection);
    arena_free(&self->arena);
    free(self->cells);
    free(self);
}

static const StoredType types[] = {
    {.names = "tinyint smallint mediumint int bigint",
     .holds = HOLDS_INTEGER,
     .plain_equality = true},
    {.names = "bit year", .holds = HOLDS_INTEGER, .in_full = " + 0"},
    {.names = "decimal", .holds = HOLDS_DECIMAL},
    {.names = "float", .holds = HOLDS_FLOAT, .in_full = " + 0e0"},
    {.names = "double", .holds = HOLDS_FLOAT},
    {.names = "char varchar tinytext text mediumtext longtext", .holds = HOLDS_TEXT},
    {.names = "binary varbinary tinyblob blob mediumblob longblob", .holds = HOLDS_BYTES},
    {.names = "date", .holds = HOLDS_DATE},
    {.names = "time", .holds = HOLDS_TIME},
    {.names = "datetime", .holds = HOLDS_WALL_TIME},
    {.names = "timestamp", .holds = HOLDS_INSTANT},
    {0},
};

#define OF_THE_TABLE " WHERE table_schema = COALESCE($S, DATABASE()) AND table_name = $T"

const Dialect mysql_dialect = {
    .name = "MySQL",
    .default_port = 3306,
    .read_parameters = mysql_read_parameters,
    .name_quote = '`',
    .text_opening = "'",
    .text_holds_zero_bytes = true,
    .instant_from_utc = {"CONVERT_TZ(", ", '+00:00', @@time_zone)"},
    .instant_to_utc = {"CONVERT_TZ(", ", @@time_zone, '+00:00')"},
    .types = types,
    .columns_query = "SELECT column_name, data_type, column_type, 0, (SELECT MIN(table_type <> "
                     "'VIEW') FROM information_schema.tables" OF_THE_TABLE ") "
                     "FROM information_schema.columns" OF_THE_TABLE " ORDER BY ordinal_position",
    .keys_query = "SELECT index_name, column_name, index_name = 'PRIMARY' "
                  "FROM information_schema.statistics" OF_THE_TABLE
                  " AND non_unique = 0 ORDER BY index_name, seq_in_index",
    .on_conflict = " ON DUPLICATE KEY UPDATE ",
    .new_value = {"VALUES(", ")"},
    .connect = mysql_link_connect,
    .close = mysql_link_close,
    .send = mysql_send,
    .next_row = mysql_next_row,
};
