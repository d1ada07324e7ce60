/* config.h: what a JDBC table's options come to, and the three uses that are opened from it. */
#pragma once

#include "connector/jdbc/server.h"

enum { JDBC_UNSET = -1 };

typedef struct {
    const char *name; /* In the script. */
    const Type *row;
    IndexList primary_key, lookup_keys;
    const ValueRules *rules;
    Span span; /* Of 'table-name'. */
    JdbcServer server;
    const char *table_name;
    const char *range_column; /* Or NULL: a scan reads only where it lies between the bounds. */
    int64_t lower_bound, upper_bound;
    bool diverts;       /* A scan gives the rows that it cannot read to an errors table. */
    int64_t flush_rows; /* May be JDBC_UNSET. */
    int64_t flush_interval_ms;
    int64_t sink_retries, lookup_retries;
} JdbcConfig;

MUST_USE Status jdbc_open_scan(const void *config, const ConnectorContext *context,
                               const Demand *demand, Str saved, Source **out, Error *err);
void jdbc_describe_scan(Buffer *out, Str saved);
MUST_USE Status jdbc_open_sink(const void *config, const ConnectorContext *context, Sink **out,
                               Error *err);
MUST_USE Status jdbc_open_lookup(const void *config, const ConnectorContext *context,
                                 const Demand *demand, Lookup **out, Error *err);
