/* out.h: turns the values that callbacks give into columns.
 *
 *     rows_lend(&rows, &shape, batch, err);
 *     weir_out *out = out_begin(&rows, arena, row_type, OUT_ONE, batch->rows);
 *     for (size_t i = 0; i < batch->rows; i++) {
 *         weir_status returned = callback(context, (weir_row){rows.columns, i}, out);
 *         out_end_call(out, returned);
 *         if (rows_failed(&rows, returned)) ... rows_failure(&rows, returned, "my_step") ...
 *     }
 *     const Column *columns = out_finish(out);    with out->count rows, unless rows.status is set
 */
#pragma once

#include "api/rows.h"

typedef enum {
    OUT_ONE,        /* Each call gives one row, without weir_emit. */
    OUT_MANY,       /* Each call gives the rows that it ends with weir_emit. */
    OUT_BATCH,      /* One call gives a row for each of the owner's batch. */
    OUT_FLAT_BATCH, /* The same, or for each that weir_out_select lists. */
    OUT_FIELDS,     /* Inside a ROW. */
    OUT_ITEMS,      /* Inside a collection. */
} OutKind;

struct weir_out {
    weir_rows *owner;
    Arena *arena;
    OutKind kind;
    const Type *type; /* Its fields name the columns. */
    Column *columns;
    size_t count;        /* Rows that are complete. */
    size_t row;          /* Where values go. */
    size_t capacity;     /* Above `row`. */
    bool touched;        /* Something has been put since the last row ended. */
    weir_out **nested;   /* By column, made on first use. */
    bool can_end, ended; /* By weir_end_stream. */
    /* Of OUT_ITEMS: the row of the collection that they belong to. */
    Column *collection;
    size_t collection_row;
    /* Of a batch: */
    bool turned;           /* weir_out_at has chosen `row`, and there was no mistake by then. */
    const Column **passed; /* By column: the input's that takes its place, or NULL. */
    const uint32_t *from;  /* The input's row for each row; NULL unless they were selected. */
};

/* All lives in `arena`. `rows` is a guess, but for a batch. */
weir_out *out_begin(weir_rows *owner, Arena *arena, const Type *row, OutKind kind, size_t rows);
void out_grow(weir_out *out);
/* One without columns, for a callback that can only fail. */
weir_out *out_for_failure(weir_rows *owner, Arena *arena);
/* A row that was begun and not ended would be lost unseen, so that is a mistake. */
COLD void out_refuse_open_row(weir_out *out);
/* Likewise for the items of the collections in the row. */
void out_check_items(weir_out *out);

static inline void out_end_row(weir_out *out) {
    if (UNLIKELY(out->nested)) out_check_items(out);
    out->touched = false;
    out->count = ++out->row;
    if (UNLIKELY(out->row == out->capacity)) out_grow(out);
}

/* After each call of a row callback. */
static inline void out_end_call(weir_out *out, weir_status returned) {
    if (UNLIKELY(returned != WEIR_OK)) return;
    if (out->kind == OUT_ONE) {
        out_end_row(out);
    } else if (UNLIKELY(out->touched)) {
        out_refuse_open_row(out);
    }
}

/* One column per field. A NULL where the type says NOT NULL is a mistake of the owner's: its error
 * then names that row of the output, and `count` is cut to the rows before it. */
Column *out_finish(weir_out *out);

/* After a batch callback, and as it turns to another row. Blames the row that it had turned to for
 * a mistake that names none. */
void out_leave_row(weir_out *out);

/* The rest is shared by the public calls. */

/* Whether `out` is that of a batch. If not, that is a mistake. */
bool out_check_batch(weir_out *out, const char *call);

/* A column of a row, or NULL: after a mistake, and inside a ROW that is NULL. */
static ALWAYS_INLINE const Column *row_column(weir_row row, size_t column, const char *call) {
    if (UNLIKELY(!row.columns)) return NULL;
    if (LIKELY(column < row.columns->type->field_count)) return &row.columns->columns[column];
    rows_refuse_column(row.columns->owner, call, row.columns->type, column);
    return NULL;
}

/* A column to put a value in, or NULL after a mistake. */
static ALWAYS_INLINE Column *out_column(weir_out *out, size_t column, const char *call) {
    if (UNLIKELY(!out)) return NULL;
    out->touched = true;
    if (LIKELY(column < out->type->field_count)) return &out->columns[column];
    rows_refuse_column(out->owner, call, out->type, column);
    return NULL;
}

/* Whether a column's values are an array of what the batch form has for that storage. */
static inline bool type_is_lent_as(const Type *type, Storage storage) {
    return storage == STORAGE_I8 ? type->kind == TYPE_BOOLEAN : type_storage(type) == storage;
}

static inline weir_text text_of_str(Str text) {
    return (weir_text){text.data ? text.data : "", text.size};
}

static inline Str str_of_text(weir_text text) {
    return text.data ? (Str){text.data, text.size} : STR("");
}
