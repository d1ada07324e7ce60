/* parse_match.c: MATCH_RECOGNIZE. */
#include "sql/grammar.h"

static const AstPattern *parse_alternation(Parser *p);

static AstPattern *open_pattern(Parser *p, AstPatternKind kind, Span start) {
    AstPattern *pattern = ARENA_NEW(p->arena, AstPattern);
    pattern->kind = kind;
    pattern->span = start;
    return pattern;
}

static void add_part(Parser *p, AstPattern *pattern, const AstPattern *part) {
    LIST_PUSH(p->arena, &pattern->parts, part);
    pattern->span = parser_since(p, pattern->span);
}

static AstName parse_variable(Parser *p) {
    return parser_name(p, "a pattern variable");
}

static const AstPattern *parse_element(Parser *p) {
    Span start = parser_here(p);
    if (parser_accept(p, "(")) {
        const AstPattern *group = parse_alternation(p);
        parser_expect(p, ")");
        return group;
    }
    AstPattern *pattern = open_pattern(p, PATTERN_VARIABLE, start);
    if (parser_accept(p, "{-")) {
        pattern->kind = PATTERN_EXCLUSION;
        add_part(p, pattern, parse_alternation(p));
        parser_expect(p, "-}");
    } else if (parser_accept(p, "PERMUTE (")) {
        pattern->kind = PATTERN_PERMUTATION;
        do {
            add_part(p, pattern, parse_alternation(p));
        } while (parser_list_continues(p, ")"));
    } else {
        pattern->variable = parse_variable(p);
    }
    return pattern;
}

/* After "{": n}, n,}, ,m} or n,m}. */
static void parse_repeat_bounds(Parser *p, AstPattern *repeat) {
    if (parser_sees(p, ","))
        remark_unportable(parser_here(p), "write {0,m}", "the quantifier {,m}");
    repeat->least = parser_sees(p, ",") ? 0 : parser_integer(p, "the count", 0, INT32_MAX);
    if (!parser_accept(p, ",")) {
        repeat->most = repeat->least;
    } else if (!parser_sees(p, "}")) {
        repeat->most = parser_integer(p, "the count", repeat->least, INT32_MAX);
    }
    parser_expect(p, "}");
}

static const AstPattern *parse_repeat(Parser *p) {
    enum { ANY, SOME, OPTIONAL, BOUNDED };
    const AstPattern *element = parse_element(p);
    int quantifier = parser_choose(p, PHRASES("*", "+", "?", "{"));
    if (quantifier < 0) return element;
    AstPattern *repeat = open_pattern(p, PATTERN_REPEAT, element->span);
    repeat->least = quantifier == SOME;
    repeat->most = quantifier == OPTIONAL ? 1 : INT64_MAX;
    if (quantifier == BOUNDED) parse_repeat_bounds(p, repeat);
    repeat->reluctant = parser_accept(p, "?");
    add_part(p, repeat, element);
    return repeat;
}

static const AstPattern *unwrap_single(const AstPattern *list) {
    return list->parts.count == 1 ? list->parts.items[0] : list;
}

static bool sees_element(const Parser *p) {
    return (parser_sees_name(p) && !parser_sees(p, "$")) || parser_sees(p, "(") ||
           parser_sees(p, "{-") || parser_sees(p, "PERMUTE");
}

static const AstPattern *parse_sequence(Parser *p) {
    AstPattern *sequence = open_pattern(p, PATTERN_SEQUENCE, parser_here(p));
    do {
        add_part(p, sequence, parse_repeat(p));
    } while (sees_element(p));
    return unwrap_single(sequence);
}

static const AstPattern *parse_alternation(Parser *p) {
    AstPattern *alternation = open_pattern(p, PATTERN_ALTERNATION, parser_here(p));
    parser_descend(p);
    do {
        add_part(p, alternation, parse_sequence(p));
    } while (parser_accept(p, "|"));
    p->nesting--;
    return unwrap_single(alternation);
}

static void parse_measures(Parser *p, AstMatch *match) {
    do {
        AstItem measure = {.expr = parse_expr(p)};
        parser_expect(p, "AS");
        measure.alias = parser_name(p, "a name");
        LIST_PUSH(p->arena, &match->measures, measure);
    } while (parser_accept(p, ","));
}

static void parse_skip(Parser *p, AstMatch *match) {
    parser_expect(p, "MATCH SKIP");
    if (parser_accept(p, "TO NEXT ROW")) return;
    if (parser_accept(p, "PAST")) {
        parser_expect(p, "LAST ROW");
        match->skip = SKIP_PAST_LAST_ROW;
        return;
    }
    parser_expect(p, "TO");
    match->skip = parser_choose(p, PHRASES("FIRST", "LAST")) == 0 ? SKIP_TO_FIRST : SKIP_TO_LAST;
    match->skip_variable = parse_variable(p);
}

static void parse_subsets(Parser *p, AstMatch *match) {
    do {
        AstSubset subset = {.name = parse_variable(p)};
        parser_expect(p, "=");
        subset.variables = parser_name_list(p);
        LIST_PUSH(p->arena, &match->subsets, subset);
    } while (parser_accept(p, ","));
}

static void parse_definitions(Parser *p, AstMatch *match) {
    parser_expect(p, "DEFINE");
    do {
        AstItem definition = {.alias = parse_variable(p)};
        parser_expect(p, "AS");
        definition.expr = parse_expr(p);
        LIST_PUSH(p->arena, &match->definitions, definition);
    } while (parser_list_continues(p, ")"));
}

const AstMatch *parse_match(Parser *p) {
    AstMatch *match = ARENA_NEW(p->arena, AstMatch);
    bool was_in_match = p->in_match;
    p->in_match = true;
    parser_expect(p, "(");
    if (parser_accept(p, "PARTITION BY")) match->partition = parse_expr_list(p);
    if (parser_accept(p, "ORDER BY")) match->order = parse_sort_keys(p);
    if (!p->failed && !parser_sees(p, "MEASURES"))
        remark_unportable(parser_here(p), NULL, "MATCH_RECOGNIZE without MEASURES");
    if (parser_accept(p, "MEASURES")) parse_measures(p, match);
    int rows = parser_choose(p, PHRASES("ONE ROW", "ALL ROWS"));
    if (rows >= 0) parser_expect(p, "PER MATCH");
    match->all_rows = rows == 1;
    if (parser_accept(p, "AFTER")) parse_skip(p, match);
    parser_expect(p, "PATTERN (");
    match->anchored_start = parser_accept(p, "^");
    match->pattern = parse_alternation(p);
    match->anchored_end = parser_accept(p, "$");
    parser_expect(p, ")");
    if (parser_accept(p, "WITHIN")) match->within = parse_primary(p);
    if (parser_accept(p, "SUBSET")) parse_subsets(p, match);
    parse_definitions(p, match);
    p->in_match = was_in_match;
    return match;
}
