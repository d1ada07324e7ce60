/* layout.h: how one CSV file is laid out, settled once from its first lines.
 *
 * The answer depends on the file's bytes alone, and a plain file's first line is enough for it, so
 * that rows from a pipe are not held back.
 */
#pragma once

#include "format/csv/convert.h"

typedef struct {
    char delimiter;           /* Zero: the table's own. */
    int64_t header_line;      /* Zero: there is no header. */
    Str title;                /* The first text above the header, if any. */
    int64_t doubtful_line;    /* The first, if it looks like a header or title and is kept; or 0. */
    bool is_heading;          /* That line is no row, whichever columns the query reads. */
    bool is_dense;            /* Its first row has no blank field. */
    DecimalMark decimal_mark; /* As its first rows show it. */
    bool is_spaced;           /* A space follows each delimiter of its first row. */
} CsvLayout;

/* Moves `in` from the top of a file to its first row. Leaves it where it is, with *settled false,
 * when that takes more bytes. */
MUST_USE Status csv_layout_settle(CsvConverter *converter, FileInput *in, Arena *arena,
                                  CsvLayout *out, bool *settled, Error *err);
