/* keyboard.h: waits for a key or a signal, whichever comes first, and misses neither. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <wchar.h>

/* Catches SIGINT, SIGTERM, SIGCONT and SIGWINCH from now on. Sets errno if it fails. */
bool keyboard_open(void);

typedef struct {
    int signal_number; /* Or zero. */
    bool has_ended;    /* The terminal has gone. */
    wchar_t character; /* If neither. Bytes that are not UTF-8 are passed over. */
} Key;

Key keyboard_wait(void);
