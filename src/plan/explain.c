/* explain.c: a plan as an indented tree. A node with several readers is shown once, and numbered.
 */
#include "plan/changelog.h"

typedef struct {
    Buffer *out;
    size_t *readers, *numbers; /* By node. */
    size_t numbered;
} Explainer;

/* Says nothing of a node that only inserts, or that has no output. */
static void write_changes(Buffer *out, const PlanNode *node) {
    const Changes *changes = node->changes;
    if (only_inserts(changes) || node->kind == &PLAN_SINK || node->kind == &PLAN_RESULT) return;
    buffer_printf(out, " [+I%s%s%s]", node->gives_before ? " -U" : "",
                  changes->updates ? " +U" : "", changes->deletes ? " -D" : "");
}

static void write_tree(Explainer *explainer, const PlanNode *node, int indent) {
    Buffer *out = explainer->out;
    size_t *number = &explainer->numbers[node->index];
    buffer_printf(out, "%*s", indent, "");
    if (*number) {
        buffer_printf(out, "[%zu] again\n", *number);
        return;
    }
    if (explainer->readers[node->index] > 1) {
        *number = ++explainer->numbered;
        buffer_printf(out, "[%zu] ", *number);
    }
    buffer_add_cstr(out, node->kind->title);
    if (node->kind->describe) node->kind->describe(out, node, 0);
    write_changes(out, node);
    buffer_add_char(out, '\n');
    for (size_t i = 0; i < node->input_count; i++)
        write_tree(explainer, node->inputs[i], indent + 2);
}

void plan_explain(Buffer *out, const JobPlan *job) {
    size_t count = job->nodes.count;
    Explainer explainer = {out, NEW_ARRAY(size_t, count), NEW_ARRAY(size_t, count), 0};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < job->nodes.items[i]->input_count; k++)
            explainer.readers[job->nodes.items[i]->inputs[k]->index]++;
    for (size_t i = 0; i < count; i++)
        if (!explainer.readers[i]) write_tree(&explainer, job->nodes.items[i], 0);
    free(explainer.readers);
    free(explainer.numbers);
}
