#include "listener.h"

#include "cli/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_port(const char *word) {
    return *word && !word[strspn(word, "0123456789")] && strtoul(word, NULL, 10) <= UINT16_MAX;
}

/* Copies the host of HOST or HOST:PORT, and gives what follows it; NULL if there is no host. */
static const char *take_host(const char *address, char host[NI_MAXHOST]) {
    const char *bracket = *address == '[' ? strchr(address, ']') : NULL;
    size_t size = bracket ? (size_t)(bracket + 1 - address) : strcspn(address, ":");
    if (!size || size >= NI_MAXHOST) return NULL;
    snprintf(host, NI_MAXHOST, "%.*s", (int)size, address);
    return address + size;
}

static bool is_port_suffix(const char *rest) {
    return *rest == ':' && is_port(rest + 1);
}

/* Returns a code of getaddrinfo. */
static int resolve(const char *host, const char *port, int flags, struct addrinfo **out) {
    size_t size = strlen(host), bracket = host[0] == '[' && host[size - 1] == ']';
    char name[NI_MAXHOST];
    snprintf(name, sizeof name, "%.*s", (int)(size - 2 * bracket), host + bracket);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV | flags};
    return getaddrinfo(name, port, &hints, out);
}

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(six) ||
           (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET);
}

/* Returns 0 or an errno value. */
static int listen_on(const struct addrinfo *address, Listener *out) {
    out->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (out->socket < 0) return errno;
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } bound = {0};
    socklen_t size = sizeof bound;
    /* A job that is restarted gets its port back at once. */
    if (setsockopt(out->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(out->socket, address->ai_addr, address->ai_addrlen) ||
        listen(out->socket, SOMAXCONN) || getsockname(out->socket, &bound.any, &size)) {
        int error = errno;
        close(out->socket);
        return error;
    }
    out->port = ntohs(address->ai_family == AF_INET ? bound.four.sin_port : bound.six.sin6_port);
    out->on_loopback = is_loopback(&bound.any);
    return 0;
}

static const char *remedy(int error) {
    switch (error) {
    case EADDRINUSE: return "; stop what listens there, or give --http another port (0 picks one)";
    case EACCES: return "; give --http a port from 1024";
    case EADDRNOTAVAIL: return "; give --http an address of this machine, or 0.0.0.0 for all";
    default: return "";
    }
}

static int refuse_address(Console *console, const char *address) {
    Text mistake = {0};
    text_printf(&mistake,
                "--http takes PORT or ADDRESS:PORT, such as 8080, 0.0.0.0:8080 or [::1]:8080, "
                "not '%s'",
                address);
    int status = console_misuse(console, text_string(&mistake));
    text_free(&mistake);
    return status;
}

int listener_open(Console *console, const char *address, Listener *out) {
    *out = (Listener){.host = "127.0.0.1"};
    const char *port = address;
    if (!is_port(address)) {
        const char *rest = take_host(address, out->host);
        if (!rest || !is_port_suffix(rest)) return refuse_address(console, address);
        port = rest + 1;
    }
    out->port_was_picked = strtoul(port, NULL, 10) == 0;
    struct addrinfo *found = NULL;
    int unknown = resolve(out->host, port, 0, &found);
    int error = unknown ? 0 : listen_on(found, out);
    if (!unknown) freeaddrinfo(found);
    if (!unknown && !error) return EXIT_SUCCESS;
    console_say(console, SAY_ERROR, "cannot listen on %s:%s: %s%s", out->host, port,
                unknown ? gai_strerror(unknown) : strerror(error),
                remedy(unknown ? EADDRNOTAVAIL : error));
    return EXIT_FAILURE;
}

bool listener_accepts_host(const Listener *listener, const char *header) {
    if (!listener->on_loopback || !header) return true; /* A browser always sends one. */
    char host[NI_MAXHOST];
    const char *rest = take_host(header, host);
    if (!rest || (*rest && !is_port_suffix(rest))) return false; /* Any port: it may be a tunnel. */
    if (strcasecmp(host, "localhost") == 0 || strcasecmp(host, listener->host) == 0) return true;
    struct addrinfo *found = NULL;
    if (resolve(host, NULL, AI_NUMERICHOST, &found)) return false;
    bool ours = is_loopback(found->ai_addr);
    freeaddrinfo(found);
    return ours;
}
