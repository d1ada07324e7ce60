/* session.h: what the files of the public library share. */
#pragma once

#include "api/chain.h"
#include "api/rows.h"
#include "api/variables.h"
#include "runtime/job.h"

#include <pthread.h>

struct weir_session {
    weir_options options;
    Arena arena;   /* Scripts, the catalog and plans. */
    Arena queries; /* Freeing it ends those that run on threads of their own. */
    Planner *planner;
    Chain chain;
    Properties variables;
    Host host;
    _Atomic bool is_running;
    pthread_mutex_t callback_lock;
    _Atomic pthread_t calling_thread; /* The one that holds that, or zero. */
    weir_rows rows;
    Error error;
    Buffer error_report;
    weir_error public_error;
};

/* Whether a public call may go on: there is a session, it runs no job, and this is not one of its
 * callbacks. If not, the call must leave the session alone, and weir_last_error says why. */
bool session_is_free(const weir_session *session);
/* Around the callbacks of the session and of its functions, which run one at a time. */
void session_begin_callback(weir_session *session);
void session_end_callback(weir_session *session);

/* A copy in the session's arena, with its variables filled in. Refuses a NULL. */
MUST_USE Status session_script(weir_session *session, const weir_script *script, Script **out,
                               Error *err);
MUST_USE Status session_plan_script(weir_session *session, const Script *script, JobList *out,
                                    Error *err);
MUST_USE Status session_plan(weir_session *session, const weir_script *script, JobList *out,
                             Error *err);

typedef LIST(Job) SettledJobs;

/* For a call that looks at what a script's jobs have stored, and runs none of them. */
MUST_USE Status session_settle(weir_session *session, Arena *arena, const weir_script *script,
                               SettledJobs *out, Error *err);
/* Starts what the host lends to jobs, unless it is running. */
MUST_USE Status session_prepare_host(weir_session *session, Error *err);
MUST_USE Status session_run(weir_session *session, JobList jobs, Error *err);
/* Gives a whole result to the callbacks. */
MUST_USE Status session_show(weir_session *session, const ResultShape *shape, const Batch *rows,
                             Error *err);
MUST_USE Status session_show_text(weir_session *session, const char *column, Str text, Error *err);
/* Ends a public call: publishes session->error unless `status` is OK, and forgets any stop. */
weir_status session_return(weir_session *session, Status status);
