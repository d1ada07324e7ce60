/* A part file is open, then finished (it has rolled), then staged (a barrier has recorded it as
 * finished), and is published when that barrier commits. A barrier also records the length of each
 * open file. A restart cuts every recorded file to its length, publishes it, and begins new ones.
 */
#include "connector/sink.h"
#include "format/charset.h"

#include "base/clock.h"
#include "base/files.h"
#include "connector/filesystem/config.h"
#include "connector/filesystem/filesystem.h"
#include "connector/filesystem/part_file.h"
#include "connector/filesystem/partition.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    SNAPSHOT_VERSION = 1,
    WRITE_BYTES = 2 * PART_BLOCK_BYTES,
    MAX_BUFFERED_BYTES = 16 << 20, /* Over all partitions. */
    ID_SIZE = 64,
};

/* A folder that rows are going to. */
typedef struct {
    Str folder;
    PartFile *open; /* Or NULL. */
    uint32_t *rows; /* Those of the current batch. */
    size_t row_count;
} Bucket;

typedef LIST(Bucket *) BucketList;

typedef struct {
    Sink base;
    const FileConfig *config;
    const ConnectorContext *context;
    Encoder *encoder;
    Arena arena, scratch;
    size_t place_in_job;
    char owner[ID_SIZE];  /* Ends the names of hidden files. It stays the same across restarts. */
    char writer[ID_SIZE]; /* Starts the names of files. It is new each time, and sorts by time. */
    const char *adopted;  /* The owner whose checkpoint this run began from, or NULL. */
    uint64_t part_count;
    BucketList buckets;
    void *buckets_by_folder; /* A tsearch tree. */
    Buffer folder;
    LIST(PartFile *) finished;
    size_t staged_count; /* Of those, from the first. */
    size_t buffered_bytes;
} FileSink;

static bool is_durable(const FileSink *sink) {
    return sink->context->keeps_checkpoints;
}

static Status make_folder(const FileSink *sink, const char *path, Error *err) {
    return folder_make(path, is_durable(sink) ? FOLDER_DURABLE : 0, err);
}

static int by_folder(const void *a, const void *b) {
    return str_compare(((const Bucket *)a)->folder, ((const Bucket *)b)->folder);
}

static Bucket *bucket_of_row(FileSink *sink, const Batch *in, size_t row) {
    sink->folder.size = 0;
    buffer_add_cstr(&sink->folder, sink->config->absolute_path);
    partition_write(&sink->folder, sink->config, in, row);
    Str folder = buffer_view(&sink->folder);
    Bucket **node = tfind(&(Bucket){.folder = folder}, &sink->buckets_by_folder, by_folder);
    if (node) return *node;
    Bucket *bucket = memory_zeroed(1, sizeof *bucket + folder.size);
    bucket->folder = (Str){memcpy(bucket + 1, folder.data, folder.size), folder.size};
    if (!tsearch(bucket, &sink->buckets_by_folder, by_folder)) abort();
    LIST_PUSH(&sink->arena, &sink->buckets, bucket);
    return bucket;
}

static Status open_part(FileSink *sink, Bucket *bucket, Error *err) {
    char name[2 * ID_SIZE];
    snprintf(name, sizeof name, "part-%s-%08" PRIu64, sink->writer, sink->part_count++);
    bucket->open = part_new(bucket->folder, str_of(name), sink->owner);
    bucket->open->first_row_ms = clock_steady_ms();
    if (sink->encoder->begin_file)
        sink->encoder->begin_file(sink->encoder, &bucket->open->unwritten);
    sink->buffered_bytes += bucket->open->unwritten.capacity;
    return make_folder(sink, bucket->open->folder, err);
}

static Status finish_part(FileSink *sink, Bucket *bucket, Error *err) {
    PartFile *part = bucket->open;
    TRY(part_flush(part, false, err));
    buffer_free(&part->unwritten);
    bucket->open = NULL;
    LIST_PUSH(&sink->arena, &sink->finished, part);
    return OK;
}

/* Encodes rows into the bucket's file. Rows that would take it past its size go in by halves. */
static Status append_rows(FileSink *sink, Bucket *bucket, const Batch *in, Error *err) {
    if (!bucket->open) TRY(open_part(sink, bucket, err));
    PartFile *part = bucket->open;
    size_t before = part->unwritten.size;
    size_t capacity = part->unwritten.capacity;
    if (in->rows == sink->base.encoded_rows) {
        buffer_add(&part->unwritten, sink->base.encoded);
    } else {
        TRY(sink->encoder->write(sink->encoder, in, (Encoded){.bytes = &part->unwritten}, err));
    }
    sink->buffered_bytes += part->unwritten.capacity - capacity;
    part->last_row_ms = clock_steady_ms();
    if (part_size(part) <= sink->config->roll_bytes)
        return part->unwritten.size >= WRITE_BYTES ? part_flush_blocks(part, err) : OK;
    if (in->rows == 1) return finish_part(sink, bucket, err);
    part->unwritten.size = before;
    size_t ends[] = {0, in->rows / 2, in->rows};
    for (size_t i = 0; i < 2; i++) {
        Selection rows = selection_of_range(&sink->scratch, ends[i], ends[i + 1] - ends[i]);
        Batch half = batch_take(&sink->scratch, in, NULL, rows);
        TRY(append_rows(sink, bucket, &half, err));
    }
    return OK;
}

static bool same_partition(const FileSink *sink, const Batch *in, size_t a, size_t b) {
    const IndexList *keys = &sink->config->partition_keys;
    for (size_t k = 0; k < keys->count; k++) {
        const Column *key = &in->columns[keys->items[k]];
        /* 0.0 and -0.0 compare as equal, and are spelt differently. */
        if (type_is_floating(key->type) || column_compare(key, a, key, b)) return false;
    }
    return true;
}

/* Gives each bucket its rows of the batch, and returns the buckets that have some. */
static BucketList deal_rows(FileSink *sink, const Batch *in) {
    BucketList used = {0};
    Bucket **targets = arena_alloc(&sink->scratch, in->rows * sizeof *targets);
    for (size_t row = 0; row < in->rows; row++) {
        bool repeats = row && same_partition(sink, in, row - 1, row);
        targets[row] = repeats ? targets[row - 1] : bucket_of_row(sink, in, row);
        if (!targets[row]->row_count++) LIST_PUSH(&sink->scratch, &used, targets[row]);
    }
    for (size_t i = 0; i < used.count; i++) {
        Bucket *bucket = used.items[i];
        bucket->rows = arena_alloc(&sink->scratch, bucket->row_count * sizeof *bucket->rows);
        bucket->row_count = 0;
    }
    for (size_t row = 0; row < in->rows; row++)
        targets[row]->rows[targets[row]->row_count++] = (uint32_t)row;
    return used;
}

static Status write_partitions(FileSink *sink, const Batch *in, Error *err) {
    const IndexList *stored = &sink->config->stored_columns;
    Column *columns = arena_alloc(&sink->scratch, stored->count * sizeof *columns);
    for (size_t i = 0; i < stored->count; i++) columns[i] = in->columns[stored->items[i]];
    Batch all = {.rows = in->rows, .column_count = stored->count, .columns = columns};
    all.changes = in->changes;
    BucketList used = deal_rows(sink, in);
    for (size_t i = 0; i < used.count; i++) {
        Bucket *bucket = used.items[i];
        Selection rows = {bucket->rows, bucket->row_count};
        bucket->row_count = 0;
        Batch share = batch_take(&sink->scratch, &all, NULL, rows);
        Status status = append_rows(sink, bucket, &share, err);
        if (status != OK && err->has_row) err->row = rows.rows[err->row];
        TRY(status);
    }
    return OK;
}

static Status release_buffers(FileSink *sink, Error *err) {
    for (size_t i = 0; i < sink->buckets.count; i++) {
        PartFile *part = sink->buckets.items[i]->open;
        if (!part) continue;
        TRY(part_flush(part, false, err));
        buffer_free(&part->unwritten);
    }
    sink->buffered_bytes = 0;
    return OK;
}

static Status file_sink_write(Sink *base, const Batch *in, Error *err) {
    FileSink *sink = (FileSink *)base;
    if (!in->rows) return OK;
    base->holds_rows = is_durable(sink);
    arena_reset(&sink->scratch);
    TRY(sink->config->partition_keys.count
            ? write_partitions(sink, in, err)
            : append_rows(sink, bucket_of_row(sink, in, 0), in, err));
    return sink->buffered_bytes > MAX_BUFFERED_BYTES ? release_buffers(sink, err) : OK;
}

static void drop_unused_buckets(FileSink *sink) {
    size_t kept = 0;
    for (size_t i = 0; i < sink->buckets.count; i++) {
        Bucket *bucket = sink->buckets.items[i];
        if (bucket->open) {
            sink->buckets.items[kept++] = bucket;
        } else {
            tdelete(bucket, &sink->buckets_by_folder, by_folder);
            free(bucket);
        }
    }
    sink->buckets.count = kept;
}

static Status roll(FileSink *sink, bool all, Error *err) {
    int64_t now = clock_steady_ms();
    for (size_t i = 0; i < sink->buckets.count; i++) {
        const PartFile *part = sink->buckets.items[i]->open;
        if (part && (all || now - part->first_row_ms >= sink->config->roll_interval_ms ||
                     now - part->last_row_ms >= sink->config->roll_inactivity_ms))
            TRY(finish_part(sink, sink->buckets.items[i], err));
    }
    drop_unused_buckets(sink);
    return OK;
}

static Status file_sink_idle(Sink *base, Error *err) {
    return roll((FileSink *)base, false, err);
}

static Status record_part(FileSink *sink, PartFile *part, bool finished, Buffer *saved,
                          Error *err) {
    TRY(part_flush(part, is_durable(sink), err));
    part->in_checkpoint = is_durable(sink);
    buffer_put_str(saved, str_of(part->folder));
    buffer_put_str(saved, str_of(part->name));
    buffer_put_int(saved, part->written_bytes);
    buffer_put_int(saved, finished);
    return OK;
}

static Status file_sink_prepare(Sink *base, const Barrier *barrier, Buffer *saved, Error *err) {
    FileSink *sink = (FileSink *)base;
    TRY(roll(sink, barrier->last || barrier->savepoint, err));
    buffer_put_int(saved, SNAPSHOT_VERSION);
    buffer_put_str(saved, str_of(sink->owner));
    for (size_t i = 0; i < sink->finished.count; i++)
        TRY(record_part(sink, sink->finished.items[i], true, saved, err));
    for (size_t i = 0; i < sink->buckets.count; i++)
        TRY(record_part(sink, sink->buckets.items[i]->open, false, saved, err));
    sink->staged_count = sink->finished.count;
    return OK;
}

/* The next checkpoint forgets a published file, so its new name has to be on disk first. */
static Status settle_folder(const FileSink *sink, const char *folder, Error *err) {
    const FileConfig *config = sink->config;
    if (config->commit_policy && config->partition_keys.count)
        TRY(part_folder_mark(folder, config->success_file, err));
    return is_durable(sink) ? folder_sync(folder, err) : OK;
}

static Status file_sink_commit(Sink *base, const Barrier *barrier, Error *err) {
    (void)barrier;
    FileSink *sink = (FileSink *)base;
    PartFile **parts = sink->finished.items;
    size_t count = sink->staged_count;
    if (!count) return OK;
    for (size_t i = 0; i < count; i++) TRY(part_publish(parts[i], err));
    for (size_t i = 0; i < count; i++)
        if (!i || strcmp(parts[i]->folder, parts[i - 1]->folder) != 0)
            TRY(settle_folder(sink, parts[i]->folder, err));
    for (size_t i = 0; i < count; i++) part_free(parts[i]);
    sink->finished.count -= count;
    memmove(parts, parts + count, sink->finished.count * sizeof *parts);
    sink->staged_count = 0;
    base->holds_rows &= sink->buckets.count || sink->finished.count;
    return OK;
}

static Status recover_part(const FileSink *sink, const PartFile *part, int64_t size, bool finished,
                           bool is_own, Error *err) {
    PartRecovery recovery;
    TRY(part_recover(part, size, is_own ? NULL : sink->writer, &recovery, err));
    if (recovery == PART_PUBLISHED_LONGER)
        report_warning(sink->context->reporter,
                       "%s/%s was finished after this checkpoint: its later rows are written again",
                       part->folder, part->name);
    if (recovery != PART_GONE) return settle_folder(sink, part->folder, err);
    /* Whoever reads the folder may have taken a finished file away. */
    if (finished || sink->context->accept_state_loss) {
        report_note(sink->context->reporter, "%s/%s is no longer there, and is not written again",
                    part->folder, part->name);
        return OK;
    }
    error_describe(err, ERR_IO, NO_SPAN, "%s is gone, with rows from before the checkpoint",
                   part->hidden_path);
    error_hint(err, "put the file back; or go on without it with --accept-state-loss; or start "
                    "over with --fresh");
    return ERR_IO;
}

static Status recover_parts(FileSink *sink, Str saved, bool is_own, Error *err) {
    if (!saved.size) return OK;
    Reader reader = {.rest = saved};
    reader.damaged = reader_int(&reader) != SNAPSHOT_VERSION;
    const char *owner = arena_cstr(&sink->arena, reader_str(&reader));
    if (is_own) {
        snprintf(sink->owner, sizeof sink->owner, "%s", owner);
    } else {
        sink->adopted = owner;
    }
    while (reader.rest.size && !reader.damaged) {
        Str folder = reader_str(&reader);
        Str name = reader_str(&reader);
        int64_t size = reader_int(&reader);
        bool finished = reader_int(&reader);
        if (reader.damaged) break;
        PartFile *part = part_new(folder, name, owner);
        Status status = recover_part(sink, part, size, finished, is_own, err);
        part_free(part);
        TRY(status);
    }
    if (!reader.damaged) return OK;
    return error_set(err, ERR_IO, NO_SPAN, "the saved list of files in %s cannot be read",
                     sink->config->path);
}

typedef struct {
    char text[32];
} Amount;

static Amount amount(int64_t value, int64_t large, const char *large_unit, int64_t medium,
                     const char *medium_unit, const char *small_unit) {
    Amount result;
    int64_t size = value % large == 0 ? large : value % medium == 0 ? medium : 1;
    const char *unit = size == large ? large_unit : size == medium ? medium_unit : small_unit;
    snprintf(result.text, sizeof result.text, "%" PRId64 " %s", value / size, unit);
    return result;
}

static void say_when_files_appear(const FileSink *sink) {
    const FileConfig *config = sink->config;
    report_note(sink->context->reporter,
                "a file appears in %s at the first checkpoint after it is %s old "
                "('sink.rolling-policy.rollover-interval') or over %s "
                "('sink.rolling-policy.file-size'), and when the job stops",
                config->path, amount(config->roll_interval_ms, 60000, "min", 1000, "s", "ms").text,
                amount(config->roll_bytes, 1 << 20, "MB", 1 << 10, "KB", "bytes").text);
}

/* The hidden files that are left once those of the checkpoint are published. */
typedef struct {
    FileSink *sink;
    const char *run_id;
    size_t adopted_count, foreign_count;
    const char *first_foreign;
} Sweep;

static Status sweep_file(void *context, const char *path, const char *owner, Error *err) {
    Sweep *found = context;
    if (strcmp(owner, found->sink->owner) == 0)
        return unlink(path) == 0 ? OK : error_system(err, "cannot remove %s", path);
    if (found->sink->adopted && strcmp(owner, found->sink->adopted) == 0) {
        found->adopted_count++;
    } else if (!str_starts_with(str_of(owner), str_of(found->run_id)) && !found->foreign_count++) {
        found->first_foreign = arena_cstr(&found->sink->arena, str_of(path));
    }
    return OK;
}

/* Another run's files are left alone: whether this run writes their rows again depends on where
 * its sources start, and their owner may still be at work. */
static Status sweep(FileSink *sink, const Barrier *from, Error *err) {
    const FileConfig *config = sink->config;
    Sweep found = {.sink = sink, .run_id = from->run_id};
    TRY(part_visit_hidden(config->absolute_path, config->partition_keys.count, sweep_file, &found,
                          err));
    if (found.adopted_count)
        report_note(sink->context->reporter,
                    "this run has published or writes again the rows of the hidden files in %s "
                    "whose names end in %s; delete them, unless their own job is to go on",
                    config->path, sink->adopted);
    if (found.foreign_count && from->number == 0)
        report_warning(sink->context->reporter,
                       "%s holds %zu unfinished file%s of another run, such as %s; unless that run "
                       "goes on, no reader will see those rows: delete such a file if this run "
                       "writes them again, or else rename it without the dot and check its end",
                       config->path, found.foreign_count, plural(found.foreign_count),
                       found.first_foreign);
    return OK;
}

static Status file_sink_adopt(Sink *base, const Barrier *from, Str saved, Error *err) {
    (void)from;
    return recover_parts((FileSink *)base, saved, false, err);
}

static Status file_sink_start(Sink *base, const Barrier *from, Str saved, Error *err) {
    FileSink *sink = (FileSink *)base;
    const FileConfig *config = sink->config;
    snprintf(sink->owner, sizeof sink->owner, "%s-%zu", from->run_id, sink->place_in_job);
    TRY(make_folder(sink, config->absolute_path, err));
    TRY(recover_parts(sink, saved, true, err));
    if (!is_durable(sink)) return OK;
    say_when_files_appear(sink);
    return sweep(sink, from, err);
}

static void abandon(PartFile *part) {
    if (!part) return;
    if (!part->in_checkpoint) part_discard(part);
    part_free(part);
}

static void file_sink_close(Sink *base) {
    FileSink *sink = (FileSink *)base;
    for (size_t i = 0; i < sink->finished.count; i++) abandon(sink->finished.items[i]);
    for (size_t i = 0; i < sink->buckets.count; i++) abandon(sink->buckets.items[i]->open);
    tdestroy(sink->buckets_by_folder, free);
    sink->encoder->close(sink->encoder);
    buffer_free(&sink->folder);
    arena_free(&sink->scratch);
    arena_free(&sink->arena);
    free(sink);
}

Status file_sink_open(const void *any_config, const ConnectorContext *context, Sink **out,
                      Error *err) {
    const FileConfig *config = any_config;
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) < 0)
        return error_system(err, "cannot make up a name for the files in %s", config->path);
    FileSink *sink = NEW(FileSink);
    *sink = (FileSink){
        .base = {.connector = &filesystem_connector,
                 .adopt = file_sink_adopt,
                 .start = file_sink_start,
                 .write = file_sink_write,
                 .idle = file_sink_idle,
                 .prepare = file_sink_prepare,
                 .commit = file_sink_commit,
                 .close = file_sink_close},
        .config = config,
        .context = context,
        .encoder = config->format.format->open_encoder(&config->format),
        .place_in_job = context->sinks->count,
    };
    if (config->charset) sink->encoder = charset_encoder_open(sink->encoder, config->charset);
    if (!config->partition_keys.count && !config->format.format->record_unit && !config->charset)
        sink->base.line_format = &config->format;
    snprintf(sink->writer, sizeof sink->writer, "%013" PRId64 "-%016" PRIx64, clock_wall_ms(),
             random);
    *out = &sink->base;
    return OK;
}
