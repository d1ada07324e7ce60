/* row_words.h: the values of a row, for messages. */
#pragma once

#include "base/buffer.h"
#include "column/batch.h"
#include "expr/expr.h"

/* The first few columns that `expr` reads, with their values in one row: `s` is 'unknown'.
 * `row_type` names the batch's columns. */
void write_read_columns(Buffer *out, const Expr *expr, const Type *row_type, const Batch *batch,
                        size_t row);

/* Milliseconds since 1970, as a timestamp of precision 3 or less. */
const char *time_text(Arena *arena, const Type *type, int64_t time, const Zone *zone);
