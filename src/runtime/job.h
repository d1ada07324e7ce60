/* job.h: one statement of a script, and what is settled about it before anything runs. */
#pragma once

#include "plan/planner.h"
#include "runtime/host.h"

typedef struct Monitor Monitor;

typedef struct {
    const JobPlan *plan;
    Host *host;
    Monitor *monitor;   /* While it runs; or NULL. It serves one thread, so a copy needs its own. */
    const char *place;  /* "job.sql:12" */
    const char *title;  /* For messages: the place, and then a shard's number. */
    const char *folder; /* For its checkpoints; NULL if it keeps none. */
    const char *cache_folder; /* A distributed job has this instead. */
    int64_t statement_hash;
    bool bounded;
    bool exactly_once;
    bool publishes;                 /* Sources are told what is safe. */
    int64_t barrier_interval_ms;    /* Zero: only a last barrier. */
    const struct Layout *layout;    /* Set if it runs on many machines; see distributed/layout.h. */
    const struct KafkaShard *shard; /* Set in the copy that one shard of such a job runs. */
} Job;

/* Decides which of a script's jobs keep checkpoints, and where. Touches no file. */
MUST_USE Status jobs_settle(Arena *arena, Host *host, JobList plans, Job **out, Error *err);

/* Refuses what each statement allows alone, but its settings or the other statements do not. */
MUST_USE Status jobs_check(JobList plans, Error *err);

/* The table of a scan or a sink; NULL for any other node. */
const PlanTable *plan_node_table(const PlanNode *node);
/* Whether a job with an end writes a table that a later one reads. */
bool job_feeds(const Job *writer, const Job *reader);
/* False unless the job ends in a PLAN_RESULT. */
bool job_result_shape(const Job *job, ResultShape *out);
