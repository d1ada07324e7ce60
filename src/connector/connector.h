/* connector.h: how a table's options become a source, a sink or a lookup.
 *
 * A connector is one Connector row. `configure` runs at plan time and touches no data, file or
 * socket; it yields a configuration that never changes, from which sources and sinks are opened.
 */
#pragma once

#include "base/crew.h"
#include "base/option.h"
#include "base/report.h"
#include "column/batch.h"
#include "column/value_rules.h"
#include "format/metadata.h"

typedef struct Source Source;
typedef struct Sink Sink;
typedef struct Lookup Lookup;
typedef struct EmbeddedKafka EmbeddedKafka;

typedef LIST(size_t) IndexList;

/* One use of a table, for reading or for writing. Batches have the physical columns first, then one
 * column per entry of `metadata`, in the type that the connector declares for it. */
typedef struct {
    const char *name;
    Span span;
    const void *context; /* Of a connector that a program supplies. */
    bool is_sink;
    Properties *options; /* The planner refuses those that `configure` leaves unused. */
    const Type *row;     /* The physical columns. */
    IndexList primary_key, partition_keys; /* Into `row`. */
    IndexList metadata;                    /* Into the connector's list. */
    bool overwrite;                        /* INSERT OVERWRITE */
    /* Of a lookup, and empty otherwise: the columns that the join equates with values of its other
     * side, as ascending indices into `row`. */
    IndexList lookup_keys;
    const ValueRules *rules;
    bool embedded_kafka; /* Kafka tables will use the embedded broker. */
} TableSpec;

/* Which answers of a lookup are kept. A zero is no limit of that kind. */
typedef struct {
    bool enabled;
    int64_t max_rows;
    int64_t expire_after_write_ms, expire_after_access_ms;
    bool keeps_misses;
} LookupCacheSpec;

typedef enum {
    FLOW_INSERTS,
    FLOW_RETRACTIONS, /* All four kinds; an UPDATE_BEFORE or DELETE has the whole old row. */
    /* By the primary key: INSERT or UPDATE_AFTER sets a row and DELETE removes it. A source's
     * DELETE need have only the key; a sink gets no UPDATE_BEFORE. */
    FLOW_UPSERTS,
    FLOW_ANY, /* Of a sink that takes what the query gives, with or without a key. */
} ChangeFlow;

/* What `configure` tells the planner and the runtime. It starts zeroed. */
typedef struct {
    const void *config;
    /* What is read or written, without secrets, the same in every run: it identifies the job and
     * names state in checkpoints. "kafka topic orders, group billing" */
    const char *identity;
    ChangeFlow changes; /* What a source gives, or a sink takes. */
    /* Of a source: */
    bool unbounded;
    bool may_end;                /* Though unbounded: a program's code can end it. */
    bool periodic_watermarks;    /* As Kafka's: on the timer alone, and a NULL time passes. */
    int64_t publish_interval_ms; /* Above zero: asks for `publish` this often, in any job. */
    bool mirrors_positions;      /* What it publishes is relied on, even if it is bounded. */
    /* Of a sink: */
    IndexList upsert_key;     /* If not empty, FLOW_UPSERTS goes by these, not the primary key. */
    const char *why_inserts;  /* Or NULL: why it has FLOW_INSERTS. "LPUSH cannot take a row back" */
    const char *updates_hint; /* With that: what would take an updating query. */
    bool only_shows_rows;     /* Nothing outside the process keeps them. */
    bool keeps_order;         /* What it ends up holding depends on the order of all its rows. */
    bool exactly_once;        /* Rows committed twice would break a promise. */
    bool needs_checkpoints;   /* Its transactions expire, so even a bounded job must checkpoint. */
    /* Or NULL: the option, with its value, under which only one job may ever write. */
    const char *writer_name;
    /* Of a lookup: */
    IndexList lookup_keys; /* Those of the spec's that it finds rows by; the join tests the rest. */
    LookupCacheSpec cache;
} TableFacts;

/* What a running job lends to its sources and sinks. It outlives them. */
typedef struct {
    const Reporter *reporter;
    /* Text for the user's standard output, or standard error: whole lines. */
    Status (*print)(void *host, bool to_stderr, Str text, Error *err);
    void *host;
    EmbeddedKafka *embedded_kafka; /* Or NULL. */
    size_t batch_rows;
    size_t piece_bytes; /* How much of a file is read at a time. */
    size_t workers;     /* The job's own thread, and those of the crew. */
    Crew *crew;
    int wake_fd; /* An eventfd: writing to it, from any thread, makes the job poll again. */
    const _Atomic bool *stopping; /* Set once the user has asked the job to stop. */
    bool keeps_checkpoints;
    int64_t checkpoint_interval_ms; /* How often barriers come, kept or not. */
    bool has_state; /* Operators hold rows that positions alone cannot bring back. */
    bool accept_state_loss;
    bool fresh;                     /* The user asked to start over. */
    LIST(Sink *) * sinks;           /* Those opened so far, for sinks that share a transaction. */
    const struct KafkaShard *shard; /* NULL unless the job runs on many machines. */
} ConnectorContext;

static inline bool job_is_stopping(const ConnectorContext *context) {
    return context->stopping && *context->stopping;
}

typedef struct {
    const char *name;
    const char *doc;
    const Option *options;    /* For the reference page; `configure` parses them. */
    const Metadata *metadata; /* Ends in {0}; may be NULL. */
    /* For a table whose format adds metadata: `metadata`, then the format's. May be NULL. */
    Status (*list_metadata)(Arena *arena, const Properties *options, const Metadata **out,
                            Error *err);
    Status (*configure)(Arena *arena, const TableSpec *table, TableFacts *out, Error *err);
    /* Any may be NULL. `demand` is that of a ROW of the batch's columns. `saved` is what
     * Source.snapshot wrote, or empty at a first start. On failure nothing is left to close. */
    Status (*open_source)(const void *config, const ConnectorContext *context, const Demand *demand,
                          Str saved, Source **out, Error *err);
    Status (*open_sink)(const void *config, const ConnectorContext *context, Sink **out,
                        Error *err);
    Status (*open_lookup)(const void *config, const ConnectorContext *context, const Demand *demand,
                          Lookup **out, Error *err);
    /* Tries the table's servers, login and files, once and without touching data. May be NULL. */
    Status (*probe)(const void *config, const TableSpec *table, const ConnectorContext *context,
                    Error *err);
    bool only_in_weir; /* Apache Flink has no such connector. */
    /* Appends what Source.snapshot wrote, as lines for people to read. May be NULL. */
    void (*describe_saved)(Buffer *out, Str saved);
} Connector;

extern const Connector *const connectors[]; /* NULL-terminated. */

/* Finds the connector that the options name, after rewriting Flink's older spellings in place. */
MUST_USE Status connector_find(Arena *arena, Properties *options, const Connector **out,
                               Error *err);
