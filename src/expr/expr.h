/* expr.h: typed expressions.
 *
 * An Expr is immutable, lives in the plan's arena, and may be shared by several parents. The
 * constructors check types, insert implicit casts and fold constants, so SQL and any other front
 * end get the same rules and the same errors. A constant that fails to fold stays a call: it raises
 * its error only if a row reaches it.
 */
#pragma once

#include "function/cast.h"
#include "function/function.h"

typedef enum {
    EXPR_COLUMN,  /* Column `index` of the input. */
    EXPR_LITERAL, /* `value`, which has one row. */
    EXPR_FIELD,   /* Field `index` of the ROW args[0]. */
    EXPR_CAST,
    EXPR_CALL,
} ExprKind;

/* What an expression depends on besides its input columns. A parent has its arguments' traits. */
typedef enum {
    EXPR_VOLATILE = FN_VOLATILE,               /* Differs between two calls: RAND, UUID. */
    EXPR_READS_CLOCK = FN_READS_CLOCK,         /* PROCTIME, NOW, CURRENT_TIMESTAMP */
    EXPR_READS_WATERMARK = FN_READS_WATERMARK, /* CURRENT_WATERMARK */
    EXPR_READS_ZONE = FN_READS_ZONE,           /* Depends on table.local-time-zone. */
    EXPR_CALLS_USER = FN_CALLS_USER,
} ExprTrait;

/* An expression past either limit is refused. */
enum { EXPR_MAX_DEPTH = 2000, EXPR_MAX_SIZE = 1000000 };

typedef struct Expr Expr;

struct Expr {
    ExprKind kind;
    const Type *type;
    Span span;
    unsigned traits;
    size_t size; /* Nodes in the tree, counting a shared one each time; saturates. */
    size_t depth;
    uint64_t hash; /* Alike for expressions that are expr_equal. */
    size_t index;
    Column value;
    CastMode cast_mode;
    const ValueRules *rules;
    const char *name; /* Of a call: the function's canonical name. */
    const Binding *function;
    bool is_json; /* See FN_GIVES_JSON. */
    const Expr *const *args;
    size_t arg_count;
};

typedef struct {
    Arena *arena;
    const ValueRules *rules; /* Outlives the expressions. */
} ExprBuilder;

const Expr *expr_column(Arena *arena, size_t index, const Type *type, Span span);
const Expr *expr_field(Arena *arena, const Expr *row, size_t index, Span span);
const Expr *expr_null(Arena *arena, const Type *type, Span span);
/* `value` points at one value in the type's storage, which is copied, as are a string's bytes. */
const Expr *expr_literal(Arena *arena, const Type *type, const void *value, Span span);
/* Returns `from` itself when it already has that type. Refuses a cast that is not possible. */
MUST_USE Status expr_cast(const ExprBuilder *builder, const Expr *from, const Type *to,
                          CastMode mode, Span span, const Expr **out, Error *err);

/* Calls a function by its name, in any letter case. Operators and special syntax are functions too:
 *
 *   + - * / % || = <> < <= > >=   two arguments; "-" and "+" also take one
 *   AND, OR (two or more), NOT
 *   IS [NOT] NULL, IS [NOT] TRUE, IS [NOT] FALSE, IS [NOT] DISTINCT FROM
 *   IN (value, candidates...); LIKE, SIMILAR TO (text, pattern[, escape])
 *   CASE (condition, result, condition, result, ..., otherwise)
 *   ARRAY, MAP, ROW (elements...); ITEM (collection, subscript)
 *   SUBSTRING (text, start[, length]); POSITION (needle, text[, start])
 *   OVERLAY (text, replacement, start[, length]); TRIM (BOTH|LEADING|TRAILING, characters, text)
 *   EXTRACT (unit, value); FLOOR, CEIL (value[, unit]); TIMESTAMPADD, TIMESTAMPDIFF (unit, a, b)
 *   CURRENT_TIMESTAMP and its kind, with no arguments
 *   JSON_VALUE (text, path[, a NULL of the RETURNING type, on empty, default, on error, default])
 *   JSON_EXISTS (text, path[, TRUE|FALSE|UNKNOWN|ERROR]); IS JSON (text, VALUE|OBJECT|ARRAY|SCALAR)
 *   JSON_QUERY (text, path[, a NULL of the RETURNING type, WITHOUT|CONDITIONAL|UNCONDITIONAL,
 *               on empty, on error]), the last two being NULL|ERROR|ARRAY|OBJECT
 *   JSON_OBJECT (NULL|ABSENT, key, value, ...); JSON_ARRAY (NULL|ABSENT, values...)
 *
 * A keyword among the arguments (a unit, BOTH, NULL|ERROR|DEFAULT) is an upper-case text literal.
 * The NOT forms, BETWEEN and the simple CASE are for the caller to spell with these. */
MUST_USE Status expr_call(const ExprBuilder *builder, const char *name, const Expr *const *args,
                          size_t count, Span span, const Expr **out, Error *err);

/* Calls a function that is in no registry. See function_bind_row. */
MUST_USE Status expr_apply(const ExprBuilder *builder, const Function *row, const Expr *const *args,
                           size_t count, Span span, const Expr **out, Error *err);

/* The expression with column i replaced by columns[i], which has the same type. */
const Expr *expr_substitute(Arena *arena, const Expr *expr, const Expr *const *columns);
/* The expression with the columns from `first` on moved to start at `to`. */
const Expr *expr_renumber(Arena *arena, const Expr *expr, size_t first, size_t to);
/* Whether two expressions are written alike. */
bool expr_equal(const Expr *a, const Expr *b);
/* As SQL, for plans and messages. `input` is the ROW that names the columns. */
void expr_write(Buffer *out, const Expr *expr, const Type *input);
