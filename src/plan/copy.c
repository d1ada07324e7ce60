#include "plan/copy.h"

#include "plan/watermarking.h"

typedef struct {
    const PlanNode *original;
    PlanNode *copy;
} Copied;

typedef struct {
    Arena *arena;
    LIST(Copied) nodes; /* By the original's index, for which it has no other use. */
} Copier;

static PlanNode *copy_node(Copier *copier, PlanNode *node) {
    if (node->index < copier->nodes.count && copier->nodes.items[node->index].original == node)
        return copier->nodes.items[node->index].copy;
    PlanNode *copy = arena_copy(copier->arena, node, sizeof *node);
    copy->inputs = ARENA_ARRAY(copier->arena, PlanNode *, node->input_count);
    for (size_t i = 0; i < node->input_count; i++)
        copy->inputs[i] = copy_node(copier, node->inputs[i]);
    copy->index = node->index = copier->nodes.count;
    LIST_PUSH(copier->arena, &copier->nodes, (Copied){node, copy});
    return copy;
}

static void move_watermarks(const Copier *copier) {
    size_t *readers = ARENA_ARRAY(copier->arena, size_t, copier->nodes.count);
    for (size_t i = 0; i < copier->nodes.count; i++) {
        const PlanNode *node = copier->nodes.items[i].copy;
        for (size_t k = 0; k < node->input_count; k++) readers[node->inputs[k]->index]++;
    }
    for (size_t i = 0; i < copier->nodes.count; i++) {
        PlanNode *node = copier->nodes.items[i].copy;
        if (node->kind == &PLAN_WATERMARK) watermark_move_into_scan(copier->arena, node, readers);
    }
}

void plan_copy(Arena *arena, PlanNode **sinks, size_t count) {
    Copier copier = {.arena = arena};
    for (size_t i = 0; i < count; i++) sinks[i] = copy_node(&copier, sinks[i]);
    move_watermarks(&copier);
}

static const char *changed_key(const Settings *a, const Settings *b) {
    if (a->mode != b->mode) return "execution.runtime-mode";
    if (a->overflow != b->overflow) return "weir.on-overflow";
    if (strcmp(a->zone_name ? a->zone_name : "", b->zone_name ? b->zone_name : "") != 0)
        return "table.local-time-zone";
    return a->state_ttl_ms != b->state_ttl_ms ? "table.exec.state.ttl" : NULL;
}

Status plan_check_reuse(const Settings *built, const Settings *now, Span span, Error *err) {
    const char *key = changed_key(built, now);
    if (!key) return OK;
    error_describe(err, ERR_SQL, span, "'%s' has changed since this stream or table was built",
                   key);
    error_hint(err, "set it before the first call that builds one");
    return ERR_SQL;
}
