/* page_log.h: a store's state as single pages, for a log that keeps the newest record of each key.
 *
 * The log is someone else's. This remembers what it holds, and gives what has changed since. A
 * summary goes with each round of changes; it lists the states and their pages in use, with a
 * checksum over them all, so that pages from any source can be proved to be the right ones. A
 * store has either a page log or snapshots, since both keep their books in the pages' marks.
 */
#pragma once

#include "state/heap.h"
#include "state/store.h"

typedef struct {
    uint64_t state; /* The hash of its name. */
    uint64_t page;
} PageKey;

typedef struct {
    /* `bytes` is HEAP_PAGE of them, or NULL for a page that is no longer in use. */
    Status (*put)(void *context, PageKey key, const char *bytes, Error *err);
    /* A page that it lacks may be left as anything. */
    Status (*get)(void *context, PageKey key, char *bytes, Error *err);
    void *context;
} PagePlace;

typedef struct LoggedState LoggedState;

/* A zeroed one stands for an empty log. */
typedef struct {
    Arena arena;
    LIST(LoggedState *) states;
    uint64_t checksum;
} PageLog;

void page_log_free(PageLog *log);

/* Puts every page that differs from the log's, and appends the summary. If they do not all reach
 * the log, the store and `log` are of no further use. */
MUST_USE Status page_log_write(PageLog *log, StateStore *store, PagePlace to, Buffer *summary,
                               Error *err);
/* Brings a second place up to date. The store is as it was at the last page_log_write. */
MUST_USE Status page_log_mirror(PageLog *log, const StateStore *store, PagePlace to, Error *err);
/* Fills a new store and an empty `log`. `from` counts as the up-to-date mirror. ERR_DATA means that
 * the pages are not those of the summary. After a failure, free both. */
MUST_USE Status page_log_restore(PageLog *log, StateStore *store, Str summary, PagePlace from,
                                 Error *err);
