/* heap.h: the memory of one operator's state.
 *
 * Blocks refer to each other by Ref, an offset, so the heap's pages mean the same wherever they are
 * loaded, and a snapshot is a copy of pages. Blocks never move. One rule makes snapshots right:
 * write only through a pointer from heap_edit or heap_new, and keep no such pointer from one call
 * of the operator to the next, since a snapshot may come between the two.
 */
#pragma once

#include "base/memory.h"

#include <string.h>

typedef uint64_t Ref; /* Zero refers to nothing. */

enum {
    CACHE_LINE = 64,
    HEAP_PAGE = 4096,
    HEAP_CHUNK = 2 << 20, /* The unit of address translation, and a huge page. */
    HEAP_CHUNK_PAGES = HEAP_CHUNK / HEAP_PAGE,
    HEAP_ALIGNMENT = 8,
    HEAP_REF_BITS = 37,
    HEAP_MAX_CHUNKS = (1L << HEAP_REF_BITS) / HEAP_CHUNK,
    HEAP_ROOT = 512, /* The Ref of the root cell, which starts zeroed and fills the first page. */
};

/* A page's mark is one of these, or else the number of the stored file that holds it as it is. */
typedef enum {
    PAGE_TAKEN = 0xfc, /* In the snapshot that is being stored. */
    PAGE_CHANGED,      /* In no file. */
    PAGE_WRITABLE,     /* In no file, and no snapshot needs what it holds now. */
    PAGE_FREE,
} PageMark;

typedef struct HeapImage HeapImage;
typedef struct Budget Budget;
typedef struct Spill Spill;

typedef struct {
    char **chunks;  /* The address of each chunk. */
    uint8_t *marks; /* One per page. */
    size_t page_count, used_pages;
    uint64_t entries; /* Keys, rows and cells in use: none means that nothing is worth keeping. */
    HeapImage *image; /* Of a snapshot in progress. */
    size_t search_from[HEAP_REF_BITS]; /* No free run of 2^i pages starts below element i. */
    struct HeapMapping *mappings;
    Budget *budget;                 /* Or NULL. It outlasts heap_destroy. See budget.h. */
    Spill *spill;                   /* NULL while it is all in memory. */
    const struct StateStore *store; /* Once it is claimed. */
} Heap;

void heap_init(Heap *heap); /* It has no pages yet. */
void heap_destroy(Heap *heap);
/* Aborts for want of memory, and names the largest state of the job. */
_Noreturn COLD void heap_exhausted(const Heap *heap);

static inline size_t heap_bytes(const Heap *heap) {
    return heap->used_pages * HEAP_PAGE;
}

/* Any block may be read up to READ_PADDING past its end. */
static inline const void *heap_read(const Heap *heap, Ref ref) {
    return heap->chunks[ref / HEAP_CHUNK] + ref % HEAP_CHUNK;
}

void heap_make_writable(Heap *heap, Ref ref, size_t size);

/* `size` is above zero. */
static ALWAYS_INLINE void *heap_edit(Heap *heap, Ref ref, size_t size) {
    if (UNLIKELY(size > HEAP_PAGE || heap->marks[ref / HEAP_PAGE] != PAGE_WRITABLE ||
                 heap->marks[(ref + size - 1) / HEAP_PAGE] != PAGE_WRITABLE))
        heap_make_writable(heap, ref, size);
    return (void *)heap_read(heap, ref);
}

#define HEAP_READ(T, heap, ref) ((const T *)heap_read((heap), (ref)))
#define HEAP_EDIT(T, heap, ref) ((T *)heap_edit((heap), (ref), sizeof(T)))

/* Uninitialised. Like memory_alloc, aborts when there is no memory, or no Ref left. */
Ref heap_alloc(Heap *heap, size_t size);
/* `size` has the same heap_block_size as when the block was allocated. */
void heap_free(Heap *heap, Ref ref, size_t size);
/* The bytes that a request for `size` gets. */
size_t heap_block_size(size_t size);

/* A zeroed block. */
static inline void *heap_new(Heap *heap, size_t size, Ref *ref) {
    *ref = heap_alloc(heap, size);
    return memset(heap_edit(heap, *ref, size), 0, size);
}
