#include "stop_signals.h"

#include "terminal.h"

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

/* For the handler. */
static weir_session *stopped_session;
static _Atomic int64_t interrupted_at_ms, terminated_at_ms; /* Zero: not yet. */
static atomic_bool outlives_interrupts;
static atomic_int last_signal;

/* timeout(1) signals the process and then its group, and wrappers pass on a Ctrl-C that we have had
 * ourselves. Either is one request, which must not cost the last checkpoint. */
static bool repeats_earlier(_Atomic int64_t *first_at_ms) {
    enum { SAME_REQUEST_MS = 100 };
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000, earlier_ms = 0;
    return !atomic_compare_exchange_strong(first_at_ms, &earlier_ms, now_ms) &&
           now_ms - earlier_ms >= SAME_REQUEST_MS;
}

static void stop_session(int signal_number) {
    bool is_second =
        repeats_earlier(signal_number == SIGINT ? &interrupted_at_ms : &terminated_at_ms);
    if (is_second && !(signal_number == SIGINT && outlives_interrupts))
        terminal_yield_to(signal_number);
    last_signal = signal_number;
    weir_stop(stopped_session);
}

StopHandlers stop_signals_catch(weir_session *session) {
    stopped_session = session;
    interrupted_at_ms = terminated_at_ms = 0;
    last_signal = 0;
    struct sigaction action = {.sa_handler = stop_session, .sa_flags = SA_RESTART};
    StopHandlers replaced;
    sigaction(SIGINT, &action, &replaced.interrupt);
    sigaction(SIGTERM, &action, &replaced.terminate);
    return replaced;
}

void stop_signals_hand_to(const StopHandlers *handlers) {
    sigaction(SIGINT, &handlers->interrupt, NULL);
    sigaction(SIGTERM, &handlers->terminate, NULL);
}

void stop_signals_outlive_interrupts(void) {
    outlives_interrupts = true;
}

int stop_signals_last(void) {
    return last_signal;
}

bool stop_signals_next_interrupt_ends(void) {
    return interrupted_at_ms && !outlives_interrupts;
}
