#include "screen.h"

#include "stop_signals.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Screen screen_new(void) {
    struct stat facts;
    return (Screen){
        .out = {STDOUT_FILENO, look_of(STDOUT_FILENO)},
        .err = {STDERR_FILENO, look_of(STDERR_FILENO)},
        .out_is_pipe = fstat(STDOUT_FILENO, &facts) == 0 &&
                       (S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode)),
    };
}

bool screen_begin(Screen *screen, bool wants_status) {
    screen->has_wiped_interrupt = false;
    screen->shows_status = wants_status && screen->err.look.moves_cursor;
    screen->live = screen->shows_status            ? &screen->err
                   : screen->out.look.moves_cursor ? &screen->out
                                                   : NULL;
    if (screen->live) terminal_open(screen->live->fd, !screen->out_is_pipe);
    return screen->live;
}

void screen_end(Screen *screen) {
    if (screen->live) terminal_close();
    screen->live = NULL;
    screen->shows_status = false;
    for (size_t i = 0; i < LIVE_PARTS; i++) text_free(&screen->parts[i]);
    text_free(&screen->drawn);
}

/* While nothing is drawn the terminal echoes a ^C, which would push the next line aside. */
static void wipe_interrupt(Screen *screen, const Stream *stream) {
    if (!stream->look.moves_cursor || screen->has_wiped_interrupt || stop_signals_last() != SIGINT)
        return;
    screen->has_wiped_interrupt = true;
    write_all(stream->fd, text_of("\r" ERASE_LINE_END));
}

int screen_write(Screen *screen, const Stream *stream, weir_text lines) {
    if (!lines.size) return 0;
    /* The pipe's reader may now write to the terminal, at times that cannot be known here. */
    if (stream == &screen->out && screen->out_is_pipe && screen->live) screen_end(screen);
    bool makes_way = screen->drawn.size && stream->look.is_terminal;
    if (makes_way) terminal_erase();
    wipe_interrupt(screen, stream);
    int failure = write_all(stream->fd, lines);
    if (makes_way) {
        screen->drawn.size = 0;
        screen_refresh(screen);
    }
    return failure;
}

Text *screen_part(Screen *screen, LivePart part) {
    screen->parts[part].size = 0;
    return &screen->parts[part];
}

/* A line stays free for the command that was typed, and a column for the cursor. */
TerminalSize screen_room(const Screen *screen) {
    TerminalSize size = terminal_size(screen->live->fd);
    return (TerminalSize){size.columns - 1, size.rows - (size.rows > 1)};
}

void screen_refresh(Screen *screen) {
    if (!screen->live) return;
    Text lines = {0};
    for (size_t i = 0; i < LIVE_PARTS; i++) text_add(&lines, text_view(&screen->parts[i]));
    TerminalSize size = terminal_size(screen->live->fd);
    bool is_drawn = terminal_shows_drawing() && size.columns == screen->drawn_size.columns &&
                    size.rows == screen->drawn_size.rows &&
                    strcmp(text_string(&lines), text_string(&screen->drawn)) == 0;
    if (!lines.size) {
        terminal_restore();
    } else if (!is_drawn) {
        terminal_draw(text_view(&lines));
    }
    text_free(&screen->drawn);
    screen->drawn = lines;
    screen->drawn_size = size;
}
