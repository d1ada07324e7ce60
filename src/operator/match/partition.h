/* partition.h: what MATCH_RECOGNIZE keeps for one key. Private to this folder.
 *
 * A match takes adjacent rows, so the attempts of a partition share one queue of rows, which
 * reaches back to the start of the oldest. An attempt only notes where in that queue each of its
 * variables begins. Checkpoints hold these structs as they are.
 */
#pragma once

#include "column/row_codec.h"
#include "state/timers.h"

#define NO_DEADLINE INT64_MAX

/* A partial match, or a complete one that waits for those which began before it. */
typedef struct {
    int64_t serial;    /* Of its first row, among those of all partitions. */
    int64_t deadline;  /* The first time that is no longer WITHIN. */
    int64_t end;       /* The position after its last row. */
    uint32_t variable; /* The one that took its last row. */
    uint32_t complete;
    int64_t starts[]; /* Valid up to `variable`. Room for all is followed by the subtotals. */
} Attempt;

/* A zeroed one is empty. */
typedef struct {
    Ref attempts; /* In the order of their first rows, and then of preference. */
    uint32_t attempt_count, attempt_room;
    Ref ring;           /* The Ref of the row at position p is element p modulo `ring_size`. */
    int64_t ring_size;  /* A power of two. */
    int64_t first, end; /* The positions of the rows held. */
    Timer timer;
    bool has_timer;
    /* These two are zero between the operator's calls. */
    bool visited;
    uint32_t next_row; /* Of the batch, counted from 1. */
} Partition;

/* What all partitions of an operator have in common. */
typedef struct {
    Heap *heap;
    const RowCodec *row;
    size_t attempt_size;
} PartitionType;

static inline Attempt *attempt_at(const PartitionType *type, const void *attempts, size_t index) {
    return (Attempt *)((const char *)attempts + index * type->attempt_size);
}

/* Writable. NULL if there are none. */
static inline void *partition_attempts(const PartitionType *type, const Partition *partition) {
    if (!partition->attempt_count) return NULL;
    return heap_edit(type->heap, partition->attempts,
                     partition->attempt_count * type->attempt_size);
}

void partition_set_attempts(const PartitionType *type, Partition *partition, const void *attempts,
                            size_t count);

static inline Ref partition_slot(const Partition *partition, int64_t position) {
    return partition->ring + (position & (partition->ring_size - 1)) * sizeof(Ref);
}

static inline const char *partition_row(const PartitionType *type, const Partition *partition,
                                        int64_t position) {
    return heap_read(type->heap, *HEAP_READ(Ref, type->heap, partition_slot(partition, position)));
}

/* Its first attempts, and the Refs of its first rows. */
void partition_prefetch(const PartitionType *type, const Partition *partition);
void partition_add_row(const PartitionType *type, Partition *partition, Str row);
/* Frees the rows that no attempt holds. One without attempts then owns no memory. */
void partition_trim(const PartitionType *type, Partition *partition);
