/* output.h: rows on their way to the user, in the form that was asked for.
 *
 * Each call that returns an int returns 0 or an errno value.
 */
#pragma once

#include "arguments.h"
#include "table.h"

typedef struct {
    Screen *screen;
    OutputForm form;
    Table table;
} Output;

int output_rows(Output *output, weir_rows *rows);
int output_end_result(Output *output, const weir_rows *rows);
/* A terminal gets them made safe, and anything else gets them byte for byte. */
int output_lines(Output *output, const Stream *stream, weir_text lines, Safety safety);
