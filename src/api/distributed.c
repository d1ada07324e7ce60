/* distributed.c: deleting what a script's distributed jobs keep in Kafka. */
#include "runtime/distributed/distributed.h"

#include "api/session.h"

static Status delete_jobs(weir_session *session, Arena *arena, const weir_script *script,
                          Error *err) {
    SettledJobs jobs;
    TRY(session_settle(session, arena, script, &jobs, err));
    TRY(distributed_settle(arena, jobs.items, jobs.count, err));
    for (size_t i = 0; i < jobs.count; i++)
        if (jobs.items[i].layout) TRY(distributed_delete(&jobs.items[i], err));
    return OK;
}

weir_status weir_state_delete(weir_session *session, const weir_script *script) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    Arena arena = {0};
    Status status = delete_jobs(session, &arena, script, &session->error);
    arena_free(&arena);
    return session_return(session, status);
}
