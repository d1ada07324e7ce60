#include "calls.h"

#include "column/value_text.h"
#include "expr/program.h"
#include "tables.h"

typedef struct {
    ExprBuilder builder;
    Str texts[CALL_TEXTS];
    bool are_constant;
} Caller;

static const Expr *argument_of(const Caller *caller, Str word) {
    Arena *arena = caller->builder.arena;
    Str last = caller->texts[CALL_TEXTS - 1];
    int64_t number = 0;
    memcpy(&number, last.data, MIN(last.size, sizeof number));
    if (*word.data == '#') return expr_literal(arena, &INT_TYPE, &number, NO_SPAN);
    if (*word.data == '@') return expr_literal(arena, &TIMESTAMP_LTZ3_TYPE, &number, NO_SPAN);
    if (str_starts_with(word, STR("NULL ")))
        return expr_null(arena, str_equal(word, STR("NULL INT")) ? &INT_TYPE : &STRING_TYPE,
                         NO_SPAN);
    if (*word.data != '$') return expr_literal(arena, &STRING_TYPE, &word, NO_SPAN);
    size_t index = (size_t)(word.data[1] - '1');
    return caller->are_constant ? expr_literal(arena, &STRING_TYPE, &caller->texts[index], NO_SPAN)
                                : expr_column(arena, index, &STRING_TYPE, NO_SPAN);
}

/* False if the call is refused, or fails. */
static bool evaluate(const Caller *caller, CallForm form, Str *out) {
    Arena *arena = caller->builder.arena;
    Str words = str_of(form);
    const char *name = arena_cstr(arena, take_until(&words, STR(",")));
    LIST(const Expr *) args = {0};
    while (words.size) LIST_PUSH(arena, &args, argument_of(caller, take_until(&words, STR(","))));
    Column columns[CALL_TEXTS], result;
    for (size_t i = 0; i < CALL_TEXTS; i++)
        columns[i] = (Column){&STRING_TYPE, 1, .values = (Str *)&caller->texts[i]};
    const Expr *call = NULL;
    Error err = {0};
    Status status = expr_call(&caller->builder, name, args.items, args.count, NO_SPAN, &call, &err);
    if (status == OK)
        status = program_run(program_compile(arena, &call, 1),
                             &(Batch){1, CALL_TEXTS, .columns = columns}, WATERMARK_NONE, arena,
                             &result, &err);
    expect_described(status, &err);
    if (status != OK) return false;
    Buffer text = {0};
    value_write(&text, &result, 0);
    *out = keep_buffer(arena, &text);
    return true;
}

void check_call(Arena *arena, CallForm form, Str input) {
    Caller caller = {.builder = {arena, sample_rules()}};
    for (size_t i = 0; i < CALL_TEXTS; i++)
        caller.texts[i] = arena_str(arena, take_until(&input, STR("\n")));
    Str of_columns, of_constants;
    bool takes_columns = evaluate(&caller, form, &of_columns);
    caller.are_constant = true;
    if (evaluate(&caller, form, &of_constants) && takes_columns)
        expect_same(form, of_constants, of_columns);
}
