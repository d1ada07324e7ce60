/* sorting.h: ORDER BY, for any front end. */
#pragma once

#include "operator/sort/sort.h"
#include "plan/relation.h"

extern const PlanKind PLAN_SORT, PLAN_TIME_SORT;

/* The same columns, in the order of the time attribute `time_column` and then of `ties`. Each row
 * is sent before the watermark that covers it. The input only appends. */
Relation relation_sort_by_time(PlanBuilder *builder, Relation input, size_t time_column,
                               SortOrder ties, Lateness lateness, Span span);
/* The same, for a reader that needs that order only among rows with equal keys. */
Relation relation_sort_keys_by_time(PlanBuilder *builder, Relation input, TimeSortSpec spec);
/* The same columns, sorted once the input has ended. Rows that tie stay in order. */
Relation relation_sort(PlanBuilder *builder, Relation input, SortOrder order, Span span);

RowTime relation_row_time(Relation input, size_t column, Span span);
PlanNode *plan_time_sort(PlanBuilder *builder, PlanNode *input, TimeSortSpec spec);

/* The rest is for the hooks of nodes whose columns start with their input's, and that store those
 * in demand. */

/* Asks for those columns whole, as they are stored. */
void need_stored_columns(Settler *settler, PlanNode *node);
void need_order(Settler *settler, const PlanNode *input, SortOrder order);
void write_stored_columns(Buffer *out, const PlanNode *node, unsigned style);
void write_order(Buffer *out, const char *label, const PlanNode *input, SortOrder order,
                 unsigned style);
void write_row_time(Buffer *out, const PlanNode *input, const RowTime *time);
