/* sort.h: ORDER BY, of a stream by its time and of a finished input by anything. */
#pragma once

#include "column/sort_key.h"
#include "operator/operator.h"

typedef struct {
    SortOrder order;
} SortSpec;

MUST_USE Status sort_open(const SortSpec *spec, const OperatorContext *context, Operator **out,
                          Error *err);

/* Which rows come too late. They are dropped, counted and reported. */
typedef enum {
    LATE_AT_WATERMARK, /* Those at the watermark or behind it. */
    LATE_BEHIND_WATERMARK,
    LATE_AT_OUTPUT, /* Those no later than a row that has been sent. */
    LATE_NEVER,     /* One that is behind goes with the next watermark, out of order. */
} Lateness;

/* The time of a stream's rows. */
typedef struct {
    bool processing_time; /* The clock is read; `column` is not. */
    size_t column;
    const char *name; /* For messages. */
    Span span;
} RowTime;

typedef struct {
    RowTime time;
    SortOrder ties; /* Orders the rows of one time, which otherwise stay as they came. */
    Lateness lateness;
    /* Its reader needs the order only among rows that agree on these columns. */
    const size_t *keys;
    size_t key_count;
} TimeSortSpec;

/* The rows that one watermark releases for one time go in one batch. */
MUST_USE Status time_sort_open(const TimeSortSpec *spec, const OperatorContext *context,
                               Operator **out, Error *err);
