/* field_text.h: one field of a text format, to and from a typed slot.
 *
 * The CSV and JSON codecs find the field and deal with quotes; what its text means is decided here
 * alone. A reader or writer is picked once per column and belongs to one thread. A decoder may try
 * the scanners of base/number_text.h first, which agree with the readers wherever they succeed.
 */
#pragma once

#include "base/base64.h"
#include "base/calendar.h"
#include "base/decimal.h"
#include "base/error.h"
#include "base/zone.h"
#include "column/column.h"
#include "column/value_rules.h"
#include "format/spelling.h"

typedef enum {
    FIELD_OK = PARSE_OK,
    FIELD_MALFORMED = PARSE_MALFORMED,
    FIELD_OVERFLOW = PARSE_OVERFLOW,
    FIELD_AMBIGUOUS = PARSE_AMBIGUOUS, /* 01/02/2024, or 1,234 */
    /* No failure, and no value: blank text for a type other than text or bytes, or a DECIMAL that
     * does not fit under wrap_overflow. */
    FIELD_NULL,
} FieldStatus;

typedef struct FieldReader FieldReader;
struct FieldReader {
    /* Writes one value in the type's storage, and leaves the validity to the caller. The text has
     * READ_PADDING readable bytes after it. Text stays a view; bytes go into the arena; all else
     * is trimmed first. */
    FieldStatus (*read)(FieldReader *reader, Str text, Arena *arena, void *slot);
    const Type *type;
    const ValueRules *rules;
    size_t slot_size;
    LoneMarks marks;
    DateOrder date_order;
    const char *prefix; /* Of the options that settle those; NULL if there are none. */
    DateCache date;
    ZoneCache zone;
};

/* For any type that is not nested. */
FieldReader field_reader(const Type *type, const ValueRules *rules);
/* Has it follow a format's options, and what a file has shown. */
void field_reader_spell(FieldReader *reader, SpellingOptions options, SpellingClues clues,
                        const char *prefix);

/* If so, the scanners do not agree with it on 1.234. */
static inline bool field_doubts_points(const FieldReader *reader) {
    return reader->marks.point != MARK_STARTS_FRACTION && !type_is_integer(reader->type);
}

/* Whether text stands for a missing value, as n/a does, or is a spreadsheet's error. */
bool is_placeholder(Str text);

static inline FieldStatus field_read(FieldReader *reader, Str text, Arena *arena, Column *column,
                                     size_t row) {
    return reader->read(reader, text, arena, (char *)column->values + row * reader->slot_size);
}

/* Words a failure of the column `name`, with a hint where one helps, and returns ERR_DATA. The
 * caller adds the place with error_context. */
COLD Status field_error(const FieldReader *reader, FieldStatus status, const char *name, Str text,
                        Error *err);

enum { FIELD_TEXT_MAX = DECIMAL_TEXT_MAX };

typedef enum { DECIMALS_STRIPPED, DECIMALS_JAVA, DECIMALS_PLAIN } DecimalStyle;

typedef struct {
    bool iso_timestamps;   /* A T between date and time, not a space. */
    DecimalStyle decimals; /* 100.00 is 1E+2 when stripped; 0.00000001 is 1E-8 unless plain. */
} FieldStyle;

typedef struct FieldWriter FieldWriter;
struct FieldWriter {
    /* Writes a value that is not NULL, unquoted, into FIELD_TEXT_MAX bytes, and returns its end. */
    char *(*write)(FieldWriter *writer, char *out, const Column *column, size_t row);
    FieldStyle style;
    DateCache date;
};

/* For booleans, numbers, intervals (as numbers), dates, times and timestamps. Any other type gets a
 * NULL `write`: bytes go through base64_write. */
FieldWriter field_writer(const Type *type, FieldStyle style);
