#include "connector/filesystem/probe.h"

#include "connector/filesystem/listing.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

static void check_readable(void *context, ListedFile file) {
    Error *err = context;
    if (!err->status && access(file.path, R_OK) != 0)
        error_describe_errno(err, "cannot read %s", file.path);
}

static Status probe_source(const FileConfig *config, Error *err) {
    err->status = OK;
    TRY(listing_walk(config, check_readable, err, err));
    return err->status;
}

/* A sink makes the folders that are missing, so the nearest one that exists decides. */
static Status probe_sink(const FileConfig *config, Arena *arena, Error *err) {
    char *folder = arena_cstr(arena, str_of(config->absolute_path));
    while (access(folder, F_OK) != 0 && errno == ENOENT) folder = dirname(folder);
    if (access(arena_printf(arena, "%s/.", folder), W_OK | X_OK) == 0) return OK;
    return error_system(err, "cannot write into %s", folder);
}

Status file_probe(const void *any_config, const TableSpec *table, const ConnectorContext *context,
                  Error *err) {
    (void)context;
    const FileConfig *config = any_config;
    if (config->target != TARGET_FILES) return OK;
    Arena arena = {0};
    Status status = table->is_sink ? probe_sink(config, &arena, err) : probe_source(config, err);
    arena_free(&arena);
    err->span = properties_span(table->options, "path");
    return status;
}
