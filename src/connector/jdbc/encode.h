/* encode.h: rows as SQL literals, or as the lines of a COPY. A value can only ever be a value. */
#pragma once

#include "connector/jdbc/table.h"

typedef struct ValueEncoder ValueEncoder;

typedef enum {
    AS_LITERALS,
    AS_SOUGHT_KEY, /* Literals too, but never rounded to suit their columns. */
    AS_COPY_LINE,
} RowForm;

typedef struct {
    RowForm form;
    size_t count;
    ValueEncoder *values;
} RowEncoder;

/* For some of the declared columns. It lives in the arena. */
RowEncoder row_encoder(Arena *arena, const StoredTable *table, IndexList declared, RowForm form);

/* Appends "(1,'a')" or a line. `columns` has one for each of the encoder's. Fails for text that the
 * database cannot hold. */
MUST_USE Status row_encoder_write(const RowEncoder *encoder, Buffer *out, const Column *columns,
                                  size_t row, Error *err);

/* The cells of an answer as the line of a COPY, without its end. */
void cells_write(Buffer *out, const Str *cells, size_t count);

/* Copies of some of a batch's columns, for row_encoder_write. */
const Column *columns_at(Arena *arena, const Column *columns, IndexList indices);
