/* table_name.h: what 'table-name' may stand for. It is only ever a name, never a piece of SQL. */
#pragma once

#include "connector/jdbc/dialect.h"

typedef struct {
    const char *database, *schema; /* Either may be NULL. */
    const char *name;
} TableName;

enum { TABLE_NAME_READINGS = 3 };

MUST_USE Status table_name_check(const char *text, Span span, Error *err);
/* In the order to try: as the database would read it, with its letter case kept, and as one name,
 * dots and all. */
void table_name_readings(Arena *arena, const Dialect *dialect, const char *text,
                         TableName out[TABLE_NAME_READINGS]);
void table_name_write(Buffer *out, const Dialect *dialect, TableName name); /* Quoted. */
