#include "expr/expr.h"

#include "base/hash.h"
#include "expr/program.h"

static uint64_t hash_step(uint64_t hash, uint64_t value) {
    uint64_t pair[] = {hash, value};
    return hash_bytes((Str){(const char *)pair, sizeof pair});
}

/* What tells two values of a flat type apart: 0.0 and -0.0 compare equal but are not alike. */
static Str value_bytes(const Column *column, size_t row) {
    Storage storage = type_storage(column->type);
    if (storage == STORAGE_STR) return COLUMN_VALUES(Str, column)[row];
    size_t size = storage_size(storage);
    return (Str){(const char *)column->values + row * size, size};
}

static uint64_t value_hash(const Column *column, size_t row) {
    if (!column_is_valid(column, row)) return 0;
    if (!type_is_nested(column->type)) return hash_bytes(value_bytes(column, row));
    Range within = column_child_rows(column, row);
    uint64_t hash = within.count;
    for (size_t i = 0; i < column->type->field_count; i++)
        for (size_t k = 0; k < within.count; k++)
            hash = hash_step(hash, value_hash(&column->children[i], within.start + k));
    return hash;
}

static uint64_t own_hash(const Expr *expr) {
    if (expr->kind == EXPR_CALL) return hash_bytes(str_of(expr->name));
    if (expr->kind == EXPR_LITERAL && column_is_valid(&expr->value, 0))
        return value_hash(&expr->value, 0);
    return hash_step(expr->type->kind, expr->index);
}

/* Copies a node to the arena, with what it derives from its arguments. */
static const Expr *finish(Arena *arena, Expr expr) {
    expr.size = 1;
    expr.depth = 1;
    expr.hash = hash_step(own_hash(&expr), expr.kind);
    for (size_t i = 0; i < expr.arg_count; i++) {
        const Expr *arg = expr.args[i];
        expr.traits |= arg->traits;
        expr.size = MIN(expr.size + arg->size, SIZE_MAX / 2);
        expr.depth = MAX(expr.depth, arg->depth + 1);
        expr.hash = hash_step(expr.hash, arg->hash);
    }
    return arena_copy(arena, &expr, sizeof expr);
}

static Expr parent_of(Arena *arena, const Expr *arg, ExprKind kind, const Type *type, Span span) {
    const Expr *const *args = arena_copy(arena, &arg, sizeof arg);
    return (Expr){.kind = kind, .type = type, .span = span, .args = args, .arg_count = 1};
}

/* A copy of the first row of `value`, in place of `origin`. */
static const Expr *literal_for(Arena *arena, const Expr *origin, const Column *value) {
    Column copy = column_builder(arena, origin->type, NULL, 1);
    column_append_from(arena, &copy, value, 0);
    column_own_strings(arena, &copy);
    if (column_is_valid(&copy, 0)) copy.validity = NULL;
    return finish(arena, (Expr){.kind = EXPR_LITERAL,
                                .type = origin->type,
                                .span = origin->span,
                                .traits = origin->traits & EXPR_READS_ZONE,
                                .is_json = origin->is_json,
                                .value = copy});
}

static const Expr *fold(Arena *arena, const Expr *expr) {
    if (expr->traits & ~(unsigned)EXPR_READS_ZONE) return expr;
    for (size_t i = 0; i < expr->arg_count; i++)
        if (expr->args[i]->kind != EXPR_LITERAL) return expr;
    Arena scratch = {0};
    Column value;
    Error ignored;
    if (program_run(program_compile(&scratch, &expr, 1), &(Batch){.rows = 1}, WATERMARK_NONE,
                    &scratch, &value, &ignored) == OK)
        expr = literal_for(arena, expr, &value);
    arena_free(&scratch);
    return expr;
}

const Expr *expr_column(Arena *arena, size_t index, const Type *type, Span span) {
    return finish(arena, (Expr){.kind = EXPR_COLUMN, .type = type, .span = span, .index = index});
}

const Expr *expr_field(Arena *arena, const Expr *row, size_t index, Span span) {
    const Type *type = row->type->fields[index].type;
    type = type_with_not_null(arena, type, type->not_null && row->type->not_null);
    Expr field = parent_of(arena, row, EXPR_FIELD, type, span);
    field.index = index;
    return fold(arena, finish(arena, field));
}

const Expr *expr_null(Arena *arena, const Type *type, Span span) {
    Expr origin = {.type = type_with_not_null(arena, type, false), .span = span};
    return literal_for(arena, &origin, &(Column){0});
}

const Expr *expr_literal(Arena *arena, const Type *type, const void *value, Span span) {
    Expr origin = {.type = type_with_not_null(arena, type, true), .span = span};
    return literal_for(arena, &origin, &(Column){.type = type, .rows = 1, .values = (void *)value});
}

static bool same_field_names(const Type *a, const Type *b) {
    for (size_t i = 0; a != b && i < a->field_count; i++) {
        if (a->kind == TYPE_ROW && strcmp(a->fields[i].name, b->fields[i].name) != 0) return false;
        if (!same_field_names(a->fields[i].type, b->fields[i].type)) return false;
    }
    return true;
}

static bool holds_instant(const Type *type) {
    for (size_t i = 0; i < type->field_count; i++)
        if (holds_instant(type->fields[i].type)) return true;
    return type->kind == TYPE_TIMESTAMP_LTZ;
}

static Status refuse_cast(const Type *from, const Type *to, Span span, Error *err) {
    error_describe(err, ERR_SQL, span, "cannot cast %s to %s", type_name(from).text,
                   type_name(to).text);
    if (type_is_number(from) && type_is_timestamp(to))
        error_hint(err, "TO_TIMESTAMP_LTZ(n, 0) reads seconds since 1970, and "
                        "TO_TIMESTAMP_LTZ(n, 3) milliseconds");
    if (type_is_timestamp(from) && type_is_number(to))
        error_hint(err, "UNIX_TIMESTAMP(CAST(t AS STRING)) gives seconds since 1970");
    return ERR_SQL;
}

Status expr_cast(const ExprBuilder *builder, const Expr *from, const Type *to, CastMode mode,
                 Span span, const Expr **out, Error *err) {
    Arena *arena = builder->arena;
    to = type_with_not_null(arena, to, from->type->not_null && mode != CAST_TRY);
    if (type_equal(from->type, to) && from->type->not_null == to->not_null &&
        same_field_names(from->type, to)) {
        *out = from;
    } else if (from->type->kind == TYPE_NULL) {
        *out = expr_null(arena, to, span);
    } else if (cast_is_possible(from->type, to)) {
        Expr cast = parent_of(arena, from, EXPR_CAST, to, span);
        cast.cast_mode = mode;
        cast.rules = builder->rules;
        cast.traits = holds_instant(from->type) != holds_instant(to) ? EXPR_READS_ZONE : 0;
        *out = fold(arena, finish(arena, cast));
    } else {
        return refuse_cast(from->type, to, span, err);
    }
    return OK;
}

/* Types are shared, so a few steps that each wrap or double one can make it vast. */
static bool type_fits(const Type *type, size_t levels, size_t *fields) {
    if (type->field_count > (levels ? *fields : 0)) return false;
    *fields -= type->field_count;
    for (size_t i = 0; i < type->field_count; i++)
        if (!type_fits(type->fields[i].type, levels - 1, fields)) return false;
    return true;
}

static Status check_limits(const Expr *expr, Error *err) {
    enum { MOST_LEVELS = 1000, MOST_FIELDS = 1000000 };
    if (!type_fits(expr->type, MOST_LEVELS, &(size_t){MOST_FIELDS}))
        return error_set(err, ERR_SQL, expr->span,
                         "the type of this value has more than %d levels, or %d fields in all",
                         MOST_LEVELS, MOST_FIELDS);
    if (expr->depth > EXPR_MAX_DEPTH)
        return error_set(err, ERR_SQL, expr->span, "the expression is more than %d operations deep",
                         EXPR_MAX_DEPTH);
    if (expr->size > EXPR_MAX_SIZE)
        return error_set(err, ERR_SQL, expr->span, "the expression has more than %d terms",
                         EXPR_MAX_SIZE);
    return OK;
}

static Status coerce(const ExprBuilder *builder, const Expr *arg, const Type *to, const Expr **out,
                     Error *err) {
    *out = arg;
    if (type_is_text(arg->type) && type_is_text(to)) return OK; /* No kernel minds the length. */
    return expr_cast(builder, arg, to, CAST_IMPLICIT, arg->span, out, err);
}

static Binding *start_binding(const ExprBuilder *builder, const Expr *const *args, size_t count,
                              Span span) {
    Arena *arena = builder->arena;
    Argument *given = ARENA_ARRAY(arena, Argument, count);
    for (size_t i = 0; i < count; i++) {
        const Column *constant = args[i]->kind == EXPR_LITERAL ? &args[i]->value : NULL;
        given[i] = (Argument){args[i]->type, constant, args[i]->span, args[i]->is_json};
    }
    Binding *binding = ARENA_NEW(arena, Binding);
    *binding = (Binding){
        .arena = arena, .rules = builder->rules, .args = given, .arg_count = count, .span = span};
    return binding;
}

static Status make_call(const ExprBuilder *builder, const Binding *binding, const Expr *const *args,
                        const Expr **out, Error *err) {
    Arena *arena = builder->arena;
    size_t count = binding->arg_count;
    const Expr **coerced = ARENA_ARRAY(arena, const Expr *, count);
    for (size_t i = 0; i < count; i++)
        TRY(coerce(builder, args[i], binding->types[i], &coerced[i], err));
    const Expr *call = finish(arena, (Expr){.kind = EXPR_CALL,
                                            .type = binding->result,
                                            .span = binding->span,
                                            .traits = binding->flags & FN_TRAITS,
                                            .rules = builder->rules,
                                            .name = binding->function->name,
                                            .function = binding,
                                            .is_json = binding->flags & FN_GIVES_JSON,
                                            .args = coerced,
                                            .arg_count = count});
    TRY(check_limits(call, err));
    *out = binding->value ? literal_for(arena, call, binding->value) : fold(arena, call);
    return OK;
}

Status expr_call(const ExprBuilder *builder, const char *name, const Expr *const *args,
                 size_t count, Span span, const Expr **out, Error *err) {
    Binding *binding = start_binding(builder, args, count, span);
    TRY(function_bind(name, binding, err));
    return make_call(builder, binding, args, out, err);
}

Status expr_apply(const ExprBuilder *builder, const Function *row, const Expr *const *args,
                  size_t count, Span span, const Expr **out, Error *err) {
    Binding *binding = start_binding(builder, args, count, span);
    TRY(function_bind_row(row, binding, err));
    return make_call(builder, binding, args, out, err);
}

const Expr *expr_substitute(Arena *arena, const Expr *expr, const Expr *const *columns) {
    if (expr->kind == EXPR_COLUMN) return columns[expr->index];
    if (!expr->arg_count) return expr;
    const Expr **args = ARENA_ARRAY(arena, const Expr *, expr->arg_count);
    for (size_t i = 0; i < expr->arg_count; i++)
        args[i] = expr_substitute(arena, expr->args[i], columns);
    Expr copy = *expr;
    copy.args = args;
    return fold(arena, finish(arena, copy));
}

const Expr *expr_renumber(Arena *arena, const Expr *expr, size_t first, size_t to) {
    if (expr->kind == EXPR_COLUMN && expr->index >= first)
        return expr_column(arena, expr->index - first + to, expr->type, expr->span);
    if (!expr->arg_count) return expr;
    Expr copy = *expr;
    const Expr **args = ARENA_ARRAY(arena, const Expr *, expr->arg_count);
    for (size_t i = 0; i < expr->arg_count; i++)
        args[i] = expr_renumber(arena, expr->args[i], first, to);
    copy.args = args;
    return finish(arena, copy);
}

static bool values_alike(const Column *a, size_t a_row, const Column *b, size_t b_row) {
    if (column_is_valid(a, a_row) != column_is_valid(b, b_row)) return false;
    if (!column_is_valid(a, a_row)) return true;
    if (!type_is_nested(a->type)) return str_equal(value_bytes(a, a_row), value_bytes(b, b_row));
    Range x = column_child_rows(a, a_row), y = column_child_rows(b, b_row);
    if (x.count != y.count) return false;
    for (size_t i = 0; i < a->type->field_count; i++)
        for (size_t k = 0; k < x.count; k++)
            if (!values_alike(&a->children[i], x.start + k, &b->children[i], y.start + k))
                return false;
    return true;
}

static bool same_rules(const ValueRules *a, const ValueRules *b) {
    return a == b || (a->zone == b->zone && a->wrap_overflow == b->wrap_overflow);
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b) return true;
    if (a->hash != b->hash || a->kind != b->kind || a->index != b->index ||
        a->cast_mode != b->cast_mode || a->is_json != b->is_json || a->arg_count != b->arg_count ||
        !type_equal(a->type, b->type) || !same_field_names(a->type, b->type) ||
        !same_rules(a->rules, b->rules))
        return false;
    if (a->kind == EXPR_LITERAL) return values_alike(&a->value, 0, &b->value, 0);
    if (a->kind == EXPR_CALL && a->function->function != b->function->function) return false;
    for (size_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i])) return false;
    return true;
}
