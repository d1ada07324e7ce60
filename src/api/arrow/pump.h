/* pump.h: reads an Arrow stream on a thread of its own, since get_next may block and a job must
 * not. */
#pragma once

#include "base/error.h"
#include "weir/arrow.h"

typedef struct Pump Pump;

/* Takes over the stream, even if it fails. `wake_fd` is signalled for all news. */
MUST_USE Status pump_start(struct ArrowArrayStream *stream, int wake_fd, Pump **out, Error *err);
/* The caller owns *out, whose release is NULL if there is no array now. */
MUST_USE Status pump_take(Pump *pump, struct ArrowArray *out, bool *ended, Error *err);
/* A thread that stays blocked in get_next is left to clean up when that returns. */
void pump_close(Pump *pump);

/* Describes the failure of one of a stream's calls, as an ERR_IO. */
COLD void arrow_describe_failure(struct ArrowArrayStream *stream, int code, Error *err);
