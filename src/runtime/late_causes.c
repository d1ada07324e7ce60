#include "runtime/late_causes.h"

#include "runtime/row_words.h"

enum { LEAST_LEAP_MS = 3600000 };

static int128 distance(int64_t from, int64_t to) {
    return (int128)to - from;
}

static void note_leap(LateCauses *causes, const Batch *batch, size_t row) {
    const int64_t *times = batch->columns[batch->column_count - 1].values;
    const WatermarkSpec *spec = causes->scan->scan.watermark;
    arena_reset(&causes->arena);
    causes->cause = NULL;
    causes->leap = arena_printf(
        &causes->arena,
        "rows are late because %s has `%s` = %s, far ahead of the records around it, and took the "
        "watermark of `%s` there; if such times are wrong, cap them in a computed column with "
        "LEAST or CASE, and declare the watermark on that",
        batch_place(batch, row).text, spec->column,
        time_text(&causes->arena, spec->time->type, times[row], causes->zone),
        causes->scan->scan.table.name);
}

static COLD void find_leap(LateCauses *causes, const SplitStep *step, int64_t highest) {
    const int64_t *values = step->watermarks->values;
    int128 greatest = MAX(distance(causes->leap_from, causes->leap_to), LEAST_LEAP_MS);
    size_t found = SIZE_MAX;
    for (size_t row = 0; row < step->batch->rows; row++) {
        if (distance(highest, values[row]) > greatest) {
            greatest = distance(highest, values[row]);
            causes->leap_from = highest;
            causes->leap_to = values[row];
            found = row;
        }
        highest = MAX(highest, values[row]);
    }
    if (found != SIZE_MAX) note_leap(causes, step->batch, found);
}

static COLD void note_waking(LateCauses *causes, const Batch *batch) {
    arena_reset(&causes->arena);
    causes->leap = NULL;
    causes->leap_from = causes->leap_to = 0;
    causes->cause = arena_printf(
        &causes->arena,
        "rows are late because the watermark of `%s` went on while %s counted as idle, and now "
        "that has records again; a longer 'table.exec.source.idle-timeout' or "
        "'scan.watermark.idle-timeout' would wait for it",
        causes->scan->scan.table.name, batch->origin->name);
}

void late_causes_watch(LateCauses *causes, const SplitStep *step) {
    const Batch *batch = step->batch;
    if (step->watermarks->validity || !batch->origin) return;
    const int64_t *values = step->watermarks->values;
    const int64_t *times = batch->columns[batch->column_count - 1].values;
    if (step->was_idle && times[0] <= step->sent) note_waking(causes, batch);
    int64_t start = step->before == WATERMARK_NONE ? values[0] : step->before;
    if (distance(start, step->after) > LEAST_LEAP_MS) find_leap(causes, step, start);
    /* After a true gap in the data, the rows that follow stay on its far side. */
    int64_t last = values[batch->rows - 1];
    if (causes->leap && distance(causes->leap_from, last) < distance(last, causes->leap_to))
        causes->cause = causes->leap;
}

const char *late_causes_take(LateCauses *causes) {
    const char *cause = causes->cause;
    causes->cause = NULL;
    return cause;
}
