/* file_reader.h: decodes one file after another through one buffer, and can resume in mid-file. */
#pragma once

#include "connector/filesystem/read_ahead.h"

typedef struct {
    Decoder *decoder;
    const char *charset; /* NULL for UTF-8. */
    Input *input;        /* NULL between files. */
    FileInput unread;    /* The end of `buffer` that the decoder has yet to use. */
    Buffer buffer;
    int64_t offset;    /* Of `unread` in the decompressed file. */
    bool starved;      /* The decoder can do nothing with `unread` as it is. */
    size_t tried_size; /* How large `unread` was when it said so. */
    uint64_t fingerprint;

    FormatSpec format;
    Uncounted uncounted; /* Of its own decoder. */
    BadRecords bad;      /* Counts for that one, and for those of the pieces. */
    ReadAhead ahead;
    Piece *piece; /* If not NULL, `unread` is in this, and its steps are those that come next. */
    bool has_given_rows, is_at_line_start;
    Buffer layout;
} FileReader;

/* Sets up a zeroed reader, which then stays in its place. */
void file_reader_open(FileReader *reader, PieceSpec spec, const Reporter *reporter);
/* `position` is empty, or what file_reader_save wrote for this file. */
MUST_USE Status file_reader_begin(FileReader *reader, const Origin *file, Str position, Error *err);
/* Appends the position after the last rows. A pipe has none, so for it this appends nothing. */
void file_reader_save(const FileReader *reader, Buffer *out);
int64_t file_position_line(Str position);
/* Takes one step, which may yield no rows. They are valid until the next call. */
MUST_USE Status file_reader_next(FileReader *reader, Arena *arena, DecodeStep *out,
                                 InputState *state, Error *err);
void file_reader_end(FileReader *reader); /* Closes the file. */
void file_reader_free(FileReader *reader);
