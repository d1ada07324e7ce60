#include "plan/finish.h"

#include "base/name_map.h"
#include "plan/changelog.h"
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/side_outputs.h"

typedef struct {
    Arena *arena;
    JobPlan *job;
    NameMap repeats; /* Of each name so far. */
} Finisher;

PlanNode *plan_result(PlanBuilder *builder, Relation relation, Span span) {
    relation = relation_with_unique_names(builder, relation);
    return plan_node(builder, &PLAN_RESULT, relation.type, &relation.node, 1, span);
}

static const char *make_unique(Finisher *finisher, const char *name) {
    int repeats = name_map_get(&finisher->repeats, name) + 1;
    name_map_put(finisher->arena, &finisher->repeats, name, repeats);
    return repeats ? arena_printf(finisher->arena, "%s (%d)", name, repeats + 1) : name;
}

/* An operator is named after the first sink that it feeds. NULL for a node without state. */
static const char *state_name(Arena *arena, const PlanNode *node, const PlanNode *sink) {
    if (node->kind == &PLAN_SCAN) return arena_printf(arena, "source %s", node->scan.table.name);
    if (node->kind == &PLAN_SINK) return arena_printf(arena, "sink %s", node->sink.table.name);
    if (!node->kind->state_kind) return NULL;
    if (node->given_name) return node->given_name;
    return arena_printf(arena, "%s into %s", node->kind->state_kind,
                        sink->kind == &PLAN_SINK ? sink->sink.table.name : "the result");
}

static const char *state_meaning(Arena *arena, const PlanNode *node) {
    if (node->kind == &PLAN_SCAN) return node->scan.table.facts.identity;
    if (node->kind == &PLAN_SINK) return node->sink.table.facts.identity;
    Buffer text = {0};
    node->kind->describe(&text, node, WITH_TYPE);
    const char *meaning = arena_cstr(arena, buffer_view(&text));
    buffer_free(&text);
    return meaning;
}

static void enlist(Finisher *finisher, PlanNode *node, const PlanNode *sink) {
    JobPlan *job = finisher->job;
    if (node->index < job->nodes.count && job->nodes.items[node->index] == node) return;
    for (size_t i = 0; i < node->input_count; i++) enlist(finisher, node->inputs[i], sink);
    node->index = job->nodes.count;
    LIST_PUSH(finisher->arena, &job->nodes, node);
    const char *name = state_name(finisher->arena, node, sink);
    if (name) node->state_name = make_unique(finisher, name);
}

JobPlan *plan_finish(PlanBuilder *builder, PlanNode *const *sinks, size_t count, Span span) {
    JobPlan *job = ARENA_NEW(builder->arena, JobPlan);
    job->span = span;
    job->settings = builder->settings;
    job->shows_rows = sinks[0]->kind == &PLAN_RESULT;
    Finisher finisher = {.arena = builder->arena, .job = job};
    for (size_t i = 0; i < count; i++) enlist(&finisher, sinks[i], sinks[i]);
    NodeList errors = plan_errors_sinks(builder->arena, job);
    for (size_t i = 0; i < errors.count; i++) enlist(&finisher, errors.items[i], errors.items[i]);
    plan_settle_changes(builder->arena, job);
    plan_settle_demand(builder->arena, job);
    for (size_t i = 0; i < job->nodes.count; i++) {
        PlanNode *node = job->nodes.items[i];
        if (node->state_name) node->state_meaning = state_meaning(builder->arena, node);
    }
    return job;
}
