#include "state/time_queue.h"

/* A watermark takes a few records from each of many runs, too few for the processor to foresee. */
enum { FETCHED_BYTES = 8 * CACHE_LINE };

/* A block that goes on with records, in order of time. */
typedef struct {
    Timer timer;
    uint64_t serial;
    uint64_t first, end; /* The offsets between which records still wait. */
} Run;

static uint64_t time_word(int64_t time) {
    return (uint64_t)time ^ (uint64_t)INT64_MIN;
}

static const Record *record_at(const Run *run, size_t offset) {
    return (const Record *)((const char *)run + offset);
}

static Run *run_new(Heap *heap, uint64_t serial, size_t record_bytes, Ref *ref) {
    size_t size = sizeof(Run) + record_bytes;
    *ref = heap_alloc(heap, size);
    Run *run = heap_edit(heap, *ref, size);
    *run = (Run){.serial = serial, .first = sizeof(Run), .end = size};
    return run;
}

static void run_wait(Heap *heap, TimeQueue *queue, Ref ref) {
    const Run *run = heap_read(heap, ref);
    timers_set(heap, &queue->runs, queued_time(record_at(run, run->first)), ref);
}

static RecordParts parts_of(const SortItem *item, const SortKey *ties, const Str *rows) {
    return (RecordParts){
        {&item->word, 1}, ties ? ties[item->index] : (SortKey){0}, rows[item->index]};
}

void time_queue_add(Arena *scratch, Heap *heap, TimeQueue *queue, const int64_t *times,
                    const SortKey *ties, const Str *rows, size_t count) {
    if (!count) return;
    SortItem *items = arena_alloc(scratch, count * sizeof *items);
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = (SortItem){time_word(times[i]), {.index = i}};
        bytes += record_size_of(parts_of(&items[i], ties, rows));
    }
    sort_by_word(scratch, (SortItems){items, count, count});
    Ref ref;
    char *at = (char *)(run_new(heap, queue->next_serial++, bytes, &ref) + 1);
    for (size_t i = 0; i < count; i++) {
        RecordParts parts = parts_of(&items[i], ties, rows);
        record_write((Record *)at, parts);
        at += record_size_of(parts);
    }
    heap->entries += count;
    run_wait(heap, queue, ref);
}

DueRows time_queue_take(Arena *arena, Heap *heap, TimeQueue *queue, int64_t time) {
    DueRows due = {0};
    while (queue->runs.times.root && timers_next_time(heap, &queue->runs) <= time) {
        for (Ref ref = timers_take_next(heap, &queue->runs); ref;) {
            const Run *run = heap_read(heap, ref);
            LIST_PUSH(arena, &due.runs, (SortItem){run->serial, {.index = ref}});
            for (size_t at = 0; at < FETCHED_BYTES; at += CACHE_LINE)
                __builtin_prefetch(record_at(run, run->first + at));
            ref = run->timer.next;
        }
    }
    if (!due.runs.count) return due;
    sort_by_word(arena, due.runs);
    bool has_ties = false;
    for (size_t i = 0; i < due.runs.count; i++) {
        Run *run = HEAP_EDIT(Run, heap, due.runs.items[i].index);
        size_t at = run->first;
        has_ties = record_at(run, at)->key_words > 1;
        for (; at < run->end && queued_time(record_at(run, at)) <= time;
             at += record_size(record_at(run, at)))
            LIST_PUSH(arena, &due.rows, sort_item(record_at(run, at)));
        run->first = at;
    }
    (has_ties ? sort_by_key : sort_by_word)(arena, due.rows);
    return due;
}

void time_queue_settle(Heap *heap, TimeQueue *queue, DueRows due) {
    enum { MOST_WASTE = 16 }; /* So that one row far ahead of its time does not hold a whole run. */
    heap->entries -= due.rows.count;
    for (size_t i = 0; i < due.runs.count; i++) {
        Ref ref = due.runs.items[i].index;
        const Run *run = heap_read(heap, ref);
        size_t left = run->end - run->first;
        if (left * MOST_WASTE >= run->end) {
            run_wait(heap, queue, ref);
            continue;
        }
        if (left) {
            Ref rest;
            memcpy(run_new(heap, run->serial, left, &rest) + 1, record_at(run, run->first), left);
            run_wait(heap, queue, rest);
        }
        heap_free(heap, ref, run->end);
    }
}
