/* shuffle.h: rows and time on their way from shard to shard.
 *
 * All a job's shuffles share one topic, with a partition per receiver. What one shard sends another
 * is a stream of frames, cut into records wherever the broker's limit falls; a record's key has
 * the version and the sender. A frame is a string that holds a shuffle's id, a FrameLoad, and then
 * a packed batch or a Progress.
 *
 * A receiver's watermark is the least of all senders', so a shard that is behind, or has no owner,
 * holds time back. An idle sender does not; but rows may be waiting for one that has died idle. So
 * while any of a shard's input is idle, it vouches for the watermarks that it hears from the
 * others, and no receiver goes past what it has vouched for.
 */
#pragma once

#include "runtime/distributed/link.h"

typedef enum { CARRIES_ROWS, CARRIES_PROGRESS, CARRIES_PARTIALS } FrameLoad;

/* How far one sender has come in one shuffle. */
typedef struct {
    int64_t watermark; /* WATERMARK_END once it has ended. */
    int64_t vouched;   /* WATERMARK_END while it has no need to. */
    bool idle;
} Progress;

#define PROGRESS_AT_START ((Progress){WATERMARK_NONE, WATERMARK_END, false})

static inline void progress_write(Buffer *out, Progress progress) {
    buffer_put_int(out, progress.watermark);
    buffer_put_int(out, progress.vouched);
    buffer_put_int(out, progress.idle);
}

static inline Progress progress_read(Reader *reader) {
    Progress progress;
    progress.watermark = reader_int(reader);
    progress.vouched = reader_int(reader);
    progress.idle = reader_int(reader);
    return progress;
}

typedef struct Outbox Outbox;
typedef struct Inbox Inbox;

/* outbox.c */

/* Takes the place of each shuffle's reader among the outputs of the operator before it. */
Outbox *outbox_open(Link *link, const Pipeline *pipeline);
void outbox_close(Outbox *outbox); /* Accepts NULL. */
void outbox_vouch(Outbox *outbox, size_t shuffle, int64_t watermark);
bool outbox_has_news(const Outbox *outbox);
/* Sends all that it holds, and tells every shard the progress of every shuffle. */
MUST_USE Status outbox_flush(Outbox *outbox, Error *err);

/* inbox.c */

/* Feeds each shuffle's reader. */
Inbox *inbox_open(Link *link, const Pipeline *pipeline);
void inbox_close(Inbox *inbox); /* Accepts NULL. */
/* Takes up what inbox_save wrote, which may be empty. */
MUST_USE Status inbox_restore(Inbox *inbox, Str saved, Error *err);
/* Sends the restored watermarks on, and starts to fetch. */
MUST_USE Status inbox_start(Inbox *inbox, Error *err);
void inbox_save(const Inbox *inbox, Buffer *out);
/* Takes what has arrived through to the sinks, for at most about `until_ms` on the steady clock. */
MUST_USE Status inbox_turn(Inbox *inbox, int64_t until_ms, bool *had_news, Error *err);
bool inbox_has_taken_rows(const Inbox *inbox);
bool inbox_has_ended(const Inbox *inbox);
bool inbox_has_idle_input(const Inbox *inbox);
/* The watermark of a shuffle, if idle senders are taken at their word. */
int64_t inbox_heard(const Inbox *inbox, size_t shuffle);
