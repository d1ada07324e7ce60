#include "operator/match/pattern.h"

/* The lowest member of a set, and all variables before it. All variables, if it is empty. */
static VariableSet up_to_first(VariableSet set) {
    return set ^ (set - 1);
}

Pattern pattern_make(const MatchSpec *spec, const PartitionType *type) {
    Pattern pattern = {.spec = spec, .type = type};
    bool closes = true, forgets = true;
    for (size_t i = spec->variables.count; i-- > 0;) {
        const MatchVariable *variable = &spec->variables.items[i];
        forgets &= variable->gate == variable->condition;
        if (forgets) pattern.forgetful |= variable_bit(i);
        if (closes) pattern.closers |= variable_bit(i);
        if (variable->greedy) pattern.greedy |= variable_bit(i);
        if (!variable->least) pattern.optional |= variable_bit(i);
        closes &= !variable->least;
    }
    pattern.openers = up_to_first(~pattern.optional);
    return pattern;
}

static int64_t rows_of_last_variable(const Attempt *attempt) {
    return attempt->end - attempt->starts[attempt->variable];
}

/* The variables that the row is offered to. */
static ALWAYS_INLINE VariableSet reached(const Pattern *pattern, const Probe *probe) {
    const Attempt *attempt = probe->attempt;
    const MatchVariable *variable = &pattern->spec->variables.items[attempt->variable];
    VariableSet own = variable_bit(attempt->variable), ahead = ~(own - 1);
    int64_t rows = rows_of_last_variable(attempt);
    /* Attempts at different stages lie side by side, so a branch here would be mispredicted. */
    VariableSet must_stay = own & -(VariableSet)(rows < variable->least);
    VariableSet is_full = own & -(VariableSet)(rows >= variable->most);
    VariableSet stops = (~pattern->optional & ~own) | (pattern->greedy & probe->holds) | must_stay;
    return up_to_first(stops & ahead) & ahead & (~is_full | must_stay);
}

Selection pattern_askers(const Pattern *pattern, Arena *arena, const Probe *probes, size_t count,
                         size_t variable) {
    uint32_t *places = arena_alloc(arena, count * sizeof *places);
    size_t asked = 0;
    for (size_t i = 0; i < count; i++) {
        const Attempt *attempt = probes[i].attempt;
        /* A greedy variable withholds a row even if it is full. */
        VariableSet asks =
            reached(pattern, &probes[i]) | (pattern->greedy & variable_bit(attempt->variable));
        places[asked] = (uint32_t)i;
        asked += (asks & probes[i].holds) >> variable & !attempt->complete;
    }
    return (Selection){places, asked};
}

/* The attempts that one row leaves in a partition. */
typedef struct {
    const Pattern *pattern;
    Buffer *list;
    size_t count;
    /* Whether an attempt can stand for one that began later. It must not run out of time sooner,
     * and no match may cause the one to be skipped without the other. */
    bool earlier_suffices;
    /* Each variable in `seen` has an attempt in the list, the latest of which is described here. */
    VariableSet seen;
    struct {
        int64_t start, rows;
    } latest[MATCH_MAX_VARIABLES];
} Successors;

static Attempt *add_copy(Successors *next, const Attempt *attempt) {
    const PartitionType *type = next->pattern->type;
    buffer_append(next->list, attempt, type->attempt_size);
    return attempt_at(type, next->list->data, next->count++);
}

static Attempt *add_extended(Successors *next, const Attempt *attempt, size_t variable) {
    Attempt *longer = add_copy(next, attempt);
    while (longer->variable < variable) longer->starts[++longer->variable] = attempt->end;
    longer->end++;
    return longer;
}

static void add_complete(Successors *next, const Attempt *attempt, size_t variable) {
    const PartitionType *type = next->pattern->type;
    while (next->count &&
           attempt_at(type, next->list->data, next->count - 1)->starts[0] == attempt->starts[0])
        next->count--;
    next->list->size = next->count * type->attempt_size;
    add_extended(next, attempt, variable)->complete = true;
}

/* Whether an attempt in the list has the same future as one with that many rows of the variable. */
static bool is_redundant(Successors *next, int64_t start, size_t variable, int64_t rows) {
    VariableSet bit = variable_bit(variable);
    if (!(next->pattern->forgetful & bit)) return false;
    const MatchVariable *spec = &next->pattern->spec->variables.items[variable];
    if (spec->most == MATCH_UNBOUNDED) rows = MIN(rows, spec->least);
    if ((next->seen & bit) && next->latest[variable].rows == rows &&
        (next->earlier_suffices || next->latest[variable].start == start))
        return true;
    next->seen |= bit;
    next->latest[variable].start = start;
    next->latest[variable].rows = rows;
    return false;
}

/* Returns whether the row completes the attempt. */
static bool branch(Successors *next, const Probe *probe) {
    const Pattern *pattern = next->pattern;
    const Attempt *attempt = probe->attempt;
    for (VariableSet takers = reached(pattern, probe) & probe->holds; takers;
         takers &= takers - 1) {
        size_t variable = (size_t)__builtin_ctzll(takers);
        int64_t rows = variable == attempt->variable ? rows_of_last_variable(attempt) + 1 : 1;
        if ((pattern->closers & variable_bit(variable)) &&
            rows >= pattern->spec->variables.items[variable].least) {
            add_complete(next, attempt, variable);
            return true;
        }
        if (!is_redundant(next, attempt->starts[0], variable, rows))
            add_extended(next, attempt, variable);
    }
    return false;
}

static COLD Status too_many_attempts(const MatchSpec *spec, Error *err) {
    error_describe(err, ERR_DATA, spec->pattern_span,
                   "this pattern has more than %d partial matches in one partition",
                   MATCH_MAX_ATTEMPTS);
    error_hint(err, "limit how long a match may take with WITHIN, or narrow the conditions of the "
                    "first variable and of those that repeat");
    return ERR_DATA;
}

Status pattern_step(const Pattern *pattern, const Probe *probes, size_t count, Buffer *next,
                    int64_t *completed, Error *err) {
    const MatchSpec *spec = pattern->spec;
    Successors successors; /* Not zeroed whole, as this is done for each row. */
    successors.pattern = pattern;
    successors.list = next;
    successors.count = next->size = 0;
    successors.seen = 0;
    successors.earlier_suffices = spec->resume == RESUME_PAST_LAST_ROW && !spec->within_ms;
    int64_t settled_start = -1, matched_until = 0;
    for (size_t i = 0; i < count; i++) {
        const Attempt *attempt = probes[i].attempt;
        if (attempt->complete) {
            add_copy(&successors, attempt);
            successors.earlier_suffices = false;
            matched_until = MAX(matched_until, attempt->end);
        } else if (attempt->starts[0] != settled_start && branch(&successors, &probes[i])) {
            settled_start = attempt->starts[0];
            ++*completed;
            /* All that began later will be skipped: for this match, or for a longer one. */
            if (spec->resume == RESUME_PAST_LAST_ROW && settled_start >= matched_until)
                while (++i < count) *completed -= probes[i].attempt->complete;
        }
        if (successors.count > MATCH_MAX_ATTEMPTS) return too_many_attempts(spec, err);
    }
    return OK;
}

static COLD Status cannot_resume(const MatchSpec *spec, const char *why, Error *err) {
    error_describe(err, ERR_DATA, spec->resume_span, "cannot skip to `%s`: %s",
                   spec->variables.items[spec->resume_variable].name, why);
    error_hint(err, "skip to a variable that always has a row after the first of the match, or use "
                    "SKIP TO NEXT ROW or SKIP PAST LAST ROW");
    return ERR_DATA;
}

Status pattern_resume(const Pattern *pattern, const Attempt *match, int64_t *out, Error *err) {
    const MatchSpec *spec = pattern->spec;
    if (spec->resume == RESUME_AT_NEXT_ROW || spec->resume == RESUME_PAST_LAST_ROW) {
        *out = spec->resume == RESUME_AT_NEXT_ROW ? match->starts[0] + 1 : match->end;
        return OK;
    }
    Stretch rows = attempt_rows(match, spec->resume_variable);
    if (rows.from == rows.to) return cannot_resume(spec, "it has no row in a match", err);
    *out = spec->resume == RESUME_AT_FIRST ? rows.from : rows.to - 1;
    if (*out > match->starts[0]) return OK;
    return cannot_resume(spec, "that is the first row of a match, which would be found again", err);
}
