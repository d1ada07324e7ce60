/* function.h: a weir_function, made into what plans and operators call. */
#pragma once

#include "api/out.h"
#include "api/session.h"
#include "function/user.h"
#include "weir/function.h"

typedef struct {
    UserFunction base;
    weir_function given; /* Its texts are not kept. */
    const Type *output;  /* The ROW that its callbacks fill. */
    const char *title;   /* "the function words" */
    weir_session *session;
} PublicFunction;

/* The callbacks of one function at work, which holds the session's lock. It must not move. */
typedef struct {
    const PublicFunction *function;
    ResultShape shape;
    Batch batch;
    weir_rows rows;
} Calling;

/* define.c */
MUST_USE Status function_define(const Step *step, const char *name, const weir_function *given,
                                const UserFunction **out);

/* batch_size.c: gives each job the batch size that its functions ask for, unless one is set. */
void function_size_batches(Arena *arena, JobList jobs);

/* load.c: for PlannerOptions. */
MUST_USE Status function_load(void *context, const char *name, AstName symbol, AstName library,
                              const UserFunction **out, Error *err);

/* call.c */
void calling_begin(Calling *calling, const UserFunction *function, const ValueRules *rules,
                   const Column *arguments, size_t rows, Error *err);
/* Describes a callback's failure, if it has failed. */
static inline bool calling_failed(Calling *calling, weir_status returned) {
    return rows_failed(&calling->rows, returned) &&
           rows_failure(&calling->rows, returned, calling->function->title) != OK;
}
MUST_USE Status calling_end(Calling *calling);
Kernel scalar_function_kernel, table_function_kernel;

/* aggregate.c */
extern const UserAggregateKernels AGGREGATE_FUNCTION_KERNELS;
