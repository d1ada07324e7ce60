/* restore.c: filling a store from the files of a snapshot.
 *
 * Files are read newest first. The newest says which pages are in use, and each of those comes from
 * the first file that holds it. A file's checksum is known only at its end, so nothing in it is
 * trusted before that.
 */
#include "base/hash.h"
#include "state/pages.h"
#include "state/store_internal.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

enum { READ_BYTES = 256 << 10, PAGE_AWAITED = PAGE_TAKEN };

typedef struct {
    StateStore *store;
    Arena *arena;
    FILE *stream;
    XXH3_state_t *checksum;
    bool is_newest;
    uint8_t mark; /* For the pages that come from this file. */
} FileReader;

static bool read_bytes(FileReader *reader, void *out, size_t size) {
    if (fread(out, 1, size, reader->stream) != size) return false;
    XXH3_64bits_update(reader->checksum, out, size);
    return true;
}

static bool bit_at(Str bits, size_t index) {
    return index / 8 < bits.size && (uint8_t)bits.data[index / 8] >> index % 8 & 1;
}

static bool read_state(FileReader *reader, Reader *directory) {
    const char *name = arena_cstr(reader->arena, reader_str(directory));
    State *state = store_state_named(reader->store, name);
    Str live = reader_str(directory);
    Str held = reader_str(directory);
    Heap *heap = state ? &state->heap : &(Heap){0}; /* It may have been dropped since. */
    for (size_t page = 0; reader->is_newest && page < heap->page_count; page++)
        if (bit_at(live, page)) heap->marks[page] = PAGE_AWAITED;

    char hidden[HEAP_PAGE];
    for (size_t page = 0; page < held.size * 8; page++) {
        if (!bit_at(held, page)) continue;
        char *out = hidden;
        if (page < heap->page_count && heap->marks[page] == PAGE_AWAITED) {
            out = (char *)heap_read(heap, page * HEAP_PAGE);
            heap->marks[page] = reader->mark;
            heap->used_pages++;
        }
        if (!read_bytes(reader, out, HEAP_PAGE)) return false;
    }
    return !directory->damaged;
}

static bool read_contents(FileReader *reader, const StateFile *file) {
    struct stat facts;
    if (fstat(fileno(reader->stream), &facts) != 0 || (uint64_t)facts.st_size != file->size)
        return false;
    uint64_t size;
    char *magic = arena_alloc(reader->arena, STATE_FILE_MAGIC.size);
    if (!read_bytes(reader, magic, STATE_FILE_MAGIC.size) ||
        !read_bytes(reader, &size, sizeof size) || size > file->size)
        return false;
    char *bytes = arena_alloc(reader->arena, size);
    if (!read_bytes(reader, bytes, size)) return false;
    for (Reader directory = {.rest = {bytes, size}}; directory.rest.size;)
        if (!read_state(reader, &directory)) return false;
    return XXH3_64bits_digest(reader->checksum) == file->checksum;
}

static Status read_file(FileReader reader, const char *folder, const StateFile *file, Error *err) {
    const char *path = arena_printf(reader.arena, "%s/%s", folder, file->name);
    reader.stream = fopen(path, "re");
    if (!reader.stream && errno == ENOENT)
        return error_set(err, ERR_DATA, NO_SPAN, "the state file %s is missing", path);
    if (!reader.stream) return error_system(err, "cannot open the state file %s", path);
    setvbuf(reader.stream, arena_alloc(reader.arena, READ_BYTES), _IOFBF, READ_BYTES);
    reader.checksum = XXH3_createState();
    XXH3_64bits_reset(reader.checksum);

    Status status = OK;
    if (!read_contents(&reader, file))
        status = ferror(reader.stream)
                     ? error_system(err, "cannot read the state file %s", path)
                     : error_set(err, ERR_DATA, NO_SPAN,
                                 "the state file %s is damaged: it is not as it was written", path);
    XXH3_freeState(reader.checksum);
    fclose(reader.stream);
    return status;
}

static Status restore(StateStore *store, Arena *arena, Str bytes, const char *folder,
                      SnapshotKind kind, Error *err) {
    Manifest manifest;
    TRY(manifest_read(arena, bytes, &manifest, err));
    for (size_t i = 0; i < manifest.states.count; i++) {
        const StoredState *stored = &manifest.states.items[i];
        Heap *heap = &store_add_state(store, stored->label)->heap;
        pages_extend(heap, stored->page_count);
        heap->entries = stored->entries;
    }
    bool builds_on_files = kind == SNAPSHOT_INCREMENTAL;
    for (size_t i = manifest.file_count; i-- > 0;) {
        FileReader reader = {.store = store,
                             .arena = arena,
                             .is_newest = i + 1 == manifest.file_count,
                             .mark = builds_on_files ? i : PAGE_CHANGED};
        TRY(read_file(reader, folder, &manifest.files[i], err));
    }
    for (size_t i = 0; i < manifest.states.count; i++)
        if (store->states.items[i]->heap.used_pages != manifest.states.items[i].used_pages)
            return error_set(err, ERR_DATA, NO_SPAN, "the state files in %s lack a part of %s",
                             folder, manifest.states.items[i].label.name);
    for (size_t i = 0; builds_on_files && i < manifest.file_count; i++)
        store_add_file(store, manifest.files[i]);
    return OK;
}

Status state_store_restore(StateStore *store, Str manifest, const char *folder, SnapshotKind kind,
                           Error *err) {
    assert(!store->states.count);
    Arena arena = {0};
    Status status = restore(store, &arena, manifest, folder, kind, err);
    arena_free(&arena);
    return status;
}
