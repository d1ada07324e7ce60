/* decode.h: the text that a database answers with, into the columns of a batch. */
#pragma once

#include "connector/jdbc/table.h"

typedef struct ValueDecoder ValueDecoder;

typedef struct {
    const StoredTable *table;
    LIST(ValueDecoder) values; /* One for each column that is used. */
    const char *select_list;   /* What to ask for. Empty if no column is used. */
    Arena *arena;              /* Of the batch that is being built. */
    Column *columns;
    size_t rows;
} RowDecoder;

RowDecoder row_decoder(Arena *arena, const StoredTable *table);
void row_decoder_begin(RowDecoder *decoder, Arena *arena, size_t expected_rows);
/* `cells` starts with those of the select list. A row that fails is left out. */
MUST_USE Status row_decoder_add(RowDecoder *decoder, const Str *cells, Error *err);
Batch row_decoder_finish(const RowDecoder *decoder);
