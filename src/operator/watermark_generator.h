/* watermark_generator.h: watermarks that a program's code makes, in place of an expression. */
#pragma once

#include "column/batch.h"

typedef struct WatermarkGenerator WatermarkGenerator;

/* Each split has a `state` of its own, which starts as `state_size` zeros and is not stored. */
struct WatermarkGenerator {
    size_t state_size;
    /* *column is what the watermark's expression gave for a split's rows. It becomes the watermark
     * after each row if `each_row`, and NULLs otherwise. A failure names its row. */
    Status (*see)(const WatermarkGenerator *generator, void *state, bool each_row, Arena *arena,
                  Column *column, Error *err);
    /* For the timer. May give WATERMARK_NONE. */
    int64_t (*ask)(const WatermarkGenerator *generator, void *state);
};
