/* planner.h: turns scripts into jobs.
 *
 * A planner holds a session's catalog and settings. It plans a whole script before any of it runs,
 * so a mistake in the last statement is reported before the first reads any data.
 */
#pragma once

#include "function/user.h"
#include "plan/plan.h"
#include "sql/statement.h"

typedef struct Planner Planner;

/* A table that has been configured for one use. */
typedef struct {
    const AstTable *definition;
    const TableSpec *spec;
    PlanTable table;
} UsedTable;

typedef LIST(UsedTable) TableUses;

typedef struct {
    const Reporter *reporter;
    bool embedded_kafka;
    /* For CREATE FUNCTION, which is refused without it. */
    Status (*load_function)(void *context, const char *name, AstName symbol, AstName library,
                            const UserFunction **out, Error *err);
    void *context;
    TableUses *table_uses; /* Or NULL. It gains each use, and grows in the arena of that use. */
} PlannerOptions;

typedef LIST(const JobPlan *) JobList;

/* The options that every table takes, whatever its connector; for the reference page. */
extern const Option watermark_options[];

/* The planner, its catalog and all its plans live in `arena`. */
Planner *planner_new(Arena *arena, const PlannerOptions *options);

/* As SET. The strings are copied. */
MUST_USE Status planner_set(Planner *planner, const char *key, const char *value, Error *err);

/* Those in force now. */
const Settings *planner_settings(const Planner *planner);

/* Applies the script's DDL and settings in order, and gives one job per query, INSERT or statement
 * set. The script must live as long as the arena. */
MUST_USE Status planner_plan(Planner *planner, const Script *script, JobList *out, Error *err);
