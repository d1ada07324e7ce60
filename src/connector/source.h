/* source.h: where rows come from.
 *
 * A source is polled by one thread and never blocks waiting for data. It may have the job's other
 * workers decode ahead: see lane.h. A connector puts a Source at the start of its own struct.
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

/* What the operators after a source have made of a batch ahead of its turn. */
typedef struct PreparedBatch PreparedBatch;

/* One thread at a time may use it. */
typedef struct Preparer Preparer;
struct Preparer {
    /* The batch has rows and positions; the source may later shift those, all alike and in place.
     * The result may be NULL. It lives in `arena`, which is freed before the preparer closes. */
    PreparedBatch *(*run)(Preparer *preparer, const Batch *batch, Arena *arena);
    void (*close)(Preparer *preparer);
};

typedef struct {
    /* The split that has news: rows, progress without any, or its end. NULL when none has. */
    Split *split;
    Batch batch;         /* Valid until the next poll. It never waits to fill. */
    Rejections rejected; /* Records of that split, for the errors table. As valid as the batch. */
    PreparedBatch *prepared; /* Of the batch, or NULL. */
    uint64_t helped_ns;      /* What other threads have spent for the source since the last poll. */
    bool ended;              /* Nothing will follow. */
    /* With no news: when to poll again at the latest, on the steady clock. Zero leaves that to the
     * context's wake_fd. */
    int64_t wake_at_ms;
    Stamps stamps;
} Polled;

struct Source {
    /* Every split known so far, from open on. It only grows. */
    LIST(Split *) splits;
    /* For metrics, and all optional: */
    RecordCounts counts;
    const char *unit;      /* Of `measure`: "offsets", "bytes". */
    const char *why_quiet; /* What may keep it from giving a first record, and the fix. */
    Extent (*measure)(Source *source, const Split *split); /* Asks no server. */
    /* The runtime may set these before the first poll. The result may be NULL. */
    Preparer *(*open_preparer)(const Source *source);
    const void *consumer;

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
