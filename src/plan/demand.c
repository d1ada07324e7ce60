#include "plan/demand.h"

static bool is_whole(const Demand *demand) {
    return demand->needed && !demand->fields;
}

void need_row(Settler *settler, Demand *row, const Type *type) {
    if (!row->needed) *row = (Demand){true, ARENA_ARRAY(settler->arena, Demand, type->field_count)};
}

/* Where a field's demand is kept; NULL if the row is already needed whole. */
static Demand *field_of(Settler *settler, Demand *row, const Type *type, size_t field) {
    if (!row || is_whole(row)) return NULL;
    need_row(settler, row, type);
    return (Demand *)&row->fields[field];
}

void need_more(Settler *settler, Demand *demand, const Type *type, const Demand *more) {
    if (!demand || is_whole(demand) || !demand_needed(more)) return;
    if (!more || !more->fields) {
        *demand = (Demand){.needed = true};
        return;
    }
    need_row(settler, demand, type);
    for (size_t i = 0; i < type->field_count; i++)
        need_more(settler, field_of(settler, demand, type, i), type->fields[i].type,
                  &more->fields[i]);
}

void need_column(Settler *settler, Demand *row, const Type *type, size_t column,
                 const Demand *parts) {
    need_more(settler, field_of(settler, row, type, column), type->fields[column].type, parts);
}

void need_expr(Settler *settler, Demand *row, const Type *type, const Expr *expr,
               const Demand *parts) {
    settler->traits |= expr->traits;
    if (expr->kind == EXPR_COLUMN) {
        need_column(settler, row, type, expr->index, parts);
    } else if (expr->kind == EXPR_FIELD) {
        const Expr *parent = expr->args[0];
        Demand of_parent = {0};
        need_column(settler, &of_parent, parent->type, expr->index, parts);
        need_expr(settler, row, type, parent, &of_parent);
    } else {
        for (size_t i = 0; i < expr->arg_count; i++)
            need_expr(settler, row, type, expr->args[i], NULL);
    }
}

void need_input(Settler *settler, const PlanNode *input, size_t column, const Demand *parts) {
    need_column(settler, demand_of(settler, input), input->type, column, parts);
}

void need_inputs(Settler *settler, const PlanNode *input, const size_t *columns, size_t count) {
    for (size_t i = 0; i < count; i++) need_input(settler, input, columns[i], NULL);
}

void need_calls(Settler *settler, const PlanNode *node, const AggregateCall *calls, size_t count,
                size_t first_field) {
    for (size_t i = 0; i < count; i++) {
        if (!demand_needed(demand_field(node->demand, first_field + i))) continue;
        need_inputs(settler, node->inputs[0], calls[i].arguments, calls[i].argument_count);
        need_inputs(settler, node->inputs[0], &calls[i].filter, calls[i].filtered);
    }
}

void pass_demand_on(Settler *settler, PlanNode *node) {
    for (size_t i = 0; i < node->input_count; i++)
        need_more(settler, demand_of(settler, node->inputs[i]), node->type, node->demand);
}

void *own_spec(Settler *settler, PlanNode *node, size_t size) {
    return node->spec = arena_copy(settler->arena, node->spec, size);
}

void plan_settle_demand(Arena *arena, JobPlan *job) {
    Settler settler = {.arena = arena, .by_node = ARENA_ARRAY(arena, Demand, job->nodes.count)};
    for (size_t i = 0; i < job->nodes.count; i++)
        need_row(&settler, &settler.by_node[i], job->nodes.items[i]->type);
    /* Backwards, a node comes after all its readers. */
    for (size_t i = job->nodes.count; i-- > 0;) {
        PlanNode *node = job->nodes.items[i];
        node->demand = demand_of(&settler, node);
        if (node->kind->settle_demand) node->kind->settle_demand(&settler, node);
    }
    job->reads_zone = settler.traits & EXPR_READS_ZONE;
}
