/* timeline.h: blocks in order of time, at most one per time: window slices, a key's sessions.
 *
 * A block starts with a TimelineNode, and its owner allocates and frees it. A zeroed Timeline is
 * empty. Each call takes logarithmic time.
 */
#pragma once

#include "state/heap.h"

typedef struct {
    Ref earlier, later;
    int64_t time; /* May be changed in place, as long as the order of the nodes stays. */
} TimelineNode;

typedef struct {
    Ref root;
} Timeline;

/* The nodes on both sides of a time. Either may be zero. */
typedef struct {
    Ref at_or_before, after;
} Neighbours;

Neighbours timeline_around(const Heap *heap, Timeline timeline, int64_t time);
Ref timeline_find(const Heap *heap, Timeline timeline, int64_t time);

/* The first node at `time` or later, or zero. Times lie above INT64_MIN. */
static inline Ref timeline_from(const Heap *heap, Timeline timeline, int64_t time) {
    return timeline_around(heap, timeline, time - 1).after;
}

static inline Ref timeline_first(const Heap *heap, Timeline timeline) {
    return timeline_around(heap, timeline, INT64_MIN).after;
}

static inline int64_t timeline_time(const Heap *heap, Ref node) {
    return HEAP_READ(TimelineNode, heap, node)->time;
}

/* In order of time. The body adds and removes no node. */
#define FOR_EACH_IN_TIMELINE(node, heap, timeline)                                                 \
    for (Ref node = timeline_first((heap), (timeline)); (node);                                    \
         (node) = timeline_around((heap), (timeline), timeline_time((heap), (node))).after)

/* Adds a zeroed block of `size` bytes at a time that has none. */
Ref timeline_add(Heap *heap, Timeline *timeline, int64_t time, size_t size);
/* The block at that time, which is added if there is none. */
Ref timeline_ensure(Heap *heap, Timeline *timeline, int64_t time, size_t size);
/* Takes a node out, and does not free it. */
void timeline_unlink(Heap *heap, Timeline *timeline, Ref node);
