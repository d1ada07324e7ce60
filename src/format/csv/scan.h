/* scan.h: cuts runs of ordinary records into fields.
 *
 * A record is ordinary if its lines end in LF or CRLF, and it has the table's number of fields,
 * is not empty, and has no escapes and no quotes but around whole fields. The scan stops before the
 * first that is not, and gives the same fields as csv_record_read for those before it.
 */
#pragma once

#include "format/csv/config.h"

/* Records cut into fields, by column. */
typedef struct {
    size_t count, capacity;
    size_t column_count;
    Str **fields; /* NULL for a column that is not in demand. */
    Str *records;
    int64_t *positions;
    bool any_missing; /* Some field has NULL data. */
    bool may_not_be_ascii;
} CsvRows;

enum { CSV_SCAN_MAX_FIELDS = 16 << 10, CSV_SCAN_MAX_BYTES = 256 << 10 };

/* What lies between the quotes in 64 bytes of text, with a bit for each byte. */
typedef struct {
    uint64_t breaks;       /* Newlines. */
    uint64_t escaped_ends; /* The separators that follow fields with doubled quotes. */
    size_t earlier_breaks;
} CsvQuoting;

typedef struct {
    size_t reach; /* How many lines to scan next: it grows for as long as records are ordinary. */
    /* Offsets into the scanned text, with slack for writing past the last. */
    uint32_t field_starts[CSV_SCAN_MAX_FIELDS + 128];
    CsvQuoting quoting[CSV_SCAN_MAX_BYTES / 64];
} CsvIndex;

static inline bool csv_can_scan(const CsvDialect *dialect) {
    return dialect->delimiter.size == 1 &&
           (!dialect->trims || dialect->quote < 0 || dialect->quote > ' ');
}

/* Adds records from the start of `in` while `rows` has room, and says how many. */
typedef size_t CsvScan(const CsvDialect *dialect, CsvIndex *index, FileInput *in, CsvRows *rows,
                       Arena *arena);
