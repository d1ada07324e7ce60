/* upserts.c: the nodes that turn upserts into retractions, and retractions into upserts. */
#include "operator/upserts.h"
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/spread.h"

static void settle_upserts(Settler *settler, PlanNode *node) {
    const UpsertSpec *spec = node->spec;
    Demand *demand = demand_of(settler, node);
    for (size_t i = 0; i < node->type->field_count; i++)
        if (demand_needed(demand_field(demand, i)))
            need_column(settler, demand, node->type, i, NULL);
    pass_demand_on(settler, node);
    need_inputs(settler, node->inputs[0], spec->key, spec->key_count);
}

static void write_upserts(Buffer *out, const PlanNode *node, unsigned style) {
    const UpsertSpec *spec = node->spec;
    write_columns(out, "key ", node->inputs[0], spec->key, spec->key_count, style);
    write_columns(out, "; rows told apart by ", node->inputs[0], spec->identity,
                  spec->identity_count, style);
    buffer_add_cstr(out, "; holds ");
    write_demand(out, node->type, node->demand, node->type->field_count);
}

static void derive_upserts(Arena *arena, const PlanNode *node, Changes *out) {
    const UpsertSpec *spec = node->spec;
    out->updates = true;
    out->deletes = !only_inserts(node->inputs[0]->changes);
    changes_add_key(arena, out, (UniqueKey){.columns = {(size_t *)spec->key, spec->key_count, 0}});
}

static bool never(const PlanNode *node, size_t input) {
    (void)node, (void)input;
    return false;
}

static Status open_normalize(const PlanNode *node, const OperatorContext *context, Operator **out,
                             Error *err) {
    return normalize_open(node->spec, context, out, err);
}

static Status open_materialize(const PlanNode *node, const OperatorContext *context, Operator **out,
                               Error *err) {
    return materialize_open(node->spec, context, out, err);
}

static ShardKeys upsert_keys(Arena *arena, const PlanNode *node, size_t input) {
    const UpsertSpec *spec = node->spec;
    return shard_keys_of_columns(arena, node->inputs[input], spec->key, spec->key_count);
}

const PlanKind PLAN_NORMALIZE = {
    .title = "Normalize: ",
    .state_kind = "normalize",
    .settle_demand = settle_upserts,
    .describe = write_upserts,
    .open = open_normalize,
    .derive_changes = derive_upserts,
    .needs_before = never,
    .shard_keys = upsert_keys,
};

const PlanKind PLAN_MATERIALIZE = {
    .title = "Materialize: ",
    .state_kind = "materialize",
    .settle_demand = settle_upserts,
    .describe = write_upserts,
    .open = open_materialize,
    .derive_changes = derive_upserts,
    .shard_keys = upsert_keys,
};
