#include "sql/sql_text.h"

#include "base/secrets.h"
#include "sql/keyword.h"
#include "sql/lexer.h"

#include <ctype.h>

static void write_quoted(Buffer *out, Str text, char quote) {
    buffer_add_char(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == quote) buffer_add_char(out, quote);
        buffer_add_char(out, text.data[i]);
    }
    buffer_add_char(out, quote);
}

void sql_write_name(Buffer *out, const char *name) {
    write_quoted(out, str_of(name), '`');
}

static bool sql_is_bare_name(const char *name) {
    char upper[64] = {0};
    for (size_t i = 0; name[i]; i++) {
        unsigned char c = (unsigned char)name[i];
        if (c > 0x7f || !(isalpha(c) || c == '_' || (i && isdigit(c)))) return false;
        if (i < sizeof upper - 1) upper[i] = (char)toupper(c);
    }
    return *name && !keyword_is_reserved(upper);
}

void sql_write_plain_name(Buffer *out, const char *name) {
    if (sql_is_bare_name(name)) {
        buffer_add_cstr(out, name);
    } else {
        sql_write_name(out, name);
    }
}

void sql_write_string(Buffer *out, const char *text) {
    write_quoted(out, str_of(text), '\'');
}

static void write_names(Buffer *out, const AstNameList *names) {
    for (size_t i = 0; i < names->count; i++) {
        if (i) buffer_add(out, STR(", "));
        sql_write_name(out, names->items[i].text);
    }
}

const char *sql_shown_value(const Property *property) {
    return secrets_in_option(str_of(property->key), str_of(property->value)) ? SECRET_MASK
                                                                             : property->value;
}

/* Without the final TOKEN_END. */
static TokenList tokens_of(Arena *arena, Span span) {
    TokenList tokens = {0};
    Error unused;
    if (lexer_run(arena, span, &tokens, &unused) == OK) tokens.count--;
    return tokens;
}

static void write_query(Buffer *out, Span query) {
    Arena arena = {0};
    TokenList tokens = tokens_of(&arena, query);
    for (size_t i = 2; i < tokens.count; i++) {
        const Token *value = &tokens.items[i], *key = value - 2;
        if (value->kind != TOKEN_STRING || key->kind != TOKEN_STRING || !token_is(value - 1, "=") ||
            !secrets_in_option(key->text, value->text))
            continue;
        buffer_add(out, span_text((Span){query.script, query.start, value->span.start}));
        sql_write_string(out, SECRET_MASK);
        query.start = value->span.end;
    }
    buffer_add(out, span_text(query));
    arena_free(&arena);
}

/* Whether the byte at `at` lies in the name of a column. */
static bool in_column_name(const AstExpr *expr, uint32_t at) {
    if (at < expr->span.start || at >= expr->span.end) return false;
    for (size_t i = 0; i < expr->args.count; i++)
        if (in_column_name(expr->args.items[i], at)) return true;
    return expr->kind == AST_NAME;
}

static bool joins_closely(const Token *before, const Token *token) {
    if (before->kind == TOKEN_SYMBOL && strchr("([.", before->key[0])) return true;
    if (token->kind == TOKEN_SYMBOL && strchr(")],.[", token->key[0])) return true;
    return token_is(token, "(") && before->kind != TOKEN_SYMBOL &&
           !keyword_is_structural(before->key);
}

void sql_write_expr(Buffer *out, const AstExpr *expr) {
    Arena arena = {0};
    TokenList tokens = tokens_of(&arena, expr->span);
    for (size_t i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        if (i && !joins_closely(token - 1, token)) buffer_add_char(out, ' ');
        if (token->kind != TOKEN_WORD) {
            buffer_add(out, span_text(token->span));
        } else if ((i && token_is(token - 1, ".")) || in_column_name(expr, token->span.start)) {
            write_quoted(out, token->text, '`');
        } else {
            buffer_add_cstr(out, token->key);
        }
    }
    arena_free(&arena);
}

void sql_write_column_origin(Buffer *out, const AstColumn *column) {
    if (column->kind == COLUMN_COMPUTED) {
        buffer_add(out, STR("AS "));
        sql_write_expr(out, column->expr);
    } else if (column->kind == COLUMN_METADATA) {
        buffer_add_cstr(out, column->metadata_key ? "METADATA FROM " : "METADATA");
        if (column->metadata_key) sql_write_string(out, column->metadata_key);
        if (column->is_virtual) buffer_add(out, STR(" VIRTUAL"));
    }
}

/* SHOW CREATE spells STRING and BYTES out, as Flink's does. */
static void write_type(Buffer *out, const Type *type) {
    Buffer text = {0};
    type_write(&text, type, true);
    bool in_name = false;
    for (Str rest = buffer_view(&text); rest.size;) {
        bool is_string = str_starts_with(rest, STR("STRING"));
        if (!in_name && (is_string || str_starts_with(rest, STR("BYTES")))) {
            buffer_printf(out, "%s(%d)", is_string ? "VARCHAR" : "VARBINARY", TYPE_MAX_LENGTH);
            rest = str_from(rest, strlen(is_string ? "STRING" : "BYTES"));
        } else {
            in_name ^= rest.data[0] == '`';
            buffer_add_char(out, rest.data[0]);
            rest = str_from(rest, 1);
        }
    }
    buffer_free(&text);
}

static void write_column(Buffer *out, const AstColumn *column) {
    sql_write_name(out, column->name.text);
    buffer_add_char(out, ' ');
    if (column->type) write_type(out, column->type);
    if (column->kind == COLUMN_METADATA) buffer_add_char(out, ' ');
    sql_write_column_origin(out, column);
    if (!column->comment) return;
    buffer_add(out, STR(" COMMENT "));
    sql_write_string(out, column->comment);
}

static void write_schema(Buffer *out, const AstTable *table) {
    for (size_t i = 0; i < table->columns.count; i++) {
        buffer_add_cstr(out, i ? ",\n  " : " (\n  ");
        write_column(out, &table->columns.items[i]);
    }
    if (table->watermark) {
        buffer_add(out, STR(",\n  WATERMARK FOR "));
        sql_write_name(out, table->watermark->column.text);
        buffer_add(out, STR(" AS "));
        sql_write_expr(out, table->watermark->expr);
    }
    if (table->primary_key) {
        buffer_add(out, STR(",\n  CONSTRAINT "));
        sql_write_name(out, table->primary_key->name.text);
        buffer_add(out, STR(" PRIMARY KEY ("));
        write_names(out, &table->primary_key->columns);
        buffer_add(out, STR(") NOT ENFORCED"));
    }
    buffer_add(out, STR("\n)\n"));
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const Property *)a)->key, ((const Property *)b)->key);
}

static void write_options(Buffer *out, const Properties *options) {
    if (!options->pairs.count) return;
    Arena arena = {0};
    Properties sorted = properties_copy(&arena, options);
    qsort(sorted.pairs.items, sorted.pairs.count, sizeof(Property), compare_keys);
    for (size_t i = 0; i < sorted.pairs.count; i++) {
        buffer_add_cstr(out, i ? ",\n  " : "WITH (\n  ");
        sql_write_string(out, sorted.pairs.items[i].key);
        buffer_add(out, STR(" = "));
        sql_write_string(out, sql_shown_value(&sorted.pairs.items[i]));
    }
    buffer_add(out, STR("\n)\n"));
    arena_free(&arena);
}

static void write_comment(Buffer *out, const char *comment) {
    if (!comment) return;
    buffer_add(out, STR("COMMENT "));
    sql_write_string(out, comment);
    buffer_add_char(out, '\n');
}

void sql_write_view(Buffer *out, const AstNameList *columns, const char *comment,
                    const AstQuery *query) {
    for (size_t i = 0; i < columns->count; i++) {
        buffer_add_cstr(out, i ? ",\n  " : " (\n  ");
        sql_write_name(out, columns->items[i].text);
    }
    buffer_add(out, STR("\n)\n"));
    write_comment(out, comment);
    buffer_add(out, STR("AS "));
    write_query(out, query->span);
    buffer_add_char(out, '\n');
}

void sql_write_table(Buffer *out, const AstTable *table) {
    write_schema(out, table);
    write_comment(out, table->comment);
    if (table->distribution.script) {
        /* After ALTER TABLE its first word is DISTRIBUTION. */
        Str clause = span_text(table->distribution);
        while (clause.size && clause.data[0] > ' ') clause = str_from(clause, 1);
        buffer_printf(out, "DISTRIBUTED%.*s\n", STR_ARGS(clause));
    }
    if (table->partition_keys.count) {
        buffer_add(out, STR("PARTITIONED BY ("));
        write_names(out, &table->partition_keys);
        buffer_add(out, STR(")\n"));
    }
    write_options(out, &table->options);
}
