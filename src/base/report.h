/* report.h: what a job tells its user besides rows. The library never prints: its host does. */
#pragma once

#include "base/gauges.h"

typedef enum { REPORT_NOTE, REPORT_WARNING } ReportLevel;

/* diagnoses.c has the name and the level of each, and how often it is told. */
typedef enum {
    DIAGNOSIS_OTHER,
    DIAGNOSIS_BAD_RECORDS,
    DIAGNOSIS_LATE_ROWS,
    DIAGNOSIS_LATE_CAUSE,
    DIAGNOSIS_SERVER, /* While one stands, the job counts as waiting. */
    DIAGNOSIS_TOMBSTONES,
    DIAGNOSIS_TIME_UNIT,
    DIAGNOSIS_COLUMN_MISSPELT,
    DIAGNOSIS_COLUMN_ABSENT,
    DIAGNOSIS_NO_INPUT,
    DIAGNOSIS_WATERMARK_HELD,
    DIAGNOSIS_WINDOW_OPEN,
    DIAGNOSIS_NOTHING_PASSES,
    DIAGNOSIS_NO_MATCH,
    DIAGNOSIS_STATE_GROWTH,
} DiagnosisKind;

typedef struct Diagnoses Diagnoses;

/* Any thread may use one. */
typedef struct {
    void (*emit)(void *context, ReportLevel level, const char *message);
    void *context;
    Diagnoses *diagnoses; /* Of the job; NULL outside one. */
    RecordCounts *counts; /* Of the source; NULL outside one. */
} Reporter;

/* A NULL reporter discards the message. */
COLD PRINTF_LIKE(2) void report_note(const Reporter *reporter, const char *format, ...);
COLD PRINTF_LIKE(2) void report_warning(const Reporter *reporter, const char *format, ...);

/* Says what is the matter with `subject` and what would fix it, unless that was said of late. The
 * job's metrics show the newest wording, until it is withdrawn. */
COLD PRINTF_LIKE(4) void report_diagnosis(const Reporter *reporter, DiagnosisKind kind,
                                          const char *subject, const char *format, ...);
void report_withdraw(const Reporter *reporter, DiagnosisKind kind, const char *subject);

/* The reporter that a source gives to its decoders. */
Reporter reporter_counting(const Reporter *reporter, RecordCounts *counts);
void report_count(const Reporter *reporter, RecordCount kind, uint64_t count);

/* Counts a mishap that may recur on every row, such as a skipped record. */
typedef struct {
    uint64_t count;
    int64_t quiet_until_ms;
} Tally;

/* Counts one more, and says whether to report it: the first three, then one every ten seconds. */
bool tally_add(Tally *tally);

/* The ending of a regular English plural. */
static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
