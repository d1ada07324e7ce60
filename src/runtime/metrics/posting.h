/* posting.h: a job's side of the board. */
#pragma once

#include "runtime/metrics/board.h"
#include "weir/metrics.h"

typedef struct {
    _Atomic size_t users;
    Arena arena;
    weir_job_metrics job; /* The board adds its id, phase, error, restarts and diagnoses. */
} Figures;

Figures *figures_new(void);

/* Each call that is given figures takes them over. The entry is the job's until it leaves. */
BoardEntry *board_enter(Board *board, Figures *first);
Diagnoses *board_diagnoses(BoardEntry *entry);
/* Unless `wait` is set, figures that cannot be posted at once are dropped. */
void board_post(BoardEntry *entry, Figures *figures, bool wait);
/* With FINISHED, STOPPED or FAILED the job leaves. */
void board_set_phase(BoardEntry *entry, weir_phase phase, const char *error);
