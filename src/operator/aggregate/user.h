/* user.h: the accumulator of a user's aggregate function.
 *
 * Its callbacks may fail where no built-in function can. The first failure is kept in the
 * Accumulator, and reported by accumulators_check or with the next results.
 */
#pragma once

#include "operator/aggregate/accumulator.h"

extern const Keeper USER_KEEPER; /* It has no `change` or `list`: these two stand for them. */

/* With a trace, *results gets its rows. */
void user_accumulator_run(const Keep *keep, char *const *values, const Column *arguments,
                          Steps steps, Trace trace, Column *results);
void user_accumulator_emit(const Keep *keep, const char *const *values, size_t count,
                           Column *results);
