/* keyed.c: a primary key that a program declares. The rows pass as they are. */
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/upserts.h"

static void derive_keyed(Arena *arena, const PlanNode *node, Changes *out) {
    changes_add_key(arena, out, (UniqueKey){.columns = *(const IndexList *)node->spec});
    keep_input_keys(arena, node, out);
}

static void write_keyed(Buffer *out, const PlanNode *node, unsigned style) {
    const IndexList *key = node->spec;
    write_columns(out, "", node->inputs[0], key->items, key->count, style);
}

static Status pass_on(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    return operator_emit(op, in, err);
}

static Status open_keyed(const PlanNode *node, const OperatorContext *context, Operator **out,
                         Error *err) {
    (void)node, (void)err;
    static const OperatorType type = {.push = pass_on};
    *out = operator_new(&type, sizeof **out, context);
    return OK;
}

const PlanKind PLAN_KEYED = {
    .title = "PrimaryKey: ",
    .settle_demand = pass_demand_on,
    .describe = write_keyed,
    .open = open_keyed,
    .derive_changes = derive_keyed,
    .needs_before = pass_before_on,
};
