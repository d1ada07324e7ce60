/* convert.h: the fields of CSV records become typed columns. */
#pragma once

#include "format/bad_records.h"
#include "format/csv/kernels.h"
#include "format/field_text.h"

typedef struct {
    const CsvConfig *config;
    const Type *row;
    const Demand *demand;
    const CsvKernels *kernels;
    BadRecords bad;
    FieldReader **readers; /* For each column: its own, or one per field of a nested type. */

    /* Of the rows at hand: */
    const Origin *origin;
    const int64_t *message_positions; /* NULL in a file. */
    int64_t doubtful_line;            /* A file's first, if it looks like a header; or 0. */
} CsvConverter;

/* What it allocates lives in the arena; the caller closes `bad`. */
CsvConverter csv_converter(Arena *arena, const FormatSpec *spec, const Demand *demand,
                           const Reporter *reporter);

/* Settles how numbers and dates are read, until it is called again. */
void csv_converter_spell(CsvConverter *converter, SpellingClues clues);

/* When a value is bad, *out holds the rows before it. */
MUST_USE Status csv_convert(CsvConverter *converter, const CsvRows *rows, Arena *arena,
                            Decoded *out, Error *err);

/* Whether a field would convert, in one reading or in two, whatever the demand. Nested types always
 * do. */
bool csv_field_is_readable(CsvConverter *converter, size_t column, Str text, Arena *arena);

/* A row's line, or the offset of its message. */
static inline int64_t csv_position(const CsvConverter *converter, int64_t position) {
    return converter->message_positions ? converter->message_positions[position] : position;
}

static inline Place csv_place(const CsvConverter *converter, int64_t position) {
    return origin_place(converter->origin, csv_position(converter, position));
}

bool csv_is_total_row(Str record);

enum { CSV_WHOLE_RECORD = -1 };

/* bad_value for a column, or bad_record, for the record at a row's position. */
COLD MUST_USE Status csv_blame(CsvConverter *converter, Str record, int64_t position, int column,
                               Error *err);
