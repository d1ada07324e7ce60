#include "plan/matching.h"

#include "plan/conditions.h"
#include "plan/describe.h"

#include <inttypes.h>

static const Expr *term_column(Arena *arena, const MatchTerms *terms, size_t index, Span span) {
    return expr_column(arena, index, terms->list.items[index].field.type, span);
}

static const Expr *add_term(Arena *arena, MatchTerms *terms, MatchTerm term, Span span) {
    LIST_PUSH(arena, &terms->list, term);
    return term_column(arena, terms, terms->list.count - 1, span);
}

const Expr *match_row_term(PlanBuilder *builder, Relation input, MatchTerms *terms, MatchTerm row,
                           const char *name, Span span) {
    Arena *arena = builder->arena;
    for (size_t i = 0; i < terms->list.count; i++) {
        const MatchTerm *term = &terms->list.items[i];
        if (term->kind == row.kind && term->variable == row.variable && term->offset == row.offset)
            return term_column(arena, terms, i, span);
    }
    if (row.kind == TERM_FIRST || row.offset)
        name = arena_printf(arena, "%s(%s, %" PRId64 ")", row.kind == TERM_FIRST ? "FIRST" : "LAST",
                            name, row.offset);
    row.field = (Field){name, type_with_not_null(arena, input.type, false)};
    return add_term(arena, terms, row, span);
}

/* "SUM(A: price)" */
static const char *describe_aggregate(Arena *arena, Relation input, const MatchTerm *term,
                                      const char *variable) {
    Buffer text = {0};
    buffer_printf(&text, "%s(%s%s", aggregate_name(term->call.aggregate),
                  term->call.distinct ? "DISTINCT " : "", variable);
    for (size_t i = 0; i < term->input_count; i++) {
        const char *separator = i == term->call.argument_count ? " WHERE " : i ? ", " : ": ";
        buffer_printf(&text, "%s%s", separator, describe_expr(arena, term->inputs[i], input.type));
    }
    buffer_add_char(&text, ')');
    const char *name = arena_cstr(arena, buffer_view(&text));
    buffer_free(&text);
    return name;
}

const Expr *match_aggregate_term(PlanBuilder *builder, Relation input, MatchTerms *terms,
                                 const AggregationCall *call, size_t variable, const char *name,
                                 Span span) {
    Arena *arena = builder->arena;
    size_t count = call->arguments.count;
    size_t *arguments = ARENA_ARRAY(arena, size_t, count);
    const Expr **inputs = ARENA_ARRAY(arena, const Expr *, count + 1);
    for (size_t i = 0; i < count; i++) {
        arguments[i] = i;
        inputs[i] = call->arguments.items[i];
    }
    inputs[count] = call->filter;
    MatchTerm term = {
        .kind = TERM_AGGREGATE,
        .variable = variable,
        .call = call_on_columns(arena, call, arguments, count),
        .inputs = inputs,
        .input_count = count + (call->filter != NULL),
    };
    term.field = (Field){describe_aggregate(arena, input, &term, name),
                         aggregate_type_if_empty(arena, call->aggregate)};
    return add_term(arena, terms, term, span);
}

const Expr *match_time_term(PlanBuilder *builder, Relation input, MatchSpec *spec, Span span) {
    bool instant = input.type->fields[spec->time.column].type->kind == TYPE_TIMESTAMP_LTZ;
    Field field = {"MATCH_ROWTIME()", instant ? &TIMESTAMP_LTZ3_TYPE : &TIMESTAMP3_TYPE};
    spec->timed = true;
    return add_term(builder->arena, &spec->results, (MatchTerm){.kind = TERM_TIME, .field = field},
                    span);
}

static FieldList term_fields(Arena *arena, MatchTerms *terms) {
    FieldList fields = {0};
    for (size_t i = 0; i < terms->list.count; i++)
        LIST_PUSH(arena, &fields, terms->list.items[i].field);
    terms->row = type_row(arena, fields.items, fields.count);
    return fields;
}

static void collect_gate_parts(Arena *arena, const Expr *condition, ExprList *parts) {
    if (!expr_reads_from(condition, 1)) {
        LIST_PUSH(arena, parts, condition);
    } else if (expr_is_call(condition, "AND")) {
        for (size_t i = 0; i < condition->arg_count; i++)
            collect_gate_parts(arena, condition->args[i], parts);
    }
}

static Status find_gate(PlanBuilder *builder, MatchVariable *variable, Error *err) {
    const Expr *condition = variable->condition;
    /* A part that is evaluated twice must give the same answer. */
    if (!condition || ((condition->traits & EXPR_VOLATILE) && expr_reads_from(condition, 1)))
        return OK;
    ExprList parts = {0};
    collect_gate_parts(builder->arena, condition, &parts);
    if (parts.count == 1) variable->gate = parts.items[0];
    if (parts.count <= 1) return OK;
    return expr_call(&builder->exprs, "AND", parts.items, parts.count, condition->span,
                     &variable->gate, err);
}

static void note_growth(PlanNode *node, const MatchSpec *spec) {
    bool can_linger = spec->key_count && spec->variables.count > 1;
    for (size_t i = 0; i < spec->variables.count; i++)
        can_linger |= spec->variables.items[i].most == MATCH_UNBOUNDED;
    if (spec->within_ms || !can_linger) return;
    node->growth = "this MATCH_RECOGNIZE can keep a partial match";
    node->growth_fix = "bound the PATTERN with WITHIN INTERVAL '1' HOUR";
    node->outgrows_ttl = true;
}

Status relation_match(PlanBuilder *builder, Relation input, MatchSpec *spec, Span span,
                      Relation *out, Error *err) {
    Arena *arena = builder->arena;
    for (size_t i = 0; i < spec->variables.count; i++) {
        term_fields(arena, &spec->variables.items[i].terms);
        TRY(find_gate(builder, &spec->variables.items[i], err));
    }
    FieldList fields = term_fields(arena, &spec->results);
    ColumnTraits *traits = ARENA_ARRAY(arena, ColumnTraits, fields.count + spec->key_count);
    for (size_t i = 0; i < fields.count; i++)
        if (spec->results.list.items[i].kind == TERM_TIME)
            traits[i].time = input.traits[spec->time.column].time;
    for (size_t i = 0; i < spec->key_count; i++)
        LIST_PUSH(arena, &fields, input.type->fields[spec->keys[i]]);
    const Type *type = type_row(arena, fields.items, fields.count);
    *out = (Relation){plan_node(builder, &PLAN_MATCH, type, &input.node, 1, span), type, traits};
    out->node->spec = spec;
    note_growth(out->node, spec);
    return OK;
}
