#include "operator/late.h"

#include "operator/diversion.h"

#include <inttypes.h>
#include <stdio.h>

void late_drop(Operator *op, LateRows *late, const Batch *in, size_t row, int64_t behind_ms) {
    op->late_rows++;
    late->furthest_behind_ms = MAX(late->furthest_behind_ms, behind_ms);
    bool is_told = tally_add(&late->tally);
    if (!is_told && !op->diversions) return;
    char reason[512];
    snprintf(reason, sizeof reason, "%s is %" PRId64 ".%03d s behind the watermark, and %s",
             late->time_name, behind_ms / 1000, (int)(behind_ms % 1000), late->cause);
    bool is_taken = op->diversions && divert_late_row(op, in, row, reason);
    if (is_told && !is_taken)
        report_diagnosis(op->context.reporter, DIAGNOSIS_LATE_ROWS, late->time_name,
                         "%s%sdropped a late row (%" PRIu64 " so far): %s; a longer delay in the "
                         "WATERMARK clause, by %" PRId64 " s, would have kept %s",
                         batch_place(in, row).text, in->origin ? ": " : "", op->late_rows, reason,
                         late->furthest_behind_ms / 1000 + 1,
                         op->late_rows == 1 ? "it" : "them all");
}

void late_report_total(const Operator *op) {
    bool are_passed_on = op->diversions && op->diversions->late_readers.count;
    if (op->late_rows && !are_passed_on)
        report_warning(op->context.reporter, "%s dropped %" PRIu64 " late row%s in all",
                       op->context.state_name, op->late_rows, plural(op->late_rows));
}
