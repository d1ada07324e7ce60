/* catalog.h: a session's databases, and the tables and views in them.
 *
 * Definitions are kept as syntax and bound anew at each use, under the settings then in force. A
 * definition never changes: ALTER puts a new one in its place.
 */
#pragma once

#include "base/name_map.h"
#include "function/user.h"
#include "plan/relation.h"
#include "sql/statement.h"

#define CATALOG_NAME "default_catalog"

typedef struct Database Database;

typedef struct {
    const AstQuery *query;    /* NULL in a view of what a program has built, which is `rows`. */
    Database *database;       /* The one that was in use when it was defined. */
    StringList query_columns; /* What the query gave then: a later column does not join a *. */
    AstNameList columns;
    const char *comment;
    Relation rows;
    const Settings *settings; /* Those that `rows` was built under. */
} View;

typedef struct {
    const char *name;
    Database *database;
    bool temporary;
    const AstTable *table; /* One of these two. */
    const View *view;
    /* Of a program's own table: a connector that no option can name, and its TableSpec.context. */
    const Connector *connector;
    const void *context;
} CatalogEntry;

struct Database {
    const char *name;
    LIST(CatalogEntry *) entries;
    NameMap places[2]; /* In that list: of the permanent entries, and of the temporary ones. */
};

typedef struct {
    const Database *database; /* NULL for a system function. */
    bool temporary;
    const UserFunction *function;
} CatalogFunction;

typedef struct {
    Arena *arena;
    LIST(CatalogFunction) functions;
    LIST(Database *) databases;
    Database *current;
} Catalog;

/* A name that may or may not be taken. */
typedef struct {
    Database *database;
    const char *name;
    Span span;
} CatalogName;

Catalog catalog_make(Arena *arena);
MUST_USE Status catalog_check_name(const AstName *catalog_name, Error *err);

Database *catalog_add_database(Catalog *catalog, const char *name);
void catalog_remove_database(Catalog *catalog, const Database *database);
/* By [catalog.]database. If it is absent and not `required`, *out is NULL. */
MUST_USE Status catalog_find_database(const Catalog *catalog, AstNameList path, bool required,
                                      Database **out, Error *err);

/* Settles the database of [[catalog.]database.]name, which is `current` unless named. */
MUST_USE Status catalog_qualify(const Catalog *catalog, Database *current, AstNameList path,
                                CatalogName *out, Error *err);
CatalogEntry *catalog_find_exactly(CatalogName name, bool temporary); /* Or NULL. */
CatalogEntry *catalog_find(CatalogName name); /* A temporary entry hides a permanent one. */
MUST_USE Status catalog_refuse_missing(const Catalog *catalog, CatalogName name, Error *err);
/* catalog_qualify and catalog_find, for a name that must exist. */
MUST_USE Status catalog_lookup(const Catalog *catalog, Database *current, AstNameList path,
                               CatalogEntry **out, Error *err);
/* Refuses a name that an entry of that kind already has. */
MUST_USE Status catalog_check_free(CatalogName name, bool temporary, Error *err);
/* Refuses a view where a table is wanted, and the reverse. */
MUST_USE Status catalog_check_kind(const CatalogEntry *entry, bool view, Span span, Error *err);

/* In any letter case. A name without a database is that of a system function. Or NULL. */
CatalogFunction *catalog_find_function(const Catalog *catalog, CatalogName name, bool temporary);
bool catalog_has_functions_in(const Catalog *catalog, const Database *database);

void catalog_add(Catalog *catalog, CatalogEntry entry);
void catalog_remove(Catalog *catalog, const CatalogEntry *entry);
/* Its name, after its database's unless that is the default one. */
const char *catalog_label(Arena *arena, const CatalogEntry *entry);
