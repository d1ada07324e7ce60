/* listener.h: the socket that --http names, and the Host headers that it answers to. */
#pragma once

#include "cli/console.h"

#include <netdb.h>

typedef struct {
    int socket;
    char host[NI_MAXHOST]; /* As given, with the brackets of an IPv6 address. */
    unsigned port;
    bool port_was_picked, on_loopback;
} Listener;

/* `address` is PORT or ADDRESS:PORT. Says what is wrong if it fails, and returns the exit status.
 * The caller owns the socket. */
int listener_open(Console *console, const char *address, Listener *out);

/* On loopback only this machine's own names are accepted. Otherwise any web site could point its
 * name at 127.0.0.1, and read the answers through a visitor's browser. The header may be NULL. */
bool listener_accepts_host(const Listener *listener, const char *header);
