/* ast.h: the syntax tree of queries and expressions.
 *
 * The tree says what was written and where; it knows nothing of tables or functions. It covers the
 * whole query language, so that what the planner cannot run is refused by name and position. Chains
 * of AND, OR and set operators are flat, and no tree is deeper than the limits in parser.h.
 */
#pragma once

#include "base/option.h"
#include "column/type.h"

typedef struct AstExpr AstExpr;
typedef struct AstQuery AstQuery;
typedef struct AstFrom AstFrom;
typedef struct AstPattern AstPattern;

typedef struct {
    const char *text; /* NULL where an optional name was left out. */
    Span span;
} AstName;

typedef LIST(AstName) AstNameList; /* A list of names, or the parts of a dotted one. */
typedef LIST(const AstExpr *) AstExprList;

static inline Span ast_names_span(const AstNameList *names) {
    return span_join(names->items[0].span, names->items[names->count - 1].span);
}

/* The index of a name in a list, or -1. */
static inline int ast_find_name(const AstNameList *names, const char *text) {
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i].text, text) == 0) return (int)i;
    return -1;
}

typedef struct {
    const AstExpr *expr;
    AstName alias;
} AstItem;

typedef LIST(AstItem) AstItemList;

typedef enum { NULLS_DEFAULT, NULLS_FIRST, NULLS_LAST } AstNullOrder;

typedef struct {
    const AstExpr *expr;
    bool descending;
    AstNullOrder nulls;
} AstSortKey;

typedef LIST(AstSortKey) AstSortList;

typedef enum {
    BOUND_UNBOUNDED_PRECEDING,
    BOUND_PRECEDING,
    BOUND_CURRENT_ROW,
    BOUND_FOLLOWING,
    BOUND_UNBOUNDED_FOLLOWING,
} AstBoundKind;

typedef struct {
    AstBoundKind kind;
    const AstExpr *distance;
} AstBound;

typedef enum { FRAME_DEFAULT, FRAME_ROWS, FRAME_RANGE } AstFrameKind;

/* What follows OVER, or an entry of the WINDOW clause. */
typedef struct {
    Span span;
    AstName name; /* In a WINDOW clause. */
    AstName base; /* The named window that this one is or extends. */
    AstExprList partition;
    AstSortList order;
    AstFrameKind frame;
    AstBound lower, upper;
} AstOver;

/* What may come with the arguments of an aggregate function. */
typedef struct {
    Span span; /* The first of them. */
    bool distinct;
    bool ignore_nulls;
    const AstExpr *filter;
    AstSortList order; /* WITHIN GROUP, or ORDER BY among the arguments. */
    const AstOver *over;
} AstModifiers;

typedef enum {
    AST_NAME,     /* `path` */
    AST_STAR,     /* `path`, perhaps empty, then ".*" */
    AST_FIELD,    /* args[0].`name` */
    AST_NULL,     /* Of `type`, or of none yet. */
    AST_BOOLEAN,  /* `value` */
    AST_NUMBER,   /* `text`, perhaps with a minus sign. */
    AST_STRING,   /* `text` */
    AST_BINARY,   /* `text` */
    AST_TEMPORAL, /* `text`, after the keyword of `type`. */
    AST_INTERVAL, /* `value`, in the unit of `type`. */
    AST_CAST,     /* args[0] to `type` */
    AST_TRY_CAST,
    AST_CALL,              /* Functions, operators and special syntax, as expr_call names them. */
    AST_BETWEEN,           /* value, low, high */
    AST_BETWEEN_SYMMETRIC, /* Likewise. */
    AST_SIMPLE_CASE,       /* value, (a ROW of candidates, result)..., otherwise */
    /* `name` is SCALAR, EXISTS, IN, ARRAY, MAP, MULTISET, or a comparison with SOME or ALL, as in
     * "< ALL". Any left operand is args[0]. */
    AST_SUBQUERY,
    AST_NAMED_ARGUMENT, /* `name` => args[0] */
    AST_TABLE_ARGUMENT, /* `query`, with PARTITION BY in `args` and ORDER BY in `modifiers`. */
    AST_DEFAULT,
} AstExprKind;

struct AstExpr {
    AstExprKind kind;
    Span span;
    size_t depth;
    const char *name;
    bool by_name; /* A call that was written as name(...), which a user's function can be. */
    AstNameList database; /* Of such a call, if its name is qualified. */
    AstExprList args;
    AstNameList path;
    Str text;
    int64_t value;
    const Type *type;
    const AstQuery *query;
    const AstModifiers *modifiers; /* Or NULL. */
};

static inline bool ast_is_call(const AstExpr *expr, const char *name) {
    return expr->kind == AST_CALL && str_equal_nocase(str_of(expr->name), str_of(name));
}

/* NAME, NAME(a, b) or NAME('key' = 'value'), inside a hint comment. */
typedef struct {
    AstName name;
    AstNameList arguments;
    Properties options;
} AstHint;

typedef LIST(AstHint) AstHintList;

typedef enum {
    PATTERN_VARIABLE,
    PATTERN_SEQUENCE,
    PATTERN_ALTERNATION,
    PATTERN_PERMUTATION,
    PATTERN_EXCLUSION,
    PATTERN_REPEAT,
} AstPatternKind;

struct AstPattern {
    AstPatternKind kind;
    Span span;
    AstName variable;
    LIST(const AstPattern *) parts;
    int64_t least, most; /* Of a repeat; `most` is INT64_MAX for no bound. */
    bool reluctant;
};

typedef enum { SKIP_TO_NEXT_ROW, SKIP_PAST_LAST_ROW, SKIP_TO_FIRST, SKIP_TO_LAST } AstSkip;

typedef struct {
    AstName name;
    AstNameList variables;
} AstSubset;

/* MATCH_RECOGNIZE. RUNNING and FINAL are calls with one argument. */
typedef struct {
    AstExprList partition;
    AstSortList order;
    AstItemList measures;
    bool all_rows;
    AstSkip skip;
    AstName skip_variable;
    const AstPattern *pattern;
    bool anchored_start, anchored_end;
    const AstExpr *within;
    LIST(AstSubset) subsets;
    AstItemList definitions;
} AstMatch;

typedef enum { JOIN_CROSS, JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL } AstJoinKind;

typedef struct {
    AstJoinKind kind; /* A comma is a cross join. */
    bool natural;
    const AstFrom *left, *right;
    const AstExpr *on;
    AstNameList using;
} AstJoin;

typedef enum {
    FROM_TABLE,
    FROM_QUERY,
    FROM_FUNCTION,
    FROM_UNNEST,
    FROM_JOIN,
    FROM_MATCH,
    FROM_BUILT, /* Never parsed: rows that a program has built, with the names that they go by. */
} AstFromKind;

struct AstFrom {
    AstFromKind kind;
    Span span; /* Of a join or a match: its keywords. */
    AstName alias;
    AstNameList column_aliases;
    bool lateral;
    AstHintList hints;
    const AstExpr *as_of; /* FOR SYSTEM_TIME AS OF */
    union {
        AstNameList table;
        const AstQuery *query;
        const AstExpr *function;
        struct {
            AstExprList collections;
            bool with_ordinality;
        } unnest;
        const struct Scope *built;
        AstJoin join;
        struct {
            const AstFrom *input;
            const AstMatch *clause;
        } match;
    };
};

typedef struct {
    AstHintList hints;
    bool distinct;
    Span distinct_span;
    AstItemList items;
    const AstFrom *from; /* Or NULL, as may be each clause. */
    const AstExpr *where;
    /* ROLLUP, CUBE and GROUPING SETS are calls by those names; "(a, b)" and "()" are calls of ROW.
     */
    AstExprList group_by;
    Span group_span;
    bool distinct_sets; /* GROUP BY DISTINCT */
    const AstExpr *having;
    LIST(const AstOver *) windows;
    const AstExpr *qualify;
} AstSelect;

typedef enum { SET_UNION, SET_INTERSECT, SET_EXCEPT } AstSetOperator;

typedef struct {
    AstSetOperator op;
    bool all;
    Span op_span;
    LIST(const AstQuery *) inputs;
} AstSetOperation;

typedef struct {
    AstName name;
    AstNameList columns;
    const AstQuery *query;
} AstCommonTable;

typedef struct {
    bool recursive;
    LIST(AstCommonTable) tables;
    const AstQuery *body;
} AstWith;

/* ORDER BY, LIMIT, OFFSET and FETCH. */
typedef struct {
    const AstQuery *input;
    AstSortList keys;
    Span span;
    int64_t offset;
    int64_t count; /* INT64_MAX for all. */
} AstOrder;

typedef enum {
    QUERY_SELECT,
    QUERY_VALUES,
    QUERY_SET_OPERATION,
    QUERY_WITH,
    QUERY_ORDER
} AstQueryKind;

struct AstQuery {
    AstQueryKind kind;
    Span span;
    union {
        AstSelect select;
        AstExprList rows; /* Each a call of ROW. */
        AstSetOperation set;
        AstWith with;
        AstOrder order;
    };
};
