/* bad_records.h: what a decoder does about input that it cannot read.
 *
 * The decoder describes the cause in an Error and hands it over. By default that becomes the error
 * that stops the job, with the place, an excerpt and the way on. Under `ignore-parse-errors` it is
 * counted and reported instead, while the job runs and again when the decoder closes. With an
 * errors table, a record that would stop the job or be skipped leaves with the batch as a
 * Rejection.
 */
#pragma once

#include "format/format.h"

typedef struct {
    const Origin *origin;
    int64_t position; /* Its line, or its message's offset. */
    Str bytes;
} Record;

/* A record that was skipped, or a value of it that was set to NULL. */
typedef struct {
    Record record;
    size_t column; /* One past the last, for the whole record. */
    const char *cause;
} Mishap;

typedef LIST(Mishap) MishapList;

/* Where several decoders share a table, each lists here what it would count and report. Their owner
 * then gives the lists, in the order of the input, to bad_records_count. */
typedef struct Uncounted {
    Arena *arena;
    MishapList list;
} Uncounted;

typedef struct Mishaps Mishaps;

typedef struct {
    FormatSpec spec;
    const Reporter *reporter;
    bool ignore;
    Mishaps *mishaps;       /* The nulled values of each column, then the skipped records. */
    Buffer blamed, reasons; /* For the errors table, until the decoder's call ends. */
} BadRecords;

BadRecords bad_records_open(const FormatSpec *spec, const Reporter *reporter, bool ignore);
void bad_records_close(BadRecords *bad); /* Reports the totals. */

/* Whether the job goes on after a bad record. */
static inline bool bad_records_are_survived(const BadRecords *bad) {
    return bad->ignore || bad->spec.diverts;
}

/* In both, `err` holds the cause on entry, and perhaps a hint. OK means that it was noted, and
 * that the caller is to skip the record, or to leave the value NULL and keep the row. */
COLD MUST_USE Status bad_record(BadRecords *bad, Record record, Error *err);
COLD MUST_USE Status bad_value(BadRecords *bad, Record record, size_t column, Error *err);
void bad_records_count(BadRecords *bad, MishapList list);

/* The last step of Decoder.read_file and of read_messages, whatever their status. With an errors
 * table they move the bad records to out->rejected, and take out any rows that those gave.
 * `records` has the bytes of each row's record, and is read only then; it may be NULL. */
void bad_records_end_file(BadRecords *bad, const Str *records, Arena *arena, Decoded *out);
void bad_records_end_messages(BadRecords *bad, const MessageInput *in, Arena *arena, Decoded *out);

/* Takes out the rows of the messages that `rejected` names. */
void decoded_drop_messages(Decoded *decoded, size_t width, Rejections rejected, Arena *arena);
