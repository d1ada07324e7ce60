/* slices.h: one side's rows by stretch of time and by key, for interval and window joins.
 *
 * A slice is freed as a whole, so a row costs nothing when it expires.
 */
#pragma once

#include "operator/join/chain.h"
#include "operator/key_groups.h"
#include "state/timeline.h"

typedef struct {
    TimelineNode node;
    Table chains;
    Log rows;
    uint64_t row_count;
} Slice;

/* What one side keeps in the root cell is a Timeline of slices. */
typedef struct {
    RowForm form;
    TableType chains;
    Ref timeline;
} Slices;

Slices slices_of(Matcher *matcher, size_t side, size_t head_size, Ref timeline);

static inline Timeline slices_timeline(const Slices *slices) {
    return *HEAP_READ(Timeline, slices->form.heap, slices->timeline);
}

/* The time of the first slice, or INT64_MAX. */
int64_t slices_first_time(const Slices *slices);

/* Stores the selected arrivals, the ith of them in the slice at times[i], and returns the rows. */
Ref *slices_add(Arena *scratch, const Slices *slices, const Arrivals *arrivals, Selection selected,
                const int64_t *times);
/* The entry of keys[i] in the slice at times[i], or zero. */
Ref *slices_find(Arena *scratch, const Slices *slices, const Str *keys, const int64_t *times,
                 size_t count);
void slices_drop(const Slices *slices, Ref slice);
/* Drops the chains of other shards. Their rows stay until their slice goes. `release` gets a
 * RowForm. */
void slices_cut(const Slices *slices, const KeyCut *cut, ReleaseEntry *release);
