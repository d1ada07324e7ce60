/* batch.h: rows in flight, stored by column.
 *
 * A batch is the unit of work between operators. It is borrowed: it and all it points to are
 * read-only, and valid until the call that received it returns. State must never point into one.
 */
#pragma once

#include "base/error.h"
#include "column/column.h"

/* What sources and operators aim for, so that a batch stays in cache. More rows are legal. */
enum { BATCH_DEFAULT_ROWS = 1024 };

#define WATERMARK_NONE INT64_MIN
#define WATERMARK_END INT64_MAX /* No row will follow. */

typedef enum { CHANGE_INSERT, CHANGE_UPDATE_BEFORE, CHANGE_UPDATE_AFTER, CHANGE_DELETE } ChangeKind;

/* The file or partition that rows were read from. */
typedef struct {
    const char *name; /* "data/a.csv", "topic orders partition 3" */
    const char *unit; /* What a position counts: "line", "offset" */
} Origin;

typedef struct {
    size_t rows;
    size_t column_count;
    const Column *columns;
    const uint8_t *changes;   /* A ChangeKind per row; NULL when all are inserts. */
    const Origin *origin;     /* NULL once rows no longer stand for single records. */
    const int64_t *positions; /* Each row's place in the origin. */
    const struct Original *const *originals; /* Or NULL: each row's record. See original.h. */
} Batch;

static inline ChangeKind batch_change(const Batch *batch, size_t row) {
    return batch->changes ? batch->changes[row] : CHANGE_INSERT;
}

/* Whether a change takes its row back. */
static inline bool change_retracts(ChangeKind kind) {
    return kind == CHANGE_UPDATE_BEFORE || kind == CHANGE_DELETE;
}

/* The selected rows. `demand` is that of a ROW with one field per column. */
Batch batch_take(Arena *arena, const Batch *from, const Demand *demand, Selection selection);

/* For messages: "data/a.csv line 7". Empty when the origin is NULL. */
typedef struct {
    char text[512];
} Place;
Place origin_place(const Origin *origin, int64_t position);
Place batch_place(const Batch *batch, size_t row);

/* If the error names a row of this batch, puts that row's place before its message. */
Status batch_locate_error(const Batch *batch, Error *err);

/* A copy that points into nothing but the arena and its origin. It has no originals. */
Batch batch_copy(Arena *arena, const Batch *from);
