/* caller.h: what the steps that call a program's code share, in the plan and as operators.
 *
 * A Caller lends an operator's input to callbacks, and emits what they give together with the
 * position, the kind of change and the timestamp that each row inherits. When a callback fails, the
 * rows of the calls before it still go through, as they would in smaller batches.
 */
#pragma once

#include "api/out.h"
#include "api/stream/stream.h"

/* The start of each such node's spec. */
typedef struct {
    const char *who;    /* "step 2, weir_map" */
    ResultShape input;  /* As callbacks see it. */
    const Type *output; /* Likewise. */
    bool timed_input, timed_output;
    bool keyed; /* It gives only inserts, and says their timestamps itself. */
    IndexList keys;
} CallSpec;

CallSpec call_spec(const Step *step, const weir_stream *input, const Type *output);
/* The type that `columns` declares or, if that is NULL, the input's. */
MUST_USE Status call_output_type(const Step *step, const weir_stream *input, const char *columns,
                                 const Type **out);
/* A node with a copy of a spec that starts with a CallSpec. `name` is its state's, or NULL. */
PlanNode *call_node(const Step *step, const PlanKind *kind, PlanNode *input, const void *spec,
                    size_t size, const char *name);

/* Hooks for PlanKind. */
void call_settle_demand(Settler *settler, PlanNode *node);
void call_describe(Buffer *out, const PlanNode *node, unsigned style);
void call_gives_inserts(Arena *arena, const PlanNode *node, Changes *out);

/* It starts zeroed, but for the first two. */
typedef struct {
    Operator *op;
    const CallSpec *spec;
    Batch input; /* Without its timestamps. */
    weir_rows rows;
    weir_out *out;
    Arena arena;      /* Of the output. */
    Arena call_arena; /* Reset after each call that may give many rows. */
    size_t row;       /* The input's row that is being handled. */
    /* For each row that such calls have given: */
    LIST(uint32_t) from;
    LIST(int64_t) times;
} Caller;

/* `in` is NULL for calls that time causes. Failures until caller_end go to `err`. */
void caller_begin(Caller *caller, const Batch *in, OutKind kind, Error *err);
MUST_USE Status caller_end(Caller *caller);
void caller_free(Caller *caller);

/* Turns to a row of the input. */
static inline weir_row caller_row(Caller *caller, size_t row) {
    caller->row = row;
    return (weir_row){caller->rows.columns, row};
}

/* Lends one row of other columns until the call ends. */
static inline weir_row caller_lend(Caller *caller, const Type *type, const Column *columns) {
    return (weir_row){rows_lend_more(&caller->rows, &caller->call_arena, type, columns), 0};
}

/* Fails for the row that is being handled, or for a whole batch. */
COLD MUST_USE Status caller_fail(Caller *caller, weir_status returned);
/* After each call under OUT_MANY. `time` is that of its rows, if the step is keyed. */
MUST_USE Status caller_called(Caller *caller, weir_status returned, int64_t time);
