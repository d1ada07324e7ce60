/* side_outputs.h: the nodes that give rows which other nodes could not use. */
#pragma once

#include "operator/dead_letters.h"
#include "plan/relation.h"

/* Its inputs are the scans that name one errors table. */
extern const PlanKind PLAN_DEAD_LETTERS;

extern const Option errors_options[]; /* Of every source; for the reference page. */

typedef struct ErrorsTable {
    LetterRoute route;
    /* The end of a chain of nodes that starts with a PLAN_DEAD_LETTERS without inputs. A job gets
     * one copy of it, however many of its scans name the table. */
    const PlanNode *sink;
} ErrorsTable;

/* The rows of a node's only input that it drops for being late. */
PlanNode *plan_late_rows(PlanBuilder *builder, PlanNode *node);

typedef LIST(PlanNode *) NodeList;

/* The sinks of the errors tables of a job's scans. */
NodeList plan_errors_sinks(Arena *arena, const JobPlan *job);

/* Tells a job's operators, one per node, where such rows go. */
void side_outputs_connect(const JobPlan *job, Operator *const *operators);
