/* stop_signals.h: SIGINT and SIGTERM.
 *
 * The first stops the session's call, so a job ends on a checkpoint. A second of its kind ends the
 * process at once, which is as safe as any crash.
 */
#pragma once

#include "weir/weir.h"

#include <signal.h>

typedef struct {
    struct sigaction interrupt, terminate;
} StopHandlers;

/* Returns the handlers that it replaced. */
StopHandlers stop_signals_catch(weir_session *session);
void stop_signals_hand_to(const StopHandlers *handlers);
/* From now on no SIGINT ends the process while they are caught. */
void stop_signals_outlive_interrupts(void);
/* The last that has come since they were caught, or zero. */
int stop_signals_last(void);
bool stop_signals_next_interrupt_ends(void);
