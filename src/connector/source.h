/* source.h: where rows come from.
 *
 * A source is polled by one thread and never blocks waiting for data. A connector puts a Source at
 * the start of its own struct.
 */
#pragma once

#include "column/original.h"
#include "connector/connector.h"

/* A file or a partition: rows in an order of their own, with a watermark of their own. */
typedef struct {
    Origin origin; /* Its name is the same in every run. */
    size_t index;  /* In Source.splits. */
    bool finished;
    bool caught_up; /* Nothing is waiting to be read, so silence now counts as idleness. */
    bool paused;    /* Set by the runtime, for watermark alignment: give no rows of this split. */
} Split;

typedef struct {
    /* The split that has news: rows, or that it has finished, or both. NULL when none has. */
    Split *split;
    Batch batch;         /* Valid until the next poll. It never waits to fill. */
    Rejections rejected; /* Records of that split, for the errors table. As valid as the batch. */
    bool ended;          /* Nothing will follow. */
    /* With no news: when to poll again at the latest, on the steady clock. Zero leaves that to the
     * context's wake_fd. */
    int64_t wake_at_ms;
} Polled;

struct Source {
    /* Every split known so far, from open on. It only grows. */
    LIST(Split *) splits;

    /* *out starts zeroed. When a record is bad, *out still holds the rows before it. */
    Status (*poll)(Source *source, Polled *out, Error *err);
    /* Appends the position after the last batch. It starts with a version number of its own. */
    void (*snapshot)(Source *source, Buffer *out);
    /* Everything before a snapshot is now safe, so others may be told. With `last`, waits until
     * they have been. May be NULL. */
    Status (*publish)(Source *source, Str snapshot, bool last, Error *err);
    /* Comes before each `prepare` of each sink. If that sink's commit is atomic and goes where the
     * source publishes, the source adds its position to it. May be NULL. */
    void (*publish_with)(Source *source, Sink *sink);
    void (*close)(Source *source);
};
