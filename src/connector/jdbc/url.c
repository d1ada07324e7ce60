/* url.c: jdbc:SCHEME://[USER[:PASSWORD]@]HOST[:PORT][,...][/DATABASE][?NAME=VALUE[&...]]
 *
 * A password with a stray / or & in it ends up in another part, so a part that is malformed is
 * never shown.
 */
#include "base/cursor.h"
#include "connector/jdbc/dialect.h"

#include <ctype.h>
#include <inttypes.h>

typedef struct {
    Arena *arena;
    JdbcServer *server;
    Error *err;
} UrlParser;

static Status refuse(const UrlParser *parser, const char *what) {
    error_describe(parser->err, ERR_SQL, parser->server->span, "the URL %s", what);
    error_hint(parser->err, "write it as jdbc:postgresql://host:5432/database?name=value or "
                            "jdbc:mysql://host:3306/database, with %%26 for a & in a value");
    return ERR_SQL;
}

/* The text before the separator, or all of it. */
static Str take_until(Str *rest, char separator) {
    const char *end = memchr(rest->data, separator, rest->size);
    Str part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = str_from(*rest, part.size + (end != NULL));
    return part;
}

/* As Java's URLDecoder, except that a % without two digits stands for itself. */
static const char *decode(Arena *arena, Str text) {
    char *decoded = arena_cstr(arena, text), *out = decoded;
    for (const char *at = decoded; *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *out++ = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
            at += 2;
        } else {
            *out++ = (char)(*at == '+' ? ' ' : *at);
        }
    }
    *out = '\0';
    return decoded;
}

static Status take_scheme(const UrlParser *parser, Str *rest) {
    JdbcServer *server = parser->server;
    if (!cursor_take_word(rest, STR("jdbc:"))) return refuse(parser, "must start with jdbc:");
    Str scheme = {rest->data, strspn(rest->data, "abcdefghijklmnopqrstuvwxyz0123456789-")};
    *rest = str_from(*rest, scheme.size);
    server->mariadb_url = str_equal(scheme, STR("mariadb"));
    if (server->mariadb_url || str_equal(scheme, STR("mysql"))) server->dialect = &mysql_dialect;
    if (str_equal(scheme, STR("postgresql"))) server->dialect = &postgres_dialect;
    if (!server->dialect) {
        error_describe(parser->err, ERR_SQL, server->span, "weir has no driver for jdbc:%s",
                       str_excerpt(scheme).text);
        error_hint(parser->err, "it has jdbc:postgresql://, jdbc:mysql:// and jdbc:mariadb://");
        return ERR_SQL;
    }
    return cursor_take_word(rest, STR("://")) ? OK : refuse(parser, "needs :// before its host");
}

static bool is_host_name(Str name) {
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && !strchr(".-_:%", name.data[i])) return false;
    return true;
}

static Status add_host(const UrlParser *parser, Str text) {
    bool bracketed = cursor_take(&text, '[');
    Str name = take_until(&text, bracketed ? ']' : ':');
    if (bracketed) cursor_take(&text, ':');
    JdbcHost host = {name.size ? arena_cstr(parser->arena, name) : "localhost",
                     parser->server->dialect->default_port};
    if (!is_host_name(name)) return refuse(parser, "has a malformed host");
    if (text.size &&
        (int_parse(text, &host.port) != PARSE_OK || host.port < 1 || host.port > UINT16_MAX))
        return refuse(parser, "has a port that is no number from 1 to 65535");
    LIST_PUSH(parser->arena, &parser->server->hosts, host);
    return OK;
}

static Status read_authority(const UrlParser *parser, Str text) {
    const char *at = memrchr(text.data, '@', text.size);
    if (at) {
        Str login = {text.data, (size_t)(at - text.data)};
        text = str_from(text, login.size + 1);
        parser->server->user = decode(parser->arena, take_until(&login, ':'));
        if (login.size) parser->server->password = decode(parser->arena, login);
    }
    do {
        TRY(add_host(parser, take_until(&text, ',')));
    } while (text.size);
    return OK;
}

static Status read_parameters(const UrlParser *parser, Str query) {
    JdbcServer *server = parser->server;
    Properties parameters = {.span = server->span};
    while (query.size) {
        Str pair = take_until(&query, '&');
        if (!pair.size) continue;
        if (str_equal(pair, STR("ssl"))) pair = STR("ssl=true");
        if (!memchr(pair.data, '=', pair.size))
            return refuse(parser, "has a parameter without a value");
        Property parameter = {.key_span = server->span, .value_span = server->span};
        parameter.key = decode(parser->arena, str_trim(take_until(&pair, '=')));
        parameter.value = decode(parser->arena, pair);
        properties_set(parser->arena, &parameters, parameter);
    }
    TRY(server->dialect->read_parameters(parser->arena, &parameters, server, parser->err));
    const char *owner =
        arena_printf(parser->arena, "a %s URL that weir supports", server->dialect->name);
    return properties_check_used(&parameters, owner, parser->err);
}

static const char *label_of(Arena *arena, const JdbcServer *server) {
    const char *hosts = "";
    for (size_t i = 0; i < server->hosts.count; i++)
        hosts = arena_printf(arena, "%s%s%s:%" PRId64, hosts, i ? "," : "",
                             server->hosts.items[i].name, server->hosts.items[i].port);
    return arena_printf(arena, "%s at %s/%s", server->dialect->name, hosts,
                        server->database ? server->database : "");
}

Status jdbc_url_parse(Arena *arena, const char *url, JdbcServer *server, Error *err) {
    enum { MAX_URL_BYTES = 16 << 10 };
    UrlParser parser = {arena, server, err};
    Str rest = str_trim(str_of(url));
    if (rest.size > MAX_URL_BYTES) return refuse(&parser, "is longer than 16 KB");
    TRY(take_scheme(&parser, &rest));
    Str path = take_until(&rest, '?');
    TRY(read_authority(&parser, take_until(&path, '/')));
    if (strpbrk(arena_cstr(arena, path), "@;&="))
        return refuse(&parser, "has a malformed database name");
    if (path.size) server->database = decode(arena, path);
    server->session_zone = server->job_zone;
    server->tls = TLS_UNSET;
    TRY(read_parameters(&parser, rest));
    server->label = label_of(arena, server);
    return OK;
}
