/* figures.h: what the page, the probes and Prometheus all ask of a snapshot. */
#pragma once

#include "cli/totals.h"

#include <string.h>

/* The other units, offsets and rows, are both shown as records. */
static inline bool unit_is_bytes(const char *unit) {
    return strcmp(unit, "bytes") == 0;
}

static inline bool source_lags_in_bytes(const weir_source_metrics *source) {
    return unit_is_bytes(source->split_count ? source->splits[0].unit : source->progress.unit);
}
