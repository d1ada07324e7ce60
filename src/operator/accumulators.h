/* accumulators.h: a list of aggregate calls, laid out side by side in one value of state.
 *
 * This is all that an operator needs to aggregate, however it forms its groups: FILTER, DISTINCT,
 * skipping NULLs, and the memory of values that vary in size. A zeroed value is an empty group.
 */
#pragma once

#include "column/batch.h"
#include "function/aggregate_kernel.h"
#include "state/heap.h"

typedef struct {
    const Aggregate *aggregate;
    const size_t *arguments; /* Input columns. */
    size_t argument_count;
    bool distinct;
    bool filtered;
    size_t filter; /* A BOOLEAN input column. */
    bool retracts; /* Rows can be taken back, which some functions need more state for. */
    bool ignores_retractions; /* As a MAX can, if its argument only rises. */
} AggregateCall;

typedef struct Accumulator Accumulator;

typedef struct {
    const Accumulator *items; /* Of the calls in demand. */
    size_t count;
    size_t value_size; /* A multiple of HEAP_ALIGNMENT. */
    bool own_blocks;   /* If not, accumulators_clear does nothing. */
    bool give_lists;   /* Some result grows with its group, so a trace should be short. */
    bool count_rows;   /* There is a COUNT(*), so every row changes the results. */
} Accumulators;

/* The result of calls[i] is field `first_field + i` of the output that `demand` is about. */
Accumulators accumulators_make(Arena *arena, const AggregateCall *calls, size_t count,
                               const Demand *demand, size_t first_field);
/* For StateLabel.layout. */
void accumulators_write_layout(Buffer *out, const Accumulators *accumulators);

/* After the calls that give no status: a user's function may have failed, at a row of the input. */
MUST_USE Status accumulators_check(const Accumulators *accumulators, Error *err);

/* Adds each selected row, in turn, to values[row]. */
void accumulators_update(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                         char *const *values, const Column *columns, Selection rows);

/* Adds or takes back each selected row, as its kind of change says. To take back a value that a
 * list or a set does not hold does nothing. */
void accumulators_apply(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                        char *const *values, const Batch *in, Selection rows);
Steps steps_of_changes(Arena *arena, const Batch *in, Selection rows);
void accumulators_step(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                       char *const *values, const Column *columns, Steps steps);
/* Also sets the output's columns that are in demand, with `trace` rows for each step. */
MUST_USE Status accumulators_trace(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                                   char *const *values, const Column *columns, Steps steps,
                                   Trace trace, Column *output, Error *err);

/* Adds from[i], whose rows count as the later ones, to into[i]. No value appears twice. */
void accumulators_merge(Arena *scratch, Heap *heap, const Accumulators *accumulators,
                        char *const *into, const char *const *from, size_t count);
/* Merges one value and clears it. Unless its order matters to a DISTINCT call, this costs no more
 * than the smaller of the two, so a group that keeps being absorbed is not copied each time. */
void accumulators_absorb(Arena *scratch, Heap *heap, const Accumulators *accumulators, char *into,
                         char *from);
/* Sets the output's columns that are in demand. They may point into the heap. */
MUST_USE Status accumulators_emit(Arena *scratch, const Heap *heap,
                                  const Accumulators *accumulators, const char *const *values,
                                  size_t count, Column *output, Error *err);
/* Frees the blocks of a value that will not be used again. */
void accumulators_clear(Heap *heap, const Accumulators *accumulators, const char *value);
