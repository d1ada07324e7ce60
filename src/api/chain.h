/* chain.h: what the calls that build streams and tables share.
 *
 * Each such call is a Step. The first step that fails leaves its mistake in the session; later ones
 * do nothing, until a call that runs or checks something reports it and drops the pending sinks.
 *
 *     weir_table *weir_table_limit(weir_table *table, size_t count) {
 *         Step step = step_on(table, HANDLE_TABLE, __func__);
 *         weir_table *out = step_make(&step, HANDLE_TABLE, sizeof *out);
 *         if (step.live) step_end(&step, limit(&step, table, count, &out->handle.relation));
 *         return out;
 *     }
 *
 * A job is made of copies of its nodes (plan/copy.h), so a handle may serve any number of jobs.
 */
#pragma once

#include "api/stream/feed.h"
#include "plan/bind/binder.h"
#include "plan/planner.h"
#include "sql/fragment.h"
#include "weir/weir.h"

/* Far from zero and from text, so that a pointer to something else is told apart. */
typedef enum {
    HANDLE_STREAM = 0x7e1f0001,
    HANDLE_TABLE,
    HANDLE_END,
} HandleKind;

/* The first member of each public handle. */
typedef struct {
    HandleKind kind;
    weir_session *session;
    bool complete;            /* Its step has succeeded. */
    const Settings *settings; /* Those that it was built under. */
    Relation relation;
} Handle;

typedef struct {
    PlanNode *node;
    const Settings *settings;
} PendingSink;

/* A session's part. A zeroed one is ready. */
typedef struct {
    size_t steps;
    Error mistake; /* Its status is OK while there is none. */
    Binder binder;
    LIST(PendingSink) sinks;
    FeedList feeds; /* Abandoned when weir_execute returns, and when any run fails. */
} Chain;

typedef struct {
    bool
        live; /* If not, the call must do nothing, and only step_make and step_status may follow. */
    weir_session *session;
    Arena *arena; /* The session's. */
    Binder *binder;
    PlanBuilder *plan;
    Span span; /* Names the step, "step 4, weir_key_by", and has no text. */
    Error *err;
    Handle *made;
} Step;

/* chain.c: steps and handles. `call` is the public function's name. */

Step step_in(weir_session *session, const char *call);
/* A step in the session of a handle, which it checks. */
Step step_on(const void *handle, HandleKind kind, const char *call);
/* Checks a further handle that the call was given. */
MUST_USE Status step_check(const Step *step, const void *handle, HandleKind kind);
/* The zeroed handle that the call gives. NULL if there is no session. */
void *step_make(Step *step, HandleKind kind, size_t size);
/* Keeps a failure as the session's mistake, or completes the handle. */
void step_end(Step *step, Status status);
/* For a call that gives no handle: WEIR_OK unless it or an earlier step has failed. */
weir_status step_status(const Step *step);

/* `return STEP_FAIL(step, "format", ...)`. To add a hint, use error_describe with its span. */
#define STEP_FAIL(step, ...) error_set((step)->err, ERR_SQL, (step)->span, __VA_ARGS__)
/* Refuses a NULL argument. `what` is its name in the public header: "the condition", ".columns". */
#define STEP_REQUIRE(step, argument, what)                                                         \
    ((argument) ? OK : STEP_FAIL(step, "%s is missing", what))

const char *step_copy(const Step *step, const char *text); /* NULL stays NULL. */

/* Takes the kept mistake, if there is one, and with it drops the pending sinks. */
MUST_USE Status chain_report(weir_session *session, Error *err);

/* chain_text.c: SQL text. Errors point into it, and a NULL text is refused as `what`. */

MUST_USE Status step_parse(const Step *step, const char *text, const char *what, FragmentKind kind,
                           Fragment *out);
/* "id BIGINT, name STRING" as a ROW. */
MUST_USE Status step_row_type(const Step *step, const char *text, const char *what,
                              const Type **out);
/* An expression over a relation's columns, without aggregates. */
MUST_USE Status step_expr(const Step *step, Relation input, const char *text, const char *what,
                          const Expr **out);
/* "id, region": names of its columns, without repeats. */
MUST_USE Status step_columns(const Step *step, Relation input, const char *text, const char *what,
                             IndexList *out);

/* chain_table.c: connector tables that need not enter the catalog. */

/* Starts a table from what CREATE TABLE has in its parentheses: columns, computed and metadata
 * columns, a watermark, a key. */
MUST_USE Status step_table(const Step *step, const char *schema, const char *what, AstTable **out);
AstTable *step_table_of(const Step *step, const Type *row); /* With these physical columns. */
/* Copies both strings. A NULL value sets nothing. */
void step_option(const Step *step, AstTable *table, const char *key, const char *value);
/* Checks the definition. `name` is the table's in messages and plans, and names its state. */
MUST_USE Status step_entry(const Step *step, const char *name, AstTable *table, CatalogEntry **out);
MUST_USE Status step_read(const Step *step, const CatalogEntry *entry, Relation *out);
/* Matches columns by position, as INSERT does, and adds the sink to the pending ones. */
MUST_USE Status step_write(const Step *step, const CatalogEntry *entry, Relation rows);

/* execute.c: also has the public calls that run, check and explain the pending sinks. */

void step_add_sink(const Step *step, PlanNode *sink);
/* Ends the step, and plans a job that has the rows as its result. Reports any kept mistake. */
MUST_USE Status step_plan_result(Step *step, Relation rows, JobList *out, Error *err);
/* Runs that job, which gives the rows to the session's callbacks. */
weir_status step_show(Step *step, Relation rows);
