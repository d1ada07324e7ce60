/* user.h: a function that a program or a shared object supplies, as plans and operators see it.
 *
 * A table function is a scalar one that gives an ARRAY of its rows, which the plan then unnests.
 */
#pragma once

#include "function/aggregate_kernel.h"
#include "function/function.h"

typedef enum { USER_SCALAR, USER_TABLE, USER_AGGREGATE } UserKind;

enum { USER_MAX_STATE_BYTES = 1 << 30 };

/* The bytes that an aggregate keeps for a group. */
typedef struct UserState UserState;
struct UserState {
    void *data;
    size_t size;
    void (*resize)(UserState *state, size_t size); /* NULL if it must not change. */
};

/* A run of calls to one aggregate. After a failure, further ones do nothing. */
typedef struct UserCalls UserCalls;

typedef struct {
    /* `arguments` may be NULL if no row will be added or taken back. */
    UserCalls *(*begin)(const Aggregate *aggregate, Arena *scratch, const Column *arguments,
                        size_t rows);
    void (*change)(UserCalls *calls, UserState *state, size_t row, bool retracts);
    void (*merge)(UserCalls *calls, UserState *into, UserState *from);
    void (*add_result)(UserCalls *calls, UserState *state);
    /* `results` may be NULL. A failure of `change` names its row. */
    Status (*end)(UserCalls *calls, Column *results, Error *err);
} UserAggregateKernels;

struct UserFunction {
    UserKind kind;
    const char *name;
    const Type *arguments; /* A ROW. */
    const Type *result;
    bool takes_nulls;
    Function scalar; /* Also of a table function. */
    struct {
        AggregateFunction row;
        const UserAggregateKernels *kernels;
        size_t state_size;
        unsigned version;
        bool retracts, merges;
    } aggregate;
};

/* Fills in `scalar` or `aggregate.row` from the rest. A kernel's Call.data is the function. */
void user_function_complete(UserFunction *function, Kernel *kernel, bool is_volatile);
MUST_USE Status user_aggregate_bind(Arena *arena, const ValueRules *rules,
                                    const UserFunction *function, const Type **arguments,
                                    size_t count, Span span, const Aggregate **out, Error *err);
/* Refuses a user's aggregate that lacks what is needed of it. Each reason is NULL, or completes
 * "... has no `merge`, which is needed for". */
MUST_USE Status user_aggregate_require(const Aggregate *aggregate, const char *retracts_for,
                                       const char *merges_for, Error *err);
