#include "state/budget.h"

#include "base/files.h"
#include "state/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Shares of the limit. */
    SPILL_PERCENT = 85,
    SWEEP_FROM_PERCENT = 92,
    SWEEP_TO_PERCENT = 80,
    /* Spilled state may keep this much, though the rest of the process has taken the budget. */
    LEAST_MAPPED_BYTES = 32 << 20,
    /* Touching pages adds a few megabytes in this time. */
    WATCH_INTERVAL_US = 3000,
    PAGES_PER_LOOK = 1024,
    SWEEP_CHUNKS = 32, /* Between two looks at the process's size. */
};

struct Budget {
    MemoryLimit limit;
    int sizes_file; /* /proc/self/statm */
    _Atomic size_t paced_pages;
    _Atomic bool is_closing, is_reading;

    pthread_mutex_t lock; /* Guards the rest, and each spill's chunks. */
    size_t unspilled_bytes;
    Spill *spills;
    size_t next_chunk; /* Where the last sweep stopped, counting through all spills. */
    bool is_watching;
    int fault_file; /* Once it is watching. See map_single_pages. */
    pthread_t watcher;
    Error failure;
};

Budget *budget_new(const MemoryLimit *limit) {
    Budget *budget = NEW(Budget);
    budget->limit = *limit;
    budget->fault_file = -1;
    budget->sizes_file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    pthread_mutex_init(&budget->lock, NULL);
    return budget;
}

void budget_free(Budget *budget) {
    if (!budget) return;
    atomic_store(&budget->is_closing, true);
    if (budget->is_watching) pthread_join(budget->watcher, NULL);
    if (budget->fault_file >= 0) close(budget->fault_file);
    pthread_mutex_destroy(&budget->lock);
    if (budget->sizes_file >= 0) close(budget->sizes_file);
    free(budget);
}

typedef struct {
    size_t all, mapped; /* In bytes. What is mapped from files is part of all. */
} Resident;

static Resident resident(const Budget *budget) {
    char text[128] = {0};
    if (pread(budget->sizes_file, text, sizeof text - 1, 0) <= 0) return (Resident){0};
    char *rest = text + strcspn(text, " ");
    size_t page = (size_t)getpagesize(), all = strtoull(rest, &rest, 10);
    return (Resident){all * page, strtoull(rest, NULL, 10) * page};
}

static size_t share_of_limit(const Budget *budget, size_t percent) {
    return budget->limit.bytes / 100 * percent;
}

static bool is_over(const Budget *budget, size_t percent) {
    Resident now = resident(budget);
    return now.all > share_of_limit(budget, percent) && now.mapped > LEAST_MAPPED_BYTES;
}

bool budget_is_tight(Budget *budget, size_t more) {
    size_t held = resident(budget).all;
    pthread_mutex_lock(&budget->lock);
    held = MAX(held, budget->unspilled_bytes); /* Heaps take their memory before they touch it. */
    pthread_mutex_unlock(&budget->lock);
    return held + more > share_of_limit(budget, SPILL_PERCENT);
}

/* Sweeping. */

static size_t spilled_chunks(const Budget *budget) {
    size_t count = 0;
    for (const Spill *spill = budget->spills; spill; spill = spill->next)
        count += spill->chunk_count;
    return count;
}

/* Turns the number of a chunk among those of all spills into its number in the one returned. */
static Spill *spill_of(const Budget *budget, size_t *chunk) {
    Spill *spill = budget->spills;
    for (; *chunk >= spill->chunk_count; spill = spill->next) *chunk -= spill->chunk_count;
    return spill;
}

static void sweep_chunk(const Budget *budget, size_t chunk, bool spares_warm) {
    Spill *spill = spill_of(budget, &chunk);
    uint8_t warmth = atomic_load_explicit(&spill->warmth[chunk], memory_order_relaxed);
    if (warmth && spares_warm) {
        atomic_store_explicit(&spill->warmth[chunk], warmth - 1, memory_order_relaxed);
    } else {
        madvise(spill->chunks[chunk], HEAP_CHUNK, MADV_DONTNEED);
    }
}

/* Goes on from where it stopped, at most once round. */
static void sweep(Budget *budget, bool spares_warm, size_t until_percent) {
    size_t count = spilled_chunks(budget);
    for (size_t i = 0; i < count && (i % SWEEP_CHUNKS || is_over(budget, until_percent)); i++)
        sweep_chunk(budget, budget->next_chunk++ % count, spares_warm);
}

static void sweep_if_over(Budget *budget) {
    if (!is_over(budget, SWEEP_FROM_PERCENT)) return;
    pthread_mutex_lock(&budget->lock);
    sweep(budget, true, SWEEP_TO_PERCENT);
    sweep(budget, false, SWEEP_FROM_PERCENT);
    pthread_mutex_unlock(&budget->lock);
}

void budget_pace(Budget *budget, size_t pages) {
    size_t before = atomic_fetch_add_explicit(&budget->paced_pages, pages, memory_order_relaxed);
    if (before % PAGES_PER_LOOK + pages >= PAGES_PER_LOOK) sweep_if_over(budget);
}

/* Reading back. */

bool budget_is_reading(const Budget *budget) {
    return atomic_load_explicit(&budget->is_reading, memory_order_relaxed);
}

void spill_fetch(const void *start, size_t size) {
    enum { MOST_AT_ONCE = 128 << 10 }; /* Linux may cut a larger request short. */
    const char *at = (const char *)start - (uintptr_t)start % HEAP_PAGE;
    for (const char *end = (const char *)start + size; at < end; at += MOST_AT_ONCE)
        madvise((void *)at, MIN((size_t)(end - at), MOST_AT_ONCE), MADV_WILLNEED);
}

/* If the system could cache all the state, reading it back in order beats waiting for each page. */
static void fetch_ahead(Budget *budget, size_t turn) {
    pthread_mutex_lock(&budget->lock);
    size_t count = spilled_chunks(budget), chunk = count ? turn % count : 0;
    bool has_room =
        count && budget->limit.bytes + 2 * count * HEAP_CHUNK < budget->limit.machine_bytes;
    const Spill *spill = has_room ? spill_of(budget, &chunk) : NULL;
    const char *start = spill ? spill->chunks[chunk] : NULL;
    pthread_mutex_unlock(&budget->lock);
    if (start) spill_fetch(start, HEAP_CHUNK);
}

static void *watch(void *argument) {
    enum { TURNS_PER_LOOK = 64, CHUNKS_PER_TURN = 4, FEW_FAULTS = 16 };
    Budget *budget = argument;
    struct rusage before = {0}, now;
    for (size_t turn = 0, fetched = 0; !atomic_load(&budget->is_closing); turn++) {
        sweep_if_over(budget);
        if (turn % TURNS_PER_LOOK == 0) {
            getrusage(RUSAGE_SELF, &now);
            atomic_store(&budget->is_reading, now.ru_inblock > before.ru_inblock &&
                                                  now.ru_majflt > before.ru_majflt + FEW_FAULTS);
            before = now;
        }
        for (size_t i = 0; i < CHUNKS_PER_TURN && budget_is_reading(budget); i++)
            fetch_ahead(budget, fetched++);
        usleep(WATCH_INTERVAL_US);
    }
    return NULL;
}

/* Spilling. */

void budget_note_failure(Budget *budget) {
    Error failure;
    error_describe_errno(&failure, "the state has outgrown %zu MB of memory, and cannot move to %s",
                         budget->limit.bytes >> 20, budget->limit.folder);
    error_hint(&failure,
               "make room there, or choose another folder with 'weir.spill-dir'; or raise "
               "--memory; or bound the state with 'table.exec.state.ttl'");
    pthread_mutex_lock(&budget->lock);
    if (budget->failure.status == OK) budget->failure = failure;
    pthread_mutex_unlock(&budget->lock);
}

Status budget_failure(Budget *budget, Error *err) {
    pthread_mutex_lock(&budget->lock);
    Status status = budget->failure.status;
    if (status != OK) *err = budget->failure;
    pthread_mutex_unlock(&budget->lock);
    return status;
}

int budget_open_file(Budget *budget) {
    Arena arena = {0};
    char *path = (char *)path_join(&arena, budget->limit.folder, "weir-spill-XXXXXX");
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0) {
        unlink(path);
    } else {
        budget_note_failure(budget);
    }
    arena_free(&arena);
    return file;
}

static int open_fault_file(void) {
    enum { FEATURE_WP_ASYNC = 1 << 15 }; /* From Linux 6.7. */
    int file = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    ioctl(file, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API, .features = FEATURE_WP_ASYNC});
    return file;
}

/* Linux maps READ_PAGES at each read, which makes a random one three times as dear. It does not in
 * a range that is registered for write protection, though nothing is ever protected. Where that is
 * refused, only speed is lost. */
static void map_single_pages(const Budget *budget, char *chunk) {
    /* Without this, reading ahead makes pieces of megabytes, and each write costs a whole one. */
    madvise(chunk, HEAP_CHUNK, MADV_RANDOM);
    struct uffdio_register range = {{(uintptr_t)chunk, HEAP_CHUNK}, UFFDIO_REGISTER_MODE_WP, 0};
    ioctl(budget->fault_file, UFFDIO_REGISTER, &range);
}

static bool start_watching(Budget *budget) {
    pthread_mutex_lock(&budget->lock);
    bool is_first = !budget->is_watching;
    if (is_first)
        budget->is_watching = !(errno = pthread_create(&budget->watcher, NULL, watch, budget));
    bool is_watching = budget->is_watching;
    if (is_first && is_watching) budget->fault_file = open_fault_file();
    pthread_mutex_unlock(&budget->lock);
    if (!is_watching) budget_note_failure(budget);
    if (is_first && is_watching)
        report_note(budget->limit.reporter,
                    "the state has outgrown %zu MB of memory, so what is cold now lives in %s; "
                    "--memory sets that budget",
                    budget->limit.bytes >> 20, budget->limit.folder);
    return is_watching;
}

static bool open_spill(Heap *heap) {
    Budget *budget = heap->budget;
    int file = budget_open_file(budget);
    if (file < 0) return false;
    heap->spill = NEW(Spill);
    heap->spill->file = file;
    pthread_mutex_lock(&budget->lock);
    heap->spill->next = budget->spills;
    budget->spills = heap->spill;
    pthread_mutex_unlock(&budget->lock);
    return start_watching(budget);
}

/* Page by page: Linux caches a larger write as one piece, and then maps and writes it as one. */
static bool write_chunk(int file, const char *chunk, off_t offset) {
    for (size_t at = 0; at < HEAP_CHUNK; at += HEAP_PAGE)
        if (pwrite(file, chunk + at, HEAP_PAGE, offset + (off_t)at) != HEAP_PAGE) return false;
    return true;
}

static bool spill_chunk(Heap *heap, bool is_untouched) {
    Spill *spill = heap->spill;
    char *chunk = heap->chunks[spill->chunk_count];
    off_t offset = (off_t)spill->chunk_count * HEAP_CHUNK;
    /* A full disk must show now, and not as a fault when a page is first written. */
    if ((errno = posix_fallocate(spill->file, offset, HEAP_CHUNK))) return false;
    if (!is_untouched && !write_chunk(spill->file, chunk, offset)) return false;
    if (heap->image) pthread_mutex_lock(&heap->image->lock);
    if (mmap(chunk, HEAP_CHUNK, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, spill->file,
             offset) == MAP_FAILED)
        memory_exhausted("the map of a job's state");
    if (heap->image) pthread_mutex_unlock(&heap->image->lock);
    map_single_pages(heap->budget, chunk);
    pthread_mutex_lock(&heap->budget->lock);
    spill->chunks[spill->chunk_count++] = chunk;
    heap->budget->unspilled_bytes -= HEAP_CHUNK;
    pthread_mutex_unlock(&heap->budget->lock);
    return true;
}

static void spill_heap(Heap *heap, size_t untouched) {
    size_t count = heap->page_count / HEAP_CHUNK_PAGES;
    Error earlier;
    if (count <= 1 || budget_failure(heap->budget, &earlier) != OK) return;
    if (!heap->spill && !open_spill(heap)) return;
    while (heap->spill->chunk_count < count) {
        if (spill_chunk(heap, heap->spill->chunk_count >= count - untouched)) continue;
        budget_note_failure(heap->budget);
        return;
    }
}

void budget_spill(Heap *heap) {
    spill_heap(heap, 0);
}

void budget_admit(Heap *heap, size_t added) {
    Budget *budget = heap->budget;
    bool spills = heap->spill || budget_is_tight(budget, added * HEAP_CHUNK);
    pthread_mutex_lock(&budget->lock);
    budget->unspilled_bytes += added * HEAP_CHUNK;
    pthread_mutex_unlock(&budget->lock);
    if (spills) spill_heap(heap, added);
}

void budget_forget(Heap *heap) {
    Budget *budget = heap->budget;
    Spill *spill = heap->spill;
    pthread_mutex_lock(&budget->lock);
    budget->unspilled_bytes -=
        heap->page_count * HEAP_PAGE - (spill ? spill->chunk_count * HEAP_CHUNK : 0);
    for (Spill **link = &budget->spills; *link; link = &(*link)->next) {
        if (*link != spill) continue;
        *link = spill->next;
        break;
    }
    pthread_mutex_unlock(&budget->lock);
    if (spill) close(spill->file);
    free(spill);
}
