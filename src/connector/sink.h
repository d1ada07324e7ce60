/* sink.h: where rows go.
 *
 * One thread calls, in this order: Connector.open_sink, `recover`, `follow`, `adopt`, `start`, then
 * `write` and `idle` at will, and for each barrier `prepare` and, once the checkpoint is durable,
 * `commit`. Writes go on between those two, but the next `prepare` waits for the `commit`. A job
 * that keeps no checkpoints has barriers all the same, and every job that ends or stops cleanly has
 * a last one. A connector puts a Sink at the start of its own struct. Only `write` and `close` are
 * required.
 */
#pragma once

#include "connector/connector.h"

enum { RUN_ID_SIZE = 33 };

/* Names a checkpoint. Numbers rise within a run; number 0 stands for its start. */
typedef struct {
    char run_id[RUN_ID_SIZE]; /* Hexadecimal digits and a zero byte. */
    int64_t number;
    bool last;      /* No row will follow in this process. */
    bool savepoint; /* Once it is committed, nothing before it may be left in progress. */
} Barrier;

struct Sink {
    const Connector *connector;
    /* Set by a sink that cannot redo a commit after a crash. Its `commit` runs before any other,
     * and decides whether the checkpoint happened. A job may have one. */
    bool decides;
    /* Set by a sink that holds all it should until a commit: the job reads on after a barrier. */
    bool wants_barrier;
    /* Likewise, by a sink in the deciding commit: that comes before the next `write`. */
    bool wants_commit;
    /* Set while it has rows that a commit may leave unpublished, so that only the checkpoint can
     * bring them back. */
    bool holds_rows;
    /* Set by a sink whose commit may publish a source's positions too. It commits, and starts,
     * after the others, so that no position is ahead of their rows. */
    bool carries_positions;
    /* Set by a sink that writes whole batches as the lines of this format. Other workers may then
     * encode a batch first: while `write` gets one of `encoded_rows` rows, these are its bytes. */
    const struct FormatSpec *line_format;
    size_t encoded_rows;
    Str encoded;

    /* Of the deciding sink: fences earlier writers, then reads which barrier was committed last.
     * The run id is empty if it knows of none. */
    Status (*recover)(Sink *sink, Barrier *committed, Error *err);
    /* Only before a run begins from a savepoint, for which `prepare` wrote `saved`: refuses if rows
     * that came after it would be written twice. A deciding sink has `recover` for that. */
    Status (*follow)(Sink *sink, const Barrier *savepoint, Str saved, Error *err);
    /* Only before a run begins from a checkpoint of another, which may have been killed: completes
     * that one's commit, unless it has been made. */
    Status (*adopt)(Sink *sink, const Barrier *from, Str saved, Error *err);
    /* Completes the commit of `from`, for which `prepare` wrote `saved`, and discards what was
     * written after it. At a first start, `from` has number 0 and `saved` is empty. */
    Status (*start)(Sink *sink, const Barrier *from, Str saved, Error *err);
    /* May block for back-pressure, but not for ever. A failure may name its row. */
    Status (*write)(Sink *sink, const Batch *in, Error *err);
    /* Passes on what is buffered, without waiting, and raises any failure that has come in. Called
     * before the job sleeps, and a few times a second in any case. */
    Status (*idle)(Sink *sink, Error *err);
    /* Makes every row so far delivered, or durably staged; appends what `start` would need. */
    Status (*prepare)(Sink *sink, const Barrier *barrier, Buffer *saved, Error *err);
    Status (*commit)(Sink *sink, const Barrier *barrier, Error *err);
    /* For metrics: how many of its rows are still on their way. Without it, `idle` delivers all. */
    size_t (*unacknowledged)(Sink *sink);
    /* Discards whatever no `prepare` has covered, and frees the sink. */
    void (*close)(Sink *sink);
};
