#include "connector/filesystem/file_reader.h"

enum { COLUMNS_PER_PIECE = 128, MOST_PIECES_PER_READ = 8 };

static size_t count_columns(const Type *type, const Demand *demand) {
    if (!demand_needed(demand)) return 0;
    if (type->kind != TYPE_ROW) return 1;
    size_t count = 0;
    for (size_t i = 0; i < type->field_count; i++)
        count += count_columns(type->fields[i].type, demand_field(demand, i));
    return count;
}

/* A batch costs something for each of its columns, which only tens of rows repay. So wide records
 * are read in longer stretches. Those that are merely long do better in what fits the cache. */
static size_t choose_read_bytes(const PieceSpec *spec) {
    size_t pieces = 1 + count_columns(spec->format->row, spec->demand) / COLUMNS_PER_PIECE;
    return spec->context->piece_bytes * MIN(pieces, MOST_PIECES_PER_READ);
}

void file_reader_open(FileReader *reader, PieceSpec spec, const Reporter *reporter) {
    spec.read_bytes = choose_read_bytes(&spec);
    reader->ahead.spec = spec;
    reader->bad = bad_records_open(spec.format, reporter, true);
    reader->format = *spec.format;
    reader->format.uncounted = &reader->uncounted;
    reader->decoder = spec.format->format->open_decoder(&reader->format, spec.demand, reporter);
}

static Status resume(FileReader *reader, Str position, Str *layout, Error *err) {
    Reader saved = {.rest = position};
    reader->unread.line = reader_int(&saved);
    int64_t size = reader_int(&saved);
    uint64_t fingerprint = (uint64_t)reader_int(&saved);
    reader->offset = reader_int(&saved);
    *layout = saved.rest;
    const struct stat *status = input_status(reader->input);
    bool shrank = status->st_size < size;
    uint64_t found = ~fingerprint;
    if (!shrank && S_ISREG(status->st_mode))
        TRY(input_fingerprint(reader->input, size, &found, err));
    if (found == fingerprint) return input_seek(reader->input, reader->offset, err);
    error_describe(err, ERR_IO, NO_SPAN, "cannot resume at %s: the file %s since the checkpoint",
                   origin_place(reader->unread.origin, reader->unread.line).text,
                   shrank ? "has shrunk" : "was replaced");
    error_hint(err, "put the file back as it was, or start over with --fresh");
    return ERR_IO;
}

Status file_reader_begin(FileReader *reader, const Origin *file, Str position, Error *err) {
    TRY(input_open(file->name, &reader->input, err));
    if (reader->charset) input_convert_from(reader->input, reader->charset);
    reader->buffer.size = reader->tried_size = 0;
    reader->unread = (FileInput){.origin = file, .bytes = STR(""), .line = 1};
    reader->offset = 0;
    reader->starved = true;
    reader->has_given_rows = false;
    Str layout = {0};
    if (position.size) TRY(resume(reader, position, &layout, err));
    if (reader->decoder->begin_file) reader->decoder->begin_file(reader->decoder, layout);
    const struct stat *status = input_status(reader->input);
    if (!S_ISREG(status->st_mode)) return OK;
    return input_fingerprint(reader->input, status->st_size, &reader->fingerprint, err);
}

void file_reader_save(const FileReader *reader, Buffer *out) {
    const struct stat *status = input_status(reader->input);
    if (!S_ISREG(status->st_mode) || !reader->offset) return;
    buffer_put_int(out, reader->unread.line);
    buffer_put_int(out, status->st_size);
    buffer_put_int(out, (int64_t)reader->fingerprint);
    buffer_put_int(out, reader->offset);
    if (reader->decoder->save_file) reader->decoder->save_file(reader->decoder, out);
}

int64_t file_position_line(Str position) {
    return reader_int(&(Reader){.rest = position});
}

static bool was_guessed_right(FileReader *reader, const Piece *piece) {
    return piece->carried == reader->buffer.size &&
           str_equal(decoder_layout(reader->decoder, &reader->layout),
                     buffer_view(&reader->ahead.spec.layout));
}

/* Adds to `buffer`, which holds the unused bytes, or else finds a piece that has them too. */
static Status read_more(FileReader *reader, InputState *state, Error *err) {
    ReadAhead *ahead = &reader->ahead;
    Buffer *buffer = &reader->buffer;
    int64_t offset = reader->offset + (int64_t)buffer->size;
    bool is_steady = reader->has_given_rows && reader->is_at_line_start;
    if (!ahead->is_running)
        read_ahead_offer(ahead, reader->input, reader->unread.origin, offset,
                         is_steady ? reader->decoder : NULL);
    reader->piece = NULL;
    if (ahead->is_running) {
        Piece *piece = read_ahead_next(ahead, buffer->size);
        if (piece && was_guessed_right(reader, piece)) {
            reader->piece = piece;
        } else if (piece) {
            buffer_add(buffer, piece->fresh);
        }
        if (piece) return OK;
        TRY(input_seek(reader->input, offset, err));
    }
    return input_read(reader->input, buffer, ahead->spec.read_bytes, state, err);
}

/* The decoder starts an unfinished record over each time, so a long one is offered again only once
 * it has doubled, or its writer has paused. That keeps the time linear. */
static Status refill(FileReader *reader, InputState *state, Error *err) {
    Buffer *buffer = &reader->buffer;
    Str *unread = &reader->unread.bytes;
    buffer->size = 0;
    if (unread->size && unread->data != buffer->data)
        memmove(buffer_reserve(buffer, unread->size), unread->data, unread->size);
    buffer->size = unread->size;
    size_t wanted = MIN(2 * reader->tried_size, (size_t)FORMAT_MAX_RECORD_BYTES + 1);
    Status status = read_more(reader, state, err);
    *unread = reader->piece ? piece_bytes(reader->piece) : buffer_view(buffer);
    reader->unread.at_end = *state == INPUT_ENDED;
    bool grew = unread->size > reader->tried_size;
    reader->starved =
        !reader->unread.at_end && !(grew && (*state == INPUT_WAITING || unread->size >= wanted));
    return status;
}

static Status decode(FileReader *reader, Arena *arena, DecodeStep *out, Error *err) {
    const DecodeStep *taken =
        reader->piece ? piece_take_step(reader->piece, &reader->unread) : NULL;
    Status status = OK;
    if (taken) {
        *out = *taken;
    } else {
        reader->uncounted = (Uncounted){.arena = arena};
        status = reader->decoder->read_file(reader->decoder, &reader->unread,
                                            reader->ahead.spec.context->batch_rows, arena,
                                            &out->decoded, err);
        out->mishaps = reader->uncounted.list;
    }
    bad_records_count(&reader->bad, out->mishaps);
    return status;
}

Status file_reader_next(FileReader *reader, Arena *arena, DecodeStep *out, InputState *state,
                        Error *err) {
    FileInput *unread = &reader->unread;
    *state = INPUT_MORE;
    if (reader->starved) TRY(refill(reader, state, err));
    if (reader->starved) return OK;
    size_t size = unread->bytes.size;
    Status status = size ? decode(reader, arena, out, err) : OK;
    bool moved = unread->bytes.size < size || out->decoded.rows;
    if (unread->bytes.size < size) reader->is_at_line_start = unread->bytes.data[-1] == '\n';
    reader->has_given_rows |= out->decoded.rows > 0;
    reader->offset += (int64_t)(size - unread->bytes.size);
    reader->starved = !moved || !unread->bytes.size;
    reader->tried_size = moved ? 0 : size;
    *state = unread->at_end && !unread->bytes.size ? INPUT_ENDED : INPUT_MORE;
    return status;
}

void file_reader_end(FileReader *reader) {
    read_ahead_stop(&reader->ahead);
    input_close(reader->input);
    reader->input = NULL;
}

void file_reader_free(FileReader *reader) {
    file_reader_end(reader);
    reader->decoder->close(reader->decoder);
    bad_records_close(&reader->bad);
    read_ahead_free(&reader->ahead);
    buffer_free(&reader->buffer);
    buffer_free(&reader->layout);
}
