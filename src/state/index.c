#include "state/index.h"

enum { MOST_UNSHARDED_SLOTS = 1 << 17, MOVED_SLOTS = 512 };

static void free_slots(Heap *heap, const Shard *shard) {
    if (shard->slots) heap_free(heap, shard->slots, slot_count(shard) * sizeof(Slot));
}

/* In a shard that has just grown, the first step is nearly always enough, and it has no branch. */
static ALWAYS_INLINE size_t vacancy(const Slot *slots, size_t mask, Slot slot) {
    size_t at = home_of(slot, mask);
    at = (at + (slots[at] != 0)) & mask;
    while (slots[at]) at = (at + 1) & mask;
    return at;
}

static void shard_resize(Heap *heap, Shard *shard, size_t count) {
    Shard old = *shard;
    const Slot *from = heap_read(heap, old.slots);
    /* The search that found it full has fetched one line of it, or two. */
    for (size_t at = 0; at < MIN(slot_count(&old), MOVED_SLOTS); at += CACHE_LINE / sizeof(Slot))
        __builtin_prefetch(from + at);
    Slot *slots = heap_new(heap, count * sizeof(Slot), &shard->slots);
    shard->mask = count - 1;
    for (size_t first = 0; first < slot_count(&old); first += MOVED_SLOTS) {
        /* Leaves the vacancies out without a branch, which could not be predicted. */
        Slot taken[MOVED_SLOTS];
        size_t found = 0;
        for (size_t i = first, end = MIN(first + MOVED_SLOTS, slot_count(&old)); i < end; i++)
            found += (taken[found] = from[i]) != 0;
        for (size_t i = 0; i < found; i++) slots[vacancy(slots, count - 1, taken[i])] = taken[i];
    }
    free_slots(heap, &old);
}

/* Tiny tables may be millions, and a large one counts by itself. Between them, speed wins. A block
 * of 256 slots would take a page, as one of 512 does. */
static void shard_grow(Heap *heap, Shard *shard, bool thrifty) {
    size_t count = slot_count(shard);
    bool leaps = count >= 128 && count <= (thrifty ? 128 : 8192);
    shard_resize(heap, shard, MAX(count * (leaps ? 4 : 2), FEWEST_SLOTS));
}

static void cut_into_shards(Heap *heap, Shard *index) {
    Shard whole = *index;
    const Slot *slots = heap_read(heap, whole.slots);
    *index = (Shard){.mask = SHARDED};
    Shard *shards = heap_new(heap, SHARDS * sizeof(Shard), &index->slots);
    for (size_t i = 0; i < SHARDS; i++)
        shard_resize(heap, &shards[i], 2 * slot_count(&whole) / SHARDS);
    for (size_t i = 0; i < slot_count(&whole); i++)
        if (slots[i]) index_add(heap, index, slots[i], true);
    index_free(heap, &whole);
}

void index_add(Heap *heap, Shard *index, Slot slot, bool thrifty) {
    if (index->mask == MOST_UNSHARDED_SLOTS - 1 && shard_is_full(index))
        cut_into_shards(heap, index);
    Shard *shard = shard_edit(heap, index, slot);
    if (shard_is_full(shard)) shard_grow(heap, shard, thrifty);
    index_put(heap, index, shard, vacancy(heap_read(heap, shard->slots), shard->mask, slot), slot);
}

/* Closes the gap by moving later slots back, so that no tombstones pile up. */
void index_remove(Heap *heap, Shard *index, Slot slot) {
    Shard *shard = shard_edit(heap, index, slot);
    index->count -= shard != index;
    heap->entries--;
    const Slot *slots = heap_read(heap, shard->slots);
    size_t mask = shard->mask;
    size_t gap = home_of(slot, mask);
    while (slots[gap] != slot) gap = (gap + 1) & mask;
    for (size_t at = (gap + 1) & mask; slots[at]; at = (at + 1) & mask) {
        if (((at - home_of(slots[at], mask)) & mask) < ((at - gap) & mask)) continue;
        *HEAP_EDIT(Slot, heap, shard->slots + gap * sizeof(Slot)) = slots[at];
        gap = at;
    }
    *HEAP_EDIT(Slot, heap, shard->slots + gap * sizeof(Slot)) = 0;
    if (--shard->count < slot_count(shard) / 8) shard_resize(heap, shard, slot_count(shard) / 2);
}

void index_free(Heap *heap, const Shard *index) {
    for (size_t i = 0; i < index_part_count(index); i++)
        free_slots(heap, index_part(heap, index, i));
    if (index->mask == SHARDED) heap_free(heap, index->slots, SHARDS * sizeof(Shard));
    heap->entries -= index->count;
}
