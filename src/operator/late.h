/* late.h: rows that an operator drops for being behind the watermark. */
#pragma once

#include "operator/operator.h"

typedef struct {
    const char *time_name;
    const char *cause; /* Completes "... behind the watermark, and ". */
    Tally tally;
    int64_t furthest_behind_ms;
} LateRows;

/* Counts a row of the batch being pushed in Operator.late_rows. Unless it is diverted, or many have
 * been reported, reports it. */
COLD void late_drop(Operator *op, LateRows *late, const Batch *in, size_t row, int64_t behind_ms);
/* For OperatorType.close. */
void late_report_total(const Operator *op);
