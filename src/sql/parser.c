/* parser.c: statements, and the script that they make up. */
#include "sql/parser.h"

#include "sql/grammar.h"

static void parse_partition_values(Parser *p, AstInsert *insert) {
    do {
        AstPartitionValue entry = {.column = parser_name(p, "a column name")};
        if (parser_accept(p, "=")) entry.value = parse_arithmetic(p);
        LIST_PUSH(p->arena, &insert->partition, entry);
    } while (parser_list_continues(p, ")"));
}

static void parse_insert(Parser *p, AstStatement *statement) {
    AstInsert insert = {.span = parser_here(p)};
    statement->kind = STATEMENT_INSERT;
    parser_expect(p, "INSERT");
    insert.overwrite = parser_accept(p, "OVERWRITE");
    if (!insert.overwrite) parser_expect(p, "INTO");
    parser_accept(p, "TABLE");
    insert.table = parser_path(p, "a table's name");
    insert.hints = parse_hints(p);
    if (parser_accept(p, "PARTITION (")) parse_partition_values(p, &insert);
    if (parser_sees(p, "(") && !parser_sees_query(p)) insert.columns = parser_name_list(p);
    insert.query = parse_query(p);
    insert.span = parser_since(p, insert.span);
    LIST_PUSH(p->arena, &statement->inserts, insert);
}

/* From the first INSERT to END. */
static void parse_statement_set(Parser *p, AstStatement *statement) {
    do {
        if (!parser_sees(p, "INSERT"))
            parser_expected(p, statement->inserts.count ? "INSERT or END" : "INSERT");
        parse_insert(p, statement);
        if (!parser_sees(p, "END")) parser_expect(p, ";");
    } while (!parser_accept(p, "END") && !p->failed);
}

static void parse_database_definition(Parser *p, AstStatement *statement) {
    statement->kind = STATEMENT_CREATE_DATABASE;
    statement->conditional = parser_accept(p, "IF NOT EXISTS");
    statement->name = parser_path(p, "a database's name");
    if (parser_accept(p, "COMMENT")) statement->table.comment = parser_string(p, "a comment").text;
    if (parser_accept(p, "WITH (")) statement->table.options = parser_options(p);
}

static void parse_view_definition(Parser *p, AstStatement *statement) {
    statement->kind = STATEMENT_CREATE_VIEW;
    statement->conditional = parser_accept(p, "IF NOT EXISTS");
    statement->name = parser_path(p, "a view's name");
    if (parser_sees(p, "(")) statement->columns = parser_name_list(p);
    if (parser_accept(p, "COMMENT")) statement->table.comment = parser_string(p, "a comment").text;
    parser_expect(p, "AS");
    statement->query = parse_query(p);
}

/* The kind of object after CREATE, DROP or ALTER. */
typedef enum { OBJECT_TABLE, OBJECT_VIEW, OBJECT_DATABASE } ObjectKind;

static ObjectKind parse_object_kind(Parser *p, const char *verb) {
    static const char *const unsupported[] = {"FUNCTION", "CATALOG", "MATERIALIZED TABLE", NULL};
    Span start = parser_here(p);
    if (parser_sees(p, "MODEL"))
        parser_refuse_model(p, start, arena_printf(p->arena, "%s MODEL", verb));
    int kind = parser_choose(p, unsupported);
    if (kind >= 0)
        parser_fail(p, parser_since(p, start), "%s %s is not supported", verb, unsupported[kind]);
    kind = parser_choose(p, PHRASES("TABLE", "VIEW", "DATABASE"));
    if (kind < 0) parser_expected(p, "TABLE, VIEW or DATABASE");
    return (ObjectKind)MAX(kind, 0);
}

static bool accept_function(Parser *p, AstStatement *statement) {
    Span start = parser_here(p);
    statement->system = parser_accept(p, "SYSTEM FUNCTION");
    if (statement->system && !statement->temporary)
        parser_fail(p, start, "a system function must be TEMPORARY");
    return statement->system || parser_accept(p, "FUNCTION");
}

static void parse_create(Parser *p, AstStatement *statement) {
    statement->create = true;
    statement->replace = parser_accept(p, "OR REPLACE");
    statement->temporary = parser_accept(p, "TEMPORARY");
    if (accept_function(p, statement)) {
        parse_create_function(p, statement);
        return;
    }
    switch (parse_object_kind(p, "CREATE")) {
    case OBJECT_TABLE: parse_create_table(p, statement); break;
    case OBJECT_VIEW: parse_view_definition(p, statement); break;
    case OBJECT_DATABASE: parse_database_definition(p, statement); break;
    }
}

static void parse_replace(Parser *p, AstStatement *statement) {
    statement->replace = true;
    parser_expect(p, "TABLE");
    parse_create_table(p, statement);
}

static void parse_drop(Parser *p, AstStatement *statement) {
    static const AstStatementKind kinds[] = {STATEMENT_DROP_TABLE, STATEMENT_DROP_VIEW,
                                             STATEMENT_DROP_DATABASE};
    statement->temporary = parser_accept(p, "TEMPORARY");
    statement->kind = accept_function(p, statement) ? STATEMENT_DROP_FUNCTION
                                                    : kinds[parse_object_kind(p, "DROP")];
    statement->conditional = parser_accept(p, "IF EXISTS");
    statement->name = parser_path(p, "a name");
    if (statement->kind == STATEMENT_DROP_DATABASE)
        statement->cascade = parser_choose(p, PHRASES("CASCADE", "RESTRICT")) == 0;
}

static void parse_alter(Parser *p, AstStatement *statement) {
    if (parser_sees(p, "TEMPORARY FUNCTION")) parser_take(p);
    ObjectKind kind = parse_object_kind(p, "ALTER");
    if (kind == OBJECT_TABLE) {
        parse_alter_table(p, statement);
        return;
    }
    statement->kind = kind == OBJECT_VIEW ? STATEMENT_ALTER_VIEW : STATEMENT_ALTER_DATABASE;
    statement->name = parser_path(p, "a name");
    if (kind == OBJECT_DATABASE) {
        parser_expect(p, "SET (");
        statement->table.options = parser_options(p);
    } else if (parser_accept(p, "RENAME TO")) {
        statement->new_name = parser_path(p, "the view's new name");
    } else {
        if (!parser_accept(p, "AS")) parser_expected(p, "RENAME TO or AS");
        statement->query = parse_query(p);
    }
}

static void parse_use(Parser *p, AstStatement *statement) {
    bool is_catalog = parser_peek(p, 1)->kind != TOKEN_SYMBOL && parser_accept(p, "CATALOG");
    statement->kind = is_catalog ? STATEMENT_USE_CATALOG : STATEMENT_USE_DATABASE;
    statement->name = parser_path(p, "a name");
}

static void parse_set(Parser *p, AstStatement *statement) {
    if (parser_peek(p, 0)->kind != TOKEN_STRING) {
        statement->kind = STATEMENT_SHOW;
        statement->subject = SHOW_SETTINGS;
        return;
    }
    statement->kind = STATEMENT_SET;
    p->in_options = true;
    AstName key = parser_string(p, "a key");
    parser_expect(p, "=");
    AstName value = parser_string(p, "a value");
    properties_set(p->arena, &statement->table.options,
                   (Property){key.text, value.text, key.span, value.span, false});
}

static void parse_reset(Parser *p, AstStatement *statement) {
    statement->kind = STATEMENT_RESET;
    if (parser_peek(p, 0)->kind == TOKEN_STRING)
        LIST_PUSH(p->arena, &statement->columns, parser_string(p, "a key"));
}

static void parse_add_jar(Parser *p, AstStatement *statement) {
    statement->kind = STATEMENT_ADD_JAR;
    LIST_PUSH(p->arena, &statement->columns, parser_string(p, "the path of a JAR"));
}

static void parse_show(Parser *p, AstStatement *statement) {
    static const char *const subjects[] = {
        [SHOW_CATALOGS] = "CATALOGS",
        [SHOW_CURRENT_CATALOG] = "CURRENT CATALOG",
        [SHOW_DATABASES] = "DATABASES",
        [SHOW_CURRENT_DATABASE] = "CURRENT DATABASE",
        [SHOW_TABLES] = "TABLES",
        [SHOW_VIEWS] = "VIEWS",
        [SHOW_COLUMNS] = "COLUMNS",
        [SHOW_CREATE_TABLE] = "CREATE TABLE",
        [SHOW_CREATE_VIEW] = "CREATE VIEW",
        [SHOW_FUNCTIONS] = "FUNCTIONS",
        [SHOW_USER_FUNCTIONS] = "USER FUNCTIONS",
        NULL,
    };
    if (parser_sees(p, "MODELS")) parser_refuse_model(p, parser_here(p), "SHOW MODELS");
    if (parser_sees(p, "CREATE MODEL")) parser_refuse_model(p, parser_here(p), "SHOW CREATE MODEL");
    int subject = parser_choose(p, subjects);
    if (subject < 0)
        parser_expected(p, "TABLES, VIEWS, COLUMNS, FUNCTIONS, DATABASES, CATALOGS, CREATE TABLE, "
                           "CREATE VIEW, CURRENT DATABASE or CURRENT CATALOG");
    statement->kind = STATEMENT_SHOW;
    statement->subject = (AstShowSubject)MAX(subject, 0);
    if (subject == SHOW_COLUMNS && !parser_sees(p, "FROM") && !parser_sees(p, "IN"))
        parser_expected(p, "FROM");
    if (subject == SHOW_CREATE_TABLE || subject == SHOW_CREATE_VIEW ||
        parser_choose(p, PHRASES("FROM", "IN")) >= 0)
        statement->name = parser_path(p, "a name");
    AstNameFilter *filter = &statement->filter;
    filter->negated = parser_accept(p, "NOT");
    filter->any_case = parser_accept(p, "ILIKE");
    if (!filter->any_case && !filter->negated && !parser_sees(p, "LIKE")) return;
    if (!filter->any_case) parser_expect(p, "LIKE");
    filter->pattern = parser_string(p, "a pattern").text;
}

static void parse_describe(Parser *p, AstStatement *statement) {
    statement->kind = STATEMENT_SHOW;
    statement->subject = SHOW_COLUMNS;
    TokenKind next = parser_peek(p, 1)->kind;
    if (parser_sees(p, "MODEL") && (next == TOKEN_WORD || next == TOKEN_QUOTED_NAME))
        parser_refuse_model(p, parser_here(p), "DESCRIBE MODEL");
    parser_choose(p, PHRASES("EXTENDED", "TABLE"));
    statement->name = parser_path(p, "the name of a table or view");
}

static void parse_begin(Parser *p, AstStatement *statement) {
    parser_expect(p, "STATEMENT SET ;");
    parse_statement_set(p, statement);
}

/* What may follow EXECUTE or EXPLAIN. */
static void parse_job(Parser *p, AstStatement *statement) {
    if (parser_accept(p, "STATEMENT SET")) {
        parser_expect(p, "BEGIN");
        parse_statement_set(p, statement);
    } else if (parser_sees(p, "INSERT")) {
        parse_insert(p, statement);
    } else {
        statement->kind = STATEMENT_QUERY;
        statement->query = parse_query(p);
    }
}

/* There is one form of plan, so the details that Flink offers change nothing. */
static void parse_explain(Parser *p, AstStatement *statement) {
    AstStatement *job = ARENA_NEW(p->arena, AstStatement);
    while (parser_choose(p, PHRASES("PLAN FOR", "ESTIMATED_COST", "CHANGELOG_MODE", "PLAN_ADVICE",
                                    "JSON_EXECUTION_PLAN")) >= 0)
        parser_accept(p, ",");
    Span start = parser_here(p);
    if (parser_accept(p, "CREATE")) {
        parse_create(p, job);
        if (job->kind != STATEMENT_CREATE_TABLE || !job->query)
            parser_fail(p, start, "of the CREATE statements, only CREATE TABLE AS has a plan");
    } else if (parser_accept(p, "REPLACE")) {
        parse_replace(p, job);
    } else {
        parser_accept(p, "EXECUTE");
        parse_job(p, job);
    }
    job->span = parser_since(p, start);
    statement->kind = STATEMENT_EXPLAIN;
    statement->explained = job;
}

static const struct {
    const char *phrase;
    void (*parse)(Parser *p, AstStatement *statement); /* NULL: not supported. */
} verbs[] = {
    {"EXECUTE PLAN", NULL},     {"USE MODULES", NULL},    {"LOAD MODULE", NULL},
    {"UNLOAD MODULE", NULL},    {"ANALYZE", NULL},        {"CALL", NULL},
    {"COMPILE", NULL},          {"DELETE", NULL},         {"UPDATE", NULL},
    {"TRUNCATE", NULL},         {"MERGE", NULL},          {"UPSERT", NULL},
    {"STOP JOB", NULL},         {"ALTER", parse_alter},   {"BEGIN", parse_begin},
    {"CREATE", parse_create},   {"DESC", parse_describe}, {"DESCRIBE", parse_describe},
    {"DROP", parse_drop},       {"EXECUTE", parse_job},   {"EXPLAIN", parse_explain},
    {"REPLACE", parse_replace}, {"RESET", parse_reset},   {"SET", parse_set},
    {"SHOW", parse_show},       {"USE", parse_use},       {"ADD JAR", parse_add_jar},
};

static void parse_statement(Parser *p, AstStatement *statement) {
    const Token *first = parser_peek(p, 0);
    if (parser_sees(p, "INSERT") || parser_sees(p, "(") || parser_sees_query(p)) {
        parse_job(p, statement);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (!parser_accept(p, verbs[i].phrase)) continue;
        if (verbs[i].parse) {
            verbs[i].parse(p, statement);
        } else {
            parser_fail(p, parser_since(p, first->span), "%s is not supported", verbs[i].phrase);
        }
        return;
    }
    Nearest nearest = {.wanted = first->key};
    nearest_offer(&nearest, "SELECT");
    nearest_offer(&nearest, "INSERT");
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (verbs[i].parse) nearest_offer(&nearest, verbs[i].phrase);
    if (parser_expected(p, "a statement") && first->kind == TOKEN_WORD && nearest.best)
        error_hint(p->err, "did you mean %s?", nearest.best);
}

static void parse_terminator(Parser *p) {
    if (p->failed || parser_peek(p, 0)->kind == TOKEN_END) return;
    Remarks *remarks = remarks_of(parser_here(p));
    bool is_missing = remarks && parser_sees_statement(p);
    size_t next = p->at;
    parser_expect(p, ";");
    if (!is_missing) return;
    remarks_add_mistake(remarks, p->err);
    p->failed = false;
    p->at = next;
}

static Status parse_script(Parser *p, ParsedPart *out) {
    while (parser_peek(p, 0)->kind != TOKEN_END) {
        if (parser_accept(p, ";")) continue;
        out->quits = parser_choose(p, PHRASES("QUIT", "EXIT")) >= 0;
        if (out->quits) break;
        Span start = parser_here(p);
        out->unparsed.start = start.start;
        AstStatement *statement = NULL;
        /* No JAR is ever loaded. */
        if (parser_accept(p, "REMOVE JAR")) {
            parser_string(p, "the path of a JAR");
        } else {
            statement = ARENA_NEW(p->arena, AstStatement);
            parse_statement(p, statement);
            statement->span = parser_since(p, start);
        }
        parse_terminator(p);
        if (statement && !p->failed) LIST_PUSH(p->arena, &out->statements, statement);
        p->in_options = false;
    }
    return parser_status(p);
}

Status sql_parse_part(Arena *arena, Span text, ParsedPart *out, Error *err) {
    *out = (ParsedPart){.unparsed = text};
    Arena tokens = {0};
    Parser parser = {.arena = arena, .err = err};
    Status status = parser_start(&parser, &tokens, text);
    if (status == OK) status = parse_script(&parser, out);
    arena_free(&tokens);
    return status;
}

Status sql_parse(Arena *arena, const Script *script, AstStatementList *out, Error *err) {
    ParsedPart part;
    Status status = sql_parse_part(arena, (Span){script, 0, (uint32_t)script->size}, &part, err);
    *out = part.statements;
    return status;
}
