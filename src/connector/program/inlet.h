/* inlet.h: a bounded queue of batches, from a thread of the program's to one run of a job.
 *
 * What the job has taken is gone, so it cannot go back to a checkpoint by itself. The program can:
 * it asks how many rows the checkpoint covers, and goes on from there.
 */
#pragma once

#include "column/batch.h"

typedef struct Inlet Inlet;

/* It is freed with the arena. At most `capacity` batches wait. */
Inlet *inlet_new(Arena *arena, size_t capacity);

/* For the program. */

/* Waits for room, unless this is the thread that would make it. Takes over `memory`, which keeps
 * the batch alive, and leaves it empty. Returns false, and drops the rows, if the inlet has ended
 * or is shut. */
bool inlet_put(Inlet *inlet, Arena *memory, const Batch *rows);
/* After the batches so far, the job gets the end of its input or, if that is set, the failure. */
void inlet_end(Inlet *inlet, const Error *failure);
/* Waits until the inlet is opened. -1 if it is shut first. */
int64_t inlet_first_row(Inlet *inlet);

/* For the job. */

/* `wake_fd` is signalled for all news. Returns false if the inlet has been used or shut before. */
bool inlet_open(Inlet *inlet, int wake_fd, int64_t first_row);
/* The next batch, valid until the next call; NULL if there is none now. */
MUST_USE Status inlet_take(Inlet *inlet, const Batch **out, bool *ended, Error *err);
/* No job will take any more. May be called again. */
void inlet_shut(Inlet *inlet);
/* In any thread: shuts it, unless a job has opened it and will do so itself. */
void inlet_abandon(Inlet *inlet);
