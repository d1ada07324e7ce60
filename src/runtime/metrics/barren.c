/* barren.c: finds the step that takes rows and gives nothing for them. */
#include "plan/describe.h"
#include "plan/joining.h"
#include "plan/matching.h"
#include "plan/row_joining.h"
#include "runtime/metrics/patient.h"

#include <inttypes.h>

static JoinType join_type(const PlanNode *node) {
    return node->kind == &PLAN_JOIN ? ((const JoinPlan *)node->spec)->join.type : INNER_JOIN;
}

/* An outer join, or NOT EXISTS, gives its rows as well when the other side has none. */
static bool needs_input(const PlanNode *node, size_t input) {
    JoinType type = join_type(node);
    return type == FULL_JOIN || !join_gives_alone(type, !input, false);
}

void trace_starvation(Doctor *doctor) {
    for (size_t i = 0; i < doctor->count; i++) {
        Patient *patient = &doctor->patients[i];
        patient->starves_a_sink = !patient->op->outputs.count && !patient->figures->rows_in;
    }
    for (size_t i = doctor->count; i-- > 0;) {
        const Patient *reader = &doctor->patients[i];
        for (size_t input = 0; reader->starves_a_sink && input < reader->node->input_count;
             input++) {
            Patient *feeder = patient_input(reader, input);
            feeder->starves_a_sink |=
                !feeder->figures->rows_out && needs_input(reader->node, input);
        }
    }
}

static bool job_has_output(const Doctor *doctor) {
    for (size_t i = 0; i < doctor->count; i++)
        if (!doctor->patients[i].op->outputs.count && doctor->patients[i].figures->rows_in)
            return true;
    return false;
}

/* Where the end of the input is in sight, the rows that are left may yet give something, so the job
 * is judged as it closes. If it has any output by then, it needs no excuse. */
static bool has_had_its_chance(const Patient *patient) {
    const Doctor *doctor = patient->doctor;
    if (!patient->fed_at_ms) return false;
    bool has_waited = doctor->now_ms - patient->fed_at_ms >= doctor->patience_ms;
    if (!doctor->end_in_sight && !doctor->input_ended) return has_waited;
    return doctor->is_closing && (has_waited || doctor->input_ended) && !job_has_output(doctor);
}

static const char *why_filter_passes_nothing(const Patient *patient, uint64_t rows) {
    Arena *scratch = &patient->doctor->scratch;
    const PlanNode *node = patient->node;
    return arena_printf(
        scratch,
        "%s: the filter %.600s has passed none of %" PRIu64
        " row%s%s%s; if some should pass, check "
        "the condition for spelling, case and units, and for NULLs, which no comparison passes",
        patient_place(patient), describe_expr(scratch, node->calc.condition, node->inputs[0]->type),
        rows, plural(rows), *patient->first_row ? "; in the first, " : "", patient->first_row);
}

static const char *why_nothing_passes(const Patient *patient) {
    if (!patient->starves_a_sink || !has_had_its_chance(patient)) return NULL;
    Arena *scratch = &patient->doctor->scratch;
    uint64_t rows = patient->figures->rows_in;
    if (patient->first_row) return why_filter_passes_nothing(patient, rows);
    if (patient->node->kind == &PLAN_UNNEST)
        return arena_printf(scratch,
                            "%s: UNNEST has given nothing for %" PRIu64 " row%s; check the column "
                            "that it reads, or keep rows without elements by LEFT JOIN UNNEST(...) "
                            "ON TRUE",
                            patient_place(patient), rows, plural(rows));
    if (patient->node->kind == &PLAN_MATCH && !patient_is_stalled(patient))
        return arena_printf(scratch,
                            "%s: the pattern has found no match in %" PRIu64 " row%s; if some "
                            "should match, check DEFINE and WITHIN, and that the rows of a match "
                            "follow each other directly in one partition",
                            patient_place(patient), rows, plural(rows));
    return NULL;
}

/* For NOT IN and NOT EXISTS, finding no partner is an answer like any other. */
static bool seeks_partners(const PlanNode *node) {
    return join_type(node) != ANTI_JOIN && join_type(node) != MARK_JOIN;
}

static const char *why_no_match(const Patient *patient) {
    const Pairing *pairing = &patient->figures->pairing;
    /* A join by time may pair rows only when the watermark lets them go. */
    bool has_tried =
        !patient->figures->awaits_watermark || patient->has_shrunk || patient->doctor->input_ended;
    if (!pairing->keys[0] || pairing->found || !has_tried || !seeks_partners(patient->node) ||
        !has_had_its_chance(patient))
        return NULL;
    Arena *scratch = &patient->doctor->scratch;
    uint64_t rows = patient_input(patient, 0)->figures->rows_out;
    if (patient->node->input_count == 1)
        return arena_printf(scratch,
                            "%s: the lookup has found nothing for any of %" PRIu64
                            " row%s; the first key was %s; check that the table has such keys, in "
                            "the same case and with the same spaces and prefix",
                            patient_place(patient), rows, plural(rows), pairing->keys[0]);
    return arena_printf(scratch,
                        "%s: the join has paired none of %" PRIu64 " row%s on the left with any of "
                        "%" PRIu64 " on the right; their first keys were %s and %s; check that the "
                        "keys agree in case, spaces and prefix, and that the rest of ON can hold",
                        patient_place(patient), rows, plural(rows),
                        patient_input(patient, 1)->figures->rows_out, pairing->keys[0],
                        pairing->keys[1] ? pairing->keys[1] : "none");
}

void examine_yield(Patient *patient) {
    patient_diagnose(patient, DIAGNOSIS_NOTHING_PASSES, why_nothing_passes(patient));
    patient_diagnose(patient, DIAGNOSIS_NO_MATCH, why_no_match(patient));
}
