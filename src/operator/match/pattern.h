/* pattern.h: the rules by which a row extends an attempt. Private to this folder.
 *
 * These are Flink's rules, which never go back over a row. An attempt branches wherever several
 * variables could take the row, the earliest of them first. Only a greedy variable prevents that.
 * Of the attempts that begin at one row, the first to be complete is the match.
 */
#pragma once

#include "operator/match/terms.h"

typedef uint64_t VariableSet;

static inline VariableSet variable_bit(size_t variable) {
    return (VariableSet)1 << variable;
}

typedef struct {
    const MatchSpec *spec;
    const PartitionType *type;
    VariableSet optional, greedy;
    VariableSet openers; /* Those that can take the first row. */
    VariableSet closers; /* Those that only optional ones follow. */
    /* Those from which on the conditions read no earlier row. Two attempts that are alike there
     * have the same future, so only the preferred one need go on. */
    VariableSet forgetful;
} Pattern;

Pattern pattern_make(const MatchSpec *spec, const PartitionType *type);

/* The probes whose fate depends on the variable's condition. Probe.holds must be exact for the
 * variables before it. */
Selection pattern_askers(const Pattern *pattern, Arena *arena, const Probe *probes, size_t count,
                         size_t variable);

/* Puts into `next` what becomes of all the attempts of one partition, once their row has been
 * tested. Keeps `completed`, the number of complete attempts, up to date. */
MUST_USE Status pattern_step(const Pattern *pattern, const Probe *probes, size_t count,
                             Buffer *next, int64_t *completed, Error *err);

/* The first position at which another match may start after this one. */
MUST_USE Status pattern_resume(const Pattern *pattern, const Attempt *match, int64_t *out,
                               Error *err);
