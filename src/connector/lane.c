#include "connector/lane.h"

enum { LANES_PER_WORKER = 4, FULL_BYTES = 4 << 20 };

size_t lanes_wanted(const ConnectorContext *context) {
    return context->workers > 1 ? MIN(context->workers * LANES_PER_WORKER, MOST_LANES) : 0;
}

static void note_report(void *context, ReportLevel level, const char *message) {
    (void)level;
    (void)message;
    ((Lane *)context)->has_reported = true;
}

void lane_open(Lane *lane, const Source *source) {
    *lane = (Lane){
        .reporter = {.emit = note_report, .context = lane},
        .preparer = source->open_preparer ? source->open_preparer(source) : NULL,
    };
}

void lane_close(Lane *lane) {
    arena_free(&lane->arena);
    if (lane->preparer) lane->preparer->close(lane->preparer);
}

PreparedBatch *lane_prepare(Lane *lane, const Batch *batch) {
    return lane->preparer && batch->rows ? lane->preparer->run(lane->preparer, batch, &lane->arena)
                                         : NULL;
}

bool lane_is_full(const Lane *lane) {
    return arena_used_bytes(&lane->arena) > FULL_BYTES;
}

VECTORISED static void add_to_each(int64_t *values, size_t count, int64_t amount) {
    for (size_t i = 0; i < count; i++) values[i] += amount;
}

void positions_shift(int64_t *positions, size_t count, int64_t shift) {
    if (shift) add_to_each(positions, count, shift);
}
