/* spelling.h: numbers as people and spreadsheets write them: 1,234.5 or 1.234,5 or (6.75).
 *
 * Most have one reading. The exception is a lone mark before three digits, as in 1,234 or 1.234,
 * which an option or the rest of the file has to settle.
 */
#pragma once

#include "base/calendar.h"
#include "base/option.h"

typedef enum { DECIMAL_UNKNOWN, DECIMAL_POINT, DECIMAL_COMMA } DecimalMark;

/* What a table's options say. */
typedef struct {
    DecimalMark decimal_mark;
    DateOrder date_order;
} SpellingOptions;

/* clang-format off */
#define SPELLING_OPTIONS(Config)                                                                   \
    {.key = "decimal-separator", .only_in_weir = true,                                             \
     OPT_CHOICE(Config, spelling.decimal_mark, "auto", ".", ","),                                  \
     .fallback = "auto",                                                                           \
     .doc = "Which mark starts a fraction in text such as 1,234 or 1.234 that is read."},          \
    {.key = "date-order", .only_in_weir = true,                                                    \
     OPT_CHOICE(Config, spelling.date_order, "auto", "day-first", "month-first"),                  \
     .fallback = "auto",                                                                           \
     .doc = "How to read a date such as 01/02/2024."}
/* clang-format on */

typedef enum { MARK_IN_DOUBT, MARK_STARTS_FRACTION, MARK_ENDS_THOUSANDS } MarkMeaning;

/* What a lone mark before three digits means in one column. */
typedef struct {
    MarkMeaning point, comma;
} LoneMarks;

/* What a file has shown of itself. */
typedef struct {
    DecimalMark decimal_mark;
    char delimiter;
} SpellingClues;

LoneMarks lone_marks(DecimalMark stated, SpellingClues clues, bool is_integer);

/* Rewrites trimmed text with a leading sign, a decimal point and no grouping. Anything that is no
 * such number stays as it is. False if it has two readings. */
bool number_respell(Str *text, LoneMarks marks, Arena *arena);
/* The decimal mark that a number shows beyond doubt, by having it or by grouping with the other. */
DecimalMark number_decimal_mark(Str text);

/* Whether a field labels a row of totals. */
bool is_total_label(Str text);
