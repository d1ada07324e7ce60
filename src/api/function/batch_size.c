/* batch_size.c: larger batches for the jobs whose functions cost much per call. */
#include "api/function/function.h"

enum { MOST_BATCH_ROWS = 1 << 20, SHORT_ROW_BYTES = 16 };

static size_t wanted_by_expr(const Expr *expr) {
    if (!expr || !(expr->traits & EXPR_CALLS_USER)) return 0;
    size_t rows = 0;
    if (expr->kind == EXPR_CALL && expr->function->kernel == scalar_function_kernel)
        rows = ((const PublicFunction *)expr->function->data)->given.batch_rows;
    for (size_t i = 0; i < expr->arg_count; i++) {
        size_t inside = wanted_by_expr(expr->args[i]);
        rows = MAX(rows, inside);
    }
    return rows;
}

static size_t wanted_by_job(const JobPlan *job) {
    size_t rows = 0;
    for (size_t i = 0; i < job->nodes.count; i++) {
        const PlanNode *node = job->nodes.items[i];
        if (node->kind != &PLAN_CALC) continue;
        for (size_t k = 0, width = node->type->field_count; k <= width; k++) {
            size_t wanted =
                wanted_by_expr(k < width ? node->calc.projections[k] : node->calc.condition);
            rows = MAX(rows, wanted);
        }
    }
    return MIN(rows, MOST_BATCH_ROWS);
}

void function_size_batches(Arena *arena, JobList jobs) {
    for (size_t i = 0; i < jobs.count; i++) {
        JobPlan job = *jobs.items[i];
        size_t rows = wanted_by_job(&job);
        if (!rows || job.settings->batch_rows) continue;
        Settings settings = *job.settings;
        settings.batch_rows = (int64_t)rows;
        /* A batch ends with the piece of a file that it is read from. */
        settings.piece_bytes = MAX(settings.piece_bytes, settings.batch_rows * SHORT_ROW_BYTES);
        job.settings = arena_copy(arena, &settings, sizeof settings);
        jobs.items[i] = arena_copy(arena, &job, sizeof job);
    }
}
