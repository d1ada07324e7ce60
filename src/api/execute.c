/* execute.c: makes a job of the sinks that a program has added, and runs, checks or explains it. */
#include "api/function/function.h"
#include "api/session.h"
#include "plan/copy.h"
#include "plan/statement/session.h"
#include "runtime/script.h"
#include "weir/job.h"

void step_add_sink(const Step *step, PlanNode *sink) {
    LIST_PUSH(step->arena, &step->session->chain.sinks, (PendingSink){sink, step->plan->settings});
}

static Status plan_sinks(weir_session *session, const PendingSink *sinks, size_t count,
                         JobList *out, Error *err) {
    Arena *arena = &session->arena;
    PlanBuilder builder = plan_builder(arena, planner_settings(session->planner));
    PlanNode **nodes = ARENA_ARRAY(arena, PlanNode *, count);
    for (size_t i = 0; i < count; i++) {
        nodes[i] = sinks[i].node;
        TRY(plan_check_reuse(sinks[i].settings, builder.settings, nodes[i]->span, err));
    }
    plan_copy(arena, nodes, count);
    *out = (JobList){0};
    LIST_PUSH(arena, out, plan_finish(&builder, nodes, count, NO_SPAN));
    function_size_batches(arena, *out);
    return jobs_check(*out, err);
}

static Status plan_pending(weir_session *session, JobList *out, Error *err) {
    const Chain *chain = &session->chain;
    TRY(chain_report(session, err));
    if (chain->sinks.count)
        return plan_sinks(session, chain->sinks.items, chain->sinks.count, out, err);
    error_describe(err, ERR_SQL, NO_SPAN, "the job has no sink");
    error_hint(err, "end a chain with a call such as weir_print or weir_table_insert_into, and "
                    "give none of its calls NULL for a handle");
    return ERR_SQL;
}

weir_status weir_execute(weir_session *session) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    JobList jobs;
    Status status = plan_pending(session, &jobs, &session->error);
    session->chain.sinks.count = 0;
    if (status == OK) status = session_run(session, jobs, &session->error);
    feeds_abandon(&session->chain.feeds);
    return session_return(session, status);
}

weir_status weir_validate(weir_session *session) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    JobList jobs = {0};
    Status status = chain_report(session, &session->error);
    if (status == OK && session->chain.sinks.count)
        status = plan_pending(session, &jobs, &session->error);
    if (status == OK) status = script_check(&session->host, jobs, &session->error);
    return session_return(session, status);
}

static Status write_plan(weir_session *session, const char **out, Error *err) {
    JobList jobs;
    TRY(plan_pending(session, &jobs, err));
    Buffer text = {0};
    plan_explain(&text, jobs.items[0]);
    *out = arena_cstr(&session->arena, buffer_view(&text));
    buffer_free(&text);
    return OK;
}

const char *weir_plan(weir_session *session) {
    const char *text = NULL;
    if (session_is_free(session))
        session_return(session, write_plan(session, &text, &session->error));
    return text;
}

Status step_plan_result(Step *step, Relation rows, JobList *out, Error *err) {
    if (!step->live) return chain_report(step->session, err);
    PendingSink result = {plan_result(step->plan, rows, step->span), step->plan->settings};
    step_end(step, OK);
    return plan_sinks(step->session, &result, 1, out, err);
}

weir_status step_show(Step *step, Relation rows) {
    if (!step->session) return WEIR_ERROR_SQL;
    JobList jobs = {0};
    Status status = step_plan_result(step, rows, &jobs, &step->session->error);
    if (status == OK) status = session_run(step->session, jobs, &step->session->error);
    if (status != OK) feeds_abandon(&step->session->chain.feeds);
    return session_return(step->session, status);
}
