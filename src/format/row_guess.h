/* row_guess.h: how many rows to make room for, at the start of a batch from a file.
 *
 * A read holds few records if they are wide, and room for a full batch in each of their columns
 * would spread those few over many pages. A decoder grows its columns when the guess is too low.
 */
#pragma once

#include "base/compiler.h"

#include <stddef.h>

/* A zeroed one has seen no batch. */
typedef struct {
    size_t most_rows;
} RowGuess;

static inline size_t row_guess_room(RowGuess guess, size_t max_rows) {
    enum { SPARE_ROWS = 4 };
    return MIN(guess.most_rows + guess.most_rows / 8 + SPARE_ROWS, max_rows);
}

static inline void row_guess_note(RowGuess *guess, size_t rows) {
    guess->most_rows = MAX(guess->most_rows, rows);
}
