/* store.c: the states of a job, and who has claimed them. */
#include "state/budget.h"
#include "state/pages.h"
#include "state/store_internal.h"

#include <inttypes.h>
#include <stdio.h>

StateStore *state_store_new(void) {
    return NEW(StateStore);
}

void state_store_free(StateStore *store) {
    if (!store) return;
    for (size_t i = 0; i < store->states.count; i++) heap_destroy(&store->states.items[i]->heap);
    budget_free(store->budget);
    store_keep_files(store, 0);
    arena_free(&store->arena);
    free(store);
}

void state_store_limit_memory(StateStore *store, const MemoryLimit *limit) {
    store->budget = budget_new(limit);
    store->limit_bytes = limit->bytes;
}

size_t state_store_limit_bytes(const StateStore *store) {
    return store->budget ? store->limit_bytes : SIZE_MAX;
}

Status state_store_keep_limit(StateStore *store, Error *err) {
    if (!store->budget || state_store_bytes(store) < HEAP_CHUNK) return OK;
    bool is_tight = budget_is_tight(store->budget, 0);
    for (size_t i = 0; is_tight && i < store->states.count; i++)
        budget_spill(&store->states.items[i]->heap);
    return budget_failure(store->budget, err);
}

void store_keep_files(StateStore *store, size_t count) {
    while (store->file_count > count) free((char *)store->files[--store->file_count].name);
}

void store_add_file(StateStore *store, StateFile file) {
    size_t size = strlen(file.name) + 1;
    file.name = memcpy(memory_alloc(size), file.name, size);
    store->files[store->file_count++] = file;
}

static StateLabel label_copy(Arena *arena, StateLabel label) {
    return (StateLabel){arena_cstr(arena, str_of(label.name)),
                        arena_cstr(arena, str_of(label.meaning)),
                        arena_cstr(arena, str_of(label.layout))};
}

State *store_add_state(StateStore *store, StateLabel label) {
    State *state = ARENA_NEW(&store->arena, State);
    state->label = label_copy(&store->arena, label);
    state->heap.budget = store->budget;
    name_map_put(&store->arena, &store->places, state->label.name, (int)store->states.count);
    LIST_PUSH(&store->arena, &store->states, state);
    return state;
}

State *store_state_named(const StateStore *store, const char *name) {
    int place = name_map_get(&store->places, name);
    return place < 0 ? NULL : store->states.items[place];
}

/* The end of `text`, from a few words before the first place where it differs from `other`. */
static const char *from_difference(Arena *arena, const char *text, const char *other) {
    enum { CONTEXT = 120 };
    size_t same = 0;
    while (text[same] && text[same] == other[same]) same++;
    const char *space = same > CONTEXT ? memchr(text + same - CONTEXT, ' ', CONTEXT) : NULL;
    return space ? arena_printf(arena, "...%s", space) : text;
}

void state_store_drop_misfits(StateStore *store, const Reporter *reporter) {
    store->drops_misfits = true;
    store->reporter = reporter;
}

static Status allow_loss(StateStore *store, StateLabel stored, StateLabel wanted, Error *err) {
    bool same_meaning = strcmp(stored.meaning, wanted.meaning) == 0;
    const char *has = same_meaning ? stored.layout : stored.meaning;
    const char *needs = same_meaning ? wanted.layout : wanted.meaning;
    const char *misfit = arena_printf(
        &store->arena,
        "the stored state of %s does not fit the query: it holds \"%.400s\", and the query needs "
        "\"%.400s\"",
        stored.name, from_difference(&store->arena, has, needs),
        from_difference(&store->arena, needs, has));
    if (store->drops_misfits) {
        report_warning(store->reporter, "%s; it is dropped", misfit);
        return OK;
    }
    error_describe(err, ERR_SQL, NO_SPAN, "%s", misfit);
    error_hint(err, "undo that change to the query, go on without this state with "
                    "--accept-state-loss, or start over with --fresh");
    return ERR_SQL;
}

Status state_claim(StateStore *store, StateLabel label, Heap **out, Error *err) {
    State *state = store_state_named(store, label.name);
    if (!state) {
        state = store_add_state(store, label);
        heap_init(&state->heap);
    }
    assert(!state->claimed);
    if (strcmp(state->label.meaning, label.meaning) != 0 ||
        strcmp(state->label.layout, label.layout) != 0) {
        if (state->heap.entries) TRY(allow_loss(store, state->label, label, err));
        state->label = label_copy(&store->arena, label);
        heap_destroy(&state->heap);
        heap_init(&state->heap);
    }
    state->claimed = true;
    state->heap.store = store;
    *out = &state->heap;
    return OK;
}

bool state_exists(const StateStore *store, const char *name) {
    return store_state_named(store, name);
}

const char *state_layout(const StateStore *store, const char *name) {
    const State *state = store_state_named(store, name);
    return state ? state->label.layout : NULL;
}

void state_copy(StateStore *store, const char *name, const char *name_of_copy) {
    const State *from = store_state_named(store, name);
    StateLabel label = {name_of_copy, from->label.meaning, from->label.layout};
    pages_copy(&store_add_state(store, label)->heap, &from->heap);
}

void state_rename(StateStore *store, const char *name, const char *new_name) {
    State *state = store_state_named(store, name);
    int place = name_map_put(&store->arena, &store->places, state->label.name, -1);
    state->label.name = arena_cstr(&store->arena, str_of(new_name));
    name_map_put(&store->arena, &store->places, state->label.name, place);
    /* The stored files hold its pages under the old name. */
    for (size_t page = 0; page < state->heap.page_count; page++)
        state->heap.marks[page] = MAX(state->heap.marks[page], PAGE_CHANGED);
}

void state_drop(StateStore *store, const char *name) {
    int place = name_map_get(&store->places, name);
    if (place < 0) return;
    State *dropped = store->states.items[place];
    State *last = store->states.items[--store->states.count];
    store->states.items[place] = last;
    name_map_put(&store->arena, &store->places, last->label.name, place);
    name_map_put(&store->arena, &store->places, dropped->label.name, -1);
    heap_destroy(&dropped->heap);
}

bool state_store_is_frozen(const StateStore *store) {
    return store->snapshot;
}

bool state_store_has_state(const StateStore *store) {
    for (size_t i = 0; i < store->states.count; i++)
        if (store->states.items[i]->heap.entries) return true;
    return false;
}

uint64_t state_store_written_bytes(const StateStore *store) {
    return store->written_bytes;
}

void heap_exhausted(const Heap *heap) {
    const State *largest = NULL;
    for (size_t i = 0; heap->store && i < heap->store->states.count; i++) {
        const State *state = heap->store->states.items[i];
        if (!largest || heap_bytes(&state->heap) > heap_bytes(&largest->heap)) largest = state;
    }
    char what[512] = "a job's state, which 'table.exec.state.ttl' can bound";
    size_t size = strlen(what);
    if (largest)
        snprintf(what + size, sizeof what - size,
                 "; the largest is that of %s, with %" PRIu64 " entries in %zu MB",
                 largest->label.name, largest->heap.entries, heap_bytes(&largest->heap) >> 20);
    memory_exhausted(what);
}

size_t state_store_bytes(const StateStore *store) {
    size_t bytes = 0;
    for (size_t i = 0; i < store->states.count; i++)
        bytes += heap_bytes(&store->states.items[i]->heap);
    return bytes;
}

StateSummaries state_store_unclaimed(const StateStore *store, Arena *arena) {
    StateSummaries list = {0};
    for (size_t i = 0; i < store->states.count; i++) {
        const State *state = store->states.items[i];
        if (state->claimed || !state->heap.entries) continue;
        StateLabel label = label_copy(arena, state->label);
        LIST_PUSH(arena, &list,
                  (StateSummary){label.name, label.meaning, state->heap.entries,
                                 heap_bytes(&state->heap)});
    }
    return list;
}

void state_store_drop_unclaimed(StateStore *store) {
    for (size_t i = store->states.count; i-- > 0;)
        if (!store->states.items[i]->claimed) state_drop(store, store->states.items[i]->label.name);
}
