/* program.h: evaluates expressions a batch at a time.
 *
 * A program is the run-time state of a list of expressions, for one thread. What they share is
 * computed once per batch. Rows that AND, OR, CASE, IF or COALESCE rule out raise no error.
 */
#pragma once

#include "column/batch.h"
#include "expr/expr.h"

typedef struct Program Program;

/* An entry of `exprs` may be NULL; its result is then an absent column. Lives in `arena`. */
Program *program_compile(Arena *arena, const Expr *const *exprs, size_t count);

/* From now on, a run on that many rows gives these results, which a program of the same expressions
 * has computed. NULL ends that. */
void program_supply(Program *program, const Column *results, size_t rows);

/* Fills out[0..count). Results live in `scratch`, in the input or in the program. `watermark` is
 * what CURRENT_WATERMARK gives. A failure has the expression's span and names its row. */
MUST_USE Status program_run(Program *program, const Batch *in, int64_t watermark, Arena *scratch,
                            Column *out, Error *err);
