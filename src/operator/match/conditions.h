/* conditions.h: tests rows against DEFINE. Private to this folder.
 *
 * Gates are evaluated for a whole batch at once. What else a condition asks is evaluated only for
 * the attempts that depend on it, but for all of those together.
 */
#pragma once

#include "expr/program.h"
#include "operator/match/pattern.h"

typedef struct {
    Program *gate, *whole; /* Either may be NULL. */
    TermReader *terms;
} Condition;

typedef struct {
    const MatchSpec *spec;
    Condition *items;
    /* Of the batch at hand: */
    Operator *op;          /* the operator that has it, */
    Column rows;           /* itself, as one ROW, */
    VariableSet undecided; /* and the variables whose gate does not give the answer. */
} Conditions;

Conditions conditions_make(Arena *arena, const MatchSpec *spec, TermSource *source);
void conditions_write_layout(Buffer *out, const Conditions *conditions);

/* Begins a batch. Returns, for each row, the variables whose gate does not rule it out. */
const VariableSet *conditions_open_gates(Conditions *conditions, Operator *op, const Batch *in);
/* Makes Probe.holds exact wherever the pattern asks. `arena` is as for terms_read. */
MUST_USE Status conditions_test(const Conditions *conditions, const Pattern *pattern, Arena *arena,
                                Probe *probes, size_t count, Error *err);
