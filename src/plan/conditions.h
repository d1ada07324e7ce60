/* conditions.h: takes conditions apart and puts them together again. */
#pragma once

#include "plan/relation.h"

bool expr_is_call(const Expr *expr, const char *name);
bool expr_is_true(const Expr *condition);
/* Whether an expression reads any of the columns before `end`. */
bool expr_reads_before(const Expr *expr, size_t end);
/* Whether it gives the same for a row wherever in the plan it is evaluated. */
static inline bool expr_can_move(const Expr *expr) {
    return !(expr->traits & (EXPR_VOLATILE | EXPR_READS_WATERMARK));
}

/* Such a condition must not move to where it would see more rows. */
static inline bool expr_calls_user(const Expr *expr) {
    return expr->traits & EXPR_CALLS_USER;
}

/* For expr_substitute: maps the columns of `row`, which start at `from`, to ones that start at
 * `to`.
 */
const Expr *const *columns_moved(Arena *arena, const Type *row, size_t from, size_t to, Span span);

/* A call whose arguments are known to suit it. It can fail only by its size, and the plan is then
 * too large for relation_check_size. */
const Expr *plan_call(PlanBuilder *builder, const char *name, const Expr *const *args,
                      size_t count);
const Expr *plan_same_value(PlanBuilder *builder, const Expr *a, const Expr *b); /* NULL too. */
const Expr *plan_boolean(PlanBuilder *builder, bool value, Span span);

/* Appends conditions that are all TRUE exactly where this one is. */
void conditions_add(PlanBuilder *builder, ExprList *conditions, const Expr *condition);
/* Appends the equalities that all branches of some OR among them have. */
void conditions_add_implied(PlanBuilder *builder, ExprList *conditions);
/* Their AND or their OR. NULL if there are none. */
const Expr *conditions_all(PlanBuilder *builder, ExprList conditions);
const Expr *conditions_any(PlanBuilder *builder, ExprList conditions);
Relation relation_filter_all(PlanBuilder *builder, Relation input, ExprList conditions);

/* Whether a condition cannot be TRUE when the columns in [first, end) are all NULL. */
bool condition_rejects_nulls(const Expr *condition, size_t first, size_t end);

typedef struct {
    const Expr *values[2];
    bool nulls_match;
} Equality;

/* Recognises =, IS NOT DISTINCT FROM and its spelling with OR, between values that are equal when
 * their encodings are. */
bool condition_is_equality(const Expr *condition, Equality *out);
