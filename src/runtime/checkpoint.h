/* checkpoint.h: what a checkpoint holds, and its file. docs/state-format.md has the layout. */
#pragma once

#include "connector/sink.h"

enum { CHECKPOINT_FORMAT_VERSION = 1 };

/* The position of one source, or what one sink has staged. */
typedef struct {
    const char *name;
    const char *connector; /* Empty for VALUES and for a SELECT's result. */
    const char *identity;  /* As in TableFacts. */
    Str saved;             /* The connector's own bytes. */
    Str watermarks;
    bool ended;
} SavedTable;

typedef LIST(SavedTable) SavedTables;

typedef struct {
    Barrier barrier;
    int64_t time_ms;
    const char *statement;  /* Where the job was written, for people: "job.sql:12". */
    int64_t statement_hash; /* Tells an edited statement from one that has already run. */
    const char *savepoint;  /* Identifies the savepoint that this run began from, or is empty. */
    bool finished;          /* The job read all its input. */
    bool exactly_once;      /* Some sink must not see the rows before it again. */
    bool decided;           /* Whether it happened is for a sink's commit marker to say. */
    SavedTables sources, sinks;
    Str manifest; /* Of the operators' state. */
} Checkpoint;

void checkpoint_encode(const Checkpoint *checkpoint, Buffer *out);
/* The result lives in `arena`. Damage is ERR_DATA; a newer format, like any other failure, is not.
 */
MUST_USE Status checkpoint_read(Arena *arena, const char *path, Checkpoint *out, Error *err);
/* The same, of bytes that live as long. `path` is only for messages. */
MUST_USE Status checkpoint_decode(Arena *arena, Str bytes, const char *path, Checkpoint *out,
                                  Error *err);

static inline bool barrier_equal(const Barrier *a, const Barrier *b) {
    return a->number == b->number && strcmp(a->run_id, b->run_id) == 0;
}
