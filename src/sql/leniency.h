/* leniency.h: the expressions that weir reads and Flink does not, for a review that asks. */
#pragma once

#include "sql/ast.h"

void remark_if_bare_null(const AstExpr *expr);
void remark_on_number(Span span, Str digits);
/* `unit` is the first of the literal, in the singular. */
void remark_on_interval(Span span, const char *value, const char *unit);
/* Once it has its arguments. Operators are calls too. */
void remark_on_call(const AstExpr *call);
