/* scope.c: what a name in an expression refers to. */
#include "base/name_map.h"
#include "plan/bind/binder.h"

Scope scope_of(Binder *binder, Relation input, const char *name, const char *database) {
    Scope scope = {.input = input, .clause = "this place"};
    LIST_PUSH(binder->arena, &scope.ranges,
              (ScopeRange){name, database, 0, input.type->field_count});
    return scope;
}

Scope scope_for_clause(const Scope *scope, const char *clause) {
    Scope copy = *scope;
    copy.clause = clause;
    return copy;
}

const Type *scope_shown_row(const Scope *scope) {
    return scope->shown ? scope->shown : scope->input.type;
}

size_t scope_shown_column(const Scope *scope, size_t index) {
    return scope->shown_columns ? scope->shown_columns[index] : index;
}

void scope_show(Binder *binder, Scope *scope, IndexList columns) {
    Field *fields = ARENA_ARRAY(binder->arena, Field, columns.count);
    for (size_t i = 0; i < columns.count; i++)
        fields[i] = scope->input.type->fields[columns.items[i]];
    scope->shown = type_row(binder->arena, fields, columns.count);
    scope->shown_columns = columns.items;
}

void scope_widen(Scope *scope, Relation input) {
    scope->shown = scope_shown_row(scope);
    scope->input = input;
}

static void hint_at_names(Error *err, const Type *row, const char *wanted, const char *what) {
    enum { MAX_LISTED = 12 };
    Nearest nearest = {.wanted = wanted};
    Buffer names = {0};
    for (size_t i = 0; i < row->field_count; i++) {
        nearest_offer(&nearest, row->fields[i].name);
        if (i < MAX_LISTED) buffer_printf(&names, "%s`%s`", i ? ", " : "", row->fields[i].name);
    }
    if (nearest.best) {
        error_hint(err, "did you mean `%s`?", nearest.best);
    } else if (row->field_count) {
        error_hint(err, "the %ss are %s%s", what, buffer_cstr(&names),
                   row->field_count > MAX_LISTED ? " and more" : "");
    }
    buffer_free(&names);
}

static Status find_field_from(const Type *row, size_t first, AstName name, const char *what,
                              size_t *out, Error *err) {
    int found = type_find_field_from(row, first, name.text);
    if (found < 0) {
        error_describe(err, ERR_SQL, name.span, "the %s `%s` does not exist", what, name.text);
        Type searched = {.fields = row->fields + first, .field_count = row->field_count - first};
        hint_at_names(err, &searched, name.text, what);
        return ERR_SQL;
    }
    *out = (size_t)found;
    if (type_find_field_from(row, *out + 1, name.text) < 0) return OK;
    error_describe(err, ERR_SQL, name.span, "more than one %s is called `%s`", what, name.text);
    error_hint(err, "give them different names with AS");
    return ERR_SQL;
}

Status find_field(const Type *row, AstName name, const char *what, size_t *out, Error *err) {
    return find_field_from(row, 0, name, what, out, err);
}

Status check_distinct_names(AstNameList names, Error *err) {
    if (names.count > PLAN_MAX_COLUMNS)
        return error_set(err, ERR_SQL, names.items[PLAN_MAX_COLUMNS].span,
                         "there may be at most %d columns", PLAN_MAX_COLUMNS);
    Arena scratch = {0};
    NameMap seen = {0};
    size_t i = 0;
    while (i < names.count && name_map_put(&scratch, &seen, names.items[i].text, 0) < 0) i++;
    arena_free(&scratch);
    if (i == names.count) return OK;
    return error_set(err, ERR_SQL, names.items[i].span, "the column `%s` is named twice",
                     names.items[i].text);
}

Status bind_field(Binder *binder, const Expr *row, AstName name, const Expr **out, Error *err) {
    if (row->type->kind != TYPE_ROW) {
        error_describe(err, ERR_SQL, name.span, "a value of type %s has no field `%s`",
                       type_name(row->type).text, name.text);
        if (row->type->kind == TYPE_MAP)
            error_hint(err, "write ['%s'] for a map's value", name.text);
        if (row->type->kind == TYPE_ARRAY) error_hint(err, "choose an element first, as in [1]");
        if (type_is_text(row->type))
            error_hint(err, "JSON_VALUE(text, '$.%s') reads JSON", name.text);
        return ERR_SQL;
    }
    size_t field;
    TRY(find_field(row->type, name, "field", &field, err));
    *out = expr_field(binder->arena, row, field, span_join(row->span, name.span));
    return OK;
}

/* How many leading parts of the path name the range; zero if they do not. */
static size_t match_range(const ScopeRange *range, AstNameList path) {
    const char *full[] = {CATALOG_NAME, range->database, range->name};
    size_t longest = !range->name ? 0 : range->database ? COUNT_OF(full) : 1;
    for (size_t parts = MIN(longest, path.count); parts; parts--) {
        size_t same = 0;
        while (same < parts &&
               strcmp(path.items[same].text, full[COUNT_OF(full) - parts + same]) == 0)
            same++;
        if (same == parts) return parts;
    }
    return 0;
}

static Type columns_up_to_end_of(const Scope *scope, const ScopeRange *range) {
    Type columns = *scope->input.type;
    columns.field_count = range->first + range->count;
    return columns;
}

static bool range_has(const Scope *scope, const ScopeRange *range, AstName name) {
    Type columns = columns_up_to_end_of(scope, range);
    return type_find_field_from(&columns, range->first, name.text) >= 0;
}

bool scope_has_qualified(const Scope *scope, AstNameList path) {
    for (size_t i = 0; i < scope->ranges.count; i++) {
        size_t qualifiers = match_range(&scope->ranges.items[i], path);
        if (qualifiers && qualifiers < path.count &&
            range_has(scope, &scope->ranges.items[i], path.items[qualifiers]))
            return true;
    }
    return false;
}

bool scope_has_column(const Scope *scope, AstNameList path) {
    return type_find_field(scope_shown_row(scope), path.items[0].text) >= 0;
}

static Status find_shown(const Scope *scope, AstName name, size_t *column, Error *err) {
    if (find_field(scope_shown_row(scope), name, "column", column, err) == OK) {
        *column = scope_shown_column(scope, *column);
        return OK;
    }
    for (size_t i = 0; scope->ranges.count > 1 && i < scope->ranges.count; i++) {
        const ScopeRange *range = &scope->ranges.items[i];
        if (!range->name || !range_has(scope, range, name)) continue;
        error_hint(err, "name its table, as in %s.%s", range->name, name.text);
        break;
    }
    return ERR_SQL;
}

/* Finds the column that the path starts with, and how many parts it takes up. A table's name comes
 * before a column's of the same spelling, if the table has the column that follows. */
static Status find_column(const Scope *scope, AstNameList path, size_t *column, size_t *parts,
                          Error *err) {
    bool starts_with_column = scope_has_column(scope, path);
    for (size_t i = 0; i < scope->ranges.count; i++) {
        const ScopeRange *range = &scope->ranges.items[i];
        size_t qualifiers = match_range(range, path);
        if (!qualifiers || qualifiers == path.count) continue;
        if (starts_with_column && !range_has(scope, range, path.items[qualifiers])) continue;
        Type columns = columns_up_to_end_of(scope, range);
        TRY(find_field_from(&columns, range->first, path.items[qualifiers], "column", column, err));
        *parts = qualifiers + 1;
        return OK;
    }
    *parts = 1;
    if (starts_with_column || path.count == 1) return find_shown(scope, path.items[0], column, err);
    error_describe(err, ERR_SQL, path.items[0].span, "there is no table or column `%s` here",
                   path.items[0].text);
    hint_at_names(err, scope_shown_row(scope), path.items[0].text, "column");
    if (scope->ranges.count == 1 && scope->ranges.items[0].name &&
        type_find_field(scope->input.type, path.items[1].text) >= 0)
        error_hint(err, "did you mean `%s`?", scope->ranges.items[0].name);
    return ERR_SQL;
}

Status scope_resolve(Binder *binder, const Scope *scope, AstNameList path, const Expr **out,
                     Error *err) {
    size_t column = 0, parts = 0;
    TRY(find_column(scope, path, &column, &parts, err));
    Span span = span_join(path.items[0].span, path.items[parts - 1].span);
    const Field *field = &scope->input.type->fields[column];
    if (!field->type) {
        error_describe(err, ERR_SQL, span, "a computed column cannot use the computed column `%s`",
                       field->name);
        error_hint(err, "repeat its expression, or compute the second in a view");
        return ERR_SQL;
    }
    *out = expr_column(binder->arena, column, field->type, span);
    for (; parts < path.count; parts++) TRY(bind_field(binder, *out, path.items[parts], out, err));
    return OK;
}

Status scope_expand_star(Binder *binder, const Scope *scope, const AstExpr *star, ExprList *exprs,
                         StringList *names, Error *err) {
    size_t before = exprs->count;
    IndexList columns = {0};
    for (size_t i = 0; !star->path.count && i < scope_shown_row(scope)->field_count; i++)
        LIST_PUSH(binder->arena, &columns, scope_shown_column(scope, i));
    for (size_t i = 0; star->path.count && i < scope->ranges.count; i++) {
        const ScopeRange *range = &scope->ranges.items[i];
        if (match_range(range, star->path) != star->path.count) continue;
        for (size_t k = 0; k < range->count; k++)
            LIST_PUSH(binder->arena, &columns, range->first + k);
    }
    for (size_t i = 0; i < columns.count; i++) {
        LIST_PUSH(binder->arena, exprs,
                  relation_column(&binder->plan, scope->input, columns.items[i], star->span));
        LIST_PUSH(binder->arena, names, scope->input.type->fields[columns.items[i]].name);
    }
    if (exprs->count > before) return OK;
    if (!star->path.count)
        return error_set(err, ERR_SQL, star->span, "SELECT * needs a FROM clause");
    const Expr *row;
    TRY(scope_resolve(binder, scope, star->path, &row, err));
    if (row->type->kind != TYPE_ROW)
        return error_set(err, ERR_SQL, star->span, "only a table or a ROW has a .*, and this is %s",
                         type_name(row->type).text);
    for (size_t i = 0; i < row->type->field_count; i++) {
        LIST_PUSH(binder->arena, exprs, expr_field(binder->arena, row, i, star->span));
        LIST_PUSH(binder->arena, names, row->type->fields[i].name);
    }
    return OK;
}
