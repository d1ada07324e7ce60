#include "operator/join/slices.h"

/* The rows of a batch lie in few slices, so this spares most of them a search. */
enum { RECENT_BITS = 4 };

typedef struct {
    struct {
        int64_t time;
        Slice *slice;
    } places[1 << RECENT_BITS];
} Recent;

static const Slice EMPTY;

static ALWAYS_INLINE size_t place_of(int64_t time) {
    return (uint64_t)time * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS);
}

Slices slices_of(Matcher *matcher, size_t side, size_t head_size, Ref timeline) {
    return (Slices){row_form(matcher, side, head_size),
                    {.key = &matcher->key, .value_size = sizeof(Chain)},
                    timeline};
}

int64_t slices_first_time(const Slices *slices) {
    Ref first = timeline_first(slices->form.heap, slices_timeline(slices));
    return first ? timeline_time(slices->form.heap, first) : INT64_MAX;
}

static Slice *ensure_slice(const Slices *slices, int64_t time) {
    Heap *heap = slices->form.heap;
    Timeline *timeline = HEAP_EDIT(Timeline, heap, slices->timeline);
    return HEAP_EDIT(Slice, heap, timeline_ensure(heap, timeline, time, sizeof(Slice)));
}

/* Not to be written to. */
static Slice *find_slice(const Slices *slices, int64_t time) {
    Ref found = timeline_find(slices->form.heap, slices_timeline(slices), time);
    return (Slice *)(found ? heap_read(slices->form.heap, found) : &EMPTY);
}

static ALWAYS_INLINE Table **tables_at(Arena *scratch, const Slices *slices, const int64_t *times,
                                       size_t count, Slice *(*search)(const Slices *, int64_t)) {
    Table **tables = arena_alloc(scratch, count * sizeof *tables);
    Recent recent = {0};
    for (size_t i = 0; i < count; i++) {
        size_t place = place_of(times[i]);
        if (UNLIKELY(!recent.places[place].slice || recent.places[place].time != times[i])) {
            recent.places[place].time = times[i];
            recent.places[place].slice = search(slices, times[i]);
        }
        tables[i] = &recent.places[place].slice->chains;
    }
    return tables;
}

Ref *slices_add(Arena *scratch, const Slices *slices, const Arrivals *arrivals, Selection selected,
                const int64_t *times) {
    RowForm form = slices->form;
    Table **tables = tables_at(scratch, slices, times, selected.count, ensure_slice);
    const Str *keys = selection_gather(scratch, arrivals->keys, sizeof *keys, selected);
    TableEntries chains =
        table_upsert(scratch, form.heap, &slices->chains, tables, keys, selected.count);
    for (size_t i = 0; i < selected.count; i++)
        __builtin_prefetch(row_head(form, ((const Chain *)chains.values[i])->last));
    Ref *rows = arena_alloc(scratch, selected.count * sizeof *rows);
    for (size_t i = 0; i < selected.count; i++) {
        Slice *slice = (Slice *)((char *)tables[i] - offsetof(Slice, chains));
        Str columns = arrivals->rows[selected.rows[i]];
        rows[i] = log_append(form.heap, &slice->rows, form.head_size + columns.size);
        chain_append(form, (Chain *)chains.values[i], rows[i], columns);
        slice->row_count++;
    }
    form.heap->entries += selected.count;
    return rows;
}

Ref *slices_find(Arena *scratch, const Slices *slices, const Str *keys, const int64_t *times,
                 size_t count) {
    Table **tables = tables_at(scratch, slices, times, count, find_slice);
    size_t absent = 0;
    while (absent < count && tables[absent] == &EMPTY.chains) absent++;
    if (absent == count) return ARENA_ARRAY(scratch, Ref, count);
    return table_find_each(scratch, slices->form.heap, &slices->chains, tables, keys, count);
}

void slices_drop(const Slices *slices, Ref slice) {
    Heap *heap = slices->form.heap;
    Slice *dropped = HEAP_EDIT(Slice, heap, slice);
    table_clear(heap, &dropped->chains);
    log_clear(heap, &dropped->rows);
    heap->entries -= dropped->row_count;
    timeline_unlink(heap, HEAP_EDIT(Timeline, heap, slices->timeline), slice);
    heap_free(heap, slice, sizeof(Slice));
}

void slices_cut(const Slices *slices, const KeyCut *cut, ReleaseEntry *release) {
    RowForm form = slices->form;
    FOR_EACH_IN_TIMELINE (slice, form.heap, slices_timeline(slices))
        cut_table(cut, form.heap, &slices->chains, &HEAP_EDIT(Slice, form.heap, slice)->chains,
                  release, &form);
}
