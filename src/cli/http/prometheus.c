#include "prometheus.h"

#include "prometheus_families.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Writes one family, since the format wants its series together. */
typedef struct {
    Text *out;
    const Family *family;
    bool announced;
    Text labels; /* Of the subject in hand. A caller cuts off those that it added. */
} Writer;

static void add_label(Text *labels, const char *name, const char *raw) {
    Text safe = {0};
    text_add_safe(&safe, text_of(raw), SAFE_LINES);
    if (labels->size) text_put(labels, ",");
    text_put(labels, name);
    text_put(labels, "=\"");
    for (const char *at = text_string(&safe); *at; at++) {
        size_t plain = strcspn(at, "\\\"\n");
        text_add(labels, (weir_text){at, plain});
        at += plain;
        if (!*at) break;
        text_put(labels, *at == '\n' ? "\\n" : *at == '"' ? "\\\"" : "\\\\");
    }
    text_put(labels, "\"");
    text_free(&safe);
}

static void add_number_label(Text *labels, const char *name, uint64_t number) {
    text_printf(labels, "%s%s=\"%" PRIu64 "\"", labels->size ? "," : "", name, number);
}

static const char *type_of(const Family *family) {
    if (family->reading == AS_DELAY) return "summary";
    return strcmp(strrchr(family->name, '_'), "_total") == 0 ? "counter" : "gauge";
}

static void write_sample(Writer *writer, const char *suffix, double value) {
    const Family *family = writer->family;
    if (!writer->announced)
        text_printf(writer->out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                    family->name, type_of(family));
    writer->announced = true;
    text_printf(writer->out, "%s%s{%s} ", family->name, suffix, text_string(&writer->labels));
    if (isnan(value))
        text_put(writer->out, "NaN\n");
    else
        text_printf(writer->out, "%.15g\n", value);
}

static void write_labelled(Writer *writer, const char *name, const char *label, double value) {
    size_t size = writer->labels.size;
    add_label(&writer->labels, name, label);
    write_sample(writer, "", value);
    writer->labels.size = size;
}

/* As in Prometheus's own clients, the quantiles are recent, and the sum and count are not. */
static void write_delay(Writer *writer, const weir_delay *delay) {
    if (!delay->overall.records) return;
    double per_second = delay->recent.records ? 1e3 : NAN;
    write_labelled(writer, "quantile", "0.5", (double)delay->recent.p50_ms / per_second);
    write_labelled(writer, "quantile", "0.99", (double)delay->recent.p99_ms / per_second);
    write_labelled(writer, "quantile", "1", (double)delay->recent.max_ms / per_second);
    write_sample(writer, "_sum", delay->overall.sum_ms / 1e3);
    write_sample(writer, "_count", (double)delay->overall.records);
}

static void write_phases(Writer *writer, weir_phase current) {
    for (weir_phase phase = WEIR_PHASE_STARTING; phase <= WEIR_PHASE_FAILED; phase++)
        write_labelled(writer, "phase", weir_phase_name(phase), phase == current);
}

static size_t count_kind(const weir_diagnosis *diagnoses, size_t count, const char *kind) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) found += strcmp(diagnoses[i].kind, kind) == 0;
    return found;
}

static void write_diagnoses(Writer *writer, const weir_job_metrics *job) {
    for (size_t i = 0; i < job->diagnosis_count; i++) {
        const char *kind = job->diagnoses[i].kind;
        if (count_kind(job->diagnoses, i, kind)) continue;
        write_labelled(writer, "kind", kind,
                       (double)count_kind(job->diagnoses, job->diagnosis_count, kind));
    }
}

/* NAN if it is not known. */
static double read_number(Reading reading, const void *member) {
    if (reading == AS_COUNT) return (double)*(const uint64_t *)member;
    if (reading == AS_FLAG) return *(const bool *)member;
    if (reading == AS_RATIO) return *(const double *)member < 0 ? NAN : *(const double *)member;
    int64_t value = *(const int64_t *)member;
    bool unknown = reading == AS_AMOUNT
                       ? value == WEIR_UNKNOWN
                       : value == WEIR_WATERMARK_NONE || value == WEIR_WATERMARK_END;
    return unknown ? NAN : (double)value;
}

static void write_subject(Writer *writer, const void *subject) {
    const Family *family = writer->family;
    if (family->applies && !family->applies(subject)) return;
    const void *member = (const char *)subject + family->offset;
    if (family->reading == AS_DELAY) {
        write_delay(writer, member);
    } else if (family->reading == AS_PHASE) {
        write_phases(writer, *(const weir_phase *)member);
    } else if (family->reading == AS_DIAGNOSES) {
        write_diagnoses(writer, subject);
    } else {
        double value = read_number(family->reading, member);
        if (family->per_second) value /= family->per_second;
        if (!isnan(value)) write_sample(writer, "", value);
    }
}

static void write_operators(Writer *writer, const weir_job_metrics *job) {
    size_t size = writer->labels.size;
    for (size_t i = 0; i < job->operator_count; i++, writer->labels.size = size) {
        const weir_operator_metrics *step = &job->operators[i];
        add_number_label(&writer->labels, "operator_id", i);
        add_label(&writer->labels, "operator", step->title);
        if (*step->table) add_label(&writer->labels, "table", step->table);
        write_subject(writer, step);
    }
}

/* Those that have finished are left out, or a folder that is watched would add series for ever. */
static void write_splits(Writer *writer, const weir_source_metrics *source) {
    size_t size = writer->labels.size;
    for (size_t i = 0; i < source->split_count; i++, writer->labels.size = size) {
        if (source->splits[i].finished) continue;
        add_label(&writer->labels, "partition", source->splits[i].name);
        write_subject(writer, &source->splits[i]);
    }
}

static void write_sources(Writer *writer, const weir_job_metrics *job) {
    size_t size = writer->labels.size;
    for (size_t i = 0; i < job->source_count; i++, writer->labels.size = size) {
        const weir_source_metrics *source = &job->sources[i];
        add_number_label(&writer->labels, "operator_id", source->operator_index);
        add_label(&writer->labels, "table", source->table);
        if (writer->family->subject == OF_SPLIT)
            write_splits(writer, source);
        else
            write_subject(writer, source);
    }
}

static void write_last_checkpoint(Writer *writer, const weir_checkpoint_metrics *checkpoints) {
    size_t count = checkpoints->history_count;
    while (count && checkpoints->history[count - 1].failed) count--;
    if (count) write_subject(writer, &checkpoints->history[count - 1]);
}

static void write_job(Writer *writer, const weir_job_metrics *job) {
    writer->labels.size = 0;
    /* The label "job" is Prometheus's own. */
    add_number_label(&writer->labels, "job_id", job->id);
    add_label(&writer->labels, "job_name", job->title);
    switch (writer->family->subject) {
    case OF_JOB: write_subject(writer, job); break;
    case OF_OPERATOR: write_operators(writer, job); break;
    case OF_SOURCE:
    case OF_SPLIT: write_sources(writer, job); break;
    case OF_LAST_CHECKPOINT: write_last_checkpoint(writer, &job->checkpoints); break;
    }
}

static void write_version(Text *out) {
    static const Family info = {"weir_build_info", .help = "1, with weir's version as a label."};
    Writer writer = {out, .family = &info};
    write_labelled(&writer, "version", weir_version(), 1);
    text_free(&writer.labels);
}

void prometheus_write(Text *out, const weir_metrics *snapshot) {
    write_version(out);
    for (const Family *family = prometheus_families; family->name; family++) {
        Writer writer = {out, .family = family};
        for (size_t i = 0; i < snapshot->job_count; i++) write_job(&writer, &snapshot->jobs[i]);
        text_free(&writer.labels);
    }
}
