/* dead_letters.h: the operator that makes rows for an errors table.
 *
 * Each source that names the table has a Letterbox. Letters are put into it during one step of some
 * other operator, and sent before that step ends, so none is ever held at a checkpoint.
 */
#pragma once

#include "column/original.h"
#include "operator/operator.h"

typedef enum { LETTER_UNDECODABLE, LETTER_EXPRESSION, LETTER_LATE, LETTER_KINDS } LetterKind;

extern const char *const letter_kind_names[LETTER_KINDS];
extern const Type LETTER_TYPE; /* The ROW that the operator gives. */

/* The type in which it gives a field for a column of this one: bytes become text that any sink can
 * hold, with \xff for a byte that is zero or no UTF-8. */
const Type *letter_field_type(size_t field, const Type *declared);

/* It borrows all but `reason` and `values` until it is sent. */
typedef struct {
    LetterKind kind;
    const Origin *origin; /* NULL if the row stands for no single record. */
    int64_t position;
    const Original *record; /* Or NULL. */
    Str reason;
    Str values; /* Of the row; NULL data if there was none. */
} Letter;

/* What a source's options ask for. */
typedef struct {
    const char *source_table, *errors_table;
    bool takes_late_rows;
} LetterRoute;

typedef struct {
    LetterRoute route;
    Operator *writer;
    const Origin *origin; /* Of the source's latest batch. */
    uint64_t counts[LETTER_KINDS];
    Tally tally;
    Arena arena; /* Of the letters that wait. */
    LIST(Letter) unsent;
} Letterbox;

Operator *dead_letters_open(const OperatorContext *context);
/* It lives as long as the writer, which reports its totals. */
Letterbox *letterbox_new(Operator *writer, LetterRoute route);
void letterbox_put(Letterbox *box, Letter letter);
MUST_USE Status letterbox_send(Letterbox *box, Error *err);

/* By LetterKind, for the operator at which a source's rows enter. NULL without an errors table. */
const uint64_t *dead_letter_counts(const Operator *head);
