/* window_rank.c: Top-N of rows that carry their window, sent when that closes. */
#include "operator/key_groups.h"
#include "operator/rank/ranker.h"
#include "operator/window/firing.h"

typedef struct {
    TimelineNode node; /* At the end that these windows have. */
    Table partitions;
} Ending;

typedef struct {
    FiringRoot firing;
    Timeline endings;
} WindowRankRoot;

typedef struct {
    WindowOperator base;
    Ranker ranker;
    TableType table;
} WindowRank;

static Status window_rank_add(WindowOperator *base, const Batch *in, Error *err) {
    WindowRank *op = (WindowRank *)base;
    Arena *scratch = &base->base.scratch;
    Heap *heap = base->heap;
    RowTimes ends;
    TRY(clock_bound_times(scratch, &base->window, &in->columns[op->ranker.spec->end_column], &ends,
                          err));
    WindowRankRoot *root = HEAP_EDIT(WindowRankRoot, heap, HEAP_ROOT);
    Table **tables = (Table **)arena_alloc(scratch, in->rows * sizeof(Table *));
    uint32_t *kept = arena_alloc(scratch, in->rows * sizeof *kept);
    size_t count = 0;
    Ending *ending = NULL;
    for (size_t i = 0; i < ends.rows.count; i++) {
        size_t row = ends.rows.rows[i];
        int64_t end = ends.times[row];
        if (UNLIKELY(end <= root->firing.closed_until) && !base->window.processing_time) {
            firing_drop_late(base, in, row, end - 1);
            continue;
        }
        if (!ending || ending->node.time != end)
            ending =
                HEAP_EDIT(Ending, heap, timeline_ensure(heap, &root->endings, end, sizeof(Ending)));
        tables[count] = &ending->partitions;
        kept[count++] = (uint32_t)row;
    }
    Selection rows = {kept, count};
    const Str *keys = firing_row_keys(base, in, rows);
    ranker_keep_best(&op->ranker, in, rows,
                     table_upsert(scratch, heap, &op->table, tables, keys, count).values);
    return OK;
}

static Ref first_ending(const Heap *heap) {
    return timeline_first(heap, HEAP_READ(WindowRankRoot, heap, HEAP_ROOT)->endings);
}

static int64_t window_rank_next_end(const WindowOperator *base) {
    Ref first = first_ending(base->heap);
    return first ? timeline_time(base->heap, first) : INT64_MAX;
}

static Status window_rank_fire(WindowOperator *base, int64_t end, Error *err) {
    (void)end;
    WindowRank *op = (WindowRank *)base;
    Heap *heap = base->heap;
    Ref ending = first_ending(heap);
    TRY(ranker_drain(&op->ranker, &op->table, &HEAP_EDIT(Ending, heap, ending)->partitions, err));
    timeline_unlink(heap, &HEAP_EDIT(WindowRankRoot, heap, HEAP_ROOT)->endings, ending);
    heap_free(heap, ending, sizeof(Ending));
    return OK;
}

/* Nothing is left over: a window's rows are sent and freed as it fires. */
static void window_rank_free_spent(WindowOperator *base) {
    (void)base;
}

static bool release_ranking(void *heap, Ref entry) {
    ranking_free_records(heap, HEAP_EDIT(Ranking, heap, entry));
    return true;
}

static void window_rank_cut(WindowOperator *base, const KeyCut *cut) {
    Heap *heap = base->heap;
    FOR_EACH_IN_TIMELINE (ending, heap, HEAP_READ(WindowRankRoot, heap, HEAP_ROOT)->endings)
        cut_table(cut, heap, &((WindowRank *)base)->table,
                  &HEAP_EDIT(Ending, heap, ending)->partitions, release_ranking, heap);
}

static const WindowSteps WINDOW_RANK_STEPS = {.add_rows = window_rank_add,
                                              .next_end = window_rank_next_end,
                                              .fire = window_rank_fire,
                                              .free_spent = window_rank_free_spent,
                                              .cut = window_rank_cut};

static void free_ranker(void *ranker) {
    ranker_free(ranker);
}

Status window_rank_open(const RankSpec *spec, const OperatorContext *context, Operator **out,
                        Error *err) {
    WindowRank *op = firing_new(&WINDOW_RANK_STEPS, sizeof *op, spec->window, context);
    Operator *base = &op->base.base;
    op->ranker = ranker_make(base, spec);
    arena_defer(&base->arena, free_ranker, &op->ranker);
    firing_set_key(&op->base, spec->keys, spec->key_count);
    op->table = (TableType){.key = &op->base.key, .value_size = sizeof(Ranking)};
    Buffer form = {0};
    buffer_add_cstr(&form, "the best rows");
    ranker_write_layout(&form, &op->ranker);
    Status status = firing_start(&op->base, buffer_cstr(&form), out, err);
    buffer_free(&form);
    if (status == OK) op->ranker.heap = op->base.heap;
    return status;
}
