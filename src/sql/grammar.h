/* grammar.h: the rules that the parser's files call in one another. See cursor.h for failures. */
#pragma once

#include "sql/cursor.h"
#include "sql/leniency.h"
#include "sql/statement.h"

/* parse_expr.c */
const AstExpr *parse_expr(Parser *p);
const AstExpr *parse_arithmetic(Parser *p); /* Stops before a comparison, IN or AND. */
const AstExpr *parse_primary(Parser *p);
AstExprList parse_expr_list(Parser *p);
/* A node is made, given its arguments, and then closed, which settles its span and depth. */
AstExpr *ast_open(Parser *p, AstExprKind kind, Span start);
AstExpr *ast_open_call(Parser *p, const char *name, Span start);
void ast_add(Parser *p, AstExpr *parent, const AstExpr *arg);
const AstExpr *ast_close(Parser *p, AstExpr *expr);
/* A keyword among a call's arguments. */
const AstExpr *ast_keyword(Parser *p, const char *word);

/* parse_literal.c */
const AstExpr *parse_literal(Parser *p); /* NULL if none comes next. */
const AstExpr *parse_number(Parser *p, Span start, bool negative);
const Type *parse_interval_type(Parser *p); /* After INTERVAL. */
/* (end - start) HOUR, if a unit follows what was in the parentheses; else that as it is. */
const AstExpr *parse_difference_unit(Parser *p, const AstExpr *inner);

/* parse_call.c */
const AstExpr *parse_call(Parser *p); /* From the function's name. */
bool parser_sees_call(const Parser *p);
AstOver *parse_window_specification(Parser *p);

/* parse_special.c: reads the arguments and the closing parenthesis of a function with a syntax of
 * its own, or returns false. */
bool parse_special_arguments(Parser *p, AstExpr *call);

/* parse_type.c */
const Type *parse_type(Parser *p);

/* parse_query.c */
bool parser_sees_query(const Parser *p);
const AstQuery *parse_query(Parser *p);
const AstQuery *parse_parenthesised_query(Parser *p);
const AstQuery *parse_table_as_query(Parser *p); /* A table's name, as SELECT * FROM it. */
AstItem parse_select_item(Parser *p);
const AstExpr *parse_values_row(Parser *p);
const AstExpr *parse_grouping_element(Parser *p);
AstSortKey parse_sort_key(Parser *p);
AstSortList parse_sort_keys(Parser *p);
AstName parse_alias(Parser *p);
AstHintList parse_hints(Parser *p);

/* parse_from.c */
const AstFrom *parse_from(Parser *p);
const AstFrom *parse_table_reference(Parser *p); /* One item, without joins. */

/* parse_match.c */
const AstMatch *parse_match(Parser *p); /* After MATCH_RECOGNIZE. */

/* parse_function.c */
void parse_create_function(Parser *p, AstStatement *statement); /* After FUNCTION. */
void parser_refuse_model(Parser *p, Span span, const char *what);

/* parse_table.c */
/* A column, a watermark or a key. In ALTER TABLE a column `takes_position`: FIRST, AFTER. */
void parse_table_element(Parser *p, AstTable *table, bool takes_position);
/* Both start after the keyword TABLE. */
void parse_create_table(Parser *p, AstStatement *statement);
void parse_alter_table(Parser *p, AstStatement *statement);
