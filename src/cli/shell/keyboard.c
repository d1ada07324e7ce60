#include "keyboard.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static int signal_pipe[2]; /* For the handler. */

static void pass_on(int signal_number) {
    int interrupted_errno = errno;
    char number = (char)signal_number;
    ssize_t written = write(signal_pipe[1], &number, 1);
    (void)written; /* A full pipe wakes its reader as well. */
    errno = interrupted_errno;
}

bool keyboard_open(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGCONT, SIGWINCH};
    if (pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0) return false;
    struct sigaction action = {.sa_handler = pass_on, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, NULL);
    return true;
}

Key keyboard_wait(void) {
    mbstate_t state = {0};
    for (;;) {
        struct pollfd sources[] = {{signal_pipe[0], POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
        if (poll(sources, 2, -1) < 0) continue;
        char byte;
        if (read(signal_pipe[0], &byte, 1) == 1) return (Key){.signal_number = byte};
        if (read(STDIN_FILENO, &byte, 1) != 1) return (Key){.has_ended = true};
        Key key = {0};
        size_t size = mbrtowc(&key.character, &byte, 1, &state);
        if (size <= 1) return key;
        if (size == (size_t)-1) state = (mbstate_t){0};
    }
}
