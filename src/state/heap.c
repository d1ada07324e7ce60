/* heap.c: blocks. Small ones share a slab, a page of one size class; the rest are runs of pages. */
#include "state/heap.h"

#include "state/pages.h"

/* The head of a slab page. Slabs with room are linked by page number. */
typedef struct {
    uint32_t previous, next;
    uint16_t used;       /* Blocks. */
    uint16_t first_free; /* The offset of a freed block, which starts with the next one's. */
    uint16_t untouched;  /* The offset from which no block was ever handed out. */
    uint16_t unused;
} Slab;

enum { FINE_CLASSES = 16, MANY_FREE = 12, LARGEST_SMALL = (HEAP_PAGE - sizeof(Slab)) / 2 };

static const uint16_t CLASS_SIZES[] = {8,   16,  24,  32,  40,  48,  56,   64,   72,
                                       80,  88,  96,  104, 112, 120, 128,  160,  192,
                                       224, 272, 336, 408, 576, 816, 1016, 1360, LARGEST_SMALL};

/* At the start of the first page. */
typedef struct {
    uint32_t with_room[COUNT_OF(CLASS_SIZES)]; /* The first such slab of each class. */
} SlabLists;
static_assert(sizeof(SlabLists) <= HEAP_ROOT, "the root cell follows the lists");

void heap_init(Heap *heap) {
    pages_alloc(heap, 1);
}

/* Sizes that vary would have a search mispredicted, so this counts instead. */
static size_t size_class(size_t size) {
    if (size <= (size_t)FINE_CLASSES * HEAP_ALIGNMENT) return (MAX(size, 1) - 1) / HEAP_ALIGNMENT;
    size_t index = FINE_CLASSES;
    for (size_t i = FINE_CLASSES; i < COUNT_OF(CLASS_SIZES); i++) index += CLASS_SIZES[i] < size;
    return index;
}

size_t heap_block_size(size_t size) {
    if (size <= LARGEST_SMALL) return CLASS_SIZES[size_class(size)];
    return (size_t)1 << (64 - __builtin_clzll(MAX(size, HEAP_PAGE) - 1));
}

static Slab *slab_edit(Heap *heap, size_t page) {
    return HEAP_EDIT(Slab, heap, page * HEAP_PAGE);
}

static bool slab_is_full(const Slab *slab, size_t class) {
    return !slab->first_free && slab->untouched + CLASS_SIZES[class] > HEAP_PAGE;
}

static void slab_link(Heap *heap, size_t class, size_t page) {
    uint32_t *first = &HEAP_EDIT(SlabLists, heap, 0)->with_room[class];
    Slab *slab = slab_edit(heap, page);
    slab->previous = 0;
    slab->next = *first;
    if (*first) slab_edit(heap, *first)->previous = page;
    *first = page;
}

static void slab_unlink(Heap *heap, size_t class, const Slab *slab) {
    if (slab->next) slab_edit(heap, slab->next)->previous = slab->previous;
    if (slab->previous) {
        slab_edit(heap, slab->previous)->next = slab->next;
    } else {
        HEAP_EDIT(SlabLists, heap, 0)->with_room[class] = slab->next;
    }
}

/* Freed blocks have mostly left the cache by the time they are handed out again. GCC drops a call
 * of a function that only prefetches, so it must be inlined. */
static ALWAYS_INLINE void prefetch_for_alloc(const Heap *heap, size_t class, size_t page) {
    if (!page) return;
    const Slab *slab = HEAP_READ(Slab, heap, page * HEAP_PAGE);
    __builtin_prefetch((const char *)slab + slab->first_free);
    __builtin_prefetch(heap_read(heap, (Ref)slab->next * HEAP_PAGE));
    /* Each free block leads to the next, so only fetching them all lets the misses overlap. */
    if ((size_t)(slab->used + MANY_FREE) * CLASS_SIZES[class] > HEAP_PAGE) return;
    for (size_t at = 0; at < HEAP_PAGE; at += CACHE_LINE)
        __builtin_prefetch((const char *)slab + at);
}

Ref heap_alloc(Heap *heap, size_t size) {
    if (size > LARGEST_SMALL)
        return pages_alloc(heap, heap_block_size(size) / HEAP_PAGE) * HEAP_PAGE;
    size_t class = size_class(size);
    size_t page = HEAP_READ(SlabLists, heap, 0)->with_room[class];
    if (!page) {
        page = pages_alloc(heap, 1);
        *slab_edit(heap, page) = (Slab){.untouched = sizeof(Slab)};
        slab_link(heap, class, page);
    }
    Slab *slab = slab_edit(heap, page);
    size_t offset = slab->first_free;
    if (offset) {
        memcpy(&slab->first_free, (char *)slab + offset, sizeof slab->first_free);
        __builtin_prefetch((char *)slab + slab->first_free);
    } else {
        offset = slab->untouched;
        slab->untouched += CLASS_SIZES[class];
    }
    slab->used++;
    if (slab_is_full(slab, class)) {
        slab_unlink(heap, class, slab);
        prefetch_for_alloc(heap, class, slab->next);
    }
    return page * HEAP_PAGE + offset;
}

void heap_free(Heap *heap, Ref ref, size_t size) {
    size_t page = ref / HEAP_PAGE;
    if (size > LARGEST_SMALL) {
        pages_free(heap, page, heap_block_size(size) / HEAP_PAGE);
        return;
    }
    size_t class = size_class(size);
    Slab *slab = slab_edit(heap, page);
    if (slab_is_full(slab, class)) slab_link(heap, class, page);
    memcpy((char *)slab + ref % HEAP_PAGE, &slab->first_free, sizeof slab->first_free);
    slab->first_free = ref % HEAP_PAGE;
    /* A class keeps its last slab, or one block coming and going would cost a page each time. */
    if (--slab->used || (!slab->previous && !slab->next)) return;
    slab_unlink(heap, class, slab);
    pages_free(heap, page, 1);
}
