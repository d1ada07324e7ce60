/* table.h: the Table API, which builds a query call by call, and turns streams into tables and
 * back.
 *
 * Each text is one clause of SQL, and means what it does there. A table is a query, not its rows:
 * no call changes one, and none reads data. See job.h for mistakes and ownership.
 *
 *     weir_table *sensors = weir_table_from(session, "sensors");
 *     weir_table *hot = weir_table_filter(weir_table_select(sensors, "id, temp"), "temp > 30");
 *     weir_table_insert_into(hot, "alerts");
 *     if (weir_execute(session) != WEIR_OK) fputs(weir_last_error(session)->report, stderr);
 */
#ifndef WEIR_TABLE_H
#define WEIR_TABLE_H

#include "job.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_table weir_table;

/* Schemas ------------------------------------------------------------------------------------- */

/* A column has a type, a type and metadata, or an expression. A list of them ends in {0}. */
typedef struct {
    const char *name; /* As it is, without backticks. */
    const char *type;
    const char *metadata;   /* A key of the connector's. A stream has "rowtime". */
    bool is_virtual;        /* Metadata that is read and not written. */
    const char *expression; /* "PROCTIME()" */
    WEIR_ROOM_TO_GROW;
} weir_schema_column;

#define WEIR_COLUMNS(...) ((const weir_schema_column[]){__VA_ARGS__, {.name = NULL}})

typedef struct {
    const char *columns;             /* As in CREATE TABLE: "id BIGINT, ts TIMESTAMP(3)". */
    const weir_schema_column *added; /* These follow. Either of the two may be NULL. */
    struct {
        const char *column;
        /* "ts - INTERVAL '5' SECOND", or "SOURCE_WATERMARK()" for that of a stream. */
        const char *expression;
    } watermark;
    const char *primary_key; /* "region, id" */
    WEIR_ROOM_TO_GROW;
} weir_schema;

/* A table outside the program. */
typedef struct {
    const char *connector;
    const char *format; /* NULL if the connector has none, or the options name it. */
    weir_schema schema;
    const weir_property *options; /* Those of the WITH clause. */
    const char *partitioned_by;   /* "day, region" */
    WEIR_ROOM_TO_GROW;
} weir_descriptor;

/* The catalog, which scripts share ------------------------------------------------------------ */

/* A name is a path of SQL: "orders", "shop.orders", "`order-lines`". The calls that give a status
 * need no checking either: it is WEIR_OK unless the session now keeps a mistake. */

WEIR_API weir_status weir_create_temporary_table(weir_session *session, const char *name,
                                                 const weir_descriptor *descriptor);
WEIR_API weir_status weir_create_temporary_view(weir_table *table, const char *name);

/* Where a query starts ------------------------------------------------------------------------ */

WEIR_API weir_table *weir_table_from(weir_session *session, const char *name);
WEIR_API weir_table *weir_table_from_descriptor(weir_session *session,
                                                const weir_descriptor *descriptor);
/* ("id INT, name STRING", "(1, 'a'), (2, NULL)") */
WEIR_API weir_table *weir_table_from_values(weir_session *session, const char *columns,
                                            const char *rows);
WEIR_API weir_table *weir_sql_query(weir_session *session, const char *query);

/* Operations ---------------------------------------------------------------------------------- */

/* "id, price * 2 AS twice". Also *, aggregates of the whole table, and OVER. */
WEIR_API weir_table *weir_table_select(weir_table *table, const char *items);
WEIR_API weir_table *weir_table_filter(weir_table *table, const char *condition);
/* ("region", "region, SUM(price) AS total") */
WEIR_API weir_table *weir_table_group_by(weir_table *table, const char *keys, const char *items);
WEIR_API weir_table *weir_table_distinct(weir_table *table);
WEIR_API weir_table *weir_table_union_all(weir_table *first, weir_table *second);
/* "price DESC, id". As in SQL, the order counts for a limit that follows, and for a result. */
WEIR_API weir_table *weir_table_order_by(weir_table *table, const char *keys);
WEIR_API weir_table *weir_table_limit(weir_table *table, int64_t count);
WEIR_API weir_table *weir_table_fetch(weir_table *table, int64_t offset, int64_t count);

/* The lengths that are set choose the kind. */
typedef struct {
    const char *time;         /* The name of a time attribute. */
    int64_t size_ms;          /* Alone: TUMBLE */
    int64_t slide_ms;         /* With a size: HOP */
    int64_t step_ms;          /* With a size: CUMULATE */
    int64_t offset_ms;        /* Shifts any of those three. */
    int64_t gap_ms;           /* SESSION */
    const char *partition_by; /* The columns whose rows have sessions of their own, or NULL. */
    WEIR_ROOM_TO_GROW;
} weir_table_windows;

/* Adds window_start, window_end and window_time. Group by the first two to aggregate. */
WEIR_API weir_table *weir_table_window(weir_table *table, const weir_table_windows *windows);

typedef enum { WEIR_INNER_JOIN, WEIR_LEFT_JOIN, WEIR_RIGHT_JOIN, WEIR_FULL_JOIN } weir_join_kind;

/* Lets expressions write name.column, through any joins and filters that follow. A table from the
 * catalog starts with its own name. */
WEIR_API weir_table *weir_table_as(weir_table *table, const char *name);
/* A NULL condition pairs all rows. Bounds on time attributes make it an interval join. */
WEIR_API weir_table *weir_table_join(weir_table *left, weir_table *right, weir_join_kind kind,
                                     const char *condition);
/* Joins each row with what depends on it: "words(line) AS w(word)", "UNNEST(tags) AS t(tag)" or
 * "rates FOR SYSTEM_TIME AS OF ts". */
WEIR_API weir_table *weir_table_join_lateral(weir_table *left, const char *right,
                                             weir_join_kind kind, const char *condition);

/* Columns. A table that a mistake left unbuilt has none. --------------------------------------- */

typedef enum { WEIR_NO_ATTRIBUTE, WEIR_ROWTIME, WEIR_PROCTIME } weir_time_attribute;

typedef struct {
    const char *name; /* NULL if there is no such column. */
    const char *type; /* As SQL spells it: "DECIMAL(10, 2) NOT NULL". */
    weir_time_attribute time;
    WEIR_ROOM_TO_GROW;
} weir_column_info;

WEIR_API size_t weir_table_column_count(const weir_table *table);
WEIR_API weir_column_info weir_table_column(const weir_table *table, size_t column);
/* Whether rows that it has given may be updated or deleted. */
WEIR_API bool weir_table_has_changes(const weir_table *table);

/* Where a query ends -------------------------------------------------------------------------- */

/* These add a sink for weir_execute. Columns are matched by position. */
WEIR_API weir_status weir_table_insert_into(weir_table *table, const char *name);
WEIR_API weir_status weir_table_insert_into_descriptor(weir_table *table,
                                                       const weir_descriptor *descriptor);
/* Runs the query now, as weir_run does a SELECT: its rows go to the session's on_rows. */
WEIR_API weir_status weir_table_execute(weir_table *table);

/* Streams. Time attributes and watermarks carry over, both ways. ------------------------------- */

/* `schema` may be NULL. If it declares no physical column, the table starts with all those of the
 * stream; those that it does declare are found by name. A stream may have updates and deletes. */
WEIR_API weir_table *weir_table_from_stream(weir_stream *stream, const weir_schema *schema);
/* Each row of the stream replaces the one with the same primary key, and a delete removes it. */
WEIR_API weir_table *weir_table_from_upserts(weir_stream *stream, const weir_schema *schema);
/* Refuses a table that has changes. */
WEIR_API weir_stream *weir_table_to_stream(weir_table *table);
/* Each row has its kind of change: see weir_rows_change. */
WEIR_API weir_stream *weir_table_to_changelog(weir_table *table);

#ifdef __cplusplus
}
#endif

#endif
