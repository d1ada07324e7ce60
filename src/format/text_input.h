/* text_input.h: what the decoders of text share: encoding, lines and the limit on their size. */
#pragma once

#include "base/utf8.h"
#include "format/bad_records.h"

#define UTF8_BYTE_ORDER_MARK STR("\xef\xbb\xbf")

/* For the top of a file. Moves past a UTF-8 byte order mark, and refuses UTF-16 and UTF-32 by name.
 * Call it once text_input_can_begin says that enough has arrived to tell. */
MUST_USE Status text_input_begin(FileInput *in, Error *err);

static inline bool text_input_can_begin(const FileInput *in) {
    return in->bytes.size >= 4 || in->at_end;
}

/* For when `in` starts with an unfinished record: fails if that is already over the limit. */
MUST_USE Status text_input_check_unfinished(const FileInput *in, Error *err);

/* Likewise, but where bad records are survived, a line over the limit is one. Its start stands for
 * it, and *is_in_long_line is set, for the decoder to keep with its file's layout. */
MUST_USE Status text_input_reject_long_line(FileInput *in, BadRecords *bad, bool *is_in_long_line,
                                            Error *err);
/* Passes what has arrived of such a line. Call it before reading on. */
void text_input_skip_long_line(FileInput *in, bool *is_in_long_line);

/* Takes the next whole line, without its LF or CRLF. False if there is none yet. */
bool text_input_line(FileInput *in, Str *line);

/* Describes, as the cause for bad_record or bad_value, why text_is_utf8 said no. */
COLD Status text_not_utf8(Str text, Error *err);
