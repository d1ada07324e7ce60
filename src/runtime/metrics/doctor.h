/* doctor.h: works out from a job's figures why it gives no rows, or why it grows.
 *
 * A condition is reported once it has lasted for 'weir.diagnosis.patience', or when the input ends,
 * and is withdrawn when it is over. Nothing here changes a result.
 */
#pragma once

#include "runtime/metrics/source_watch.h"

typedef struct Doctor Doctor;

/* `figures` has an entry for each plan node, and is fresh at each call. */
Doctor *doctor_new(const Pipeline *pipeline, const OperatorFigures *figures,
                   const SourceWatches *sources);
/* The end is in sight if it is known how much input is left. */
void doctor_examine(Doctor *doctor, int64_t now_ms, bool end_in_sight);
/* Examines the job a last time, and frees the doctor. */
void doctor_close(Doctor *doctor, int64_t now_ms);
