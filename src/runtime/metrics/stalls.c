/* stalls.c: follows a watermark that does not come back to the split that holds it. */
#include "runtime/metrics/patient.h"
#include "runtime/row_words.h"

typedef struct {
    Patient *waiting;
    Arena *arena;
    int64_t needed;          /* The watermark that would let some rows go. */
    const Patient *junction; /* The nearest step at which another input is ahead; or NULL. */
    size_t slow_input;       /* Of that step. */
    const Patient *origin;   /* Where the watermark is made. */
    const EventTime *time;   /* Of that, if it is a source. */
    const Split *slowest;    /* Or NULL. */
    const Split *fastest;    /* Or NULL, if none is ahead of that. */
    bool is_told;            /* A step on the way has already named what holds the watermark. */
} Stall;

/* Whether only the slow one stands in the way. */
static bool is_ahead(const Stall *stall, int64_t watermark, int64_t slow) {
    return watermark > slow && (slow == WATERMARK_NONE || watermark >= stall->needed);
}

static size_t slowest_input(const Operator *op) {
    size_t slowest = 0;
    for (size_t i = 1; i < op->context.input_count; i++) {
        const OperatorInput *input = &op->inputs[i], *so_far = &op->inputs[slowest];
        if (so_far->idle != input->idle ? so_far->idle : input->watermark < so_far->watermark)
            slowest = i;
    }
    return slowest;
}

static void find_origin(Stall *stall) {
    const Patient *at = stall->waiting;
    while (at->node->input_count && !at->op->makes_watermarks) {
        const OperatorInput *inputs = at->op->inputs;
        size_t slow = slowest_input(at->op);
        for (size_t i = 0; i < at->node->input_count && !stall->junction; i++) {
            if (!is_ahead(stall, inputs[i].watermark, inputs[slow].watermark)) continue;
            stall->junction = at;
            stall->slow_input = slow;
        }
        at = patient_input(at, slow);
        stall->is_told |= at->standing & 1U << DIAGNOSIS_WATERMARK_HELD;
    }
    stall->origin = at;
    stall->time = at->source ? at->source->open->event_time : NULL;
}

static int64_t watermark_of(const Stall *stall, const Split *split) {
    return stall->time->splits.clocks.items[split->index].watermark;
}

static void find_splits(Stall *stall) {
    const Watermarks *splits = &stall->time->splits;
    stall->slowest = watermarks_slowest_split(splits);
    if (!stall->slowest) return;
    const Split *fastest = stall->slowest;
    for (size_t i = splits->first_open; i < splits->clocks.count; i++)
        if (splits->clocks.items[i].watermark > watermark_of(stall, fastest))
            fastest = splits->source->splits.items[i];
    if (is_ahead(stall, watermark_of(stall, fastest), watermark_of(stall, stall->slowest)))
        stall->fastest = fastest;
}

static const char *event_time_text(const Stall *stall, int64_t time) {
    return time_text(stall->arena, stall->time->scan->scan.watermark->time->type, time,
                     stall->time->zone);
}

static const char *what_waits(const Stall *stall) {
    const OperatorFigures *figures = stall->waiting->figures;
    const char *place = patient_place(stall->waiting);
    if (!figures->has_open_window)
        return arena_printf(stall->arena, "%s (%s) cannot let go of its rows",
                            stall->waiting->node->state_name, place);
    const char *start =
        time_text(stall->arena, &TIMESTAMP3_TYPE, figures->window.start, stall->time->zone);
    const char *end =
        time_text(stall->arena, &TIMESTAMP3_TYPE, figures->window.end, stall->time->zone);
    if (figures->window.start == figures->window.end)
        return arena_printf(stall->arena, "the session that ends at %s (%s) is open", end, place);
    return arena_printf(stall->arena, "the window [%s, %s) (%s) is open", start, end, place);
}

static const char *standing_of(const Stall *stall, int64_t watermark) {
    if (watermark == WATERMARK_NONE) return "has no watermark yet";
    return arena_printf(stall->arena, "is at %s", event_time_text(stall, watermark));
}

static const char *const IDLENESS_FIX = "set 'table.exec.source.idle-timeout' or the table's "
                                        "'scan.watermark.idle-timeout'";

static const char *held_by_split(const Stall *stall) {
    const Doctor *doctor = stall->waiting->doctor;
    const Split *split = stall->slowest;
    const char *table = stall->origin->node->scan.table.name;
    int64_t silent_ms =
        doctor->now_ms - stall->origin->source->splits.items[split->index].rows_at_ms;
    if (silent_ms >= doctor->patience_ms)
        return arena_printf(stall->arena,
                            "%s has had no records for %.10g s and holds back the watermark of "
                            "`%s`, so %s; to go on without a "
                            "silent partition, %s",
                            split->origin.name, in_seconds(silent_ms), table, what_waits(stall),
                            IDLENESS_FIX);
    return arena_printf(stall->arena,
                        "%s holds back the watermark of `%s`, so %s: it %s, while %s %s; check the "
                        "clock of whatever writes to it, and the times in its records",
                        split->origin.name, table, what_waits(stall),
                        standing_of(stall, watermark_of(stall, split)), stall->fastest->origin.name,
                        standing_of(stall, watermark_of(stall, stall->fastest)));
}

static const char *held_by_input(const Stall *stall, int64_t silent_ms) {
    const Patient *junction = stall->junction;
    const char *input = junction->node->kind == &PLAN_UNION ? "one input of the UNION"
                        : stall->slow_input                 ? "the right input of the join"
                                                            : "the left input of the join";
    const char *fix =
        silent_ms < stall->waiting->doctor->patience_ms
            ? "check the times in its records, and the delay in its WATERMARK clause"
            : arena_printf(stall->arena,
                           "it has had no records for %.10g s; to go on without a silent input, %s",
                           in_seconds(silent_ms), IDLENESS_FIX);
    return arena_printf(stall->arena, "`%s`, %s at %s, %s and holds back the watermark, so %s; %s",
                        stall->origin->node->scan.table.name, input, patient_place(junction),
                        standing_of(stall, stall->origin->op->watermark), what_waits(stall), fix);
}

static const char *rough_duration(Arena *arena, double seconds) {
    if (seconds < 120) return arena_printf(arena, "%.0f s", MAX(seconds, 1));
    if (seconds < 7200) return arena_printf(arena, "%.0f min", seconds / 60);
    return arena_printf(arena, "%.0f h", seconds / 3600);
}

/* Of a watermark that is on its way; otherwise NULL. A session's end moves with its records. */
static const char *forecast(const Stall *stall) {
    const Patient *waiting = stall->waiting;
    const OpenWindow *window = &waiting->figures->window;
    Moment first = waiting->first_seen, last = waiting->last_moved;
    if (last.at_ms == first.at_ms ||
        2 * (waiting->doctor->now_ms - last.at_ms) > waiting->doctor->patience_ms)
        return NULL;
    if (window->start == window->end) return "";
    double pace =
        ((double)last.watermark - (double)first.watermark) / (double)(last.at_ms - first.at_ms);
    double seconds = ((double)stall->needed - (double)last.watermark) / pace / 1000;
    return arena_printf(stall->arena, ", which at this pace comes in about %s%s",
                        rough_duration(stall->arena, seconds),
                        pace < 0.01 ? "; the records' times move far slower than the clock, so "
                                      "check their unit"
                                    : "");
}

static const char *what_will_close(const Stall *stall, int64_t silent_ms) {
    const char *table = stall->origin->node->scan.table.name;
    const char *silence =
        silent_ms < stall->waiting->doctor->patience_ms
            ? ""
            : arena_printf(stall->arena, "`%s` has had no records for %.10g s, and ", table,
                           in_seconds(silent_ms));
    const char *record = "a later record";
    if (stall->waiting->figures->has_open_window)
        record = arena_printf(stall->arena, "a record of about %s",
                              event_time_text(stall, stall->needed + 1 + stall->time->delay_ms));
    bool several = stall->time->splits.clocks.count - stall->time->splits.first_open > 1 &&
                   stall->origin->node->scan.table.facts.periodic_watermarks &&
                   !stall->time->splits.idle_timeout_ms;
    const char *when = forecast(stall);
    return arena_printf(stall->arena, "%s%s: the watermark of `%s` %s%s; it takes %s%s%s", silence,
                        what_waits(stall), table, standing_of(stall, stall->origin->op->watermark),
                        when ? " and moving" : ", and the clock does not move it", record,
                        several ? " in each partition" : "",
                        when ? when : ", or else use processing time");
}

/* A split with records to be read is no cause: the job is working through them. */
static void explain(Stall *stall, const char **held, const char **open) {
    const Doctor *doctor = stall->waiting->doctor;
    find_origin(stall);
    if (!stall->time || stall->is_told) return;
    find_splits(stall);
    /* The shard whose partitions are behind tells of that. */
    if (doctor->pipeline->job->shard &&
        (!stall->slowest || watermark_of(stall, stall->slowest) >= stall->needed))
        return;
    int64_t silent_ms = doctor->now_ms - stall->origin->source->rows_at_ms;
    bool is_silent = silent_ms >= doctor->patience_ms;
    if (stall->slowest && !stall->slowest->caught_up && !is_silent) {
        if (!stall->waiting->figures->rows_out && !doctor->pipeline->job->bounded &&
            stall->waiting->figures->has_open_window &&
            stall->origin->op->watermark != WATERMARK_NONE)
            *open = what_will_close(stall, silent_ms);
        return;
    }
    bool will_be_idle = stall->time->splits.idle_timeout_ms;
    if (stall->slowest && stall->fastest) {
        if (!will_be_idle) *held = held_by_split(stall);
    } else if (stall->junction) {
        if (!will_be_idle || !is_silent) *held = held_by_input(stall, silent_ms);
    } else if (is_silent || !stall->waiting->figures->rows_out) {
        *open = what_will_close(stall, silent_ms);
    }
}

static bool waits_for_time(const Patient *patient) {
    const OperatorFigures *figures = patient->figures;
    if (patient->op->watermark == WATERMARK_END) return false;
    return figures->has_open_window || (figures->awaits_watermark && figures->state_entries);
}

void examine_waiting(Patient *patient) {
    Doctor *doctor = patient->doctor;
    const OperatorFigures *figures = patient->figures;
    int64_t needed = figures->has_open_window ? figures->window.due
                                              : MIN(patient->op->watermark, WATERMARK_END - 1) + 1;
    if (!waits_for_time(patient)) {
        patient->awaited_since_ms = 0;
    } else if (!patient->awaited_since_ms || needed != patient->awaited) {
        patient->awaited = needed;
        patient->awaited_since_ms = doctor->now_ms;
        patient->first_seen.watermark = WATERMARK_NONE;
    }
    Moment now = {patient->op->watermark, doctor->now_ms};
    if (patient->first_seen.watermark == WATERMARK_NONE)
        patient->first_seen = patient->last_moved = now;
    if (now.watermark > patient->last_moved.watermark) patient->last_moved = now;
    const char *held = NULL, *open = NULL;
    if (patient->awaited_since_ms &&
        doctor->now_ms - patient->awaited_since_ms >= doctor->patience_ms)
        explain(&(Stall){.waiting = patient, .arena = &doctor->scratch, .needed = needed}, &held,
                &open);
    patient_diagnose(patient, DIAGNOSIS_WATERMARK_HELD, held);
    patient_diagnose(patient, DIAGNOSIS_WINDOW_OPEN, open);
}

bool patient_is_stalled(const Patient *patient) {
    return patient->standing & (1U << DIAGNOSIS_WATERMARK_HELD | 1U << DIAGNOSIS_WINDOW_OPEN);
}
