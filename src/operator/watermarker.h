/* watermarker.h: makes watermarks in the middle of a job, in place of those that arrive.
 *
 * It appends the time attribute, and sends watermarks when a source of one split would. It cannot
 * know a source's partitions, but on the timer it waits for the slowest that has lately had rows,
 * so that reading a backlog makes no rows late.
 */
#pragma once

#include "expr/expr.h"
#include "operator/operator.h"
#include "operator/watermark_generator.h"

enum { WATERMARK_PATIENCE_MS = 1000 }; /* For a partition that is silent. */

typedef struct {
    const char *column;
    const Expr *time;                    /* Over the input. */
    const Expr *watermark;               /* Over the output. */
    const WatermarkGenerator *generator; /* Or NULL. */
    int64_t step_ms;                     /* A row sends a watermark that gains more than this. */
    int64_t interval_ms; /* The timer sends any that gains. Zero: there is no timer. */
    int64_t idle_timeout_ms;
    bool passes_null_times;
} WatermarkerSpec;

MUST_USE Status watermarker_open(const WatermarkerSpec *spec, const OperatorContext *context,
                                 Operator **out, Error *err);
