#include "base/clock.h"
#include "base/diagnoses.h"
#include "plan/changelog.h"
#include "runtime/epoch_unit.h"
#include "runtime/metrics/patient.h"
#include "runtime/row_words.h"

#include <inttypes.h>

enum { NOTABLE_STATE_BYTES = 32 << 20, RECENT_GROWTH_MS = 60000, MOST_TERMS_SEARCHED = 1000 };

void patient_diagnose(Patient *patient, DiagnosisKind kind, const char *text) {
    const Reporter *reporter = patient->doctor->reporter;
    unsigned bit = 1U << kind;
    if (text) {
        report_diagnosis(reporter, kind, patient->subject, "%s", text);
        patient->standing |= bit;
    } else if (patient->standing & bit) {
        report_withdraw(reporter, kind, patient->subject);
        patient->standing &= ~bit;
    }
}

/* CASE, AND and their kind are not entered: they may pick the unit by the size of the number. */
static void check_units(const Doctor *doctor, const Expr *expr, const Type *row, const Batch *in) {
    if (!expr || expr->size > MOST_TERMS_SEARCHED) return;
    if (expr->kind == EXPR_CALL) {
        if (expr->function->function->form != FORM_EAGER) return;
        epoch_unit_check(expr, row, in, doctor->reporter);
    }
    for (size_t i = 0; i < expr->arg_count; i++) check_units(doctor, expr->args[i], row, in);
}

static void peek_at_calc(void *context, const Batch *in) {
    Patient *patient = context;
    Doctor *doctor = patient->doctor;
    const CalcSpec *calc = &patient->node->calc;
    const Type *row = patient->node->inputs[0]->type;
    if (calc->condition) {
        Buffer text = {0};
        write_read_columns(&text, calc->condition, row, in, 0);
        patient->first_row = arena_cstr(&doctor->arena, buffer_view(&text));
        buffer_free(&text);
    }
    for (size_t i = 0; i < patient->node->type->field_count; i++)
        check_units(doctor, calc->projections[i], row, in);
    check_units(doctor, calc->condition, row, in);
}

static void admit(Doctor *doctor, const PlanNode *node, const OperatorFigures *figures) {
    Patient *patient = &doctor->patients[node->index];
    *patient = (Patient){
        .doctor = doctor,
        .node = node,
        .op = doctor->pipeline->operators[node->index],
        .figures = figures,
        .subject = arena_printf(&doctor->arena, "step %zu", node->index),
    };
    if (node->kind != &PLAN_CALC || node->inputs[0]->kind == &PLAN_VALUES) return;
    patient->op->peek = peek_at_calc;
    patient->op->peek_context = patient;
}

Doctor *doctor_new(const Pipeline *pipeline, const OperatorFigures *figures,
                   const SourceWatches *sources) {
    const JobPlan *plan = pipeline->job->plan;
    Doctor *doctor = NEW(Doctor);
    *doctor = (Doctor){.pipeline = pipeline,
                       .reporter = pipeline->context.reporter,
                       .patience_ms = plan->settings->diagnosis_patience_ms,
                       .began_ms = clock_steady_ms(),
                       .count = plan->nodes.count};
    doctor->patients = ARENA_ARRAY(&doctor->arena, Patient, doctor->count);
    for (size_t i = 0; i < doctor->count; i++) {
        admit(doctor, plan->nodes.items[i], &figures[i]);
        doctor->began_with_state |= figures[i].state_entries > 0;
    }
    for (size_t i = 0; i < sources->count; i++)
        doctor->patients[sources->items[i].node->index].source = &sources->items[i];
    return doctor;
}

const char *patient_place(const Patient *patient) {
    Span span = patient->node->span;
    if (!span.script) return patient->doctor->pipeline->job->title;
    return arena_printf(&patient->doctor->scratch, "%s:%zu", span.script->name,
                        script_line_of(span.script, span.start));
}

/* A restored job may hold the rows of a source that ended before, so state speaks against it. */
static const char *why_empty(const Patient *patient) {
    if (!patient->starves_a_sink || patient->doctor->began_with_state) return NULL;
    return arena_printf(&patient->doctor->scratch,
                        "`%s` has ended without a record, and is not read again; check that its "
                        "options name the right place",
                        patient->node->scan.table.name);
}

static const char *why_no_input(const Patient *patient) {
    Doctor *doctor = patient->doctor;
    const SourceWatch *watch = patient->source;
    const Source *source = watch->open->source;
    int64_t silent_ms = doctor->now_ms - watch->rows_at_ms;
    bool has_read = watch->rows || watch->dead_letters || source->counts.of[RECORDS_READ] ||
                    source->counts.of[RECORDS_SKIPPED];
    if (has_read || silent_ms < doctor->patience_ms) return NULL;
    if (diagnoses_include(doctor->reporter->diagnoses, DIAGNOSIS_SERVER)) return NULL;
    if (doctor->pipeline->job->shard && (watch->open->ended || !source->splits.count)) return NULL;
    if (watch->open->ended) return why_empty(patient);
    return arena_printf(&doctor->scratch, "`%s` has given no records in %.10g s: %s",
                        patient->node->scan.table.name, in_seconds(silent_ms),
                        source->why_quiet ? source->why_quiet
                                          : "check that its options name the right place, and "
                                            "that something writes there");
}

static const char *how_to_bound(const Patient *patient) {
    const PlanNode *node = patient->node;
    if (node->outgrows_ttl && node->growth_fix) return node->growth_fix;
    if (!plan_state_only_grows(node))
        return "nothing has expired yet, so a shorter 'table.exec.state.ttl' would bound it sooner";
    return arena_printf(&patient->doctor->scratch,
                        "SET 'table.exec.state.ttl' frees what has not changed for that long%s%s",
                        node->growth_fix ? ", or " : "", node->growth_fix ? node->growth_fix : "");
}

static const char *why_growing(const Patient *patient) {
    Doctor *doctor = patient->doctor;
    const OperatorFigures *figures = patient->figures;
    if (!patient->node->growth || doctor->pipeline->job->bounded || patient->has_shrunk ||
        figures->state_bytes < NOTABLE_STATE_BYTES ||
        doctor->now_ms - patient->grew_at_ms > MAX(doctor->patience_ms, RECENT_GROWTH_MS) ||
        doctor->now_ms - doctor->began_ms < doctor->patience_ms)
        return NULL;
    return arena_printf(&doctor->scratch,
                        "%s: the state of %s keeps growing, and is now %" PRIu64
                        " entries in %" PRIu64 " MB; %s",
                        patient_place(patient), patient->node->state_name, figures->state_entries,
                        figures->state_bytes >> 20, how_to_bound(patient));
}

static void follow(Patient *patient) {
    int64_t now_ms = patient->doctor->now_ms;
    bool fed = true;
    for (size_t i = 0; i < patient->node->input_count; i++)
        fed &= patient_input(patient, i)->figures->rows_out > 0;
    if (fed && !patient->fed_at_ms) patient->fed_at_ms = now_ms;
    uint64_t entries = patient->figures->state_entries;
    patient->has_shrunk |= entries < patient->most_entries - patient->most_entries / 16;
    if (entries > patient->most_entries && patient->most_entries) patient->grew_at_ms = now_ms;
    patient->most_entries = MAX(patient->most_entries, entries);
}

static void examine_source(Patient *patient, bool job_has_late_rows) {
    if (patient->node->kind != &PLAN_SCAN) return;
    patient_diagnose(patient, DIAGNOSIS_NO_INPUT, why_no_input(patient));
    EventTime *event_time = patient->source->open->event_time;
    const char *cause =
        event_time && job_has_late_rows ? late_causes_take(&event_time->causes) : NULL;
    if (cause) patient_diagnose(patient, DIAGNOSIS_LATE_CAUSE, cause);
}

void doctor_examine(Doctor *doctor, int64_t now_ms, bool end_in_sight) {
    arena_reset(&doctor->scratch);
    doctor->now_ms = now_ms;
    doctor->end_in_sight = end_in_sight;
    trace_starvation(doctor);
    uint64_t late_rows = 0;
    for (size_t i = 0; i < doctor->count; i++) late_rows += doctor->patients[i].figures->late_rows;
    for (size_t i = 0; i < doctor->count; i++) {
        Patient *patient = &doctor->patients[i];
        if (patient->source) {
            examine_source(patient, late_rows > doctor->late_rows);
            continue;
        }
        follow(patient);
        examine_waiting(patient);
        examine_yield(patient);
        patient_diagnose(patient, DIAGNOSIS_STATE_GROWTH, why_growing(patient));
    }
    doctor->late_rows = late_rows;
}

void doctor_close(Doctor *doctor, int64_t now_ms) {
    const Pipeline *pipeline = doctor->pipeline;
    doctor->is_closing = doctor->input_ended = true;
    for (size_t i = 0; i < pipeline->sources.count; i++)
        doctor->input_ended &= pipeline->sources.items[i].ended;
    doctor_examine(doctor, now_ms, doctor->end_in_sight);
    for (size_t i = 0; i < doctor->count; i++) doctor->patients[i].op->peek = NULL;
    arena_free(&doctor->scratch);
    arena_free(&doctor->arena);
    free(doctor);
}
