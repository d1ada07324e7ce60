#include "plan/side_outputs.h"

#include "operator/diversion.h"
#include "plan/changelog.h"
#include "plan/demand.h"

static void derive_letters(Arena *arena, const PlanNode *node, Changes *out) {
    (void)arena, (void)node;
    *out = (Changes){.unbounded = out->unbounded};
}

static bool needs_no_rows(const PlanNode *node, size_t input) {
    (void)node, (void)input;
    return false;
}

static Status open_letters(const PlanNode *node, const OperatorContext *context, Operator **out,
                           Error *err) {
    (void)node, (void)err;
    *out = dead_letters_open(context);
    return OK;
}

const PlanKind PLAN_DEAD_LETTERS = {
    .title = "Dead letters",
    .open = open_letters,
    .derive_changes = derive_letters,
    .needs_before = needs_no_rows,
};

static void settle_late_rows(Settler *settler, PlanNode *node) {
    need_more(settler, demand_of(settler, node->inputs[0]->inputs[0]), node->type, node->demand);
}

static void derive_late_rows(Arena *arena, const PlanNode *node, Changes *out) {
    *out = *plan_changes(arena, node->inputs[0]->inputs[0]);
}

static Status open_late_rows(const PlanNode *node, const OperatorContext *context, Operator **out,
                             Error *err) {
    (void)node, (void)err;
    *out = late_rows_open(context);
    return OK;
}

static const PlanKind PLAN_LATE_ROWS = {
    .title = "Late rows",
    .settle_demand = settle_late_rows,
    .open = open_late_rows,
    .derive_changes = derive_late_rows,
    .needs_before = needs_no_rows,
};

PlanNode *plan_late_rows(PlanBuilder *builder, PlanNode *node) {
    assert(node->input_count == 1);
    return plan_node(builder, &PLAN_LATE_ROWS, node->inputs[0]->type, &node, 1, node->span);
}

static const ErrorsTable *errors_table_of(const PlanNode *node) {
    return node->kind == &PLAN_SCAN ? node->scan.errors : NULL;
}

static PlanNode *copy_chain(Arena *arena, const PlanNode *node, NodeList scans) {
    PlanNode *copy = arena_copy(arena, node, sizeof *node);
    copy->changes = NULL;
    if (node->kind == &PLAN_DEAD_LETTERS) {
        copy->inputs = scans.items;
        copy->input_count = scans.count;
    } else {
        copy->inputs = ARENA_NEW(arena, PlanNode *);
        copy->inputs[0] = copy_chain(arena, node->inputs[0], scans);
    }
    return copy;
}

NodeList plan_errors_sinks(Arena *arena, const JobPlan *job) {
    NodeList sinks = {0};
    bool *served = ARENA_ARRAY(arena, bool, job->nodes.count);
    for (size_t i = 0; i < job->nodes.count; i++) {
        const ErrorsTable *errors = errors_table_of(job->nodes.items[i]);
        if (!errors || served[i]) continue;
        NodeList scans = {0};
        for (size_t k = i; k < job->nodes.count; k++) {
            const ErrorsTable *other = errors_table_of(job->nodes.items[k]);
            if (!other || strcmp(other->route.errors_table, errors->route.errors_table) != 0)
                continue;
            served[k] = true;
            LIST_PUSH(arena, &scans, job->nodes.items[k]);
        }
        LIST_PUSH(arena, &sinks, copy_chain(arena, errors->sink, scans));
    }
    return sinks;
}

void side_outputs_connect(const JobPlan *job, Operator *const *operators) {
    for (size_t i = 0; i < job->nodes.count; i++) {
        const PlanNode *node = job->nodes.items[i];
        for (size_t k = 0; node->kind == &PLAN_DEAD_LETTERS && k < node->input_count; k++) {
            const PlanNode *scan = node->inputs[k];
            divert_to_letterbox(operators[scan->index],
                                letterbox_new(operators[i], scan->scan.errors->route));
        }
        if (node->kind == &PLAN_LATE_ROWS)
            divert_late_rows_to(operators[node->inputs[0]->index], operators[i]);
    }
    /* What fails on its way into an errors table has nowhere to go, and stops the job. */
    for (size_t i = 0; i < job->nodes.count; i++) {
        const PlanNode *node = job->nodes.items[i];
        for (size_t k = 0; node->kind != &PLAN_DEAD_LETTERS && k < node->input_count; k++)
            divert_like(operators[i], operators[node->inputs[k]->index]);
    }
}
