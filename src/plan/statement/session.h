/* session.h: what a planner holds, and the statements that read or change it.
 *
 * A statement that fails leaves the catalog and the settings as they were.
 */
#pragma once

#include "plan/bind/binder.h"
#include "plan/finish.h"

struct Planner {
    Arena *arena;
    Arena scratch; /* For checking definitions; reset before each statement. */
    PlannerOptions options;
    Catalog catalog;
    Properties defaults; /* What the host has set, and RESET goes back to. */
    Properties properties;
    const Settings *settings; /* From `properties`. */
};

Binder planner_binder(Planner *planner, Arena *arena);

/* Sets *job if the statement makes one. */
MUST_USE Status planner_plan_statement(Planner *planner, const AstStatement *ast, JobPlan **job,
                                       Error *err);

/* As plan_finish, for what that binder has bound. */
JobPlan *planner_finish(Binder *binder, PlanNode **sinks, size_t count, Span span);

/* function.c */
MUST_USE Status planner_add_function(Planner *planner, CatalogName name, bool temporary,
                                     const UserFunction *function, Error *err);
MUST_USE Status plan_create_function(Planner *planner, const AstStatement *ast, Error *err);
MUST_USE Status plan_drop_function(Planner *planner, const AstStatement *ast, Error *err);

/* ddl.c: databases and views, and what all objects have in common. */
MUST_USE Status plan_database_statement(Planner *planner, const AstStatement *ast, Error *err);
MUST_USE Status plan_create_view(Planner *planner, const AstStatement *ast, Error *err);
MUST_USE Status plan_alter_view(Planner *planner, const AstStatement *ast, Error *err);
MUST_USE Status plan_drop(Planner *planner, const AstStatement *ast, Error *err);
MUST_USE Status plan_rename(Planner *planner, CatalogEntry *entry, AstNameList path, Error *err);
/* Finds the entry that CREATE or REPLACE would take the place of, if that is allowed. */
MUST_USE Status check_creation(Planner *planner, const AstStatement *ast, CatalogName *name,
                               CatalogEntry **existing, Error *err);
/* Adds the entry, or replaces or keeps the existing one, as the statement says. */
void complete_creation(Planner *planner, const AstStatement *ast, CatalogEntry *existing,
                       CatalogEntry entry);

/* create_table.c */
/* With AS SELECT, *job fills the table. If `only_plan`, the catalog stays as it is. */
MUST_USE Status plan_create_table(Planner *planner, const AstStatement *ast, bool only_plan,
                                  JobPlan **job, Error *err);
/* A copy whose lists may be changed. */
AstTable *table_copy(Arena *arena, const AstTable *table);
int table_find_column(const AstTable *table, const char *name); /* Or -1. */
/* Names the primary key, makes its columns NOT NULL, and checks the whole definition. */
MUST_USE Status table_complete(Planner *planner, AstTable *table, Span span, Error *err);

/* alter_table.c */
MUST_USE Status plan_alter_table(Planner *planner, const AstStatement *ast, Error *err);

/* show.c */
MUST_USE Status plan_show(Planner *planner, const AstStatement *ast, JobPlan **job, Error *err);
StringList function_names(const Binder *binder, const Database *database, bool built_in);
/* A job whose result is this text. Frees the buffer. */
JobPlan *plan_text(Planner *planner, Buffer *text, Span span);
