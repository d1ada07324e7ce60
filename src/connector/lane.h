/* lane.h: room for a worker to decode one piece of a source ahead of its turn.
 *
 * Such work is tentative. It has no effect until the job's thread, going through the input in
 * order, takes its results for its own. That thread redoes whatever failed or had something to
 * report, so errors and warnings are those of a single thread.
 */
#pragma once

#include "connector/source.h"

enum { MOST_LANES = 32 };

typedef struct {
    Arena arena;       /* For the results. Reset it before each piece. */
    Reporter reporter; /* For the lane's decoders. It passes nothing on. */
    bool has_reported;
    Preparer *preparer; /* Or NULL. */
} Lane;

/* Enough that no worker runs dry while the job's thread is busy; none for a single worker. */
size_t lanes_wanted(const ConnectorContext *context);

void lane_open(Lane *lane, const Source *source);
void lane_close(Lane *lane);
/* Has the operators after the source do what they can with a batch. May give NULL. */
PreparedBatch *lane_prepare(Lane *lane, const Batch *batch);
/* Whether the results have grown so large that the rest is better left to the job's thread. */
bool lane_is_full(const Lane *lane);

void positions_shift(int64_t *positions, size_t count, int64_t shift);
