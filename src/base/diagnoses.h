/* diagnoses.h: what is the matter with a job just now. Any thread may call.
 *
 * A diagnosis is known by its kind and its subject, such as a table. This list keeps the newest
 * wording of each, and decides how often the user is told. report.h is the way in.
 */
#pragma once

#include "base/arena.h"
#include "base/report.h"

typedef struct {
    const char *kind;
    ReportLevel level;
    const char *text;
    int64_t since_at_ms, updated_at_ms; /* On the wall clock. */
} Diagnosis;

typedef LIST(Diagnosis) DiagnosisList;

Diagnoses *diagnoses_new(void);
void diagnoses_free(Diagnoses *diagnoses);

/* Adds or updates one, and says whether the user is to be told now. */
bool diagnoses_put(Diagnoses *diagnoses, DiagnosisKind kind, const char *subject, const char *text);
void diagnoses_withdraw(Diagnoses *diagnoses, DiagnosisKind kind, const char *subject);
void diagnoses_withdraw_all(Diagnoses *diagnoses, DiagnosisKind kind);

bool diagnoses_include(Diagnoses *diagnoses, DiagnosisKind kind);
DiagnosisList diagnoses_copy(Diagnoses *diagnoses, Arena *arena); /* Oldest first. */

ReportLevel diagnosis_level(DiagnosisKind kind);
