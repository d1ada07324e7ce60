#include "connector/jdbc/dialect.h"

#include "base/clock.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

enum { WAIT_SLICE_MS = 100, STOP_GRACE_MS = 5000, KEEPALIVE_IDLE_S = 30, KEEPALIVE_STEP_S = 5 };

Status link_wait(const Link *link, int socket, short events, Error *err) {
    int64_t since_ms = clock_steady_ms();
    while (poll(&(struct pollfd){.fd = socket, .events = events}, 1, WAIT_SLICE_MS) <= 0) {
        int64_t silent_ms = clock_steady_ms() - since_ms;
        if ((link->silence_limit_ms && silent_ms >= link->silence_limit_ms) ||
            (link->stopping && *link->stopping && silent_ms >= STOP_GRACE_MS))
            return error_set(err, ERR_TRANSIENT, NO_SPAN, "no answer for %.1f s",
                             (double)silent_ms / 1000);
    }
    return OK;
}

void link_established(Link *link, int socket) {
    link->silence_limit_ms = link->server->socket_timeout_ms;
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_IDLE_S}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_STEP_S}, sizeof(int));
}

void dialect_expand(Buffer *out, const char *template, const char *letters, const Str *texts) {
    for (const char *at = template; *at; at++) {
        if (*at == '$') {
            buffer_add(out, texts[strchr(letters, *++at) - letters]);
        } else {
            buffer_add_char(out, *at);
        }
    }
}

void dialect_quote_name(Buffer *out, const Dialect *dialect, const char *name) {
    buffer_add_char(out, dialect->name_quote);
    for (; *name; name++) {
        if (*name == dialect->name_quote) buffer_add_char(out, *name);
        buffer_add_char(out, *name);
    }
    buffer_add_char(out, dialect->name_quote);
}

void dialect_quote_text(Buffer *out, const Dialect *dialect, Str text) {
    buffer_add_cstr(out, dialect->text_opening);
    char *at = buffer_reserve(out, 2 * text.size + 1);
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '\'' || c == '\\') *at++ = c;
        *at++ = c;
    }
    *at = '\'';
    buffer_commit(out, at + 1);
}

bool words_include(const char *words, Str word) {
    for (Str rest = str_of(words), each; str_split(&rest, ' ', &each);)
        if (str_equal_nocase(each, word)) return true;
    return false;
}

const StoredType *dialect_find_type(const Dialect *dialect, Str name) {
    const StoredType *type = dialect->types;
    while (type->names && !words_include(type->names, name)) type++;
    return type;
}
