/* upserts.h: fits the changes of a table to those of the query that reads or writes it. */
#pragma once

#include "plan/relation.h"

/* The scan, normalised if its table gives upserts or may repeat its events. */
MUST_USE Status plan_read_changes(PlanBuilder *builder, PlanNode *scan, PlanNode **out, Error *err);

/* The input of a sink, materialised if need be. Refuses changes that the table cannot take. */
MUST_USE Status plan_write_changes(PlanBuilder *builder, const PlanTable *table, const Type *row,
                                   Span span, PlanNode **input, Error *err);

/* The same rows, trusted to be unique by these columns. */
Relation relation_keyed(PlanBuilder *builder, Relation input, IndexList key, Span span);
/* Takes each row as the new one for its key. */
Relation relation_of_upserts(PlanBuilder *builder, Relation input, IndexList key, Span span);

extern const PlanKind PLAN_KEYED;
