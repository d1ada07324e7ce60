/* board.h: where a session's jobs post their figures, and any thread reads them.
 *
 * What is posted never changes, and is shared by counting its users. A running job does not wait
 * for the board's lock: if a reader has it, the job posts next time.
 */
#pragma once

#include "base/diagnoses.h"

typedef struct Board Board;
typedef struct BoardEntry BoardEntry;
typedef struct weir_metrics weir_metrics;

Board *board_new(void);
void board_free(Board *board); /* No job is running. */

weir_metrics *board_read(Board *board);
void board_reading_free(weir_metrics *reading); /* Accepts NULL. */
