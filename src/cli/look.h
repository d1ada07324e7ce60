/* look.h: what a stream can show, and the colours and numbers that are shown on it. */
#pragma once

#include "text.h"

#include <stdint.h>

/* All false for a file or a pipe. */
typedef struct {
    bool is_terminal;
    bool moves_cursor; /* Unless TERM is dumb. */
    bool has_colour, has_unicode;
} Look;

Look look_of(int fd);

typedef enum { INK_PLAIN, INK_BOLD, INK_DIM, INK_RED, INK_GREEN, INK_YELLOW, INK_CYAN } Ink;

/* Adds safe text, in that ink if there are colours. */
void paint(Text *out, Look look, Ink ink, weir_text safe);
const char *glyph(Look look, const char *unicode, const char *ascii);

/* Its text lasts until the end of the expression that made it. */
typedef struct {
    char text[32];
} Amount;

Amount amount_exact(uint64_t count);     /* 1,234,567 */
Amount amount_rough(double count);       /* 1.23M */
Amount amount_bytes(uint64_t bytes);     /* 1.5 MB */
Amount amount_duration(int64_t span_ms); /* 35 ms, 2.4 s, 3 min 5 s */
Amount amount_clock(int64_t span_ms);    /* 0:07, 1:02:03 */
const char *plural(uint64_t count);      /* "s", or nothing. */
