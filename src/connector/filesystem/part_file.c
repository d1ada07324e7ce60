#include "connector/filesystem/part_file.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#ifndef RWF_DONTCACHE
#define RWF_DONTCACHE 0x80 /* Since Linux 6.14. */
#endif

#define HIDDEN_ENDING ".inprogress."

static char *copy_of(Str text) {
    Buffer copy = {0};
    buffer_printf(&copy, "%.*s", STR_ARGS(text));
    return copy.data;
}

/* The caller frees it. */
static char *path_in(const char *folder, const char *name) {
    Buffer path = {0};
    buffer_printf(&path, "%s/%s", folder, name);
    return path.data;
}

PartFile *part_new(Str folder, Str name, const char *owner) {
    Buffer hidden = {0};
    buffer_printf(&hidden, "%.*s/.%.*s" HIDDEN_ENDING "%s", STR_ARGS(folder), STR_ARGS(name),
                  owner);
    PartFile *part = NEW(PartFile);
    *part =
        (PartFile){.folder = copy_of(folder), .name = copy_of(name), .hidden_path = hidden.data};
    return part;
}

void part_free(PartFile *part) {
    free(part->folder);
    free(part->name);
    free(part->hidden_path);
    buffer_free(&part->unwritten);
    free(part);
}

/* Closes the descriptor, if there is one, and reports the first failure, its own included. */
static Status close_checked(int fd, bool succeeded, const char *path, Error *err) {
    Status status = succeeded ? OK : error_system(err, "cannot write %s", path);
    if (fd >= 0 && close(fd) < 0 && succeeded) return error_system(err, "cannot write %s", path);
    return status;
}

/* `flags` are those of pwritev2, and are dropped where the system lacks them. */
static bool write_all(int fd, Str bytes, int64_t offset, int flags) {
    for (size_t done = 0; done < bytes.size;) {
        struct iovec rest = {(char *)bytes.data + done, bytes.size - done};
        ssize_t count = pwritev2(fd, &rest, 1, offset + (int64_t)done, flags);
        if (count < 0 && errno == EOPNOTSUPP && flags) {
            flags = 0;
        } else if (count < 0 && errno != EINTR) {
            return false;
        }
        done += MAX(count, 0);
    }
    return true;
}

/* Ext4 otherwise reserves space a page at a time, which takes a quarter of a write. Other systems
 * gain little, and Btrfs would stop compressing. The write reports any lack of space. */
static void reserve_space(int fd, int64_t offset, size_t size) {
    struct statfs system;
    if (size >= PART_BLOCK_BYTES && fstatfs(fd, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC)
        fallocate(fd, FALLOC_FL_KEEP_SIZE, offset, (off_t)size);
}

/* Writes the first `size` bytes of those that are buffered. */
static Status write_front(PartFile *part, size_t size, int flags, bool must_sync, Error *err) {
    Buffer *unwritten = &part->unwritten;
    int creation = part->exists ? 0 : O_CREAT | O_EXCL;
    int fd = open(part->hidden_path, O_WRONLY | O_CLOEXEC | creation, 0666);
    part->exists |= fd >= 0;
    if (fd >= 0) reserve_space(fd, part->written_bytes, size);
    bool succeeded = fd >= 0 &&
                     write_all(fd, (Str){unwritten->data, size}, part->written_bytes, flags) &&
                     (!must_sync || fdatasync(fd) == 0);
    TRY(close_checked(fd, succeeded, part->hidden_path, err));
    part->written_bytes += (int64_t)size;
    unwritten->size -= size;
    if (unwritten->size) memmove(unwritten->data, unwritten->data + size, unwritten->size);
    return OK;
}

Status part_flush_blocks(PartFile *part, Error *err) {
    size_t rest = (size_t)(part_size(part) % PART_BLOCK_BYTES);
    if (part->unwritten.size <= rest) return OK;
    return write_front(part, part->unwritten.size - rest, RWF_DONTCACHE, false, err);
}

Status part_flush(PartFile *part, bool durably, Error *err) {
    bool must_sync = durably && part->synced_bytes < part_size(part);
    if (!part->unwritten.size && !must_sync) return OK;
    TRY(write_front(part, part->unwritten.size, 0, must_sync, err));
    if (!must_sync) return OK;
    if (!part->synced_bytes) TRY(folder_sync(part->folder, err));
    part->synced_bytes = part->written_bytes;
    return OK;
}

Status part_publish(const PartFile *part, Error *err) {
    char *path = path_in(part->folder, part->name);
    Status status =
        rename(part->hidden_path, path) < 0 ? error_system(err, "cannot finish %s", path) : OK;
    free(path);
    return status;
}

void part_discard(const PartFile *part) {
    if (part->exists) unlink(part->hidden_path);
}

static PartRecovery find_published(const PartFile *part, int64_t size) {
    char *path = path_in(part->folder, part->name);
    struct stat status;
    bool found = stat(path, &status) == 0 && status.st_size >= size;
    free(path);
    return !found ? PART_GONE : status.st_size > size ? PART_PUBLISHED_LONGER : PART_RECOVERED;
}

static Status cut_and_publish(const PartFile *part, int fd, int64_t size, Error *err) {
    if (ftruncate(fd, size) < 0 || fdatasync(fd) < 0)
        return error_system(err, "cannot write %s", part->hidden_path);
    return part_publish(part, err);
}

static Status copy_front(int from, int64_t size, const char *path, Error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool succeeded = fd >= 0;
    for (off_t done = 0; succeeded && done < size;)
        succeeded = sendfile(fd, from, &done, (size_t)(size - done)) > 0;
    return close_checked(fd, succeeded && fdatasync(fd) == 0, path, err);
}

/* A link never replaces a file, such as the longer one that the owner may just have published. */
static Status link_copy(const PartFile *part, const PartFile *copy, int64_t size, Error *err) {
    char *path = path_in(part->folder, part->name);
    Status status = OK;
    if (link(copy->hidden_path, path) < 0 && errno != EEXIST) {
        status = error_system(err, "cannot finish %s", path);
    } else if (find_published(part, size) == PART_GONE) {
        status = error_set(err, ERR_IO, NO_SPAN,
                           "%s was published from an earlier checkpoint, with fewer rows", path);
        error_hint(err, "delete it and run the job again, which publishes all of its rows");
    }
    free(path);
    return status;
}

static Status publish_copy(const PartFile *part, int fd, int64_t size, const char *adopter,
                           Error *err) {
    PartFile *copy = part_new(str_of(part->folder), str_of(part->name), adopter);
    Status status = copy_front(fd, size, copy->hidden_path, err);
    if (status == OK) status = link_copy(part, copy, size, err);
    unlink(copy->hidden_path);
    part_free(copy);
    return status;
}

static Status check_length(const PartFile *part, int fd, int64_t size, Error *err) {
    struct stat status;
    if (fstat(fd, &status) < 0) return error_system(err, "cannot read %s", part->hidden_path);
    if (status.st_size >= size) return OK;
    error_describe(err, ERR_IO, NO_SPAN, "%s is shorter than at the checkpoint: rows are lost",
                   part->hidden_path);
    error_hint(err, "put the file back as it was, or start over with --fresh");
    return ERR_IO;
}

Status part_recover(const PartFile *part, int64_t size, const char *adopter, PartRecovery *out,
                    Error *err) {
    int fd = open(part->hidden_path, (adopter ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
    if (fd < 0) {
        if (errno != ENOENT) return error_system(err, "cannot open %s", part->hidden_path);
        *out = find_published(part, size);
        return OK;
    }
    *out = PART_RECOVERED;
    Status status = check_length(part, fd, size, err);
    if (status == OK)
        status = adopter ? publish_copy(part, fd, size, adopter, err)
                         : cut_and_publish(part, fd, size, err);
    close(fd);
    return status;
}

/* NULL unless it is the name of a hidden part file. */
static const char *owner_of(const char *name) {
    const char *ending = strstr(name, HIDDEN_ENDING);
    return name[0] == '.' && ending ? ending + strlen(HIDDEN_ENDING) : NULL;
}

Status part_visit_hidden(const char *folder, size_t depth, HiddenPartVisitor *visit, void *context,
                         Error *err) {
    char *roots[] = {(char *)folder, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree) return error_system(err, "cannot list %s", folder);
    Status status = OK;
    for (FTSENT *entry; status == OK && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D && (size_t)entry->fts_level > depth)
            fts_set(tree, entry, FTS_SKIP);
        const char *owner = owner_of(entry->fts_name);
        if (owner) status = visit(context, entry->fts_path, owner, err);
    }
    fts_close(tree);
    return status;
}

Status part_folder_mark(const char *path, const char *name, Error *err) {
    char *mark = path_in(path, name);
    int fd = open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    Status status = close_checked(fd, fd >= 0, mark, err);
    free(mark);
    return status;
}
