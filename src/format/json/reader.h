/* reader.h: one JSON object into one row of a ROW column.
 *
 * This knows nothing of lines or messages. An object is read in three passes: index.h finds its
 * punctuation, walk.h finds the wanted keys, and the reader converts their values in the order of
 * the schema. The first two branch on the shape of the text and the last on the schema alone, so a
 * processor predicts all three whatever the order of the keys.
 */
#pragma once

#include "format/bad_records.h"

typedef struct JsonReader JsonReader;

/* For the row, the rules and the reporter of `bad`, which outlives the reader. */
JsonReader *json_reader_open(BadRecords *bad, const Demand *demand, bool fail_on_missing_field);
void json_reader_close(JsonReader *reader); /* Warns of fields that never appeared. */

typedef struct {
    size_t end;          /* After the closing brace; or where the problem is. */
    const char *problem; /* NULL if the object is whole and well formed. */
    bool is_cut_short;   /* The problem is only that the text, or the line, ended. */
} JsonScan;

/* Checks the object that `text` starts with. READ_PADDING bytes past the text are readable. */
JsonScan json_reader_scan(JsonReader *reader, Str text, bool stop_at_newline);

typedef struct {
    size_t object_size, line_size; /* The second takes in the newline. Both are 0 for no line. */
} JsonLine;

/* The fast way through lines that are each one well-formed object. It begins as json_reader_scan
 * does, and then gives the lines in turn. It may stop at any of them, and does not say why. */
void json_reader_begin_lines(JsonReader *reader, Str text);
JsonLine json_reader_scan_line(JsonReader *reader);

/* Converts the object that was just scanned without a problem. `column` comes from column_builder,
 * has room for `row`, and has not had that row written. */
MUST_USE Status json_reader_store(JsonReader *reader, const Record *record, Arena *arena,
                                  Column *column, size_t row, Error *err);
