/* create_table.c: CREATE TABLE, plain, with LIKE, and with AS SELECT. */
#include "plan/statement/session.h"

AstTable *table_copy(Arena *arena, const AstTable *table) {
    AstTable *copy = arena_copy(arena, table, sizeof *table);
    copy->columns.items = NULL;
    copy->columns.count = copy->columns.capacity = 0;
    for (size_t i = 0; i < table->columns.count; i++)
        LIST_PUSH(arena, &copy->columns, table->columns.items[i]);
    copy->options = properties_copy(arena, &table->options);
    return copy;
}

int table_find_column(const AstTable *table, const char *name) {
    for (size_t i = 0; i < table->columns.count; i++)
        if (strcmp(table->columns.items[i].name.text, name) == 0) return (int)i;
    return -1;
}

static void complete_primary_key(Arena *arena, AstTable *table, const Type *row) {
    AstPrimaryKey *key = arena_copy(arena, table->primary_key, sizeof *key);
    Buffer name = {0};
    buffer_add(&name, STR("PK"));
    for (size_t i = 0; i < key->columns.count; i++) {
        AstColumn *column = &table->columns.items[type_find_field(row, key->columns.items[i].text)];
        column->type = type_with_not_null(arena, column->type, true);
        buffer_printf(&name, "_%s", column->name.text);
    }
    if (!key->name.text) key->name.text = arena_cstr(arena, buffer_view(&name));
    buffer_free(&name);
    table->primary_key = key;
}

Status table_complete(Planner *planner, AstTable *table, Span span, Error *err) {
    if (!table->columns.count)
        return error_set(err, ERR_SQL, span, "a table needs at least one column");
    Binder binder = planner_binder(planner, &planner->scratch);
    Schema schema;
    TRY(bind_schema(&binder, table, &schema, err));
    if (table->primary_key) complete_primary_key(planner->arena, table, schema.row);
    return OK;
}

static Status refuse_overlap(const char *what, const char *feature, bool can_overwrite, Span span,
                             Error *err) {
    error_describe(err, ERR_SQL, span, "the table after LIKE already has %s", what);
    error_hint(err, "add (%s %s) after its name", can_overwrite ? "OVERWRITING" : "EXCLUDING",
               feature);
    return ERR_SQL;
}

static AstMerge column_merge(const AstLike *like, const AstColumn *column) {
    if (column->kind == COLUMN_PHYSICAL) return MERGE_INCLUDING;
    return like->merges[column->kind == COLUMN_COMPUTED ? LIKE_GENERATED : LIKE_METADATA];
}

/* The base's columns come first. One that is overwritten keeps its place. */
static Status merge_columns(Arena *arena, const AstLike *like, const AstTable *base,
                            const AstTable *own, AstTable *out, Error *err) {
    out->columns.count = 0;
    for (size_t i = 0; i < base->columns.count; i++)
        if (column_merge(like, &base->columns.items[i]) != MERGE_EXCLUDING)
            LIST_PUSH(arena, &out->columns, base->columns.items[i]);
    AstTable inherited = *out;
    for (size_t i = 0; i < own->columns.count; i++) {
        const AstColumn *column = &own->columns.items[i];
        int at = table_find_column(&inherited, column->name.text);
        if (at < 0) {
            LIST_PUSH(arena, &out->columns, *column);
            continue;
        }
        const char *what = arena_printf(arena, "a column `%s`", column->name.text);
        if (column->kind == COLUMN_PHYSICAL || column->kind != out->columns.items[at].kind)
            return error_set(err, ERR_SQL, column->name.span, "the table after LIKE already has %s",
                             what);
        if (column_merge(like, column) != MERGE_OVERWRITING)
            return refuse_overlap(what, column->kind == COLUMN_COMPUTED ? "GENERATED" : "METADATA",
                                  true, column->name.span, err);
        out->columns.items[at] = *column;
    }
    return OK;
}

static Status merge_options(Arena *arena, AstMerge merge, const AstTable *base, AstTable *out,
                            Error *err) {
    for (size_t i = 0; merge != MERGE_EXCLUDING && i < base->options.pairs.count; i++) {
        const Property *inherited = &base->options.pairs.items[i];
        const Property *own = properties_find(&out->options, inherited->key);
        if (own && merge == MERGE_INCLUDING)
            return refuse_overlap(arena_printf(arena, "the option '%s'", own->key), "OPTIONS", true,
                                  own->key_span, err);
        if (!own) properties_set(arena, &out->options, *inherited);
    }
    return OK;
}

static Status merge_clauses(const AstMerge *merges, const AstTable *base, AstTable *out,
                            Error *err) {
    if (base->watermark && merges[LIKE_WATERMARKS] != MERGE_EXCLUDING) {
        if (out->watermark && merges[LIKE_WATERMARKS] == MERGE_INCLUDING)
            return refuse_overlap("a watermark", "WATERMARKS", true, out->watermark->column.span,
                                  err);
        if (!out->watermark) out->watermark = base->watermark;
    }
    if (base->primary_key && merges[LIKE_CONSTRAINTS] != MERGE_EXCLUDING) {
        if (out->primary_key)
            return refuse_overlap("a primary key", "CONSTRAINTS", false,
                                  ast_names_span(&out->primary_key->columns), err);
        out->primary_key = base->primary_key;
    }
    if (base->partition_keys.count && merges[LIKE_PARTITIONS] != MERGE_EXCLUDING) {
        if (out->partition_keys.count)
            return refuse_overlap("partitions", "PARTITIONS", false,
                                  ast_names_span(&out->partition_keys), err);
        out->partition_keys = base->partition_keys;
    }
    if (base->distribution.script && merges[LIKE_DISTRIBUTION] != MERGE_EXCLUDING) {
        if (out->distribution.script)
            return refuse_overlap("a distribution", "DISTRIBUTION", false, out->distribution, err);
        out->distribution = base->distribution;
    }
    return OK;
}

static Status merge_like(Planner *planner, const AstStatement *ast, AstTable *out, Error *err) {
    const AstLike *like = ast->like;
    CatalogEntry *base;
    TRY(catalog_lookup(&planner->catalog, planner->catalog.current, like->table, &base, err));
    TRY(catalog_check_kind(base, false, ast_names_span(&like->table), err));
    TRY(merge_columns(planner->arena, like, base->table, &ast->table, out, err));
    TRY(merge_options(planner->arena, like->merges[LIKE_OPTIONS], base->table, out, err));
    return merge_clauses(like->merges, base->table, out, err);
}

/* Declared columns that the query lacks come first. Those that it has take its column's place. */
static Status merge_query_columns(Arena *arena, const AstStatement *ast, const Type *row,
                                  AstTable *out, Error *err) {
    const AstTable *own = &ast->table;
    out->columns.count = 0;
    for (size_t i = 0; i < own->columns.count; i++)
        if (type_find_field(row, own->columns.items[i].name.text) < 0)
            LIST_PUSH(arena, &out->columns, own->columns.items[i]);
    if (ast->columns.count && ast->columns.count != row->field_count)
        return error_set(err, ERR_SQL, ast_names_span(&ast->columns),
                         "the list must name each of the query's %zu columns", row->field_count);
    for (size_t i = 0; i < row->field_count; i++) {
        size_t at = i;
        if (ast->columns.count) TRY(find_field(row, ast->columns.items[i], "column", &at, err));
        AstColumn column = {.name = {row->fields[at].name, ast->query->span},
                            .type = row->fields[at].type};
        int declared = table_find_column(own, column.name.text);
        if (declared >= 0) column = own->columns.items[declared];
        if (column.type && column.type->kind == TYPE_NULL) {
            error_describe(err, ERR_SQL, column.name.span, "the column `%s` has no type",
                           column.name.text);
            error_hint(err, "write CAST(NULL AS STRING), or another type");
            return ERR_SQL;
        }
        LIST_PUSH(arena, &out->columns, column);
    }
    return OK;
}

static Status plan_filling(Planner *planner, const AstStatement *ast, const CatalogEntry *entry,
                           AstTable *table, JobPlan **job, Error *err) {
    Binder binder = planner_binder(planner, planner->arena);
    Relation rows;
    TRY(bind_query(&binder, ast->query, &rows, err));
    rows = relation_with_unique_names(&binder.plan, rows);
    TRY(merge_query_columns(binder.arena, ast, rows.type, table, err));
    TRY(table_complete(planner, table, ast_names_span(&ast->name), err));

    AstInsert insert = {.span = ast->span, .table = ast->name, .query = ast->query};
    for (size_t i = 0; i < rows.type->field_count; i++)
        LIST_PUSH(binder.arena, &insert.columns,
                  (AstName){rows.type->fields[i].name, ast->query->span});
    PlanNode *sink;
    TRY(bind_sink(&binder, entry, &insert, rows, &sink, err));
    *job = planner_finish(&binder, &sink, 1, ast->span);
    return OK;
}

Status plan_create_table(Planner *planner, const AstStatement *ast, bool only_plan, JobPlan **job,
                         Error *err) {
    CatalogName name;
    CatalogEntry *existing;
    TRY(check_creation(planner, ast, &name, &existing, err));
    AstTable *table = table_copy(planner->arena, &ast->table);
    CatalogEntry entry = {name.name, name.database, ast->temporary, .table = table};
    if (ast->like) TRY(merge_like(planner, ast, table, err));
    TRY(ast->query ? plan_filling(planner, ast, &entry, table, job, err)
                   : table_complete(planner, table, name.span, err));
    if (!only_plan) complete_creation(planner, ast, existing, entry);
    return OK;
}
