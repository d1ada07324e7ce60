#include "connector/filesystem/piece.h"

#include <unistd.h>

#define NO_GUESS SIZE_MAX
/* Lines are counted from here until the true number is known. No header is that far down. */
#define UNKNOWN_LINE (INT64_C(1) << 60)

Str decoder_layout(const Decoder *decoder, Buffer *out) {
    out->size = 0;
    if (decoder->save_file) decoder->save_file(decoder, out);
    return buffer_view(out);
}

/* A failure is left for the reader to meet again. */
static bool read_bytes(Piece *piece, int64_t offset, size_t look_back) {
    size_t size = piece->spec->read_bytes;
    size_t before = MIN(look_back, (size_t)offset);
    char *bytes = buffer_reserve(&piece->buffer, before + size);
    ssize_t count = pread(piece->spec->fd, bytes, before + size, offset - (int64_t)before);
    if (count != (ssize_t)(before + size)) return false;
    piece->fresh = (Str){bytes + before, size};
    const char *newline = memrchr(bytes, '\n', before);
    piece->carried = newline ? (size_t)(piece->fresh.data - (newline + 1)) : NO_GUESS;
    return newline;
}

Str piece_bytes(const Piece *piece) {
    return (Str){piece->fresh.data - piece->carried, piece->carried + piece->fresh.size};
}

/* A layout may hold line numbers, so a step that changes it is the reader's to take. */
static bool try_step(Piece *piece, FileInput *in, DecodeStep *step) {
    const PieceSpec *spec = piece->spec;
    Decoder *decoder = piece->decoder;
    Lane *lane = &piece->lane;
    FileInput from = *in;
    Error ignored;
    *step = (DecodeStep){.first_line = from.line};
    piece->uncounted = (Uncounted){.arena = &lane->arena};
    if (decoder->read_file(decoder, in, spec->context->batch_rows, &lane->arena, &step->decoded,
                           &ignored) != OK ||
        lane->has_reported ||
        !str_equal(decoder_layout(decoder, &piece->layout), buffer_view(&spec->layout)))
        return false;
    step->mishaps = piece->uncounted.list;
    step->used_bytes = from.bytes.size - in->bytes.size;
    step->lines = in->line - from.line;
    Batch batch = spec->make_batch(spec->source, &step->decoded, &lane->arena);
    step->prepared = lane_prepare(lane, &batch);
    return true;
}

void piece_run(Piece *piece, int64_t offset, size_t look_back) {
    const PieceSpec *spec = piece->spec;
    if (!read_bytes(piece, offset, look_back)) return;
    if (!piece->decoder)
        piece->decoder =
            spec->format->format->open_decoder(&piece->format, spec->demand, &piece->lane.reporter);
    if (piece->decoder->begin_file)
        piece->decoder->begin_file(piece->decoder, buffer_view(&spec->layout));
    FileInput in = {.origin = spec->file, .bytes = piece_bytes(piece), .line = UNKNOWN_LINE};
    for (DecodeStep step; !piece->is_complete && !lane_is_full(&piece->lane);) {
        if (!try_step(piece, &in, &step)) return;
        LIST_PUSH(&piece->lane.arena, &piece->steps, step);
        piece->is_complete = !in.bytes.size || !(step.used_bytes || step.decoded.rows);
    }
}

Piece *piece_new(const PieceSpec *spec) {
    Piece *piece = NEW(Piece);
    piece->spec = spec;
    piece->format = *spec->format;
    piece->format.uncounted = &piece->uncounted;
    lane_open(&piece->lane, spec->source);
    return piece;
}

static void close_decoder(Piece *piece) {
    if (piece->decoder) piece->decoder->close(piece->decoder);
    piece->decoder = NULL;
}

void piece_free(Piece *piece) {
    close_decoder(piece);
    lane_close(&piece->lane);
    buffer_free(&piece->buffer);
    buffer_free(&piece->layout);
    free(piece);
}

void piece_clear(Piece *piece) {
    /* A decoder says some things only once, so it is kept only if the reader's has said them too.
     */
    if (piece->lane.has_reported && !piece->was_followed) close_decoder(piece);
    arena_reset(&piece->lane.arena);
    piece->lane.has_reported = piece->is_complete = piece->was_followed = false;
    piece->fresh = (Str){0};
    piece->steps = (__typeof__(piece->steps)){0};
    piece->carried = piece->steps_taken = 0;
}

const DecodeStep *piece_take_step(Piece *piece, FileInput *in) {
    piece->was_followed = true;
    if (piece->steps_taken == piece->steps.count) return NULL;
    DecodeStep *step = &piece->steps.items[piece->steps_taken++];
    Decoded *decoded = &step->decoded;
    int64_t shift = in->line - step->first_line;
    positions_shift(decoded->positions, decoded->rows, shift);
    for (size_t i = 0; i < decoded->rejected.count; i++)
        decoded->rejected.items[i].position += shift;
    for (size_t i = 0; i < step->mishaps.count; i++)
        step->mishaps.items[i].record.position += shift;
    in->bytes = str_from(in->bytes, step->used_bytes);
    in->line += step->lines;
    return step;
}
