/* budget.h: keeps the process within its memory, by moving state to disk. Private to src/state.
 *
 * The budget is for all that the process holds, and state gets what the rest leaves. A heap that
 * does not fit is spilled: a file is mapped over its pages, at the same addresses, so no pointer
 * goes stale and no operator can tell. A thread then hands pages back to the system whenever the
 * process is over its budget, those of hash indexes last. They come back when they are touched.
 */
#pragma once

#include "state/heap.h"
#include "state/store.h"

#include <stdatomic.h>

enum { READ_PAGES = 16 }; /* Reading one page of a file may map this many. */

/* The file under one heap. */
struct Spill {
    Spill *next;
    int file;
    size_t chunk_count; /* The heap's first chunks, which the file holds. */
    char *chunks[HEAP_MAX_CHUNKS];
    _Atomic uint8_t warmth[HEAP_MAX_CHUNKS]; /* Sweeps for which a chunk is still spared. */
};

static inline void spill_keep_warm(Spill *spill, Ref ref) {
    atomic_store_explicit(&spill->warmth[ref / HEAP_CHUNK], UINT8_MAX, memory_order_relaxed);
}

/* Threads may share a budget, each with heaps of its own. */
Budget *budget_new(const MemoryLimit *limit);
void budget_free(Budget *budget); /* Accepts NULL. No heap is left. */

/* Whether the process would be near its limit with `more` bytes. */
bool budget_is_tight(Budget *budget, size_t more);
/* The first failure of the disk. State then stays in memory, so the job should end. */
MUST_USE Status budget_failure(Budget *budget, Error *err);
/* An unnamed file in the budget's folder, or -1 with the failure noted. */
int budget_open_file(Budget *budget);
void budget_note_failure(Budget *budget); /* From errno. */

/* The heap's last `added` chunks are new and untouched. Spills it if they do not fit. */
void budget_admit(Heap *heap, size_t added);
/* Moves all of a heap that is worth it to its file. */
void budget_spill(Heap *heap);
/* About this many pages are being touched. Since the thread that gives
 * pages back may be kept waiting, the one that takes them does so too. */
void budget_pace(Budget *budget, size_t pages);
/* Whether pages have lately had to come from the disk, and not from the system's cache. */
bool budget_is_reading(const Budget *budget);
/* Asks for some of a heap's bytes without waiting, so that the disk has several reads at once. */
void spill_fetch(const void *start, size_t size);
/* Before a heap is unmapped. */
void budget_forget(Heap *heap);
