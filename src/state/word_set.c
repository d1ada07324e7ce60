#include "state/word_set.h"

#include "state/index.h"

/* Odd, and each the other's inverse modulo 2^64. */
#define FACTOR UINT64_C(0x9e3779b97f4a7c15)
#define INVERSE UINT64_C(0xf1de83e19937733d)

static uint64_t stir(uint64_t word, uint64_t factor) {
    word *= factor;
    return (word ^ word >> 32) * factor;
}

static ALWAYS_INLINE Scan scan_for(const Heap *heap, const WordSet *set, Slot slot) {
    return scan_begin(heap, shard_read(heap, &set->index, slot), slot);
}

static ALWAYS_INLINE bool add(Heap *heap, WordSet *set, Slot slot) {
    if (UNLIKELY(!slot)) {
        if (set->has_zero) return false;
        heap->entries += set->has_zero = 1;
        return true;
    }
    Scan scan = scan_for(heap, set, slot);
    for (Slot found; (found = scan_stop(&scan, slot)); scan_pass(&scan))
        if (found == slot) return false;
    index_fill(heap, &set->index, scan, slot, true);
    return true;
}

/* Sifts out the words that are there already, without a branch on that, and adds the rest. */
Selection word_set_add(Arena *arena, Heap *heap, WordSet *const *sets, const Str *keys,
                       size_t count) {
    Slot *restrict slots = arena_alloc(arena, count * sizeof *slots);
    Scan *restrict scans = arena_alloc(arena, count * sizeof *scans);
    uint32_t *restrict places = arena_alloc(arena, count * sizeof *places);
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, keys[i].data, sizeof word);
        slots[i] = stir(word, FACTOR);
        scan_prefetch(scans[i] = scan_for(heap, sets[i], slots[i]));
    }
    size_t doubtful = 0, added = 0;
    for (size_t i = 0; i < count; i++) {
        Scan scan = scans[i];
        places[doubtful] = (uint32_t)i;
        doubtful += (scan_stop(&scan, slots[i]) != slots[i]) | !slots[i];
    }
    for (size_t i = 0; i < doubtful; i++) {
        uint32_t place = places[added] = places[i];
        added += add(heap, sets[place], slots[place]);
    }
    return (Selection){places, added};
}

const uint64_t *word_set_list(Arena *arena, const Heap *heap, const WordSet *set) {
    uint64_t *words = ARENA_ARRAY(arena, uint64_t, word_set_count(set));
    size_t count = 0;
    for (size_t part = 0; part < index_part_count(&set->index); part++) {
        const Shard *shard = index_part(heap, &set->index, part);
        const Slot *slots = heap_read(heap, shard->slots);
        for (size_t i = 0; i < slot_count(shard); i++)
            if (slots[i]) words[count++] = stir(slots[i], INVERSE);
    }
    return words;
}

void word_set_free(Heap *heap, const WordSet *set) {
    index_free(heap, &set->index);
    heap->entries -= set->has_zero;
}
