/* matcher.h: what all joins of two streams share.
 *
 * A kind of join decides which rows meet, and when. This module encodes the rows that arrive, tests
 * the condition on a batch of candidate pairs at a time, counts partners, and gathers the output
 * into batches of bounded size. Steps take effect in the order in which they were given, by the
 * next matcher_flush at the latest: until then, their rows and counters must stay where they are.
 */
#pragma once

#include "expr/program.h"
#include "operator/join/join.h"
#include "operator/stored_rows.h"

typedef struct {
    const JoinInput *input;
    Program *keys;
    StoredColumns stored;
    size_t first_column; /* Among those of both inputs. */
    const char *padding; /* A stored row of NULLs. */
    bool gives_alone[2]; /* By whether the row has a partner. */
    bool counts_partners;
} JoinSide;

/* A stored row, and the number of its partners where that is counted. */
typedef struct {
    const char *row;
    uint64_t *partners;
} Party;

typedef struct {
    Party own, other; /* Without an other row, it is a verdict. */
    uint8_t side;     /* Of the own row. */
    uint8_t kind;
    bool has_failed; /* The condition did. The rows are not given, together or as unmatched. */
} Step;

typedef struct {
    const char **rows[SIDES];
    uint8_t *kinds, *matched;
    size_t count;
} JoinOutput;

/* At the start of each kind's struct. */
typedef struct {
    Operator base;
    const JoinSpec *spec;
    Heap *heap;
    JoinSide sides[SIDES];
    RowCodec key;
    Program *condition;
    bool gives_pairs;
    /* A row that gains its first partner, or loses its last, has its verdict changed. */
    bool revises;
    Step *steps;
    size_t step_count;
    JoinOutput output;
    Arena batch; /* For one batch of candidates or of output. */
} Matcher;

/* Allocates `size` zeroed bytes that start with a Matcher. */
void *matcher_new(const OperatorType *type, size_t size, const JoinSpec *spec,
                  const OperatorContext *context);
/* Claims the state, whose layout is `form`, the key and the rows. Frees the operator on failure. */
MUST_USE Status matcher_claim_state(Matcher *matcher, const char *form, Error *err);
/* For OperatorType.close. */
void matcher_close(Operator *op);

/* Whether it matters only that the right side has some row with a left row's key. */
static inline bool matcher_asks_only_existence(const Matcher *matcher) {
    return !matcher->gives_pairs && !matcher->condition;
}

/* The rows of a batch, less those that a NULL key keeps out of the result. In the scratch arena. */
typedef struct {
    size_t count;
    const uint32_t *sources; /* Their numbers in the batch. */
    const Str *keys, *rows;
    const uint64_t *matchable; /* By number in the batch: no NULL in its key rules out a partner. */
} Arrivals;

MUST_USE Status matcher_read(Matcher *matcher, size_t side, const Batch *in, Arrivals *out,
                             Error *err);

static inline bool arrival_can_match(const Arrivals *arrivals, size_t index) {
    return bitmap_get(arrivals->matchable, arrivals->sources[index]);
}

MUST_USE Status matcher_apply_steps(Matcher *matcher, Error *err);

/* Two rows with one key. If they meet the condition, `own` comes or goes as the partner of `other`.
 */
static inline MUST_USE Status matcher_pair(Matcher *matcher, size_t side, Party own, Party other,
                                           ChangeKind kind, Error *err) {
    matcher->steps[matcher->step_count++] = (Step){own, other, (uint8_t)side, (uint8_t)kind, false};
    return matcher->step_count < matcher->base.context.batch_rows
               ? OK
               : matcher_apply_steps(matcher, err);
}

/* Gives a row on its own, if the join does so for a row with as many partners as it has by then. */
static inline MUST_USE Status matcher_verdict(Matcher *matcher, size_t side, Party own,
                                              ChangeKind kind, Error *err) {
    if (!matcher->sides[side].counts_partners) return OK;
    return matcher_pair(matcher, side, own, (Party){0}, kind, err);
}

MUST_USE Status matcher_flush(Matcher *matcher, Error *err);
