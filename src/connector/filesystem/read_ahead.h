/* read_ahead.h: keeps the crew busy with the next pieces of the file that is being read.
 *
 * A run covers whole pieces of one plain file. It is given up when most of its guesses are wrong,
 * as they are if few lines start a record, and ever more is then read alone before the next.
 */
#pragma once

#include "connector/filesystem/input.h"
#include "connector/filesystem/piece.h"

/* Asks for one read. */
typedef struct {
    Task task;
    Piece *piece;
    int64_t offset;
    size_t look_back;
} ReadOrder;

typedef struct {
    PieceSpec spec;               /* The owner sets what does not depend on the file. */
    ReadOrder orders[MOST_LANES]; /* A ring. The counts below go on past its end. */
    size_t ring_size;
    size_t released, taken, submitted;
    bool is_running;
    int64_t next_offset, end_offset; /* What the run has yet to submit. */
    size_t look_back;
    size_t reads_alone;
    uint64_t helped_ns; /* Summed until the owner takes it. */
    unsigned credit, failed_runs;
} ReadAhead;

/* Call it before each read outside a run, which would be at `offset`; it may begin one there.
 * `decoder` is NULL unless it has given rows of this file and stands at the start of a line. */
void read_ahead_offer(ReadAhead *ahead, const Input *input, const Origin *file, int64_t offset,
                      const Decoder *decoder);
/* The next piece of the run, for a reader that holds `carried` unused bytes. It is valid until the
 * next call. NULL ends the run, and the input's own position is then out of date. */
Piece *read_ahead_next(ReadAhead *ahead, size_t carried);
void read_ahead_stop(ReadAhead *ahead);
void read_ahead_free(ReadAhead *ahead);
