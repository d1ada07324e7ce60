#include "connector/source.h"

#include "base/clock.h"
#include "base/hash.h"
#include "connector/filesystem/config.h"
#include "connector/filesystem/file_reader.h"
#include "connector/filesystem/listing.h"
#include "connector/filesystem/partition.h"

#include <inttypes.h>
#include <search.h>

enum { SNAPSHOT_VERSION = 1, PIPE_POLL_MS = 10 };

/* A file that a listing or the checkpoint has shown. A checkpoint keeps only its two hashes. */
typedef struct {
    Split split;
    const char *absolute_path;
    uint64_t path_hash;
    uint64_t stamp; /* Of its size and modification time when it was opened. */
    bool is_read;
    int64_t size; /* When it was listed; EXTENT_UNKNOWN for a pipe. */
} KnownFile;

typedef struct {
    Source base;
    const FileConfig *config;
    const ConnectorContext *context;
    const Demand *demand;
    Arena arena, file_arena, batch_arena;
    void *files_by_hash; /* A tsearch tree. */
    LIST(KnownFile *) read_files;
    KnownFile *current;
    size_t next_split; /* Those before it are finished. */
    int64_t next_listing_ms;
    FileReader reader;
    size_t column_count;
    Column *constants; /* One row of each column that the current file's name or status gives. */
    Tally strays, changed;
    Reporter counting;
} FileSource;

static int64_t modified_ms(const struct stat *status) {
    return status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000;
}

static uint64_t stamp_of(const struct stat *status) {
    int64_t facts[] = {status->st_size, modified_ms(status)};
    return hash_bytes((Str){(char *)facts, sizeof facts});
}

static int by_path_hash(const void *a, const void *b) {
    uint64_t left = ((const KnownFile *)a)->path_hash;
    uint64_t right = ((const KnownFile *)b)->path_hash;
    return (left > right) - (left < right);
}

static KnownFile *find_file(FileSource *source, uint64_t path_hash) {
    KnownFile wanted = {.path_hash = path_hash};
    KnownFile **node = tfind(&wanted, &source->files_by_hash, by_path_hash);
    return node ? *node : NULL;
}

static KnownFile *add_file(FileSource *source, uint64_t path_hash) {
    KnownFile *file = ARENA_NEW(&source->arena, KnownFile);
    file->path_hash = path_hash;
    if (!tsearch(file, &source->files_by_hash, by_path_hash)) abort();
    return file;
}

static void mark_read(FileSource *source, KnownFile *file) {
    file->is_read = true;
    LIST_PUSH(&source->arena, &source->read_files, file);
}

static void notice_change(FileSource *source, KnownFile *file, ListedFile listed) {
    if (!file->is_read || file->stamp == stamp_of(listed.status)) return;
    file->stamp = stamp_of(listed.status);
    if (tally_add(&source->changed))
        report_warning(source->context->reporter,
                       "%s has changed since it was read, and is not read again; write each file "
                       "under a name that starts with '.', and rename it when it is complete",
                       listed.path);
}

static void found_file(void *context, ListedFile listed) {
    FileSource *source = context;
    uint64_t path_hash = hash_bytes(str_of(listed.absolute));
    KnownFile *file = find_file(source, path_hash);
    if (file) {
        notice_change(source, file, listed);
        return;
    }
    file = add_file(source, path_hash);
    const char *missing = partition_missing_key(source->config, listed.absolute);
    if (missing) {
        if (tally_add(&source->strays))
            report_warning(source->context->reporter,
                           "%s is not read: the table is partitioned, and no folder above the "
                           "file is named %s=VALUE",
                           listed.path, missing);
        return;
    }
    file->absolute_path = arena_cstr(&source->arena, str_of(listed.absolute));
    file->size = S_ISREG(listed.status->st_mode) ? listed.status->st_size : EXTENT_UNKNOWN;
    const char *unit = source->config->format.format->record_unit;
    file->split =
        (Split){.origin = {arena_cstr(&source->arena, str_of(listed.path)), unit ? unit : "line"},
                .index = source->base.splits.count};
    LIST_PUSH(&source->arena, &source->base.splits, &file->split);
}

static Status list_files(FileSource *source, Error *err) {
    TRY(listing_walk(source->config, found_file, source, err));
    source->next_listing_ms = clock_steady_ms() + source->config->monitor_interval_ms;
    return OK;
}

static Column metadata_column(FileSource *source, FileMetadata which) {
    const struct stat *status = input_status(source->reader.input);
    const char *path = source->current->absolute_path;
    Column column = column_flat(&source->file_arena, file_metadata[which].type, 1);
    switch (which) {
    case FILE_PATH: *COLUMN_VALUES(Str, &column) = str_of(path); break;
    case FILE_NAME: *COLUMN_VALUES(Str, &column) = str_of(basename(path)); break;
    case FILE_SIZE: *COLUMN_VALUES(int64_t, &column) = status->st_size; break;
    case FILE_MODIFICATION_TIME: *COLUMN_VALUES(int64_t, &column) = modified_ms(status); break;
    }
    return column;
}

static Status begin_file(FileSource *source, KnownFile *file, Str position, Error *err) {
    const FileConfig *config = source->config;
    TRY(file_reader_begin(&source->reader, &file->split.origin, position, err));
    source->current = file;
    file->stamp = stamp_of(input_status(source->reader.input));
    arena_reset(&source->file_arena);
    source->constants = ARENA_ARRAY(&source->file_arena, Column, source->column_count);
    for (size_t i = 0; i < config->metadata.count; i++)
        source->constants[config->row->field_count + i] =
            metadata_column(source, config->metadata.items[i]);
    return partition_read(&source->file_arena, config, file->absolute_path, source->constants, err);
}

static void end_file(FileSource *source) {
    source->current->split.finished = true;
    /* A pipe holds new rows the next time that it is opened. */
    if (S_ISREG(input_status(source->reader.input)->st_mode)) mark_read(source, source->current);
    source->current = NULL;
    file_reader_end(&source->reader);
}

static Batch make_batch(const Source *base, const Decoded *decoded, Arena *arena) {
    const FileSource *source = (const FileSource *)base;
    const IndexList *stored = &source->config->stored_columns;
    Column *columns = ARENA_ARRAY(arena, Column, source->column_count);
    for (size_t i = 0; decoded->rows && i < stored->count; i++)
        columns[stored->items[i]] = decoded->columns[i];
    for (size_t i = 0; i < source->column_count; i++) {
        const Column *constant = &source->constants[i];
        if (!column_is_absent(constant) && demand_needed(demand_field(source->demand, i)))
            columns[i] = column_repeat(arena, constant, 0, decoded->rows);
    }
    return (Batch){.rows = decoded->rows,
                   .column_count = source->column_count,
                   .columns = columns,
                   .changes = decoded->changes,
                   .origin = &source->current->split.origin,
                   .positions = decoded->positions,
                   .originals = decoded->originals};
}

static Status poll_current(FileSource *source, Polled *out, Error *err) {
    Split *split = &source->current->split;
    arena_reset(&source->batch_arena);
    DecodeStep step = {0};
    InputState state = INPUT_WAITING;
    Status status =
        split->paused ? OK
                      : file_reader_next(&source->reader, &source->batch_arena, &step, &state, err);
    split->caught_up = state == INPUT_WAITING && !split->paused;
    if (state == INPUT_WAITING) {
        out->wake_at_ms = clock_steady_ms() + PIPE_POLL_MS;
        return status;
    }
    out->split = split;
    out->batch = make_batch(&source->base, &step.decoded, &source->batch_arena);
    out->rejected = step.decoded.rejected;
    out->prepared = step.prepared;
    out->helped_ns = source->reader.ahead.helped_ns;
    source->reader.ahead.helped_ns = 0;
    if (status == OK && state == INPUT_ENDED) end_file(source);
    return status;
}

static KnownFile *next_unread(FileSource *source) {
    for (; source->next_split < source->base.splits.count; source->next_split++) {
        Split *split = source->base.splits.items[source->next_split];
        if (!split->finished) return (KnownFile *)split;
    }
    return NULL;
}

static Status file_source_poll(Source *base, Polled *out, Error *err) {
    FileSource *source = (FileSource *)base;
    if (source->current) return poll_current(source, out, err);
    bool monitors = source->config->monitor_interval_ms;
    if (monitors && clock_steady_ms() >= source->next_listing_ms) TRY(list_files(source, err));
    KnownFile *file = next_unread(source);
    if (!file) {
        out->ended = !monitors;
        out->wake_at_ms = monitors ? source->next_listing_ms : 0;
        return OK;
    }
    TRY(begin_file(source, file, (Str){0}, err));
    return poll_current(source, out, err);
}

static Extent file_source_measure(Source *base, const Split *split) {
    const FileSource *source = (FileSource *)base;
    const KnownFile *file = (const KnownFile *)split;
    Extent extent = {split->finished ? file->size : 0, file->size, file->size};
    if (file == source->current)
        extent.next = input_offset_on_disk(source->reader.input, source->reader.offset);
    return extent;
}

static void file_source_snapshot(Source *base, Buffer *out) {
    const FileSource *source = (FileSource *)base;
    buffer_put_int(out, SNAPSHOT_VERSION);
    buffer_put_int(out, (int64_t)source->read_files.count);
    for (size_t i = 0; i < source->read_files.count; i++) {
        buffer_put_int(out, (int64_t)source->read_files.items[i]->path_hash);
        buffer_put_int(out, (int64_t)source->read_files.items[i]->stamp);
    }
    buffer_put_str(out, str_of(source->current ? source->current->absolute_path : ""));
    if (source->current) file_reader_save(&source->reader, out);
}

static Status restore(FileSource *source, Str saved, Error *err) {
    Reader reader = {.rest = saved};
    bool known_version = reader_int(&reader) == SNAPSHOT_VERSION;
    for (int64_t left = reader_int(&reader); known_version && left > 0 && !reader.damaged; left--) {
        KnownFile *file = add_file(source, (uint64_t)reader_int(&reader));
        file->stamp = (uint64_t)reader_int(&reader);
        mark_read(source, file);
    }
    Str current = reader_str(&reader);
    if (!known_version || reader.damaged)
        return error_set(err, ERR_IO, NO_SPAN, "the saved position in %s cannot be read",
                         source->config->path);
    TRY(list_files(source, err));
    if (!reader.rest.size) return OK;
    KnownFile *file = find_file(source, hash_bytes(current));
    if (file && file->absolute_path) return begin_file(source, file, reader.rest, err);
    error_describe(err, ERR_IO, NO_SPAN, "cannot resume in %.*s: the table no longer has this file",
                   STR_ARGS(current));
    error_hint(err, "put the file back, or start over with --fresh");
    return ERR_IO;
}

void file_source_describe(Buffer *out, Str saved) {
    Reader reader = {.rest = saved};
    if (reader_int(&reader) != SNAPSHOT_VERSION) return;
    int64_t count = reader_int(&reader);
    for (int64_t i = 0; i / 2 < count && !reader.damaged; i++) reader_int(&reader);
    Str current = reader_str(&reader);
    buffer_printf(out, "%" PRId64 " file%s read\n", count, plural(count));
    if (reader.rest.size)
        buffer_printf(out, "%.*s: next is line %" PRId64 "\n", STR_ARGS(current),
                      file_position_line(reader.rest));
}

static void owned_by_arena(void *file) {
    (void)file;
}

static void file_source_close(Source *base) {
    FileSource *source = (FileSource *)base;
    file_reader_free(&source->reader);
    tdestroy(source->files_by_hash, owned_by_arena);
    arena_free(&source->batch_arena);
    arena_free(&source->file_arena);
    arena_free(&source->arena);
    free(source);
}

/* The demand on the format's row. */
static const Demand *stored_demand(FileSource *source) {
    const IndexList *stored = &source->config->stored_columns;
    Demand *row = ARENA_ARRAY(&source->arena, Demand, stored->count + 1);
    *row = (Demand){.needed = true, .fields = row + 1};
    for (size_t i = 0; i < stored->count; i++) {
        const Demand *column = demand_field(source->demand, stored->items[i]);
        row[i + 1] = column ? *column : (Demand){.needed = true};
    }
    return row;
}

Status file_source_open(const void *any_config, const ConnectorContext *context,
                        const Demand *demand, Str saved, Source **out, Error *err) {
    const FileConfig *config = any_config;
    FileSource *source = NEW(FileSource);
    *source = (FileSource){
        .base = {.unit = "bytes",
                 .measure = file_source_measure,
                 .poll = file_source_poll,
                 .snapshot = file_source_snapshot,
                 .close = file_source_close},
        .config = config,
        .context = context,
        .demand = demand,
        .column_count = config->row->field_count + config->metadata.count,
    };
    PieceSpec pieces = {&source->base, make_batch, context, &config->format,
                        .demand = stored_demand(source)};
    source->counting = reporter_counting(context->reporter, &source->base.counts);
    file_reader_open(&source->reader, pieces, &source->counting);
    source->reader.charset = config->charset;
    Status status = saved.size ? restore(source, saved, err) : list_files(source, err);
    if (status != OK) {
        file_source_close(&source->base);
        return status;
    }
    if (!saved.size && !source->base.splits.count && config->pattern)
        report_warning(context->reporter,
                       "no file under %s matches 'source.path.regex-pattern', which is held "
                       "against whole absolute paths",
                       config->absolute_path);
    *out = &source->base;
    return OK;
}
