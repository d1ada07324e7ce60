#include "base/report.h"

#include "base/clock.h"
#include "base/diagnoses.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

enum { MESSAGE_SIZE = 2048 };

static bool has_listener(const Reporter *reporter) {
    return reporter && reporter->emit;
}

void report_note(const Reporter *reporter, const char *format, ...) {
    if (!has_listener(reporter)) return;
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    reporter->emit(reporter->context, REPORT_NOTE, message);
}

static void diagnose(const Reporter *reporter, DiagnosisKind kind, const char *subject,
                     const char *format, va_list args) {
    if (!has_listener(reporter)) return;
    char message[MESSAGE_SIZE];
    vsnprintf(message, sizeof message, format, args);
    if (!reporter->diagnoses || diagnoses_put(reporter->diagnoses, kind, subject, message))
        reporter->emit(reporter->context, diagnosis_level(kind), message);
}

/* With the format as its subject, a warning that recurs takes the place of the one before. */
void report_warning(const Reporter *reporter, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diagnose(reporter, DIAGNOSIS_OTHER, format, format, args);
    va_end(args);
}

void report_diagnosis(const Reporter *reporter, DiagnosisKind kind, const char *subject,
                      const char *format, ...) {
    va_list args;
    va_start(args, format);
    diagnose(reporter, kind, subject, format, args);
    va_end(args);
}

void report_withdraw(const Reporter *reporter, DiagnosisKind kind, const char *subject) {
    if (reporter && reporter->diagnoses) diagnoses_withdraw(reporter->diagnoses, kind, subject);
}

Reporter reporter_counting(const Reporter *reporter, RecordCounts *counts) {
    Reporter counting = reporter ? *reporter : (Reporter){0};
    counting.counts = counts;
    return counting;
}

void report_count(const Reporter *reporter, RecordCount kind, uint64_t count) {
    if (reporter && reporter->counts)
        atomic_fetch_add_explicit(&reporter->counts->of[kind], count, memory_order_relaxed);
}

bool tally_add(Tally *tally) {
    enum { ALWAYS_REPORTED = 3, QUIET_MS = 10000 };
    int64_t now_ms = clock_read_ms(CLOCK_MONOTONIC_COARSE);
    if (++tally->count > ALWAYS_REPORTED && now_ms < tally->quiet_until_ms) return false;
    tally->quiet_until_ms = now_ms + QUIET_MS;
    return true;
}
