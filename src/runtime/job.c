#include "runtime/job.h"

#include "base/hash.h"
#include "plan/changelog.h"
#include "runtime/job_identity.h"

#include <ctype.h>

enum { DEFAULT_CHECKPOINT_INTERVAL_MS = 10000 };

const PlanTable *plan_node_table(const PlanNode *node) {
    return node->kind == &PLAN_SCAN   ? &node->scan.table
           : node->kind == &PLAN_SINK ? &node->sink.table
                                      : NULL;
}

/* The facts of all a job's tables, together. */
typedef struct {
    bool unbounded, mirrors_positions, writes_outside, needs_checkpoints, exactly_once;
    int64_t publish_interval_ms;
} JobFacts;

static JobFacts gather_facts(const JobPlan *plan) {
    JobFacts all = {0};
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanTable *table = plan_node_table(plan->nodes.items[i]);
        if (!table) continue;
        const TableFacts *facts = &table->facts;
        if (plan->nodes.items[i]->kind == &PLAN_SINK) {
            all.writes_outside |=
                !facts->only_shows_rows && !plan->nodes.items[i]->sink.takes_errors;
            all.needs_checkpoints |= facts->needs_checkpoints;
            all.exactly_once |= facts->exactly_once;
            continue;
        }
        all.unbounded |= facts->unbounded;
        all.mirrors_positions |= facts->mirrors_positions;
        if (facts->publish_interval_ms &&
            (!all.publish_interval_ms || facts->publish_interval_ms < all.publish_interval_ms))
            all.publish_interval_ms = facts->publish_interval_ms;
    }
    return all;
}

static bool can_keep_checkpoints(const Host *host, const JobPlan *plan) {
    return !host->embedded_kafka && !plan->is_description &&
           plan->settings->checkpoint_interval_ms != 0;
}

static bool wants_checkpoints(const JobPlan *plan) {
    JobFacts facts = gather_facts(plan);
    return plan->settings->checkpoint_interval_ms > 0 || plan->settings->rehearse_restore ||
           facts.needs_checkpoints ||
           ((facts.unbounded || facts.mirrors_positions) && facts.writes_outside);
}

static const PlanNode *find_writer(const JobPlan *plan, const char *writer_name) {
    for (size_t i = 0; i < plan->nodes.count; i++) {
        const PlanNode *node = plan->nodes.items[i];
        const char *name = node->kind == &PLAN_SINK ? node->sink.table.facts.writer_name : NULL;
        if (name && strcmp(name, writer_name) == 0) return node;
    }
    return NULL;
}

static Status check_sink(JobList plans, size_t index, const PlanNode *sink, Error *err) {
    const PlanTable *table = &sink->sink.table;
    if (table->facts.needs_checkpoints && !plans.items[index]->settings->checkpoint_interval_ms) {
        error_describe(err, ERR_SQL, sink->span,
                       "`%s` is exactly-once, which needs checkpoints, but they are switched off",
                       table->name);
        error_hint(err, "remove 'execution.checkpointing.interval', or set it above 0");
        return ERR_SQL;
    }
    for (size_t i = 0; table->facts.writer_name && i < index; i++) {
        const PlanNode *earlier = find_writer(plans.items[i], table->facts.writer_name);
        if (!earlier) continue;
        error_describe(err, ERR_SQL, sink->span,
                       "the INSERT at line %zu already writes with %s, which two jobs cannot share",
                       script_line_of(earlier->span.script, earlier->span.start),
                       table->facts.writer_name);
        error_hint(err,
                   "make them one job with EXECUTE STATEMENT SET, or give this one another value: "
                   "INSERT INTO `%s` /*+ OPTIONS(...) */",
                   table->name);
        return ERR_SQL;
    }
    return OK;
}

Status jobs_check(JobList plans, Error *err) {
    for (size_t i = 0; i < plans.count; i++) {
        for (size_t k = 0; k < plans.items[i]->nodes.count; k++) {
            const PlanNode *node = plans.items[i]->nodes.items[k];
            if (node->kind == &PLAN_SINK) TRY(check_sink(plans, i, node, err));
        }
    }
    return OK;
}

static int64_t hash_statement(Span span) {
    Buffer words = {0};
    for (size_t at = span.start; span.script && at < span.end; at++)
        if (!isspace((unsigned char)span.script->text[at]))
            buffer_add_char(&words, span.script->text[at]);
    int64_t hash = (int64_t)hash_bytes(buffer_view(&words));
    buffer_free(&words);
    return hash;
}

static int64_t barrier_interval_ms(const Job *job, const JobFacts *facts) {
    int64_t set_ms = job->plan->settings->checkpoint_interval_ms;
    if (set_ms > 0) return set_ms;
    if (facts->publish_interval_ms) return facts->publish_interval_ms;
    return job->folder || !job->bounded ? DEFAULT_CHECKPOINT_INTERVAL_MS : 0;
}

Status jobs_settle(Arena *arena, Host *host, JobList plans, Job **out, Error *err) {
    Job *jobs = *out = ARENA_ARRAY(arena, Job, plans.count);
    bool *keeps = ARENA_ARRAY(arena, bool, plans.count);
    bool script_resumes = false;
    for (size_t i = 0; i < plans.count; i++) {
        const JobPlan *plan = plans.items[i];
        jobs[i] = (Job){.plan = plan, .host = host, .statement_hash = hash_statement(plan->span)};
        keeps[i] = can_keep_checkpoints(host, plan) && wants_checkpoints(plan);
        script_resumes |= keeps[i];
    }
    /* A script that resumes must not repeat what its other statements have already written. */
    for (size_t i = 0; script_resumes && i < plans.count; i++)
        keeps[i] |= can_keep_checkpoints(host, plans.items[i]) &&
                    gather_facts(plans.items[i]).writes_outside;
    TRY(jobs_assign_folders(arena, jobs, keeps, plans.count, err));
    for (size_t i = 0; i < plans.count; i++) {
        Job *job = &jobs[i];
        JobFacts facts = gather_facts(job->plan);
        Span span = job->plan->span;
        job->place = span.script ? arena_printf(arena, "%s:%zu", span.script->name,
                                                script_line_of(span.script, span.start))
                                 : "the job";
        job->title = job->place;
        job->bounded = !facts.unbounded;
        job->exactly_once = facts.exactly_once;
        job->publishes = job->folder || facts.publish_interval_ms;
        job->barrier_interval_ms = barrier_interval_ms(job, &facts);
    }
    return OK;
}

bool job_feeds(const Job *writer, const Job *reader) {
    for (size_t w = 0; writer->bounded && w < writer->plan->nodes.count; w++) {
        const PlanNode *sink = writer->plan->nodes.items[w];
        for (size_t r = 0; sink->kind == &PLAN_SINK && r < reader->plan->nodes.count; r++) {
            const PlanNode *scan = reader->plan->nodes.items[r];
            if (scan->kind == &PLAN_SCAN &&
                (strcmp(scan->scan.table.name, sink->sink.table.name) == 0 ||
                 strcmp(scan->scan.table.facts.identity, sink->sink.table.facts.identity) == 0))
                return true;
        }
    }
    return false;
}

bool job_result_shape(const Job *job, ResultShape *out) {
    const JobPlan *plan = job->plan;
    for (size_t i = 0; i < plan->nodes.count; i++) {
        if (plan->nodes.items[i]->kind != &PLAN_RESULT) continue;
        const PlanNode *result = plan->nodes.items[i];
        *out = (ResultShape){.row = result->type,
                             .rules = &plan->settings->rules,
                             .is_text = plan->is_text,
                             .updates = !only_inserts(result->changes)};
        return true;
    }
    return false;
}
