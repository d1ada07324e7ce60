#include "operator/stateless.h"
#include "expr/program.h"
#include "operator/diversion.h"

static Program *compile(Operator *op, const Expr *const *exprs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (exprs[i] && exprs[i]->traits & EXPR_READS_WATERMARK) op->needs_every_watermark = true;
    return program_compile(&op->arena, exprs, count);
}

static Status project(Operator *op, Program *projections, const Batch *in, Error *err) {
    Batch out = *in;
    Column *columns = ARENA_ARRAY(&op->scratch, Column, op->context.output->field_count);
    TRY(evaluate_or_drop(op, projections, &out, &op->scratch, columns, err));
    out.column_count = op->context.output->field_count;
    out.columns = columns;
    return operator_emit(op, &out, err);
}

typedef struct {
    Operator base;
    const CalcSpec *spec;
    Program *condition;
    Program *projections;
} Calc;

static Status calc_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    Calc *calc = (Calc *)op;
    if (!calc->condition) return project(op, calc->projections, in, err);
    Column condition;
    TRY(evaluate_or_null(op, calc->condition, in, &op->scratch, &condition, 1, err));
    Selection kept = selection_of_true(&op->scratch, &condition);
    if (!kept.count) return OK;
    if (kept.count == in->rows) return project(op, calc->projections, in, err);
    Batch filtered = batch_take(&op->scratch, in, calc->spec->projected, kept);
    return project(op, calc->projections, &filtered, err);
}

Operator *calc_open(const CalcSpec *spec, const OperatorContext *context) {
    static const OperatorType type = {.push = calc_push};
    Calc *calc = operator_new(&type, sizeof *calc, context);
    calc->spec = spec;
    if (spec->condition) calc->condition = compile(&calc->base, &spec->condition, 1);
    calc->projections = compile(&calc->base, spec->projections, context->output->field_count);
    return &calc->base;
}

typedef struct {
    Operator base;
    Program **copies;
    size_t copy_count;
} Expand;

/* Puts the copies of each row side by side. `copies` has a column for each, `stride` apart. */
static Column interleave(Arena *arena, const Type *type, const Column *copies, size_t stride,
                         size_t count) {
    size_t rows = copies->rows;
    Column column = column_builder(arena, type, NULL, rows * count);
    column_resize(arena, &column, rows * count);
    for (size_t copy = 0; copy < count; copy++)
        column_scatter(arena, &column, copy, count, &copies[copy * stride]);
    return column;
}

/* A row that fails in one copy leaves them all, so those before it are made again. */
static Status make_copies(Expand *expand, Batch *in, Column *copies, Error *err) {
    Operator *op = &expand->base;
    size_t width = op->context.output->field_count, rows;
    do {
        rows = in->rows;
        for (size_t i = 0; i < expand->copy_count; i++)
            TRY(evaluate_or_drop(op, expand->copies[i], in, &op->scratch, copies + i * width, err));
    } while (in->rows && in->rows < rows);
    return OK;
}

static Status expand_rows(Expand *expand, Batch *in, Error *err) {
    Operator *op = &expand->base;
    const Type *output = op->context.output;
    size_t width = output->field_count, count = expand->copy_count;
    Column *copies = ARENA_ARRAY(&op->scratch, Column, width * count);
    TRY(make_copies(expand, in, copies, err));
    if (!in->rows) return OK;
    uint32_t *sources = arena_alloc(&op->scratch, in->rows * count * sizeof *sources);
    for (size_t row = 0; row < in->rows; row++)
        for (size_t i = 0; i < count; i++) sources[row * count + i] = (uint32_t)row;
    Batch bare = *in;
    bare.column_count = 0;
    Batch out = batch_take(&op->scratch, &bare, NULL, (Selection){sources, in->rows * count});
    Column *columns = ARENA_ARRAY(&op->scratch, Column, width);
    for (size_t i = 0; i < width; i++)
        if (!column_is_absent(&copies[i]))
            columns[i] = interleave(&op->scratch, output->fields[i].type, copies + i, width, count);
    out.columns = columns;
    out.column_count = width;
    return operator_emit(op, &out, err);
}

static Status expand_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    Expand *expand = (Expand *)op;
    size_t room = MAX(op->context.batch_rows / expand->copy_count, 1);
    for (size_t start = 0; start < in->rows; start += room) {
        arena_reset(&op->scratch);
        Selection rows = selection_of_range(&op->scratch, start, MIN(room, in->rows - start));
        Batch part = batch_take(&op->scratch, in, NULL, rows);
        TRY(expand_rows(expand, &part, err));
    }
    return OK;
}

Operator *expand_open(const ExpandSpec *spec, const OperatorContext *context) {
    static const OperatorType type = {.push = expand_push};
    Expand *expand = operator_new(&type, sizeof *expand, context);
    size_t width = context->output->field_count;
    expand->copy_count = spec->copies;
    expand->copies = ARENA_ARRAY(&expand->base.arena, Program *, spec->copies);
    for (size_t i = 0; i < spec->copies; i++)
        expand->copies[i] = compile(&expand->base, spec->projections + i * width, width);
    return &expand->base;
}

static Status union_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    return operator_emit(op, in, err);
}

Operator *union_open(const OperatorContext *context) {
    static const OperatorType type = {.push = union_push};
    return operator_new(&type, sizeof(Operator), context);
}
