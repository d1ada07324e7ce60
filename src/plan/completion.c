#include "plan/completion.h"

#include "format/format.h"
#include "plan/statement/session.h"
#include "sql/keyword.h"
#include "sql/lexer.h"
#include "sql/sql_text.h"

#include <ctype.h>

typedef struct {
    Binder binder;
    TokenList all;    /* Of the statement. */
    TokenList before; /* Those before the word. */
    char quote;       /* That the word starts with, or zero. */
    Str typed;        /* Without it. */
    StringList words;
} Completer;

/* Counts back from the word, from 1. */
static const Token *token_before(const Completer *completer, size_t distance) {
    static const Token none = {.kind = TOKEN_END, .text = {"", 0}, .key = ""};
    const TokenList *tokens = &completer->before;
    return distance <= tokens->count ? &tokens->items[tokens->count - distance] : &none;
}

static bool is_among(const Token *token, const char *keys) {
    Str key;
    for (Str rest = str_of(keys); str_split(&rest, ' ', &key);)
        if (str_equal(key, str_of(token->key))) return true;
    return false;
}

static bool fits(const Completer *completer, const char *word) {
    Str typed = completer->typed;
    return str_equal_nocase((Str){word, strnlen(word, typed.size)}, typed);
}

static void offer_written(Completer *completer, void (*write)(Buffer *, const char *),
                          const char *word) {
    if (!fits(completer, word)) return;
    Buffer text = {0};
    write(&text, word);
    Arena *arena = completer->binder.arena;
    LIST_PUSH(arena, &completer->words, arena_cstr(arena, buffer_view(&text)));
    buffer_free(&text);
}

static void offer_name(Completer *completer, const char *name) {
    offer_written(completer, completer->quote ? sql_write_name : sql_write_plain_name, name);
}

static void offer_string(Completer *completer, const char *text) {
    offer_written(completer, sql_write_string, text);
}

/* In the letter case that the user has begun with. */
static void offer_keyword(Completer *completer, const char *keyword) {
    if (completer->quote || !fits(completer, keyword)) return;
    Arena *arena = completer->binder.arena;
    char *word = arena_cstr(arena, str_of(keyword));
    if (completer->typed.size && islower((unsigned char)completer->typed.data[0]))
        for (char *c = word; *c; c++) *c = (char)tolower((unsigned char)*c);
    LIST_PUSH(arena, &completer->words, word);
}

static void offer_keywords(Completer *completer, const char *const *keywords) {
    for (; *keywords; keywords++) offer_keyword(completer, *keywords);
}

/* Those without a `doc` are accepted and do nothing, and one with a "<" is a pattern. */
static void offer_options(Completer *completer, const char *prefix, const Option *options) {
    for (; options && options->key; options++)
        if (options->doc && !strpbrk(options->key, "<*#"))
            offer_string(completer,
                         arena_printf(completer->binder.arena, "%s%s", prefix, options->key));
}

static void offer_choices(Completer *completer, const Option *options, Str key) {
    for (; options && options->key; options++) {
        if (!str_equal(str_of(options->key), key)) continue;
        for (const char *const *choice = options->choices; choice && *choice; choice++)
            offer_string(completer, *choice);
    }
}

static bool has_string(const Completer *completer, const char *text) {
    for (size_t i = 0; i < completer->all.count; i++) {
        const Token *token = &completer->all.items[i];
        if (token->kind == TOKEN_STRING && str_equal(token->text, str_of(text))) return true;
    }
    return false;
}

/* The options of the connector and the format that the statement has named. */
static void offer_table_keys(Completer *completer) {
    offer_string(completer, "connector");
    offer_string(completer, "format");
    for (const Connector *const *connector = connectors; *connector; connector++)
        if (has_string(completer, (*connector)->name))
            offer_options(completer, "", (*connector)->options);
    for (const Format *const *format = formats; *format; format++)
        if (has_string(completer, (*format)->name))
            offer_options(completer, arena_printf(completer->binder.arena, "%s.", (*format)->name),
                          (*format)->options);
}

static void offer_table_values(Completer *completer, Str key) {
    for (const Connector *const *connector = connectors; *connector; connector++) {
        if (str_equal(key, STR("connector"))) offer_string(completer, (*connector)->name);
        if (has_string(completer, (*connector)->name))
            offer_choices(completer, (*connector)->options, key);
    }
    bool names_format = str_equal(key, STR("format")) || str_equal(key, STR("key.format")) ||
                        str_equal(key, STR("value.format"));
    for (const Format *const *format = formats; names_format && *format; format++)
        offer_string(completer, (*format)->name);
}

static bool is_in_options(const Completer *completer) {
    size_t distance = 1;
    while (token_before(completer, distance)->kind == TOKEN_STRING ||
           is_among(token_before(completer, distance), "= ,"))
        distance++;
    return token_is(token_before(completer, distance), "(") &&
           is_among(token_before(completer, distance + 1), "WITH SET OPTIONS");
}

static void offer_pair(Completer *completer, bool is_setting) {
    bool is_value = token_is(token_before(completer, 1), "=");
    Str key = token_before(completer, 2)->text;
    if (is_setting && is_value) offer_choices(completer, setting_options, key);
    if (is_setting && !is_value) offer_options(completer, "", setting_options);
    if (!is_setting && is_value) offer_table_values(completer, key);
    if (!is_setting && !is_value) offer_table_keys(completer);
}

static void offer_entries(Completer *completer, const Database *database) {
    for (size_t i = 0; i < database->entries.count; i++)
        offer_name(completer, database->entries.items[i]->name);
}

/* Offers the fields, or with a `parent` those of every ROW of that name, at any depth. */
static void offer_field(Completer *completer, Field field, const Token *parent) {
    if (!parent) offer_name(completer, field.name);
    if (!parent || !field.type || field.type->kind != TYPE_ROW) return;
    bool is_parent = str_equal(str_of(field.name), parent->text);
    for (size_t i = 0; i < field.type->field_count; i++)
        offer_field(completer, field.type->fields[i], is_parent ? NULL : parent);
}

static void offer_columns(Completer *completer, const CatalogEntry *entry, const Token *parent) {
    for (size_t i = 0; entry->table && i < entry->table->columns.count; i++) {
        const AstColumn *column = &entry->table->columns.items[i];
        offer_field(completer, (Field){column->name.text, column->type}, parent);
    }
    for (size_t i = 0; entry->view && !parent && i < entry->view->columns.count; i++)
        offer_name(completer, entry->view->columns.items[i].text);
}

static bool spells(const Token *token, Str name) {
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME) &&
           str_equal(token->text, name);
}

/* Whether the statement has the table, and if there is a `qualifier`, under that name or alias. */
static bool mentions(const Completer *completer, const CatalogEntry *entry,
                     const Token *qualifier) {
    const TokenList *tokens = &completer->all;
    for (size_t i = 0; i < tokens->count; i++) {
        if (!spells(&tokens->items[i], str_of(entry->name))) continue;
        if (!qualifier || spells(qualifier, str_of(entry->name))) return true;
        size_t alias = i + 1 + (i + 1 < tokens->count && token_is(&tokens->items[i + 1], "AS"));
        if (alias < tokens->count && spells(&tokens->items[alias], qualifier->text)) return true;
    }
    return false;
}

/* Of the tables that the statement has. FROM comes late, so until it has any, of all. */
static void offer_columns_in_reach(Completer *completer, const Token *qualifier) {
    const Catalog *catalog = completer->binder.catalog;
    bool has_table = false;
    for (size_t d = 0; d < catalog->databases.count; d++) {
        const Database *database = catalog->databases.items[d];
        if (qualifier && spells(qualifier, str_of(database->name)))
            offer_entries(completer, database);
        for (size_t i = 0; i < database->entries.count; i++) {
            const CatalogEntry *entry = database->entries.items[i];
            if (!mentions(completer, entry, NULL)) continue;
            has_table = true;
            offer_columns(completer, entry,
                          mentions(completer, entry, qualifier) ? NULL : qualifier);
        }
    }
    for (size_t i = 0; !has_table && i < catalog->current->entries.count; i++)
        offer_columns(completer, catalog->current->entries.items[i], qualifier);
}

static void offer_in_expression(Completer *completer) {
    const Database *current = completer->binder.database;
    offer_columns_in_reach(completer, NULL);
    if (!completer->typed.size) return; /* The rest would be hundreds of words. */
    offer_entries(completer, current);
    offer_keywords(completer, usual_keywords);
    StringList functions = function_names(&completer->binder, current, true);
    for (size_t i = 0; i < functions.count; i++) offer_keyword(completer, functions.items[i]);
}

static void offer_all(Completer *completer) {
    const Catalog *catalog = completer->binder.catalog;
    const Token *last = token_before(completer, 1);
    bool is_setting = completer->before.count && is_among(completer->before.items, "SET RESET");
    if (is_setting || is_in_options(completer)) {
        offer_pair(completer, is_setting);
    } else if (completer->quote == '\'') {
        return;
    } else if (last->kind == TOKEN_END || token_is(last, ";")) {
        offer_keywords(completer, statement_keywords);
    } else if (token_is(last, ".")) {
        offer_columns_in_reach(completer, token_before(completer, 2));
    } else if (is_among(last, "USE DATABASE")) {
        for (size_t i = 0; i < catalog->databases.count; i++)
            offer_name(completer, catalog->databases.items[i]->name);
    } else if (is_among(last, "FROM JOIN INTO TABLE VIEW DESCRIBE") ||
               (token_is(last, "DESC") && completer->before.count == 1)) {
        offer_entries(completer, catalog->current);
        if (completer->words.count) return;
        offer_in_expression(completer);
    } else if (is_among(last, "SHOW CREATE DROP ALTER INSERT GROUP ORDER")) {
        offer_keywords(completer, usual_keywords);
    } else {
        offer_in_expression(completer);
    }
}

static bool is_word_byte(char c, bool in_key) {
    return isalnum((unsigned char)c) || (unsigned char)c > 0x7f || c == '_' || c == '$' ||
           (in_key && (c == '.' || c == '-'));
}

/* The statement that the text ends in. */
static Skimmed skim_last(Arena *arena, Span text) {
    Skimmed statement = lexer_skim(arena, text);
    while (statement.is_finished) {
        text.start = statement.span.end;
        statement = lexer_skim(arena, text);
    }
    return statement;
}

/* A word that is no token can be nowhere else. */
static bool ends_in_comment(const Skimmed *typed, Span word) {
    if (typed->unclosed.script) return span_text(word).data[0] == '/';
    const TokenList *tokens = &typed->tokens;
    uint32_t last_end = tokens->count ? tokens->items[tokens->count - 1].span.end : 0;
    return last_end < word.end && is_word_byte(word.script->text[word.end - 1], false);
}

Completions planner_complete(Planner *planner, Arena *arena, const Script *script, size_t cursor) {
    Skimmed typed = skim_last(arena, (Span){script, 0, (uint32_t)cursor});
    Span word = typed.unclosed.script ? typed.unclosed : (Span){script, cursor, cursor};
    bool in_key = typed.tokens.count && is_among(typed.tokens.items, "SET RESET");
    while (!typed.unclosed.script && word.start > typed.span.start &&
           is_word_byte(script->text[word.start - 1], in_key))
        word.start--;
    Completer completer = {
        .binder = planner_binder(planner, arena),
        .all = lexer_skim(arena, (Span){script, typed.span.start, (uint32_t)script->size}).tokens,
        .before = lexer_skim(arena, (Span){script, typed.span.start, word.start}).tokens,
        .quote = typed.unclosed.script ? script->text[word.start] : '\0',
    };
    completer.typed = str_from(span_text(word), completer.quote != '\0');
    if (!ends_in_comment(&typed, word)) offer_all(&completer);
    strings_sort_distinct(&completer.words);
    return (Completions){word.start, completer.words};
}
