/* pages.h: the pages under a Heap, and frozen images of them. Private to src/state.
 *
 * An image costs no copy when it is taken. A page that is about to change before the image's reader
 * has come to it is copied aside first.
 */
#pragma once

#include "state/heap.h"

#include <pthread.h>

#define HEAP_MAX_PAGES ((size_t)HEAP_MAX_CHUNKS * HEAP_CHUNK_PAGES)

/* Adds at least `count` free pages, which are adjacent in memory. */
void pages_extend(Heap *heap, size_t count);
/* The first of `count` adjacent pages; `count` is a power of two. */
size_t pages_alloc(Heap *heap, size_t count);
void pages_free(Heap *heap, size_t first, size_t count);

/* Fills a zeroed heap. */
void pages_copy(Heap *heap, const Heap *from);

struct HeapImage {
    size_t page_count;
    uint64_t *live; /* A bit per page that was in use. */
    uint64_t *held; /* A bit per page that the image holds. */
    char **chunks;
    Budget *budget;       /* Or NULL. */
    size_t fetched_until; /* The reader has asked the disk for the pages below. */

    pthread_mutex_t lock; /* Guards the rest, and the reader's look at the heap. */
    size_t next_page;     /* The reader is done with those below. */
    char **copies;
    size_t copies_made;
    int overflow;         /* Or -1. The file for copies that the memory budget has no room for. */
    uint64_t *overflowed; /* A bit per page in it. */
};

/* Freezes, as heap->image, the pages in use whose mark is at least `least_mark`. */
void image_take(Heap *heap, unsigned least_mark);
/* On any thread, for held pages in rising order. */
void image_read(HeapImage *image, size_t page, char *out);
void image_release(Heap *heap);
