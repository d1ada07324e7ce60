#include "plan/upserts.h"

#include "operator/upserts.h"
#include "plan/changelog.h"

static PlanNode *upserts_node(PlanBuilder *builder, const PlanKind *kind, PlanNode *input,
                              UpsertSpec spec, Span span) {
    PlanNode *node = plan_node(builder, kind, input->type, &input, 1, span);
    node->spec = arena_copy(builder->arena, &spec, sizeof spec);
    return node;
}

Status plan_read_changes(PlanBuilder *builder, PlanNode *scan, PlanNode **out, Error *err) {
    const PlanTable *table = &scan->scan.table;
    *out = scan;
    if (table->facts.changes == FLOW_INSERTS) return OK;
    if (builder->settings->mode == MODE_BATCH) {
        error_describe(err, ERR_SQL, scan->span,
                       "batch mode cannot read `%s`, which has updates and deletes", table->name);
        error_hint(err, "SET 'execution.runtime-mode' = 'streaming'");
        return ERR_SQL;
    }
    if (table->facts.changes != FLOW_UPSERTS && !builder->settings->cdc_events_duplicate) return OK;
    if (!table->key.count) {
        error_describe(err, ERR_SQL, scan->span,
                       "`%s` has no PRIMARY KEY, by which its repeated events could be told",
                       table->name);
        error_hint(err, "declare one, or turn 'table.exec.source.cdc-events-duplicate' off");
        return ERR_SQL;
    }
    UpsertSpec spec = {.key = table->key.items, .key_count = table->key.count};
    *out = upserts_node(builder, &PLAN_NORMALIZE, scan, spec, scan->span);
    return OK;
}

static const UniqueKey *find_upsert_key(const Changes *changes) {
    const UniqueKey *found = NULL;
    for (size_t i = 0; i < changes->keys.count; i++) {
        const UniqueKey *key = &changes->keys.items[i];
        if (!key->shuffled && (!found || key->columns.count < found->columns.count)) found = key;
    }
    return found;
}

static void write_other_sinks(Buffer *out, const Type *row, const Changes *changes) {
    const UniqueKey *key = find_upsert_key(changes);
    buffer_add_cstr(out, "write to 'upsert-kafka' with PRIMARY KEY (");
    for (size_t i = 0; key && i < key->columns.count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", row->fields[key->columns.items[i]].name);
    if (!key || !key->columns.count) buffer_add_cstr(out, "...");
    buffer_add_cstr(out, ") NOT ENFORCED, or in a format for changes such as 'debezium-json'");
}

static Status refuse_changes(const PlanTable *table, const Type *row, const Changes *changes,
                             Error *err) {
    const char *why = table->facts.why_inserts;
    error_describe(err, ERR_SQL, changes->cause_span, "%s %s rows, but `%s` takes only inserts%s%s",
                   changes->cause, changes->updates ? "updates" : "deletes", table->name,
                   why ? ": " : "", why ? why : "");
    Buffer hint = {0};
    if (table->facts.updates_hint) {
        buffer_add_cstr(&hint, table->facts.updates_hint);
    } else {
        write_other_sinks(&hint, row, changes);
    }
    if (changes->cause_fix) buffer_printf(&hint, "; or %s", changes->cause_fix);
    error_hint(err, "%s", buffer_cstr(&hint));
    buffer_free(&hint);
    return ERR_SQL;
}

static bool needs_materializing(const Settings *settings, const PlanTable *table,
                                const Changes *changes) {
    if (!table->key.count || settings->mode == MODE_BATCH) return false;
    if (settings->upsert_materialize != MATERIALIZE_AUTO)
        return settings->upsert_materialize == MATERIALIZE_FORCE;
    return !only_inserts(changes) && !changes_upsert_on(changes, table->key);
}

Status plan_write_changes(PlanBuilder *builder, const PlanTable *table, const Type *row, Span span,
                          PlanNode **input, Error *err) {
    const Changes *changes = plan_changes(builder->arena, *input);
    if (table->facts.changes == FLOW_INSERTS)
        return only_inserts(changes) ? OK : refuse_changes(table, row, changes, err);
    if (table->facts.changes == FLOW_ANY || !needs_materializing(builder->settings, table, changes))
        return OK;
    const UniqueKey *identity = find_upsert_key(changes);
    UpsertSpec spec = {.key = table->key.items, .key_count = table->key.count};
    if (identity && identity->columns.count) {
        spec.has_identity = true;
        spec.identity = identity->columns.items;
        spec.identity_count = identity->columns.count;
    }
    *input = upserts_node(builder, &PLAN_MATERIALIZE, *input, spec, span);
    return OK;
}

Relation relation_keyed(PlanBuilder *builder, Relation input, IndexList key, Span span) {
    input.node = plan_node(builder, &PLAN_KEYED, input.type, &input.node, 1, span);
    input.node->spec = arena_copy(builder->arena, &key, sizeof key);
    return input;
}

Relation relation_of_upserts(PlanBuilder *builder, Relation input, IndexList key, Span span) {
    UpsertSpec spec = {.key = key.items, .key_count = key.count};
    input.node = upserts_node(builder, &PLAN_NORMALIZE, input.node, spec, span);
    return input;
}
