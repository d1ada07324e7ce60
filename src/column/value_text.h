/* value_text.h: values as people read and write them. */
#pragma once

#include "base/buffer.h"
#include "base/calendar.h"
#include "base/zone.h"
#include "column/batch.h"

/* As Flink's print connector shows it: 2024-03-05T07:08, [97, -1], {k=1}, +I[1, a], null. */
void value_write(Buffer *out, const Column *column, size_t row);
/* With its change kind: +I[a, 1]. No newline follows. */
void row_write(Buffer *out, const Batch *batch, size_t row);
/* As CAST(x AS STRING) gives it: 2024-03-05 07:08:00.000, TRUE, (1, a), NULL. */
void value_write_sql(Buffer *out, const Column *column, size_t row, const Zone *zone);
/* Makes texts[i] of each row of `rows` so, in the arena. */
void values_to_sql(Arena *arena, const Column *column, const uint64_t *rows, const Zone *zone,
                   Str *texts);

const char *change_kind_text(ChangeKind kind); /* "+I", "-U", "+U", "-D" */

/* The whole text, in any letter case: true, t, yes, y or 1, or their opposites. */
bool boolean_parse(Str text, bool *out);

/* What the text of a time means in a column of either timestamp type: text without an offset is
 * wall time in `zone`, and an instant in a TIMESTAMP column becomes that. */
static inline Timestamp timestamp_of_text(TimeText text, const Type *type, const Zone *zone,
                                          ZoneCache *cache) {
    int64_t millis = text.millis - text.offset_millis;
    if (text.has_offset != (type->kind == TYPE_TIMESTAMP_LTZ))
        millis = text.has_offset ? zone_to_wall(zone, cache, millis)
                                 : zone_to_instant(zone, cache, millis);
    return (Timestamp){millis, text.nanos};
}
