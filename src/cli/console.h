/* console.h: a session, and all that its user sees: rows, messages, the status line, the summary.
 *
 * Whatever passes through here is made safe for a terminal, heeds --quiet and --log-format, and is
 * never torn by the status line. A process has one console.
 *
 *     console_begin(console);
 *     int exit_status = console_end(console, weir_run(console_session(console), &script));
 */
#pragma once

#include "arguments.h"

typedef struct Console Console;

enum { EXIT_USAGE = 2 };

/* Opens the session too. If that fails it says why, and gives NULL. */
Console *console_open(const Arguments *arguments);
void console_close(Console *console);
weir_session *console_session(const Console *console);

/* Between these two, Ctrl-C and SIGTERM stop the session's call, a second one ends the process, and
 * jobs have a status line. Outside them, the terminal and the signal handlers are the caller's.
 * console_end gives the summary, and then does as console_report. */
void console_begin(Console *console);
int console_end(Console *console, weir_status status);
/* For the process's last call: the signals stay caught, so a late one leaves the exit status be. */
void console_begin_last(Console *console);

void console_show_error(Console *console, const weir_error *error);
/* Shows the session's last error, unless the status is WEIR_OK. Returns the exit status. */
int console_report(Console *console, weir_status status);
/* Says what is wrong with the command line, and where to find help. Returns EXIT_USAGE. */
int console_misuse(Console *console, const char *mistake);

typedef enum { SAY_NOTE, SAY_WARNING, SAY_ERROR } SayLevel;

/* "note: ...", on standard error. Safe in any thread. */
__attribute__((format(printf, 3, 4))) void console_say(Console *console, SayLevel level,
                                                       const char *format, ...);
/* Whole lines for standard output. Returns 0 or an errno value. */
int console_print(Console *console, weir_text lines);
