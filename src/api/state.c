/* state.c: listing and inspecting checkpoints and savepoints, and asking for a savepoint. */
#include "api/listing.h"
#include "base/files.h"
#include "runtime/savepoint.h"
#include "state/store.h"

#include <inttypes.h>
#include <sys/stat.h>

static bool holds_checkpoints(Arena *arena, const char *folder) {
    CheckpointFiles files;
    Error err;
    return job_folder_list(arena, folder, &files, &err) == OK && files.count;
}

static Status find_of_script(weir_session *session, Arena *arena, const weir_script *script,
                             StringList *out, Error *err) {
    SettledJobs jobs;
    TRY(session_settle(session, arena, script, &jobs, err));
    for (size_t i = 0; i < jobs.count; i++)
        if (jobs.items[i].folder && holds_checkpoints(arena, jobs.items[i].folder))
            LIST_PUSH(arena, out, jobs.items[i].folder);
    return OK;
}

/* The paths of the stored jobs and savepoints that the user means. */
static Status find_stored(weir_session *session, Arena *arena, weir_jobs jobs, StringList *out,
                          Error *err) {
    *out = (StringList){0};
    if (jobs.script) return find_of_script(session, arena, jobs.script, out, err);
    struct stat facts;
    const char *path = jobs.path;
    if (!path || stat(path, &facts) != 0) {
        const Settings *settings = planner_settings(session->planner);
        TRY(job_folder_root(arena, settings ? settings->checkpoint_dir : NULL, &path, err));
        if (jobs.path) path = path_join(arena, path, jobs.path);
    }
    if (jobs.path && stat(path, &facts) != 0) {
        error_describe(err, ERR_IO, NO_SPAN, "there is no job, folder or file named %s", jobs.path);
        error_hint(err, "`weir state` lists the jobs");
        return ERR_IO;
    }
    if (jobs.path && (!S_ISDIR(facts.st_mode) || holds_checkpoints(arena, path))) {
        LIST_PUSH(arena, out, path);
        return OK;
    }
    StringList names;
    TRY(folder_list(arena, path, &names, err));
    for (size_t i = 0; i < names.count; i++) {
        const char *folder = path_join(arena, path, names.items[i]);
        if (holds_checkpoints(arena, folder)) LIST_PUSH(arena, out, folder);
    }
    return OK;
}

static Status read_newest(Arena *arena, const char *path, Checkpoint *checkpoint,
                          ManifestSummary *manifest, Error *err) {
    const char *folder = NULL;
    Status status = savepoint_read(arena, path, checkpoint, &folder, err);
    /* A running job may have replaced the file between listing and reading. */
    if (status == ERR_IO) status = savepoint_read(arena, path, checkpoint, &folder, err);
    TRY(status);
    return state_manifest_describe(arena, checkpoint->manifest, manifest, err);
}

static const char *status_of(const char *path, const Checkpoint *checkpoint) {
    if (!job_folder_has_lock(path)) return "savepoint";
    if (job_folder_is_locked(path)) return "running";
    return checkpoint->finished ? "finished" : "stopped";
}

static void list_one(weir_session *session, Listing *listing, const char *path) {
    Arena *arena = listing->arena;
    Checkpoint checkpoint = {0};
    ManifestSummary manifest = {0};
    Error err;
    bool read = read_newest(arena, path, &checkpoint, &manifest, &err) == OK;
    if (!read) report_warning(&session->host.reporter, "%s", err.message);
    uint64_t bytes = 0;
    for (size_t i = 0; i < manifest.states.count; i++) bytes += manifest.states.items[i].bytes;
    listing_text(listing, basename(path));
    listing_text(listing, read ? status_of(path, &checkpoint) : "unreadable");
    listing_text(listing, read ? checkpoint.statement : NULL);
    listing_number(listing, read ? checkpoint.barrier.number : -1);
    listing_number(listing, read ? checkpoint.time_ms : -1);
    listing_number(listing, read ? (int64_t)bytes : -1);
    listing_text(listing, path);
}

static Status list(weir_session *session, Arena *arena, StringList paths, const char *unused,
                   Error *err) {
    (void)unused;
    static const Field fields[] = {
        {"job", &STRING_TYPE},           {"status", &STRING_TYPE},
        {"statement", &STRING_TYPE},     {"checkpoint", &BIGINT_TYPE},
        {"taken", &TIMESTAMP_LTZ3_TYPE}, {"state_bytes", &BIGINT_TYPE},
        {"path", &STRING_TYPE},
    };
    Listing listing = listing_new(arena, fields, COUNT_OF(fields));
    for (size_t i = 0; i < paths.count; i++) list_one(session, &listing, paths.items[i]);
    return listing_show(session, &listing, err);
}

static void add_part(Listing *listing, const char *path, const char *kind, const char *name,
                     const char *meaning, const char *holds) {
    const char *cells[] = {basename(path), kind, name, meaning, holds};
    for (size_t i = 0; i < COUNT_OF(cells); i++) listing_text(listing, cells[i]);
}

static void add_tables(Listing *listing, const char *path, const char *kind, SavedTables tables) {
    for (size_t i = 0; i < tables.count; i++) {
        const SavedTable *table = &tables.items[i];
        Buffer holds = {0};
        for (const Connector *const *connector = connectors; *connector; connector++)
            if (strcmp((*connector)->name, table->connector) == 0 && (*connector)->describe_saved &&
                strcmp(kind, "source") == 0)
                (*connector)->describe_saved(&holds, table->saved);
        if (!holds.size)
            buffer_printf(&holds, "%zu byte%s", table->saved.size, plural(table->saved.size));
        add_part(listing, path, kind, table->name, table->identity, buffer_cstr(&holds));
        buffer_free(&holds);
    }
}

static Status inspect(weir_session *session, Arena *arena, StringList paths, const char *unused,
                      Error *err) {
    (void)unused;
    static const Field fields[] = {
        {"job", &STRING_TYPE},     {"part", &STRING_TYPE},  {"name", &STRING_TYPE},
        {"meaning", &STRING_TYPE}, {"holds", &STRING_TYPE},
    };
    Listing listing = listing_new(arena, fields, COUNT_OF(fields));
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        Checkpoint checkpoint;
        ManifestSummary manifest;
        TRY(read_newest(arena, path, &checkpoint, &manifest, err));
        add_part(&listing, path, "checkpoint", savepoint_id(arena, &checkpoint),
                 checkpoint.statement, status_of(path, &checkpoint));
        add_tables(&listing, path, "source", checkpoint.sources);
        for (size_t k = 0; k < manifest.states.count; k++) {
            const StateSummary *state = &manifest.states.items[k];
            add_part(&listing, path, "state", state->name, state->meaning,
                     arena_printf(arena, "%" PRIu64 " %s in %" PRIu64 " bytes", state->entries,
                                  state->entries == 1 ? "entry" : "entries", state->bytes));
        }
        add_tables(&listing, path, "sink", checkpoint.sinks);
    }
    return listing_show(session, &listing, err);
}

static Status save(weir_session *session, Arena *arena, StringList paths, const char *target,
                   Error *err) {
    size_t saved = 0;
    for (size_t i = 0; i < paths.count; i++) {
        if (!job_folder_is_locked(paths.items[i])) continue;
        const char *written = NULL;
        TRY(savepoint_request(arena, paths.items[i], target, &session->host.stopping, &written,
                              err));
        TRY(session_show_text(session, "savepoint", str_of(written), err));
        saved++;
    }
    if (saved) return OK;
    error_describe(err, ERR_IO, NO_SPAN, "no such job is running and keeping checkpoints");
    error_hint(err, "`weir state` lists the jobs; the folder of a stopped one can be copied, and "
                    "used as a savepoint");
    return ERR_IO;
}

typedef Status Action(weir_session *session, Arena *arena, StringList paths, const char *target,
                      Error *err);

static weir_status act(weir_session *session, weir_jobs jobs, Action *action, const char *target) {
    if (!session_is_free(session)) return WEIR_ERROR_SQL;
    Arena arena = {0};
    StringList paths;
    Status status = find_stored(session, &arena, jobs, &paths, &session->error);
    if (status == OK) status = action(session, &arena, paths, target, &session->error);
    arena_free(&arena);
    return session_return(session, status);
}

weir_status weir_state_list(weir_session *session, weir_jobs jobs) {
    return act(session, jobs, list, NULL);
}

weir_status weir_state_inspect(weir_session *session, weir_jobs jobs) {
    return act(session, jobs, inspect, NULL);
}

weir_status weir_state_save(weir_session *session, weir_jobs jobs, const char *folder) {
    return act(session, jobs, save, folder);
}
