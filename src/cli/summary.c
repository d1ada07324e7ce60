#include "summary.h"

#include "totals.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* A terminal gets an entry a line, under each other; a log gets all on one. */
typedef struct {
    Look look;
    size_t count_width;
    Text *out;
} Ledger;

static Amount count_for(const Ledger *ledger, uint64_t count) {
    Amount amount = amount_exact(count);
    char *end = amount.text;
    for (const char *at = amount.text; *at; at++)
        if (*at != ',' || ledger->look.is_terminal) *end++ = *at;
    *end = '\0';
    return amount;
}

/* "12 rows ...": the count, its noun, and the rest. Nothing for a count of zero in yellow. */
__attribute__((format(printf, 5, 6))) static void add_entry(const Ledger *ledger, Ink ink,
                                                            uint64_t count, const char *noun,
                                                            const char *format, ...) {
    if (!count && ink == INK_YELLOW) return;
    Text raw = {0}, safe = {0};
    text_printf(&raw, " %s%s ", noun, plural(count));
    va_list args;
    va_start(args, format);
    text_vprintf(&raw, format, args);
    va_end(args);
    text_add_safe(&safe, text_view(&raw), SAFE_LINE);
    Amount amount = count_for(ledger, count);
    text_put(ledger->out, ledger->look.is_terminal ? "\n  " : "; ");
    text_repeat(ledger->out, " ",
                ledger->count_width - MIN(ledger->count_width, strlen(amount.text)));
    paint(ledger->out, ledger->look, ink == INK_PLAIN ? INK_BOLD : ink, text_of(amount.text));
    paint(ledger->out, ledger->look, ink, text_view(&safe));
    text_free(&raw);
    text_free(&safe);
}

static uint64_t records_with_rows(const weir_source_metrics *source) {
    return source->records - source->skipped - source->tombstones - source->dead_letters -
           source->empty;
}

static void add_source(const Ledger *ledger, const weir_source_metrics *source) {
    add_entry(ledger, INK_PLAIN, source->records, "record", "read from %s", source->table);
    add_entry(ledger, INK_YELLOW, source->skipped, "record", "skipped as unreadable");
    add_entry(ledger, INK_YELLOW, source->dead_letters, "record",
              "sent to dead letters as unreadable");
    add_entry(ledger, INK_YELLOW, source->tombstones, "tombstone", "passed over");
    if (source->empty) add_entry(ledger, INK_DIM, source->empty, "record", "held no row");
    uint64_t rest = records_with_rows(source);
    if (source->rows != source->records)
        add_entry(ledger, INK_DIM, source->rows, "row", "came from %s record%s",
                  count_for(ledger, rest).text, plural(rest));
    add_entry(ledger, INK_YELLOW, source->nulled, "value", "made NULL as unreadable");
    add_entry(ledger, INK_YELLOW, source->diverted_rows, "row", "sent to dead letters later on");
}

/* A step that passes each row on needs no account. */
static void add_step(const Ledger *ledger, const weir_operator_metrics *step) {
    add_entry(ledger, INK_YELLOW, step->late_rows, "row", "came too late for %s", step->title);
    if (step->rows_in == step->rows_out && !step->late_rows) return;
    Amount rows_in = count_for(ledger, step->rows_in);
    if (step->is_filter) {
        add_entry(ledger, INK_DIM, step->rows_out, "row", "passed a filter, of %s", rows_in.text);
    } else if (!step->rows_in) { /* Dead letters and late rows come by a way of their own. */
        add_entry(ledger, INK_DIM, step->rows_out, "row", "came out of %s", step->title);
    } else {
        add_entry(ledger, INK_DIM, step->rows_out, "row", "came out of %s, from %s", step->title,
                  rows_in.text);
    }
}

/* What a failed job has sent may never be committed. */
static void add_sink(const Ledger *ledger, const weir_operator_metrics *sink, bool has_failed) {
    const char *verb = *sink->table && !has_failed ? "written" : "sent";
    bool took_all = sink->rows_in == sink->rows_out;
    add_entry(ledger, INK_PLAIN, sink->rows_out, "row", "%s to %s%s%s", verb,
              *sink->table ? sink->table : "the result", took_all ? "" : ", of ",
              took_all ? "" : count_for(ledger, sink->rows_in).text);
}

static void add_outcome(const weir_job_metrics *job, Text *out) {
    text_printf(out, "%s %s %s %s", job->title, weir_phase_name(job->phase),
                job->phase == WEIR_PHASE_FINISHED ? "in" : "after",
                amount_duration(job->elapsed_ms).text);
}

static void add_remarks(const weir_job_metrics *job, Totals totals, Text *out) {
    if (job->elapsed_ms >= 1000 && totals.read)
        text_printf(out, ", %s records/s",
                    amount_rough(1000 * (double)totals.read / (double)job->elapsed_ms).text);
    uint64_t checkpoints = job->checkpoints.completed;
    if (checkpoints)
        text_printf(out, ", %" PRIu64 " checkpoint%s", checkpoints, plural(checkpoints));
    if (job->restarts)
        text_printf(out, ", %" PRIu64 " restart%s (what was done again counts again)",
                    job->restarts, plural(job->restarts));
    if (!job->bounded && totals.lag > 0) text_printf(out, ", lag %" PRId64, totals.lag);
}

static void add_heading(Look look, const weir_job_metrics *job, Totals totals, Text *out) {
    if (!look.is_terminal) {
        text_put(out, "summary:");
    } else if (job->phase == WEIR_PHASE_FAILED) {
        paint(out, look, INK_RED, text_of(glyph(look, "✗", "summary:")));
    } else {
        paint(out, look, INK_GREEN, text_of(glyph(look, "✓", "summary:")));
    }
    Text raw = {0}, safe = {0};
    add_outcome(job, &raw);
    text_put(out, " ");
    text_add_safe(out, text_view(&raw), SAFE_LINE);
    add_remarks(job, totals, &safe);
    paint(out, look, INK_DIM, text_view(&safe));
    text_free(&raw);
    text_free(&safe);
}

static void write_text(Look look, const weir_job_metrics *job, Totals totals, Text *out) {
    uint64_t largest = MAX(totals.read, totals.nulled);
    for (size_t i = 0; i < job->operator_count; i++)
        largest = MAX(largest, job->operators[i].rows_out);
    Ledger ledger = {look, look.is_terminal ? strlen(amount_exact(largest).text) : 0, out};
    add_heading(look, job, totals, out);
    for (size_t i = 0; i < job->source_count; i++) add_source(&ledger, &job->sources[i]);
    for (size_t i = 0; i < job->operator_count; i++) {
        const weir_operator_metrics *step = &job->operators[i];
        if (step->role == WEIR_ROLE_STEP) add_step(&ledger, step);
        if (step->role == WEIR_ROLE_SINK) add_sink(&ledger, step, job->phase == WEIR_PHASE_FAILED);
    }
    text_put(out, "\n");
}

static void begin_element(Text *out) {
    text_put(out, out->data[out->size - 1] == '[' ? "{" : ",{");
}

static void write_json_source(const weir_source_metrics *source, Text *out) {
    begin_element(out);
    log_string("table", source->table, out);
    log_number("records", source->records, out);
    log_number("skipped", source->skipped, out);
    log_number("dead_letters", source->dead_letters, out);
    log_number("tombstones", source->tombstones, out);
    log_number("empty", source->empty, out);
    log_number("rows", source->rows, out);
    log_number("nulled", source->nulled, out);
    log_number("diverted_rows", source->diverted_rows, out);
    text_put(out, "}");
}

static void write_json_steps(const char *key, const weir_job_metrics *job, weir_role role,
                             Text *out) {
    log_key(key, out);
    text_put(out, "[");
    for (size_t i = 0; i < job->operator_count; i++) {
        const weir_operator_metrics *step = &job->operators[i];
        if (step->role != role) continue;
        begin_element(out);
        if (role == WEIR_ROLE_SINK) {
            log_string("table", step->table, out);
            log_number("rows", step->rows_out, out);
        } else {
            log_string("title", step->title, out);
            log_number("rows_in", step->rows_in, out);
            log_number("rows_out", step->rows_out, out);
            log_number("late_rows", step->late_rows, out);
        }
        text_put(out, "}");
    }
    text_put(out, "]");
}

static void write_json(const weir_job_metrics *job, Text *out) {
    Text message = {0};
    add_outcome(job, &message);
    log_begin_object("summary", text_string(&message), out);
    text_free(&message);
    log_string("job", job->title, out);
    log_string("phase", weir_phase_name(job->phase), out);
    log_number("elapsed_ms", (uint64_t)job->elapsed_ms, out);
    log_number("restarts", job->restarts, out);
    log_number("checkpoints", job->checkpoints.completed, out);
    log_key("sources", out);
    text_put(out, "[");
    for (size_t i = 0; i < job->source_count; i++) write_json_source(&job->sources[i], out);
    text_put(out, "]");
    write_json_steps("steps", job, WEIR_ROLE_STEP, out);
    write_json_steps("sinks", job, WEIR_ROLE_SINK, out);
    text_put(out, "}\n");
}

static bool is_worth_telling(const weir_job_metrics *job, Totals totals, bool was_watched) {
    if (totals.skipped || totals.tombstones || totals.dead_letters || totals.nulled || totals.late)
        return true;
    if (!totals.reads_table) return false;
    if (job->phase == WEIR_PHASE_FAILED)
        return totals.written && (totals.writes_table || was_watched);
    return totals.writes_table || job->phase == WEIR_PHASE_STOPPED || was_watched;
}

void summary_write(Log log, const weir_job_metrics *job, bool was_watched, Text *out) {
    Totals totals = totals_of(job);
    if (log.is_json) {
        write_json(job, out);
    } else if (is_worth_telling(job, totals, was_watched)) {
        write_text(log.look, job, totals, out);
    }
}
