/* define.c: checks a weir_function, and registers it. */
#include "api/function/function.h"
#include "plan/statement/session.h"

static const char *fault_of_aggregate(const weir_function *given) {
    if (given->row || given->batch) return "an aggregate function has no .row or .batch";
    if (given->columns) return "an aggregate function has .returns, not .columns";
    if (!given->aggregate.add) return ".aggregate.add is missing";
    if (!given->aggregate.result) return ".aggregate.result is missing";
    return given->aggregate.size > USER_MAX_STATE_BYTES ? ".aggregate.size is above 1 GB" : NULL;
}

/* Returns what is wrong with its members, or NULL. */
static const char *find_kind(const weir_function *given, UserKind *out) {
    const weir_aggregate *aggregate = &given->aggregate;
    bool aggregates = aggregate->add || aggregate->result || aggregate->retract || aggregate->merge;
    *out = aggregates ? USER_AGGREGATE : given->columns ? USER_TABLE : USER_SCALAR;
    if (aggregates) return fault_of_aggregate(given);
    if (given->columns && given->returns) return "a function has .returns or .columns, not both";
    if (given->columns && given->batch) return "a table function has .row, not .batch";
    if (given->row && given->batch) return "a function has .row or .batch, not both";
    return given->row || given->batch ? NULL : "the function has no .row, .batch or .aggregate";
}

static const Type *row_of(Arena *arena, const char *name, const Type *const *types, size_t count) {
    Field *fields = ARENA_ARRAY(arena, Field, count);
    for (size_t i = 0; i < count; i++)
        fields[i] = (Field){name ? name : arena_printf(arena, "f%zu", i), types[i]};
    return type_make(arena, (Type){.kind = TYPE_ROW, .fields = fields, .field_count = count});
}

static Status read_types(const Step *step, const weir_function *given, PublicFunction *out) {
    Arena *arena = step->arena;
    Fragment parsed = {0};
    if (given->arguments && *given->arguments)
        TRY(step_parse(step, given->arguments, ".arguments", FRAGMENT_TYPES, &parsed));
    for (size_t i = 0; i < parsed.types.count; i++)
        parsed.types.items[i] = type_with_not_null(arena, parsed.types.items[i], false);
    out->base.arguments = row_of(arena, NULL, parsed.types.items, parsed.types.count);
    if (out->base.kind == USER_TABLE) {
        TRY(step_row_type(step, given->columns, ".columns", &out->output));
        out->base.result = type_array(arena, out->output);
        return OK;
    }
    TRY(step_parse(step, given->returns, ".returns", FRAGMENT_TYPE, &parsed));
    out->output = row_of(arena, "result", &parsed.type, 1);
    out->base.result = type_with_not_null(arena, parsed.type, false);
    return OK;
}

/* Built-in functions have names in upper case, by which the planner knows some of them. */
static const char *lower_case(Arena *arena, const char *name) {
    char *copy = arena_cstr(arena, str_of(name));
    for (char *c = copy; *c; c++)
        if (*c >= 'A' && *c <= 'Z') *c = (char)(*c - 'A' + 'a');
    return copy;
}

Status function_define(const Step *step, const char *name, const weir_function *given,
                       const UserFunction **out) {
    PublicFunction *function = ARENA_NEW(step->arena, PublicFunction);
    UserFunction *base = &function->base;
    const char *fault = find_kind(given, &base->kind);
    if (fault) return STEP_FAIL(step, "%s", fault);
    TRY(read_types(step, given, function));
    base->name = lower_case(step->arena, name);
    base->takes_nulls = given->takes_nulls;
    base->aggregate.kernels = &AGGREGATE_FUNCTION_KERNELS;
    base->aggregate.state_size = given->aggregate.size;
    base->aggregate.version = given->aggregate.version;
    base->aggregate.retracts = given->aggregate.retract != NULL;
    base->aggregate.merges = given->aggregate.merge != NULL;
    user_function_complete(
        base, base->kind == USER_TABLE ? table_function_kernel : scalar_function_kernel,
        given->is_volatile);
    function->given = *given;
    function->title = arena_printf(step->arena, "the function %s", base->name);
    function->session = step->session;
    *out = base;
    return OK;
}

static Status add_function(const Step *step, const char *name, const weir_function *given) {
    TRY(STEP_REQUIRE(step, name && *name, "the name"));
    TRY(STEP_REQUIRE(step, given, "the function"));
    const UserFunction *function;
    TRY(function_define(step, name, given, &function));
    return planner_add_function(step->session->planner,
                                (CatalogName){.name = name, .span = step->span}, true, function,
                                step->err);
}

weir_status weir_register_function(weir_session *session, const char *name,
                                   const weir_function *function) {
    Step step = step_in(session, __func__);
    if (step.live) step_end(&step, add_function(&step, name, function));
    return step_status(&step);
}
