/* show.c: SHOW and DESCRIBE, as jobs of constant rows. */
#include "function/aggregate.h"
#include "plan/statement/session.h"
#include "sql/sql_text.h"

#include <ctype.h>

typedef struct {
    Binder binder;
    const AstStatement *ast;
    Span span;
    FieldList fields;
    ExprList cells;
} Listing;

static void add_field(Listing *listing, const char *name, const Type *type) {
    LIST_PUSH(listing->binder.arena, &listing->fields, (Field){name, type});
}

static const Expr *text_cell(Listing *listing, Str text) {
    return expr_literal(listing->binder.arena, &STRING_TYPE, &text, listing->span);
}

static void add_text(Listing *listing, const char *text) {
    Arena *arena = listing->binder.arena;
    LIST_PUSH(arena, &listing->cells,
              text ? text_cell(listing, str_of(text))
                   : expr_null(arena, &STRING_TYPE, listing->span));
}

/* NULL if nothing was written. Empties the buffer. */
static void add_written(Listing *listing, Buffer *text) {
    add_text(listing, text->size ? buffer_cstr(text) : NULL);
    text->size = 0;
}

static JobPlan *finish(Listing *listing) {
    PlanBuilder *plan = &listing->binder.plan;
    size_t width = listing->fields.count;
    const Type *type = type_row(plan->arena, listing->fields.items, width);
    Relation rows = relation_values(plan, type, listing->cells.items, listing->cells.count / width,
                                    listing->span);
    PlanNode *result = plan_result(plan, rows, listing->span);
    JobPlan *job = plan_finish(plan, &result, 1, listing->span);
    job->is_description = true;
    return job;
}

JobPlan *plan_text(Planner *planner, Buffer *text, Span span) {
    Listing listing = {.binder = planner_binder(planner, planner->arena), .span = span};
    add_field(&listing, "result", &STRING_TYPE);
    add_written(&listing, text);
    buffer_free(text);
    JobPlan *job = finish(&listing);
    job->is_text = true;
    return job;
}

static Status passes_filter(Listing *listing, const char *name, bool *passes, Error *err) {
    const AstNameFilter *filter = &listing->ast->filter;
    const ExprBuilder *builder = &listing->binder.plan.exprs;
    *passes = true;
    if (!filter->pattern) return OK;
    const Expr *match,
        *args[] = {text_cell(listing, str_of(name)), text_cell(listing, str_of(filter->pattern))};
    for (size_t i = 0; filter->any_case && i < COUNT_OF(args); i++)
        TRY(expr_call(builder, "LOWER", &args[i], 1, listing->span, &args[i], err));
    TRY(expr_call(builder, "LIKE", args, COUNT_OF(args), listing->span, &match, err));
    if (match->kind != EXPR_LITERAL)
        return error_set(err, ERR_SQL, listing->span, "the pattern is not valid");
    *passes = (COLUMN_VALUES(int8_t, &match->value)[0] != 0) != filter->negated;
    return OK;
}

/* Sorted, each once. */
static Status list_names(Listing *listing, const char *heading, StringList names, Error *err) {
    add_field(listing, heading, &STRING_TYPE);
    strings_sort_distinct(&names);
    for (size_t i = 0; i < names.count; i++) {
        bool passes;
        TRY(passes_filter(listing, names.items[i], &passes, err));
        if (passes) add_text(listing, names.items[i]);
    }
    return OK;
}

static Status list_one(Listing *listing, const char *heading, const char *name, Error *err) {
    return list_names(listing, heading, (StringList){&name, 1, 1}, err);
}

static Status list_databases(Listing *listing, Error *err) {
    const Catalog *catalog = listing->binder.catalog;
    if (listing->ast->name.count) TRY(catalog_check_name(&listing->ast->name.items[0], err));
    StringList names = {0};
    for (size_t i = 0; i < catalog->databases.count; i++)
        LIST_PUSH(listing->binder.arena, &names, catalog->databases.items[i]->name);
    return list_names(listing, "database name", names, err);
}

static Status listed_database(const Listing *listing, Database **out, Error *err) {
    *out = listing->binder.database;
    if (!listing->ast->name.count) return OK;
    return catalog_find_database(listing->binder.catalog, listing->ast->name, true, out, err);
}

static Status list_entries(Listing *listing, bool only_views, Error *err) {
    Database *database;
    TRY(listed_database(listing, &database, err));
    StringList names = {0};
    for (size_t i = 0; i < database->entries.count; i++)
        if (!only_views || database->entries.items[i]->view)
            LIST_PUSH(listing->binder.arena, &names, database->entries.items[i]->name);
    return list_names(listing, only_views ? "view name" : "table name", names, err);
}

/* The registry spells one as it is written: "<=", "IS NULL". */
static bool is_operator(const char *name) {
    return !isalpha((unsigned char)name[0]) || strchr(name, ' ');
}

StringList function_names(const Binder *binder, const Database *database, bool built_in) {
    Arena *arena = binder->arena;
    const Catalog *catalog = binder->catalog;
    StringList names = {0};
    for (size_t i = 0; i < catalog->functions.count; i++) {
        const CatalogFunction *entry = &catalog->functions.items[i];
        if (!entry->database || entry->database == database)
            LIST_PUSH(arena, &names, entry->function->name);
    }
    if (!built_in) return names;
    for (FunctionCursor at = {0}; function_next(&at);) {
        if (!is_operator(at.row->name)) LIST_PUSH(arena, &names, at.row->name);
        if (at.row->alias && !is_operator(at.row->alias)) LIST_PUSH(arena, &names, at.row->alias);
    }
    aggregate_list_names(arena, &names);
    return names;
}

static Status list_functions(Listing *listing, Error *err) {
    Database *database;
    TRY(listed_database(listing, &database, err));
    StringList names =
        function_names(&listing->binder, database, listing->ast->subject == SHOW_FUNCTIONS);
    return list_names(listing, "function name", names, err);
}

static void list_settings(Listing *listing, const Properties *properties) {
    add_field(listing, "key", &STRING_TYPE);
    add_field(listing, "value", &STRING_TYPE);
    for (size_t i = 0; i < properties->pairs.count; i++) {
        add_text(listing, properties->pairs.items[i].key);
        add_text(listing, sql_shown_value(&properties->pairs.items[i]));
    }
}

/* The cells that only a table's definition can fill: key, extras and watermark. */
static void add_definition(Listing *listing, const AstTable *table, const AstColumn *column,
                           Buffer *text) {
    const AstPrimaryKey *key = table->primary_key;
    if (key && ast_find_name(&key->columns, column->name.text) >= 0) {
        for (size_t i = 0; i < key->columns.count; i++)
            buffer_printf(text, "%s%s", i ? ", " : "PRI(", key->columns.items[i].text);
        buffer_add_char(text, ')');
    }
    add_written(listing, text);
    sql_write_column_origin(text, column);
    add_written(listing, text);
    if (table->watermark && strcmp(table->watermark->column.text, column->name.text) == 0)
        sql_write_expr(text, table->watermark->expr);
    add_written(listing, text);
}

static void add_column(Listing *listing, const Field *field, TimeKind time, const AstTable *table,
                       const AstColumn *column) {
    static const char *const marks[] = {
        [TIME_NONE] = "", [TIME_EVENT] = " *ROWTIME*", [TIME_PROCESSING] = " *PROCTIME*"};
    Arena *arena = listing->binder.arena;
    Buffer text = {0};
    add_text(listing, field->name);
    type_write(&text, field->type, false);
    buffer_add_cstr(&text, marks[time]);
    add_written(listing, &text);
    LIST_PUSH(arena, &listing->cells,
              expr_literal(arena, &BOOLEAN_TYPE, &(int8_t){!field->type->not_null}, listing->span));
    add_definition(listing, table, column, &text);
    buffer_free(&text);
}

static Status list_columns(Listing *listing, const CatalogEntry *entry, Error *err) {
    static const char *const headings[] = {"name", "type", "null", "key", "extras", "watermark"};
    static const AstTable no_table;
    static const AstColumn no_column;
    const AstTable *table = entry->table ? entry->table : &no_table;
    Relation view = {0};
    Schema schema = {0};
    TRY(entry->table
            ? bind_schema(&listing->binder, table, &schema, err)
            : bind_entry(&listing->binder, entry, (Properties){0}, listing->span, &view, err));
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        add_field(listing, headings[i],
                  strcmp(headings[i], "null") == 0 ? &BOOLEAN_TYPE : &STRING_TYPE);
    bool has_comments = false;
    for (size_t i = 0; i < table->columns.count; i++)
        has_comments |= table->columns.items[i].comment != NULL;
    if (has_comments) add_field(listing, "comment", &STRING_TYPE);

    const Type *row = entry->table ? schema.row : view.type;
    for (size_t i = 0; i < row->field_count; i++) {
        bool passes;
        TRY(passes_filter(listing, row->fields[i].name, &passes, err));
        if (!passes) continue;
        const AstColumn *column = entry->table ? &table->columns.items[i] : &no_column;
        TimeKind time = entry->table ? schema_traits(&schema, i).time : view.traits[i].time;
        add_column(listing, &row->fields[i], time, table, column);
        if (has_comments) add_text(listing, column->comment);
    }
    return OK;
}

static void write_creation(Buffer *out, const CatalogEntry *entry) {
    buffer_printf(out, "CREATE %s%s `" CATALOG_NAME "`.", entry->temporary ? "TEMPORARY " : "",
                  entry->view ? "VIEW" : "TABLE");
    sql_write_name(out, entry->database->name);
    buffer_add_char(out, '.');
    sql_write_name(out, entry->name);
    if (entry->view) {
        sql_write_view(out, &entry->view->columns, entry->view->comment, entry->view->query);
    } else {
        sql_write_table(out, entry->table);
    }
}

static Status show_entry(Planner *planner, Listing *listing, JobPlan **job, Error *err) {
    const AstStatement *ast = listing->ast;
    CatalogEntry *entry;
    TRY(catalog_lookup(&planner->catalog, planner->catalog.current, ast->name, &entry, err));
    if (ast->subject == SHOW_COLUMNS) return list_columns(listing, entry, err);
    TRY(catalog_check_kind(entry, ast->subject == SHOW_CREATE_VIEW, ast_names_span(&ast->name),
                           err));
    if (entry->view && !entry->view->query)
        return error_set(err, ERR_SQL, ast_names_span(&ast->name),
                         "the view `%s` was built by a program, and has no SQL", entry->name);
    Buffer text = {0};
    write_creation(&text, entry);
    *job = plan_text(planner, &text, ast->span);
    return OK;
}

Status plan_show(Planner *planner, const AstStatement *ast, JobPlan **job, Error *err) {
    Listing listing = {
        .binder = planner_binder(planner, planner->arena), .ast = ast, .span = ast->span};
    *job = NULL;
    switch (ast->subject) {
    case SHOW_CATALOGS: TRY(list_one(&listing, "catalog name", CATALOG_NAME, err)); break;
    case SHOW_CURRENT_CATALOG:
        TRY(list_one(&listing, "current catalog name", CATALOG_NAME, err));
        break;
    case SHOW_DATABASES: TRY(list_databases(&listing, err)); break;
    case SHOW_CURRENT_DATABASE:
        TRY(list_one(&listing, "current database name", planner->catalog.current->name, err));
        break;
    case SHOW_TABLES:
    case SHOW_VIEWS: TRY(list_entries(&listing, ast->subject == SHOW_VIEWS, err)); break;
    case SHOW_COLUMNS:
    case SHOW_CREATE_TABLE:
    case SHOW_CREATE_VIEW: TRY(show_entry(planner, &listing, job, err)); break;
    case SHOW_FUNCTIONS:
    case SHOW_USER_FUNCTIONS: TRY(list_functions(&listing, err)); break;
    case SHOW_SETTINGS: list_settings(&listing, &planner->properties); break;
    }
    if (!*job) *job = finish(&listing);
    return OK;
}
