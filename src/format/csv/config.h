/* config.h: the options of the CSV format, checked, and the two ways to open it.
 *
 *   layout    settles a file's separator, and what stands above its first row
 *   totals    tells a row of totals at its end
 *   scan      cuts runs of ordinary records into fields, with vector instructions
 *   record    cuts any one record; it defines the syntax
 *   convert   turns the fields into columns
 *   kernels   holds the scan and a first try at numbers, for each kind of processor
 *   decoder   drives them all
 */
#pragma once

#include "base/simd.h"
#include "format/format.h"
#include "format/spelling.h"

enum { CSV_NO_CHARACTER = -1 };

typedef struct {
    Str delimiter;     /* One character, of any length. */
    int quote, escape; /* An ASCII character, or CSV_NO_CHARACTER. */
    bool has_comments;
    bool trims;
} CsvDialect;

typedef struct {
    CsvDialect dialect;
    const char *delimiter_option, *quote_option, *escape_option;
    const char *element_delimiter;
    const char *null_literal; /* Or NULL. */
    SpellingOptions spelling;
    bool disables_quotes;
    bool ignores_errors;
    bool scientific_decimals;
    bool empty_is_null;
    bool allows_trailing_delimiter, ignores_extra_fields;
    bool fails_on_missing_fields, fills_missing_fields; /* Neither, unless the option is set. */
    bool skips_first_line, detects_header;
    bool skips_totals, detects_totals;
} CsvConfig;

Decoder *csv_decoder_open(const FormatSpec *spec, const Demand *demand, const Reporter *reporter);
SIMD_DECLARE(Encoder *, csv_encoder_open, (const FormatSpec *spec));
