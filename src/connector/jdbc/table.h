/* table.h: a table as the database describes it, matched with its declaration in the script. */
#pragma once

#include "connector/jdbc/config.h"
#include "connector/jdbc/database.h"

typedef struct {
    const char *name;
    const char *quoted;
    const char *type_text;  /* In the database's words. */
    const StoredType *type; /* Of its elements, if it is an array. */
    bool is_array;
} StoredColumn;

typedef LIST(const StoredColumn *) StoredColumns;

typedef struct {
    StoredColumns columns; /* With NULL for a part that is an expression. */
    bool primary;
} StoredKey;

typedef struct {
    const JdbcConfig *config;
    const char *quoted;
    bool plain; /* No view, and no rule or policy stands between a statement and its rows. */
    StoredColumns columns;
    LIST(StoredKey) keys;          /* The unique ones. */
    const StoredColumn **declared; /* For each column in the script; NULL if it is not used. */
} StoredTable;

typedef enum { TABLE_READ, TABLE_WRITE } TableAccess;

/* Reads the catalog, and checks that the columns in demand are there and that their types fit. */
MUST_USE Status stored_table_load(Arena *arena, Database *database, const JdbcConfig *config,
                                  const Demand *demand, TableAccess access, StoredTable *out,
                                  Error *err);
/* By its exact name, else in any letter case. */
MUST_USE Status stored_table_find(const StoredTable *table, const char *name,
                                  const StoredColumn **out, Error *err);
/* Fails if an upsert would not find the row that has its primary key. */
MUST_USE Status stored_table_check_key(const StoredTable *table, Error *err);
StoredColumns stored_table_select(Arena *arena, const StoredTable *table, IndexList declared);
void stored_columns_write(Buffer *out, StoredColumns columns); /* "a", "b" */

/* The zone of the wall times in a column's text, when it is declared with this timestamp type. NULL
 * if the text is to be taken to UTC, or from it, in SQL. */
const Zone *stored_column_zone(const JdbcServer *server, const StoredColumn *column,
                               const Type *type);

static inline const Type *innermost_type(const Type *type) {
    while (type->kind == TYPE_ARRAY) type = type->fields[0].type;
    return type;
}
