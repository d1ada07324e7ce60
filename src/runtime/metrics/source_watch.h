/* source_watch.h: the figures of one source and its splits, through all restarts of its job. */
#pragma once

#include "runtime/metrics/delays.h"

typedef struct {
    char *name;
    uint64_t rows;
    int64_t rows_at_ms;    /* On the steady clock: its last row, or when it was found. */
    int64_t first;         /* Extent.next when it was found. */
    int64_t last_position; /* Of its last row. */
    Delays *delays;        /* NULL until it has timestamps. */
} SplitWatch;

typedef struct {
    uint64_t of[RECORD_COUNT_KINDS];
    uint64_t diverted_rows;
} SourceCounts;

typedef struct {
    const PlanNode *node;
    const PipelineSource *open; /* NULL while the job has no pipeline. */
    Arena arena;
    LIST(SplitWatch) splits; /* Alongside Source.splits. */
    Delays *delays;
    uint64_t rows, records_with_rows, dead_letters;
    int64_t rows_at_ms;   /* As in SplitWatch. */
    SourceCounts earlier; /* Of the pipelines that have closed. */
} SourceWatch;

typedef LIST(SourceWatch) SourceWatches;

SourceWatch source_watch_new(const PlanNode *node, Delays *of_job);
void source_watch_free(SourceWatch *watch);

void source_watch_attach(SourceWatch *watch, const PipelineSource *source, int64_t now_ms);
void source_watch_detach(SourceWatch *watch);
/* Takes in the splits that the source has found since the last call. */
void source_watch_follow(SourceWatch *watch, int64_t now_ms);
/* `polled` has a split, and its rows have been through the operators. */
void source_watch_count(SourceWatch *watch, Deliveries *deliveries, const Polled *polled,
                        int64_t now_ms);
weir_source_metrics source_watch_read(const SourceWatch *watch, Arena *arena, int64_t now_ms);
