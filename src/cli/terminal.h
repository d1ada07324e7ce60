/* terminal.h: draws lines that will be replaced, and leaves the terminal as it was found.
 *
 * The cursor rests, hidden, at the start of what was drawn. One fixed sequence therefore erases it,
 * whatever a resize has done to its lines, and a signal handler can send that. Typing is not echoed
 * meanwhile, as it would move the cursor. The state is the process's, as signal handlers need it.
 */
#pragma once

#include "text.h"

#define ERASE_LINE_END "\033[K"

typedef struct {
    size_t columns, rows;
} TerminalSize;

TerminalSize terminal_size(int fd);
/* Returns 0 or an errno value. */
int write_all(int fd, weir_text text);

/* Until terminal_close, a signal that ends or suspends the process first restores the terminal.
 * `owns_keyboard` is false if another process, such as a pager, may set the terminal's modes. */
void terminal_open(int fd, bool owns_keyboard);
void terminal_close(void);

/* Replaces what was drawn with `lines`, which must fit. Does nothing in the background. */
void terminal_draw(weir_text lines);
/* False too after a suspension, and in the background. */
bool terminal_shows_drawing(void);
/* Makes way for lasting text, before another drawing. */
void terminal_erase(void);
/* Erases, and gives the cursor and the echo back. */
void terminal_restore(void);

/* For a signal's handler: restores the terminal, then lets the signal do as it does by default. */
void terminal_yield_to(int signal_number);
