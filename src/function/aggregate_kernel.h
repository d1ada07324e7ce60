/* aggregate_kernel.h: aggregate functions, as the code that runs them sees them.
 *
 * A function owns no memory. It says what it keeps of a group's rows, and its caller keeps that.
 * Kernels see only the rows that count: FILTER, DISTINCT and NULLs have been dealt with.
 */
#pragma once

#include "function/aggregate.h"
#include "function/example.h"

/* Rows that come and go in turn. Step i is about row rows.rows[i]. */
typedef struct {
    Selection rows;
    const int8_t *signs; /* 1 adds the row, -1 takes it back, and 0 passes it over. */
    const bool *ends;    /* The group is emptied after the step. May be NULL. */
    const bool *traced;  /* With TRACE_AFTER, the steps whose results are wanted. NULL: all. */
} Steps;

/* The states of a group that are noted at each step. The number is how many. */
typedef enum { TRACE_NONE, TRACE_AFTER, TRACE_BEFORE_AND_AFTER } Trace;

/* In both, the accumulator of a row lies at values[row] + offset. */
typedef struct {
    void (*add)(char *const *values, size_t offset, const Column *argument, Selection rows);
    /* Copies the accumulators that `trace` asks for to `trail`, one after another. */
    void (*run)(char *const *values, size_t offset, const Column *argument, Steps steps,
                Trace trace, void *trail);
} FoldUpdate;

/* For a function that folds rows into an accumulator of fixed size. Accumulators start zeroed, lie
 * at `offset` in each value, and are aligned to 8 bytes. Checkpoints hold them as they are. */
typedef struct {
    const char *layout; /* Functions that give the same word can read each other's accumulators. */
    size_t size;
    const FoldUpdate *update;
    void (*merge)(char *const *into, const char *const *from, size_t offset, size_t count);
    /* Fills `out`, which comes with room for its rows and with all of them valid. */
    Status (*emit)(const Aggregate *aggregate, const char *const *values, size_t offset,
                   Column *out, Error *err);
} FoldKernels;

/* The rows that a result is made of. */
typedef enum {
    KEEP_FOLD,  /* None: its fold can also take rows back. */
    KEEP_BYTES, /* None: a user's function keeps bytes of its own. See user.h. */
    KEEP_FIRST,
    KEEP_LAST,
    KEEP_LEAST, /* These two may have a fold, for when no row is taken back. */
    KEEP_GREATEST,
    KEEP_ALL,
    KEEP_COUNTS, /* Each different row, in order, weighing as often as it came. */
    /* For each fraction, the rows at the floor and the ceiling of its aggregate_rank. Both weigh as
     * much as all the group's rows. */
    KEEP_RANKS,
} Keeping;

/* The rows kept for some groups. Groups follow each other, and may be empty. */
typedef struct {
    const Column *arguments;
    const int64_t *weights;
    const Range *groups;
    size_t count;
} KeptGroups;

/* One result per group. */
typedef Status FinishKernel(Arena *arena, const Aggregate *aggregate, KeptGroups kept, Column *out,
                            Error *err);

typedef struct AggregateFunction AggregateFunction;
typedef struct UserFunction UserFunction;

struct Aggregate {
    const AggregateFunction *function;
    const Type **arguments; /* `bind` may replace them with the types it wants. */
    size_t argument_count;
    const Type *result;
    bool never_null; /* Even for a group without rows. */
    bool wrap_overflow;
    Span span;

    bool counts_nulls; /* Otherwise a row with a NULL argument is skipped. */
    Keeping keeping;
    const FoldKernels *fold;
    FinishKernel *finish;

    /* Of KEEP_BYTES, and otherwise NULL. */
    const UserFunction *user;
    const ValueRules *rules;

    /* Of KEEP_RANKS, which keeps only its first argument. A third is the row's weight. */
    const double *fractions;
    size_t fraction_count;
};

/* The weight of a group stops at this, and its result is then an error. */
#define AGGREGATE_MOST_WEIGHT (INT64_C(1) << 62)

/* From 1 to `total`. */
static inline double aggregate_rank(double fraction, int64_t total) {
    return fraction * (double)(total - 1) + 1;
}

/* A row of the registry. */
struct AggregateFunction {
    const char *name;
    const char *takes; /* Completes "NAME takes ...". */
    size_t fewest_arguments, most_arguments;
    /* Sets the result type and the kernels. False if the arguments do not suit. */
    bool (*bind)(Arena *arena, Aggregate *aggregate);
    unsigned variant; /* Tells apart the functions that share a `bind`. */
    const char *doc;
    Example example;
};

const AggregateFunction *aggregate_find(const char *name); /* In any letter case, or NULL. */

/* Each ends in a row without a name. */
extern const AggregateFunction SUM_FUNCTIONS[], VARIANCE_FUNCTIONS[], EXTREME_FUNCTIONS[],
    LIST_FUNCTIONS[], JSON_AGGREGATES[], PERCENTILE_FUNCTIONS[];

/* A column for the results, in which those of empty groups are NULL. */
Column kept_results(Arena *arena, const Aggregate *aggregate, KeptGroups kept);

/* Whether its result is the same in whatever order rows come. A sum of doubles is not. */
static inline bool aggregate_ignores_order(const Aggregate *aggregate) {
    if (aggregate->keeping == KEEP_FOLD) return !type_is_floating(aggregate->result);
    return aggregate->keeping == KEEP_LEAST || aggregate->keeping == KEEP_GREATEST;
}
