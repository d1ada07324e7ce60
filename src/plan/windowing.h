/* windowing.h: lays windows over a relation. */
#pragma once

#include "plan/relation.h"

extern const char *const window_kind_names[]; /* By WindowKind; NULL-terminated. */

/* Refuses a column that is no time attribute, and says how to get one. */
MUST_USE Status relation_check_time_attribute(Relation input, size_t column, Span span, Error *err);
/* Says how to make event time from a column that is no timestamp. */
void hint_at_time_column(Error *err, const Field *field);
/* Completes a window that has its kind, sizes and span, by what its time column is. */
MUST_USE Status window_set_time(PlanBuilder *builder, Relation input, size_t column, Span span,
                                WindowSpec *window, Error *err);

Field window_field(Arena *arena, const WindowSpec *window, WindowPart part);
ColumnTraits window_traits(const WindowSpec *window, WindowPart part);
/* "HOP(ts, every 10 s, 1 min)" */
void window_write(Buffer *out, const WindowSpec *window, const char *time);

static inline IndexList session_keys(const WindowAssignSpec *spec) {
    return (IndexList){(size_t *)spec->keys, spec->key_count, spec->key_count};
}

/* A window function: the input's columns, then the window's. `keys` partition a SESSION. */
Relation relation_window(PlanBuilder *builder, Relation input, WindowSpec window, IndexList keys);
