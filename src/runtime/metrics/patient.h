/* patient.h: what the files of the doctor share. */
#pragma once

#include "runtime/metrics/doctor.h"

typedef struct {
    int64_t watermark, at_ms;
} Moment;

/* What the doctor remembers of one plan node. Times are on the steady clock; zero is not yet. */
typedef struct {
    Doctor *doctor;
    const PlanNode *node;
    Operator *op;
    const OperatorFigures *figures;
    const SourceWatch *source; /* Of a node without inputs. */
    const char *subject;       /* Of its diagnoses. */
    unsigned standing;         /* A bit for each kind of them. */

    const char *first_row; /* Of a filter: what it read there. */
    int64_t fed_at_ms;     /* Since when it has had rows from every input. */
    bool starves_a_sink;   /* It has given no rows, and for want of them a sink has had none. */
    int64_t awaited, awaited_since_ms;
    Moment first_seen, last_moved; /* Of its watermark, during that wait. */
    uint64_t most_entries;
    int64_t grew_at_ms;
    bool has_shrunk;
} Patient;

struct Doctor {
    const Pipeline *pipeline;
    const Reporter *reporter;
    int64_t patience_ms, began_ms, now_ms;
    bool began_with_state, end_in_sight, is_closing, input_ended;
    uint64_t late_rows; /* At the last examination. */
    Patient *patients;  /* By plan node. */
    size_t count;
    Arena arena;
    Arena scratch; /* For one examination. */
};

static inline Patient *patient_input(const Patient *patient, size_t input) {
    return &patient->doctor->patients[patient->node->inputs[input]->index];
}

const char *patient_place(const Patient *patient); /* "job.sql:12" */
/* For "%.10g s": whole seconds, or tenths of the first few. */
static inline double in_seconds(int64_t ms) {
    return (double)(ms - ms % (ms < 10000 ? 100 : 1000)) / 1000;
}

/* Reports a condition, or withdraws it if `text` is NULL. */
void patient_diagnose(Patient *patient, DiagnosisKind kind, const char *text);

/* stalls.c: the operator holds rows that wait for a watermark which does not come. */
void examine_waiting(Patient *patient);
bool patient_is_stalled(const Patient *patient); /* That has been reported of it. */

/* barren.c: the operator takes rows, and gives nothing for them. */
void trace_starvation(Doctor *doctor); /* Sets Patient.starves_a_sink. */
void examine_yield(Patient *patient);
