#include "stop_signals.h"

#include "terminal.h"

#include <stdatomic.h>

/* For the handler. */
static weir_session *stopped_session;
static atomic_bool was_interrupted, was_terminated, outlives_interrupts;
static atomic_int last_signal;

static void stop_session(int signal_number) {
    bool is_second =
        atomic_exchange(signal_number == SIGINT ? &was_interrupted : &was_terminated, true);
    if (is_second && !(signal_number == SIGINT && outlives_interrupts))
        terminal_yield_to(signal_number);
    last_signal = signal_number;
    weir_stop(stopped_session);
}

StopHandlers stop_signals_catch(weir_session *session) {
    stopped_session = session;
    was_interrupted = was_terminated = false;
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
    return was_interrupted && !outlives_interrupts;
}
