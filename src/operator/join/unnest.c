#include "operator/join/unnest.h"

#include "operator/diversion.h"

typedef struct {
    Operator base;
    Program *collection;
    FanOut fan_out;
} Unnest;

/* Lists each element as often as its count says, and points `ranges` into that list. */
static Column repeat_elements(Arena *arena, const Column *multisets, Range *ranges) {
    const int32_t *counts = multisets->children[1].values;
    LIST(uint32_t) elements = {0};
    FOR_EACH_VALID (row, multisets) {
        Range distinct = ranges[row];
        size_t start = elements.count;
        for (uint32_t i = distinct.start; i < distinct.start + distinct.count; i++)
            for (int32_t k = 0; column_is_valid(&multisets->children[1], i) && k < counts[i]; k++)
                LIST_PUSH(arena, &elements, i);
        ranges[row] = (Range){(uint32_t)start, (uint32_t)(elements.count - start)};
    }
    return column_take(arena, &multisets->children[0], NULL,
                       (Selection){elements.items, elements.count});
}

static Status unnest_push(Operator *op, size_t input, const Batch *in, Error *err) {
    (void)input;
    Unnest *unnest = (Unnest *)op;
    Column lists;
    Batch sound = *in;
    TRY(evaluate_or_drop(op, unnest->collection, &sound, &op->scratch, &lists, err));
    in = &sound;
    Range *ranges = ARENA_ARRAY(&op->scratch, Range, in->rows);
    FOR_EACH_VALID (row, &lists) ranges[row] = COLUMN_VALUES(Range, &lists)[row];
    if (lists.type->kind != TYPE_MULTISET)
        return fan_out_emit(&unnest->fan_out, in, lists.children, ranges, err);
    Column elements = repeat_elements(&op->scratch, &lists, ranges);
    return fan_out_emit(&unnest->fan_out, in, &elements, ranges, err);
}

static void unnest_close(Operator *op) {
    fan_out_free(&((Unnest *)op)->fan_out);
}

Operator *unnest_open(const UnnestSpec *spec, const OperatorContext *context) {
    static const OperatorType type = {.push = unnest_push, .close = unnest_close};
    Unnest *unnest = operator_new(&type, sizeof *unnest, context);
    unnest->collection = program_compile(&unnest->base.arena, &spec->collection, 1);
    unnest->fan_out = fan_out_new(&unnest->base, &spec->fan_out);
    return &unnest->base;
}
