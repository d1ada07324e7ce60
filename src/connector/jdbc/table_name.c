#include "connector/jdbc/table_name.h"

#include "base/cursor.h"

Status table_name_check(const char *text, Span span, Error *err) {
    Str name = str_trim(str_of(text));
    if (name.size && *name.data != '(') return OK;
    error_describe(err, ERR_SQL, span, "'table-name' must name a table or a view");
    if (name.size) error_hint(err, "make the query a view in the database, and name that");
    return ERR_SQL;
}

/* Takes the name before the next dot that is not in quotes. */
static const char *take_part(Arena *arena, Str *rest, char quote, bool folds) {
    char *part = arena_alloc(arena, rest->size + 1), *end = part;
    for (bool quoted = false; rest->size && (quoted || *rest->data != '.');) {
        char c = *rest->data;
        *rest = str_from(*rest, 1);
        if (c == quote && !(quoted && cursor_take(rest, quote))) {
            quoted = !quoted;
        } else {
            *end++ = (char)(folds && !quoted && is_letter(c) ? c | 0x20 : c);
        }
    }
    *end = '\0';
    return part;
}

/* Parts past the third stay in the name. */
static TableName split(Arena *arena, Str rest, char quote, bool folds) {
    TableName name = {.name = take_part(arena, &rest, quote, folds)};
    while (!name.database && cursor_take(&rest, '.'))
        name = (TableName){name.schema, name.name, take_part(arena, &rest, quote, folds)};
    name.name = arena_printf(arena, "%s%.*s", name.name, STR_ARGS(rest));
    return name;
}

void table_name_readings(Arena *arena, const Dialect *dialect, const char *text,
                         TableName out[TABLE_NAME_READINGS]) {
    Str trimmed = str_trim(str_of(text));
    out[0] = split(arena, trimmed, dialect->name_quote, dialect->folds_names);
    out[1] = split(arena, trimmed, dialect->name_quote, false);
    out[2] = (TableName){.name = text};
}

void table_name_write(Buffer *out, const Dialect *dialect, TableName name) {
    const char *qualifiers[] = {name.database, name.schema};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        if (!qualifiers[i]) continue;
        dialect_quote_name(out, dialect, qualifiers[i]);
        buffer_add_char(out, '.');
    }
    dialect_quote_name(out, dialect, name.name);
}
