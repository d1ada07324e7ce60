/* export.h: gathers batches into Arrow arrays, which own all that they point to. */
#pragma once

#include "runtime/host.h"
#include "weir/arrow.h"

void export_schema(const ResultShape *shape, struct ArrowSchema *out);

typedef struct Exporter Exporter;

Exporter *exporter_new(const ResultShape *shape);
void exporter_free(Exporter *exporter);
/* A failure names the row, and drops all the rows that were waiting. */
MUST_USE Status exporter_add(Exporter *exporter, const Batch *batch, Error *err);
size_t exporter_rows(const Exporter *exporter);
size_t exporter_bytes(const Exporter *exporter);
/* Gives the rows that are waiting. */
void exporter_take(Exporter *exporter, struct ArrowArray *out);

/* Arrow's interval of months, days and nanoseconds. */
typedef struct {
    int32_t months, days;
    int64_t nanos;
} ArrowInterval;
