#include "terminal.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define ERASE_BELOW "\033[J"
#define HIDE_CURSOR "\033[?25l"
#define SHOW_CURSOR "\033[?25h"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

/* A signal waits no longer for a terminal that is not being read. */
enum { SIGNAL_PATIENCE_MS = 250 };

static const int leaving_signals[] = {SIGTSTP, SIGHUP, SIGQUIT, SIGPIPE, SIGABRT, SIGSEGV, SIGBUS};
enum { LEAVING_SIGNALS = sizeof leaving_signals / sizeof *leaving_signals };

static struct {
    int fd;
    bool owns_keyboard;
    bool caught[LEAVING_SIGNALS];
    atomic_bool busy; /* A lock that a handler may take. It guards the rest. */
    atomic_bool held; /* The cursor is hidden. */
    bool has_modes;
    struct termios modes; /* As they were found. */
} terminal;

TerminalSize terminal_size(int fd) {
    struct winsize size = {0};
    ioctl(fd, TIOCGWINSZ, &size);
    return (TerminalSize){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
}

int write_all(int fd, weir_text text) {
    for (size_t done = 0; done < text.size;) {
        ssize_t size = write(fd, text.data + done, text.size - done);
        if (size < 0 && errno != EINTR) return errno;
        if (size > 0) done += (size_t)size;
    }
    return 0;
}

static bool lock(int patience_ms) {
    while (atomic_exchange(&terminal.busy, true)) {
        if (!patience_ms--) return false;
        poll(NULL, 0, 1);
    }
    return true;
}

static void unlock(void) {
    terminal.busy = false;
}

/* A terminal that does not control the process has no background. */
static bool is_in_front(void) {
    pid_t group = tcgetpgrp(terminal.fd);
    return group <= 0 || group == getpgrp();
}

static void hold(void) {
    terminal.held = true;
    terminal.has_modes = terminal.owns_keyboard && tcgetattr(terminal.fd, &terminal.modes) == 0;
    if (!terminal.has_modes) return;
    struct termios modes = terminal.modes;
    /* Without NOFLSH, Ctrl-C would discard output that is on its way, such as half a drawing. */
    modes.c_lflag = (modes.c_lflag & ~(tcflag_t)ECHO) | NOFLSH;
    tcsetattr(terminal.fd, TCSANOW, &modes);
}

static void release(int patience_ms) {
    if (!atomic_exchange(&terminal.held, false)) return;
    /* A shell takes the terminal back as soon as any process of a pipeline stops. */
    bool in_front = is_in_front();
    if (terminal.has_modes && in_front) tcsetattr(terminal.fd, TCSANOW, &terminal.modes);
    if (poll(&(struct pollfd){.fd = terminal.fd, .events = POLLOUT}, 1, patience_ms) != 0)
        write_all(terminal.fd, text_of(in_front ? "\r" ERASE_BELOW SHOW_CURSOR : SHOW_CURSOR));
}

void terminal_yield_to(int signal_number) {
    int interrupted_errno = errno;
    bool locked = lock(SIGNAL_PATIENCE_MS);
    release(SIGNAL_PATIENCE_MS);
    struct sigaction handling;
    sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, &handling);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number); /* It returns when a suspension is over. */
    sigaction(signal_number, &handling, NULL);
    if (locked) unlock();
    errno = interrupted_errno;
}

void terminal_open(int fd, bool owns_keyboard) {
    terminal.fd = fd;
    terminal.owns_keyboard = owns_keyboard;
    struct sigaction action = {.sa_handler = terminal_yield_to, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < LEAVING_SIGNALS; i++) {
        struct sigaction before;
        sigaction(leaving_signals[i], NULL, &before);
        terminal.caught[i] = before.sa_handler == SIG_DFL;
        if (terminal.caught[i]) sigaction(leaving_signals[i], &action, NULL);
    }
}

void terminal_close(void) {
    terminal_restore();
    for (size_t i = 0; i < LEAVING_SIGNALS; i++)
        if (terminal.caught[i]) signal(leaving_signals[i], SIG_DFL);
}

/* Each line overwrites the old one, so nothing flickers. Wrapping is off in case the terminal finds
 * a character wider than Unicode says. */
static void compose(Text *out, weir_text lines) {
    text_put(out, HIDE_CURSOR WRAP_OFF "\r");
    size_t count = 0;
    for (const char *at = lines.data, *end = at + lines.size; at < end; count++) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        if (count) text_put(out, ERASE_LINE_END "\r\n");
        text_add(out, (weir_text){at, (size_t)(line_end - at)});
        at = line_end + 1;
    }
    text_put(out, ERASE_BELOW "\r" WRAP_ON);
    if (count > 1) text_printf(out, "\033[%zuA", count - 1);
}

void terminal_draw(weir_text lines) {
    Text drawing = {0};
    compose(&drawing, lines);
    lock(INT_MAX);
    if (is_in_front()) {
        if (!terminal.held) hold();
        write_all(terminal.fd, text_view(&drawing));
    }
    unlock();
    text_free(&drawing);
}

bool terminal_shows_drawing(void) {
    return terminal.held;
}

void terminal_erase(void) {
    lock(INT_MAX);
    if (terminal.held && is_in_front()) write_all(terminal.fd, text_of("\r" ERASE_BELOW));
    unlock();
}

void terminal_restore(void) {
    lock(INT_MAX);
    release(-1);
    unlock();
}
