/* prometheus.h: a snapshot in Prometheus's text format. docs/dashboard.md lists the metrics. */
#pragma once

#include "cli/text.h"
#include "weir/metrics.h"

void prometheus_write(Text *out, const weir_metrics *snapshot);
