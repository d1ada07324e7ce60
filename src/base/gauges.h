/* gauges.h: the figures that only a connector or a format knows, for a job's metrics. */
#pragma once

#include "base/compiler.h"

typedef enum {
    RECORDS_READ, /* Optional: without it, records are counted by the rows that they give. */
    RECORDS_SKIPPED,
    RECORDS_TOMBSTONES,
    VALUES_NULLED,
    RECORD_COUNT_KINDS,
} RecordCount;

/* Of one source. Any thread may add to them, through report_count. */
typedef struct {
    _Atomic uint64_t of[RECORD_COUNT_KINDS];
} RecordCounts;

#define EXTENT_UNKNOWN INT64_C(-1)

/* Where a split is being read, in the unit of its source. Any may be EXTENT_UNKNOWN. */
typedef struct {
    int64_t next; /* The first that has not been read. */
    int64_t end;  /* Just past the last that is there now. */
    int64_t stop; /* Where reading will end. */
} Extent;

enum { STAMP_STRIDE = 64, MOST_STAMPS = 16 };

/* When a poll's records were written: ms[i] is the timestamp of record i * STAMP_STRIDE, and stands
 * for those up to the next. One that is not above zero is unknown. */
typedef struct {
    size_t records; /* Zero: the source has no timestamps. */
    int64_t ms[MOST_STAMPS];
} Stamps;
