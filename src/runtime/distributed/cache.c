#include "runtime/distributed/cache.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* The offset is kept as if it were the first page of one more state. */
static const PageKey OFFSET_KEY = {.line = WHOLE_PAGE};

Status cache_open(Cache *cache, const char *job_folder, size_t shard, Error *err) {
    cache->folder = arena_printf(&cache->arena, "%s/%zu", job_folder, shard);
    return folder_make(cache->folder, FOLDER_PRIVATE, err);
}

static void close_files(Cache *cache) {
    while (cache->files.count) close(cache->files.items[--cache->files.count].fd);
}

void cache_close(Cache *cache) {
    close_files(cache);
    arena_free(&cache->arena);
}

static Status find_file(Cache *cache, uint64_t state, int *fd, Error *err) {
    for (size_t i = 0; i < cache->files.count; i++) {
        *fd = cache->files.items[i].fd;
        if (cache->files.items[i].state == state) return OK;
    }
    const char *path = arena_printf(&cache->arena, "%s/%016" PRIx64, cache->folder, state);
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*fd < 0) return error_system(err, "cannot open %s", path);
    LIST_PUSH(&cache->arena, &cache->files, {state, *fd});
    return OK;
}

static Status put_page(void *context, PageKey key, const char *bytes, Error *err) {
    Cache *cache = context;
    if (!bytes) return OK;
    int fd = -1;
    TRY(find_file(cache, key.state, &fd, err));
    errno = ENOSPC; /* What a short write means. */
    size_t size = page_key_size(key);
    if (pwrite(fd, bytes, size, (off_t)page_key_start(key)) == (ssize_t)size) return OK;
    return error_system(err, "cannot write to the cache of state in %s", cache->folder);
}

static Status get_page(void *context, PageKey key, char *bytes, Error *err) {
    Cache *cache = context;
    int fd = -1;
    TRY(find_file(cache, key.state, &fd, err));
    if (pread(fd, bytes, HEAP_PAGE, (off_t)page_key_start(key)) >= 0) return OK;
    return error_system(err, "cannot read the cache of state in %s", cache->folder);
}

PagePlace cache_pages(Cache *cache) {
    return (PagePlace){put_page, get_page, cache};
}

int64_t cache_offset(Cache *cache) {
    int64_t page[HEAP_PAGE / sizeof(int64_t)] = {0};
    Error unread;
    return get_page(cache, OFFSET_KEY, (char *)page, &unread) == OK ? MAX(page[0], 0) : 0;
}

Status cache_set_offset(Cache *cache, int64_t offset, Error *err) {
    const int64_t page[HEAP_PAGE / sizeof(int64_t)] = {offset};
    return put_page(cache, OFFSET_KEY, (const char *)page, err);
}

/* It holds files, or folders of them. */
static Status empty_folder(Arena *arena, const char *folder, Error *err) {
    StringList names;
    TRY(folder_list(arena, folder, &names, err));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i]);
        if (unlink(path) == 0 || errno == ENOENT) continue;
        if (errno != EISDIR) return error_system(err, "cannot delete %s", path);
        TRY(empty_folder(arena, path, err));
        rmdir(path);
    }
    return OK;
}

Status cache_empty(Cache *cache, Error *err) {
    close_files(cache);
    return empty_folder(&cache->arena, cache->folder, err);
}

Status cache_delete(const char *job_folder, Error *err) {
    Arena arena = {0};
    Status status = empty_folder(&arena, job_folder, err);
    rmdir(job_folder);
    arena_free(&arena);
    return status;
}
