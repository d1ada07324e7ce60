/* operator.h: a step of a running job, and how steps are wired together.
 *
 * Batches are pushed and run to completion: an operator hands its output to the next before it
 * returns. Watermarks travel between batches. This module combines the watermarks of several inputs
 * and fans output out, so an operator sees one clock and one way out. Each kind of operator puts an
 * Operator at the start of its own struct.
 */
#pragma once

#include "base/report.h"
#include "column/batch.h"
#include "connector/connector.h"
#include "state/keyed.h"

typedef struct Operator Operator;
typedef struct Diversions Diversions;
typedef struct StateStore StateStore;
typedef struct KeyCut KeyCut;

typedef struct {
    const Type *input; /* The ROW of the first input. */
    const Type *output;
    const Demand *demand; /* Of the output. */
    size_t input_count;
    size_t batch_rows;
    const Reporter *reporter;
    const ConnectorContext *outside; /* For an operator that looks rows up. */
    StateStore *state;
    /* Names this operator's state by what it means: "window aggregate 1 into totals". */
    const char *state_name;
    /* What its state holds, in words. Stored state fits only if this is unchanged. */
    const char *state_meaning;
    bool gives_before;       /* Some reader needs an UPDATE_BEFORE ahead of each UPDATE_AFTER. */
    int64_t state_ttl_ms[2]; /* For the state of each input. Zero: it never expires. */
} OperatorContext;

/* The first window that has rows and has not fired. */
typedef struct {
    int64_t start, end; /* Wall times. A session's start is not known, and is its end. */
    int64_t due;        /* The watermark that closes it. */
} OpenWindow;

/* How a join has fared, for as long as no row has had a partner. */
typedef struct {
    bool found;
    const char *keys[2]; /* The first key that each input gave, as text; or NULL. */
} Pairing;

/* What metrics and diagnoses know of an operator. It starts zeroed. */
typedef struct {
    uint64_t rows_in, rows_out, late_rows;
    uint64_t busy_ns, blocked_ns;
    uint64_t state_entries, state_bytes;
    bool awaits_watermark, has_open_window;
    OpenWindow window;
    Pairing pairing;
} OperatorFigures;

/* Only `push` is required. */
typedef struct {
    Status (*push)(Operator *op, size_t input, const Batch *in, Error *err);
    /* Operator.watermark has risen. It is sent on once this returns. */
    Status (*advance)(Operator *op, Error *err);
    /* The wall clock has reached Operator.alarm_ms, which is now cleared. */
    Status (*alarm)(Operator *op, int64_t now_ms, Error *err);
    /* All input has ended, for good: emit what is left. It follows WATERMARK_END. */
    Status (*finish)(Operator *op, Error *err);
    /* Reports its totals, and frees what does not live in the operator's arena. */
    void (*close)(Operator *op);
    /* Forgets the keys of other shards, silently. Without it, those of its keyed tables go. */
    void (*cut)(Operator *op, const KeyCut *cut);
    /* Adds the figures that only this kind of operator has. */
    void (*measure)(Operator *op, OperatorFigures *sum);
} OperatorType;

typedef struct {
    int64_t watermark;
    bool idle, ended;
} OperatorInput;

typedef struct {
    Operator *op;
    size_t input;
} OperatorLink;

#define NO_ALARM INT64_MAX

struct Operator {
    const OperatorType *type;
    OperatorContext context;
    Arena arena;   /* Lives as long as the operator. */
    Arena scratch; /* Reset before each call of the type's. */
    int64_t watermark;
    bool idle;
    OperatorInput *inputs;
    LIST(OperatorLink) outputs;
    Diversions *diversions; /* Or NULL. See diversion.h. */
    LIST(KeyedTable *) keyed_tables;
    uint64_t rows_in, rows_out;
    uint64_t late_rows;
    uint64_t busy_ns;      /* In its own calls, without passed_on_ns. */
    uint64_t passed_on_ns; /* In the operators after it. */
    const Heap *state;     /* Or NULL. */
    Pairing pairing;
    /* While a batch of `known_rows` rows is on its way here: what `push` would emit for it. Any
     * other batch that arrives meanwhile is a part of that one, and so has fewer rows. */
    const Batch *known_result;
    size_t known_rows;

    /* Or NULL: sees the first rows that arrive, before the operator does. */
    void (*peek)(void *context, const Batch *in);
    void *peek_context;

    /* The operator sets these. */
    int64_t alarm_ms;
    bool satisfied; /* Wants no more rows, as a LIMIT that is reached. */
    /* A watermark that falls due inside a batch is sent after it, unless that could change a
     * result. Above zero: results change only for a row that has a multiple of this, less 1 ms,
     * between its time and the watermark. 1 covers every row up to 1 ms ahead of the watermark. */
    int64_t lateness_grain_ms;
    bool needs_every_watermark;
    bool makes_watermarks;      /* Those that it gets go no further. */
    int64_t watermark_delay_ms; /* What it sends on is this far behind its own. */
    bool sends_own_watermarks;  /* With operator_send_watermark, when it is ready to. */
};

/* Allocates `size` zeroed bytes that start with an Operator. */
void *operator_new(const OperatorType *type, size_t size, const OperatorContext *context);
void operator_free(Operator *op); /* Accepts NULL. */
void operator_connect(Operator *from, Operator *to, size_t input);

/* Adds an operator's figures to `sum`, which may hold those of other instances of its plan node. */
void operator_measure(Operator *op, OperatorFigures *sum);
/* For a join: keeps the first row of `keys` as an example of what an input gives. */
void operator_note_key(Operator *op, size_t input, const Column *keys, size_t count);

/* Claims the operator's state, and frees `layout`. On failure it frees the operator too. */
MUST_USE Status claim_with_layout(Operator *op, Buffer *layout, Heap **out, Error *err);
/* A table that lives as long as the operator, and is swept between its calls if it has a TTL. */
KeyedTable *operator_keyed_table(Operator *op, Heap *heap, KeyedSpec spec);

/* For an operator's own use: hands a batch to all that follow it. An empty one goes nowhere. */
MUST_USE Status operator_emit(Operator *op, const Batch *out, Error *err);
MUST_USE Status operator_send_watermark(Operator *op, int64_t watermark, Error *err);

/* What arrives at an input. An error that names a row of `in` comes back with that row's place. */
MUST_USE Status operator_push(Operator *op, size_t input, const Batch *in, Error *err);
MUST_USE Status operator_watermark(Operator *op, size_t input, int64_t watermark, Error *err);
/* An idle input holds no watermark back. */
MUST_USE Status operator_idle(Operator *op, size_t input, bool idle, Error *err);
MUST_USE Status operator_end(Operator *op, size_t input, Error *err);
/* When operator_tick next has work, or NO_ALARM. */
int64_t operator_next_tick_ms(const Operator *op);
/* Calls `alarm` and then sweeps expired state, if they are due. */
MUST_USE Status operator_tick(Operator *op, int64_t now_ms, Error *err);

/* The watermark of several inputs or splits: the slowest that is not idle. When all are idle it is
 * the furthest, so that the order in which they fell silent does not matter. */
typedef struct {
    int64_t slowest, furthest_idle;
    bool any_idle;
} CombinedWatermark;

#define COMBINED_WATERMARK_START ((CombinedWatermark){WATERMARK_END, WATERMARK_NONE, false})

void watermark_combine(CombinedWatermark *combined, int64_t watermark, bool idle);

static inline bool combined_is_idle(const CombinedWatermark *combined) {
    return combined->any_idle && combined->slowest == WATERMARK_END;
}

static inline int64_t combined_watermark(const CombinedWatermark *combined) {
    return combined_is_idle(combined) ? combined->furthest_idle : combined->slowest;
}
