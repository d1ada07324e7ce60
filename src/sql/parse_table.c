/* parse_table.c: CREATE TABLE and ALTER TABLE. */
#include "sql/grammar.h"

static void parse_watermark(Parser *p, AstTable *table) {
    Span start = parser_here(p);
    if (table->watermark) parser_fail(p, start, "a table can have only one watermark");
    AstWatermark *watermark = ARENA_NEW(p->arena, AstWatermark);
    parser_expect(p, "WATERMARK FOR");
    watermark->column = parser_name(p, "a column name");
    if (parser_sees(p, ".") &&
        parser_fail(p, parser_here(p), "a watermark cannot be declared for a nested field"))
        error_hint(p->err, "declare a computed column for the field, and the watermark for that");
    parser_expect(p, "AS");
    watermark->expr = parse_expr(p);
    table->watermark = watermark;
}

static bool sees_constraint(const Parser *p) {
    return parser_sees(p, "CONSTRAINT") || parser_sees(p, "PRIMARY KEY") ||
           parser_sees(p, "UNIQUE (") || parser_sees(p, "UNIQUE NOT");
}

/* `column` is the one that the constraint follows, or NULL if it lists its own. */
static void parse_constraint(Parser *p, AstTable *table, const AstName *column) {
    AstPrimaryKey *key = ARENA_NEW(p->arena, AstPrimaryKey);
    if (parser_accept(p, "CONSTRAINT")) key->name = parser_name(p, "the constraint's name");
    Span start = parser_here(p);
    if (parser_sees(p, "UNIQUE")) parser_fail(p, start, "UNIQUE constraints are not supported");
    if (table->primary_key) parser_fail(p, start, "a table can have only one primary key");
    parser_expect(p, "PRIMARY KEY");
    if (column) {
        LIST_PUSH(p->arena, &key->columns, *column);
    } else {
        key->columns = parser_name_list(p);
    }
    if (!parser_accept(p, "NOT ENFORCED") &&
        parser_fail(p, parser_since(p, start), "a primary key cannot be enforced"))
        error_hint(p->err, "add NOT ENFORCED: the rows come from outside and are not checked");
    table->primary_key = key;
}

static void parse_column(Parser *p, AstTable *table, bool takes_position) {
    AstColumn column = {.name = parser_column_name(p)};
    if (parser_accept(p, "AS")) {
        column.kind = COLUMN_COMPUTED;
        column.expr = parse_expr(p);
    } else {
        column.type = parse_type(p);
        if (parser_accept(p, "METADATA")) {
            column.kind = COLUMN_METADATA;
            if (parser_accept(p, "FROM")) column.metadata_key = parser_string(p, "a key").text;
            column.is_virtual = parser_accept(p, "VIRTUAL");
        }
    }
    if (sees_constraint(p) && !token_is(parser_peek(p, 2), "("))
        parse_constraint(p, table, &column.name);
    if (parser_accept(p, "COMMENT")) column.comment = parser_string(p, "a comment").text;
    if (takes_position) {
        column.first = parser_accept(p, "FIRST");
        if (!column.first && parser_accept(p, "AFTER"))
            column.after = parser_name(p, "a column name");
    }
    LIST_PUSH(p->arena, &table->columns, column);
}

void parse_table_element(Parser *p, AstTable *table, bool takes_position) {
    if (parser_sees(p, "WATERMARK FOR")) {
        parse_watermark(p, table);
    } else if (sees_constraint(p)) {
        parse_constraint(p, table, NULL);
    } else {
        parse_column(p, table, takes_position);
    }
}

/* [BY [HASH | RANGE]] [(columns)] [INTO n BUCKETS] */
static Span parse_distribution(Parser *p) {
    Span start = parser_take(p)->span;
    if (parser_accept(p, "BY")) {
        parser_choose(p, PHRASES("HASH", "RANGE"));
        parser_name_list(p);
    }
    if (parser_accept(p, "INTO")) {
        parser_integer(p, "the number of buckets", 1, INT32_MAX);
        parser_expect(p, "BUCKETS");
    }
    return parser_since(p, start);
}

/* What is said of one feature outranks what is said of ALL, in whichever order. */
static void parse_like_options(Parser *p, AstLike *like) {
    bool named[LIKE_FEATURE_COUNT] = {0};
    while (!parser_accept(p, ")") && !p->failed) {
        Span start = parser_here(p);
        int merge = parser_choose(p, PHRASES("INCLUDING", "EXCLUDING", "OVERWRITING"));
        if (merge < 0) parser_expected(p, "INCLUDING, EXCLUDING, OVERWRITING or \")\"");
        int feature =
            parser_choose(p, PHRASES("CONSTRAINTS", "DISTRIBUTION", "GENERATED", "METADATA",
                                     "OPTIONS", "PARTITIONS", "WATERMARKS", "ALL"));
        if (feature < 0)
            parser_expected(p, "ALL, CONSTRAINTS, DISTRIBUTION, GENERATED, METADATA, OPTIONS, "
                               "PARTITIONS or WATERMARKS");
        bool all = feature == LIKE_FEATURE_COUNT;
        if (merge == MERGE_OVERWRITING &&
            (all || feature == LIKE_CONSTRAINTS || feature == LIKE_DISTRIBUTION ||
             feature == LIKE_PARTITIONS))
            parser_fail(p, parser_since(p, start),
                        "only GENERATED, METADATA, OPTIONS and WATERMARKS can be overwritten");
        for (int i = 0; i < LIKE_FEATURE_COUNT; i++) {
            if (i == feature && named[i])
                parser_fail(p, parser_since(p, start), "this feature is named twice");
            if (i == feature || (all && !named[i])) like->merges[i] = (AstMerge)merge;
            named[i] |= i == feature;
        }
        parser_accept(p, ",");
    }
}

static const AstLike *parse_like(Parser *p) {
    AstLike *like = ARENA_NEW(p->arena, AstLike);
    like->table = parser_path(p, "a table's name");
    like->merges[LIKE_OPTIONS] = MERGE_OVERWRITING;
    if (parser_accept(p, "(")) parse_like_options(p, like);
    return like;
}

/* CREATE TABLE t (b, a) ... AS SELECT only orders the query's columns. */
static bool sees_bare_names(const Parser *p) {
    return parser_sees(p, "(") && parser_peek(p, 1)->kind != TOKEN_SYMBOL &&
           (token_is(parser_peek(p, 2), ",") || token_is(parser_peek(p, 2), ")"));
}

void parse_create_table(Parser *p, AstStatement *statement) {
    AstTable *table = &statement->table;
    statement->kind = STATEMENT_CREATE_TABLE;
    statement->conditional = parser_accept(p, "IF NOT EXISTS");
    statement->name = parser_path(p, "a table's name");
    table->options.span = ast_names_span(&statement->name);
    if (sees_bare_names(p)) {
        statement->columns = parser_name_list(p);
    } else if (parser_accept(p, "(")) {
        do {
            parse_table_element(p, table, false);
        } while (parser_list_continues(p, ")"));
    }
    if (parser_accept(p, "COMMENT")) table->comment = parser_string(p, "a comment").text;
    if (parser_sees(p, "DISTRIBUTED")) table->distribution = parse_distribution(p);
    if (parser_accept(p, "PARTITIONED BY")) table->partition_keys = parser_name_list(p);
    if (parser_accept(p, "WITH")) {
        parser_expect(p, "(");
        table->options = parser_options(p);
    }
    if (parser_accept(p, "AS")) {
        statement->query = parse_query(p);
    } else if (statement->replace) {
        parser_expected(p, "AS and the query that fills the table");
    } else if (statement->columns.count) {
        parser_fail(p, statement->columns.items[0].span, "the column `%s` has no type",
                    statement->columns.items[0].text);
    } else if (parser_accept(p, "LIKE")) {
        statement->like = parse_like(p);
    }
}

static void parse_new_elements(Parser *p, AstTable *table) {
    if (parser_sees(p, "DISTRIBUTION")) {
        table->distribution = parse_distribution(p);
        return;
    }
    parser_accept(p, "COLUMN");
    bool is_list = parser_accept(p, "(");
    do {
        parse_table_element(p, table, true);
    } while (is_list && parser_list_continues(p, ")"));
}

static void add_name(Parser *p, AstStatement *statement, const char *what) {
    LIST_PUSH(p->arena, &statement->columns, parser_name(p, what));
}

static AstAlteration parse_drop(Parser *p, AstStatement *statement) {
    if (parser_accept(p, "PRIMARY KEY")) return ALTER_DROP_KEY;
    if (parser_accept(p, "WATERMARK")) return ALTER_DROP_WATERMARK;
    if (parser_accept(p, "DISTRIBUTION")) return ALTER_DROP_DISTRIBUTION;
    if (parser_accept(p, "CONSTRAINT")) {
        add_name(p, statement, "the constraint's name");
        return ALTER_DROP_KEY;
    }
    parser_accept(p, "COLUMN");
    if (parser_sees(p, "(")) {
        statement->columns = parser_name_list(p);
    } else {
        add_name(p, statement, "a column name");
    }
    return ALTER_DROP_COLUMNS;
}

static AstAlteration parse_rename(Parser *p, AstStatement *statement) {
    if (parser_accept(p, "TO")) {
        statement->new_name = parser_path(p, "the table's new name");
        return ALTER_RENAME;
    }
    parser_accept(p, "COLUMN");
    add_name(p, statement, "a column name");
    parser_expect(p, "TO");
    add_name(p, statement, "the column's new name");
    return ALTER_RENAME_COLUMN;
}

static AstAlteration parse_alteration(Parser *p, AstStatement *statement) {
    Span start = parser_here(p);
    if (parser_choose(p, PHRASES("PARTITION", "ADD PARTITION", "ADD IF NOT EXISTS PARTITION",
                                 "DROP PARTITION", "DROP IF EXISTS PARTITION")) >= 0 &&
        parser_fail(p, parser_since(p, start), "the catalog keeps no list of partitions"))
        error_hint(p->err, "a table's partitions are the folders that its path holds");
    if (parser_accept(p, "DROP")) return parse_drop(p, statement);
    if (parser_accept(p, "RENAME")) return parse_rename(p, statement);
    if (parser_accept(p, "SET (")) {
        statement->table.options = parser_options(p);
        return ALTER_SET;
    }
    if (parser_accept(p, "RESET (")) {
        do {
            LIST_PUSH(p->arena, &statement->columns, parser_string(p, "an option's key"));
        } while (parser_list_continues(p, ")"));
        return ALTER_RESET;
    }
    int word = parser_choose(p, PHRASES("ADD", "MODIFY"));
    if (word < 0) parser_expected(p, "ADD, MODIFY, DROP, RENAME, SET (...) or RESET (...)");
    parse_new_elements(p, &statement->table);
    return word ? ALTER_MODIFY : ALTER_ADD;
}

void parse_alter_table(Parser *p, AstStatement *statement) {
    statement->kind = STATEMENT_ALTER_TABLE;
    statement->conditional = parser_accept(p, "IF EXISTS");
    statement->name = parser_path(p, "a table's name");
    statement->change = parse_alteration(p, statement);
}
