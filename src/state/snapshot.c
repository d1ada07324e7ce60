/* snapshot.c: taking, writing and releasing a snapshot.
 *
 * A stored snapshot is a short stack of files, in which a newer copy of a page hides older ones. A
 * new snapshot keeps the bottom of the stack, and writes one file with every page that those files
 * do not hold as it is now. Compaction is no separate step: it is keeping fewer files.
 */
#include "base/files.h"
#include "base/hash.h"
#include "column/bitmap.h"
#include "state/pages.h"
#include "state/store_internal.h"

#include <stdio.h>
#include <unistd.h>

enum { WRITE_BYTES = 256 << 10 };

struct StateSnapshot {
    StateStore *store;
    SnapshotKind kind;
    Arena arena;
    Manifest manifest;
    Heap **heaps; /* These two run alongside the manifest's states. */
    HeapImage **images;
    size_t kept_files;
    bool needs_file, written;
};

/* How many pages bear each mark. */
typedef struct {
    size_t pages[UINT8_MAX + 1];
} Census;

static Census take_census(const StateStore *store) {
    Census census = {{0}};
    for (size_t i = 0; i < store->states.count; i++) {
        const Heap *heap = &store->states.items[i]->heap;
        for (size_t page = 0; page < heap->page_count; page++) census.pages[heap->marks[page]]++;
    }
    return census;
}

static size_t files_to_keep(const StateStore *store) {
    Census census = take_census(store);
    size_t to_write = census.pages[PAGE_CHANGED] + census.pages[PAGE_WRITABLE];
    size_t keep = store->file_count;
    /* A file goes once it is cheap to take over what is left of it. From a full stack go the files
     * of about one size, so that no page is rewritten often. */
    bool full = to_write && keep == MAX_STATE_FILES;
    if (full) to_write += census.pages[--keep];
    while (keep && to_write && census.pages[keep - 1] <= (full ? to_write * 2 : to_write / 4))
        to_write += census.pages[--keep];

    size_t disk_bytes = to_write * HEAP_PAGE;
    for (size_t i = 0; i < keep; i++) disk_bytes += store->files[i].size;
    return disk_bytes > 2 * state_store_bytes(store) ? 0 : keep;
}

static void freeze_state(StateSnapshot *snapshot, size_t index) {
    State *state = snapshot->store->states.items[index];
    Heap *heap = &state->heap;
    LIST_PUSH(&snapshot->arena, &snapshot->manifest.states,
              (StoredState){state->label, heap->entries, heap->used_pages, heap->page_count});
    image_take(heap, snapshot->kept_files);
    snapshot->heaps[index] = heap;
    snapshot->images[index] = heap->image;
    snapshot->needs_file |= bitmap_any(heap->image->held, heap->page_count);
    if (snapshot->kind == SNAPSHOT_INCREMENTAL)
        FOR_EACH_BIT (page, heap->image->held, heap->page_count) heap->marks[page] = PAGE_TAKEN;
}

StateSnapshot *state_snapshot_take(StateStore *store, SnapshotKind kind) {
    assert(!store->snapshot);
    StateSnapshot *snapshot = store->snapshot = NEW(StateSnapshot);
    snapshot->store = store;
    snapshot->kind = kind;
    snapshot->kept_files = kind == SNAPSHOT_INCREMENTAL ? files_to_keep(store) : 0;
    snapshot->manifest.file_count = snapshot->kept_files;
    memcpy(snapshot->manifest.files, store->files, snapshot->kept_files * sizeof(StateFile));
    snapshot->heaps = ARENA_ARRAY(&snapshot->arena, Heap *, store->states.count);
    snapshot->images = ARENA_ARRAY(&snapshot->arena, HeapImage *, store->states.count);
    for (size_t i = 0; i < store->states.count; i++) freeze_state(snapshot, i);
    return snapshot;
}

typedef struct {
    FILE *stream;
    Buffer pending;
    uint64_t size;
    XXH3_state_t *checksum;
} FileWriter;

static bool writer_flush(FileWriter *writer) {
    Str bytes = buffer_view(&writer->pending);
    XXH3_64bits_update(writer->checksum, bytes.data, bytes.size);
    writer->size += bytes.size;
    writer->pending.size = 0;
    return fwrite(bytes.data, 1, bytes.size, writer->stream) == bytes.size;
}

static void write_directory(const StateSnapshot *snapshot, Buffer *out) {
    Buffer directory = {0};
    for (size_t i = 0; i < snapshot->manifest.states.count; i++) {
        const HeapImage *image = snapshot->images[i];
        buffer_put_str(&directory, str_of(snapshot->manifest.states.items[i].label.name));
        buffer_put_str(&directory, (Str){(const char *)image->live, image->page_count / 8});
        buffer_put_str(&directory, (Str){(const char *)image->held, image->page_count / 8});
    }
    buffer_add(out, STATE_FILE_MAGIC);
    buffer_put_str(out, buffer_view(&directory));
    buffer_free(&directory);
}

static bool write_contents(const StateSnapshot *snapshot, FileWriter *writer) {
    write_directory(snapshot, &writer->pending);
    for (size_t i = 0; i < snapshot->manifest.states.count; i++) {
        HeapImage *image = snapshot->images[i];
        FOR_EACH_BIT (page, image->held, image->page_count) {
            image_read(image, page, buffer_reserve(&writer->pending, HEAP_PAGE));
            writer->pending.size += HEAP_PAGE;
            if (writer->pending.size >= WRITE_BYTES && !writer_flush(writer)) return false;
        }
    }
    return writer_flush(writer) && fflush(writer->stream) == 0 &&
           fsync(fileno(writer->stream)) == 0;
}

static Status write_file(StateSnapshot *snapshot, const char *folder, const char *name,
                         Error *err) {
    const char *path = arena_printf(&snapshot->arena, "%s/%s", folder, name);
    FileWriter writer = {.stream = fopen(path, "wxe")};
    if (!writer.stream) return error_system(err, "cannot create the state file %s", path);
    writer.checksum = XXH3_createState();
    XXH3_64bits_reset(writer.checksum);

    Status status = OK;
    if (write_contents(snapshot, &writer) && folder_sync(folder, err) == OK) {
        snapshot->manifest.files[snapshot->manifest.file_count++] =
            (StateFile){arena_cstr(&snapshot->arena, str_of(name)), writer.size,
                        XXH3_64bits_digest(writer.checksum)};
    } else {
        status = error_system(err, "cannot write the state file %s", path);
        unlink(path);
    }
    fclose(writer.stream);
    XXH3_freeState(writer.checksum);
    buffer_free(&writer.pending);
    return status;
}

Status state_snapshot_write(StateSnapshot *snapshot, const char *folder, const char *name,
                            Buffer *manifest, Error *err) {
    if (snapshot->needs_file) TRY(write_file(snapshot, folder, name, err));
    manifest_write(manifest, &snapshot->manifest);
    snapshot->written = true;
    return OK;
}

void state_snapshot_release(StateSnapshot *snapshot, bool stored) {
    assert(snapshot->written || !stored);
    StateStore *store = snapshot->store;
    uint8_t mark = PAGE_CHANGED;
    if (stored && snapshot->kind == SNAPSHOT_INCREMENTAL) {
        mark = (uint8_t)snapshot->kept_files;
        store_keep_files(store, snapshot->kept_files);
        if (snapshot->needs_file) store_add_file(store, snapshot->manifest.files[mark]);
        store->written_bytes = snapshot->needs_file ? snapshot->manifest.files[mark].size : 0;
    }
    for (size_t i = 0; i < snapshot->manifest.states.count; i++) {
        Heap *heap = snapshot->heaps[i];
        for (size_t page = 0; page < heap->page_count; page++)
            if (heap->marks[page] == PAGE_TAKEN) heap->marks[page] = mark;
        image_release(heap);
    }
    store->snapshot = NULL;
    arena_free(&snapshot->arena);
    free(snapshot);
}
