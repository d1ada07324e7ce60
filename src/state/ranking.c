/* ranking.c: nodes split on the way down. They are never merged, but shrink and go when empty. */
#include "state/ranking.h"

enum { FEWEST_ENTRIES = 2, MOST_ENTRIES = 63 };

typedef struct {
    RankItem first;
    Ranking node;
} Branch;

static size_t entry_size(const Ranking *node) {
    return node->height ? sizeof(Branch) : sizeof(RankItem);
}

static size_t block_size(const Ranking *node) {
    return node->capacity * entry_size(node);
}

static void *entries_edit(Heap *heap, const Ranking *node) {
    return heap_edit(heap, node->block, block_size(node));
}

/* An entry of either kind starts with an item. */
static RankItem first_item(const Heap *heap, const Ranking *node) {
    return *HEAP_READ(RankItem, heap, node->block);
}

/* Gives the node a new block, with its `width` entries copied from `entries`. */
static void allocate(Heap *heap, Ranking *node, size_t room, const void *entries) {
    size_t size = entry_size(node);
    node->capacity = MIN(heap_block_size(MIN(room, MOST_ENTRIES) * size) / size, MOST_ENTRIES);
    node->block = heap_alloc(heap, block_size(node));
    memcpy(entries_edit(heap, node), entries, node->width * size);
}

static void resize(Heap *heap, Ranking *node, size_t room) {
    Ranking old = *node;
    allocate(heap, node, MAX(room, FEWEST_ENTRIES), heap_read(heap, old.block));
    if (old.block) heap_free(heap, old.block, block_size(&old));
}

static ALWAYS_INLINE void *open_gap(Heap *heap, Ranking *node, size_t at, size_t size) {
    if (node->width == node->capacity) resize(heap, node, (size_t)node->width * 2);
    char *entries = entries_edit(heap, node);
    memmove(entries + (at + 1) * size, entries + at * size, (node->width++ - at) * size);
    return entries + at * size;
}

static void close_gap(Heap *heap, Ranking *node, size_t at) {
    size_t size = entry_size(node);
    if (!--node->width) {
        heap_free(heap, node->block, block_size(node));
        *node = (Ranking){0};
    } else if (at < node->width) {
        char *entries = entries_edit(heap, node);
        memmove(entries + at * size, entries + (at + 1) * size, (node->width - at) * size);
    }
    if (node->width < node->capacity / 4) resize(heap, node, (size_t)node->width * 2);
}

/* The branch that holds a place, which becomes one within it. The end belongs to the last. */
static size_t find_branch(const Heap *heap, const Ranking *node, size_t *place) {
    const Branch *branches = heap_read(heap, node->block);
    size_t at = 0;
    while (at + 1 < node->width && *place >= branches[at].node.count)
        *place -= branches[at++].node.count;
    return at;
}

RankItem ranking_descend(const Heap *heap, const Ranking *ranking, size_t place) {
    while (ranking->height)
        ranking = &HEAP_READ(Branch, heap, ranking->block)[find_branch(heap, ranking, &place)].node;
    return HEAP_READ(RankItem, heap, ranking->block)[place];
}

static ALWAYS_INLINE size_t entries_before(const Heap *heap, const Ranking *node,
                                           const RankProbe *probe, size_t size) {
    const char *entries = heap_read(heap, node->block);
    size_t low = 0;
    for (size_t left = node->width; left;) {
        size_t half = left / 2;
        bool before = ranks_before(heap, *(const RankItem *)(entries + (low + half) * size), probe);
        low += (left - half) & -(size_t)before;
        left = half;
    }
    return low;
}

size_t ranking_search(const Heap *heap, const Ranking *ranking, const RankProbe *probe) {
    size_t place = 0;
    while (ranking->height) {
        size_t before = entries_before(heap, ranking, probe, sizeof(Branch));
        if (!before) return place;
        const Branch *branches = heap_read(heap, ranking->block);
        for (size_t i = 0; i + 1 < before; i++) place += branches[i].node.count;
        ranking = &branches[before - 1].node;
    }
    return place + entries_before(heap, ranking, probe, sizeof(RankItem));
}

/* Moves the later half of a full branch into a new one beside it. */
static void split(Heap *heap, Ranking *parent, size_t at) {
    Branch *later = open_gap(heap, parent, at + 1, sizeof(Branch));
    Ranking *full = &later[-1].node;
    later->node = (Ranking){.width = MOST_ENTRIES / 2, .height = full->height};
    full->width -= later->node.width;
    allocate(heap, &later->node, MOST_ENTRIES,
             HEAP_READ(char, heap, full->block) + full->width * entry_size(full));
    const Branch *moved = heap_read(heap, later->node.block);
    for (size_t i = 0; i < later->node.width; i++)
        later->node.count += full->height ? moved[i].node.count : 1;
    full->count -= later->node.count;
    later->first = first_item(heap, &later->node);
}

static void add_level(Heap *heap, Ranking *root) {
    Branch only = {first_item(heap, root), *root};
    *root = (Ranking){.count = root->count, .width = 1, .height = root->height + 1};
    allocate(heap, root, FEWEST_ENTRIES, &only);
}

void ranking_insert(Heap *heap, Ranking *ranking, size_t place, RankItem item) {
    if (UNLIKELY(ranking->width == MOST_ENTRIES)) add_level(heap, ranking);
    while (ranking->height) {
        Branch *branches = entries_edit(heap, ranking);
        bool appends = place == ranking->count;
        size_t within = appends ? branches[ranking->width - 1].node.count : place;
        size_t at = appends ? ranking->width - 1U : find_branch(heap, ranking, &within);
        Branch *branch = branches + at;
        if (branch->node.width == MOST_ENTRIES) {
            split(heap, ranking, at);
            continue;
        }
        if (!within) branch->first = item;
        ranking->count++;
        ranking = &branch->node;
        place = within;
    }
    ranking->count++;
    *(RankItem *)open_gap(heap, ranking, place, sizeof item) = item;
}

static RankItem remove_beneath(Heap *heap, Ranking *node, size_t place) {
    node->count--;
    if (!node->height) {
        RankItem item = HEAP_READ(RankItem, heap, node->block)[place];
        close_gap(heap, node, place);
        return item;
    }
    size_t at = find_branch(heap, node, &place);
    Branch *branch = (Branch *)entries_edit(heap, node) + at;
    RankItem item = remove_beneath(heap, &branch->node, place);
    if (branch->node.count) {
        branch->first = first_item(heap, &branch->node);
    } else {
        close_gap(heap, node, at);
    }
    return item;
}

RankItem ranking_remove(Heap *heap, Ranking *ranking, size_t place) {
    RankItem item = remove_beneath(heap, ranking, place);
    while (ranking->height && ranking->width == 1) {
        Ranking root = *ranking;
        *ranking = HEAP_READ(Branch, heap, root.block)->node;
        heap_free(heap, root.block, block_size(&root));
    }
    return item;
}

void ranking_clear(Heap *heap, Ranking *ranking) {
    for (size_t i = 0; ranking->height && i < ranking->width; i++) {
        Ranking child = HEAP_READ(Branch, heap, ranking->block)[i].node;
        ranking_clear(heap, &child);
    }
    if (ranking->block) heap_free(heap, ranking->block, block_size(ranking));
    *ranking = (Ranking){0};
}

static void free_records_beneath(Heap *heap, const Ranking *node) {
    if (node->height) {
        const Branch *branches = heap_read(heap, node->block);
        for (size_t i = 0; i < node->width; i++) free_records_beneath(heap, &branches[i].node);
        return;
    }
    const RankItem *items = heap_read(heap, node->block);
    for (size_t i = 0; i < node->width; i++) {
        __builtin_prefetch(heap_read(heap, items[i].record));
        __builtin_prefetch(
            heap_read(heap, items[i].record / HEAP_PAGE * HEAP_PAGE)); /* Its slab. */
    }
    for (size_t i = 0; i < node->width; i++) record_free(heap, items[i].record);
}

void ranking_free_records(Heap *heap, Ranking *ranking) {
    free_records_beneath(heap, ranking);
    ranking_clear(heap, ranking);
}
