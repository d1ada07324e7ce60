#include "runtime/checkpoint.h"

#include "base/files.h"
#include "base/hash.h"

#include <stdio.h>

#define MAGIC STR("weirckpt")

enum { FLAG_FINISHED = 1, FLAG_EXACTLY_ONCE = 2, FLAG_DECIDED = 4 };

static void put_tables(Buffer *out, const SavedTables *tables) {
    buffer_put_int(out, (int64_t)tables->count);
    for (size_t i = 0; i < tables->count; i++) {
        const SavedTable *table = &tables->items[i];
        buffer_put_str(out, str_of(table->name));
        buffer_put_str(out, str_of(table->connector));
        buffer_put_str(out, str_of(table->identity));
        buffer_put_str(out, table->saved);
        buffer_put_str(out, table->watermarks);
        buffer_put_int(out, table->ended);
    }
}

void checkpoint_encode(const Checkpoint *checkpoint, Buffer *out) {
    size_t start = out->size;
    buffer_add(out, MAGIC);
    buffer_put_int(out, CHECKPOINT_FORMAT_VERSION);
    buffer_put_str(out, str_of(checkpoint->barrier.run_id));
    buffer_put_int(out, checkpoint->barrier.number);
    buffer_put_int(out, checkpoint->time_ms);
    buffer_put_str(out, str_of(checkpoint->statement));
    buffer_put_int(out, checkpoint->statement_hash);
    buffer_put_str(out, str_of(checkpoint->savepoint));
    buffer_put_int(out, (checkpoint->finished ? FLAG_FINISHED : 0) |
                            (checkpoint->exactly_once ? FLAG_EXACTLY_ONCE : 0) |
                            (checkpoint->decided ? FLAG_DECIDED : 0));
    put_tables(out, &checkpoint->sources);
    put_tables(out, &checkpoint->sinks);
    buffer_put_str(out, checkpoint->manifest);
    buffer_put_int(out, (int64_t)hash_bytes(str_from(buffer_view(out), start)));
}

static const char *read_text(Arena *arena, Reader *reader) {
    return arena_cstr(arena, reader_str(reader));
}

static SavedTables read_tables(Arena *arena, Reader *reader) {
    SavedTables tables = {0};
    for (int64_t left = reader_int(reader); left > 0 && !reader->damaged; left--) {
        SavedTable table;
        table.name = read_text(arena, reader);
        table.connector = read_text(arena, reader);
        table.identity = read_text(arena, reader);
        table.saved = reader_str(reader);
        table.watermarks = reader_str(reader);
        table.ended = reader_int(reader);
        LIST_PUSH(arena, &tables, table);
    }
    return tables;
}

static void read_body(Arena *arena, Reader *reader, Checkpoint *out) {
    *out = (Checkpoint){0};
    snprintf(out->barrier.run_id, RUN_ID_SIZE, "%s", read_text(arena, reader));
    out->barrier.number = reader_int(reader);
    out->time_ms = reader_int(reader);
    out->statement = read_text(arena, reader);
    out->statement_hash = reader_int(reader);
    out->savepoint = read_text(arena, reader);
    int64_t flags = reader_int(reader);
    out->finished = flags & FLAG_FINISHED;
    out->exactly_once = flags & FLAG_EXACTLY_ONCE;
    out->decided = flags & FLAG_DECIDED;
    out->sources = read_tables(arena, reader);
    out->sinks = read_tables(arena, reader);
    out->manifest = reader_str(reader);
}

static Status damaged(const char *path, const char *how, Error *err) {
    return error_set(err, ERR_DATA, NO_SPAN, "the checkpoint %s is damaged: %s", path, how);
}

Status checkpoint_decode(Arena *arena, Str bytes, const char *path, Checkpoint *out, Error *err) {
    if (!str_starts_with(bytes, MAGIC) || bytes.size < MAGIC.size + 2 * sizeof(int64_t))
        return damaged(path, "it does not start as one", err);
    Str covered = {bytes.data, bytes.size - sizeof(int64_t)};
    /* Every version ends in this checksum, so that damage never passes for a newer format. */
    if (reader_int(&(Reader){.rest = str_from(bytes, covered.size)}) !=
        (int64_t)hash_bytes(covered))
        return damaged(path, "its checksum does not match", err);
    Reader reader = {.rest = str_from(covered, MAGIC.size)};
    int64_t version = reader_int(&reader);
    if (version > CHECKPOINT_FORMAT_VERSION) {
        error_describe(err, ERR_IO, NO_SPAN,
                       "the checkpoint %s has format version %lld, and this weir reads up to %d",
                       path, (long long)version, CHECKPOINT_FORMAT_VERSION);
        error_hint(err,
                   "run the job with the newer weir that wrote it, or start over with --fresh");
        return ERR_IO;
    }
    read_body(arena, &reader, out);
    return reader.damaged ? damaged(path, "it ends too soon", err) : OK;
}

Status checkpoint_read(Arena *arena, const char *path, Checkpoint *out, Error *err) {
    Str bytes;
    TRY(file_read(arena, path, &bytes, err));
    return checkpoint_decode(arena, bytes, path, out, err);
}
