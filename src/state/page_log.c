#include "state/page_log.h"

#include "base/hash.h"
#include "column/bitmap.h"
#include "state/budget.h"
#include "state/pages.h"
#include "state/store_internal.h"

enum {
    PAGE_LOGGED = 0, /* The mark of a page that the log holds as it is. */
    MOST_SINGLE_LINES = 3,
};

typedef struct {
    uint64_t hashes[PAGE_LINES]; /* Zeros if the log lacks the page. */
    uint16_t single_lines;       /* Those that have gone to the log alone since the restore. */
    bool mirrored;
} LoggedPage;

/* It outlives a state that is dropped, until the log has heard of that. */
struct LoggedState {
    const char *name;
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
    int place = name_map_get(&log->places, state->label.name);
    LoggedState *logged = place < 0 ? NULL : log->states.items[place];
    if (!logged) {
        logged = ARENA_NEW(&log->arena, LoggedState);
        *logged = (LoggedState){.name = arena_cstr(&log->arena, name), .id = hash_bytes(name)};
        name_map_put(&log->arena, &log->places, logged->name, (int)log->states.count);
        LIST_PUSH(&log->arena, &log->states, logged);
    }
    size_t had = logged->page_count, count = state->heap.page_count;
    if (count <= had) return logged;
    logged->pages = memory_resize(logged->pages, count * sizeof(LoggedPage));
    memset(logged->pages + had, 0, (count - had) * sizeof(LoggedPage));
    logged->page_count = count;
    return logged;
}

static char *touch_page(const Heap *heap, size_t page) {
    if (heap->spill) budget_pace(heap->budget, READ_PAGES);
    return (char *)heap_read(heap, page * HEAP_PAGE);
}

static PageKey key_of(const LoggedState *logged, size_t page, size_t line) {
    return (PageKey){logged->id, (uint32_t)page, (uint32_t)line};
}

/* Notes what a page holds now, and gives a bit for each line that is news. */
static uint64_t note_page(PageLog *log, LoggedState *logged, size_t page, const char *bytes) {
    LoggedPage *known = &logged->pages[page];
    uint64_t changed = 0;
    for (size_t line = 0; line < PAGE_LINES; line++) {
        uint64_t hash = bytes ? hash_bytes((Str){bytes + line * LINE_BYTES, LINE_BYTES}) | 1 : 0;
        if (hash == known->hashes[line]) continue;
        uint64_t place =
            XXH3_64bits_withSeed(&(uint64_t){page * PAGE_LINES + line}, sizeof place, logged->id) |
            1;
        log->checksum += (hash - known->hashes[line]) * place;
        known->hashes[line] = hash;
        changed |= UINT64_C(1) << line;
    }
    known->mirrored &= !changed;
    return changed;
}

static Status put_lines(const LoggedState *logged, size_t page, uint64_t lines, const char *bytes,
                        PagePlace to, Error *err) {
    FOR_EACH_BIT (line, &lines, PAGE_LINES)
        TRY(to.put(to.context, key_of(logged, page, line), bytes ? bytes + line * LINE_BYTES : NULL,
                   err));
    return OK;
}

static Status write_page(PageLog *log, LoggedState *logged, size_t page, const char *bytes,
                         PagePlace to, Error *err) {
    LoggedPage *known = &logged->pages[page];
    uint64_t changed = note_page(log, logged, page, bytes);
    if (__builtin_popcountll(changed) <= MOST_SINGLE_LINES) {
        known->single_lines |= changed;
        return put_lines(logged, page, changed, bytes, to, err);
    }
    if (!bytes) {
        TRY(put_lines(logged, page, known->single_lines, NULL, to, err));
        known->single_lines = 0;
    }
    return to.put(to.context, key_of(logged, page, WHOLE_PAGE), bytes, err);
}

static Status write_state(PageLog *log, LoggedState *logged, Heap *heap, PagePlace to, Error *err) {
    for (size_t page = 0; page < logged->page_count; page++) {
        unsigned mark = page < heap->page_count ? heap->marks[page] : PAGE_FREE;
        if (mark == PAGE_FREE) {
            if (logged->pages[page].hashes[0]) TRY(write_page(log, logged, page, NULL, to, err));
        } else if (mark != PAGE_LOGGED) {
            heap->marks[page] = PAGE_LOGGED;
            TRY(write_page(log, logged, page, touch_page(heap, page), to, err));
        }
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
        State *state = store_state_named(store, logged->name);
        TRY(write_state(log, logged, state ? &state->heap : &(Heap){0}, to, err));
    }
    write_summary(log, store, summary);
    return OK;
}

Status page_log_mirror(PageLog *log, const StateStore *store, PagePlace to, Error *err) {
    for (size_t i = 0; i < log->states.count; i++) {
        LoggedState *logged = log->states.items[i];
        const State *state = store_state_named(store, logged->name);
        for (size_t page = 0; state && page < logged->page_count; page++) {
            LoggedPage *known = &logged->pages[page];
            if (known->mirrored || !known->hashes[0]) continue;
            TRY(to.put(to.context, key_of(logged, page, WHOLE_PAGE), touch_page(&state->heap, page),
                       err));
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
        char *bytes = touch_page(heap, page);
        TRY(from.get(from.context, key_of(logged, page, WHOLE_PAGE), bytes, err));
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
