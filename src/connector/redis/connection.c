#include "connector/redis/connection.h"

#include "base/cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/socket.h>

#ifdef WEIR_REDIS_TLS
#include <hiredis/hiredis_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#endif

#if HIREDIS_MAJOR >= 1
typedef size_t ElementCount;
#else
typedef int ElementCount;
#endif

/* hiredis builds its replies through these, in the arena that is the reader's private data. */

static redisReply *reply_new(const redisReadTask *task) {
    redisReply *reply = ARENA_NEW(task->privdata, redisReply);
    reply->type = task->type;
    if (task->parent) ((redisReply *)task->parent->obj)->element[task->idx] = reply;
    return reply;
}

static void *make_string(const redisReadTask *task, char *text, size_t size) {
    redisReply *reply = reply_new(task);
    reply->str = arena_cstr(task->privdata, (Str){text, size});
    reply->len = size;
    return reply;
}

static void *make_array(const redisReadTask *task, ElementCount count) {
    redisReply *reply = reply_new(task);
    reply->elements = (size_t)count;
    reply->element = ARENA_ARRAY(task->privdata, redisReply *, reply->elements);
    return reply;
}

static void *make_integer(const redisReadTask *task, long long value) {
    redisReply *reply = reply_new(task);
    reply->integer = value;
    return reply;
}

static void *make_nil(const redisReadTask *task) {
    redisReply *reply = reply_new(task);
    reply->type = REDIS_REPLY_NIL;
    return reply;
}

static void leave_to_arena(void *reply) {
    (void)reply;
}

static const redisReplyObjectFunctions arena_replies = {.createString = make_string,
                                                        .createArray = make_array,
                                                        .createInteger = make_integer,
                                                        .createNil = make_nil,
                                                        .freeObject = leave_to_arena};

/* A write to a closed socket raises SIGPIPE, whose disposition belongs to the host program. So the
 * signal is blocked in this thread during each call, and taken off if it came. */

typedef struct {
    sigset_t pipe, before;
} PipeGuard;

static PipeGuard guard_pipe(void) {
    PipeGuard guard;
    sigemptyset(&guard.pipe);
    sigaddset(&guard.pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &guard.pipe, &guard.before);
    return guard;
}

static void release_pipe(const PipeGuard *guard) {
    int cause = errno;
    sigtimedwait(&guard->pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &guard->before, NULL);
    errno = cause;
}

void redis_disconnect(RedisConnection *connection) {
    if (connection->context) redisFree(connection->context);
    connection->context = NULL;
}

static Status fail(RedisConnection *connection, const char *what, Error *err) {
    const redisContext *context = connection->context;
    Status status = context->err == REDIS_ERR_PROTOCOL ? ERR_IO : ERR_TRANSIENT;
    if (errno == EAGAIN && context->err != REDIS_ERR_EOF && status == ERR_TRANSIENT) {
        error_describe(err, status, NO_SPAN, "no answer in %" PRId64 " ms", connection->timeout_ms);
    } else {
        error_describe(err, status, NO_SPAN, "%s", context->errstr);
    }
    error_context(err, "%s Redis at %s:%d", what, connection->address.host,
                  connection->address.port);
    redis_disconnect(connection);
    return status;
}

#ifdef WEIR_REDIS_TLS

bool redis_has_tls(void) {
    return true;
}

static Status refuse_file(const char *path, Error *err) {
    char cause[256];
    ERR_error_string_n(ERR_get_error(), cause, sizeof cause);
    ERR_clear_error();
    return error_set(err, ERR_IO, NO_SPAN, "cannot use the TLS file %s: %s", path, cause);
}

static Status load_tls_files(SSL_CTX *tls, const RedisServer *server, Error *err) {
    if (!server->ca_file) {
        SSL_CTX_set_default_verify_paths(tls);
    } else if (!SSL_CTX_load_verify_locations(tls, server->ca_file, NULL)) {
        return refuse_file(server->ca_file, err);
    }
    if (!server->certificate_file) return OK;
    if (!SSL_CTX_use_certificate_chain_file(tls, server->certificate_file))
        return refuse_file(server->certificate_file, err);
    const char *key = server->key_file ? server->key_file : server->certificate_file;
    SSL_CTX_set_default_passwd_cb_userdata(tls, ""); /* Or OpenSSL would ask at the terminal. */
    return SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM) ? OK : refuse_file(key, err);
}

/* The session is made here because hiredis's own does not check the server's name. */
static Status shake_hands(RedisConnection *connection, SSL_CTX *tls, Error *err) {
    const char *host = connection->address.host;
    SSL *session = SSL_new(tls);
    SSL_set_verify(session, SSL_VERIFY_PEER, NULL);
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host)) {
        SSL_set1_host(session, host);
        SSL_set_tlsext_host_name(session, host);
    }
    ERR_clear_error();
    PipeGuard guard = guard_pipe();
    int result = redisInitiateSSL(connection->context, session);
    release_pipe(&guard);
    if (result == REDIS_OK) return OK;
    long verdict = SSL_get_verify_result(session);
    Status status =
        verdict == X509_V_OK
            ? fail(connection, "cannot start TLS with", err)
            : error_set(err, ERR_IO, NO_SPAN,
                        "the certificate of Redis at %s:%d is not trusted: %s", host,
                        connection->address.port, X509_verify_cert_error_string(verdict));
    SSL_free(session);
    ERR_clear_error();
    return status;
}

static Status start_tls(RedisConnection *connection, const RedisServer *server, Error *err) {
    SSL_CTX *tls = SSL_CTX_new(TLS_client_method());
    Status status = load_tls_files(tls, server, err);
    if (status == OK) status = shake_hands(connection, tls, err);
    SSL_CTX_free(tls);
    return status;
}

#else

bool redis_has_tls(void) {
    return false;
}

#endif

void redis_queue(RedisConnection *connection, Str commands) {
    if (redisAppendFormattedCommand(connection->context, commands.data, commands.size) != REDIS_OK)
        memory_exhausted("a Redis connection");
}

Status redis_flush(RedisConnection *connection, Error *err) {
    PipeGuard guard = guard_pipe();
    int done = 0, result = REDIS_OK;
    errno = 0;
    while (!done && result == REDIS_OK) result = redisBufferWrite(connection->context, &done);
    release_pipe(&guard);
    return result == REDIS_OK ? OK : fail(connection, "cannot write to", err);
}

Status redis_read(RedisConnection *connection, Arena *arena, const redisReply **out, Error *err) {
    redisContext *context = connection->context;
    context->reader->privdata = arena;
    void *reply = NULL;
    int result = redisGetReplyFromReader(context, &reply);
    if (result == REDIS_OK && !reply) {
        PipeGuard guard = guard_pipe(); /* With TLS, a read may write. */
        errno = 0;
        result = redisGetReply(context, &reply);
        release_pipe(&guard);
    }
    *out = reply;
    return result == REDIS_OK ? OK : fail(connection, "cannot read from", err);
}

Status redis_ask(RedisConnection *connection, const Str *words, size_t count, Arena *arena,
                 const redisReply **out, Error *err) {
    RedisCommands one = {0};
    redis_add_command(&one, words, count);
    redis_queue(connection, buffer_view(&one.bytes));
    redis_commands_free(&one);
    TRY(redis_flush(connection, err));
    return redis_read(connection, arena, out, err);
}

const redisReply *reply_at(const redisReply *reply, size_t index) {
    static const redisReply nil = {.type = REDIS_REPLY_NIL};
    return index < reply->elements ? reply->element[index] : &nil;
}

bool reply_is(const redisReply *reply, const char *code) {
    Str text = reply_text(reply);
    return reply->type == REDIS_REPLY_ERROR && cursor_take_word(&text, str_of(code)) &&
           (!text.size || *text.data == ' ');
}

static bool may_pass(const redisReply *reply) {
    static const char *const codes[] = {"LOADING",     "BUSY",       "TRYAGAIN",
                                        "CLUSTERDOWN", "MASTERDOWN", "READONLY",
                                        "NOREPLICAS",  "NOSCRIPT",   "UNBLOCKED"};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (reply_is(reply, codes[i])) return true;
    return str_starts_with(reply_text(reply), STR("ERR max number of clients"));
}

Status redis_check(const RedisConnection *connection, const redisReply *reply, const char *asked,
                   Error *err) {
    if (reply->type != REDIS_REPLY_ERROR) return OK;
    Status status = may_pass(reply) ? ERR_TRANSIENT : ERR_IO;
    return error_set(err, status, NO_SPAN, "Redis at %s:%d refused %s: %s",
                     connection->address.host, connection->address.port, asked,
                     str_excerpt(reply_text(reply)).text);
}

static Status log_in(RedisConnection *connection, const RedisLogin *login, Arena *arena,
                     Error *err) {
    const redisReply *reply;
    if (!login->username && !(login->password && *login->password)) {
        TRY(redis_ask(connection, REDIS_WORDS(STR("PING")), arena, &reply, err));
        if (reply_is(reply, "NOPERM")) return OK;
        if (!reply_is(reply, "NOAUTH")) return redis_check(connection, reply, "PING", err);
        return error_set(err, ERR_IO, NO_SPAN,
                         "Redis at %s:%d needs a password, but '%s' is not set",
                         connection->address.host, connection->address.port, login->option);
    }
    Str words[3] = {STR("AUTH")};
    size_t count = 1;
    if (login->username) words[count++] = str_of(login->username);
    words[count++] = str_of(login->password ? login->password : "");
    TRY(redis_ask(connection, words, count, arena, &reply, err));
    /* A server that does not know AUTH repeats its arguments in the error. */
    if (str_starts_with(reply_text(reply), STR("ERR unknown command")))
        return error_set(err, ERR_IO, NO_SPAN, "Redis at %s:%d takes no password, but '%s' is set",
                         connection->address.host, connection->address.port, login->option);
    return redis_check(connection, reply,
                       arena_printf(arena, "the password in '%s'", login->option), err);
}

Status redis_connect(RedisConnection *connection, const RedisServer *server, RedisAddress address,
                     const RedisLogin *login, Error *err) {
    struct timeval timeout = {server->timeout_ms / 1000, server->timeout_ms % 1000 * 1000};
    errno = 0;
    redisContext *context = redisConnectWithTimeout(address.host, address.port, timeout);
    if (!context) memory_exhausted("a Redis connection");
    *connection = (RedisConnection){context, address, server->timeout_ms};
    if (context->err || redisSetTimeout(context, timeout) != REDIS_OK)
        return fail(connection, "cannot connect to", err);
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
    context->reader->fn = (redisReplyObjectFunctions *)&arena_replies;
    context->reader->maxbuf = 0; /* Keeps its buffer between replies. */
    Status status = OK;
#ifdef WEIR_REDIS_TLS
    if (server->tls) status = start_tls(connection, server, err);
#endif
    Arena arena = {0};
    if (status == OK) status = log_in(connection, login, &arena, err);
    arena_free(&arena);
    if (status != OK) redis_disconnect(connection);
    return status;
}

bool redis_same_peer(const RedisConnection *a, const RedisConnection *b) {
    struct sockaddr_storage peers[2];
    socklen_t sizes[2] = {sizeof *peers, sizeof *peers};
    return a->context && b->context &&
           getpeername(a->context->fd, (struct sockaddr *)&peers[0], &sizes[0]) == 0 &&
           getpeername(b->context->fd, (struct sockaddr *)&peers[1], &sizes[1]) == 0 &&
           str_equal((Str){(char *)&peers[0], sizes[0]}, (Str){(char *)&peers[1], sizes[1]});
}
