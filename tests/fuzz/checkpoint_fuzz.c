/* Checkpoint files, manifests, state files, the summaries of distributed state, and the connectors'
 * positions. Each is given the checksum that it needs, so that its reader is reached. What lies in
 * a heap's pages is not read: see docs/state-format.md. */
#include "base/hash.h"
#include "connector/kafka/position.h"
#include "fuzz.h"
#include "runtime/checkpoint.h"
#include "state/manifest.h"
#include "state/page_log.h"

typedef enum { CHECKPOINT, POSITION, MANIFEST_AND_FILES, MANIFEST_AND_SUMMARY, SHAPES } Shape;

/* Larger heaps are as sound, and only take longer. */
enum { MOST_PAGES = 2048 };

#define PART_END STR("<end>")

static Str with_checksum(Arena *arena, Str bytes) {
    Buffer sealed = {0};
    buffer_add(&sealed, bytes);
    buffer_put_int(&sealed, (int64_t)hash_bytes(bytes));
    return keep_buffer(arena, &sealed);
}

static Str without_checksum(Str bytes) {
    return (Str){bytes.data, bytes.size - sizeof(uint64_t)};
}

static void describe_position(Str saved) {
    Buffer text = {0};
    for (const Connector *const *connector = connectors; *connector; connector++)
        if ((*connector)->describe_saved) (*connector)->describe_saved(&text, saved);
    buffer_free(&text);
}

static Str encoded(Arena *arena, const Checkpoint *checkpoint) {
    Buffer bytes = {0};
    checkpoint_encode(checkpoint, &bytes);
    return keep_buffer(arena, &bytes);
}

static void read_checkpoint(Arena *arena, Str body) {
    Checkpoint checkpoint, again;
    Error err = {0};
    Status status = checkpoint_decode(arena, with_checksum(arena, body), "c", &checkpoint, &err);
    expect_described(status, &err);
    if (status != OK) return;
    for (size_t i = 0; i < checkpoint.sources.count; i++)
        describe_position(checkpoint.sources.items[i].saved);
    ManifestSummary summary;
    expect_described(state_manifest_describe(arena, checkpoint.manifest, &summary, &err), &err);
    Str written = encoded(arena, &checkpoint);
    expect_ok(checkpoint_decode(arena, written, "c", &again, &err), &err);
    expect_same("written again", encoded(arena, &again), written);
}

static Str manifest_bytes(Arena *arena, const Manifest *manifest) {
    Buffer bytes = {0};
    manifest_write(&bytes, manifest);
    return keep_buffer(arena, &bytes);
}

/* A file in memory, of as many pages as the first byte says behind the rest. */
static StateFile make_file(Arena *arena, Str input) {
    size_t page_bytes = take_choice(&input, 16) * HEAP_PAGE;
    Str bytes = {memcpy(arena_zeroed(arena, input.size + page_bytes), input.data, input.size),
                 input.size + page_bytes};
    return (StateFile){memory_file(arena, bytes), bytes.size, hash_bytes(bytes)};
}

static Status restore_files(Arena *arena, StateStore *store, Manifest *manifest, Str files,
                            Error *err) {
    for (size_t i = 0; i < manifest->file_count; i++)
        manifest->files[i] = make_file(arena, take_until(&files, PART_END));
    return state_store_restore(store, manifest_bytes(arena, manifest), MEMORY_FOLDER,
                               SNAPSHOT_INCREMENTAL, err);
}

static Status get_page(void *context, PageKey key, char *bytes, Error *err) {
    (void)context, (void)err;
    memset(bytes, (int)key.page, page_key_size(key));
    return OK;
}

static Status restore_pages(Arena *arena, StateStore *store, const Manifest *manifest, Str rest,
                            Error *err) {
    Buffer summary = {0};
    buffer_put_str(&summary, manifest_bytes(arena, manifest));
    buffer_add(&summary, rest);
    PageLog log = {0};
    Status status = page_log_restore(&log, store, keep_buffer(arena, &summary),
                                     (PagePlace){.get = get_page}, err);
    page_log_free(&log);
    return status;
}

static void restore(Arena *arena, Shape shape, Str input) {
    Manifest manifest;
    Error err = {0};
    Str sealed = with_checksum(arena, take_until(&input, PART_END));
    Status status = manifest_read(arena, sealed, &manifest, &err);
    expect_described(status, &err);
    if (status != OK) return;
    for (size_t i = 0; i < manifest.states.count; i++)
        if (manifest.states.items[i].page_count > MOST_PAGES) return;
    StateStore *store = state_store_new();
    status = shape == MANIFEST_AND_FILES ? restore_files(arena, store, &manifest, input, &err)
                                         : restore_pages(arena, store, &manifest, input, &err);
    expect_described(status, &err);
    if (status == OK) {
        EXPECT(state_store_unclaimed(store, arena).count <= manifest.states.count);
        state_store_drop_unclaimed(store);
    }
    state_store_free(store);
}

static void run(Arena *arena, Str input) {
    Shape shape = (Shape)take_choice(&input, SHAPES);
    switch (shape) {
    case CHECKPOINT: read_checkpoint(arena, input); break;
    case POSITION: describe_position(input); break;
    default: restore(arena, shape, input);
    }
}

static void add_stored_seeds(Corpus *corpus) {
    Checkpoint stored;
    Error err;
    const char *path = SOURCE_FOLDER "/tests/stored/version-1/state/version-1/2.checkpoint";
    expect_ok(checkpoint_read(corpus->arena, path, &stored, &err), &err);
    for (size_t i = 0; i < stored.sources.count; i++)
        ADD_SEED(corpus, CHOICES(POSITION), stored.sources.items[i].saved);
    stored.manifest = manifest_bytes(corpus->arena, &(Manifest){0});
    stored.sinks.count = 1;
    ADD_SEED(corpus, CHOICES(CHECKPOINT), without_checksum(encoded(corpus->arena, &stored)));
}

/* Of a file in which the states a and b have three pages and one. */
static Str state_file_start(Arena *arena, Str pages_of_a, Str pages_of_b) {
    Buffer directory = {0}, file = {0};
    const Str parts[] = {STR("a"), STR("\7"), pages_of_a, STR("b"), STR("\1"), pages_of_b};
    for (size_t i = 0; i < COUNT_OF(parts); i++) buffer_put_str(&directory, parts[i]);
    buffer_add(&file, STATE_FILE_MAGIC);
    buffer_put_str(&file, keep_buffer(arena, &directory));
    return keep_buffer(arena, &file);
}

static void fill(Corpus *corpus) {
    Arena *arena = corpus->arena;
    add_stored_seeds(corpus);
    Buffer bytes = {0};
    Partition partitions[] = {partition_make("b", 1), partition_make("a", 0)};
    snapshot_write(&bytes, &(Snapshot){"cluster", {partitions, 2, 2}});
    ADD_SEED(corpus, CHOICES(POSITION), keep_buffer(arena, &bytes));

    StoredState states[] = {{{"a", "m", "l"}, 5, 3, 16}, {{"b", "", ""}, 0, 1, 16}};
    Manifest manifest = {{{.name = "old"}, {.name = "new"}}, 2, {states, 2, 2}};
    Str listed = without_checksum(manifest_bytes(arena, &manifest));
    ADD_SEED(corpus, CHOICES(MANIFEST_AND_FILES), listed, PART_END, CHOICES(4),
             state_file_start(arena, STR("\7"), STR("\1")), PART_END, CHOICES(1),
             state_file_start(arena, STR("\2"), STR("")));
    buffer_put_str(&bytes, STR("\7\0"));
    buffer_put_str(&bytes, STR("\1\0"));
    buffer_put_int(&bytes, 0);
    ADD_SEED(corpus, CHOICES(MANIFEST_AND_SUMMARY), listed, PART_END, keep_buffer(arena, &bytes));
    add_words(corpus, "<end> \xff\xff\xff\xff\xff\xff\xff\xff \xff\xff\xff\xff\xff\xff\xff\x7f");
}

const FuzzTarget fuzz_target = {run, fill, 20000};
