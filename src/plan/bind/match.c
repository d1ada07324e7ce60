/* match.c: the clauses of MATCH_RECOGNIZE. */
#include "plan/bind/match.h"

#include "plan/changelog.h"
#include "plan/sorting.h"

typedef struct {
    Binder *binder;
    const AstMatch *clause;
    Span span;
    Scope rows;
    MatchSpec *spec;
    AstNameList variables; /* As in Navigation. */
} Draft;

static Status refuse_with_hint(const char *what, const char *hint, Span span, Error *err) {
    Status status = refuse_unsupported(what, span, err);
    error_hint(err, "%s", hint);
    return status;
}

static Status check_clause(const Draft *draft, Error *err) {
    const AstMatch *clause = draft->clause;
    if (clause->all_rows)
        return refuse_with_hint("ALL ROWS PER MATCH",
                                "use ONE ROW PER MATCH; ARRAY_AGG in MEASURES collects the rows",
                                draft->span, err);
    if (clause->subsets.count)
        return refuse_unsupported("SUBSET", clause->subsets.items[0].name.span, err);
    if (clause->anchored_start || clause->anchored_end)
        return refuse_unsupported("a pattern with ^ or $", clause->pattern->span, err);
    if (!clause->partition.count && !clause->measures.count)
        return error_set(err, ERR_SQL, draft->span,
                         "MATCH_RECOGNIZE gives no columns without PARTITION BY or MEASURES");
    return OK;
}

/* PATTERN. */

static Status add_name(Draft *draft, AstName name, Error *err) {
    if (draft->variables.count == MATCH_MAX_VARIABLES)
        return error_set(err, ERR_SQL, name.span, "a pattern may have at most %d variables",
                         MATCH_MAX_VARIABLES);
    LIST_PUSH(draft->binder->arena, &draft->variables, name);
    return OK;
}

static Status add_variable(Draft *draft, AstName name, MatchVariable variable, Error *err) {
    if (ast_find_name(&draft->variables, name.text) >= 0) {
        error_describe(err, ERR_SQL, name.span, "the variable `%s` is in the pattern twice",
                       name.text);
        error_hint(err, "give this one another name, with the same condition");
        return ERR_SQL;
    }
    variable.name = name.text;
    LIST_PUSH(draft->binder->arena, &draft->spec->variables, variable);
    return add_name(draft, name, err);
}

static Status add_repeat(Draft *draft, const AstPattern *repeat, Error *err) {
    const AstPattern *part = repeat->parts.items[0];
    if (part->kind != PATTERN_VARIABLE)
        return refuse_with_hint("a quantifier on a group", "only a single variable can repeat",
                                repeat->span, err);
    if (!repeat->most)
        return error_set(err, ERR_SQL, repeat->span, "a variable must be able to take a row");
    bool optional = !repeat->least && repeat->most == 1;
    if (optional && repeat->reluctant)
        return refuse_with_hint("a reluctant optional variable", "use a single ?", repeat->span,
                                err);
    bool greedy = !repeat->reluctant && !optional && repeat->least != repeat->most;
    return add_variable(
        draft, part->variable,
        (MatchVariable){.least = repeat->least, .most = repeat->most, .greedy = greedy}, err);
}

static Status add_pattern(Draft *draft, const AstPattern *pattern, Error *err) {
    switch (pattern->kind) {
    case PATTERN_VARIABLE:
        return add_variable(draft, pattern->variable, (MatchVariable){.least = 1, .most = 1}, err);
    case PATTERN_REPEAT: return add_repeat(draft, pattern, err);
    case PATTERN_ALTERNATION:
        return refuse_with_hint("a pattern with alternatives (|)",
                                "use one variable whose condition has an OR, or a UNION ALL of "
                                "two queries",
                                pattern->span, err);
    case PATTERN_PERMUTATION: return refuse_unsupported("PERMUTE", pattern->span, err);
    case PATTERN_EXCLUSION: return refuse_unsupported("exclusion with {- -}", pattern->span, err);
    case PATTERN_SEQUENCE: break;
    }
    for (size_t i = 0; i < pattern->parts.count; i++)
        TRY(add_pattern(draft, pattern->parts.items[i], err));
    return OK;
}

static Status bind_pattern(Draft *draft, Error *err) {
    MatchSpec *spec = draft->spec;
    spec->pattern_span = draft->clause->pattern->span;
    TRY(add_pattern(draft, draft->clause->pattern, err));
    for (size_t i = spec->variables.count; i-- > 0;) {
        if (spec->variables.items[i].greedy)
            return refuse_with_hint("a greedy quantifier at the end of a pattern",
                                    "add a variable without a condition, for the row that ends "
                                    "the run, or make the quantifier reluctant with ?",
                                    draft->variables.items[i].span, err);
        if (spec->variables.items[i].least) return OK;
    }
    error_describe(err, ERR_SQL, spec->pattern_span, "this pattern allows an empty match");
    error_hint(err, "at least one variable must not be optional");
    return ERR_SQL;
}

static Status bind_skip(Draft *draft, Error *err) {
    static const Resume resumes[] = {[SKIP_TO_NEXT_ROW] = RESUME_AT_NEXT_ROW,
                                     [SKIP_PAST_LAST_ROW] = RESUME_PAST_LAST_ROW,
                                     [SKIP_TO_FIRST] = RESUME_AT_FIRST,
                                     [SKIP_TO_LAST] = RESUME_AT_LAST};
    AstName name = draft->clause->skip_variable;
    draft->spec->resume = resumes[draft->clause->skip];
    draft->spec->resume_span = name.span;
    if (!name.text) return OK;
    return find_pattern_variable(draft->variables, name, &draft->spec->resume_variable, err);
}

/* PARTITION BY, ORDER BY and WITHIN. */

static Status bind_partition(Draft *draft, Error *err) {
    AstExprList columns = draft->clause->partition;
    Scope scope = scope_for_clause(&draft->rows, "PARTITION BY");
    IndexList keys = {0};
    for (size_t i = 0; i < columns.count; i++) {
        size_t column;
        TRY(bind_column(draft->binder, &scope, columns.items[i], &column, err));
        if (!index_list_has(keys, column)) LIST_PUSH(draft->binder->arena, &keys, column);
    }
    draft->spec->keys = keys.items;
    draft->spec->key_count = keys.count;
    return OK;
}

/* Puts the rows in order. Sets the spec's time, if they then are in the order of one. */
static Status bind_order(Draft *draft, Error *err) {
    PlanBuilder *plan = &draft->binder->plan;
    AstSortList keys = draft->clause->order;
    Relation *input = &draft->rows.input;
    if (!keys.count) {
        error_describe(err, ERR_SQL, draft->span, "MATCH_RECOGNIZE needs an ORDER BY");
        error_hint(err, "order by the time attribute, after any PARTITION BY");
        return ERR_SQL;
    }
    Scope scope = scope_for_clause(&draft->rows, "ORDER BY");
    SortOrder order = {0};
    for (size_t i = 0; i < keys.count; i++) {
        size_t column;
        TRY(bind_column(draft->binder, &scope, keys.items[i].expr, &column, err));
        LIST_PUSH(plan->arena, &order, bind_sort_field(keys.items[i], column));
    }
    SortField first = order.items[0];
    Span span = keys.items[0].expr->span;
    if (type_is_timestamp(input->type->fields[first.column].type) && !first.descending)
        draft->spec->time = relation_row_time(*input, first.column, span);
    if (plan->settings->mode == MODE_BATCH && !draft->spec->time.processing_time) {
        *input = relation_sort(plan, *input, order, span);
        return OK;
    }
    TRY(relation_check_time_attribute(*input, first.column, span, err));
    if (first.descending)
        return error_set(err, ERR_SQL, span, "a stream is matched in ascending order of its time");
    TimeSortSpec sort = {relation_row_time(*input, first.column, span), sort_order_rest(order),
                         LATE_AT_WATERMARK, draft->spec->keys, draft->spec->key_count};
    *input = relation_sort_keys_by_time(plan, *input, sort);
    return OK;
}

static Status bind_within(Draft *draft, Error *err) {
    const AstExpr *within = draft->clause->within;
    MatchSpec *spec = draft->spec;
    if (!within) return OK;
    TRY(bind_duration(draft->binder, within, &spec->within_ms, err));
    if (spec->within_ms <= 0)
        return error_set(err, ERR_SQL, within->span, "WITHIN needs an interval above zero");
    spec->timed = true;
    if (spec->time.name) return OK;
    return error_set(err, ERR_SQL, within->span,
                     "WITHIN needs ORDER BY to start with a timestamp, in ascending order");
}

/* DEFINE and MEASURES. */

static Scope navigating(const Draft *draft, size_t defined, MatchTerms *terms) {
    Scope scope = scope_for_clause(&draft->rows, "MATCH_RECOGNIZE");
    Navigation navigation = {draft->spec, draft->variables, defined, terms,
                             .choice = {.kind = TERM_LAST}};
    scope.navigation = arena_copy(draft->binder->arena, &navigation, sizeof navigation);
    return scope;
}

/* As in Flink, a definition that the pattern does not use is checked, and has no effect. */
static Status bind_definitions(Draft *draft, Error *err) {
    AstItemList definitions = draft->clause->definitions;
    for (size_t i = 0; i < definitions.count; i++)
        if (ast_find_name(&draft->variables, definitions.items[i].alias.text) < 0)
            TRY(add_name(draft, definitions.items[i].alias, err));
    MatchVariable *unused =
        ARENA_ARRAY(draft->binder->arena, MatchVariable, draft->variables.count);
    for (size_t i = 0; i < definitions.count; i++) {
        AstName name = definitions.items[i].alias;
        size_t index = (size_t)ast_find_name(&draft->variables, name.text);
        MatchVariable *variable = index < draft->spec->variables.count
                                      ? &draft->spec->variables.items[index]
                                      : &unused[index];
        if (variable->condition)
            return error_set(err, ERR_SQL, name.span, "the variable `%s` is defined twice",
                             name.text);
        match_row_term(&draft->binder->plan, draft->rows.input, &variable->terms,
                       (MatchTerm){TERM_LAST, .variable = index}, name.text, name.span);
        Scope scope = navigating(draft, index, &variable->terms);
        TRY(bind_condition(draft->binder, &scope, "DEFINE", definitions.items[i].expr,
                           &variable->condition, err));
    }
    return OK;
}

static Status bind_output(Draft *draft, Relation *out, Error *err) {
    Binder *binder = draft->binder;
    MatchSpec *spec = draft->spec;
    AstItemList measures = draft->clause->measures;
    size_t count = spec->key_count + measures.count;
    ExprList columns = {ARENA_ARRAY(binder->arena, const Expr *, count), count, count};
    AstNameList names = {0};
    for (size_t i = 0; i < spec->key_count; i++)
        LIST_PUSH(binder->arena, &names,
                  (AstName){draft->rows.input.type->fields[spec->keys[i]].name, draft->span});
    for (size_t i = 0; i < measures.count; i++)
        LIST_PUSH(binder->arena, &names, measures.items[i].alias);
    TRY(check_distinct_names(names, err));

    Scope scope = navigating(draft, MATCH_ALL_ROWS, &spec->results);
    for (size_t i = 0; i < measures.count; i++)
        TRY(bind_expr(binder, &scope, measures.items[i].expr, &columns.items[spec->key_count + i],
                      err));
    TRY(relation_match(&binder->plan, draft->rows.input, spec, draft->span, out, err));
    for (size_t i = 0; i < spec->key_count; i++)
        columns.items[i] =
            relation_column(&binder->plan, *out, spec->results.list.count + i, draft->span);
    const char **texts = ARENA_ARRAY(binder->arena, const char *, count);
    for (size_t i = 0; i < count; i++) texts[i] = names.items[i].text;
    *out = relation_project(&binder->plan, *out, columns, texts, draft->span);
    return OK;
}

Status bind_match(Binder *binder, const AstFrom *from, Relation *out, Error *err) {
    Draft draft = {binder, from->match.clause, from->span,
                   .spec = ARENA_NEW(binder->arena, MatchSpec)};
    TRY(bind_from(binder, from->match.input, &draft.rows, err));
    TRY(require_inserts(&binder->plan, draft.rows.input, "MATCH_RECOGNIZE", from->span, err));
    TRY(check_clause(&draft, err));
    TRY(bind_partition(&draft, err));
    TRY(bind_order(&draft, err));
    TRY(bind_pattern(&draft, err));
    TRY(bind_skip(&draft, err));
    TRY(bind_within(&draft, err));
    TRY(bind_definitions(&draft, err));
    return bind_output(&draft, out, err);
}
