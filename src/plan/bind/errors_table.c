#include "plan/bind/errors_table.h"

typedef struct {
    const char *table;
    bool late_rows;
} ErrorsOptions;

const Option errors_options[] = {
    {.key = "errors.table",
     .only_in_weir = true,
     OPT_STRING(ErrorsOptions, table),
     .doc = "The table that gets the records that cannot be decoded, and the rows on which an "
            "expression fails, so that the job goes on."},
    {.key = "errors.late-rows",
     .only_in_weir = true,
     OPT_BOOL(ErrorsOptions, late_rows),
     .fallback = "false",
     .doc = "Whether that table also gets the rows that are dropped for being late."},
    {0},
};

static void hint_definition(const char *name, Error *err) {
    Buffer columns = {0};
    for (size_t i = 0; i < LETTER_TYPE.field_count; i++)
        buffer_printf(&columns, "%s%s %s", i ? ", " : "", LETTER_TYPE.fields[i].name,
                      type_name(LETTER_TYPE.fields[i].type).text);
    error_hint(err,
               "declare it with any of these columns, and any connector that writes: CREATE TABLE "
               "`%s` (%s) WITH ('connector' = 'print')",
               name, buffer_cstr(&columns));
    buffer_free(&columns);
}

/* A name of the source's own database, or else a path with dots. */
static Status find_table(Binder *binder, const CatalogEntry *source, AstName name,
                         CatalogEntry **out, Error *err) {
    *out = catalog_find((CatalogName){source->database, name.text, name.span});
    if (*out) return OK;
    AstNameList path = {0};
    for (Str rest = str_of(name.text), part; str_split(&rest, '.', &part);) {
        if (part.size > 2 && part.data[0] == '`' && part.data[part.size - 1] == '`')
            part = (Str){part.data + 1, part.size - 2};
        LIST_PUSH(binder->arena, &path, (AstName){arena_cstr(binder->arena, part), name.span});
    }
    enum { MAX_PARTS = 3 };
    if (!path.count || path.count > MAX_PARTS || !*name.text)
        return error_set(err, ERR_SQL, name.span, "'errors.table' takes the name of a table");
    if (catalog_lookup(binder->catalog, source->database, path, out, err) == OK) return OK;
    if (!err->hint[0]) hint_definition(path.items[path.count - 1].text, err);
    return err->status;
}

static Status refuse_column(const CatalogEntry *entry, const AstColumn *column, int field,
                            Error *err) {
    if (field < 0) {
        error_describe(err, ERR_SQL, column->name.span,
                       "`%s` is an errors table, and weir has nothing to put in its column `%s`",
                       entry->name, column->name.text);
    } else {
        error_describe(err, ERR_SQL, column->name.span,
                       "the column `%s` of an errors table gets %s, which does not fit %s",
                       column->name.text, type_name(LETTER_TYPE.fields[field].type).text,
                       type_name(column->type).text);
    }
    hint_definition(entry->name, err);
    return ERR_SQL;
}

/* Casts that would fail on some letters, or lose most of them, do not fit. */
static bool fits(const Type *given, const Type *declared) {
    if (given->kind == TYPE_MAP && declared->kind == TYPE_MAP)
        return fits(given->fields[0].type, declared->fields[0].type) &&
               fits(given->fields[1].type, declared->fields[1].type);
    return type_is_text(declared) || (type_is_binary(declared) && type_is_text(given)) ||
           (type_is_timestamp(declared) && type_is_timestamp(given)) ||
           cast_is_assignable(given, declared);
}

static const Type *letter_type_for(Arena *arena, const CatalogEntry *entry) {
    Field *fields = arena_copy(arena, LETTER_TYPE.fields, LETTER_TYPE.field_count * sizeof *fields);
    for (size_t i = 0; i < entry->table->columns.count; i++) {
        const AstColumn *column = &entry->table->columns.items[i];
        int field = column->type ? type_find_field(&LETTER_TYPE, column->name.text) : -1;
        if (field >= 0) fields[field].type = letter_field_type((size_t)field, column->type);
    }
    return type_row(arena, fields, LETTER_TYPE.field_count);
}

/* Binds INSERT INTO the table (its columns) SELECT those columns FROM the letters. */
static Status bind_letters(Binder *binder, const CatalogEntry *entry, AstName name, PlanNode **out,
                           Error *err) {
    PlanBuilder *plan = &binder->plan;
    const Type *type = letter_type_for(binder->arena, entry);
    Relation letters =
        relation_of(plan, plan_node(plan, &PLAN_DEAD_LETTERS, type, NULL, 0, name.span));
    AstInsert insert = {.span = name.span,
                        .query = &(AstQuery){.kind = QUERY_SELECT, .span = name.span}};
    LIST_PUSH(binder->arena, &insert.table, name);
    ExprList values = {0};
    StringList names = {0};
    for (size_t i = 0; i < entry->table->columns.count; i++) {
        const AstColumn *column = &entry->table->columns.items[i];
        if (!column->type || column->is_virtual) continue;
        int field = type_find_field(&LETTER_TYPE, column->name.text);
        if (field < 0 || !fits(LETTER_TYPE.fields[field].type, column->type))
            return refuse_column(entry, column, field, err);
        const Expr *value = relation_column(plan, letters, (size_t)field, column->name.span);
        TRY(expr_cast(&plan->exprs, value, column->type, CAST_IMPLICIT, value->span, &value, err));
        LIST_PUSH(binder->arena, &values, value);
        LIST_PUSH(binder->arena, &names, column->name.text);
    }
    if (!values.count) {
        error_describe(err, ERR_SQL, name.span, "the errors table `%s` has no column to write",
                       entry->name);
        hint_definition(entry->name, err);
        return ERR_SQL;
    }
    Relation rows = relation_project(plan, letters, values, names.items, name.span);
    return bind_sink(binder, entry, &insert, rows, out, err);
}

Status bind_errors_table(Binder *binder, const CatalogEntry *source, TableUse use,
                         Properties *options, const ErrorsTable **out, Error *err) {
    ErrorsOptions asked = {0};
    TRY(options_parse(binder->arena, errors_options, "", options, &asked, err));
    if (asked.late_rows && !asked.table)
        return error_set(err, ERR_SQL, properties_span(options, "errors.late-rows"),
                         "'errors.late-rows' needs an 'errors.table' to send them to");
    if (!asked.table || (!out && use != USE_LOOKUP)) return OK;
    AstName name = {asked.table, properties_span(options, "errors.table")};
    if (use == USE_LOOKUP) {
        error_describe(err, ERR_SQL, name.span, "a table that is looked up has no errors table");
        error_hint(err, "set 'errors.table' on the other side of the join");
        return ERR_SQL;
    }
    CatalogEntry *entry;
    TRY(find_table(binder, source, name, &entry, err));
    TRY(catalog_check_kind(entry, false, name.span, err));
    if (entry == source)
        return error_set(err, ERR_SQL, name.span, "`%s` cannot be its own errors table",
                         source->name);
    PlanNode *sink;
    TRY(bind_letters(binder, entry, name, &sink, err));
    sink->sink.takes_errors = true;
    ErrorsTable errors = {
        {catalog_label(binder->arena, source), sink->sink.table.name, asked.late_rows}, sink};
    *out = arena_copy(binder->arena, &errors, sizeof errors);
    return OK;
}
