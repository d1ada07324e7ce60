/* match.c: MATCH_RECOGNIZE. */
#include "plan/demand.h"
#include "plan/describe.h"
#include "plan/matching.h"
#include "plan/sorting.h"
#include "plan/spread.h"

#include <inttypes.h>

/* Asks `stored` for what the terms in demand read, from the term `first` on. */
static void need_terms(Settler *settler, Demand *stored, const Type *input, const MatchTerms *terms,
                       size_t first) {
    for (size_t i = first; i < terms->list.count; i++) {
        const MatchTerm *term = &terms->list.items[i];
        const Demand *demand = demand_field(terms->demand, i);
        if (!demand_needed(demand)) continue;
        if (term->kind == TERM_FIRST || term->kind == TERM_LAST)
            need_more(settler, stored, input, demand);
        for (size_t k = 0; k < term->input_count; k++)
            need_expr(settler, stored, input, term->inputs[k], NULL);
    }
}

static void settle_match(Settler *settler, PlanNode *node) {
    MatchSpec *spec = own_spec(settler, node, sizeof *spec);
    spec->variables.items = arena_copy(settler->arena, spec->variables.items,
                                       spec->variables.count * sizeof *spec->variables.items);
    const PlanNode *input = node->inputs[0];
    Demand stored = {0};
    need_row(settler, &stored, input->type);
    spec->results.demand = node->demand;
    need_terms(settler, &stored, input->type, &spec->results, 0);
    for (size_t i = 0; i < spec->variables.count; i++) {
        MatchVariable *variable = &spec->variables.items[i];
        if (!variable->condition) continue;
        Demand *terms = ARENA_NEW(settler->arena, Demand);
        need_row(settler, terms, variable->terms.row);
        need_expr(settler, terms, variable->terms.row, variable->condition, NULL);
        variable->terms.demand = terms;
        need_more(settler, demand_of(settler, input), input->type, demand_field(terms, 0));
        need_terms(settler, &stored, input->type, &variable->terms, 1);
    }
    spec->stored.count = 0;
    for (size_t i = 0; i < input->type->field_count; i++)
        if (demand_needed(demand_field(&stored, i))) LIST_PUSH(settler->arena, &spec->stored, i);
    need_inputs(settler, input, spec->stored.items, spec->stored.count);
    need_inputs(settler, input, spec->keys, spec->key_count);
    need_inputs(settler, input, &spec->time.column, spec->timed && !spec->time.processing_time);
}

static void write_variable(Buffer *out, const MatchVariable *variable) {
    buffer_add_cstr(out, variable->name);
    if (variable->least == 1 && variable->most == 1) return;
    buffer_printf(out, "{%" PRId64 ",", variable->least);
    if (variable->most != MATCH_UNBOUNDED) buffer_printf(out, "%" PRId64, variable->most);
    bool reluctant = !variable->greedy && variable->most > MAX(variable->least, 1);
    buffer_add_cstr(out, reluctant ? "}?" : "}");
}

static void write_match(Buffer *out, const PlanNode *node, unsigned style) {
    static const char *const resume_words[] = {[RESUME_AT_NEXT_ROW] = "to next row",
                                               [RESUME_PAST_LAST_ROW] = "past last row",
                                               [RESUME_AT_FIRST] = "to first ",
                                               [RESUME_AT_LAST] = "to last "};
    const MatchSpec *spec = node->spec;
    const PlanNode *input = node->inputs[0];
    for (size_t i = 0; i < spec->variables.count; i++) {
        buffer_add_char(out, i ? ' ' : '(');
        write_variable(out, &spec->variables.items[i]);
    }
    buffer_add_char(out, ')');
    if (spec->within_ms) {
        buffer_printf(out, " within %" PRId64 " ms of ", spec->within_ms);
        write_row_time(out, input, &spec->time);
    }
    write_columns(out, "; keys ", input, spec->keys, spec->key_count, style);
    buffer_printf(out, "; skip %s", resume_words[spec->resume]);
    if (spec->resume >= RESUME_AT_FIRST)
        buffer_add_cstr(out, spec->variables.items[spec->resume_variable].name);
    for (size_t i = 0; i < spec->variables.count; i++) {
        const MatchVariable *variable = &spec->variables.items[i];
        if (!variable->condition) continue;
        buffer_printf(out, "; %s as ", variable->name);
        expr_write(out, variable->condition, variable->terms.row);
    }
    write_columns(out, "; holds ", input, spec->stored.items, spec->stored.count, style);
}

static Status open_match(const PlanNode *node, const OperatorContext *context, Operator **out,
                         Error *err) {
    return match_open(node->spec, context, out, err);
}

static ShardKeys match_keys(Arena *arena, const PlanNode *node, size_t input) {
    const MatchSpec *spec = node->spec;
    return shard_keys_of_columns(arena, node->inputs[input], spec->keys, spec->key_count);
}

const PlanKind PLAN_MATCH = {
    .title = "Match: ",
    .state_kind = "match",
    .settle_demand = settle_match,
    .describe = write_match,
    .open = open_match,
    .shard_keys = match_keys,
};
