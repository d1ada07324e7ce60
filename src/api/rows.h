/* rows.h: a batch as the public library lends it to a callback.
 *
 * A weir_rows also keeps the first mistake that the callback makes, with it or with any weir_row or
 * weir_out that belongs to it. A zeroed one is ready for rows_lend.
 */
#pragma once

#include "base/zone.h"
#include "format/format.h"
#include "runtime/host.h"
#include "weir/rows.h"

/* What a weir_row points into: the columns of a batch, or those inside a nested column. */
typedef struct weir_columns Columns;
struct weir_columns {
    weir_rows *owner;
    const Type *type; /* Its fields name the columns. */
    const Column *columns;
    const Column *times; /* Of the rows of a stream, or NULL. */
    bool passing;        /* Its strings are gone before the callback's output is used. */
    Columns **nested;    /* By column, made on first use. */
};

struct weir_rows {
    const ResultShape *shape;
    const Batch *batch; /* NULL when there are no rows. */
    Status status;      /* Of the first mistake, which is described in `error`. */
    Error *error;
    Columns *columns;
    Arena *lent; /* What callbacks are given, until the next rows_lend. */
    Buffer text;
    Arena scratch;

    /* These last for one result. */
    Arena arena;
    Encoder *encoders[WEIR_FORM_JSON + 1];
};

/* The batch may have more columns than the shape, which callbacks then do not see. */
void rows_lend(weir_rows *rows, const ResultShape *shape, const Batch *batch, Error *err);
/* Frees all, and leaves `rows` zeroed. */
void rows_end_result(weir_rows *rows);

/* A result's columns behind one for the kind of change, whose name is not one of theirs. */
const Type *with_change_field(Arena *arena, const Type *row);
Batch with_change_column(Arena *arena, const Batch *batch);

/* Lends other columns beside the batch, which need last only until the callback returns. */
Columns *rows_lend_more(weir_rows *rows, Arena *arena, const Type *row, const Column *columns);
/* Keeps a mistake, unless there is an earlier one. Returns whether this is the first. */
COLD PRINTF_LIKE(2) bool rows_mistake(weir_rows *rows, const char *format, ...);
/* The mistakes of a wrong column and a wrong type. `call` is the public function's name. */
COLD void rows_refuse_column(weir_rows *rows, const char *call, const Type *row, size_t column);
COLD void rows_refuse_type(weir_rows *rows, const char *call, const Field *field);

/* Whether a callback that returned this has failed. */
static inline bool rows_failed(const weir_rows *rows, weir_status returned) {
    return UNLIKELY(returned != WEIR_OK || rows->status != OK);
}

/* Describes that failure in the error given to rows_lend, behind `who`. The error names a row only
 * after weir_fail_row; the caller of a row callback adds its own with error_at_row. */
COLD MUST_USE Status rows_failure(weir_rows *rows, weir_status returned, const char *who);
/* As rows_failure, for a callback in the batch form. The error always names a row. */
COLD MUST_USE Status rows_batch_failure(weir_rows *rows, weir_status returned, const char *who);
