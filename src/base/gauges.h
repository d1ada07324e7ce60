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

enum { MOST_STAMPS = 32 };

/* When a poll's records were written: ms[i] is the timestamp of record i << shift, and stands for
 * those up to the next. One that is not above zero is unknown. */
typedef struct {
    size_t records; /* Zero: the source has no timestamps. */
    int64_t ms[MOST_STAMPS];
    unsigned shift;
} Stamps;

static inline bool stamps_want(const Stamps *stamps, size_t record) {
    return (record & (((size_t)1 << stamps->shift) - 1)) == 0;
}

/* Takes each record that is wanted, in order. When it is full, every other stamp makes room. */
static inline void stamps_add(Stamps *stamps, size_t record, int64_t ms) {
    if (record >> stamps->shift == MOST_STAMPS) {
        for (size_t i = 1; i < MOST_STAMPS / 2; i++) stamps->ms[i] = stamps->ms[2 * i];
        stamps->shift++;
    }
    stamps->ms[record >> stamps->shift] = ms;
}
