#include "sql/leniency.h"

#include "base/number_text.h"
#include "base/remarks.h"
#include "sql/lexer.h"

void remark_if_bare_null(const AstExpr *expr) {
    if (expr->kind == AST_NULL && !expr->type)
        remark_unportable(expr->span, "write CAST(NULL AS type)", "a NULL without a type");
}

void remark_on_number(Span span, Str digits) {
    NumberParts parts;
    if (!remarks_of(span) || !number_split(digits, &parts)) return;
    if (memchr(digits.data, 'e', digits.size) || memchr(digits.data, 'E', digits.size)) return;
    Buffer unscaled = {0};
    buffer_printf(&unscaled, "%s%.*s%.*s", parts.negative ? "-" : "", STR_ARGS(parts.whole),
                  STR_ARGS(parts.fraction));
    if (int_parse(buffer_view(&unscaled), &(int64_t){0}) == PARSE_OVERFLOW)
        remark_unportable(span, "write it in quotes, and CAST it to a DECIMAL",
                          "a number with more digits than a BIGINT holds");
    buffer_free(&unscaled);
}

void remark_on_interval(Span span, const char *value, const char *unit) {
    enum { USUAL_DIGITS = 2 };
    bool is_week = strcmp(unit, "WEEK") == 0;
    if (is_week || strcmp(unit, "QUARTER") == 0)
        remark_unportable(span, is_week ? "count in days" : "count in months",
                          "Flink misreads an interval in %sS", unit);
    if (strcmp(unit, "MILLISECOND") == 0)
        remark_unportable(span, "count in seconds, as in INTERVAL '0.5' SECOND",
                          "an interval in MILLISECONDS");
    size_t digits = strspn(value + strspn(value, "+-0"), "0123456789");
    Str text = span_text(span);
    if (digits > USUAL_DIGITS && !memchr(text.data, '(', text.size))
        remark_unportable(span, "give the digits after the unit, as in INTERVAL '100' DAY(3)",
                          "an interval of more than two digits");
}

void remark_on_call(const AstExpr *call) {
    static const char *const typed_by_operands[] = {"+", "-", "*", "/", "%", "IF"};
    if (!remarks_of(call->span) || call->kind != AST_CALL) return;
    for (size_t i = 0; i < COUNT_OF(typed_by_operands); i++) {
        if (!ast_is_call(call, typed_by_operands[i])) continue;
        for (size_t k = 0; k < call->args.count; k++) remark_if_bare_null(call->args.items[k]);
    }
    if (ast_is_call(call, "COUNT") && call->args.count > 1)
        remark_unportable(call->span, NULL, "COUNT of several arguments");
}
