#include "runtime/job_folder.h"

#include "base/files.h"
#include "state/store.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define LOCK "lock"
#define MOVED "moved"

static const char *const endings[] = {
    [STAGE_PREPARED] = ".prepared",
    [STAGE_COMPLETE] = ".checkpoint",
    [STAGE_ENDED] = ".ended",
};

static const char *from_environment(Arena *arena, const char *variable, const char *below) {
    const char *value = getenv(variable);
    return value && *value ? arena_printf(arena, "%s%s", value, below) : NULL;
}

Status job_folder_root(Arena *arena, const char *configured, const char **out, Error *err) {
    *out = configured;
    if (!*out) *out = from_environment(arena, "WEIR_STATE_DIR", "");
    if (!*out) *out = from_environment(arena, "XDG_STATE_HOME", "/weir");
    if (!*out) *out = from_environment(arena, "HOME", "/.local/state/weir");
    if (*out) return OK;
    error_describe(err, ERR_IO, NO_SPAN, "there is no folder for checkpoints, as HOME is not set");
    error_hint(err, "set WEIR_STATE_DIR, or 'execution.checkpointing.dir' in the script");
    return ERR_IO;
}

static void close_lock(void *fd) {
    close(*(int *)fd);
}

/* The lock belongs to the open file, so it also tells two sessions of one process apart. */
static const struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

Status job_folder_lock(Arena *arena, const char *folder, Error *err) {
    TRY(folder_make(folder, FOLDER_FOR_STATE, err));
    const char *path = path_join(arena, folder, LOCK);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0) return error_system(err, "cannot open %s", path);
    arena_defer(arena, close_lock, arena_copy(arena, &fd, sizeof fd));
    if (fcntl(fd, F_OFD_SETLK, &whole_file) == 0) return OK;
    if (errno != EAGAIN && errno != EACCES) return error_system(err, "cannot lock %s", path);
    error_describe(err, ERR_IO, NO_SPAN,
                   "this job is already running: another process has locked %s", folder);
    error_hint(err, "stop that process first, or, if this is meant as a second job, name it with "
                    "SET 'pipeline.name' = '...'");
    return ERR_IO;
}

bool job_folder_is_locked(const char *folder) {
    Arena arena = {0};
    int fd = open(path_join(&arena, folder, LOCK), O_RDONLY | O_CLOEXEC);
    arena_free(&arena);
    if (fd < 0) return false;
    struct flock holder = whole_file;
    bool locked = fcntl(fd, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(fd);
    return locked;
}

static bool has_file(const char *folder, const char *name) {
    Arena arena = {0};
    bool found = access(path_join(&arena, folder, name), F_OK) == 0;
    arena_free(&arena);
    return found;
}

bool job_folder_has_lock(const char *folder) {
    return has_file(folder, LOCK);
}

static bool parse_name(const char *name, CheckpointFile *out) {
    char *ending = NULL;
    out->sequence = strtoll(name, &ending, 10);
    for (out->stage = 0; ending != name && out->stage < COUNT_OF(endings); out->stage++)
        if (strcmp(ending, endings[out->stage]) == 0) return true;
    return false;
}

static const char *file_name(Arena *arena, CheckpointFile file) {
    return arena_printf(arena, "%" PRId64 "%s", file.sequence, endings[file.stage]);
}

const char *job_folder_path(Arena *arena, const char *folder, CheckpointFile file) {
    return path_join(arena, folder, file_name(arena, file));
}

Status job_folder_list(Arena *arena, const char *folder, CheckpointFiles *out, Error *err) {
    StringList names;
    TRY(folder_list(arena, folder, &names, err));
    *out = (CheckpointFiles){0};
    for (size_t i = names.count; i-- > 0;) {
        CheckpointFile file;
        if (parse_name(names.items[i], &file)) LIST_PUSH(arena, out, file);
    }
    return OK;
}

Status job_folder_write(const char *folder, const Checkpoint *checkpoint, CheckpointStage stage,
                        CheckpointFile *out, Error *err) {
    Arena arena = {0};
    Buffer bytes = {0};
    CheckpointFiles files;
    Status status = job_folder_list(&arena, folder, &files, err);
    if (status == OK) {
        *out = (CheckpointFile){files.count ? files.items[0].sequence + 1 : 1, stage};
        checkpoint_encode(checkpoint, &bytes);
        status = file_write_durably(folder, file_name(&arena, *out), buffer_view(&bytes), err);
    }
    buffer_free(&bytes);
    arena_free(&arena);
    return status;
}

Status job_folder_advance(const char *folder, CheckpointFile *file, CheckpointStage stage,
                          Error *err) {
    Arena arena = {0};
    const char *from = job_folder_path(&arena, folder, *file);
    file->stage = stage;
    Status status = rename(from, job_folder_path(&arena, folder, *file)) == 0
                        ? OK
                        : error_system(err, "cannot rename %s", from);
    arena_free(&arena);
    return status;
}

static bool has_ending(const char *name, const char *ending) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ending) == 0;
}

static bool is_needed(const char *name, CheckpointFile kept, const ManifestSummary *manifest) {
    CheckpointFile file;
    if (parse_name(name, &file)) return file.sequence == kept.sequence;
    for (size_t i = 0; i < manifest->files.count; i++)
        if (strcmp(name, manifest->files.items[i]) == 0) return true;
    /* Only a checkpoint's draft is litter: another process may be writing a savepoint request. */
    if (has_ending(name, ".draft")) return !isdigit((unsigned char)name[0]);
    return !has_ending(name, ".state");
}

static Status keep_only(Arena *arena, const char *folder, CheckpointFile file, Error *err) {
    /* Read back from the disk: nothing is deleted on the word of a file that does not open. */
    Checkpoint checkpoint;
    TRY(checkpoint_read(arena, job_folder_path(arena, folder, file), &checkpoint, err));
    ManifestSummary manifest;
    TRY(state_manifest_describe(arena, checkpoint.manifest, &manifest, err));
    StringList names;
    TRY(folder_list(arena, folder, &names, err));
    for (size_t i = 0; i < names.count; i++) {
        if (is_needed(names.items[i], file, &manifest)) continue;
        const char *path = path_join(arena, folder, names.items[i]);
        if (unlink(path) != 0 && errno != ENOENT)
            return error_system(err, "cannot delete %s", path);
    }
    return OK;
}

Status job_folder_keep_only(const char *folder, CheckpointFile file, Error *err) {
    Arena arena = {0};
    Status status = keep_only(&arena, folder, file, err);
    arena_free(&arena);
    return status;
}

bool job_folder_has_moved(const char *folder) {
    return has_file(folder, MOVED);
}

Status job_folder_set_moved(const char *folder, bool moved, Error *err) {
    if (moved == job_folder_has_moved(folder)) return OK;
    if (moved) return file_write_durably(folder, MOVED, STR(""), err);
    Arena arena = {0};
    const char *path = path_join(&arena, folder, MOVED);
    Status status = unlink(path) == 0 ? OK : error_system(err, "cannot delete %s", path);
    arena_free(&arena);
    return status;
}

void run_id_make(char run_id[RUN_ID_SIZE]) {
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0) abort();
    snprintf(run_id, RUN_ID_SIZE, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
}

const char *job_folder_state_name(Arena *arena) {
    char unique[RUN_ID_SIZE];
    run_id_make(unique);
    return arena_printf(arena, "%s.state", unique);
}
