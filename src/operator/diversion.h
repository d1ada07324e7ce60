/* diversion.h: the ways out of an operator for rows that it cannot use.
 *
 * A row on which an expression fails goes to the errors table of its source. One that was made from
 * many records goes to that of the first source upstream that has one. A late row goes there on
 * request, and to the operators that read the late rows. All costs a test per batch unless used.
 */
#pragma once

#include "operator/dead_letters.h"

typedef struct Program Program;

struct Diversions {
    LIST(Letterbox *) boxes; /* Of the sources upstream. */
    LIST(Operator *) late_readers;
    LIST(uint32_t) late; /* Rows of the batch that is being pushed. */
};

/* Wiring, before any row flows. */
void divert_to_letterbox(Operator *op, Letterbox *box);
void divert_like(Operator *op, const Operator *input); /* To the letterboxes that it has. */
void divert_late_rows_to(Operator *op, Operator *reader);
/* An operator for the second: it gives those rows, and none that are pushed to it. */
Operator *late_rows_open(const OperatorContext *context);
Status ignore_rows(Operator *op, size_t input, const Batch *in, Error *err);

/* For a source's head, before each batch: sends the records that gave no rows. */
MUST_USE Status divert_undecodable(Operator *head, const Origin *origin, Rejections rejected,
                                   Error *err);

/* As program_run, at the operator's watermark. Rows that fail are sent to their errors table and
 * taken out of *rows; without one, the error comes back with its place. */
MUST_USE Status evaluate_or_drop(Operator *op, Program *program, Batch *rows, Arena *arena,
                                 Column *out, Error *err);
/* Likewise, but the rows stay, and all `count` results of those that fail are NULL. */
MUST_USE Status evaluate_or_null(Operator *op, Program *program, const Batch *rows, Arena *arena,
                                 Column *out, size_t count, Error *err);
/* Likewise, for where a failure must not pass for a NULL: *sound gets a bitmap of the rows that did
 * not fail, or NULL if none did. */
MUST_USE Status evaluate_and_mark(Operator *op, Program *program, const Batch *rows, Arena *arena,
                                  Column *out, size_t count, const uint64_t **sound, Error *err);

/* Sends the rows that are NULL in one column to `box`, and takes them out of *rows. */
MUST_USE Status divert_nulls(Letterbox *box, Batch *rows, size_t column, const char *reason,
                             Arena *arena, Error *err);

/* The errors table of a batch's rows, or NULL. */
Letterbox *letterbox_of(const Operator *op, const Batch *rows);
COLD void letterbox_put_row(Letterbox *box, LetterKind kind, const Batch *rows, size_t row,
                            const char *reason);

/* Notes a late row of the batch that is being pushed. False if nobody takes it. */
COLD bool divert_late_row(Operator *op, const Batch *in, size_t row, const char *reason);
/* After each push: passes on the rows that were noted. */
MUST_USE Status divert_after_push(Operator *op, const Batch *in, Error *err);
