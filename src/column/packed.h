/* packed.h: batches as bytes, by column, for another process that knows their types.
 *
 *     batch    rows; the change kinds, or nothing; the origin's name, unit and positions, or
 *              nothing; for each column in demand, its tag and a string that holds it
 *     column   a byte: 0 if it is absent, else 1 + its Storage, plus 128 if a bit per row follows
 *              that says which are not NULL; then only those rows:
 *                  of a fixed size   as a column stores them
 *                  strings           32-bit lengths, then the bytes
 *                  collections       32-bit counts, then a column for each field, of the elements
 *                  a ROW             a column for each field in demand
 *
 * So nothing that lies in the slot of a NULL is ever sent. These bytes are stored, and later
 * versions must read them: see docs/state-format.md.
 */
#pragma once

#include "column/batch.h"

/* A reader finds its columns by their tags, so it may want fewer than were packed, in another
 * order, and integers of another width that holds their values. Equal tags are paired off in order,
 * and the last one that was packed serves for any more. */
typedef struct {
    const Type *row;
    const Demand *demand;
    const uint64_t *tags; /* One per field. */
} PackedForm;

typedef enum { UNPACKED, LACKS_COLUMN, NOT_A_BATCH } Unpacking;

void batch_pack(Arena *scratch, const Batch *in, const PackedForm *form, Selection rows,
                Buffer *out);
/* Strings are views into the bytes, which so need READ_PADDING after them. */
MUST_USE Unpacking batch_unpack(Arena *arena, Str bytes, const PackedForm *form, Batch *out);

/* What is appended between these two reads as one string. The second takes what the first gives. */
size_t packed_begin_string(Buffer *out);
void packed_end_string(Buffer *out, size_t start);
