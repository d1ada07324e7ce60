/* bag.c: a treap, whose priorities are a hash of each node's Ref. */
#include "state/bag.h"

#include "base/hash.h"

typedef struct {
    Arena *scratch;
    Heap *heap;
    const RowOrder *order;
    Str row;
    int64_t count; /* Once the row's place is found, the copies that really came or went. */
} Change;

static uint64_t priority(Ref node) {
    return hash_bytes((Str){(const char *)&node, sizeof node});
}

/* Hangs a subtree on one side of a node. */
static Ref attach(Heap *heap, Ref ref, size_t side, Ref subtree) {
    BagNode *node = HEAP_EDIT(BagNode, heap, ref);
    node->sides[side] = subtree;
    node->total = node->count + bag_total(heap, (Bag){node->sides[0]}) +
                  bag_total(heap, (Bag){node->sides[1]});
    return ref;
}

static Ref side_of(const Heap *heap, Ref ref, size_t side) {
    return HEAP_READ(BagNode, heap, ref)->sides[side];
}

static Ref zip(Heap *heap, Ref less, Ref more) {
    if (!less || !more) return less | more;
    if (priority(less) > priority(more))
        return attach(heap, less, 1, zip(heap, side_of(heap, less, 1), more));
    return attach(heap, more, 0, zip(heap, less, side_of(heap, more, 0)));
}

static Ref new_node(const Change *change) {
    Ref ref;
    BagNode *node = heap_new(change->heap, sizeof *node + change->row.size, &ref);
    node->count = node->total = change->count;
    memcpy(node->row, change->row.data, change->row.size);
    change->heap->entries++;
    return ref;
}

static void free_node(Heap *heap, const RowCodec *codec, Ref ref) {
    heap_free(heap, ref, sizeof(BagNode) + row_at(codec, HEAP_READ(BagNode, heap, ref)->row).size);
    heap->entries--;
}

static Ref recount(Change *change, Ref ref) {
    BagNode *node = HEAP_EDIT(BagNode, change->heap, ref);
    change->count = MAX(change->count, -node->count);
    node->count += change->count;
    node->total += change->count;
    if (node->count > 0) return ref;
    Ref rest = zip(change->heap, node->sides[0], node->sides[1]);
    free_node(change->heap, change->order->codec, ref);
    return rest;
}

/* Returns the new root of the subtree. */
static Ref apply(Change *change, Ref ref) {
    Heap *heap = change->heap;
    if (!ref) {
        change->count = MAX(change->count, 0);
        return change->count ? new_node(change) : 0;
    }
    BagNode *node = HEAP_EDIT(BagNode, heap, ref);
    int order = row_compare(change->scratch, change->order, change->row.data, node->row);
    if (!order) return recount(change, ref);
    size_t side = order > 0;
    Ref old = node->sides[side], child = apply(change, old);
    node->sides[side] = child;
    node->total += change->count;
    if (child == old || change->count < 0 || priority(child) < priority(ref)) return ref;
    return attach(heap, child, !side, attach(heap, ref, side, side_of(heap, child, !side)));
}

void bag_change(Arena *scratch, Heap *heap, const RowOrder *order, Bag *bag, Str row,
                int64_t count) {
    bag->root = apply(&(Change){scratch, heap, order, row, count}, bag->root);
}

const char *bag_at(const Heap *heap, Bag bag, int64_t rank) {
    for (const BagNode *node = heap_read(heap, bag.root);;) {
        int64_t before = bag_total(heap, (Bag){node->sides[0]});
        if (rank >= before && rank - before < node->count) return node->row;
        size_t side = rank >= before;
        if (side) rank -= before + node->count;
        node = heap_read(heap, node->sides[side]);
    }
}

void bag_visit(const Heap *heap, Bag bag, void (*visit)(void *context, const BagNode *node),
               void *context) {
    if (!bag.root) return;
    const BagNode *node = heap_read(heap, bag.root);
    bag_visit(heap, (Bag){node->sides[0]}, visit, context);
    visit(context, node);
    bag_visit(heap, (Bag){node->sides[1]}, visit, context);
}

void bag_free(Heap *heap, const RowCodec *codec, Bag bag) {
    if (!bag.root) return;
    for (size_t side = 0; side < 2; side++)
        bag_free(heap, codec, (Bag){side_of(heap, bag.root, side)});
    free_node(heap, codec, bag.root);
}
