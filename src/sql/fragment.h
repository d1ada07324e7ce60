/* fragment.h: one clause of SQL on its own, as a program's calls give it.
 *
 * Each text is parsed alone and must be all of its clause, so it cannot reach into another.
 */
#pragma once

#include "sql/statement.h"

typedef enum {
    FRAGMENT_TYPE,        /* type: "DECIMAL(5, 2)" */
    FRAGMENT_TYPES,       /* types: "STRING, INT" */
    FRAGMENT_SCHEMA,      /* table: what CREATE TABLE has in its parentheses. */
    FRAGMENT_PATH,        /* names: "shop.orders" */
    FRAGMENT_NAMES,       /* names: "id, region" */
    FRAGMENT_EXPRESSION,  /* expr */
    FRAGMENT_EXPRESSIONS, /* exprs */
    FRAGMENT_ROWS,        /* exprs: what follows VALUES. */
    FRAGMENT_ITEMS,       /* items: what follows SELECT. */
    FRAGMENT_GROUPING,    /* exprs: what follows GROUP BY. */
    FRAGMENT_ORDER,       /* keys: what follows ORDER BY. */
    FRAGMENT_FROM_ITEM,   /* from: "split(line) AS t(word)" */
    FRAGMENT_QUERY,       /* query */
} FragmentKind;

typedef struct {
    Span span;
    const Type *type;
    LIST(const Type *) types;
    AstTable table;
    AstNameList names;
    const AstExpr *expr;
    AstExprList exprs;
    AstItemList items;
    AstSortList keys;
    const AstFrom *from;
    const AstQuery *query;
} Fragment;

/* The tree lives in `arena`, and points into the script. */
MUST_USE Status sql_parse_fragment(Arena *arena, const Script *script, FragmentKind kind,
                                   Fragment *out, Error *err);
