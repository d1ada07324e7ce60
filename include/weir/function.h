/* function.h: scalar, table and aggregate functions in C, for SQL and the Table API.
 *
 * The arguments are the columns of a weir_row, in the declared types, and the result is column 0 of
 * a weir_out. The callbacks of one session never run two at once, and never for a row that a filter
 * or a CASE has ruled out.
 *
 *     static weir_status length(void *context, weir_row arguments, weir_out *out) {
 *         weir_put_int(out, 0, (int64_t)weir_get_text(arguments, 0).size);
 *         return WEIR_OK;
 *     }
 *     weir_register_function(session, "bytes_in", &(weir_function){
 *         .arguments = "STRING", .returns = "INT", .row = length});
 */
#ifndef WEIR_FUNCTION_H
#define WEIR_FUNCTION_H

#include "job.h"
#include "rows.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The state of an aggregate for one group. Checkpoints hold its bytes as they are, so it must hold
 * no pointer. It is aligned to 8 bytes, and may move between calls. */
typedef struct weir_accumulator weir_accumulator;

WEIR_API void *weir_accumulator_data(weir_accumulator *accumulator);
WEIR_API size_t weir_accumulator_size(const weir_accumulator *accumulator);
/* Keeps the bytes that fit, zeroes the new ones, and gives where they now are. Above 1 GB it gives
 * NULL and the job fails. */
WEIR_API void *weir_accumulator_resize(weir_accumulator *accumulator, size_t size);

/* `out` serves only weir_fail, but in `result`. That may be called at any time, so it must leave
 * the state meaning the same; neither it nor merge's `from` can be resized. */
typedef struct {
    size_t size; /* A group starts with this many zero bytes. */
    /* Raise it when the bytes come to mean something else: older checkpoints are then refused. */
    unsigned version;
    weir_status (*add)(void *context, weir_accumulator *state, weir_row arguments, weir_out *out);
    weir_status (*result)(void *context, weir_accumulator *state, weir_out *out);
    /* Optional. Takes back a row that was added: for updating input, and OVER frames that slide. */
    weir_status (*retract)(void *context, weir_accumulator *state, weir_row arguments,
                           weir_out *out);
    /* Optional. Adds the later rows of another state: for HOP, CUMULATE and SESSION windows. */
    weir_status (*merge)(void *context, weir_accumulator *state, weir_accumulator *from,
                         weir_out *out);
    WEIR_ROOM_TO_GROW;
} weir_aggregate;

/* A scalar function has `returns`, and `row` or `batch`. A table function has `columns` and `row`,
 * and ends each row that it gives with weir_emit. An aggregate has `returns` and `aggregate`. */
typedef struct {
    const char *arguments; /* Their types: "STRING, INT". NULL for none. */
    const char *returns;   /* "DECIMAL(10, 2)" */
    const char *columns;   /* "word STRING, place INT" */
    weir_row_callback *row;
    weir_batch_callback *batch;
    weir_aggregate aggregate;
    void *context;
    /* Without this, a row with a NULL argument gives NULL, gives no rows, or is not aggregated. */
    bool takes_nulls;
    bool is_volatile; /* Two calls with the same arguments may differ. */
    /* For a `batch` whose every call is costly: the 'weir.batch-size' of the jobs that call it,
     * unless that is set. */
    size_t batch_rows;
    WEIR_ROOM_TO_GROW;
} weir_function;

/* As CREATE TEMPORARY SYSTEM FUNCTION. The definition is copied, and its context must last as long
 * as the session. See job.h for mistakes. */
WEIR_API weir_status weir_register_function(weir_session *session, const char *name,
                                            const weir_function *function);

/* Rises when a shared object must be built again. */
#define WEIR_FUNCTION_VERSION 1

#ifdef __cplusplus
#define WEIR_EXPORTED extern "C" WEIR_API
#else
#define WEIR_EXPORTED WEIR_API
#endif

/* Defines a function in a shared object, for CREATE FUNCTION f AS 'symbol' LANGUAGE C USING ...
 *
 *     WEIR_FUNCTION(symbol) = {.arguments = "STRING", .returns = "INT", .row = length};
 */
#define WEIR_FUNCTION(symbol)                                                                      \
    WEIR_EXPORTED const unsigned weir_version_of_##symbol = WEIR_FUNCTION_VERSION;                 \
    WEIR_EXPORTED const weir_function weir_function_##symbol

#ifdef __cplusplus
}
#endif

#endif
