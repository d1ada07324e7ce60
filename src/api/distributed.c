/* distributed.c: deleting what a script's distributed jobs keep in Kafka. */
#include "runtime/distributed/distributed.h"

#include "api/session.h"

static Status delete_jobs(weir_session *session, Arena *arena, const weir_script *script,
                          Error *err) {
    JobList plans;
    Job *jobs = NULL;
    TRY(session_plan(session, script, &plans, err));
    TRY(jobs_settle(arena, &session->host, plans, &jobs, err));
    TRY(distributed_settle(arena, jobs, plans.count, err));
    for (size_t i = 0; i < plans.count; i++)
        if (jobs[i].layout) TRY(distributed_delete(&jobs[i], err));
    return OK;
}

weir_status weir_state_delete(weir_session *session, const weir_script *script) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    Arena arena = {0};
    Status status = delete_jobs(session, &arena, script, &session->error);
    arena_free(&arena);
    return session_return(session, status);
}
