#include "state/pages.h"

#include "column/bitmap.h"
#include "state/budget.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct HeapMapping {
    struct HeapMapping *next;
    char *start;
    size_t size;
} HeapMapping;

static char *map_chunks(Heap *heap, size_t count) {
    /* The extra chunk leaves room for alignment, and at least a page of padding. */
    HeapMapping *mapping = NEW(HeapMapping);
    *mapping = (HeapMapping){.next = heap->mappings, .size = (count + 1) * HEAP_CHUNK};
    mapping->start =
        mmap(NULL, mapping->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping->start == MAP_FAILED) heap_exhausted(heap);
    heap->mappings = mapping;
    char *aligned = mapping->start + -(uintptr_t)mapping->start % HEAP_CHUNK;
    /* Probes are random, so they gain from huge pages. A small heap should stay small. */
    if (heap->page_count || count > 1) madvise(aligned, count * HEAP_CHUNK, MADV_HUGEPAGE);
    return aligned;
}

void pages_extend(Heap *heap, size_t count) {
    size_t had = heap->page_count / HEAP_CHUNK_PAGES;
    size_t added = MAX((count + HEAP_CHUNK_PAGES - 1) / HEAP_CHUNK_PAGES, had / 8);
    size_t page_count = (had + added) * HEAP_CHUNK_PAGES;
    if (page_count > HEAP_MAX_PAGES) heap_exhausted(heap);
    char *memory = map_chunks(heap, added);
    heap->chunks = memory_resize(heap->chunks, (had + added) * sizeof *heap->chunks);
    for (size_t i = 0; i < added; i++) heap->chunks[had + i] = memory + i * HEAP_CHUNK;
    heap->marks = memory_resize(heap->marks, page_count);
    memset(heap->marks + heap->page_count, PAGE_FREE, page_count - heap->page_count);
    heap->page_count = page_count;
    if (heap->budget) budget_admit(heap, added);
}

static void free_mappings(HeapMapping *mapping) {
    while (mapping) {
        HeapMapping *next = mapping->next;
        munmap(mapping->start, mapping->size);
        free(mapping);
        mapping = next;
    }
}

void heap_destroy(Heap *heap) {
    assert(!heap->image);
    if (heap->budget) budget_forget(heap);
    free_mappings(heap->mappings);
    free(heap->chunks);
    free(heap->marks);
    *heap = (Heap){.budget = heap->budget};
}

/* Runs start at a multiple of their length, or of a chunk, so that freed ones join up again. */
static size_t run_alignment(size_t count) {
    return MIN(count, HEAP_CHUNK_PAGES);
}

static bool run_is_free(const Heap *heap, size_t first, size_t count) {
    for (size_t page = first; page < first + count; page++)
        if (heap->marks[page] != PAGE_FREE) return false;
    char *const *chunks = heap->chunks + first / HEAP_CHUNK_PAGES;
    for (size_t i = 1; i < count / HEAP_CHUNK_PAGES; i++)
        if (chunks[i] != chunks[i - 1] + HEAP_CHUNK) return false;
    return true;
}

static size_t find_run(Heap *heap, size_t from, size_t count) {
    size_t step = run_alignment(count);
    while (from + count <= heap->page_count) {
        if (run_is_free(heap, from, count)) return from;
        from += step;
        const uint8_t *next = memchr(heap->marks + from, PAGE_FREE, heap->page_count - from);
        if (!next) break;
        from = (size_t)(next - heap->marks) & ~(step - 1);
    }
    size_t first = heap->page_count;
    pages_extend(heap, count);
    return first;
}

size_t pages_alloc(Heap *heap, size_t count) {
    size_t *search_from = &heap->search_from[__builtin_ctzll(count)];
    size_t first = find_run(heap, *search_from, count);
    *search_from = first + count;
    memset(heap->marks + first, PAGE_CHANGED, count);
    heap->used_pages += count;
    if (heap->spill) budget_pace(heap->budget, count);
    return first;
}

void pages_free(Heap *heap, size_t first, size_t count) {
    memset(heap->marks + first, PAGE_FREE, count);
    heap->used_pages -= count;
    for (size_t i = 0, run = 1; run <= heap->page_count; i++, run *= 2) {
        size_t start = run > HEAP_CHUNK_PAGES ? 0 : first & ~(run - 1);
        heap->search_from[i] = MIN(heap->search_from[i], start);
    }
}

void pages_copy(Heap *heap, const Heap *from) {
    pages_extend(heap, from->page_count);
    for (size_t page = 0; page < from->page_count; page++) {
        if (from->marks[page] == PAGE_FREE) continue;
        heap->marks[page] = PAGE_CHANGED;
        memcpy(heap_edit(heap, page * HEAP_PAGE, HEAP_PAGE), heap_read(from, page * HEAP_PAGE),
               HEAP_PAGE);
    }
    heap->used_pages = from->used_pages;
    heap->entries = from->entries;
}

static const char *image_page(const HeapImage *image, size_t page) {
    return image->chunks[page / HEAP_CHUNK_PAGES] + page % HEAP_CHUNK_PAGES * HEAP_PAGE;
}

/* A checkpoint that is slow beside the job could otherwise hold the state twice. */
static void consider_overflow(Heap *heap) {
    enum { COPIES_PER_LOOK = 256 };
    HeapImage *image = heap->image;
    if (heap->budget && ++image->copies_made % COPIES_PER_LOOK == 0 &&
        (heap->spill || budget_is_tight(heap->budget, 0)))
        image->overflow = budget_open_file(heap->budget);
}

static void set_aside(Heap *heap, size_t page) {
    HeapImage *image = heap->image;
    if (image->overflow < 0) consider_overflow(heap);
    if (image->overflow >= 0) {
        if (pwrite(image->overflow, image_page(image, page), HEAP_PAGE, (off_t)page * HEAP_PAGE) ==
            HEAP_PAGE) {
            bitmap_set(image->overflowed, page);
            return;
        }
        budget_note_failure(heap->budget);
    }
    image->copies[page] = memcpy(memory_alloc(HEAP_PAGE), image_page(image, page), HEAP_PAGE);
}

static void image_preserve(Heap *heap, size_t page) {
    HeapImage *image = heap->image;
    if (page >= image->page_count || !bitmap_get(image->held, page)) return;
    pthread_mutex_lock(&image->lock);
    if (page >= image->next_page && !image->copies[page] && !bitmap_get(image->overflowed, page))
        set_aside(heap, page);
    pthread_mutex_unlock(&image->lock);
}

void heap_make_writable(Heap *heap, Ref ref, size_t size) {
    for (size_t page = ref / HEAP_PAGE; page <= (ref + size - 1) / HEAP_PAGE; page++) {
        assert(heap->marks[page] != PAGE_FREE);
        if (heap->image && heap->marks[page] != PAGE_WRITABLE) image_preserve(heap, page);
        heap->marks[page] = PAGE_WRITABLE;
    }
}

void image_take(Heap *heap, unsigned least_mark) {
    assert(!heap->image);
    size_t pages = heap->page_count;
    size_t chunks_size = pages / HEAP_CHUNK_PAGES * sizeof *heap->chunks;
    HeapImage *image = heap->image = NEW(HeapImage);
    image->page_count = pages;
    image->budget = heap->budget;
    image->live = NEW_ARRAY(uint64_t, bitmap_words(pages));
    image->held = NEW_ARRAY(uint64_t, bitmap_words(pages));
    image->chunks = memcpy(memory_alloc(chunks_size), heap->chunks, chunks_size);
    image->copies = NEW_ARRAY(char *, pages);
    image->overflowed = NEW_ARRAY(uint64_t, bitmap_words(pages));
    image->overflow = -1;
    pthread_mutex_init(&image->lock, NULL);
    for (size_t page = 0; page < pages; page++) {
        unsigned mark = heap->marks[page];
        if (mark == PAGE_FREE) continue;
        bitmap_set(image->live, page);
        if (mark >= least_mark) bitmap_set(image->held, page);
        if (mark == PAGE_WRITABLE) heap->marks[page] = PAGE_CHANGED;
    }
}

static void fetch_held(HeapImage *image, size_t first) {
    size_t end = image->fetched_until = (first / HEAP_CHUNK_PAGES + 1) * HEAP_CHUNK_PAGES;
    for (size_t page = first; page < end; first = ++page) {
        while (page < end && bitmap_get(image->held, page)) page++;
        if (page > first) spill_fetch(image_page(image, first), (page - first) * HEAP_PAGE);
    }
}

void image_read(HeapImage *image, size_t page, char *out) {
    if (image->budget) budget_pace(image->budget, READ_PAGES);
    if (image->budget && page >= image->fetched_until && budget_is_reading(image->budget))
        fetch_held(image, page);
    pthread_mutex_lock(&image->lock);
    char *copy = image->copies[page];
    if (!bitmap_get(image->overflowed, page)) {
        memcpy(out, copy ? copy : image_page(image, page), HEAP_PAGE);
    } else if (pread(image->overflow, out, HEAP_PAGE, (off_t)page * HEAP_PAGE) != HEAP_PAGE) {
        memory_exhausted("state that the disk has failed to give back");
    }
    image->next_page = page + 1;
    pthread_mutex_unlock(&image->lock);
    free(copy);
}

void image_release(Heap *heap) {
    HeapImage *image = heap->image;
    for (size_t page = image->next_page; page < image->page_count; page++)
        free(image->copies[page]);
    pthread_mutex_destroy(&image->lock);
    free(image->live);
    free(image->held);
    free(image->chunks);
    free(image->copies);
    free(image->overflowed);
    if (image->overflow >= 0) close(image->overflow);
    free(image);
    heap->image = NULL;
}
