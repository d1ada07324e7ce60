/* watermarks.h: the watermark of one source, made from those of its splits.
 *
 * Each split's watermark is the greatest that its rows have given. The source's is their minimum,
 * without splits that have finished or are idle.
 */
#pragma once

#include "connector/source.h"
#include "operator/operator.h"

typedef struct {
    int64_t watermark;
    int64_t active_at_ms; /* When it last had rows, or rows waiting. */
    bool idle;
    void *generator_state; /* Made on first use, if the source has a WatermarkGenerator. */
} SplitClock;

typedef struct {
    const Source *source;
    Arena arena;
    LIST(SplitClock) clocks; /* Alongside Source.splits. */
    size_t first_open;       /* Every split before this one has finished. */
    int64_t idle_timeout_ms; /* Zero: never idle. */
} Watermarks;

/* Takes in the splits that the source has found since the last call. */
void watermarks_follow_splits(Watermarks *watermarks, int64_t now_ms);
void watermarks_mark_idle_splits(Watermarks *watermarks, int64_t now_ms);
/* Of all splits but `except`, which may be NULL. */
CombinedWatermark watermarks_combine(Watermarks *watermarks, const Split *except);
/* The slowest split that is neither finished nor idle, or NULL. */
const Split *watermarks_slowest_split(const Watermarks *watermarks);

void watermarks_save(const Watermarks *watermarks, Buffer *out);
void watermarks_restore(Watermarks *watermarks, Reader *saved);
