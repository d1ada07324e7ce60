/* stream.h: what the calls that build streams share.
 *
 * A stream is a relation. If its rows have timestamps, they are a last column that the program does
 * not see: a TIMESTAMP_LTZ(3) with the trait TIME_EVENT, which every step passes on. The columns
 * that it does see are never time attributes. Kinds of change travel in the batch, as in SQL.
 */
#pragma once

#include "api/chain.h"

struct weir_stream {
    Handle handle;
    bool timed;
    IndexList keys; /* Of weir_key_by, for the step that follows. */
};

#define STREAM_TIME_NAME "$rowtime"

/* The columns that the program sees. If the stream is timed, this is the index of its time. */
static inline size_t stream_width(const struct weir_stream *stream) {
    return stream->handle.relation.type->field_count - stream->timed;
}

/* Makes a stream of all a relation's columns, timed by the first that is event time, if any. */
MUST_USE Status stream_set_relation(const Step *step, struct weir_stream *stream, Relation rows);
/* The same, timed by an expression over the relation: a timestamp, or a number of milliseconds. The
 * stream has its first `width` columns. `time` may be NULL. */
MUST_USE Status stream_set_timed(const Step *step, struct weir_stream *stream, Relation rows,
                                 size_t width, const Expr *time);
/* Without the timestamps. */
Relation stream_visible(const Step *step, const struct weir_stream *stream);
