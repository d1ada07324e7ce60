/* cache.h: a shard's pages on the local disk, which spare it from reading its whole log again.
 *
 * There is a sparse file per state, and a file with the offset from which the log brings them up to
 * date. Nothing is synced or locked, and nothing here is trusted: the log has a checksum of it all.
 */
#pragma once

#include "state/page_log.h"

typedef struct {
    uint64_t state;
    int fd;
} CacheFile;

typedef struct {
    Arena arena;
    const char *folder;
    LIST(CacheFile) files; /* Those that are open. */
} Cache;

/* Whether or not it fails, the caller closes the cache. */
MUST_USE Status cache_open(Cache *cache, const char *job_folder, size_t shard, Error *err);
void cache_close(Cache *cache); /* Accepts a zeroed one. */
PagePlace cache_pages(Cache *cache);

int64_t cache_offset(Cache *cache); /* Zero if it has none. */
MUST_USE Status cache_set_offset(Cache *cache, int64_t offset, Error *err);
MUST_USE Status cache_empty(Cache *cache, Error *err);
/* Of all a job's shards. */
MUST_USE Status cache_delete(const char *job_folder, Error *err);
