/* prometheus_families.h: each metric as a row, which says where in a snapshot its value lies. */
#pragma once

#include "weir/metrics.h"

/* What a family has one series for. */
typedef enum { OF_JOB, OF_OPERATOR, OF_SOURCE, OF_SPLIT, OF_LAST_CHECKPOINT } Subject;

/* The type of its member. An amount or a watermark that is not known has no series. */
typedef enum {
    AS_COUNT,     /* uint64_t */
    AS_AMOUNT,    /* int64_t */
    AS_RATIO,     /* double */
    AS_FLAG,      /* bool */
    AS_WATERMARK, /* int64_t */
    AS_DELAY,     /* weir_delay, as a summary. */
    AS_PHASE,     /* weir_phase, as a series for each. */
    AS_DIAGNOSES, /* Those of the job, counted by kind. */
} Reading;

typedef struct {
    const char *name; /* One that ends in _total is a counter. */
    const char *help;
    Subject subject;
    size_t offset; /* Of the member, in the subject's struct. */
    Reading reading;
    double per_second;                    /* Of a time: how many of its units make a second. */
    bool (*applies)(const void *subject); /* NULL if it always does. */
} Family;

extern const Family prometheus_families[]; /* Ends in one without a name. */
