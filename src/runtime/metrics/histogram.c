#include "runtime/metrics/histogram.h"

#include <string.h>

enum { STEPS = 1 << HISTOGRAM_STEP_BITS, PERIOD_MS = 10000 };

static size_t bucket_of(int64_t ms) {
    if (ms < STEPS) return (size_t)ms;
    int shift = 63 - __builtin_clzll((uint64_t)ms) - HISTOGRAM_STEP_BITS;
    return MIN((size_t)shift * STEPS + (size_t)(ms >> shift), (size_t)HISTOGRAM_BUCKETS - 1);
}

static int64_t middle_of(size_t bucket) {
    if (bucket < STEPS) return (int64_t)bucket;
    size_t shift = bucket / STEPS - 1;
    return (int64_t)((bucket - shift * STEPS) << shift) + (INT64_C(1) << shift) / 2;
}

static void add(Histogram *histogram, size_t bucket, int64_t ms, uint64_t records) {
    histogram->buckets[bucket] += records;
    histogram->records += records;
    histogram->max_ms = MAX(histogram->max_ms, ms);
    histogram->sum_ms += (double)ms * (double)records;
}

void history_add(DelayHistory *history, int64_t now_ms, int64_t delay_ms, uint64_t records) {
    int64_t number = now_ms / PERIOD_MS;
    Histogram *period = &history->periods[number % 2];
    if (history->period_numbers[number % 2] != number) {
        history->period_numbers[number % 2] = number;
        memset(period, 0, sizeof *period);
    }
    delay_ms = MAX(delay_ms, 0);
    size_t bucket = bucket_of(delay_ms);
    add(&history->overall, bucket, delay_ms, records);
    add(period, bucket, delay_ms, records);
}

/* Of two histograms together. */
static weir_quantiles quantiles_of(const Histogram *a, const Histogram *b) {
    weir_quantiles out = {.records = a->records + b->records,
                          .max_ms = MAX(a->max_ms, b->max_ms),
                          .sum_ms = a->sum_ms + b->sum_ms};
    uint64_t above = 0;
    for (size_t bucket = bucket_of(out.max_ms) + 1; bucket-- > 0 && above <= out.records / 2;) {
        uint64_t count = a->buckets[bucket] + b->buckets[bucket];
        if (!count) continue;
        out.p50_ms = MIN(middle_of(bucket), out.max_ms);
        if (above <= out.records / 100) out.p99_ms = out.p50_ms;
        above += count;
    }
    return out;
}

weir_delay history_read(const DelayHistory *history, int64_t now_ms) {
    static const Histogram empty;
    const Histogram *recent[2];
    for (size_t i = 0; i < 2; i++)
        recent[i] =
            history->period_numbers[i] >= now_ms / PERIOD_MS - 1 ? &history->periods[i] : &empty;
    return (weir_delay){.recent = quantiles_of(recent[0], recent[1]),
                        .overall = quantiles_of(&history->overall, &empty)};
}
