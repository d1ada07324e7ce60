/* piece.h: one read of a file, done and decoded on any worker.
 *
 * A reader that reaches this place will still hold the start of an unfinished record. The piece
 * guesses that to be what follows the last newline, and then calls its decoder just as the reader
 * would call its own. If the guess proves right the reader takes those calls as made, so batches
 * begin and end at the same rows whoever decodes them.
 */
#pragma once

#include "connector/lane.h"
#include "format/bad_records.h"

/* What the pieces of a table share. It changes only while all are at rest. */
typedef struct {
    const Source *source;
    /* Gives the source's batch for rows of the current file. Any worker may call. */
    Batch (*make_batch)(const Source *source, const Decoded *decoded, Arena *arena);
    const ConnectorContext *context;
    const FormatSpec *format;
    const Demand *demand; /* Of the format's row. */
    size_t read_bytes;

    int fd;
    const Origin *file;
    Buffer layout; /* What Decoder.save_file is expected to write between any two lines. */
} PieceSpec;

/* One call of Decoder.read_file. */
typedef struct {
    Decoded decoded;
    PreparedBatch *prepared; /* Or NULL. */
    MishapList mishaps;
    size_t used_bytes;
    int64_t first_line, lines;
} DecodeStep;

typedef struct {
    Lane lane;
    const PieceSpec *spec;
    FormatSpec format;
    Uncounted uncounted;
    Decoder *decoder;
    Buffer buffer, layout;
    /* What piece_run gives: */
    Str fresh;      /* The bytes from `offset` on. Empty if the file did not give them all. */
    size_t carried; /* The guess. So many bytes before `fresh` are the file's too. */
    LIST(DecodeStep) steps;
    bool is_complete; /* No call was left to the reader. */
    /* Set by the reader: */
    size_t steps_taken;
    bool was_followed; /* It decoded these very bytes, by taking steps or by itself. */
} Piece;

Piece *piece_new(const PieceSpec *spec);
void piece_free(Piece *piece);
/* `look_back` is how far before `offset` to seek the newline. */
void piece_run(Piece *piece, int64_t offset, size_t look_back);
/* Drops the results. Call it between any two runs. */
void piece_clear(Piece *piece);
/* What it has decoded: the bytes that it guesses the reader to hold, and the fresh ones. */
Str piece_bytes(const Piece *piece);
/* Moves `in` on as the next call of the reader's decoder would. NULL when there is no step left. */
const DecodeStep *piece_take_step(Piece *piece, FileInput *in);

/* Replaces `out` with what the decoder knows of its file. */
Str decoder_layout(const Decoder *decoder, Buffer *out);
