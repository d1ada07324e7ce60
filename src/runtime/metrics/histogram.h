/* histogram.h: the quantiles of delays, to within about 3%, in constant space. */
#pragma once

#include "base/compiler.h"
#include "weir/metrics.h"

/* Each doubling is cut into 16 buckets. The last bucket takes all from 2^41 ms, 70 years, on. */
enum { HISTOGRAM_STEP_BITS = 4, HISTOGRAM_BUCKETS = 38 << HISTOGRAM_STEP_BITS };

typedef struct {
    uint64_t records;
    int64_t max_ms;
    double sum_ms;
    uint64_t buckets[HISTOGRAM_BUCKETS];
} Histogram;

/* Of the whole run, and of the last two periods. A zeroed one is empty. */
typedef struct {
    Histogram overall, periods[2];
    int64_t period_numbers[2];
} DelayHistory;

/* `now_ms` is on the steady clock. A negative delay, from clocks that differ, counts as none. */
void history_add(DelayHistory *history, int64_t now_ms, int64_t delay_ms, uint64_t records);
weir_delay history_read(const DelayHistory *history, int64_t now_ms);
