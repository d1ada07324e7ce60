/* parse_literal.c: literals. An interval's value is worked out here, since its units are syntax. */
#include "sql/grammar.h"

#include <ctype.h>

typedef struct {
    const char *name, *plural;
    int64_t size;   /* In months or milliseconds. */
    char separator; /* What comes before it in a literal, if it can continue the unit above. */
    const Type *type;
} IntervalUnit;

enum { SECOND_MS = 1000 };

static const IntervalUnit units[] = {
    {"YEAR", "YEARS", 12, 0, &INTERVAL_MONTHS_TYPE},
    {"MONTH", "MONTHS", 1, '-', &INTERVAL_MONTHS_TYPE},
    {"QUARTER", "QUARTERS", 3, 0, &INTERVAL_MONTHS_TYPE},
    {"WEEK", "WEEKS", 604800000, 0, &INTERVAL_MILLIS_TYPE},
    {"DAY", "DAYS", 86400000, 0, &INTERVAL_MILLIS_TYPE},
    {"HOUR", "HOURS", 3600000, ' ', &INTERVAL_MILLIS_TYPE},
    {"MINUTE", "MINUTES", 60000, ':', &INTERVAL_MILLIS_TYPE},
    {"SECOND", "SECONDS", SECOND_MS, ':', &INTERVAL_MILLIS_TYPE},
    {"MILLISECOND", "MILLISECONDS", 1, 0, &INTERVAL_MILLIS_TYPE},
};

typedef struct {
    const IntervalUnit *first, *last;
} IntervalRange;

static const IntervalUnit *parse_unit(Parser *p) {
    for (const IntervalUnit *unit = units; unit < units + COUNT_OF(units); unit++) {
        if (!parser_accept(p, unit->name) && !parser_accept(p, unit->plural)) continue;
        /* Precisions only bound the digits, and any number of them is read. */
        if (parser_accept(p, "(")) do {
                parser_integer(p, "the precision", 0, 9);
            } while (parser_list_continues(p, ")"));
        return unit;
    }
    if (parser_expected(p, "a unit such as SECOND, MINUTE, HOUR or DAY"))
        error_hint(p->err, "an interval is written INTERVAL '5' MINUTE");
    return units;
}

static IntervalRange parse_range(Parser *p) {
    Span start = parser_here(p);
    const IntervalUnit *first = parse_unit(p);
    if (!parser_accept(p, "TO")) return (IntervalRange){first, first};
    const IntervalUnit *last = parse_unit(p), *reached = first;
    while (reached < last && reached[1].separator) reached++;
    if (reached != last || last == first)
        parser_fail(p, parser_since(p, start), "an interval cannot run from %s to %s", first->name,
                    last->name);
    return (IntervalRange){first, reached};
}

const Type *parse_interval_type(Parser *p) {
    return parse_range(p).first->type;
}

static bool read_field(const char **text, int64_t *out) {
    const char *start = *text;
    for (*out = 0; isdigit((unsigned char)**text); ++*text)
        if (__builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, **text - '0', out))
            return false;
    return *text > start;
}

static bool interval_value(const char *text, IntervalRange range, int64_t *out) {
    bool negative = *text == '-';
    if (negative || *text == '+') text++;
    int128 total = 0;
    for (const IntervalUnit *unit = range.first; unit <= range.last; unit++) {
        int64_t field;
        if (unit > range.first && *text++ != unit->separator) return false;
        if (!read_field(&text, &field)) return false;
        if (unit > range.first && field >= unit[-1].size / unit->size) return false;
        total += (int128)field * unit->size;
    }
    if (range.last->size == SECOND_MS && *text == '.') {
        text++;
        for (int weight = 100; isdigit((unsigned char)*text); weight /= 10)
            total += (*text++ - '0') * weight;
    }
    *out = (int64_t)(negative ? -total : total);
    return !*text && total <= (range.first->type == &INTERVAL_MONTHS_TYPE ? INT32_MAX : INT64_MAX);
}

static void refuse_interval(Parser *p, Span span, const char *text, IntervalRange range) {
    if (!parser_fail(p, span, "'%s' is not a valid interval of this unit",
                     str_excerpt(str_of(text)).text))
        return;
    const char *example = "5";
    for (const IntervalUnit *unit = range.first + 1; unit <= range.last; unit++)
        example = arena_printf(p->arena, "%s%c10", example, unit->separator);
    error_hint(p->err, "write it like '%s%s'", example, range.last->size == SECOND_MS ? ".5" : "");
}

static const AstExpr *times_unit(Parser *p, const AstExpr *count, const IntervalUnit *unit,
                                 Span start) {
    AstExpr *one = ast_open(p, AST_INTERVAL, start);
    one->type = unit->type;
    one->value = unit->size;
    AstExpr *product = ast_open_call(p, "*", start);
    ast_add(p, product, count);
    ast_add(p, product, ast_close(p, one));
    return ast_close(p, product);
}

/* INTERVAL n DAY */
static const AstExpr *parse_scaled_interval(Parser *p, Span start) {
    parser_descend(p);
    bool parenthesised = parser_accept(p, "(");
    const AstExpr *count = parenthesised ? parse_expr(p) : parse_primary(p);
    if (parenthesised) parser_expect(p, ")");
    p->nesting--;
    return times_unit(p, count, parse_unit(p), start);
}

const AstExpr *parse_difference_unit(Parser *p, const AstExpr *inner) {
    if (!ast_is_call(inner, "-") || inner->args.count != 2 || parser_sees_name(p)) return inner;
    const IntervalUnit *unit = units;
    while (unit < units + COUNT_OF(units) && !parser_sees(p, unit->name)) unit++;
    if (unit == units + COUNT_OF(units)) return inner;
    unit = parse_range(p).last;
    AstExpr *count = ast_open_call(p, "TIMESTAMPDIFF", inner->span);
    ast_add(p, count, ast_keyword(p, unit->name));
    ast_add(p, count, inner->args.items[1]);
    ast_add(p, count, inner->args.items[0]);
    return times_unit(p, ast_close(p, count), unit, inner->span);
}

/* After INTERVAL. */
static const AstExpr *parse_interval(Parser *p, Span start) {
    if (parser_sees(p, "(") || parser_sees_name(p)) return parse_scaled_interval(p, start);
    bool negative = parser_choose(p, PHRASES("-", "+")) == 0;
    TokenKind kind = parser_peek(p, 0)->kind;
    if (kind != TOKEN_STRING && kind != TOKEN_NUMBER) parser_expected(p, "an interval such as '5'");
    const char *text = arena_cstr(p->arena, str_trim(parser_take(p)->text));
    IntervalRange range = parse_range(p);
    AstExpr *interval = ast_open(p, AST_INTERVAL, start);
    interval->type = range.first->type;
    if (!interval_value(text, range, &interval->value)) {
        refuse_interval(p, parser_since(p, start), text, range);
    } else if (negative) {
        interval->value = -interval->value;
    }
    if (!p->failed) remark_on_interval(parser_since(p, start), text, range.first->name);
    return ast_close(p, interval);
}

const AstExpr *parse_number(Parser *p, Span start, bool negative) {
    AstExpr *number = ast_open(p, AST_NUMBER, start);
    Str digits = parser_take(p)->text;
    number->text = str_of(arena_printf(p->arena, "%s%.*s", negative ? "-" : "", STR_ARGS(digits)));
    remark_on_number(parser_since(p, start), number->text);
    return ast_close(p, number);
}

static bool starts_line(const Token *token) {
    Str gap = span_text((Span){token->span.script, token[-1].span.end, token->span.start});
    return memchr(gap.data, '\n', gap.size) != NULL;
}

/* A string goes on in the next one if a line break parts them. */
static const AstExpr *parse_string(Parser *p, AstExprKind kind) {
    AstExpr *string = ast_open(p, kind, parser_here(p));
    Buffer text = {0};
    TokenKind first = parser_peek(p, 0)->kind;
    do {
        buffer_add(&text, parser_take(p)->text);
    } while (parser_peek(p, 0)->kind == first && starts_line(parser_peek(p, 0)));
    string->text = arena_str(p->arena, buffer_view(&text));
    buffer_free(&text);
    return ast_close(p, string);
}

static const AstExpr *parse_temporal(Parser *p) {
    static const char *const keywords[] = {
        "DATE", "TIME", "TIMESTAMP WITH LOCAL TIME ZONE", "TIMESTAMP_LTZ", "TIMESTAMP", NULL};
    static const Type *const types[] = {&DATE_TYPE, &TIME_TYPE, &TIMESTAMP_LTZ3_TYPE,
                                        &TIMESTAMP_LTZ3_TYPE, &TIMESTAMP3_TYPE};
    size_t before = p->at;
    Span start = parser_here(p);
    int keyword = parser_choose(p, keywords);
    if (keyword < 0 || parser_peek(p, 0)->kind != TOKEN_STRING) {
        p->at = before;
        return NULL;
    }
    AstExpr *literal = ast_open(p, AST_TEMPORAL, start);
    literal->type = types[keyword];
    literal->text = arena_str(p->arena, parser_take(p)->text);
    return ast_close(p, literal);
}

const AstExpr *parse_literal(Parser *p) {
    const Token *token = parser_peek(p, 0);
    Span start = token->span;
    if (token->kind == TOKEN_NUMBER) return parse_number(p, start, false);
    if (token->kind == TOKEN_STRING) return parse_string(p, AST_STRING);
    if (token->kind == TOKEN_BINARY) return parse_string(p, AST_BINARY);
    if (parser_accept(p, "INTERVAL")) return parse_interval(p, start);

    enum { WORD_FALSE, WORD_TRUE, WORD_UNKNOWN, WORD_NULL };
    int word = parser_choose(p, PHRASES("FALSE", "TRUE", "UNKNOWN", "NULL"));
    if (word < 0) return parse_temporal(p);
    AstExpr *literal = ast_open(p, word <= WORD_TRUE ? AST_BOOLEAN : AST_NULL, start);
    literal->value = word == WORD_TRUE;
    literal->type = word == WORD_NULL ? NULL : &BOOLEAN_TYPE;
    return literal;
}
