#include "state/page_log.h"

#include "base/hash.h"
#include "column/bitmap.h"
#include "state/pages.h"
#include "state/store_internal.h"

enum { PAGE_LOGGED = 0 }; /* The mark of a page that the log holds as it is. */

typedef struct {
    uint64_t hash; /* Zero if the log lacks the page. */
    bool mirrored;
} LoggedPage;

/* It outlives a state that is dropped, until the log has heard of that. */
struct LoggedState {
    Str name;
    uint64_t id;
    LoggedPage *pages;
    size_t page_count;
};

void page_log_free(PageLog *log) {
    for (size_t i = 0; i < log->states.count; i++) free(log->states.items[i]->pages);
    arena_free(&log->arena);
    *log = (PageLog){0};
}

static LoggedState *follow(PageLog *log, const State *state) {
    Str name = str_of(state->label.name);
    LoggedState *logged = NULL;
    for (size_t i = 0; i < log->states.count; i++)
        if (str_equal(log->states.items[i]->name, name)) logged = log->states.items[i];
    if (!logged) {
        logged = ARENA_NEW(&log->arena, LoggedState);
        *logged = (LoggedState){.name = arena_str(&log->arena, name), .id = hash_bytes(name)};
        LIST_PUSH(&log->arena, &log->states, logged);
    }
    size_t had = logged->page_count, count = state->heap.page_count;
    if (count <= had) return logged;
    logged->pages = memory_resize(logged->pages, count * sizeof(LoggedPage));
    memset(logged->pages + had, 0, (count - had) * sizeof(LoggedPage));
    logged->page_count = count;
    return logged;
}

/* Notes what a page holds now, and says whether that is news. */
static bool note_page(PageLog *log, LoggedState *logged, size_t page, const char *bytes) {
    uint64_t hash = bytes ? XXH3_64bits_withSeed(bytes, HEAP_PAGE, logged->id + page) | 1 : 0;
    LoggedPage *known = &logged->pages[page];
    if (hash == known->hash) return false;
    log->checksum += hash - known->hash;
    *known = (LoggedPage){.hash = hash};
    return true;
}

static Status write_state(PageLog *log, LoggedState *logged, Heap *heap, PagePlace to, Error *err) {
    for (size_t page = 0; page < logged->page_count; page++) {
        unsigned mark = page < heap->page_count ? heap->marks[page] : PAGE_FREE;
        if (mark == PAGE_LOGGED) continue;
        const char *bytes = mark == PAGE_FREE ? NULL : heap_read(heap, page * HEAP_PAGE);
        if (bytes) heap->marks[page] = PAGE_LOGGED;
        if (note_page(log, logged, page, bytes))
            TRY(to.put(to.context, (PageKey){logged->id, page}, bytes, err));
    }
    return OK;
}

static void write_summary(const PageLog *log, const StateStore *store, Buffer *out) {
    Arena arena = {0};
    Manifest manifest = {0};
    Buffer listed = {0};
    for (size_t i = 0; i < store->states.count; i++) {
        const State *state = store->states.items[i];
        const Heap *heap = &state->heap;
        LIST_PUSH(&arena, &manifest.states,
                  (StoredState){state->label, heap->entries, heap->used_pages, heap->page_count});
    }
    manifest_write(&listed, &manifest);
    buffer_put_str(out, buffer_view(&listed));
    for (size_t i = 0; i < store->states.count; i++) {
        const Heap *heap = &store->states.items[i]->heap;
        uint64_t *live = bitmap_make(&arena, heap->page_count, false);
        for (size_t page = 0; page < heap->page_count; page++)
            bitmap_put(live, page, heap->marks[page] != PAGE_FREE);
        buffer_put_str(out, (Str){(const char *)live, heap->page_count / 8});
    }
    buffer_put_int(out, (int64_t)log->checksum);
    buffer_free(&listed);
    arena_free(&arena);
}

Status page_log_write(PageLog *log, StateStore *store, PagePlace to, Buffer *summary, Error *err) {
    for (size_t i = 0; i < store->states.count; i++) follow(log, store->states.items[i]);
    for (size_t i = 0; i < log->states.count; i++) {
        LoggedState *logged = log->states.items[i];
        State *state = store_find_state(store, logged->name);
        TRY(write_state(log, logged, state ? &state->heap : &(Heap){0}, to, err));
    }
    write_summary(log, store, summary);
    return OK;
}

Status page_log_mirror(PageLog *log, const StateStore *store, PagePlace to, Error *err) {
    for (size_t i = 0; i < log->states.count; i++) {
        LoggedState *logged = log->states.items[i];
        const State *state = store_find_state(store, logged->name);
        for (size_t page = 0; state && page < logged->page_count; page++) {
            LoggedPage *known = &logged->pages[page];
            if (known->mirrored || !known->hash) continue;
            TRY(to.put(to.context, (PageKey){logged->id, page},
                       heap_read(&state->heap, page * HEAP_PAGE), err));
            known->mirrored = true;
        }
    }
    return OK;
}

static Status restore_state(PageLog *log, State *state, Str live, PagePlace from, Error *err) {
    Heap *heap = &state->heap;
    LoggedState *logged = follow(log, state);
    for (size_t page = 0; page < MIN(heap->page_count, live.size * 8); page++) {
        if (!((uint8_t)live.data[page / 8] >> page % 8 & 1)) continue;
        heap->marks[page] = PAGE_LOGGED;
        heap->used_pages++;
        char *bytes = (char *)heap_read(heap, page * HEAP_PAGE);
        TRY(from.get(from.context, (PageKey){logged->id, page}, bytes, err));
        note_page(log, logged, page, bytes);
        logged->pages[page].mirrored = true;
    }
    return OK;
}

Status page_log_restore(PageLog *log, StateStore *store, Str summary, PagePlace from, Error *err) {
    Reader reader = {.rest = summary};
    Manifest manifest;
    TRY(manifest_read(&log->arena, reader_str(&reader), &manifest, err));
    for (size_t i = 0; i < manifest.states.count; i++) {
        const StoredState *stored = &manifest.states.items[i];
        State *state = store_add_state(store, stored->label);
        pages_extend(&state->heap, stored->page_count);
        state->heap.entries = stored->entries;
        TRY(restore_state(log, state, reader_str(&reader), from, err));
    }
    if ((uint64_t)reader_int(&reader) == log->checksum && !reader.damaged) return OK;
    return error_set(err, ERR_DATA, NO_SPAN, "its pages are not as they were written");
}
