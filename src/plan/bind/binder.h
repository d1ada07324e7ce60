/* binder.h: gives syntax its meaning, by looking names up and building relations and expressions.
 *
 * One binder serves one job, so that a view or table that the job reads twice is built once. Each
 * construct has a file of its own in this folder.
 */
#pragma once

#include "plan/aggregation.h"
#include "plan/catalog.h"
#include "plan/over.h"
#include "plan/planner.h"
#include "plan/row_joining.h"

enum { BINDER_MAX_NESTING = 500 }; /* Of queries, through all the views that they read. */

typedef struct CommonTable CommonTable;
struct CommonTable {
    const char *name;
    Relation relation;
    const CommonTable *outer;
};

typedef struct Correlation Correlation;

/* A table or view that has been bound. */
typedef struct {
    const CatalogEntry *entry;
    const AstTable *table; /* The entry's at the time. */
    Properties hinted;
    Relation relation; /* Without a node while a view is being bound. */
} BoundEntry;

typedef struct {
    PlanBuilder plan;
    Arena *arena;
    const PlannerOptions *options;
    const Catalog *catalog;
    Database *database;               /* Where unqualified names are found. */
    const CommonTable *common_tables; /* Innermost first. */
    LIST(BoundEntry *) bound;
    AstHintList hints;         /* Of the SELECT whose FROM is being bound. */
    Correlation *correlation;  /* Of the innermost subquery in an expression, or NULL. */
    const AstQuery *outermost; /* The one whose ORDER BY is that of the result. */
    size_t nesting;
    bool in_view;
    bool borrows_nodes; /* It has read a program's view, so its job needs copies. See copy.h. */
} Binder;

/* The columns of a scope that one item of FROM gave. */
typedef struct {
    const char *name;     /* NULL for a subquery without an alias. */
    const char *database; /* Set if `name` is a table's own, which may be qualified. */
    size_t first, count;
} ScopeRange;

typedef struct Grouping Grouping;
typedef struct Navigation Navigation;

/* An expression that had to be bound before the one around it. */
typedef struct {
    const AstExpr *ast;
    const Expr *expr;
} Prepared;

/* What a SELECT gives: its items, and after them the ORDER BY keys that are none of those. */
typedef struct {
    ExprList exprs;
    StringList names;
    size_t visible;         /* The number of items. */
    size_t parameter_count; /* The last of those are a correlated subquery's parameters. */
    SortOrder order;
} SelectItems;

/* The calls with OVER that a SELECT makes. Until the width of their input is known, their results
 * are the columns from FIRST_OVER_COLUMN on. */
typedef struct {
    const AstSelect *select;
    OverCalls calls;
} Overs;

enum { FIRST_OVER_COLUMN = 1 << 30 };

/* What the names in an expression can mean. */
typedef struct Scope {
    Relation input;
    LIST(ScopeRange) ranges;
    Grouping *grouping;           /* Set where expressions are over groups of the input's rows. */
    const char *clause;           /* Completes "... is not allowed in ". */
    const Navigation *navigation; /* Set in the DEFINE and MEASURES of MATCH_RECOGNIZE. */
    /* The columns that * stands for and that a bare name can mean. NULL: all of the input's. */
    const Type *shown;
    const size_t *shown_columns;
    LIST(Prepared) prepared;
    Overs *overs;             /* Set where OVER is allowed. */
    const SelectItems *items; /* Set where their names hide the input's columns. */
    /* In a subquery that reads the query around it: where the input has the columns that it reads.
     */
    const Correlation *correlation;
    size_t first_parameter;
    const int64_t *hinted_ttl_ms; /* For an aggregation over it, or NULL. */
} Scope;

static inline Status refuse_unsupported(const char *what, Span span, Error *err) {
    return error_set(err, ERR_SQL, span, "%s is not supported", what);
}

/* scope.c */
Scope scope_of(Binder *binder, Relation input, const char *name, const char *database);
Scope scope_for_clause(const Scope *scope, const char *clause);
const Type *scope_shown_row(const Scope *scope);
size_t scope_shown_column(const Scope *scope, size_t index);
void scope_show(Binder *binder, Scope *scope, IndexList columns);
/* Replaces the input with one that has further columns, which no name reaches. */
void scope_widen(Scope *scope, Relation input);
/* Whether the path starts with one of its tables and a column of that; or with a column. */
bool scope_has_qualified(const Scope *scope, AstNameList path);
bool scope_has_column(const Scope *scope, AstNameList path);
/* A column of the input, or a field of one. */
MUST_USE Status scope_resolve(Binder *binder, const Scope *scope, AstNameList path,
                              const Expr **out, Error *err);
/* Appends what `path`.* stands for. */
MUST_USE Status scope_expand_star(Binder *binder, const Scope *scope, const AstExpr *star,
                                  ExprList *exprs, StringList *names, Error *err);
MUST_USE Status bind_field(Binder *binder, const Expr *row, AstName name, const Expr **out,
                           Error *err);
/* The index of a field of a ROW. `what` is "column" or "field". */
MUST_USE Status find_field(const Type *row, AstName name, const char *what, size_t *out,
                           Error *err);
MUST_USE Status check_distinct_names(AstNameList names, Error *err);

/* literal.c */
MUST_USE Status bind_literal(Binder *binder, const AstExpr *ast, const Expr **out, Error *err);

/* expression.c */
MUST_USE Status bind_expr(Binder *binder, const Scope *scope, const AstExpr *ast, const Expr **out,
                          Error *err);
MUST_USE Status bind_exprs(Binder *binder, const Scope *scope, AstExprList asts, ExprList *out,
                           Error *err);
MUST_USE Status bind_condition(Binder *binder, const Scope *scope, const char *clause,
                               const AstExpr *ast, const Expr **out, Error *err);
/* An expression that must be the name of one of the input's columns. */
MUST_USE Status bind_column(Binder *binder, const Scope *scope, const AstExpr *ast, size_t *out,
                            Error *err);

/* grouping.c */
struct Grouping {
    Aggregation aggregation;
    Scope rows;           /* For keys and the arguments of aggregates. */
    IndexList key_depths; /* Of the keys' syntax: only what is as deep can be the same. */
};
MUST_USE Status bind_grouping(Binder *binder, const Scope *rows, const AstSelect *select, Span span,
                              Grouping *out, Error *err);
/* The index of the key that `ast` spells, or -1. */
int grouping_find_key(Binder *binder, const Grouping *grouping, const AstExpr *ast, Error *scratch);
/* Turns a column of the rows, or a field of one, into the same of the groups. */
MUST_USE Status grouping_lift(Binder *binder, const Grouping *grouping, const Expr *expr,
                              const Expr **out, Error *err);
const Expr *grouping_key(Binder *binder, const Grouping *grouping, size_t key, Span span);

/* aggregate_call.c */
bool is_grouping_function(const AstExpr *ast); /* GROUPING, or TUMBLE_START's kind. */
bool is_group_function(const Binder *binder,
                       const AstExpr *ast); /* An aggregate, GROUPING, or TUMBLE_START's kind. */
const AstExpr *find_aggregate(const Binder *binder,
                              const AstExpr *ast); /* The first in it, or NULL. */
MUST_USE Status bind_aggregate(Binder *binder, const Scope *rows, const AstExpr *ast,
                               AggregationCall *call, Error *err);
bool same_call(const AggregationCall *a, const AggregationCall *b);
MUST_USE Status bind_group_function(Binder *binder, const Scope *scope, const AstExpr *call,
                                    const Expr **out, Error *err);

/* user_call.c */
const UserFunction *find_user_function(const Binder *binder, const AstExpr *call); /* Or NULL. */
bool is_user_aggregate(const Binder *binder, const AstExpr *call);
bool is_user_table_function(const Binder *binder, const AstFrom *from);
/* Whether the name is that of a built-in function which the parser or the binder treats apart. */
bool is_special_function(const AstExpr *call);
void offer_user_functions(const Binder *binder, Nearest *nearest);
/* For a call with a database that names no function. */
MUST_USE Status refuse_qualified_call(const Binder *binder, const AstExpr *call, Error *err);
MUST_USE Status bind_user_scalar(Binder *binder, const Scope *scope, const AstExpr *call,
                                 const Expr **out, Error *err);
/* A table function's rows for each row of `left`, as an ARRAY. */
MUST_USE Status bind_user_rows(Binder *binder, const Scope *left, const AstExpr *call,
                               const Expr **out, Error *err);

/* window.c */
/* A constant interval of days or less, in milliseconds. */
MUST_USE Status bind_duration(Binder *binder, const AstExpr *ast, int64_t *out, Error *err);
MUST_USE Status bind_table_function(Binder *binder, const AstExpr *call, Relation *out, Error *err);
bool is_group_window(const AstExpr *ast); /* TUMBLE(...), as in GROUP BY. */
bool is_window_property(const AstExpr *ast);
MUST_USE Status bind_group_window(Binder *binder, const Scope *rows, const AstExpr *call,
                                  WindowSpec *out, Error *err);
MUST_USE Status bind_window_property(Binder *binder, const Grouping *grouping, const AstExpr *call,
                                     const Expr **out, Error *err);

/* match.c, match_term.c */
typedef Status CallBinder(Binder *binder, const Scope *scope, const AstExpr *call, const Expr **out,
                          Error *err);
MUST_USE Status bind_match(Binder *binder, const AstFrom *from, Relation *out, Error *err);
/* These two are for a scope with a `navigation`. NULL: the call means what it does elsewhere. */
CallBinder *match_call_binder(const Binder *binder, const AstExpr *call);
MUST_USE Status bind_match_name(Binder *binder, const Scope *scope, const AstExpr *ast,
                                const Expr **out, Error *err);

/* query.c */
MUST_USE Status bind_query(Binder *binder, const AstQuery *query, Relation *out, Error *err);
/* Gives a relation the column names of an alias, if it lists any. */
MUST_USE Status bind_column_aliases(Binder *binder, AstNameList names, Relation *relation,
                                    Error *err);

/* select.c */
MUST_USE Status bind_select(Binder *binder, const AstQuery *query, Relation *out, Error *err);
/* `out` has a column for each of the items, and is not yet sorted. */
MUST_USE Status bind_sorted_select(Binder *binder, const AstQuery *query, AstSortList keys,
                                   SelectItems *items, Relation *out, Error *err);

/* order.c */
MUST_USE Status bind_sorted_query(Binder *binder, const AstQuery *query, Relation *out, Error *err);
/* Sets items->order. */
MUST_USE Status bind_sort_keys(Binder *binder, const Scope *scope, AstSortList keys,
                               SelectItems *items, Error *err);
SortField bind_sort_field(AstSortKey key, size_t column);
MUST_USE Status check_sortable(const Expr *key, Error *err);
/* The item of that name, or NULL. */
MUST_USE Status find_item(const SelectItems *items, AstName name, const Expr **out, Error *err);

/* over.c */
bool needs_over(const AstExpr *ast); /* ROW_NUMBER, LAG and their kind. */
MUST_USE Status bind_over(Binder *binder, const Scope *scope, const AstExpr *ast, const Expr **out,
                          Error *err);
MUST_USE Status check_window_clause(const AstSelect *select, Error *err);
/* Appends the results to the rows, and points the expressions that read them there. */
MUST_USE Status apply_overs(Binder *binder, const Overs *overs, Relation *rows, ExprList readers,
                            Error *err);

/* from.c */
/* The query of a WITH that a name stands for, or NULL. It hides a table of that name. */
const CommonTable *find_common_table(const Binder *binder, AstNameList path);
MUST_USE Status bind_from(Binder *binder, const AstFrom *from, Scope *out, Error *err);
/* `hinted` are the options that hints give this use of a table. */
MUST_USE Status bind_entry(Binder *binder, const CatalogEntry *entry, Properties hinted, Span span,
                           Relation *out, Error *err);
/* Refuses a STATE_TTL hint that names nothing in FROM. *out is what the hints give an aggregation
 * over all of FROM, or NULL. */
MUST_USE Status bind_aggregation_ttl(Binder *binder, AstHintList hints, const Scope *from,
                                     const int64_t **out, Error *err);
/* Replaces *ttl_ms if a STATE_TTL hint of a SELECT names that table or alias, which may be NULL. */
MUST_USE Status bind_state_ttl(Binder *binder, AstHintList hints, const char *name, int64_t *ttl_ms,
                               Error *err);
MUST_USE Status bind_option_hints(Binder *binder, AstHintList hints, Properties *out, Error *err);

/* The FROM of a SELECT, which may have none. */
MUST_USE Status bind_select_from(Binder *binder, const AstQuery *query, Scope *out, Error *err);

/* join.c, row_join.c */
MUST_USE Status bind_join(Binder *binder, const AstFrom *from, Scope *out, Error *err);
MUST_USE Status bind_unnest(Binder *binder, const AstFrom *unnest, Scope *out, Error *err);

/* subquery.c */
/* Applies WHERE, and joins the subqueries that later clauses evaluate for each row. */
MUST_USE Status prepare_rows(Binder *binder, const AstSelect *select, AstSortList keys,
                             bool grouped, Scope *rows, Error *err);
/* Makes the groups now if subqueries must be joined to them. If not, they are left without a node.
 */
MUST_USE Status prepare_groups(Binder *binder, const AstSelect *select, AstSortList keys,
                               Scope *scope, Relation *groups, Error *err);

/* correlation.c */
/* Whether a name in a subquery means a column of a query around it. */
bool is_outer_name(const Binder *binder, const Scope *scope, AstNameList path);
MUST_USE Status bind_outer_name(Binder *binder, const Scope *scope, const AstExpr *name,
                                const Expr **out, Error *err);
/* As bind_from, inside a subquery. */
MUST_USE Status correlate_from(Binder *binder, const AstSelect *select, Scope *out, Error *err);
/* The columns by which a subquery must group besides its own keys, and which it gives last. */
ExprList parameter_columns(Binder *binder, const Scope *scope);

/* schema.c */
typedef struct {
    const Type *row;             /* All the declared columns. */
    const Expr *const *computed; /* By column, over `row`; NULL for those that are stored. */
    const Expr *watermark;       /* Over `row`, or NULL. */
    size_t time_column;
} Schema;
/* Checks a table's definition, but not its options. */
MUST_USE Status bind_schema(Binder *binder, const AstTable *table, Schema *out, Error *err);
/* Refuses anything but columns with types. */
MUST_USE Status bind_plain_columns(Binder *binder, const AstTable *table, Span span,
                                   const Type **out, Error *err);
ColumnTraits schema_traits(const Schema *schema, size_t column);

/* table.c */
typedef struct {
    PlanTable table;
    const Type *row;       /* The columns of the connector's batches. */
    const int *columns;    /* For each declared column, its place in `row`, or -1. */
    WatermarkSpec options; /* What scan.watermark.* says. */
} ConfiguredTable;

typedef enum { USE_READ, USE_LOOKUP, USE_APPEND, USE_OVERWRITE } TableUse;

MUST_USE Status configure_table(Binder *binder, const CatalogEntry *entry, Properties hinted,
                                TableUse use, Span span, ConfiguredTable *out, Error *err);
MUST_USE Status bind_scan(Binder *binder, const CatalogEntry *entry, Properties hinted, Span span,
                          Relation *out, Error *err);
/* `keys` are the physical columns for which a join has values. Sets all but out->keys. */
MUST_USE Status bind_lookup_table(Binder *binder, const CatalogEntry *entry, const Schema *schema,
                                  Properties hinted, IndexList keys, Span span, LookupPlan *out,
                                  Error *err);

/* insert.c */
MUST_USE Status bind_insert(Binder *binder, const AstInsert *insert, PlanNode **out, Error *err);
/* As bind_insert, with the table and the query already bound. */
MUST_USE Status bind_sink(Binder *binder, const CatalogEntry *entry, const AstInsert *insert,
                          Relation rows, PlanNode **out, Error *err);
