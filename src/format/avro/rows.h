/* rows.h: what the decoders of messages and of files share: the rows of one call, and what becomes
 * of a record that is not sound.
 *
 * A record is read into the row after the last, and then kept or dropped.
 */
#pragma once

#include "format/avro/reader.h"
#include "format/bad_records.h"

typedef struct {
    BadRecords bad;
    AvroTarget target;
    Demand demand;
    AvroReader reader;
    Column records; /* A ROW of the target's type. */
    size_t count;
} AvroRows;

/* It must not move afterwards. `arena` outlives it. */
void avro_rows_open(AvroRows *rows, Arena *arena, const FormatSpec *spec, const Demand *demand,
                    const Reporter *reporter);
void avro_rows_begin(AvroRows *rows, Arena *arena, size_t capacity);

/* As avro_read. There must be room for the row. */
static inline const char *avro_rows_read(AvroRows *rows, const AvroStep *step, Str bytes) {
    return avro_read(&rows->reader, step, bytes, &rows->records, rows->count);
}

void avro_rows_drop(AvroRows *rows);
COLD MUST_USE Status avro_rows_report_misfits(AvroRows *rows, Record record, Error *err);

/* Reports the misfits of a record without a flaw. It gives no row if it is null, or no record. */
static inline Status avro_rows_accept(AvroRows *rows, Record record, bool *has_row, Error *err) {
    if (UNLIKELY(rows->reader.misfits.count)) TRY(avro_rows_report_misfits(rows, record, err));
    *has_row = column_is_valid(&rows->records, rows->count);
    return OK;
}

Decoded avro_rows_end(AvroRows *rows, int64_t *positions);
