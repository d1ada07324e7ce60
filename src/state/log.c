#include "state/log.h"

#include "state/budget.h"

enum { LARGEST_SEGMENT = 64 << 10 };

Ref log_append_segment(Heap *heap, Log *log, size_t record_size) {
    size_t grown = 0;
    if (log->last)
        grown = (size_t)HEAP_READ(LogSegment, heap, log->last)->size_words * HEAP_ALIGNMENT * 2;
    size_t used = sizeof(LogSegment) + record_size;
    size_t size = heap_block_size(MAX(used, MIN(grown, LARGEST_SEGMENT)));
    Ref ref = heap_alloc(heap, size);
    *HEAP_EDIT(LogSegment, heap, ref) =
        (LogSegment){0, used / HEAP_ALIGNMENT, size / HEAP_ALIGNMENT};
    log_splice(heap, log, &(Log){ref, ref});
    return ref + sizeof(LogSegment);
}

void log_splice(Heap *heap, Log *log, Log *from) {
    if (!from->first) return;
    *(log->last ? &HEAP_EDIT(LogSegment, heap, log->last)->next : &log->first) = from->first;
    log->last = from->last;
    *from = (Log){0};
}

static const LogSegment *visit(const Heap *heap, Ref segment) {
    if (heap->spill) budget_pace(heap->budget, READ_PAGES);
    return heap_read(heap, segment);
}

void log_clear(Heap *heap, Log *log) {
    for (Ref ref = log->first; ref;) {
        LogSegment segment = *visit(heap, ref);
        heap_free(heap, ref, (size_t)segment.size_words * HEAP_ALIGNMENT);
        ref = segment.next;
    }
    *log = (Log){0};
}

bool log_next_segment(const Heap *heap, LogCursor *cursor) {
    if (!cursor->next) return false;
    const LogSegment *segment = visit(heap, cursor->next);
    if (heap->spill && budget_is_reading(heap->budget))
        spill_fetch(segment, (size_t)segment->used_words * HEAP_ALIGNMENT);
    *cursor = (LogCursor){
        .at = (const char *)(segment + 1),
        .end = (const char *)segment + (size_t)segment->used_words * HEAP_ALIGNMENT,
        .next = segment->next,
    };
    return true;
}
