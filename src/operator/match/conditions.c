#include "operator/match/conditions.h"

#include "operator/diversion.h"

Conditions conditions_make(Arena *arena, const MatchSpec *spec, TermSource *source) {
    Condition *items = ARENA_ARRAY(arena, Condition, spec->variables.count);
    for (size_t i = 0; i < spec->variables.count; i++) {
        const MatchVariable *variable = &spec->variables.items[i];
        if (!variable->condition) continue;
        items[i].whole = program_compile(arena, &variable->condition, 1);
        items[i].terms = term_reader(arena, source, &variable->terms, i);
        if (variable->gate) items[i].gate = program_compile(arena, &variable->gate, 1);
    }
    return (Conditions){.spec = spec, .items = items};
}

void conditions_write_layout(Buffer *out, const Conditions *conditions) {
    for (size_t i = 0; i < conditions->spec->variables.count; i++)
        if (conditions->items[i].terms) term_reader_write_layout(out, conditions->items[i].terms);
}

static bool is_true(const Column *answers, size_t row) {
    return column_is_valid(answers, row) && COLUMN_VALUES(uint8_t, answers)[row];
}

const VariableSet *conditions_open_gates(Conditions *conditions, Operator *op, const Batch *in) {
    conditions->rows =
        (Column){.type = op->context.input, .rows = in->rows, .children = (Column *)in->columns};
    conditions->op = op;
    conditions->undecided = 0;
    Batch terms = {.rows = in->rows, .column_count = 1, .columns = &conditions->rows};
    VariableSet *open = arena_alloc(&op->scratch, in->rows * sizeof *open);
    VariableSet all = UINT64_MAX >> (MATCH_MAX_VARIABLES - conditions->spec->variables.count);
    for (size_t row = 0; row < in->rows; row++) open[row] = all;
    for (size_t i = 0; i < conditions->spec->variables.count; i++) {
        const MatchVariable *variable = &conditions->spec->variables.items[i];
        Column answers;
        Error unused;
        /* A gate may fail on a row that no attempt would offer it. The whole condition will tell.
         */
        bool answered =
            variable->gate && program_run(conditions->items[i].gate, &terms, WATERMARK_NONE,
                                          &op->scratch, &answers, &unused) == OK;
        if (variable->condition && (!answered || variable->gate != variable->condition))
            conditions->undecided |= variable_bit(i);
        for (size_t row = 0; answered && row < in->rows; row++)
            open[row] &= ~((VariableSet)!is_true(&answers, row) << i);
    }
    return open;
}

static Status evaluate(const Conditions *conditions, size_t variable, Arena *arena,
                       const Probe *probes, size_t count, Column *answers, Error *err) {
    const MatchTerms *terms = &conditions->spec->variables.items[variable].terms;
    const Condition *condition = &conditions->items[variable];
    uint32_t *rows = arena_alloc(arena, count * sizeof *rows);
    for (size_t i = 0; i < count; i++) rows[i] = probes[i].row;
    Column *columns = ARENA_ARRAY(arena, Column, terms->list.count);
    columns[0] = column_take(arena, &conditions->rows, demand_field(terms->demand, 0),
                             (Selection){rows, count});
    TRY(terms_read(condition->terms, arena, probes, count, columns, err));
    Batch batch = {.rows = count, .column_count = terms->list.count, .columns = columns};
    Status status =
        evaluate_or_null(conditions->op, condition->whole, &batch, arena, answers, 1, err);
    if (status != OK && err->has_row) error_at_row(err, rows[err->row]);
    return status;
}

Status conditions_test(const Conditions *conditions, const Pattern *pattern, Arena *arena,
                       Probe *probes, size_t count, Error *err) {
    if (!conditions->undecided) return OK;
    Probe *asking = arena_alloc(arena, count * sizeof *asking);
    for (VariableSet left = conditions->undecided; left; left &= left - 1) {
        size_t variable = (size_t)__builtin_ctzll(left);
        Selection askers = pattern_askers(pattern, arena, probes, count, variable);
        const uint32_t *places = askers.rows;
        size_t asked = askers.count;
        if (!asked) continue;
        for (size_t i = 0; i < asked; i++) asking[i] = probes[places[i]];
        Column answers;
        TRY(evaluate(conditions, variable, arena, asking, asked, &answers, err));
        for (size_t i = 0; i < asked; i++)
            probes[places[i]].holds &= ~((VariableSet)!is_true(&answers, i) << variable);
    }
    return OK;
}
