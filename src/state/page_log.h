/* page_log.h: a store's state as single pages, for a log that keeps the newest record of each key.
 *
 * The log is someone else's. This remembers what it holds, and gives what has changed since. A
 * summary goes with each round of changes; it lists the states and their pages in use, with a
 * checksum over them all, so that pages from any source can be proved to be the right ones. A
 * store has either a page log or snapshots, since both keep their books in the pages' marks.
 */
#pragma once

#include "base/name_map.h"
#include "state/heap.h"
#include "state/store.h"

/* Scattered updates change little of each page, so a few changed lines go to the log alone. Its
 * reader applies records in their order, which is how a newer page hides them. */
enum { PAGE_LINES = 16, LINE_BYTES = HEAP_PAGE / PAGE_LINES, WHOLE_PAGE = PAGE_LINES };

typedef struct {
    uint64_t state; /* The hash of its name. */
    uint32_t page;
    uint32_t line; /* Or WHOLE_PAGE. */
} PageKey;

static inline size_t page_key_size(PageKey key) {
    return key.line == WHOLE_PAGE ? HEAP_PAGE : LINE_BYTES;
}

/* In its heap. */
static inline Ref page_key_start(PageKey key) {
    return (Ref)key.page * HEAP_PAGE + (Ref)(key.line % PAGE_LINES) * LINE_BYTES;
}

typedef struct {
    /* `bytes` is NULL for what is no longer in use. */
    Status (*put)(void *context, PageKey key, const char *bytes, Error *err);
    /* Of a whole page. One that it lacks may be left as anything. */
    Status (*get)(void *context, PageKey key, char *bytes, Error *err);
    void *context;
} PagePlace;

typedef struct LoggedState LoggedState;

/* A zeroed one stands for an empty log. */
typedef struct {
    Arena arena;
    LIST(LoggedState *) states;
    NameMap places; /* In `states`. */
    uint64_t checksum;
} PageLog;

void page_log_free(PageLog *log);

/* Puts all that differs from the log's, and appends the summary. If they do not all reach
 * the log, the store and `log` are of no further use. */
MUST_USE Status page_log_write(PageLog *log, StateStore *store, PagePlace to, Buffer *summary,
                               Error *err);
/* Brings a second place up to date. The store is as it was at the last page_log_write. */
MUST_USE Status page_log_mirror(PageLog *log, const StateStore *store, PagePlace to, Error *err);
/* Fills a new store and an empty `log`. `from` counts as the up-to-date mirror. ERR_DATA means that
 * the pages are not those of the summary. After a failure, free both. */
MUST_USE Status page_log_restore(PageLog *log, StateStore *store, Str summary, PagePlace from,
                                 Error *err);
