/* editor.h: lines from a terminal, with libedit's keys, a history and completion. */
#pragma once

#include "cli/console.h"
#include "cli/text.h"

typedef struct Editor Editor;

typedef enum {
    LINE_READ,
    LINE_CANCELLED,  /* Ctrl-C */
    LINE_NONE,       /* Ctrl-D, or the end of the input. */
    LINE_TERMINATED, /* SIGTERM */
} LineEvent;

/* It draws on `screen`. If it cannot be opened it says why, and gives NULL. */
Editor *editor_open(Console *console, int screen);
void editor_close(Editor *editor); /* Accepts NULL. */

/* Appends a line to the earlier lines of its statement, which completion takes into account. */
LineEvent editor_read(Editor *editor, const char *prompt, Text *statement);
void editor_remember(Editor *editor, weir_text statement);
void editor_clear_screen(Editor *editor);
