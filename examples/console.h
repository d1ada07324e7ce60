/* What the example programs share: a session that prints to the terminal, and stops on Ctrl-C. */
#pragma once

#include <weir/job.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static weir_session *console_session;

static inline void console_stop(int signal_number) {
    (void)signal_number;
    weir_stop(console_session); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe there.
}

static inline int console_print(void *context, bool to_stderr, weir_text lines) {
    (void)context;
    FILE *file = to_stderr ? stderr : stdout;
    return fwrite(lines.data, 1, lines.size, file) == lines.size && fflush(file) == 0 ? 0 : errno;
}

static inline void console_note(void *context, weir_level level, const char *message) {
    (void)context;
    fprintf(stderr, "%s: %s\n", level == WEIR_WARNING ? "warning" : "note", message);
}

static inline weir_session *console_open(void) {
    console_session =
        weir_open(&(weir_options){.on_print = console_print, .on_message = console_note});
    if (!console_session) {
        perror("weir_open");
        exit(EXIT_FAILURE);
    }
    signal(SIGINT, console_stop);
    signal(SIGTERM, console_stop);
    return console_session;
}

/* Reports how the last job ended, closes the session, and gives the program's exit status. */
static inline int console_close(weir_session *session, weir_status status) {
    if (status != WEIR_OK) fputs(weir_last_error(session)->report, stderr);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    weir_close(session);
    return status == WEIR_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Runs what has been built, and closes. */
static inline int console_run(weir_session *session) {
    return console_close(session, weir_execute(session));
}

/* An environment variable, or its default. */
static inline const char *setting(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value ? value : fallback;
}
