/* index.h: the open addressing under tables and word sets. Private to src/state.
 *
 * A slot is zero if it is vacant. Otherwise its top TAG_BITS are those of a hash: the highest
 * choose the shard and the lowest the place, so a shard grows without reading anything else. The
 * index of a small table is one Shard. That of a large one refers to SHARDS of them, and counts
 * them all.
 */
#pragma once

#include "base/simd.h"
#include "state/table.h"

typedef uint64_t Slot;

enum {
    SLOT_REF_BITS = HEAP_REF_BITS - 3,
    TAG_BITS = 64 - SLOT_REF_BITS,
    SHARD_BITS = 8,
    SHARDS = 1 << SHARD_BITS,
    FEWEST_SLOTS = 4,
    SCAN_SLOTS = 8, /* Looked at in one step. */
};

#define SHARDED UINT32_MAX /* As the mask of an index. */

/* These take a hash or a slot. */

static inline size_t home_of(uint64_t hash, size_t mask) {
    return hash >> SLOT_REF_BITS & mask;
}

static inline Ref shard_ref(const Shard *index, uint64_t hash) {
    return index->slots + (hash >> (64 - SHARD_BITS)) * sizeof(Shard);
}

static ALWAYS_INLINE const Shard *shard_read(const Heap *heap, const Shard *index, uint64_t hash) {
    return index->mask == SHARDED ? heap_read(heap, shard_ref(index, hash)) : index;
}

static ALWAYS_INLINE Shard *shard_edit(Heap *heap, Shard *index, uint64_t hash) {
    return index->mask == SHARDED ? HEAP_EDIT(Shard, heap, shard_ref(index, hash)) : index;
}

static inline size_t slot_count(const Shard *shard) {
    return shard->slots ? (size_t)shard->mask + 1 : 0;
}

static inline bool shard_is_full(const Shard *shard) {
    return shard->count >= slot_count(shard) / 4 * 3;
}

/* A search along the slots of a shard, until that next changes. */
typedef struct {
    const Slot *slots;
    uint32_t at, mask;
} Scan;

static ALWAYS_INLINE Scan scan_begin(const Heap *heap, const Shard *shard, uint64_t hash) {
    static const Slot NONE[SCAN_SLOTS] = {0};
    return (Scan){shard->slots ? heap_read(heap, shard->slots) : NONE,
                  (uint32_t)home_of(hash, shard->mask), shard->mask};
}

static ALWAYS_INLINE void scan_prefetch(Scan scan) {
    __builtin_prefetch(scan.slots + scan.at);
    __builtin_prefetch(scan.slots + scan.at + SCAN_SLOTS - 1);
}

/* How many of SCAN_SLOTS slots come before the first whose tag is zero or that of the hash. */
static ALWAYS_INLINE uint32_t slots_to_pass(const Slot *slots, uint64_t hash) {
    typedef uint32_t Halves __attribute__((vector_size(2 * sizeof(Slot))));
    static_assert(SCAN_SLOTS * sizeof(Slot) <= READ_PADDING, "a scan may start at the last slot");
    Halves stops[SCAN_SLOTS / 4];
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        Halves first, second;
        memcpy(&first, slots + 4 * i, sizeof first);
        memcpy(&second, slots + 4 * i + 2, sizeof second);
        Halves tags = __builtin_shufflevector(first, second, 1, 3, 5, 7) >> (32 - TAG_BITS);
        stops[i] = (Halves)((tags == (uint32_t)(hash >> SLOT_REF_BITS)) | (tags == 0));
    }
    uint64_t bytes = simd_mask(simd_load(stops)) | (uint64_t)1 << SIMD_BYTES;
    return (uint32_t)__builtin_ctzll(bytes) / sizeof(uint32_t);
}

/* Moves on to the next slot that is vacant or may be the hash's, and returns it. How far that lies
 * is random, so a loop over single slots would be mispredicted at about every other search. */
static ALWAYS_INLINE Slot scan_stop(Scan *scan, uint64_t hash) {
    for (;;) {
        uint32_t passed = slots_to_pass(scan->slots + scan->at, hash);
        scan->at += passed;
        if (UNLIKELY(scan->at > scan->mask)) {
            scan->at = 0;
        } else if (LIKELY(passed < SCAN_SLOTS)) {
            return scan->slots[scan->at];
        }
    }
}

static ALWAYS_INLINE void scan_pass(Scan *scan) {
    scan->at = (scan->at + 1) & scan->mask;
}

/* A thrifty index grows in smaller steps. */
void index_add(Heap *heap, Shard *index, Slot slot, bool thrifty);

static ALWAYS_INLINE void index_put(Heap *heap, Shard *index, Shard *shard, size_t at, Slot slot) {
    *HEAP_EDIT(Slot, heap, shard->slots + at * sizeof(Slot)) = slot;
    shard->count++;
    index->count += shard != index;
    heap->entries++;
}

/* As index_add, after a scan for the slot has stopped at a vacancy. */
static ALWAYS_INLINE void index_fill(Heap *heap, Shard *index, Scan scan, Slot slot, bool thrifty) {
    Shard *shard = shard_edit(heap, index, slot);
    if (UNLIKELY(shard_is_full(shard))) {
        index_add(heap, index, slot, thrifty);
    } else {
        index_put(heap, index, shard, scan.at, slot);
    }
}

void index_remove(Heap *heap, Shard *index, Slot slot);
void index_free(Heap *heap, const Shard *index);

static inline size_t index_part_count(const Shard *index) {
    return index->mask == SHARDED ? SHARDS : 1;
}

static inline const Shard *index_part(const Heap *heap, const Shard *index, size_t part) {
    return shard_read(heap, index, (uint64_t)part << (64 - SHARD_BITS));
}
