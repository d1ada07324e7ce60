/* stream.h: what the calls that build streams share.
 *
 * A stream is a relation. If its rows have timestamps, they are a last column that the program does
 * not see: a TIMESTAMP_LTZ(3) with the trait TIME_EVENT, which every step passes on. The columns
 * that it does see are never time attributes. Kinds of change travel in the batch, as in SQL.
 */
#pragma once

#include "api/chain.h"
#include "weir/stream.h"

struct weir_stream {
    Handle handle;
    bool timed;
    bool keyed; /* By weir_key_by, for the step that follows. */
    IndexList keys;
};

#define STREAM_TIME_NAME "$rowtime"

/* The columns that the program sees. If the stream is timed, this is the index of its time. */
static inline size_t stream_width(const weir_stream *stream) {
    return stream->handle.relation.type->field_count - stream->timed;
}

/* Makes a stream of all a relation's columns, timed by the first that is event time, if any. */
MUST_USE Status stream_set_relation(const Step *step, weir_stream *stream, Relation rows);
/* The same, timed by an expression over the relation: a timestamp, or a number of milliseconds. The
 * stream has its first `width` columns. `time` may be NULL. */
MUST_USE Status stream_set_timed(const Step *step, weir_stream *stream, Relation rows, size_t width,
                                 const Expr *time);
/* Without the timestamps. */
Relation stream_visible(const Step *step, const weir_stream *stream);
const Type *stream_row_type(const Step *step, const weir_stream *stream);
/* Makes a stream of a node's output, which ends in the timestamps if it is `timed`. */
void stream_set_node(const Step *step, weir_stream *stream, PlanNode *node, bool timed);

/* Starts a step that makes a stream of a stream. */
static inline weir_stream *stream_step(Step *step, const weir_stream *input, const char *call) {
    *step = step_on(input, HANDLE_STREAM, call);
    return step_make(step, HANDLE_STREAM, sizeof(weir_stream));
}

/* Starts one that makes a source. */
static inline weir_stream *source_step(Step *step, weir_session *session, const char *call) {
    *step = step_in(session, call);
    return step_make(step, HANDLE_STREAM, sizeof(weir_stream));
}

/* Refuses all but one of some alternatives. `names` is ".row and .batch". */
MUST_USE Status step_require_one(const Step *step, size_t given, const char *names);
MUST_USE Status step_require_key(const Step *step, const weir_stream *stream);
/* Adds options, each behind a prefix. `options` may be NULL. */
MUST_USE Status step_options(const Step *step, AstTable *table, const char *prefix,
                             const weir_property *options);

/* times.c */

/* An expression as a stream's timestamp, whose milliseconds are the same. */
MUST_USE Status stream_time_of(const Step *step, const Expr *value, const Expr **out);
/* `replaces`: any watermarks that the input has must stop here. */
MUST_USE Status stream_set_watermarks(const Step *step, weir_stream *stream,
                                      const weir_stream *input, const weir_watermarks *how,
                                      bool replaces);

/* sources.c */

/* Reads a table. `time_name` is the column of the rows' timestamps, or NULL. One that is named
 * STREAM_TIME_NAME comes last, and is hidden. */
MUST_USE Status stream_read(const Step *step, weir_stream *stream, const CatalogEntry *entry,
                            const char *time_name, const weir_watermarks *watermarks);

/* map.c */

MUST_USE Status stream_map(const Step *step, weir_stream *stream, const weir_stream *input,
                           const Type *output, const weir_step *map, bool flat);
