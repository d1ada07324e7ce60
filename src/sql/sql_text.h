/* sql_text.h: writes SQL back, for SHOW CREATE and DESCRIBE. A span must have been parsed before.
 */
#pragma once

#include "sql/statement.h"

void sql_write_name(Buffer *out, const char *name); /* In backticks. */
void sql_write_plain_name(Buffer *out, const char *name);
void sql_write_string(Buffer *out, const char *text);
/* The value of an option or a setting, or asterisks if it is a secret. */
const char *sql_shown_value(const Property *property);

/* On one line, with keywords in upper case and names in backticks, as Flink shows it. */
void sql_write_expr(Buffer *out, const AstExpr *expr);
/* What follows CREATE TABLE and the table's name. */
void sql_write_table(Buffer *out, const AstTable *table);
/* Likewise for a view. Its query is as written, but for the secrets in its hints. */
void sql_write_view(Buffer *out, const AstNameList *columns, const char *comment,
                    const AstQuery *query);
/* "AS `a` + 1", "METADATA VIRTUAL", or nothing for a physical column. */
void sql_write_column_origin(Buffer *out, const AstColumn *column);
