/* history_file.h: the statements of earlier shells, without their secrets, for the user alone.
 *
 * It has a statement a line, and is appended to, so that shells which run together lose none.
 */
#pragma once

#include "cli/console.h"

#include <stdio.h>

enum { HISTORY_LENGTH = 1000 };

/* $WEIR_HISTORY, else ~/.weir_history. Gives each statement, oldest first. Returns NULL if there is
 * to be no file, and warns if there cannot be one. */
FILE *history_file_open(Console *console, void (*recall)(void *context, const char *statement),
                        void *context);
void history_file_add(FILE *file, weir_text statement); /* Accepts a NULL file. */
