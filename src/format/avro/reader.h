/* reader.h: follows the steps through one binary value, and fills a row.
 *
 * Two things can be wrong. A flaw means that the bytes are not what the schema describes, so even
 * the value's end is unknown. A misfit is a sound value that its column cannot hold: it is left
 * NULL and noted, and reading goes on.
 */
#pragma once

#include "format/avro/steps.h"

/* How many values that take no bytes, such as the items of an array of nulls, a record may hold. */
enum { AVRO_MAX_EMPTY_VALUES = 4096 };

typedef struct {
    const AvroStep *step;
    const char *problem;
    bool overflows;
} Misfit;

/* The caller sets the first two, and reads the next two after each call. */
typedef struct {
    Arena *arena;
    bool wrap_overflow;
    const char *flaw;     /* Completes "the bytes ...". */
    LIST(Misfit) misfits; /* The first of each column. */
    const char *end;
    int depth;
    size_t empty_values;
} AvroReader;

/* Reads the start of padded bytes into a row that is NULL, of a column with room for it. Returns
 * the end of the value, or NULL after a flaw. */
const char *avro_read(AvroReader *reader, const AvroStep *step, Str bytes, Column *column,
                      size_t row);
