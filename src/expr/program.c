/* A program has one node per distinct subexpression. Evaluation descends from the outputs with a
 * mask of the rows that count, which the lazy forms narrow. A node remembers which rows of this
 * batch it has computed and is NULL in the others, so no row is computed twice, and no garbage
 * passes for a value.
 */
#include "expr/program.h"

#include "base/clock.h"
#include "expr/mask.h"

typedef struct Node Node;
struct Node {
    const Expr *expr;
    Node **args;
    size_t arg_count;
    Column *arg_values; /* Side by side, for the kernel. */
    void *state;

    Column value;
    uint64_t run; /* The run that `value` and `done` belong to. */
    Mask done;
    size_t broadcast_rows; /* Of a literal: the rows that `value` has room for. */

    size_t sharers; /* The calls with FN_SHARES_WORK whose first argument this is. */
    void *shared;
    uint64_t shared_run;
};

struct Program {
    Node **outputs;
    size_t output_count;
    bool reads_clock;
    Arena lasting; /* Grows on the thread that runs the program. */

    const Column *supplied;
    size_t supplied_rows;

    uint64_t run;
    const Batch *in;
    Frame frame;
    int64_t watermark, now_ms;
};

/* The nodes so far, by their expression's hash. At most half full. */
typedef struct {
    Arena *arena;
    Node **slots;
    size_t capacity, count;
} NodeTable;

static Node **find_slot(const NodeTable *table, const Expr *expr) {
    /* Two calls of RAND() are written alike, but are two draws. */
    bool by_address = expr->traits & EXPR_VOLATILE;
    uint64_t hash = by_address ? (uintptr_t)expr / ARENA_ALIGNMENT : expr->hash;
    for (;; hash++) {
        Node **slot = &table->slots[hash & (table->capacity - 1)];
        if (!*slot || (*slot)->expr == expr || (!by_address && expr_equal((*slot)->expr, expr)))
            return slot;
    }
}

static void grow_table(NodeTable *table) {
    NodeTable old = *table;
    table->capacity = MAX(old.capacity * 2, 16);
    table->slots = ARENA_ARRAY(table->arena, Node *, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i]) *find_slot(table, old.slots[i]->expr) = old.slots[i];
}

static Node *compile(NodeTable *table, const Expr *expr) {
    if (table->count * 2 >= table->capacity) grow_table(table);
    Node **slot = find_slot(table, expr);
    if (*slot) return *slot;
    Node *node = *slot = ARENA_NEW(table->arena, Node);
    table->count++;
    node->expr = expr;
    node->arg_count = expr->function ? expr->function->kernel_arg_count : expr->arg_count;
    node->args = ARENA_ARRAY(table->arena, Node *, node->arg_count);
    node->arg_values = ARENA_ARRAY(table->arena, Column, node->arg_count);
    if (expr->function) node->state = arena_zeroed(table->arena, expr->function->state_size);
    for (size_t i = 0; i < node->arg_count; i++) node->args[i] = compile(table, expr->args[i]);
    if (node->arg_count && expr->function && (expr->function->flags & FN_SHARES_WORK))
        node->args[0]->sharers++;
    return node;
}

Program *program_compile(Arena *arena, const Expr *const *exprs, size_t count) {
    Program *program = ARENA_NEW(arena, Program);
    program->outputs = ARENA_ARRAY(arena, Node *, count);
    program->output_count = count;
    arena_attach(arena, &program->lasting);
    NodeTable table = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        if (!exprs[i]) continue;
        program->outputs[i] = compile(&table, exprs[i]);
        program->reads_clock |= (exprs[i]->traits & EXPR_READS_CLOCK) != 0;
    }
    return program;
}

static Status evaluate(Program *program, Node *node, Mask mask, Column *out, Error *err);

static Column broadcast(Program *program, Node *node) {
    const Column *literal = &node->expr->value;
    size_t rows = program->frame.rows;
    if (rows == 1) return *literal;
    /* A ROW's children have to be exactly as long as it is. */
    if (literal->type->kind == TYPE_ROW)
        return column_repeat(program->frame.arena, literal, 0, rows);
    if (!node->broadcast_rows || rows > node->broadcast_rows) {
        node->broadcast_rows = MAX(rows, node->broadcast_rows * 2);
        node->value = column_repeat(&program->lasting, literal, 0, node->broadcast_rows);
    }
    node->value.rows = rows;
    return node->value;
}

static void **shared_work(const Program *program, Node *argument) {
    if (argument->sharers < 2) return NULL;
    if (argument->shared_run != program->run) argument->shared = NULL;
    argument->shared_run = program->run;
    return &argument->shared;
}

static Status run_kernel(Program *program, Node *node, Mask mask, Column *out, Error *err) {
    const Binding *binding = node->expr->function;
    Frame frame = program->frame;
    Mask active = mask;
    for (size_t i = 0; i < node->arg_count; i++) {
        TRY(evaluate(program, node->args[i], mask, &node->arg_values[i], err));
        if (!(binding->flags & FN_SEES_NULLS))
            active = mask_and(frame, active, node->arg_values[i].validity);
    }
    if (mask_is_empty(frame, active)) {
        *out = column_nulls(frame.arena, node->expr->type, frame.rows);
        return OK;
    }
    Call call = {
        .args = node->arg_values,
        .arg_count = node->arg_count,
        .rows = frame.rows,
        .active = bitmap_all(active, frame.rows) ? NULL : active,
        .data = binding->data,
        .state = node->state,
        .shared = binding->flags & FN_SHARES_WORK ? shared_work(program, node->args[0]) : NULL,
        .rules = node->expr->rules,
        .scratch = frame.arena,
        .lasting = &program->lasting,
        .watermark = program->watermark,
        .now_ms = program->now_ms,
    };
    *out = column_flat(frame.arena, node->expr->type, frame.rows);
    TRY(binding->kernel(&call, out, err));
    out->validity = (uint64_t *)mask_and(frame, call.active, out->validity);
    return OK;
}

static Status run_cast(Program *program, Node *node, Mask mask, Column *out, Error *err) {
    const Expr *expr = node->expr;
    Column from;
    TRY(evaluate(program, node->args[0], mask, &from, err));
    Mask active = mask_and(program->frame, mask, from.validity);
    TRY(cast_column(program->frame.arena, &from, active, expr->type, expr->cast_mode, expr->rules,
                    out, err));
    out->validity = (uint64_t *)mask_and(program->frame, active, out->validity);
    return OK;
}

static Status run_field(Program *program, Node *node, Mask mask, Column *out, Error *err) {
    Column row;
    TRY(evaluate(program, node->args[0], mask, &row, err));
    *out =
        column_is_absent(&row) ? row : column_field(program->frame.arena, &row, node->expr->index);
    return OK;
}

/* AND and OR: a row stays open until an argument holds the value that decides it. */
static Status run_logic(Program *program, Node *node, Mask mask, bool decisive, Column *out,
                        Error *err) {
    Frame frame = program->frame;
    Mask open = mask;
    Mask known = mask; /* No argument has been NULL. */
    for (size_t i = 0; i < node->arg_count && !mask_is_empty(frame, open); i++) {
        Column arg;
        TRY(evaluate(program, node->args[i], open, &arg, err));
        known = mask_and(frame, known, arg.validity);
        open = mask_without(frame, open, mask_where(frame, open, &arg, decisive));
    }
    Mask decided = mask_without(frame, mask, open);
    *out = (Column){.rows = frame.rows,
                    .values = mask_to_booleans(frame, decisive ? decided : open),
                    .validity = (uint64_t *)mask_or(frame, decided, known)};
    return OK;
}

/* A column whose rows come from several others. */
typedef struct {
    Column *out;
    const Type *type;
    Mask open; /* The rows that are still to come. */
    bool started;
} Patchwork;

static void patch(Frame frame, Patchwork *work, Mask rows, const Column *from) {
    work->open = mask_without(frame, work->open, rows);
    if (!work->started && mask_is_empty(frame, work->open)) {
        *work->out = *from; /* One part gives every row. */
        return;
    }
    if (!work->started) *work->out = column_nulls(frame.arena, work->type, frame.rows);
    work->started = true;
    mask_copy_rows(frame, rows, from, work->out);
}

static Status run_case(Program *program, Node *node, Mask mask, Column *out, Error *err) {
    Frame frame = program->frame;
    Patchwork work = {.out = out, .type = node->expr->type, .open = mask};
    for (size_t i = 0; !mask_is_empty(frame, work.open); i++) {
        Column arg;
        Mask taken = work.open;
        if (i + 1 < node->arg_count) {
            TRY(evaluate(program, node->args[i++], work.open, &arg, err));
            taken = mask_where(frame, work.open, &arg, true);
            if (mask_is_empty(frame, taken)) continue;
        }
        TRY(evaluate(program, node->args[i], taken, &arg, err));
        patch(frame, &work, taken, &arg);
    }
    return OK;
}

static Status run_coalesce(Program *program, Node *node, Mask mask, Column *out, Error *err) {
    Frame frame = program->frame;
    Patchwork work = {.out = out, .type = node->expr->type, .open = mask};
    for (size_t i = 0; !mask_is_empty(frame, work.open); i++) {
        Column arg;
        TRY(evaluate(program, node->args[i], work.open, &arg, err));
        bool last = i + 1 == node->arg_count;
        Mask taken = last ? work.open : mask_and(frame, work.open, arg.validity);
        if (!mask_is_empty(frame, taken)) patch(frame, &work, taken, &arg);
    }
    return OK;
}

static Status run_call(Program *program, Node *node, Mask mask, Column *out, Error *err) {
    switch (node->expr->function->function->form) {
    case FORM_AND: return run_logic(program, node, mask, false, out, err);
    case FORM_OR: return run_logic(program, node, mask, true, out, err);
    case FORM_CASE: return run_case(program, node, mask, out, err);
    case FORM_COALESCE: return run_coalesce(program, node, mask, out, err);
    case FORM_EAGER: break;
    }
    return run_kernel(program, node, mask, out, err);
}

/* `mask` is not empty. */
static Status compute(Program *program, Node *node, Mask mask, Column *out, Error *err) {
    const Expr *expr = node->expr;
    Status status = expr->kind == EXPR_CALL ? run_call(program, node, mask, out, err)
                                            : run_cast(program, node, mask, out, err);
    if (status != OK && !err->span.script) err->span = expr->span;
    out->type = expr->type;
    out->capacity = 0;
    return status;
}

/* A shared node is asked for again, perhaps for other rows. */
static Status extend(Program *program, Node *node, Mask mask, Error *err) {
    Frame frame = program->frame;
    Mask missing = mask_without(frame, mask, node->done);
    if (mask_is_empty(frame, missing)) return OK;
    Column more;
    TRY(compute(program, node, missing, &more, err));
    Column merged = column_nulls(frame.arena, more.type, frame.rows);
    mask_copy_rows(frame, node->done, &node->value, &merged);
    mask_copy_rows(frame, missing, &more, &merged);
    node->value = merged;
    node->done = mask_or(frame, node->done, missing);
    return OK;
}

/* The result is right in the rows of `mask`. In the others it is NULL, or some harmless value. */
static Status evaluate(Program *program, Node *node, Mask mask, Column *out, Error *err) {
    switch (node->expr->kind) {
    case EXPR_COLUMN: *out = program->in->columns[node->expr->index]; return OK;
    case EXPR_LITERAL: *out = broadcast(program, node); return OK;
    case EXPR_FIELD: return run_field(program, node, mask, out, err);
    case EXPR_CAST:
    case EXPR_CALL: break;
    }
    if (node->run != program->run) {
        TRY(compute(program, node, mask, &node->value, err));
        node->run = program->run;
        node->done = mask;
    } else if (node->done) {
        TRY(extend(program, node, mask, err));
    }
    *out = node->value;
    return OK;
}

void program_supply(Program *program, const Column *results, size_t rows) {
    program->supplied = results;
    program->supplied_rows = rows;
}

Status program_run(Program *program, const Batch *in, int64_t watermark, Arena *scratch,
                   Column *out, Error *err) {
    if (program->supplied && in->rows == program->supplied_rows) {
        memcpy(out, program->supplied, program->output_count * sizeof *out);
        return OK;
    }
    program->run++;
    program->in = in;
    program->frame = (Frame){scratch, in->rows};
    program->watermark = watermark;
    if (program->reads_clock) program->now_ms = clock_wall_ms();
    for (size_t i = 0; i < program->output_count; i++) {
        Node *node = program->outputs[i];
        if (!node) {
            out[i] = (Column){0};
        } else if (!in->rows) {
            out[i] = column_nulls(scratch, node->expr->type, 0);
        } else {
            TRY(evaluate(program, node, NULL, &out[i], err));
            /* Spares everything downstream the test for NULL. */
            if (bitmap_all(out[i].validity, in->rows)) out[i].validity = NULL;
        }
    }
    return OK;
}
