/* pipeline.h: a job's plan, opened: its sources, operators, state and sinks, for one thread.
 *
 * It opens in steps, because a sink may have to say which checkpoint the rest is restored from.
 * Nothing is read or written until pipeline_start.
 */
#pragma once

#include "runtime/checkpoint.h"
#include "runtime/event_time.h"
#include "runtime/job.h"
#include "state/store.h"

typedef struct {
    const PlanNode *node;
    Source *source;
    Operator *head;        /* Fans its rows out. */
    EventTime *event_time; /* NULL without a watermark. */
    bool ended;
    bool ended_before; /* The checkpoint says so, but the operators have yet to hear it. */
} PipelineSource;

typedef struct {
    const PlanNode *node;
    Sink *sink;
    Str restored;
} PipelineSink;

typedef struct {
    const Job *job;
    Arena arena;
    ConnectorContext context;
    StateStore *state;
    Operator **operators; /* One per plan node. */
    LIST(PipelineSource) sources;
    LIST(PipelineSink) sinks;
    Sink *deciding_sink;             /* Or NULL. */
    struct Coordinator *coordinator; /* NULL until it has begun a checkpoint. */
    /* A distributed job sets these before pipeline_open_rest: the keys that this pipeline holds,
     * and for each node whether the first share runs all of it instead. */
    KeyShard share;
    const bool *undivided;
} Pipeline;

/* Where a pipeline resumes. */
typedef struct {
    const Checkpoint *checkpoint; /* NULL for a first start. */
    const char *folder;           /* Of its state files. */
    bool is_savepoint;            /* A new run begins from it, so sinks start afresh. */
} StartingPoint;

/* Whether or not these fail, the caller closes the pipeline. */
MUST_USE Status pipeline_open_sinks(Pipeline *pipeline, const Job *job, Error *err);
/* ERR_DATA means that the state files are damaged. */
MUST_USE Status pipeline_restore_state(Pipeline *pipeline, const StartingPoint *from, Error *err);
/* Refuses a checkpoint whose state does not fit the plan. */
MUST_USE Status pipeline_open_rest(Pipeline *pipeline, const StartingPoint *from, Error *err);
MUST_USE Status pipeline_start(Pipeline *pipeline, const Barrier *from, Error *err);
/* An operator is satisfied once all that follow it are, which lets a LIMIT end its sources. */
void pipeline_pass_up_satisfaction(Pipeline *pipeline);
/* Passes on the rows that operators hold outside their state. It comes before each checkpoint. */
MUST_USE Status pipeline_settle(Pipeline *pipeline, Error *err);
void pipeline_close(Pipeline *pipeline);

/* Names a node as its checkpoint entry does. */
SavedTable saved_table_of(const PlanNode *node);
/* The entry that holds a node's position. Each is found once: `claimed` runs alongside `tables`. */
SavedTable *saved_table_claim(const SavedTables *tables, bool *claimed, const PlanNode *node);
