/* screen.h: standard output and standard error, and the live lines that stay below their text.
 *
 * One thread at a time may use it.
 */
#pragma once

#include "look.h"
#include "terminal.h"

typedef struct {
    int fd;
    Look look;
} Stream;

typedef enum { LIVE_TABLE, LIVE_STATUS, LIVE_PARTS } LivePart; /* From the top. */

typedef struct {
    Stream out, err;
    bool out_is_pipe;
    bool shows_status;
    bool has_wiped_interrupt;
    const Stream *live; /* Where the live lines go; NULL while there may be none. */
    Text parts[LIVE_PARTS];
    Text drawn;
    TerminalSize drawn_size;
} Screen;

Screen screen_new(void);
/* Allows live lines until screen_end, and returns whether there is a terminal for them. */
bool screen_begin(Screen *screen, bool wants_status);
void screen_end(Screen *screen);

/* Writes whole lines above the live ones, as they are. Returns 0 or an errno value. */
int screen_write(Screen *screen, const Stream *stream, weir_text lines);
/* Empties a part of the live lines, for the caller to fill. The next write or refresh shows it. */
Text *screen_part(Screen *screen, LivePart part);
void screen_refresh(Screen *screen);
/* What the live lines may take in all. */
TerminalSize screen_room(const Screen *screen);
