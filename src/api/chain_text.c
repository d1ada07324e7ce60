/* chain_text.c: the SQL text in the arguments of a step. */
#include "api/chain.h"

Status step_parse(const Step *step, const char *text, const char *what, FragmentKind kind,
                  Fragment *out) {
    TRY(STEP_REQUIRE(step, text, what));
    if (!text[strspn(text, " \t\r\n")]) return STEP_FAIL(step, "%s is empty", what);
    Script *script = ARENA_NEW(step->arena, Script);
    *script = (Script){step->span.script->name, step_copy(step, text), .size = strlen(text)};
    return sql_parse_fragment(step->arena, script, kind, out, step->err);
}

Status step_row_type(const Step *step, const char *text, const char *what, const Type **out) {
    Fragment fragment;
    TRY(step_parse(step, text, what, FRAGMENT_SCHEMA, &fragment));
    return bind_plain_columns(step->binder, &fragment.table, fragment.span, out, step->err);
}

Status step_expr(const Step *step, Relation input, const char *text, const char *what,
                 const Expr **out) {
    Fragment fragment;
    TRY(step_parse(step, text, what, FRAGMENT_EXPRESSION, &fragment));
    Scope scope = scope_of(step->binder, input, NULL, NULL);
    scope.clause = what;
    return bind_expr(step->binder, &scope, fragment.expr, out, step->err);
}

Status step_columns(const Step *step, Relation input, const char *text, const char *what,
                    IndexList *out) {
    Fragment fragment;
    TRY(step_parse(step, text, what, FRAGMENT_NAMES, &fragment));
    TRY(check_distinct_names(fragment.names, step->err));
    *out = (IndexList){0};
    for (size_t i = 0; i < fragment.names.count; i++) {
        size_t column;
        TRY(find_field(input.type, fragment.names.items[i], "column", &column, step->err));
        LIST_PUSH(step->arena, out, column);
    }
    return OK;
}
