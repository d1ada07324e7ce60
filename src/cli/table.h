/* table.h: a result as an aligned table on standard output.
 *
 * Rows are held until a flush, so that the columns can fit them, and a later, wider value widens
 * its column from there on. On a terminal, a result that has changes is instead kept up to date in
 * the live lines, and written when it ends. What is written is never cut.
 */
#pragma once

#include "frame.h"
#include "row_set.h"
#include "screen.h"

/* A zeroed table is ready for a result. */
typedef struct {
    Frame frame;
    bool has_begun, is_open, has_written_rows;
    Text held; /* Rows that wait for a flush. */
    size_t held_count;
    RowSet *current; /* While it is updated in place. */
} Table;

/* Those that return an int return 0 or an errno value. */

int table_add(Table *table, weir_rows *rows, Screen *screen);
int table_flush(Table *table, Screen *screen);
/* Before other text goes to `stream`: closes the frame, if that text would land inside it. */
void table_make_way(Table *table, const Stream *stream, Screen *screen);
/* Fills the table's part of the live lines. */
void table_draw(Table *table, TerminalSize room, Screen *screen);
/* Closes the frame, and leaves the table ready for the next result. */
int table_end(Table *table, const weir_rows *rows, Screen *screen);
