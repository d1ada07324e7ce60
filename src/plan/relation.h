/* relation.h: builds a plan, step by step, for any front end.
 *
 * A Relation is a node together with what a query knows of its columns: their names, and which are
 * time attributes or window bounds. Nodes do not change while a plan is built, so a relation may be
 * used any number of times and its node is then shared.
 */
#pragma once

#include "plan/plan.h"

enum {
    PLAN_MAX_COLUMNS = 10000,
    PLAN_MAX_DEPTH = 1000,
    PLAN_MAX_WEIGHT = 1000000, /* Each node weighs one, and one more per column. */
};

typedef struct {
    Arena *arena;
    const Settings *settings;
    ExprBuilder exprs;
    size_t weight;
} PlanBuilder;

typedef LIST(const Expr *) ExprList;
typedef LIST(Field) FieldList;

typedef enum { TIME_NONE, TIME_EVENT, TIME_PROCESSING } TimeKind;
/* In the order of the columns that a window appends. */
typedef enum { WINDOW_START, WINDOW_END, WINDOW_TIME, WINDOW_PARTS } WindowPart;

typedef struct {
    TimeKind time;
    const WindowSpec *window; /* If set, the column is this part of that window. */
    WindowPart part;
    /* Why it is no time attribute. Either it comes unchanged from a table, */
    const char *table, *column;
    const char *watermarked; /* which may have its watermark on this other column, */
    /* or it was made from a time attribute here. */
    const char *lost_by;
    Span lost_at;
    const char *lost_fix; /* Or NULL. */
} ColumnTraits;

typedef struct {
    PlanNode *node;
    const Type *type; /* The node's, but perhaps with other names and nullability. */
    const ColumnTraits *traits;
} Relation;

PlanBuilder plan_builder(Arena *arena, const Settings *settings);
PlanNode *plan_node(PlanBuilder *builder, const PlanKind *kind, const Type *type,
                    PlanNode *const *inputs, size_t input_count, Span span);

/* A relation with the node's own names, and no traits. */
Relation relation_of(PlanBuilder *builder, PlanNode *node);
/* Refuses a plan that has outgrown the limits above. */
MUST_USE Status relation_check_size(const PlanBuilder *builder, Relation relation, Span span,
                                    Error *err);
const Expr *relation_column(PlanBuilder *builder, Relation relation, size_t index, Span span);
ExprList relation_columns(PlanBuilder *builder, Relation relation, Span span);
StringList relation_names(PlanBuilder *builder, Relation relation);
/* The traits of an expression over the relation. */
ColumnTraits relation_traits(Relation relation, const Expr *expr);
/* Makes a column a plain timestamp. `by` completes "... was lost by ". */
void traits_lose_time(ColumnTraits *traits, const char *by, Span span);

Relation relation_rename(PlanBuilder *builder, Relation relation, const char *const *names);
/* Gives a repeated name a number, as Flink does: id, id0, id1. */
Relation relation_with_unique_names(PlanBuilder *builder, Relation relation);

/* One row without columns: what a SELECT without FROM reads. */
Relation relation_unit(PlanBuilder *builder, Span span);
/* `cells` holds the rows one after another, each in the types of `type`. */
Relation relation_values(PlanBuilder *builder, const Type *type, const Expr *const *cells,
                         size_t rows, Span span);
/* The input's columns and then these, which have no traits. The caller sets the node. */
Relation relation_widened(PlanBuilder *builder, Relation input, const Field *more, size_t count);
Relation relation_first_columns(PlanBuilder *builder, Relation input, size_t count, Span span);
Relation relation_filter(PlanBuilder *builder, Relation input, const Expr *condition);
Relation relation_project(PlanBuilder *builder, Relation input, ExprList exprs,
                          const char *const *names, Span span);
/* A projection whose columns are named after their expressions. */
Relation relation_compute(PlanBuilder *builder, Relation input, ExprList exprs, Span span);
/* Casts each input to the types that all have in common. `op` is for messages: "UNION". */
MUST_USE Status relations_align(PlanBuilder *builder, Relation *inputs, const Span *spans,
                                size_t count, const char *op, Error *err);
/* Aligns the inputs first. */
MUST_USE Status relation_union(PlanBuilder *builder, const Relation *inputs, const Span *spans,
                               size_t count, Relation *out, Error *err);
Relation relation_limit(PlanBuilder *builder, Relation input, LimitSpec limit, Span span);

/* Widens the type of a column of UNION or VALUES to take in one more of its values. */
MUST_USE Status widen_column_type(Arena *arena, const Type **type, const Type *other, size_t column,
                                  Span span, Error *err);
/* Whether an expression reads any of the columns from `first` on. */
bool expr_reads_from(const Expr *expr, size_t first);
bool expr_reads_only(const Expr *expr, IndexList columns);
bool is_processing_time(const Expr *expr);

bool index_list_has(IndexList list, size_t index);
bool index_lists_match(IndexList a, IndexList b); /* In any order; neither has repeats. */
