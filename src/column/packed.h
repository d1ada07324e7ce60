/* packed.h: batches as bytes, by column, for another process that knows their type.
 *
 *     batch    rows; the change kinds, or nothing; the origin's name, unit and positions, or
 *              nothing; the columns in demand
 *     column   a byte: 0 if it is absent, else 1 + its Storage, plus 128 if a bit per row follows
 *              that says which are not NULL; then only those rows:
 *                  of a fixed size   as a column stores them
 *                  strings           32-bit lengths, then the bytes
 *                  collections       32-bit counts, then a column for each field, of the elements
 *                  a ROW             a column for each field in demand
 *
 * So nothing that lies in the slot of a NULL is ever sent.
 */
#pragma once

#include "column/batch.h"

/* `demand` is that of a ROW with one field per column. */
void batch_pack(Arena *scratch, const Batch *in, const Demand *demand, Selection rows, Buffer *out);
/* False unless the bytes are exactly one such batch. Strings are views into them, so they need
 * READ_PADDING after them. */
MUST_USE bool batch_unpack(Arena *arena, Str bytes, const Type *row, const Demand *demand,
                           Batch *out);
