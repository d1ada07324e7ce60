#include "function/user.h"

#include "function/cast.h"

static void write_types(Buffer *out, const Type *const *types, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", type_name(types[i]).text);
}

static bool suits(const Type *given, const Type *declared) {
    return given->kind == TYPE_NULL || cast_is_assignable(given, declared);
}

static Status user_check_arguments(const UserFunction *function, const Type *const *types,
                                   size_t count, Span span, Error *err) {
    const Type *declared = function->arguments;
    size_t good = 0;
    while (good < MIN(count, declared->field_count) &&
           suits(types[good], declared->fields[good].type))
        good++;
    if (good == count && count == declared->field_count) return OK;
    Buffer text = {0};
    for (size_t i = 0; i < declared->field_count; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", type_name(declared->fields[i].type).text);
    buffer_add_cstr(&text, "), not (");
    write_types(&text, types, count);
    error_describe(err, ERR_SQL, span, "%s takes (%s)", function->name, buffer_cstr(&text));
    buffer_free(&text);
    if (count == declared->field_count)
        error_hint(err, "convert argument %zu with CAST(... AS %s)", good + 1,
                   type_name(declared->fields[good].type).text);
    return ERR_SQL;
}

static Status bind_scalar(Binding *binding, Error *err) {
    const UserFunction *function = binding->data;
    TRY(user_check_arguments(function, binding->types, binding->arg_count, binding->span, err));
    for (size_t i = 0; i < binding->arg_count; i++)
        binding->types[i] = function->arguments->fields[i].type;
    binding->result = function->result;
    return OK;
}

void user_function_complete(UserFunction *function, Kernel *kernel, bool is_volatile) {
    function->aggregate.row.name = function->name;
    function->scalar = (Function){
        .name = function->name,
        .kernel = kernel,
        .data = function,
        .bind = bind_scalar,
        .flags = FN_CALLS_USER | FN_NULLABLE | (function->takes_nulls ? FN_SEES_NULLS : 0) |
                 (is_volatile ? FN_VOLATILE : 0),
    };
}

Status user_aggregate_bind(Arena *arena, const ValueRules *rules, const UserFunction *function,
                           const Type **arguments, size_t count, Span span, const Aggregate **out,
                           Error *err) {
    TRY(user_check_arguments(function, arguments, count, span, err));
    for (size_t i = 0; i < count; i++) arguments[i] = function->arguments->fields[i].type;
    Aggregate aggregate = {.function = &function->aggregate.row,
                           .user = function,
                           .rules = rules,
                           .arguments = arena_copy(arena, arguments, count * sizeof *arguments),
                           .argument_count = count,
                           .result = function->result,
                           .span = span,
                           .counts_nulls = function->takes_nulls,
                           .keeping = KEEP_BYTES};
    *out = arena_copy(arena, &aggregate, sizeof aggregate);
    return OK;
}

static Status refuse_lack(const Aggregate *aggregate, const char *callback, const char *purpose,
                          Error *err) {
    error_describe(err, ERR_SQL, aggregate->span, "%s has no `%s`, which is needed for %s",
                   aggregate->user->name, callback, purpose);
    error_hint(err, "set .aggregate.%s in its weir_function", callback);
    return ERR_SQL;
}

Status user_aggregate_require(const Aggregate *aggregate, const char *retracts_for,
                              const char *merges_for, Error *err) {
    if (!aggregate->user) return OK;
    if (retracts_for && !aggregate->user->aggregate.retracts)
        return refuse_lack(aggregate, "retract", retracts_for, err);
    if (merges_for && !aggregate->user->aggregate.merges)
        return refuse_lack(aggregate, "merge", merges_for, err);
    return OK;
}
