/* job.h: run what a program has built from streams (stream.h) and tables (table.h).
 *
 * Building calls touch no data and need no checking. The session keeps the first mistake, later
 * calls pass it along, and the next call here, or weir_run, reports it once and drops the sinks
 * that were waiting. The session owns every handle until weir_close, and a handle may serve any
 * number of jobs. Make settings with weir_set before building.
 *
 * While a job runs, and in its callbacks, the session takes only weir_stop and weir_metrics_take.
 * Any other call does nothing, and gives WEIR_ERROR_SQL or NULL.
 */
#ifndef WEIR_JOB_H
#define WEIR_JOB_H

#include "weir.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_stream weir_stream;

/* An option of a connector or a client. A list of them ends in {0}. */
typedef struct {
    const char *key, *value;
} weir_property;

/* Such a list, in C: WEIR_OPTIONS({"port", "6380"}, {"ttl", "60"}). */
#define WEIR_OPTIONS(...) ((const weir_property[]){__VA_ARGS__, {NULL, NULL}})

/* Runs, as one job, every sink added since the last call. Returns as weir_run does. */
WEIR_API weir_status weir_execute(weir_session *session);
/* Reports any mistake so far. Touches no data. */
WEIR_API weir_status weir_validate(weir_session *session);
/* The plan that weir_execute would run, which the session owns. NULL after a mistake. */
WEIR_API const char *weir_plan(weir_session *session);

#ifdef __cplusplus
}
#endif

#endif
