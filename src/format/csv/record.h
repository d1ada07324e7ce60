/* record.h: the syntax of one CSV record.
 *
 * LF, CRLF and CR end a line. A quote counts only as the first byte of a field; inside, two stand
 * for one, and only spaces may follow the closing one. READ_PADDING bytes past the end of any
 * text here are readable.
 */
#pragma once

#include "format/csv/config.h"

typedef enum {
    RECORD_FIELDS,
    RECORD_COMMENT,
    RECORD_BROKEN,     /* It is taken to be its first line, so a stray quote costs only that. */
    RECORD_UNFINISHED, /* More bytes are needed to tell. */
} CsvRecordKind;

typedef struct {
    CsvRecordKind kind;
    Str text;    /* Without the line end. */
    size_t size; /* With it. */
    int64_t lines;
    size_t field_count;
    size_t filled_count; /* Up to the last field that is not blank. */
    const char *problem; /* Of a broken one. */
} CsvRecord;

/* Reads the record that `bytes` start with, and stores its first `max_fields` fields. */
CsvRecord csv_record_read(const CsvDialect *dialect, Str bytes, bool at_end, Str *fields,
                          size_t max_fields, Arena *arena);

/* The first line as a record of its own, whatever quotes it leaves open. */
CsvRecord csv_first_line(const CsvDialect *dialect, Str bytes, Arena *arena);

/* The text between a field's quotes, or of a field with escapes, as it is meant. */
Str csv_unescape(const CsvDialect *dialect, Str text, bool quoted, Arena *arena);

/* Whether it holds nothing but its delimiters. */
static inline bool csv_record_is_empty(const CsvDialect *dialect, const CsvRecord *record) {
    return record->text.size == (record->field_count - 1) * dialect->delimiter.size;
}
