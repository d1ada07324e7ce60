#include "operator/match/partition.h"

enum { LEAST_ROOM = 2, LEAST_RING = 4, SHRINK_FACTOR = 8 };

static void make_room(const PartitionType *type, Partition *partition, size_t room) {
    if (partition->attempt_room)
        heap_free(type->heap, partition->attempts, partition->attempt_room * type->attempt_size);
    partition->attempts = room ? heap_alloc(type->heap, room * type->attempt_size) : 0;
    partition->attempt_room = room;
}

void partition_set_attempts(const PartitionType *type, Partition *partition, const void *attempts,
                            size_t count) {
    partition->attempt_count = count;
    if (!count) return;
    if (count > partition->attempt_room || count * SHRINK_FACTOR < partition->attempt_room)
        make_room(type, partition, MAX(count + count / 2, LEAST_ROOM));
    memcpy(partition_attempts(type, partition), attempts, count * type->attempt_size);
}

void partition_prefetch(const PartitionType *type, const Partition *partition) {
    enum { MOST_FETCHED = 8 };
    const void *attempts = heap_read(type->heap, partition->attempts);
    for (size_t i = 0; i < MIN(partition->attempt_count, MOST_FETCHED); i++)
        __builtin_prefetch(attempt_at(type, attempts, i));
    if (partition->ring_size)
        __builtin_prefetch(heap_read(type->heap, partition_slot(partition, partition->first)));
}

static void resize_ring(Heap *heap, Partition *partition, int64_t size) {
    Partition old = *partition;
    partition->ring = size ? heap_alloc(heap, size * sizeof(Ref)) : 0;
    partition->ring_size = size;
    for (int64_t position = old.first; position < old.end; position++)
        *HEAP_EDIT(Ref, heap, partition_slot(partition, position)) =
            *HEAP_READ(Ref, heap, partition_slot(&old, position));
    if (old.ring_size) heap_free(heap, old.ring, old.ring_size * sizeof(Ref));
}

void partition_add_row(const PartitionType *type, Partition *partition, Str row) {
    Heap *heap = type->heap;
    if (partition->end - partition->first == partition->ring_size)
        resize_ring(heap, partition, MAX(partition->ring_size * 2, LEAST_RING));
    Ref ref = row.size ? heap_alloc(heap, row.size) : 0;
    if (ref) memcpy(heap_edit(heap, ref, row.size), row.data, row.size);
    *HEAP_EDIT(Ref, heap, partition_slot(partition, partition->end++)) = ref;
}

void partition_trim(const PartitionType *type, Partition *partition) {
    Heap *heap = type->heap;
    const Attempt *oldest = partition_attempts(type, partition);
    int64_t keep_from = oldest ? oldest->starts[0] : partition->end;
    for (; partition->first < keep_from; partition->first++) {
        Ref ref = *HEAP_READ(Ref, heap, partition_slot(partition, partition->first));
        if (ref) heap_free(heap, ref, row_at(type->row, heap_read(heap, ref)).size);
    }
    int64_t size = partition->ring_size;
    while (size > (partition->end - partition->first) * SHRINK_FACTOR) size /= 2;
    if (size != partition->ring_size) resize_ring(heap, partition, size);
    if (!oldest) make_room(type, partition, 0);
}
