/* alter_table.c: ALTER TABLE edits a copy of the definition, which must then hold up as a whole. */
#include "base/remarks.h"
#include "plan/statement/session.h"
#include "sql/lexer.h"

static Status find_column(const AstTable *table, AstName name, size_t *out, Error *err) {
    int at = table_find_column(table, name.text);
    *out = (size_t)at;
    if (at >= 0) return OK;
    Nearest nearest = {.wanted = name.text};
    for (size_t i = 0; i < table->columns.count; i++)
        nearest_offer(&nearest, table->columns.items[i].name.text);
    error_describe(err, ERR_SQL, name.span, "the column `%s` does not exist", name.text);
    if (nearest.best) error_hint(err, "did you mean `%s`?", nearest.best);
    return ERR_SQL;
}

static void remove_column(AstTable *table, size_t at) {
    AstColumn *columns = table->columns.items;
    memmove(columns + at, columns + at + 1, (--table->columns.count - at) * sizeof *columns);
}

static Status put_column(Arena *arena, AstTable *table, AstColumn column, bool modifies,
                         Error *err) {
    size_t at = table->columns.count;
    if (modifies) {
        TRY(find_column(table, column.name, &at, err));
        if (!column.comment) column.comment = table->columns.items[at].comment;
        remove_column(table, at);
    } else if (table_find_column(table, column.name.text) >= 0) {
        return error_set(err, ERR_SQL, column.name.span, "the column `%s` already exists",
                         column.name.text);
    }
    if (column.first) at = 0;
    if (column.after.text) {
        TRY(find_column(table, column.after, &at, err));
        at++;
    }
    LIST_PUSH(arena, &table->columns, column);
    AstColumn *columns = table->columns.items;
    memmove(columns + at + 1, columns + at, (table->columns.count - 1 - at) * sizeof *columns);
    columns[at] = column;
    return OK;
}

/* ADD needs the part to be absent; MODIFY and DROP need it to be there. */
static Status check_part(const AstStatement *ast, bool present, const char *part, Error *err) {
    if (present != (ast->change == ALTER_ADD)) return OK;
    error_describe(err, ERR_SQL, ast->span, "the table %s %s", present ? "already has a" : "has no",
                   part);
    if (ast->change == ALTER_ADD || ast->change == ALTER_MODIFY)
        error_hint(err, "use %s", present ? "MODIFY" : "ADD");
    return ERR_SQL;
}

static Status put_elements(Arena *arena, const AstStatement *ast, AstTable *table, Error *err) {
    const AstTable *given = &ast->table;
    for (size_t i = 0; i < given->columns.count; i++)
        TRY(put_column(arena, table, given->columns.items[i], ast->change == ALTER_MODIFY, err));
    if (given->watermark) {
        TRY(check_part(ast, table->watermark, "watermark", err));
        table->watermark = given->watermark;
    }
    if (given->primary_key) {
        TRY(check_part(ast, table->primary_key, "primary key", err));
        table->primary_key = given->primary_key;
    }
    if (given->distribution.script) {
        TRY(check_part(ast, table->distribution.script, "distribution", err));
        table->distribution = given->distribution;
    }
    return OK;
}

static Status drop_columns(AstTable *table, AstNameList names, Error *err) {
    for (size_t i = 0; i < names.count; i++) {
        size_t at;
        TRY(find_column(table, names.items[i], &at, err));
        remove_column(table, at);
    }
    return OK;
}

static Status drop_key(const AstStatement *ast, AstTable *table, Error *err) {
    const AstPrimaryKey *key = table->primary_key;
    if (!key) return check_part(ast, false, "primary key", err);
    if (ast->columns.count && ast_find_name(&ast->columns, key->name.text) < 0)
        return error_set(err, ERR_SQL, ast->columns.items[0].span,
                         "the table's only constraint is `%s`", key->name.text);
    table->primary_key = NULL;
    return OK;
}

static Status rename_column(Arena *arena, AstTable *table, AstName old, AstName new, Error *err) {
    size_t at;
    TRY(find_column(table, old, &at, err));
    table->columns.items[at].name = new;
    int in_key = table->primary_key ? ast_find_name(&table->primary_key->columns, old.text) : -1;
    if (in_key < 0) return OK;
    AstPrimaryKey *key = arena_copy(arena, table->primary_key, sizeof *key);
    key->columns.items = arena_copy(arena, key->columns.items, key->columns.count * sizeof new);
    key->columns.items[in_key] = new;
    table->primary_key = key;
    return OK;
}

static Status reset_options(AstTable *table, AstNameList keys, Error *err) {
    for (size_t i = 0; i < keys.count; i++) {
        if (strcmp(keys.items[i].text, "connector") == 0)
            return error_set(err, ERR_SQL, keys.items[i].span,
                             "a table cannot be without 'connector'");
        properties_remove(&table->options, keys.items[i].text);
    }
    return OK;
}

static Status apply(Arena *arena, const AstStatement *ast, AstTable *table, Error *err) {
    switch (ast->change) {
    case ALTER_ADD:
    case ALTER_MODIFY: return put_elements(arena, ast, table, err);
    case ALTER_DROP_COLUMNS: return drop_columns(table, ast->columns, err);
    case ALTER_DROP_KEY: return drop_key(ast, table, err);
    case ALTER_RENAME_COLUMN:
        return rename_column(arena, table, ast->columns.items[0], ast->columns.items[1], err);
    case ALTER_RESET: return reset_options(table, ast->columns, err);
    case ALTER_DROP_WATERMARK:
        TRY(check_part(ast, table->watermark, "watermark", err));
        table->watermark = NULL;
        break;
    case ALTER_DROP_DISTRIBUTION:
        TRY(check_part(ast, table->distribution.script, "distribution", err));
        table->distribution = NO_SPAN;
        break;
    case ALTER_SET:
        for (size_t i = 0; i < ast->table.options.pairs.count; i++)
            properties_set(arena, &table->options, ast->table.options.pairs.items[i]);
        break;
    case ALTER_RENAME: break;
    }
    return OK;
}

/* An error in a part that was sound before is this statement's doing. */
static Status blame_statement(const AstStatement *ast, Error *err) {
    Span at = err->span, statement = ast->span;
    if (at.script == statement.script && at.start >= statement.start) return ERR_SQL;
    error_context(err, "this would break the table's definition at line %zu",
                  span_position(at).line);
    error_hint(err,
               "first drop or modify the computed column, watermark or key that depends on it");
    err->span = statement;
    return ERR_SQL;
}

Status plan_alter_table(Planner *planner, const AstStatement *ast, Error *err) {
    Span span = ast_names_span(&ast->name);
    CatalogEntry *entry;
    Status found =
        catalog_lookup(&planner->catalog, planner->catalog.current, ast->name, &entry, err);
    if (found != OK) return ast->conditional ? OK : found;
    TRY(catalog_check_kind(entry, false, span, err));
    if (entry->temporary)
        remark_unportable(span, "drop it and create it anew", "ALTER of a temporary table");
    if (ast->change == ALTER_RENAME) return plan_rename(planner, entry, ast->new_name, err);
    AstTable *table = table_copy(planner->arena, entry->table);
    TRY(apply(planner->arena, ast, table, err));
    if (table_complete(planner, table, span, err) != OK) return blame_statement(ast, err);
    entry->table = table;
    return OK;
}
