/* csv_shape.h: cuts a sample into records, and finds the delimiter that does that best. */
#pragma once

#include "format/csv/record.h"
#include "plan/infer/inference.h"

typedef struct {
    const Str *fields;
    size_t count;
    size_t part;
    size_t place; /* In its part, counting the records that are not blank. */
} SampledRecord;

typedef LIST(SampledRecord) SampledRecords;

/* The first `limit` of each part. A broken one has no fields. */
SampledRecords csv_cut(const Inference *inference, const CsvDialect *dialect, size_t limit);
size_t csv_usual_width(Arena *arena, SampledRecords records);
/* A comma if the records have a single field. */
Str csv_find_delimiter(const Inference *inference, CsvDialect dialect);
