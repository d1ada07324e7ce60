/* function.h: the registry of scalar functions. Operators and special syntax are functions too.
 *
 * A function is one row and a kernel. Several rows, in any files, may share a name: a call is bound
 * to the first whose signature accepts its arguments. The evaluator casts arguments, broadcasts
 * constants and propagates NULL, so a kernel is a plain loop over flat columns.
 *
 * A signature reads "(text: STRING, start: INT, [length: INT]) -> STRING". Names are optional and
 * only for the reader, [brackets] mark what may be left out, and "..." repeats the last parameter.
 * A parameter's type is one of these, or several joined by "|":
 *
 *   BOOLEAN INT BIGINT DOUBLE STRING BYTES DATE TIME
 *       The kernel gets that storage. INT and BIGINT take any integer, and DOUBLE any number.
 *   any number integer decimal floating timestamp TIMESTAMP TIMESTAMP_LTZ
 *   interval INTERVAL_MONTHS INTERVAL_MILLIS array map multiset row
 *       The argument keeps its type. `timestamp` and `interval` each stand for both kinds.
 *   keyword
 *       Constant text; see binding_keyword.
 *   T
 *       All such arguments are cast to their common type. "T: number" narrows what it may be.
 *
 * A bare NULL matches anything, and arrives with a type that does. The result is T, or a type of
 * the first line, or TIMESTAMP or TIMESTAMP_LTZ (of precision 3), or an INTERVAL_ type. Any other
 * words there are for the reader, and the row's `bind` sets the type.
 */
#pragma once

#include "base/error.h"
#include "column/column.h"
#include "column/value_rules.h"
#include "function/example.h"

/* With no flag, a function depends on its arguments alone, and is NULL exactly when one is. */
typedef enum {
    FN_VOLATILE = 1,        /* Differs between two calls. */
    FN_READS_CLOCK = 2,     /* Call.now_ms */
    FN_READS_WATERMARK = 4, /* Call.watermark */
    FN_READS_ZONE = 8,      /* ValueRules.zone */
    FN_CALLS_USER = 16, /* Runs a program's code: never at plan time, ahead, or twice at once. */
    FN_TRAITS = 31,     /* The flags above, which pass on to enclosing expressions. */

    FN_SEES_NULLS = 32,  /* The kernel also gets the rows in which an argument is NULL. */
    FN_NULLABLE = 64,    /* The result type is nullable even if no argument is. */
    FN_NOT_NULL = 128,   /* The result type is NOT NULL even if an argument is nullable. */
    FN_GIVES_JSON = 256, /* JSON_OBJECT and JSON_ARRAY embed the result as JSON, not as a string. */
    FN_SHARES_WORK = 512, /* Call.shared */
} FunctionFlag;

/* What a kernel gets, once per batch. */
typedef struct {
    const Column *args; /* Each has `rows` rows, constants too. */
    size_t arg_count;
    size_t rows;
    /* The rows that count; NULL for all. The others may hold garbage: a kernel may compute on them
     * but must not fail on them or follow their pointers. Their results become NULL. */
    const uint64_t *active;
    const void *data; /* Function.data, or what `bind` put in its place. */
    void *state;      /* Binding.state_size bytes that start zeroed and last from batch to batch. */
    /* With FN_SHARES_WORK: where the calls on this same first argument keep what they have worked
     * out about it. It holds NULL at the start of each batch, and is NULL for the only such call.
     */
    void **shared;
    const ValueRules *rules;
    Arena *scratch; /* Lives as long as the batch. */
    Arena *lasting; /* Lives as long as `state`. */
    int64_t watermark;
    int64_t now_ms; /* One reading per batch. */
} Call;

/* Fills `out`, which arrives as column_flat made it. A kernel may instead point out->values at an
 * argument's. A failure names its row (call_fail) and leaves the span to the evaluator. */
typedef Status Kernel(const Call *call, Column *out, Error *err);

/* Opens a kernel's definition. Most kernels have no use for `err`, and some none for `call`. */
#define KERNEL(name)                                                                               \
    static Status name(__attribute__((unused)) const Call *call, Column *out,                      \
                       __attribute__((unused)) Error *err)

#define CALL_ARG(T, call, index) COLUMN_VALUES(const T, &(call)->args[index])
#define FOR_EACH_ACTIVE(i, call) FOR_EACH_BIT (i, (call)->active, (call)->rows)

static inline void call_set_null(const Call *call, Column *out, size_t row) {
    if (!out->validity) out->validity = bitmap_make(call->scratch, out->rows, true);
    bitmap_clear(out->validity, row);
}

/* Yields an ERR_DATA at that row. error_hint may follow. */
#define call_fail(err, row, ...)                                                                   \
    (error_describe((err), ERR_DATA, NO_SPAN, __VA_ARGS__), error_at_row((err), (row)), ERR_DATA)

typedef struct Function Function;

/* An argument of a call, as it was written. */
typedef struct {
    const Type *type;
    const Column *constant; /* One row; NULL unless the value is known at plan time. */
    Span span;
    bool is_json; /* See FN_GIVES_JSON. */
} Argument;

/* A call that a signature has accepted. A row's `bind` may change the fields from `types` on; what
 * it decides must follow from the arguments' types and constant values alone. */
typedef struct {
    Arena *arena; /* The plan's. arena_defer releases what a library allocated. */
    const ValueRules *rules;
    const Function *function;
    const Argument *args;
    size_t arg_count;
    Span span;

    const Type **types; /* What each argument will be cast to. */
    const Type *result; /* Its outermost NOT NULL is set afterwards, from `flags`. */
    unsigned flags;
    Kernel *kernel;   /* If still NULL afterwards, one of Function.kernels. */
    const void *data; /* Read-only once bound: threads share it. */
    size_t state_size;
    size_t kernel_arg_count; /* Lowered when `data` stands for the trailing constants. */
    const Column *value;     /* One row, if the result is known whatever the arguments hold. */
} Binding;

/* The argument as one row of types[index]; NULL unless it is a constant other than NULL. */
const Column *binding_constant(const Binding *binding, size_t index);
/* Finds constant text among `choices`, a NULL-terminated list, in any letter case. */
MUST_USE Status binding_keyword(const Binding *binding, size_t index, const char *const *choices,
                                int *choice, Error *err);

/* Passes on the status of plan-time work on a constant, as a mistake at that place in the script.
 */
MUST_USE Status binding_blame(const Binding *binding, size_t index, Status status, Error *err);
/* For a hint: the argument as the script spells it, or "..." if that is long or unknown. */
Str binding_spelling(const Binding *binding, size_t index);
/* Widens *common, which starts as NULL, to take in types[index] too. */
MUST_USE Status binding_widen(const Binding *binding, size_t index, const Type **common,
                              Error *err);
/* For a function whose arguments and result are all T: one TIMESTAMP_LTZ among timestamps makes T
 * one, wherever it stands. */
void binding_prefer_instants(Binding *binding);

/* The functions whose later arguments count only for the rows that the earlier ones leave open. */
typedef enum { FORM_EAGER, FORM_AND, FORM_OR, FORM_CASE, FORM_COALESCE } FunctionForm;

struct Function {
    const char *name;  /* In upper case. */
    const char *alias; /* Another name for it. */
    const char *signature;
    Kernel *kernel;
    Kernel *kernels[STORAGE_ROW + 1]; /* Or one for each storage of the first argument. */
    const void *data;                 /* Lets rows share a kernel or a `bind`. */
    /* Optional: computes types, and does at plan time what constant arguments allow. */
    Status (*bind)(Binding *binding, Error *err);
    unsigned flags;
    FunctionForm form;
    const char *doc; /* One or two sentences. */
    Example example;
};

/* A table of rows ends in {0}. Each is listed in registry.c. */
typedef struct {
    const char *title; /* A heading of the reference page. */
    const Function *rows;
} FunctionFamily;

extern const FunctionFamily function_families[]; /* Ends in {0}. */

/* for (FunctionCursor at = {0}; function_next(&at);) visits every row, family by family. */
typedef struct {
    const FunctionFamily *family;
    const Function *row;
} FunctionCursor;
bool function_next(FunctionCursor *cursor);

bool function_exists(const char *name); /* In any letter case. */
void function_offer_names(Nearest *nearest);

/* Binds a call by name. The caller sets `arena`, `rules`, `args`, `arg_count` and `span`. */
MUST_USE Status function_bind(const char *name, Binding *binding, Error *err);
/* Likewise for a row that is in no registry. It has no signature: `types` start as the arguments'
 * own, and its `bind` checks them and sets the result. */
MUST_USE Status function_bind_row(const Function *row, Binding *binding, Error *err);
