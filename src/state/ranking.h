/* ranking.h: records in order, reached by place or by key in logarithmic time.
 *
 * It is a B-tree that counts its items, and while it is small, one array that fits them. It owns
 * no record. A zeroed Ranking is empty.
 */
#pragma once

#include "state/record.h"

/* Items are in the order of their words, and then of their records' keys. */
typedef struct {
    uint64_t word;
    Ref record;
} RankItem;

/* The whole tree, or any node of it. */
typedef struct {
    Ref block;
    uint32_t count;          /* Of all items beneath. */
    uint8_t width, capacity; /* Of the block, in items or, above the leaves, in branches. */
    uint16_t height;
} Ranking;

RankItem ranking_descend(const Heap *heap, const Ranking *ranking, size_t place);

/* Places count from zero. */
static inline RankItem ranking_at(const Heap *heap, const Ranking *ranking, size_t place) {
    if (UNLIKELY(ranking->height)) return ranking_descend(heap, ranking, place);
    return HEAP_READ(RankItem, heap, ranking->block)[place];
}

/* Both ends of a small one. */
static ALWAYS_INLINE void ranking_prefetch(const Heap *heap, const Ranking *ranking) {
    const RankItem *items = heap_read(heap, ranking->block);
    __builtin_prefetch(items);
    __builtin_prefetch(items + ranking->width);
}

/* A gap between items: before all that equal a word and a key, or after them. */
typedef struct {
    uint64_t word;
    SortKey key;
    bool after_equals;
} RankProbe;

static inline bool ranks_before(const Heap *heap, RankItem item, const RankProbe *probe) {
    if (LIKELY(item.word != probe->word)) return item.word < probe->word;
    return sort_key_compare(probe->key, HEAP_READ(Record, heap, item.record)->words) +
               probe->after_equals >
           0;
}

/* The number of items before the probe. */
size_t ranking_search(const Heap *heap, const Ranking *ranking, const RankProbe *probe);
void ranking_insert(Heap *heap, Ranking *ranking, size_t place, RankItem item);
RankItem ranking_remove(Heap *heap, Ranking *ranking, size_t place);
void ranking_clear(Heap *heap, Ranking *ranking);
/* The same, and frees the records too. */
void ranking_free_records(Heap *heap, Ranking *ranking);
