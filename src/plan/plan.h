/* plan.h: a job as a graph of relational steps.
 *
 * Every front end builds this plan. Once finished it never changes, and holds all that a run needs:
 * it does not refer to the catalog. A node may feed several others, which is how a table that is
 * read twice is decoded once. Columns are never renumbered to drop the unused: each node has a
 * Demand instead, and columns outside it are absent at run time.
 */
#pragma once

#include "connector/connector.h"
#include "operator/key_groups.h"
#include "operator/limit.h"
#include "operator/stateless.h"
#include "operator/window/window.h"
#include "plan/settings.h"

typedef struct PlanNode PlanNode;
typedef struct Settler Settler;
typedef struct Changes Changes;

/* A kind of node. Each has a file in plan/node/, and nothing else lists them. */
typedef struct {
    const char *title;      /* Starts its line in EXPLAIN. */
    const char *state_kind; /* Starts the name of its state; NULL if it has none. */
    bool waits_per_batch;   /* For an outside system, so its job reads larger batches. */
    /* Given the node's demand, asks its inputs for what that takes. See demand.h. */
    void (*settle_demand)(Settler *settler, PlanNode *node);
    /* The rest of that line, and the meaning of its state. See describe.h. */
    void (*describe)(Buffer *out, const PlanNode *node, unsigned style);
    Status (*open)(const PlanNode *node, const OperatorContext *context, Operator **out,
                   Error *err);
    /* See changelog.h. Without the first, a node gives its inputs' changes and has no keys. Without
     * the second, it needs every UPDATE_BEFORE. */
    void (*derive_changes)(Arena *arena, const PlanNode *node, Changes *out);
    bool (*needs_before)(const PlanNode *node, size_t input);
    /* See spread.h. A node with state that lacks this, or gives no keys, is never divided. */
    ShardKeys (*shard_keys)(Arena *arena, const PlanNode *node, size_t input);
} PlanKind;

extern const PlanKind PLAN_SCAN, PLAN_VALUES, PLAN_CALC, PLAN_EXPAND, PLAN_UNION, PLAN_LIMIT,
    PLAN_WINDOW, PLAN_WINDOW_AGGREGATE, PLAN_SINK;
extern const PlanKind PLAN_GROUP_AGGREGATE, PLAN_NORMALIZE, PLAN_MATERIALIZE;
extern const PlanKind PLAN_RESULT; /* Rows for the caller: SELECT, SHOW, DESCRIBE, EXPLAIN. */

/* A table, configured for one use. */
typedef struct {
    const char *name;
    const Connector *connector;
    TableFacts facts;
    IndexList primary_key; /* Into the connector's columns. */
    IndexList key;         /* What upserts go by: that, unless the connector has its own. */
} PlanTable;

typedef enum { WATERMARK_ON_PERIODIC, WATERMARK_ON_EVENT } WatermarkStrategy;

typedef struct {
    const char *column;    /* The time attribute's name. */
    const Expr *time;      /* Over the source's columns. */
    const Expr *watermark; /* Over the node's output. Both are timestamps of precision 3 or less. */
    WatermarkStrategy strategy;
    int64_t idle_timeout_ms;     /* Zero: never idle. */
    const char *alignment_group; /* Or NULL. */
    int64_t alignment_drift_ms;
    /* Without an idle timeout, it waits only briefly for a silent split, and is never idle. */
    bool passes_silent_splits;
    /* Or NULL. `watermark` is then what the generator is shown of each row. */
    const struct WatermarkGenerator *generator;
} WatermarkSpec;

/* Gives the source's columns and then, if there is a watermark, the time attribute. */
typedef struct {
    PlanTable table;
    const WatermarkSpec *watermark;   /* NULL if there is none, and in batch mode. */
    const struct ErrorsTable *errors; /* Or NULL. See side_outputs.h. */
} ScanSpec;

/* Its input has the connector's columns and types. */
typedef struct {
    PlanTable table;
    /* Input columns in which a NULL stops the job or drops the row, as the settings say. */
    IndexList not_null;
    /* Input columns whose text or bytes must fit the length that the node's type gives them. */
    IndexList length_checked;
    /* It is some source's errors table, and so no part of what identifies the job. */
    bool takes_errors;
} SinkSpec;

struct PlanNode {
    const PlanKind *kind;
    Span span;
    const Type *type; /* A ROW: the output, or the input of a sink or result. */
    /* Of the output. A scan's includes what its watermark reads. */
    const Demand *demand;
    PlanNode **inputs;
    size_t input_count;
    size_t depth; /* Nodes on the longest way down to a scan. */
    size_t index; /* In JobPlan.nodes. */
    /* Of a node with state; see OperatorContext. The name is unique in its job. */
    const char *state_name, *state_meaning;
    const char *given_name; /* Or NULL: a program's name for the state, which no edit changes. */
    const Changes *changes;
    bool gives_before; /* It updates, and some reader needs each UPDATE_BEFORE. */
    /* For the state of each input. It starts as the setting; a STATE_TTL hint may replace it. */
    int64_t state_ttl_ms[2];
    /* Set where only a TTL frees state, for a warning when the input has no end: what is kept
     * ("this join keeps every row of both sides"), and another way out ("use an interval join"). */
    const char *growth, *growth_fix;
    bool outgrows_ttl; /* Not even a TTL frees it while rows come, so growth_fix is the only way. */
    union {
        ScanSpec scan;
        Batch values;
        CalcSpec calc;
        ExpandSpec expand;
        LimitSpec limit;
        WindowAssignSpec window;
        WindowAggregateSpec window_aggregate;
        SinkSpec sink;
        void *spec; /* Of a kind that rewrites have no need to look into. */
    };
};

typedef struct {
    Span span; /* The statement. */
    const Settings *settings;
    LIST(PlanNode *) nodes; /* Inputs come before the nodes that read them. */
    bool shows_rows;        /* It ends in a PLAN_RESULT. */
    bool is_text;           /* Its result is one string to show as it is: EXPLAIN, SHOW CREATE. */
    bool is_description;    /* It reads no table: SHOW, DESCRIBE, EXPLAIN. */
    bool reads_zone;        /* A result depends on the time zone. */
} JobPlan;

/* The plan as an indented tree, without secrets. */
void plan_explain(Buffer *out, const JobPlan *job);
