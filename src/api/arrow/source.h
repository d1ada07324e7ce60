/* source.h: an Arrow stream as a table. Its position is a count of rows. */
#pragma once

#include "api/arrow/import.h"
#include "connector/connector.h"

#include <stdatomic.h>

/* The TableSpec.context of such a table. */
typedef struct {
    const char *name;        /* For messages and checkpoints: "the Arrow table orders". */
    weir_arrow_source given; /* Its stream is `stream`. */
    struct ArrowArrayStream stream;
    atomic_flag stream_is_taken;
    const Type *arrow_row; /* As the stream's schema has it. */
    const Type *row;       /* As the table has it: timestamps and NOT NULL may differ. */
} ArrowTable;

extern const Connector arrow_connector;

/* Finds the columns of the table's stream, and reads no rows. */
MUST_USE Status arrow_table_describe(Arena *arena, ArrowTable *table, Error *err);
