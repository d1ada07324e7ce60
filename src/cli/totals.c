#include "totals.h"

#include <string.h>

static void add_source(Totals *totals, const weir_source_metrics *source) {
    totals->read += source->records;
    totals->skipped += source->skipped;
    totals->tombstones += source->tombstones;
    totals->dead_letters += source->dead_letters + source->diverted_rows;
    totals->nulled += source->nulled;
    totals->reads_table |= *source->connector != '\0';
    if (source->lag != WEIR_UNKNOWN && strcmp(source->progress.unit, "offsets") == 0)
        totals->lag = source->lag + (totals->lag == WEIR_UNKNOWN ? 0 : totals->lag);
}

Totals totals_of(const weir_job_metrics *job) {
    Totals totals = {.lag = WEIR_UNKNOWN};
    for (size_t i = 0; i < job->source_count; i++) add_source(&totals, &job->sources[i]);
    for (size_t i = 0; i < job->operator_count; i++) {
        const weir_operator_metrics *step = &job->operators[i];
        totals.late += step->late_rows;
        totals.state_bytes += step->state_bytes;
        if (step->role != WEIR_ROLE_SINK) continue;
        totals.written += step->rows_out;
        totals.writes_table |= *step->table != '\0';
    }
    return totals;
}

bool job_has_ended(const weir_job_metrics *job) {
    return job->phase == WEIR_PHASE_FINISHED || job->phase == WEIR_PHASE_STOPPED ||
           job->phase == WEIR_PHASE_FAILED;
}
