/* frame.h: draws the lines of a table.
 *
 * A row is its cells, one after another: each is safe text that ends in a zero byte.
 */
#pragma once

#include "look.h"

#define NULL_CELL "<NULL>"

typedef struct {
    size_t need;  /* The width of its widest cell. */
    size_t width; /* As frame_fit left it. */
    bool is_number;
} FrameColumn;

/* What becomes of a cell that is wider than its column, and of a table that cannot be narrowed. */
typedef enum {
    FRAME_WRAPS, /* It takes more lines; the table stays wide. Nothing is lost. */
    FRAME_CUTS,  /* Its end is left out, and so are the last columns. A row is one line. */
} Overflow;

typedef struct {
    Look look;
    FrameColumn *columns;
    size_t column_count;
    size_t shown_count; /* As frame_fit left it. */
    Overflow overflow;
    Text header; /* A row. */
} Frame;

enum { FRAME_LINES = 4 }; /* Those of frame_open and frame_close, under FRAME_CUTS. */

void frame_add_column(Frame *frame, const char *name, bool is_number);
void frame_free(Frame *frame);
void frame_add_cell(const Frame *frame, Text *row, weir_text value);

/* Raises the columns' needs to the row's. Returns where the row ends. */
const char *frame_measure(Frame *frame, const char *row);
/* Lowers them to the header's. */
void frame_forget_rows(Frame *frame);
/* Sets the widths, narrowing the widest text until the table takes at most `room` columns. */
void frame_fit(Frame *frame, size_t room, Overflow overflow);
/* Whether that would change any width. */
bool frame_needs_fitting(const Frame *frame, size_t room);

void frame_open(const Frame *frame, Text *out);
const char *frame_write_row(const Frame *frame, const char *row, Text *out); /* As frame_measure. */
void frame_write_gap(const Frame *frame, size_t hidden_rows, Text *out);
void frame_close(const Frame *frame, Text *out);
