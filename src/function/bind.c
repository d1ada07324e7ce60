/* bind.c: chooses the row for a call, or explains why there is none. */
#include "function/cast.h"
#include "function/signature.h"

static bool is_named(const Function *row, Str name) {
    return str_equal_nocase(name, str_of(row->name)) ||
           (row->alias && str_equal_nocase(name, str_of(row->alias)));
}

static bool next_named(FunctionCursor *cursor, const char *name) {
    Str wanted = str_of(name);
    while (function_next(cursor))
        if (is_named(cursor->row, wanted)) return true;
    return false;
}

bool function_exists(const char *name) {
    return next_named(&(FunctionCursor){0}, name);
}

void function_offer_names(Nearest *nearest) {
    for (FunctionCursor at = {0}; function_next(&at);) {
        if (at.row->name[0] < 'A' || at.row->name[0] > 'Z') continue; /* An operator. */
        nearest_offer(nearest, at.row->name);
        if (at.row->alias) nearest_offer(nearest, at.row->alias);
    }
}

const Column *binding_constant(const Binding *binding, size_t index) {
    const Column *constant = binding->args[index].constant;
    if (!constant || !column_is_valid(constant, 0)) return NULL;
    if (type_equal(constant->type, binding->types[index])) return constant;
    Column *cast = ARENA_NEW(binding->arena, Column);
    Error ignored; /* It comes back if a row reaches the argument. */
    Status status = cast_column(binding->arena, constant, NULL, binding->types[index],
                                CAST_IMPLICIT, binding->rules, cast, &ignored);
    return status == OK && column_is_valid(cast, 0) ? cast : NULL;
}

Status binding_keyword(const Binding *binding, size_t index, const char *const *choices,
                       int *choice, Error *err) {
    const Column *constant = binding_constant(binding, index);
    for (*choice = 0; constant && choices[*choice]; ++*choice)
        if (str_equal_nocase(*COLUMN_VALUES(Str, constant), str_of(choices[*choice]))) return OK;
    error_describe(err, ERR_SQL, binding->args[index].span, "%s does not take %.*s here",
                   binding->function->name, STR_ARGS(binding_spelling(binding, index)));
    Buffer list = {0};
    for (size_t i = 0; choices[i]; i++) buffer_printf(&list, "%s%s", i ? ", " : "", choices[i]);
    error_hint(err, "write one of %s", buffer_cstr(&list));
    buffer_free(&list);
    return ERR_SQL;
}

Status binding_blame(const Binding *binding, size_t index, Status status, Error *err) {
    if (status == OK) return OK;
    err->span = binding->args[index].span;
    return err->status = ERR_SQL;
}

Str binding_spelling(const Binding *binding, size_t index) {
    enum { LONGEST = 60 };
    Span span = binding->args[index].span;
    if (!span.script || span.end - span.start > LONGEST) return STR("...");
    Str text = {span.script->text + span.start, span.end - span.start};
    return memchr(text.data, '\n', text.size) ? STR("...") : text;
}

static Status refuse_name(const char *name, Span span, Error *err) {
    error_describe(err, ERR_SQL, span, "function \"%s\" does not exist", name);
    Nearest nearest = {.wanted = name};
    function_offer_names(&nearest);
    if (nearest.best) {
        error_hint(err, "did you mean %s?", nearest.best);
    } else {
        error_hint(err, "SHOW FUNCTIONS lists those that do");
    }
    return ERR_SQL;
}

static void write_ways_out(Buffer *hint, const char *name, const Binding *binding) {
    size_t index;
    const Type *to;
    for (FunctionCursor at = {0}; !hint->size && next_named(&at, name);)
        if (signature_suggest_cast(at.row->signature, binding, &index, &to))
            buffer_printf(hint, "convert argument %zu, as with CAST(%.*s AS %s); ", index + 1,
                          STR_ARGS(binding_spelling(binding, index)), type_name(to).text);
    const char *joint = "it takes ";
    for (FunctionCursor at = {0}; next_named(&at, name); joint = " or ")
        buffer_printf(hint, "%s%.*s", joint, (int)strcspn(at.row->signature, ")") + 1,
                      at.row->signature);
}

static Status refuse_arguments(const char *name, const Binding *binding, Error *err) {
    Buffer text = {0};
    for (size_t i = 0; i < binding->arg_count; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", type_name(binding->args[i].type).text);
    error_describe(err, ERR_SQL, binding->span, "cannot apply \"%s\" to (%s)", name,
                   buffer_cstr(&text));
    text.size = 0;
    write_ways_out(&text, name, binding);
    error_hint(err, "%s", buffer_cstr(&text));
    buffer_free(&text);
    return ERR_SQL;
}

static bool result_is_not_null(const Binding *binding) {
    if (binding->flags & (FN_NULLABLE | FN_NOT_NULL)) return binding->flags & FN_NOT_NULL;
    for (size_t i = 0; i < binding->arg_count; i++)
        if (!binding->args[i].type->not_null) return false;
    return true;
}

static Status bind_row(const Function *row, Binding *binding, Error *err) {
    binding->function = row;
    binding->flags = row->flags;
    binding->kernel = row->kernel;
    binding->data = row->data;
    binding->kernel_arg_count = binding->arg_count;
    if (row->signature) TRY(signature_resolve(row->signature, binding, err));
    if (row->bind) TRY(row->bind(binding, err));
    if (!binding->kernel && binding->arg_count)
        binding->kernel = row->kernels[type_storage(binding->types[0])];
    assert(binding->result && (binding->kernel || binding->value || row->form != FORM_EAGER));
    binding->result =
        type_with_not_null(binding->arena, binding->result, result_is_not_null(binding));
    return OK;
}

Status function_bind(const char *name, Binding *binding, Error *err) {
    binding->types = ARENA_ARRAY(binding->arena, const Type *, binding->arg_count);
    for (FunctionCursor at = {0}; next_named(&at, name);)
        if (signature_match(at.row->signature, binding)) return bind_row(at.row, binding, err);
    return function_exists(name) ? refuse_arguments(name, binding, err)
                                 : refuse_name(name, binding->span, err);
}

Status function_bind_row(const Function *row, Binding *binding, Error *err) {
    binding->types = ARENA_ARRAY(binding->arena, const Type *, binding->arg_count);
    for (size_t i = 0; i < binding->arg_count; i++) binding->types[i] = binding->args[i].type;
    return bind_row(row, binding, err);
}

void binding_prefer_instants(Binding *binding) {
    if (binding->result->kind != TYPE_TIMESTAMP) return;
    for (size_t i = 0; i < binding->arg_count; i++)
        if (binding->args[i].type->kind == TYPE_TIMESTAMP_LTZ)
            binding->result =
                type_sized(binding->arena, TYPE_TIMESTAMP_LTZ, binding->result->precision);
    for (size_t i = 0; i < binding->arg_count; i++) binding->types[i] = binding->result;
}
